//! The variables that an expression can see, and their types.

use std::collections::BTreeMap;

use minijinja::Value as Datum;

use super::values::Value;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::FileId;
use crate::model::spec::{Variable, VariableType};
use crate::syntax::schema::{self, FromYaml, Named, Text};
use crate::syntax::yaml::{self, Node, Style};

#[derive(Clone, Default)]
pub(super) struct Scope(pub BTreeMap<String, Binding>);

#[derive(Clone)]
pub(super) struct Binding {
    /// `None` once an error has been reported: expressions that use it then fail silently.
    pub datum: Option<Datum>,
    pub is_secret: bool,
    /// The value before it got its type, for an included file that declares the same name.
    pub source: Option<Value>,
    /// An included file declared it, and not this one or its includers.
    pub is_from_include: bool,
}

impl Scope {
    pub fn set(&mut self, name: &str, datum: Datum) {
        self.0.insert(
            name.to_owned(),
            Binding { datum: Some(datum), is_secret: false, source: None, is_from_include: false },
        );
    }
}

/// Gives the variable `name` its `value`, read as the type that it is declared with.
pub(super) fn bind(
    name: &Text,
    variable: &Variable,
    value: Option<Value>,
    cx: &mut Context,
) -> Binding {
    let is_secret = variable.secret == Some(true);
    let datum = value.as_ref().and_then(|value| {
        let node = parsed(name, variable, value, cx)?;
        if is_secret {
            let source = name.span;
            scalars(&node).into_iter().for_each(|text| cx.secrets.add_from(text, source));
            let default = variable.default.iter().flat_map(scalars);
            default.for_each(|text| cx.secrets.add_unused(text));
        }
        typed(name, variable, &node, cx)
    });
    Binding { datum, is_secret, source: value, is_from_include: false }
}

/// The declared type, or else that of the default.
pub(crate) fn type_of(variable: &Variable) -> VariableType {
    variable.kind.unwrap_or(match &variable.default {
        Some(default) if default.as_list().is_some() => VariableType::List,
        Some(default) if default.as_map().is_some() => VariableType::Map,
        Some(default) if as_boolean(default).is_some() => VariableType::Bool,
        Some(default) if datum(default).is_some_and(|it| it.is_integer()) => VariableType::Int,
        _ => VariableType::String,
    })
}

/// The node of `value`, with raw text parsed. A value without a span gets the declaration's.
fn parsed(name: &Text, variable: &Variable, value: &Value, cx: &mut Context) -> Option<Node> {
    let span = value.node.span.or(name.span);
    let text = value.node.as_str().filter(|_| value.is_raw);
    let node = match (text, type_of(variable)) {
        (Some(text), VariableType::List) if !text.trim_start().starts_with(['[', '-']) => {
            let separator = if text.contains('\n') { '\n' } else { ',' };
            let items = text.split(separator).map(str::trim).filter(|item| !item.is_empty());
            Node::list(items.map(|item| Node::text(item, span)), span)
        }
        (Some(text), VariableType::List | VariableType::Map) => {
            let parsed = yaml::parse(text, FileId::NONE).ok().filter(|it| it.errors.is_empty());
            let Some(mut parsed) = parsed.filter(|parsed| parsed.documents.len() <= 1) else {
                let message = format!("the value given for `{name}` is not YAML or JSON");
                let error = Diagnostic::error(Code::INVALID_VALUE, span, message);
                return cx.fail(error.help("write a list as `[a, b]`, and a map as `{a: b}`"));
            };
            parsed.documents.pop().unwrap_or(Node::null(span))
        }
        _ => value.node.clone(),
    };
    let is_one_item = type_of(variable) == VariableType::List && node.as_str().is_some();
    if is_one_item && text.is_some_and(is_like_several_options) {
        let message = format!("the list given for `{name}` is one item, since it starts with `-`");
        let warning = Diagnostic::warning(Code::INVALID_VALUE, span, message);
        cx.report(warning.help("write several items as `[--a, --b]`, and one as `['--a,--b']`"));
    }
    Some(Node { span, ..node })
}

