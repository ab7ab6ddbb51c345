//! Reads a cloud-config that is a jinja template, without rendering it: a template is code.

use super::document;
use super::reader::Reader;
use crate::base::source::Edit;
use crate::syntax::jinja;
use crate::syntax::schema::Text;
use crate::syntax::yaml::{self, Node, Style, Value};

/// The document of `text` with its tags as text, unless it is no YAML map until it is rendered.
///
/// Jinja sees the text before YAML does, so a tag may hold text that is not valid YAML. Each is
/// swapped for a word while the text is parsed.
pub(super) fn parse(text: &Text, reader: &mut Reader) -> Option<Option<Node>> {
    let word = format!("tag{}", &crate::base::codec::sha256(text.as_bytes())[..16]);
    let (mut plain, mut edits, mut tags) = (String::new(), Vec::new(), Vec::new());
    let (mut copied, mut line_start) = (0, 0);
    for line in text.split_inclusive('\n') {
        for tag in jinja::tags(line) {
            let old = line_start + tag.start..line_start + tag.end;
            plain += &text[copied..old.start];
            let start = plain.len();
            plain += &format!("{word}{}_", tags.len());
            copied = old.end;
            tags.push(jinja::unshielded(&line[tag]));
            edits.push(Edit { old, new: start..plain.len() });
        }
        line_start += line.len();
    }
    plain += &text[copied..];
    let file = reader.cx.sources.rewrite(text.span.file, &plain, edits);
    let mut node = document::parse(&reader.cx.sources.whole(file).with(plain), reader)?.ok();
    node.iter_mut().for_each(|node| restore(node, &word, &tags));
    Some(node.filter(|node| node.as_map().is_some()))
}

/// The document of `text` without its tags, and so with every branch of its statements.
pub(super) fn outline(text: &Text) -> Option<Node> {
    yaml::parse(&jinja::without_tags(text), text.span.file).ok()?.documents.pop()
}

fn restore(node: &mut Node, word: &str, tags: &[&str]) {
    let with_tags = |text: &str| -> String {
        let mut pieces = text.split(word);
        let first = pieces.next().unwrap_or_default();
        let tag_and_rest = pieces.filter_map(|piece| {
            let (index, rest) = piece.split_once('_')?;
            Some([*tags.get(index.parse::<usize>().ok()?)?, rest])
        });
        std::iter::once(first).chain(tag_and_rest.flatten()).collect()
    };
    match &mut node.value {
        Value::Scalar(text, style) if text.contains(word) => {
            (*text, *style) = (with_tags(text), Style::Text);
        }
        Value::List(items) => items.iter_mut().for_each(|item| restore(item, word, tags)),
        Value::Map(entries) => entries.iter_mut().for_each(|entry| {
            entry.key.value = with_tags(&entry.key);
            restore(&mut entry.value, word, tags);
        }),
        _ => {}
    }
}
