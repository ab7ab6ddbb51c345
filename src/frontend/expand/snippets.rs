//! Expands built-in snippets, each once, and refuses one that does not support the target.

use std::collections::{BTreeMap, BTreeSet};

use minijinja::Value as Datum;

use super::includes::Includer;
use super::scope::Scope;
use super::{Layer, Layers, Request, Surroundings};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity, quoted_list};
use crate::kubernetes::{catalog, secrets};
use crate::model::spec::Spec;
use crate::model::target::{Family, Format, Target, Version};
use crate::syntax::schema::{FromYaml, Text, record};
use crate::syntax::yaml::{self, Node, typed};

record! {
    /// The targets that a snippet supports. A key that is left out allows any.
    struct Supports {
        "families" families: Vec<Family>,
        "os" systems: Vec<String>,
        "formats" formats: Vec<Format>,
        "kubernetes" kubernetes: Option<Versions>,
    }

    /// An entry of a snippet's `warnings` or `errors`, which has a `when` like any other.
    struct Finding {
        "code" code: Option<String>,
        "message" message: String,
        "help" help: String,
    }

    /// The first and the last series.
    struct Versions {
        "from" from: Option<Version>,
        "to" to: Option<Version>,
    }
}

/// Replaces each snippet among `layers` by its own layers, where it is first asked for.
pub(super) fn expand(layers: &mut Layers, spec: &Spec, target: &Target, cx: &mut Context) {
    let with_values = requests_with_values(&layers.layers, cx);
    let scope = snippet_scope(spec, target);
    layers.templates.surroundings = Surroundings::of(spec, target);
    let mut done = BTreeSet::new();
    let mut pending: Vec<Layer> = layers.layers.drain(..).rev().collect();
    while let Some(layer) = pending.pop() {
        let Layer::Snippet(request) = layer else {
            layers.layers.push(layer);
            continue;
        };
        let request = with_values.get(&*request.name).unwrap_or(&request);
        if done.insert(request.name.to_string())
            && let Some(tree) = load(&request.name, spec, target, cx)
        {
            let mut start = layers.layers.len();
            Includer::new(layers, None).file(tree, &mut scope.clone(), &request.with, cx);
            if let Some(Layer::Tree(tree)) = layers.layers[start..].last_mut() {
                report_findings(tree, &request.name, cx);
                // A snippet marked `first` goes before all other layers, whose steps need it.
                if tree.remove("first").is_some() {
                    layers.layers.rotate_right(1);
                    start += 1;
                }
            }
            pending.extend(layers.layers.drain(start..).rev());
        }
    }
}

fn report_findings(tree: &mut Node, name: &Text, cx: &mut Context) {
    for (key, severity) in [("warnings", Severity::Warning), ("errors", Severity::Error)] {
        let findings = tree.remove(key).and_then(|list| Vec::<Finding>::read(&list, cx));
        for Finding { code, message, help, .. } in findings.unwrap_or_default() {
            let code = code.and_then(|name| Code::named(&name)).unwrap_or(Code::INVALID_VALUE);
            cx.report(Diagnostic::new(severity, code, name.span, message).help(help));
        }
    }
}

/// The spec's own `with` values, by snippet. They apply wherever the snippet is first included, and
/// are merged, so that an included file and its includer can each give some.
fn requests_with_values(layers: &[Layer], cx: &mut Context) -> BTreeMap<String, Request> {
    let mut requests = BTreeMap::new();
    for layer in layers {
        let Layer::Snippet(request) = layer else { continue };
        let Some(name) = Some(&request.name).filter(|_| !request.with.is_empty()) else { continue };
        let empty = || Request { name: name.clone(), with: Vec::new() };
        let first = requests.entry(name.to_string()).or_insert_with(empty);
        for (key, value) in &request.with {
            let Some((_, earlier)) = first.with.iter_mut().find(|(known, _)| known == key) else {
                first.with.push((key.clone(), value.clone()));
                continue;
            };
            if !add_values(earlier, value) {
                let message =
                    format!("the snippet `{name}` acts once, but is given two values for `{key}`");
                cx.report(
                    Diagnostic::error(Code::CONFLICTING_KEYS, name.span, message)
                        .related(first.name.span, "first included here")
                        .help("give that value in one place"),
                );
            }
        }
    }
    requests
}

