//! The units of `with_mount_unit`, byte for byte as Butane writes them.

use super::HEADER;
use crate::base::context::Context;
use crate::base::path;
use crate::frontend::tree::{self, flag, items, items_mut, map, str_at, text};
use crate::syntax::yaml::Node;

/// Takes each `withMountUnit` out of `config`, and gives a config of the units that they ask for.
pub(super) fn take(config: &mut Node, cx: &mut Context) -> Option<Node> {
    let is_remote = |volume: &&Node| items(volume, "clevis.tang").next().is_some();
    let names = items(config, "storage.luks").filter(is_remote).filter_map(|it| str_at(it, "name"));
    let remote_devices: Vec<String> = names
        .flat_map(|name| [format!("/dev/mapper/{name}"), format!("/dev/disk/by-id/dm-name-{name}")])
        .collect();
    let mut units = Vec::new();
    for filesystem in items_mut(config, "storage.filesystems") {
        if filesystem.remove("withMountUnit").is_some_and(|it| it.as_str() == Some("true")) {
            units.extend(mount_unit(filesystem, &remote_devices, cx));
        }
    }
    let mut generated = Node::empty_map(units.first()?.span);
    generated.extend("systemd.units", units);
    Some(generated)
}

fn mount_unit(filesystem: &Node, remote_devices: &[String], cx: &mut Context) -> Option<Node> {
    let device = tree::required(filesystem, "device", cx)?;
    let format = tree::required(filesystem, "format", cx)?;
    let is_remote = remote_devices.contains(&device);
    let supplied = items(filesystem, "mountOptions").filter_map(Node::as_str);
    let options: Vec<&str> = supplied.chain(is_remote.then_some("_netdev")).collect();
    let options =
        if options.is_empty() { String::new() } else { format!("Options={}\n", options.join(",")) };
    let (name, body, target) = if *format == "swap" {
        (format!("{}.swap", unit_name(&device)), format!("[Swap]\nWhat={device}\n"), "swap")
    } else {
        let path = tree::required(filesystem, "path", cx)?;
        let check = format!("systemd-fsck@{}.service", unit_name(&device));
        let body = format!(
            "[Unit]\nRequires={check}\nAfter={check}\n\n\
             [Mount]\nWhere={path}\nWhat={device}\nType={format}\n"
        );
        (
            format!("{}.mount", unit_name(&path)),
            body,
            if is_remote { "remote-fs" } else { "local-fs" },
        )
    };
    let contents = format!("{HEADER}{body}{options}\n[Install]\nRequiredBy={target}.target");
    let span = filesystem.span;
    Some(map(
        span,
        [
            ("name", text(name, span)),
            ("enabled", flag(true, span)),
            ("contents", text(contents, span)),
        ],
    ))
}

/// `path` as `systemd-escape --path` spells it.
fn unit_name(path: &str) -> String {
    let spell = |(index, byte): (usize, u8)| match byte {
        b'/' => "-".to_owned(),
        b'.' if index > 0 => ".".to_owned(),
        b'_' | b':' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => char::from(byte).into(),
        _ => format!("\\x{byte:02x}"),
    };
    match path::tidy(path).as_str() {
        "/" => "-".to_owned(),
        path => path.bytes().skip(1).enumerate().map(spell).collect(),
    }
}
