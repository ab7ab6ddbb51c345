//! cloud-init's merge of one cloud-config into those before it.

use std::collections::BTreeMap;

use super::document::string;
use super::{Loss, LossKind, Part};
use crate::base::source::{Span, Spanned};
use crate::consumer::merge_rule::{APPENDING, RULE_KEYS, Rule, has};
use crate::syntax::yaml::{Entry, Node, Value, typed};

const DEFAULT_RULE: &str = "dict(replace)+list()+str()";

/// Why cloud-init drops a part while merging it.
type MergeError = Spanned<String>;

/// Merges `config`, which is that of `part`, into `merged`, and gives what is lost by that.
/// After an error, `merged` is as it was.
pub(super) fn merge(
    merged: &mut Node,
    mut config: Node,
    part: &Part,
) -> Result<Vec<Loss>, MergeError> {
    let (rule, span) = rule_of(&mut config, part)?;
    if rule.dict.is_none() {
        return Err(span.with("its merge rule has no `dict(...)`".into()));
    }
    let can_fail = has(&rule.text, "append") || has(&rule.list, "no_replace");
    let before = can_fail.then(|| merged.clone());
    let mut merger = Merger { rule: &rule, lost: Vec::new() };
    let outcome = merger.merge(merged, config, "", span);
    if let Some(before) = before.filter(|_| outcome.is_err()) {
        *merged = before;
    }
    let loss = |Lost { path, span, winner, effect }| {
        let message = format!("in cloud-init's merge, `{path}` of part `{}` {effect}", part.name);
        let help = format!(
            "say it in one part only. To join lists, give the later part `merge_how: {APPENDING}`"
        );
        Loss { winner, ..Loss::new(LossKind::Overwritten, span, message, &help) }
    };
    outcome.map(|()| merger.lost.into_iter().map(loss).collect())
}

/// Like [`merge`], under the rule that ucc sends its parts with, which cannot fail.
pub(crate) fn append(merged: &mut Node, config: Node) -> Vec<Lost> {
    let mut rule = Rule::default();
    rule.add_text(APPENDING);
    let mut merger = Merger { rule: &rule, lost: Vec::new() };
    let _ = merger.merge(merged, config, "", Span::NONE);
    merger.lost
}

/// A value that a merge does not keep.
pub(crate) struct Lost {
    /// Its keys, as in `ntp.enabled`.
    pub path: String,
    pub span: Span,
    pub winner: Option<Span>,
    effect: &'static str,
}

/// Takes the rule out of `config`. For each merger, the body's options win over the header's.
fn rule_of(config: &mut Node, part: &Part) -> Result<(Rule, Span), MergeError> {
    let mut rule = Rule::default();
    let inline = RULE_KEYS.into_iter().find_map(|key| config.remove(key));
    let header = part.merge_rule.as_ref();
    let span = inline.as_ref().map(|node| node.span).or(header.map(|header| header.span));
    let span = span.unwrap_or(part.name.span);
    let malformed = |span: Span| span.with("its merge rule is malformed".to_owned());
    if let Some(inline) = inline {
        rule.add_node(&inline).ok_or(malformed(span))?;
    }
    if let Some(header) = header {
        rule.add_text(header).ok_or(malformed(header.span))?;
    }
    if rule.dict.is_none() && rule.list.is_none() && rule.text.is_none() {
        rule.add_text(DEFAULT_RULE);
    }
    Ok((rule, span))
}

struct Merger<'a> {
    rule: &'a Rule,
    lost: Vec<Lost>,
}

