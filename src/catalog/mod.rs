//! From an operating system, roles and a Kubernetes version to an image and a setup.

mod snippets;

pub(crate) use snippets::{snippet, snippet_names};

use crate::context::Context;
use crate::options::Options;
use crate::shape::Text;
use crate::spec::Spec;
use crate::target::Target;

/// How a node gets its software.
#[derive(Clone, Debug, Default)]
pub(crate) struct Setup {
    pub image: Option<String>,
    /// Built-in snippets to include before everything else, unless the spec includes them itself.
    pub snippets: Vec<Text>,
    /// The bash of the installation step, preamble included. It runs kubeadm itself.
    pub script: Option<Text>,
}

pub(crate) fn setup(
    _spec: &Spec,
    _target: &Target,
    _options: &Options,
    _cx: &mut Context,
) -> Setup {
    Setup::default()
}
