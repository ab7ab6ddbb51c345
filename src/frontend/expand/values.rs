//! Values from outside the spec, and which of them it declares.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::source::Span;
use crate::frontend::values::{self, Origin};
use crate::model::options::Options;
use crate::syntax::yaml::Node;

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
}

#[derive(Default)]
pub(super) struct SuppliedValues {
    values: BTreeMap<String, Value>,
    /// Each name that was given on purpose, and the severity if nothing declares it.
    expected: Vec<(String, Span, Severity)>,
    pub declared: BTreeSet<String>,
    /// The variables that are secret although their declaration may not say so.
    pub secret: BTreeSet<String>,
}

impl SuppliedValues {
    pub fn read(options: &Options, cx: &mut Context) -> Option<Self> {
        let mut supplied = Self::default();
        for values::SuppliedValue { name, mut node, origin } in values::all(options, cx)? {
            let if_unused = match origin {
                Origin::Environment => continue,
                Origin::OwnEnvironment => None,
                // One values file may well serve several specs.
                Origin::ValuesFile => Some(Severity::Warning),
                Origin::Inline | Origin::Set | Origin::SetFile => Some(Severity::Error),
            };
            supplied
                .expected
                .extend(if_unused.map(|severity| (name.to_string(), name.span, severity)));
            if let Some(text) = node.as_str().filter(|_| origin == Origin::SetFile) {
                node = Node::text(without_lone_line_break(text), node.span);
            }
            let is_raw = !matches!(origin, Origin::ValuesFile | Origin::Inline);
            supplied
                .values
                .extend((!node.is_null()).then_some((name.value, Value { node, is_raw })));
        }
        supplied.expected.retain(|(name, ..)| !options.declared_elsewhere.contains(name));
        supplied.secret = options.secret_variables.clone();
        Some(supplied)
    }

    /// Notes that `name` is declared, and gives its value.
    pub fn take(&mut self, name: &str) -> Option<Value> {
        self.declared.insert(name.to_owned());
        self.values.get(name).cloned()
    }

    /// Reports the values that nothing declares, and the declared ones that are not text.
    pub fn report(&self, cx: &mut Context) {
        let is_invalid =
            |name: &&String| self.values.get(*name).is_some_and(|it| it.node.is_invalid());
        self.declared.iter().filter(is_invalid).for_each(|name| cx.report(values::not_utf8(name)));
        for (name, span, severity) in
            self.expected.iter().filter(|it| !self.declared.contains(&it.0))
        {
            let message = format!("a value is given for `{name}`, which the spec does not declare");
            let error = Diagnostic::new(*severity, Code::UNKNOWN_VARIABLE, *span, message);
            cx.report(match self.declared.is_empty() {
                true => {
                    error.help(format!("declare it, as in `vars: {{{name}: {{type: string}}}}`"))
                }
                false => error.suggest(name, self.declared.iter().map(String::as_str)),
            });
        }
    }
}

/// A file of one line holds a value such as a token, whose line break an editor added.
fn without_lone_line_break(text: &str) -> String {
    text.strip_suffix('\n').filter(|line| !line.contains('\n')).unwrap_or(text).to_owned()
}
