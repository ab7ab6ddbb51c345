//! Text inside a scalar or a file, and the holes in it that are filled on the node.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use crate::context::Context;
use crate::instance;
use crate::shape::Text;
use crate::source::{FileId, Span};

/// Bytes of one jinja tag that are looked into.
pub(super) const LONGEST_TAG: usize = 400;

/// A text that can name places inside itself.
#[derive(Clone, Debug)]
pub(super) struct Excerpt<'a> {
    pub text: &'a str,
    pub span: Span,
    /// Registering a text copies it, so that waits for its first finding.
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
pub(super) fn is_users(span: Span, cx: &Context) -> bool {
    let is_built_in = |name: &str| name.starts_with('<') && !name.starts_with("<stdin>");
    cx.sources.get(span.file).is_some_and(|source| !is_built_in(&source.name))
}

/// Whether something else has yet to fill in part of `text`, so that its look says nothing.
pub(super) fn has_hole(text: &str) -> bool {
    instance::is_filled_in_later(text) || text.contains("{%") || text.contains("${")
}

/// The `{{ }}` and `{% %}` tags of a template. One that is never closed ends the search.
pub(super) fn tags(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let (start, closing) = text[from..].match_indices('{').find_map(|(at, _)| {
            match text.as_bytes().get(from + at + 1)? {
                b'{' => Some((from + at, "}}")),
                b'%' => Some((from + at, "%}")),
                _ => None,
            }
        })?;
        let plainly = || Some(text[start + 2..].find(closing)? + 4);
        from = start + tag_length(&text[start..]).or_else(plainly)?;
        Some(start..from)
    })
}

/// The length of the tag that `text` starts with, which may hold braces in quotes or in pairs.
pub(super) fn tag_length(text: &str) -> Option<usize> {
    let (mut bytes, mut quote, mut open) = (text.bytes().take(LONGEST_TAG).enumerate(), None, 0);
    loop {
        let (at, byte) = bytes.next()?;
        match (quote, byte) {
            (Some(_), b'\\') => _ = bytes.next(),
            (Some(mark), _) if mark == byte => quote = None,
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'{') => open += 1,
            (None, b'}') if open == 1 => return Some(at + 1),
            (None, b'}') => open -= 1,
            _ => {}
        }
    }
}

/// `text` with a plain word for each `{{ }}` and blanks for each `{% %}`. Offsets stay the same.
pub(super) fn without_tags(text: &str) -> Cow<'_, str> {
    let mut plain = Cow::Borrowed(text);
    for tag in tags(text) {
        let filler = if text[tag.clone()].starts_with("{{") { "_" } else { " " };
        plain.to_mut().replace_range(tag.clone(), &filler.repeat(tag.len()));
    }
    plain
}
