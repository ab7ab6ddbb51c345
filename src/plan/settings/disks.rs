//! Partition tables and file systems. Without `overwrite`, nothing that holds data is touched.

use super::step;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::model::machine::{Purpose, Step};
use crate::model::spec::{Filesystem, Partition, Spec, TableType};
use crate::plan::{is_word, require};
use crate::syntax::schema::Text;
use crate::syntax::shell;

/// A disk may be attached a little after the boot begins.
const WAIT_FOR_DEVICE: &str = r#"await() {
udevadm settle || true
for _ in {1..120}; do [ -b "$1" ] && return; sleep 1; done
echo "$1 did not appear"; return 1
}"#;

/// Only blkid's status 2 means that a device is empty. It returns 8 for a device with two
/// signatures.
const PROBE: &str = r#"probe() {
_found=$(blkid -p "$1") || [ $? = 2 ] || { echo "cannot tell what $1 holds"; return 1; }
echo "$_found"
}"#;

/// Cluster API's names for partition types, with sfdisk's for GPT and for MBR.
const PARTITION_TYPES: &[(&str, &str, &str)] = &[
    ("linux", "L", "L"),
    ("83", "L", "L"),
    ("linuxswap", "S", "S"),
    ("82", "S", "S"),
    ("linuxraid", "R", "R"),
    ("lvm", "V", "V"),
    ("fat32", "EBD0A0A2-B9E5-4433-87C0-68B6B72699C7", "0b"),
    ("ntfs", "EBD0A0A2-B9E5-4433-87C0-68B6B72699C7", "07"),
];

/// How many partitions an MBR table holds, apart from those inside an extended one.
const PRIMARY_PARTITIONS: usize = 4;
/// sfdisk's codes for an extended partition, without a leading zero.
const EXTENDED_TYPES: [&str; 4] = ["5", "f", "85", "e"];

pub(super) fn disks(spec: &Spec, cx: &mut Context) -> Option<Step> {
    let setup = spec.disk_setup.as_ref()?;
    let mut lines: Vec<String> =
        setup.partitions.iter().filter_map(|it| partition(it, cx)).collect();
    lines.extend(setup.filesystems.iter().map(|entry| filesystem(entry, cx)));
    (!lines.is_empty()).then(|| {
        step(
            Purpose::Disks,
            setup.span,
            [WAIT_FOR_DEVICE.into(), PROBE.into()].into_iter().chain(lines),
        )
    })
}

fn partition(entry: &Partition, cx: &mut Context) -> Option<String> {
    if entry.layout == Some(false) && entry.disk_layout.is_empty() {
        return None;
    }
    let is_mbr = entry.table_type == Some(TableType::Mbr);
    let device = shell::quote(&entry.device.0);
    let total =
        entry.disk_layout.iter().fold(0u32, |sum, share| sum.saturating_add(share.percentage));
    if total > 100 || entry.disk_layout.iter().any(|share| share.percentage == 0) {
        let message = format!("the partitions take {total}% of the disk, or one of them nothing");
        let error = Diagnostic::error(Code::INVALID_VALUE, entry.span, message);
        return cx.fail(error.help("give shares of at least 1 that add up to at most 100"));
    }
    if is_mbr {
        check_fits_mbr(entry, cx);
    }
    let mut table = vec![format!("'label: {}'", if is_mbr { "dos" } else { "gpt" })];
    for (index, share) in entry.disk_layout.iter().enumerate() {
        let kind =
            share.partition_type.as_ref().map_or("L", |kind| partition_type(kind, is_mbr, cx));
        let takes_rest = total == 100 && index + 1 == entry.disk_layout.len();
        // The percentage of the 512-byte sectors, in whole mebibytes.
        let size = format!("$(($(blockdev --getsz {device})*{}/204800))M", share.percentage);
        table.push(format!("\",{},{kind}\"", if takes_rest { "" } else { &size }));
    }
    if entry.disk_layout.is_empty() {
        table.push(",,L".to_owned());
    }
    let create =
        format!("printf '%s\\n' {} | sfdisk -q -w always -W always {device}", table.join(" "));
    Some(match entry.overwrite {
        Some(true) => format!("await {device}\n{create}"),
        _ => format!("await {device}\nprobe {device}\n[ \"$_found\" ] || {create}"),
    })
}

