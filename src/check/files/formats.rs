//! TOML, JSON and YAML files that do not parse.

use std::borrow::Cow;

use super::kubeadm;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::path;
use crate::base::source::text::json_error_offset;
use crate::base::source::{FileId, Span};
use crate::check::subject::Content;
use crate::model::instance::Fact;
use crate::syntax::yaml;

/// Folders whose readers are known to be strict. Elsewhere a file may be in some dialect.
const STRICT: [&str; 7] = [
    "/etc/containerd",
    "/etc/containers",
    "/etc/crio",
    "/etc/docker",
    "/etc/cni",
    "/etc/kubernetes",
    "/etc/netplan",
];
/// Marks of a template, which is not data until something has filled it in.
const TEMPLATE_MARKS: [&str; 5] = ["{{", "{%", "<%", "${", "$("];

const SYNTAX_HELP: &str = "check the quotes, commas and brackets up to here";

/// The place, the reason and the help.
type SyntaxError = (Span, String, Option<String>);
type Parser = fn(&str, &Content, &mut Context) -> Option<SyntaxError>;

pub(super) fn check(content: &Content, cx: &mut Context) {
    let path = content.file.path.as_str();
    let within = |folder| path::is_within(path, folder);
    let is_strict = STRICT.into_iter().any(within);
    let (language, parse): (_, Parser) = match path::extension(path) {
        "toml" => ("TOML", toml),
        "conf" if within("/etc/crio") || within("/etc/containers") && !path.contains("mounts") => {
            ("TOML", toml)
        }
        "json" if !is_strict && is_json_dialect(content.excerpt.text) => return,
        "json" | "conflist" => ("JSON", json),
        "conf" if within("/etc/cni") => ("JSON", json),
        "yaml" | "yml" => ("YAML", yaml),
        "cfg" if within("/etc/cloud") && !path.ends_with("ds-identify.cfg") => ("YAML", yaml),
        _ => return,
    };
    let text = with_instance_values(content.excerpt.text);
    if text.trim().is_empty() {
        return;
    }
    let Some((span, reason, help)) = parse(&text, content, cx) else { return };
    if TEMPLATE_MARKS.iter().any(|mark| text.contains(mark)) {
        return;
    }
    let span = content.excerpt.at(span.range(), cx);
    let severity = if is_strict { Severity::Error } else { Severity::Warning };
    let message = format!("`{path}` is not valid {language}: {reason}");
    let help = help.unwrap_or_else(|| SYNTAX_HELP.into());
    cx.report(Diagnostic::new(severity, Code::BROKEN_FILE, span, message).help(help));
}

/// Whether `text` is meant as JSON with comments, or as one value a line.
fn is_json_dialect(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let is_record = |line| serde_json::from_str::<serde_json::Value>(line).is_ok();
    lines.clone().all(is_record)
        || lines.any(|line| line.starts_with("//") || line.starts_with("/*"))
}

/// `text` with digits for each instance value. They pass wherever the real value could.
fn with_instance_values(text: &str) -> Cow<'_, str> {
    Fact::within(text)
        .map(Fact::marker)
        .fold(text.into(), |text, marker| text.replace(&marker, &"1".repeat(marker.len())).into())
}

/// Reports where the TOML that is all of `file` does not parse.
pub(crate) fn toml_syntax(file: FileId, cx: &mut Context) {
    if let Some(error) = toml::de::DeTable::parse(&cx.sources[file].text).err() {
        let span = Span::new(file, error.span().unwrap_or_default());
        let message = format!("this is not valid TOML: {}", error.message());
        cx.report(Diagnostic::error(Code::BROKEN_FILE, span, message).help(SYNTAX_HELP));
    }
}

fn toml(text: &str, _: &Content, _: &mut Context) -> Option<SyntaxError> {
    let error = toml::de::DeTable::parse(text).err()?;
    let span = Span::new(FileId::NONE, error.span().unwrap_or_default());
    Some((span, error.message().to_owned(), None))
}

fn json(text: &str, _: &Content, _: &mut Context) -> Option<SyntaxError> {
    let error = serde_json::from_str::<serde_json::Value>(text).err()?;
    let offset = json_error_offset(text, &error).min(text.trim_end().len().saturating_sub(1));
    let reason = error.to_string().split(" at line ").next().unwrap_or_default().to_owned();
    Some((Span::new(FileId::NONE, offset..offset + 1), reason, None))
}

fn yaml(text: &str, content: &Content, cx: &mut Context) -> Option<SyntaxError> {
    match yaml::parse(text, FileId::NONE) {
        Err(error) => Some((error.span, yaml::why_invalid(&error)?.to_owned(), error.help)),
        Ok(parsed) => {
            for error in parsed.errors.into_iter().filter(|it| it.code == Code::DUPLICATE_KEY) {
                let at = content.excerpt.at(error.span.range(), cx);
                let warning = Diagnostic::warning(error.code, at, error.message);
                cx.report(Diagnostic { help: error.help, ..warning });
            }
            parsed.documents.iter().for_each(|it| kubeadm::check(it, &content.excerpt, cx));
            None
        }
    }
}
