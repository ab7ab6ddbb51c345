//! Scripts that the kernel will not run, because of their mode or their first line.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::path;
use crate::check::excerpt::{Excerpt, has_placeholder, is_user_text};
use crate::check::subject::{Content, Subject};
use crate::model::machine::File;

pub(super) fn check(subject: &Subject, cx: &mut Context) {
    for content in
        subject.contents.iter().filter(|it| *it.file.mode & 0o100 != 0 && !it.file.append)
    {
        let text = content.excerpt.text;
        let first = text.split('\n').next().unwrap_or_default();
        if let Some(error) = misplaced_shebang(&content.excerpt, Severity::Warning, cx) {
            cx.report(error);
        } else if first.starts_with("#!") && first.ends_with('\r') {
            let at = content.excerpt.place(first.trim_end(), cx);
            let message = "this script has Windows line ends, so its interpreter is not found";
            let error = Diagnostic::error(Code::BAD_SHEBANG, at, message);
            cx.report(error.help("convert it to LF before encoding it"));
        }
    }
    not_executable(subject, cx);
    without_interpreter(subject, cx);
}

/// An error if something stands before the `#!` line that `script` is meant to start with.
pub(crate) fn misplaced_shebang(
    script: &Excerpt,
    severity: Severity,
    cx: &mut Context,
) -> Option<Diagnostic> {
    let body = script.text.trim_start_matches([' ', '\t', '\r', '\n', '\u{feff}']);
    if !body.starts_with("#!") || body.len() == script.text.len() {
        return None;
    }
    let before = match script.text.chars().next() {
        Some('\u{feff}') => "a byte-order mark",
        Some('\n' | '\r') => "an empty line",
        _ => "indentation",
    };
    let message = format!("{before} stands before `#!`, so the kernel does not see it");
    let error = Diagnostic::new(severity, Code::BAD_SHEBANG, script.place(&body[..2], cx), message);
    Some(error.help("make `#!` the first two bytes"))
}

fn not_executable(subject: &Subject, cx: &mut Context) {
    let mut plain: BTreeMap<&str, &File> =
        subject.files().map(|it| (it.path.as_str(), it)).collect();
    plain.retain(|_, file| *file.mode & 0o111 == 0 && is_user_text(file.path.span, cx));
    for (_, chmod) in subject.commands().filter(|(_, command)| command.program() == "chmod") {
        for operand in chmod.operands().skip(1) {
            if !operand.starts_with('/') || operand.contains(['*', '?', '$', '{', '[']) {
                return;
            }
            plain.remove(operand);
            if chmod.has_flag('R') {
                plain.retain(|path, _| !path::is_within(path, operand));
            }
        }
    }
    let report = |file: &File, at, cx: &mut Context| {
        let message = format!("`{}` is run, but its mode is {:04o}", file.path, *file.mode);
        cx.report(
            Diagnostic::warning(Code::NOT_EXECUTABLE, at, message)
                .related(file.mode.span, "written here")
                .help("give the file `permissions: \"0755\"`"),
        );
    };
    for (script, command) in subject.commands() {
        let Some(program) = command.call().first() else { continue };
        if let Some(file) = plain.remove(program.value.as_str()) {
            report(file, script.at(&program.range, cx), cx);
        }
    }
    for (unit, setting) in subject.units.settings().filter(|(_, it)| it.key.starts_with("Exec")) {
        if setting.program().ends_with("/chmod") || setting.program() == "chmod" {
            return;
        }
        if let Some(file) = plain.remove(setting.program()) {
            report(file, unit.excerpt.place(setting.line, cx), cx);
        }
    }
}

/// A shell reads a file that has no `#!` line itself. systemd and cloud-init do not.
fn without_interpreter(subject: &Subject, cx: &mut Context) {
    const FOLDER: &str = "/var/lib/cloud/scripts";
    let commands = subject.units.settings().filter(|(_, setting)| setting.key.starts_with("Exec"));
    let started: BTreeSet<_> = commands.map(|(_, setting)| setting.program()).collect();
    for Content { file, excerpt, .. } in subject.contents.iter().filter(|it| !it.file.append) {
        let runner = match file.path.as_str() {
            path if started.contains(path) => "systemd",
            path if path::is_within(path, FOLDER) => "cloud-init",
            _ => continue,
        };
        let first = excerpt.text.trim_start().lines().next().unwrap_or_default();
        if !excerpt.text.contains("#!") && !first.is_empty() && !has_placeholder(first) {
            let message = format!("without a `#!` line, {runner} cannot run `{}`", file.path);
            let warning = Diagnostic::warning(Code::BAD_SHEBANG, excerpt.place(first, cx), message);
            cx.report(warning.help("make `#!/bin/bash` its first line"));
        } else if runner == "cloud-init" && *file.mode & 0o111 == 0 {
            let message =
                format!("cloud-init skips `{}`: its mode is {:04o}", file.path, *file.mode);
            let warning = Diagnostic::warning(Code::NOT_EXECUTABLE, file.mode.span, message);
            cx.report(warning.help("give the file `permissions: \"0755\"`"));
        }
    }
}
