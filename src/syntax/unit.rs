//! Unit files, parsed as systemd parses them.

/// What a unit file or a drop-in holds. Each `&str` is a slice of its text.
#[derive(Default)]
pub(crate) struct Parsed<'a> {
    /// The headers, with their brackets.
    pub sections: Vec<&'a str>,
    pub settings: Vec<Setting<'a>>,
    /// Lines that are neither a section nor a setting inside one.
    pub strays: Vec<&'a str>,
}

pub(crate) struct Setting<'a> {
    pub section: &'a str,
    pub key: &'a str,
    /// With continued lines joined.
    pub value: String,
    /// Its first line.
    pub line: &'a str,
}

/// The prefixes allowed before the program of an `Exec...=` line.
const PREFIXES: [char; 6] = ['-', '@', ':', '+', '!', '|'];

/// The settings whose value is a command.
const COMMANDS: &[&str] = &[
    "ExecCondition",
    "ExecReload",
    "ExecStart",
    "ExecStartPost",
    "ExecStartPre",
    "ExecStop",
    "ExecStopPost",
    "ExecStopPre",
];

impl Setting<'_> {
    /// The program of an `Exec...=` line.
    pub fn program(&self) -> &str {
        let command = self.value.trim_start_matches(PREFIXES);
        command.split_whitespace().next().unwrap_or_default().trim_matches(['"', '\''])
    }
}

pub(crate) fn parse(text: &str) -> Parsed<'_> {
    let mut parsed = Parsed::default();
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    let mut lines = lines.filter(|line| !is_comment(line));
    while let Some(line) = lines.next() {
        match (line.split_once('='), parsed.sections.last()) {
            _ if line.starts_with('[') && line.ends_with(']') => parsed.sections.push(line),
            (Some((key, value)), Some(header)) if !line.starts_with('[') => {
                let mut value = value.trim().to_owned();
                while is_continued(&value) {
                    value.pop();
                    value.push(' ');
                    let Some(next) = lines.next() else { break };
                    value += next;
                }
                let section = &header[1..header.len() - 1];
                parsed.settings.push(Setting { section, key: key.trim(), value, line });
            }
            _ if line.is_empty() => {}
            _ => parsed.strays.push(line),
        }
    }
    parsed
}

/// Whether `line` is a comment. A comment takes a whole line.
pub(crate) fn is_comment(line: &str) -> bool {
    line.trim_start_matches([' ', '\t']).starts_with(['#', ';'])
}

/// Whether `line` ends in a backslash that is not itself escaped.
pub(crate) fn is_continued(line: &str) -> bool {
    (line.len() - line.trim_end_matches('\\').len()) % 2 == 1
}

/// How systemd reads the text at one position in a unit file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// In a value that is taken literally.
    Plain,
    /// In a value of words, with quotes and backslash escapes.
    Words { is_command: bool, expands_variables: bool, is_quoted: bool },
}

impl Place {
    /// The position at the end of `text`, which is the start of a unit file.
    pub fn after(text: &str) -> Self {
        let mut lines = text.rsplit('\n');
        let last = lines.next().unwrap_or_default();
        let earlier =
            lines.filter(|it| !is_comment(it)).take_while(|it| is_continued(it.trim_end()));
        let mut line: Vec<_> = std::iter::once(last).chain(earlier).collect();
        line.reverse();
        let line = line.join(" ");
        let (key, value) = line.split_once('=').unwrap_or_default();
        let is_command = COMMANDS.contains(&key.trim());
        if !is_command && key.trim() != "Environment" {
            return Self::Plain;
        }
        let (mut quote, mut chars) = (None, value.chars());
        while let Some(c) = chars.next() {
            match c {
                '\\' => drop(chars.next()),
                '"' | '\'' if quote.is_none() => quote = Some(c),
                _ if quote == Some(c) => quote = None,
                _ => {}
            }
        }
        let mut prefixes = value.trim_start().chars().take_while(|c| PREFIXES.contains(c));
        let expands_variables = is_command && !prefixes.any(|c| c == ':');
        Self::Words { is_command, expands_variables, is_quoted: quote.is_some() }
    }

    /// Escapes `text` so that systemd reads it literally here. The caller escapes `%`.
    pub fn escape(self, text: &str) -> String {
        let Self::Words { expands_variables, is_quoted, .. } = self else { return text.to_owned() };
        let escape = |c: char| match c {
            '\\' | '"' | '\'' => format!("\\{c}"),
            '$' if expands_variables => "$$".to_owned(),
            ' ' | ';' if is_quoted => c.to_string(),
            _ if c.is_ascii_control() || " ;".contains(c) => format!("\\x{:02x}", u32::from(c)),
            _ => c.to_string(),
        };
        text.chars().map(escape).collect()
    }
}
