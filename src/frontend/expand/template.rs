//! Evaluates `${{ }}` and `${% %}` with MiniJinja.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::io;
use std::ops::Range;

use minijinja::{Environment, Error, ErrorKind, OutputSpan, OutputSpanKind, Value as Datum};

use super::engine::engine;
use super::quoting::{self, Language, Printed, Rules};
use super::scope::Scope;
use super::surroundings::Surroundings;
use super::tags::{
    INSTANCE, compared_with_numbers, lone_expression, refuse_long_tags, sliced_variables,
    without_bare_facts,
};
use super::trace::Trace;
use super::unit_values;
use super::used_variables::UsedVariables;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity, grouped, nearest};
use crate::base::limits;
use crate::base::source::Span;
use crate::model::instance::Fact;
use crate::syntax::jinja;
use crate::syntax::schema::Text;
use crate::syntax::yaml;

/// The template engine, with what is left of one build's budgets.
#[derive(Default)]
pub(super) struct Templates {
    /// Made on first use: most specs have no expression.
    engine: OnceCell<Environment<'static>>,
    trace: Trace,
    /// Where a value that holds a jinja tag was printed, without `| raw`.
    pub jinja_values: Vec<Span>,
    /// What every expression sees, unless a variable has the same name.
    pub surroundings: Surroundings,
    work_done: u64,
    bytes_written: usize,
}

