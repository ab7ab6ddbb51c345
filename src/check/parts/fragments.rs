//! Ignition fragments that would replace an entry of the spec or of another fragment. In
//! Ignition's merge, the later entry silently wins.

use std::collections::BTreeMap;

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::path;
use crate::base::source::{FileId, Span};
use crate::consumer::content_type;
use crate::model::machine::{Declared, File, Machine, Part, UNIT_FOLDER, Unit};
use crate::model::reserved;
use crate::syntax::yaml::{self, Node};

/// A path or a user's name, with the place that gives it first.
type Claims = BTreeMap<String, Span>;

pub(super) fn check(machine: &Machine, cx: &mut Context) {
    let is_fragment = |part: &&Part| *part.content_type == content_type::IGNITION;
    let fragments: Vec<_> = machine.parts.iter().filter(is_fragment).collect();
    if fragments.is_empty() {
        return;
    }
    let mut claims = own_claims(machine);
    for part in fragments {
        let Ok(parsed) = yaml::parse(&part.content, FileId::NONE) else { continue };
        for name in parsed.documents.iter().flat_map(replaced) {
            let name = part.content.span.with(name);
            if let Some(error) = reserved::error(&name) {
                cx.report(error);
            } else if let Some(first) = claims.insert(name.to_string(), name.span) {
                let message = format!("the fragment `{}` would replace `{name}`", part.name);
                let error = Diagnostic::error(Code::PART_CONFLICT, name.span, message);
                cx.report(error.related(first, "also given here").help("keep one of the two"));
            }
        }
    }
}

fn own_claims(machine: &Machine) -> Claims {
    let Declared { files, downloads, directories, links, units, .. } = &machine.declared;
    let unit_files: Vec<File> = units.iter().flat_map(Unit::files).collect();
    // An append is added to whatever a fragment puts there.
    let files = files.iter().chain(downloads.iter().map(|it| &it.file)).chain(&unit_files);
    let names = files.filter(|file| !file.append).map(|file| &file.path);
    let names = names.chain(directories.iter().map(|directory| &directory.path));
    let names = names.chain(links.iter().map(|link| &link.path));
    let names = names.chain(machine.users.iter().map(|user| &user.name));
    names.map(|name| (name.to_string(), name.span)).collect()
}

/// The paths whose content `config` decides, and the users that it removes.
fn replaced(config: &Node) -> Vec<String> {
    let entries = |list| config.at(list).map(Node::items).unwrap_or_default().iter();
    let files = entries("storage.files").filter(|file| file.at("contents.source").is_some());
    let things = files.chain(entries("storage.directories")).chain(entries("storage.links"));
    let paths = things.filter_map(|thing| thing.text_at("path")).map(path::tidy);
    let units = entries("systemd.units").filter(|unit| unit.get("contents").is_some());
    let units = units.filter_map(|unit| Some(format!("{UNIT_FOLDER}/{}", unit.text_at("name")?)));
    let users = entries("passwd.users").filter(|user| user.text_at("shouldExist") == Some("false"));
    paths.chain(units).chain(users.filter_map(|user| Some(user.text_at("name")?.into()))).collect()
}
