//! The files of a git work tree as they were in one revision. Nothing is checked out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::{fs, io};

use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::base::source::files::{Disk, EntryKind, Files};
use crate::base::source::streams::read_limited;
use crate::cli::output::MOST_LINKS;

/// A file that git tracks neither in the revision nor now, such as an ignored secret, is read from
/// the disk.
#[derive(Debug)]
pub(super) struct Revision {
    /// By absolute path, with those of submodules.
    entries: BTreeMap<PathBuf, Entry>,
    /// The files that git tracks now. One that is not among the entries was added since.
    tracked: BTreeSet<PathBuf>,
    contents: Mutex<BTreeMap<PathBuf, Vec<u8>>>,
    read_from_disk: Mutex<BTreeSet<PathBuf>>,
}

#[derive(Debug)]
enum Entry {
    Folder,
    File(Blob),
    Link(Blob),
    /// A submodule that is not checked out, or lacks the commit.
    Unavailable,
}

#[derive(Debug)]
struct Blob {
    work_tree: Arc<Path>,
    id: String,
    is_executable: bool,
}

impl Blob {
    fn link_target(&self) -> io::Result<PathBuf> {
        git_text(&self.work_tree, &["cat-file", "blob", &self.id]).map(PathBuf::from)
    }
}

impl Revision {
    /// The revision `name` of the repository that holds `folder`.
    pub fn open(folder: &Path, name: &str) -> Result<Self, Box<Diagnostic>> {
        let refusal = |message: String, cause: io::Error, help: &str| {
            let error = Diagnostic::error(Code::UNREADABLE_FILE, Span::NONE, message).help(help);
            Box::new(error.note(cause.to_string()))
        };
        let top = git_text(folder, &["rev-parse", "--show-toplevel"]);
        let top = top.and_then(|top| fs::canonicalize(top.trim_end_matches('\n')));
        let top = top.map_err(|cause| {
            let message = format!("cannot find a git work tree at `{}`", folder.display());
            refusal(message, cause, "`--base` needs git and a clone; or compare two files")
        })?;
        let mut revision = Self {
            entries: BTreeMap::new(),
            tracked: BTreeSet::new(),
            contents: Mutex::default(),
            read_from_disk: Mutex::default(),
        };
        revision.add(&top, name).map_err(|cause| {
            let help = "name a branch, a tag or a commit; in a shallow clone, `git fetch` it first";
            refusal(format!("cannot read the git revision `{name}`"), cause, help)
        })?;
        Ok(revision)
    }

    fn add(&mut self, top: &Path, name: &str) -> io::Result<()> {
        let listing = git_text(top, &["ls-tree", "-rtz", "--full-tree", "--end-of-options", name])?;
        let tracked = git_text(top, &["ls-files", "-z"])?;
        self.tracked.extend(tracked.split_terminator('\0').map(|path| top.join(path)));
        let work_tree = Arc::from(top);
        for (about, path) in listing.split('\0').filter_map(|line| line.split_once('\t')) {
            let [mode, _, id] = about.split(' ').collect::<Vec<_>>()[..] else { continue };
            let (path, blob) = (
                top.join(path),
                Blob {
                    work_tree: Arc::clone(&work_tree),
                    id: id.to_owned(),
                    is_executable: mode == "100755",
                },
            );
            let entry = match mode {
                "040000" => Entry::Folder,
                "120000" => Entry::Link(blob),
                "160000" if path.join(".git").exists() && self.add(&path, id).is_ok() => {
                    Entry::Folder
                }
                "160000" => Entry::Unavailable,
                _ => Entry::File(blob),
            };
            self.entries.insert(path, entry);
        }
        Ok(())
    }

    /// Whether the revision itself has the file `path`.
    pub fn has(&self, path: &Path) -> bool {
        self.canonical(path).is_ok_and(|path| self.entries.contains_key(&path))
    }

    /// The files that have been read so far although git does not track them.
    pub fn untracked(&self) -> Vec<PathBuf> {
        self.read_from_disk.lock().map(|paths| paths.iter().cloned().collect()).unwrap_or_default()
    }

