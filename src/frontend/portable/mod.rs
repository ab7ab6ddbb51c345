//! Cloud-config settings that a spec has no key for. Each is rewritten as a setting that does have
//! one, or becomes a file or a step. The caller reports whatever is left, by its key.

mod accounts;
mod disks;
mod replacements;
mod system;

pub(super) use replacements::Replacements;

use crate::base::context::Context;
use crate::syntax::yaml::Node;

/// `config` rewritten, and without the settings that became files and steps in `out`.
pub(super) fn rewrite(config: &Node, out: &mut Replacements, cx: &mut Context) -> Node {
    let mut config = config.clone();
    disks::rewrite(&mut config, out, cx);
    system::rewrite(&mut config, out, cx);
    accounts::rewrite(&mut config, out, cx);
    config
}
