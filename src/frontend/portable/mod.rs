//! The forms of a cloud-config that no key of a spec has. Each is rewritten as a form that one has,
//! or becomes a file or a step. What is left as it was is refused by the caller, with its name.

mod accounts;
mod disks;
mod replacements;
mod system;

pub(super) use replacements::Replacements;

use crate::base::context::Context;
use crate::syntax::yaml::Node;

/// `config` without what `out` now does.
pub(super) fn rewrite(config: &Node, out: &mut Replacements, cx: &mut Context) -> Node {
    let mut config = config.clone();
    disks::rewrite(&mut config, out, cx);
    system::rewrite(&mut config, out, cx);
    accounts::rewrite(&mut config, out, cx);
    config
}
