//! The keys of Ignition's spec 3 and of the dialects that are translated to it.

use std::sync::LazyLock;

use crate::base::diagnostic::{Code, Diagnostic, Severity, nearest};
use crate::syntax::schema::{self, Text};
use crate::syntax::yaml::Node;

static SHAPES: LazyLock<Node> =
    LazyLock::new(|| schema::built_in(include_str!("../../../data/ignition-keys.yaml")));

/// The newest stable spec is 3.`LATEST`.0, and the one after it is experimental.
pub(crate) const LATEST: u8 = 6;
pub(crate) const EXPERIMENTAL: u8 = LATEST + 1;

/// The `ignition.version` of spec 3.`minor`.
pub(crate) fn version(minor: u8) -> String {
    format!("3.{minor}.0{}", if minor == EXPERIMENTAL { "-experimental" } else { "" })
}

/// The inverse of [`version`].
pub(crate) fn minor(text: &str) -> Option<u8> {
    (0..=EXPERIMENTAL).find(|minor| version(*minor) == text)
}

/// The shape of a Butane config, and so of an Ignition config.
pub(crate) fn butane() -> &'static Node {
    SHAPES.get("butane").expect("the data has this shape")
}

pub(crate) fn container_linux() -> &'static Node {
    SHAPES.get("container").expect("the data has this shape")
}

/// One key of a map.
pub(crate) struct Field<'a> {
    pub name: String,
    /// The first spec that has it is 3.`since`.
    pub since: u8,
    pub shape: &'a Node,
}

/// The keys of the map `shape` as YAML dialects spell them, or else those of Ignition's JSON.
pub(crate) fn fields(shape: &Node, is_json: bool) -> Vec<Field<'_>> {
    let entries = shape.entries().iter().filter(|entry| !is_json || !entry.key.starts_with('+'));
    let fields = entries.map(|entry| {
        let key = entry.key.trim_start_matches('+');
        let (name, since) = key.split_once('@').unwrap_or((key, "0"));
        let name = if is_json { camel_case(name) } else { name.to_owned() };
        Field { name, since: since.parse().unwrap_or(0), shape: &entry.value }
    });
    fields.collect()
}

pub(crate) fn camel_case(key: &str) -> String {
    let mut words = key.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |key, word| match word.split_at_checked(1) {
        _ if word == "mib" => key + "MiB",
        Some((initial, rest)) => key + &initial.to_ascii_uppercase() + rest,
        None => key,
    })
}

/// A key that `reader` does not know. `reader` only warns of it, but one that is close to a known
/// key is an error here, since a misspelling loses a setting.
pub(crate) fn unknown(key: &Text, known: &[Field], reader: &str) -> Diagnostic {
    let names = || known.iter().map(|field| field.name.as_str());
    let severity = nearest(key, names()).map_or(Severity::Warning, |_| Severity::Error);
    let message = format!("{reader} ignores the unknown key `{key}`");
    Diagnostic::new(severity, Code::UNKNOWN_KEY, key.span, message).suggest(key, names())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_get_ignitions_spelling() {
        let spelt = ["size_mib", "ssh_authorized_keys", "wipeTable"].map(camel_case);
        assert_eq!(spelt, ["sizeMiB", "sshAuthorizedKeys", "wipeTable"]);
    }
}
