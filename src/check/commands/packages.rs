//! Package commands that fail now and then, or wait for an answer.

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::check::script::Stage;
use crate::check::subject::Subject;
use crate::syntax::shell::{Command, Joint};

const CHANGES: [&str; 7] =
    ["install", "remove", "purge", "upgrade", "dist-upgrade", "full-upgrade", "autoremove"];
/// Signs that the author has dealt with dpkg's lock.
const LOCK_PRECAUTIONS: [&str; 4] =
    ["Lock::Timeout", "dpkg/lock", "apt-daily", "unattended-upgrades"];
/// Signs that the package manager is configured to answer yes.
const ASSUME_YES: [&str; 2] = ["Assume-Yes", "assumeyes"];

pub(super) fn check(subject: &Subject, cx: &mut Context) {
    let changes: Vec<_> =
        subject.bootstrap_commands().filter(|it| changes_packages(it.1)).collect();
    if changes.is_empty() {
        return;
    }
    let users_texts = || {
        let files = subject.contents.iter().map(|content| content.excerpt.text);
        let configured = subject.configs.iter().filter_map(|config| config.text_at("apt.conf"));
        files.chain(configured).chain(subject.scripts.iter().map(|script| script.text.as_str()))
    };
    let mentions =
        |signs: &[&str]| users_texts().any(|text| signs.iter().any(|it| text.contains(it)));

    // One setting fixes every such command, so the first stands for all. `apt` waits by itself.
    let racing = changes.iter().find(|(script, command)| {
        let is_retried = matches!(script.stage, Stage::Step(step) if step.retries > 0);
        command.program() == "apt-get" && !command.in_loop && !is_retried
    });
    if let Some((script, command)) = racing.filter(|_| !mentions(&LOCK_PRECAUTIONS)) {
        let message = "`apt-get` fails at once if automatic updates hold the dpkg lock";
        let at = script.at(&command.range, cx);
        cx.report(
            Diagnostic::warning(Code::PACKAGE_LOCK, at, message)
                .help("add `-o DPkg::Lock::Timeout=300` to each call, or use the `packages` key"),
        );
    }
    let asking = changes.iter().find(|(_, command)| asks(command));
    if let Some((script, command)) = asking.filter(|_| !mentions(&ASSUME_YES)) {
        let message = format!("`{}` may ask to go on, and no one can answer", command.program());
        let at = script.at(&command.range, cx);
        cx.report(Diagnostic::warning(Code::INTERACTIVE_COMMAND, at, message).help("add `-y`"));
    }
}

fn changes_packages(command: &Command) -> bool {
    matches!(command.program(), "apt-get" | "apt" | "yum" | "dnf")
        && command.operands().any(|word| CHANGES.contains(&word))
}

fn asks(command: &Command) -> bool {
    let may_answer = |word: &str| {
        word.starts_with('$') || ["yes", "qq", "q=2", "assume"].iter().any(|it| word.contains(it))
    };
    let is_fed = command.before == Joint::Pipe;
    !command.has_flag('y') && !is_fed && !command.arguments().any(may_answer)
}
