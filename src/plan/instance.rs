//! Fills in `${{ instance.NAME }}` on the node.

use std::collections::BTreeMap;

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::model::instance::{Fact, SED_SCRIPT};
use crate::model::machine::{File, Machine, Purpose, Step, Unit};
use crate::model::target::Target;
use crate::model::texts::{MachineText, Role};
use crate::syntax::shell;

/// Prints the source address of the default route, without sending a packet. With no such route, it
/// prints the first global address.
const OWN_ADDRESS: &str = "(ip -o route get 192.0.2.1 || ip -o address show scope global) 2>/dev/null | \
    sed -nE 's,.* (src|inet6?) ([^ /]+).*,\\2,p;q'";

/// A metadata service may start late, or accept a connection and never answer.
const RETRYING_CURL: &str = "curl -fsS --retry 5 --retry-connrefused -m 10";

/// The start of the bash function that adds one value to the sed script. It accepts only plain
/// words, so no value can break out of the text around it.
const FILL_FUNCTION: &str = r#"fill() {
[[ $2 =~ ^[[:alnum:]._:-]+$ && $2 != None ]] || { echo "no value for instance.$1"; exit 1; }
echo "s/@ucc[.]instance[.]$1@/$2/g""#;

/// Returns the paths of the files that hold markers, and the step that looks the values up and
/// substitutes them. The runner itself substitutes them in each step.
pub(super) fn fill_in(
    machine: &Machine,
    target: &Target,
    cx: &mut Context,
) -> (Vec<String>, Option<Step>) {
    check_marker_places(machine, cx);
    let unit_files: Vec<File> = machine.units.iter().flat_map(Unit::files).collect();
    let (mut paths, mut first_use) = (Vec::new(), BTreeMap::new());
    for file in machine.files.iter().chain(&unit_files) {
        for fact in Fact::within(file.text().unwrap_or_default()) {
            first_use.entry(fact).or_insert(file.content.span);
            paths.push(file.path.to_string());
        }
    }
    paths.dedup();
    for step in machine.steps.iter().flat_map(Step::and_members) {
        let texts = step.text().into_iter().chain(step.env.iter().map(|(_, value)| value.text()));
        for fact in texts.flat_map(|text| Fact::within(text)) {
            first_use.entry(fact).or_insert(step.name.span);
        }
    }
    for command in &machine.reporting.on_failure {
        for fact in Fact::within(command) {
            first_use.entry(fact).or_insert(command.span);
        }
    }
    if first_use.is_empty() {
        return (paths, None);
    }

    let commands = first_use.iter().filter_map(|(fact, at)| {
        let command = command(*fact, target).or_else(|| cx.fail(unknown(*fact, *at, target)))?;
        Some(format!("fill {fact} \"$({command})\""))
    });
    let mut lines: Vec<String> = commands.collect();
    if lines.iter().any(|line| line.contains("imds ")) {
        let provider = target.provider.instance.clone().unwrap_or_default();
        let prepare = match target.revision {
            1 => provider.prepare_in_revision_1.or(provider.prepare),
            _ => provider.prepare.map(|it| it.replace("curl -fsS --retry 5", RETRYING_CURL)),
        };
        lines.splice(0..0, prepare);
    }
    // A provider ID has slashes, which sed would take for the end of the value.
    let function = match first_use.contains_key(&Fact::ProviderId) {
        true => FILL_FUNCTION.replace("._:-", "./_:-").replace("$2/g", r"${2//\//\\/}/g"),
        false => FILL_FUNCTION.to_owned(),
    };
    lines.insert(0, format!("{function} >>{SED_SCRIPT}\n}}"));
    if !paths.is_empty() {
        let files = paths.iter().map(String::as_str);
        lines.push(shell::command(
            ["sed", "-i", "--follow-symlinks", "-f", SED_SCRIPT].into_iter().chain(files),
        ));
    }
    if unit_files.iter().any(|file| paths.contains(&file.path)) {
        lines.push("systemctl daemon-reload".to_owned());
    }
    (paths, Some(Step::generated(Purpose::Instance, Span::NONE, lines.join("\n"))))
}

/// The bash that prints `fact`, if the provider can supply it.
fn command(fact: Fact, target: &Target) -> Option<String> {
    let provider = target.provider.instance.clone().unwrap_or_default();
    let no_value = if target.revision == 1 { "None" } else { "None\\|null" };
    let query =
        |key: &str| format!("cloud-init query v1.{key} 2>/dev/null | grep -vx '{no_value}\\|'");
    let query_or = |key: &str, command: String| format!("{} || {command}", query(key));
    match fact {
        Fact::Hostname => Some("uname -n".to_owned()),
        Fact::Id => match provider.id {
            Some(command) => Some(query_or("instance_id", command)),
            None => target.format.needs_cloud_init().then(|| query("instance_id")),
        },
        Fact::Zone if provider.cloud_init_has_zone.is_none() && target.revision > 1 => {
            provider.zone
        }
        Fact::Zone => provider.zone.map(|command| query_or("availability_zone", command)),
        Fact::Region => provider.region,
        Fact::Type => provider.machine_type,
        Fact::ProviderId => provider.provider_id,
        Fact::PrivateIp if provider.public_route == Some(true) => provider.private_ip,
        Fact::PrivateIp => provider.private_ip.or(Some(OWN_ADDRESS.to_owned())),
    }
}

fn unknown(fact: Fact, at: Span, target: &Target) -> Diagnostic {
    let message =
        format!("the provider `{}` cannot supply `instance.{fact}`", target.provider.name);
    Diagnostic::error(Code::INSTANCE_VALUE, at, message)
        .help("pass the value in as a variable, or work it out in a step")
}

/// Reports each marker in a text that the node uses before the runner starts.
fn check_marker_places(machine: &Machine, cx: &mut Context) {
    let is_filled_in =
        |role| matches!(role, Role::File { .. } | Role::Unit { .. } | Role::Step | Role::Variable);
    for MachineText { text, span, .. } in machine.texts().filter(|it| !is_filled_in(it.role)) {
        if let Some(fact) = Fact::within(text).next() {
            let message = format!("`instance.{fact}` is not known yet when the node needs this");
            cx.report(
                Diagnostic::error(Code::INSTANCE_VALUE, span, message)
                    .help("use it only in file content, steps, `hostname` and kubeadm's values"),
            );
        }
    }
}
