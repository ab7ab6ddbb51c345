//! Works through the targets of a project, in parallel.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

use indicatif::{ProgressBar, ProgressStyle};

use super::console::{Console, Status, readable};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, grouped, quoted_list};
use crate::base::source::Span;
use crate::base::source::files::{Disk, Files};
use crate::compile;
use crate::frontend::detect::Kind;
use crate::model::options::Options;
use crate::project::{self, Job, Project};
use crate::render::MessageFormat;

/// The stack size of a main thread, so that a spec that builds alone also builds in a worker.
const STACK_BYTES: usize = 8 << 20;
/// Targets named under one diagnostic. The rest are counted.
const NAMES_SHOWN: usize = 8;

/// Whether `path` is a folder, is called `ucc.yaml`, or has the key `targets`.
pub(super) fn is_project(path: &Path) -> bool {
    let has_targets = || Disk.read(path).is_ok_and(|bytes| Kind::of(&bytes) == Kind::Project);
    path.is_dir() || path.ends_with(project::FILE_NAME) || path.is_file() && has_targets()
}

/// Loads a project. If it has no `ucc.yaml`, the help offers `example`, which names a spec instead.
pub(super) fn load(
    path: &Path,
    example: &str,
    options: &Options,
    cx: &mut Context,
) -> Option<Project> {
    let file = project::file_path(path);
    if file.ends_with(project::FILE_NAME) && matches!(file.try_exists(), Ok(false)) {
        let message = format!("cannot read `{}`: there is no such file", file.display());
        let help = format!("name a spec, as in `{example}`, or list your targets in that file");
        return cx.fail(Diagnostic::error(Code::UNREADABLE_FILE, Span::NONE, message).help(help));
    }
    Project::load(path, options, cx)
}

/// Keeps the jobs that `names` ask for, or all if there are none.
pub(super) fn select(jobs: &mut Vec<Job>, names: &[String], cx: &mut Context) -> Option<()> {
    let is_meant = |job: &Job, name: &String| job.name == *name || job.target == *name;
    for name in names.iter().filter(|name| !jobs.iter().any(|job| is_meant(job, name))) {
        let known: BTreeSet<_> = jobs.iter().map(|job| job.target.as_str()).collect();
        let message = format!("there is no target `{name}`");
        cx.report(Diagnostic::error(Code::INVALID_VALUE, Span::NONE, message).suggest(name, known));
    }
    jobs.retain(|job| names.is_empty() || names.iter().any(|name| is_meant(job, name)));
    Some(())
}

/// Makes a value from the command line valid for every job if any job's spec declares it.
pub(super) fn share_values(jobs: &mut [Job], options: &Options) {
    let specs = readable(jobs.iter().map(|job| &job.spec.value));
    let declared = compile::for_several(options.clone(), specs).declared_elsewhere;
    jobs.iter_mut().for_each(|job| job.options.declared_elsewhere = declared.clone());
}

/// Does `work` for each job, and then shows each diagnostic that `is_shown`, in the
/// order of the jobs. Gives the results of those that succeeded.
pub(super) fn run<'a, T: Send>(
    jobs: &'a [Job],
    is_shown: fn(&Diagnostic) -> bool,
    console: &Console,
    work: impl Fn(&Job, &mut Context) -> Option<T> + Sync,
) -> (Status, Vec<(&'a Job, T)>) {
    let outcomes = in_parallel(jobs, console, |job| {
        let mut cx = job.context();
        let result = work(job, &mut cx);
        let mut diagnostics = cx.diagnostics();
        diagnostics.retain(is_shown);
        (result, (!diagnostics.is_empty()).then_some((cx, diagnostics)))
    });
    let (mut results, mut findings) = (Vec::new(), Vec::new());
    for (job, (result, found)) in jobs.iter().zip(outcomes) {
        results.extend(result.map(|result| (job, result)));
        findings.extend(found.map(|(cx, diagnostics)| (job.name.as_str(), cx, diagnostics)));
    }
    match report(&findings, console) {
        Status::Done if results.len() < jobs.len() => (Status::Failed, results),
        status => (status, results),
    }
}

/// The results of `work`, in the order of `jobs` whichever ends first.
fn in_parallel<T: Send>(
    jobs: &[Job],
    console: &Console,
    work: impl Fn(&Job) -> T + Sync,
) -> Vec<T> {
    let (bar, next) = (progress_bar(jobs.len(), console), AtomicUsize::new(0));
    let worker = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let done = indices.map_while(|index| Some((index, work(jobs.get(index)?))));
        done.inspect(|_| bar.inc(1)).collect::<Vec<_>>()
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut results = thread::scope(|scope| {
        // This thread works too, so the jobs get done even if no other can be started.
        let start = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker);
        let others: Vec<_> = (1..cores.min(jobs.len())).flat_map(start).collect();
        let mut results = worker();
        for other in others {
            results.extend(other.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        }
        results
    });
    bar.finish_and_clear();
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// A progress bar, which `indicatif` draws only on a terminal.
fn progress_bar(length: usize, console: &Console) -> ProgressBar {
    if console.format != MessageFormat::Human {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} targets");
    ProgressBar::new(length as u64).with_style(style.expect("the template is valid"))
}

/// Shows each diagnostic once, with the names of all the targets that have it.
fn report(findings: &[(&str, Context, Vec<Diagnostic>)], console: &Console) -> Status {
    // Spans of different contexts cannot be compared, but the places that they stand for can.
    fn identity<'a>(cx: &'a Context, it: &'a Diagnostic) -> impl Ord + use<'a> {
        (cx.sources.position(it.span), it.severity, it.code, &it.message, &it.notes, &it.help)
    }
    let mut names: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for (name, cx, diagnostics) in findings {
        for diagnostic in diagnostics {
            names.entry(identity(cx, diagnostic)).or_default().push(name);
        }
    }
    let mut status = Status::Done;
    for (_, cx, diagnostics) in findings {
        let unseen = diagnostics.iter().filter_map(|diagnostic| {
            let names = names.remove(&identity(cx, diagnostic))?;
            Some(diagnostic.clone().note(in_targets(names)))
        });
        let unseen: Vec<_> = unseen.collect();
        if !unseen.is_empty() {
            status = status.and(console.report(&project::retell(cx, unseen)));
            if console.format == MessageFormat::Human {
                console.say("");
            }
        }
    }
    status
}

fn in_targets(mut names: Vec<&str>) -> String {
    names.dedup();
    let shown = quoted_list(names.iter().take(NAMES_SHOWN));
    match names.len() {
        1 => format!("in the target {shown}"),
        ..=NAMES_SHOWN => format!("in the targets {shown}"),
        all => format!("in the targets {shown} and {} more", grouped(all - NAMES_SHOWN)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_a_project_file_the_help_suggests_a_spec() {
        let folder = tempfile::tempdir().unwrap();
        for path in [folder.path().to_owned(), folder.path().join(project::FILE_NAME)] {
            let mut cx = Context::default();
            assert!(load(&path, "ucc test spec.yaml", &Options::default(), &mut cx).is_none());
            let help = format!("{:?}", cx.diagnostics()[0].help);
            assert!(help.contains("name a spec, as in `ucc test spec.yaml`"), "{help}");
        }
    }
}
