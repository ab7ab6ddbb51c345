//! Writes items as text. Golden files store it, so every rule here is a promise.
//!
//! An item is a title, then `label: value` lines, then its content behind `|`. What an editor,
//! git or a terminal could change or hide is written in double quotes with escapes, and a line of
//! content then stands behind `!`.

use std::fmt::Write;

use serde_json::Value as Json;

use super::items::{Field, Item};
use crate::base::codec;
use crate::base::diagnostic::mask::{MASK, Secrets};
use crate::base::source::text::as_text;
use crate::syntax::yaml::{Entry, Node};

/// Keys of configs whose value is secret whatever it looks like.
const SECRET_KEYS: &[&str] =
    &["password", "plain_text_passwd", "passwd", "hashed_passwd", "passwordHash"];

/// The text of `items`, with a blank line between them.
pub(crate) fn show(items: &[Item], secrets: &Secrets) -> String {
    let shown = items.iter().map(|item| {
        format!("{}\n{}", title(item, secrets), body(item, secrets, &|_| MASK.to_owned()))
    });
    shown.collect::<Vec<_>>().join("\n")
}

pub(super) fn title(item: &Item, secrets: &Secrets) -> String {
    match item.name.as_str() {
        "" => item.kind.word().to_owned(),
        name => format!("{} {}", item.kind.word(), one_line(&secrets.mask(name))),
    }
}

/// The lines below the title, with what `stand_in` makes of each secret.
pub(super) fn body(item: &Item, secrets: &Secrets, stand_in: &dyn Fn(&str) -> String) -> String {
    let mut out = String::new();
    for field in &item.fields {
        let (label, value) = match field {
            Field::Value(label, value) => (label, secrets.replace(value, stand_in)),
            Field::Secret(label, value) if secrets.are_shown() => (label, value.clone()),
            Field::Secret(label, value) => (label, stand_in(value)),
            Field::Content(bytes) => match as_text(bytes) {
                Some("") => (&"content", "empty".to_owned()),
                Some(text) => {
                    content(&secrets.replace(text, stand_in), &mut out);
                    continue;
                }
                None => match codec::sha256(bytes) {
                    hash if secrets.find(&hash).is_empty() => {
                        (&"binary", format!("{} bytes, sha256 {hash}", bytes.len()))
                    }
                    hash => (&"binary", stand_in(&hash)),
                },
            },
        };
        let _ = writeln!(out, "  {label}: {}", one_line(&value));
    }
    out
}

fn content(text: &str, out: &mut String) {
    for line in text.split_terminator('\n') {
        let _ = if line.is_empty() {
            writeln!(out, "  |")
        } else if line.ends_with([' ', '\t']) || line.contains(is_hidden) {
            writeln!(out, "  ! {}", quoted(line))
        } else {
            writeln!(out, "  | {line}")
        };
    }
    if !text.ends_with('\n') {
        *out += "  \\ no final line break\n";
    }
}

/// `text` as it is, or in quotes where it would not stay one unmistakable line.
pub(crate) fn one_line(text: &str) -> String {
    let is_plain = !text.is_empty()
        && !text.starts_with([' ', '"'])
        && !text.ends_with(' ')
        && !text.contains(|c| c == '\t' || is_hidden(c));
    if is_plain { text.to_owned() } else { quoted(text) }
}

/// Control characters except tab, and those that are invisible or reorder text.
/// The list is fixed here, so that
/// no new Unicode version changes a golden file.
pub(super) fn is_hidden(c: char) -> bool {
    matches!(c, '\0'..='\x08' | '\n'..='\x1f' | '\x7f'..='\u{a0}' | '\u{200b}'..='\u{200f}'
        | '\u{2028}'..='\u{202f}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' | '\t' | '\r' | '\n' => out.extend(c.escape_default()),
            _ if is_hidden(c) => out.extend(c.escape_unicode()),
            _ => out.push(c),
        }
    }
    out + "\""
}

/// Declares secret each value of `config` whose key says so, to mask it in the config's own text.
pub(super) fn add_keyed_secrets(config: &Node, secrets: &mut Secrets) {
    for Entry { key, value } in config.entries() {
        match value.as_str() {
            Some(text) if SECRET_KEYS.contains(&key.as_str()) => secrets.add(text),
            _ => add_keyed_secrets(value, secrets),
        }
    }
    config.as_list().into_iter().flatten().for_each(|item| add_keyed_secrets(item, secrets));
}

/// `json` with its secrets masked, for printing.
pub(crate) fn masked_json(json: Json, secrets: &Secrets) -> Json {
    let entry = |(key, value): (String, Json)| {
        let is_scalar = value.is_string() || value.is_number();
        let is_secret = is_scalar && SECRET_KEYS.contains(&key.as_str()) && !secrets.are_shown();
        (key, if is_secret { MASK.into() } else { masked_json(value, secrets) })
    };
    match json {
        Json::String(text) => secrets.mask(&text).into(),
        Json::Array(items) => items.into_iter().map(|item| masked_json(item, secrets)).collect(),
        Json::Object(map) => map.into_iter().map(entry).collect(),
        other => other,
    }
}
