//! The host's side of the serial connection to the agent, which `agent.service` starts in the guest.
//!
//! The agent says `ready` once in each boot. A request is a line with an id and a script, and its
//! answer a line with that id, the status and the output. Script and output are in base64.

use std::io::{BufRead, BufReader, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{fs, thread};

use super::qemu::Vm;
use super::{cannot_boot, failed};
use crate::base::codec;
use crate::base::diagnostic::Diagnostic;
use crate::base::diagnostic::mask::Secrets;
use crate::emit::lower::runner::LOG_PATH;
use crate::model::target::Format;

/// How often the console is read while an answer is awaited.
const CONSOLE_INTERVAL: Duration = Duration::from_millis(500);
/// How long the agent may take to start once the console shows a login prompt.
const AGENT_TIMEOUT: Duration = Duration::from_secs(20);
/// How long saving the logs may take, even after `--timeout` has run out.
const LOGS_TIMEOUT: Duration = Duration::from_secs(60);
const CONSOLE_LINES: usize = 30;
/// Console lines that are left out of an error. After a failure systemd stops dozens of units, whose
/// lines would push the cause out of sight.
const ROUTINE: &[&str] =
    &["[  OK  ] ", "  Stopping ", "  Unmounting ", "] audit: ", "] systemd[1]: "];
/// What a console shows when the boot has come to a halt.
const HALT_MESSAGES: &[&str] = &[
    "Kernel panic",
    "Entering emergency mode",
    "You are in emergency mode",
    "(initramfs) ",
    "No bootable device",
    "UEFI Interactive Shell",
];

#[derive(Debug)]
pub(crate) struct Answer {
    pub status: i32,
    pub output: Vec<u8>,
}

impl Answer {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.output).into_owned()
    }
}

pub(super) struct Agent<'a> {
    pub vm: &'a Vm,
    pub deadline: Instant,
    format: Format,
    requests: Sender<String>,
    lines: Receiver<String>,
    last_id: u64,
    boots: usize,
    login_seen: Option<Instant>,
    /// A halt has been reported. It is reported once, so that `--shell` and `--keep` can still work.
    has_halted: bool,
    secrets: Secrets,
}

impl<'a> Agent<'a> {
    /// Threads do the reading and the writing, so that a guest which does neither holds nothing up.
    pub fn of(vm: &'a mut Vm, format: Format, deadline: Instant, secrets: Secrets) -> Self {
        let ((requests, to_write), (read, lines)) = (mpsc::channel::<String>(), mpsc::channel());
        if let Some((mut input, output)) = vm.process.stdin.take().zip(vm.process.stdout.take()) {
            thread::spawn(move || {
                to_write.iter().try_for_each(|line| input.write_all(line.as_bytes()))
            });
            let lines = BufReader::new(output).split(b'\n').map_while(Result::ok);
            thread::spawn(move || {
                lines
                    .map(|it| String::from_utf8_lossy(&it).into_owned())
                    .try_for_each(|it| read.send(it))
            });
        }
        Self {
            vm,
            deadline,
            format,
            requests,
            lines,
            last_id: 0,
            boots: 0,
            login_seen: None,
            has_halted: false,
            secrets,
        }
    }

    pub fn boots(&self) -> usize {
        self.boots
    }

    /// Runs `script` as root, and again if the guest reboots before it answers.
    pub fn ask(&mut self, script: &str) -> Result<Answer, Diagnostic> {
        loop {
            if let Some(answer) = self.try_to_ask(script)? {
                return Ok(answer);
            }
        }
    }

    /// Runs a script that must not run twice: a reboot before its answer is an error.
    pub fn ask_once(&mut self, script: &str) -> Result<Answer, Diagnostic> {
        let error = failed("the machine rebooted while a command of yours ran")
            .help("reboot in a step instead");
        self.try_to_ask(script)?.ok_or(error)
    }

    /// Returns `None` if the guest boots before it answers.
    fn try_to_ask(&mut self, script: &str) -> Result<Option<Answer>, Diagnostic> {
        self.last_id += 1;
        if self.boots > 0 {
            // The leading line break ends any partial request that a reboot has left.
            let _ = self.requests.send(format!(
                "\n{} {}\n",
                self.last_id,
                codec::base64(script.as_bytes())
            ));
        }
        loop {
            let line = match self.lines.recv_timeout(CONSOLE_INTERVAL) {
                Ok(line) => line,
                Err(RecvTimeoutError::Disconnected) => return Err(self.exit_error()),
                Err(RecvTimeoutError::Timeout) => {
                    self.check_console()?;
                    continue;
                }
            };
            let mut words = line.split_whitespace();
            match words.next() {
                Some("ready") => {
                    self.boots += 1;
                    return Ok(None);
                }
                Some(id) if id.parse() == Ok(self.last_id) => {
                    let status = words.next().and_then(|status| status.parse().ok());
                    let output = codec::unbase64(words.next().unwrap_or_default().as_bytes());
                    if let Some((status, output)) = status.zip(output) {
                        return Ok(Some(Answer { status, output }));
                    }
                }
                _ => {}
            }
        }
    }

