//! The compiler's only way to the disk.

use std::fmt::Debug;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::streams::{self, read_limited};

/// Read access to files.
pub(crate) trait Files: Debug + Send + Sync {
    /// The content of a regular file, within [`INPUT_BYTES`](crate::base::limits::INPUT_BYTES).
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The absolute path of something that exists, with every link followed.
    fn canonical(&self, path: &Path) -> io::Result<PathBuf>;

    /// The names in a folder, in any order, each with what it is once links are followed.
    fn list(&self, path: &Path) -> io::Result<Vec<(String, EntryKind)>>;

    /// What `path` points to, as it is written, if it is a symbolic link.
    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        fs::read_link(path).ok()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum EntryKind {
    Folder,
    /// A file that its owner may run.
    Executable,
    /// A file that only its group or others may run.
    #[cfg_attr(not(unix), expect(dead_code, reason = "only Unix has such modes"))]
    ExecutableByOthers,
    /// Any other file, or something that fails when it is read.
    Other,
}

/// The real file system.
#[derive(Debug)]
pub(crate) struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if let Some(held) = streams::held(path) {
            return held;
        }
        // Checked before opening, since opening a pipe waits for a writer.
        let kind = fs::metadata(path)?.file_type();
        if kind.is_dir() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is a folder"));
        }
        if !kind.is_file() {
            let reason = "it is a device, pipe or socket, not a regular file";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, reason));
        }
        read_limited(fs::File::open(path)?)
    }

    fn canonical(&self, path: &Path) -> io::Result<PathBuf> {
        fs::canonicalize(path)
    }

    fn list(&self, path: &Path) -> io::Result<Vec<(String, EntryKind)>> {
        let describe = |entry: fs::DirEntry| {
            let kind = match fs::metadata(entry.path()) {
                Ok(metadata) if metadata.is_dir() => EntryKind::Folder,
                #[cfg(unix)]
                Ok(metadata) if std::os::unix::fs::MetadataExt::mode(&metadata) & 0o100 != 0 => {
                    EntryKind::Executable
                }
                #[cfg(unix)]
                Ok(metadata) if std::os::unix::fs::MetadataExt::mode(&metadata) & 0o011 != 0 => {
                    EntryKind::ExecutableByOthers
                }
                _ => EntryKind::Other,
            };
            let name = entry.file_name().into_string().map_err(|name| {
                io::Error::new(
                    io::ErrorKind::InvalidData,
                    format!("the name {name:?} is not UTF-8"),
                )
            });
            Ok((name?, kind))
        };
        fs::read_dir(path)?.map(|entry| describe(entry?)).collect()
    }
}

/// The folder that holds `path`, which is `.` for a bare name.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The folder below which a spec in `folder` may read: its git work tree, else `folder` itself.
pub(crate) fn default_root(files: &dyn Files, folder: &Path) -> io::Result<PathBuf> {
    let folder = files.canonical(folder)?;
    let work_tree = folder.ancestors().find(|above| files.canonical(&above.join(".git")).is_ok());
    Ok(work_tree.unwrap_or(&folder).to_owned())
}
