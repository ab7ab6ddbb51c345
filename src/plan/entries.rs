//! Files, directories and links.

use std::collections::BTreeSet;

use super::{content, downloads, require, users};
use crate::base::context::Context;
use crate::base::path;
use crate::base::source::{Span, Spanned};
use crate::model::machine::{
    DIRECTORY_MODE, Directory, Download, FILE_MODE, File, Link, Machine, Owner,
};
use crate::model::spec::{self, Mode, Spec};
use crate::model::target::Target;
use crate::syntax::schema::Text;

/// Returns the files whose content is known, and those that the node fetches. `implied` holds the
/// entries that other keys of the spec add.
pub(super) fn files(
    spec: &Spec,
    implied: &[spec::File],
    cx: &mut Context,
) -> (Vec<File>, Vec<Download>) {
    let (mut files, mut downloads) = (Vec::new(), Vec::new());
    for entry in spec.files.iter().chain(implied) {
        let path = entry.path.0.clone();
        let mut file = File {
            mode: mode(entry.permissions, FILE_MODE, path.span),
            owner: owner(entry.owner.as_ref(), path.span, cx),
            append: entry.append == Some(true),
            ..File::new(path, "")
        };
        if downloads::is_fetched(entry) {
            downloads.extend(downloads::download(entry, file, cx));
            continue;
        }
        let (inline, from) = (entry.content.as_ref(), entry.content_from.as_ref());
        if let Some(content) = content::bytes(inline, from, entry.encoding, file.path.span, cx) {
            file.content = content;
        }
        let has_tags = || file.text().is_some_and(crate::syntax::jinja::has_tag);
        file.literal = spec.has_jinja() && entry.encoding.is_some() && has_tags();
        files.push(file);
    }
    (files, downloads)
}

pub(super) fn directories(spec: &Spec, target: &Target, cx: &mut Context) -> Vec<Directory> {
    let directory = |entry: &spec::Directory| Directory {
        // Ignition fails if a link is at a directory's path, so the link's target is used.
        path: entry.path.0.clone().map(|path| {
            match target.os.links.0.iter().find(|it| *it.0 == path) {
                Some((_, real)) if target.revision > 1 => real.clone(),
                _ => path,
            }
        }),
        mode: mode(entry.permissions, DIRECTORY_MODE, entry.path.0.span),
        owner: owner(entry.owner.as_ref(), entry.path.0.span, cx),
    };
    let mut directories: Vec<_> = spec.directories.iter().map(directory).collect();
    directories.sort_by(|a, b| a.path.cmp(&b.path));
    directories
}

pub(super) fn links(spec: &Spec, cx: &mut Context) -> Vec<Link> {
    let link = |entry: &spec::Link| {
        let is_path = !entry.target.is_empty() && !entry.target.contains(char::is_control);
        require(is_path, &entry.target, "is not a path", "give a path on one line", cx);
        Link { path: entry.path.0.clone(), target: entry.target.to_string() }
    };
    spec.links.iter().map(link).collect()
}

fn mode(supplied: Option<Spanned<Mode>>, default: u32, path: Span) -> Spanned<u32> {
    supplied.map_or(path.with(default), |mode| mode.map(|mode| mode.0))
}

fn owner(supplied: Option<&Text>, path: Span, cx: &mut Context) -> Spanned<Owner> {
    let Some(text) = supplied else { return path.with(Owner::default()) };
    let owner = Owner::parse(text);
    let is_valid = |name: &str| users::is_name(name) || name.parse::<u32>().is_ok();
    let help = "write `user` or `user:group`, as names or ids";
    let is_owner = is_valid(&owner.user) && is_valid(&owner.group);
    require(is_owner, text, "is not an owner", help, cx);
    text.span.with(if is_owner { owner } else { Owner::default() })
}

/// Adds the directories between a user's home and a file of theirs, owned by that user. All other
/// parents belong to root.
pub(super) fn add_parents_in_homes(machine: &mut Machine, downloads: &[Download], target: &Target) {
    let files = machine.files.iter().chain(downloads.iter().map(|download| &download.file));
    let owned = files.map(|file| (&file.path, &file.owner));
    let owned = owned.chain(machine.directories.iter().map(|it| (&it.path, &it.owner)));
    let mut known: BTreeSet<&str> = machine.directories.iter().map(|it| it.path.as_str()).collect();
    let mut added = Vec::new();
    for (path, owner) in owned.filter(|(_, owner)| owner.user != "root") {
        let home = match machine.users.iter().find(|user| *user.name == owner.user) {
            Some(user) => user.home(),
            None if target.default_users().contains(&owner.user.as_str()) => {
                format!("/home/{}", owner.user)
            }
            None => continue,
        };
        let in_home = |folder: &&str| path::is_within(folder, &home) && *folder != home;
        for folder in path::ancestors(path).filter(in_home).filter(|folder| known.insert(folder)) {
            let mode = if folder.ends_with("/.ssh") { 0o700 } else { DIRECTORY_MODE };
            let path = path.span.with(folder.to_owned());
            added.push(Directory { mode: path.span.with(mode), path, owner: owner.clone() });
        }
    }
    machine.directories.extend(added);
    machine.directories.sort_by(|a, b| a.path.cmp(&b.path));
}
