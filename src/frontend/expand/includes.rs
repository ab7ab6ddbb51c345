//! Expands one file: its variables, then what it includes, then its own keys.
//!
//! A file sees the variables of the files that include it, and of those that it has included. A
//! value given by `with` stays inside the included file.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::scope::{self, Binding, Scope};
use super::values::{SuppliedValues, Value};
use super::walk::{Place, Walker};
use super::{Layer, Layers, Request};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, grouped};
use crate::base::limits;
use crate::base::source::Span;
use crate::frontend::detect;
use crate::model::spec::{Include, Spec, Variable};
use crate::syntax::schema::{FromYaml, Text};
use crate::syntax::yaml::{self, Node, typed};

pub(super) struct Includer<'a> {
    out: &'a mut Layers,
    /// The values from outside. A snippet gets none.
    supplied: Option<&'a mut SuppliedValues>,
    /// The files that are being expanded, outermost first.
    open: Vec<Option<PathBuf>>,
    /// Each included file with its expansion. A file that expands to the same again is added once.
    done: BTreeSet<(PathBuf, String)>,
    /// The files that `when` left out, whose variables have been noted.
    skipped: BTreeSet<PathBuf>,
    count: usize,
    /// Every file could be read, so every variable's name is known.
    pub is_complete: bool,
}

impl<'a> Includer<'a> {
    pub fn new(out: &'a mut Layers, supplied: Option<&'a mut SuppliedValues>) -> Self {
        let (done, skipped) = Default::default();
        Self { out, supplied, open: Vec::new(), done, skipped, count: 0, is_complete: true }
    }

    /// Adds the layers of `tree`, and its variables to `outer`.
    pub fn file(
        &mut self,
        mut tree: Node,
        outer: &mut Scope,
        with: &[(Text, Node)],
        cx: &mut Context,
    ) {
        if tree.as_map().is_none() {
            // Reading it as a spec says what it should have been.
            Spec::read(&tree, cx);
            return;
        }
        super::folding::check(&tree, cx);
        rename_commands(&mut tree, cx);
        let header = Node::map(tree.remove("vars").map(|vars| ("vars", vars)), tree.span);
        let variables = Spec::read(&header, cx).unwrap_or_default().vars.0;
        let mut scope = outer.clone();
        for (name, variable) in &variables {
            let passed =
                with.iter().find(|(key, _)| key == name).map(|(_, node)| Value::typed(node));
            self.declare(name, variable, passed, &mut scope, cx);
        }
        // A declaration that could not be read has been reported, and its uses need not be.
        for entry in header.get("vars").map(Node::entries).unwrap_or_default() {
            let failed =
                || scope::bind(&entry.key, &Variable::default(), None, &mut Context::default());
            scope.0.entry(entry.key.to_string()).or_insert_with(failed);
        }
        // A snippet's variable that starts with `_` is private, so `with` cannot set it.
        let names = variables.iter().map(|(name, _)| name.as_str());
        let names =
            Vec::from_iter(names.filter(|it| self.supplied.is_some() || !it.starts_with('_')));
        for (key, _) in with.iter().filter(|(key, _)| !names.contains(&key.as_str())) {
            let message = format!("what is included here declares no variable `{key}`");
            let error = Diagnostic::error(Code::UNKNOWN_VARIABLE, key.span, message);
            cx.report(error.suggest(key, names.iter().copied()));
        }

        let path = cx.sources.get(tree.span.file).and_then(|it| cx.canonical(it.path.as_ref()?));
        self.open.push(path);
        for entry in tree.remove("include").iter().flat_map(Node::items) {
            self.include(entry.clone(), &mut scope, cx);
        }
        let tree = self.walker(&scope).node(tree, Place::Top, cx);
        let path = self.open.pop().flatten().filter(|_| !self.open.is_empty());
        if path.is_none_or(|path| self.done.insert((path, typed::to_json(&tree).to_string()))) {
            self.out.layers.push(Layer::Tree(tree));
        }

        let shared = scope.0.into_iter().filter(|(name, _)| !with.iter().any(|it| *it.0 == *name));
        for (name, binding) in shared {
            outer.0.entry(name).or_insert(Binding { is_from_include: true, ..binding });
        }
    }

    fn walker<'w>(&'w mut self, scope: &'w Scope) -> Walker<'w> {
        Walker { templates: &mut self.out.templates, scope, in_snippet: self.supplied.is_none() }
    }

    fn declare(
        &mut self,
        name: &Text,
        variable: &Variable,
        passed: Option<Value>,
        scope: &mut Scope,
        cx: &mut Context,
    ) {
        let is_identifier = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_identifier || **name == "instance" {
            let message = format!("`{name}` cannot be a variable's name");
            let help = "use letters, digits and `_`, and any name but `instance`";
            cx.report(Diagnostic::error(Code::INVALID_VALUE, name.span, message).help(help));
        }
        let outer = scope.0.get(&**name).cloned();
        let supplied = self.supplied.as_mut().and_then(|supplied| supplied.take(name));
        // An includer's value wins over this file's default. The value from a file that was
        // included earlier is used only if there is no default.
        let inherited = |is_from_include| {
            outer.as_ref().filter(|it| it.is_from_include == is_from_include)?.source.clone()
        };
        let default = || {
            let default = variable.default.clone()?;
            Some(Value::typed(&self.walker(scope).node(default, Place::Data, cx)))
        };
        let value = passed.or(supplied).or(inherited(false)).or_else(default).or(inherited(true));
        if value.is_none() && outer.is_none() && !variable.damaged {
            cx.report(self.missing(name, variable));
        }
        let mut binding = scope::bind(name, variable, value, cx);
        binding.is_secret |= outer.is_some_and(|outer| outer.is_secret);
        binding.is_secret |=
            self.supplied.as_ref().is_some_and(|supplied| supplied.secret.contains(&**name));
        scope.0.insert(name.to_string(), binding);
    }

