//! What cloud-init's merge of a spec's parts would drop or overwrite.
//!
//! Every cloud-config part is sent with a rule that appends lists and merges maps. Of two other
//! values the earlier stays, so a pair that differs is a loss.

use std::collections::BTreeMap;

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::path;
use crate::base::source::Span;
use crate::consumer::content_type as kind;
use crate::consumer::is_true;
use crate::consumer::merge::{self, Lost};
use crate::consumer::merge_rule::{RULE_KEYS, Rule};
use crate::model::machine::{Machine, Part, Phase, Unit};
use crate::model::reserved;
use crate::syntax::schema::Text;
use crate::syntax::yaml::Node;

pub(super) fn check(machine: &Machine, cx: &mut Context) {
    let mut documents = Vec::new();
    for part in &machine.parts {
        check_opaque(part, !documents.is_empty(), cx);
        documents.extend(part.config.keys().map(|node| (part.phase, node.clone())));
    }
    let own_place = documents.partition_point(|(phase, _)| *phase == Phase::Before);
    documents.insert(own_place, (Phase::Before, own_lists(machine)));

    let mut merged = Node::empty_map(Span::NONE);
    for (_, mut document) in documents {
        for rule in RULE_KEYS.map(|key| document.remove(key)).into_iter().flatten() {
            check_rule(&rule, &merged, &document, cx);
        }
        merge::append(&mut merged, document).iter().for_each(|lost| cx.report(lost_value(lost)));
    }
    check_files(machine, &merged, cx);
    check_users(machine, &merged, cx);
}

/// The lists that ucc's own part will have. Only their kind matters here.
fn own_lists(machine: &Machine) -> Node {
    let has_users = !machine.users.is_empty() || machine.drops_default_user;
    let keys = [
        ("write_files", true),
        ("runcmd", true),
        ("users", has_users),
        ("bootcmd", !machine.boot_commands.is_empty()),
    ];
    let keys = keys.into_iter().filter(|(_, is_used)| *is_used);
    Node::map(
        keys.map(|(key, _)| (key, Node::list([Node::empty_map(Span::NONE)], Span::NONE))),
        Span::NONE,
    )
}

fn lost_value(Lost { path, span, winner, .. }: &Lost) -> Diagnostic {
    let Some(winner) = winner.filter(|winner| !winner.is_none() && !span.is_none()) else {
        let message =
            format!("this `{path}` cannot be merged with another part's, which is a list");
        return Diagnostic::error(
            Code::PART_CONFLICT,
            span.or(winner.unwrap_or(Span::NONE)),
            message,
        )
        .help("make it a list, or remove the key");
    };
    let message = format!("two parts set `{path}`, and cloud-init would drop this value");
    Diagnostic::error(Code::PART_CONFLICT, *span, message)
        .related(winner, "this one would stay")
        .help("set it in one part only, or give both the same value")
}

/// A part's own rule is harmless if it appends too, or if the part shares no key with others.
fn check_rule(rule: &Node, earlier: &Node, part: &Node, cx: &mut Context) {
    let mut parsed = Rule::default();
    let is_read = parsed.add_node(rule).is_some() && parsed.dict.is_some();
    let shared = part.entries().iter().find_map(|entry| earlier.entry(&entry.key));
    let message = match shared {
        _ if !is_read => {
            "this rule is malformed or has no `dict`, so cloud-init ignores the part".to_owned()
        }
        Some(entry) if !parsed.appends() => {
            format!("this rule would lose or reorder a `{}`", entry.key)
        }
        _ => return,
    };
    let error = Diagnostic::error(Code::PART_CONFLICT, rule.span, message);
    let error = match shared.map(|entry| entry.value.span) {
        Some(span) if span.is_none() => error.note("ucc's own part has that key too"),
        Some(span) => error.related(span, "an earlier part has it here"),
        None => error,
    };
    cx.report(error.help("remove the rule: ucc sends every part with one that appends"));
}

/// Parts whose effect on the merged cloud-config cannot be seen here.
fn check_opaque(part: &Part, follows_cloud_config: bool, cx: &mut Context) {
    let is_include = [kind::INCLUDE, kind::INCLUDE_ONCE].contains(&part.content_type.as_str());
    let is_template = *part.content_type == kind::JINJA;
    let picks_rule = || RULE_KEYS.iter().any(|key| part.content.contains(key));
    let what = match part.content_type.as_str() {
        kind::JSON_PATCH => "a JSON patch",
        _ if is_include => "a cloud-config that the node fetches",
        _ if is_template && picks_rule() && part.config.keys().is_none() => {
            "a template with a merge rule of its own"
        }
        _ => return,
    };
    let at = part.content_type.span;
    if part.phase == Phase::After {
        let message = format!("after ucc's own part, {what} could replace the bootstrap");
        cx.report(
            Diagnostic::error(Code::PART_CONFLICT, at, message).help("give it `phase: before`"),
        );
    } else if follows_cloud_config {
        let message = format!("{what} could replace the lists of the parts before it");
        cx.report(
            Diagnostic::warning(Code::PART_CONFLICT, at, message).help("make it the first part"),
        );
    }
}

fn check_files(machine: &Machine, merged: &Node, cx: &mut Context) {
    let unit_files = machine.units.iter().flat_map(Unit::files).map(|file| file.path);
    let own = machine.files.iter().filter(|file| !file.append).map(|file| file.path.clone());
    let mut written: BTreeMap<String, Span> =
        own.chain(unit_files).map(|it| (it.value, it.span)).collect();
    for entry in merged.get("write_files").map(Node::items).unwrap_or_default() {
        let appends = entry.get("append").is_some_and(is_true);
        let Some(path) = entry.get("path").and_then(Node::spanned).filter(|_| !appends) else {
            continue;
        };
        if let Some(error) = reserved::error(&path.span.with(path::tidy(&path))) {
            cx.report(error);
        }
        if let Some(first) = written.insert(path::tidy(&path), path.span) {
            cx.report(twice(Code::DUPLICATE_PATH, &path, "is written twice", first));
        }
    }
}

fn check_users(machine: &Machine, merged: &Node, cx: &mut Context) {
    let mut named: BTreeMap<String, Span> =
        machine.users.iter().map(|user| (user.name.to_string(), user.name.span)).collect();
    for entry in merged.get("users").map(Node::items).unwrap_or_default() {
        let Some(name) = entry.get("name").unwrap_or(entry).spanned() else { continue };
        if *name != "default" {
            if let Some(first) = named.insert(name.to_string(), name.span) {
                cx.report(twice(Code::DUPLICATE_NAME, &name, "is a user of two parts", first));
            }
        } else if machine.drops_default_user {
            let message = "this part keeps the default user, which `defaultUser: false` removes";
            let error = Diagnostic::error(Code::PART_CONFLICT, name.span, message);
            cx.report(error.help("remove one of the two"));
        }
    }
}

fn twice(code: Code, name: &Text, error: &str, first: Span) -> Diagnostic {
    Diagnostic::error(code, name.span, format!("`{name}` {error}, and one would be lost"))
        .related(first, "also given here")
        .help("keep it in one place")
}
