//! Applies `minify` to a machine.

use std::collections::BTreeSet;

use crate::model::machine::Machine;
use crate::model::minified::{commands_and_units, files};
use crate::model::spec::Spec;

/// Minifies what the spec asks for. Encoded content stays exact unless its own entry asks.
pub(super) fn apply(machine: &mut Machine, spec: &Spec) {
    let everything = spec.minify == Some(true);
    let is_minified = |file: &crate::model::spec::File| {
        file.minify.unwrap_or(everything && file.encoding.is_none())
    };
    let exceptions = spec.files.iter().filter(|file| is_minified(file) != everything);
    let exceptions: BTreeSet<&str> = exceptions.map(|file| file.path.0.as_str()).collect();
    // Once it is staged, an append looks like a whole file.
    let appends = machine.declared.files.iter().filter(|file| file.append);
    let appends: BTreeSet<String> = appends.map(|file| file.path.to_string()).collect();
    files(machine, |path| exceptions.contains(path) != everything && !appends.contains(path));
    if everything {
        commands_and_units(machine);
    }
}
