//! How the runner learns, before the first step, that the agent has delivered everything.
//!
//! Under cloud-config and Ignition, a setup script completes the agent's work before any of the
//! spec's units starts, and empties or removes itself on success. If it is still there, the runner
//! runs it again, which puts the cause of the failure in the log. The format `shell` leaves a file
//! with its errors instead.

use std::collections::BTreeSet;

use crate::base::path;
use crate::model::machine::{BOOT_UNIT, File, Machine};
use crate::model::target::Format;
use crate::syntax::shell;

pub(crate) const SCRIPT_PATH: &str = "/var/lib/ucc/setup";
/// Exists while the format `shell` sets the machine up, and afterwards if that failed.
pub(crate) const ERRORS_PATH: &str = "/var/lib/ucc/errors";
/// The `bootcmd` entry that follows the boot commands, and records their success.
pub(crate) const RECORD_BOOT: &str = "[ $? = 0 ] && : >/run/ucc-booted";

const OR_BOOT_FAILED: &str = "|| { echo bootCommands failed; exit 1; }";

/// The script in `format`, around the lines `commands`.
///
/// cloud-init skips the files after one that fails. So under cloud-config the script is written
/// last, and is emptied instead of removed: if it exists, every other file does too.
pub(crate) fn script(commands: &[impl AsRef<str>], format: Format) -> File {
    let commands: String = commands.iter().flat_map(|line| [line.as_ref(), "\n"]).collect();
    match format {
        Format::CloudConfig => {
            File::new(SCRIPT_PATH, format!("set -e\n{commands}: >{SCRIPT_PATH}\n"))
        }
        _ => File::new(SCRIPT_PATH, format!("#!/bin/bash\nset -e\n{commands}rm {SCRIPT_PATH}\n"))
            .with_mode(0o700),
    }
}

/// Whether a failure of the boot commands fails the run.
pub(crate) fn covers_boot_commands(machine: &Machine) -> bool {
    machine.has_runner() && !machine.boot_commands.is_empty() && !machine.boot_allows_failure
}

/// The text of the runner's first step.
pub(super) fn step(machine: &Machine, format: Format) -> String {
    let delivered = match format {
        Format::Shell => format!("[ ! -e {ERRORS_PATH} ] || {{ cat {ERRORS_PATH}; exit 1; }}"),
        Format::Ignition => format!("[ ! -e {SCRIPT_PATH} ] || bash {SCRIPT_PATH}"),
        // cloud-init goes on after a module fails. Its record says why, and covers the default
        // user, whose name only the image knows.
        Format::CloudConfig => format!(
            "grep -E \"\\('(users|write)\" /run/cloud-init/status.json &&\n\
             {{ grep Error: /var/log/cloud-init.log; exit 1; }}\nbash {SCRIPT_PATH}"
        ),
    };
    match format != Format::CloudConfig && covers_boot_commands(machine) {
        true => format!("{delivered}\nsystemctl -q is-active {BOOT_UNIT} {OR_BOOT_FAILED}"),
        false => delivered,
    }
}

/// The script's first commands under cloud-config, where `written` is what `write_files` holds.
/// They check what cloud-init's status does not show: a module that the image leaves out, and the
/// deferred files, whose stage is still running.
pub(crate) fn of_cloud_init(machine: &Machine, written: &[File]) -> Vec<String> {
    let mut commands = Vec::new();
    if covers_boot_commands(machine) {
        commands.push(format!("[ -e /run/ucc-booted ] {OR_BOOT_FAILED}"));
    }
    let owners = || written.iter().map(|file| &file.owner.value);
    let users = machine.users.iter().map(|user| user.name.as_str());
    let users: BTreeSet<_> = users.chain(owners().map(|owner| owner.user.as_str())).collect();
    let groups: BTreeSet<_> = owners().map(|owner| owner.group.as_str()).collect();
    commands.extend(users.iter().filter(|it| **it != "root").map(|it| shell::command(["id", it])));
    for group in groups.iter().filter(|it| **it != "root").map(|it| shell::quote(it)) {
        commands.push(format!("getent group {group} || {{ echo no group {group}; exit 1; }}"));
    }
    // A deferred file that fails stops the later ones, so checking the last is enough.
    let is_deferred = |it: &&File| !it.owner.is_root() || path::is_within(&it.path, "/home");
    if let Some(last) = written.iter().rfind(is_deferred).map(|it| shell::quote(&it.path)) {
        commands.push(format!("[ -f {last} ] || {{ echo no file {last}; exit 1; }}"));
    }
    commands
}
