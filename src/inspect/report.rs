//! What `ucc inspect` prints, as text and as JSON.

use std::fmt::Write;

use serde_json::{Value as Json, json};

use super::items::{final_files, items, leftover_items};
use super::table::table;
use super::text::{add_keyed_secrets, is_hidden, masked_json, one_line, show};
use crate::base::context::Context;
use crate::base::diagnostic::grouped;
use crate::base::diagnostic::mask::Secrets;
use crate::base::source::{Input, Span, Spanned};
use crate::base::{codec, limits};
use crate::consumer::{self, Decoded, Loss, Part};
use crate::model::machine::{
    Action, Directory, File, Link, Machine, Step, Unit, User, VariableValue,
};
use crate::syntax::yaml::{Node, typed};

pub(crate) fn text(input: &Input, decoded: &Decoded, cx: &Context) -> String {
    let secrets = &cx.secrets;
    let safe = |text: &str| one_line(&secrets.mask(text));
    let bytes = |size: usize| format!("{} bytes", grouped(size));
    let maker = if is_surely_own(decoded) { ", written by ucc" } else { "" };
    let mut out =
        format!("{}: {}{maker}, {}\n", safe(&input.name), decoded.format, bytes(decoded.size()));

    let layers = decoded.layers.iter().map(|layer| {
        vec![format!("{}{}", "  ".repeat(layer.depth), safe(&layer.kind)), bytes(layer.size)]
    });
    section(&mut out, "Layers", &table("  ", layers.collect()));
    let parts = decoded.parts.iter().map(|part| {
        let about = remarks(part).iter().map(|remark| safe(remark)).collect::<Vec<_>>().join("; ");
        vec![safe(&part.name), safe(&part.content_type), bytes(part.text.len()), about]
    });
    section(&mut out, "Parts", &table("  ", parts.collect()));
    let runs = decoded
        .run_order
        .iter()
        .zip(1..)
        .map(|(run, number)| vec![format!("{number}."), run.stage.to_owned(), safe(&run.name)]);
    section(&mut out, "Run order", &table("  ", runs.collect()));

    let loss = |loss: &Loss| {
        let at = |span| place(span, cx).map(|place| format!("{}: ", safe(&place)));
        let winner = loss.winner.and_then(at).map(|at| format!("    {at}this counts instead\n"));
        let (at, winner) = (at(loss.span).unwrap_or_default(), winner.unwrap_or_default());
        format!("  {at}{}\n{winner}    help: {}\n", safe(&loss.message), safe(&loss.help))
    };
    let mut losses: String = decoded.losses.iter().take(limits::DIAGNOSTICS).map(loss).collect();
    if let Some(more @ 1..) = decoded.losses.len().checked_sub(limits::DIAGNOSTICS) {
        let _ = writeln!(losses, "  and {} more", grouped(more));
    }
    section(&mut out, "Dropped or overwritten", &losses);
    let reasons = decoded
        .leftovers
        .reasons
        .iter()
        .take(limits::DIAGNOSTICS)
        .map(|reason| vec![safe(&place(reason.span, cx).unwrap_or_default()), safe(reason)]);
    section(&mut out, "Shown as settings", &table("  ", reasons.collect()));
    let all =
        [items(&decoded.shown_machine()), leftover_items(&decoded.leftovers.entries)].concat();
    let machine =
        if all.is_empty() { "  nothing\n".into() } else { format!("\n{}", show(&all, secrets)) };
    section(&mut out, "Machine", &machine);
    out
}

/// Whether the user-data is certainly ucc's. A cloud-config of only files and a
/// `systemctl daemon-reload` could be anyone's.
fn is_surely_own(decoded: &Decoded) -> bool {
    let Machine { boot_commands, parts, .. } = &decoded.machine;
    let is_plain = !decoded.machine.has_runner() && boot_commands.is_empty() && parts.is_empty();
    decoded.is_own && !(is_plain && decoded.format.needs_cloud_init())
}

fn section(out: &mut String, title: &str, body: &str) {
    if !body.is_empty() {
        let _ = write!(out, "\n{title}\n{body}");
    }
}

fn remarks(part: &Part) -> Vec<String> {
    let declared = part.declared_type.as_ref().filter(|it| it.value != part.content_type);
    let remarks = [
        part.is_dropped.then(|| "dropped".to_owned()),
        declared.map(|declared| format!("declared as {declared}")),
        part.merge_rule.as_ref().map(|rule| format!("merged by {rule}")),
        part.launch_index.as_ref().map(|index| format!("only for launch index {index}")),
    ];
    remarks.into_iter().flatten().collect()
}

fn place(span: Span, cx: &Context) -> Option<String> {
    cx.sources.position(span).map(|(name, line, column)| format!("{name}:{line}:{column}"))
}

/// The secrets to hide where configs are shown as they were written. There, escapes and encodings
/// change their spelling, so each is known by its value, and by the encoded file that holds it.
fn written_secrets(decoded: &Decoded, cx: &Context) -> Secrets {
    let mut secrets = cx.secrets.clone();
    for config in decoded.parts.iter().filter_map(|part| part.config.as_ref()) {
        add_keyed_secrets(config, &mut secrets);
    }
    for (file, text) in decoded.written.iter().filter_map(|file| Some((file, file.text()?))) {
        cx.secrets.find(text).into_iter().for_each(|at| secrets.add(&text[at]));
        consumer::encoded_secret(file, cx).into_iter().for_each(|typed| secrets.add(&typed));
    }
    secrets
}

