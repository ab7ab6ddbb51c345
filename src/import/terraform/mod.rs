//! A spec from the source of Terraform's `templatefile`.
//!
//! A template is text, and need not be YAML until it is rendered. So it is rendered, with a
//! placeholder for each value, and imported like any other file: once for each branch of each
//! directive. A directive that stays inside one text becomes a block there. For any other, the
//! difference between its imports shows which entries depend on it. The merged result is then
//! checked against further combinations of branches, and a directive that it gets wrong is an
//! error.
//!
//! A *scenario* is one choice of branches. A *guard* is the branch that an entry or a line depends
//! on.

mod expression;
mod formula;
mod merge;
mod parse;
mod template;
mod text;
mod tree;
mod write;

use std::collections::BTreeSet;
use std::ops::Range;

use serde_json::Value as Json;

use self::merge::{Import, Merger};
use self::template::{Role, Template};
use self::text::TextWriter;
use self::tree::Element;
use self::write::Writer;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity, quoted_list};
use crate::base::source::{FileId, Input, Span, text::decode};
use crate::frontend::other_kinds::is_terraform_template;
use crate::model::spec::VariableType as Type;
use crate::syntax::yaml::{Node, typed};

pub(super) fn is_template(input: &Input) -> bool {
    is_terraform_template(&input.name, &decode(&input.bytes).unwrap_or_default())
}

/// Warns if `input`, which is imported as it is, looks like a template.
pub(super) fn warn_if_likely(input: &Input, cx: &mut Context) {
    let Ok(text) = decode(&input.bytes) else { return };
    let name = input.name.to_lowercase();
    if !text.contains("$${") && ![".tpl", ".tmpl"].iter().any(|it| name.contains(it)) {
        return;
    }
    let mut trial = Context::default();
    let template = parse::parse(trial.sources.add("", None, &text), &mut trial);
    if let Some(value) = template.as_ref().and_then(|template| template.values.first()) {
        let file = cx.sources.add(&input.name, input.path.as_deref(), &text);
        let message = "this looks like a variable of a Terraform template, and stays as it is";
        let warning = Diagnostic::warning(
            Code::IMPORT_NEEDS_WORK,
            Span::new(file, value.place.clone()),
            message,
        );
        cx.report(
            warning.help("pass `--template terraform` if it is one, or else `--template none`"),
        );
    }
}

/// The tree of the spec, with its texts as the spec has to write them.
pub(super) fn to_spec(input: &Input, import: Import, cx: &mut Context) -> Option<Node> {
    let file = cx.add_text(&input.name, input.path.as_deref(), &input.bytes)?;
    let template = &parse::parse(file, cx)?;
    if template.is_blank() {
        let place = template.directives.first().map_or(0..0, |it| it.place.clone());
        let message = "this template always renders to an empty file";
        let error = Diagnostic::error(Code::NOT_IMPORTABLE, Span::new(file, place), message);
        return cx.fail(error.help("name the template that holds the user-data"));
    }
    let mut merger = Merger {
        input,
        import,
        template,
        file,
        in_argv: BTreeSet::new(),
        continues_on_failure: false,
    };
    let merged = merger.merge(cx)?;

    let (scope, written, folded) = Default::default();
    let texts = TextWriter { template, in_argv: &merger.in_argv, scope, written, folded };
    let mut writer = Writer { texts };
    let mut spec = match writer.node(&merged, "") {
        Ok(spec) => spec,
        Err(failure) => return merger.refuse(failure, cx),
    };
    for (index, value) in template.values.iter().enumerate() {
        if !writer.texts.written.contains(&index) && !value.may_be_comment {
            let help = "write the value itself here, or use it in a text, a path or a name";
            merger.refuse::<()>(("a value in this place", help, value.place.clone()), cx);
        } else if writer.texts.folded.contains(&index) {
            let message = "this value has a line to itself, and the spec takes it as one text";
            let warning =
                Diagnostic::warning(Code::IMPORT_NEEDS_WORK, merger.span(&value.place), message);
            cx.report(warning.help("if it brings YAML of its own, make it a `list` or a `map`"));
        }
    }
    if let Some(index) = value_in_mount_unit(&merged, template, &cx.sources[file].text) {
        let help = "write the unit out, or give this device or path itself";
        let place = template.values[index].place.clone();
        return merger
            .refuse(("a value that `with_mount_unit` makes a unit's name of", help, place), cx);
    }
    if merger.continues_on_failure {
        spec.set("stopOnFailure", Node::plain(false, Span::NONE));
    }
    if !template.variables.is_empty() {
        spec.set("vars", variables(template, file, cx));
    }
    Some(spec)
}

/// systemd escapes a path in a unit's name, which cannot be done to a placeholder.
fn value_in_mount_unit(spec: &Element, template: &Template, source: &str) -> Option<usize> {
    let units = &spec.get("units").filter(|_| source.contains("with_mount_unit"))?.children;
    let lines = units.iter().filter_map(|unit| unit.get("content")).flat_map(|it| &it.children);
    let mut paths =
        lines.filter(|it| it.text.starts_with("What=") || it.text.starts_with("Where="));
    let is_value = |it: &(Range<usize>, Role, usize)| it.1 == Role::Value;
    paths.find_map(|line| template.placeholders.find(&line.text).find(is_value).map(|it| it.2))
}

/// The declarations, in the order of first use.
fn variables(template: &Template, file: FileId, cx: &mut Context) -> Node {
    let mut variables: Vec<_> = template.variables.iter().collect();
    variables.sort_by_key(|(_, usage)| usage.first_use.start);
    let mut declared = serde_json::Map::new();
    for (name, usage) in &variables {
        let mut declaration = serde_json::json!({"type": usage.kind().to_string()});
        if usage.may_be_null {
            declaration["default"] = match usage.kind() {
                Type::List => Json::Array(Vec::new()),
                Type::Map => serde_json::json!({}),
                _ => "".into(),
            };
            declaration["description"] = "Empty stands for Terraform's null".into();
        }
        declared.insert(usage.name.clone(), declaration);
        let (message, help) = if **name != usage.name {
            let message = format!("`{name}` is called `{}` in the spec", usage.name);
            (message, "give its value under that name")
        } else if usage.is_encoded && usage.kind.or(usage.likely).is_none() {
            let message = format!("the template does not tell what type `{name}` has");
            (message, "it is declared as `string`: change that if it is a `list` or a `map`")
        } else {
            continue;
        };
        let span = Span::new(file, usage.first_use.clone());
        cx.report(Diagnostic::warning(Code::IMPORT_NEEDS_WORK, span, message).help(help));
    }
    let names = quoted_list(variables.iter().map(|(_, usage)| &usage.name));
    let message = format!("the spec takes the values of {names}");
    let help = "give each as the node should get it, without `indent` or quotes for YAML, \
            and mark the secret ones with `secret: true`";
    if !cx.has_errors() {
        cx.report(
            Diagnostic::new(Severity::Note, Code::IMPORT_NEEDS_WORK, Span::NONE, message)
                .help(help),
        );
    }
    typed::from_json(&declared.into(), Span::NONE)
}
