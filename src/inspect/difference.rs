//! What `ucc diff` prints.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::compare::{compare, unified_diff};
use super::items::{Item, items, leftover_items};
use super::text::one_line;
use crate::base::diagnostic::grouped;
use crate::base::diagnostic::mask::Secrets;
use crate::base::path;
use crate::base::source::Span;
use crate::consumer::{self, Decoded};
use crate::model::machine::{Action, Owner};
use crate::model::setup;
use crate::syntax::yaml::{Entry, Node};

/// The escape codes for lines that start with these marks.
const COLOURS: [(&str, &str); 5] =
    [("--- ", "1"), ("+++ ", "1"), ("@@", "36"), ("-", "31"), ("+", "32")];

/// One of the two things compared.
pub(crate) struct Side {
    pub name: String,
    pub decoded: Decoded,
    /// It was compiled for this comparison.
    pub is_spec: bool,
}

impl Side {
    /// The items of this side, normalised for a comparison with `other`.
    fn items(&self, other: &Self) -> Vec<Item> {
        let mut machine = self.decoded.shown_machine();
        let mut leftovers = self.decoded.leftovers.entries.clone();
        super::normalise::for_comparison(
            &mut machine,
            &mut leftovers,
            &self.decoded,
            &other.decoded,
        );
        if other.decoded.leftovers.entries.iter().any(|entry| *entry.key == "packages") {
            consumer::absorb_packages(&mut machine, &mut leftovers);
        }
        consumer::absorb_settings(&mut machine, &mut leftovers);
        consumer::absorb_steps(&mut machine, &other.decoded.leftovers.entries, &mut leftovers);
        // ucc's exception for needrestart belongs to the runner, which is not compared either.
        if self.decoded.is_own && !other.decoded.is_own {
            let exception = setup::needrestart_exception(&machine);
            machine.files.retain(|file| *file != exception);
        }
        for command in &mut machine.boot_commands {
            command.value = command.trim_end_matches('\n').to_owned();
        }
        // `ucc import` adds this line to keep what `runcmd` did without it.
        let has_runcmd = !self.decoded.is_own || !other.decoded.is_own;
        for step in machine.steps.iter_mut().filter(|step| step.allow_failure && has_runcmd) {
            if let Action::Run(text) = &mut step.action
                && let Some(rest) = text.strip_prefix("set +e\n")
            {
                text.value = rest.to_owned();
            }
        }
        // A build sets `overwrite` and `defer` itself, and a spec should still equal the config
        // that it was imported from. So they are compared only between two files of user-data.
        if !self.is_spec && !other.is_spec && self.decoded.format == other.decoded.format {
            leftovers.extend(self.decoded.ignition.as_ref().and_then(paths_not_overwritten));
            leftovers.extend(self.decoded.cloud_config.as_ref().and_then(paths_not_deferred));
        }
        [items(&machine), leftover_items(&leftovers)].concat()
    }
}

/// As a setting, the files and links of an Ignition `config` that fail the boot if they exist.
fn paths_not_overwritten(config: &Node) -> Option<Entry> {
    let entries = ["storage.files", "storage.links"].into_iter().filter_map(|it| config.at(it));
    let is_kept =
        |it: &&Node| it.get("append").is_none() && it.text_at("overwrite") != Some("true");
    paths_as_setting("withoutOverwrite", entries.flat_map(Node::items).filter(is_kept))
}

/// As a setting, the files of a cloud-config that may need a user, and are written before the users.
fn paths_not_deferred(config: &Node) -> Option<Entry> {
    let needs_user = |it: &&Node| {
        it.text_at("owner").is_some_and(|owner| !Owner::parse(owner).is_root())
            || it.text_at("path").is_some_and(|it| path::is_within(it, "/home"))
    };
    let entries = config.get("write_files")?.items().iter().filter(needs_user);
    paths_as_setting("withoutDefer", entries.filter(|it| it.text_at("defer") != Some("true")))
}

fn paths_as_setting<'a>(key: &str, entries: impl Iterator<Item = &'a Node>) -> Option<Entry> {
    let paths: BTreeSet<&str> = entries.filter_map(|it| it.text_at("path")).collect();
    let value = Node::list(paths.iter().map(|path| Node::text(*path, Span::NONE)), Span::NONE);
    (!paths.is_empty()).then(|| Entry { key: key.into(), value })
}

/// Returns the unified diff of each changed item with a count below, and whether the sides are
/// equal.
pub(crate) fn of_items(old: &Side, new: &Side, secrets: &Secrets, colour: bool) -> (String, bool) {
    let changes = compare(&old.items(new), &new.items(old), secrets);
    let mut out = String::new();
    for change in &changes {
        let text = |body: &Option<String>| {
            body.as_ref().map(|body| format!("{}\n{body}", change.title)).unwrap_or_default()
        };
        let label = |side: &Side, body: &Option<String>| {
            let absent = if body.is_none() { " (absent)" } else { "" };
            format!("{}: {}{absent}", one_line(&side.name), change.title)
        };
        let (old_label, new_label) = (label(old, &change.old), label(new, &change.new));
        let diff = unified_diff(&text(&change.old), &text(&change.new), &old_label, &new_label);
        out += &match diff.is_empty() {
            true => format!("--- {old_label}\n+++ {new_label}\n@@ a secret has changed @@\n"),
            false => diff,
        };
        out.push('\n');
    }
    if colour {
        out = out.lines().map(coloured).collect();
    }
    let count = |has: (bool, bool)| {
        changes.iter().filter(|it| (it.old.is_some(), it.new.is_some()) == has).count()
    };
    let _ = match (count((true, true)), count((false, true)), count((true, false))) {
        (0, 0, 0) => writeln!(out, "no difference in what the machine gets"),
        (changed, added, gone) => writeln!(out, "{changed} changed, {added} added, {gone} removed"),
    };
    (out, changes.is_empty())
}

/// The change in format, if there is one, and in size.
pub(crate) fn of_size(old: &Side, new: &Side) -> String {
    let mut out = String::new();
    let (old, new) = (&old.decoded, &new.decoded);
    if old.format != new.format {
        let _ = writeln!(out, "format: {} -> {}", old.format, new.format);
    }
    let (before, after) = (grouped(old.size()), grouped(new.size()));
    let sign = if new.size() < old.size() { '-' } else { '+' };
    let _ = match old.size().abs_diff(new.size()) {
        0 => writeln!(out, "size: {before} bytes, unchanged"),
        change => writeln!(out, "size: {before} -> {after} bytes ({sign}{})", grouped(change)),
    };
    out
}

fn coloured(line: &str) -> String {
    match COLOURS.iter().find(|(mark, _)| line.starts_with(mark)) {
        Some((_, code)) => format!("\x1b[{code}m{line}\x1b[0m\n"),
        None => format!("{line}\n"),
    }
}
