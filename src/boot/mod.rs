//! Boots user-data on a disk image in a local virtual machine, and judges the result.
//!
//! The user-data reaches the guest unchanged. Beside it goes one unit, the agent, which runs the
//! scripts that it is sent over a serial port. Everything else happens on the host.

#![allow(
    clippy::result_large_err,
    reason = "an error ends a boot of minutes, so its size is no cost"
)]

mod agent;
mod compare;
mod disk;
mod metadata;
mod network;
mod payload;
mod progress;
mod qemu;
mod seed;
mod terminal;
mod watch;

use std::path::PathBuf;
use std::time::{Duration, Instant};

pub(crate) use progress::StepTime;
pub(crate) use qemu::Architecture;

use self::agent::{Agent, Answer};
use self::disk::Image;
use self::payload::Payload;
use self::qemu::Vm;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::{Input, Span};
use crate::model::options::Options;
use crate::syntax::shell;

/// How long after the deadline the guest may take to report that `--run` has timed out.
const GRACE: Duration = Duration::from_secs(20);

/// What `ucc boot` is asked to do.
#[derive(Debug, Default)]
pub(crate) struct Request {
    pub image: Option<PathBuf>,
    pub qemu: Option<PathBuf>,
    pub firmware: Option<PathBuf>,
    pub architecture: Architecture,
    pub cpus: u32,
    pub memory_bytes: u64,
    pub extra_disk_bytes: Option<u64>,
    pub timeout: Duration,
    pub is_emulated: bool,
    pub has_network: bool,
    pub may_join: bool,
    pub skipped_steps: Vec<String>,
    pub command: Option<String>,
    pub opens_shell: bool,
    pub keep: Option<PathBuf>,
}

/// What a boot showed, besides its diagnostics.
#[derive(Default)]
pub(crate) struct Outcome {
    /// The runner's status, or else the verdict of cloud-init or Ignition.
    pub status: Option<String>,
    pub boots: usize,
    pub steps: Vec<StepTime>,
    pub command: Option<Answer>,
}

/// Prints one line of progress. The caller masks its secrets.
type Say<'a> = &'a dyn Fn(&str);

/// Returns `None` if no machine was started.
pub(crate) fn rehearse(
    input: &Input,
    options: &Options,
    request: &Request,
    say: Say,
    cx: &mut Context,
) -> Option<Outcome> {
    let payload = Payload::of(input, options, request, cx)?;
    let image = Image::open(request.image.as_deref(), payload.os, cx)?;
    let mut vm = Vm::start(&image, &payload, request, say, cx)?;
    let mut agent =
        Agent::of(&mut vm, payload.format, Instant::now() + request.timeout, cx.secrets.clone());
    let mut outcome = Outcome::default();
    if let Err(error) = examine(&mut agent, &payload, request, say, &mut outcome, cx) {
        cx.report(error);
    }
    outcome.boots = agent.boots();
    if request.opens_shell && agent.boots() > 0 {
        // Diagnostics are printed only after the shell has ended, so show the status now.
        say(&format!(
            "opening a root shell; the status is `{}`",
            outcome.status.as_deref().unwrap_or("unknown")
        ));
        terminal::open(&mut agent).unwrap_or_else(|error| cx.report(error));
    }
    if request.keep.is_some() && agent.boots() > 0 {
        agent.keep_logs();
    }
    Some(outcome)
}

fn examine(
    agent: &mut Agent,
    payload: &Payload,
    request: &Request,
    say: Say,
    outcome: &mut Outcome,
    cx: &mut Context,
) -> Result<(), Diagnostic> {
    watch::follow(agent, payload, say, outcome, &cx.secrets)?;
    if payload.is_own {
        compare::machine(agent, &payload.machine, cx)?;
    }
    let Some(command) = &request.command else { return Ok(()) };
    // The guest kills the command at the deadline, so that the agent is free for `--shell` and `--keep`.
    let seconds = agent.deadline.saturating_duration_since(Instant::now()).as_secs().max(1);
    agent.deadline += GRACE;
    let script = format!("# run\ntimeout -k 1 {seconds} bash -c {}", shell::quote(command));
    let answer = outcome.command.insert(agent.ask_once(&script)?);
    if answer.status != 0 {
        let message = format!("the command of `--run` ended with status {}", answer.status);
        return Err(failed(message).help("`--shell` lets you look around the machine"));
    }
    Ok(())
}

/// The error for a machine that ran, and did not end as it should.
fn failed(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::BOOT_FAILED, Span::NONE, message)
}

/// The error for what keeps a machine from being started.
fn cannot_boot(message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::CANNOT_BOOT, Span::NONE, message).help(help)
}
