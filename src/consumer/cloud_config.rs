//! From a cloud-config to a machine, as cloud-init's modules read it.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::document::{self, is_true, python_text, string};
use super::encoding;
use super::fields::{self, Unsupported};
use super::merge_rule::RULE_KEYS;
use super::{Leftovers, Loss, LossKind, Piece};
use crate::base::codec::Budget;
use crate::base::path::absolute;
use crate::base::source::Spanned;
use crate::model::machine::{Action, FILE_MODE, File, Machine, Owner, Step, User};
use crate::syntax::schema::Text;
use crate::syntax::yaml::{Entry, Node, Value, typed};
use crate::syntax::{jinja, shell};

/// The keys of `write_files` that a machine has a place for.
pub(crate) const FILE_KEYS: &[&str] =
    &["path", "content", "encoding", "owner", "permissions", "append", "defer"];
const USER_KEYS: &[&str] = &[
    "name",
    "gecos",
    "homedir",
    "shell",
    "uid",
    "system",
    "primary_group",
    "groups",
    "passwd",
    "hashed_passwd",
    "lock_passwd",
    "sudo",
    "ssh_authorized_keys",
];

pub(super) fn read(config: &Node, budget: &mut Budget) -> Piece {
    let mut piece = Piece::default();
    for entry in config.entries() {
        let rest = match entry.key.as_str() {
            "write_files" => write_files(entry, &mut piece, budget),
            "users" => {
                // The older key `user` brings the default user back.
                piece.machine.drops_default_user = config.get("user").is_none();
                let take = |item: &Node| add_user(item, &mut piece.machine);
                let rest = fields::take_items(entry, &mut piece.leftovers, take);
                piece.machine.drops_default_user &= entry.value.as_list().is_some();
                rest
            }
            "bootcmd" | "runcmd" if entry.value.is_null() => None,
            "bootcmd" | "runcmd" => add_commands(entry, &mut piece),
            key if RULE_KEYS.contains(&key) => None,
            _ => Some(entry.clone()),
        };
        piece.leftovers.entries.extend(rest);
    }
    piece
}

fn write_files(entry: &Entry, piece: &mut Piece, budget: &mut Budget) -> Option<Entry> {
    let mut stages: [Vec<File>; 2] = Default::default();
    let rest = fields::take_items(entry, &mut piece.leftovers, |item| {
        fields::only(item, FILE_KEYS)?;
        let content = content(item, budget).inspect_err(|error| {
            let message = format!("cloud-init writes neither this file nor any later one: {error}");
            let help = "make `content` text that matches its `encoding`";
            piece.losses.push(Loss::new(LossKind::ModuleFails, error.span, message, help));
        })?;
        stages[usize::from(item.get("defer").is_some_and(is_true))].push(file(item, content)?);
        Ok(())
    });
    piece.machine.files = stages.concat();
    let mut writers = BTreeMap::new();
    for file in &piece.machine.files {
        if let Some(earlier) = writers.insert(&*file.path, file.path.span).filter(|_| !file.append)
        {
            let message = format!("`{}` is written twice, so its first content is lost", file.path);
            let help = "remove one entry, or set `append: true` on the later one";
            let loss = Loss::new(LossKind::DuplicatePath, earlier, message, help);
            piece.losses.push(Loss { winner: Some(file.path.span), ..loss });
        }
    }
    rest
}

/// The files of the leftover `write_files` entries with inline content. cloud-init ignores an
/// unknown key, and so writes them all the same.
pub(super) fn leftover_files(leftovers: &Leftovers, budget: &mut Budget) -> Vec<File> {
    let entry = leftovers.entries.iter().find(|entry| *entry.key == "write_files");
    let items = entry.and_then(|entry| entry.value.as_list()).unwrap_or_default();
    let inline = items.iter().filter(|item| item.get("source").is_none());
    inline.filter_map(|item| file(item, content(item, budget).ok()?).ok()).collect()
}

/// The decoded content, and whether it was encoded.
fn content(item: &Node, budget: &mut Budget) -> Result<(Spanned<Vec<u8>>, bool), Unsupported> {
    let Some(supplied) = fields::field(item, "content", "text", document::bytes)? else {
        return Ok((item.span.with(Vec::new()), false));
    };
    let encoding = item.get("encoding").and_then(string).unwrap_or_default().trim().to_lowercase();
    let (is_base64, is_gzip) = match encoding.as_str() {
        "b64" | "base64" => (true, false),
        "gz" | "gzip" => (false, true),
        "gz+b64" | "gz+base64" | "gzip+b64" | "gzip+base64" => (true, true),
        _ => (false, false),
    };
    let Spanned { value: mut bytes, span } = supplied;
    let at_source = |reason: &str| span.with(reason.to_owned());
    if is_base64 {
        let decoded = encoding::python_base64(&bytes).filter(|it| it.1 && bytes.is_ascii());
        bytes = decoded.ok_or_else(|| at_source("it is not valid, padded base64"))?.0;
    }
    if is_gzip && !bytes.is_empty() {
        bytes = budget.gunzip(&bytes).map_err(|error| at_source(error.reason()))?;
    }
    Ok((span.with(bytes), is_base64 || is_gzip || item.get("content").and_then(string).is_none()))
}

fn file(item: &Node, (content, is_encoded): (Spanned<Vec<u8>>, bool)) -> Result<File, Unsupported> {
    let mut file = File::new(fields::required(item, "path")?.map(|path| absolute(&path)), "");
    file.content = content;
    file.literal = is_encoded && file.text().is_some_and(jinja::has_tag);
    file.append = item.get("append").is_some_and(is_true);
    if let Some(mode) = fields::field(item, "permissions", "a mode", file_mode)? {
        // cloud-init treats a mode of zero as not given.
        file.mode = mode.map(|mode| if mode == 0 { FILE_MODE } else { mode });
    }
    if let Some(owner) = fields::text(item, "owner")? {
        file.owner = owner.map(|owner| Owner::parse(&owner));
    }
    Ok(file)
}

