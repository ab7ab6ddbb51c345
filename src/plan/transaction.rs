//! Installs the spec's packages and the snippets' packages with one refresh and one transaction.
//!
//! This only saves time. Each snippet's step still runs later, and installs whatever is still
//! missing. So a transaction that cannot be resolved does no harm, and a failure is reported under
//! the snippet's step.

use std::collections::BTreeSet;

use super::schedule::Schedule;
use crate::model::machine::{Origin, Purpose, Stage, Step};
use crate::model::setup;
use crate::model::spec::Spec;
use crate::model::target::{Family, Target};
use crate::syntax::shell;

/// Prefixes of the packages with which a spec replaces a snippet's package and repository.
const REPLACING_PREFIXES: [&str; 4] = ["containerd", "docker", "kube", "moby"];
/// Where the package managers keep their settings.
const SETTINGS: [&str; 4] = ["/etc/apt", "/etc/dnf", "/etc/pki", "/etc/yum"];
/// Records the packages that the snippets have asked for. After an interruption, a snippet may take
/// a partial installation for a complete one, and not ask again.
const REQUESTS: &str = "/var/lib/ucc/state/packages";

/// Adds the combined transaction, either in place of the step `packages` or before the first
/// snippet step that installs a package. Returns `None` if there is nothing to combine.
pub(super) fn join(
    schedule: &mut Schedule,
    spec: &Spec,
    target: &Target,
    skipped: &[String],
) -> Option<()> {
    let transaction_of = |step: &Step| {
        spec.install_commands.iter().find(|entry| entry.0.span == step.name.span).map(|it| &it.1)
    };
    let preparation = |step: &Step| Some(transaction_of(step)?.prepare.as_ref()?.as_str());
    // A step of the user's may set up a mirror.
    let is_barrier = |step: &Step| {
        step.origin != Origin::Snippet
            || transaction_of(step).is_some_and(|it| it.barrier == Some(true))
    };
    let may_include_spec = may_include_spec(schedule, spec);
    let steps = schedule.stage(Stage::Install);
    let first = steps.iter().position(|step| preparation(step).is_some())?;
    let end = first + steps[first..].iter().take_while(|step| !is_barrier(step)).count();
    let includes_spec = may_include_spec && !steps[..first].iter().any(is_barrier);
    let spec_packages = if includes_spec { &spec.packages[..] } else { &[] };
    if !includes_spec && steps[first..end].iter().filter_map(preparation).count() < 2 {
        return None;
    }
    let wanted = steps[first..end].iter().filter(|step| !skipped.contains(&step.name));
    let preparations = Vec::from_iter(wanted.filter_map(preparation));

    let mut seen = BTreeSet::new();
    let names =
        shell::words(spec_packages.iter().map(|it| it.as_str()).filter(|it| seen.insert(*it)));
    let span = spec_packages.first().map_or(steps[first].name.span, |name| name.span);
    let text = text(&names, &preparations, target.os.family)?;
    let mut combined = Step { retries: 5, ..Step::generated(Purpose::Packages, span, text) };
    let comes_before =
        |step: &mut Step| transaction_of(step).is_some_and(|it| it.before == Some(true));
    let start = if includes_spec { 0 } else { first };
    let before = Vec::from_iter(steps.extract_if(start..end, comes_before));
    if includes_spec {
        let system = schedule.stage(Stage::System);
        system.retain(|step| !step.is_for(Purpose::Packages));
        system.extend(before.into_iter().chain([combined]));
    } else {
        combined.name.value = "install-packages".to_owned();
        steps.splice(first..first, before.into_iter().chain([combined]));
    }
    Some(())
}

/// Whether the spec has packages, and the snippets' packages can be installed as early as those.
fn may_include_spec(schedule: &Schedule, spec: &Spec) -> bool {
    let replaces_snippets =
        |name: &str| REPLACING_PREFIXES.iter().any(|start| name.starts_with(start));
    let is_setting = |text: &str| SETTINGS.iter().any(|folder| text.contains(folder));
    // A remote mount may hold a mirror.
    let is_needed = |stage: Stage, step: &Step| match stage {
        Stage::RemoteMounts => true,
        Stage::LateFiles => step.text().is_some_and(|text| is_setting(text)),
        _ => false,
    };
    !spec.packages.is_empty()
        && !spec.packages.iter().any(|name| replaces_snippets(name))
        && !schedule.positions().any(|((stage, _), step)| is_needed(stage, step))
}

/// The bash that installs `names`, which are shell words, together with the packages that
/// `preparations` ask for. If that fails, it installs `names` alone.
fn text(names: &str, preparations: &[&str], family: Family) -> Option<String> {
    let requests = preparations.iter().map(|text| format!(" $(set -e\n{text}echo \"$@\")"));
    let requests = String::from_iter(requests);
    let mut text =
        format!("printf %s \"{requests}\" >>{REQUESTS}\nread -ra more <<<\"$(<{REQUESTS})\"\n");
    if names.is_empty() {
        text += "[ \"${more[*]}\" ] || exit 0\n";
    }
    let alone = setup::packages_step(family, names)?;
    let alone = alone.text()?.trim_end();
    // Without names, apt still fails on a package that it has left half installed.
    let has_no_fallback = names.is_empty() && family == Family::Rhel;
    let fallback = if has_no_fallback { "true" } else { alone.lines().last()? };
    Some(format!("{text}{alone} \"${{more[@]}}\" ||\n{fallback}"))
}
