//! Everything that the checks look at, gathered and parsed once.

use std::collections::{BTreeMap, BTreeSet};

use super::excerpt::{Excerpt, is_user_text};
use super::script::{Script, Stage, is_sh};
use super::units::model::Units;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::limits;
use crate::consumer::content_type::{BOOTHOOK, JINJA, SCRIPT, sniff, template_body};
use crate::model::machine::{File, Machine, Part, Step, User, runner_unit};
use crate::model::target::{Format, System};
use crate::model::texts::Role;
use crate::syntax::shell::{self, Command};
use crate::syntax::yaml::Node;

/// Bytes of shell that are read for one machine. No provider's user-data comes near it.
const SHELL_BYTES: usize = 2 << 20;

/// A machine, and the rules by which the node carries it out.
#[derive(Clone, Copy)]
pub(super) struct MachineInput<'a> {
    pub machine: &'a Machine,
    /// ucc lowers it. Otherwise its steps are `runcmd`, and cloud-init or Ignition takes it as it is.
    pub is_lowered: bool,
}

/// Where the machine is going, as far as that is known.
#[derive(Clone, Copy)]
pub(super) struct Destination {
    pub format: Format,
    pub os: Option<&'static System>,
    /// It comes from a spec, not from decoded user-data.
    pub is_spec: bool,
}

/// The user's text in one file.
pub(super) struct Content<'a> {
    pub file: &'a File,
    pub excerpt: Excerpt<'a>,
    /// cloud-init renders it.
    pub jinja: bool,
}

pub(super) struct Subject<'a> {
    pub destination: Destination,
    /// The machine itself, and then one for each cloud-config among its parts.
    pub inputs: &'a [MachineInput<'a>],
    /// Each cloud-config that reaches cloud-init.
    pub configs: &'a [&'a Node],
    /// Those of them that ucc did not write.
    pub user_configs: &'a [&'a Node],
    pub contents: Vec<Content<'a>>,
    /// The user's shell. Steps are in their order.
    pub scripts: Vec<Script<'a>>,
    pub units: Units<'a>,
    shell_bytes: usize,
}

