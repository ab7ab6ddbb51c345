//! Writes commands as steps that behave as the commands did.

use crate::base::source::Span;
use crate::frontend::from_machine::node;
use crate::frontend::tree::{flag, list, map, text};
use crate::inspect;
use crate::model::machine::{Action, Step, VariableValue};
use crate::syntax::shell;
use crate::syntax::yaml::Node;

fn has_several_commands(text: &str) -> bool {
    let ends_in_semicolon =
        |it: &shell::Command| text[it.range.end..].trim_start().starts_with(';');
    text.contains('\n') || shell::scan(text).commands.iter().any(ends_in_semicolon)
}

/// The entries of `runcmd`, for a spec with `stopOnFailure: false`.
///
/// cloud-init runs them as one script without `set -e`. Entries that depend on one another stay one
/// step, and a step of several commands turns `set -e` off.
pub(super) fn of_runcmd(steps: &[Step]) -> Vec<Node> {
    let write = |step: &Step| match step.text() {
        Some(text) if has_several_commands(text) => {
            Node::text(format!("set +e\n{text}\n"), Span::NONE)
        }
        Some(text) => Node::text(text.as_str(), Span::NONE),
        None => of_ucc(step),
    };
    inspect::runcmd_steps(steps).iter().map(write).collect()
}

/// A step of user-data that ucc wrote, with its options.
pub(super) fn of_ucc(step: &Step) -> Node {
    let span = step.name.span;
    // The build numbers unnamed steps again. A background step keeps its name, since a wait may
    // refer to it.
    let is_numbered = !step.background && is_generated_name(&step.name);
    let action = match &step.action {
        Action::Run(command) => ("run", node(command)),
        Action::Parallel(members) => ("parallel", list(span, members.iter().map(of_ucc))),
        Action::Reboot => ("reboot", flag(true, span)),
        Action::Wait(name) => ("waitFor", Some(map(span, [("step", node(name))]))),
    };
    let keys = map(
        span,
        [
            ("name", node(&step.name).filter(|_| !is_numbered)),
            action,
            ("retries", Some(Node::plain(step.retries, span)).filter(|_| step.retries > 0)),
            ("timeout", step.timeout.and_then(|seconds| text(format!("{seconds}s"), span))),
            ("allowFailure", flag(step.allow_failure, span)),
            ("background", flag(step.background, span)),
            ("env", (!step.env.is_empty()).then(|| env(step))),
        ],
    );
    match keys.entries() {
        [only] if only.key.value == "run" => only.value.clone(),
        _ => keys,
    }
}

/// Whether `name` is one that a build gives to an unnamed step, such as `pre-2`, or `pre-2-1` for a
/// member of a parallel step.
fn is_generated_name(name: &str) -> bool {
    name.split_once('-').is_some_and(|(list, numbers)| {
        ["pre", "post", "install"].contains(&list)
            && numbers.split('-').all(|number| number.parse::<u32>().is_ok())
    })
}

fn env(step: &Step) -> Node {
    let mut variables = Node::empty_map(step.name.span);
    for (name, value) in &step.env {
        let text = node(value.text()).unwrap_or(Node::text("", name.span));
        let value = match value {
            VariableValue::Text(_) => text,
            VariableValue::Stored(_) => map(name.span, [("store", Some(text))]),
        };
        variables.set(name, value);
    }
    variables
}
