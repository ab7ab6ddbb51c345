//! Places in sources, and values that remember theirs.

use std::fmt;
use std::ops::{Deref, Range};

/// Names one text of [`Sources`](super::Sources).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FileId(u32);

impl FileId {
    /// For text that is parsed without being added to the sources. Its spans have no location.
    pub const NONE: Self = Self(u32::MAX);

    pub(super) fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A byte range in one source. The input limits keep offsets far below `u32::MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    pub file: FileId,
    start: u32,
    end: u32,
}

impl Span {
    /// The span of a value without a location: an option, a default, or ucc's own text.
    pub const NONE: Self = Self { file: FileId::NONE, start: 0, end: 0 };

    pub fn new(file: FileId, range: Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end.max(range.start) as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn is_none(self) -> bool {
        self.file == FileId::NONE
    }

    /// This span, or `other` if this one has no location.
    pub fn or(self, other: Self) -> Self {
        if self.is_none() { other } else { self }
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Self) -> Self {
        if self.file == last.file { Self { end: last.end.max(self.end), ..self } } else { self }
    }

    /// Attaches this span to `value`.
    pub fn with<T>(self, value: T) -> Spanned<T> {
        Spanned { value, span: self }
    }
}

impl Default for Span {
    fn default() -> Self {
        Self::NONE
    }
}

/// A value and where it came from. Only the value counts in comparisons.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

impl<T> Spanned<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Spanned<U> {
        self.span.with(convert(self.value))
    }
}

impl<T: PartialEq> PartialEq for Spanned<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T: Eq> Eq for Spanned<T> {}

impl<T> Deref for Spanned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: fmt::Display> fmt::Display for Spanned<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.value.fmt(formatter)
    }
}

impl From<&str> for Spanned<String> {
    fn from(text: &str) -> Self {
        Span::NONE.with(text.to_owned())
    }
}

impl From<String> for Spanned<String> {
    fn from(text: String) -> Self {
        Span::NONE.with(text)
    }
}
