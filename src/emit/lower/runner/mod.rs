//! The runner: the script that runs the steps, and the unit that runs the script.

pub(crate) mod calls;
pub(crate) mod template;

use super::setup_check;
use crate::model::machine::{File, Machine, Unit, runner_unit};
use crate::model::target::{Format, Target};
use crate::syntax::shell;

pub(crate) const SCRIPT_PATH: &str = "/var/lib/ucc/run";
/// Emptied or removed, it makes the runner start over.
pub(crate) const STATUS_PATH: &str = "/var/lib/ucc/status";
pub(crate) const LOG_PATH: &str = "/var/log/ucc/bootstrap.log";

const SOURCE: &str = include_str!("runner.sh");
const BACKGROUND_SOURCE: &str = include_str!("background.sh");

/// What runs a machine's steps.
pub(crate) struct Runner {
    pub script: File,
    pub unit: Unit,
}

/// The runner of `machine`, if it needs one.
pub(crate) fn runner(machine: &Machine, target: &Target) -> Option<Runner> {
    if !machine.has_runner() {
        return None;
    }
    let name = runner_unit(&machine.units);
    let enabled = machine.declared.units.iter().filter(|unit| unit.enabled == Some(true));
    let settings = Settings {
        format: target.format,
        unit: name,
        has_binaries: target.os.binaries.is_some(),
        may_move_log: machine.texts().any(|it| it.text.contains("/var/log")),
        listed_units: enabled.filter(|it| it.runs_at_boot()).map(|it| it.name.as_str()).collect(),
    };
    Some(Runner {
        script: File::new(SCRIPT_PATH, script(machine, &settings)).with_mode(0o700),
        unit: Unit {
            name: name.into(),
            enabled: Some(true),
            content: Some(unit(machine.reporting.is_minimal).into()),
            ..Unit::default()
        },
    })
}

/// What the script depends on, besides the machine's commands and reporting.
pub(crate) struct Settings<'a> {
    pub format: Format,
    /// The name of the runner's own unit.
    pub unit: &'a str,
    /// Programs are in /opt/bin too.
    pub has_binaries: bool,
    /// A step may mount a disk on /var/log, or remove the log.
    pub may_move_log: bool,
    /// The units that the log names at its end, if they have failed or not started.
    pub listed_units: Vec<&'a str>,
}

/// Without default dependencies, multi-user.target does not wait for it, so a step may start a
/// unit that comes after that target. `User` sets `HOME`. SELinux lets no unit run a file in
/// /var/lib, hence `bash`.
pub(crate) fn unit(is_minimal: bool) -> String {
    let console = if is_minimal { "" } else { "StandardOutput=journal+console\n" };
    format!(
        "[Unit]
DefaultDependencies=no
Conflicts=shutdown.target
Wants=network-online.target
After=network-online.target basic.target
[Service]
Type=oneshot
RemainAfterExit=yes
User=root
ExecStart=bash {SCRIPT_PATH}
ExecStopPost=bash {SCRIPT_PATH} end
{console}[Install]
WantedBy=multi-user.target
"
    )
}

pub(crate) fn script(machine: &Machine, settings: &Settings) -> String {
    let reporting = &machine.reporting;
    let unrecorded = calls::unrecorded(&machine.steps);
    let has_feature = |feature: &str| match feature {
        "reports" | "fast" => !reporting.is_minimal,
        "units" => !reporting.is_minimal && !settings.listed_units.is_empty(),
        "secrets" => !reporting.secrets.is_empty(),
        "console" => reporting.log_to_console,
        "handlers" => !reporting.on_failure.is_empty(),
        "moves-log" => settings.may_move_log,
        "unrecorded" => !unrecorded.is_empty(),
        "binaries" => settings.has_binaries,
        _ => calls::need(feature, &machine.steps),
    };
    let handler = |text: &str| format!("_handle {}", shell::here_document(text));
    let insert = |name: &str| match name {
        "steps" => {
            let setup = setup_check::step(machine, settings.format);
            format!("_step setup {}{}", shell::here_document(&setup), calls::of(&machine.steps))
        }
        "handlers" => reporting.on_failure.iter().map(|text| handler(text)).collect(),
        "secrets" => format!("_secrets=({})\n", shell::words(&reporting.secrets)),
        _ => unreachable!("runner.sh inserts the unknown `{name}`"),
    };
    let source = SOURCE
        .replace("#include background.sh\n", BACKGROUND_SOURCE)
        .replace("RUNNER_UNIT", settings.unit)
        .replace("UNRECORDED_STEPS", &unrecorded.join("|"))
        .replace("LISTED_UNITS", &shell::words(&settings.listed_units));
    template::render(&source, has_feature, insert)
}
