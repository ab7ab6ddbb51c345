//! Finds the mistakes that would show at boot, in a spec's machine or in anyone's user-data.
//!
//! An error is for what will fail or be dropped, and a warning for what may. A false alarm costs more
//! trust than a miss, so a check that cannot see enough keeps quiet.

// What the checks read.
mod excerpt;
mod script;
mod subject;

// The checks.
mod commands;
mod configs;
mod disks;
mod envelope;
mod files;
mod first_lines;
mod ignition;
mod image;
mod parts;
mod templates;
mod unexpanded;
mod units;
mod users;

pub(crate) use configs::CLOUD_CONFIG as CLOUD_CONFIG_SCHEMA;
pub(crate) use envelope::size;
pub(crate) use files::toml_syntax;
pub(crate) use first_lines::{is_misspelt, missing_marker};

use self::subject::{Destination, MachineInput, Subject};
use crate::base::context::Context;
use crate::base::diagnostic::Diagnostic;
use crate::consumer::{Decoded, Part, content_type};
use crate::kubernetes::nodeadm;
use crate::model::machine::Machine;
use crate::model::spec::Spec;
use crate::model::target::{Format, System, Target};
use crate::syntax::schema::Text;
use crate::syntax::yaml::Node;

/// Checks the keys of `spec` whose structure or spans do not survive in its machine.
pub(crate) fn spec(spec: &Spec, cx: &mut Context) {
    spec.disk_setup.iter().for_each(|setup| disks::of_spec(setup, cx));
    if spec.jinja.is_some_and(|jinja| *jinja) {
        let blocks = [
            &spec.cluster_configuration,
            &spec.init_configuration,
            &spec.join_configuration,
            &spec.kubelet_configuration,
        ];
        blocks.into_iter().flatten().for_each(|block| templates::values(block, cx));
    }
}

/// Checks the machine of a spec, and its extra parts.
pub(crate) fn machine(machine: &Machine, target: Option<&Target>, cx: &mut Context) {
    let format = target.map_or(Format::CloudConfig, |target| target.format);
    let destination = Destination { format, os: target.map(|target| target.os), is_spec: true };
    parts::check(machine, cx);
    let configs: Vec<&Node> = machine.parts.iter().filter_map(|part| part.config.exact()).collect();
    let losses = configs.iter().copied().flat_map(configs::module_losses).collect();
    machine.parts.iter().for_each(|part| part_text(&part.content_type, &part.content, cx));
    let documents = Documents { all: configs.clone(), user_configs: configs, losses };
    examine(MachineInput { machine, is_lowered: true }, documents, destination, cx);
    if format.needs_ignition() && !cx.has_errors() {
        ignition::output(machine, destination.os, cx);
    }
}

/// Checks decoded user-data that is meant for `os`, if that is known.
pub(crate) fn user_data(decoded: &Decoded, os: Option<&'static System>, cx: &mut Context) {
    // A lone script is as likely to be run by cloud-init as a part is.
    let is_part = decoded.format.is_script() && !decoded.is_own;
    let format = if is_part { Format::CloudConfig } else { decoded.format };
    let (machine, is_lowered) = (&decoded.machine, decoded.is_own);
    let is_written_by_user =
        |part: &&Part| !is_lowered || machine.parts.iter().any(|it| it.content == part.text);
    let parts: Vec<_> = decoded.parts.iter().filter(is_written_by_user).collect();
    parts.iter().for_each(|part| part_text(&part.content_type, &part.text, cx));
    if !is_lowered {
        envelope::check(decoded, cx);
        first_lines::scripts(decoded, cx);
        configs::default_user(&Vec::from_iter(&decoded.cloud_config), cx);
    }
    if let Some(os) = os {
        image::reader(decoded, os, cx);
        let dropped = parts.iter().filter_map(|part| configs::release_of_part(part, os));
        dropped.for_each(|finding| cx.report(finding));
    }
    if let Some(config) = &decoded.ignition {
        ignition::check(config, decoded, os, cx);
    }

    // Each cloud-config is checked by itself, so that what a merge loses is checked too.
    let rest = Machine { parts: machine.parts.clone(), ..Machine::default() };
    let machine = if is_lowered || decoded.ignition.is_some() { machine } else { &rest };
    let documents = Documents {
        all: decoded.parts.iter().filter_map(|part| part.config.as_ref()).collect(),
        user_configs: parts.iter().filter_map(|part| part.config.as_ref()).collect(),
        losses: envelope::losses(&decoded.losses, &decoded.parts),
    };
    let destination = Destination { format, os, is_spec: false };
    examine(MachineInput { machine, is_lowered }, documents, destination, cx);
}

/// Checks a NodeConfig that is all of the user-data, which nodeadm takes too.
pub(crate) fn node_config(text: &Text, cx: &mut Context) {
    nodeadm::check(text, cx);
}

fn part_text(content_type: &str, text: &Text, cx: &mut Context) {
    templates::part(content_type, text, cx);
    if content_type == content_type::EKS_NODE {
        nodeadm::check(text, cx);
    }
}

/// The cloud-configs that go with a machine.
struct Documents<'a> {
    all: Vec<&'a Node>,
    /// Those of them whose files and commands are not in the machine already.
    user_configs: Vec<&'a Node>,
    losses: Vec<Diagnostic>,
}

fn examine(own: MachineInput, documents: Documents, destination: Destination, cx: &mut Context) {
    let Documents { all, user_configs, mut losses } = documents;
    let machines: Vec<Machine> =
        user_configs.iter().map(|config| configs::machine(config, cx)).collect();
    let native = machines.iter().map(|machine| MachineInput { machine, is_lowered: false });
    let inputs: Vec<MachineInput> = std::iter::once(own).chain(native).collect();
    let subject = Subject::new(destination, &inputs, [&all, &user_configs], cx);

    configs::check(&subject, &mut losses, cx);
    losses.into_iter().for_each(|loss| cx.report(loss));
    commands::check(&subject, cx);
    files::check(&subject, cx);
    image::check(&subject, cx);
    templates::check(&subject, cx);
    unexpanded::check(&subject, cx);
    units::check(&subject, cx);
    users::check(&subject, cx);
}
