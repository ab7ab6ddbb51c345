//! `ucc diff --base`: a spec, or every target of a project, against a git revision.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use super::revision::Revision;
use super::side::side;
use crate::base::context::Context;
use crate::base::diagnostic::{Diagnostic, Severity, grouped, quoted_list};
use crate::base::source::files::folder_of;
use crate::base::source::text::printable;
use crate::base::source::{Input, Span};
use crate::cli::console::{Console, Status};
use crate::cli::{output, targets};
use crate::compile;
use crate::consumer::Decoded;
use crate::inspect::difference::{self, Side};
use crate::model::options::Options;
use crate::project::{self, Job, Project};
use crate::syntax::shell;

/// The git revision to compare with, and its jobs by name.
struct Base<'a> {
    name: &'a str,
    files: Arc<Revision>,
    jobs: BTreeMap<String, Job>,
}

/// The result of comparing one target.
struct Outcome {
    change: Change,
    /// What `ucc diff` prints for it, in two pieces: the items, and the lines on format and size.
    items: String,
    size: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    Changed,
    Added,
    Removed,
    Unchanged,
}

pub(super) fn run(
    name: &str,
    path: &Path,
    selected: &[String],
    colour: bool,
    options: &Options,
    console: &Console,
) -> Status {
    let is_project = targets::is_project(path);
    let path = project::file_path(path);
    let mut cx = Context::new(options.policy());
    let files = match Revision::open(folder_of(&path), name) {
        Ok(files) => Arc::new(files),
        Err(error) => return console.run(options, |cx| cx.fail(*error)),
    };
    let mut base = Base { name, files, jobs: BTreeMap::new() };
    let is_deleted = base.files.has(&path) && !path.exists();
    let example = shell::command(["ucc", "diff", "--base", name, "spec.yaml"]);
    let jobs = match (is_deleted, is_project) {
        (true, _) => Some(Vec::new()),
        (false, true) => targets::load(&path, &example, options, &mut cx).map(|it| it.jobs),
        (false, false) => Some(vec![Job::of_spec(&path, options)]),
    };
    let Some(mut jobs) = jobs else { return console.report(&cx) };
    let mut old_cx = base.context(Context::default());
    let old_jobs = match (base.files.has(&path), is_project) {
        (false, _) => Some(Vec::new()),
        (true, true) => Project::load(&path, options, &mut old_cx).map(|it| it.jobs),
        (true, false) => Some(vec![Job::of_spec(&path, options)]),
    };
    let Some(mut old_jobs) = old_jobs else { return console.report(&base.errors(&old_cx)) };

    targets::share_values(&mut jobs, options);
    let mut declared = base.declared(&old_jobs, options);
    declared.extend(jobs.iter().take(1).flat_map(|job| job.options.declared_elsewhere.clone()));
    for job in jobs.iter_mut().chain(&mut old_jobs) {
        job.options.declared_elsewhere = declared.clone();
    }
    let current: BTreeSet<String> = jobs.iter().map(|job| job.name.clone()).collect();
    jobs.extend(old_jobs.iter().filter(|job| !current.contains(&job.name)).cloned());
    base.jobs.extend(old_jobs.into_iter().map(|job| (job.name.clone(), job)));
    targets::select(&mut jobs, selected, &mut cx);
    if console.report(&cx) != Status::Done {
        return Status::Failed;
    }

    let is_shown = |it: &Diagnostic| it.severity != Severity::Note;
    let (status, outcomes) = targets::run(&jobs, is_shown, console, |job, cx| {
        base.compare(job, current.contains(&job.name), colour, cx)
    });
    let untracked = base.files.untracked();
    if !untracked.is_empty() {
        let names = quoted_list(untracked.iter().map(|path| path.to_string_lossy()));
        console.say(&format!("not in git, so read from the disk for both sides: {names}"));
    }
    if status != Status::Done {
        return status;
    }
    console.run(options, |cx| {
        let text = match &outcomes[..] {
            [(_, only)] if !is_project => format!("{}{}", only.items, only.size),
            _ => of_project(&outcomes),
        };
        output::print(text, cx)?;
        outcomes.iter().all(|(_, it)| it.change == Change::Unchanged).then_some(())
    })
}

