//! Files and units for the features that cloud-init has keys for and the other formats lack.

use super::{BOOT_LOOP, runner};
use crate::model::machine::{BOOT_UNIT, File, Machine, SUDOERS_PATH, Unit, User};
use crate::model::target::Target;
use crate::syntax::shell;

pub(crate) const BOOT_SCRIPT_PATH: &str = "/var/lib/ucc/boot";
/// Gives the boot commands a pipe, as cloud-init does: `/dev/stderr` cannot open the journal's socket.
pub(crate) const BOOT_SCRIPT_HEAD: &str = "#!/bin/bash\nexec &> >(cat)\n";

/// `machine` with its sudo rules, boot commands and steps added as files and units.
pub(crate) fn with_own_files(machine: &Machine, target: &Target) -> Machine {
    let mut full = machine.clone();
    full.files.extend(sudoers(&machine.users));
    let runner = runner::runner(machine, target);
    if !machine.boot_commands.is_empty() {
        full.files.push(File::new(BOOT_SCRIPT_PATH, boot_script(machine)).with_mode(0o700));
        full.units.push(boot_unit(runner.as_ref().map(|runner| runner.unit.name.as_str())));
    }
    if let Some(runner) = runner {
        full.files.push(runner.script);
        match full.units.iter_mut().find(|unit| unit.name == runner.unit.name) {
            Some(extended) => *extended = Unit { dropins: extended.dropins.clone(), ..runner.unit },
            None => full.units.push(runner.unit),
        }
    }
    full
}

pub(crate) fn sudoers(users: &[User]) -> Option<File> {
    let rules = users.iter().flat_map(|user| user.sudo.iter().map(move |rule| (user, rule)));
    let text: String = rules.map(|(user, rule)| format!("{} {rule}\n", user.name)).collect();
    (!text.is_empty()).then(|| File::new(SUDOERS_PATH, text).with_mode(0o440))
}

/// The script that runs the boot commands. They are kept off any command line, since the journal
/// records those.
pub(crate) fn boot_script(machine: &Machine) -> String {
    let options = if machine.boot_allows_failure { "+e" } else { "-e" };
    let commands = shell::words(machine.boot_commands.iter().map(|command| command.as_str()));
    format!("{BOOT_SCRIPT_HEAD}set {options} -- {commands}\n{BOOT_LOOP}\n")
}

/// The unit of the boot commands. As under cloud-init, processes that they start survive their
/// failure.
pub(crate) fn boot_unit(runner: Option<&str>) -> Unit {
    let before = runner.map(|name| format!("Before={name}\n")).unwrap_or_default();
    let order = format!("Wants=network-online.target\nAfter=network-online.target\n{before}");
    oneshot(BOOT_UNIT, &order, BOOT_SCRIPT_PATH, "KillMode=process\n")
}

/// An enabled unit that runs `script` once in a boot. `order` is the body of its `[Unit]`, and
/// `settings` are further lines of its `[Service]`.
pub(super) fn oneshot(name: &str, order: &str, script: &str, settings: &str) -> Unit {
    let content = format!(
        "[Unit]\n{order}[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=bash {script}\n\
         {settings}[Install]\nWantedBy=multi-user.target\n"
    );
    Unit {
        name: name.into(),
        enabled: Some(true),
        content: Some(content.into()),
        ..Unit::default()
    }
}

/// Which of the default user's `names` have to be removed from `machine`.
pub(super) fn removed_users<'a>(machine: &Machine, names: &[&'a str]) -> Vec<&'a str> {
    let is_removed = |name: &&str| {
        machine.drops_default_user && machine.users.iter().all(|it| *it.name != *name)
    };
    names.iter().copied().filter(is_removed).collect()
}
