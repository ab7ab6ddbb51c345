//! The lines of the runner that call the steps, and the features of the runner that they need.

use crate::model::instance::SED_SCRIPT;
use crate::model::machine::{Action, Step, VariableValue};
use crate::syntax::shell::{self, Command};

/// One call for each of `steps`.
pub(crate) fn of(steps: &[Step]) -> String {
    steps.iter().enumerate().map(|(index, step)| call(index + 1, step)).collect()
}

/// Whether one of `steps` needs `feature`.
pub(crate) fn need(feature: &str, steps: &[Step]) -> bool {
    steps.iter().flat_map(Step::and_members).any(|step| {
        let text = step.text().map_or("", |text| text.as_str());
        let is_parallel = matches!(step.action, Action::Parallel(_));
        let is_alone =
            step.retries > 0 || step.timeout.is_some() || !step.env.is_empty() || is_parallel;
        let is_wait = matches!(step.action, Action::Wait(_));
        match feature {
            "options" => (is_alone || step.allow_failure) && !step.background,
            "alone" => is_alone && !step.background,
            "siblings" => is_alone || step.background,
            "background" => step.background || is_wait,
            "wait" => is_wait,
            "wait-options" => is_wait && (is_alone || step.allow_failure),
            "allow" => step.allow_failure,
            "retry" => step.retries > 0,
            "limit" => step.timeout.is_some(),
            "env" => !step.env.is_empty(),
            "with" | "secret" => step.env.iter().any(|(_, value)| option_for(value) == feature),
            "parallel" => is_parallel,
            "reboot" => step.action == Action::Reboot,
            "trap" => text.contains("trap "),
            "instance" => text.contains(SED_SCRIPT),
            _ => unreachable!("the runner names the unknown feature `{feature}`"),
        }
    })
}

/// The runner's numbers for the steps whose shell may end without calling the runner's `exit`
/// function, which records the end. That can happen through `exec` or `builtin`, also in a sourced
/// file, and in POSIX mode, where no function can override `exit`.
pub(crate) fn unrecorded(steps: &[Step]) -> Vec<String> {
    let (mut numbers, mut is_posix) = (Vec::new(), false);
    for (index, step) in steps.iter().enumerate() {
        for (place, member) in step.and_members().enumerate() {
            let Some(text) = member.text() else { continue };
            // The variable carries over to the later steps.
            is_posix |= text.contains("POSIXLY_CORRECT=");
            if is_posix || may_end_without_exit(text) {
                // The runner's first step is `setup`, which the members' numbers do not count.
                numbers.push(if place == 0 {
                    (index + 2).to_string()
                } else {
                    format!("{}.{place}", index + 1)
                });
            }
        }
    }
    numbers
}

fn may_end_without_exit(text: &str) -> bool {
    let ends = |command: &Command| {
        let words = Vec::from_iter(command.words.iter().map(|word| word.value.as_str()));
        match &words[..] {
            ["exec" | "builtin" | "source" | ".", _, ..] => true,
            ["set", options @ ..] => options.contains(&"posix"),
            _ => false,
        }
    };
    let has_word = ["exec", "builtin", "source", ". ", "posix"].iter().any(|it| text.contains(it));
    has_word && shell::scan(text).commands.iter().any(ends)
}

/// The call that runs the step with this number.
fn call(number: usize, step: &Step) -> String {
    let head = name_and_options(step);
    let function = if step.background { "_start" } else { "_step" };
    match &step.action {
        Action::Wait(awaited) => {
            format!("_wait {}{}\n", shell::words([&**step.name, awaited]), options(step))
        }
        Action::Run(text) => format!("{function} {head} {}", shell::here_document(text)),
        Action::Reboot => format!("_reboot {head}\n"),
        Action::Parallel(members) => {
            let fork = |(index, member): (usize, &Step)| {
                let text = shell::here_document(member.text().map_or("", |text| text));
                format!("_fork {number}.{} {} {text}", index + 1, name_and_options(member))
            };
            let body = members.iter().enumerate().map(fork).collect::<String>() + "_join";
            let is_alone = step.retries > 0 || step.timeout.is_some();
            format!(
                "{function} {head}{} {}",
                if is_alone { "" } else { " _alone" },
                shell::here_document(&body)
            )
        }
    }
}

fn name_and_options(step: &Step) -> String {
    shell::quote(&step.name) + &options(step)
}

/// The step's options, each preceded by a space.
fn options(step: &Step) -> String {
    let mut words = String::new();
    words.extend(step.allow_failure.then_some(" _allow"));
    words.extend((step.retries > 0).then(|| format!(" _retry {}", step.retries)));
    for (name, value) in &step.env {
        words +=
            &format!(" _{} {}", option_for(value), shell::words([name.as_str(), value.text()]));
    }
    words.extend(step.timeout.map(|seconds| format!(" _limit {seconds}")));
    words
}

fn option_for(value: &VariableValue) -> &'static str {
    match value {
        VariableValue::Text(_) => "with",
        VariableValue::Stored(_) => "secret",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_command_that_can_end_the_shell_goes_unrecorded() {
        let texts = [
            "echo 'Installing ... '; cp a . && kubectl exec b; find -regextype posix-basic; exec >log",
            "a || exec b",
            "if true; then . /etc/os-release; fi",
            "set -o posix",
        ];
        let mut steps = Vec::from(texts.map(|text| Step::new("", text)));
        steps.push(Step { action: Action::Parallel(steps[..2].into()), ..Step::new("", "") });
        assert_eq!(unrecorded(&steps), ["3", "4", "5", "5.2"]);
    }
}
