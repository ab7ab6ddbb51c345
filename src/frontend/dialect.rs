//! Ignition's JSON, Butane and Container Linux Config: three spellings of nearly one tree.

use super::tree::{map, text};
use crate::base::codec;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::source::Span;
use crate::consumer::ignition::keys::{self, Field, camel_case};
use crate::syntax::schema::{self, FromYaml};
use crate::syntax::yaml::{Entry, Node, Style, Value, typed};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Ignition,
    /// A version of Butane that writes spec 3.`minor`.
    Butane {
        minor: u8,
    },
    /// An unknown key is only a warning, unless the config is strict.
    ContainerLinux {
        is_strict: bool,
    },
}

impl Dialect {
    /// `config` with its keys in Ignition's spelling, and each scalar of its proper type.
    /// What the dialect does not have is reported and left out, and so are empty keys.
    pub fn read(self, config: &Node, cx: &mut Context) -> Option<Node> {
        let is_container = matches!(self, Self::ContainerLinux { .. });
        self.conform(
            config,
            if is_container { keys::container_linux() } else { keys::butane() },
            cx,
        )
    }

    fn conform(self, node: &Node, shape: &Node, cx: &mut Context) -> Option<Node> {
        let is_butane = matches!(self, Self::Butane { .. });
        let is_quoted = matches!(&node.value, Value::Scalar(_, Style::Text));
        match (&shape.value, shape.as_str().unwrap_or_default()) {
            (Value::List(_), _) if is_butane && node.as_list().is_none() => {
                schema::wrong_type(node, "a list", "start each entry with `- `", cx)
            }
            (Value::List(item), _) => {
                let items = node.items().iter().filter(|item| !item.is_null());
                let items: Vec<_> = items.filter_map(|it| self.conform(it, &item[0], cx)).collect();
                Some(Node::list(items, node.span))
            }
            (Value::Map(_), _) if node.as_map().is_none() && !node.is_null() => {
                schema::wrong_type(node, "a map", "write keys and values", cx)
            }
            (Value::Map(_), _) => {
                let known = keys::fields(shape, self == Self::Ignition);
                let entries = node.entries().iter().filter_map(|it| self.entry(it, &known, cx));
                Some(Node { value: Value::Map(entries.collect()), span: node.span })
            }
            (_, "unread") => Some(node.clone()),
            (_, "int") if is_butane && is_quoted => {
                schema::wrong_type(node, "a number", "remove the quotes", cx)
            }
            (_, "bool") if is_butane && is_quoted && matches!(node.as_str()?, "true" | "false") => {
                schema::wrong_type(node, "a boolean", "remove the quotes", cx)
            }
            (_, kind) => scalar(node, kind, cx),
        }
    }

    fn entry(self, entry: &Entry, known: &[Field], cx: &mut Context) -> Option<Entry> {
        let Entry { key, value } = entry;
        let Some(Field { shape, since, .. }) = known.iter().find(|it| it.name == key.value) else {
            return cx.fail(self.unknown(entry, known));
        };
        if matches!(self, Self::Butane { minor } if minor < *since) {
            return cx.fail(too_new(entry));
        }
        if value.is_empty() {
            return None;
        }
        if shape.as_str() == Some("refused") {
            let message = format!("ucc cannot translate `{key}`");
            let error = Diagnostic::error(Code::NOT_CARRIED_OVER, key.span, message);
            return cx.fail(error.help("write out the files, units or disks that it stands for"));
        }
        let value = self.conform(value, shape, cx)?;
        Some(Entry { key: key.span.with(camel_case(key)), value })
    }

    fn unknown(self, Entry { key, .. }: &Entry, known: &[Field]) -> Diagnostic {
        let severity = match self {
            Self::Butane { .. } => return keys::unknown(key, known, "Butane"),
            Self::ContainerLinux { is_strict: false } => Severity::Warning,
            Self::Ignition | Self::ContainerLinux { is_strict: true } => Severity::Error,
        };
        Diagnostic::new(severity, Code::UNKNOWN_KEY, key.span, format!("unknown key `{key}`"))
            .suggest(key, known.iter().map(|field| field.name.as_str()))
    }
}

/// The warning for a key that only another version or variant of Butane has.
pub(super) fn too_new(Entry { key, .. }: &Entry) -> Diagnostic {
    let message = format!("Butane ignores `{key}` in this variant and version");
    Diagnostic::warning(Code::UNKNOWN_KEY, key.span, message)
        .help("use a `variant` and `version` that have it, or remove it")
}

fn scalar(node: &Node, kind: &str, cx: &mut Context) -> Option<Node> {
    let number = |text: &str| typed::integer(&text.replacen("0o", "0", 1)).filter(|it| *it >= 0);
    Some(match (kind, &node.value) {
        ("bool", _) => Node::plain(bool::read(node, cx)?, node.span),
        ("int", _) => {
            let help = "write digits; a mode with a leading 0, as in `0644`, is octal";
            Node::plain(schema::parsed(node, "a whole number", help, cx, number)?, node.span)
        }
        ("data", Value::Scalar(_, Style::Binary)) => node.clone(),
        _ => Node::text(String::read(node, cx)?, node.span),
    })
}

/// The `source` that carries `bytes` inside a config.
pub(crate) fn data_url(bytes: &[u8], span: Span) -> Node {
    Node::text(format!("data:;base64,{}", codec::base64(bytes)), span)
}

/// The bytes of an `inline` value.
pub(crate) fn inline_bytes(inline: &Node, cx: &mut Context) -> Option<Vec<u8>> {
    match &inline.value {
        Value::Scalar(text, Style::Binary) => codec::unbase64(text.as_bytes()).or_else(|| {
            let error = Diagnostic::error(
                Code::BAD_ENCODED_CONTENT,
                inline.span,
                "this is not valid base64",
            );
            cx.fail(error.help("encode the content again, or remove `!!binary`"))
        }),
        _ => Some(inline.as_str()?.into()),
    }
}

/// Sets `ignition.version`, as the first key of `config`.
pub(crate) fn set_version(config: &mut Node, version: &str, span: Span) {
    let mut head = map(span, [("version", text(version, span))]);
    for entry in config.get("ignition").map_or(&[][..], Node::entries) {
        if entry.key.value != "version" {
            head.set(&entry.key, entry.value.clone());
        }
    }
    config.remove("ignition");
    if let Value::Map(entries) = &mut config.value {
        entries.insert(0, Entry { key: span.with("ignition".to_owned()), value: head });
    }
}