impl Templates {
    fn engine(&self) -> Environment<'static> {
        let mut engine = self.engine.get_or_init(|| engine(&self.trace)).clone();
        self.surroundings.globals().for_each(|(name, value)| engine.add_global(name, value));
        engine.set_fuel(Some(limits::TEMPLATE_WORK.saturating_sub(self.work_done)));
        engine
    }

    fn is_over_budget(&self) -> bool {
        self.work_done >= limits::TEMPLATE_WORK || self.bytes_written > limits::TEMPLATE_OUTPUT
    }

    /// The value of one expression, which is what `when` and `each` hold.
    pub fn evaluate(&mut self, source: &Text, scope: &Scope, cx: &mut Context) -> Option<Datum> {
        // The expression runs inside a template, since only a template reports the fuel it used.
        let expression = lone_expression(source).unwrap_or(source);
        let program = source.span.with(format!("${{% set value = ({expression}) %}}"));
        refuse_long_tags(&program, cx)?;
        let engine = self.engine();
        let names = match engine.compile_expression(expression) {
            Ok(compiled) => compiled.undeclared_variables(false),
            Err(error) => return self.refuse(&error, source.span, cx),
        };
        let names = names.into_iter().chain(sliced_variables(&program, scope));
        let used = UsedVariables::new(names.collect(), expression, scope, cx);
        let variables = variables(used.names.clone(), &engine, source, scope, cx)?;
        let run = engine.template_from_str(&program).and_then(|it| it.render_captured(variables));
        let run = run.map_err(|error| self.refuse::<()>(&error, source.span, cx)).ok()?;
        self.work_done += run.state().fuel_levels().map_or(0, |(spent, _)| spent);
        let value = run.state().lookup("value").filter(|value| !value.is_undefined());
        value.iter().for_each(|value| used.mask_derived_value(value, expression, cx));
        value.or_else(|| self.refuse(&ErrorKind::UndefinedError.into(), source.span, cx))
    }

    /// Renders `source`. A value that would be syntax by its `rules` must be escaped or marked raw.
    pub fn render(
        &mut self,
        source: &Text,
        rules: Rules,
        scope: &Scope,
        cx: &mut Context,
    ) -> Option<String> {
        if self.is_over_budget() {
            return None;
        }
        refuse_long_tags(source, cx)?;
        let engine = self.engine();
        let fail = |templates: &mut Self, error: Error, cx: &mut Context| {
            let span = error.range().map_or(source.span, |range| span_within(source, range, cx));
            templates.refuse::<()>(&error, span, cx);
        };
        let template =
            engine.template_from_str(source).map_err(|error| fail(self, error, cx)).ok()?;
        let blanked = without_bare_facts(source);
        let names = engine.template_from_str(&blanked).map(|it| it.undeclared_variables(false));
        let names: BTreeSet<String> =
            names.unwrap_or_default().into_iter().chain(sliced_variables(source, scope)).collect();
        let variables = variables(names.clone(), &engine, source, scope, cx)?;
        let used = UsedVariables::new(names, source, scope, cx);

        // The first run only counts, so that a runaway template never fills the memory.
        let counted =
            template.render_captured_to(variables.clone(), ByteCounter(&mut self.bytes_written));
        let counted = counted.map_err(|error| fail(self, error, cx)).ok()?;
        self.work_done += counted.state().fuel_levels().map_or(0, |(spent, _)| spent);
        let (text, pieces) =
            template.render_with_spans(variables).map_err(|error| fail(self, error, cx)).ok()?;

        let record = self.trace.take();
        let pieces: Vec<_> =
            pieces.iter().filter(|it| it.kind() == OutputSpanKind::Expression).collect();
        let value = |piece: &&OutputSpan| {
            let (printed, expression) =
                (&text[piece.output_range()], source.get(piece.source_range()).unwrap_or_default());
            let is_escaped = !record.unquoted.contains(printed);
            let is_trusted = is_escaped && quoting::is_raw(expression)
                || used.names.is_empty()
                || quoting::is_constant(printed, expression);
            let unfiltered = record.unfiltered(printed, expression);
            Printed { range: piece.output_range(), expression, unfiltered, is_escaped, is_trusted }
        };
        let values: Vec<Printed> = pieces.iter().map(value).collect();
        let findings = rules.findings(&text, &values);
        let unit =
            (rules.language == Language::Unit).then(|| unit_values::escaped(&text, &values, rules));
        for (index, escaped) in unit.iter().flat_map(|unit| &unit.values) {
            used.mask_derived(escaped, values[*index].expression, cx);
        }
        for &(index, severity, message, help) in unit.iter().flat_map(|unit| &unit.findings) {
            let span = span_within(source, pieces[index].source_range(), cx);
            cx.report(Diagnostic::new(severity, Code::UNQUOTED_VALUE, span, message).help(help));
        }
        for ((piece, value), finding) in pieces.into_iter().zip(values).zip(findings) {
            let (printed, expression) = (&text[value.range], value.expression);
            if quoting::is_constant(printed, expression) {
                continue;
            }
            let finding = match used.check_printed(printed, expression, cx) {
                Some((code, message, help)) => Some((Severity::Error, code, message, help)),
                None => finding.map(|(severity, (message, help))| {
                    (severity, Code::UNQUOTED_VALUE, message, help)
                }),
            };
            if let Some((severity, code, message, help)) = finding {
                let span = span_within(source, piece.source_range(), cx);
                cx.report(Diagnostic::new(severity, code, span, message).help(help));
            }
            let is_refused = matches!(finding, Some((Severity::Error, ..)));
            if !is_refused && jinja::has_tag(printed) && !value.is_trusted {
                self.jinja_values.push(span_within(source, piece.source_range(), cx));
            }
            if cx.has_dropped_diagnostics() && cx.has_errors() {
                return None;
            }
        }
        Some(unit.map_or(text, |unit| unit.text))
    }

    fn refuse<T>(&mut self, error: &Error, span: Span, cx: &mut Context) -> Option<T> {
        let over = |limit: String| {
            Diagnostic::error(
                Code::LIMIT_EXCEEDED,
                span,
                format!("the templates are over the {limit}"),
            )
            .help("shorten the loops, or work the text out before ucc runs")
        };
        let error = match error.kind() {
            ErrorKind::OutOfFuel if self.is_over_budget() => return None,
            ErrorKind::OutOfFuel => {
                self.work_done = limits::TEMPLATE_WORK;
                over(format!(
                    "template work limit of {} steps",
                    grouped(limits::TEMPLATE_WORK as usize)
                ))
            }
            ErrorKind::WriteFailure => over(format!(
                "template output limit of {}",
                limits::mebibytes(limits::TEMPLATE_OUTPUT)
            )),
            ErrorKind::UndefinedError => Diagnostic::error(
                Code::UNDEFINED_VARIABLE,
                span,
                "this names a key or an item that is not there",
            )
            .help("check the name, or give a fallback with `| default(...)`"),
            kind => {
                let detail = error.detail().unwrap_or("in this expression");
                let stray =
                    if detail == "unexpected character" { cx.sources.slice(span) } else { "" };
                yaml::lookalike_with("no expression can read", stray, span).unwrap_or_else(|| {
                    Diagnostic::error(Code::TEMPLATE_ERROR, span, format!("{kind}: {detail}"))
                        .help("correct the expression; `${{ '${{' }}` writes the delimiter itself")
                })
            }
        };
        cx.fail(error)
    }
}

