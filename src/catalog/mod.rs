//! From an operating system, roles and a Kubernetes version to an image and a setup.

mod entry;
mod lookup;
mod script;
mod snippets;

pub(crate) use entry::Catalog;
pub(crate) use lookup::{Found, Query, list, resolve};
pub(crate) use snippets::{snippet, snippet_names};

use crate::context::Context;
use crate::kubeadm;
use crate::options::Options;
use crate::shape::{Fields, Text};
use crate::source::Span;
use crate::spec::Spec;
use crate::target::{System, Target};
use crate::yaml::Node;

/// How a node gets its software.
#[derive(Clone, Debug, Default)]
pub(crate) struct Setup {
    pub image: Option<String>,
    /// Built-in snippets to include before everything else, unless the spec includes them itself.
    pub snippets: Vec<Text>,
    /// The bash of the installation step, preamble included. It runs kubeadm itself.
    pub script: Option<Text>,
}

pub(crate) fn setup(spec: &Spec, target: &Target, options: &Options, cx: &mut Context) -> Setup {
    find(spec, target, options, cx).unwrap_or_default()
}

fn find(spec: &Spec, target: &Target, options: &Options, cx: &mut Context) -> Option<Setup> {
    let own = own_catalog(spec.catalog.as_ref(), options, cx)?;
    let kubernetes = spec.kubernetes.as_ref();
    let query = Query {
        os: spec.os.map_or(Span::NONE, |os| os.span).with(target.os.name.clone()),
        roles: kubernetes.map(|kubernetes| kubeadm::roles(kubernetes, cx)).unwrap_or_default(),
        version: kubernetes.and_then(|kubernetes| Some(*kubernetes.version?)),
        provider: target.provider,
    };
    let found = resolve(own.as_ref(), &query, cx)?;
    let mut setup = Setup { image: found.image.map(str::to_owned), ..Setup::default() };
    let Some(kubernetes) = kubernetes else { return Some(setup) };

    // Whoever names a catalog with a script wants it run, unless they say otherwise.
    if kubernetes.install.is_none_or(|install| *install) {
        setup.script = script::with_preamble(&found, spec, kubernetes, options, cx);
    }
    if let Some(install) = kubernetes.install.filter(|install| **install) {
        // A built-in entry's places lie in no source of this build.
        let place = |name: &Text| if found.has_own_snippets { name.span } else { install.span };
        setup.snippets = found.snippets.iter().map(|it| place(it).with(it.to_string())).collect();
    }
    Some(setup)
}

/// The built-in system of this name, or the one that stands in for a name from the user's catalog.
pub(crate) fn system(
    name: &Text,
    key: Option<&Text>,
    options: &Options,
    cx: &mut Context,
) -> Option<&'static System> {
    System::named(name).or_else(|| {
        let own = own_catalog(key, options, cx)?;
        let machines = || own.iter().flat_map(Catalog::rows).map(|(machine, _)| machine);
        machines().find(|machine| machine.is_for(name)).map(|machine| machine.system()).or_else(
            || {
                let mut names = System::names();
                names.extend(machines().map(|machine| machine.os.as_str()));
                names.dedup();
                Fields::word(&Node::text(&**name, name.span), &names, |_| None, cx)
            },
        )
    })
}

/// The catalog that the option or the spec's `key` names, if one does. `None` after a fault.
pub(crate) fn own_catalog(
    key: Option<&Text>,
    options: &Options,
    cx: &mut Context,
) -> Option<Option<Catalog>> {
    let (path, span) = match (&options.catalog, key) {
        (Some(path), _) => (path.clone(), Span::NONE),
        (None, Some(name)) => (cx.locate(name)?, name.span),
        (None, None) => return Some(None),
    };
    Catalog::load(&path, span, cx).map(Some)
}
