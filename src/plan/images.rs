//! The step that starts to pull the images as soon as the snippets have installed Kubernetes.
//!
//! Nothing waits for the pulls, and their failure does not fail the run: kubeadm and the kubelet
//! still pull what is missing. So an unreachable registry costs no time.

use super::schedule::Schedule;
use crate::model::machine::{Machine, Origin, Purpose, Stage, Step};

/// The snippets create this file when they install Kubernetes. A machine image that comes with
/// Kubernetes has the container images too.
const INSTALLED: &str = "/var/lib/ucc/state/kubernetes";
/// A command that names one of these may set up a mirror, or load images of the same names.
const RUNTIME_WORDS: [&str; 5] = ["containerd", "crictl", "crio", "ctr", "nerdctl"];

/// Adds the step that starts `pull`, unless the spec may configure the container runtime itself.
pub(super) fn pull_early(schedule: &mut Schedule, machine: &Machine, pull: Option<Step>) {
    let of_snippets = || {
        let steps = schedule.positions();
        steps.filter(|(at, step)| at.0 == Stage::Install && step.origin == Origin::Snippet)
    };
    let installs = |step: &Step| step.text().is_some_and(|text| text.contains(INSTALLED));
    let last = of_snippets().next_back().map(|(position, _)| position);
    let installs_kubernetes = of_snippets().any(|(_, step)| installs(step));
    if let (Some(pull), Some(last)) = (&pull, last)
        && let Some(command) = pull.text()
        && installs_kubernetes
        && !mentions_runtime(schedule, machine)
    {
        let text = format!("[ -e {INSTALLED} ] || exit 0\n{command} &");
        schedule.insert_after(last, Step::generated(Purpose::Images, pull.name.span, text));
    }
}

/// Whether the runtime is named in a user's step before kubeadm, in a script, or in a unit's
/// command.
fn mentions_runtime(schedule: &Schedule, machine: &Machine) -> bool {
    let steps = schedule.positions().filter(|(at, _)| at.0 < Stage::Kubeadm);
    let steps =
        steps.flat_map(|(_, step)| step.and_members()).filter(|it| it.origin == Origin::User);
    let steps = steps.filter_map(|step| Some(step.text()?.as_str()));
    let scripts = machine.files.iter().filter_map(|it| it.text()).filter(|it| it.starts_with("#!"));
    let units = machine.units.iter().filter_map(|unit| unit.content.as_ref());
    let commands = units.flat_map(|text| text.lines()).filter(|line| line.starts_with("Exec"));
    let texts = steps.chain(scripts).chain(commands);
    let mut words = texts.flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
    words.any(|word| RUNTIME_WORDS.contains(&word))
}
