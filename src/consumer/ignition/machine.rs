//! From an Ignition config to a machine.

use std::collections::BTreeSet;

use crate::base::codec::Budget;
use crate::base::source::Spanned;
use crate::consumer::fields::{self, Unsupported};
use crate::consumer::{Piece, encoding};
use crate::model::machine::{
    DIRECTORY_MODE, Directory, Dropin, File, Link, Machine, Owner, Unit, User,
};
use crate::syntax::yaml::{Entry, Node, Value};

const USER_KEYS: &[&str] = &[
    "name",
    "gecos",
    "homeDir",
    "shell",
    "uid",
    "system",
    "noCreateHome",
    "primaryGroup",
    "groups",
    "passwordHash",
    "sshAuthorizedKeys",
];

type Add = fn(&Node, &mut Machine, &mut Budget) -> Result<(), Unsupported>;

pub(in crate::consumer) fn read(config: &Node, budget: &mut Budget) -> Piece {
    let mut piece = Piece::default();
    for section in config.entries().iter().filter(|section| !fields::is_blank(&section.value)) {
        let Some(entries) = section.value.as_map() else {
            piece.leftovers.entries.push(section.clone());
            continue;
        };
        let mut rest = Vec::new();
        for entry in entries.iter().filter(|entry| !fields::is_blank(&entry.value)) {
            let add: Add = match (section.key.as_str(), entry.key.as_str()) {
                ("ignition", "version") => continue,
                ("passwd", "groups") if are_implied(&entry.value, config) => continue,
                ("passwd", "users") => add_user,
                ("storage", "files") => add_file,
                ("storage", "directories") => add_directory,
                ("storage", "links") => add_link,
                ("systemd", "units") => add_unit,
                _ => {
                    rest.push(entry.clone());
                    continue;
                }
            };
            let take = |item: &Node| add(item, &mut piece.machine, budget);
            rest.extend(fields::take_items(entry, &mut piece.leftovers, take));
        }
        if !rest.is_empty() {
            let value = Node { value: Value::Map(rest), span: section.value.span };
            piece.leftovers.entries.push(Entry { key: section.key.clone(), value });
        }
    }
    piece
}

/// Whether each of `groups` is only a name that a user has. A machine creates those by itself.
fn are_implied(groups: &Node, config: &Node) -> bool {
    let users = config.at("passwd.users").map(Node::items).unwrap_or_default().iter();
    let users = users.filter_map(|item| user(item).ok());
    let named: BTreeSet<String> =
        users.flat_map(|user| user.groups.into_iter().chain(user.primary_group)).collect();
    groups.items().iter().all(|group| {
        let name = group.get("name").and_then(Node::as_str);
        fields::only(group, &["name"]).is_ok() && name.is_some_and(|name| named.contains(name))
    })
}

/// The bytes in the data URL of a resource such as `contents`, if it has a source. Only `source`
/// and `compression` are read.
pub(crate) fn resource(
    node: &Node,
    budget: &mut Budget,
) -> Result<Option<Spanned<Vec<u8>>>, Unsupported> {
    let Some(source) = fields::text(node, "source")? else { return Ok(None) };
    let at_source = |reason: &str| source.span.with(reason.to_owned());
    let bytes = encoding::data_url(&source).map_err(at_source)?;
    let bytes = match fields::text(node, "compression")? {
        None => bytes,
        Some(name) if *name == "gzip" => {
            budget.gunzip(&bytes).map_err(|error| at_source(error.reason()))?
        }
        Some(name) => return Err(name.span.with("the only compression is `gzip`".into())),
    };
    Ok(Some(source.span.with(bytes)))
}

/// Requires a file, directory or link on the root file system, with no other keys than its `own`.
fn only_on_root(item: &Node, own: &[&str]) -> Result<(), Unsupported> {
    fields::only(item, &[own, &["path", "user", "group", "overwrite", "filesystem"]].concat())?;
    match fields::text(item, "filesystem")?.filter(|name| **name != "root") {
        Some(name) => Err(name.span.with("this lies on another file system".into())),
        None => Ok(()),
    }
}

fn add_file(item: &Node, machine: &mut Machine, budget: &mut Budget) -> Result<(), Unsupported> {
    only_on_root(item, &["contents", "append", "mode"])?;
    let mut blank = File::new(fields::required(item, "path")?, "");
    blank.mode = fields::number(item, "mode")?.unwrap_or(blank.mode);
    blank.owner = owner(item)?;
    // In Ignition 2, `append` is a flag about `contents`.
    let is_append = fields::flag(item, "append") == Ok(Some(true));
    let contents = item.get("contents").map(|node| (node, is_append));
    let fragments = item.get("append").filter(|_| fields::flag(item, "append").is_err());
    let fragments = fragments.map(Node::items).unwrap_or_default();
    let mut files = Vec::new();
    for (node, append) in contents.into_iter().chain(fragments.iter().map(|node| (node, true))) {
        let Some(content) = resource(node, budget)? else {
            fields::only(node, &["source", "compression"])?;
            continue;
        };
        fields::only(node, &["source", "compression", "verification"])?;
        files.push(File { content, append, ..blank.clone() });
    }
    if files.is_empty() {
        // Without contents, Ignition keeps a file that exists, and makes an empty one otherwise.
        files.push(File { append: true, ..blank });
    }
    machine.files.append(&mut files);
    Ok(())
}

