//! Lines of a unit that systemd ignores, or does not read as intended.

use super::model::UnitFile;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, quoted_list};
use crate::base::source::Span;
use crate::check::excerpt::has_placeholder;
use crate::syntax::unit::Setting;

/// Common directives, by the one section that takes them. systemd has hundreds more, so a name is
/// reported only when it is one typo away from one of these.
const BY_SECTION: [(&str, &str); 3] = [
    (
        "Unit",
        "Description Documentation After Before Wants Requires Requisite BindsTo PartOf Conflicts \
         DefaultDependencies ConditionPathExists ConditionFirstBoot RequiresMountsFor \
         StartLimitIntervalSec",
    ),
    ("Install", "WantedBy RequiredBy Alias Also DefaultInstance"),
    (
        "Service",
        "ExecStart ExecStop ExecReload ExecCondition Restart RestartSec RemainAfterExit \
         TimeoutStartSec TimeoutStopSec",
    ),
];
/// Common directives that several sections take, and old spellings that still work.
const OTHERS: &str = "Type User Group Environment EnvironmentFile WorkingDirectory ExecStartPre \
    ExecStartPost ExecStopPost StandardOutput StandardError KillMode LimitNOFILE OnCalendar \
    OnBootSec Persistent BindTo";
const VALUES: [(&str, &str); 2] = [
    ("Type", "simple exec forking oneshot dbus notify notify-reload idle"),
    ("Restart", "no always on-success on-failure on-abnormal on-abort on-watchdog"),
];
/// What may follow `%`. Any other letter or digit makes systemd drop the line.
const SPECIFIERS: &str = "aAbBCdDEfgGhHiIjJlLmMnNopPqsStTuUvVwWyYcrR";
const SHELL_OPERATORS: [&str; 8] = ["|", "||", "&&", "&", ">", ">>", "<", "2>&1"];

pub(super) fn check(file: &UnitFile, cx: &mut Context) {
    let mut report = |part: &str, warning: Diagnostic| {
        let span = file.excerpt.place(part, cx);
        cx.report(Diagnostic { span, ..warning });
    };
    // A header that is not closed makes systemd refuse the whole file, which `starting` reports.
    if let Some(line) =
        file.strays.iter().find(|line| !has_placeholder(line) && !line.starts_with('['))
    {
        let (error, help) = match line.contains('=') {
            true => ("stands before any section", "put a header such as `[Service]` above it"),
            false => ("has no `=`", "write `Key=value`, or end the line above with `\\`"),
        };
        report(line, ignored(format!("systemd ignores this line, which {error}")).help(help));
    }
    let kind = file.name.rsplit('.').next().unwrap_or_default();
    let own =
        kind.get(..1).unwrap_or_default().to_ascii_uppercase() + kind.get(1..).unwrap_or_default();
    let known = ["Unit", &own, "Install"];
    for header in &file.sections {
        let name = &header[1..header.len() - 1];
        if !known.contains(&name) && !name.starts_with("X-") && !has_placeholder(name) {
            let message = format!("systemd ignores the section `{header}` in a {kind}");
            let help = format!("use {}", quoted_list(known.map(|it| format!("[{it}]"))));
            report(header, ignored(message).help(help));
        }
    }
    for setting in file.settings.iter().filter(|it| known.contains(&it.section)) {
        let of_value = || value_error(setting).map(|(message, help)| ignored(message).help(help));
        if let Some(warning) = name_error(setting).or_else(of_value) {
            report(setting.line, warning);
        }
    }
}

/// A warning that has no place yet.
fn ignored(message: String) -> Diagnostic {
    Diagnostic::warning(Code::BAD_UNIT_LINE, Span::NONE, message)
}

fn name_error(Setting { section, key, .. }: &Setting) -> Option<Diagnostic> {
    let lists = |names: &str| names.split(' ').any(|name| name == *key);
    if let Some((proper, _)) = BY_SECTION.iter().find(|(_, names)| lists(names)) {
        let message = || format!("systemd ignores `{key}=` in `[{section}]`");
        return (proper != section)
            .then(|| ignored(message()).help(format!("move it to `[{proper}]`")));
    }
    if lists(OTHERS) {
        return None;
    }
    let lower = key.to_ascii_lowercase();
    let is_near = |name: &&str| {
        name.len().abs_diff(key.len()) <= 1
            && strsim::osa_distance(&name.to_ascii_lowercase(), &lower) <= 1
    };
    let names = BY_SECTION.iter().map(|(_, names)| *names).chain([OTHERS]);
    let near = names.flat_map(|names| names.split(' ')).find(is_near)?;
    Some(ignored(format!("systemd ignores the unknown `{key}=`")).did_you_mean(key, Some(near)))
}

fn value_error(setting: &Setting) -> Option<(String, String)> {
    let Setting { section, key, value, .. } = setting;
    if let Some((_, words)) = VALUES.iter().find(|(name, _)| name == key && *section == "Service")
        && !(value.is_empty()
            || has_placeholder(value)
            || words.split(' ').any(|word| word == value))
    {
        let help = format!("use one of {}", quoted_list(words.split(' ')));
        return Some((format!("systemd ignores `{key}={value}`"), help));
    }
    let is_command = key.starts_with("Exec");
    if (is_command || *key == "Environment")
        && let Some(letter) = misread_percent(value)
    {
        let message = format!("systemd takes `%{letter}` for a specifier");
        return Some((message, "write each `%` that is text as `%%`".into()));
    }
    // A leading `|` asks for a shell, and an operator inside quotes may be meant for one.
    let unquoted =
        value.split(['"', '\'']).next().filter(|it| is_command && !it.starts_with('|'))?;
    let operator = unquoted.split_whitespace().find(|word| SHELL_OPERATORS.contains(word))?;
    let message = format!("no shell reads this line, so `{operator}` is passed as an argument");
    Some((message, "wrap the command in `/bin/sh -c '...'`".into()))
}

fn misread_percent(value: &str) -> Option<char> {
    let mut rest = value;
    while let Some((before, after)) = rest.split_once('%') {
        let letter = after.chars().next()?;
        let is_date = before.ends_with(" +") || before.ends_with(" +\"") || before.ends_with(" +'");
        if letter.is_ascii_alphanumeric() && (is_date || !SPECIFIERS.contains(letter)) {
            return Some(letter);
        }
        rest = &after[letter.len_utf8()..];
    }
    None
}
