//! Commands that ucc runs already, for a snippet or for the `kubernetes` block.

use std::collections::BTreeMap;

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::check::excerpt::is_user_text;
use crate::check::script::Stage;
use crate::check::subject::Subject;
use crate::syntax::shell::{self, Command};

pub(super) fn check(subject: &Subject, cx: &mut Context) {
    let steps = subject.commands().filter(|(it, _)| matches!(it.stage, Stage::Step(_)));
    let steps = steps.filter(|(_, command)| command.depth == 0);
    let candidates: Vec<_> = steps
        .map(|(it, command)| (it, command, effects(command)))
        .filter(|it| !it.2.is_empty())
        .collect();
    if candidates.is_empty() {
        return;
    }
    let done = already_done(subject, cx);
    for (script, command, effects) in candidates {
        let origins: Option<Vec<_>> = effects.iter().map(|effect| done.get(effect)).collect();
        let Some(origin) = origins.and_then(|origins| origins.first().copied()) else { continue };
        let message = format!("{origin} does this already");
        let at = script.at(&command.range, cx);
        cx.report(
            Diagnostic::warning(Code::REPEATED_COMMAND, at, message).help("remove one of the two"),
        );
    }
}

/// Each effect of ucc's own steps, with what a message calls its origin.
fn already_done(subject: &Subject, cx: &Context) -> BTreeMap<String, String> {
    let mut done = BTreeMap::new();
    for step in subject.steps() {
        let Some(text) = step.text().filter(|text| !is_user_text(text.span, cx)) else { continue };
        if *step.name == "kubeadm" {
            done.insert("kubeadm".into(), "the `kubernetes` block".into());
        } else if let Some(snippet) = cx.sources.snippet_at(text.span.or(step.name.span)) {
            let origin = format!("the snippet `{snippet}`");
            let effects = shell::scan(text).commands.iter().flat_map(effects).collect::<Vec<_>>();
            done.extend(effects.into_iter().map(|effect| (effect, origin.clone())));
        }
    }
    done
}

/// What a command achieves, if doing that twice is pointless. A restart or a reload may be needed
/// again after the user's own changes, so it has none.
fn effects(command: &Command) -> Vec<String> {
    let program = command.program();
    let each =
        |skipped| command.operands().skip(skipped).map(|it| format!("{program} {it}")).collect();
    match program {
        "swapoff" if command.has_flag('a') || command.has("--all") => vec![program.into()],
        "sed" if command.has("/etc/fstab") && command.arguments().any(|it| it.contains("swap")) => {
            vec!["fstab swap".into()]
        }
        "modprobe" if !command.has_flag('r') => each(0),
        "setenforce" => each(0),
        "apt-mark" if command.is(program, &["hold"]) => each(1),
        "systemctl" if command.is(program, &["enable"]) && !command.has("--now") => each(1),
        "containerd" if command.has("config") && command.has("default") => vec![program.into()],
        "kubeadm" if command.is(program, &["init", "join"]) && !command.has("phase") => {
            let changes_nothing = command.has("--dry-run") || command.has("--help");
            if changes_nothing { Vec::new() } else { vec![program.into()] }
        }
        _ => Vec::new(),
    }
}
