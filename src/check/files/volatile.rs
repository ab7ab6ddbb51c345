//! Files in `/run` or `/tmp` that are needed after a reboot.

use std::collections::BTreeMap;

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::path;
use crate::base::source::Span;
use crate::check::commands::first_reboot;
use crate::check::excerpt::is_user_text;
use crate::check::script::{Script, Stage};
use crate::check::subject::Subject;
use crate::consumer::is_true;
use crate::model::machine::Action;
use crate::syntax::shell::Command;

/// Programs that work even if a file that they name is missing.
const NON_READERS: [&str; 10] =
    ["rm", "mkdir", "touch", "tee", "curl", "wget", "echo", "test", "[", "mount"];

/// Volatile files, each with the place where it is written.
type Written<'s> = BTreeMap<&'s str, Span>;

pub(super) fn check(subject: &Subject, cx: &mut Context) {
    let paths = subject.files().map(|file| &file.path);
    let paths = paths.filter(|path| path::is_volatile(path) && is_user_text(path.span, cx));
    let written: Written = paths.map(|path| (path.as_str(), path.span)).collect();
    for (unit, setting) in subject.units.settings().filter(|_| !written.is_empty()) {
        let is_needed = setting.key.starts_with("Exec") || setting.key == "EnvironmentFile";
        let mut words = setting.value.split([' ', '=', '"', '\'']);
        let file = words.find_map(|word| written.get_key_value(word));
        let recurs = || subject.units.is_enabled(unit.name) && !subject.units.is_guarded(unit.name);
        if let Some((path, origin)) = file.filter(|_| is_needed && recurs()) {
            let at = unit.excerpt.place(setting.line, cx);
            cx.report(lost(path, *origin, at, "this unit needs it on every boot"));
        }
    }
    after_package_reboot(subject, &written, cx);
    across_steps(subject, written, cx);
}

fn after_package_reboot(subject: &Subject, written: &Written, cx: &mut Context) {
    let mut flags = subject.configs.iter().filter_map(|it| it.get("package_reboot_if_required"));
    if flags.any(is_true) {
        let mut gone = written.clone();
        for (script, command) in subject.bootstrap_commands() {
            report_use(script, command, &mut gone, "an upgrade may reboot before this runs", cx);
        }
    }
}

fn across_steps<'s>(subject: &'s Subject, mut written: Written<'s>, cx: &mut Context) {
    let mut gone = Written::new();
    let mut scripts =
        subject.scripts.iter().filter(|it| matches!(it.stage, Stage::Step(_))).peekable();
    for step in subject.steps() {
        let is_own = |it: &&Script| matches!(it.stage, Stage::Step(own) if std::ptr::eq(own, step));
        let script = scripts.next_if(is_own);
        for (script, command) in script.iter().flat_map(|it| it.commands().map(move |c| (it, c))) {
            let is_download = matches!(command.program(), "curl" | "wget" | "tee" | "touch");
            let named = command.words.iter().filter(|_| is_download);
            for output in command.outputs.iter().chain(named) {
                if output.value.starts_with('/') && path::is_volatile(&output.value) {
                    gone.remove(output.value.as_str());
                    written.insert(&output.value, script.at(&output.range, cx));
                }
            }
            report_use(script, command, &mut gone, "this runs after one", cx);
        }
        if step.action == Action::Reboot || script.and_then(first_reboot).is_some() {
            gone.append(&mut written);
        }
    }
}

/// Reports the first use of each file in `gone`.
fn report_use(script: &Script, command: &Command, gone: &mut Written, why: &str, cx: &mut Context) {
    for (index, word) in command.words.iter().enumerate() {
        let path = word.value.rsplit('=').next().unwrap_or_default();
        let Some(origin) = gone.remove(path) else { continue };
        let is_copy = matches!(command.program(), "cp" | "mv" | "install" | "ln");
        let is_target = is_copy && index + 1 == command.words.len();
        if !is_target && !NON_READERS.contains(&command.program()) {
            let at = script.at(&word.range, cx);
            cx.report(lost(path, origin, at, why));
        }
    }
}

fn lost(path: &str, origin: Span, at: Span, why: &str) -> Diagnostic {
    Diagnostic::warning(Code::LOST_AT_REBOOT, at, format!("a reboot loses `{path}`, and {why}"))
        .related(origin, "written here")
        .help("keep it on the disk, such as below `/var/lib` or `/etc`")
}
