//! What every pass shares: the sources read so far, and the errors found in them.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::diagnostic::mask::Secrets;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::limits;
use crate::base::source::files::{self, Disk, EntryKind, Files};
use crate::base::source::{FileId, Sources, Span, Spanned, text};

/// Starts a comment that allows codes on its line. Alone on a line, it applies to the next line.
const ALLOW_COMMENT: &str = "# ucc: allow";

const FETCH_HELP: &str =
    "let the node fetch large files, with `contentFrom: {url: ..., sha256: ...}`";

/// The user's options for diagnostics.
#[derive(Clone, Debug, Default)]
pub(crate) struct Policy {
    pub allowed: Vec<Code>,
    pub deny_warnings: bool,
    pub show_secrets: bool,
}

/// The state of one compilation. A pass reports to it and carries on.
#[derive(Clone, Debug)]
pub(crate) struct Context {
    pub sources: Sources,
    pub secrets: Secrets,
    /// The name of every variable that the input declares.
    pub variables: BTreeSet<String>,
    policy: Policy,
    diagnostics: Vec<Diagnostic>,
    errors: usize,
    /// How many warnings and notes have been reported.
    others: usize,
    files: Arc<dyn Files>,
    root: Option<PathBuf>,
    bytes_read: usize,
}

impl Default for Context {
    fn default() -> Self {
        Self::new(Policy::default())
    }
}

impl Context {
    pub fn new(policy: Policy) -> Self {
        let mut secrets = Secrets::default();
        if policy.show_secrets {
            secrets.show();
        }
        Self {
            sources: Sources::default(),
            secrets,
            variables: BTreeSet::new(),
            policy,
            diagnostics: Vec::new(),
            errors: 0,
            others: 0,
            files: Arc::new(Disk),
            root: None,
            bytes_read: 0,
        }
    }

    /// This context, reading from `files` instead of the disk.
    pub fn with_files(self, files: Arc<dyn Files>) -> Self {
        Self { files, ..self }
    }

    /// This context, with warnings that stay warnings.
    pub fn without_denying_warnings(mut self) -> Self {
        self.policy.deny_warnings = false;
        self
    }

    /// An empty context with the same files and root, for a trial run whose diagnostics are discarded.
    pub fn trial(&self) -> Self {
        Self { files: Arc::clone(&self.files), root: self.root.clone(), ..Self::default() }
    }

    /// Records a diagnostic, unless the user has allowed it.
    pub fn report(&mut self, mut diagnostic: Diagnostic) {
        let may_be_allowed = diagnostic.severity != Severity::Error || diagnostic.code.is_check();
        if may_be_allowed && self.is_allowed(&diagnostic) {
            return;
        }
        if self.policy.deny_warnings && diagnostic.severity == Severity::Warning {
            diagnostic.severity = Severity::Error;
            diagnostic = diagnostic.note("`--deny-warnings` makes this warning an error");
        }
        // Counted apart, so that no flood of warnings can hide an error.
        let is_error = diagnostic.severity == Severity::Error;
        let count = if is_error { &mut self.errors } else { &mut self.others };
        *count += 1;
        if *count <= limits::DIAGNOSTICS {
            self.diagnostics.push(diagnostic);
        }
    }

    /// Whether more was reported than is kept.
    pub fn has_dropped_diagnostics(&self) -> bool {
        self.errors + self.others > self.diagnostics.len()
    }

    /// Reports `diagnostic` and returns `None`, for the value that failed.
    pub fn fail<T>(&mut self, diagnostic: Diagnostic) -> Option<T> {
        self.report(diagnostic);
        None
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// How many errors have been reported. Compare two counts to learn whether a pass failed.
    pub fn errors(&self) -> usize {
        self.errors
    }

    /// Everything reported, in the order of the sources, once each.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut by_place = BTreeMap::new();
        for it in &self.diagnostics {
            let place = self.sources.resolve(it.span);
            by_place.entry((place, it.severity, it.code, &it.message)).or_insert(it);
        }
        by_place.into_values().cloned().collect()
    }

    fn is_allowed(&self, diagnostic: &Diagnostic) -> bool {
        if self.policy.allowed.contains(&diagnostic.code) {
            return true;
        }
        let span = self.sources.resolve(diagnostic.span);
        let Some(source) = self.sources.get(span.file) else { return false };
        let (before, after) =
            source.text.split_at(source.text.floor_char_boundary(span.range().start));
        let mut lines_before = before.rsplit('\n');
        let line_start = lines_before.next().unwrap_or_default();
        let line_end = after.split('\n').next().unwrap_or_default();
        // A block scalar cannot hold a comment, so one on its header line (`|` or `>`) counts too.
        let above = lines_before.next().filter(|line| {
            let code = line.split(ALLOW_COMMENT).next().unwrap_or_default().trim();
            code.is_empty() || code.trim_end_matches(['-', '+']).ends_with(['|', '>'])
        });
        [line_start, line_end, above.unwrap_or_default()]
            .iter()
            .filter_map(|line| Some(line.split_once(ALLOW_COMMENT)?.1))
            .any(|codes| codes.split([' ', ',']).any(|code| code == diagnostic.code.name()))
    }

    /// Confines the files that specs name to `root`, or to the default root of `spec`.
    pub fn set_root(&mut self, root: Option<&Path>, spec: Option<&Path>) -> Option<()> {
        let folder = root.or(spec.map(files::folder_of)).unwrap_or(Path::new("."));
        let found = match root {
            Some(root) => self.files.canonical(root),
            None => files::default_root(&*self.files, folder),
        };
        self.root = Some(self.or_report(found, folder, Span::NONE)?);
        Some(())
    }

