//! Files, directories and links that a step has to put in place, and the units that must wait for
//! them or for the installation.

use std::collections::BTreeSet;

use super::schedule::Schedule;
use crate::base::path;
use crate::base::source::Span;
use crate::model::machine::{Machine, Origin, Purpose, Stage, Step, Unit};
use crate::model::setup;
use crate::model::spec::Spec;
use crate::model::target::Target;
use crate::syntax::{shell, unit};

/// Removes from `machine` what lies below a mount point, since the mount would hide it. Returns
/// those paths, and the step that creates them after mounting.
pub(super) fn move_below_mounts(
    machine: &mut Machine,
    mounts: &[String],
    target: &Target,
) -> (Vec<String>, Option<Step>) {
    let is_hidden =
        |path: &str| mounts.iter().any(|mount| path::is_within(&target.real_path(path), mount));
    let (paths, lines) = take_out(machine, is_hidden);
    let step = (!lines.is_empty())
        .then(|| Step::generated(Purpose::MountedFiles, Span::NONE, lines.join("\n")));
    (paths, step)
}

/// Stages the files whose path `is_late`, and removes such directories and links. Returns those
/// paths, and the commands that put everything in place.
pub(super) fn take_out(
    machine: &mut Machine,
    is_late: impl Fn(&str) -> bool,
) -> (Vec<String>, Vec<String>) {
    let (mut paths, mut lines) = (Vec::new(), Vec::new());
    let directories = machine.directories.clone();
    for directory in machine.directories.extract_if(.., |directory| is_late(&directory.path)) {
        lines.push(setup::directory(&directory));
        paths.push(directory.path.value);
    }
    for file in machine.files.iter_mut().filter(|file| is_late(&file.path)) {
        let staged = setup::staged(file, &directories);
        lines.extend(setup::copy_into_place(&staged.path, file));
        paths.push(std::mem::replace(file, staged).path.value);
    }
    for link in machine.links.extract_if(.., |link| is_late(&link.path)) {
        lines.extend(setup::link(&link));
        paths.push(link.path.value);
    }
    (paths, lines)
}

/// What the steps install, which a unit may need.
#[derive(Default)]
pub(super) struct Needs {
    /// The spec has packages or installation steps.
    pub installs: bool,
    /// A unit that could not start before the installation is started again after it.
    starts_again: bool,
    /// The packages, and the programs and services of the snippets.
    names: BTreeSet<String>,
    /// The user has installation steps too, which may wait for a unit.
    has_own_steps: bool,
}

/// A snippet's step that names one of these programs is taken to install it.
const SNIPPET_PROGRAMS: &[&str] = &["containerd", "crictl", "kubeadm", "kubectl", "kubelet"];
/// The settings that name what a unit needs, besides those that start with `Exec`.
const DEPENDENCIES: &[&str] = &["After", "BindsTo", "PartOf", "Requires", "Requisite", "Wants"];

impl Needs {
    pub fn of(spec: &Spec, schedule: &Schedule) -> Self {
        let installs = !spec.packages.is_empty() || !spec.install_commands.is_empty();
        let mut needs = Self { installs, starts_again: installs, ..Self::default() };
        needs
            .names
            .extend(spec.packages.iter().filter_map(|it| words(it).next()).map(String::from));
        let steps = schedule.positions().filter(|((stage, _), _)| *stage == Stage::Install);
        for step in steps.flat_map(|(_, step)| step.and_members()) {
            let text = step.text().map_or("", |text| text.as_str());
            if step.origin == Origin::Snippet {
                let programs = words(text).filter(|word| SNIPPET_PROGRAMS.contains(word));
                needs.names.extend(programs.map(String::from));
            } else {
                needs.has_own_steps = true;
            }
        }
        needs
    }

    /// As in revision 1, where no unit with content waits for the installation.
    pub fn without_waiting(&self) -> Self {
        Self { installs: self.installs, ..Self::default() }
    }

    /// Whether `unit` should start only after the installation: it names something that is
    /// installed, and nothing earlier may wait for it.
    fn delays(&self, unit: &Unit) -> bool {
        let texts = unit.content.iter().chain(unit.dropins.iter().map(|dropin| &dropin.content));
        let settings: Vec<_> = texts.flat_map(|text| unit::parse(text).settings).collect();
        let needs_one = |setting: &unit::Setting| {
            (setting.key.starts_with("Exec") || DEPENDENCIES.contains(&setting.key))
                && words(&setting.value).any(|word| self.names.contains(word))
        };
        let may_be_awaited = self.has_own_steps || settings.iter().any(|it| it.key == "Before");
        let starts = unit.content.is_some() && !unit.is_for_shutdown();
        starts && settings.iter().any(needs_one) && !may_be_awaited
    }
}

/// The names in `text`, without folders, suffixes and versions.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_-+".contains(c)).filter(|it| !it.is_empty())
}

/// Returns the step that starts the units which could not start at boot.
///
/// A unit that names a late path, or something that is installed, is enabled only in that step. A
/// unit without content may come from a package, so the step enables it again. Any other unit may
/// still have lacked something, so the step starts it again if it has failed or never started.
pub(super) fn start_units(
    units: &mut [Unit],
    late_paths: &[String],
    needs: &Needs,
) -> Option<Step> {
    let (mut lines, mut others) = (Vec::new(), Vec::new());
    for unit in units.iter_mut().filter(|unit| unit.enabled == Some(true)) {
        let is_late = needs.delays(unit)
            || unit.files().any(|file| {
                let text = file.text().unwrap_or_default();
                late_paths.iter().any(|path| *path == *file.path || text.contains(path))
            });
        if is_late || needs.installs && unit.content.is_none() {
            // A unit's failure does not fail the run.
            lines.extend(setup::unit_state(unit).map(|command| command + " || true"));
        } else if needs.starts_again && unit.runs_at_boot() {
            others.push(unit.name.to_string());
        }
        unit.enabled = unit.enabled.filter(|_| !is_late);
    }
    if !others.is_empty() {
        lines.push(format!(
            "for _unit in {}; do\n\
             [[ $(systemctl show -p Result,InvocationID $_unit) = *success*=?* ]] && continue\n\
             systemctl reset-failed $_unit || true\n\
             systemctl start --no-block $_unit || true\n\
             done",
            shell::words(others)
        ));
    }
    (!lines.is_empty()).then(|| Step::generated(Purpose::Units, Span::NONE, lines.join("\n")))
}
