//! The texts that ucc reads, and places in them.

pub(crate) mod files;
mod origin;
mod span;
pub(crate) mod streams;
pub(crate) mod text;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use origin::Edit;
use origin::Origin;
pub(crate) use span::{FileId, Span, Spanned};

/// A file to work on, as it was saved.
#[derive(Clone, Debug)]
pub(crate) struct Input {
    /// What diagnostics call it.
    pub name: String,
    /// Its path, unless it came through standard input.
    pub path: Option<PathBuf>,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Ordinary,
    /// A file of values, of which an excerpt shows only the keys.
    Values,
    /// `ucc.yaml`, of which an excerpt shows all but the values of variables.
    Project,
    /// A snippet, or other text of ucc's own, which the checks skip.
    BuiltIn,
}

/// One text: a file, or something taken out of one.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    /// What diagnostics call it.
    pub name: String,
    /// Its path on disk. Relative paths inside it start from its folder.
    pub path: Option<PathBuf>,
    pub text: Arc<str>,
    /// The `include` entry that brought it in.
    pub included_at: Option<Span>,
    pub kind: Kind,
    origin: Origin,
}

/// Every text of one run, by [`FileId`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Sources(Vec<Source>);

impl Sources {
    /// Adds a text that is not derived from another.
    pub fn add(&mut self, name: impl Into<String>, path: Option<&Path>, text: &str) -> FileId {
        self.push(Source {
            name: name.into(),
            path: path.map(Path::to_owned),
            text: text.into(),
            included_at: None,
            kind: Kind::Ordinary,
            origin: Origin::File,
        })
    }

    /// Adds the decoded `text` of the scalar or file at `outer`, so that it can be parsed
    /// too. Diagnostics about it point into the outer file.
    pub fn embed(&mut self, outer: Span, text: &str) -> FileId {
        // Many errors in one text share one copy of it.
        if let Some(last) = self.0.last()
            && matches!(last.origin, Origin::Embedded(span) if span == outer)
            && *last.text == *text
        {
            return FileId::from_index(self.0.len() - 1);
        }
        match self.get(outer.file).cloned() {
            Some(source) => self.derive(source, text, Origin::Embedded(outer)),
            None => self.add_built_in("generated", text),
        }
    }

    /// Adds `text`, which is `original` after `edits`. Diagnostics point into the original.
    pub fn rewrite(&mut self, original: FileId, text: &str, edits: Vec<Edit>) -> FileId {
        self.derive(self[original].clone(), text, Origin::Rewritten(original, edits))
    }

    fn derive(&mut self, from: Source, text: &str, origin: Origin) -> FileId {
        self.push(Source { text: text.into(), origin, ..from })
    }

    fn push(&mut self, source: Source) -> FileId {
        self.0.push(source);
        FileId::from_index(self.0.len() - 1)
    }

    /// The sources that are not derived from another.
    pub fn files(&self) -> impl Iterator<Item = &Source> {
        self.0.iter().filter(|it| matches!(it.origin, Origin::File))
    }

    /// The paths of the sources on disk.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files().filter_map(|it| it.path.as_deref())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Marks every source from the index `first` on as a file of values.
    pub fn hide_values_from(&mut self, first: usize) {
        self.0[first..].iter_mut().for_each(|source| source.kind = Kind::Values);
    }

    pub fn set_kind(&mut self, file: FileId, kind: Kind) {
        self.0[file.index()].kind = kind;
    }

    pub fn set_included_at(&mut self, file: FileId, entry: Span) {
        self.0[file.index()].included_at = Some(entry);
    }

    /// The source of `file`, unless that is the file of [`Span::NONE`].
    pub fn get(&self, file: FileId) -> Option<&Source> {
        self.0.get(file.index())
    }

    /// Adds a text of ucc's own.
    fn add_built_in(&mut self, name: &str, text: &str) -> FileId {
        let file = self.add(format!("<{name}>"), None, text);
        self.set_kind(file, Kind::BuiltIn);
        file
    }

    pub fn add_snippet(&mut self, name: &str, text: &str) -> FileId {
        self.add_built_in(&format!("snippet {name}"), text)
    }

    /// The name of the snippet in which `span` lies.
    pub fn snippet_at(&self, span: Span) -> Option<&str> {
        let source = self.get(span.file).filter(|source| source.kind == Kind::BuiltIn)?;
        source.name.strip_prefix("<snippet ")?.strip_suffix('>')
    }

    /// Whether `span` lies in a text of ucc's own, such as a snippet.
    pub fn is_built_in(&self, span: Span) -> bool {
        self.get(span.file).is_some_and(|source| source.kind == Kind::BuiltIn)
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