pub(crate) fn json(input: &Input, decoded: &Decoded, cx: &Context) -> String {
    let written = written_secrets(decoded, cx);
    let config = |config: &Node| masked_json(typed::to_json(config), &written);
    let layers = decoded.layers.iter();
    let runs = decoded.run_order.iter();
    let losses = decoded.losses.iter().enumerate().map(|(index, loss)| {
        // Finding a line takes a pass over the file.
        let place = |span| (index < limits::DIAGNOSTICS).then(|| place(span, cx)).flatten();
        json!({
            "kind": loss.kind.name(),
            "message": loss.message,
            "at": place(loss.span),
            "winner": loss.winner.and_then(place),
            "help": loss.help,
        })
    });
    let report = json!({
        "file": input.name,
        "format": decoded.format.to_string(),
        "size": decoded.size(),
        "writtenByUcc": is_surely_own(decoded),
        "layers": list(layers, |it| json!({"kind": it.kind, "size": it.size, "depth": it.depth})),
        "parts": list(&decoded.parts, |it| part(it, &written)),
        "runOrder": list(runs, |it| json!({"stage": it.stage, "name": it.name})),
        "losses": Json::from_iter(losses),
        "cloudConfig": decoded.cloud_config.as_ref().map(config),
        "ignition": decoded.ignition.as_ref().map(config),
        "machine": machine(&decoded.shown_machine()),
        "settings": typed::to_json(&decoded.leftovers.config()),
    });
    // JSON must escape only the lower controls, and a terminal acts on more than those.
    let mut out = String::new();
    for c in format!("{:#}\n", masked_json(report, &cx.secrets)).chars() {
        match c != '\n' && is_hidden(c) {
            true => out += &format!("\\u{:04x}", u32::from(c)),
            false => out.push(c),
        }
    }
    out
}

fn list<T>(items: impl IntoIterator<Item = T>, each: impl Fn(T) -> Json) -> Json {
    items.into_iter().map(each).collect()
}

fn value(text: &Option<Spanned<String>>) -> Option<&String> {
    text.as_deref()
}

fn part(part: &Part, secrets: &Secrets) -> Json {
    json!({
        "name": *part.name,
        "type": part.content_type,
        "declaredType": value(&part.declared_type),
        "size": part.text.len(),
        "mergeRule": value(&part.merge_rule),
        "launchIndex": value(&part.launch_index),
        "dropped": part.is_dropped,
        "content": secrets.mask(&part.text),
    })
}

fn machine(machine: &Machine) -> Json {
    let directory = |Directory { path, mode, owner }: &Directory| json!({"path": **path, "permissions": format!("{:04o}", **mode), "owner": owner.to_string()});
    let unit = |unit: &Unit| json!({"name": *unit.name, "enabled": unit.enabled, "mask": unit.is_masked(), "unmask": unit.mask == Some(false)});
    let link = |Link { path, target }: &Link| json!({"path": **path, "target": target});
    json!({
        "defaultUser": !machine.drops_default_user,
        "jinja": machine.jinja,
        "users": list(&machine.users, user),
        "directories": list(&machine.directories, directory),
        "files": list(&final_files(machine), file),
        "links": list(&machine.links, link),
        "units": list(&machine.units, unit),
        "bootCommands": list(&machine.boot_commands, |text| text.as_str().into()),
        "steps": list(&machine.steps, step),
        "onFailure": list(&machine.reporting.on_failure, |text| text.as_str().into()),
        "logToConsole": machine.reporting.log_to_console,
    })
}

fn user(user: &User) -> Json {
    json!({
        "name": *user.name,
        "gecos": user.gecos,
        "homeDir": user.home,
        "shell": user.shell,
        "uid": user.uid,
        "system": user.system,
        "primaryGroup": user.primary_group,
        "groups": user.groups,
        "passwd": value(&user.password_hash),
        "lockPassword": !user.unlocked,
        "sudo": list(&user.sudo, |rule| rule.as_str().into()),
        "sshAuthorizedKeys": list(&user.ssh_keys, |key| key.as_str().into()),
    })
}

fn file(file: &File) -> Json {
    json!({
        "path": *file.path,
        "permissions": format!("{:04o}", *file.mode),
        "owner": file.owner.to_string(),
        "append": file.append,
        "size": file.content.len(),
        "content": file.text(),
        // The hash of a short text would let its secret be guessed.
        "sha256": file.text().is_none().then(|| codec::sha256(&file.content)),
    })
}

fn step(step: &Step) -> Json {
    let (key, action) = match &step.action {
        Action::Run(text) => ("run", text.as_str().into()),
        Action::Parallel(members) => ("parallel", list(members, self::step)),
        Action::Reboot => ("reboot", true.into()),
        Action::Wait(name) => ("waitFor", json!({"step": **name})),
    };
    json!({
        "name": *step.name,
        key: action,
        "retries": step.retries,
        "timeout": step.timeout,
        "allowFailure": step.allow_failure,
        "background": step.background,
        "env": Json::from_iter(step.env.iter().map(|(name, value)| match value {
            VariableValue::Text(text) => (name.as_str(), json!(**text)),
            VariableValue::Stored(address) => (name.as_str(), json!({"store": **address})),
        })),
    })
}
