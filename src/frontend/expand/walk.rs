//! Walks one file's tree: renders its scalars, and keeps or repeats the entries of its lists.

use std::collections::BTreeMap;

use minijinja::Value as Datum;
use minijinja::value::ValueKind;

use super::data::node_of;
use super::quoting::{Language, Rules, script_index, usual_script_index};
use super::scope::Scope;
use super::tags::{is_template, lone_expression};
use super::template::Templates;
use super::tree;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::model::store;
use crate::syntax::schema::{FromYaml, Text};
use crate::syntax::shell;
use crate::syntax::yaml::{Entry, Node, Style, Value, typed};

/// The keys whose value is a list of commands.
const COMMAND_LISTS: &[&str] =
    &["bootCommands", "installCommands", "preKubeadmCommands", "postKubeadmCommands", "onFailure"];

/// What a node is to the spec, as far as expansion cares.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Top,
    Commands,
    /// One command: as text it is bash, and as a list it is words.
    Command,
    /// The script of a shell with unusual options, as in `[bash, -ce, TEXT]`.
    Script,
    Files,
    /// One entry of `files`, which may be a whole tree.
    File,
    /// A variable's value, where `each` is a key like any other.
    Data,
    Elsewhere,
}

pub(super) struct Walker<'a> {
    pub templates: &'a mut Templates,
    pub scope: &'a Scope,
    pub in_snippet: bool,
}

