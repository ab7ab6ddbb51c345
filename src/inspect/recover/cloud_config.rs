//! From ucc's own cloud-config, alone or among extra parts, back to a machine.

use super::{commands, files_to_units, revision_1, runner, unit_named};
use crate::base::context::Context;
use crate::base::source::Span;
use crate::consumer::content_type as kind;
use crate::consumer::{self, Decoded, Leftovers, Part, RUNCMD, cloud_init};
use crate::emit::lower::cloud_config::{Config, OR_EXIT, runner_commands};
use crate::emit::lower::parts::{self, GLUE_NAME, OWN_NAME, OWN_SCRIPT_NAME};
use crate::emit::lower::{Spelling, setup_check};
use crate::model::machine::{CLUSTER_API_RUNNER_UNIT, Machine, Phase, RUNNER_UNIT};
use crate::model::target::Format;
use crate::syntax::shell;
use crate::syntax::yaml::Node;

/// In the second line of every MIME archive that ucc writes.
const BOUNDARY: &str = "boundary=\"ucc-";

pub(super) fn recover(decoded: &mut Decoded, text: &str, cx: &mut Context) {
    let is_own_archive = text.lines().nth(1).is_some_and(|line| line.contains(BOUNDARY));
    let machine = match &decoded.parts[..] {
        _ if is_own_archive => with_extra_parts(&decoded.parts, cx),
        // Without a command, ucc's cloud-config looks like any other, and has nothing to recover.
        [only] if !decoded.run_order.is_empty() => own_machine(Some(only), None, cx),
        _ => None,
    };
    if let Some(machine) = machine {
        (decoded.machine, decoded.leftovers) = (machine, Leftovers::default());
        decoded.is_own = true;
    }
}

/// The machine of ucc's own `config` part. `script` holds its commands where `runcmd` does not.
fn own_machine(config: Option<&Part>, script: Option<&Part>, cx: &mut Context) -> Option<Machine> {
    let mut node = match config {
        Some(part) => part.config.clone().filter(|_| !part.is_dropped)?,
        None => Node::null(Span::NONE),
    };
    let runcmd = node.remove(RUNCMD).unwrap_or(Node::null(Span::NONE));
    let mut piece = consumer::cloud_config(&node);
    piece.leftovers.entries.is_empty().then_some(())?;
    let machine = &mut piece.machine;
    machine.jinja = config.is_some_and(|part| part.content_type == kind::JINJA);
    let records_boot = match &machine.boot_commands.clone()[..] {
        [] => false,
        [command, rest @ ..] => {
            commands::boot(command, machine)?;
            (rest.is_empty() || rest == [setup_check::RECORD_BOOT.into()])
                .then_some(rest.len() == 1)?
        }
    };

    let mut lines = runcmd.items().iter().map(Node::as_str).collect::<Option<Vec<_>>>()?;
    if let Some(script) = script {
        let body = script.text.strip_prefix("#!/bin/sh\n")?;
        let calls = shell::calls(body, 0..body.len())?;
        calls.iter().all(|call| call.input.is_none()).then_some(())?;
        lines.extend(calls.iter().map(|call| call.line));
    }
    let span = runcmd.span.or(script.map_or(Span::NONE, |it| it.name.span));
    files_to_units(machine);
    let Some(start) = Start::of(&lines) else {
        (!records_boot).then_some(())?;
        let reloads = lines.last() == Some(&"systemctl daemon-reload") && !machine.units.is_empty();
        apply(&lines[..lines.len() - usize::from(reloads)], span, machine)?;
        return Some(piece.machine);
    };
    unit_named(machine, start.unit).enabled = Some(true);
    runner::recover(machine, Format::CloudConfig, cx)?;
    let needs_record = start.has_setup_script && setup_check::covers_boot_commands(machine);
    (records_boot == needs_record).then_some(())?;
    if start.has_setup_script {
        let checks = setup_check::of_cloud_init(machine, &machine.files);
        commands::apply_setup_script(machine, &checks, Format::CloudConfig)?;
    }
    apply(start.other_lines, span, machine)?;
    Some(piece.machine)
}

