//! Commands that wait for something which is waiting for them. None of these has a time limit.

use std::collections::BTreeSet;

use super::model::{Unit, UnitFile, Units, full_name};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::check::script::Stage;
use crate::check::subject::Subject;
use crate::model::target::Family;
use crate::syntax::shell::{Command, Joint};
use crate::syntax::unit::Setting;

/// What is reached only once cloud-init's final stage has ended.
const FINAL_STAGE: [&str; 2] = ["cloud-final.service", "cloud-init.target"];
/// What is reached only after boot commands.
const AFTER_BOOT_COMMANDS: [&str; 3] =
    ["network-online.target", "multi-user.target", "cloud-config.service"];

/// `multi-user.target` comes before cloud-init's final stage, so it cannot wait for what comes after.
pub(super) fn cycle(unit: &Unit, cx: &mut Context) {
    let Some((file, after)) = unit.naming("After", &FINAL_STAGE) else { return };
    let Some((install_file, wanted)) = unit.naming("WantedBy", &["multi-user.target"]) else {
        return;
    };
    if unit.naming("DefaultDependencies", &["no", "false", "off", "0"]).is_none() {
        let message =
            "this order is a cycle, which systemd breaks by skipping a unit on later boots";
        let warning =
            Diagnostic::warning(Code::ORDERING_CYCLE, file.excerpt.place(after.line, cx), message)
                .related(
                    install_file.excerpt.place(wanted.line, cx),
                    "this target comes before cloud-final",
                );
        cx.report(warning.help("write `WantedBy=cloud-init.target`, or drop the `After=`"));
    }
}

pub(super) fn check(subject: &Subject, cx: &mut Context) {
    let runner = subject.runner();
    let has_cloud_init = subject.destination.format.needs_cloud_init();
    for (script, command) in subject.commands().filter(|(_, it)| it.after != Joint::Background) {
        let mut running = Vec::new();
        if has_cloud_init && !matches!(script.stage, Stage::File(_)) {
            running.extend(FINAL_STAGE);
            running.extend(AFTER_BOOT_COMMANDS.iter().filter(|_| script.stage == Stage::Boot));
        }
        running.extend(matches!(script.stage, Stage::Step(_)).then_some(runner));
        if running.is_empty() {
            continue;
        }
        let hang = |severity, message: String, cx: &mut Context| {
            Diagnostic::new(severity, Code::BOOT_DEADLOCK, script.at(&command.range, cx), message)
        };
        // A called script may put itself in the background, and a condition may never hold.
        let is_sure = command.depth == 0 && !matches!(script.stage, Stage::Called(_));
        let severity = if is_sure { Severity::Error } else { Severity::Warning };
        let waits = command.has("--wait") || command.has("-w");
        if has_cloud_init && command.is("cloud-init", &["status"]) && waits {
            let error =
                hang(severity, "this waits for cloud-init, which waits for this".into(), cx);
            cx.report(error.help("remove it: cloud-init's earlier stages are over by now"));
        }
        for name in started(command) {
            let help = "add `--no-block`";
            if let Some((file, order)) = ordered_after(&name, &running, &subject.units) {
                let message = format!("this waits for `{name}`, which waits for this to end");
                let error = hang(severity, message, cx);
                let order = file.excerpt.place(order.line, cx);
                cx.report(error.related(order, "ordered here").help(help));
            } else if script.stage == Stage::Boot && waits_for_sysinit(&name, subject) {
                let message =
                    format!("on Debian and Ubuntu, `{name}` cannot start until this has ended");
                let warning = hang(Severity::Warning, message, cx);
                cx.report(warning.help(help));
            }
        }
    }
}

/// The units that `command` starts and waits for.
fn started(command: &Command) -> Vec<String> {
    let starts = command.is("systemctl", &["start", "restart", "reload-or-restart"])
        || command.is("systemctl", &["enable"]) && command.has("--now");
    if starts && !command.has("--no-block") {
        command.operands().skip(1).map(full_name).collect()
    } else if command.program() == "service" && (command.has("start") || command.has("restart")) {
        command.operands().take(1).map(full_name).collect()
    } else {
        Vec::new()
    }
}

/// The `After=` that puts `name`, or a unit which it pulls in and waits for, behind one of `running`.
fn ordered_after<'u>(
    name: &str,
    running: &[&str],
    units: &'u Units<'u>,
) -> Option<(&'u UnitFile<'u>, &'u Setting<'u>)> {
    let (mut pending, mut seen) = (vec![units.get(name)?], BTreeSet::new());
    while let Some(unit) = pending.pop() {
        if let Some(order) = unit.naming("After", running) {
            return Some(order);
        }
        let words = |key| unit.all(key).into_iter().flat_map(|(_, it)| it.value.split_whitespace());
        let pulled: BTreeSet<_> =
            ["Wants", "Requires", "BindsTo"].into_iter().flat_map(words).collect();
        let awaited = words("After").filter(|other| pulled.contains(other) && seen.insert(*other));
        pending.extend(awaited.filter_map(|other| units.get(other)));
    }
    None
}

/// On Debian and Ubuntu, boot commands run before `sysinit.target`, which every ordinary service waits for.
fn waits_for_sysinit(name: &str, subject: &Subject) -> bool {
    let is_debian = subject.destination.os.is_none_or(|os| os.family == Family::Debian);
    let is_early = ["systemd-", "networking.", "NetworkManager.", "$"]
        .iter()
        .any(|it| name.starts_with(it))
        || subject.units.get(name).is_some_and(|unit| !unit.all("DefaultDependencies").is_empty());
    is_debian && name.ends_with(".service") && !is_early
}
