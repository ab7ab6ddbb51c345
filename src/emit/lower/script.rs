//! The format `shell`: one script that sets the machine up once for each instance, and that is safe
//! to run at every boot.

use super::agentless;
use super::runner::{SCRIPT_PATH, STATUS_PATH};
use super::setup_check::ERRORS_PATH;
use crate::base::codec;
use crate::model::machine::{
    BOOT_UNIT, File, Machine, UNIT_FOLDER, Unit, User, groups_of, runner_unit,
};
use crate::model::setup;
use crate::model::target::{Format, Target};
use crate::syntax::shell;

/// Opens the part that runs once. A copied disk has another machine id or firmware id.
pub(crate) const HEAD: &str = r#"#!/bin/bash
set -e
umask 022
_id=instance$(cat /etc/machine-id /sys/class/dmi/id/product_uuid 2>/dev/null || true)
if [ "$_id" != "$(cat /var/lib/ucc/instance 2>/dev/null)" ]; then
"#;
/// Closes that part.
pub(crate) const TAIL: &str = r#"mkdir -p /var/lib/ucc
echo "$_id" >/var/lib/ucc/instance
sync
fi
"#;

/// Each is emitted only if it is called. The file functions take a path, a mode, an owner, and the
/// command that turns standard input into the content.
const FUNCTIONS: &[(&str, &str)] = &[
    (
        "_user",
        r#"id "$1" &>/dev/null || { useradd "${@:2}" "$1"; return; }
_name=$1
while shift 2 && (($#)); do
case $1 in -c|-s) usermod "$1" "$2" "$_name";; -G) usermod -aG "$2" "$_name"; esac
done"#,
    ),
    (
        "_keys",
        r#"_ssh=$(getent passwd "$1" | cut -d: -f6)/.ssh
mkdir -p "$_ssh"
touch "$_ssh/authorized_keys"
grep -vxFf "$_ssh/authorized_keys" | tee -a "$_ssh/authorized_keys" >/dev/null
chown "$1:" "$_ssh" "$_ssh/authorized_keys"
chmod go= "$_ssh" "$_ssh/authorized_keys""#,
    ),
    (
        "_put",
        "mkdir -p \"${1%/*}/\"\n(umask 077; \"${@:4}\" >\"$1\")\nchown \"$3\" \"$1\"\nchmod \"$2\" \"$1\"",
    ),
    (
        "_add",
        "mkdir -p \"${1%/*}/\"\n(umask 077; \"${@:4}\" >>\"$1\")\nchown \"$3\" \"$1\"\nchmod \"$2\" \"$1\"",
    ),
];

pub(crate) fn script(machine: &Machine, target: &Target) -> String {
    let runner = machine.has_runner().then(|| runner_unit(&machine.units));
    let mut full = agentless::with_own_files(machine, &Target { format: Format::Shell, ..*target });
    let unit_files: Vec<File> = full.units.iter().flat_map(Unit::files).collect();
    full.files.extend(unit_files);
    let setup = Setup { default_users: target.default_users(), reloads: !full.units.is_empty() };
    frame(&setup.checked_calls(&full, runner), !machine.boot_commands.is_empty(), runner)
}

/// Writes the calls that set up a machine whose `files` include those of its units.
pub(crate) struct Setup<'a> {
    pub default_users: Vec<&'a str>,
    /// systemd has to read its units again.
    pub reloads: bool,
}