/// The mode in `permissions`. Text is octal, and a number is taken as it is, so a bare `644` is
/// 01204.
pub(crate) fn file_mode(node: &Node) -> Option<u32> {
    let mode = match typed::to_json(node) {
        Json::String(text) => {
            let digits = text.trim();
            u32::from_str_radix(digits.strip_prefix("0o").unwrap_or(digits), 8).ok()?
        }
        other => other.as_u64()?.try_into().ok()?,
    };
    Some(mode).filter(|mode| *mode <= 0o7777)
}

fn add_user(item: &Node, machine: &mut Machine) -> Result<(), Unsupported> {
    let is_default = |name: &str| name == "default";
    if let Some(names) = string(item) {
        for name in names.split(',').map(str::trim).filter(|name| !name.is_empty()) {
            machine.drops_default_user &= !is_default(name);
            let user = User { name: item.span.with(name.to_owned()), ..User::default() };
            machine.users.extend(Some(user).filter(|_| !is_default(name)));
        }
        return Ok(());
    }
    let mut item = item.clone();
    if let Value::Map(entries) = &mut item.value {
        entries.iter_mut().for_each(|entry| entry.key.value = entry.key.replace('-', "_"));
    }
    if item.get("name").is_none_or(|name| string(name).is_some_and(is_default)) {
        machine.drops_default_user = false;
        return match item.entries() {
            [only] if *only.key == "name" => Ok(()),
            _ => Err(item.span.with("this changes the image's default user".into())),
        };
    }
    machine.users.push(user(&item)?);
    Ok(())
}

fn user(item: &Node) -> Result<User, Unsupported> {
    fields::only(item, USER_KEYS)?;
    let password_hash = fields::text(item, "hashed_passwd")?.or(fields::text(item, "passwd")?);
    let unlocked = fields::flag(item, "lock_passwd")? == Some(false);
    if let Some(node) = item.get("lock_passwd").filter(|_| unlocked && password_hash.is_none()) {
        return Err(node.span.with("this unlocks a password that is set elsewhere".into()));
    }
    let groups = fields::texts(item, "groups")?;
    let groups = groups.iter().flat_map(|names| names.split(',')).map(str::trim);
    let uid = fields::field(item, "uid", "a number", |node| python_text(node)?.parse().ok())?;
    let has_no_sudo = fields::flag(item, "sudo") == Ok(Some(false));
    Ok(User {
        name: fields::required(item, "name")?,
        gecos: fields::plain_text(item, "gecos")?,
        home: fields::plain_text(item, "homedir")?,
        shell: fields::plain_text(item, "shell")?,
        uid: uid.map(|uid| uid.value),
        system: fields::flag(item, "system")?.unwrap_or_default(),
        primary_group: fields::plain_text(item, "primary_group")?,
        groups: groups.filter(|name| !name.is_empty()).map(str::to_owned).collect(),
        password_hash,
        unlocked,
        sudo: if has_no_sudo { Vec::new() } else { fields::texts(item, "sudo")? },
        ssh_keys: fields::texts(item, "ssh_authorized_keys")?,
    })
}

fn add_commands(entry: &Entry, piece: &mut Piece) -> Option<Entry> {
    let commands = match commands(&entry.value) {
        Ok(commands) => commands,
        Err(error) => {
            let message = format!("cloud-init runs nothing of `{}`: {error}", entry.key);
            let help = "make it a list, and put each command that holds `: ` in quotes";
            piece.losses.push(Loss::new(LossKind::ModuleFails, error.span, message, help));
            piece.leftovers.reasons.push(error);
            return Some(entry.clone());
        }
    };
    if *entry.key == "bootcmd" {
        piece.machine.boot_allows_failure = !commands.is_empty();
        piece.machine.boot_commands = commands;
    } else {
        let step = |(index, text): (usize, Text)| Step {
            action: if shell::is_only_a_reboot(&text) {
                Action::Reboot
            } else {
                Action::Run(text.clone())
            },
            allow_failure: !shell::is_only_a_reboot(&text),
            ..Step::new(text.span.with(format!("pre-{}", index + 1)), "")
        };
        piece.machine.steps =
            super::script::whole_commands(commands).enumerate().map(step).collect();
    }
    None
}

/// The shell text of each entry of `runcmd` or `bootcmd`, without a final line break.
pub(super) fn commands(list: &Node) -> Result<Vec<Text>, Unsupported> {
    let items = list.as_list().ok_or_else(|| list.span.with("it is not a list".to_owned()))?;
    let trimmed = |text: Text| text.map(|text| text.trim_end_matches('\n').to_owned());
    items.iter().filter(|item| !item.is_null()).map(|item| command(item).map(trimmed)).collect()
}

/// The shell text of one entry of `runcmd` or `bootcmd`.
pub(crate) fn command(item: &Node) -> Result<Text, Unsupported> {
    let text = match item.as_list() {
        Some(words) => {
            words.iter().map(python_text).collect::<Option<Vec<_>>>().map(shell::command)
        }
        None => string(item).map(str::to_owned),
    };
    let kind = if item.as_str().is_some() { "a number or a boolean" } else { "a map" };
    let error = || item.span.with(format!("YAML reads {kind} in this command"));
    text.map(|text| item.span.with(text)).ok_or_else(error)
}
