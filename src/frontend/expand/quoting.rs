//! Keeps a value from slipping into a shell command, a unit or a cloud-config as syntax.

use std::ops::Range;

use crate::base::diagnostic::Severity;
use crate::consumer::content_type::{self, JINJA_HEADER};
use crate::syntax::shell::{self, Quoting};
use crate::syntax::yaml::Node;

/// A text with one of these lines is a unit or a drop-in.
const UNIT_SECTIONS: [&str; 4] = ["[Unit]", "[Service]", "[Timer]", "[Mount]"];
/// A text with only these is likely to be a drop-in, but may be another program's INI file.
const OTHER_UNIT_SECTIONS: [&str; 7] =
    ["[Install]", "[Socket]", "[Path]", "[Automount]", "[Swap]", "[Slice]", "[Scope]"];

/// A message and its help.
type Problem = (&'static str, &'static str);

const PARTLY_FILTERED: Problem = (
    "the filter applies only to the last operand, so special characters of this value are not escaped",
    "put the filter after parentheses, as in `(a if b else c) | FILTER`, or on each operand",
);

/// The language of a text, which decides what a value inside it must not contain.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Language {
    Shell,
    CloudConfig,
    Unit,
    Other,
}

/// How the values in one text are checked.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub language: Language,
    /// Otherwise a working spec may have an unescaped value here, so every finding is a warning
    /// and the text is left as it is.
    pub is_strict: bool,
}

impl Rules {
    pub fn strict(language: Language) -> Self {
        Self { language, is_strict: true }
    }

    pub fn lenient(language: Language) -> Self {
        Self { language, is_strict: false }
    }

    pub fn of(text: &str) -> Self {
        let has_section = |names: &[&str]| text.lines().any(|line| names.contains(&line.trim()));
        let exact = text.strip_prefix(JINJA_HEADER).unwrap_or(text).trim_start_matches('\n');
        // cloud-init also takes its headers in another letter case.
        let body = content_type::template_body(text).unwrap_or(text);
        if shell::is_script(exact) {
            Self::strict(Language::Shell)
        } else if exact.starts_with("#cloud-config") {
            Self::strict(Language::CloudConfig)
        } else if has_section(&UNIT_SECTIONS) {
            Self::strict(Language::Unit)
        } else if shell::is_script(body) {
            Self::lenient(Language::Shell)
        } else if content_type::sniff(body) == Some(content_type::CLOUD_CONFIG) {
            Self::lenient(Language::CloudConfig)
        } else if has_section(&OTHER_UNIT_SECTIONS) {
            Self::lenient(Language::Unit)
        } else {
            Self::strict(Language::Other)
        }
    }

    pub fn severity(self) -> Severity {
        if self.is_strict { Severity::Error } else { Severity::Warning }
    }

    /// For each of `values` in `text`, the finding if it would be syntax there.
    pub fn findings(self, text: &str, values: &[Printed]) -> Vec<Option<(Severity, Problem)>> {
        let rated = |problem: Option<Problem>| Some((self.severity(), problem?));
        if self.language == Language::Shell {
            return shell_errors(text, values).into_iter().map(rated).collect();
        }
        let finding = |value: &Printed| {
            let filters =
                ["raw", if self.language == Language::Unit { "systemd" } else { "tojson" }];
            if !last_filter(value.expression).is_some_and(|it| filters.contains(&it)) {
                return rated(self.language.problem(&text[value.range.clone()]));
            }
            self.language.problem(&value.unfiltered).map(|_| (Severity::Warning, PARTLY_FILTERED))
        };
        values.iter().map(|value| finding(value).filter(|_| !value.is_trusted)).collect()
    }
}

impl Language {
    pub fn of(text: &str) -> Self {
        Rules::of(text).language
    }

    /// What is wrong with `printed` in a unit or a cloud-config, where no filter has escaped it.
    fn problem(self, printed: &str) -> Option<Problem> {
        let is_yaml_syntax = printed
            .contains(['\n', ';', '&', '|', '$', '`', '#', '\'', '"', '<', '>'])
            || printed.contains(": ");
        match self {
            Self::Unit if printed.contains(['\n', '%']) => Some((
                "this value holds a line break or a `%`, which systemd would act on",
                "add `| systemd` to keep `%` literal, or `| raw` if it is meant as unit syntax",
            )),
            Self::CloudConfig if is_yaml_syntax => Some((
                "this value holds characters that YAML or the shell would act on",
                "add `| tojson` to make it one YAML value, or `| raw` if it is meant as syntax",
            )),
            _ => None,
        }
    }
}

/// What an expression has printed into a text.
pub(super) struct Printed<'a> {
    pub range: Range<usize>,
    pub expression: &'a str,
    /// The part of it that has not passed `tojson`, `systemd` or `raw`.
    pub unfiltered: String,
    /// It has passed `quote` or `raw`.
    pub is_escaped: bool,
    /// It is a constant of the template, or the author has marked it with `raw`.
    pub is_trusted: bool,
}