    /// Resolves a path in a spec, relative to the file that holds it. It must be below the root.
    pub fn locate(&mut self, name: &Spanned<String>) -> Option<PathBuf> {
        let naming_file = self.sources.get(name.span.file).and_then(|source| source.path.as_ref());
        let folder = naming_file.and_then(|path| path.parent()).unwrap_or(Path::new(""));
        let path: PathBuf = folder.join(name.replace('\\', "/")).components().collect();
        let real = self.files.canonical(&path);
        let real = self.or_report(real, &path, name.span)?;
        if self.root.as_ref().is_some_and(|root| !real.starts_with(root)) {
            let message = format!("`{name}` leads outside the spec's root");
            return self.fail(
                Diagnostic::error(Code::OUTSIDE_ROOT, name.span, message)
                    .note("the root is the enclosing git work tree, else the spec's own folder")
                    .help("move the file below the root, or widen the root with `--root DIR`"),
            );
        }
        Some(path)
    }

    /// The absolute path of `path` with links followed, if it exists.
    pub fn canonical(&self, path: &Path) -> Option<PathBuf> {
        self.files.canonical(path).ok()
    }

    /// What `path` points to, if it is a symbolic link.
    pub fn link_target(&self, path: &Path) -> Option<PathBuf> {
        self.files.link_target(path)
    }

    /// Reads a file that the user named on the command line, or that [`Self::locate`] found.
    pub fn read(&mut self, path: &Path, named_at: Span) -> Option<Vec<u8>> {
        self.charge(0, named_at)?;
        let bytes = self.files.read(path);
        let bytes = self.or_report(bytes, path, named_at)?;
        self.charge(bytes.len(), named_at).map(|()| bytes)
    }

    /// The names in a folder that [`Self::locate`] found, sorted.
    pub fn list(&mut self, path: &Path, named_at: Span) -> Option<Vec<(String, EntryKind)>> {
        let entries = self.files.list(path);
        let mut entries = self.or_report(entries, path, named_at)?;
        entries.sort();
        Some(entries)
    }

    /// Counts `bytes` that were read or unpacked against the limit for one build.
    pub fn charge(&mut self, bytes: usize, at: Span) -> Option<()> {
        let was_within = self.bytes_read <= limits::TOTAL_INPUT_BYTES;
        self.bytes_read += bytes;
        if self.bytes_read <= limits::TOTAL_INPUT_BYTES {
            return Some(());
        }
        // Only the read that crosses the limit is reported.
        if was_within {
            let limit = limits::mebibytes(limits::TOTAL_INPUT_BYTES);
            let message = format!("this build is over the total input limit of {limit}");
            self.report(Diagnostic::error(Code::LIMIT_EXCEEDED, at, message).help(FETCH_HELP));
        }
        None
    }

    /// Like [`Self::read`], for a document: decodes it and adds it to the sources.
    pub fn read_text(&mut self, path: &Path, named_at: Span) -> Option<FileId> {
        let bytes = self.read(path, named_at)?;
        self.add_text(&path.to_string_lossy(), Some(path), &bytes)
    }

    /// Like [`Self::read_text`], for a file of values. Any of them may be another spec's secret, so
    /// no excerpt shows one.
    pub fn read_values(&mut self, path: &Path, named_at: Span) -> Option<FileId> {
        let first = self.sources.len();
        let file = self.read_text(path, named_at);
        self.sources.hide_values_from(first);
        file
    }

    /// Decodes a document with [`text::decode`], and adds it to the sources.
    pub fn add_text(&mut self, name: &str, path: Option<&Path>, bytes: &[u8]) -> Option<FileId> {
        let error = match text::decode(bytes) {
            Ok(text) => return Some(self.sources.add(name, path, &text)),
            Err(error) => error,
        };
        let file = self.sources.add(name, path, &error.shown);
        let span = Span::new(file, error.offset..error.shown.ceil_char_boundary(error.offset + 1));
        self.fail(
            Diagnostic::error(Code::BAD_TEXT_ENCODING, span, format!("`{name}` is not UTF-8 text"))
                .note("it may be Windows-1252, UTF-32, UTF-16 without a byte-order mark, or compressed")
                .help("save it as UTF-8"),
        )
    }

    /// Reports a failure to read `path`.
    pub fn or_report<T>(&mut self, result: io::Result<T>, path: &Path, at: Span) -> Option<T> {
        let error = match result {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        let (code, reason, help) = match error.kind() {
            io::ErrorKind::FileTooLarge => (Code::LIMIT_EXCEEDED, error.to_string(), FETCH_HELP),
            io::ErrorKind::NotFound => (
                Code::UNREADABLE_FILE,
                "there is no such file".to_owned(),
                "check the name; a path inside a file is relative to that file's folder",
            ),
            io::ErrorKind::NotADirectory => (
                Code::UNREADABLE_FILE,
                "found a file where a folder is expected".to_owned(),
                "check the name; `tree` takes a folder, and `file` a file",
            ),
            _ => (
                Code::UNREADABLE_FILE,
                error.to_string(),
                "name a regular file that you may read; `-` stands for standard input",
            ),
        };
        let message = format!("cannot read `{}`: {reason}", path.display());
        self.fail(Diagnostic::error(code, at, message).help(help))
    }
}
