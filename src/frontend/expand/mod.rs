//! Variables, `when` and includes. What comes out is a spec's tree with none of them left.
//!
//! Expressions are evaluated inside values that have been parsed already, so no value can change
//! the structure around it.

mod data;
mod each;
mod engine;
mod folding;
mod includes;
mod merge;
pub(crate) mod quoting;
mod scope;
mod snippets;
mod surroundings;
mod tags;
mod template;
mod toml_filters;
mod trace;
mod tree;
mod unit_values;
mod used_variables;
mod values;
mod walk;

pub(crate) use self::scope::type_of;
pub(crate) use self::surroundings::Surroundings;

use self::includes::Includer;
use self::scope::Scope;
use self::template::Templates;
use self::values::SuppliedValues;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::model::options::Options;
use crate::model::spec::Spec;
use crate::model::target::Target;
use crate::syntax::schema::Text;
use crate::syntax::yaml::Node;

/// The pieces of a spec in the order in which they merge, the including file last.
#[derive(Default)]
pub(crate) struct Layers {
    layers: Vec<Layer>,
    templates: Templates,
}

enum Layer {
    Tree(Node),
    /// It is expanded later, once the other layers have settled the target.
    Snippet(Request),
}

/// One entry of `include` that names a snippet.
#[derive(Clone)]
struct Request {
    name: Text,
    with: Vec<(Text, Node)>,
}

/// Expands `root` and the files that it includes.
pub(crate) fn expand(
    root: Node,
    surroundings: &Surroundings,
    options: &Options,
    cx: &mut Context,
) -> Option<Layers> {
    let mut supplied = SuppliedValues::read(options, cx)?;
    let mut expanded = Layers::default();
    expanded.templates.surroundings = surroundings.clone();
    let mut includer = Includer::new(&mut expanded, Some(&mut supplied));
    includer.file(root, &mut Scope::default(), &[], cx);
    if includer.is_complete {
        supplied.report(cx);
    }
    cx.variables = supplied.declared;
    Some(expanded)
}

impl Layers {
    /// A tree that needs no expansion.
    pub fn of(tree: Node) -> Self {
        Self { layers: vec![Layer::Tree(tree)], ..Self::default() }
    }

    /// One tree from all the layers that have been expanded.
    pub fn merge(&self, cx: &mut Context) -> Node {
        let trees = self.layers.iter().filter_map(|layer| match layer {
            Layer::Tree(tree) => Some(tree.clone()),
            Layer::Snippet(_) => None,
        });
        merge::merge(trees.collect(), cx)
    }

    /// Under `jinja: true`, cloud-init would take a tag inside a variable's value for the spec's own.
    pub fn refuse_jinja_values(&self, cx: &mut Context) {
        for span in &self.templates.jinja_values {
            let message = "this value holds a jinja tag, which cloud-init would render";
            let error = Diagnostic::error(Code::UNQUOTED_VALUE, *span, message);
            cx.report(error.help("add `| raw` if that is meant, or remove `jinja: true`"));
        }
    }

    /// Expands the snippets, those in `first` before every other layer. Says whether there were any.
    pub fn expand_snippets(
        &mut self,
        first: &[Text],
        spec: &Spec,
        target: &Target,
        cx: &mut Context,
    ) -> bool {
        let first = first
            .iter()
            .map(|name| Layer::Snippet(Request { name: name.clone(), with: Vec::new() }));
        self.layers.splice(0..0, first);
        let has_snippets = self.layers.iter().any(|layer| matches!(layer, Layer::Snippet(_)));
        if has_snippets {
            snippets::expand(self, spec, target, cx);
        }
        has_snippets
    }
}
