//! Writes the tree of a spec as YAML that is easy to read and edit.

use serde_json::{Value as Json, json};

use crate::base::source::text::printable;
use crate::consumer::content_type::IGNITION;
use crate::frontend::tree::str_at;
use crate::syntax::yaml::emit::{self, Layout};
use crate::syntax::yaml::{Entry, Node, Style, Value};

/// The keys that come first, with no blank line between them.
const HEAD: [&str; 10] = [
    "apiVersion",
    "os",
    "format",
    "provider",
    "limit",
    "compression",
    "minify",
    "catalog",
    "jinja",
    "stopOnFailure",
];

/// The text of `tree`, which came from the file `origin`. Each of `reminders` becomes a comment.
pub(super) fn spec<'a>(
    tree: &Node,
    origin: &str,
    reminders: impl Iterator<Item = &'a str>,
) -> String {
    let comment = |text: &str| {
        format!("# {}\n", printable(text).replace(['\n', '\u{2028}', '\u{2029}'], " "))
    };
    let file_name = origin.rsplit(['/', '\\']).next().unwrap_or(origin);
    let mut out = comment(&format!("Imported from {file_name}"));
    out.extend(reminders.map(|reminder| comment(&format!("To complete: {reminder}"))));
    out += "apiVersion: ucc/v1\n";

    let body = crate::model::spec::Spec::KEYS.iter().copied().filter(|key| !HEAD.contains(key));
    for key in HEAD.into_iter().chain(body) {
        let Some(value) = tree.get(key) else { continue };
        // After a block that keeps its final line breaks, a blank line would be one more of them.
        if !HEAD.contains(&key) && key != "defaultUser" && !out.ends_with("\n\n") {
            out.push('\n');
        }
        let is_steps = key.ends_with("Commands");
        let layout = Layout { inline_lists: !is_steps, ..Layout::default() };
        out += &emit::document(&json!({key: data(value)}), layout);
    }
    out
}

/// Indents the JSON of an Ignition fragment for people to read. The build minifies it again.
pub(super) fn pretty_print_fragment(part: &mut Node) {
    let content = str_at(part, "content").filter(|_| str_at(part, "type") == Some(IGNITION));
    if let Some(json) = content.and_then(|text| serde_json::from_str::<Json>(text).ok()) {
        part.set("content", Node::text(format!("{json:#}\n"), part.span));
    }
}

/// A spec reads every value as typed, so only what is surely a boolean or a number goes unquoted.
fn data(node: &Node) -> Json {
    match &node.value {
        Value::Scalar(..) if node.is_null() => Json::Null,
        Value::Scalar(text, Style::Plain) => serde_json::from_str(text)
            .ok()
            .filter(|json: &Json| json.is_boolean() || json.is_u64())
            .unwrap_or_else(|| text.as_str().into()),
        Value::Scalar(text, _) => text.as_str().into(),
        Value::List(items) => items.iter().map(data).collect(),
        Value::Map(entries) => {
            entries.iter().map(|it| (it.key.as_str(), data(&it.value))).collect()
        }
        Value::Invalid => Json::Null,
    }
}

/// `node` with [`escape`] applied to each key and scalar.
pub(super) fn escaped(node: Node) -> Node {
    let entry =
        |Entry { key, value }| Entry { key: key.map(|it| escape(&it)), value: escaped(value) };
    let value = match node.value {
        Value::Scalar(text, style) => Value::Scalar(escape(&text), style),
        Value::List(items) => Value::List(items.into_iter().map(escaped).collect()),
        Value::Map(entries) => Value::Map(entries.into_iter().map(entry).collect()),
        Value::Invalid => Value::Invalid,
    };
    Node { value, ..node }
}

/// `text` as a spec has to write it, for its expansion to be `text` again.
pub(super) fn escape(text: &str) -> String {
    crate::model::instance::as_expressions(
        &text.replace("${{", "${{ '${{' }}").replace("${%", "${{ '${%' }}"),
    )
}
