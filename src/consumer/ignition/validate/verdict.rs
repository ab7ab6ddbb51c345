//! What the rules have found, and the values that they read.

use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::syntax::schema::Text;
use crate::syntax::yaml::Node;

pub(super) struct Verdict {
    /// The config is of spec 3.`minor`.
    pub minor: u8,
    /// The note of each error, which says who refuses the config.
    pub note: &'static str,
    pub found: Vec<Diagnostic>,
}

impl Verdict {
    pub fn refuse(&mut self, span: Span, message: impl Into<String>, help: &str) {
        self.add(Diagnostic::error(Code::IGNITION_REFUSES, span, message).help(help));
    }

    pub fn add(&mut self, error: Diagnostic) {
        self.found.push(error.note(self.note));
    }

    pub fn warn(&mut self, code: Code, span: Span, message: impl Into<String>, help: &str) {
        self.found.push(Diagnostic::warning(code, span, message).help(help));
    }

    /// The text of `key`. It is an error if there is none.
    pub fn required(&mut self, item: &Node, key: &str) -> Option<Text> {
        let found = text(item, key);
        if found.is_none() {
            let error =
                Diagnostic::error(Code::MISSING_KEY, item.span, format!("`{key}` is missing"));
            self.add(error.help(format!("give `{key}` a value")));
        }
        found
    }
}

/// The items of the list at a path of keys.
pub(crate) fn items<'a>(node: &'a Node, path: &str) -> &'a [Node] {
    node.at(path).and_then(Node::as_list).unwrap_or_default()
}

/// The text at a path of keys, unless it is missing or empty.
pub(super) fn text(node: &Node, path: &str) -> Option<Text> {
    node.at(path)?.spanned().filter(|text| !text.is_empty())
}

pub(super) fn is_true(node: &Node, path: &str) -> bool {
    node.text_at(path) == Some("true")
}

pub(super) fn number(node: &Node, path: &str) -> Option<i64> {
    node.text_at(path)?.parse().ok()
}