/// Adds the keys of `later` to `earlier`, and says whether the two agree on all that both have.
fn add_values(earlier: &mut Node, later: &Node) -> bool {
    if earlier.as_map().is_none() || later.as_map().is_none() {
        return typed::to_json(earlier) == typed::to_json(later);
    }
    later.entries().iter().all(|entry| match earlier.get_mut(&entry.key) {
        Some(inner) => add_values(inner, &entry.value),
        None => {
            earlier.set(&entry.key, entry.value.clone());
            true
        }
    })
}

fn load(name: &Text, spec: &Spec, target: &Target, cx: &mut Context) -> Option<Node> {
    let Some(text) = catalog::snippet(name, target.revision) else {
        let error = Diagnostic::error(
            Code::UNKNOWN_SNIPPET,
            name.span,
            format!("there is no snippet `{name}`"),
        );
        return cx.fail(error.suggest(name, catalog::snippet_names()));
    };
    let file = cx.sources.add_snippet(name, text);
    cx.sources.set_included_at(file, name.span);
    let mut tree = yaml::document(cx, file)?;
    let supports =
        tree.remove("supports").and_then(|node| Supports::read(&node, cx)).unwrap_or_default();
    let version = spec.kubernetes.as_ref().and_then(|it| it.version).map(|version| version.value);
    let Some((what, supported)) = unsupported(&supports, target, version) else {
        return Some(tree);
    };
    let message = format!("the snippet `{name}` does not support {what}");
    let help = format!("it supports {supported}: change the target, or leave the snippet out");
    cx.fail(Diagnostic::error(Code::UNSUPPORTED_SNIPPET, name.span, message).help(help))
}

/// What of the target the snippet does not support, and what it supports instead.
fn unsupported(
    supports: &Supports,
    target: &Target,
    version: Option<Version>,
) -> Option<(String, String)> {
    fn outside<T: PartialEq + ToString>(list: &[T], value: &T) -> Option<String> {
        (!list.is_empty() && !list.contains(value))
            .then(|| quoted_list(list.iter().map(T::to_string)))
    }
    let os = target.os;
    let families =
        outside(&supports.families, &os.family).map(|list| format!("the families {list}"));
    if let Some(list) = families.or(outside(&supports.systems, &os.name)) {
        return Some((format!("`{}`", os.name), list));
    }
    if let Some(list) = outside(&supports.formats, &target.format) {
        return Some((format!("the format `{}`", target.format), list));
    }
    let Versions { from, to, .. } = supports.kubernetes.as_ref()?;
    let Some(version) = version else {
        return Some(("a spec without `kubernetes.version`".into(), "only a known version".into()));
    };
    let too_old = from.filter(|from| !version.is_at_least(from.major, from.minor));
    let too_new = to.filter(|to| !to.is_at_least(version.major, version.minor));
    let range =
        too_old.map(|it| format!("{it} and later")).or(too_new.map(|it| format!("up to {it}")))?;
    Some((format!("Kubernetes {version}"), range))
}

/// What only a snippet's expressions see: what the system's stock image has, and where the
/// cluster's token is stored.
fn snippet_scope(spec: &Spec, target: &Target) -> Scope {
    let os = target.os;
    let has_firewall = target.provider.with_firewall.iter().any(|it| it == os.distribution());
    let mut scope = Scope::default();
    let store = spec.kubernetes.as_ref().and_then(|it| it.store.as_ref());
    let token = store.map(|store| store.join(secrets::TOKEN_FILE).to_string()).unwrap_or_default();
    scope.set("store", Datum::from_pairs([("token", token)]));
    scope.set(
        "stock",
        Datum::from_pairs([
            ("containerd", Datum::from(os.containerd.clone().unwrap_or_default())),
            ("updaters", Datum::from(os.updaters.clone())),
            ("updaterReboots", Datum::from(os.updater_reboots == Some(true))),
            ("hasFirewall", Datum::from(has_firewall)),
        ]),
    );
    scope
}
