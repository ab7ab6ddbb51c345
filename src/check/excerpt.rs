//! Text inside a scalar or a file, and the placeholders in it that are filled on the node.

use std::cell::OnceCell;
use std::ops::Range;

use crate::base::context::Context;
use crate::base::source::{FileId, Kind, Span};
use crate::model::instance;
use crate::syntax::schema::Text;

/// A text with its span, which gives spans for ranges inside it.
#[derive(Clone, Debug)]
pub(super) struct Excerpt<'a> {
    pub text: &'a str,
    pub span: Span,
    /// Registering a text copies it, so that is put off until its first diagnostic.
    file: OnceCell<FileId>,
}

impl<'a> Excerpt<'a> {
    pub fn new(text: &'a str, span: Span) -> Self {
        Self { text, span, file: OnceCell::new() }
    }

    pub fn of(text: &'a Text) -> Self {
        Self::new(text, text.span)
    }

    pub fn file(&self, cx: &mut Context) -> FileId {
        *self.file.get_or_init(|| cx.sources.embed(self.span, self.text))
    }

    /// The place of `range`, cut to fit the text.
    pub fn at(&self, range: Range<usize>, cx: &mut Context) -> Span {
        let range =
            self.text.floor_char_boundary(range.start)..self.text.ceil_char_boundary(range.end);
        Span::new(self.file(cx), range)
    }

    /// The place of `part`, which is a slice of the text.
    pub fn place(&self, part: &str, cx: &mut Context) -> Span {
        self.at(range_of(part, self.text), cx)
    }
}

/// Where in `text` its slice `part` lies.
pub(super) fn range_of(part: &str, text: &str) -> Range<usize> {
    let start = part.as_ptr().addr().saturating_sub(text.as_ptr().addr());
    start..start + part.len()
}

/// Whether the text at `span` is the user's, and not ucc's own or a built-in snippet's.
pub(super) fn is_user_text(span: Span, cx: &Context) -> bool {
    cx.sources.get(span.file).is_some_and(|source| source.kind != Kind::BuiltIn)
}

/// Whether something else has yet to fill in part of `text`, so that it cannot be judged yet.
pub(super) fn has_placeholder(text: &str) -> bool {
    instance::is_filled_in_later(text) || text.contains("{%") || text.contains("${")
}
