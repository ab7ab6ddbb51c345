//! YAML. The parser says where the scalars are, and reads the result again to confirm it.

use std::ops::Range;

use super::writer::{Writer, line_length};
use crate::base::diagnostic::Severity;
use crate::base::source::FileId;
use crate::syntax::yaml::{self, Node, Value};

/// A piece of the text that stays as it is.
struct Kept {
    place: Range<usize>,
    /// Blanks at either end of a block scalar are content, although its span leaves them out.
    starts_with_blanks: bool,
    ends_in_blanks: bool,
}

impl From<Range<usize>> for Kept {
    fn from(place: Range<usize>) -> Self {
        Self { place, starts_with_blanks: false, ends_in_blanks: false }
    }
}

pub(super) fn minify(text: &str) -> Option<String> {
    // ytt writes its template code in comments.
    if text.contains("#@") {
        return None;
    }
    let documents = parse(text)?;
    let mut kept = Vec::from_iter(marker(text).map(Kept::from));
    documents.iter().for_each(|document| scalars(document, &mut kept));
    kept.sort_by_key(|piece| piece.place.start);

    let (mut writer, mut at) = (Writer::default(), 0);
    for Kept { mut place, starts_with_blanks, ends_in_blanks } in kept {
        // An alias repeats the places of its anchor.
        if place.start < at || (place.is_empty() && !ends_in_blanks) {
            continue;
        }
        if starts_with_blanks {
            let header_end = at + text.get(at..place.start)?.trim_end().len();
            let line_break = text[header_end..place.start].find('\n');
            place.start = line_break.map_or(place.start, |offset| header_end + offset + 1);
        }
        if ends_in_blanks {
            let after = text.get(place.end..)?;
            let blanks = &after[..after.len() - after.trim_start().len()];
            place.end += blanks.rfind('\n').unwrap_or(blanks.len());
        }
        between_scalars(text.get(at..place.start)?, &mut writer);
        at = place.end;
        writer.keep(text.get(place)?);
    }
    between_scalars(&text[at..], &mut writer);
    Some(writer.finish())
        .filter(|small| parse(small).is_some_and(|again| are_same(&documents, &again)))
}

fn parse(text: &str) -> Option<Vec<Node>> {
    let parsed = yaml::parse(text, FileId::NONE).ok()?;
    parsed.errors.iter().all(|it| it.severity != Severity::Error).then_some(parsed.documents)
}

/// A first line such as `#cloud-config`, which tells a reader what the file is.
fn marker(text: &str) -> Option<Range<usize>> {
    let body = text.trim_start();
    let start = text.len() - body.len();
    let is_marker = body.strip_prefix('#')?.starts_with(|c: char| !c.is_whitespace());
    let lines =
        body.split_inclusive('\n').take(if body.starts_with("## template") { 2 } else { 1 });
    let length: usize = lines.map(str::len).sum();
    is_marker.then(|| start..start + body[..length].trim_end().len())
}

/// Adds the place of every key and scalar. The parser bounds the depth.
fn scalars(node: &Node, kept: &mut Vec<Kept>) {
    match &node.value {
        Value::Scalar(value, _) => {
            let unbroken = value.strip_suffix('\n').unwrap_or(value);
            let ends_in_blanks = value == "\n" || unbroken.ends_with(char::is_whitespace);
            let starts_with_blanks = value.starts_with(char::is_whitespace);
            kept.push(Kept { place: node.span.range(), starts_with_blanks, ends_in_blanks });
        }
        Value::List(items) => items.iter().for_each(|item| scalars(item, kept)),
        Value::Map(entries) => {
            for entry in entries {
                kept.push(entry.key.span.range().into());
                scalars(&entry.value, kept);
            }
        }
        Value::Invalid => {}
    }
}

fn between_scalars(mut rest: &str, writer: &mut Writer) {
    let mut follows_blank = true;
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        match first {
            '#' if follows_blank => length = line_length(rest),
            ' ' | '\t' => writer.indent(first),
            '\n' => writer.end_line(),
            _ => writer.keep(&rest[..length]),
        }
        follows_blank = matches!(first, ' ' | '\t' | '\n');
        rest = &rest[length..];
    }
}

fn are_same(old: &[Node], new: &[Node]) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_same(old, new))
}

fn is_same(old: &Node, new: &Node) -> bool {
    match (&old.value, &new.value) {
        (Value::Scalar(old, old_style), Value::Scalar(new, new_style)) => {
            old == new && old_style == new_style
        }
        (Value::List(old), Value::List(new)) => are_same(old, new),
        (Value::Map(old), Value::Map(new)) => {
            let mut pairs = old.iter().zip(new);
            old.len() == new.len()
                && pairs.all(|(old, new)| old.key == new.key && is_same(&old.value, &new.value))
        }
        _ => false,
    }
}
