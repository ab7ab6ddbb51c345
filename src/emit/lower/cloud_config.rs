//! cloud-config. What cloud-init has no key for, or does wrong, goes into `runcmd`.

use serde_json::{Value as Json, json};

use super::runner::{self, LOG_PATH, STATUS_PATH};
use super::{BOOT_LOOP, Spelling, setup_check, without_defaults};
use crate::base::{codec, path};
use crate::consumer::content_type::JINJA_HEADER;
use crate::model::machine::{FILE_MODE, File, Machine, Part, Phase, UNIT_FOLDER, Unit, User};
use crate::model::setup::{self, SPECIAL_BITS};
use crate::model::target::{Format, Target};
use crate::syntax::yaml::emit::{self, Layout};

/// Ends each `runcmd` entry whose failure must stop the rest and show in cloud-init's status.
pub(crate) const OR_EXIT: &str = " || exit";

/// Folders that every image has. From 23.1 on, cloud-init gives a missing parent to the file's
/// owner, where the other formats leave it to root.
const STANDARD_FOLDERS: &[&str] = &[
    "/etc",
    "/etc/default",
    "/opt",
    "/srv",
    "/tmp",
    "/run",
    "/var/lib",
    "/var/log",
    "/usr/local/bin",
];

/// ucc's own cloud-config, before it is written out.
#[derive(Default)]
pub(crate) struct Config {
    pub users: Option<Vec<Json>>,
    pub boot_commands: Vec<Json>,
    pub files: Vec<Json>,
    pub commands: Vec<String>,
    pub jinja: bool,
}

impl Config {
    pub fn of(machine: &Machine, target: &Target) -> Self {
        let mut config = Self { jinja: machine.jinja, ..Self::default() };
        if !machine.users.is_empty() || machine.drops_default_user {
            let default = (!machine.drops_default_user).then(|| json!("default"));
            let users = machine.users.iter().map(|entry| user(entry, target));
            config.users = Some(default.into_iter().chain(users).collect());
        }
        config.boot_commands.extend(boot_command(machine).map(Json::from));
        if setup_check::covers_boot_commands(machine) {
            config.boot_commands.push(setup_check::RECORD_BOOT.into());
        }

        let earlier: Vec<&Part> =
            machine.parts.iter().filter(|part| part.phase == Phase::Before).collect();
        // cloud-init records the failure of a deferred file too late for the runner, so with a
        // runner commands do that work instead. But commands run too late for a `before` part.
        let can_defer =
            target.os.has_cloud_init(21, 4) && (!machine.has_runner() || !earlier.is_empty());
        let mut written = Vec::new();
        let mut commands: Vec<String> = machine.directories.iter().map(setup::directory).collect();
        let mut appends = Vec::new();
        for file in &machine.files {
            let (as_written, is_deferred, finish) = delivery(file, machine, can_defer);
            config.files.push(entry(&as_written, is_deferred));
            written.push(as_written);
            // Appends come last, so that a setup script that fails and runs again appends only
            // once.
            let is_last = file.append && machine.has_runner();
            (if is_last { &mut appends } else { &mut commands }).extend(finish);
        }
        commands.extend(machine.links.iter().flat_map(setup::link).chain(appends));
        let unit_files = machine.units.iter().flat_map(Unit::files);
        config.files.extend(unit_files.map(|file| entry(&file, false)));

        let Some(runner) = runner::runner(machine, target) else {
            config.commands = commands.into_iter().map(|command| command + OR_EXIT).collect();
            let states = Vec::from_iter(machine.units.iter().flat_map(setup::unit_commands));
            // `systemctl enable` reloads by itself.
            if states.is_empty() && !machine.units.is_empty() {
                config.commands.push("systemctl daemon-reload".into());
            }
            config.commands.extend(states);
            return config;
        };
        // First, since cloud-init skips the files after one that fails.
        let own = [runner.script].into_iter().chain(runner.unit.files());
        config.files.splice(0..0, own.map(|file| entry(&file, false)));
        let commands = [setup_check::of_cloud_init(machine, &written), commands].concat();
        config.files.push(entry(&setup_check::script(&commands, Format::CloudConfig), false));
        let writes_files = |part: &&Part| part.content.contains("write_files");
        let (before, after) = runner_commands(&runner.unit.name, earlier.iter().any(writes_files));
        let units = machine.units.iter().filter(|unit| unit.name != runner.unit.name);
        config.commands =
            before.into_iter().chain(units.flat_map(setup::unit_commands)).chain(after).collect();
        config
    }

    /// Whether it would do nothing at all.
    pub fn is_empty(&self) -> bool {
        self.users.is_none()
            && self.boot_commands.is_empty()
            && self.files.is_empty()
            && self.commands.is_empty()
    }

    pub fn text(&self, spelling: Spelling) -> String {
        let mut document = without_defaults(json!({
            "bootcmd": self.boot_commands,
            "write_files": self.files,
            "runcmd": self.commands,
        }));
        // An empty list is what removes the default user.
        if let (Some(users), Json::Object(keys)) = (&self.users, &mut document) {
            keys.shift_insert(0, "users".into(), json!(users));
        }
        let mut head = String::new();
        if self.jinja {
            shield(&mut document);
            head = format!("{JINJA_HEADER}\n");
        }
        // jinja would not undo a YAML escape inside a tag, so a template is not escaped to ASCII.
        let layout = Layout { ascii: !self.jinja, jinja: self.jinja, inline_lists: false };
        let body = match spelling {
            Spelling::OneLine if !self.jinja => emit::one_line_document(&document),
            _ => emit::document(&document, layout),
        };
        format!("{head}#cloud-config\n{body}")
    }
}

