//! `ucc build --all`: every target of a project, each into a file of its own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::base::codec;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, grouped};
use crate::base::source::Span;
use crate::cli::console::{Console, Status};
use crate::cli::output::{self, Draft};
use crate::cli::targets;
use crate::model::options::Options;
use crate::project::{self, Job};

/// `options` override those of each target.
pub(super) fn run(
    project: Option<&Path>,
    out_dir: &Path,
    base64: bool,
    options: &Options,
    console: &Console,
) -> Status {
    let mut cx = Context::new(options.policy());
    let path = project.unwrap_or(Path::new(project::FILE_NAME));
    let Some(mut jobs) = prepare(path, out_dir, options, &mut cx) else {
        return console.report(&cx);
    };
    targets::share_values(&mut jobs, options);
    let (status, built) =
        targets::run(&jobs, |_| true, console, |job, cx| build(job, out_dir, base64, cx));
    let (built, all) = (grouped(built.len()), grouped(jobs.len()));
    console.say(&format!("{built} of {all} built into {}", out_dir.display()));
    status
}

/// Loads the project, creates `out_dir`, and refuses outputs that would overwrite each other.
fn prepare(path: &Path, out_dir: &Path, options: &Options, cx: &mut Context) -> Option<Vec<Job>> {
    let jobs = targets::load(path, "ucc build spec.yaml", options, cx)?.jobs;
    output::create_folder(out_dir, cx)?;
    let mut writers = BTreeMap::new();
    for job in &jobs {
        let payload = job.options.offload_url.as_ref().map(|_| payload_path(job, out_dir));
        for (what, path) in [("user-data", Some(out_dir.join(&job.name))), ("payload", payload)] {
            let Some(path) = path else { continue };
            let writer = format!("the {what} of `{}`", job.name);
            if let Some(first) = writers.insert(output::destination(&path), writer.clone()) {
                let message = format!("`{}` cannot hold both {first} and {writer}", path.display());
                let error = Diagnostic::error(Code::UNWRITABLE_FILE, Span::NONE, message);
                cx.report(error.help("change the target's `offload` or its `name`"));
            }
        }
    }
    Some(jobs).filter(|_| !cx.has_errors())
}

/// Where the offloaded payload goes. The default is beside the user-data.
fn payload_path(job: &Job, out_dir: &Path) -> PathBuf {
    let beside = || out_dir.join(&job.name).with_added_extension("offload");
    job.options.offload.clone().unwrap_or_else(beside)
}

fn build(job: &Job, out_dir: &Path, base64: bool, cx: &mut Context) -> Option<()> {
    let (_, packed) = job.build(cx)?;
    let (destination, payload_path) = (out_dir.join(&job.name), payload_path(job, out_dir));
    let bytes = if base64 { codec::base64(&packed.bytes).into() } else { packed.bytes };
    let payload = packed.offloaded.as_ref().map(|payload| (&payload_path, payload));
    let mut drafts = Vec::new();
    for (path, bytes) in payload.into_iter().chain([(&destination, &bytes)]) {
        output::refuse_own_input(path, cx)?;
        drafts.push(Draft::prepare(path, bytes, true, cx)?);
    }
    drafts.into_iter().try_for_each(|draft| draft.commit(cx))
}
