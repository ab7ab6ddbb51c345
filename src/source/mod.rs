//! The texts that ucc reads, and places in them.

pub(crate) mod files;
mod origin;
mod span;
pub(crate) mod text;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use origin::Edit;
use origin::Origin;
pub(crate) use span::{FileId, Span, Spanned};

const SNIPPET_PREFIX: &str = "<snippet ";

/// One text: a file, or something taken out of one.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    /// What diagnostics call it.
    pub name: String,
    /// Where it lies on disk. Relative paths inside it start from its folder.
    pub path: Option<PathBuf>,
    pub text: Arc<str>,
    /// The `include` entry that brought it in.
    pub included_at: Option<Span>,
    /// An excerpt shows only its keys.
    pub hides_values: bool,
    origin: Origin,
}

/// Every text of one run, by [`FileId`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Sources(Vec<Source>);

impl Sources {
    /// Adds a text that stands on its own.
    pub fn add(&mut self, name: impl Into<String>, path: Option<&Path>, text: &str) -> FileId {
        self.push(name.into(), path.map(Path::to_owned), text, Origin::File)
    }

    /// Adds the decoded `text` of the scalar or file at `outer`, so that it can be parsed in its
    /// turn. Diagnostics about it point into the outer file.
    pub fn embed(&mut self, outer: Span, text: &str) -> FileId {
        // Many faults in one text share one copy of it.
        if let Some(last) = self.0.last()
            && matches!(last.origin, Origin::Embedded(span) if span == outer)
            && *last.text == *text
        {
            return FileId::from_index(self.0.len() - 1);
        }
        match self.get(outer.file).map(|source| (source.name.clone(), source.path.clone())) {
            Some((name, path)) => self.push(name, path, text, Origin::Embedded(outer)),
            None => self.add("<generated>", None, text),
        }
    }

    /// Adds `text`, which is `original` after `edits`. Diagnostics point into the original.
    pub fn rewrite(&mut self, original: FileId, text: &str, edits: Vec<Edit>) -> FileId {
        let Source { name, path, .. } = self[original].clone();
        self.push(name, path, text, Origin::Rewritten(original, edits))
    }

    fn push(&mut self, name: String, path: Option<PathBuf>, text: &str, origin: Origin) -> FileId {
        self.0.push(Source {
            name,
            path,
            text: text.into(),
            included_at: None,
            hides_values: false,
            origin,
        });
        FileId::from_index(self.0.len() - 1)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Hides the values of every source that was added since there were `first`.
    pub fn hide_values_from(&mut self, first: usize) {
        self.0[first..].iter_mut().for_each(|source| source.hides_values = true);
    }

    pub fn set_included_at(&mut self, file: FileId, entry: Span) {
        self.0[file.index()].included_at = Some(entry);
    }

    /// The source of `file`, unless that is the file of [`Span::NONE`].
    pub fn get(&self, file: FileId) -> Option<&Source> {
        self.0.get(file.index())
    }

    /// Adds the text of the built-in snippet `name`.
    pub fn add_snippet(&mut self, name: &str, text: &str) -> FileId {
        self.add(format!("{SNIPPET_PREFIX}{name}>"), None, text)
    }

    /// Whether `span` lies in a built-in snippet.
    pub fn is_snippet(&self, span: Span) -> bool {
        self.get(span.file).is_some_and(|source| source.name.starts_with(SNIPPET_PREFIX))
    }

    /// The span of all of `file`.
    pub fn whole(&self, file: FileId) -> Span {
        Span::new(file, 0..self[file].text.len())
    }

    /// The text under `span`, as it was typed.
    pub fn slice(&self, span: Span) -> &str {
        self.get(span.file).and_then(|source| source.text.get(span.range())).unwrap_or_default()
    }

    /// Follows `span` out of embedded texts, to the document that holds them.
    pub fn in_document(&self, mut span: Span) -> Span {
        while let Some(Source { origin: Origin::Embedded(outer), text, .. }) = self.get(span.file) {
            span = origin::locate(*outer, self.slice(*outer), text, span.range());
        }
        span
    }

    /// Follows `span` all the way to the file that the user wrote.
    pub fn resolve(&self, span: Span) -> Span {
        let span = self.in_document(span);
        match self.get(span.file).map(|source| &source.origin) {
            Some(Origin::Rewritten(original, edits)) => {
                self.resolve(Span::new(*original, origin::undo(edits, span.range())))
            }
            _ => span,
        }
    }

    /// The file's name, line and column (both from 1) at the start of `span`.
    pub fn position(&self, span: Span) -> Option<(&str, usize, usize)> {
        let span = self.resolve(span);
        let source = self.get(span.file)?;
        let before = &source.text[..source.text.floor_char_boundary(span.range().start)];
        let line = before.rsplit('\n').next().unwrap_or_default();
        Some((&source.name, before.matches('\n').count() + 1, line.chars().count() + 1))
    }
}

impl std::ops::Index<FileId> for Sources {
    type Output = Source;

    fn index(&self, file: FileId) -> &Source {
        &self.0[file.index()]
    }
}
