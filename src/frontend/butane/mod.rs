//! Butane configs, translated to Ignition as Butane translates them.

mod boot_device;
mod coreos;
mod files;
mod mount_units;
mod trees;
mod variant;

use std::path::Path;

use self::files::Folder;
use self::variant::Variant;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::path::extension;
use crate::base::source::FileId;
use crate::consumer::BUTANE_HEADER as HEADER;
use crate::consumer::ignition::keys;
use crate::consumer::ignition::merge::merge;
use crate::frontend::dialect::{self, Dialect, data_url};
use crate::frontend::tree::{self, items_mut, map, take, text};
use crate::model::machine::FILE_MODE;
use crate::model::target::System;
use crate::syntax::yaml::{self, Node};

/// The value of `variant`, read without parsing `text`.
fn variant(text: &str) -> Option<&str> {
    let value = text.lines().find_map(|line| line.strip_prefix("variant:"))?;
    value.split('#').next().map(|name| name.trim().trim_matches(['"', '\'']))
}

/// Whether `text` names one of Butane's variants.
pub(crate) fn has_variant(text: &str) -> bool {
    variant(text).is_some_and(variant::is_variant)
}

/// The operating system that a Butane config is for.
pub(crate) fn system(text: &str) -> Option<&'static System> {
    System::named(variant(text).unwrap_or(if text.contains("\"fcos\"") {
        "fcos"
    } else {
        "flatcar"
    }))
}

/// Refuses the variants that ucc only checks.
pub(crate) fn expect_compiled(file: FileId, cx: &mut Context) -> Option<()> {
    Variant::read(&yaml::document(cx, file)?, cx)?.expect_compiled(cx)
}

/// The Ignition config that Butane would write, with spans in `file`.
pub(crate) fn to_ignition(
    file: FileId,
    files_dir: Option<&Path>,
    cx: &mut Context,
) -> Option<Node> {
    let document = yaml::document(cx, file)?;
    let variant = Variant::read(&document, cx)?;
    let mut config = Dialect::Butane { minor: variant.minor }.read(&document, cx)?;
    config.remove("variant");
    config.remove("version");
    variant.remove_others(&document, &mut config, cx);
    variant.refuse_unsupported(&config, cx);
    let folder = Folder::new(files_dir, file, cx);

    for path in ["ignition.config.merge", "ignition.security.tls.certificateAuthorities"] {
        items_mut(&mut config, path).iter_mut().for_each(|it| embed(Some(it), &folder, cx));
    }
    embed(config.at_mut("ignition.config.replace"), &folder, cx);
    for entry in items_mut(&mut config, "storage.files") {
        embed(entry.get_mut("contents"), &folder, cx);
        items_mut(entry, "append").iter_mut().for_each(|it| embed(Some(it), &folder, cx));
    }
    for volume in items_mut(&mut config, "storage.luks") {
        embed(volume.get_mut("keyFile"), &folder, cx);
    }
    for unit in items_mut(&mut config, "systemd.units") {
        embed_unit(unit, &folder, cx);
        items_mut(unit, "dropins").iter_mut().for_each(|it| embed_unit(it, &folder, cx));
    }
    for user in items_mut(&mut config, "passwd.users") {
        embed_keys(user, &folder, cx);
    }
    for tree in take(&mut config, "storage.trees").iter().flat_map(Node::items) {
        trees::add(&mut config, tree, &folder, cx);
    }
    for quadlet in take(&mut config, "systemd.quadlets").iter().flat_map(Node::items) {
        add_quadlet(&mut config, quadlet.clone(), &folder, cx);
    }
    let disks =
        config.remove("bootDevice").and_then(|it| boot_device::boot_device(&it, &variant, cx));
    config = merged_over(disks, config);
    if variant.is_coreos() {
        coreos::check(&config, &variant, cx);
    }
    let units = mount_units::take(&mut config, cx);
    let grub = config.remove("grub").and_then(|it| boot_device::grub(&it, cx));
    config = merged_over(grub, merged_over(units, config));
    dialect::set_version(&mut config, &keys::version(variant.minor), variant.version.span);
    Some(config)
}

/// `config` merged over what one of its shorthands generated, so that the user's own fields win.
fn merged_over(generated: Option<Node>, config: Node) -> Node {
    let Some(mut generated) = generated else { return config };
    generated.span = config.span;
    merge(&mut generated, config);
    generated
}

