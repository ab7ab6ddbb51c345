//! The folder from which a Butane config takes its local files.

use std::path::{Path, PathBuf};

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, grouped};
use crate::base::limits;
use crate::base::source::files::{EntryKind, folder_of};
use crate::base::source::text::{as_text, normalise};
use crate::base::source::{FileId, Span};
use crate::syntax::schema::Text;

pub(super) struct Folder {
    path: PathBuf,
    /// The user gave `--files-dir`, so no other folder is tried.
    is_supplied: bool,
}

/// What a tree holds at one path.
pub(super) enum Leaf {
    Directory,
    File { bytes: Vec<u8>, is_executable: bool },
    Link { target: String },
}

impl Folder {
    pub fn new(supplied: Option<&Path>, config: FileId, cx: &Context) -> Self {
        let own = cx.sources[config].path.as_deref().map_or(Path::new("."), folder_of);
        Self { path: supplied.unwrap_or(own).to_owned(), is_supplied: supplied.is_some() }
    }

    /// Finds `name` in the folder, or else in its `files`, which is the usual `--files-dir`.
    fn locate(&self, name: &Text, cx: &mut Context) -> Option<PathBuf> {
        let relative = name.trim_start_matches('/');
        let usual = (!self.is_supplied).then(|| self.path.join("files"));
        let mut folders = std::iter::once(&self.path).chain(&usual);
        let Some(path) = folders.find_map(|folder| cx.canonical(&folder.join(relative))) else {
            let message = format!("there is no `{name}` in `{}`", self.path.display());
            let error = Diagnostic::error(Code::UNREADABLE_FILE, name.span, message);
            return cx.fail(error.help("pass `--files-dir DIR`, as you do to Butane"));
        };
        if !cx.canonical(&self.path).is_some_and(|folder| path.starts_with(folder)) {
            let message = format!("`{name}` leads outside the folder of local files");
            let error = Diagnostic::error(Code::OUTSIDE_ROOT, name.span, message);
            return cx.fail(error.help("move it into that folder, or widen `--files-dir DIR`"));
        }
        Some(path)
    }

    pub fn read(&self, name: &Text, cx: &mut Context) -> Option<Vec<u8>> {
        let path = self.locate(name, cx)?;
        read(&path, name.span, cx)
    }

    /// The folder `name` and everything below it, by its path from there, in order. No link is followed.
    pub fn tree(&self, name: &Text, cx: &mut Context) -> Option<Vec<(String, Leaf)>> {
        let (mut leaves, mut count) = (Vec::new(), 0);
        let mut pending = vec![(String::new(), self.locate(name, cx)?)];
        while let Some((prefix, folder)) = pending.pop() {
            leaves.push((prefix.clone(), Leaf::Directory));
            for (entry, kind) in cx.list(&folder, name.span)? {
                let (path, below) = (folder.join(&entry), format!("{prefix}/{entry}"));
                count += 1;
                if count > limits::TREE_ENTRIES || below.matches('/').count() > limits::NESTING {
                    return cx.fail(too_large(name.span));
                }
                if let Some(target) = cx.link_target(&path) {
                    leaves.push((below, Leaf::Link { target: target.to_string_lossy().into() }));
                } else if kind == EntryKind::Folder {
                    pending.push((below, path));
                } else {
                    let bytes = read(&path, name.span, cx)?;
                    // Butane counts any execute bit.
                    let is_executable =
                        matches!(kind, EntryKind::Executable | EntryKind::ExecutableByOthers);
                    leaves.push((below, Leaf::File { bytes, is_executable }));
                }
            }
        }
        leaves.sort_by(|one, other| one.0.cmp(&other.0));
        Some(leaves)
    }
}

/// Text comes out the same from a checkout with either kind of line end.
fn read(path: &Path, named_at: Span, cx: &mut Context) -> Option<Vec<u8>> {
    let bytes = cx.read(path, named_at)?;
    Some(as_text(&bytes).map(normalise).map_or(bytes, String::into_bytes))
}

fn too_large(span: Span) -> Diagnostic {
    let (entries, levels) = (grouped(limits::TREE_ENTRIES), limits::NESTING);
    let message = format!("the tree is over the limit of {entries} entries or {levels} levels");
    Diagnostic::error(Code::LIMIT_EXCEEDED, span, message)
        .help("let the node fetch an archive of it instead")
}
