//! `storage.trees`: a local folder, as entries of `files`, `directories` and `links`.

use super::files::{Folder, Leaf};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::path;
use crate::frontend::dialect::data_url;
use crate::frontend::tree::{self, items_mut, map, str_at, text};
use crate::model::machine::DIRECTORY_MODE;
use crate::syntax::yaml::Node;

/// An entry of `files` or `links` for a path of the tree keeps its own mode and owner.
pub(super) fn add(config: &mut Node, tree: &Node, folder: &Folder, cx: &mut Context) -> Option<()> {
    let local = tree::required(tree, "local", cx)?;
    let span = local.span;
    let earlier = ["storage.files", "storage.links"].map(|list| tree::positions(config, list));
    for (below, leaf) in folder.tree(&local, cx)? {
        let path = path::tidy(&format!("{}/{below}", str_at(tree, "path").unwrap_or("/")));
        let [user, group] = ["user", "group"].map(|key| (key, tree.get(key).cloned()));
        let (list, key, value, mode) = match leaf {
            // A folder gets an entry only if it is to differ from one that Ignition makes.
            Leaf::Directory => {
                if user.1.is_some() || group.1.is_some() || tree.get("dirMode").is_some() {
                    let mode =
                        tree.get("dirMode").cloned().or(Some(Node::plain(DIRECTORY_MODE, span)));
                    let keys = [("path", text(&path, span)), ("mode", mode), user, group];
                    config.extend("storage.directories", [map(span, keys)]);
                }
                continue;
            }
            Leaf::Link { target } => ("storage.links", "target", Node::text(target, span), None),
            Leaf::File { bytes, is_executable } => {
                let contents = map(span, [("source", Some(data_url(&bytes, span)))]);
                let usual = Node::plain(if is_executable { 0o755 } else { 0o644 }, span);
                (
                    "storage.files",
                    "contents",
                    contents,
                    tree.get("fileMode").cloned().or(Some(usual)),
                )
            }
        };
        let new = map(
            span,
            [("path", text(&path, span)), ("mode", mode), user, group, (key, Some(value))],
        );
        let position = earlier[usize::from(list == "storage.links")].get(&path);
        match position.and_then(|at| items_mut(config, list).get_mut(*at)) {
            None => config.extend(list, [new]),
            Some(old) if old.get(key).is_some() => {
                let message = format!("the tree writes `{path}` a second time");
                let error = Diagnostic::error(Code::DUPLICATE_PATH, span, message);
                cx.report(error.related(old.span, "first written here").help("remove one"));
            }
            Some(old) => fill(old, &new),
        }
    }
    Some(())
}

/// Gives `old` the keys of `new` that it lacks, but no owner.
fn fill(old: &mut Node, new: &Node) {
    for entry in new.entries().iter().filter(|entry| !["user", "group"].contains(&&**entry.key)) {
        old.fill(&entry.key, entry.value.clone());
    }
}
