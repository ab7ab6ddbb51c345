//! Imports a template's scenarios, merges them, and checks the result against further ones.

use std::collections::BTreeSet;
use std::ops::Range;

use super::template::{Form, Placeholders, Rendering, Role, Scenario, Template};
use super::text::Failure;
use super::tree::{Change, Element, Kind};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::source::{FileId, Input, Span};
use crate::frontend::tree;
use crate::syntax::yaml::Node;

/// Imports a rendered file, which is no longer a template.
pub(in crate::import) type Import<'a> = &'a dyn Fn(&Input, &mut Context) -> Option<Node>;

pub(super) struct Merger<'a> {
    pub input: &'a Input,
    pub import: Import<'a>,
    pub template: &'a Template,
    pub file: FileId,
    /// The values that appear in a command written as a list of arguments.
    pub in_argv: BTreeSet<usize>,
    /// Some scenario needs `stopOnFailure: false`. The others have no commands for it to affect.
    pub continues_on_failure: bool,
}

impl Merger<'_> {
    pub fn span(&self, place: &Range<usize>) -> Span {
        Span::new(self.file, place.clone())
    }

    pub fn refuse<T>(&self, (what, help, place): Failure, cx: &mut Context) -> Option<T> {
        let message = format!("ucc cannot translate {what}");
        cx.fail(Diagnostic::error(Code::NOT_IMPORTABLE, self.span(&place), message).help(help))
    }

    pub fn merge(&mut self, cx: &mut Context) -> Option<Element> {
        let template = self.template;
        let directives = template.directives.iter().enumerate();
        let mut marked = BTreeSet::new();
        for (index, directive) in directives.clone() {
            let is_inside = directive.path.iter().any(|(outer, _)| marked.contains(outer));
            if is_inside || self.is_inside_one_text(index) {
                marked.insert(index);
            }
        }
        let is_marked = &|index| marked.contains(&index);
        let mismatch = |this: &Self, index: usize, cx: &mut Context| {
            let what = "this directive: no `when`, `each` or block has the same effect";
            let help = "let it enclose whole entries, or text inside one value";
            this.refuse((what, help, template.directives[index].place.clone()), cx)
        };

        let mut merged = self.spec(&vec![1; template.directives.len()], is_marked, Some(cx))?;
        for (index, directive) in directives.clone().filter(|(index, _)| !is_marked(*index)) {
            let [never, once, twice] = [0, 1, 2].map(|count| template.scenario(index, count, 1));
            let change = |scenario| Change { directive: index, path: &directive.path, scenario };
            if directive.repetition.is_some() {
                let Some(twice) = self.spec(&twice, is_marked, None) else {
                    return mismatch(self, index, cx);
                };
                merged.mark_loop(&twice, &change(&once));
            }
            let without = self.spec(&never, is_marked, Some(cx))?;
            if merged.account_for(&without, &change(&never), &[]).is_none() {
                return mismatch(self, index, cx);
            }
        }
        // Each directive with all the others on, and then with all of them off.
        for (others, (index, _)) in
            [1, 0].into_iter().flat_map(|it| directives.clone().map(move |d| (it, d)))
        {
            if !self.matches_template(&merged, index, others) {
                return mismatch(self, index, cx);
            }
        }
        Some(merged)
    }

    /// Whether the directive stays inside one scalar, where it can become a `${% %}` block.
    fn is_inside_one_text(&mut self, index: usize) -> bool {
        let scenario = self.template.scenario(index, 1, 1);
        let marked = self.spec(&scenario, &|it| it == index, None);
        marked.is_some_and(|marked| self.matches_template(&marked, index, 1))
    }

    /// Whether `spec` is right for each branch of one directive. A branch for which Terraform
    /// itself renders invalid user-data is not compared.
    fn matches_template(&mut self, spec: &Element, index: usize, others: usize) -> bool {
        let (template, placeholders) = (self.template, &self.template.placeholders);
        let most = if template.directives[index].repetition.is_some() { 2 } else { 1 };
        (0..=most).all(|count| {
            let scenario = template.scenario(index, count, others);
            let (own, real) =
                (spec.evaluate(&scenario, placeholders), self.spec(&scenario, &|_| false, None));
            own.is_some() && real.is_none_or(|real| real.evaluate(&scenario, placeholders) == own)
        })
    }

    /// The spec of one scenario. What its import reports goes to `cx`, if there is one.
    fn spec(
        &mut self,
        scenario: &Scenario,
        is_marked: &dyn Fn(usize) -> bool,
        cx: Option<&mut Context>,
    ) -> Option<Element> {
        let (template, rendering) = (self.template, self.template.render(scenario, is_marked));
        // One branch may leave nothing, although another has text.
        if rendering.text.trim().is_empty() {
            return Some(Element::new(Kind::Map, "", Vec::new()));
        }
        let (name, path) = (self.input.name.clone(), self.input.path.clone());
        let input = Input { name, path, bytes: rendering.text.clone().into() };
        let mut trial = Context::default();
        let spec = (self.import)(&input, &mut trial).filter(|_| !trial.has_errors());
        if let Some(cx) = cx {
            self.forward_diagnostics(&trial, scenario, &rendering, cx);
            self.record_argv_values(&input);
        }
        let mut spec = spec?;
        self.continues_on_failure |= spec.remove("stopOnFailure").is_some();
        let numbers = template.values.iter().enumerate().filter(|it| it.1.form == Form::Number);
        let numbers: Vec<_> = numbers.map(|(index, _)| index).collect();
        let tidy = |text: &str| {
            numbers.iter().fold(template.placeholders.as_first_iteration(text), |text, index| {
                text.replace(
                    &Placeholders::number(*index),
                    &template.placeholders.word(Role::Value, *index),
                )
            })
        };
        Some(Element::of("", &spec, &tidy))
    }

    fn record_argv_values(&mut self, input: &Input) {
        let decoded = crate::inspect::decode(input, &mut Context::default());
        let Some(config) = decoded.and_then(|decoded| decoded.cloud_config) else { return };
        let commands = ["bootcmd", "runcmd"].into_iter().flat_map(|key| tree::items(&config, key));
        for word in commands.filter_map(Node::as_list).flatten().filter_map(Node::as_str) {
            let values = self.template.placeholders.find(word).filter(|it| it.1 == Role::Value);
            self.in_argv.extend(values.map(|it| it.2));
        }
    }

    /// Reports to `cx` what `trial` found in `rendering`, with spans in the template and each
    /// placeholder replaced by its source.
    fn forward_diagnostics(
        &self,
        trial: &Context,
        scenario: &Scenario,
        rendering: &Rendering,
        cx: &mut Context,
    ) {
        let (template, source) = (self.template, cx.sources[self.file].text.clone());
        let in_template = |span: Span| {
            let span = trial.sources.resolve(span);
            // A part of an archive is a text of its own.
            let start = rendering.text.find(&*trial.sources.get(span.file)?.text)?;
            let place = rendering.locate(start + span.range().start..start + span.range().end)?;
            Some(source.floor_char_boundary(place.start)..source.ceil_char_boundary(place.end))
        };
        let as_typed = |text: &str| {
            template.placeholders.replaced(text, |role, index| match role {
                Role::Value => source[template.values[index].place.clone()].to_owned(),
                _ => String::new(),
            })
        };
        for found in trial.diagnostics() {
            // The first scenario has every directive's body, and so the fullest form of a note.
            if found.severity == Severity::Note && scenario.contains(&0) {
                continue;
            }
            let place = in_template(found.span);
            let is_value = template.values.iter().any(|it| Some(&it.place) == place.as_ref());
            // Such a warning is about the placeholder, and not about what the value will be.
            if is_value
                && found.code == Code::NOT_CARRIED_OVER
                && found.severity == Severity::Warning
            {
                continue;
            }
            let span = place.map_or(Span::NONE, |place| self.span(&place));
            let mut forwarded =
                Diagnostic::new(found.severity, found.code, span, as_typed(&found.message));
            forwarded.help = found.help.as_deref().map(as_typed);
            if found.severity == Severity::Error && !template.values.is_empty() {
                forwarded = forwarded
                    .note("each `${ }` counts as one word of text here, and brings no YAML");
            }
            cx.report(forwarded);
        }
    }
}
