//! Files, directories and links.

use std::collections::BTreeMap;

use super::verdict::{Verdict, is_true, items, number, text};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::path;
use crate::base::path::absolute;
use crate::base::source::Span;
use crate::model::machine::UNIT_FOLDER;
use crate::syntax::schema::Text;
use crate::syntax::yaml::Node;

const LISTS: [&str; 3] = ["storage.files", "storage.directories", "storage.links"];

/// Paths, each with its place.
type Places = BTreeMap<String, Span>;

pub(super) fn check(config: &Node, verdict: &mut Verdict) {
    let [_, directories, links] = LISTS.map(|list| -> Places {
        let paths = items(config, list).iter().filter_map(|item| text(item, "path"));
        paths.map(|path| (path.value, path.span)).collect()
    });
    let unit_files = unit_files(config);
    for item in LISTS.into_iter().flat_map(|list| items(config, list)) {
        access(item, verdict);
        let Some(path) = verdict.required(item, "path") else { continue };
        clean(&path, verdict);
        if let Some(link) = path::ancestors(&path).find_map(|folder| links.get(folder)) {
            let message = format!("`{path}` lies below a link");
            let error = Diagnostic::error(Code::PATH_CONFLICT, path.span, message);
            verdict.add(error.related(*link, "the link").help("write it below the link's target"));
        }
        if let Some(unit) = unit_files.get(&*path) {
            let message = format!("`{path}` appears twice");
            verdict.found.push(
                Diagnostic::error(Code::DUPLICATE_PATH, path.span, message)
                    .related(*unit, "this is written there too")
                    .note("Ignition 2.15 and later refuse this")
                    .help("keep one entry"),
            );
        }
    }
    for file in items(config, LISTS[0]).iter().filter(|file| file.at("contents.source").is_none()) {
        if let Some(flag) = file.get("overwrite").filter(|_| is_true(file, "overwrite")) {
            let help = "give the file contents, if only empty ones, or remove `overwrite`";
            verdict.refuse(flag.span, "`overwrite` needs a `contents.source`", help);
        }
    }
    items(config, LISTS[2]).iter().for_each(|it| link(it, &directories, verdict));
}

/// Refuses a path that is relative, or that could be shorter.
pub(super) fn clean(path: &Text, verdict: &mut Verdict) {
    let shortest = absolute(path);
    if shortest != **path {
        let message = format!("`{path}` is not an absolute path in its shortest form");
        let help = match path.contains('/') {
            true => format!("write `{shortest}`"),
            false => "write the whole path, from `/`".to_owned(),
        };
        verdict.add(Diagnostic::error(Code::INVALID_PATH, path.span, message).help(help));
    }
}

fn unit_files(config: &Node) -> Places {
    let mut places = Places::new();
    let written = |item: &Node| text(item, "contents").and(text(item, "name"));
    for unit in items(config, "systemd.units") {
        let own = format!("{UNIT_FOLDER}/{}", unit.text_at("name").unwrap_or_default());
        let dropins = items(unit, "dropins").iter().filter_map(written);
        places.extend(dropins.map(|name| (format!("{own}.d/{name}"), name.span)));
        places.extend(written(unit).map(|name| (own, name.span)));
    }
    places
}

fn access(item: &Node, verdict: &mut Verdict) {
    if let Some((node, mode)) = item.get("mode").zip(number(item, "mode"))
        && !(0..=0o7777).contains(&mode)
    {
        let error = Diagnostic::error(Code::INVALID_VALUE, node.span, "this is no file mode");
        verdict.add(error.help("write at most 4095: in JSON, 420 is 0644"));
    }
    for owner in ["user", "group"].into_iter().filter_map(|key| item.get(key)) {
        if owner.get("id").is_some() && text(owner, "name").is_some() {
            let message = "an owner has both `id` and `name`";
            verdict.add(
                Diagnostic::error(Code::CONFLICTING_KEYS, owner.span, message).help("keep one"),
            );
        }
    }
}

fn link(link: &Node, directories: &Places, verdict: &mut Verdict) {
    let target = match verdict.minor {
        ..3 => link.get("target").and_then(Node::spanned).or(Some(link.span.with(String::new()))),
        _ => verdict.required(link, "target"),
    };
    let Some(target) = target.filter(|_| is_true(link, "hard")) else { return };
    // The validator joins a relative target to the link's own path, not to its folder.
    let base = if target.starts_with('/') { "" } else { link.text_at("path").unwrap_or_default() };
    if directories.contains_key(&absolute(&format!("{base}/{target}"))) {
        verdict.refuse(target.span, "a hard link cannot lead to a directory", "remove `hard`");
    }
    let owners = ["user", "group"].into_iter().filter_map(|key| link.get(key));
    for owner in owners.filter(|owner| !owner.is_empty()) {
        let message = "Ignition ignores the owner of a hard link";
        verdict.warn(Code::CONFLICTING_KEYS, owner.span, message, "set it on the target");
    }
}
