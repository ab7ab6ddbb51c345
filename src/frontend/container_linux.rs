//! Container Linux Config, which Cluster API takes as `additionalConfig`, translated to Ignition 3.

use super::dialect::{self, Dialect, data_url};
use super::tree::{flag, items, items_mut, map, str_at, take, text};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::syntax::schema::{self, Text};
use crate::syntax::yaml::{self, Node};

/// Every Flatcar that reads Ignition 3 reads this version.
const VERSION: &str = "3.3.0";
/// The names that may stand for a partition type, each with its GUID.
const PARTITION_TYPES: [(&str, &str); 4] = [
    ("linux_filesystem_data", "0fc63daf-8483-4772-8e79-3d69d8477de4"),
    ("swap_partition", "0657fd6d-a4ab-43c4-84e5-0933c84b4f4f"),
    ("raid_partition", "a19d880f-05fc-4d3b-a006-743f0f84911e"),
    ("raid_containing_root", "be9067b9-ea49-4f15-b4f6-f36f8c9e1818"),
];
const UPDATE_SETTINGS: [(&str, &str); 5] = [
    ("update.group", "GROUP"),
    ("update.server", "SERVER"),
    ("locksmith.rebootStrategy", "REBOOT_STRATEGY"),
    ("locksmith.windowStart", "LOCKSMITHD_REBOOT_WINDOW_START"),
    ("locksmith.windowLength", "LOCKSMITHD_REBOOT_WINDOW_LENGTH"),
];

pub(crate) fn to_ignition(source: &Text, is_strict: bool, cx: &mut Context) -> Option<Node> {
    let file = cx.sources.embed(source.span, source);
    let document = yaml::document(cx, file)?;
    if let Some(variant) = document.entry("variant") {
        let message = "this is a Butane config, and Cluster API reads Container Linux Config";
        let error = Diagnostic::error(Code::UNKNOWN_KEY, variant.key.span, message);
        return cx.fail(error.help("remove `variant` and `version`, and use that format's keys"));
    }
    let mut config = Dialect::ContainerLinux { is_strict }.read(&document, cx)?;

    for kind in ["storage.files", "storage.directories", "storage.links"] {
        items_mut(&mut config, kind).iter_mut().for_each(|entry| place_on_root(entry, cx));
    }
    items_mut(&mut config, "storage.files").iter_mut().for_each(|entry| convert_file(entry, cx));
    for disk in items_mut(&mut config, "storage.disks") {
        items_mut(disk, "partitions").iter_mut().for_each(|entry| convert_partition(entry, cx));
    }
    for filesystem in items_mut(&mut config, "storage.filesystems") {
        *filesystem = filesystem.remove("mount").unwrap_or_else(|| map(filesystem.span, []));
    }
    for unit in items_mut(&mut config, "systemd.units") {
        // Ignition 2 does nothing for `mask: false`, and Ignition 3 unmasks.
        if unit.text_at("mask") == Some("false") {
            unit.remove("mask");
        }
        let enable = unit.remove("enable").filter(|it| it.as_str() == Some("true"));
        if let Some(enable) = enable.filter(|_| unit.get("enabled").is_none()) {
            unit.set("enabled", enable);
        }
    }
    let appended = take(&mut config, "ignition.config.append");
    config.extend("ignition.config.merge", appended.iter().flat_map(Node::items).cloned());
    for references in ["ignition.config.merge", "ignition.security.tls.certificateAuthorities"] {
        items_mut(&mut config, references).iter_mut().for_each(join_hash);
    }
    let files: Vec<_> = network_files(&config).chain(update_file(&config)).collect();
    config.extend("storage.files", files);
    for sugar in ["networkd", "update", "locksmith"] {
        config.remove(sugar);
    }
    dialect::set_version(&mut config, VERSION, source.span);
    Some(config)
}

/// Ignition 3 knows only paths below the root.
fn place_on_root(entry: &mut Node, cx: &mut Context) {
    if let Some(name) = entry.remove("filesystem").filter(|name| name.as_str() != Some("root")) {
        let message = "ucc writes files only to the file system `root`";
        let error = Diagnostic::error(Code::NOT_CARRIED_OVER, name.span, message);
        cx.report(error.help("mount that file system, and give the path below its mount point"));
    }
}

