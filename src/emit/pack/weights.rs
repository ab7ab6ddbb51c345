//! Attributes the size of the user-data to its inputs.

use miniz_oxide::deflate::core::{CompressorOxide, TDEFLFlush, compress_to_output};

use super::Packed;
use super::forms::{self, Wrapper};
use super::search::Search;
use crate::base::source::Span;
use crate::emit::lower::Spelling;
use crate::model::machine::{Action, Declared, Machine, Reporting, Step, VariableValue};
use crate::model::target::{Compression, Target};

/// What ending a deflate block early adds to it.
const FLUSH_BYTES: usize = 5;

/// One input's part of the size.
#[derive(Clone, Debug)]
pub(crate) struct Weight {
    /// `file`, `unit`, `user`, `step`, `boot command`, `part` or `overhead`.
    pub kind: &'static str,
    pub name: String,
    pub span: Span,
    /// Its own bytes, uncompressed.
    pub plain: usize,
    /// Its share of the total.
    pub share: usize,
}

/// The inputs of `machine`, heaviest first, with shares that add up to the size of `packed`.
///
/// The overhead is what an empty machine with the same runner weighs. The rest goes to each input by
/// what it adds to one compressed stream, so a second copy of a text weighs next to nothing.
pub(crate) fn weights(machine: &Machine, target: &Target, packed: &Packed) -> Vec<Weight> {
    let (total, compressed) = (packed.bytes.len(), packed.is_compressed());
    let reporting =
        Reporting { is_minimal: packed.has_minimal_runner, ..machine.reporting.clone() };
    let machine = &Machine { reporting, ..machine.clone() };
    let mut stream = CompressorOxide::default();
    stream.set_format_and_level(miniz_oxide::DataFormat::Raw, 4);
    let weigh = |(kind, name, span, bytes): (_, String, _, Vec<u8>)| {
        let mut share = 0;
        compress_to_output(
            &mut stream,
            &[name.as_bytes(), &bytes].concat(),
            TDEFLFlush::Sync,
            |out| {
                share += out.len();
                true
            },
        );
        let share =
            if compressed { share.saturating_sub(FLUSH_BYTES) } else { name.len() + bytes.len() };
        Weight { kind, name, span, plain: bytes.len(), share }
    };
    let mut weights: Vec<Weight> = inputs(machine).into_iter().map(weigh).collect();

    let bare = without_inputs(machine);
    let plain = forms::plain(&bare, target, Spelling::Readable).len();
    let own = match compressed {
        // A stronger encoder may have given `total`, and has then shrunk the overhead too.
        true => {
            let whole = quickly_packed(machine, target).max(total) as u64;
            (quickly_packed(&bare, target) as u64 * total as u64 / whole) as usize
        }
        false => plain,
    };
    let own = own.min(total);
    let sum = weights.iter().map(|weight| weight.share as u64).sum::<u64>().max(1);
    for weight in &mut weights {
        weight.share = (weight.share as u64 * (total - own) as u64 / sum) as usize;
    }
    let share = total - weights.iter().map(|weight| weight.share).sum::<usize>();
    let name = if machine.has_runner() { "runner and framing" } else { "framing" }.to_owned();
    weights.push(Weight { kind: "overhead", name, span: Span::NONE, plain, share });
    weights.sort_by_key(|weight| std::cmp::Reverse(weight.share));
    weights
}

fn inputs(machine: &Machine) -> Vec<(&'static str, String, Span, Vec<u8>)> {
    let mut inputs = Vec::new();
    let mut add = |kind, name: &crate::syntax::schema::Text, bytes: Vec<u8>| {
        inputs.push((kind, name.to_string(), name.span, bytes));
    };
    for user in &machine.users {
        let texts = user.ssh_keys.iter().chain(&user.sudo).chain(&user.password_hash);
        add("user", &user.name, texts.flat_map(|text| text.bytes()).collect());
    }
    for file in &machine.files {
        add("file", &file.path, file.content.to_vec());
    }
    for unit in &machine.units {
        add("unit", &unit.name, unit.files().flat_map(|file| file.content.value).collect());
    }
    for (index, command) in machine.boot_commands.iter().enumerate() {
        add(
            "boot command",
            &command.span.with(format!("boot-{}", index + 1)),
            command.as_bytes().into(),
        );
    }
    for step in &machine.steps {
        let texts = step.and_members().filter_map(Step::text);
        let variables = step.and_members().flat_map(|it| &it.env).map(|(_, value)| value.text());
        add("step", &step.name, texts.chain(variables).flat_map(|text| text.bytes()).collect());
    }
    for (index, command) in machine.reporting.on_failure.iter().enumerate() {
        let name = command.span.with(format!("on-failure-{}", index + 1));
        add("step", &name, command.as_bytes().into());
    }
    for part in &machine.parts {
        add("part", &part.name, part.content.as_bytes().into());
    }
    inputs
}

/// A machine that has only the runner of `machine`.
fn without_inputs(machine: &Machine) -> Machine {
    let mut steps: Vec<Step> = machine.steps.iter().flat_map(Step::and_members).cloned().collect();
    for step in &mut steps {
        step.name = "".into();
        if step.text().is_some() {
            step.action = Action::Run("".into());
        }
        for (_, VariableValue::Text(value) | VariableValue::Stored(value)) in &mut step.env {
            value.value.clear();
        }
    }
    steps.dedup();
    let mut reporting = machine.reporting.clone();
    reporting.on_failure.iter_mut().for_each(|command| command.value.clear());
    let declared = Declared { units: machine.declared.units.clone(), ..Declared::default() };
    Machine { steps, reporting, declared, ..Machine::default() }
}

/// The size of `machine` after the quickest encoder.
fn quickly_packed(machine: &Machine, target: &Target) -> usize {
    let unlimited = Target { compression: Compression::Gzip, limit: None, ..*target };
    match Wrapper::of(machine, target) {
        Some(wrapper) => Search::start(machine, &unlimited, wrapper).best.len(),
        None => forms::plain(machine, target, Spelling::Readable).len(),
    }
}
