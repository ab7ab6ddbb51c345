//! Edits a block by paths of keys, such as `networking.podSubnet`.

use crate::source::Span;
use crate::yaml::Node;

pub(super) fn empty(span: Span) -> Node {
    Node::map::<String>([], span)
}

/// One command-line argument, as v1beta4 writes it.
pub(super) fn argument(name: Node, value: Node) -> Node {
    let span = name.span;
    Node::map([("name", name), ("value", value)], span)
}

pub(super) fn text<'a>(node: &'a Node, path: &str) -> Option<&'a str> {
    node.at(path)?.as_str()
}

/// Sets the value at `path`, and makes the maps above it.
pub(super) fn put(node: &mut Node, path: &str, value: Node) {
    let Some((key, rest)) = path.split_once('.') else { return node.set(path, value) };
    if node.get(key).is_none() {
        node.set(key, empty(value.span));
    }
    if let Some(inner) = node.get_mut(key) {
        put(inner, rest, value);
    }
}

/// Sets the value at `path` unless there is one.
pub(super) fn fill(node: &mut Node, path: &str, value: Node) {
    if node.at(path).is_none() {
        put(node, path, value);
    }
}

/// Takes the value at `path` away, and the maps that held nothing else.
pub(super) fn take(node: &mut Node, path: &str) -> Option<Node> {
    let Some((key, rest)) = path.split_once('.') else { return node.remove(path) };
    let inner = node.get_mut(key)?;
    let value = take(inner, rest)?;
    if inner.entries().is_empty() {
        node.remove(key);
    }
    Some(value)
}