fn convert_file(file: &mut Node, cx: &mut Context) {
    let supplied = file.remove("contents").unwrap_or_else(|| map(file.span, []));
    let mut contents = match supplied.get("remote") {
        Some(remote) => {
            let keys = [("source", "url"), ("compression", "compression")];
            let keys = keys.into_iter().chain([("verification", "verification")]);
            map(remote.span, keys.map(|(new, old)| (new, remote.get(old).cloned())))
        }
        None => {
            let inline = supplied.get("inline");
            let bytes = inline.and_then(|inline| dialect::inline_bytes(inline, cx));
            let span = inline.map_or(file.span, |inline| inline.span);
            map(span, [("source", Some(data_url(&bytes.unwrap_or_default(), span)))])
        }
    };
    join_hash(&mut contents);
    if file.remove("append").is_some_and(|append| append.as_str() == Some("true")) {
        file.remove("overwrite");
        return file.set("append", Node::list([contents], supplied.span));
    }
    file.set("contents", contents);
    // Ignition 2 replaces a file unless it is told otherwise, and Ignition 3 does not.
    file.fill("overwrite", Node::plain(true, file.span));
}

/// Rewrites `{function, sum}` as Ignition 3's `FUNCTION-SUM`.
fn join_hash(resource: &mut Node) {
    if let Some(hash) = resource.at_mut("verification.hash") {
        let [function, sum] = ["function", "sum"].map(|key| str_at(hash, key).unwrap_or_default());
        *hash = Node::text(format!("{function}-{sum}"), hash.span);
    }
}

fn convert_partition(partition: &mut Node, cx: &mut Context) {
    for (old, new) in [("size", "sizeMiB"), ("start", "startMiB")] {
        let Some(size) = partition.remove(old) else { continue };
        let help = "write it as in `512MiB` or `10GiB`";
        if let Some(count) = schema::parsed(&size, "a whole number of MiB", help, cx, mebibytes) {
            partition.set(new, Node::plain(count, size.span));
        }
    }
    let named =
        PARTITION_TYPES.iter().find(|(name, _)| str_at(partition, "typeGuid") == Some(name));
    if let Some((_, guid)) = named {
        partition.set("typeGuid", Node::text(*guid, partition.span));
    }
}

/// `GB` and `GiB` are both a power of two here.
fn mebibytes(size: &str) -> Option<u64> {
    let (count, unit) = size.split_at(size.find(char::is_alphabetic).unwrap_or(size.len()));
    let unit = unit.trim_end_matches(['B', 'i']);
    let power = ["", "K", "M", "G", "T"].iter().position(|known| *known == unit)?;
    let bytes = count.trim().parse::<u64>().ok()?.checked_mul(1 << (10 * power))?;
    bytes.is_multiple_of(1 << 20).then_some(bytes >> 20)
}

fn file(path: String, content: &str, span: Span) -> Node {
    let contents = map(span, [("source", Some(data_url(content.as_bytes(), span)))]);
    map(
        span,
        [("path", text(path, span)), ("overwrite", flag(true, span)), ("contents", Some(contents))],
    )
}

fn network_files(config: &Node) -> impl Iterator<Item = Node> {
    let of = |path: String, entry: &Node| {
        let contents = entry.get("contents")?;
        Some(file(format!("/etc/systemd/network/{path}"), contents.as_str()?, contents.span))
    };
    items(config, "networkd.units").flat_map(move |unit| {
        let name = |entry| str_at(entry, "name").unwrap_or_default();
        let dropins = items(unit, "dropins")
            .filter_map(move |dropin| of(format!("{}.d/{}", name(unit), name(dropin)), dropin));
        of(name(unit).to_owned(), unit).into_iter().chain(dropins)
    })
}

fn update_file(config: &Node) -> Option<Node> {
    let span = config.get("update").or(config.get("locksmith"))?.span;
    let line = |(path, name): &(&str, &str)| {
        let value = str_at(config, path)?;
        Some(format!("{name}={}\n", crate::syntax::shell::quote(value)))
    };
    let content: String = UPDATE_SETTINGS.iter().filter_map(line).collect();
    Some(file("/etc/flatcar/update.conf".into(), &content, span))
}
