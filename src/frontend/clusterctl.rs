//! The values of a clusterctl template's variables, and their substitution with diagnostics.

use std::collections::BTreeMap;
use std::ops::Range;

use super::substitute::{self, Reason, Refusal};
use crate::base::context::Context;
use crate::base::diagnostic::mask::is_secret_name;
use crate::base::diagnostic::{Code, Diagnostic, nearest, quoted_list};
use crate::base::limits;
use crate::base::source::{FileId, Span};
use crate::frontend::values::{self, Origin, SuppliedValue};
use crate::model::options::Options;
use crate::syntax::yaml::{Node, Value, typed};

/// The line that marks a file which clusterctl has written, and so must not be substituted again.
pub(super) const SUBSTITUTED_COMMENT: &str = "# ucc: substituted";
/// How many of the missing names get a mark in the source. The message lists them all.
const MARKED_NAMES: usize = 5;

/// Every value as text, including the whole environment, as in clusterctl.
/// A value that is not UTF-8 is `None`.
pub(super) struct Values(BTreeMap<String, Option<String>>);

impl Values {
    pub fn read(options: &Options, cx: &mut Context) -> Option<Self> {
        let entry = |SuppliedValue { name, node, origin }| {
            let text = as_typed(&node);
            // As `NAME=$(cat FILE)` would: a final line break would end a quoted YAML value.
            let is_file = origin == Origin::SetFile;
            let text = if is_file { text.trim_end_matches('\n').to_owned() } else { text };
            (name.value, (!node.is_invalid()).then_some(text))
        };
        Some(Self(values::all(options, cx)?.into_iter().map(entry).collect()))
    }

    /// The value of `name`, unless it is empty.
    pub fn node(&self, name: &str) -> Option<Node> {
        let value = Some(self.0.get(name)?.as_deref()?.trim()).filter(|value| !value.is_empty());
        value.map(|value| Node::text(value, Span::NONE))
    }

    /// `file` after substitution. The names in `also_read` count as used even if the file lacks them.
    pub fn substitute(
        &self,
        file: FileId,
        also_read: &[&str],
        options: &Options,
        cx: &mut Context,
    ) -> Option<FileId> {
        let text = cx.sources[file].text.clone();
        let lookup =
            |name: &str| self.0.get(name).map(|value| value.as_deref().unwrap_or_default());
        let result = match substitute::substitute(&text, &lookup) {
            Ok(result) => result,
            Err(refusal) => return cx.fail(refused(refusal, file)),
        };
        let used = || result.names.iter().map(String::as_str).chain(also_read.iter().copied());
        if let Some(name) = used().find(|name| self.0.get(*name) == Some(&None)) {
            return cx.fail(values::not_utf8(name));
        }
        let is_secret = |name: &str| is_secret_name(name) || name.contains("CREDENTIALS");
        for name in used().filter(|name| is_secret(name)) {
            cx.secrets.add(lookup(name).unwrap_or_default());
        }
        // A form such as `${TOKEN^^}` computes another text from the secret.
        for edit in &result.edits {
            let mut words =
                text[edit.old.clone()].split(|c: char| !c.is_alphanumeric() && c != '_');
            if words.any(|name| is_secret(name) && lookup(name).is_some_and(|it| !it.is_empty())) {
                let source = Span::new(file, edit.old.clone());
                cx.secrets.add_computed(&result.text[edit.new.clone()], source);
            }
        }
        cx.variables.extend(used().map(str::to_owned));
        let set_files = options.set_file.iter().map(|(name, _)| name);
        for name in options.set.iter().map(|(name, _)| name).chain(set_files) {
            if used().all(|used| used != name) && !options.declared_elsewhere.contains(name) {
                let message = format!("the file has no variable `{name}`");
                let warning = Diagnostic::warning(Code::UNKNOWN_VARIABLE, Span::NONE, message);
                cx.report(
                    warning.help("remove that option").did_you_mean(name, nearest(name, used())),
                );
            }
        }
        if !result.missing.is_empty() {
            return cx.fail(missing(&result.missing, file));
        }
        for (name, range) in result.blank {
            let message = format!("`{name}` has no value, and clusterctl reads it as empty here");
            cx.report(
                Diagnostic::warning(Code::BLANK_VARIABLE, Span::new(file, range), message)
                    .help("give it a value, or write `$${` if the node's shell is to expand it"),
            );
        }
        Some(cx.sources.rewrite(file, &result.text, result.edits))
    }
}

/// A list or a map becomes one line, which a template can place after a key.
fn as_typed(node: &Node) -> String {
    match &node.value {
        _ if node.is_null() => String::new(),
        Value::Scalar(text, _) => text.clone(),
        _ => typed::to_json(node).to_string(),
    }
}

fn missing(places: &[(String, Range<usize>)], file: FileId) -> Diagnostic {
    let mut names: Vec<&str> = places.iter().map(|(name, _)| name.as_str()).collect();
    names.sort_unstable();
    let message = match names[..] {
        [name] => format!("the variable `{name}` has no value"),
        _ => format!("{} variables have no value: {}", names.len(), quoted_list(&names)),
    };
    let mut spans = places.iter().map(|(_, range)| Span::new(file, range.clone()));
    let error = Diagnostic::error(Code::MISSING_VALUE, spans.next().unwrap_or_default(), message);
    spans
        .take(MARKED_NAMES - 1)
        .fold(error, |error, span| error.related(span, "no value"))
        .note("for the node's shell to expand a name, write `$${NAME}`, as clusterctl demands")
        .note(format!("if clusterctl has written this file, add the line `{SUBSTITUTED_COMMENT}`"))
        .help("give values with `--values FILE`, `--set NAME=VALUE` or the environment")
}

fn refused(Refusal { reason, range }: Refusal, file: FileId) -> Diagnostic {
    let span = Span::new(file, range);
    let limit = match reason {
        Reason::Syntax => {
            let message = "clusterctl cannot substitute this";
            return Diagnostic::error(Code::BAD_SUBSTITUTION, span, message).help(
                "write `${NAME}` or `${NAME:=default}`, or `$${` to leave it to the node's shell",
            );
        }
        Reason::TooDeep => format!("nesting limit of {} levels", limits::NESTING),
        Reason::TooLarge => format!("work limit of {}", limits::mebibytes(substitute::WORK_BYTES)),
    };
    Diagnostic::error(Code::LIMIT_EXCEEDED, span, format!("the substitution is over the {limit}"))
        .help("simplify it, or use shorter values")
}
