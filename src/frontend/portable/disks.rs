//! `device_aliases`, `swap`, and the forms of `disk_setup`, `fs_setup` and `mounts` that a spec lacks.

use std::collections::BTreeMap;

use super::replacements::{Replacements, boolean, invalid, left_out};
use crate::base::context::Context;
use crate::base::path;
use crate::frontend::tree::{items, items_mut, str_at};
use crate::syntax::shell;
use crate::syntax::yaml::{Entry, Node, Value};

/// Names of disks, each with its device.
type Aliases = BTreeMap<String, String>;

pub(super) fn rewrite(config: &mut Node, out: &mut Replacements, cx: &mut Context) {
    let aliases = take_aliases(config).unwrap_or_default();
    shorten_layouts(config, cx);
    tables(config, &aliases, out);
    for entry in items_mut(config, "fs_setup") {
        filesystem(entry, &aliases);
    }
    mounts(config, &aliases);
    if let Some(swap) = config.remove("swap") {
        self::swap(&swap, out, cx);
    }
}

/// Takes `device_aliases` out of `config`, if it maps names to devices.
fn take_aliases(config: &mut Node) -> Option<Aliases> {
    let entries = config.get("device_aliases")?.as_map()?.iter().filter(|it| !it.value.is_null());
    let alias = |it: &Entry| Some((it.key.value.clone(), it.value.as_str()?.to_owned()));
    let aliases = entries.map(alias).collect::<Option<_>>()?;
    config.remove("device_aliases");
    Some(aliases)
}

/// Drops whatever follows the percentage and the type of a partition in `disk_setup`.
fn shorten_layouts(config: &mut Node, cx: &mut Context) {
    let Some(Node { value: Value::Map(disks), .. }) = config.get_mut("disk_setup") else { return };
    for partition in disks.iter_mut().flat_map(|disk| items_mut(&mut disk.value, "layout")) {
        if let Value::List(fields) = &mut partition.value
            && let Some(extra) = fields.get(2)
        {
            let message = "this is left out: a partition has only a percentage and a type";
            left_out(extra.span, message.into(), "remove it", cx);
            fields.truncate(2);
        }
    }
}

/// The device of `name`, and the partition that a suffix such as `.1` names.
fn resolve<'a>(name: &'a str, aliases: &'a Aliases) -> (&'a str, Option<&'a str>) {
    let is_suffix = |it: &(&str, &str)| {
        it.1.parse::<u8>().is_ok()
            && (aliases.contains_key(it.0) || !it.0.starts_with("/dev/disk/"))
    };
    let (disk, number) =
        name.rsplit_once('.').filter(is_suffix).map_or((name, None), |it| (it.0, Some(it.1)));
    (aliases.get(disk).map_or(disk, String::as_str), number)
}

fn tables(config: &mut Node, aliases: &Aliases, out: &mut Replacements) {
    let is_formatted = |device: &str| {
        items(config, "fs_setup")
            .filter_map(|it| str_at(it, "device"))
            .any(|it| resolve(it, aliases).0 == device)
    };
    let Some(Node { value: Value::Map(mut disks), span }) = config.get("disk_setup").cloned()
    else {
        return;
    };
    let mut lines = Vec::new();
    disks.retain_mut(|disk| {
        disk.key.value = resolve(&disk.key, aliases).0.to_owned();
        let is_removed =
            disk.value.text_at("layout") == Some("remove") && disk.key.starts_with('/');
        if is_removed && !is_formatted(&disk.key) && boolean(&disk.value, "overwrite") == Some(true)
        {
            lines.push(shell::command(["wipefs", "-a", &disk.key]));
            return false;
        }
        true
    });
    out.step("disks", span, &lines);
    config.set("disk_setup", Node { value: Value::Map(disks), span });
}

fn filesystem(entry: &mut Node, aliases: &Aliases) -> Option<()> {
    let name = entry.get("device")?.spanned()?;
    let (device, number) = resolve(&name, aliases);
    entry.set("device", Node::text(device, name.span));
    if let Some(number) = number {
        entry.set("partition", Node::text(if number == "0" { "none" } else { number }, name.span));
    }
    let (options, span) = (mkfs_options(entry)?, entry.remove("cmd")?.span);
    // `cmd` names the label itself, or there is none.
    entry.remove("label");
    entry.set("extra_opts", Node::list(options.into_iter().map(|it| Node::text(it, span)), span));
    Some(())
}

/// The options in a `cmd` that is one call of `mkfs` for the entry's own type and device.
fn mkfs_options(entry: &Node) -> Option<Vec<String>> {
    let command = entry.get("cmd")?;
    let words = match command.as_list() {
        Some(words) => {
            words.iter().map(|it| it.as_str().map(str::to_owned)).collect::<Option<_>>()?
        }
        None => {
            let text = command.as_str()?.replace("%(", "%%").replace(")s", "%%");
            shell::split(&text).filter(|_| !text.contains(['$', '`', ';', '|', '&', '<', '>']))?
        }
    };
    let fill = |word: String| {
        ["label", "filesystem", "device"].iter().fold(word, |word, key| {
            let value = str_at(entry, key).unwrap_or_default();
            word.replace(&format!("%%{key}%%"), value).replace(&format!("%({key})s"), value)
        })
    };
    let words: Vec<String> = words.into_iter().map(fill).collect();
    let (kind, (device, words)) = (str_at(entry, "filesystem")?, words.split_last()?);
    let options = match words {
        [program, flag, own, options @ ..]
            if path::name(program) == "mkfs" && flag == "-t" && own == kind =>
        {
            options
        }
        [program, options @ ..] if path::name(program).strip_prefix("mkfs.") == Some(kind) => {
            options
        }
        _ => return None,
    };
    (str_at(entry, "device") == Some(device)).then(|| options.to_vec())
}