impl Base<'_> {
    /// `cx`, reading the revision's files. A warning about them cannot be fixed, so
    /// `--deny-warnings` does not apply.
    fn context(&self, cx: Context) -> Context {
        cx.with_files(self.files.clone()).without_denying_warnings()
    }

    /// The errors of `cx`, each with a note that its excerpt is from the revision.
    fn errors(&self, cx: &Context) -> Context {
        let errors = cx.diagnostics().into_iter().filter(|it| it.severity == Severity::Error);
        let note = format!("this is in the revision `{}`, not in the work tree", self.name);
        project::retell(cx, errors.map(|error| error.note(&note)))
    }

    /// The variables that the revision's specs declare. A `--set` may be for one that is gone.
    fn declared(&self, jobs: &[Job], options: &Options) -> BTreeSet<String> {
        let specs: BTreeSet<_> = jobs.iter().map(|job| &job.spec.value).collect();
        let declared = |path: &Path| {
            let mut trial = self.context(Context::default());
            let bytes = trial.read(path, Span::NONE)?;
            let input =
                Input { name: path.to_string_lossy().into(), path: Some(path.into()), bytes };
            compile::plan(&input, options, &mut trial);
            Some(trial.variables)
        };
        specs.into_iter().filter_map(|path| declared(path)).flatten().collect()
    }

    fn compare(
        &self,
        job: &Job,
        is_current: bool,
        colour: bool,
        cx: &mut Context,
    ) -> Option<Outcome> {
        let built = |job: &Job, cx: &mut Context| {
            let (input, options) = job.input(cx)?;
            side(input, &options, cx)
        };
        let mut old = None;
        if let Some(job) = self.jobs.get(&job.name) {
            let mut old_cx = self.context(job.context());
            let Some(side) = built(job, &mut old_cx) else {
                *cx = self.errors(&old_cx);
                return None;
            };
            cx.secrets = old_cx.secrets;
            old = Some(side);
        }
        let new = if is_current { Some(built(job, cx)?) } else { None };
        let empty_like = |other: &Side| Side {
            name: other.name.clone(),
            decoded: Decoded { format: other.decoded.format, ..Decoded::default() },
            is_spec: true,
        };
        let (change, mut old, new) = match (old, new) {
            (Some(old), Some(new)) => (Change::Changed, old, new),
            (Some(old), None) => {
                let new = empty_like(&old);
                (Change::Removed, old, new)
            }
            (None, new) => (Change::Added, empty_like(new.as_ref()?), new?),
        };
        old.name = format!("{}:{}", self.name, old.name);
        let (items, is_same) = difference::of_items(&old, &new, &cx.secrets, colour);
        let change = if is_same && change == Change::Changed { Change::Unchanged } else { change };
        Some(Outcome { change, items, size: difference::of_size(&old, &new) })
    }
}

/// Each difference once, under the names of all the targets that have it, and then a summary.
fn of_project(outcomes: &[(&Job, Outcome)]) -> String {
    let mut names: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for (job, outcome) in outcomes.iter().filter(|(_, it)| it.change != Change::Unchanged) {
        names.entry((outcome.change, &outcome.items)).or_default().push(&job.name);
    }
    let mut out = String::new();
    for (_, Outcome { change, items, .. }) in outcomes {
        if let Some(names) = names.remove(&(*change, items)) {
            out += &format!("=== {}: {}\n{items}\n", change.word(), printable(&names.join(", ")));
        }
    }
    for (job, Outcome { size, .. }) in outcomes {
        let changed = size.lines().filter(|line| !line.ends_with("unchanged"));
        out.extend(changed.map(|line| format!("{}: {line}\n", printable(&job.name))));
    }
    let counts =
        [Change::Changed, Change::Added, Change::Removed, Change::Unchanged].map(|change| {
            let count = outcomes.iter().filter(|(_, it)| it.change == change).count();
            format!("{} {}", grouped(count), change.word())
        });
    out + &format!("targets: {}\n", counts.join(", "))
}

impl Change {
    fn word(self) -> &'static str {
        match self {
            Self::Changed => "changed",
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Unchanged => "unchanged",
        }
    }
}
