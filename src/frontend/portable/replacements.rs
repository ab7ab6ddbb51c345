//! The files and steps that stand in for cloud-init's modules.

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::frontend::tree::{map, text};
use crate::model::target::Target;
use crate::syntax::yaml::{Node, typed};

pub(in crate::frontend) struct Replacements<'a> {
    pub target: &'a Target,
    /// What the names of the steps start with.
    pub name: String,
    /// Where the files go that only the steps read.
    pub folder: &'a str,
    pub files: Vec<Node>,
    pub steps: Vec<Node>,
}

impl Replacements<'_> {
    /// Adds a step that runs `lines`, unless there are none.
    pub(super) fn step(&mut self, purpose: &str, span: Span, lines: &[String]) {
        let name = text(format!("{}-{purpose}", self.name), span);
        // The script has no span, so the checks of users' shell text skip it.
        let keys = [("name", name), ("run", text(lines.join("\n"), Span::NONE))];
        self.steps.extend((!lines.is_empty()).then(|| map(span, keys)));
    }

    pub(super) fn file(&mut self, path: &str, mode: &str, content: &str, span: Span) {
        let keys = [("path", path), ("permissions", mode), ("content", content)];
        self.files.push(map(span, keys.map(|(key, value)| (key, text(value, span)))));
    }

    /// Keeps `content` out of command lines and the log. Gives its path, which is one shell word.
    pub(super) fn private_file(&mut self, content: &str, span: Span) -> String {
        let path = format!("{}/{}.{}", self.folder, self.name, self.files.len() + 1);
        self.file(&path, "0600", content, span);
        path
    }
}

/// The value of `key`, if YAML reads it as a boolean.
pub(super) fn boolean(node: &Node, key: &str) -> Option<bool> {
    typed::to_json(node.get(key)?).as_bool()
}

/// Takes `key` out of `node` if it is a boolean.
pub(super) fn take_boolean(node: &mut Node, key: &str) -> Option<bool> {
    boolean(node, key).inspect(|_| drop(node.remove(key)))
}

pub(super) fn left_out(span: Span, message: String, help: &str, cx: &mut Context) {
    cx.report(Diagnostic::warning(Code::NOT_CARRIED_OVER, span, message).help(help));
}

pub(super) fn invalid<T>(node: &Node, message: &str, help: &str, cx: &mut Context) -> Option<T> {
    cx.fail(Diagnostic::error(Code::INVALID_VALUE, node.span, message).help(help))
}
