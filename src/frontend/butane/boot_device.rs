//! `boot_device` and `grub`, which stand for the disks, arrays and files of Fedora CoreOS's boot disk.

use serde_json::{Value as Json, json};

use super::variant::Variant;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::frontend::dialect::data_url;
use crate::frontend::tree::{self, items, map, str_at, text};
use crate::syntax::yaml::{Node, typed};

/// A partition's label, its size in MiB and its type.
type Partition = (&'static str, u32, &'static str);

const BIOS: Partition = ("bios", 1, "21686148-6449-6E6F-744E-656564454649");
const PREP: Partition = ("prep", 4, "9E1A2D38-C612-4316-AA26-8B49521E5A8B");
const ESP: Partition = ("esp", 127, "C12A7328-F81F-11D2-BA4B-00A0C93EC93B");
const RESERVED: Partition = ("reserved", 1, "8DA63339-0007-60C0-C436-083AC8230908");
const BOOT_MIB: u32 = 384;

/// The layouts that can be mirrored, with the partitions that come before `boot` and `root`.
const LAYOUTS: [(&str, [Partition; 2]); 3] =
    [("x86_64", [BIOS, ESP]), ("aarch64", [RESERVED, ESP]), ("ppc64le", [PREP, RESERVED])];
/// IBM Z's layouts. Those that need `luks.device` have its prefix and the root partition's number.
const S390X: [(&str, Option<(&str, u8)>); 3] = [
    ("s390x-eckd", Some(("/dev/dasd", 2))),
    ("s390x-zfcp", Some(("/dev/sd", 4))),
    ("s390x-virt", None),
];

/// The config that `section` stands for. The user's own is merged into it.
pub(super) fn boot_device(section: &Node, variant: &Variant, cx: &mut Context) -> Option<Node> {
    let errors = cx.errors();
    check(section, variant, cx);
    let disks: Vec<_> = items(section, "mirror.devices").collect();
    let luks = section.get("luks").filter(|luks| is_encrypted(luks));
    if cx.errors() > errors || disks.is_empty() && luks.is_none() {
        return None;
    }
    let layout = str_at(section, "layout").unwrap_or(LAYOUTS[0].0);
    let mut storage = Node::empty_map(section.span);
    let mut root = "/dev/disk/by-partlabel/root".to_owned();
    if let Some((_, first)) = LAYOUTS.iter().find(|it| it.0 == layout && !disks.is_empty()) {
        mirror(&disks, first, &mut storage);
        root = "/dev/md/md-root".into();
    }
    if let Some(luks) = luks {
        if let Some((_, number)) = named_disk(layout) {
            root = format!("{}{number}", str_at(luks, "device")?);
        }
        storage.extend("luks", [volume(luks, &root)]);
        root = "/dev/mapper/root".into();
    }
    storage
        .extend("filesystems", [typed::from_json(&filesystem(&root, "xfs", "root"), section.span)]);
    Some(Node::map([("storage", storage)], section.span))
}

fn named_disk(layout: &str) -> Option<(&'static str, u8)> {
    S390X.iter().find(|(name, _)| *name == layout)?.1
}

fn uses_cex(luks: &Node) -> bool {
    luks.text_at("cex.enabled") == Some("true")
}

fn uses_clevis(luks: &Node) -> bool {
    luks.text_at("tpm2") == Some("true") || items(luks, "tang").next().is_some()
}

fn is_encrypted(luks: &Node) -> bool {
    uses_cex(luks) || uses_clevis(luks)
}

fn filesystem(device: &str, format: &str, label: &str) -> Json {
    json!({"device": device, "format": format, "label": label, "wipeFilesystem": true})
}

fn mirror(disks: &[&Node], first: &[Partition; 2], storage: &mut Node) {
    let by_label = |label: &str, number: usize| format!("/dev/disk/by-partlabel/{label}-{number}");
    for (device, number) in disks.iter().zip(1..) {
        let partition = |(label, size, kind): &Partition| json!({"label": format!("{label}-{number}"), "sizeMiB": size, "typeGuid": kind});
        let mut partitions: Vec<_> = first.iter().map(partition).collect();
        partitions.push(json!({"label": format!("boot-{number}"), "sizeMiB": BOOT_MIB}));
        partitions.push(json!({"label": format!("root-{number}")}));
        let disk = json!({"device": device.as_str(), "partitions": partitions, "wipeTable": true});
        storage.extend("disks", [typed::from_json(&disk, device.span)]);
        if first.contains(&ESP) {
            let esp = filesystem(&by_label("esp", number), "vfat", &format!("esp-{number}"));
            storage.extend("filesystems", [typed::from_json(&esp, device.span)]);
        }
    }
    let [mut boot, root] = ["boot", "root"].map(|label| {
        let devices: Vec<_> = (1..=disks.len()).map(|number| by_label(label, number)).collect();
        json!({"name": format!("md-{label}"), "level": "raid1", "devices": devices})
    });
    // With its superblock at the end, GRUB reads a member as a plain file system.
    boot["options"] = json!(["--metadata=1.0"]);
    let span = storage.span;
    storage.set("raid", typed::from_json(&json!([boot, root]), span));
    let boot = filesystem("/dev/md/md-boot", "ext4", "boot");
    storage.extend("filesystems", [typed::from_json(&boot, span)]);
}

