//! Ignition and shell carry sudo rules, boot commands and steps as files and units.

use super::{commands, enabled_unit, file_at, revision_1, runner, take_script_and_unit};
use crate::base::context::Context;
use crate::base::source::Span;
use crate::consumer::fields::is_blank;
use crate::consumer::{Decoded, Leftovers};
use crate::emit::lower::agentless::{self, BOOT_SCRIPT_HEAD, BOOT_SCRIPT_PATH};
use crate::emit::lower::ignition;
use crate::emit::lower::runner::STATUS_PATH;
use crate::model::machine::{BOOT_UNIT, File, Machine, SUDOERS_PATH};
use crate::model::target::{Format, Provider, System};
use crate::syntax::shell;
use crate::syntax::yaml::{Node, typed};

/// Replaces those files and units in `machine` by what they stand for. Returns whether it had any.
pub(super) fn recover(machine: &mut Machine, format: Format, cx: &mut Context) -> bool {
    let has_sudoers = sudo_rules(machine).is_some();
    let has_boot_commands = boot_commands(machine).is_some();
    // ucc's Ignition config empties the status file, or a cloned disk would not start a new run.
    let status = File::new(STATUS_PATH, "");
    let resets_status = format == Format::Shell || machine.files.contains(&status);
    let has_runner = resets_status && runner::recover(machine, format, cx).is_some();
    machine.files.retain(|file| !(has_runner && format == Format::Ignition && *file == status));
    has_sudoers || has_boot_commands || has_runner
}

fn sudo_rules(machine: &mut Machine) -> Option<()> {
    let (file, mut users) = (file_at(machine, SUDOERS_PATH)?, machine.users.clone());
    for (name, rule) in file.text()?.lines().filter_map(|line| line.split_once(' ')) {
        let user = users.iter_mut().find(|user| *user.name == name);
        user.into_iter().for_each(|user| user.sudo.push(file.content.span.with(rule.to_owned())));
    }
    let written = agentless::sudoers(&users)?;
    machine.files.retain(|file| *file != written);
    machine.users = users;
    Some(())
}

fn boot_commands(machine: &mut Machine) -> Option<()> {
    enabled_unit(machine, BOOT_UNIT)?;
    let file = file_at(machine, BOOT_SCRIPT_PATH)?.clone();
    let (text, span) = (file.text()?, file.content.span);
    let runner = runner::unit_name(machine);
    let (script, unit) = if text.starts_with(BOOT_SCRIPT_HEAD) {
        let call = shell::call_at(text, BOOT_SCRIPT_HEAD.len())?;
        let ["set", options, "--", commands @ ..] = &call.words()[..] else { return None };
        machine.boot_allows_failure = *options == "+e";
        machine.boot_commands = commands.iter().map(|it| span.with((*it).to_owned())).collect();
        (agentless::boot_script(machine), agentless::boot_unit(runner).content?.value)
    } else {
        let command = text.split_once('\n')?.1.trim_end_matches('\n');
        commands::boot(&span.with(command.to_owned()), machine)?;
        (revision_1::boot_script(machine), revision_1::boot_unit(runner))
    };
    machine.boot_commands.first()?;
    take_script_and_unit(machine, &File::new(BOOT_SCRIPT_PATH, script), BOOT_UNIT, &unit);
    Some(())
}

pub(super) fn recover_ignition(decoded: &mut Decoded, cx: &mut Context) {
    let machine = &mut decoded.machine;
    if let Some(after_setup) = after_setup(machine) {
        *machine = after_setup;
        decoded.is_own = true;
    }
    decoded.is_own |= recover(machine, Format::Ignition, cx);
    if machine.users.iter().any(|user| !user.ssh_keys.is_empty()) {
        machine.files.retain(|file| *file != ignition::sshd_dropin());
    }
    machine.drops_default_user = take_removal_of_default_user(&mut decoded.leftovers);
}

/// `machine` once its setup script has run, without that script and its unit.
fn after_setup(machine: &Machine) -> Option<Machine> {
    let at = machine.units.iter().position(|unit| *unit == ignition::setup_unit())?;
    let mut machine = machine.clone();
    machine.units.remove(at);
    commands::apply_setup_script(&mut machine, &[], Format::Ignition)?;
    Some(machine)
}

/// Says whether `passwd.users` removes an image's own user, and takes that entry out.
fn take_removal_of_default_user(leftovers: &mut Leftovers) -> bool {
    let is_removal = |user: &Node| {
        let logins = |os| Provider::all().iter().map(move |provider| provider.login(os));
        let name =
            System::all().iter().flat_map(logins).find(|it| user.text_at("name") == Some(it));
        name.is_some_and(|name| {
            name != "root"
                && typed::to_json(user) == serde_json::json!({"name": name, "shouldExist": false})
        })
    };
    let Some(passwd) = leftovers.entries.iter_mut().find(|entry| *entry.key == "passwd") else {
        return false;
    };
    let users = passwd.value.get("users").map(Node::items).unwrap_or_default();
    let (removals, others): (Vec<Node>, Vec<Node>) = users.iter().cloned().partition(is_removal);
    if !(1..=2).contains(&removals.len()) {
        return false;
    }
    let is_about_it =
        |span: Span| removals.iter().flat_map(Node::entries).any(|entry| entry.key.span == span);
    leftovers.reasons.retain(|reason| !is_about_it(reason.span));
    match others.is_empty() {
        true => drop(passwd.value.remove("users")),
        false => passwd.value.set("users", Node::list(others, passwd.value.span)),
    }
    leftovers.entries.retain(|entry| !is_blank(&entry.value));
    true
}
