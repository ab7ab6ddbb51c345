//! One refresh and one transaction for the spec's packages and those of the snippets.
//!
//! This only saves time. Each snippet's step still runs in its turn, and installs what it then finds
//! missing. So a transaction that cannot be resolved changes nothing, and a failure names that step.

use std::collections::BTreeSet;

use super::schedule::Schedule;
use crate::model::machine::{Origin, Purpose, Stage, Step};
use crate::model::setup;
use crate::model::spec::Spec;
use crate::model::target::{Family, Target};
use crate::syntax::shell;

/// How the packages start with which a spec takes the place of a snippet's, and of its repository.
const OWN_CHOICES: [&str; 4] = ["containerd", "docker", "kube", "moby"];
/// Where the package managers keep their settings.
const SETTINGS: [&str; 4] = ["/etc/apt", "/etc/dnf", "/etc/pki", "/etc/yum"];
/// What the snippets have asked for. After an interruption, they may take a part for the whole.
const REQUESTS: &str = "/var/lib/ucc/state/packages";

/// Adds that transaction: in the place of the step `packages`, or else before the first snippet's
/// step that installs a package.
pub(super) fn join(
    schedule: &mut Schedule,
    spec: &Spec,
    target: &Target,
    skipped: &[String],
) -> Option<()> {
    let part_of = |step: &Step| {
        spec.install_commands.iter().find(|entry| entry.0.span == step.name.span).map(|it| &it.1)
    };
    let preparation = |step: &Step| Some(part_of(step)?.prepare.as_ref()?.as_str());
    // A step of the user's may set up a mirror.
    let is_barrier = |step: &Step| {
        step.origin != Origin::Snippet || part_of(step).is_some_and(|it| it.barrier == Some(true))
    };
    let may_join_own = may_join_own(schedule, spec);
    let steps = schedule.stage(Stage::Install);
    let first = steps.iter().position(|step| preparation(step).is_some())?;
    let end = first + steps[first..].iter().take_while(|step| !is_barrier(step)).count();
    let joins_own = may_join_own && !steps[..first].iter().any(is_barrier);
    let own = if joins_own { &spec.packages[..] } else { &[] };
    if !joins_own && steps[first..end].iter().filter_map(preparation).count() < 2 {
        return None;
    }
    let wanted = steps[first..end].iter().filter(|step| !skipped.contains(&step.name));
    let preparations = Vec::from_iter(wanted.filter_map(preparation));

    let mut seen = BTreeSet::new();
    let names = shell::words(own.iter().map(|it| it.as_str()).filter(|it| seen.insert(*it)));
    let span = own.first().map_or(steps[first].name.span, |name| name.span);
    let text = text(&names, &preparations, target.os.family)?;
    let mut joint = Step { retries: 5, ..Step::generated(Purpose::Packages, span, text) };
    let comes_before = |step: &mut Step| part_of(step).is_some_and(|it| it.before == Some(true));
    let start = if joins_own { 0 } else { first };
    let before = Vec::from_iter(steps.extract_if(start..end, comes_before));
    if joins_own {
        let system = schedule.stage(Stage::System);
        system.retain(|step| !step.is_for(Purpose::Packages));
        system.extend(before.into_iter().chain([joint]));
    } else {
        joint.name.value = "install-packages".to_owned();
        steps.splice(first..first, before.into_iter().chain([joint]));
    }
    Some(())
}

/// Whether the spec has packages, and the snippets' need nothing that comes after those.
fn may_join_own(schedule: &Schedule, spec: &Spec) -> bool {
    let is_own_choice = |name: &str| OWN_CHOICES.iter().any(|start| name.starts_with(start));
    let is_setting = |text: &str| SETTINGS.iter().any(|folder| text.contains(folder));
    // A remote mount may hold a mirror.
    let is_needed = |stage: Stage, step: &Step| match stage {
        Stage::RemoteMounts => true,
        Stage::LateFiles => step.text().is_some_and(|text| is_setting(text)),
        _ => false,
    };
    !spec.packages.is_empty()
        && !spec.packages.iter().any(|name| is_own_choice(name))
        && !schedule.positions().any(|((stage, _), step)| is_needed(stage, step))
}

/// Installs `names`, which are shell words, with what each of `preparations` asks for, or else alone.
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
    let is_moot = names.is_empty() && family == Family::Rhel;
    let fallback = if is_moot { "true" } else { alone.lines().last()? };
    Some(format!("{text}{alone} \"${{more[@]}}\" ||\n{fallback}"))
}
