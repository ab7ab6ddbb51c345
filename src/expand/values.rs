//! Values from outside the spec, in rising order: files, the environment, and `--set`.

use std::collections::{BTreeMap, BTreeSet};

use crate::context::Context;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::options::Options;
use crate::shape::{Named, Shape};
use crate::source::Span;
use crate::yaml::{self, Node};

const ENVIRONMENT_PREFIX: &str = "UCC_VAR_";

/// A value for a variable.
#[derive(Clone)]
pub(super) struct Value {
    pub node: Node,
    /// Text from an argument, the environment or a file: a list or a map is still to be parsed.
    pub is_raw: bool,
}

impl Value {
    pub fn typed(node: &Node) -> Self {
        Self { node: node.clone(), is_raw: false }
    }

    fn raw(text: &str) -> Self {
        Self { node: Node::text(text, Span::NONE), is_raw: true }
    }
}

#[derive(Default)]
pub(super) struct Given {
    values: BTreeMap<String, Value>,
    /// Each name that was given on purpose, and how bad it is if nothing declares it.
    expected: Vec<(String, Span, Severity)>,
    pub declared: BTreeSet<String>,
    /// Those that are secret although their declaration may not say so.
    pub secret: BTreeSet<String>,
}

impl Given {
    pub fn read(options: &Options, cx: &mut Context) -> Option<Self> {
        let errors = cx.errors();
        let mut given = Self::default();
        let read = |path: &std::path::PathBuf| {
            let file = cx.read_values(path, Span::NONE)?;
            yaml::document(cx, file)
        };
        let files: Vec<Node> = options.values.iter().filter_map(read).collect();
        // One values file may well serve several specs.
        let maps = files.iter().map(|map| (map, Severity::Warning));
        for (map, severity) in
            maps.chain(options.inline_values.iter().map(|map| (map, Severity::Error)))
        {
            let entries = if map.is_null() { None } else { Named::<Node>::read(map, cx) };
            for (name, node) in entries.unwrap_or_default().0 {
                if let Some(fault) = yaml::lookalike(&name, name.span) {
                    cx.report(fault);
                }
                given.expected.push((name.to_string(), name.span, severity));
                given.values.extend((!node.is_null()).then(|| (name.value, Value::typed(&node))));
            }
        }
        for (name, text) in &options.environment {
            let name = name.strip_prefix(ENVIRONMENT_PREFIX);
            given.values.extend(name.map(|name| (name.to_owned(), Value::raw(text))));
        }
        let mut set = options.set.clone();
        for (name, path) in &options.set_file {
            let file = cx.read_values(path, Span::NONE);
            set.extend(
                file.map(|file| (name.clone(), without_lone_line_break(&cx.sources[file].text))),
            );
        }
        for (name, text) in set {
            given.expected.push((name.clone(), Span::NONE, Severity::Error));
            given.values.insert(name, Value::raw(&text));
        }
        given.expected.retain(|(name, ..)| !options.declared_elsewhere.contains(name));
        given.secret = options.secret_variables.clone();
        (cx.errors() == errors).then_some(given)
    }

    /// Notes that `name` is declared, and gives its value.
    pub fn take(&mut self, name: &str) -> Option<Value> {
        self.declared.insert(name.to_owned());
        self.values.get(name).cloned()
    }

    pub fn report_unused(&self, cx: &mut Context) {
        for (name, span, severity) in
            self.expected.iter().filter(|it| !self.declared.contains(&it.0))
        {
            let message = format!("a value is given for `{name}`, which the spec does not declare");
            let fault = Diagnostic::new(*severity, Code::UNKNOWN_VARIABLE, *span, message);
            cx.report(match self.declared.is_empty() {
                true => {
                    fault.help(format!("declare it, as in `vars: {{{name}: {{type: string}}}}`"))
                }
                false => fault.suggest(name, self.declared.iter().map(String::as_str)),
            });
        }
    }
}

/// A file of one line holds a value such as a token, whose line break an editor added.
fn without_lone_line_break(text: &str) -> String {
    text.strip_suffix('\n').filter(|line| !line.contains('\n')).unwrap_or(text).to_owned()
}
