//! Extra parts where no cloud-init will run them: they become the spec's own keys.

use super::cloud_config::{self, DECODED_KEYS, PORTABLE_KEYS};
use super::dialect::Dialect;
use super::portable::{self, Replacements};
use super::tree::{flag, list, map, text};
use super::{from_machine, ignition};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, nearest, quoted_list};
use crate::base::source::Span;
use crate::consumer;
use crate::consumer::LossKind;
use crate::consumer::content_type as kind;
use crate::model::machine::{Part, Phase};
use crate::model::spec::{self, Spec};
use crate::model::target::{Format, Target};
use crate::syntax::schema::{FromYaml, Text};
use crate::syntax::shell;
use crate::syntax::yaml::{self, Node};

/// Where the scripts go. Each keeps its own interpreter, and shares no state with the steps.
const SCRIPT_FOLDER: &str = "/var/lib/ucc-parts";

/// Turns the extra parts that the format cannot carry into the spec's own keys.
/// A part that stays in `additional_user_data` is checked by `plan`.
pub(crate) fn absorb_parts(spec: &mut Spec, parts: Vec<Part>, target: &Target, cx: &mut Context) {
    spec.additional_user_data.clear();
    let own_steps = std::mem::take(&mut spec.pre_kubeadm_commands);
    for part in parts {
        let tree = match part.content_type.as_str() {
            kind::SCRIPT | kind::PER_INSTANCE | kind::PER_ONCE => script(&part),
            kind::PER_BOOT => per_boot_script(&part),
            kind::BOOTHOOK => boothook(&part, cx),
            kind::CLOUD_CONFIG => config(&part, target, cx),
            kind::IGNITION => fragment(&part, target.format, cx),
            _ => {
                let (span, Part { name, content_type, content, .. }) = (part.name.span, part);
                let entry = spec::Part { name, content_type, span, ..spec::Part::default() };
                spec.additional_user_data.push(spec::Part { content: Some(content), ..entry });
                continue;
            }
        };
        if let Some(addition) = tree.and_then(|tree| Spec::read(&tree, cx)) {
            add(spec, addition, cx);
        }
    }
    spec.pre_kubeadm_commands.extend(own_steps);
}

/// The part's name, made safe for a path, a unit's name or the log.
fn short_name(part: &Part) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    let name = part.name.replace(|c| !is_plain(c), "-");
    let name = &name[..name.len().min(48)];
    match name == *part.name && !name.starts_with(['.', '-', '_']) {
        true => name.to_owned(),
        false => format!("part-{name}-{}", &crate::base::codec::sha256(part.name.as_bytes())[..6]),
    }
}

fn steps_key(part: &Part) -> &'static str {
    match part.phase {
        Phase::Before => "preKubeadmCommands",
        Phase::After => "postKubeadmCommands",
    }
}

fn step(part: &Part, run: &str, span: Span, allows_failure: bool) -> (&'static str, Option<Node>) {
    let keys = [
        ("name", text(short_name(part), part.name.span)),
        ("run", text(run, span)),
        ("allowFailure", flag(allows_failure, span)),
    ];
    (steps_key(part), list(span, [map(part.name.span, keys)]))
}

/// The path of the part's script on the node, and the `files` that put it there.
fn script_file(part: &Part) -> (String, (&'static str, Option<Node>)) {
    let (path, span) = (format!("{SCRIPT_FOLDER}/{}", short_name(part)), part.name.span);
    let keys = [
        ("path", text(&path, span)),
        ("permissions", text("0700", span)),
        ("content", from_machine::node(&part.content)),
    ];
    (path, ("files", list(span, [map(span, keys)])))
}

fn script(part: &Part) -> Option<Node> {
    let (path, files) = script_file(part);
    Some(map(part.name.span, [files, step(part, &path, part.name.span, false)]))
}

fn per_boot_script(part: &Part) -> Option<Node> {
    let ((path, files), span) = (script_file(part), part.name.span);
    let content = format!(
        "[Unit]\nWants=network-online.target\nAfter=network-online.target\n\
         [Service]\nType=oneshot\nExecStart={path}\n[Install]\nWantedBy=multi-user.target\n"
    );
    let unit = [
        ("name", text(format!("ucc-{}.service", short_name(part)), span)),
        ("enabled", flag(true, span)),
        ("content", text(content, span)),
    ];
    Some(map(span, [files, ("units", list(span, [map(span, unit)]))]))
}

/// `commands` as cloud-init runs them: in a shell of their own, which a failure does not stop.
fn in_subshell<'a>(commands: impl Iterator<Item = &'a str>) -> String {
    format!("(\nset +e\n{}\n)", commands.collect::<Vec<_>>().join("\n"))
}

