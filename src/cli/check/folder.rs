//! `ucc check` on a folder: the search for its files.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::base::context::Context;
use crate::base::limits;
use crate::base::source::{Input, Span};
use crate::diagnose::known_kind;
use crate::frontend::detect::Kind;

/// Folders of dependencies and build output. Hidden folders are skipped too.
const SKIPPED: [&str; 4] = ["node_modules", "target", "vendor", "venv"];

/// The files below `folder` that `ucc check` knows, in order. No link is followed.
pub(super) fn find(folder: &Path, cx: &mut Context) -> Vec<(Input, Kind)> {
    let (mut pending, mut paths) = (vec![folder.to_owned()], BTreeSet::<PathBuf>::new());
    while let Some(folder) = pending.pop() {
        let entries = fs::read_dir(&folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        for entry in cx.or_report(entries, &folder, Span::NONE).unwrap_or_default() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let Ok(metadata) = entry.metadata() else { continue };
            if metadata.is_dir() && !name.starts_with('.') && !SKIPPED.contains(&name.as_str()) {
                pending.push(entry.path());
            } else if metadata.is_file() && metadata.len() <= limits::INPUT_BYTES as u64 {
                paths.insert(entry.path());
            }
        }
    }
    let read = |path: PathBuf| {
        let path = path.strip_prefix(".").map_or(path.clone(), Path::to_owned);
        let bytes = cx.or_report(fs::read(&path), &path, Span::NONE)?;
        let input = Input { name: path.to_string_lossy().into(), path: Some(path), bytes };
        known_kind(&input).map(|kind| (input, kind))
    };
    paths.into_iter().filter_map(read).collect()
}
