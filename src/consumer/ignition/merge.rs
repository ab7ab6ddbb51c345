//! Ignition's merge of one config into another: field by field and item by item, and the child wins.

use std::collections::{BTreeMap, BTreeSet};

use crate::syntax::yaml::{Entry, Node, Value};

/// Lists in which a repeat is no clash, so that a child's items are added.
const APPENDED: [&str; 3] = ["append", "options", "mountOptions"];
/// Lists that share their names: a child's link takes the place of a parent's file.
pub(super) const SHARED: [&[&str]; 2] =
    [&["files", "directories", "links"], &["shouldExist", "shouldNotExist"]];

/// The key and value that identify an item of `list`. `None` where items may be repeated.
pub(super) fn identity<'a>(list: &str, item: &'a Node) -> Option<(&'static str, &'a Node)> {
    let key = match list {
        _ if APPENDED.contains(&list) => return None,
        _ if item.as_map().is_none() => return Some(("", item)),
        "files" | "directories" | "links" => "path",
        "disks" | "filesystems" => "device",
        "merge" | "certificateAuthorities" => "source",
        "tang" => "url",
        "partitions" if item.text_at("number").is_some_and(|number| number != "0") => "number",
        "partitions" => "label",
        _ => "name",
    };
    Some((key, item.get(key).unwrap_or(item)))
}

/// [`identity`], for comparison. Items that lack the key are all alike.
pub(super) fn name(list: &str, item: &Node) -> Option<(&'static str, String)> {
    identity(list, item).map(|(key, value)| (key, value.as_str().unwrap_or_default().to_owned()))
}

pub(crate) fn merge(parent: &mut Node, child: Node) {
    merge_at("", parent, child);
}

fn merge_at(key: &str, parent: &mut Node, child: Node) {
    match (&mut parent.value, child.value) {
        (Value::Map(entries), Value::Map(added)) => {
            remove_superseded(entries, &added);
            let positions: BTreeMap<_, _> =
                entries.iter().map(|entry| entry.key.value.clone()).zip(0..).collect();
            for entry in added.into_iter().filter(|entry| !entry.value.is_null()) {
                match positions.get(&*entry.key) {
                    Some(at) => merge_at(&entry.key, &mut entries[*at].value, entry.value),
                    None => entries.push(entry),
                }
            }
        }
        (Value::List(items), Value::List(added)) => {
            let named = items.iter().zip(0..).filter_map(|(it, at)| Some((name(key, it)?, at)));
            let positions: BTreeMap<_, usize> = named.collect();
            for item in added {
                match name(key, &item).and_then(|name| positions.get(&name)) {
                    Some(at) => merge_at("", &mut items[*at], item),
                    None => items.push(item),
                }
            }
        }
        (_, value) => *parent = Node { value, span: child.span },
    }
}

/// Removes from each list of `parent` what `child` has in another list with the same names.
fn remove_superseded(parent: &mut [Entry], child: &[Entry]) {
    for Entry { key, value } in parent {
        let Some(group) = SHARED.iter().find(|group| group.contains(&key.as_str())) else {
            continue;
        };
        let others = child.iter().filter(|it| it.key != *key && group.contains(&it.key.as_str()));
        let taken: BTreeSet<_> =
            others.flat_map(|it| it.value.items()).filter_map(|it| name(key, it)).collect();
        if let Value::List(items) = &mut value.value {
            items.retain(|item| name(key, item).is_none_or(|name| !taken.contains(&name)));
        }
    }
}
