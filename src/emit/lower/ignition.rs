//! Ignition 3.3.0, which every Flatcar that reads version 3 accepts.

use percent_encoding::{AsciiSet, CONTROLS, percent_encode};
use serde_json::{Value as Json, json};

use super::runner::STATUS_PATH;
use super::{Spelling, agentless, setup_check, without_defaults};
use crate::base::{codec, path};
use crate::model::machine::{
    Directory, FILE_MODE, File, Link, Machine, Owner, SETUP_UNIT, Unit, User, groups_of,
};
use crate::model::setup::{self, SPECIAL_BITS};
use crate::model::target::{Family, Format, Target};

pub(crate) const VERSION: &str = "3.3.0";

/// What a data URL cannot hold as it is, besides the bytes outside ASCII.
const ESCAPED: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b']')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'}')
    .add(b'|');

pub(crate) fn config(machine: &Machine, target: &Target, spelling: Spelling) -> String {
    let mut machine = agentless::with_own_files(machine, target);
    add_setup(&mut machine, target);
    if machine.has_runner() {
        // Ignition runs once for each instance, so this starts a new run on a copied disk.
        machine.files.push(File::new(STATUS_PATH, ""));
    }
    let knows_keys = matches!(target.os.family, Family::Flatcar | Family::FedoraCoreos);
    if !knows_keys && machine.users.iter().any(|user| !user.ssh_keys.is_empty()) {
        machine.files.push(sshd_dropin());
    }

    let mut users: Vec<Json> = machine.users.iter().map(user).collect();
    let removed = agentless::removed_users(&machine, &target.default_users());
    users.extend(removed.iter().map(|name| json!({"name": name, "shouldExist": false})));
    let mut groups = groups_of(&machine.users);
    groups.retain(|group| !target.os.has_group(group));
    let fragments = machine.parts.iter().map(|part| File::new("", part.content.as_bytes()));
    let fragments = fragments.map(|fragment| json!({"source": data_url(&fragment, spelling)}));
    text(&without_defaults(json!({
        "ignition": without_defaults(json!({
            "version": VERSION,
            "config": without_defaults(json!({"merge": fragments.collect::<Json>()})),
        })),
        "passwd": without_defaults(json!({
            "groups": groups.iter().map(|name| json!({"name": name})).collect::<Json>(),
            "users": users,
        })),
        "storage": without_defaults(json!({
            "directories": machine.directories.iter().map(directory).collect::<Json>(),
            "files": machine.files.iter().map(|entry| file(entry, spelling)).collect::<Json>(),
            "links": machine.links.iter().map(link).collect::<Json>(),
        })),
        "systemd": without_defaults(json!({"units": machine.units.iter().map(unit).collect::<Json>()})),
    })))
}

/// Points sshd at the SSH keys that Ignition writes, on systems whose sshd does not look there.
pub(crate) fn sshd_dropin() -> File {
    let text = "AuthorizedKeysFile .ssh/authorized_keys .ssh/authorized_keys.d/ignition\n";
    File::new("/etc/ssh/sshd_config.d/ucc.conf", text)
}

/// A config that Ignition replaces with the one that `resource` describes.
pub(crate) fn replaced_by(resource: Json) -> String {
    text(&json!({"ignition": {"version": VERSION, "config": {"replace": resource}}}))
}

/// Compact JSON in ASCII, which no channel and no normalisation of Unicode can alter.
fn text(config: &Json) -> String {
    let mut text = String::new();
    for c in config.to_string().chars() {
        if c.is_ascii() {
            text.push(c);
        } else {
            text.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        }
    }
    text + "\n"
}

/// Moves into a script what Ignition would lose: paths that later mounts hide, and special bits.
///
/// An owner that Ignition does not find stops the boot before there is a log. So where there is a
/// runner to report it, the script also sets each owner that is not certain to exist.
fn add_setup(machine: &mut Machine, target: &Target) {
    let (has_runner, users) = (machine.has_runner(), &machine.users);
    let is_made = |name: &str| {
        // Where the default user may have two names, neither is certain.
        let is_default = target.default_users() == [name] && !machine.drops_default_user;
        name.parse::<u32>().is_ok() || is_default || users.iter().any(|user| *user.name == name)
    };
    let is_uncertain = |Owner { user, group }: &Owner| {
        let has_group = is_made(group)
            || target.os.has_group(group)
            || users
                .iter()
                .any(|it| it.groups.iter().chain(&it.primary_group).any(|it| it == group));
        has_runner && !((user == "root" || is_made(user)) && has_group)
    };
    let finish = |path: &str, mode: u32, owner: &mut Owner| {
        let chown = is_uncertain(owner).then(|| setup::chown(path, &std::mem::take(owner)));
        chown.into_iter().chain((mode & SPECIAL_BITS != 0).then(|| setup::chmod(path, mode)))
    };

    let directories = machine.directories.clone();
    let is_lost = |directory: &mut Directory| path::is_volatile(&directory.path);
    let mut lines: Vec<_> =
        machine.directories.extract_if(.., is_lost).map(|it| setup::directory(&it)).collect();
    for directory in &mut machine.directories {
        lines.extend(finish(&directory.path, *directory.mode, &mut directory.owner.value));
    }
    for file in &mut machine.files {
        if path::is_volatile(&file.path) {
            let staged = setup::staged(file, &directories);
            lines.extend(setup::copy_into_place(&staged.path, file));
            *file = staged;
        } else {
            lines.extend(finish(&file.path, *file.mode, &mut file.owner.value));
        }
    }
    let links = machine.links.extract_if(.., |link| path::is_volatile(&link.path));
    lines.extend(links.flat_map(|link| setup::link(&link)));
    if !lines.is_empty() {
        machine.files.push(setup_check::script(&lines, Format::Ignition));
        machine.units.push(setup_unit());
    }
}

