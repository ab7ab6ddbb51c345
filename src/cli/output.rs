//! Writes results to standard output and to files. A file is replaced atomically where possible.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::base::source::files::folder_of;

/// The most symbolic links that one path may lead through, as on Linux.
pub(super) const MOST_LINKS: usize = 40;

/// Writes to standard output. A reader that has seen enough and closed the pipe is no error.
pub(super) fn print(bytes: impl AsRef<[u8]>, cx: &mut Context) -> Option<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            cx.fail(unwritable(Path::new("<stdout>"), &error))
        }
        _ => Some(()),
    }
}

/// Replaces the file at `path` in one step, so that no reader and no crash sees half of it.
///
/// A new file is readable by its owner alone if it `is_private`. An existing one keeps its mode and
/// its owner.
pub(super) fn write(path: &Path, bytes: &[u8], is_private: bool, cx: &mut Context) -> Option<()> {
    Draft::prepare(path, bytes, is_private, cx)?.commit(cx)
}

/// A write that is ready, and has not changed its file yet. For files that belong together, prepare
/// all of them before committing any, so that an early failure leaves them all unchanged.
pub(super) struct Draft<'a> {
    path: &'a Path,
    bytes: &'a [u8],
    method: Method,
}

enum Method {
    Stdout,
    Stderr,
    /// A device, a pipe or an open descriptor, which is written to and never replaced.
    Stream(File),
    /// A file that cannot be replaced, or only by one with another owner.
    InPlace(File),
    /// A temporary file with the content, and the path that it is to have.
    Rename(NamedTempFile, PathBuf),
}

impl<'a> Draft<'a> {
    pub fn prepare(
        path: &'a Path,
        bytes: &'a [u8],
        is_private: bool,
        cx: &mut Context,
    ) -> Option<Self> {
        let method = or_report(choose_method(path, bytes, is_private), path, cx)?;
        Some(Self { path, bytes, method })
    }

    pub fn commit(self, cx: &mut Context) -> Option<()> {
        let Self { path, bytes, method } = self;
        let overwrite =
            |mut file: File| file.write_all(bytes).and_then(|()| file.set_len(bytes.len() as u64));
        let written = match method {
            Method::Stdout => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
            Method::Stderr => io::stderr().write_all(bytes),
            Method::Stream(mut stream) => stream.write_all(bytes),
            Method::InPlace(file) => overwrite(file),
            Method::Rename(draft, real) => match draft.persist(real).map_err(|it| it.error) {
                // The file is a mount point, such as a file that is bind-mounted into a container.
                Err(error) if error.kind() == io::ErrorKind::ResourceBusy => {
                    open(path).and_then(overwrite)
                }
                result => result.map(drop),
            },
        };
        or_report(written, path, cx)
    }
}

fn choose_method(path: &Path, bytes: &[u8], is_private: bool) -> io::Result<Method> {
    let existing = fs::metadata(path).ok();
    match descriptor(path).as_deref() {
        Some("1") => return Ok(Method::Stdout),
        Some("2") => return Ok(Method::Stderr),
        Some(_) => return File::options().append(true).open(path).map(Method::Stream),
        None if existing.as_ref().is_some_and(|it| !it.is_file()) => {
            return open(path).map(Method::Stream);
        }
        None => {}
    }
    let real = links(path).last().unwrap_or_else(|| path.to_owned());
    if real.is_symlink() {
        return Err(io::Error::other("too many links"));
    }
    match temporary(folder_of(&real), existing.as_ref(), is_private) {
        Ok(mut draft) => draft.write_all(bytes).map(|()| Method::Rename(draft, real)),
        Err(error) if existing.is_none() || error.kind() == io::ErrorKind::StorageFull => {
            Err(error)
        }
        Err(_) => open(path).map(Method::InPlace),
    }
}

fn open(path: &Path) -> io::Result<File> {
    File::options().write(true).open(path)
}

/// An empty file in `folder`, with the mode and the owner of the `existing` one.
fn temporary(
    folder: &Path,
    existing: Option<&Metadata>,
    is_private: bool,
) -> io::Result<NamedTempFile> {
    let draft = tempfile::Builder::new().prefix(".ucc").make_in(folder, |name| {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(
            &mut options,
            if is_private { 0o600 } else { 0o666 },
        );
        #[cfg(not(unix))]
        let _ = is_private;
        options.write(true).create_new(true).open(name)
    })?;
    if let Some(metadata) = existing {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            fchown(draft.as_file(), Some(metadata.uid()), Some(metadata.gid()))?;
        }
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    Ok(draft)
}

/// `path`, and each path that it leads to through links. The last need not exist.
fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let follow = |link: &PathBuf| Some(folder_of(link).join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS)
}

/// The file that a write to `path` reaches, however `path` is spelt. It need not exist yet.
pub(super) fn destination(path: &Path) -> PathBuf {
    let last = links(path).last().unwrap_or_else(|| path.to_owned());
    match fs::canonicalize(folder_of(&last)).ok().zip(last.file_name()) {
        Some((folder, name)) => folder.join(name),
        None => last,
    }
}

/// The number of the open descriptor that `path` names, as `/dev/stdout` does through its links.
fn descriptor(path: &Path) -> Option<String> {
    let own = fs::canonicalize("/dev/fd").ok()?;
    let found =
        links(path).find(|it| fs::canonicalize(folder_of(it)).is_ok_and(|folder| folder == own))?;
    Some(found.file_name()?.to_str()?.to_owned())
}

/// Reports a failure to write `path`.
pub(super) fn or_report<T>(result: io::Result<T>, path: &Path, cx: &mut Context) -> Option<T> {
    result.map_or_else(|error| cx.fail(unwritable(path, &error)), Some)
}

pub(super) fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    let reason = match error.kind() {
        io::ErrorKind::NotFound => "its folder does not exist".to_owned(),
        io::ErrorKind::Other => error.to_string(),
        kind => kind.to_string(),
    };
    let message = format!("cannot write `{}`: {reason}", path.display());
    Diagnostic::error(Code::UNWRITABLE_FILE, Span::NONE, message)
        .help("check that the folder exists, that you may write to it, and that the disk has room")
}

pub(super) fn create_folder(path: &Path, cx: &mut Context) -> Option<()> {
    or_report(fs::create_dir_all(path), path, cx)
}

/// Creates a folder for secrets, which only its owner can read, and any missing parents.
pub(super) fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Refuses to write over the spec, or any other text that the build has read.
pub(super) fn refuse_own_input(path: &Path, cx: &mut Context) -> Option<()> {
    let real = cx.canonical(path);
    if real.is_none() || cx.sources.paths().all(|input| cx.canonical(input) != real) {
        return Some(());
    }
    let message = format!("`{}` is an input of this build", path.display());
    cx.fail(Diagnostic::error(Code::UNWRITABLE_FILE, Span::NONE, message).help("name another file"))
}