/// The `runcmd` entries that go before and after those of the units, and start the runner `unit`.
/// That unit `may_be_missing` if an earlier part has files: cloud-init skips all files after one
/// that fails.
pub(crate) fn runner_commands(unit: &str, may_be_missing: bool) -> (Vec<String>, Vec<String>) {
    let if_missing = format!(
        "[ -e {UNIT_FOLDER}/{unit} ] || {{ mkdir -p /var/lib/ucc /var/log/ucc; \
         grep Error: /var/log/cloud-init.log >>{LOG_PATH}; \
         echo failed setup 1 | tee -a {LOG_PATH} >{STATUS_PATH}; exit 1; }}"
    );
    let mut before = Vec::from_iter(may_be_missing.then_some(if_missing));
    before.push(format!("systemctl stop {unit}"));
    before.push(format!("true >{STATUS_PATH}{OR_EXIT}"));
    before.push(format!("bash {}", setup_check::SCRIPT_PATH));
    (before, vec![format!("systemctl enable --now {unit}{OR_EXIT}")])
}

/// The words of the one command that runs a machine's boot commands, if it has any.
fn boot_command(machine: &Machine) -> Option<Vec<&str>> {
    if machine.boot_commands.is_empty() {
        return None;
    }
    let options = if machine.boot_allows_failure { "-c" } else { "-ec" };
    let commands = machine.boot_commands.iter().map(|command| command.as_str());
    Some(["bash", options, BOOT_LOOP, "bootCommands"].into_iter().chain(commands).collect())
}

/// Returns `file` as cloud-init is to write it, whether it is deferred until the users exist, and
/// the commands that complete it.
fn delivery(file: &File, machine: &Machine, can_defer: bool) -> (File, bool, Vec<String>) {
    // Written before its user exists, a file would leave that user a home that is root's.
    let is_in_home = path::is_within(&file.path, "/home")
        || machine
            .users
            .iter()
            .any(|it| *it.name != "root" && path::is_within(&file.path, &it.home()));
    if is_in_home && !can_defer {
        let staged = setup::staged(file, &machine.directories);
        let commands = setup::copy_into_place(&staged.path, file);
        return (staged, false, commands);
    }

    let parent = path::ancestors(&file.path).next().unwrap_or("/etc");
    let has_parent = STANDARD_FOLDERS.contains(&parent)
        || machine.users.iter().any(|user| user.home() == parent && !user.system);
    let is_id = |name: &str| name.parse::<u32>().is_ok();
    let is_by_name = !is_id(&file.owner.user) && !is_id(&file.owner.group);
    let (mut written, mut commands) = (file.clone(), Vec::new());
    if !(file.owner.is_root() || can_defer && has_parent && is_by_name) {
        commands.push(setup::chown(&file.path, &std::mem::take(&mut written.owner.value)));
    }
    if *file.mode & SPECIAL_BITS != 0 || *file.mode == 0 {
        commands.push(setup::chmod(&file.path, *file.mode));
    }
    if machine.has_runner() {
        // The file may be root's until the setup script has run.
        written.mode.value &= !SPECIAL_BITS;
    }
    let is_deferred = is_in_home || !written.owner.is_root();
    (written, is_deferred, commands)
}

/// A `write_files` entry.
fn entry(file: &File, is_deferred: bool) -> Json {
    let text = file.text().filter(|_| !file.literal);
    // cloud-init takes a mode of 0 for none, and so would leave the file readable for a while.
    let mode = Some(*file.mode)
        .filter(|mode| *mode != FILE_MODE)
        .map(|mode| if mode == 0 { 0o400 } else { mode });
    without_defaults(json!({
        "path": *file.path,
        "permissions": mode.map(|mode| format!("{mode:04o}")),
        "append": file.append,
        "encoding": text.is_none().then_some("b64"),
        "content": text.map_or_else(|| codec::base64(&file.content), str::to_owned),
        "owner": (!file.owner.is_root()).then(|| file.owner.to_string()),
        "defer": is_deferred,
    }))
}

fn user(user: &User, target: &Target) -> Json {
    let sudo: Vec<&str> = user.sudo.iter().map(|rule| rule.as_str()).collect();
    // cloud-init ignores a numeric `uid` before 22.2, and deprecates a quoted one from then on.
    let uid = user.uid.map(|uid| {
        if target.os.has_cloud_init(22, 2) { json!(uid) } else { json!(uid.to_string()) }
    });
    let mut entry = without_defaults(json!({
        "name": *user.name,
        "gecos": user.gecos,
        "homedir": user.home,
        "shell": user.shell,
        "uid": uid,
        "system": user.system,
        "primary_group": user.primary_group,
        "groups": user.groups,
        "hashed_passwd": user.password_hash.as_deref(),
        "sudo": if let [rule] = sudo[..] { json!(rule) } else { json!(sudo) },
        "ssh_authorized_keys": user.ssh_keys.iter().map(|key| key.as_str()).collect::<Vec<_>>(),
    }));
    if user.unlocked {
        entry["lock_passwd"] = false.into();
    }
    entry
}

/// Shields every text of `value` from jinja.
fn shield(value: &mut Json) {
    match value {
        Json::String(text) => *text = crate::syntax::jinja::shield(text),
        Json::Array(items) => items.iter_mut().for_each(shield),
        Json::Object(map) => map.values_mut().for_each(shield),
        _ => {}
    }
}
