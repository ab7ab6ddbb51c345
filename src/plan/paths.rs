//! Reports paths that are written twice, that lie below a file or a link, or that the node cannot
//! write.

use std::collections::BTreeMap;

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::path;
use crate::model::machine::{Download, File, Machine, Unit};
use crate::model::reserved;
use crate::model::target::Target;
use crate::syntax::jinja;
use crate::syntax::schema::Text;

/// The kernel's file systems. They are mounted over whatever Ignition has written there.
const KERNEL_FOLDERS: &[&str] = &["/proc", "/sys", "/dev"];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    File,
    Directory,
    Link,
}

/// Joins each append to the file that it extends, and then checks every path against the others.
pub(super) fn check(
    machine: &mut Machine,
    downloads: &[Download],
    target: &Target,
    cx: &mut Context,
) {
    machine.files = join_appends(std::mem::take(&mut machine.files), cx);
    let unit_files: Vec<File> = machine.units.iter().flat_map(Unit::files).collect();
    let fetched = downloads.iter().map(|download| &download.file).filter(|file| !file.append);
    let files = machine.files.iter().chain(fetched).chain(&unit_files);
    let mut entries: Vec<_> = files.map(|file| (&file.path, Kind::File)).collect();
    entries.extend(machine.directories.iter().map(|directory| (&directory.path, Kind::Directory)));
    entries.extend(machine.links.iter().map(|link| (&link.path, Kind::Link)));

    let mut by_path: BTreeMap<String, (&Text, Kind)> = BTreeMap::new();
    for (path, kind) in entries {
        if let Some(error) = unwritable(path, target) {
            cx.report(error);
        }
        if let Some((first, _)) = by_path.insert(target.os.real_path(path), (path, kind)) {
            cx.report(duplicate(first, path));
        }
    }
    for (real, (path, _)) in &by_path {
        let above = path::ancestors(real).filter_map(|folder| by_path.get(folder));
        for (other, kind) in above.filter(|(_, kind)| *kind != Kind::Directory) {
            let what = if *kind == Kind::Link { "link" } else { "file" };
            let message = format!("`{path}` lies below the {what} `{other}`");
            cx.report(
                Diagnostic::error(Code::PATH_CONFLICT, path.span, message)
                    .related(other.span, format!("the {what} is made here"))
                    .help(
                        "give one of them another path; for a link, use the path that it leads to",
                    ),
            );
        }
    }
}

fn join_appends(files: Vec<File>, cx: &mut Context) -> Vec<File> {
    let mut joined: Vec<File> = Vec::with_capacity(files.len());
    let mut positions = BTreeMap::new();
    for file in files {
        let position = *positions.entry(file.path.value.clone()).or_insert(joined.len());
        let Some(first) = joined.get_mut(position).filter(|_| file.append) else {
            joined.push(file);
            continue;
        };
        check_tags_are_rendered(first, &file, cx);
        first.content.value.extend(&file.content.value);
        first.literal |= file.literal;
        // A mode or an owner that was left out has the span of the path.
        if file.mode.span != file.path.span {
            first.mode = file.mode;
        }
        if file.owner.span != file.path.span {
            first.owner = file.owner;
        }
    }
    joined
}

/// Under `jinja`, a joined file is either rendered or literal as a whole, and literal wins.
fn check_tags_are_rendered(first: &File, append: &File, cx: &mut Context) {
    let (literal, other) = if first.literal { (first, append) } else { (append, first) };
    if literal.literal && !other.literal && other.text().is_some_and(jinja::has_tag) {
        let message = "the jinja tags in this content will not be rendered";
        cx.report(
            Diagnostic::warning(Code::CONFLICTING_KEYS, other.content.span, message)
                .related(
                    literal.content.span,
                    "it is joined with this, whose tags stay as they are",
                )
                .help(
                    "give that content without `encoding`, between `{% raw %}` and `{% endraw %}`",
                ),
        );
    }
}

fn duplicate(first: &Text, again: &Text) -> Diagnostic {
    // A file that ucc writes for a setting may have no span.
    let (first, again) = if again.span.is_none() { (again, first) } else { (first, again) };
    let error =
        Diagnostic::error(Code::DUPLICATE_PATH, again.span, format!("`{again}` is written twice"));
    match first.span.is_none() {
        true => error.note("ucc writes it too, for another key").help("choose another path"),
        false => error
            .related(first.span, "first written here")
            .help("remove one entry, or set `append: true` or `override: true` on the later one"),
    }
}

fn unwritable(path: &Text, target: &Target) -> Option<Diagnostic> {
    let within = |folders: &'static [&str]| folders.iter().find(|it| path::is_within(path, it));
    let error = |code, message: String| Diagnostic::error(code, path.span, message);
    if let Some(folder) = target.os.read_only_folder(path) {
        let message = format!("`{folder}` is read-only on `{}`", target.os.name);
        let programs = target.os.binaries.as_deref().unwrap_or("/usr/local/bin");
        let help = format!("write below `/etc` or `/var`; programs go in `{programs}`");
        return Some(error(Code::READ_ONLY_PATH, message).help(help));
    }
    if let Some(folder) = within(KERNEL_FOLDERS).filter(|_| !path::is_volatile(path)) {
        let message = format!("`{folder}` belongs to the kernel, and keeps no file");
        let help = "use `sysctls` for kernel parameters, or write it in `bootCommands`";
        return Some(error(Code::READ_ONLY_PATH, message).help(help));
    }
    reserved::error(path)
}
