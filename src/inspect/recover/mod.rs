//! Inverts `lower`: from ucc's own output back to the machine that it was made from.
//!
//! ucc's own scripts and units are read by their structure, and count only where the node would run
//! them. One that is not exactly as its revision has it, such as an edited runner, is shown too.

mod agentless;
mod cloud_config;
mod commands;
#[cfg(test)]
mod edits;
mod revision_1;
mod runner;
mod script;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use crate::base::context::Context;
use crate::consumer::{Decoded, RUNCMD, Run, unit_file};
use crate::emit::lower::agentless::BOOT_SCRIPT_PATH;
use crate::emit::lower::parts::OWN_SCRIPT_NAME;
use crate::emit::lower::runner::SCRIPT_PATH;
use crate::model::machine::{
    BOOT_UNIT, CLUSTER_API_RUNNER_UNIT, Dropin, FILE_MODE, File, Machine, RUNNER_UNIT, Unit,
};
use crate::model::target::Format;

/// Recovers what ucc lowered, if `decoded` is its output. `text` is that of the payload.
pub(super) fn recover(decoded: &mut Decoded, text: &str, cx: &mut Context) {
    match decoded.format {
        Format::CloudConfig => cloud_config::recover(decoded, text, cx),
        Format::Ignition => agentless::recover_ignition(decoded, cx),
        Format::Shell => script::recover(decoded, cx),
    }
    if decoded.is_own {
        decoded.unmatched.files.extend(take_own_scripts_and_units(&mut decoded.machine));
        let order = &mut decoded.run_order;
        let runs_steps = |run: &Run| run.name == RUNCMD || run.name.ends_with(OWN_SCRIPT_NAME);
        let at = order.iter().rposition(runs_steps).map_or(order.len(), |at| at + 1);
        let steps = decoded.machine.steps.iter();
        order.splice(at..at, steps.map(|step| Run { stage: "step", name: step.name.to_string() }));
    }
}

/// Takes out, by their paths, the scripts and units that run `machine`'s steps and boot commands.
fn take_own_scripts_and_units(machine: &mut Machine) -> Vec<File> {
    let runner = machine.has_runner().then_some(SCRIPT_PATH);
    let scripts = Vec::from_iter(
        runner.into_iter().chain(machine.boot_commands.first().map(|_| BOOT_SCRIPT_PATH)),
    );
    let mut taken: Vec<File> =
        machine.files.extract_if(.., |file| scripts.contains(&file.path.as_str())).collect();
    for unit in &mut machine.units {
        let is_own =
            [RUNNER_UNIT, CLUSTER_API_RUNNER_UNIT, BOOT_UNIT].contains(&unit.name.as_str());
        if is_own
            && unit.content.as_ref().is_some_and(|text| scripts.iter().any(|it| text.contains(it)))
        {
            taken.extend(unit.files().next());
            (unit.content, unit.enabled) = (None, None);
        }
    }
    let is_empty = |unit: &Unit, name: &str| *unit == Unit { name: name.into(), ..Unit::default() };
    machine.units.retain(|unit| !is_empty(unit, RUNNER_UNIT) && !is_empty(unit, BOOT_UNIT));
    taken
}

/// Takes `script` out of `machine`, and the unit `name` if it has this `content`.
fn take_script_and_unit(machine: &mut Machine, script: &File, name: &str, content: &str) {
    let script = script.clone().with_mode(0o700);
    machine.files.retain(|file| *file != script);
    if enabled_unit(machine, name) == Some(content) {
        let unit = unit_named(machine, name);
        (unit.content, unit.enabled) = (None, None);
    }
}

/// The content of the unit called `name`, if that starts at boot.
fn enabled_unit<'a>(machine: &'a Machine, name: &str) -> Option<&'a str> {
    let unit = machine.units.iter().find(|unit| *unit.name == name)?;
    Some(unit.content.as_ref()?.as_str())
        .filter(|_| unit.enabled == Some(true) && !unit.is_masked())
}

/// The unit called `name`, which is added if `machine` lacks it.
fn unit_named<'a>(machine: &'a mut Machine, name: &str) -> &'a mut Unit {
    let at = machine.units.iter().position(|unit| *unit.name == name).unwrap_or_else(|| {
        machine.units.push(Unit { name: name.into(), ..Unit::default() });
        machine.units.len() - 1
    });
    &mut machine.units[at]
}

/// Turns the files of units and drop-ins back into units.
fn files_to_units(machine: &mut Machine) {
    let appended: BTreeSet<String> =
        machine.files.iter().filter(|file| file.append).map(|it| it.path.to_string()).collect();
    let mut units: BTreeMap<String, Unit> =
        machine.units.drain(..).map(|unit| (unit.name.to_string(), unit)).collect();
    machine.files.retain(|file| {
        let is_plain = *file.mode == FILE_MODE && file.owner.is_root() && !file.literal;
        let text = file.text().filter(|_| is_plain && !appended.contains(&*file.path));
        let Some(((name, dropin), text)) = unit_file(&file.path).zip(text) else { return true };
        if dropin.is_none() && text.is_empty() {
            return true;
        }
        let named = |name: &str| file.path.span.with(name.to_owned());
        let unit =
            units.entry(name.into()).or_insert(Unit { name: named(name), ..Unit::default() });
        let content = file.content.span.with(text.to_owned());
        match dropin {
            Some(name) => unit.dropins.push(Dropin { name: named(name), content }),
            None => unit.content = Some(content),
        }
        false
    });
    machine.units = units.into_values().collect();
}

fn file_at<'a>(machine: &'a Machine, path: &str) -> Option<&'a File> {
    machine.files.iter().find(|file| *file.path == path)
}
