//! `set -x` prints each command, with its variables expanded, to the log and the console.

use crate::base::context::Context;
use crate::base::diagnostic::mask::is_secret_name;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::check::script::Script;
use crate::syntax::shell::{Command, interpreter, leading_name};

pub(super) fn check(script: &Script, cx: &mut Context) {
    let is_tracing =
        |word: &&str| word.starts_with('-') && !word.starts_with("--") && word.contains('x');
    let by_first_line = interpreter(&script.text).find(is_tracing);
    let mut switch = by_first_line.map(|_| 0..script.text.find('\n').unwrap_or(0));
    for command in script.commands() {
        if command.program() == "set" {
            let turns_off = |word: &str| word.starts_with('+') && word.contains('x');
            if command.arguments().any(turns_off) || command.has("+o") && command.has("xtrace") {
                switch = None;
            } else if command.has_flag('x') || command.has("xtrace") {
                switch = Some(command.range.clone());
            }
        } else if let Some(switch) = switch.as_ref().filter(|_| shows_secret(command, cx)) {
            let message = "tracing prints this command's secret to the log";
            let warning =
                Diagnostic::warning(Code::TRACED_SECRET, script.at(&command.range, cx), message)
                    .related(script.at(switch, cx), "tracing starts here")
                    .help("put `set +x` before it, or trace nothing");
            return cx.report(warning);
        }
    }
}

fn shows_secret(command: &Command, cx: &Context) -> bool {
    let declared = if command.program() == "export" { &command.words[1..] } else { &[] };
    let assigns = command.assignments.iter().chain(declared).any(|word| {
        let (name, value) = word.value.split_once('=').unwrap_or_default();
        let fetches = value.strip_prefix("$(").is_some_and(|call| {
            let is_path_tool = call.starts_with("dirname") || call.starts_with("basename");
            !is_path_tool && call.split([' ', ')']).any(is_secret_name)
        });
        fetches || !value.is_empty() && is_secret_name(name)
    });
    assigns
        || command.assignments.iter().chain(&command.words).any(|word| {
            let expanded = word.value.split('$').skip(1);
            expanded.map(|it| leading_name(it.trim_start_matches('{'))).any(is_secret_name)
                || !cx.secrets.find_even_if_shown(&word.value).is_empty()
        })
}
