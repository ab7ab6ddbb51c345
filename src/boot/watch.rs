//! Follows a boot to its end, and gives its verdict.

use std::thread;
use std::time::Duration;

use super::agent::Agent;
use super::payload::Payload;
use super::progress::{IN_BACKGROUND, Progress};
use super::{Outcome, Say, failed};
use crate::base::diagnostic::Diagnostic;
use crate::base::diagnostic::mask::Secrets;
use crate::base::source::text::printable;
use crate::emit::lower::runner::{LOG_PATH, STATUS_PATH};
use crate::model::machine::runner_unit;

const OUTPUT_LINES: usize = 20;
/// The most bytes of the log in one answer.
const LOG_CHUNK: usize = 1 << 20;
/// How many more times the log is read, at most, once the boot has ended.
const LAST_POLLS: usize = 5;

/// What the guest says of itself.
struct State {
    /// Nothing is left to start, and cloud-init, if it runs, has ended.
    is_settled: bool,
    status: String,
}

pub(super) fn follow(
    agent: &mut Agent,
    payload: &Payload,
    say: Say,
    outcome: &mut Outcome,
    secrets: &Secrets,
) -> Result<(), Diagnostic> {
    let say = |line: &str| say(&printable(&secrets.mask(line)));
    let mut progress = Progress::new(&payload.machine.steps, &mut outcome.steps, &say);
    let (mut log, mut boots) = (Vec::new(), 0);
    let mut polls_after_end = 0;
    let pause = Duration::from_millis(if agent.vm.is_emulated { 2000 } else { 300 });
    let status = loop {
        let known = log.len();
        let state = poll(agent, payload, &mut log)?;
        if std::mem::replace(&mut boots, agent.boots()) < boots {
            say(if boots == 1 { "the machine is up" } else { "the machine has rebooted" });
        }
        progress.read(&log);
        outcome.status =
            Some(state.status.clone()).filter(|it| !it.is_empty() && payload.has_runner());
        // The log's last lines may come after the status, and a step's daemon may write for ever.
        let has_ended = state.is_settled || state.status.starts_with("failed ");
        polls_after_end += usize::from(has_ended);
        if has_ended && (log.len() == known || polls_after_end > LAST_POLLS) {
            break state.status;
        }
        agent.check_time()?;
        thread::sleep(if has_ended { Duration::ZERO } else { pause });
    };

    if payload.has_runner() && status.starts_with("failed ") {
        return Err(failed_step(&status, &String::from_utf8_lossy(&log), payload, agent));
    }
    let verdict = consumer_verdict(agent, payload, outcome)?;
    if payload.has_runner() && status != "success" {
        let error =
            failed(format!("start-up has ended, but the run has not: its status is `{status}`"));
        return Err(error.help("pass `--shell`, and look at `systemctl status ucc`"));
    }
    say(if payload.has_runner() { "success" } else { &verdict });
    Ok(())
}

