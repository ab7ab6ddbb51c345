//! Implausible modes, and private files that others can read or write.

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::path;
use crate::base::source::Span;
use crate::check::excerpt::is_user_text;
use crate::check::subject::Subject;
use crate::check::users::is_sudoers;
use crate::model::machine::{FILE_MODE, File};

/// Common modes, from which the intended one is suggested after a mix-up of decimal and octal.
const USUAL: [u32; 16] = [
    0o400, 0o440, 0o444, 0o500, 0o544, 0o550, 0o555, 0o600, 0o640, 0o644, 0o660, 0o664, 0o700,
    0o744, 0o750, 0o755,
];

pub(super) fn check(subject: &Subject, cx: &mut Context) {
    // Given no mode, Ignition's own `append` keeps the one that the file has.
    let keeps_mode = subject.destination.format.append_keeps_mode() && !subject.destination.is_spec;
    for file in subject.files() {
        if is_user_text(file.mode.span, cx) {
            let is_shadow = *file.mode == 0 && file.path.contains("shadow");
            let error = implausible(*file.mode, false, file.mode.span).filter(|_| !is_shadow);
            let error = error.or_else(|| exposed(file, keeps_mode));
            error.into_iter().for_each(|error| cx.report(error));
        }
    }
    for directory in subject.machines().flat_map(|machine| &machine.directories) {
        let error = implausible(*directory.mode, true, directory.mode.span);
        error.filter(|it| is_user_text(it.span, cx)).into_iter().for_each(|error| cx.report(error));
    }
}

/// A warning about `mode`, if nobody would choose it.
pub(crate) fn implausible(mode: u32, is_directory: bool, at: Span) -> Option<Diagnostic> {
    let [owner, group, others] = [mode >> 6 & 7, mode >> 3 & 7, mode & 7];
    let is_write_only = |bits: u32| bits & 6 == 2;
    let reason = if owner & 4 == 0 {
        "its owner cannot read it"
    } else if is_directory && owner & 1 == 0 {
        "its owner cannot enter it"
    } else if !is_directory && (is_write_only(group) || is_write_only(others)) {
        "others can write it but not read it"
    } else if (group | others) & !owner != 0 {
        "others may do more with it than its owner"
    } else if !is_directory && mode & 0o1000 != 0 {
        "it has the sticky bit, which does nothing on a file"
    } else if !is_directory && mode & 0o6000 != 0 && owner & 1 == 0 {
        "it is setuid or setgid, but cannot be run"
    } else {
        return None;
    };
    let (octal, decimal) = (format!("{mode:o}"), mode.to_string());
    let help = if let Some(meant) = USUAL.iter().find(|usual| format!("{usual:o}") == decimal) {
        format!(
            "{decimal} was read as decimal: write `\"0{meant:o}\"`, or {meant} in Ignition's JSON"
        )
    } else if let Some(meant) = USUAL.iter().find(|usual| usual.to_string() == octal) {
        format!("{octal} is the decimal form of `\"0{meant:o}\"`: write that")
    } else {
        "write octal digits, such as `\"0644\"`, `\"0600\"` or `\"0755\"`".into()
    };
    let message = format!("the mode {mode:04o} is implausible: {reason}");
    Some(Diagnostic::warning(Code::IMPLAUSIBLE_MODE, at, message).help(help))
}

fn exposed(file: &File, keeps_mode: bool) -> Option<Diagnostic> {
    let (path, mode) = (&file.path, *file.mode);
    let is_default = file.mode.span == path.span && mode == FILE_MODE;
    if let Some(usual) = private_mode(path).filter(|_| file.append && is_default && !keeps_mode) {
        let message = format!("appending also sets `{path}` to mode 0644 and owner {}", file.owner);
        let warning = Diagnostic::warning(Code::APPEND_RESETS_MODE, path.span, message);
        return Some(warning.help(format!("add `permissions: \"{usual}\"`, and its `owner`")));
    }
    let has_key = file.text().is_some_and(|text| text.contains("PRIVATE KEY-----\n"));
    let message = if has_key && mode & 0o004 != 0 && path::extension(path) != "sh" {
        format!("every user can read the private key in `{path}`")
    } else if private_mode(path).is_some() && mode & 0o002 != 0 {
        format!("every user can write `{path}`, so it will be refused or abused")
    } else {
        return None;
    };
    let usual = private_mode(path).unwrap_or("0600");
    let warning = Diagnostic::warning(Code::EXPOSED_FILE, file.mode.span, message);
    Some(warning.help(format!("set `permissions: \"{usual}\"`")))
}

/// The usual mode of a file that not every user may read.
fn private_mode(path: &str) -> Option<&'static str> {
    let name = path::name(path);
    if is_sudoers(path) {
        Some("0440")
    } else if matches!(path, "/etc/shadow" | "/etc/gshadow") {
        Some("0640")
    } else {
        let is_ssh =
            path.contains("/.ssh/") && name != "known_hosts" && path::extension(path) != "pub";
        let is_private = is_ssh
            || matches!(name, ".netrc" | ".pgpass" | ".git-credentials" | "crypttab")
            || path.starts_with("/var/spool/cron/")
            || path.starts_with("/etc/ssh/") && name.ends_with("_key")
            || ["/.kube/config", "/.aws/credentials"].iter().any(|end| path.ends_with(end));
        is_private.then_some("0600")
    }
}
