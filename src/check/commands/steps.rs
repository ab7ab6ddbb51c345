//! Habits from one long script that go wrong when each entry is a step of its own.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::check::script::{Script, Stage};
use crate::check::subject::Subject;
use crate::syntax::shell::{Command, Joint};

/// A step's status is that of its last command, so `[ test ] && action` fails with the test.
pub(super) fn test_as_step(script: &Script, cx: &mut Context) {
    let Stage::Step(step) = script.stage else { return };
    if step.allow_failure || step.retries > 0 {
        return;
    }
    let Some(head) = script.commands().rposition(Command::is_unconditional) else { return };
    let (test, rest) = (&script.scan.commands[head], &script.scan.commands[head + 1..]);
    let Some(last) = rest.last().filter(|_| test.after == Joint::And && test.is_test()) else {
        return;
    };
    // Two tests in a row are an assertion, and more lines after the action decide the status.
    let tail = &script.text[test.range.end..last.range.start.max(test.range.end)];
    let goes_on = tail.contains("||") || last.depth > 0 && !tail.contains(['{', '(']);
    if goes_on || rest.iter().all(Command::is_test) || script.text[last.range.end..].contains("||")
    {
        return;
    }
    let message = "the step fails, and stops the run, whenever this test is false";
    let at = script.at(&test.range, cx);
    cx.report(
        Diagnostic::warning(Code::TEST_FAILS_STEP, at, message)
            .help("write `if TEST; then ACTION; fi`; if the test must hold, give it its own line"),
    );
}

/// Options, traps and functions end with their step.
pub(super) fn lost_state(subject: &Subject, cx: &mut Context) {
    let mut functions = BTreeMap::new();
    for script in subject.scripts.iter().filter(|it| matches!(it.stage, Stage::Step(_))) {
        if script.commands().all(sets_state)
            && let Some(command) = script.commands().find(|it| !only_stops_on_failure(it))
        {
            let message = format!("`{}` lasts only to the end of this step", command.program());
            let at = script.at(&command.range, cx);
            cx.report(
                Diagnostic::warning(Code::LOST_SHELL_STATE, at, message)
                    .note("variables and the working directory carry over; `set -e` is always on")
                    .help("move it to the top of each step that needs it, or join those steps"),
            );
        }
        let own: BTreeSet<_> = script.scan.functions.iter().map(|it| it.value.as_str()).collect();
        for command in script.commands().filter(|it| !own.contains(it.program())) {
            let name = command.words.first().map_or("", |word| &word.value);
            let Some((definer, definition)) = functions.remove(name) else { continue };
            let definition = Script::at(definer, definition, cx);
            let message = format!("the function `{name}` ended with the step that defines it");
            let at = script.at(&command.range, cx);
            cx.report(
                Diagnostic::warning(Code::LOST_SHELL_STATE, at, message)
                    .related(definition, "defined here")
                    .help("join the steps, or put the function in a file that each step sources"),
            );
        }
        let defined = script.scan.functions.iter();
        functions.extend(defined.map(|name| (name.value.as_str(), (script, &name.range))));
    }
}

fn sets_state(command: &Command) -> bool {
    matches!(command.program(), "set" | "shopt" | "trap") && command.arguments().next().is_some()
}

fn only_stops_on_failure(command: &Command) -> bool {
    command.arguments().all(|word| matches!(word, "-e" | "-o" | "errexit" | "+x"))
}
