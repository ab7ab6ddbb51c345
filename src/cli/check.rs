//! `ucc check`

mod folder;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::console::{Console, Status, counted, read_input, readable, with_environment};
use super::targets;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::source::{Input, Span};
use crate::frontend::detect::Kind;
use crate::model::options::Options;
use crate::project::{self, Project};
use crate::{compile, diagnose};

/// Find what would fail at boot, in a spec or in any user-data
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  ucc check spec.yaml\n  \
    ucc check . --message-format sarif 2> ucc.sarif\n  \
    ucc check user-data.gz config.ign --os debian-12 --provider aws\n  \
    ucc check specs/*.yaml --deny-warnings --allow package-lock")]
pub(super) struct Args {
    /// Specs, Cluster API, kops or Butane files, user-data in any encoding, or folders to search. `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The folder with the local files that a Butane config refers to
    #[arg(long, value_name = "DIR")]
    files_dir: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args, console: &Console) -> Status {
    let mut options = with_environment(args.options);
    let folders: Vec<_> = args.files.iter().filter(|path| path.is_dir()).collect();
    if args.files.len() > 1 || !folders.is_empty() {
        let found = folders.iter().flat_map(|path| folder::find(path, &mut Context::default()));
        let inputs = readable(&args.files).chain(found.map(|(input, _)| input));
        options = compile::for_several(options, inputs);
    }
    let files_dir = args.files_dir.as_deref();
    let checker = Checker { files_dir, options: &options, console, is_from_search: false };
    let (mut status, mut count) = (Status::Done, 0);
    for path in &args.files {
        let (own, files) =
            if path.is_dir() { checker.folder(path) } else { (checker.path(path), 1) };
        (status, count) = (status.and(own), count + files);
    }
    if !folders.is_empty() {
        let [errors, warnings] = [Severity::Error, Severity::Warning]
            .map(|severity| counted(console.count(severity), severity.name()));
        console.say(&format!("{}: {errors}, {warnings}", counted(count, "file")));
    }
    status
}

#[derive(Clone, Copy)]
struct Checker<'a> {
    files_dir: Option<&'a Path>,
    options: &'a Options,
    console: &'a Console,
    /// The files were found in a folder, so a missing value is a note and not an error.
    is_from_search: bool,
}

impl Checker<'_> {
    fn path(self, path: &Path) -> Status {
        let mut cx = Context::new(self.options.policy());
        let Some(input) = read_input(path, &mut cx) else { return self.console.report(&cx) };
        match Kind::of(&input.bytes) {
            Kind::Project if input.path.is_some() => self.project(path, &mut BTreeSet::new()),
            kind => self.file(&input, kind),
        }
    }

    /// Checks the files found in a folder, and also returns their number. A file that a project or
    /// a spec reads is checked only as part of that.
    fn folder(self, path: &Path) -> (Status, usize) {
        let mut cx = Context::new(self.options.policy());
        let found = folder::find(path, &mut cx);
        if found.is_empty() && !cx.has_errors() {
            let message = format!("`{}` holds no spec or user-data that ucc knows", path.display());
            let warning = Diagnostic::warning(Code::NOT_CHECKED, Span::NONE, message);
            cx.report(warning.help("name a file to have it checked whatever it looks like"));
        }
        let (mut status, mut covered) = (self.console.report(&cx), BTreeSet::new());
        for (input, kind) in &found {
            match (kind, &input.path) {
                (Kind::Project, Some(path)) => {
                    status = status.and(self.project(path, &mut covered))
                }
                (Kind::Spec | Kind::Unknown, Some(path)) => {
                    let mut trial = Context::default();
                    compile::plan(input, self.options, &mut trial);
                    covered.extend(
                        files_read(&trial).filter(|it| Some(it) != cx.canonical(path).as_ref()),
                    );
                }
                _ => {}
            }
        }
        for (input, kind) in found.iter().filter(|(_, kind)| *kind != Kind::Project) {
            let real = input.path.as_deref().and_then(|path| cx.canonical(path));
            if real.is_none_or(|path| !covered.contains(&path)) {
                status = status.and(Self { is_from_search: true, ..self }.file(input, *kind));
            }
        }
        (status, found.len())
    }

    /// Builds each target, and adds what they read to `covered`.
    fn project(self, path: &Path, covered: &mut BTreeSet<PathBuf>) -> Status {
        let mut cx = Context::new(self.options.policy());
        let Some(mut project) = Project::load(path, self.options, &mut cx) else {
            return self.console.report(&cx);
        };
        targets::share_values(&mut project.jobs, self.options);
        let build = |job: &project::Job, cx: &mut Context| {
            job.build(cx);
            Some(Vec::from_iter(files_read(cx)))
        };
        let (status, read) = targets::run(&project.jobs, |_| true, self.console, build);
        covered.extend(read.into_iter().flat_map(|(_, paths)| paths));
        status
    }

    fn report(self, cx: &Context) -> Status {
        let as_note = diagnose::without_values(cx).filter(|_| self.is_from_search);
        self.console.report(as_note.as_ref().unwrap_or(cx))
    }

    fn file(self, input: &Input, kind: Kind) -> Status {
        let Self { files_dir, options, console, .. } = self;
        let objects = diagnose::objects(input, kind, options);
        if objects.len() < 2 {
            let mut cx = Context::new(options.policy());
            diagnose::file(input, kind, files_dir, options, &mut cx);
            return self.report(&cx);
        }
        let each = objects.into_iter().map(|object| {
            let options = Options { select: Some(object.clone()), ..options.clone() };
            let mut cx = Context::new(options.policy());
            compile::build(input, &options, &mut cx);
            let diagnostics = cx.diagnostics();
            if diagnostics.iter().any(|it| it.code == Code::WINDOWS_NODE) {
                console
                    .say(&format!("{}: {object} is for Windows, and is not checked", input.name));
                return Status::Done;
            }
            if !diagnostics.is_empty() {
                console.say(&format!("{}: {object}", input.name));
            }
            self.report(&cx)
        });
        each.fold(Status::Done, Status::and)
    }
}

fn files_read(cx: &Context) -> impl Iterator<Item = PathBuf> {
    cx.sources.paths().filter_map(|path| cx.canonical(path))
}
