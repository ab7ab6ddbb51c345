//! Escapes values for their place in a unit. The filter `systemd` cannot see that place, so it
//! escapes only `%`.

use super::quoting::{Printed, Rules, last_filter};
use crate::base::diagnostic::Severity;
use crate::syntax::unit::{self, Place};

/// A problem with the value of this index, as a severity, a message and its help.
pub(super) type Finding = (usize, Severity, &'static str, &'static str);

/// A unit with its values escaped.
pub(super) struct Escaped {
    pub text: String,
    /// Each value that was escaped, by its index, as it now stands.
    pub values: Vec<(usize, String)>,
    pub findings: Vec<Finding>,
}

/// The unit `text`, with each of `values` that passed `systemd` escaped for its place, if the
/// `rules` are strict.
pub(super) fn escaped(text: &str, values: &[Printed], rules: Rules) -> Escaped {
    let mut escaped = Vec::new();
    let (mut result, mut copied, mut findings) = (String::new(), 0, Vec::new());
    for (index, value) in values.iter().enumerate() {
        let Some(before) = text.get(copied..value.range.start) else { continue };
        result += before;
        copied = value.range.end;
        let (printed, place) = (&text[value.range.clone()], Place::after(&result));
        let is_filtered = last_filter(value.expression) == Some("systemd");
        let is_argument = matches!(place, Place::Words { is_command: true, is_quoted: false, .. });
        let is_several = is_argument && printed.contains([' ', '\t']);
        let ends_line = || text[copied..].lines().next().is_none_or(|it| it.trim().is_empty());

        let is_escapable = is_filtered && !is_several && place != Place::Plain;
        if is_escapable && (rules.is_strict || place.escape(printed) == printed) {
            let value = place.escape(printed);
            result += &value;
            escaped.push((index, value));
            continue;
        }
        result += printed;
        let (severity, message, help) = if is_escapable {
            (
                Severity::Warning,
                "`| systemd` escapes only `%` here, since this text may not be a unit",
                "if it is one, start it with the line `[Unit]`",
            )
        } else if is_filtered && is_several {
            (
                Severity::Warning,
                "systemd splits this value into several arguments",
                "put it in double quotes to pass it as one, or add `| raw` if it is meant as several",
            )
        } else if value.is_trusted {
            continue;
        } else if unit::is_continued(printed) && ends_line() {
            (
                rules.severity(),
                "this value ends in a backslash, with which systemd would join the next line to it",
                "remove the backslash, or add `| raw` if the line is meant to go on",
            )
        } else if place != Place::Plain && !is_argument && printed.contains(['\\', '"', '\'']) {
            (
                Severity::Warning,
                "this value holds a quote or a backslash, which systemd acts on here",
                "add `| systemd` to keep it as it is, or `| raw` if it is meant as unit syntax",
            )
        } else {
            continue;
        };
        findings.push((index, severity, message, help));
    }
    Escaped { text: result + &text[copied..], values: escaped, findings }
}