/// The values of `names`. Every undefined name is reported.
fn variables(
    names: impl IntoIterator<Item = String>,
    engine: &Environment,
    source: &Text,
    scope: &Scope,
    cx: &mut Context,
) -> Option<Datum> {
    let facts = Datum::from_pairs(Fact::ALL.map(|fact| (fact.to_string(), fact.marker())));
    let (mut pairs, mut is_complete) = (vec![(INSTANCE.to_owned(), facts)], true);
    let compared = compared_with_numbers(source);
    for name in names.into_iter().collect::<BTreeSet<_>>() {
        match scope.0.get(&name) {
            Some(binding) => {
                let is_text = binding.datum.as_ref().is_some_and(|datum| datum.as_str().is_some());
                if is_text && compared.contains(name.as_str()) {
                    let message = format!(
                        "`{name}` is text, which never equals a number and sorts after every number"
                    );
                    let error = Diagnostic::error(Code::WRONG_TYPE, source.span, message);
                    cx.report(error.help(
                        "declare it with `type: int`, or convert it with `| int` or `| float`",
                    ));
                }
                is_complete &= binding.datum.is_some();
                pairs.extend(binding.datum.clone().map(|datum| (name, datum)));
            }
            None if engine.globals().any(|(global, _)| global == name) => {}
            None if cx.has_dropped_diagnostics() => return None,
            None => {
                is_complete = false;
                let error = undefined(&name, source, scope, cx);
                cx.report(error);
            }
        }
    }
    is_complete.then(|| Datum::from_pairs(pairs))
}

fn undefined(name: &str, source: &Text, scope: &Scope, cx: &mut Context) -> Diagnostic {
    let text = without_bare_facts(source);
    let is_inside_tag =
        |at: &usize| text[..*at].rfind("${").is_some_and(|tag| !text[tag..*at].contains('}'));
    let start = text.match_indices(name).map(|(at, _)| at).find(is_inside_tag);
    let span =
        start.map_or(source.span, |start| span_within(source, start..start + name.len(), cx));
    if name == INSTANCE {
        let message = "only the node knows `instance`, so it can only stand alone in `${{ }}`";
        return Diagnostic::error(Code::INSTANCE_VALUE, span, message).help(
            "write `${{ instance.hostname }}`, `.id`, `.privateIp`, `.zone`, `.region` or `.type`, with no filter or condition",
        );
    }
    Diagnostic::error(Code::UNDEFINED_VARIABLE, span, format!("`{name}` is not defined"))
        .help("declare it under `vars`; `${{ '${{' }}` writes the delimiter itself")
        .did_you_mean(name, nearest(name, scope.0.keys().map(String::as_str)))
}

/// The span of `range` of the text of `source`, and of at least one whole character.
fn span_within(source: &Text, range: Range<usize>, cx: &mut Context) -> Span {
    let start = source.floor_char_boundary(range.start);
    let end = source.ceil_char_boundary(range.end.max(start + 1));
    Span::new(cx.sources.embed(source.span, source), start..end)
}

/// Counts bytes, and fails past the limit.
struct ByteCounter<'a>(&'a mut usize);

impl io::Write for ByteCounter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        *self.0 += bytes.len();
        if *self.0 > limits::TEMPLATE_OUTPUT {
            Err(io::ErrorKind::FileTooLarge.into())
        } else {
            Ok(bytes.len())
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
