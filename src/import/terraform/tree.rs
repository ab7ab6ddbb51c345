//! Merges the specs of a template's scenarios into one tree, in which each entry and each line
//! says what it depends on.

use serde_json::Value as Json;
use similar::{Algorithm, DiffTag};

use super::template::{Branch, Guard, Placeholders, Scenario, count};
use crate::syntax::yaml::{Node, Style, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Kind {
    Map,
    List,
    /// Its children are its lines.
    Text,
    /// Like `Text`, for an unquoted scalar such as a boolean or a number.
    Plain,
    Line,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Element {
    pub kind: Kind,
    /// The key of a map's entry, or the text of a line.
    pub text: String,
    pub children: Vec<Element>,
    /// Outermost first, without those of the elements around it.
    pub guards: Vec<Guard>,
}

/// A scenario that varies one directive, and that the tree has to reproduce.
pub(super) struct Change<'a> {
    pub directive: usize,
    /// The branches that the directive lies in.
    pub path: &'a [Guard],
    pub scenario: &'a Scenario,
}

impl Element {
    pub fn new(kind: Kind, text: &str, children: Vec<Self>) -> Self {
        Self { kind, text: text.to_owned(), children, guards: Vec::new() }
    }

    /// `node` under `key`, with `tidy` applied to each text.
    pub fn of(key: &str, node: &Node, tidy: &dyn Fn(&str) -> String) -> Self {
        let (kind, children) = match &node.value {
            Value::Map(entries) => {
                (Kind::Map, entries.iter().map(|it| Self::of(&it.key, &it.value, tidy)).collect())
            }
            Value::List(items) => {
                (Kind::List, items.iter().map(|it| Self::of("", it, tidy)).collect())
            }
            Value::Scalar(text, style) => {
                let line = |line| Self::new(Kind::Line, line, Vec::new());
                let kind = if *style == Style::Plain { Kind::Plain } else { Kind::Text };
                (kind, tidy(text).split_inclusive('\n').map(line).collect())
            }
            Value::Invalid => (Kind::Plain, Vec::new()),
        };
        Self::new(kind, key, children)
    }

    pub fn is_collection(&self) -> bool {
        matches!(self.kind, Kind::Map | Kind::List)
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.children.iter().find(|it| self.kind == Kind::Map && it.text == key)
    }

    /// The lines of a text, whatever they depend on.
    pub fn joined(&self) -> String {
        self.children.iter().map(|line| line.text.as_str()).collect()
    }

    /// The tree as it is in `scenario`, without guards and without empty collections.
    fn in_scenario(&self, scenario: &Scenario) -> Self {
        let mut children = Vec::new();
        visit(&self.children, 0, scenario, &mut |child| children.push(child.in_scenario(scenario)));
        children.retain(|child| !child.is_collection() || !child.children.is_empty());
        Self::new(self.kind, &self.text, children)
    }

    /// The tree in `scenario` as data, with the directives inside its texts expanded too.
    pub fn evaluate(&self, scenario: &Scenario, placeholders: &Placeholders) -> Option<Json> {
        self.in_scenario(scenario).data(scenario, placeholders)
    }

    fn data(&self, scenario: &Scenario, placeholders: &Placeholders) -> Option<Json> {
        let children = self.children.iter().filter(|it| !it.is_empty_cloud_config());
        let children = children.map(|it| Some((it.text.clone(), it.data(scenario, placeholders)?)));
        Some(match self.kind {
            Kind::Map => {
                let entries: Vec<_> = children.collect::<Option<_>>()?;
                entries
                    .into_iter()
                    .filter(|(_, it)| it != "" && *it != Json::Array(vec![]))
                    .collect()
            }
            Kind::List => children.map(|it| Some(it?.1)).collect::<Option<_>>()?,
            _ => placeholders.expand(&self.joined(), scenario)?.into(),
        })
    }

    /// Whether it is a cloud-config part of which only the first line is left.
    fn is_empty_cloud_config(&self) -> bool {
        self.get("type").is_some()
            && self.get("content").is_some_and(|it| it.joined() == "#cloud-config\n")
    }

    fn visible(&self, scenario: &Scenario) -> Vec<usize> {
        let is_visible = |it: &Self| it.guards.iter().all(|guard| count(*guard, scenario) > 0);
        (0..self.children.len()).filter(|index| is_visible(&self.children[*index])).collect()
    }

    /// Marks the body of a loop: what `twice` repeats of the scenario with one iteration.
    pub fn mark_loop(&mut self, twice: &Self, change: &Change) {
        let visible = self.visible(change.scenario);
        let more = twice.children.len().saturating_sub(visible.len());
        if self.kind == Kind::Map || more == 0 {
            for (position, index) in visible.into_iter().enumerate() {
                let child = &mut self.children[index];
                let other = match self.kind {
                    Kind::Map => twice.get(&child.text),
                    _ => twice.children.get(position),
                };
                other.into_iter().for_each(|other| child.mark_loop(other, change));
            }
            return;
        }
        let is_same = |(index, other): &(&usize, &Self)| {
            self.children[**index].in_scenario(change.scenario) == **other
        };
        let same = visible.iter().zip(&twice.children).take_while(is_same).count();
        for index in &visible[same.saturating_sub(more)..same] {
            self.children[*index].guards.push((change.directive, Branch::Each));
        }
    }

    /// Adds guards and elements until the tree is `other` in the scenario that leaves a directive's
    /// body out. `held` are the guards of the elements around this one. Fails if the directive
    /// changes something that does not depend on the directives around it.
    pub fn account_for(&mut self, other: &Self, change: &Change, held: &[Guard]) -> Option<()> {
        let held = [held, &self.guards].concat();
        let visible = self.visible(change.scenario);
        let added = |element: &Self| {
            let outer = change.path.iter().filter(|guard| !held.contains(guard)).copied();
            let guards = outer.chain([(change.directive, Branch::Else)]).collect();
            Self { guards, ..element.clone() }
        };
        let remove = |element: &mut Self| {
            let is_held = |guard: &Guard| held.contains(guard) || element.guards.contains(guard);
            let is_inside = change.path.iter().all(is_held);
            is_inside.then(|| element.guards.push((change.directive, Branch::Then)))
        };
        if self.kind == Kind::Map {
            // A collection is always there, and its entries come and go.
            let keys: Vec<_> = visible.iter().map(|it| self.children[*it].text.clone()).collect();
            for index in visible {
                let child = &mut self.children[index];
                match other.get(&child.text) {
                    Some(new) if new.kind == child.kind => child.account_for(new, change, &held)?,
                    Some(_) => return None,
                    None if child.is_collection() => {
                        child.account_for(&Self::new(child.kind, "", Vec::new()), change, &held)?;
                    }
                    None => remove(child)?,
                }
            }
            for new in other.children.iter().filter(|new| !keys.contains(&new.text)) {
                let mut empty = Self::new(new.kind, &new.text, Vec::new());
                self.children.push(match new.is_collection() {
                    true => empty.account_for(new, change, &held).map(|()| empty)?,
                    false => added(new),
                });
            }
            return Some(());
        }

        let old: Vec<_> =
            visible.iter().map(|it| self.children[*it].in_scenario(change.scenario)).collect();
        let mut insertions = Vec::new();
        for operation in similar::capture_diff_slices(Algorithm::Myers, &old, &other.children) {
            if operation.tag() == DiffTag::Equal {
                continue;
            }
            let mut new = &other.children[operation.new_range()];
            for position in operation.old_range() {
                let child = &mut self.children[visible[position]];
                let Some(at) = new.iter().position(|it| it.is_version_of(&old[position])) else {
                    remove(child)?;
                    continue;
                };
                child.account_for(&new[at], change, &held)?;
                insertions.extend(new[..at].iter().map(|it| (visible[position], added(it))));
                new = &new[at + 1..];
            }
            // After what the directives before this one have hidden, and before those after it.
            let next = visible.get(operation.old_range().end).map_or(self.children.len(), |it| *it);
            insertions.extend(new.iter().map(|it| (next, added(it))));
        }
        for (index, element) in insertions.into_iter().rev() {
            self.children.insert(index, element);
        }
        Some(())
    }

    /// Whether the two are one entry or one script, with a change inside.
    fn is_version_of(&self, other: &Self) -> bool {
        let identity = |it: &Self| it.get("path").or(it.get("name")).map(Self::joined);
        match (self.kind, other.kind) {
            (Kind::Map, Kind::Map) => identity(self).is_some() && identity(self) == identity(other),
            (Kind::Text, Kind::Text) => self.children.len() > 1 && other.children.len() > 1,
            _ => false,
        }
    }
}

/// The runs of `elements` that have the same guard at `depth`, or none there.
pub(super) fn runs(
    elements: &[Element],
    depth: usize,
) -> impl Iterator<Item = (Option<Guard>, &[Element])> {
    let runs = elements.chunk_by(move |a, b| a.guards.get(depth) == b.guards.get(depth));
    runs.map(move |run| (run[0].guards.get(depth).copied(), run))
}

fn visit(elements: &[Element], depth: usize, scenario: &Scenario, each: &mut dyn FnMut(&Element)) {
    for (guard, run) in runs(elements, depth) {
        match guard {
            None => run.iter().for_each(&mut *each),
            Some(guard) => {
                (0..count(guard, scenario)).for_each(|_| visit(run, depth + 1, scenario, each));
            }
        }
    }
}
