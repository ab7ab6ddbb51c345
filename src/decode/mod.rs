//! The way back: from bytes to a machine. Nothing is ever run, rendered or fetched.

mod model;

pub(crate) use model::{Decoded, Layer, Leftovers, Loss, LossKind, Part, Piece, Run};

use crate::compile::Input;
use crate::context::Context;
use crate::yaml::Node;

/// Takes anyone's user-data apart.
///
/// Only what stops ucc from reading it is reported to `cx`. What the consumer would drop is in
/// [`Decoded::losses`], for the caller to show. Spans lead into the input where it is plain text,
/// and into a source named as in `user-data (gunzipped)` behind an encoding.
pub(crate) fn decode(_input: &Input, _cx: &mut Context) -> Option<Decoded> {
    None
}

/// Whether `bytes` are user-data, and not a spec or a Butane, Cluster API or kops file.
pub(crate) fn is_user_data(_bytes: &[u8]) -> bool {
    false
}

/// The machine that one cloud-config describes: `write_files`, `users`, `bootcmd` and `runcmd`.
///
/// Unit files stay files. The entries of `runcmd` become the steps `pre-1` onwards, with
/// `allow_failure`.
pub(crate) fn cloud_config(_config: &Node) -> Piece {
    Piece::default()
}

/// The machine that one Ignition 3 config describes: users, units, and files with inline data,
/// directories and links. `ignition.version` is not among the leftovers.
pub(crate) fn ignition(_config: &Node) -> Piece {
    Piece::default()
}
