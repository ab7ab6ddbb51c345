//! Mistakes in a cloud-config that reaches its reader as the user wrote it.

mod accounts;
mod autoinstall;
mod releases;
mod schema;
mod useradd;
mod violations;
mod words;
mod write_files;

use super::excerpt::Excerpt;
use super::subject::Subject;
use super::{envelope, files};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::consumer::content_type::template_body;
use crate::consumer::{self, LossKind};
use crate::model::machine::{Action, Machine, Step};
use crate::syntax::schema::Text;
use crate::syntax::yaml::{Node, Value};

pub(super) use accounts::{default_user, listed, names as accounts};
pub(super) use releases::part as release_of_part;
pub(super) use schema::is_top_level_key;
pub(crate) use violations::CLOUD_CONFIG;

/// What cloud-init's modules would lose of a spec's extra part. Paths that appear twice are left to
/// the check of all parts together.
pub(super) fn module_losses(config: &Node) -> Vec<Diagnostic> {
    let mut losses = consumer::cloud_config(config).losses;
    losses.retain(|loss| loss.kind != LossKind::DuplicatePath);
    envelope::losses(&losses, &[])
}

/// The files and commands of `config`. An entry with an error still counts as far as it can be read,
/// so that one mistake does not hide the next. Users are checked in the config itself.
pub(super) fn machine(config: &Node, cx: &Context) -> Machine {
    let mut files = config.get("write_files").map(Node::items).unwrap_or_default().to_vec();
    for file in &mut files {
        if let Value::Map(entries) = &mut file.value {
            entries.retain(|entry| consumer::FILE_KEYS.contains(&entry.key.as_str()));
        }
    }
    let files = Node::map([("write_files", Node::list(files, config.span))], config.span);
    let step = |text: Text| Step { action: Action::Run(text), ..Step::new("runcmd", "") };
    Machine {
        files: consumer::cloud_config(&files).machine.files,
        boot_commands: commands(config, "bootcmd").collect(),
        steps: commands(config, "runcmd").map(step).collect(),
        jinja: cx.sources.get(config.span.file).is_some_and(|it| template_body(&it.text).is_some()),
        ..Machine::default()
    }
}

/// The shell text of each entry of `runcmd` or `bootcmd` that has any.
pub(super) fn commands(config: &Node, key: &str) -> impl Iterator<Item = Text> {
    let entries = config.get(key).map(Node::items).unwrap_or_default();
    entries.iter().filter_map(|entry| consumer::command(entry).ok())
}

/// Checks each cloud-config of `subject`. A loss that the schema explains better leaves `losses`.
pub(super) fn check(subject: &Subject, losses: &mut Vec<Diagnostic>, cx: &mut Context) {
    if subject.configs.is_empty() {
        return;
    }
    let mut explained = std::collections::BTreeSet::new();
    for config in subject.configs {
        for finding in schema::check(config, subject.destination.os) {
            explained.insert(finding.span);
            cx.report(finding);
        }
        accounts::check(config, cx);
        let authorities = ["ca_certs.trusted", "ca-certs.trusted"].map(|path| config.at(path));
        for certificate in authorities.into_iter().flatten().flat_map(Node::items) {
            texts(certificate).for_each(|text| files::pem(&text, cx));
        }
    }
    for config in subject.user_configs {
        let os = subject.destination.os;
        words::check(config, os, cx);
        autoinstall::check(config, os, cx);
        super::disks::of_cloud_config(config, cx);
        os.inspect(|os| releases::check(config, os, cx));
    }
    useradd::check(subject, cx);
    write_files::check(subject, cx);
    losses.retain(|loss| loss.code != Code::BAD_ENCODED_CONTENT || !explained.contains(&loss.span));
}

/// The text of a scalar, or those of a list.
fn texts(node: &Node) -> impl Iterator<Item = Excerpt<'_>> {
    node.items().iter().filter_map(|item| Some(Excerpt::new(item.as_str()?, item.span)))
}

/// The items of the list at a path of keys.
fn items<'a>(config: &'a Node, path: &str) -> &'a [Node] {
    config.at(path).map(Node::items).unwrap_or_default()
}
