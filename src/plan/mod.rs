//! From a spec to a [`Machine`]. Every feature becomes files, units and steps here, once.

mod accounts;
mod after_packages;
mod appends;
mod background;
pub(crate) mod content;
mod downloads;
mod entries;
mod exposure;
mod images;
mod instance;
mod late;
mod manifests;
mod minify;
mod overlap;
mod parts;
mod paths;
mod placeholders;
mod schedule;
mod settings;
mod steps;
pub(crate) mod stock_image;
mod stores;
mod target;
mod transaction;
mod units;
mod users;
mod variables;

pub(crate) use parts::parts;
pub(crate) use target::target;

use self::schedule::Schedule;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::kubernetes::kubeadm;
use crate::model::machine::{Action, Declared, File, Machine, Reporting, Source, Stage, Step};
use crate::model::options::Options;
use crate::model::setup::fetch_step;
use crate::model::spec::Spec;
use crate::model::target::Target;
use crate::syntax::schema::Text;

/// The machine of a spec.
#[derive(Clone, Debug)]
pub(crate) struct Planned {
    pub machine: Machine,
    /// The machine before units and appends were delayed until after the installation, if that may
    /// differ. Its appends still have their final paths, which the checks need.
    pub before_waiting: Option<Machine>,
}

/// Plans the machine of `spec`. `script` is a catalog's startup script, which installs Kubernetes
/// and runs kubeadm itself.
pub(crate) fn machine(
    spec: &Spec,
    target: &Target,
    script: Option<&Text>,
    options: &Options,
    cx: &mut Context,
) -> Planned {
    let mut bootstrap = match script {
        Some(_) => kubeadm::bootstrap_for_script(spec, options, cx),
        None => kubeadm::bootstrap(spec, target, options, cx),
    };
    let implied = [settings::fetched_keys(spec, target), manifests::files(spec)].concat();
    let (files, mut downloads) = entries::files(spec, &implied, cx);
    manifests::add_step(spec, &files, &mut bootstrap.steps, cx);
    let mut machine = Machine {
        users: users::users(spec, target, cx),
        drops_default_user: spec.default_user == Some(false),
        files,
        directories: entries::directories(spec, target, cx),
        links: entries::links(spec, cx),
        units: units::units(spec, target, cx),
        boot_commands: spec
            .boot_commands
            .iter()
            .map(|command| command.bash(target.revision))
            .collect(),
        boot_allows_failure: spec.stop_on_failure == Some(false) && !spec.boot_commands.is_empty(),
        steps: Vec::new(),
        parts: parts::carried(spec, target, cx),
        jinja: target::jinja(spec, target, cx),
        reporting: Reporting {
            on_failure: spec
                .on_failure
                .iter()
                .map(|command| command.bash(target.revision))
                .collect(),
            log_to_console: spec.log_to_console == Some(true),
            ..Reporting::default()
        },
        declared: Declared::default(),
    };
    let users = machine.users.clone();
    let accounts = (target.revision > 1).then(|| accounts::adapt(&mut machine, target));
    let settings = settings::settings(spec, target, &bootstrap.no_proxy, cx);
    // A spec may append to what ucc writes, such as a further document for kubeadm.
    let own = [settings.files, bootstrap.files].concat();
    let extends_own = |file: &mut File| file.append && own.iter().any(|it| it.path == file.path);
    let appends: Vec<_> = machine.files.extract_if(.., extends_own).collect();
    machine.files.extend(own.into_iter().chain(appends));
    paths::check(&mut machine, &downloads, target, cx);
    machine.declared = Declared {
        users,
        files: machine.files.clone(),
        downloads: downloads.clone(),
        directories: machine.directories.clone(),
        links: machine.links.clone(),
        units: machine.units.clone(),
    };
    entries::add_parents_in_homes(&mut machine, &downloads, target);

    let (mut late_paths, late_files) = after_packages::delay(spec, &mut machine, &mut downloads);
    // Remote mounts go first, since one of them may lie below a local mount.
    let remote = settings.remote_mounts;
    let (paths, moving_remote) = late::move_below_mounts(&mut machine, &remote.points, target);
    late_paths.extend(paths);
    let (paths, moving) = late::move_below_mounts(&mut machine, &settings.mount_points, target);
    late_paths.extend(paths);
    let fetches = |stage: Stage| {
        let is_remote = |path: &str| {
            remote.points.iter().any(|it| crate::base::path::is_within(&target.real_path(path), it))
        };
        let usual = |path| if is_remote(path) { Stage::RemoteFiles } else { Stage::Downloads };
        let mut wanted = Vec::from_iter(
            downloads.iter().filter(|it| downloads::stage(it, usual(&it.file.path)) == stage),
        );
        // Secrets go first. After a download, a secret would wait for it and delay the
        // installation.
        wanted.sort_by_key(|it| it.file.append || matches!(it.source, Source::Url { .. }));
        wanted.into_iter().map(fetch_step).collect::<Vec<_>>()
    };
    late_paths.extend(downloads.iter().map(|download| download.file.path.to_string()));
    let installing =
        steps::Settings { allow_failure: false, jinja: machine.jinja, revision: target.revision };
    let own = steps::Settings { allow_failure: spec.stop_on_failure == Some(false), ..installing };
    let script = script.map(|text| Step {
        action: Action::Run(text.span.with(text.trim_end().to_owned())),
        ..Step::new(text.span.with("install".to_owned()), "")
    });
    let mut schedule = Schedule::default();
    schedule.add(Stage::Users, accounts.flatten());
    schedule.add(Stage::Storage, settings.storage_steps);
    schedule.add(Stage::MountedFiles, moving);
    schedule.add(Stage::Network, settings.network_steps);
    schedule.add(Stage::Downloads, fetches(Stage::Downloads));
    schedule.add(Stage::System, settings.system_steps);
    schedule.add(Stage::RemoteMounts, remote.step);
    schedule.add(Stage::RemoteFiles, moving_remote.into_iter().chain(fetches(Stage::RemoteFiles)));
    schedule.add(Stage::LateFiles, late_files);
    schedule.add(Stage::Accounts, users::expiry_step(spec));
    schedule.add(Stage::Install, steps::steps(&spec.install_commands, "install", installing, cx));
    schedule.add(Stage::Secrets, fetches(Stage::Secrets).into_iter().chain(bootstrap.secrets));
    schedule.add(Stage::CatalogScript, script);
    let pre = steps::steps(&spec.pre_kubeadm_commands, "pre", own, cx);
    schedule.add(Stage::PreKubeadm, pre);
    schedule.add(Stage::Kubeadm, bootstrap.steps);
    let post = steps::steps(&spec.post_kubeadm_commands, "post", own, cx);
    schedule.add(Stage::PostKubeadm, post);
    transaction::join(&mut schedule, spec, target, &options.skipped_steps);
    images::pull_early(&mut schedule, &machine, bootstrap.images);

    stores::add_program(&mut machine, &schedule.steps(), cx);
    stores::check_cloud(spec, &machine, &schedule.steps(), target, cx);

    let mount_points = [settings.mount_points, remote.points].concat();
    let mut draft = Draft { machine, schedule, late_paths, mount_points };
    // The checks see `draft`. The node gets `waiting`, in which units and appends that need the
    // installation are delayed until after it.
    let mut waiting = draft.clone();
    waiting.late_paths.extend(appends::delay(&mut waiting.machine, &mut waiting.schedule));
    let needs = late::Needs::of(spec, &draft.schedule);
    let has_enabled_unit = draft.machine.units.iter().any(|unit| unit.enabled == Some(true));
    let may_wait = waiting.late_paths != draft.late_paths || needs.installs && has_enabled_unit;

    draft.finish(spec, target, &needs.without_waiting(), cx);
    let mut planned = Planned { machine: draft.machine, before_waiting: None };
    if may_wait && target.revision > 1 {
        // Its diagnostics would repeat those of `draft`, so they are discarded.
        waiting.finish(spec, target, &needs, &mut Context::default());
        planned.before_waiting = Some(std::mem::replace(&mut planned.machine, waiting.machine));
    }
    stock_image::exempt_runner_from_needrestart(&mut planned.machine, target);
    placeholders::check(spec, &planned.machine, cx);
    exposure::check(spec, &planned.machine, options, cx);
    planned.machine.reporting.secrets = steps::secrets(&planned.machine.steps, &cx.secrets);
    planned
}

