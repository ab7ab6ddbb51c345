//! From an operating system, roles and a Kubernetes version to an image and a setup.

mod entry;
mod lookup;
mod script;
mod snippets;

pub(crate) use entry::Catalog;
pub(crate) use lookup::{Found, Query, list, resolve};
pub(crate) use snippets::{snippet, snippet_names};

use std::collections::BTreeSet;

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::base::url;
use crate::kubernetes::kubeadm;
use crate::model::options::Options;
use crate::model::spec::Spec;
use crate::model::target::{System, Target};
use crate::syntax::schema::{Fields, Text};
use crate::syntax::yaml::Node;

/// How a node gets its software.
#[derive(Clone, Debug, Default)]
pub(crate) struct Setup {
    pub image: ImageChoice,
    /// Built-in snippets to include before everything else, unless the spec includes them itself.
    pub snippets: Vec<Text>,
    /// The bash of the installation step, preamble included. It runs kubeadm itself.
    pub script: Option<Text>,
}

/// The image that a catalog names for a machine.
#[derive(Clone, Debug, Default)]
pub(crate) enum ImageChoice {
    /// The built-in catalog's image, looked up on demand. Most builds never ask for it, and so need
    /// not parse that catalog.
    #[default]
    Stock,
    Found(Option<String>),
}

impl ImageChoice {
    pub fn name(&self, target: &Target) -> Option<&str> {
        match self {
            Self::Stock => {
                let mut entries = list(None, target.provider).into_iter();
                entries.find(|entry| entry.parameters.is_for(&target.os.name))?.image
            }
            Self::Found(name) => name.as_deref(),
        }
    }
}

/// The user's catalog, if there is one, and the system that the spec names.
#[derive(Debug, Default)]
pub(crate) struct Selection {
    own: Option<Catalog>,
    pub system: Option<&'static System>,
    /// The user's catalog has an error, which has been reported.
    is_damaged: bool,
}

pub(crate) fn select(spec: &Spec, options: &Options, cx: &mut Context) -> Selection {
    let name = spec.os.as_ref().map(|name| &name.0);
    match own_catalog(spec.catalog.as_ref(), options, cx) {
        Some(own) => {
            let system = name.and_then(|name| system(name, own.as_ref(), cx));
            Selection { own, system, is_damaged: false }
        }
        None => {
            let system = name.and_then(|name| System::named(name));
            Selection { own: None, system, is_damaged: true }
        }
    }
}

/// The system that `--os` names, for a command that reads no spec.
pub(crate) fn system_of_option(options: &Options, cx: &mut Context) -> Option<&'static System> {
    let name = options.os.as_deref()?.into();
    system(&name, own_catalog(None, options, cx)?.as_ref(), cx)
}

pub(crate) fn setup(
    selection: &Selection,
    spec: &Spec,
    target: &Target,
    options: &Options,
    cx: &mut Context,
) -> Setup {
    spec.kubernetes.iter().flat_map(|it| &it.repository).for_each(|url| check_repository(url, cx));
    let can_look_up = !selection.is_damaged && (spec.os.is_none() || selection.system.is_some());
    let setup = can_look_up.then(|| find(selection.own.as_ref(), spec, target, options, cx));
    setup.flatten().unwrap_or_else(|| {
        // The intended entry may have had a script. An empty one suppresses errors about keys that
        // only kubeadm needs.
        let has_catalog = selection.is_damaged || selection.own.is_some();
        Setup { script: has_catalog.then(Text::default), ..Setup::default() }
    })
}

/// The snippets write the URL into a package manager's configuration, where a space would end it.
fn check_repository(repository: &Text, cx: &mut Context) {
    if !repository.is_empty() && !url::is_http_or_file(repository) {
        let message = format!("`{repository}` is not the URL of a repository");
        let help = "start it with `https://`, `http://` or `file:///`, and write a blank as `%20`";
        cx.report(Diagnostic::error(Code::INVALID_VALUE, repository.span, message).help(help));
    }
}

fn find(
    own: Option<&Catalog>,
    spec: &Spec,
    target: &Target,
    options: &Options,
    cx: &mut Context,
) -> Option<Setup> {
    let kubernetes = spec.kubernetes.as_ref();
    let query = Query {
        os: spec.os.clone().map_or_else(|| target.os.name.as_str().into(), |name| name.0),
        roles: kubernetes.map(|kubernetes| kubeadm::roles(kubernetes, cx)).unwrap_or_default(),
        version: kubernetes.and_then(|kubernetes| Some(*kubernetes.version?)),
        provider: target.provider,
    };
    let install = kubernetes.and_then(|kubernetes| kubernetes.install).filter(|install| **install);
    if own.is_none() && install.is_none() {
        return Some(Setup::default());
    }
    let found = resolve(own, &query, cx)?;
    let image = ImageChoice::Found(found.image.map(str::to_owned));
    let mut setup = Setup { image, ..Setup::default() };
    let Some(kubernetes) = kubernetes else { return Some(setup) };

    // An entry's script runs unless the spec says `install: false`.
    if kubernetes.install.is_none_or(|install| *install) {
        setup.script = script::with_preamble(&found, spec, kubernetes, options, cx);
    }
    if let Some(install) = install {
        // A built-in entry's spans belong to no source of this build, so `install` stands in.
        let place = |name: &Text| if found.has_own_snippets { name.span } else { install.span };
        setup.snippets = found.snippets.iter().map(|it| place(it).with(it.to_string())).collect();
    }
    Some(setup)
}

/// The built-in system of this name, or the one that stands in for a name from the user's catalog.
fn system(name: &Text, own: Option<&Catalog>, cx: &mut Context) -> Option<&'static System> {
    let machines = || own.into_iter().flat_map(Catalog::rows).map(|(machine, _)| machine);
    let stand_in = || machines().find(|machine| machine.is_for(name)).map(|it| it.system());
    System::named(name).or_else(stand_in).or_else(|| {
        let mut names = System::names();
        let others = machines().map(|it| it.os.as_str()).filter(|os| System::named(os).is_none());
        names.extend(others.collect::<BTreeSet<_>>());
        Fields::word(&Node::text(&**name, name.span), &names, |_| None, cx)
    })
}

/// The catalog that the option or the spec's `key` names, if one does. `None` after an error.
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
