//! What the validator lets through, and Ignition then fails on or gets wrong.

use std::collections::{BTreeMap, BTreeSet};

use sha2::{Digest, Sha256, Sha512};

use crate::base::codec::Budget;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::path;
use crate::check::excerpt::has_placeholder;
use crate::check::files::implausible;
use crate::check::{unexpanded, users};
use crate::consumer;
use crate::consumer::ignition::keys;
use crate::consumer::ignition::validate::{self, items};
use crate::model::target::System;
use crate::syntax::schema::Text;
use crate::syntax::yaml::Node;

const KERNEL_MOUNTS: [&str; 3] = ["/proc", "/sys", "/dev"];

/// Reports what the validator has `found`, and then what else is wrong with `config`, which is
/// merged from `sources`. No place gets an error from both.
pub(super) fn check(
    config: &Node,
    sources: &[Node],
    os: Option<&System>,
    mut found: Vec<Diagnostic>,
    cx: &mut Context,
) {
    let refused = found.iter().filter(|it| it.severity == Severity::Error);
    let refused: BTreeSet<_> = refused.map(|it| it.span).collect();
    let mut more = resources_and_paths(config, sources, os);
    homes(config, &mut more);
    accounts(config, os, &mut more);
    let names = items(config, "systemd.units").iter().filter_map(|unit| text(unit, "name"));
    more.extend(names.filter(|name| name.contains([' ', '/'])).map(|name| {
        let message = format!("`{name}` is not a name that systemd reads");
        Diagnostic::error(Code::INVALID_VALUE, name.span, message).help("use no space or `/`")
    }));
    found.extend(more.into_iter().filter(|it| !refused.contains(&it.span)));
    found.into_iter().for_each(|finding| cx.report(finding));
}

/// The part of [`check`] that holds for a fragment too, whose users may be in another config.
pub(super) fn resources_and_paths(
    config: &Node,
    sources: &[Node],
    os: Option<&System>,
) -> Vec<Diagnostic> {
    let (mut found, mut budget) = (Vec::new(), Budget::default());
    for source in sources {
        found.extend(too_new(source, os));
        found.extend(validate::resources(source).filter_map(|it| data(it, &mut budget)));
        found.extend(special_bits(source));
    }
    paths(config, os, &mut found);
    found
}

fn text(item: &Node, path: &str) -> Option<Text> {
    item.at(path)?.spanned()
}

fn too_new(config: &Node, os: Option<&System>) -> Option<Diagnostic> {
    let (version, os) = (text(config, "ignition.version")?, os?);
    let newest =
        os.ignition.filter(|it| keys::minor(&version).is_some_and(|own| it.minor < own.into()))?;
    let message = format!("the Ignition of `{}` may read no spec after {newest}", os.name);
    let help = "use that spec, or allow this if your image has a newer release";
    Some(Diagnostic::warning(Code::STOCK_IMAGE, version.span, message).help(help))
}

/// Data that the config holds itself can be unpacked and hashed here.
fn data(resource: &Node, budget: &mut Budget) -> Option<Diagnostic> {
    let source = text(resource, "source")?;
    if !source.starts_with("data:") {
        return unexpanded::in_text(&source, "Ignition");
    }
    let bytes = match consumer::resource(resource, budget) {
        Ok(bytes) => bytes?.value,
        Err(reason) if reason.span != source.span || budget.is_exceeded() => return None,
        Err(reason) => {
            let message = format!("Ignition cannot read this data: {reason}");
            let error = Diagnostic::error(Code::BAD_ENCODED_CONTENT, source.span, message);
            return Some(error.help("encode it again, and say `compression` only for gzip"));
        }
    };
    let hash = text(resource, "verification.hash")?;
    let (stated, actual) = match hash.split_once('-')? {
        ("sha256", digits) => (digits, hex::encode(Sha256::digest(bytes))),
        (_, digits) => (digits, hex::encode(Sha512::digest(bytes))),
    };
    let error =
        Diagnostic::error(Code::IGNITION_REFUSES, hash.span, "the data does not have this hash");
    (!stated.eq_ignore_ascii_case(&actual))
        .then(|| error.help("hash the bytes after decompression, or remove `verification`"))
}

fn special_bits(config: &Node) -> impl Iterator<Item = Diagnostic> {
    let are_dropped = config.text_at("ignition.version").and_then(keys::minor) < Some(6);
    let lists = [("storage.files", false), ("storage.directories", true)];
    let modes = lists.into_iter().filter(move |_| are_dropped).flat_map(|(list, is_directory)| {
        items(config, list).iter().filter_map(move |it| Some((text(it, "mode")?, is_directory)))
    });
    modes.filter_map(|(mode, is_directory)| {
        let bits = mode.parse().ok().filter(|bits| bits & 0o7000 != 0)?;
        let message = "before spec 3.6.0, Ignition drops setuid, setgid and the sticky bit";
        let warning = Diagnostic::warning(Code::IMPLAUSIBLE_MODE, mode.span, message);
        Some(
            implausible(bits, is_directory, mode.span)
                .unwrap_or(warning.help("`chmod` it from a unit")),
        )
    })
}