/// A machine whose steps are still in their stages.
#[derive(Clone)]
struct Draft {
    machine: Machine,
    schedule: Schedule,
    /// The paths that are complete only once a step has run.
    late_paths: Vec<String>,
    mount_points: Vec<String>,
}

impl Draft {
    /// Adds the steps that depend on what the others hold, and gives every text its final form.
    fn finish(&mut self, spec: &Spec, target: &Target, needs: &late::Needs, cx: &mut Context) {
        let Self { machine, schedule, late_paths, mount_points } = self;
        machine.steps = schedule.steps();
        let (filled_paths, filling) = instance::fill_in(machine, target, cx);
        schedule.add(Stage::Instance, filling);
        late_paths.extend(filled_paths);
        schedule.add(Stage::Units, late::start_units(&mut machine.units, late_paths, needs));
        let downloads = overlap::Downloads::of(machine, mount_points, target);
        machine.steps = background::steps(schedule, downloads, cx);

        for step in &mut machine.steps {
            steps::finish(step, machine.jinja);
        }
        for command in &mut machine.reporting.on_failure {
            steps::finish_text(command, machine.jinja);
        }
        for command in machine.boot_commands.iter_mut().filter(|_| machine.jinja) {
            command.value = crate::syntax::jinja::with_own_quotes(command);
        }
        variables::check_tags(machine, cx);
        steps::check_reboots(machine, cx);
        minify::apply(machine, spec);
    }
}

/// Reports `value` as invalid unless `is_valid`. Returns `is_valid`.
fn require(is_valid: bool, value: &Text, error: &str, help: &str, cx: &mut Context) -> bool {
    if !is_valid {
        cx.report(crate::syntax::yaml::lookalike(value, value.span).unwrap_or_else(|| {
            Diagnostic::error(Code::INVALID_VALUE, value.span, format!("`{value}` {error}"))
                .help(help)
        }));
    }
    is_valid
}

/// Whether `text` consists of letters, digits and `punctuation`, and cannot be taken for an option.
fn is_word(text: &str, punctuation: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || punctuation.contains(c);
    !text.is_empty() && !text.starts_with('-') && text.chars().all(is_allowed)
}

/// The error for an entry whose name repeats that of `first`.
fn duplicate_name(kind: &str, first: &Text, again: &Text) -> Diagnostic {
    Diagnostic::error(
        Code::DUPLICATE_NAME,
        again.span,
        format!("the {kind} `{again}` is given twice"),
    )
    .related(first.span, "first given here")
    .help("join the two entries, or set `override: true` on the later one")
}
