//! What every command shares: its input, its diagnostics and its exit status.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anstream::{AutoStream, ColorChoice};

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity, grouped};
use crate::base::source::streams::{self, STDIN};
use crate::base::source::text::printable;
use crate::base::source::{Input, Span};
use crate::model::options::Options;
use crate::render::{self, MessageFormat};

/// The exit statuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Done = 0,
    /// Bad input, a difference, or a failed golden test.
    Failed = 1,
    Usage = 2,
    OverLimit = 3,
}

impl Status {
    /// The status that the errors in `cx` call for. Size counts only when nothing else is wrong.
    pub fn of(cx: &Context) -> Self {
        let errors = cx.diagnostics().into_iter().filter(|it| it.severity == Severity::Error);
        errors.fold(Self::Done, |status, error| {
            status.and(if error.code == Code::OVER_LIMIT { Self::OverLimit } else { Self::Failed })
        })
    }

    /// The status of two pieces of work together.
    pub fn and(self, other: Self) -> Self {
        let worst_first = [Self::Usage, Self::Failed, Self::OverLimit];
        worst_first.into_iter().find(|it| *it == self || *it == other).unwrap_or(Self::Done)
    }
}

/// Standard error, and how diagnostics are written to it.
#[derive(Debug)]
pub(super) struct Console {
    pub format: MessageFormat,
    reported: Mutex<Reported>,
}

/// What a run has reported so far.
#[derive(Debug, Default)]
struct Reported {
    severities: Vec<Severity>,
    /// SARIF is one document, so its results wait for the end of the run.
    results: Vec<serde_json::Value>,
}

impl Console {
    pub fn new(format: MessageFormat) -> Self {
        Self { format, reported: Mutex::default() }
    }

    fn reported(&self) -> MutexGuard<'_, Reported> {
        self.reported.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// How many diagnostics of this `severity` have been reported.
    pub fn count(&self, severity: Severity) -> usize {
        self.reported().severities.iter().filter(|it| **it == severity).count()
    }

    /// Writes the SARIF document, if that is the format. Call it once, at the end of the run.
    pub fn finish(&self) {
        if self.format == MessageFormat::Sarif {
            let _ = io::stderr().write_all(render::sarif::log(&self.reported().results).as_bytes());
        }
    }

    /// Runs `work` in a new context, shows what it reported, and gives the status that follows.
    pub fn run(&self, options: &Options, work: impl FnOnce(&mut Context) -> Option<()>) -> Status {
        let mut cx = Context::new(options.policy());
        let outcome = work(&mut cx);
        match self.report(&cx) {
            Status::Done if outcome.is_none() => Status::Failed,
            status => status,
        }
    }

    /// Shows the diagnostics of `cx`, and gives the status that follows from them.
    pub fn report(&self, cx: &Context) -> Status {
        self.reported().severities.extend(cx.diagnostics().iter().map(|it| it.severity));
        if self.format == MessageFormat::Sarif {
            self.reported().results.extend(render::sarif_results(cx));
            return Status::of(cx);
        }
        let colour = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
        let text = render::report(cx, self.format, colour);
        // There is nowhere left to complain about a closed standard error.
        let _ = anstream::stderr().write_all(text.as_bytes());
        Status::of(cx)
    }

    /// Prints a line of progress, with the control characters of any name in it escaped. JSON and
    /// SARIF get none, since their readers expect only diagnostics.
    pub fn say(&self, line: &str) {
        if !matches!(self.format, MessageFormat::Json | MessageFormat::Sarif) {
            let _ = writeln!(anstream::stderr(), "{}", printable(line));
        }
    }

    /// Reports a usage error.
    pub fn usage(&self, message: &str) -> Status {
        if self.format == MessageFormat::Human {
            let _ =
                writeln!(io::stderr(), "error: {message}\n\nFor more information, try '--help'.");
        } else {
            let mut cx = Context::default();
            cx.report(Diagnostic::error(Code::BAD_USAGE, Span::NONE, message).help("try `--help`"));
            self.report(&cx);
        }
        Status::Usage
    }
}

/// Such as `1 file` or `1,200 files`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// Reads the file or the stream that an argument names. `-` is standard input.
pub(super) fn read_input(path: &Path, cx: &mut Context) -> Option<Input> {
    let is_stream = streams::is_stream(path);
    if is_stream {
        streams::hold(path);
    }
    let name =
        if path == Path::new(STDIN) { "<stdin>".into() } else { path.to_string_lossy().into() };
    // The files that a stream names start from the working directory.
    Some(Input {
        name,
        bytes: cx.read(path, Span::NONE)?,
        path: (!is_stream).then(|| path.to_owned()),
    })
}

/// Those of the files at `paths` that can be read, each once. Errors are left for later.
pub(super) fn readable<'a>(
    paths: impl IntoIterator<Item = &'a PathBuf>,
) -> impl Iterator<Item = Input> {
    let paths: BTreeSet<_> = paths.into_iter().filter(|path| *path != Path::new(STDIN)).collect();
    paths.into_iter().filter_map(|path| read_input(path, &mut Context::default()))
}

/// Adds this process's environment to `options`, and buffers each stream that they name.
pub(super) fn with_environment(options: Options) -> Options {
    let named = options.set_file.iter().chain(&options.secret).map(|(_, path)| path);
    let paths = named.chain(&options.values);
    paths.filter(|path| streams::is_stream(path)).for_each(|path| streams::hold(path));
    #[expect(clippy::disallowed_methods, reason = "this is the command layer")]
    let variables = std::env::vars_os();
    let environment: BTreeMap<_, _> = variables
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok())))
        .collect();
    Options { environment, ..options }
}
