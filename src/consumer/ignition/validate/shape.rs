//! The keys and types of a config, and the items that may stand only once.

use std::collections::BTreeMap;

use super::verdict::Verdict;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::consumer::ignition::keys::{self, Field};
use crate::consumer::ignition::merge::{SHARED, identity, name};
use crate::syntax::yaml::{Entry, Node, Style, Value};

/// `config` as Ignition reads it: without nulls, and without keys that its spec lacks. A value of
/// the wrong type ends the reading.
pub(super) fn read(config: &Node, verdict: &mut Verdict) -> Option<Node> {
    value(config, keys::butane(), verdict)
}

fn value(node: &Node, shape: &Node, verdict: &mut Verdict) -> Option<Node> {
    let typed = node.as_str().unwrap_or_default();
    let is_plain = matches!(node.value, Value::Scalar(_, Style::Plain));
    let (wanted, help) = match (&shape.value, &node.value, shape.as_str()) {
        // A null in a list is an item with nothing set.
        (Value::Map(_), ..) if node.is_null() => return Some(Node::empty_map(node.span)),
        _ if node.is_null() => return Some(Node::text("", node.span)),
        (Value::Map(_), Value::Map(entries), _) => return map(node, entries, shape, verdict),
        (Value::Map(_), ..) => ("a map", "write keys and values in `{}`"),
        (Value::List(item), Value::List(items), _) => {
            let items: Vec<_> = items.iter().map(|it| value(it, &item[0], verdict)).collect();
            return Some(Node::list(items.into_iter().collect::<Option<Vec<_>>>()?, node.span));
        }
        (Value::List(_), ..) => ("a list", "put the entries in `[]`"),
        (.., Some("bool")) if is_plain && matches!(typed, "true" | "false") => {
            return Some(node.clone());
        }
        (.., Some("bool")) => ("a boolean", "write `true` or `false`, without quotes"),
        (.., Some("int")) if is_plain && typed.parse::<i64>().is_ok() => return Some(node.clone()),
        (.., Some("int")) => ("a whole number", "write it in decimal, without quotes: 420 is 0644"),
        (_, Value::Scalar(_, Style::Text), _) => return Some(node.clone()),
        _ => ("text", "put the value in quotes"),
    };
    let found = match typed {
        "true" | "false" if is_plain => "a boolean",
        _ if is_plain => "a number",
        _ => node.kind(),
    };
    let message = format!("expected {wanted}, found {found}");
    verdict.add(Diagnostic::error(Code::WRONG_TYPE, node.span, message).help(help));
    None
}

fn map(node: &Node, entries: &[Entry], shape: &Node, verdict: &mut Verdict) -> Option<Node> {
    let fields = keys::fields(shape, true);
    let (mut read, mut is_valid) = (Vec::new(), true);
    for Entry { key, value: supplied } in entries {
        let Some(Field { name, since, shape }) =
            fields.iter().find(|field| field.name.eq_ignore_ascii_case(key))
        else {
            verdict.found.push(keys::unknown(key, &fields, "Ignition"));
            continue;
        };
        if *since > verdict.minor {
            let message =
                format!("spec 3.{}.0 has no `{name}`, so Ignition ignores it", verdict.minor);
            verdict.warn(Code::UNKNOWN_KEY, key.span, message, &format!("use spec 3.{since}.0"));
            continue;
        }
        if *name != **key {
            let message = format!("Ignition reads `{key}` as `{name}`, and warns of it");
            verdict.warn(Code::UNKNOWN_KEY, key.span, message, &format!("write `{name}`"));
        }
        if !supplied.is_null() {
            match value(supplied, shape, verdict) {
                Some(value) => read.push(Entry { key: key.span.with(name.clone()), value }),
                None => is_valid = false,
            }
        }
    }
    is_valid.then_some(Node { value: Value::Map(read), span: node.span })
}

/// Refuses each item that appears twice in a list, or in lists that share their names.
pub(super) fn repeats(node: &Node, verdict: &mut Verdict) {
    let mut first_named = BTreeMap::new();
    for Entry { key: list, value } in node.entries() {
        let group = SHARED.iter().find(|group| group.contains(&list.as_str()));
        let group = group.map_or(list.as_str(), |group| group[0]);
        repeats(value, verdict);
        for item in value.as_list().unwrap_or_default() {
            repeats(item, verdict);
            let Some(((key, at), name)) = identity(list, item).zip(name(list, item)) else {
                continue;
            };
            let (code, message) = match (key, list.as_str()) {
                ("path", _) => (Code::DUPLICATE_PATH, format!("`{}` appears twice", name.1)),
                // A source may be long, or hold a secret.
                ("source", _) | (_, "sshAuthorizedKeys") => {
                    (Code::DUPLICATE_NAME, format!("this appears twice in `{list}`"))
                }
                _ if name.1.is_empty() && !key.is_empty() => {
                    (Code::DUPLICATE_NAME, format!("two entries of `{list}` have no `{key}`"))
                }
                _ => (Code::DUPLICATE_NAME, format!("`{}` appears twice in `{list}`", name.1)),
            };
            if let Some(first) = first_named.insert((group, name), at.span) {
                let error = Diagnostic::error(code, at.span, message);
                verdict.add(error.related(first, "first given here").help("keep one entry"));
            }
        }
    }
}
