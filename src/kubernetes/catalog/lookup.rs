//! Finds the one entry for a machine.

use std::collections::BTreeSet;
use std::fmt;

use super::entry::{Catalog, Entry, Image, Parameters};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::model::spec::Role;
use crate::model::target::{Provider, System, Version};
use crate::syntax::schema::Text;

/// How many entries a failed lookup shows.
const NEAREST_SHOWN: usize = 3;

/// The machine that is asked for.
#[derive(Clone, Debug)]
pub(crate) struct Query {
    pub os: Text,
    /// Empty for a machine that is not a Kubernetes node.
    pub roles: BTreeSet<Role>,
    pub version: Option<Version>,
    pub provider: &'static Provider,
}

/// An entry, completed from the built-in catalog.
#[derive(Clone, Debug)]
pub(crate) struct Found<'a> {
    pub parameters: &'a Parameters,
    pub is_built_in: bool,
    pub image: Option<&'a str>,
    pub snippets: &'a [Text],
    /// The snippets are named in the user's catalog.
    pub has_own_snippets: bool,
    pub script: Option<&'a Text>,
}

impl Parameters {
    pub fn role_set(&self) -> BTreeSet<Role> {
        self.roles.iter().map(|role| role.value).collect()
    }

    /// The kubelet's version, or else the control plane's.
    pub fn version(&self) -> Option<Version> {
        self.versions.as_ref().and_then(|versions| versions.kubelet.or(versions.control_plane))
    }

    pub fn is_for(&self, os: &str) -> bool {
        let real = |name: &str| System::named(name).map(|system| system.name.as_str());
        self.os.eq_ignore_ascii_case(os.trim())
            || real(os).is_some_and(|os| real(&self.os) == Some(os))
    }

    /// The built-in system that this one behaves like. For a custom name it is `like`, or else the
    /// oldest system whose name starts with the same word.
    pub fn system(&self) -> &'static System {
        let word = |name: &str| {
            name.split(|c: char| !c.is_ascii_alphabetic()).next().map(str::to_ascii_lowercase)
        };
        let relative = || System::all().iter().find(|system| word(&system.name) == word(&self.os));
        System::named(&self.os).or(self.like).or_else(relative).unwrap_or(System::standard(None))
    }

    /// Whether the system, the roles and the version differ from those asked for.
    pub fn differences(&self, query: &Query) -> [bool; 3] {
        let versions = self.version().zip(query.version);
        [
            !self.is_for(&query.os),
            !self.roles.is_empty() && self.role_set() != query.roles,
            versions.is_some_and(|(own, asked)| {
                !crate::kubernetes::kubeadm::versions_agree(own, asked)
            }),
        ]
    }
}

fn describe(os: &str, roles: &BTreeSet<Role>, version: Option<Version>) -> String {
    let names: Vec<_> = roles.iter().map(Role::to_string).collect();
    let roles = (!names.is_empty()).then(|| format!(", roles [{}]", names.join(", ")));
    let version = version.map(|version| format!(", Kubernetes {version}"));
    format!("os {os}{}{}", roles.unwrap_or_default(), version.unwrap_or_default())
}

impl fmt::Display for Query {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&describe(&self.os, &self.roles, self.version))
    }
}

impl fmt::Display for Parameters {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&describe(&self.os, &self.role_set(), self.version()))?;
        let Some(versions) = &self.versions else { return Ok(()) };
        if let Some(version) = versions.control_plane.filter(|it| Some(*it) != self.version()) {
            write!(formatter, ", control plane {version}")?;
        }
        versions.runtime.iter().try_for_each(|runtime| {
            let words: Vec<_> = runtime.name.iter().chain(&runtime.version).cloned().collect();
            write!(formatter, ", runtime {}", words.join(" "))
        })
    }
}

/// Every kind of machine that `own` and the built-in catalog know, in the order of lookup.
pub(crate) fn list<'a>(own: Option<&'a Catalog>, provider: &Provider) -> Vec<Found<'a>> {
    let rows = own.into_iter().flat_map(|own| own.rows().map(move |row| (row, Some(own))));
    let rows = rows.chain(Catalog::built_in().rows().map(|row| (row, None)));
    rows.map(|(row, own)| complete(row, own, provider)).collect()
}

