//! Rewrites equivalent things to one form, so that `ucc diff` does not show them as changes.

use crate::base::codec::{self, Budget};
use crate::base::path;
use crate::base::source::text::as_text;
use crate::consumer::fields::is_blank;
use crate::consumer::{self, Decoded};
use crate::model::machine::{Action, DIRECTORY_MODE, Directory, Machine, Step};
use crate::syntax::yaml::{Entry, Node, Value};

/// Lists of an Ignition config whose order means nothing, with the key that names an item.
const UNORDERED: [(&str, &str); 6] = [
    ("files", "path"),
    ("directories", "path"),
    ("links", "path"),
    ("units", "name"),
    ("filesystems", "device"),
    ("luks", "name"),
];

/// Rewrites `machine` and `leftovers`, which are those of `own`, for a comparison with `other`.
pub(super) fn for_comparison(
    machine: &mut Machine,
    leftovers: &mut Vec<Entry>,
    own: &Decoded,
    other: &Decoded,
) {
    if own.ignition.is_some() {
        let mut budget = Budget::default();
        leftovers.iter_mut().for_each(|entry| ignition(&entry.key, &mut entry.value, &mut budget));
        leftovers.retain(|entry| !is_blank(&entry.value));
    }
    if other.is_own && !own.is_own {
        machine.steps = runcmd_steps(&machine.steps);
    }
    if own.is_own && !other.is_own {
        let is_named =
            |it: &Directory| other.machine.directories.iter().any(|other| other.path == it.path);
        let implied: Vec<_> =
            machine.directories.iter().map(|it| is_implied(it, machine) && !is_named(it)).collect();
        let mut implied = implied.into_iter();
        machine.directories.retain(|_| implied.next() == Some(false));
    }
}

/// Decodes the data in `node`, and drops the keys that only state a default.
fn ignition(key: &str, node: &mut Node, budget: &mut Budget) {
    if let Ok(Some(bytes)) = consumer::resource(node, budget) {
        let source = match as_text(&bytes) {
            Some(text) => format!("data:,{text}"),
            None => format!("data:;base64,{}", codec::base64(&bytes)),
        };
        node.set("source", Node::text(source, bytes.span));
        node.remove("compression");
    }
    match &mut node.value {
        Value::Map(entries) => {
            entries.iter_mut().for_each(|entry| ignition(&entry.key, &mut entry.value, budget));
            let is_default = |it: &Entry| *it.key == "compression" && it.value.as_str() == Some("");
            entries.retain(|entry| !is_blank(&entry.value) && !is_default(entry));
        }
        Value::List(items) => {
            items.iter_mut().for_each(|item| ignition("", item, budget));
            if let Some((_, name)) = UNORDERED.iter().find(|(list, _)| *list == key) {
                items.sort_by(|one, other| one.text_at(name).cmp(&other.text_at(name)));
            }
        }
        Value::Scalar(..) | Value::Invalid => {}
    }
}

/// The entries of `runcmd` as the steps that `ucc import` makes of them: entries that depend on one
/// another are joined into one.
pub(crate) fn runcmd_steps(steps: &[Step]) -> Vec<Step> {
    let mut joined = Vec::new();
    for run in steps.split_inclusive(|step| step.action == Action::Reboot) {
        let texts: Vec<&str> = run.iter().filter_map(|step| Some(step.text()?.as_str())).collect();
        for (step, text) in run.iter().zip(consumer::separable(&texts)) {
            joined.push(Step { action: Action::Run(step.name.span.with(text)), ..step.clone() });
        }
        joined.extend(run.last().filter(|step| step.action == Action::Reboot).cloned());
    }
    joined
}

/// Whether `directory` is one that ucc adds in a home, on the way to something of that user's.
fn is_implied(directory: &Directory, machine: &Machine) -> bool {
    let Directory { path, mode, owner } = directory;
    let user = machine.users.iter().find(|user| *user.name == owner.user);
    let home = user.map_or_else(|| format!("/home/{}", owner.user), |user| user.home());
    let files = machine.files.iter().map(|it| (&it.path, &it.owner));
    let mut inside = files.chain(machine.directories.iter().map(|it| (&it.path, &it.owner)));
    **mode == if path.ends_with("/.ssh") { 0o700 } else { DIRECTORY_MODE }
        && path::is_within(path, &home)
        && **path != home
        && inside.any(|(inner, its)| its == owner && inner != path && path::is_within(inner, path))
}