impl<'a> Subject<'a> {
    pub fn new(
        destination: Destination,
        inputs: &'a [MachineInput<'a>],
        [configs, user_configs]: [&'a [&'a Node]; 2],
        cx: &mut Context,
    ) -> Self {
        let (contents, scripts, units) = Default::default();
        let mut subject = Self {
            destination,
            inputs,
            configs,
            user_configs,
            contents,
            scripts,
            units,
            shell_bytes: 0,
        };
        for input in inputs {
            subject.add_commands(*input, cx);
            input.machine.parts.iter().for_each(|part| subject.add_part(part, cx));
            for file in
                input.machine.files.iter().filter(|file| is_user_text(file.content.span, cx))
            {
                let Some(text) = file.text() else { continue };
                let excerpt = Excerpt::new(text, file.content.span);
                let jinja = input.machine.jinja && !file.literal;
                subject.contents.push(Content { file, excerpt, jinja });
            }
        }
        subject.add_script_files(cx);
        let files = subject.contents.iter().map(|it| (it.file, it.excerpt.clone()));
        subject.units = Units::new(subject.machines(), files, &subject.scripts, cx);
        subject
    }

    fn add_commands(
        &mut self,
        MachineInput { machine, is_lowered }: MachineInput<'a>,
        cx: &mut Context,
    ) {
        let boot = machine.boot_commands.iter().map(Excerpt::of).collect();
        self.add(Stage::Boot, boot, !is_lowered, machine.jinja, cx);
        if !is_lowered {
            let runcmd = machine.steps.iter().filter_map(Step::text).map(Excerpt::of).collect();
            return self.add(Stage::Runcmd, runcmd, true, machine.jinja, cx);
        }
        for step in machine.steps.iter().flat_map(Step::and_members) {
            let text = step.text().map(Excerpt::of).into_iter().collect();
            self.add(Stage::Step(step), text, false, machine.jinja, cx);
        }
        for command in &machine.reporting.on_failure {
            self.add(Stage::OnFailure, vec![Excerpt::of(command)], false, machine.jinja, cx);
        }
    }

    fn add_part(&mut self, part: &'a Part, cx: &mut Context) {
        let text = part.content.as_str();
        let (stage, body) = match part.content_type.as_str() {
            BOOTHOOK if sniff(text) == Some(BOOTHOOK) => {
                (Stage::Boot, text.trim_start().split_once('\n').unwrap_or_default().1)
            }
            BOOTHOOK => (Stage::Boot, text),
            kind if kind == JINJA || kind.starts_with(SCRIPT) => {
                (Stage::Part, template_body(text).unwrap_or(text))
            }
            _ => return,
        };
        if let Some(is_sh) = runs_under_sh(body) {
            let jinja = *part.content_type == JINJA;
            self.add(stage, vec![Excerpt::of(&part.content)], is_sh, jinja, cx);
        }
    }

    fn add_script_files(&mut self, cx: &mut Context) {
        // A shell that is named on the command line overrides the file's own first line.
        let mut calls = BTreeMap::new();
        for (script, command) in self.bootstrap_commands() {
            let shell = is_sh(command.program()).filter(|_| !command.has("-c"));
            calls.extend(command.script().map(|path| (path.to_owned(), (shell, script.is_sh))));
        }
        for index in 0..self.contents.len() {
            let Content { file, ref excerpt, jinja } = self.contents[index];
            let call = calls.get(file.path.as_str());
            let stage = call.map_or(Stage::File(&file.path), |_| Stage::Called(&file.path));
            // Without `#!`, the shell that calls a file reads it too.
            let callers = call.filter(|_| !excerpt.text.contains("#!")).map(|it| it.1);
            let is_sh =
                call.and_then(|it| it.0).or_else(|| runs_under_sh(excerpt.text)).or(callers);
            if let Some(is_sh) = is_sh.filter(|_| !file.append) {
                self.add(stage, vec![excerpt.clone()], is_sh, jinja, cx);
            }
        }
    }

    fn add(
        &mut self,
        stage: Stage<'a>,
        mut pieces: Vec<Excerpt<'a>>,
        is_sh: bool,
        jinja: bool,
        cx: &mut Context,
    ) {
        pieces.retain(|piece| is_user_text(piece.span, cx));
        let Some(first) = pieces.first().filter(|_| self.shell_bytes <= SHELL_BYTES) else {
            return;
        };
        self.shell_bytes += pieces.iter().map(|piece| piece.text.len() + 1).sum::<usize>();
        if self.shell_bytes <= SHELL_BYTES {
            return self.scripts.push(Script::new(stage, pieces, is_sh, jinja));
        }
        let limit = limits::mebibytes(SHELL_BYTES);
        let message = format!("shell text past the limit of {limit} is not checked");
        let note = Diagnostic::new(Severity::Note, Code::LIMIT_EXCEEDED, first.span, message);
        cx.report(note.help("let the node fetch large scripts"));
    }

    pub fn machines(&self) -> impl Iterator<Item = &'a Machine> + use<'a> {
        self.inputs.iter().map(|input| input.machine)
    }

    pub fn files(&self) -> impl Iterator<Item = &'a File> + use<'a> {
        self.machines().flat_map(|machine| &machine.files)
    }

    pub fn users(&self) -> impl Iterator<Item = &'a User> + use<'a> {
        self.machines().flat_map(|machine| &machine.users)
    }

    /// The steps of ucc's runner, its own among them, in order.
    pub fn steps(&self) -> impl Iterator<Item = &'a Step> + use<'a> {
        let lowered = self.inputs.iter().filter(|input| input.is_lowered);
        lowered.flat_map(|input| &input.machine.steps).flat_map(Step::and_members)
    }

    /// The unit that runs those steps.
    pub fn runner(&self) -> &'static str {
        runner_unit(self.machines().flat_map(|machine| &machine.units))
    }

    /// The texts of unit files and drop-ins that are given as units, not as files.
    pub fn unit_texts(&self) -> impl Iterator<Item = Excerpt<'a>> + use<'a> {
        let texts = self.machines().flat_map(Machine::texts);
        let units = texts.filter(|it| matches!(it.role, Role::Unit { .. }));
        units.map(|it| Excerpt::new(it.text, it.span))
    }

    /// The content of every file, unit, command and part, whoever wrote it.
    pub fn texts(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.machines().flat_map(Machine::texts).filter(|it| it.role.is_content()).map(|it| it.text)
    }

    pub fn commands(&self) -> impl Iterator<Item = (&Script<'a>, &Command)> {
        self.scripts.iter().flat_map(|script| script.commands().map(move |it| (script, it)))
    }

    pub fn bootstrap_commands(&self) -> impl Iterator<Item = (&Script<'a>, &Command)> {
        self.commands().filter(|(script, _)| script.is_bootstrap())
    }

    /// The operands of all boot commands. An account that is named there may exist before
    /// cloud-init makes any.
    pub fn boot_operands(&self) -> BTreeSet<&str> {
        let early = self.commands().filter(|(script, _)| script.stage == Stage::Boot);
        early.flat_map(|(_, command)| command.operands()).collect()
    }
}

/// Whether the `#!` line of `text` names `sh` rather than bash. `None` for another language.
fn runs_under_sh(text: &str) -> Option<bool> {
    is_sh(shell::interpreter(text).next()?)
}
