//! One of the two things that `ucc diff` compares.

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::{FileId, Input, text};
use crate::consumer::LossKind;
use crate::frontend::detect::Kind;
use crate::inspect::difference::Side;
use crate::load;
use crate::model::options::Options;
use crate::syntax::yaml::{self, Entry};

/// The sections of Butane's variant `openshift` that go into the MachineConfig, outside its
/// Ignition config.
const MACHINE_CONFIG_SECTIONS: [&str; 2] = ["metadata", "openshift"];

pub(super) fn side(input: Input, options: &Options, cx: &mut Context) -> Option<Side> {
    let mut decoded = load::user_data(&input, None, options, cx)?;
    for loss in decoded.losses.iter().filter(|loss| loss.kind == LossKind::Dropped) {
        cx.report(
            Diagnostic::warning(Code::LOST_AT_BOOT, loss.span, &loss.message).help(&loss.help),
        );
    }
    let kind = Kind::of(&input.bytes);
    if kind == Kind::Butane {
        decoded.leftovers.entries.extend(machine_config_sections(&input));
    }
    let is_spec = matches!(kind, Kind::Spec | Kind::ClusterApi | Kind::Kops);
    Some(Side { name: input.name, decoded, is_spec }).filter(|_| !cx.has_errors())
}

fn machine_config_sections(butane: &Input) -> Vec<Entry> {
    let text = text::decode(&butane.bytes).unwrap_or_default();
    let documents = yaml::parse(&text, FileId::NONE).map(|it| it.documents).unwrap_or_default();
    let entries = documents.iter().flat_map(|document| document.entries());
    entries.filter(|entry| MACHINE_CONFIG_SECTIONS.contains(&entry.key.as_str())).cloned().collect()
}
