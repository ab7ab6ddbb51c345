//! Lowers the `kubernetes` block and kubeadm's own blocks to files and steps.

use crate::context::Context;
use crate::machine::{File, Step};
use crate::options::Options;
use crate::spec::Spec;

/// What makes the machine a node.
#[derive(Clone, Debug, Default)]
pub(crate) struct Bootstrap {
    pub files: Vec<File>,
    /// They run between the pre- and the post-kubeadm commands.
    pub steps: Vec<Step>,
    /// The API server's host, the cluster's ranges and its domains, which no proxy can reach.
    pub no_proxy: Vec<String>,
}

/// Empty for a spec without a `kubernetes` block.
pub(crate) fn bootstrap(_spec: &Spec, _options: &Options, _cx: &mut Context) -> Bootstrap {
    Bootstrap::default()
}
