//! What can be learnt from the text of `${{ }}` and `${% %}` tags without running them.

use std::collections::BTreeSet;
use std::ops::Range;

use super::scope::Scope;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, grouped};
use crate::base::limits;
use crate::model::instance::Fact;
use crate::syntax::jinja;
use crate::syntax::schema::Text;

pub(super) const INSTANCE: &str = "instance";

/// Whether `text` needs rendering at all.
pub(super) fn is_template(text: &str) -> bool {
    text.contains("${{") || text.contains("${%")
}

/// The expression that is all of `text`, as in `${{ name }}`.
pub(super) fn lone_expression(text: &str) -> Option<&str> {
    if without_bare_facts(text) != text {
        return None;
    }
    let inner = text.trim().strip_prefix("${{")?.strip_suffix("}}")?;
    Some(inner).filter(|inner| {
        !is_template(inner) && !inner.contains("}}") && !inner.starts_with(['#', '-'])
    })
}

/// Refuses what could exhaust the stack before the engine has spent any fuel.
pub(super) fn refuse_long_tags(source: &Text, cx: &mut Context) -> Option<()> {
    let (mut statements, mut end) = (0, 0);
    let is_too_long = source.match_indices("${").any(|(at, _)| {
        let tag = &source[at + 1..];
        let is_statement = tag.starts_with("{%");
        let is_tag =
            at >= end && (is_statement || tag.starts_with("{{") && !tag.starts_with("{{#"));
        let length = is_tag.then(|| jinja::tag_length(tag, limits::TAG_BYTES).unwrap_or(tag.len()));
        end = length.map_or(end, |length| at + length);
        statements += length.filter(|_| is_statement).unwrap_or(0);
        length > Some(limits::TAG_BYTES) || statements > limits::STATEMENT_BYTES
    });
    if !is_too_long {
        return Some(());
    }
    let (one, all) = (grouped(limits::TAG_BYTES), grouped(limits::STATEMENT_BYTES));
    let message = format!(
        "this is over the limit of {one} bytes in a tag, or of {all} in all its statements"
    );
    let help = "look for a tag or a quote that is not closed, or move long text into a variable";
    cx.fail(Diagnostic::error(Code::LIMIT_EXCEEDED, source.span, message).help(help))
}

/// The variables in each tag of `source` that may have a slice, as in `name[1:]`. MiniJinja does not
/// list what is sliced among the variables that a template reads.
pub(super) fn sliced_variables<'a>(
    source: &'a str,
    scope: &'a Scope,
) -> impl Iterator<Item = String> {
    let tag = |(at, _): (usize, &str)| {
        let rest = &source[at + 1..];
        let is_tag = rest.starts_with("{{") || rest.starts_with("{%");
        rest.get(..is_tag.then(|| jinja::tag_length(rest, limits::TAG_BYTES))??)
    };
    let has_slice = |tag: &&str| tag.split_once('[').is_some_and(|(_, rest)| rest.contains(':'));
    let tags = source.match_indices("${").filter_map(tag).filter(has_slice);
    tags.flat_map(identifiers).filter(|word| scope.0.contains_key(*word)).map(str::to_owned)
}

/// `source` with a constant of the same length in place of each bare `${{ instance.NAME }}`.
pub(super) fn without_bare_facts(source: &str) -> String {
    let mut text = source.to_owned();
    for (start, _) in source.match_indices(INSTANCE) {
        let rest = source[start + INSTANCE.len()..].strip_prefix('.').unwrap_or_default();
        let is_bare = |name: &&String| {
            rest.strip_prefix(*name).is_some_and(|it| it.trim_start().starts_with("}}"))
        };
        let names = Fact::ALL.map(|fact| fact.to_string());
        if let Some(name) =
            names.iter().find(is_bare).filter(|_| source[..start].trim_end().ends_with("${{"))
        {
            let length = INSTANCE.len() + 1 + name.len();
            text.replace_range(start..start + length, &format!("{:length$}", "''"));
        }
    }
    text
}

/// The names that an expression in `source` has right before a comparison and a number.
pub(super) fn compared_with_numbers(source: &str) -> BTreeSet<&str> {
    let name_before = |at: usize, tag: &str| -> Option<Range<usize>> {
        let operators = ["==", "!=", "<=", ">=", "<", ">"];
        let operand = operators.iter().find_map(|it| tag[at..].strip_prefix(it))?;
        let before = tag[..at].trim_end();
        let lead = before.trim_end_matches(|c: char| c.is_alphanumeric() || "_.".contains(c));
        let is_number = operand.trim_start().starts_with(|c: char| c.is_ascii_digit());
        is_number.then_some(lead.len()..before.len())
    };
    let tags: Vec<&str> = match source.contains("${") {
        true => source.split("${").skip(1).filter_map(|rest| rest.split('}').next()).collect(),
        false => vec![source],
    };
    let mut names = BTreeSet::new();
    for tag in tags {
        let marks = tag.match_indices(['=', '!', '<', '>']);
        names.extend(marks.filter_map(|(at, _)| Some(&tag[name_before(at, tag)?])));
    }
    names
}

/// The words of `expression` that could be names of variables.
pub(super) fn identifiers(expression: &str) -> impl Iterator<Item = &str> {
    expression.split(|c: char| !c.is_alphanumeric() && c != '_')
}