fn boothook(part: &Part, cx: &mut Context) -> Option<Node> {
    let body = part.content.strip_prefix("#cloud-boothook").unwrap_or(&part.content).trim();
    if body.starts_with("#!") && !shell::is_script(body) {
        let message = "without cloud-init, a boothook must be a shell script";
        let error = Diagnostic::error(Code::NOT_PORTABLE, part.content.span, message);
        return cx.fail(error.help("make it a `text/x-shellscript-per-boot` part"));
    }
    let command = text(in_subshell([body].into_iter()) + " || true", part.content.span);
    Some(map(part.name.span, [("bootCommands", list(part.name.span, command))]))
}

fn config(part: &Part, target: &Target, cx: &mut Context) -> Option<Node> {
    let config = part.config.exact()?;
    if config.as_map().is_none() && !config.is_null() {
        return crate::syntax::schema::wrong_type(config, "a map", "write `key: value` lines", cx);
    }
    let (name, files, steps) = (short_name(part), Vec::new(), Vec::new());
    let mut replacements = Replacements { target, name, folder: SCRIPT_FOLDER, files, steps };
    let config = &portable::rewrite(config, &mut replacements, cx);
    let consumer::Piece { machine, leftovers, losses } = consumer::cloud_config(config);
    let mut tree = from_machine::resources(&machine, config.span);
    tree.extend("files", replacements.files);
    tree.extend(steps_key(part), replacements.steps);
    let span_of = |key| config.get(key).map_or(config.span, |list| list.span);
    if !machine.boot_commands.is_empty() {
        let commands = in_subshell(machine.boot_commands.iter().map(|it| it.as_str()));
        tree.extend("bootCommands", text(commands + " || true", span_of("bootcmd")));
    }
    if let Some(reboot) = machine.steps.iter().find(|step| step.text().is_none()) {
        let message = "a part cannot reboot the node in the middle of the steps";
        let error = Diagnostic::error(Code::NOT_PORTABLE, reboot.name.span, message);
        cx.report(error.help("remove it, and add the step `{reboot: true}` to the spec"));
    }
    if !machine.steps.is_empty() {
        let commands = machine.steps.iter().filter_map(|step| Some(step.text()?.as_str()));
        let (key, steps) = step(part, &in_subshell(commands), span_of("runcmd"), true);
        tree.extend(key, steps?.items().iter().cloned());
    }

    let errors: Vec<_> = losses.iter().filter(|it| it.kind == LossKind::ModuleFails).collect();
    for error in &errors {
        cx.report(
            Diagnostic::error(Code::INVALID_VALUE, error.span, &error.message).help(&error.help),
        );
    }
    for reason in
        leftovers.reasons.iter().filter(|it| errors.iter().all(|error| error.span != it.span))
    {
        let message = format!("this needs cloud-init: {reason}");
        let error = Diagnostic::error(Code::NOT_PORTABLE, reason.span, message);
        cx.report(error.help("remove it, or say it with the spec's own keys"));
    }
    let has_packages = config.get("packages").is_some();
    for entry in leftovers.entries.iter().filter(|it| !cloud_config::is_no_op(it, has_packages)) {
        match cloud_config::setting(entry, target.os) {
            Some((path, value)) if value.as_list().is_some() => {
                tree.extend(path, value.items().iter().cloned());
            }
            Some((key, value)) => tree.set(key, value),
            None if DECODED_KEYS.contains(&entry.key.as_str()) => {}
            None => cx.report(not_portable(&entry.key, target.format)),
        }
    }
    Some(tree)
}

fn not_portable(key: &Text, format: Format) -> Diagnostic {
    let is_known = PORTABLE_KEYS.contains(&key.as_str());
    let subject = if is_known { format!("this form of `{key}`") } else { format!("`{key}`") };
    let message = format!("{subject} needs cloud-init, and the format is {format}");
    let error = Diagnostic::error(Code::NOT_PORTABLE, key.span, message);
    match nearest(key, PORTABLE_KEYS) {
        _ if is_known => error.help("use only the settings that the spec's own key for it has"),
        near @ Some(_) => error.did_you_mean(key, near),
        None => error
            .note(format!("the portable keys are {}", quoted_list(PORTABLE_KEYS)))
            .help("remove it, or do the same with `write_files` and `runcmd`"),
    }
}

