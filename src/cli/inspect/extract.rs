//! Writes the files of decoded user-data below a folder, and nowhere else.
//!
//! No link is made and none is followed, `..` stops at the folder as it does at `/`, and nothing
//! is written unless every place is free.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::path;
use crate::base::source::Span;
use crate::cli::output::{create_private_folder, or_report};
use crate::consumer::Decoded;
use crate::consumer::content_type::file_name;
use crate::inspect;
use crate::model::machine::{File, Machine, Step};
use crate::syntax::schema::Text;
use crate::syntax::yaml::Node;

/// The folders for parts and steps, which have no path on the node.
const PARTS: &str = "/_parts";
const STEPS: &str = "/_steps";
/// The longest name that common file systems take.
const LONGEST_NAME: usize = 255;

/// Returns the number of files written.
pub(super) fn extract(decoded: &Decoded, folder: &Path, cx: &mut Context) -> Option<usize> {
    let machine = decoded.merged_machine();
    for link in &machine.links {
        let message = format!("the link `{}` to `{}` is not made", link.path, link.target);
        skip(link.path.span, message, "a link could lead out of the folder; make it yourself", cx);
    }
    let files: BTreeMap<String, File> = files_to_extract(machine.clone())
        .into_iter()
        .map(|file| (file.path.to_string(), file))
        .collect();
    let rest = decoded.leftovers.config();
    let entries = ["write_files", "storage.files"].into_iter().filter_map(|key| rest.at(key));
    for name in entries.flat_map(Node::items).filter_map(|entry| entry.get("path")?.spanned()) {
        if !files.contains_key(&path::absolute(&name)) {
            let message = format!("`{name}` is not written: it is fetched, or cannot be decoded");
            skip(name.span, message, "see its entry in the output of `ucc inspect`", cx);
        }
    }
    let mut plan = Vec::new();
    let folders = machine.directories.iter().map(|directory| (&directory.path, None));
    for (name, file) in folders.chain(files.values().map(|file| (&file.path, Some(file)))) {
        let on_node = path::absolute(name);
        let is_below_file = path::ancestors(&on_node).any(|above| files.contains_key(above))
            || file.is_none() && files.contains_key(&on_node);
        match relative(&on_node).filter(|_| !is_below_file) {
            Some(relative) => plan.push((relative, file)),
            None => {
                let message = format!("`{name}` is not written: no file can have this path here");
                skip(name.span, message, "read its content in the output of `ucc inspect`", cx);
            }
        }
    }
    for (relative, file) in &plan {
        require_free(folder, relative, file.is_some(), cx);
    }
    if cx.has_errors() {
        return None;
    }
    or_report(create_private_folder(folder), folder, cx)?;
    for (relative, file) in &plan {
        let path = folder.join(relative);
        let created = file.map_or_else(|| fs::create_dir_all(&path), |file| create(&path, file));
        or_report(created, &path, cx)?;
    }
    Some(plan.iter().filter(|(_, file)| file.is_some()).count())
}

/// The node's files as they end up, and a numbered one for each part and step.
fn files_to_extract(mut machine: Machine) -> Vec<File> {
    let numbered = |folder: &str, index: usize, name: &Text, content: String| {
        let path = format!("{folder}/{:02}-{}", index + 1, file_name(name));
        File::new(name.span.with(path), content)
    };
    for (index, part) in machine.parts.iter().enumerate() {
        machine.files.push(numbered(PARTS, index, &part.name, part.content.to_string()));
    }
    let steps = machine.steps.iter().flat_map(Step::and_members);
    for (index, (name, text)) in steps.filter_map(|it| Some((&it.name, it.text()?))).enumerate() {
        machine.files.push(numbered(STEPS, index, name, format!("{text}\n")));
    }
    machine.files.iter_mut().for_each(|file| file.path.value = path::absolute(&file.path));
    let mut files = inspect::final_files(&machine);
    files.iter_mut().for_each(|file| file.path.value = path::absolute(&file.path));
    files
}

fn skip(span: Span, message: String, help: &str, cx: &mut Context) {
    cx.report(Diagnostic::warning(Code::NOT_EXTRACTED, span, message).help(help));
}

/// `on_node` as a relative path of this host, where `\` or `C:` may mean more than on the node.
fn relative(on_node: &str) -> Option<PathBuf> {
    let is_name = |name: &&str| {
        let components: Vec<_> = Path::new(name).components().collect();
        components == [Component::Normal(name.as_ref())]
            && name.len() <= LONGEST_NAME
            && !name.contains(char::is_control)
    };
    on_node.split('/').skip(1).map(|name| Some(name).filter(is_name)).collect()
}

/// Requires that only real folders lie on the way to `relative`, and no file in its place.
fn require_free(folder: &Path, relative: &Path, is_file: bool, cx: &mut Context) {
    let mut path = folder.to_owned();
    for name in relative {
        path.push(name);
        let Ok(metadata) = fs::symlink_metadata(&path) else { return };
        let error = match metadata.is_symlink() {
            true => "is a link, which could lead out of the folder",
            false if !metadata.is_dir() || is_file && path == folder.join(relative) => "exists",
            false => continue,
        };
        let message = format!("nothing is extracted, since `{}` {error}", path.display());
        let error = Diagnostic::error(Code::UNWRITABLE_FILE, Span::NONE, message);
        return cx.report(error.help("name a new or empty folder"));
    }
}

fn create(path: &Path, file: &File) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut options = fs::OpenOptions::new();
    // Always readable by its owner, never setuid, and never writable by others.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, *file.mode & 0o755 | 0o600);
    options.write(true).create_new(true).open(path)?.write_all(&file.content)
}
