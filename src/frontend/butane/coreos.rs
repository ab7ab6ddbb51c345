//! What Butane knows of Fedora CoreOS's own partitions and mount points.

use super::variant::Variant;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::path;
use crate::frontend::tree::{items, str_at};
use crate::syntax::yaml::Node;

const BOOT_DISK: &str = "/dev/disk/by-id/coreos-boot-disk";
/// The labels of the image's partitions, with their numbers.
const RESERVED: [(&str, &str); 5] = [
    ("BIOS-BOOT", "1"),
    ("PowerPC-PReP-boot", "1"),
    ("EFI-SYSTEM", "2"),
    ("boot", "3"),
    ("root", "4"),
];
const SMALLEST_ROOT_MIB: u64 = 8192;

/// Checks partitions and mount points. `config` must already hold the disks of `boot_device`.
pub(super) fn check(config: &Node, variant: &Variant, cx: &mut Context) {
    for disk in items(config, "storage.disks") {
        for partition in items(disk, "partitions") {
            let Some(label) = partition.get("label").and_then(Node::spanned) else { continue };
            let size = root_size_warning(partition, disk)
                .filter(|_| *label == "root" && variant.has_boot_device());
            for (message, help) in
                size.into_iter().chain(reuse_warning(&label, partition, disk, variant))
            {
                cx.report(Diagnostic::warning(Code::DISK_LAYOUT, label.span, message).help(help));
            }
        }
    }
    let mounted = items(config, "storage.filesystems")
        .filter(|it| variant.minor >= 5 && it.text_at("withMountUnit") == Some("true"));
    for point in mounted.filter_map(|it| it.get("path")?.spanned()) {
        if !["/etc", "/var"].iter().any(|folder| path::is_within(&point, folder)) {
            let message = "Butane makes a mount unit only for a path below `/etc` or `/var`";
            let error = Diagnostic::error(Code::INVALID_PATH, point.span, message);
            cx.report(error.help(format!("mount it at `/var{point}`")));
        }
    }
}

fn amount(partition: &Node, key: &str) -> u64 {
    str_at(partition, key).and_then(|digits| digits.parse().ok()).unwrap_or(0)
}

fn root_size_warning(root: &Node, disk: &Node) -> Option<(String, String)> {
    let mut others = items(disk, "partitions").filter(|other| !std::ptr::eq(*other, root));
    let message = match amount(root, "sizeMiB") {
        0 if others.any(|other| amount(other, "startMiB") == 0) => {
            "the root partition cannot grow: another one is placed right after it"
        }
        1..SMALLEST_ROOT_MIB => {
            "the root partition is smaller than the 8 GiB that the system needs"
        }
        _ => return None,
    };
    Some((message.into(), format!("give it a `size_mib` of at least {SMALLEST_ROOT_MIB}")))
}

/// Ignition finds an existing partition by its number alone.
fn reuse_warning(
    label: &str,
    partition: &Node,
    disk: &Node,
    variant: &Variant,
) -> Option<(String, String)> {
    if disk.text_at("wipeTable") == Some("true") {
        return None;
    }
    if let Some((_, number)) = RESERVED.iter().find(|(name, _)| *name == label) {
        let message = format!("this makes a second partition `{label}` beside the image's own");
        let is_other = str_at(partition, "number") != Some(number);
        return is_other.then(|| (message, format!("to change that one, add `number: {number}`")));
    }
    let is_new = amount(partition, "number") == 0 && str_at(disk, "device") != Some(BOOT_DISK);
    let message = "without a number, this partition is made anew even if the disk has it";
    (is_new && variant.minor >= 5)
        .then(|| (message.into(), "add `number`, or `wipe_table: true`".into()))
}
