//! Reads YAML as cloud-init's PyYAML does: it refuses the same documents, and gives scalars the
//! same types.

use serde_json::Value as Json;

use super::reader::{Reader, first_line};
use super::{Loss, LossKind};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::syntax::schema::Text;
use crate::syntax::yaml::{self, Node, Style, Value, typed};

/// The one document of `text`, whose span covers a whole source. The inner `None` stands for a
/// document that cloud-init drops, which is noted as the loss of `subject`.
pub(super) fn load(text: &Text, subject: &str, reader: &mut Reader) -> Option<Option<Node>> {
    let error = match parse(text, reader)? {
        Ok(node) => return Some(Some(node)),
        Err(error) => error,
    };
    let message = format!("cloud-init drops {subject}: {}", error.message);
    reader.lose(LossKind::Dropped, error.span, message, &error.help.unwrap_or_default());
    Some(None)
}

/// Like [`load`], and leaves the error to the caller.
pub(super) fn parse(text: &Text, reader: &mut Reader) -> Option<Result<Node, Box<Diagnostic>>> {
    let refuse = |span, message: &str, help: &str| {
        Some(Err(Diagnostic::error(Code::YAML_SYNTAX, span, message).help(help).into()))
    };
    if let Some((at, c)) = text.char_indices().find(|(_, c)| is_refused(*c)) {
        let span = Span::new(text.span.file, at..at + c.len_utf8());
        let message = format!("YAML forbids the character U+{:04X}", u32::from(c));
        return refuse(span, &message, "remove it, or write it as an escape in double quotes");
    }
    let parsed = match yaml::parse(text, text.span.file) {
        Ok(parsed) => parsed,
        Err(error) if error.code == Code::LIMIT_EXCEEDED => return reader.cx.fail(*error),
        Err(error) => return Some(Err(error)),
    };
    let (repeats, tags): (Vec<_>, Vec<_>) =
        parsed.errors.into_iter().partition(|error| error.code == Code::DUPLICATE_KEY);
    // A lone `!` is a tag that every reader knows, and that means nothing.
    if let Some(tag) = tags.iter().find(|tag| tag.span.range().len() > 1) {
        return refuse(tag.span, "YAML reads this as a tag", "put the whole value in quotes");
    }
    let mut documents = parsed.documents.into_iter();
    let Some(node) = documents.next() else {
        return refuse(first_line(text, text.span), "it is empty", "remove it, or write `{}`");
    };
    if let Some(second) = documents.next() {
        return refuse(second.span, "a second document starts here", "remove the `---` above");
    }
    reader.charge(&node)?;
    if let Some(span) = unreadable_scalar(&node) {
        return refuse(span, "its YAML reader cannot take this value unquoted", "put it in quotes");
    }
    for tag in tags {
        reader.lose(LossKind::Damaged, tag.span, tag.message, &tag.help.unwrap_or_default());
    }
    reader.losses.extend(repeats.into_iter().map(|error| Loss {
        kind: LossKind::DuplicateKey,
        span: error.related.first().map_or(error.span, |first| first.0),
        winner: Some(error.span),
        message: error.message,
        help: error.help.unwrap_or_default(),
    }));
    Some(Ok(node))
}

fn is_refused(c: char) -> bool {
    c.is_control() && !matches!(c, '\t' | '\n' | '\r' | '\u{85}')
        || matches!(c, '\u{fffe}' | '\u{ffff}')
}

/// The first unquoted scalar at which PyYAML raises an error.
fn unreadable_scalar(node: &Node) -> Option<Span> {
    match &node.value {
        Value::Scalar(text, Style::Plain) => {
            let is_bad_date = date(text).is_some_and(|date| !is_in_calendar(date));
            (matches!(text.as_str(), "=" | "<<") || text.contains('\t') || is_bad_date)
                .then_some(node.span)
        }
        Value::List(items) => items.iter().find_map(unreadable_scalar),
        _ => node.entries().iter().find_map(|entry| unreadable_scalar(&entry.value)),
    }
}

/// Whether YAML reads `text`, without quotes, as a date.
pub(crate) fn is_date(text: &str) -> bool {
    date(text).is_some()
}

/// The year, month and day of what looks like `2024-01-02`.
fn date(text: &str) -> Option<(u16, u8, u8)> {
    let fits = |(at, byte): (usize, u8)| match at {
        4 | 7 => byte == b'-',
        _ => byte.is_ascii_digit(),
    };
    if text.len() != 10 || !text.bytes().enumerate().all(fits) {
        return None;
    }
    Some((text[..4].parse().ok()?, text[5..7].parse().ok()?, text[8..].parse().ok()?))
}

/// Whether Python has such a date.
fn is_in_calendar((year, month, day): (u16, u8, u8)) -> bool {
    let is_leap_year = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    let days = match month {
        2 => 28 + u8::from(is_leap_year),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    };
    year > 0 && (1..=12).contains(&month) && (1..=days).contains(&day)
}

/// The text of a scalar that cloud-init takes for a string.
pub(super) fn string(node: &Node) -> Option<&str> {
    match &node.value {
        Value::Scalar(text, Style::Text) => Some(text),
        Value::Scalar(text, Style::Plain) if date(text).is_none() => {
            typed::to_json(node).is_string().then_some(text)
        }
        _ => None,
    }
}

/// The bytes of a string or of `!!binary`, in which Python skips what is not base64.
pub(super) fn bytes(node: &Node) -> Option<Vec<u8>> {
    match &node.value {
        Value::Scalar(text, Style::Binary) => {
            super::encoding::python_base64(text.as_bytes()).filter(|it| it.1).map(|it| it.0)
        }
        _ => string(node).map(Vec::from),
    }
}

/// What Python's `str` makes of a scalar: `0644` is `420`, and `yes` is `True`.
pub(crate) fn python_text(node: &Node) -> Option<String> {
    match typed::to_json(node) {
        Json::Null => Some("None".into()),
        Json::Bool(value) => Some(if value { "True" } else { "False" }.into()),
        Json::Number(number) => Some(number.to_string()),
        Json::String(text) => Some(text),
        Json::Array(_) | Json::Object(_) => None,
    }
}

/// Whether cloud-init takes `node` for true.
pub(crate) fn is_true(node: &Node) -> bool {
    let text = python_text(node).unwrap_or_default();
    ["true", "1", "on", "yes"].contains(&text.trim().to_lowercase().as_str())
}
