//! YAML in both directions: a tree that keeps every scalar as typed, and an emitter whose output
//! cloud-init's YAML 1.1 reader understands exactly.

mod edit;
pub(crate) mod emit;
mod hints;
mod node;
mod parse;
pub(crate) mod typed;

pub(crate) use hints::{code_fence, lookalike, lookalike_at_edge, lookalike_with, why_invalid};
pub(crate) use node::{Entry, Node, Style, Value};
pub(crate) use parse::parse;

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::{FileId, Span};

/// Every document of `file` that is not empty. Errors are reported, a repeated key among them.
pub(crate) fn documents(cx: &mut Context, file: FileId) -> Option<Vec<Node>> {
    match parse(&cx.sources[file].text.clone(), file) {
        Ok(parsed) => {
            parsed.errors.into_iter().for_each(|error| cx.report(error));
            Some(parsed.documents)
        }
        Err(error) => cx.fail(*error),
    }
}

/// The one document of `file`, which is null if the file is empty.
pub(crate) fn document(cx: &mut Context, file: FileId) -> Option<Node> {
    let documents = documents(cx, file)?;
    only_document(cx, file, documents)
}

/// The only one of `documents`, which came from `file`. A second one is an error.
pub(crate) fn only_document(cx: &mut Context, file: FileId, documents: Vec<Node>) -> Option<Node> {
    let mut documents = documents.into_iter();
    let first = documents.next().unwrap_or_else(|| Node::null(Span::new(file, 0..0)));
    let Some(second) = documents.next() else { return Some(first) };
    cx.fail(
        Diagnostic::error(Code::SEVERAL_DOCUMENTS, second.span, "a second document starts here")
            .help("join the documents by removing `---`, or move this one to a file of its own"),
    )
}
