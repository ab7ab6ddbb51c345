//! Checks a block against the lists in `data/kubeadm*.yaml`, and gives each value its type.
//!
//! In those lists, each value is a form that describes a type. A map holds the fields of a struct,
//! `{"*": T}` is a map with any keys, `[T]` is a list, `a|b` is a choice, and any other word names
//! a scalar syntax in `values`. `name@1.31` is a field that needs that release.

use std::sync::LazyLock;

use super::api::{Kind, too_new};
use super::values;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::model::spec::Spec;
use crate::model::target::Version;
use crate::syntax::schema::{self, Fields};
use crate::syntax::yaml::{self, Entry, Node, Value};

/// The newest 1.x whose fields are all listed. A later one may have a field that is not.
pub(super) const NEWEST_LISTED: u32 = 36;

static KUBEADM: LazyLock<Node> =
    LazyLock::new(|| schema::built_in(include_str!("../../../data/kubeadm.yaml")));
static KUBELET: LazyLock<Node> =
    LazyLock::new(|| schema::built_in(include_str!("../../../data/kubeadm-kubelet.yaml")));

/// The fields of `kind`, in the notation above.
pub(super) fn form(kind: Kind) -> &'static Node {
    let lists = if kind == Kind::Kubelet { &KUBELET } else { &KUBEADM };
    lists.get(kind.name()).expect("each kind has its list")
}

/// The phases of the command that reads `kind`.
pub(super) fn phases(kind: Kind) -> Vec<&'static str> {
    let phases = KUBEADM.get("phases").and_then(|phases| phases.get(kind.name()));
    phases.into_iter().flat_map(Node::items).filter_map(Node::as_str).collect()
}

/// Checks a document that ucc passes on unchanged, so nothing in it is converted. Unknown fields
/// are only warnings, since its consumer ignores them.
pub(crate) fn check_exactly(node: &Node, form: &Node, cx: &mut Context) {
    match (&form.value, &node.value) {
        _ if node.is_null() => {}
        (Value::Map(fields), Value::Map(entries)) => {
            for Entry { key, value } in entries {
                match fields.iter().find(|field| *field.key == "*" || field.key == *key) {
                    Some(field) => check_exactly(value, &field.value, cx),
                    None => {
                        let message = format!("the unknown key `{key}` would be ignored");
                        let warning = Diagnostic::warning(Code::UNKNOWN_KEY, key.span, message);
                        cx.report(warning.suggest(key, fields.iter().map(|it| it.key.as_str())));
                    }
                }
            }
        }
        (Value::List(item), Value::List(items)) => {
            items.iter().for_each(|node| check_exactly(node, &item[0], cx));
        }
        (Value::List(_), _) => {
            schema::wrong_type::<()>(node, "a list", "start each entry with `- `", cx);
        }
        _ => {
            let mut reader = Reader { version: None, jinja: false, placeholders: Vec::new(), cx };
            reader.value(node, form);
        }
    }
}

pub(super) struct Reader<'a> {
    pub version: Option<Version>,
    pub jinja: bool,
    /// A value that holds one of these is not final, so its syntax is not checked.
    pub placeholders: Vec<String>,
    pub cx: &'a mut Context,
}

impl<'a> Reader<'a> {
    pub fn of(spec: &Spec, version: Option<Version>, cx: &'a mut Context) -> Self {
        let jinja = spec.jinja.is_some_and(|jinja| *jinja);
        Self { version, jinja, placeholders: super::edits::placeholders(spec), cx }
    }

    /// `block` with each scalar typed as kubeadm expects, arguments as lists, and each wrong value
    /// marked invalid.
    pub fn block(&mut self, block: &Node, kind: Kind) -> Node {
        self.value(block, form(kind))
    }

    /// A scalar in the syntax `name`.
    pub fn scalar(&mut self, node: &Node, name: &str) -> Node {
        let text = node.as_str().unwrap_or_default();
        let name = if self.placeholders.iter().any(|it| text.contains(it)) { "text" } else { name };
        values::read(node, name, self.jinja, self.cx).unwrap_or(Node::invalid(node.span))
    }