/// Asks for the guest's state, and appends the new part of the runner's log to `log`.
fn poll(agent: &mut Agent, payload: &Payload, log: &mut Vec<u8>) -> Result<State, Diagnostic> {
    let unit = runner_unit(&payload.machine.units);
    let has_result =
        if payload.format.needs_ignition() { "" } else { "[ -e /run/cloud-init/result.json ] &&" };
    let answer = agent.ask(&format!(
        "# poll
exec 2>/dev/null
{has_result} [[ $(systemctl is-system-running) =~ running|degraded ]] && [ ! -e /run/ucc-reboot ] &&
[ \"$(systemctl is-active {unit})\" != activating ] && echo settled || echo busy
read -r status <{STATUS_PATH}; echo \"$status\"
[ ! -e {LOG_PATH} ] || tail -c +{} {LOG_PATH} | head -c {LOG_CHUNK}",
        log.len() + 1
    ))?;
    let mut pieces = answer.output.splitn(3, |byte| *byte == b'\n');
    let mut next = || pieces.next().unwrap_or_default();
    let state =
        State { is_settled: next() == b"settled", status: String::from_utf8_lossy(next()).into() };
    log.extend(next());
    Ok(state)
}

fn failed_step(status: &str, log: &str, payload: &Payload, agent: &Agent) -> Diagnostic {
    let name_and_code = status.strip_prefix("failed ").and_then(|rest| rest.rsplit_once(' '));
    let (name, code) = name_and_code.unwrap_or_default();
    let mut error = failed(format!("the step `{name}` failed with status {code}"));
    if let Some(step) = payload.machine.steps.iter().find(|step| *step.name == name) {
        error.span = step.name.span;
    }
    let starts = ["", IN_BACKGROUND].map(|suffix| format!(" running {name}{suffix}\n"));
    let start = starts.iter().filter_map(|line| Some(log.rfind(line)? + line.len())).max();
    let since_start = &log[start.unwrap_or(0)..];
    let (before, end) = since_start.split_once(&format!(" {status}")).unwrap_or((since_start, ""));
    let place = end.lines().next().and_then(|line| line.strip_prefix(", line ")?.split_once(':'));
    if let Some((number, command)) = place {
        error = error.note(format!("at its line {number}: {}", command.trim()));
    }
    // `before` ends in the timestamp of the failure, which is not the step's output.
    let output = agent.last_lines(before.rsplit_once('\n').unwrap_or_default().0, OUTPUT_LINES);
    if !output.is_empty() {
        error = error.note(format!("the end of its output:\n{output}"));
    }
    error
        .help("`--shell` lets you look around the machine; a step that downloads needs `--network`")
}

/// The verdict of cloud-init or Ignition. Ignition halts the boot when it fails, so only its units
/// are left to check.
fn consumer_verdict(
    agent: &mut Agent,
    payload: &Payload,
    outcome: &mut Outcome,
) -> Result<String, Diagnostic> {
    if payload.format.needs_ignition() {
        let units =
            agent.ask("# verdict\nsystemctl list-units --state=failed --plain --no-legend")?.text();
        let names = Vec::from_iter(units.lines().filter_map(|line| line.split(' ').next()));
        let is_configured = |name: &&str| payload.machine.units.iter().any(|it| *it.name == *name);
        outcome.status.get_or_insert("ignition: applied".into());
        return match names.into_iter().find(is_configured).filter(|_| !payload.is_own) {
            Some(name) => {
                Err(failed(format!("Ignition applied the config, but its unit `{name}` failed"))
                    .help(format!("pass `--run 'journalctl -u {name}'` or `--shell`")))
            }
            None => Ok("Ignition has applied the config".into()),
        };
    }
    let answer = agent.ask("# verdict\ncloud-init status --long")?;
    let report = answer.text();
    let status = report.lines().find_map(|line| line.strip_prefix("status: ")).unwrap_or("unknown");
    outcome.status.get_or_insert(format!("cloud-init: {status}"));
    if status == "done" {
        // Status 2 says that it has had warnings.
        return Ok(if answer.status == 0 { "cloud-init is done".into() } else { report });
    }
    let output =
        agent.ask(&format!("# output\ntail -c {LOG_CHUNK} /var/log/cloud-init-output.log"))?.text();
    // Leave out the network tables of `ci-info`, and the host keys that follow the final message.
    let mut lines = Vec::from_iter(output.lines().filter(|it| !it.starts_with("ci-info: ")));
    lines
        .truncate(lines.iter().rposition(|it| it.contains(" finished at ")).unwrap_or(lines.len()));
    let output = lines.join("\n");
    Err(failed(format!("cloud-init's status is `{status}`"))
        .note(report.trim())
        .note(format!("the end of its output:\n{}", agent.last_lines(&output, OUTPUT_LINES)))
        .help("`ucc check` finds many such mistakes without a boot"))
}
