//! Helpers that read another tool's YAML tree and build a spec's.

use std::collections::BTreeMap;

use crate::base::codec;
use crate::base::context::Context;
use crate::base::source::Span;
use crate::base::source::text::as_text;
use crate::syntax::schema;
use crate::syntax::schema::{Fields, FromYaml};
use crate::syntax::yaml::{Node, Value};

/// A map of `entries`, without the absent and empty ones.
pub(crate) fn map<'a>(
    span: Span,
    entries: impl IntoIterator<Item = (&'a str, Option<Node>)>,
) -> Node {
    let filled = entries.into_iter().filter_map(|(key, value)| Some((key, value?)));
    Node::map(filled.filter(|(_, value)| !value.is_empty()), span)
}

pub(crate) fn list(span: Span, items: impl IntoIterator<Item = Node>) -> Option<Node> {
    Some(Node::list(items, span))
}

pub(crate) fn text(text: impl ToString, span: Span) -> Option<Node> {
    Some(Node::text(text.to_string(), span))
}

/// `true`, for a key whose default is `false`.
pub(crate) fn flag(is_set: bool, span: Span) -> Option<Node> {
    is_set.then(|| Node::plain(true, span))
}

/// The entries of the list at `path`, without the empty ones.
pub(crate) fn items<'a>(node: &'a Node, path: &str) -> impl Iterator<Item = &'a Node> + use<'a> {
    node.at(path).map_or(&[][..], Node::items).iter().filter(|item| !item.is_null())
}

pub(crate) fn items_mut<'a>(node: &'a mut Node, path: &str) -> &'a mut [Node] {
    match node.at_mut(path).map(|list| &mut list.value) {
        Some(Value::List(items)) => items,
        _ => &mut [],
    }
}

/// The index of each entry of the list at `path`, by its [`identity`].
pub(crate) fn positions(node: &Node, path: &str) -> BTreeMap<String, usize> {
    let entries = node.at(path).and_then(Node::as_list).unwrap_or_default().iter().zip(0..);
    entries.filter_map(|(entry, index)| Some((identity(entry)?.to_owned(), index))).collect()
}

/// An entry's `path`, or else its `name`.
pub(crate) fn identity(entry: &Node) -> Option<&str> {
    str_at(entry, "path").or(str_at(entry, "name"))
}

/// The text at `path`, unless it is empty, which to Kubernetes is the same as absent.
pub(crate) fn str_at<'a>(node: &'a Node, path: &str) -> Option<&'a str> {
    node.text_at(path).filter(|text| !text.is_empty())
}

/// The value of `key` as a `T`. A value of another type is reported.
pub(crate) fn read<T: FromYaml>(node: &Node, key: &str, cx: &mut Context) -> Option<T> {
    T::read(node.get(key)?, cx)
}

/// Takes out the value at `path`. Empty text counts as absent.
pub(crate) fn take(node: &mut Node, path: &str) -> Option<Node> {
    node.take(path).filter(|value| value.as_str() != Some(""))
}

/// Reports each key of `node` that is not one of `keys`. Gives nothing if it is no map.
pub(crate) fn expect_keys(node: &Node, keys: &[&str], cx: &mut Context) -> Option<()> {
    Fields::open(node, keys, cx).map(drop)
}

/// The value of a key that must be there.
pub(crate) fn required(node: &Node, key: &str, cx: &mut Context) -> Option<schema::Text> {
    let keys: Vec<&str> = node.entries().iter().map(|entry| entry.key.as_str()).collect();
    Fields::open(node, &[&[key], &keys[..]].concat(), cx)?.read(key, cx)
}

/// The `content` and `encoding` of a file that must hold exactly `bytes`. They are encoded unless
/// they are text that no editor and no checkout would change.
pub(crate) fn content(bytes: &[u8], span: Span) -> [(&'static str, Option<Node>); 2] {
    match as_text(bytes).filter(|text| !text.contains(['\r', '\u{feff}'])) {
        Some(plain) => [("encoding", None), ("content", text(plain, span))],
        None => encoded(bytes, span),
    }
}

pub(crate) fn encoded(bytes: &[u8], span: Span) -> [(&'static str, Option<Node>); 2] {
    [("encoding", text("base64", span)), ("content", text(codec::base64(bytes), span))]
}

/// The first scalar at or below `node` whose text passes `test`.
pub(crate) fn find_text<'a>(node: &'a Node, test: &impl Fn(&str) -> bool) -> Option<&'a Node> {
    match &node.value {
        Value::Scalar(text, _) => test(text).then_some(node),
        _ => node.children().find_map(|child| find_text(child, test)),
    }
}
