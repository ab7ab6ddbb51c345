//! Writes a spec for a file that users already have.

mod settings;
mod steps;
mod terraform;
mod user_data;
mod write;

use std::path::Path;

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::source::{FileId, Input, Span};
use crate::compile;
use crate::frontend::butane;
use crate::frontend::detect::Kind;
use crate::frontend::{self, ignition, tree};
use crate::kubernetes::catalog;
use crate::model::options::Options;
use crate::model::target::{Format, System};
use crate::syntax::schema::choice;
use crate::syntax::yaml::{self, Node};

/// The name of the part that keeps what only Ignition can do.
const FRAGMENT_NAME: &str = "imported.ign";

choice! {
    /// The template language of a file.
    enum Template {
        /// Terraform's if its name ends in `.tftpl`, or it has an `%{ if }` or a `%{ for }`.
        Auto = "auto",
        Terraform = "terraform",
        None = "none",
    }
}

/// The text of a spec for `input`. Butane's local files are read from `files_dir`.
pub(crate) fn import(
    input: &Input,
    files_dir: Option<&Path>,
    template: Template,
    options: &Options,
    cx: &mut Context,
) -> Option<String> {
    let plain = |input: &Input, cx: &mut Context| {
        let mut spec = read(input, files_dir, options, cx)?;
        let parts = tree::items_mut(&mut spec, "additionalUserData");
        parts.iter_mut().for_each(write::pretty_print_fragment);
        Some(spec)
    };
    let spec = match template {
        Template::Terraform => terraform::to_spec(input, &plain, cx),
        Template::Auto if terraform::is_template(input) => terraform::to_spec(input, &plain, cx),
        Template::Auto | Template::None => {
            if template == Template::Auto {
                terraform::warn_if_likely(input, cx);
            }
            plain(input, cx).map(write::escaped)
        }
    };
    let mut spec = spec.filter(|_| !cx.has_errors())?;
    record_options(&mut spec, options);
    let has_stand_in = |it: &Diagnostic| it.code == Code::STAND_IN && it.severity != Severity::Note;
    let reminders: Vec<_> = cx.diagnostics().into_iter().filter(has_stand_in).collect();
    let text = write::spec(&spec, &input.name, reminders.iter().map(|it| it.message.as_str()));
    trial_build(&text, spec.get("vars").map(|_| options), cx);
    Some(text).filter(|_| !cx.has_errors())
}

fn read(
    input: &Input,
    files_dir: Option<&Path>,
    options: &Options,
    cx: &mut Context,
) -> Option<Node> {
    let kind = Kind::of(&input.bytes);
    if kind == Kind::UserData {
        return user_data::to_spec(input, options, cx);
    }
    let file = cx.add_text(&input.name, input.path.as_deref(), &input.bytes)?;
    let text = cx.sources[file].text.clone();
    match kind {
        Kind::ClusterApi | Kind::Kops => frontend::to_spec(file, kind, options, cx),
        Kind::Butane | Kind::ContainerLinux => {
            if kind == Kind::Butane {
                butane::expect_compiled(file, cx)?;
            }
            let config = frontend::to_ignition(file, kind, files_dir, cx)?;
            Some(of_ignition(&config, butane::system(&text), options, cx))
        }
        // cloud-init ignores a cloud-config without `#cloud-config`, but the intent is clear.
        Kind::UnmarkedCloudConfig => user_data::unmarked_to_spec(file, options, cx),
        Kind::Spec | Kind::Unknown | Kind::Project | Kind::UserData => {
            cx.fail(unknown_kind(file, &text))
        }
    }
}

fn of_ignition(config: &Node, os: Option<&System>, options: &Options, cx: &mut Context) -> Node {
    let format = asked_format(options, cx).unwrap_or(Format::Ignition);
    let mut spec = ignition::to_spec(config, FRAGMENT_NAME, format, cx);
    if let Some(os) = os.filter(|os| os.formats.contains(&format)) {
        spec.set("os", Node::text(&os.name, Span::NONE));
    }
    spec
}

