//! Golden files: what a build gives, as text for review, with no secret in it.
//!
//! They are stored data. A change to the layout of what [`record`] writes, the view included, needs
//! a new [`VERSION`], and [`compare`] has to go on reading the earlier ones.

use std::path::Path;

use super::{Job, stand_in};
use crate::base::codec;
use crate::base::context::Context;
use crate::base::diagnostic::mask::Secrets;
use crate::base::diagnostic::{Code, Diagnostic, Severity, grouped};
use crate::base::source::{FileId, Span};
use crate::compile::Plan;
use crate::emit::pack::{self, Packed};
use crate::inspect;
use crate::model::machine::Machine;
use crate::model::target::{REVISION, Target};

pub(crate) const EXTENSION: &str = "golden";
/// The start of the first line. The version follows it.
const HEADER: &str = "ucc golden file, version ";
/// Version 1 holds revision 1 of the output. From version 2 on, a file names its revision.
const VERSION: u32 = 2;
/// Lines of a diff in one diagnostic.
const DIFF_LINES: usize = 400;

/// The text of the golden file for a build.
pub(crate) fn record(job: &Job, plan: &Plan, packed: Packed, secrets: &Secrets) -> String {
    let recorded = stand_in::machine(&plan.machine, secrets);
    // The real build fits, so it is no error if a stand-in longer than its secret does not.
    let Packed { bytes, .. } = match recorded == plan.machine {
        true => packed,
        false => pack::unchecked(&recorded, &plan.target, job.options.offload_url.as_deref()),
    };
    let described = describe(&plan.target, &recorded, secrets);
    // The bytes come last, so that the first difference is the cause and not its effect.
    let (size, hash) = (bytes.len(), codec::sha256(&bytes));
    format!(
        "{HEADER}{VERSION}\n\nrevision: {REVISION}\n{described}\n\nsize: {size}\nsha256: {hash}\n"
    )
}

/// What a golden file of revision 1 would hold for this job, without the size and the hash.
fn in_revision_1(job: &Job, plan: &Plan, secrets: &Secrets) -> String {
    let machine = job.in_revision_1().unwrap_or_else(|| plan.machine.clone());
    let secrets = secrets.in_revision_1();
    let described = describe(&plan.target, &stand_in::machine(&machine, &secrets), &secrets);
    format!("{HEADER}1\n\n{described}\n")
}

fn describe(target: &Target, recorded: &Machine, secrets: &Secrets) -> String {
    // The declared secrets are already replaced. Masking them again could hide words of the view
    // that happen to equal a short secret.
    let remaining = secrets.without_declared();
    let text = format!(
        "format: {}\nos: {}\nprovider: {}\nlimit: {}\ncompression: {}\n\n{}",
        target.format,
        target.os.name,
        target.provider.name,
        target.limit.map_or("none".into(), |limit| limit.to_string()),
        target.compression,
        inspect::view(recorded, &remaining),
    );
    text.trim_end_matches('\n').to_owned()
}

/// Reports how the golden file of `job` differs from `text`. `accept` gives the command that
/// updates it.
pub(crate) fn compare(
    job: &Job,
    plan: &Plan,
    text: &str,
    accept: fn(&Context) -> String,
    cx: &mut Context,
) -> Option<()> {
    let (path, name) = (&job.golden, job.golden.display());
    if cx.canonical(path).is_none() {
        let message = format!("the golden file `{name}` does not exist");
        let error = Diagnostic::error(Code::GOLDEN_MISSING, Span::NONE, message);
        return cx.fail(error.help(format!("write it with `{}`, and commit it", accept(cx))));
    }
    let file = cx.read_text(path, Span::NONE)?;
    let stored = cx.sources[file].text.clone();
    refuse_later_version(file, cx)?;
    if version(&stored).is_none_or(|version| version == 0) {
        let message = format!("`{name}` is not a golden file");
        return cx.fail(
            Diagnostic::error(Code::GOLDEN_UNREADABLE, line_span(file, &stored, 0), message)
                .note(format!("a golden file starts with `{HEADER}{VERSION}`"))
                .help(format!("restore it, or write it anew with `{}`", accept(cx))),
        );
    }
    let (old, mut new) = (trimmed(&stored), trimmed(text));
    if version(&stored) == Some(1) {
        let (stated, bytes) = old.split_at(old.rfind("\nsize: ").unwrap_or(old.len()));
        let expected = trimmed(&in_revision_1(job, plan, &cx.secrets));
        if stated == expected {
            if !new.ends_with(bytes) {
                let message = "this golden file is of revision 1 of the output, and all that the spec states is the same";
                let at = line_span(file, &stored, 0);
                cx.report(
                    Diagnostic::new(Severity::Note, Code::GOLDEN_EARLIER_REVISION, at, message)
                        .note(shortened(&inspect::unified_diff(&old, &new, "golden", "built")))
                        .help(format!("to hold the bytes again, run `{}`", accept(cx))),
                );
            }
            return Some(());
        }
        // Compare in terms of revision 1, so that the diff shows only changes to the spec.
        new = expected + bytes;
    }
    if old == new {
        return Some(());
    }
    let line = old.lines().zip(new.lines()).take_while(|(old, new)| old == new).count();
    let message = format!("the build differs from `{name}`");
    let mut error =
        Diagnostic::error(Code::GOLDEN_MISMATCH, line_span(file, &stored, line), message)
            .note(shortened(&inspect::unified_diff(&old, &new, "golden", "built")));
    if line + 2 >= new.lines().count() && old.lines().count() == new.lines().count() {
        error = error
            .note("only the bytes differ: the same machine is encoded or ordered in another way");
    }
    cx.fail(error.help(format!("if the change is meant, accept it with `{}`", accept(cx))))
}

/// Whether the golden file at `path` has to be written to say `text`. One that matches keeps its
/// bytes, line ends included.
pub(crate) fn is_outdated(path: &Path, text: &str, cx: &mut Context) -> Option<bool> {
    let mut scratch = Context::default();
    let Some(file) = scratch.read_text(path, Span::NONE) else { return Some(true) };
    let stored = &scratch.sources[file].text;
    let file = cx.sources.add(path.to_string_lossy(), Some(path), stored);
    refuse_later_version(file, cx)?;
    Some(trimmed(stored) != trimmed(text))
}

fn version(text: &str) -> Option<u32> {
    text.trim_start().lines().next()?.strip_prefix(HEADER)?.trim().parse().ok()
}

fn refuse_later_version(file: FileId, cx: &mut Context) -> Option<()> {
    let text = &cx.sources[file].text;
    let Some(found) = version(text).filter(|found| *found > VERSION) else { return Some(()) };
    let message = format!("a later release of ucc wrote this golden file, in version {found}");
    cx.fail(
        Diagnostic::error(Code::GOLDEN_UNREADABLE, line_span(file, text, 0), message)
            .note(format!("this release reads up to version {VERSION}"))
            .help("upgrade ucc, or delete the file and write it anew with `--update`"),
    )
}

/// `text` without the blanks that editors and commit hooks add or remove. None has a meaning.
fn trimmed(text: &str) -> String {
    text.trim().lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

/// The span of a line, counted from 0, or of the end if there are fewer.
fn line_span(file: FileId, text: &str, line: usize) -> Span {
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    Span::new(file, start..start + text[start..].lines().next().map_or(0, str::len))
}

fn shortened(diff: &str) -> String {
    let mut lines = diff.lines();
    let shown = Vec::from_iter(lines.by_ref().take(DIFF_LINES)).join("\n");
    match lines.count() {
        0 => shown,
        more => format!("{shown}\n... and {} more lines", grouped(more)),
    }
}