fn fragment(part: &Part, format: Format, cx: &mut Context) -> Option<Node> {
    let file = cx.sources.embed(part.content.span, &part.content);
    let config = yaml::document(cx, file)?;
    ignition::expect_version(&config, cx)?;
    let config = Dialect::Ignition.read(&config, cx)?;
    ignition::validate(&config, &part.name, cx);
    Some(ignition::to_spec(&config, &part.name, format, cx))
}

/// Adds a part's keys to `spec`. What clashes with the spec's own is left for `plan` to refuse.
fn add(spec: &mut Spec, addition: Spec, cx: &mut Context) {
    addition.users.into_iter().for_each(|user| add_user(&mut spec.users, user));
    addition.units.into_iter().for_each(|unit| add_unit(&mut spec.units, unit));
    spec.files.extend(addition.files);
    spec.directories.extend(addition.directories);
    spec.links.extend(addition.links);
    spec.packages.extend(addition.packages);
    spec.package_upgrade = spec.package_upgrade.or(addition.package_upgrade);
    spec.ca_certs.extend(addition.ca_certs);
    spec.mounts.extend(addition.mounts);
    spec.boot_commands.extend(addition.boot_commands);
    spec.pre_kubeadm_commands.extend(addition.pre_kubeadm_commands);
    spec.post_kubeadm_commands.extend(addition.post_kubeadm_commands);
    spec.additional_user_data.extend(addition.additional_user_data);
    if let Some(more) = addition.disk_setup {
        let setup = spec.disk_setup.get_or_insert_default();
        setup.partitions.extend(more.partitions);
        setup.filesystems.extend(more.filesystems);
    }
    if let Some(more) = addition.ntp {
        let ntp = spec.ntp.get_or_insert_with(|| spec::Ntp { servers: Vec::new(), ..more.clone() });
        if (ntp.enabled == Some(false)) != (more.enabled == Some(false)) {
            cx.report(conflict("ntp.enabled", more.span, ntp.span));
        }
        ntp.servers.extend(more.servers);
    }
    if let Some(name) = addition.hostname {
        let first = spec.hostname.get_or_insert_with(|| name.clone());
        if *first != name {
            cx.report(conflict("hostname", name.span, first.span));
        }
    }
}

fn conflict(key: &str, again: Span, first: Span) -> Diagnostic {
    Diagnostic::error(Code::PART_CONFLICT, again, format!("this part gives `{key}` another value"))
        .related(first, "first set here")
        .help("keep one of the two")
}

/// An entry that only gives keys, groups or rules extends the user of that name.
fn add_user(users: &mut Vec<spec::User>, mut new: spec::User) {
    let only_adds = |user: &spec::User| {
        let texts = [&user.gecos, &user.passwd, &user.primary_group].iter().all(|it| it.is_none());
        let paths = user.home_dir.is_none() && user.shell.is_none() && user.passwd_from.is_none();
        let flags = [user.inactive, user.system, user.lock_password] == [None; 3];
        texts && paths && flags && user.uid.is_none()
    };
    let same = users.iter_mut().find(|old| old.name == new.name);
    let Some(old) = same.filter(|old| only_adds(old) || only_adds(&new)) else {
        return users.push(new);
    };
    if !only_adds(&new) {
        std::mem::swap(old, &mut new);
    }
    let lists = [
        (&mut old.groups, new.groups),
        (&mut old.sudo, new.sudo),
        (&mut old.ssh_authorized_keys, new.ssh_authorized_keys),
    ];
    for (list, mut more) in lists {
        more.retain(|item| !list.contains(item));
        list.extend(more);
    }
}

/// Two entries for a unit become one, unless both have content or their flags conflict.
fn add_unit(units: &mut Vec<spec::Unit>, new: spec::Unit) {
    let has_content = |unit: &spec::Unit| unit.content.is_some() || unit.content_from.is_some();
    let agrees = |old: &&mut spec::Unit| {
        !(has_content(old) && has_content(&new))
            && old.enabled.zip(new.enabled).is_none_or(|(one, other)| one == other)
            && old.mask.zip(new.mask).is_none_or(|(one, other)| one == other)
    };
    let Some(old) = units.iter_mut().find(|old| old.name == new.name).filter(agrees) else {
        return units.push(new);
    };
    old.enabled = old.enabled.or(new.enabled);
    old.mask = old.mask.or(new.mask);
    old.content = old.content.take().or(new.content);
    old.dropins.extend(new.dropins);
}
