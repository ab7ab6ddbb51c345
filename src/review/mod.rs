//! Views of a machine that people can review.

mod compare;
pub(crate) mod difference;
mod items;
pub(crate) mod report;
mod text;

pub(crate) use compare::unified_diff;
pub(crate) use items::final_files;

use sha2::{Digest, Sha256};

use self::items::{Field, items};
use crate::diagnostic::mask::Secrets;
use crate::machine::Machine;

/// The stable, masked, readable text of `machine`. Golden files store it, so it must not change.
pub(crate) fn view(machine: &Machine, secrets: &Secrets) -> String {
    text::show(&items(machine), secrets)
}

/// A SHA-256 in hex of what `machine` means, secrets included, whatever its encoding.
///
/// Users replace machines when it changes, so a release must not change it.
pub(crate) fn fingerprint(machine: &Machine) -> String {
    let mut hash = Sha256::new();
    let mut add = |tag: &str, bytes: &[u8]| {
        hash.update(format!("{tag} {}\n", bytes.len()));
        hash.update(bytes);
    };
    for item in items(machine) {
        add(item.kind.word(), item.name.as_bytes());
        for field in &item.fields {
            match field {
                Field::Value(label, value) | Field::Secret(label, value) => {
                    add(label, value.as_bytes());
                }
                Field::Content(bytes) => add("content", bytes),
            }
        }
    }
    hex::encode(hash.finalize())
}
