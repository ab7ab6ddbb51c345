//! Tells a spec from the other files that people hand to ucc.

use crate::context::Context;
use crate::diagnostic::{Code, Diagnostic};
use crate::source::{FileId, Span};

/// What a file can be other than a spec.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    CloudConfig,
    Butane,
    /// Any other user-data, with what to call it.
    UserData(&'static str),
}

/// First lines that only user-data has.
const FIRST_LINES: &[(&str, Kind)] = &[
    ("#cloud-config", Kind::CloudConfig),
    ("## template:", Kind::UserData("a cloud-init template")),
    ("#!", Kind::UserData("a script")),
    ("#cloud-boothook", Kind::UserData("a boothook")),
    ("#include", Kind::UserData("a cloud-init include list")),
    ("content-type:", Kind::UserData("a MIME archive")),
    ("mime-version:", Kind::UserData("a MIME archive")),
    ("h4si", Kind::UserData("gzip in base64")),
];

/// Top-level keys that no spec has.
const KEYS: &[(&str, Kind)] = &[
    ("variant:", Kind::Butane),
    ("runcmd:", Kind::CloudConfig),
    ("write_files:", Kind::CloudConfig),
    ("bootcmd:", Kind::CloudConfig),
];

/// What `text` is, if it is user-data or a Butane config, and the offset of the line that tells.
pub(crate) fn other_kind(text: &str) -> Option<(Kind, usize)> {
    let body = text.trim_start();
    let start = text.len() - body.len();
    let head = body[..body.floor_char_boundary(20)].to_ascii_lowercase();
    if let Some((_, kind)) = FIRST_LINES.iter().find(|(marker, _)| head.starts_with(marker)) {
        return Some((*kind, start));
    }
    let as_json = || serde_json::from_str::<serde_json::Value>(body).ok();
    if body.starts_with('{') && as_json().is_some_and(|json| json.get("ignition").is_some()) {
        return Some((Kind::UserData("an Ignition config"), start));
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
    if source.text.lines().any(|line| line.starts_with("targets:")) {
        let message = format!("`{}` lists targets, so it is a project and not a spec", source.name);
        let fault = Diagnostic::error(Code::NOT_A_SPEC, Span::NONE, message);
        return cx.fail(fault.help("`ucc build --all` and `ucc test` take a project"));
    }
    let Some((kind, offset)) = other_kind(&source.text) else { return Some(()) };
    let kind = match kind {
        Kind::CloudConfig => "a cloud-config",
        Kind::Butane => "a Butane config",
        Kind::UserData(name) => name,
    };
    let length = source.text[offset..].lines().next().map_or(0, str::len);
    let message = format!("this is {kind}, not a spec");
    let cure = format!("`ucc import {}` turns it into a spec", crate::shell::quote(&source.name));
    let span = Span::new(file, offset..offset + length);
    cx.fail(Diagnostic::error(Code::NOT_A_SPEC, span, message).help(cure))
}
