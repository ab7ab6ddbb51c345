//! Merges the layers of a spec: lists append, maps merge, and the later scalar wins.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, quoted_list};
use crate::base::path;
use crate::base::source::Span;
use crate::syntax::schema::FromYaml;
use crate::syntax::yaml::{Entry, Node, Value};

/// The lists whose entries `override: true` can replace, each with the key that names an entry.
/// Lists in one row share their names.
const NAMED: &[(&[&str], &str)] = &[
    (&["files", "directories", "links"], "path"),
    (&["units"], "name"),
    (&["users"], "name"),
    (&["packageRepositories"], "name"),
    (&["additionalUserData"], "name"),
];

/// The keys that hold a list even where a file gives one value in its place.
const LISTS: &[&str] = &[
    "packageRepositories",
    "packages",
    "kernelModules",
    "caCerts",
    "mounts",
    "users",
    "files",
    "directories",
    "links",
    "units",
    "bootCommands",
    "installCommands",
    "preKubeadmCommands",
    "commands",
    "postKubeadmCommands",
    "onFailure",
    "additionalUserData",
    "allowedContentTypes",
    "noProxy",
    "servers",
    "partitions",
    "filesystems",
    "taints",
    "manifests",
];

/// kubeadm's arguments, which may be a map in one layer and a list in another.
const ARGUMENTS: &[&str] = &["extraArgs", "kubeletExtraArgs"];

pub(super) fn merge(layers: Vec<Node>, cx: &mut Context) -> Node {
    let mut merged = Node::null(Span::NONE);
    for mut layer in layers {
        for (lists, key) in NAMED {
            apply_overrides(&mut merged, &mut layer, lists, key, cx);
        }
        merged = join(merged, layer, "", cx);
    }
    merged
}

fn join(earlier: Node, later: Node, key: &str, cx: &mut Context) -> Node {
    let span = later.span;
    let is_list = |node: &Node| node.as_list().is_some();
    if later.is_null() || earlier.is_invalid() {
        return earlier;
    }
    if earlier.is_null() || later.is_invalid() || key == "role" {
        return later;
    }
    if LISTS.contains(&key) || is_list(&earlier) || is_list(&later) {
        return Node::list(
            [earlier, later].into_iter().flat_map(|node| into_items(node, key)),
            span,
        );
    }
    match (earlier.value, later.value) {
        (Value::Map(mut entries), Value::Map(more)) => {
            let mut positions: BTreeMap<_, _> = entries
                .iter()
                .enumerate()
                .map(|(index, entry)| (entry.key.to_string(), index))
                .collect();
            let parent = key;
            for Entry { key, value } in more {
                match positions.remove(&*key) {
                    Some(index) => {
                        let old = std::mem::replace(&mut entries[index].value, Node::null(span));
                        if ARGUMENTS.contains(&parent) {
                            warn_of_lost_pairs(&key, &old, &value, cx);
                        }
                        // A label or an argument may have the name of one of the spec's lists.
                        let is_free_name = parent == "labels" || ARGUMENTS.contains(&parent);
                        let name = if is_free_name { "" } else { &key };
                        entries[index] = Entry { value: join(old, value, name, cx), key };
                    }
                    None => entries.push(Entry { key, value }),
                }
            }
            Node { value: Value::Map(entries), span }
        }
        (_, value) => Node { value, span },
    }
}

/// `node-labels` and `feature-gates` are comma-separated lists in one string, so a later value
/// drops the earlier one's pairs.
fn warn_of_lost_pairs(argument: &str, earlier: &Node, later: &Node, cx: &mut Context) {
    let help = match argument {
        "node-labels" => "use `kubernetes.labels`, which includes merge, or repeat them here",
        "feature-gates" => {
            "repeat them here; the kubelet's also merge as `kubeletConfiguration.featureGates`"
        }
        _ => return,
    };
    fn names(list: &str) -> impl Iterator<Item = &str> {
        list.split(',').filter_map(|pair| pair.split('=').next()).map(str::trim)
    }
    let Some((old, new)) = earlier.as_str().zip(later.as_str()) else { return };
    let is_lost = |name: &&str| !name.is_empty() && names(new).all(|kept| kept != *name);
    let lost = quoted_list(names(old).filter(is_lost));
    if !lost.is_empty() {
        let message = format!("this `{argument}` replaces an earlier one, and so drops {lost}");
        cx.report(
            Diagnostic::warning(Code::REPLACED_ARGUMENT, later.span, message)
                .related(earlier.span, "the earlier one")
                .help(help),
        );
    }
}

fn into_items(node: Node, key: &str) -> Vec<Node> {
    match node.value {
        Value::List(items) => items,
        Value::Map(entries) if ARGUMENTS.contains(&key) => {
            let argument = |Entry { key, value }| {
                let name = Node::text(key.value, key.span);
                Node::map([("name", name), ("value", value)], key.span)
            };
            entries.into_iter().map(argument).collect()
        }
        _ => vec![node],
    }
}

/// Takes `override` out of the entries of `layer`, and removes what those entries replace.
fn apply_overrides(
    merged: &mut Node,
    layer: &mut Node,
    lists: &[&str],
    key: &str,
    cx: &mut Context,
) {
    let name_of = |entry: &Node| {
        let name = entry.get(key)?.as_str()?;
        Some(if key == "path" { path::tidy(name) } else { name.to_owned() })
    };
    let mut replaced = BTreeSet::new();
    for list in lists {
        let Some(node) = layer
            .get_mut(list)
            .filter(|it| it.items().iter().any(|it| it.entry("override").is_some()))
        else {
            continue;
        };
        // Backwards, so that an entry is met after all that may replace it.
        let (mut kept, mut later) = (Vec::new(), BTreeSet::new());
        for mut entry in node.items().iter().rev().cloned() {
            let overrides = entry.remove("override").and_then(|flag| bool::read(&flag, cx));
            let name = name_of(&entry);
            kept.extend(name.as_ref().is_none_or(|name| !later.contains(name)).then_some(entry));
            later.extend(name.filter(|_| overrides == Some(true)));
        }
        replaced.append(&mut later);
        kept.reverse();
        *node = Node::list(kept, node.span);
    }
    for list in lists.iter().filter(|_| !replaced.is_empty()) {
        if let Some(node) = merged.get_mut(list) {
            let kept = node
                .items()
                .iter()
                .filter(|it| name_of(it).is_none_or(|name| !replaced.contains(&name)));
            *node = Node::list(kept.cloned(), node.span);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::LISTS;

    #[test]
    fn every_list_of_the_spec_appends() {
        let schema = <crate::model::spec::Spec as crate::syntax::schema::FromYaml>::schema();
        for (key, property) in schema["properties"].as_object().unwrap() {
            let is_list = property.get("items").is_some() && key != "include";
            assert_eq!(is_list, LISTS.contains(&key.as_str()), "{key}");
        }
    }
}
