//! `ucc test`

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::console::{Console, Status, with_environment};
use super::{output, targets};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity, grouped};
use crate::base::source::Span;
use crate::base::source::files::folder_of;
use crate::model::options::Options;
use crate::project::{self, Job, golden};
use crate::syntax::shell;

/// Compare builds with their expected results, which are saved in golden files
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  ucc test\n  ucc test --update --target worker\n  \
    ucc test spec.yaml --set endpoint=10.0.0.10:6443")]
pub(super) struct Args {
    /// Specs, each compared with SPEC.golden, or project files or their folders
    #[arg(value_name = "SPEC", default_value = project::FILE_NAME)]
    paths: Vec<PathBuf>,
    /// Write the golden files that are missing or differ
    #[arg(long)]
    update: bool,
    /// Test only this target of the project, with all combinations of its matrix. May be repeated
    #[arg(long = "target", value_name = "NAME")]
    targets: Vec<String>,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args, console: &Console) -> Status {
    let options = with_environment(args.options);
    let (mut jobs, mut golden_dirs, mut status) = (Vec::new(), BTreeSet::new(), Status::Done);
    for path in &args.paths {
        status = status.and(console.run(&options, |cx| {
            if targets::is_project(path) {
                let project = targets::load(path, "ucc test spec.yaml", &options, cx)?;
                golden_dirs.insert(project.golden_dir);
                jobs.extend(project.jobs);
            } else {
                jobs.push(Job::of_spec(path, &options));
            }
            Some(())
        }));
    }
    // A project that could not be read may own any golden file, and have any target.
    if status != Status::Done {
        return status;
    }
    let owned: BTreeSet<_> = jobs.iter().map(|job| job.golden.clone()).collect();
    let status = console.run(&options, |cx| targets::select(&mut jobs, &args.targets, cx));
    if status != Status::Done {
        return status;
    }

    targets::share_values(&mut jobs, &options);
    let is_shown =
        |it: &Diagnostic| it.severity != Severity::Note || it.code == Code::GOLDEN_EARLIER_REVISION;
    let (status, passed) = targets::run(&jobs, is_shown, console, |job, cx| {
        let (plan, packed) = job.build(cx)?;
        let text = golden::record(job, &plan, packed, &cx.secrets);
        match args.update {
            true => update(&job.golden, &text, cx),
            false => golden::compare(job, &plan, &text, accept_command, cx).map(|()| false),
        }
    });
    let status = status.and(console.run(&options, |cx| {
        golden_dirs.iter().for_each(|folder| report_stale(folder, &owned, cx));
        Some(())
    }));
    let written: Vec<_> = passed.iter().filter(|(_, is_written)| *is_written).collect();
    written.iter().for_each(|(job, _)| console.say(&format!("wrote {}", job.golden.display())));
    let failed = grouped(jobs.len() - passed.len());
    let (written, same) = (grouped(written.len()), grouped(passed.len() - written.len()));
    console.say(&match args.update {
        true => format!("{written} written, {same} unchanged, {failed} failed"),
        false => format!("{same} passed, {failed} failed"),
    });
    status
}

/// Writes the golden file if it is missing or differs, and returns whether it did.
fn update(path: &Path, text: &str, cx: &mut Context) -> Option<bool> {
    let is_outdated = golden::is_outdated(path, text, cx)?;
    if is_outdated {
        output::create_folder(folder_of(path), cx)?;
        output::write(path, text.as_bytes(), false, cx)?;
    }
    Some(is_outdated)
}

/// The command line of this run, with `--update` added.
fn accept_command(cx: &Context) -> String {
    let mut words: Vec<String> = env::args_os().map(|it| it.to_string_lossy().into()).collect();
    words[0] = "ucc".into();
    let command = words.iter().position(|word| word == "test").unwrap_or(words.len() - 1);
    words.insert(command + 1, "--update".into());
    // Masked before they are quoted, which could split a secret.
    shell::command(words.iter().map(|word| cx.secrets.mask(word)))
}

/// Warns of the golden files in `folder` that no target owns.
fn report_stale(folder: &Path, owned: &BTreeSet<PathBuf>, cx: &mut Context) {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let goldens = paths.filter(|path| path.extension() == Some(OsStr::new(golden::EXTENSION)));
    for path in goldens.filter(|path| !owned.contains(path)) {
        let message = format!("`{}` belongs to no target", path.display());
        let help = "delete it, or restore its target";
        cx.report(Diagnostic::warning(Code::GOLDEN_STALE, Span::NONE, message).help(help));
    }
}