impl Walker<'_> {
    pub fn node(&mut self, mut node: Node, place: Place, cx: &mut Context) -> Node {
        let span = node.span;
        if place == Place::Files && node.as_list().is_none() && !node.is_null() {
            return Node::list(self.item(node, Place::File, cx), span);
        }
        if place == Place::Commands && node.as_list().is_none() && !node.is_null() {
            if let Some(source) = node.spanned().filter(|text| lone_expression(text).is_some()) {
                return self.commands(&source, cx).unwrap_or(Node::invalid(span));
            }
            node = Node::list([node], span);
        }
        let value = match node.value {
            Value::Scalar(text, _) if is_template(&text) => {
                return self.scalar(&span.with(text), place, cx).unwrap_or(Node::invalid(span));
            }
            Value::List(items) => {
                let script = (place == Place::Command).then(|| script_index(&items)).flatten();
                let is_usual = script.is_some() && script == usual_script_index(&items);
                let script_place = if is_usual { Place::Command } else { Place::Script };
                let expand = |(index, item)| match place {
                    Place::Commands => self.item(item, Place::Command, cx),
                    Place::Files => self.item(item, Place::File, cx),
                    Place::Data => self.item(item, Place::Data, cx),
                    _ if script == Some(index) => self.item(item, script_place, cx),
                    _ => self.item(item, Place::Elsewhere, cx),
                };
                Value::List(items.into_iter().enumerate().flat_map(expand).collect())
            }
            Value::Map(mut entries) => {
                if place == Place::Data && self.expand_keys(&mut entries, cx).is_none() {
                    return Node::invalid(span);
                }
                for entry in
                    entries.iter_mut().filter(|it| place != Place::Top || !it.key.starts_with("x-"))
                {
                    if place != Place::Data && is_template(&entry.key) {
                        let error = Diagnostic::error(
                            Code::TEMPLATE_ERROR,
                            entry.key.span,
                            "a key is expanded only under `with` and in a `default`",
                        );
                        cx.report(error.help("give the whole map as a variable of the type `map`"));
                    }
                    let inner = match (place, entry.key.as_str()) {
                        (Place::Top, key) if COMMAND_LISTS.contains(&key) => Place::Commands,
                        (Place::Command, "parallel") => Place::Commands,
                        (Place::Command, "run") => Place::Command,
                        (Place::Top, "files") => Place::Files,
                        (Place::Data, _) | (_, "with") => Place::Data,
                        (_, "store") if entry.value.as_str().is_some_and(store::is_command) => {
                            Place::Command
                        }
                        _ => Place::Elsewhere,
                    };
                    entry.value =
                        self.node(std::mem::replace(&mut entry.value, Node::null(span)), inner, cx);
                }
                let entry = with_binary_encoding(Node { value: Value::Map(entries), span });
                return self.with_template(entry, cx);
            }
            other => other,
        };
        Node { value, span }
    }

    /// In data, a key may be a name such as a registry's, and so come from a variable.
    fn expand_keys(&mut self, entries: &mut [Entry], cx: &mut Context) -> Option<()> {
        let mut seen = BTreeMap::new();
        for Entry { key, .. } in entries {
            if is_template(key) {
                key.value = self.templates.render(key, Rules::of(key), self.scope, cx)?;
            }
            if let Some(first) = seen.insert(key.value.clone(), key.span) {
                let message = format!("the key `{key}` is given twice");
                let error = Diagnostic::error(Code::DUPLICATE_KEY, key.span, message);
                return cx
                    .fail(error.related(first, "first given here").help("keep one of the two"));
            }
        }
        Some(())
    }

    /// The files that `entry` stands for, which may be a tree's, with their templates rendered.
    fn files(&mut self, entry: Node, cx: &mut Context) -> Vec<Node> {
        let entries = tree::entries(entry, cx);
        entries.into_iter().map(|entry| self.with_template(entry, cx)).collect()
    }

    /// What one entry of a list becomes: nothing if its `when` is false, and many from `each` or a list.
    pub fn item(&mut self, item: Node, place: Place, cx: &mut Context) -> Vec<Node> {
        if place == Place::Data {
            return self.one_item(item, place, cx);
        }
        let mut items = Vec::new();
        self.repeat(item, cx, |walker, item, cx| items.extend(walker.one_item(item, place, cx)));
        items
    }

    fn one_item(&mut self, mut item: Node, place: Place, cx: &mut Context) -> Vec<Node> {
        if !self.is_wanted(&mut item, cx) {
            return Vec::new();
        }
        let may_be_list = item.as_str().is_some() && place != Place::Command;
        let items = match self.node(item, place, cx) {
            Node { value: Value::List(items), .. } if may_be_list => items,
            node => vec![node],
        };
        let has_tree = |entry: &Node| entry.at("contentFrom.tree").is_some();
        let expand =
            |it| if place == Place::File && has_tree(&it) { self.files(it, cx) } else { vec![it] };
        items.into_iter().flat_map(expand).collect()
    }

    /// Takes `when` out of `entry`, and says whether it holds.
    pub fn is_wanted(&mut self, entry: &mut Node, cx: &mut Context) -> bool {
        let Some(condition) = entry.remove("when") else { return true };
        let Some(condition) = Text::read(&condition, cx) else { return false };
        if let Some(constant) =
            typed::boolean(&condition).filter(|_| !self.scope.0.contains_key(&*condition))
        {
            return constant;
        }
        let Some(value) = self.templates.evaluate(&condition, self.scope, cx) else { return false };
        if value.as_str().and_then(typed::boolean) == Some(false) {
            let message =
                "this is text and not a boolean, and any text that is not empty counts as true";
            let error = Diagnostic::error(Code::WRONG_TYPE, condition.span, message);
            cx.report(error.help("declare the variable with `type: bool`"));
        }
        value.is_true()
    }

    /// An expression in the place of all the commands. Each item of a list is one of them.
    fn commands(&mut self, source: &Text, cx: &mut Context) -> Option<Node> {
        let value = self.templates.evaluate(source, self.scope, cx)?;
        if !matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable) {
            return Some(Node::list([self.scalar(source, Place::Command, cx)?], source.span));
        }
        let commands = self.data(&value, source.span, cx)?;
        let is_trusted =
            |item: Datum| item.is_safe() || item.as_str().is_some_and(shell::is_plain_word);
        if self.in_snippet || value.try_iter().ok()?.all(is_trusted) {
            return Some(commands);
        }
        let message = "each item of this list would be run as shell text";
        let error = Diagnostic::error(Code::UNQUOTED_VALUE, source.span, message);
        cx.fail(
            error.help(
                "add `| raw` if that is meant; after `- `, a list is the words of one command",
            ),
        )
    }

    fn data(&self, value: &Datum, span: Span, cx: &mut Context) -> Option<Node> {
        node_of(value, span).or_else(|| {
            let message = "this value is too large or too deep, or holds an undefined one";
            let error = Diagnostic::error(Code::TEMPLATE_ERROR, span, message);
            cx.fail(error.help("give a list or a map of at most 10,000 values"))
        })
    }

    /// Renders a scalar. Only one that is a single expression may become a list or a map.
    fn scalar(&mut self, source: &Text, place: Place, cx: &mut Context) -> Option<Node> {
        if lone_expression(source).is_some() {
            let value = self.templates.evaluate(source, self.scope, cx)?;
            let is_data = match value.kind() {
                ValueKind::Seq | ValueKind::Iterable => true,
                ValueKind::Map => place != Place::Command,
                ValueKind::String => false,
                // The line break of a `|` block is part of the text.
                _ => source.trim() == source.value,
            };
            if is_data {
                return self.data(&value, source.span, cx);
            }
        }
        let rules = match (place, Rules::of(source)) {
            (Place::Command, _) => Rules::strict(Language::Shell),
            (Place::Script, rules) if !rules.is_strict || rules.language == Language::Other => {
                Rules::lenient(Language::Shell)
            }
            (_, rules) => rules,
        };
        Some(Node::text(self.templates.render(source, rules, self.scope, cx)?, source.span))
    }

    /// Turns `contentFrom: {file: ..., template: true}` into the rendered `content`.
    fn with_template(&mut self, mut entry: Node, cx: &mut Context) -> Node {
        for (from_key, key) in [("contentFrom", "content"), ("passwdFrom", "passwd")] {
            let Some(from) = entry.get(from_key).filter(|_| entry.get(key).is_none()) else {
                continue;
            };
            let template = from.get("template").and_then(Node::as_str).map(str::to_ascii_lowercase);
            let is_other_key = |entry: &Entry| {
                !["file", "template"].contains(&entry.key.as_str())
                    && !entry.key.starts_with("x-")
                    && !entry.value.is_null()
            };
            // Any other key is an error, which reading the spec reports.
            let name = from
                .get("file")
                .and_then(Node::spanned)
                .filter(|_| !from.entries().iter().any(is_other_key));
            let Some(name) =
                name.filter(|_| template.as_deref().and_then(typed::boolean) == Some(true))
            else {
                continue;
            };
            let content = self.template_file(&name, cx).unwrap_or(Node::invalid(name.span));
            entry.remove(from_key);
            entry.set(key, content);
        }
        entry
    }

    fn template_file(&mut self, name: &Text, cx: &mut Context) -> Option<Node> {
        let path = cx.locate(name)?;
        let file = cx.read_text(&path, name.span)?;
        cx.sources.set_included_at(file, name.span);
        let source = cx.sources.whole(file).with(cx.sources[file].text.to_string());
        let text = self.templates.render(&source, Rules::of(&source), self.scope, cx)?;
        Some(Node::text(text, source.span))
    }
}

/// `content: !!binary ...` is base64, whether or not the entry says so.
fn with_binary_encoding(mut entry: Node) -> Node {
    if let Some(&Node { value: Value::Scalar(_, Style::Binary), span }) = entry.get("content")
        && entry.get("encoding").is_none()
    {
        entry.set("encoding", Node::text("base64", span));
    }
    entry
}
