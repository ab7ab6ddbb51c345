//! Reads typed values out of the YAML tree, and describes them as JSON Schema.
//!
//! One declaration gives both, so the schema cannot drift from what is accepted. Unlike serde,
//! reading goes on after an error, and a scalar is read from the text as it was typed.

pub(crate) mod forms;
mod record;

use serde_json::{Value as Json, json};

pub(crate) use record::{Fields, choice, list_schema, record};

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Spanned;
use crate::syntax::yaml::{Node, typed};

/// A type that can be read from YAML.
pub(crate) trait FromYaml: Sized {
    /// The value, or nothing once an error has been reported.
    fn read(node: &Node, cx: &mut Context) -> Option<Self>;

    /// The value of a key that is missing or empty. Without one, the key is required.
    fn absent() -> Option<Self> {
        None
    }

    fn schema() -> Json;
}

/// Text and its place: the most common field.
pub(crate) type Text = Spanned<String>;

/// Reports that `node` is not `expected`, unless its error is known already.
pub(crate) fn wrong_type<T>(
    node: &Node,
    expected: &str,
    help: &str,
    cx: &mut Context,
) -> Option<T> {
    if node.is_invalid() {
        return None;
    }
    let message = format!("expected {expected}, found {}", node.kind());
    cx.fail(Diagnostic::error(Code::WRONG_TYPE, node.span, message).help(help))
}

/// [`wrong_type`] for a map, which one pasted character after its colon turns into text.
fn not_a_map<T>(node: &Node, help: &str, cx: &mut Context) -> Option<T> {
    match node.as_str().and_then(|text| crate::syntax::yaml::lookalike(text, node.span)) {
        Some(error) => cx.fail(error),
        None => wrong_type(node, "a map", help, cx),
    }
}

/// Reads a scalar through `parse`, and reports what it refuses as not being `expected`.
pub(crate) fn parsed<T>(
    node: &Node,
    expected: &str,
    help: &str,
    cx: &mut Context,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Option<T> {
    let Some(text) = node.as_str() else { return wrong_type(node, expected, help, cx) };
    parse(text.trim()).or_else(|| {
        let error = crate::syntax::yaml::lookalike(text, node.span).unwrap_or_else(|| {
            let message = format!("`{text}` is not {expected}");
            Diagnostic::error(Code::INVALID_VALUE, node.span, message).help(help)
        });
        cx.fail(error)
    })
}

impl FromYaml for String {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        if let Some(error) = crate::syntax::yaml::lookalike_at_edge(node) {
            return cx.fail(error);
        }
        let help = match node.as_map() {
            Some(_) => "text that holds `: ` or starts with `{` needs quotes, or a `|` block",
            None if node.is_null() => "give a value, or write `\"\"` for empty text",
            None => "give one value; text that starts with `[` needs quotes",
        };
        node.as_str().map(str::to_owned).or_else(|| wrong_type(node, "text", help, cx))
    }

    fn schema() -> Json {
        json!({"type": ["string", "number", "boolean"]})
    }
}

impl FromYaml for bool {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        let parse = |text: &str| typed::boolean(&text.to_ascii_lowercase());
        parsed(node, "a boolean", "write `true` or `false`", cx, parse)
    }

    fn schema() -> Json {
        forms::or_text("boolean", &forms::any_case(["true", "false", "yes", "no", "on", "off"]))
    }
}

impl FromYaml for u32 {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        let parse = |text: &str| text.replace('_', "").parse().ok();
        parsed(node, "a whole number", "write digits alone, such as `5`", cx, parse)
    }

    fn schema() -> Json {
        let mut schema = forms::or_text("integer", r"\+?[0-9_]+");
        schema["minimum"] = 0.into();
        schema
    }
}

/// Any YAML, left for a later pass to read.
impl FromYaml for Node {
    fn read(node: &Node, _: &mut Context) -> Option<Self> {
        Some(node.clone()).filter(|node| !node.is_invalid())
    }

    fn schema() -> Json {
        json!({})
    }
}

impl<T: FromYaml> FromYaml for Spanned<T> {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        Some(node.span.with(T::read(node, cx)?))
    }

    fn schema() -> Json {
        T::schema()
    }
}

impl<T: FromYaml> FromYaml for Option<T> {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        T::read(node, cx).map(Some)
    }

    fn absent() -> Option<Self> {
        Some(None)
    }

    fn schema() -> Json {
        T::schema()
    }
}

/// A list, or one value in its place. Entries that fail or are null are left out.
impl<T: FromYaml> FromYaml for Vec<T> {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        let items = node.items().iter().filter(|item| !item.is_null());
        Some(items.filter_map(|item| T::read(item, cx)).collect()).filter(|_| !node.is_invalid())
    }

    fn absent() -> Option<Self> {
        Some(Self::new())
    }

    fn schema() -> Json {
        list_schema(T::schema())
    }
}

/// A map whose keys are the user's own, in the order written.
#[derive(Clone, Debug)]
pub(crate) struct Named<T>(pub Vec<(Text, T)>);

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: FromYaml> FromYaml for Named<T> {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        let Some(entries) = node.as_map() else {
            return not_a_map(node, "write `name: value` lines, without `-`", cx);
        };
        let read = entries.iter().filter_map(|entry| {
            let absent = T::absent().filter(|_| entry.value.is_null());
            Some((entry.key.clone(), absent.or_else(|| T::read(&entry.value, cx))?))
        });
        Some(Self(read.collect()))
    }

    fn absent() -> Option<Self> {
        Some(Self::default())
    }

    fn schema() -> Json {
        forms::map(json!({"additionalProperties": T::schema()}))
    }
}

/// Reads a data file that is built into the binary. Tests read each one, so an error cannot ship.
pub(crate) fn built_in<T: FromYaml>(text: &str) -> T {
    let mut cx = Context::default();
    let file = cx.sources.add("<built in>", None, text);
    let value =
        crate::syntax::yaml::document(&mut cx, file).and_then(|node| T::read(&node, &mut cx));
    match value.filter(|_| !cx.has_errors()) {
        Some(value) => value,
        None => panic!("built-in data is not valid: {:?}", cx.diagnostics()),
    }
}
