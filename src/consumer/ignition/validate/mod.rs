//! The rules of `ignition-validate`, for specs 3.0 to 3.6. Ignition applies the same ones at boot,
//! to each config as it is written and then to the merged one.

mod disks;
mod paths;
mod resources;
mod shape;
mod units;
mod url;
mod verdict;

pub(crate) use resources::each as resources;
pub(crate) use verdict::items;

use self::verdict::Verdict;
use super::keys::{self, EXPERIMENTAL, LATEST};
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::syntax::yaml::Node;

/// The validator's diagnostics for one config.
pub(crate) fn config(config: &Node) -> Vec<Diagnostic> {
    let mut verdict =
        Verdict { minor: LATEST, note: "`ignition-validate` refuses this", found: Vec::new() };
    let version = version(config);
    let text = version.and_then(Node::as_str).unwrap_or_default();
    let span = version.or(config.get("ignition")).unwrap_or(config).span;
    let Some(minor) = keys::minor(text) else {
        let message = match text {
            "" => "Ignition needs an `ignition.version`".to_owned(),
            _ => format!("Ignition knows no spec version `{text}`"),
        };
        verdict.refuse(span, message, "write a version such as `3.3.0`, with all three numbers");
        return verdict.found;
    };
    if minor == EXPERIMENTAL {
        let message = format!("only a few releases of Ignition read spec `{text}`");
        verdict.warn(Code::IGNITION_REFUSES, span, message, "use a stable version if you can");
    }
    verdict.minor = minor;
    if let Some(config) = shape::read(config, &mut verdict) {
        rules(&config, &mut verdict);
    }
    verdict.found
}

/// The rules that a merged config breaks. Each of its sources may be valid by itself.
pub(crate) fn merged(config: &Node) -> Vec<Diagnostic> {
    let note = "Ignition stops at this once it has merged its configs";
    let mut verdict = Verdict { minor: LATEST, note, found: Vec::new() };
    rules(config, &mut verdict);
    verdict.found
}

/// The diagnostics for each of `sources` and, if they are all valid, for their `merged` config.
pub(crate) fn all(sources: &[Node], merged: &Node) -> Vec<Diagnostic> {
    let mut found: Vec<_> = sources.iter().flat_map(config).collect();
    let is_error = |it: &Diagnostic| it.severity == Severity::Error;
    if !found.iter().any(is_error) {
        // A key that is too new for its config's spec is ignored, and so never merged.
        let minors = sources.iter().filter_map(|it| keys::minor(version(it)?.as_str()?));
        let minor = minors.max().unwrap_or(LATEST);
        let mut quiet = Verdict { minor, note: "", found: Vec::new() };
        let merged =
            shape::read(merged, &mut quiet).map(|it| self::merged(&it)).unwrap_or_default();
        found.extend(merged.into_iter().filter(|it| is_error(it) || sources.len() > 1));
    }
    found
}

/// Go's JSON reader takes a key in any letter case.
fn version(config: &Node) -> Option<&Node> {
    ["ignition", "version"].into_iter().try_fold(config, |node, key| {
        node.entries().iter().rfind(|it| it.key.eq_ignore_ascii_case(key)).map(|it| &it.value)
    })
}

fn rules(config: &Node, verdict: &mut Verdict) {
    shape::repeats(config, verdict);
    resources::check(config, verdict);
    paths::check(config, verdict);
    disks::check(config, verdict);
    units::check(config, verdict);
}
