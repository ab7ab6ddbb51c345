//! Checks what ucc is about to write, with a spec's fragments merged in, against Ignition's rules.

use crate::base::context::Context;
use crate::base::diagnostic::Severity;
use crate::base::source::Span;
use crate::consumer::ignition::{merge, validate};
use crate::consumer::{self, content_type};
use crate::model::machine::{Machine, Owner, Unit};
use crate::model::target::System;
use crate::syntax::schema::Text;
use crate::syntax::yaml::{Node, typed};

/// Each fragment has been validated by itself, where its text still had its places.
pub(crate) fn check(machine: &Machine, os: Option<&System>, cx: &mut Context) {
    let mut config = outline(machine);
    let mut fragments = Vec::new();
    for part in machine.parts.iter().filter(|part| *part.content_type == content_type::IGNITION) {
        let Ok(json) = serde_json::from_str(&part.content) else { continue };
        let fragment = typed::from_json(&json, part.content.span);
        fragments.extend(consumer::decode_ignition(fragment, &part.name, cx));
    }
    for fragment in fragments.iter().filter_map(|it| it.ignition.clone()) {
        merge::merge(&mut config, fragment);
    }
    let errors = validate::merged(&config).into_iter().filter(|it| it.severity == Severity::Error);
    errors.for_each(|error| cx.report(error));
    for fragment in &fragments {
        let Some(config) = &fragment.ignition else { continue };
        super::boot::resources_and_paths(config, &fragment.ignition_sources, os)
            .into_iter()
            .for_each(|finding| cx.report(finding));
    }
}

/// The parts of `machine`'s config that a validation rule looks at, with the spans of the spec.
fn outline(machine: &Machine) -> Node {
    let span = Span::NONE;
    let text = |text: &Text| Node::text(text.as_str(), text.span);
    let placed = |path: &Text, owner: &Owner| {
        let names = [("user", &owner.user), ("group", &owner.group)];
        let owners = names.into_iter().filter(|(_, name)| *name != "root").map(|(key, name)| {
            let by = if name.parse::<u32>().is_ok() { "id" } else { "name" };
            (key, Node::map([(by, Node::text(name, path.span))], path.span))
        });
        Node::map(owners.chain([("path", text(path))]), path.span)
    };
    let named = |name: &Text, contents: Option<&Text>| {
        let contents = contents.map(|contents| ("contents", text(contents)));
        Node::map(contents.into_iter().chain([("name", text(name))]), name.span)
    };
    let unit = |unit: &Unit| {
        let mut node = named(&unit.name, unit.content.as_ref());
        node.extend("dropins", unit.dropins.iter().map(|it| named(&it.name, Some(&it.content))));
        node
    };
    let mut config = Node::empty_map(span);
    let files = machine.files.iter().map(|file| {
        let mut node = placed(&file.path, &file.owner);
        if !file.append {
            node.put("contents.source", Node::text("data:,", file.path.span));
        }
        node
    });
    config.extend("storage.files", files);
    let directories = machine.directories.iter().map(|it| placed(&it.path, &it.owner));
    config.extend("storage.directories", directories);
    let links = machine.links.iter().map(|link| {
        let target = Node::text(&link.target, link.path.span);
        Node::map([("path", text(&link.path)), ("target", target)], link.path.span)
    });
    config.extend("storage.links", links);
    config.extend("systemd.units", machine.units.iter().map(unit));
    let users = machine.users.iter().map(|user| {
        let mut node = named(&user.name, None);
        node.extend("groups", user.groups.iter().map(|group| Node::text(group, user.name.span)));
        node.extend("sshAuthorizedKeys", user.ssh_keys.iter().map(text));
        node
    });
    config.extend("passwd.users", users);
    config
}