impl Setup<'_> {
    /// [`Self::calls`], wrapped so that `runner` reports a failure in them.
    pub fn checked_calls(&self, machine: &Machine, runner: Option<&str>) -> Vec<String> {
        let Some(name) = runner else { return self.calls(machine, None) };
        let (mut rest, unit_path) = (machine.clone(), format!("{UNIT_FOLDER}/{name}"));
        let belongs_to_runner =
            |file: &mut File| *file.path == SCRIPT_PATH || *file.path == unit_path;
        let mut calls: Vec<_> =
            rest.files.extract_if(.., belongs_to_runner).map(|it| file(&it)).collect();
        calls.push(format!(
            "systemctl stop {name}\n: >{STATUS_PATH}\nexec 3>&2 2>{ERRORS_PATH}\n\
             trap 'cat {ERRORS_PATH} >&3; systemctl start {name}' EXIT\n"
        ));
        calls.extend(self.calls(&rest, runner));
        calls.push(format!("trap - EXIT\nexec 2>&3\ncat {ERRORS_PATH} >&3\nrm {ERRORS_PATH}\n"));
        calls
    }

    pub fn calls(&self, machine: &Machine, runner: Option<&str>) -> Vec<String> {
        let line = |command: String| command + "\n";
        let groups = groups_of(&machine.users);
        let mut calls: Vec<_> = groups.iter().map(|it| format!("groupadd -f {it}\n")).collect();
        for name in agentless::removed_users(machine, &self.default_users) {
            calls.push(format!("if id {name} &>/dev/null; then userdel -f {name}; fi\n"));
        }
        calls.extend(machine.users.iter().flat_map(user));
        calls.extend(machine.directories.iter().map(setup::directory).map(line));
        // Appends come last, since only they are not safe to repeat after an interruption.
        let (appends, files): (Vec<_>, Vec<_>) = machine.files.iter().partition(|file| file.append);
        calls.extend(files.into_iter().map(file));
        calls.extend(machine.links.iter().flat_map(setup::link).map(line));
        calls.extend(appends.into_iter().map(file));

        let is_own = |unit: &&Unit| *unit.name == BOOT_UNIT || runner == Some(&unit.name);
        let (own, others): (Vec<_>, Vec<_>) = machine.units.iter().partition(is_own);
        calls.extend(self.reloads.then(|| line("systemctl daemon-reload".into())));
        // A unit's failure does not fail the run.
        calls.extend(others.into_iter().flat_map(setup::unit_commands).map(|it| it + " || true\n"));
        calls.extend(own.iter().map(|unit| format!("systemctl enable {}\n", unit.name)));
        calls
    }
}

/// The script around `calls`.
pub(crate) fn frame(calls: &[String], has_boot_commands: bool, runner: Option<&str>) -> String {
    let is_called = |name: &str| calls.iter().any(|call| call.starts_with(name));
    let functions = FUNCTIONS.iter().filter(|(name, _)| is_called(name));
    let mut script = String::from(HEAD);
    script.extend(functions.map(|(name, body)| format!("{name}() {{\n{body}\n}}\n")));
    script += &(calls.concat() + TAIL);
    // On later boots these units have started already, and a second start does nothing.
    if has_boot_commands {
        script += &format!("systemctl start {BOOT_UNIT} || true\n");
    }
    script.extend(runner.map(|name| format!("systemctl start {name}\n")));
    script
}

fn user(user: &User) -> Vec<String> {
    let (uid, groups) = (user.uid.map(|uid| uid.to_string()), user.groups.join(","));
    let options = [
        ("-c", user.gecos.as_ref()),
        ("-d", user.home.as_ref()),
        ("-s", user.shell.as_ref()),
        ("-u", uid.as_ref()),
        ("-g", user.primary_group.as_ref()),
        ("-G", Some(&groups).filter(|groups| !groups.is_empty())),
    ];
    let mut words = vec!["_user", &user.name, if user.system { "-r" } else { "-m" }];
    words.extend(options.iter().filter_map(|(flag, value)| Some([*flag, (*value)?])).flatten());

    let mut calls = vec![shell::command(words) + "\n"];
    if let Some(hash) = &user.password_hash {
        let entry = format!("{}:{}{hash}", user.name, if user.unlocked { "" } else { "!" });
        calls.push(format!("chpasswd -e {}", shell::here_document(&entry)));
    }
    if !user.ssh_keys.is_empty() {
        let keys: Vec<&str> = user.ssh_keys.iter().map(|key| key.as_str()).collect();
        calls.push(format!("_keys {} {}", user.name, shell::here_document(&keys.join("\n"))));
    }
    calls
}

fn file(file: &File) -> String {
    // Bash mishandles some control characters. cloud-init, should it run this script, takes one
    // that mentions this header for MIME, and then mangles what is not ASCII.
    let is_safe = |text: &&str| {
        !text.contains(|c: char| c.is_control() && c != '\n' && c != '\t')
            && !text.to_ascii_lowercase().contains("mime-version:")
    };
    let (filter, body) = match file.text().filter(is_safe) {
        Some(text) => {
            text.strip_suffix('\n').map_or(("head -c -1", text.into()), |body| ("cat", body.into()))
        }
        None => ("base64 -d", codec::base64(&file.content)),
    };
    let function = if file.append { "_add" } else { "_put" };
    let (path, mode, owner) = (shell::quote(&file.path), *file.mode, &file.owner);
    format!("{function} {path} {mode:04o} {owner} {filter} {}", shell::here_document(&body))
}