/// The entry for `query`: that of `own`, else the built-in one.
pub(crate) fn resolve<'a>(
    own: Option<&'a Catalog>,
    query: &Query,
    cx: &mut Context,
) -> Option<Found<'a>> {
    let fits = |(machine, _): &(&Parameters, &Entry)| machine.differences(query) == [false; 3];
    let mut matches: Vec<_> = own.into_iter().flat_map(Catalog::rows).filter(fits).collect();
    // Two `machineParams` of one entry count as one match, unless they would give its script
    // different versions.
    matches.dedup_by(|(one, entry), (other, same)| {
        std::ptr::eq(*entry, *same)
            && (entry.script().is_none() || one.version() == other.version())
    });
    match matches[..] {
        [row] => Some(complete(row, own, query.provider)),
        [] => {
            let built_in = Catalog::built_in().rows().find(fits);
            let is_expected = own.is_some_and(|own| own.rows().any(|row| row.0.is_for(&query.os)));
            if built_in.is_none() {
                cx.report(no_match(own, query));
            } else if is_expected && !query.roles.is_empty() {
                let error = no_match(own, query).note("the built-in entry is used instead");
                cx.report(Diagnostic { severity: Severity::Warning, ..error });
            }
            built_in.map(|row| complete(row, None, query.provider))
        }
        [(first, _), ref others @ ..] => {
            let message = format!("{} catalog entries fit {query}", matches.len());
            let error = Diagnostic::error(Code::AMBIGUOUS_CATALOG_MATCH, first.span, message);
            let error = others
                .iter()
                .fold(error, |error, (other, _)| error.related(other.span, "this one fits too"));
            let error = matches.iter().fold(error, |error, (machine, _)| {
                let place = cx.sources.position(machine.span).map_or(0, |(_, line, _)| line);
                error.note(format!("line {place}: {machine}"))
            });
            cx.fail(error.help("ask for a version with its patch, or make the entries differ"))
        }
    }
}

fn complete<'a>(
    (parameters, entry): (&'a Parameters, &'a Entry),
    own: Option<&'a Catalog>,
    provider: &Provider,
) -> Found<'a> {
    let built_in = |system: &System| {
        Catalog::built_in().rows().find(|(it, _)| *it.os == system.name).map(|(_, entry)| entry)
    };
    let base = built_in(parameters.system());
    // A custom name does not determine the image, unless `like` is given.
    let named = System::named(&parameters.os).or(parameters.like);
    let stock = built_in(named.unwrap_or(System::standard(None)));
    let images: [Option<&Image>; 3] = [
        entry.image.as_ref(),
        own.and_then(|own| own.default_image.as_ref()),
        stock.and_then(|stock| stock.image.as_ref()),
    ];
    let snippets = entry.snippets.as_deref().or_else(|| base?.snippets.as_deref());
    Found {
        parameters,
        is_built_in: own.is_none(),
        image: images.into_iter().flatten().find_map(|image| image.on(provider)),
        snippets: snippets.filter(|_| entry.script().is_none()).unwrap_or_default(),
        has_own_snippets: own.is_some() && entry.snippets.is_some(),
        script: entry.script(),
    }
}

fn no_match(own: Option<&Catalog>, query: &Query) -> Diagnostic {
    let catalogs = own.into_iter().chain([Catalog::built_in()]);
    let machines = catalogs.flat_map(Catalog::rows).map(|(machine, _)| machine);
    let mut near: Vec<_> = machines.filter(|it| it.differences(query) != [false; 3]).collect();
    near.sort_by_cached_key(|machine| {
        let [os, roles, version] = machine.differences(query);
        // Jaro-Winkler favours a common prefix, as in `ubuntu-1710` and `ubuntu-1710-weave`.
        let distance = 1.0 - strsim::jaro_winkler(&machine.os, &query.os);
        (if os { distance.to_bits() } else { 0 }, roles, version)
    });
    let message = format!("no catalog entry fits {query}");
    let error = Diagnostic::error(Code::NO_CATALOG_MATCH, query.os.span, message);
    near.iter()
        .take(NEAREST_SHOWN)
        .fold(error, |error, machine| error.note(format!("near: {machine}")))
        .help("ask for one of these, or add an entry; `ucc catalog list` shows them all")
}