fn add_directory(item: &Node, machine: &mut Machine, _: &mut Budget) -> Result<(), Unsupported> {
    only_on_root(item, &["mode"])?;
    if fields::flag(item, "overwrite")? == Some(true) {
        return Err(item.span.with("`overwrite` empties a directory, which ucc never does".into()));
    }
    let path = fields::required(item, "path")?;
    let mode = fields::number(item, "mode")?.unwrap_or(path.span.with(DIRECTORY_MODE));
    machine.directories.push(Directory { path, mode, owner: owner(item)? });
    Ok(())
}

fn add_link(item: &Node, machine: &mut Machine, _: &mut Budget) -> Result<(), Unsupported> {
    only_on_root(item, &["target", "hard"])?;
    if fields::flag(item, "hard")? == Some(true) || !owner(item)?.is_root() {
        return Err(item.span.with("ucc makes only symbolic links, owned by root".into()));
    }
    let (path, target) = (fields::required(item, "path")?, fields::required(item, "target")?.value);
    machine.links.push(Link { path, target });
    Ok(())
}

fn owner(item: &Node) -> Result<Spanned<Owner>, Unsupported> {
    let name = |key: &str| -> Result<String, Unsupported> {
        let Some(node) = item.get(key) else { return Ok(String::new()) };
        fields::only(node, &["name", "id"])?;
        let id = fields::number(node, "id")?.map(|id| id.to_string());
        Ok(fields::plain_text(node, "name")?.or(id).unwrap_or_default())
    };
    let span = item.get("user").or(item.get("group")).unwrap_or(item).span;
    Ok(span.with(Owner::parse(&format!("{}:{}", name("user")?, name("group")?))))
}

fn add_unit(item: &Node, machine: &mut Machine, _: &mut Budget) -> Result<(), Unsupported> {
    fields::only(item, &["name", "enabled", "mask", "contents", "dropins"])?;
    let dropin = |node: &Node| -> Result<Dropin, Unsupported> {
        fields::only(node, &["name", "contents"])?;
        let content = fields::text(node, "contents")?.unwrap_or_default();
        Ok(Dropin { name: fields::required(node, "name")?, content })
    };
    let dropins = item.get("dropins").map(Node::items).unwrap_or_default();
    let mask = fields::flag(item, "mask")?;
    machine.units.push(Unit {
        name: fields::required(item, "name")?,
        // A masked unit is disabled already.
        enabled: fields::flag(item, "enabled")?.filter(|enabled| *enabled || mask != Some(true)),
        mask,
        content: fields::text(item, "contents")?,
        dropins: dropins.iter().map(dropin).collect::<Result<_, _>>()?,
    });
    Ok(())
}

fn add_user(item: &Node, machine: &mut Machine, _: &mut Budget) -> Result<(), Unsupported> {
    machine.users.push(user(item)?);
    Ok(())
}

fn user(item: &Node) -> Result<User, Unsupported> {
    fields::only(item, USER_KEYS)?;
    let system = fields::flag(item, "system")?.unwrap_or_default();
    if fields::flag(item, "noCreateHome")?.unwrap_or_default() != system {
        return Err(item.span.with("ucc makes a home for every user but a system's".into()));
    }
    // A `!` before a hash is how /etc/shadow marks a locked password.
    let hash = fields::text(item, "passwordHash")?;
    let unlocked = hash.as_ref().is_some_and(|hash| !hash.starts_with('!'));
    let hash = hash.map(|hash| hash.map(|hash| hash.strip_prefix('!').unwrap_or(&hash).to_owned()));
    Ok(User {
        name: fields::required(item, "name")?,
        gecos: fields::plain_text(item, "gecos")?,
        home: fields::plain_text(item, "homeDir")?,
        shell: fields::plain_text(item, "shell")?,
        uid: fields::number(item, "uid")?.map(|uid| uid.value),
        system,
        primary_group: fields::plain_text(item, "primaryGroup")?,
        groups: fields::texts(item, "groups")?.into_iter().map(|group| group.value).collect(),
        password_hash: hash.filter(|hash| !hash.is_empty()),
        unlocked,
        sudo: Vec::new(),
        ssh_keys: fields::texts(item, "sshAuthorizedKeys")?,
    })
}