    fn value(&mut self, node: &Node, form: &Node) -> Node {
        let read = match (&form.value, form.as_str().unwrap_or_default()) {
            _ if node.is_invalid() => None,
            (Value::Map(fields), _) => self.map(node, fields),
            (Value::List(item), _) => {
                let items = node.items().iter().filter(|item| !item.is_null());
                Some(Node::list(items.map(|node| self.value(node, &item[0])), node.span))
            }
            (_, "any") => Some(node.clone()),
            (_, "arguments") => Some(self.arguments(node)),
            (_, words) if words.contains('|') => self.choice(node, words),
            (_, name) => Some(self.scalar(node, name)),
        };
        read.unwrap_or(Node::invalid(node.span))
    }

    fn map(&mut self, node: &Node, fields: &[Entry]) -> Option<Node> {
        let Some(entries) = node.as_map() else {
            return schema::wrong_type(node, "a map", "write `name: value` lines", self.cx);
        };
        let mut read = Vec::new();
        for Entry { key, value } in entries {
            let matches_key = |field: &&Entry| *field.key == "*" || split(field).0 == **key;
            let value = match fields.iter().find(matches_key) {
                None => self.unknown(key, value, fields),
                Some(_) if value.is_null() => continue,
                Some(field) => match (split(field).1, self.version) {
                    (Some(since), Some(version)) if version < since => {
                        self.cx.report(too_new(key, since, version));
                        Node::invalid(value.span)
                    }
                    _ => self.value(value, &field.value),
                },
            };
            read.push(Entry { key: key.clone(), value });
        }
        Some(Node { value: Value::Map(read), span: node.span })
    }

    fn unknown(&mut self, key: &schema::Text, value: &Node, fields: &[Entry]) -> Node {
        let mut error = yaml::lookalike(key, key.span).unwrap_or_else(|| {
            Diagnostic::error(Code::UNKNOWN_KEY, key.span, format!("unknown key `{key}`"))
                .suggest(key, fields.iter().map(|field| split(field).0))
        });
        if self.version.is_some_and(|version| version.is_at_least(1, NEWEST_LISTED + 1)) {
            error.severity = Severity::Warning;
            error = error
                .note(format!("it is passed on: ucc knows the fields up to 1.{NEWEST_LISTED}"));
        }
        self.cx.report(error);
        value.clone()
    }

    fn choice(&mut self, node: &Node, words: &str) -> Option<Node> {
        if node.as_str().is_some_and(|text| text.is_empty() || values::is_late(text, self.jinja)) {
            return Some(self.scalar(node, "text"));
        }
        let words: Vec<_> = words.split('|').collect();
        let named = |word: &str| words.iter().find(|known| known.eq_ignore_ascii_case(word));
        Fields::word(node, &words, named, self.cx).map(|word| Node::text(*word, node.span))
    }

    /// Converts arguments, given as a map or as a list of `{name, value}`, to that list.
    fn arguments(&mut self, node: &Node) -> Node {
        let pairs: Vec<_> = match &node.value {
            Value::Map(entries) => entries
                .iter()
                .map(|entry| (Node::text(&*entry.key, entry.key.span), entry.value.clone()))
                .collect(),
            _ => node.items().iter().filter_map(|item| self.pair(item)).collect(),
        };
        let arguments = pairs.into_iter().map(|(name, value)| {
            let value = match &value.value {
                // As an argument, `null` is a word like any other.
                Value::Scalar(text, _) => Node::text(text, value.span),
                _ => self.scalar(&value, "text"),
            };
            Node::map([("name", self.scalar(&name, "flag")), ("value", value)], name.span)
        });
        Node::list(arguments, node.span)
    }

    fn pair(&mut self, item: &Node) -> Option<(Node, Node)> {
        if item.as_map().is_none() {
            let help = "write `{name: v, value: 2}` in a list, or `v: 2` in a map";
            return schema::wrong_type(item, "a name and a value", help, self.cx);
        }
        let mut fields = Fields::open(item, &["name", "value"], self.cx)?;
        let value = item.entry("value").map_or(Node::null(item.span), |it| it.value.clone());
        Some((fields.read::<Node>("name", self.cx)?, value))
    }
}

/// A field's name, and the release that it needs.
pub(super) fn split(field: &Entry) -> (&str, Option<Version>) {
    match field.key.split_once('@') {
        Some((name, since)) => (name, Version::parse(since)),
        None => (&field.key, None),
    }
}