/// Whether `node` has at most one of `keys`. A second is reported.
fn has_at_most_one(node: &Node, keys: &[&str], cx: &mut Context) -> bool {
    let mut supplied = node.entries().iter().filter(|entry| keys.contains(&entry.key.as_str()));
    let (Some(first), Some(second)) = (supplied.next(), supplied.next()) else { return true };
    let error =
        Diagnostic::error(Code::CONFLICTING_KEYS, second.key.span, "this content has two sources");
    cx.report(error.related(first.key.span, "also given here").help("keep one"));
    false
}

/// Replaces a resource's `inline` or `local` by a `source`.
fn embed(resource: Option<&mut Node>, folder: &Folder, cx: &mut Context) {
    let Some(resource) =
        resource.filter(|it| has_at_most_one(it, &["source", "inline", "local"], cx))
    else {
        return;
    };
    let bytes =
        match (resource.remove("inline"), resource.remove("local").and_then(|it| it.spanned())) {
            (Some(inline), _) => {
                dialect::inline_bytes(&inline, cx).map(|bytes| inline.span.with(bytes))
            }
            (_, Some(name)) => folder.read(&name, cx).map(|bytes| name.span.with(bytes)),
            _ => None,
        };
    if let Some(bytes) = bytes {
        resource.set("source", data_url(&bytes, bytes.span));
    }
}

fn local_text(name: &Node, folder: &Folder, cx: &mut Context) -> Option<String> {
    let name = name.spanned()?;
    let bytes = folder.read(&name, cx)?;
    let file = cx.add_text(&name, None, &bytes)?;
    Some(cx.sources[file].text.to_string())
}

fn embed_unit(unit: &mut Node, folder: &Folder, cx: &mut Context) {
    if has_at_most_one(unit, &["contents", "contentsLocal"], cx)
        && let Some(name) = unit.remove("contentsLocal")
        && let Some(contents) = local_text(&name, folder, cx)
    {
        unit.set("contents", Node::text(contents, name.span));
    }
}

fn embed_keys(user: &mut Node, folder: &Folder, cx: &mut Context) {
    for name in user.remove("sshAuthorizedKeysLocal").iter().flat_map(Node::items) {
        let keys = local_text(name, folder, cx).unwrap_or_default();
        let keys = keys.lines().filter(|line| !line.trim().is_empty());
        user.extend("sshAuthorizedKeys", keys.map(|key| Node::text(key, name.span)));
    }
}

/// A quadlet is a file, and an instance of a template is a link to the template.
fn add_quadlet(
    config: &mut Node,
    mut quadlet: Node,
    folder: &Folder,
    cx: &mut Context,
) -> Option<()> {
    let name = tree::required(&quadlet, "name", cx)?;
    let below = if quadlet.text_at("rootful") == Some("true") { "" } else { "users/" };
    let path = format!("/etc/containers/systemd/{below}{name}");
    let mut file = |item: &mut Node, path: &str, cx: &mut Context| {
        embed_unit(item, folder, cx);
        let span = item.get("contents").unwrap_or(item).span;
        let source = data_url(item.text_at("contents").unwrap_or_default().as_bytes(), span);
        let contents = Some(map(span, [("source", Some(source))]));
        let mode = Some(Node::plain(FILE_MODE, item.span));
        let keys = [("path", text(path, item.span)), ("mode", mode), ("contents", contents)];
        config.extend("storage.files", [map(item.span, keys)]);
    };
    for dropin in items_mut(&mut quadlet, "dropins") {
        let name = tree::required(dropin, "name", cx)?;
        file(dropin, &format!("{path}.d/{name}"), cx);
    }
    match name.split_once('@').filter(|(_, instance)| !instance.starts_with('.')) {
        None => file(&mut quadlet, &path, cx),
        Some(_) if let Some(own) = quadlet.get("contents").or(quadlet.get("contentsLocal")) => {
            let message = "an instance of a template is a link, so it cannot have contents";
            let error = Diagnostic::error(Code::CONFLICTING_KEYS, own.span, message);
            return cx.fail(error.help("move them to the template, or to `dropins`"));
        }
        Some((stem, _)) => {
            let target = text(format!("{stem}@.{}", extension(&name)), name.span);
            let link = map(quadlet.span, [("path", text(path, name.span)), ("target", target)]);
            config.extend("storage.links", [link]);
        }
    }
    Some(())
}