fn volume(luks: &Node, device: &str) -> Node {
    let volume =
        json!({"name": "root", "label": "luks-root", "device": device, "wipeVolume": true});
    let mut volume = typed::from_json(&volume, luks.span);
    let own = |key| (key, luks.get(key).cloned());
    let method = match uses_cex(luks) {
        true => own("cex"),
        false => ("clevis", Some(map(luks.span, ["tang", "threshold", "tpm2"].map(own)))),
    };
    for entry in map(luks.span, [method, own("discard")]).entries() {
        volume.set(&entry.key, entry.value.clone());
    }
    volume
}

fn check(section: &Node, variant: &Variant, cx: &mut Context) {
    let layout = section.get("layout").and_then(Node::spanned);
    let s390x = S390X.iter().map(|it| it.0).filter(|_| variant.minor >= 5);
    let known: Vec<_> = LAYOUTS.iter().map(|it| it.0).chain(s390x).collect();
    if let Some(layout) = layout.as_ref().filter(|layout| !known.contains(&layout.as_str())) {
        let message = format!("this version of Butane has no layout `{layout}`");
        let error = Diagnostic::error(Code::INVALID_VALUE, layout.span, message);
        return cx.report(error.suggest(layout, known));
    }
    let name = layout.as_deref().map_or("", String::as_str);
    if let Some(devices) = section.at("mirror.devices").filter(|_| layout.is_none()) {
        let severity = if variant.minor >= 6 { Severity::Error } else { Severity::Warning };
        let message = "a mirror needs the `layout` of its processor";
        let finding = Diagnostic::new(severity, Code::MISSING_KEY, devices.span, message);
        cx.report(finding.help("add `layout: x86_64`, `aarch64` or `ppc64le`"));
    }
    let mut refuse = |node: &Node, message: &str, help: &str| {
        cx.report(Diagnostic::error(Code::INVALID_VALUE, node.span, message).help(help));
    };
    match section.at("mirror.devices") {
        Some(devices) if name.starts_with("s390x") => {
            refuse(devices, "on s390x, the boot disk cannot be mirrored", "remove `mirror`");
        }
        Some(devices) if devices.items().len() == 1 => {
            refuse(devices, "a mirror needs two disks or more", "list each of them");
        }
        _ => {}
    }
    let luks = section.get("luks").unwrap_or(section);
    if let Some((start, _)) = named_disk(name) {
        let letter = str_at(luks, "device").and_then(|device| device.strip_prefix(start));
        if !matches!(letter.map(str::as_bytes), Some([b'a'..=b'z'])) {
            let help = format!("set `luks.device`, as in `{start}a`");
            refuse(luks, &format!("the layout `{name}` needs the name of its disk"), &help);
        }
    }
    if uses_cex(luks) && (uses_clevis(luks) || !name.starts_with("s390x")) {
        refuse(
            luks,
            "CEX needs an s390x layout, and excludes Tang and a TPM",
            "keep one way to unlock the disk",
        );
    } else if variant.minor >= 6 && luks.get("device").is_some() && !is_encrypted(luks) {
        refuse(luks, "nothing unlocks this disk", "add `tpm2`, `tang` or `cex`");
    }
}

/// The config that gives GRUB the users of `section`.
pub(super) fn grub(section: &Node, cx: &mut Context) -> Option<Node> {
    let span = section.get("users")?.span;
    let (mut names, mut passwords) = (Vec::new(), String::new());
    for user in items(section, "users") {
        let name = tree::required(user, "name", cx)?;
        let Some(hash) = str_at(user, "passwordHash") else {
            let error =
                Diagnostic::error(Code::MISSING_KEY, user.span, "`password_hash` is missing");
            return cx.fail(error.help("give what `grub2-mkpasswd-pbkdf2` prints"));
        };
        cx.secrets.add(hash);
        passwords += &format!("password_pbkdf2 {name} {hash}\n");
        names.push(name.value);
    }
    let header = super::HEADER;
    let content = format!("{header}\nset superusers=\"{}\"\n{passwords}", names.join(" "));
    let source = map(span, [("source", Some(data_url(content.as_bytes(), span)))]);
    let file =
        [("path", text("/boot/grub2/user.cfg", span)), ("append", tree::list(span, [source]))];
    let boot = json!({"device": "/dev/disk/by-label/boot", "format": "ext4", "path": "/boot"});
    let mut config = Node::empty_map(span);
    config.extend("storage.filesystems", [typed::from_json(&boot, span)]);
    config.extend("storage.files", [map(span, file)]);
    Some(config)
}