/// Only a warning, since the step leaves a disk alone that is partitioned already.
fn check_fits_mbr(entry: &Partition, cx: &mut Context) {
    let primaries = entry.disk_layout.iter().take(PRIMARY_PARTITIONS);
    let has_extended = primaries
        .filter_map(|share| share.partition_type.as_ref())
        .any(|kind| EXTENDED_TYPES.contains(&kind.to_ascii_lowercase().trim_start_matches('0')));
    if let Some(fifth) = entry.disk_layout.get(PRIMARY_PARTITIONS).filter(|_| !has_extended) {
        let message = "an MBR table holds four partitions, so this one cannot be made";
        let warning = Diagnostic::warning(Code::INVALID_VALUE, fifth.span, message);
        cx.report(warning.help("use `tableType: gpt`"));
    }
}

fn partition_type<'a>(kind: &'a Text, is_mbr: bool, cx: &mut Context) -> &'a str {
    match PARTITION_TYPES.iter().find(|(name, ..)| name.eq_ignore_ascii_case(kind)) {
        Some((_, _, mbr)) if is_mbr => mbr,
        Some((_, gpt, _)) => gpt,
        None => {
            let is_code =
                !kind.is_empty() && kind.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
            let help =
                "use `Linux`, `LinuxSwap`, `LinuxRAID`, `LVM`, `Fat32`, `NTFS`, or a code or GUID";
            require(is_code, kind, "is not a partition type", help, cx);
            kind
        }
    }
}

fn filesystem(entry: &Filesystem, cx: &mut Context) -> String {
    let kind = &entry.filesystem;
    for kind in [kind].into_iter().chain(&entry.replace_fs) {
        require(
            is_word(kind, ""),
            kind,
            "is not a type of file system",
            "write it as in `ext4`",
            cx,
        );
    }
    let device = shell::quote(&entry.device.0);
    let mut lines = vec![format!("await {device}"), format!("_dev=$(realpath {device})")];
    // `sdb` has `sdb1`, but `nvme0n1` has `nvme0n1p1`.
    let numbered = |number: &str| format!("$_dev$([[ $_dev != *[0-9] ]] || echo p){number}");
    let word = entry.partition.as_ref().map(|it| it.to_ascii_lowercase());
    match entry.partition.as_ref().zip(word.as_deref()) {
        None | Some((_, "auto" | "any")) => {
            lines.push(format!("[ ! -b \"{0}\" ] || _dev={0}", numbered("1")));
        }
        Some((_, "none")) => {}
        Some((supplied, number)) => {
            let help = "give a number, `auto`, `any` or `none`";
            // The text becomes part of the device's name, so `01` and `+1` will not do.
            let is_number = number.parse::<u8>().is_ok() && !number.starts_with(['0', '+']);
            require(is_number, supplied, "is not a partition", help, cx);
            lines.push(format!("_dev={}\nawait \"$_dev\"", numbered(number)));
        }
    }

    let mut words =
        vec![if **kind == "swap" { "mkswap".to_owned() } else { format!("mkfs.{kind}") }];
    if let Some(label) = &entry.label {
        let is_fat = kind.contains("fat") || **kind == "msdos";
        words.extend([if is_fat { "-n" } else { "-L" }.to_owned(), label.to_string()]);
    }
    words.extend(entry.extra_opts.iter().map(ToString::to_string));
    let make = format!("wipefs -aq \"$_dev\"\n{} \"$_dev\"", shell::command(words));
    let replaces =
        entry.replace_fs.as_ref().map(|kind| format!(" || $_found = *' TYPE=\"{kind}\"'*"));
    lines.push(match entry.overwrite {
        Some(true) => make,
        _ => format!(
            "probe \"$_dev\"\nif [[ ! $_found =~ ' '(PT)?TYPE={} ]]; then\n{make}\nfi",
            replaces.unwrap_or_default()
        ),
    });
    lines.join("\n")
}
