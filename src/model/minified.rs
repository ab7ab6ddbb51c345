//! A machine without the comments and blank lines of its texts.

use super::machine::{Machine, STAGING_FOLDER, UNIT_FOLDER};
use super::texts::{MachineText, Role};
use crate::syntax::minify;

/// `machine` as `minify: true` would leave it.
pub(crate) fn minified(machine: &Machine) -> Machine {
    let mut machine = machine.clone();
    files(&mut machine, |_| true);
    commands_and_units(&mut machine);
    machine
}

pub(crate) fn files(machine: &mut Machine, is_wanted: impl Fn(&str) -> bool) {
    rewrite_plain_texts(machine, |MachineText { role, text, .. }| {
        // What an append means depends on the text before it, which only the node has.
        let Role::File { path, append: false, .. } = role else { return None };
        let path = path.strip_prefix(STAGING_FOLDER).unwrap_or(path);
        is_wanted(path).then(|| minify::file(path, text))?
    });
}

pub(crate) fn commands_and_units(machine: &mut Machine) {
    rewrite_plain_texts(machine, |MachineText { role, text, .. }| {
        let smaller = match role {
            Role::Unit { name, .. } => minify::file(&format!("{UNIT_FOLDER}/{name}"), text)?,
            _ if role.is_command() => minify::bash(text)?.trim_end_matches('\n').to_owned(),
            _ => return None,
        };
        Some(smaller).filter(|smaller| !smaller.is_empty())
    });
}

/// Skips templates, whose comments cannot be identified before jinja has run.
fn rewrite_plain_texts(machine: &mut Machine, rewrite: impl Fn(MachineText) -> Option<String>) {
    let jinja = machine.jinja;
    machine.rewrite_texts(|found| {
        let is_template = jinja && crate::syntax::jinja::has_tag(found.text);
        if is_template { None } else { rewrite(found) }
    });
}