impl Merger<'_> {
    /// The kind of the old value picks the merger. `at` is the new value's key.
    fn merge(&mut self, old: &mut Node, new: Node, path: &str, at: Span) -> Result<(), MergeError> {
        let rule = self.rule;
        match (&mut old.value, new.value) {
            (Value::Map(entries), Value::Map(added)) if rule.dict.is_some() => {
                return self.maps(entries, added, path);
            }
            (Value::List(items), value)
                if rule.list.is_some() && (matches!(value, Value::List(_)) || !self.replaces()) =>
            {
                return self.lists(items, Node { value, span: new.span }, path, at);
            }
            (_, value) => {
                let new = Node { value, span: new.span };
                match string(old).filter(|_| rule.text.is_some()) {
                    Some(text) if has(&rule.text, "append") => {
                        let added = string(&new).ok_or_else(|| mismatch(path, at))?;
                        *old = Node::text(format!("{text}{added}"), old.span);
                    }
                    Some(_) => self.replace(old, new, path, old.span, at),
                    None if old.as_list().is_some() && rule.list.is_some() => {
                        self.replace(old, new, path, old.span, at);
                    }
                    None => self.keep(old, &new, path, at),
                }
            }
        }
        Ok(())
    }

    /// Whether lists are merged by replacing, which is what they do unless told otherwise.
    fn replaces(&self) -> bool {
        let list = |option| has(&self.rule.list, option);
        !list("append") && !list("prepend") && (list("replace") || !list("no_replace"))
    }

    fn maps(
        &mut self,
        old: &mut Vec<Entry>,
        new: Vec<Entry>,
        path: &str,
    ) -> Result<(), MergeError> {
        let options = &self.rule.dict;
        let positions: BTreeMap<String, usize> =
            new.iter().enumerate().map(|(at, entry)| (entry.key.value.clone(), at)).collect();
        let mut new: Vec<_> = new.into_iter().map(Some).collect();
        let mut deleted = Vec::new();
        for (index, old) in old.iter_mut().enumerate() {
            let Some(Entry { key, value }) =
                positions.get(&*old.key).and_then(|at| new[*at].take())
            else {
                continue;
            };
            let path = if path.is_empty() { key.value } else { format!("{path}.{}", key.value) };
            if value.is_null() && has(options, "allow_delete") {
                deleted.push(index);
            } else if has(options, "replace") {
                self.replace(&mut old.value, value, &path, old.key.span, key.span);
                old.key.span = key.span;
            } else if value.as_map().is_some() || recurses(options, &value) {
                self.merge(&mut old.value, value, &path, key.span)?;
            } else {
                self.keep(&old.value, &value, &path, key.span);
            }
        }
        let mut indices = 0..;
        old.retain(|_| indices.next().is_some_and(|at| deleted.binary_search(&at).is_err()));
        old.extend(new.into_iter().flatten());
        Ok(())
    }

    fn lists(
        &mut self,
        old: &mut Vec<Node>,
        new: Node,
        path: &str,
        at: Span,
    ) -> Result<(), MergeError> {
        let options = &self.rule.list;
        let is_map = new.as_map().is_some();
        // Python walks text letter by letter, and a map by its keys.
        let new: Vec<Node> = match new.value {
            Value::List(items) => items,
            Value::Scalar(text, _) => text.chars().map(|c| Node::text(c, new.span)).collect(),
            _ => new.entries().iter().map(|it| Node::text(&*it.key, it.key.span)).collect(),
        };
        if is_map && !new.is_empty() && (has(options, "append") || has(options, "prepend")) {
            self.lose(at, None, path, "is a map, of which only the keys join the earlier list");
        }
        if has(options, "append") {
            old.extend(new);
        } else if has(options, "prepend") {
            old.splice(..0, new);
        } else if is_map && !old.is_empty() && !new.is_empty() {
            return Err(mismatch(path, at));
        } else {
            for (index, new) in new.into_iter().enumerate() {
                let (path, at) = (format!("{path}[{index}]"), new.span);
                match old.get_mut(index) {
                    None => self.lose(at, None, &path, "is past the end of the earlier list"),
                    Some(old) if !self.replaces() => self.keep(old, &new, &path, at),
                    Some(old) if recurses(options, &new) => self.merge(old, new, &path, at)?,
                    Some(old) => self.replace(old, new, &path, old.span, at),
                }
            }
        }
        Ok(())
    }

    fn replace(&mut self, old: &mut Node, new: Node, path: &str, old_at: Span, new_at: Span) {
        if !is_covered(old, &new) {
            self.lose(old_at, Some(new_at), path, "replaces the earlier value");
        }
        *old = new;
    }

    fn keep(&mut self, old: &Node, new: &Node, path: &str, new_at: Span) {
        if !is_covered(new, old) {
            self.lose(new_at, Some(old.span), path, "gives way to the earlier value");
        }
    }

    fn lose(&mut self, span: Span, winner: Option<Span>, path: &str, effect: &'static str) {
        self.lost.push(Lost { path: path.to_owned(), span, winner, effect });
    }
}

fn recurses(options: &Option<Vec<String>>, new: &Node) -> bool {
    match new.value {
        Value::List(_) => has(options, "recurse_array") || has(options, "recurse_list"),
        Value::Map(_) => has(options, "recurse_dict"),
        _ => string(new).is_some() && has(options, "recurse_str"),
    }
}

/// Whether nothing is lost when `winner` replaces `loser`.
fn is_covered(loser: &Node, winner: &Node) -> bool {
    let is_empty = loser.items().is_empty() || loser.as_map().is_some_and(<[_]>::is_empty);
    is_empty || typed::to_json(loser) == typed::to_json(winner)
}

fn mismatch(path: &str, at: Span) -> MergeError {
    at.with(format!("its `{path}` is of another kind than the earlier one"))
}
