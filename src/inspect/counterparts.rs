//! Finds the old values of secrets, so that a diff masks them too.
//!
//! A spec declares its secrets, but deployed user-data does not. So the text that one side has in
//! the place of the other side's secret, its *counterpart*, is treated as a secret as well.

use std::collections::BTreeSet;

use super::items::{Field, Item, Kind, STORED_VARIABLE};
use crate::base::diagnostic::mask::Secrets;
use crate::base::source::Span;
use crate::base::source::text::as_text;
use crate::model::store::PROGRAM_PATH;
use crate::syntax::shell;

/// The most pairs of text before and after a secret that are tried on a changed line. A line that
/// matches none of them is masked whole.
const MOST_SURROUNDINGS: usize = 100;

/// An item on the old side and on the new one.
pub(super) type Pair<'a> = (Option<&'a Item>, Option<&'a Item>);

/// Adds to `all` the counterparts of the `declared` secrets in `pairs`, which are of one kind.
pub(super) fn add(pairs: &[Pair], declared: &Secrets, all: &mut Secrets) {
    let mut both_ways = |old: &[&Item], new: &[&Item]| {
        add_counterparts(old, new, declared, all);
        add_counterparts(new, old, declared, all);
    };
    for (old, new) in pairs.iter().filter_map(|(old, new)| old.zip(*new)) {
        both_ways(&[old], &[new]);
    }
    // Any item that was removed may be one that was added, under another name.
    let removed = pairs.iter().filter_map(|(old, new)| old.filter(|_| new.is_none()));
    let added = pairs.iter().filter_map(|(old, new)| new.filter(|_| old.is_none()));
    both_ways(&Vec::from_iter(removed), &Vec::from_iter(added));
}

/// Adds to `all` what `plain` holds inline and `fetching` gets from a secret store: the content of
/// a file, and the changed lines of a step.
pub(super) fn add_stored(plain: &[Item], fetching: &[Item], all: &mut Secrets) {
    let steps = Vec::from_iter(fetching.iter().filter(|item| item.kind == Kind::Step));
    let calls = Vec::from_iter(lines(&steps).filter(|line| line.contains(PROGRAM_PATH)));
    let is_stored = |field: &Field| matches!(field, Field::Value(STORED_VARIABLE, _));
    let with_variable =
        Vec::from_iter(steps.iter().copied().filter(|it| it.fields.iter().any(is_stored)));
    let kept: BTreeSet<&str> = lines(&with_variable).collect();
    for item in plain {
        let has_moved = match item.kind {
            Kind::File => calls.iter().any(|call| call.ends_with(&shell::quote(&item.name))),
            Kind::Step => {
                with_variable.iter().any(|it| it.name == item.name)
                    && !item.fields.iter().any(is_stored)
            }
            _ => false,
        };
        for field in item.fields.iter().filter(|_| has_moved) {
            let Field::Content(bytes) = field else { continue };
            match as_text(bytes) {
                Some(text) => {
                    text.lines().filter(|it| !kept.contains(it)).for_each(|it| all.add(it))
                }
                None => all.add_binary(bytes, Span::NONE),
            }
        }
    }
}

pub(super) fn texts(item: &Item) -> impl Iterator<Item = &str> {
    item.fields.iter().filter_map(|field| match field {
        Field::Value(_, value) | Field::Secret(_, value) => Some(value.as_str()),
        Field::Content(bytes) => as_text(bytes),
    })
}

fn lines<'a>(items: &[&'a Item]) -> impl Iterator<Item = &'a str> {
    items.iter().flat_map(|item| texts(item)).flat_map(str::lines)
}

fn binaries<'a>(items: &[&'a Item]) -> impl Iterator<Item = &'a [u8]> {
    items.iter().flat_map(|item| &item.fields).filter_map(|field| match field {
        Field::Content(bytes) if as_text(bytes).is_none() => Some(&bytes[..]),
        _ => None,
    })
}

fn add_counterparts(marked: &[&Item], other: &[&Item], declared: &Secrets, all: &mut Secrets) {
    if other.is_empty() {
        return;
    }
    let theirs: BTreeSet<&str> = lines(other).collect();
    let mut surroundings = BTreeSet::new();
    // The keys of the changed lines without a secret. Each explains one changed line of `other`.
    let mut keys = BTreeSet::new();
    for line in lines(marked).filter(|line| !theirs.contains(line)) {
        let found = declared.find(line);
        match found.first().zip(found.last()) {
            // A secret that is recognised by its pattern is recognised on the other side too.
            Some(_) if declared.source_in(line).is_none() => {}
            Some((first, last)) => {
                surroundings.insert((&line[..first.start], &line[last.end..]));
            }
            None => keys.extend(key(line)),
        }
    }
    if binaries(marked).any(|bytes| declared.source_of_binary(bytes).is_some()) {
        surroundings.insert(("", ""));
    }
    if surroundings.is_empty() {
        return;
    }
    binaries(other).for_each(|bytes| all.add_binary(bytes, Span::NONE));
    let ours: BTreeSet<&str> = lines(marked).collect();
    let contents = other.iter().flat_map(|item| &item.fields).filter_map(|field| match field {
        Field::Content(bytes) => as_text(bytes),
        Field::Value(..) | Field::Secret(..) => None,
    });
    let contents: BTreeSet<&str> = contents.flat_map(str::lines).collect();
    for line in lines(other).filter(|line| !ours.contains(line)) {
        let values =
            surroundings.iter().take(MOST_SURROUNDINGS).map(|it| strip_surroundings(line, *it));
        let value = values.min_by_key(|value| value.len()).unwrap_or(line);
        let has_same_key = |(before, _): &(&str, &str)| key(before) == key(line);
        let is_plain_change = !surroundings.iter().take(MOST_SURROUNDINGS).any(has_same_key)
            && key(line).is_some_and(|key| keys.remove(key));
        // A mode or an owner is no counterpart of a secret in the content.
        let is_in_place = contents.contains(line) || value.len() < line.len();
        if is_in_place && !is_plain_change && declared.source_in(value).is_none() {
            all.add(value);
        }
    }
}

/// The first word of `line` with the separator after it, such as `port=`.
fn key(line: &str) -> Option<&str> {
    let word = line.trim_start();
    let length = word.find(['=', ':', ' '])?;
    (length > 0).then(|| &word[..=length])
}

/// `line` without those of its first and last words that stand before and after the secret too.
fn strip_surroundings<'a>(line: &'a str, (before, after): (&str, &str)) -> &'a str {
    if let Some(value) = line.strip_prefix(before).and_then(|rest| rest.strip_suffix(after)) {
        return value;
    }
    let is_mark = |c: char| !c.is_alphanumeric();
    let ends = line.match_indices(is_mark).map(|(at, mark)| at + mark.len());
    let rest = &line[ends.take_while(|end| before.contains(&line[..*end])).last().unwrap_or(0)..];
    let starts = rest.rmatch_indices(is_mark).map(|(at, _)| at);
    &rest[..starts.take_while(|start| after.contains(&rest[*start..])).last().unwrap_or(rest.len())]
}
