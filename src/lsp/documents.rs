//! The files that are open in the editor. They hide those on the disk, saved or not.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::base::context::Context;
use crate::base::source::files::{Disk, EntryKind, Files, folder_of};
use crate::base::source::{Input, text};
use crate::frontend::detect::Kind;

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'.').remove(b'-').remove(b'_');

pub(super) struct Document {
    pub uri: String,
    /// With links followed.
    pub path: PathBuf,
    /// With LF line ends and no byte-order mark.
    pub text: Arc<str>,
    /// As the editor sent it, and would save it. Builds read this.
    pub raw: Arc<str>,
    /// The last kind that was detected. In the middle of an edit, detection often fails.
    pub kind: Cell<Option<Kind>>,
}

impl Document {
    pub fn input(&self) -> Input {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy().into();
        Input { name, path: Some(self.path.clone()), bytes: self.raw.as_bytes().into() }
    }
}

#[derive(Default)]
pub(super) struct Documents(BTreeMap<String, Document>);

impl Documents {
    /// Ignores a URI that is not a file, such as that of an old version from git.
    pub fn set(&mut self, uri: &str, raw: &str) {
        let Some(path) = path_of(uri) else { return };
        let kind = Cell::new(self.get(uri).and_then(|old| old.kind.get()));
        let path = real(&path).unwrap_or(path);
        let text = text::decode(raw.as_bytes()).unwrap_or_else(|error| error.shown).into();
        self.0.insert(uri.into(), Document { uri: uri.into(), path, text, raw: raw.into(), kind });
    }

    pub fn close(&mut self, uri: &str) {
        self.0.remove(uri);
    }

    pub fn get(&self, uri: &str) -> Option<&Document> {
        self.0.get(uri)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Document> {
        self.0.values()
    }

    /// Makes `cx` read the open documents in place of their files.
    pub fn overlay(&self, cx: Context) -> Context {
        let texts = self.iter().map(|it| (it.path.clone(), Arc::clone(&it.raw)));
        cx.with_files(Arc::new(Overlay(texts.collect())))
    }

    /// The name under which the editor knows `path`, or will open it.
    pub fn uri_of(&self, path: &Path) -> String {
        if let Some(open) = self.iter().find(|it| it.path == path) {
            return open.uri.clone();
        }
        let mut path = path.to_string_lossy().into_owned();
        if cfg!(windows) {
            path = format!("/{}", path.trim_start_matches(r"\\?\").replace('\\', "/"));
        }
        format!("file://{}", utf8_percent_encode(&path, ESCAPED))
    }
}

fn path_of(uri: &str) -> Option<PathBuf> {
    let path = percent_decode_str(uri.strip_prefix("file://")?).decode_utf8().ok()?;
    Some(if cfg!(windows) { path.trim_start_matches('/') } else { &path }.into())
}

/// Like [`Files::canonical`], also for a file that has not been saved yet.
fn real(path: &Path) -> io::Result<PathBuf> {
    Disk.canonical(path)
        .or_else(|error| Ok(Disk.canonical(folder_of(path))?.join(path.file_name().ok_or(error)?)))
}

#[derive(Debug)]
struct Overlay(BTreeMap<PathBuf, Arc<str>>);

impl Overlay {
    fn open(&self, path: &Path) -> Option<(&PathBuf, &Arc<str>)> {
        self.0.get_key_value(&real(path).unwrap_or(path.to_owned()))
    }
}

impl Files for Overlay {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.open(path).map_or_else(|| Disk.read(path), |(_, text)| Ok(text.as_bytes().into()))
    }

    fn canonical(&self, path: &Path) -> io::Result<PathBuf> {
        self.open(path).map_or_else(|| Disk.canonical(path), |(real, _)| Ok(real.clone()))
    }

    fn list(&self, path: &Path) -> io::Result<Vec<(String, EntryKind)>> {
        Disk.list(path)
    }
}