/// The format that the options ask for, by its name or through the operating system.
fn asked_format(options: &Options, cx: &mut Context) -> Option<Format> {
    options.format.or_else(|| Some(catalog::system_of_option(options, cx)?.formats[0]))
}

fn unknown_kind(file: FileId, text: &str) -> Diagnostic {
    if let Some(other) = frontend::other_kinds::detect(text) {
        let message = format!("this is {}", other.name);
        return Diagnostic::error(Code::NOT_IMPORTABLE, Span::new(file, other.line), message)
            .help(other.help);
    }
    let start = text.len() - text.trim_start().len();
    let span = Span::new(file, start..start + text[start..].lines().next().map_or(0, str::len));
    let message = match text.trim().is_empty() {
        true => "the file is empty",
        false => "this is no cloud-config, MIME, Butane, Ignition, Cluster API or kops file",
    };
    let help = yaml::code_fence(text).unwrap_or(
        "a cloud-config starts with `#cloud-config`; a spec needs no import: `ucc build` it",
    );
    Diagnostic::error(Code::NOT_IMPORTABLE, span, message).help(help)
}

/// Writes the options of the import, such as `--os`, into the spec.
fn record_options(spec: &mut Node, options: &Options) {
    let span = Span::NONE;
    let word = |word: Option<String>| tree::text(write::escape(&word?), span);
    let path = |path: Option<&Path>| word(path.map(|path| path.to_string_lossy().into()));
    let keys = [
        ("os", word(options.os.clone())),
        ("format", word(options.format.map(|format| format.to_string()))),
        ("provider", word(options.provider.map(|provider| provider.name.clone()))),
        ("limit", options.limit.map(|limit| Node::plain(limit, span))),
        ("compression", word(options.compression.map(|it| it.to_string()))),
        ("minify", tree::flag(options.minify, span)),
        ("catalog", path(options.catalog.as_deref())),
    ];
    let roles: Vec<_> =
        options.role.iter().map(|role| Node::text(role.to_string(), span)).collect();
    let node_keys = [
        ("version", word(options.kubernetes.map(|version| version.to_string()))),
        (
            "role",
            if let [role] = &roles[..] { Some(role.clone()) } else { tree::list(span, roles) },
        ),
        ("endpoint", word(options.endpoint.clone())),
        ("secrets", path(options.secrets.as_deref())),
    ];
    for entry in tree::map(span, keys).entries() {
        spec.set(&entry.key, entry.value.clone());
    }
    let mut kubernetes = spec.remove("kubernetes").unwrap_or(Node::null(span));
    for entry in tree::map(span, node_keys).entries() {
        kubernetes.set(&entry.key, entry.value.clone());
    }
    if !kubernetes.is_null() {
        spec.set("kubernetes", kubernetes);
    }
}

/// Builds the new spec and warns of each error, since the original's faults are carried over.
/// Variables take their values from `options`, and a missing value is not reported.
fn trial_build(text: &str, options: Option<&Options>, cx: &mut Context) {
    let input = Input { name: "spec".into(), path: None, bytes: text.into() };
    let mut trial = Context::default();
    let Options { set, set_file, values, .. } = options.cloned().unwrap_or_default();
    compile::build(&input, &Options { set, set_file, values, ..Options::default() }, &mut trial);
    let is_fault =
        |it: &&Diagnostic| it.severity == Severity::Error && it.code != Code::MISSING_VALUE;
    for error in trial.diagnostics().iter().filter(is_fault) {
        let line =
            trial.sources.position(error.span).map(|(_, line, _)| format!(" at line {line}"));
        let message =
            format!("the spec does not build yet{}: {}", line.unwrap_or_default(), error.message);
        let help = error.help.clone().unwrap_or_else(|| "`ucc check` it, to see the place".into());
        cx.report(Diagnostic::warning(Code::IMPORT_NEEDS_WORK, Span::NONE, message).help(help));
    }
}
