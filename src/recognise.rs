//! Tells a spec from the other files that people hand to ucc.

use crate::context::Context;
use crate::diagnostic::{Code, Diagnostic};
use crate::source::{FileId, Span};

/// First lines that only user-data has, with what they announce.
const FIRST_LINES: &[(&str, &str)] = &[
    ("#cloud-config", "a cloud-config"),
    ("## template:", "a cloud-init template"),
    ("#!", "a script"),
    ("#cloud-boothook", "a boothook"),
    ("#include", "a cloud-init include list"),
    ("content-type:", "a MIME archive"),
    ("mime-version:", "a MIME archive"),
    ("h4si", "gzip in base64"),
];

/// Top-level keys that no spec has.
const KEYS: &[(&str, &str)] = &[
    ("variant:", "a Butane config"),
    ("runcmd:", "a cloud-config"),
    ("write_files:", "a cloud-config"),
    ("bootcmd:", "a cloud-config"),
];

/// What `text` is, if it is user-data or a Butane config, and the offset of the line that tells.
pub(crate) fn other_kind(text: &str) -> Option<(&'static str, usize)> {
    let body = text.trim_start();
    let start = text.len() - body.len();
    let head = body[..body.floor_char_boundary(20)].to_ascii_lowercase();
    if let Some((_, kind)) = FIRST_LINES.iter().find(|(marker, _)| head.starts_with(marker)) {
        return Some((kind, start));
    }
    let as_json = || serde_json::from_str::<serde_json::Value>(body).ok();
    if body.starts_with('{') && as_json().is_some_and(|json| json.get("ignition").is_some()) {
        return Some(("an Ignition config", start));
    }
    let mut offset = 0;
    text.split_inclusive('\n').find_map(|line| {
        offset += line.len();
        let (_, kind) = KEYS.iter().find(|(key, _)| line.starts_with(key))?;
        Some((*kind, offset - line.len()))
    })
}

/// Refuses a file of another kind, whose keys would otherwise be reported one by one, or misread.
pub(crate) fn expect_spec(file: FileId, cx: &mut Context) -> Option<()> {
    let source = &cx.sources[file];
    let Some((kind, offset)) = other_kind(&source.text) else { return Some(()) };
    let length = source.text[offset..].lines().next().map_or(0, str::len);
    let message = format!("this is {kind}, not a spec");
    let cure = format!("`ucc import {}` turns it into a spec", crate::shell::quote(&source.name));
    let span = Span::new(file, offset..offset + length);
    cx.fail(Diagnostic::error(Code::NOT_A_SPEC, span, message).help(cure))
}
