//! An Ignition 3 config as the keys of a spec. What has no key stays a fragment for Ignition.

use super::tree::{identity, items, items_mut, map, positions, str_at, text};
use super::{dialect, from_machine};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::consumer::content_type;
use crate::consumer::ignition::validate;
use crate::consumer::{self, Leftovers};
use crate::model::target::Format;
use crate::syntax::yaml::{Node, Value, typed};

/// The tree of a spec for `config`. The fragment, which only Ignition can carry, is the part `name`.
pub(crate) fn to_spec(config: &Node, name: &str, format: Format, cx: &mut Context) -> Node {
    let piece = consumer::ignition(config);
    let mut spec = from_machine::resources(&piece.machine, config.span);
    spec.extend("additionalUserData", fragment(config, piece.leftovers, name, format, cx));
    spec
}

/// Validates a config before [`to_spec`]. What stays a fragment reaches Ignition unchanged, so its
/// faults are errors. ucc generates the rest again, so a fault there is only a warning.
pub(crate) fn validate(config: &Node, name: &str, cx: &mut Context) -> Option<()> {
    let findings = |config: Node, cx: &mut Context| {
        let decoded = consumer::decode_ignition(config, name, cx)?;
        Some(validate::all(&decoded.ignition_sources, decoded.ignition.as_ref()?))
    };
    let version = config.at("ignition.version")?;
    let mut rest = consumer::ignition(config).leftovers.config();
    let has_fragment = !rest.is_empty();
    dialect::set_version(&mut rest, version.as_str()?, version.span);
    let mut found = if has_fragment { findings(rest, cx)? } else { Vec::new() };
    if found.iter().all(|it| it.severity != Severity::Error) {
        let as_warning = |it| Diagnostic { severity: Severity::Warning, ..it };
        found.extend(findings(config.clone(), cx)?.into_iter().map(as_warning));
    }
    found.into_iter().for_each(|finding| cx.report(finding));
    Some(())
}

/// The entry of `additionalUserData` for the settings of `config` that a `Machine` cannot hold.
pub(crate) fn fragment(
    config: &Node,
    leftovers: Leftovers,
    name: &str,
    format: Format,
    cx: &mut Context,
) -> Option<Node> {
    let span = leftovers.entries.first()?.key.span;
    if !format.needs_ignition() {
        for entry in &leftovers.entries {
            let inner = entry.value.entries().iter();
            let mut keys: Vec<_> =
                inner.map(|it| it.key.span.with(format!("{}.{}", entry.key, it.key))).collect();
            keys.extend(keys.is_empty().then(|| entry.key.clone()));
            for key in keys {
                let message = format!("this `{key}` needs Ignition, and the format is {format}");
                let error = Diagnostic::error(Code::NOT_PORTABLE, key.span, message);
                cx.report(error.help("build with `--format ignition`, or do it in a step"));
            }
        }
        return None;
    }
    let mut rest = Node { value: Value::Map(leftovers.entries), span };
    dialect::set_version(&mut rest, str_at(config, "ignition.version")?, span);
    let content = typed::to_json(&rest).to_string();
    Some(map(
        span,
        [
            ("name", text(name, span)),
            ("type", text(content_type::IGNITION, span)),
            ("content", text(content, span)),
        ],
    ))
}

/// Merges the lists of `addition` into `spec` as Ignition merges configs: an entry replaces the
/// file at its path, and extends the user or unit of its name.
pub(crate) fn merge_into(spec: &mut Node, addition: &Node) {
    for entry in addition.entries() {
        let earlier = positions(spec, &entry.key);
        for new in entry.value.items() {
            let position = identity(new).and_then(|name| earlier.get(name));
            match position.and_then(|at| items_mut(spec, &entry.key).get_mut(*at)) {
                Some(old) if new.get("path").is_none() => extend_entry(old, new),
                Some(old) if new.get("append").is_none() => *old = new.clone(),
                _ => spec.extend(&entry.key, [new.clone()]),
            }
        }
    }
}

fn extend_entry(old: &mut Node, new: &Node) {
    for entry in new.entries() {
        match entry.value.as_list() {
            Some(more) => {
                let has = |item: &Node| {
                    item.as_str().is_some_and(|text| {
                        items(old, &entry.key).any(|it| it.as_str() == Some(text))
                    })
                };
                let more: Vec<_> = more.iter().filter(|item| !has(item)).cloned().collect();
                old.extend(&entry.key, more);
            }
            None => old.set(&entry.key, entry.value.clone()),
        }
    }
}

/// Refuses a config whose version is not 3.x.
pub(crate) fn expect_version(config: &Node, cx: &mut Context) -> Option<()> {
    let version = config.at("ignition.version");
    if version.and_then(Node::as_str).is_some_and(|version| version.starts_with("3.")) {
        return Some(());
    }
    let span = version.unwrap_or(config).span;
    cx.fail(
        Diagnostic::error(Code::NOT_IMPORTABLE, span, "this is not a config of Ignition 3").help(
            "give it an `ignition.version` such as `3.3.0`; for Ignition 2, start from its source",
        ),
    )
}