fn paths(config: &Node, os: Option<&System>, found: &mut Vec<Diagnostic>) {
    let placed = |list| items(config, list).iter().filter_map(|it| Some((text(it, "path")?, it)));
    let files: BTreeMap<_, _> =
        placed("storage.files").map(|(it, _)| (it.value, it.span)).collect();
    let mounts: Vec<_> = placed("storage.filesystems").map(|(path, _)| path).collect();
    let systems = || System::all().iter().filter(|os| !os.read_only.is_empty());
    let holds = |test: &dyn Fn(&System) -> bool| os.map_or_else(|| systems().all(test), test);
    for (path, item) in
        ["storage.files", "storage.directories", "storage.links"].into_iter().flat_map(placed)
    {
        let finding = |severity, code, error: &str| {
            Diagnostic::new(severity, code, path.span, format!("`{path}` {error}"))
        };
        // An image with Ignition added, such as Ubuntu, can write there.
        let if_known = if os.is_some() { Severity::Error } else { Severity::Warning };
        let is_mounted = mounts.iter().any(|point| path::is_within(&path, point));
        let is_replaced = item.at("contents.source").or(item.get("target")).is_some();
        let must_be_new = is_replaced && item.text_at("overwrite") != Some("true") && !is_mounted;
        found.push(if let Some(file) = path::ancestors(&path).find_map(|it| files.get(it)) {
            finding(Severity::Error, Code::PATH_CONFLICT, "lies below a file")
                .related(*file, "this is not a directory")
                .help("move one of the two")
        } else if !is_mounted && holds(&|os| os.read_only_folder(&path).is_some()) {
            finding(if_known, Code::READ_ONLY_PATH, "is read-only on Flatcar and Fedora CoreOS")
                .help("put programs in `/opt/bin`, and settings in `/etc`")
        } else if let Some(folder) =
            os.and_then(|os| os.impossible_folder(&path)).filter(|_| !is_mounted)
        {
            let error = format!("needs the folder `/{folder}`, and this system's `/` is read-only");
            finding(Severity::Warning, Code::READ_ONLY_PATH, &error)
                .help(format!("use `/var{path}`"))
        } else if path::is_volatile(&path)
            || KERNEL_MOUNTS.iter().any(|it| path::is_within(&path, it))
        {
            let error = "is hidden by a later mount, even on the first boot";
            finding(Severity::Warning, Code::LOST_AT_REBOOT, error)
                .help("write it below `/etc` or `/var`, or use tmpfiles.d or sysctl.d")
        } else if must_be_new && holds(&|os| os.has_file(&path)) {
            let error = "is in the image already, so Ignition stops the boot";
            finding(Severity::Error, Code::IGNITION_REFUSES, error).help("set `overwrite` to true")
        } else {
            continue;
        });
    }
}

/// Ignition makes each missing folder for root, also above a file that it gives to a user.
fn homes(config: &Node, found: &mut Vec<Diagnostic>) {
    let lists =
        ["storage.directories", "storage.files", "storage.links"].map(|it| items(config, it));
    let mut covered: BTreeSet<_> = lists[0].iter().filter_map(|it| it.text_at("path")).collect();
    for item in lists.into_iter().flatten() {
        let Some((path, user)) = item.get("path").zip(item.text_at("user.name")) else { continue };
        let is_below_home = |folder: &&str| {
            let rest = folder.trim_start_matches("/var").strip_prefix("/home/");
            rest.and_then(|it| it.split_once('/')).is_some_and(|it| it.0 == user && it.1 != ".ssh")
        };
        let folders = path::ancestors(path.as_str().unwrap_or_default()).filter(is_below_home);
        if let Some(folder) = folders.filter(|folder| covered.insert(folder)).last() {
            let message =
                format!("Ignition makes `{folder}` for root, so `{user}` cannot write there");
            let warning = Diagnostic::warning(Code::HOME_LEFT_TO_ROOT, path.span, message);
            found.push(
                warning.help("list each folder below the home in `directories`, with its owner"),
            );
        }
    }
}

fn accounts(config: &Node, os: Option<&System>, found: &mut Vec<Diagnostic>) {
    let listed =
        |list| items(config, list).iter().filter(|it| it.text_at("shouldExist") != Some("false"));
    let groups: BTreeSet<_> = listed("passwd.groups").filter_map(|it| it.text_at("name")).collect();
    let mut known = groups.clone();
    known.extend(listed("passwd.users").filter_map(|user| user.text_at("name")));
    let has_more = !items(config, "ignition.config.merge").is_empty();
    for user in listed("passwd.users") {
        let Some(name) = text(user, "name") else {
            let error =
                Diagnostic::error(Code::ACCOUNT_REFUSED, user.span, "this user has no name");
            found.push(error.help("add `name`"));
            continue;
        };
        found.extend(users::refused_name(&name));
        let has_own_group =
            user.get("primaryGroup").is_none() && user.text_at("noUserGroup") != Some("true");
        if has_own_group && groups.contains(name.as_str()) && !users::is_stock_account(&name, os) {
            let message = format!("`useradd` refuses `{name}`: a group of that name is made first");
            let error = Diagnostic::error(Code::ACCOUNT_REFUSED, name.span, message);
            found.push(error.help("make that group the user's primary one"));
        }
        let wanted = items(user, "groups").iter().chain(user.get("primaryGroup"));
        for group in wanted.filter_map(Node::spanned).filter(|_| !has_more) {
            let is_known = known.contains(group.as_str()) || users::is_stock_account(&group, os);
            if !is_known && group.parse::<u32>().is_err() && !has_placeholder(&group) {
                let message = format!("nothing here creates the group `{group}`");
                found.push(
                    Diagnostic::warning(Code::ACCOUNT_REFUSED, group.span, message)
                        .note("unless the image has it, `useradd` fails and the boot stops")
                        .help("add it to `passwd.groups`"),
                );
            }
        }
    }
}