/// Whether `text` reads like several options, as `--a,--b` does. It is one item all the same,
/// since `--flags=-a,-b` may be meant as one.
fn is_like_several_options(text: &str) -> bool {
    let is_option = |item: &str| item.trim().starts_with('-');
    let (text, separators) = (text.trim(), [',', '\n']);
    text.contains(separators) && text.split(separators).all(is_option)
}

fn typed(name: &Text, variable: &Variable, node: &Node, cx: &mut Context) -> Option<Datum> {
    let kind = type_of(variable);
    let expected = format!("a value of the type `{kind}`, which `{name}` has");
    let help = "correct the value, or the variable's `type`";
    let whole = |text: &str| text.parse::<i64>().ok().map(Datum::from);
    let datum = match kind {
        VariableType::String => match node.as_str() {
            Some(text) => text.into(),
            None => return schema::wrong_type(node, &expected, help, cx),
        },
        VariableType::Int => schema::parsed(node, &expected, help, cx, whole)?,
        VariableType::Number => schema::parsed(node, &expected, help, cx, |text| {
            whole(text).or(text.parse::<f64>().is_ok_and(f64::is_finite).then(|| text.into()))
        })?,
        VariableType::Bool => schema::parsed(node, &expected, help, cx, |text| {
            yaml::typed::boolean(&text.to_ascii_lowercase()).map(Datum::from)
        })?,
        VariableType::List => node.items().iter().map(datum).collect::<Option<Datum>>()?,
        VariableType::Map if node.is_null() => Datum::from_pairs::<_, &str, Datum>([]),
        VariableType::Map => Named::<Node>::read(node, cx).and_then(|_| datum(node))?,
    };
    let is_listed = |item: &&Node| {
        item.as_str().is_none_or(|text| variable.choices.iter().any(|it| it == text))
    };
    match node.items().iter().find(|item| !variable.choices.is_empty() && !is_listed(item)) {
        None => Some(datum),
        Some(item) => {
            let text = item.as_str().unwrap_or_default();
            let message = format!("`{text}` is not among the choices of `{name}`");
            let error = Diagnostic::error(Code::INVALID_VALUE, item.span.or(node.span), message);
            cx.fail(error.suggest(text, variable.choices.iter().map(String::as_str)))
        }
    }
}

fn as_boolean(node: &Node) -> Option<bool> {
    let yaml::Value::Scalar(text, Style::Plain) = &node.value else { return None };
    text.to_ascii_lowercase().parse().ok()
}

/// Inside a list or a map, a scalar stays the text that was typed, unless nothing would be lost.
pub(super) fn datum(node: &Node) -> Option<Datum> {
    Some(match &node.value {
        yaml::Value::Invalid => return None,
        yaml::Value::Scalar(..) if node.is_null() => "".into(),
        yaml::Value::Scalar(text, style) => {
            let whole = text
                .parse::<i64>()
                .ok()
                .filter(|it| *style == Style::Plain && it.to_string() == *text);
            let exact = as_boolean(node).filter(|it| it.to_string() == *text).map(Datum::from);
            exact.or(whole.map(Datum::from)).unwrap_or_else(|| text.as_str().into())
        }
        yaml::Value::List(items) => items.iter().map(datum).collect::<Option<Datum>>()?,
        yaml::Value::Map(entries) => {
            let pairs =
                entries.iter().map(|entry| Some((entry.key.as_str(), datum(&entry.value)?)));
            Datum::from_pairs(pairs.collect::<Option<Vec<_>>>()?)
        }
    })
}

fn scalars(node: &Node) -> Vec<&str> {
    node.as_str().into_iter().chain(node.children().flat_map(scalars)).collect()
}
