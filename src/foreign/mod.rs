//! Other tools' files, translated to specs.

use crate::context::Context;
use crate::options::Options;
use crate::source::FileId;
use crate::spec::Spec;
use crate::target::Target;
use crate::yaml::Node;

/// Whether `text` holds Cluster API or kops objects. It is asked of every input, so it is quick.
pub(crate) fn is_manifest(_text: &str) -> bool {
    false
}

/// The selected object as the tree of a spec, whose spans point into `file`. It is not expanded.
pub(crate) fn to_spec(_file: FileId, _options: &Options, _cx: &mut Context) -> Option<Node> {
    None
}

/// Where no cloud-init will run the extra parts, turns them into the spec's own keys.
/// A part that stays in `additional_user_data` is refused by `plan` under such a format.
pub(crate) fn absorb_parts(_spec: &mut Spec, _target: &Target, _cx: &mut Context) {}