fn shell_errors(text: &str, values: &[Printed]) -> Vec<Option<Problem>> {
    // The script is read without the values that could change how it is read.
    let is_risky = |it: &Printed| !it.is_trusted && !shell::is_plain_word(&text[it.range.clone()]);
    let mut script = text.to_owned();
    for value in values.iter().filter(|it| is_risky(it)) {
        script.replace_range(value.range.clone(), &".".repeat(value.range.len()));
    }
    let scan = shell::scan(&script);
    let quoting = |value: &Printed| scan.quoting_at(value.range.start);
    let has_variable_delimiter = values.iter().any(|value| quoting(value) == Quoting::Delimiter);
    let error = |value: &Printed| {
        let printed = &text[value.range.clone()];
        let can_be_quoted = match quoting(value) {
            Quoting::HereDocumentEnd if !value.is_trusted && !has_variable_delimiter => {
                return Some((
                    "this value would end the here-document",
                    "end the here-document with a word that no value holds",
                ));
            }
            _ if !is_risky(value) => return None,
            Quoting::None => true,
            // `quote` writes an apostrophe as `\'`, which backquotes leave as it is.
            Quoting::Backquotes => !printed.replace(r"'\''", "").contains(['`', '\\']),
            Quoting::Subscript => !printed.contains(['$', '`', '[', ']']),
            Quoting::Enclosed
            | Quoting::Delimiter
            | Quoting::HereDocument
            | Quoting::HereDocumentEnd => false,
        };
        match (can_be_quoted, value.is_escaped) {
            (true, true) => None,
            (true, false) => Some((
                "this value holds characters that the shell would act on",
                "add `| quote` to pass it as one word, or `| raw` if it is meant as shell text",
            )),
            (false, _) => Some((
                "this value holds characters that the shell would act on, where `| quote` cannot protect them",
                "move it out of the quotes, comment or here-document and use `| quote`, or add `| raw` if it is safe there",
            )),
        }
    };
    values.iter().map(error).collect()
}

/// The index of the word that a command such as `[bash, -c, TEXT]` runs as shell text: the first
/// operand after the option `c`.
pub(super) fn script_index(words: &[Node]) -> Option<usize> {
    let mut words = words.iter().map(|word| word.as_str().unwrap_or_default()).enumerate();
    words.find(|(_, word)| shell::is_shell(word))?;
    let is_name = |name: &&str| name.chars().all(|c| c.is_ascii_alphabetic() || c == '-');
    let (mut has_c, mut has_operand) = (false, false);
    while let Some((index, word)) = words.next() {
        match word.strip_prefix(['-', '+']).filter(is_name) {
            Some(long) if long.starts_with('-') => {}
            // Not the shell's own option, but it may be passed on: `su -s /bin/sh USER -c TEXT`.
            Some(letters) if has_operand => has_c |= letters.ends_with('c'),
            Some(letters) => {
                has_c |= letters.contains('c');
                // These take a value, as in `-o pipefail`.
                if letters.contains(['o', 'O']) {
                    words.next();
                }
            }
            None if has_c => return Some(index),
            None => has_operand = true,
        }
    }
    None
}

/// The index of the word after a shell's first option that ends in `c`. Only a script that stands
/// there is checked strictly.
pub(super) fn usual_script_index(words: &[Node]) -> Option<usize> {
    let mut words = words.iter().map(|word| word.as_str().unwrap_or_default()).enumerate();
    words.find(|(_, word)| shell::is_shell(word))?;
    words.find(|(_, word)| word.starts_with('-') && word.ends_with('c')).map(|(index, _)| index + 1)
}

/// Whether the last filter of `expression` is `raw`.
pub(super) fn is_raw(expression: &str) -> bool {
    last_filter(expression) == Some("raw")
}

pub(super) fn last_filter(expression: &str) -> Option<&str> {
    Some(expression.rsplit_once('|')?.1.trim().trim_end_matches("()"))
}

/// Whether `printed` is a constant that `expression` can give as it stands, as in `${{ '${{' }}`
/// or `${{ '-q -y' if quiet else '' }}`. A filter's argument does not count, except `default`'s.
pub(super) fn is_constant(printed: &str, expression: &str) -> bool {
    ['\'', '"'].iter().any(|quote| {
        expression.match_indices(&format!("{quote}{printed}{quote}")).any(|(at, _)| {
            let before = expression[..at].trim_end();
            let outside = before.trim_end_matches(['(', ' ']);
            outside.is_empty()
                || [" else", " or", " and"].iter().any(|word| outside.ends_with(word))
                || before.ends_with("default(")
        })
    })
}
