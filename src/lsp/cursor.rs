//! Where in a document's tree the cursor is.
//!
//! What is being typed is seldom valid YAML. So the word at the cursor is replaced by a marker, and
//! the marker is looked for in the tree.

use super::documents::Document;
use super::language::Language;
use super::position::{Position, Range};
use crate::base::source::FileId;
use crate::syntax::yaml::{self, Node, Value};

const MARKER: &str = "UCC0CURSOR";

pub(super) struct Cursor<'a> {
    pub document: &'a Document,
    pub language: Language,
    /// What has been typed, on both sides of the cursor.
    pub word: &'a str,
    pub range: Range,
    /// From the root to the map that holds the key, or to the value.
    pub path: Vec<Step>,
    pub place: Place,
}

/// A map with one of its keys, or a list.
pub(super) struct Step {
    pub node: Node,
    pub key: Option<String>,
}

pub(super) enum Place {
    /// A key of this map. Without its colon, the word may still become a value.
    Key { map: Node, has_colon: bool },
    /// Inside the scalar that has this text.
    Value(String),
    /// A name inside `${{ }}` or `${% %}`, or in a key that takes an expression.
    Expression,
}

impl<'a> Cursor<'a> {
    pub fn at(document: &'a Document, position: Position, language: Language) -> Option<Self> {
        let text = &*document.text;
        let offset = position.offset(text);
        let word_of = |marks: &str| {
            let is_in_word = |c: char| c.is_alphanumeric() || marks.contains(c);
            let start = text[..offset].trim_end_matches(is_in_word).len();
            let start = start + text[start..offset].bytes().take_while(|it| *it == b'-').count();
            start..text.len() - text[offset..].trim_start_matches(is_in_word).len()
        };
        let mut word = word_of("_.-");
        let (before, after) = (&text[..word.start], &text[word.end..]);
        let line_start = before.rsplit('\n').next().unwrap_or_default();
        let line_end = after.split('\n').next().unwrap_or_default();
        let is_alone = line_start.chars().all(|c| " -".contains(c)) && line_end.trim().is_empty();
        let colon = if is_alone { ":" } else { "" };
        // An error further down must not matter, and neither must a bracket that is still open.
        let found = [after, line_end, "}", "]", "}]", "\"", "'"].into_iter().find_map(|rest| {
            let marked = format!("{before}{MARKER}{colon}{rest}");
            let documents = yaml::parse(&marked, FileId::NONE).ok()?.documents;
            documents.iter().find_map(|root| find(root, line_end.trim_start().starts_with(':')))
        });
        let in_tag = language == Language::Spec && is_inside_tag(line_start);
        let (mut path, mut place) = found.or(in_tag.then(|| (Vec::new(), Place::Expression)))?;
        path.reverse();

        let last_key = path.last().and_then(|step| step.key.as_deref());
        let takes_expression =
            language == Language::Spec && matches!(last_key, Some("when" | "each"));
        if in_tag || takes_expression && matches!(place, Place::Value(_)) {
            (word, place) = (word_of("_."), Place::Expression);
        } else if let Place::Value(value) = &mut place {
            *value = value.replace(&format!("{MARKER}{colon}"), &text[word.clone()]);
        }
        let range = Range::of(text, word.clone());
        Some(Self { document, language, word: &text[word], range, path, place })
    }

    /// The keys of [`Self::path`], without the lists between them.
    pub fn keys(&self) -> Vec<&str> {
        self.path.iter().filter_map(|step| step.key.as_deref()).collect()
    }

    /// The `file` of the include entry whose `with` holds the cursor.
    pub fn included_file(&self) -> Option<&str> {
        let entry = self.path.iter().find(|step| step.key.as_deref() == Some("with"))?;
        entry.node.get("file")?.as_str().filter(|_| self.keys().starts_with(&["include", "with"]))
    }
}

fn is_inside_tag(before: &str) -> bool {
    let last = |marks: [&str; 2]| marks.into_iter().filter_map(|mark| before.rfind(mark)).max();
    last(["${{", "${%"]) > last(["}}", "%}"])
}

/// The marker's place below `node`, with the path to it from the inside out.
fn find(node: &Node, has_colon: bool) -> Option<(Vec<Step>, Place)> {
    let below = |inner: &Node, key: Option<&String>| {
        let (mut path, place) = find(inner, has_colon)?;
        path.push(Step { node: node.clone(), key: key.cloned() });
        Some((path, place))
    };
    match &node.value {
        Value::Scalar(text, _) if text.contains(MARKER) => {
            Some((Vec::new(), Place::Value(text.clone())))
        }
        Value::List(items) => items.iter().find_map(|item| below(item, None)),
        Value::Map(entries) => entries.iter().find_map(|entry| match entry.key.contains(MARKER) {
            true => Some((Vec::new(), Place::Key { map: node.clone(), has_colon })),
            false => below(&entry.value, Some(&entry.key)),
        }),
        _ => None,
    }
}