    fn missing(&self, name: &Text, variable: &Variable) -> Diagnostic {
        let error =
            Diagnostic::error(Code::MISSING_VALUE, name.span, format!("`{name}` has no value"));
        let error = variable.description.iter().fold(error, Diagnostic::note);
        error.help(match self.supplied {
            Some(_) => {
                format!("pass `--set {name}=VALUE` or `--values FILE`, or give it a `default`")
            }
            None => format!("add `with: {{{name}: VALUE}}` to the entry that includes the snippet"),
        })
    }

    fn include(&mut self, entry: Node, scope: &mut Scope, cx: &mut Context) {
        let (mut wanted, written) = (Vec::new(), entry.clone());
        self.walker(scope).repeat(entry, cx, |walker, mut entry, cx| {
            if walker.is_wanted(&mut entry, cx) {
                wanted.extend(walker.item(entry, Place::Elsewhere, cx));
            }
        });
        if wanted.is_empty() {
            return self.note_variables(&written, cx);
        }
        for entry in wanted.iter().filter(|it| !it.is_null()) {
            let Some(Include(keys)) = Include::read(entry, cx) else {
                self.is_complete = false;
                continue;
            };
            let with: Vec<_> =
                keys.with.0.into_iter().filter(|(_, value)| !value.is_null()).collect();
            match (keys.file, keys.snippet) {
                _ if keys.damaged => self.is_complete = false,
                (None, Some(name)) => self.out.layers.push(Layer::Snippet(Request { name, with })),
                (Some(name), None) => {
                    self.is_complete &= self.include_file(&name, &with, scope, cx).is_some()
                }
                _ => {
                    let message = "an include has exactly one of `file` and `snippet`";
                    let error = Diagnostic::error(Code::CONFLICTING_KEYS, keys.span, message);
                    cx.report(error.help("give it one, and make an entry of its own of the other"));
                }
            }
        }
    }

    fn include_file(
        &mut self,
        name: &Text,
        with: &[(Text, Node)],
        scope: &mut Scope,
        cx: &mut Context,
    ) -> Option<()> {
        self.count += 1;
        if self.open.len() > limits::INCLUDE_DEPTH {
            return cx.fail(over_limit(
                name.span,
                &format!("include depth limit of {}", limits::INCLUDE_DEPTH),
            ));
        }
        if self.count > limits::INCLUDES {
            let limit = format!("limit of {} includes", grouped(limits::INCLUDES));
            return (self.count == limits::INCLUDES + 1)
                .then(|| cx.fail(over_limit(name.span, &limit)))?;
        }
        let path = cx.locate(name)?;
        let real = cx.canonical(&path)?;
        if self.open.iter().flatten().any(|open| *open == real) {
            let message = format!("`{name}` includes itself");
            let error = Diagnostic::error(Code::INCLUDE_CYCLE, name.span, message);
            return cx.fail(error.help("move what the files share into one that includes neither"));
        }
        let file = cx.read_text(&path, name.span)?;
        cx.sources.set_included_at(file, name.span);
        detect::expect_spec(file, cx)?;
        let tree = yaml::document(cx, file)?;
        self.file(tree, scope, with, cx);
        Some(())
    }

    /// Marks the variables of a skipped file as declared, so that values for them are not reported.
    fn note_variables(&mut self, skipped: &Node, cx: &Context) {
        let (Some(supplied), Some(name)) =
            (&mut self.supplied, skipped.get("file").and_then(Node::spanned))
        else {
            return;
        };
        let mut quiet = cx.trial();
        let naming = cx.sources.get(name.span.file).and_then(|source| source.path.as_deref());
        let name = Span::new(quiet.sources.add("", naming, ""), 0..0).with(name.value);
        let path = quiet.locate(&name);
        if path
            .as_ref()
            .and_then(|path| cx.canonical(path))
            .is_some_and(|it| !self.skipped.insert(it))
        {
            return;
        }
        let file = path.and_then(|path| quiet.read_text(&path, name.span));
        let tree = file.and_then(|file| yaml::document(&mut quiet, file));
        self.is_complete &= tree.as_ref().is_some_and(|tree| tree.get("include").is_none());
        for entry in tree.iter().filter_map(|tree| tree.get("vars")).flat_map(Node::entries) {
            supplied.take(&entry.key);
        }
    }
}

/// `commands` is another name for `preKubeadmCommands`.
fn rename_commands(tree: &mut Node, cx: &mut Context) {
    const USUAL: &str = "preKubeadmCommands";
    let Some(key) = tree.entry("commands").map(|entry| entry.key.span) else { return };
    let Some(commands) = tree.remove("commands") else { return };
    match tree.entry(USUAL).filter(|entry| !entry.value.is_null()) {
        None => tree.set(USUAL, commands),
        Some(other) => cx.report(
            Diagnostic::error(
                Code::CONFLICTING_KEYS,
                key,
                format!("`commands` is another name for `{USUAL}`"),
            )
            .related(other.key.span, "also given here")
            .help("join the two lists, in the order in which they are to run"),
        ),
    }
}

fn over_limit(span: Span, limit: &str) -> Diagnostic {
    Diagnostic::error(Code::LIMIT_EXCEEDED, span, format!("this is over the {limit}"))
        .help("merge some of the included files")
}
