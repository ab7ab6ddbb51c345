//! The settings of a cloud-config that a spec has keys for.

use super::tree::{items, list, map, str_at, text};
use crate::model::target::System;
use crate::syntax::yaml::{Entry, Node, typed};

/// The portable keys that `consumer::cloud_config` decodes, and whose faults it reports.
pub(super) const DECODED_KEYS: &[&str] = PORTABLE_KEYS.split_at(4).0;

/// The keys that work without cloud-init, for messages. [`DECODED_KEYS`] come first.
pub(super) const PORTABLE_KEYS: [&str; 22] = [
    "write_files",
    "users",
    "bootcmd",
    "runcmd",
    "packages",
    "hostname",
    "timezone",
    "ssh_authorized_keys",
    "ntp",
    "ca_certs",
    "mounts",
    "disk_setup",
    "fs_setup",
    "device_aliases",
    "swap",
    "groups",
    "chpasswd",
    "password",
    "ssh_pwauth",
    "fqdn",
    "manage_etc_hosts",
    "package_upgrade",
];

// cloud-init's keys for disks, each with the spec's.
pub(super) const TABLE_KEYS: [(&str, &str); 3] =
    [("table_type", "tableType"), ("layout", "layout"), ("overwrite", "overwrite")];
pub(super) const FILESYSTEM_KEYS: [(&str, &str); 7] = [
    ("device", "device"),
    ("filesystem", "filesystem"),
    ("label", "label"),
    ("partition", "partition"),
    ("overwrite", "overwrite"),
    ("replace_fs", "replaceFS"),
    ("extra_opts", "extraOpts"),
];

/// The spec's equivalent of `entry`, as a path of keys and a value. It is `None` if the key is not
/// portable, or if the value holds more than a spec can express.
pub(crate) fn setting(entry: &Entry, os: &System) -> Option<(&'static str, Node)> {
    let (value, span) = (&entry.value, entry.value.span);
    let one = |entries| list(span, [map(span, entries)]);
    Some(match entry.key.as_str() {
        "packages" => ("packages", texts(value)?),
        "package_upgrade" if typed::to_json(value) == true => {
            ("packageUpgrade", Node::plain(true, span))
        }
        "hostname" => ("hostname", text(value.as_str()?, span)?),
        "timezone" => {
            let target = text(format!("/usr/share/zoneinfo/{}", value.as_str()?), span);
            ("links", one([("path", text("/etc/localtime", span)), ("target", target)])?)
        }
        "ssh_authorized_keys" => {
            let name = text(&os.default_user, entry.key.span);
            ("users", one([("name", name), ("sshAuthorizedKeys", Some(texts(value)?))])?)
        }
        "ntp" => ("ntp", renamed(value, &[("enabled", "enabled"), ("servers", "servers")])?),
        "ca_certs" | "ca-certs" => {
            renamed(value, &[("trusted", "trusted")])?;
            let certificate = |pem: &Node| map(pem.span, [("content", Some(pem.clone()))]);
            ("caCerts", list(span, items(value, "trusted").map(certificate))?)
        }
        "mounts" => ("mounts", each(value.items(), mount, value)?),
        "disk_setup" => ("diskSetup.partitions", each(value.as_map()?, partition_table, value)?),
        "fs_setup" => ("diskSetup.filesystems", each(value.items(), filesystem, value)?),
        _ => return None,
    })
}

fn each<T>(entries: &[T], convert: fn(&T) -> Option<Node>, whole: &Node) -> Option<Node> {
    list(whole.span, entries.iter().map(convert).collect::<Option<Vec<_>>>()?)
}

fn texts(value: &Node) -> Option<Node> {
    each(value.items(), |item| text(item.as_str()?, item.span), value)
}

/// The map `value` with its keys renamed, unless it has another key.
pub(super) fn renamed(value: &Node, names: &[(&str, &'static str)]) -> Option<Node> {
    let rename = |entry: &Entry| {
        let (_, name) = names.iter().find(|(old, _)| *old == entry.key.value)?;
        Some((*name, Some(entry.value.clone())))
    };
    Some(map(value.span, value.as_map()?.iter().map(rename).collect::<Option<Vec<_>>>()?))
}

/// Whether `device` is a name that cloud-init looks up in the provider's metadata.
pub(super) fn is_metadata_name(device: &str) -> bool {
    device.starts_with("ephemeral") || ["swap", "ami", "root"].contains(&device)
}

fn mount(fields: &Node) -> Option<Node> {
    texts(fields).filter(|fields| match fields.items() {
        [device, _, ..] => !device.as_str().is_some_and(is_metadata_name),
        _ => false,
    })
}

fn partition_table(disk: &Entry) -> Option<Node> {
    let mut table = renamed(&disk.value, &TABLE_KEYS).filter(|_| disk.key.starts_with('/'))?;
    let span = disk.key.span;
    table.set("device", text(&disk.key, span)?);
    table.fill("tableType", Node::text("mbr", span));
    match table.remove("layout") {
        Some(shares) if shares.as_list().is_some() => {
            table.set("diskLayout", each(shares.items(), share, &shares)?);
        }
        layout => table.set("layout", layout.unwrap_or(Node::plain(false, span))),
    }
    Some(table)
}

fn share(share: &Node) -> Option<Node> {
    let [percentage, kind] = [0, 1].map(|index| share.items().get(index).cloned());
    let keys = [("percentage", percentage), ("partitionType", kind)];
    (share.items().len() <= keys.len()).then(|| map(share.span, keys))
}

fn filesystem(entry: &Node) -> Option<Node> {
    let mut filesystem = renamed(entry, &FILESYSTEM_KEYS)?;
    prefer_partition(&mut filesystem);
    str_at(&filesystem, "device")?.starts_with('/').then_some(filesystem)
}

/// Unless it is told which, cloud-init formats a disk's partition if there is one.
pub(super) fn prefer_partition(filesystem: &mut Node) {
    if filesystem.as_map().is_some() && str_at(filesystem, "partition").is_none() {
        filesystem.set("partition", Node::text("any", filesystem.span));
    }
}

/// Whether `entry` can be left out without changing the machine.
pub(super) fn is_no_op(entry: &Entry, has_packages: bool) -> bool {
    let flag = entry.value.as_str().and_then(typed::boolean);
    match entry.key.as_str() {
        // Without cloud-init, parts always add up, so merge rules have no effect.
        key if crate::consumer::merge_rule::RULE_KEYS.contains(&key) => true,
        // The step that installs packages refreshes the index first.
        "package_update" => has_packages || flag == Some(false),
        "package_upgrade" | "package_reboot_if_required" | "preserve_hostname" => {
            flag == Some(false)
        }
        "mounts" | "disk_setup" | "fs_setup" | "ca_certs" | "ca-certs" => entry.value.is_empty(),
        _ => entry.value.is_null(),
    }
}