    /// The last `count` lines of `text`. Masking comes first, since it recognises a private key by
    /// the first line, which may be cut off.
    pub fn last_lines(&self, text: &str, count: usize) -> String {
        let masked = self.secrets.mask(text);
        let lines = Vec::from_iter(masked.lines().map(str::trim_end).filter(|it| !it.is_empty()));
        lines[lines.len().saturating_sub(count)..].join("\n")
    }

    /// An error if the time is up.
    pub fn check_time(&self) -> Result<(), Diagnostic> {
        if Instant::now() < self.deadline {
            return Ok(());
        }
        let help = timeout_help(self.boots > 0, self.vm.is_emulated);
        Err(self.with_console(failed("the machine did not finish in time").help(help)))
    }

    fn check_console(&mut self) -> Result<(), Diagnostic> {
        self.check_time()?;
        let console = self.vm.log("console.log");
        if !self.has_halted && HALT_MESSAGES.iter().any(|it| console.contains(it)) {
            self.has_halted = true;
            let help = "`ucc check` may find the cause, and `--keep DIR` saves the whole console";
            return Err(self.with_console(failed("the boot came to a halt").help(help)));
        }
        if self.boots > 0 || !console.contains(" login: ") {
            return Ok(());
        }
        if self.login_seen.get_or_insert_with(Instant::now).elapsed() < AGENT_TIMEOUT {
            return Ok(());
        }
        let (agent, other) = match self.format.needs_ignition() {
            true => ("Ignition", "cloud-config"),
            false => ("cloud-init", "ignition"),
        };
        let help = format!(
            "use an image that has {agent} and has never been booted, or try `--format {other}`"
        );
        Err(cannot_boot(format!("the image booted, but no {agent} read the user-data"), help))
    }

    fn exit_error(&self) -> Diagnostic {
        let qemu_output = self.last_lines(&self.vm.log("qemu.log"), CONSOLE_LINES);
        if self.vm.log("console.log").is_empty() {
            let help = start_help(self.vm.is_emulated);
            let error = cannot_boot("QEMU did not start the machine", help);
            return if qemu_output.is_empty() { error } else { error.note(qemu_output) };
        }
        self.with_console(
            failed("the machine was powered off").help("remove the command that does that"),
        )
    }

    fn with_console(&self, error: Diagnostic) -> Diagnostic {
        let console = self.vm.log("console.log");
        let is_routine = |line: &str| ROUTINE.iter().any(|it| line.contains(it));
        let lines = Vec::from_iter(console.lines().filter(|line| !is_routine(line))).join("\n");
        error.note(format!("the end of the console:\n{}", self.last_lines(&lines, CONSOLE_LINES)))
    }

    /// Copies the guest's logs into the results folder, and flushes its disk.
    pub fn keep_logs(&mut self) {
        self.deadline = Instant::now() + LOGS_TIMEOUT;
        for (name, command) in [
            ("bootstrap.log", format!("cat {LOG_PATH}")),
            ("cloud-init-output.log", "cat /var/log/cloud-init-output.log".to_owned()),
            ("journal.log", "journalctl --no-pager; sync".to_owned()),
        ] {
            if let Some(answer) = self.ask(&command).ok().filter(|answer| answer.status == 0) {
                // A failed copy is no error, since the logs are on the kept disk too.
                let _ = fs::write(self.vm.results.join(name), answer.output);
            }
        }
    }
}

/// `--shell` opens only once the agent has answered.
fn timeout_help(has_answered: bool, is_emulated: bool) -> String {
    let look = match has_answered {
        true => "`--shell` to see what it waits for",
        false => "`--keep DIR` to save the whole console",
    };
    let emulate = match is_emulated {
        true => "",
        false => "; if the boot has stalled, as it can under a nested hypervisor, try `--emulate`",
    };
    format!("raise `--timeout`, or pass {look}{emulate}")
}

fn start_help(is_emulated: bool) -> String {
    let emulate =
        if is_emulated { "" } else { "; if its hypervisor does not work, try `--emulate`" };
    format!("check that `--qemu`, `--memory` and `--cpus` suit this host{emulate}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn emulation_is_suggested_only_where_a_hypervisor_was_used() {
        for is_emulated in [false, true] {
            let timeouts =
                [false, true].map(|has_answered| timeout_help(has_answered, is_emulated));
            for help in timeouts.into_iter().chain([start_help(is_emulated)]) {
                assert_eq!(help.contains("`--emulate`"), !is_emulated, "{help}");
            }
        }
    }

    #[test]
    fn a_shell_is_suggested_only_where_it_would_open() {
        assert!(timeout_help(true, true).contains("`--shell`"));
        assert!(!timeout_help(false, true).contains("`--shell`"));
    }
}
