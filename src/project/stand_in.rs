//! A machine with a fixed text in the place of each secret, so that it can be recorded.

use crate::base::diagnostic::mask::{MASK, Secrets};
use crate::model::machine::Machine;

/// `machine` as it would be if every secret were [`MASK`].
pub(super) fn machine(machine: &Machine, secrets: &Secrets) -> Machine {
    let mut machine = machine.clone();
    machine.rewrite_texts(|found| Some(replace(found.text, secrets)));
    for file in
        machine.files.iter_mut().filter(|file| file.text().is_none() && !secrets.are_shown())
    {
        if secrets.source_of_binary(&file.content).is_some() {
            file.content.value = MASK.into();
        }
    }
    if !secrets.are_shown() && !machine.reporting.secrets.is_empty() {
        machine.reporting.secrets = vec![MASK.to_owned()];
    }
    machine
}

/// Masks `text`. A secret of several lines becomes one line, since its number of lines can change
/// when it is rotated.
fn replace(text: &str, secrets: &Secrets) -> String {
    let masked = secrets.mask(text);
    let mut lines: Vec<_> = masked.split_inclusive('\n').collect();
    lines.dedup_by(|line, above| line == above && line.trim() == MASK);
    lines.concat()
}