/// Runs that script after /tmp has been mounted and cleaned, and before any ordinary unit.
pub(crate) fn setup_unit() -> Unit {
    let script = setup_check::SCRIPT_PATH;
    let order = format!(
        "DefaultDependencies=no\nAfter=local-fs.target systemd-tmpfiles-setup.service\n\
         Before=sysinit.target\nConditionPathExists={script}\n"
    );
    agentless::oneshot(SETUP_UNIT, &order, script, "")
}

fn user(user: &User) -> Json {
    let lock = if user.unlocked { "" } else { "!" };
    without_defaults(json!({
        "name": *user.name,
        "gecos": user.gecos,
        "homeDir": user.home,
        "shell": user.shell,
        "uid": user.uid,
        "system": user.system,
        "noCreateHome": user.system,
        "primaryGroup": user.primary_group,
        "groups": user.groups,
        "passwordHash": user.password_hash.as_ref().map(|hash| format!("{lock}{hash}")),
        "sshAuthorizedKeys": user.ssh_keys.iter().map(|key| key.as_str()).collect::<Json>(),
    }))
}

fn file(file: &File, spelling: Spelling) -> Json {
    let source = json!({"source": data_url(file, spelling)});
    // Without `overwrite`, a file that exists fails the boot. An append keeps what it does not set.
    let mut entry = without_defaults(json!({
        "path": *file.path,
        "mode": Some(*file.mode & !SPECIAL_BITS).filter(|mode| *mode != FILE_MODE || file.append),
        "overwrite": !file.append,
    }));
    set_owner(&mut entry, &file.owner, file.append);
    match file.append {
        true => entry["append"] = json!([source]),
        false => entry["contents"] = source,
    }
    entry
}

/// For a compressor, text is percent-encoded, which compresses better than base64. Otherwise the
/// shorter form is used.
fn data_url(file: &File, spelling: Spelling) -> String {
    let percent = format!("data:,{}", percent_encode(&file.content, ESCAPED));
    if spelling != Spelling::Readable && file.text().is_some() {
        return percent;
    }
    let base64 = format!("data:;base64,{}", codec::base64(&file.content));
    if base64.len() < percent.len() { base64 } else { percent }
}

fn directory(directory: &Directory) -> Json {
    let mut entry = json!({"path": *directory.path, "mode": *directory.mode & !SPECIAL_BITS});
    set_owner(&mut entry, &directory.owner, true);
    entry
}

/// An entry that `may_exist` would keep its old owner, so there root is set explicitly.
fn set_owner(entry: &mut Json, owner: &Owner, may_exist: bool) {
    for (key, name) in [("user", &owner.user), ("group", &owner.group)] {
        match name.parse::<u32>() {
            Ok(id) => entry[key] = json!({"id": id}),
            Err(_) if name != "root" => entry[key] = json!({"name": name}),
            Err(_) if may_exist => entry[key] = json!({"id": 0}),
            Err(_) => {}
        }
    }
}

fn link(link: &Link) -> Json {
    json!({"path": *link.path, "overwrite": true, "target": link.target})
}

fn unit(unit: &Unit) -> Json {
    let dropins = unit.dropins.iter().map(|it| json!({"name": *it.name, "contents": *it.content}));
    let mut entry = without_defaults(json!({
        "name": *unit.name,
        "enabled": unit.enabled,
        "mask": unit.mask,
        "contents": unit.content.as_deref(),
        "dropins": dropins.collect::<Json>(),
    }));
    if unit.enabled == Some(false) {
        entry["enabled"] = false.into();
    }
    if unit.mask == Some(false) {
        entry["mask"] = false.into();
    }
    entry
}
