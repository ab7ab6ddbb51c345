//! Writes the merged tree as a spec: guards become `when`, `each` and expressions.

use super::formula::{Formula, Level};
use super::template::{Branch, Guard};
use super::text::{Failure, Language, TextWriter, loop_header};
use super::tree::{Element, Kind};
use crate::base::source::Span;
use crate::syntax::yaml::Node;

const BY_HAND: &str = "take it out, import the rest, and then add it to the spec";

fn verbatim(text: String) -> Node {
    Node::text(text, Span::NONE)
}

fn expression(formula: &Formula) -> Node {
    verbatim(format!("${{{{ {} }}}}", formula.text))
}

fn loop_of(element: &Element) -> Option<usize> {
    element.guards.iter().find(|guard| guard.1 == Branch::Each).map(|guard| guard.0)
}

/// The texts of `elements` as one, each ended by `ending`. A line inherits the guards of its
/// element, without the first `from` of them.
fn joined(elements: &[Element], from: usize, ending: &str) -> Element {
    let mut lines = Vec::new();
    for element in elements {
        let mut own = element.children.clone();
        if !element.joined().ends_with(ending) {
            own.push(Element::new(Kind::Line, ending, Vec::new()));
        }
        own.iter_mut().for_each(|it| it.guards = [&element.guards[from..], &it.guards].concat());
        lines.append(&mut own);
    }
    Element::new(Kind::Text, "", lines)
}

pub(super) struct Writer<'a> {
    pub texts: TextWriter<'a>,
}

impl Writer<'_> {
    fn fail<T>(&self, directive: usize, what: &'static str) -> Result<T, Failure> {
        Err((what, BY_HAND, self.texts.template.directives[directive].place.clone()))
    }

    /// `key` is the nearest one above `element`.
    pub fn node(&mut self, element: &Element, key: &str) -> Result<Node, Failure> {
        match element.kind {
            Kind::Map => self.map(element),
            Kind::List => self.list(element, key),
            _ => {
                let is_command = key.ends_with("Commands") || key == "onFailure" || key == "run";
                self.texts.scalar(element, is_command.then_some(Language::Shell))
            }
        }
    }

    fn map(&mut self, map: &Element) -> Result<Node, Failure> {
        let mut node = Node::empty_map(Span::NONE);
        for entry in &map.children {
            let value = match entry.guards.last() {
                None => self.node(entry, &entry.text)?,
                Some(guard) if node.get(&entry.text).is_some() => {
                    return self.fail(guard.0, "a key that several directives set");
                }
                // No content is the same as empty content.
                Some(_) if entry.text == "content" => {
                    self.texts.scalar(&joined(std::slice::from_ref(entry), 0, ""), None)?
                }
                Some(guard) => {
                    let Some(value) = self.texts.formula(entry)? else {
                        return self.fail(guard.0, "a key that is both optional and varied");
                    };
                    self.optional(&entry.guards, value, "none")?
                }
            };
            node.set(&entry.text, value);
        }
        Ok(node)
    }

    /// The condition under which all of `guards` hold, unless there is none.
    fn condition(&self, guards: &[Guard]) -> Result<Option<Formula>, Failure> {
        let each = guards.iter().map(|guard| self.texts.condition(*guard));
        Ok(Formula::chain(each.collect::<Result<_, _>>()?, "and", Level::And))
    }

    fn or_else(&self, guards: &[Guard], value: Formula, other: &str) -> Result<Formula, Failure> {
        let other = Formula::new(other, Level::Atom);
        Ok(self.condition(guards)?.map_or(value.clone(), |it| Formula::choice(&it, &value, &other)))
    }

    fn optional(&self, guards: &[Guard], value: Formula, other: &str) -> Result<Node, Failure> {
        Ok(expression(&self.or_else(guards, value, other)?))
    }

    fn list(&mut self, list: &Element, key: &str) -> Result<Node, Failure> {
        let is_guarded = list.children.iter().any(|item| !item.guards.is_empty());
        // These are text alone, with no room for `when`, and they run as one script anyway.
        if is_guarded && ["bootCommands", "onFailure"].contains(&key) {
            return Ok(Node::list([self.node(&joined(&list.children, 0, "\n"), key)?], Span::NONE));
        }
        let mut items = Vec::new();
        for run in list.children.chunk_by(|a, b| loop_of(a).is_some() && loop_of(a) == loop_of(b)) {
            let Some(directive) = loop_of(&run[0]).filter(|_| run.len() > 1) else {
                items.push(self.item(&run[0], key)?);
                continue;
            };
            // `each` repeats a single entry, so a loop over A and B would give AABB and not ABAB.
            if key.ends_with("Commands") && run.iter().all(|it| it.kind == Kind::Text) {
                let shared = run[0].guards.iter().position(|it| it.1 == Branch::Each).unwrap_or(0);
                let mut script = joined(run, shared + 1, "\n");
                script.children.insert(0, Element::new(Kind::Line, "set +e\n", Vec::new()));
                script.guards = run[0].guards[..=shared].to_vec();
                items.push(self.item(&script, key)?);
            } else if key.ends_with("Commands")
                || key == "additionalUserData"
                || run.iter().filter(|it| it.get("append").is_some()).count() > 1
            {
                return self.fail(directive, "a loop over several entries whose order matters");
            } else {
                for item in run {
                    items.push(self.item(item, key)?);
                }
            }
        }
        Ok(Node::list(items, Span::NONE))
    }

    fn item(&mut self, item: &Element, key: &str) -> Result<Node, Failure> {
        let Some(&(last, _)) = item.guards.last() else { return self.node(item, key) };
        let at = item.guards.iter().position(|guard| guard.1 == Branch::Each);
        let (outer, inner) = item.guards.split_at(at.unwrap_or(0));
        let directive = at.map(|_| inner[0].0);
        let inner = &inner[usize::from(at.is_some())..];
        if let Some(guard) = inner.iter().find(|guard| guard.1 == Branch::Each) {
            return self.fail(guard.0, "entries that two loops repeat");
        }
        if item.kind != Kind::Map && !key.ends_with("Commands") {
            return match directive {
                Some(directive) if inner.is_empty() => {
                    let Some(values) = self.texts.values_of_loop(item, directive)? else {
                        let what = "a loop that does more than list its items";
                        return self.fail(directive, what);
                    };
                    self.optional(outer, values, "[]")
                }
                Some(_) => self.fail(last, "a condition on the items of a plain list"),
                None => match self.texts.formula(item)? {
                    Some(value) => self.optional(
                        inner,
                        Formula::new(format!("[{}]", value.text), Level::Atom),
                        "[]",
                    ),
                    None => self.fail(last, "an item that is both optional and varied"),
                },
            };
        }

        let mut node = Node::empty_map(Span::NONE);
        let scope = self.texts.scope.clone();
        if let Some(directive) = directive {
            let collection = self.texts.collection(directive)?;
            let (over, names) =
                loop_header(self.texts.template, directive, &collection, ["key", "item"]);
            node.set("each", verbatim(self.or_else(outer, over, "[]")?.text));
            // The `item` and `key` of an outer `each` are hidden in here.
            self.texts.scope = names;
        }
        if let Some(condition) = self.condition(inner)? {
            node.set("when", verbatim(condition.text));
        }
        match item.kind {
            Kind::Map => {
                self.map(item)?.entries().iter().for_each(|it| node.set(&it.key, it.value.clone()))
            }
            _ => node.set("run", self.node(item, "run")?),
        }
        self.texts.scope = scope;
        Ok(node)
    }
}
