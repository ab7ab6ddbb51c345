//! Tracks secrets and instance values through a template, since the engine knows of neither.

use std::collections::{BTreeMap, BTreeSet};

use minijinja::Value as Datum;
use minijinja::value::ValueKind;

use super::data;
use super::quoting::is_constant;
use super::scope::{Binding, Scope};
use super::tags::identifiers;
use crate::base::context::Context;
use crate::base::diagnostic::Code;
use crate::base::source::Span;
use crate::model::instance::Fact;

/// The variables that one template reads.
pub(super) struct UsedVariables<'a> {
    pub names: BTreeSet<String>,
    scope: &'a Scope,
    /// With `set` or `for`, a value can reach an expression under any name.
    has_blocks: bool,
    /// The variables whose value holds a secret, however it got there, each with that secret's source.
    with_secret: BTreeMap<String, Span>,
    /// Whether one of the variables is declared secret.
    has_declared_secret: bool,
    /// The texts and keys of the variables that are not declared secret. Printed unchanged, they
    /// need no further masking.
    plain_texts: BTreeSet<String>,
}

impl<'a> UsedVariables<'a> {
    pub fn new(names: BTreeSet<String>, source: &str, scope: &'a Scope, cx: &Context) -> Self {
        let (mut with_secret, mut plain_texts, mut has_declared_secret) =
            (BTreeMap::new(), BTreeSet::new(), false);
        for (name, binding) in names.iter().filter_map(|name| scope.0.get_key_value(name)) {
            has_declared_secret |= binding.is_secret;
            if !cx.secrets.has_declared() {
                continue;
            }
            let texts = binding.datum.iter().flat_map(data::texts).collect::<Vec<_>>();
            let found = texts.iter().find_map(|text| cx.secrets.source_in(text));
            with_secret.extend(found.map(|source| (name.clone(), source)));
            let map = binding.datum.iter().filter(|it| it.kind() == ValueKind::Map);
            let keys = map.flat_map(|map| map.try_iter().into_iter().flatten());
            let texts = texts.into_iter().chain(keys.map(|key| key.to_string()));
            plain_texts.extend(texts.filter(|_| !binding.is_secret));
        }
        Self {
            names,
            scope,
            has_blocks: source.contains("${%"),
            with_secret,
            has_declared_secret,
            plain_texts,
        }
    }

    fn bindings_in<'w>(
        &'w self,
        expression: &'w str,
    ) -> impl Iterator<Item = (&'w str, &'w Binding)> {
        let names = identifiers(expression).filter(|word| self.names.contains(*word));
        names.filter_map(|name| Some((name, self.scope.0.get(name)?)))
    }

    /// Declares `result` secret if `expression` may have computed it from a secret.
    pub fn mask_derived(&self, result: &str, expression: &str, cx: &mut Context) {
        let named = self.bindings_in(expression).find_map(|(name, _)| self.with_secret.get(name));
        let renamed = || self.with_secret.values().next().filter(|_| self.has_blocks);
        let is_known =
            self.plain_texts.contains(result) || expression.trim().starts_with("loop.index");
        if let Some(source) = named.or_else(renamed).filter(|_| !is_known) {
            cx.secrets.add_computed(result, *source);
        }
    }

    /// Like [`Self::mask_derived`], for each text in a value.
    pub fn mask_derived_value(&self, value: &Datum, expression: &str, cx: &mut Context) {
        let texts = if self.with_secret.is_empty() { Vec::new() } else { data::texts(value) };
        for text in texts.iter().filter(|text| !is_constant(text, expression)) {
            self.mask_derived(text, expression, cx);
        }
    }

    /// Declares what `expression` has `printed` secret if it may come from a secret. Gives an error
    /// and its help text if a filter has altered the marker of an instance value.
    pub fn check_printed(
        &self,
        printed: &str,
        expression: &str,
        cx: &mut Context,
    ) -> Option<(Code, &'static str, &'static str)> {
        self.mask_derived(printed, expression, cx);
        let may_be_renamed = self.has_blocks && !self.names.contains(expression.trim());
        if may_be_renamed && self.has_declared_secret
            || self.bindings_in(expression).any(|it| it.1.is_secret)
        {
            cx.secrets.add(printed);
        }
        let has_marker = |text: &str| Fact::within(text).next().is_some();
        let mut texts = self.bindings_in(expression).filter_map(|it| it.1.datum.as_ref()?.as_str());
        (texts.any(has_marker) && !has_marker(printed)).then_some((
            Code::INSTANCE_VALUE,
            "this variable holds an instance value, which only the node knows",
            "print it without a filter or a condition",
        ))
    }
}
