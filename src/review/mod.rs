//! Views of a machine that people can review.

use similar::TextDiff;

use crate::diagnostic::mask::Secrets;
use crate::machine::Machine;

/// The stable, masked, readable text of `machine`. Golden files store it.
pub(crate) fn view(_machine: &Machine, _secrets: &Secrets) -> String {
    String::new()
}

/// A SHA-256 in hex of what `machine` means, secrets included, whatever its encoding.
pub(crate) fn fingerprint(_machine: &Machine) -> String {
    String::new()
}

/// A unified diff from `old` to `new` under `---` and `+++` lines, or nothing if they are equal.
pub(crate) fn unified_diff(old: &str, new: &str, old_name: &str, new_name: &str) -> String {
    TextDiff::from_lines(old, new).unified_diff().header(old_name, new_name).to_string()
}
