//! Checks one file of any kind, for both `ucc check` and `ucc lsp`.

mod known;

use std::path::Path;

pub(crate) use known::known_kind;

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::source::{Input, Span, text};
use crate::frontend::detect::Kind;
use crate::frontend::other_kinds;
use crate::kubernetes::catalog;
use crate::model::options::Options;
use crate::syntax::yaml::typed;
use crate::{check, compile, frontend, inspect, load, project};

/// Reports on `input` in `cx`, and gives the size of its user-data where that is known.
/// `files_dir` holds a Butane config's local files.
pub(crate) fn file(
    input: &Input,
    kind: Kind,
    files_dir: Option<&Path>,
    options: &Options,
    cx: &mut Context,
) -> Option<usize> {
    let size = check_by_kind(input, kind, files_dir, options, cx);
    note_unrendered_template(input, cx);
    if kind == Kind::ContainerLinux {
        *cx = project::retell(cx, cx.diagnostics().into_iter().map(as_not_checked));
    }
    size
}

/// If values are missing, a context with one note in place of all the diagnostics of `cx`.
pub(crate) fn without_values(cx: &Context) -> Option<Context> {
    let missing = cx.diagnostics().into_iter().find(|it| it.code == Code::MISSING_VALUE)?;
    let message = "this file is not checked, since its variables have no values";
    let note = Diagnostic::new(Severity::Note, Code::NOT_CHECKED, missing.span, message);
    let help = "give them with `--values`, or list the file as a target in `ucc.yaml`";
    Some(project::retell(cx, [note.help(help)]))
}

/// Turns "cannot translate" into a note: that is a limit of ucc, and no fault of the config.
fn as_not_checked(diagnostic: Diagnostic) -> Diagnostic {
    if diagnostic.code != Code::NOT_CARRIED_OVER {
        return diagnostic;
    }
    let message = format!("this is not checked: {}", diagnostic.message);
    let note = Diagnostic::new(Severity::Note, Code::NOT_CHECKED, diagnostic.span, message);
    note.help("`ct --strict` checks it")
}

/// Says what may be the cause of the errors in a file that is named like a template.
fn note_unrendered_template(input: &Input, cx: &mut Context) {
    let is_named = [".tpl", ".tmpl", ".j2"].iter().any(|it| input.name.to_lowercase().contains(it));
    let has_mark = input.bytes.windows(2).any(|pair| matches!(pair, b"${" | b"{{" | b"{%"));
    if cx.has_errors() && is_named && has_mark {
        let message = format!("`{}` looks like a template, and was read as it stands", input.name);
        let note = Diagnostic::new(Severity::Note, Code::NOT_CHECKED, Span::NONE, message);
        cx.report(note.help("check what its own tool renders from it"));
    }
}

/// What `--select` could name in a Cluster API or kops file, or nothing if it is already given.
pub(crate) fn objects(input: &Input, kind: Kind, options: &Options) -> Vec<String> {
    if options.select.is_some() || !kind.is_manifest() {
        return Vec::new();
    }
    // An error in the file is reported when it is built.
    let mut scratch = Context::default();
    let file = scratch.add_text(&input.name, input.path.as_deref(), &input.bytes);
    file.map(|file| frontend::choices(file, kind, options, &mut scratch)).unwrap_or_default()
}

fn check_by_kind(
    input: &Input,
    kind: Kind,
    files_dir: Option<&Path>,
    options: &Options,
    cx: &mut Context,
) -> Option<usize> {
    if report_other_kind(input, kind, cx) {
        return None;
    }
    match kind {
        Kind::Butane | Kind::ContainerLinux => {
            let decoded = load::transpiled(input, kind, files_dir, cx)?;
            check::user_data(&decoded, catalog::system_of_option(options, cx), cx);
            Some(typed::to_json(decoded.ignition.as_ref()?).to_string().len())
        }
        Kind::UserData => {
            let decoded = inspect::decode(input, cx)?;
            check::user_data(&decoded, catalog::system_of_option(options, cx), cx);
            check::size(&input.name, &decoded, options, cx);
            Some(decoded.size())
        }
        Kind::UnmarkedCloudConfig => {
            check::missing_marker(cx.add_text(&input.name, None, &input.bytes)?, cx);
            None
        }
        Kind::Spec | Kind::Unknown | Kind::Project | Kind::ClusterApi | Kind::Kops => {
            compile::build(input, options, cx).map(|(_, packed)| packed.bytes.len())
        }
    }
}

/// Reports on a file that is neither a spec nor user-data as it stands. True if `input` is one.
fn report_other_kind(input: &Input, kind: Kind, cx: &mut Context) -> bool {
    let Ok(text) = text::decode(&input.bytes) else { return false };
    let is_unknown = kind == Kind::Unknown;
    let add = |cx: &mut Context| cx.sources.add(&input.name, input.path.as_deref(), &text);
    // A spec may carry a template as a file's content.
    let template = other_kinds::template(&input.name, &text).filter(|_| kind != Kind::Spec);
    if let Some(other) = template.or(other_kinds::detect(&text).filter(|_| is_unknown)) {
        let file = add(cx);
        let message = format!("this is {}, which ucc does not check", other.name);
        let span = Span::new(file, other.line);
        cx.report(
            Diagnostic::new(Severity::Note, Code::NOT_CHECKED, span, message).help(other.help),
        );
        if other.name == other_kinds::BOTTLEROCKET {
            check::toml_syntax(file, cx);
        }
    } else if is_unknown && text.lines().any(|it| it.starts_with("apiVersion: node.eks.aws/")) {
        let file = add(cx);
        check::node_config(&cx.sources.whole(file).with(text.clone()), cx);
    } else if is_unknown && check::is_misspelt(&text) {
        check::missing_marker(add(cx), cx);
    } else {
        return false;
    }
    true
}
