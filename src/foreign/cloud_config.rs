//! The settings of a cloud-config that a spec has keys for.

use super::tree::{items, list, map, str_at, text};
use crate::context::Context;
use crate::diagnostic::{Code, Diagnostic};
use crate::target::System;
use crate::yaml::{Entry, Node, typed};

/// The keys that work without cloud-init, for messages. The first four are the decoder's.
pub(crate) const PORTABLE_KEYS: [&str; 13] = [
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
];

/// Azure's own udev rules give its temporary disk this name.
const AZURE_RESOURCE_DISK: &str = "/dev/disk/cloud/azure_resource";

/// The path in a spec, and the value there, that say what `entry` says. Nothing comes of a key that
/// is not portable, or of a value with more in it than a spec can say.
pub(crate) fn setting(entry: &Entry, os: &System) -> Option<(&'static str, Node)> {
    let (value, span) = (&entry.value, entry.value.span);
    let one = |entries| list(span, [map(span, entries)]);
    Some(match entry.key.as_str() {
        "packages" => ("packages", texts(value)?),
        "hostname" => ("hostname", text(value.as_str()?, span)?),
        "timezone" => {
            let target = text(format!("/usr/share/zoneinfo/{}", value.as_str()?), span);
            ("links", one([("path", text("/etc/localtime", span)), ("target", target)])?)
        }
        "ssh_authorized_keys" => {
            let name = text(&os.default_user, entry.key.span);
            ("users", one([("name", name), ("sshAuthorizedKeys", texts(value))])?)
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
fn renamed(value: &Node, names: &[(&str, &'static str)]) -> Option<Node> {
    let rename = |entry: &Entry| {
        let (_, name) = names.iter().find(|(old, _)| *old == entry.key.value)?;
        Some((*name, Some(entry.value.clone())))
    };
    Some(map(value.span, value.as_map()?.iter().map(rename).collect::<Option<Vec<_>>>()?))
}

/// cloud-init also takes a name without `/dev/`, and one from the provider's metadata.
fn is_device(name: &str) -> bool {
    name.starts_with('/') || name.contains(['=', ':']) || name == "tmpfs"
}

fn mount(fields: &Node) -> Option<Node> {
    texts(fields).filter(|fields| match fields.items() {
        [device, _, ..] => device.as_str().is_some_and(is_device),
        _ => false,
    })
}

fn partition_table(disk: &Entry) -> Option<Node> {
    let names = [("table_type", "tableType"), ("layout", "layout"), ("overwrite", "overwrite")];
    let mut table = renamed(&disk.value, &names).filter(|_| disk.key.starts_with('/'))?;
    let span = disk.key.span;
    table.set("device", text(&disk.key, span)?);
    if table.get("tableType").is_none() {
        table.set("tableType", text("mbr", span)?);
    }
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
    Some(map(share.span, [("percentage", percentage), ("partitionType", kind)]))
}

fn filesystem(entry: &Node) -> Option<Node> {
    let same = ["device", "filesystem", "label", "partition", "overwrite"].map(|key| (key, key));
    let names = [&same[..], &[("replace_fs", "replaceFS"), ("extra_opts", "extraOpts")]].concat();
    renamed(entry, &names).filter(|it| str_at(it, "device").is_some_and(|it| it.starts_with('/')))
}

/// Whether `entry` asks for nothing that a machine without cloud-init would lack.
pub(super) fn is_idle(entry: &Entry, has_packages: bool) -> bool {
    let switch = entry.value.as_str().and_then(typed::boolean);
    match entry.key.as_str() {
        // Parts never erase one another here.
        "merge_how" | "merge_type" => true,
        // The step that installs packages refreshes the index first.
        "package_update" => has_packages || switch == Some(false),
        "package_upgrade" | "package_reboot_if_required" | "preserve_hostname" => {
            switch == Some(false)
        }
        _ => entry.value.is_null(),
    }
}

/// Replaces the names that only cloud-init knows, such as `ephemeral0.1`, by paths.
pub(super) fn resolve_disk_names<'a>(
    devices: impl Iterator<Item = &'a mut Node>,
    provider: Option<&str>,
    cx: &mut Context,
) {
    for device in devices {
        let Some(name) = device.as_str() else { continue };
        let (disk, number) = name.split_once('.').unwrap_or((name, "0"));
        let is_azure = provider.is_some_and(|provider| provider.starts_with("azure"));
        let path = if disk == "ephemeral0" && is_azure {
            let partition = if number == "0" { String::new() } else { format!("-part{number}") };
            format!("{AZURE_RESOURCE_DISK}{partition}")
        } else if disk.starts_with("ephemeral") {
            let message = format!("only the provider's metadata knows which disk `{name}` is");
            let fault = Diagnostic::error(Code::NOT_CARRIED_OVER, device.span, message);
            cx.report(
                fault.help("write the device's path, or pass `--provider azure` if it is that"),
            );
            *device = Node::invalid(device.span);
            continue;
        } else if ["sd", "vd", "xvd", "nvme"].iter().any(|it| name.starts_with(it))
            && !is_device(name)
        {
            format!("/dev/{name}")
        } else {
            continue;
        };
        *device = Node::text(path, device.span);
    }
}