fn mounts(config: &mut Node, aliases: &Aliases) {
    let is_list = config.get("mount_default_fields").is_some_and(|it| it.as_list().is_some());
    let defaults = is_list.then(|| config.remove("mount_default_fields")).flatten();
    let defaults = defaults.as_ref().map(Node::items).unwrap_or_default();
    let Some(Node { value: Value::List(mounts), .. }) = config.get_mut("mounts") else { return };
    // Without a mount point, an entry only cancels one of cloud-init's own.
    mounts.retain(|it| {
        it.as_list().is_none_or(|fields| fields.get(1).is_some_and(|it| !it.is_null()))
    });
    for mount in mounts {
        let Value::List(fields) = &mut mount.value else { continue };
        fields.extend(defaults.iter().skip(fields.len()).cloned());
        for (index, field) in fields.iter_mut().enumerate().filter(|(_, it)| it.is_null()) {
            let default = ["", "", "auto", "defaults,nofail", "0", "2"].get(index).copied();
            let given = defaults.get(index).and_then(Node::as_str);
            *field = Node::text(given.or(default).unwrap_or_default(), mount.span);
        }
        let Some(name) =
            fields[0].spanned().filter(|it| !it.contains([':', '=']) && !it.starts_with("//"))
        else {
            continue;
        };
        let (disk, number) = resolve(&name, aliases);
        if disk.starts_with("/dev/") {
            fields[0] = Node::text(partition_path(disk, number.unwrap_or("0")), name.span);
        }
    }
}

fn partition_path(disk: &str, number: &str) -> String {
    match number {
        "0" => disk.to_owned(),
        _ if disk.starts_with("/dev/disk/") => format!("{disk}-part{number}"),
        _ if disk.ends_with(|c: char| c.is_ascii_digit()) => format!("{disk}p{number}"),
        _ => format!("{disk}{number}"),
    }
}

/// A number of bytes, or one with a unit such as `2G`, in whole MiB.
fn mebibytes(size: &Node, cx: &mut Context) -> Option<u64> {
    let text = size.as_str().unwrap_or_default().trim_end_matches("iB").trim_end_matches('B');
    let power = text.chars().last().and_then(|unit| "KMGT".find(unit)).map_or(0, |index| index + 1);
    match text[..text.len() - power.min(1)].parse::<f64>() {
        Ok(count) if (0.0..1e15).contains(&count) => {
            Some((count * 1024f64.powi(power as i32 - 2)) as u64)
        }
        _ => invalid(size, "this is not a size", "write bytes, or as in `2G`", cx),
    }
}

fn swap(swap: &Node, out: &mut Replacements, cx: &mut Context) -> Option<()> {
    crate::frontend::tree::expect_keys(swap, &["filename", "size", "maxsize"], cx)?;
    let (size, os) = (swap.get("size")?, out.target.os);
    let default =
        if os.impossible_folder("/swap.img").is_some() { "/var/swap.img" } else { "/swap.img" };
    let file = str_at(swap, "filename").unwrap_or(default);
    let is_writable = os.impossible_folder(file).is_none() && os.read_only_folder(file).is_none();
    if !file.starts_with('/') || !shell::is_plain_word(file) || !is_writable {
        let help = "give a plain, absolute path that the system can write, such as `/var/swap.img`";
        return invalid(swap.get("filename")?, "a swap file cannot be here", help, cx);
    }
    let folder = path::ancestors(file).next().unwrap_or("/");
    let max = swap.get("maxsize").and_then(|max| mebibytes(max, cx));
    let size = match size.as_str() {
        // cloud-init's rule: the memory's size up to 4 GiB, then 4 GiB, and from 16 GiB on the
        // square root of the GiB. Free space and `maxsize` cap it.
        Some("auto") => format!(
            "_size=$(awk '/^MemTotal/ {{m = $2 / 1024; print int(m < 4096 ? m : m < 16384 ? 4096 : int(sqrt(m / 1024) + 0.5) * 1024)}}' /proc/meminfo)\n\
             _most=$(($(stat -f -c '%f * %S' {folder}) / 1048576 * {share}))\n\
             _size=$((_size < _most ? _size : _most)){capped}",
            share = if max.is_some() { "9 / 10" } else { "1 / 4" },
            capped = max
                .map(|max| format!("\n_size=$((_size < {max} ? _size : {max}))"))
                .unwrap_or_default(),
        ),
        _ => format!("_size={}", mebibytes(size, cx).filter(|size| *size > 0)?),
    };
    let entry = format!("'{file} none swap sw 0 0'");
    let lines = [
        format!("if [ ! -e {file} ]; then\nmkdir -p {folder}\n{size}"),
        format!("install -m 600 /dev/null {file}.new"),
        // On btrfs, a swap file must not be copied on write.
        format!("chattr +C {file}.new 2>/dev/null || true"),
        format!(
            "fallocate -l \"$_size\"M {file}.new || dd if=/dev/zero of={file}.new bs=1M count=\"$_size\""
        ),
        format!("mkswap {file}.new\nmv {file}.new {file}\nfi"),
        format!("grep -qsxF {entry} /etc/fstab || echo {entry} >>/etc/fstab"),
        "swapon -a".to_owned(),
    ];
    out.step("swap", swap.span, &lines);
    Some(())
}