    /// `path` from the folder `at`, with the revision's links followed.
    fn resolve(&self, mut at: PathBuf, path: &Path, links: &mut usize) -> io::Result<PathBuf> {
        for component in path.components() {
            let next = at.join(component);
            at = match (component, self.entries.get(&next)) {
                (Component::Prefix(_), _) => next,
                (Component::CurDir, _) => at,
                (Component::ParentDir, _) => at.parent().unwrap_or(&at).to_owned(),
                (_, Some(Entry::Folder | Entry::File(_))) => next,
                (_, Some(Entry::Link(blob))) => {
                    *links += 1;
                    if *links > MOST_LINKS {
                        return Err(io::Error::other("too many levels of symbolic links"));
                    }
                    self.resolve(at, &blob.link_target()?, links)?
                }
                (_, Some(Entry::Unavailable)) => {
                    let reason =
                        "its submodule is not checked out, or lacks that revision's commit";
                    return Err(io::Error::other(reason));
                }
                (_, None) if self.tracked.contains(&next) => {
                    return Err(io::ErrorKind::NotFound.into());
                }
                (_, None) => fs::canonicalize(next)?,
            };
        }
        Ok(at)
    }
}

impl Files for Revision {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let real = self.canonical(path)?;
        let blob = match self.entries.get(&real) {
            Some(Entry::File(blob)) => blob,
            Some(_) => return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is a folder")),
            None => {
                self.read_from_disk.lock().iter_mut().for_each(|it| _ = it.insert(path.into()));
                return Disk.read(&real);
            }
        };
        if let Some(bytes) = self.contents.lock().ok().and_then(|it| it.get(&real).cloned()) {
            return Ok(bytes);
        }
        // As a checkout would write it, so decrypted where git-crypt or the like is set up.
        let inside = real.strip_prefix(&blob.work_tree).unwrap_or(&real).iter();
        let inside: Vec<_> = inside.map(|name| name.to_string_lossy()).collect();
        let name = format!("--path={}", inside.join("/"));
        let bytes = git(&blob.work_tree, &["cat-file", "--filters", &name, &blob.id])?;
        let bytes = read_limited(&bytes[..])?;
        self.contents.lock().iter_mut().for_each(|it| _ = it.insert(real.clone(), bytes.clone()));
        Ok(bytes)
    }

    fn canonical(&self, path: &Path) -> io::Result<PathBuf> {
        self.resolve(fs::canonicalize(".")?, path, &mut 0)
    }

    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        let path = self.canonical(path.parent()?).ok()?.join(path.file_name()?);
        match self.entries.get(&path) {
            Some(Entry::Link(blob)) => blob.link_target().ok(),
            Some(_) => None,
            None => Disk.link_target(&path),
        }
    }

    /// A folder that git does not track is read from the disk, as such a file is.
    fn list(&self, path: &Path) -> io::Result<Vec<(String, EntryKind)>> {
        let real = self.canonical(path)?;
        let below = self.entries.range(real.clone()..).map(|(path, _)| path);
        let below = below.take_while(|path| path.starts_with(&real));
        let describe = |child: &PathBuf| {
            let kind = match self.canonical(child).ok().and_then(|it| self.entries.get(&it)) {
                Some(Entry::Folder) => EntryKind::Folder,
                Some(Entry::File(blob)) if blob.is_executable => EntryKind::Executable,
                _ => EntryKind::Other,
            };
            (child.file_name().unwrap_or_default().to_string_lossy().into_owned(), kind)
        };
        let children = below.filter(|path| path.parent() == Some(&real));
        match Vec::from_iter(children.map(describe)) {
            none if none.is_empty() => Disk.list(&real),
            children => Ok(children),
        }
    }
}

fn git(folder: &Path, arguments: &[&str]) -> io::Result<Vec<u8>> {
    let mut command = Command::new("git");
    // A hook sets these for its own repository, which need not be the one at `folder`.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(name);
    }
    let output = command.arg("-C").arg(folder).args(arguments).stdin(Stdio::null()).output();
    let output = output.map_err(|error| io::Error::other(format!("cannot run git: {error}")))?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim())),
    }
}

fn git_text(folder: &Path, arguments: &[&str]) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&git(folder, arguments)?).into())
}