/// The entries of `runcmd` that start the runner.
struct Start<'a> {
    unit: &'static str,
    /// Revision 1 has none.
    has_setup_script: bool,
    other_lines: &'a [&'a str],
}

impl<'a> Start<'a> {
    fn of(lines: &'a [&'a str]) -> Option<Self> {
        let between = |before: &[String], after: &[String]| {
            let (head, rest) = lines.split_at_checked(before.len())?;
            let (middle, tail) = rest.split_at(rest.len().checked_sub(after.len())?);
            (head == before && tail == after).then_some(middle)
        };
        [RUNNER_UNIT, CLUSTER_API_RUNNER_UNIT].into_iter().find_map(|unit| {
            let current = [false, true].into_iter().find_map(|may_be_missing| {
                let (before, after) = runner_commands(unit, may_be_missing);
                between(&before, &after)
            });
            let other_lines =
                current.or_else(|| between(&[], &revision_1::runner_commands(unit)))?;
            Some(Self { unit, has_setup_script: current.is_some(), other_lines })
        })
    }
}

fn apply(lines: &[&str], span: Span, machine: &mut Machine) -> Option<()> {
    // A unit's state is the only thing whose failure does not end the run.
    let unchecked = |line: &'_ &str| line.starts_with("systemctl ");
    let bare =
        lines.iter().map(|line| line.strip_suffix(OR_EXIT).or(Some(*line).filter(unchecked)));
    commands::apply_all(&bare.collect::<Option<Vec<_>>>()?, span, machine)
}

fn with_extra_parts(all: &[Part], cx: &mut Context) -> Option<Machine> {
    let config = all.iter().position(|part| *part.name == OWN_NAME);
    let script = all.iter().position(|part| {
        part.content_type == kind::SCRIPT && without_prefix(&part.name) == OWN_SCRIPT_NAME
    });
    let mut machine = own_machine(config.map(|at| &all[at]), script.map(|at| &all[at]), cx)?;
    let own_place = config.or(script).unwrap_or(all.len());
    for (at, part) in all.iter().enumerate() {
        if ![config, script].contains(&Some(at)) && *part.name != GLUE_NAME {
            let phase = if at < own_place { Phase::Before } else { Phase::After };
            machine.parts.push(cloud_init::whole(part, phase));
        }
    }
    let mut renamed = machine.clone();
    renamed.parts.iter_mut().for_each(|it| it.name.value = without_prefix(&it.name).to_owned());

    // Whatever was left out, or renamed, must come back when the parts are laid out again.
    let has_runcmd = |at: usize| all[at].config.as_ref().is_some_and(|it| it.get(RUNCMD).is_some());
    let has_commands = script.is_some() || config.is_some_and(has_runcmd);
    let gives_the_parts = |machine: &Machine| {
        // Only these properties of ucc's own part affect the layout of the others.
        let commands = Vec::from_iter(has_commands.then(String::new));
        let own = Config { commands, jinja: machine.jinja, ..Config::default() };
        let pieces = parts::lay_out(own, &machine.parts, Spelling::Readable);
        let pieces = pieces.iter().filter(|piece| piece.name != OWN_NAME);
        let rest = all.iter().filter(|part| *part.name != OWN_NAME);
        pieces
            .map(|it| identity(&it.name, &it.body))
            .eq(rest.map(|it| identity(&it.name, &it.text)))
    };
    [renamed, machine].into_iter().find(gives_the_parts)
}

fn identity<'a>(name: &'a str, text: &'a str) -> (&'a str, Option<&'a str>) {
    (name, Some(text).filter(|_| name == GLUE_NAME))
}

/// `name` without a prefix such as `01-` or `s02-`, which puts a script in its order.
fn without_prefix(name: &str) -> &str {
    let numbered = ["run-", "zz", "s"].iter().find_map(|it| name.strip_prefix(it)).unwrap_or(name);
    match numbered.split_once('-') {
        Some((number, rest)) if number.len() >= 2 && number.bytes().all(|b| b.is_ascii_digit()) => {
            rest
        }
        _ => name,
    }
}
