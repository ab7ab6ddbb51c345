//! Extra parts: their names, their types, and the allow-list.

use std::collections::BTreeMap;

use super::{content, duplicate_name, require};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity, grouped};
use crate::base::limits;
use crate::consumer;
use crate::consumer::content_type::{self as kind, ALLOWED};
use crate::model::machine::{Part, Phase};
use crate::model::spec::{self, Spec};
use crate::model::target::{Format, Target};
use crate::syntax::schema::{FromYaml, Text, record};
use crate::syntax::yaml;

/// A name becomes a file name, with room for a prefix.
const LONGEST_NAME: usize = 200;
/// cloud-init runs these before it runs any `runcmd`.
const EARLY_TYPES: &[&str] = &[kind::BOOTHOOK, kind::PER_BOOT, kind::PER_INSTANCE, kind::PER_ONCE];

record! {
    /// An entry of a `#cloud-config-archive`.
    struct ArchiveEntry {
        "content" content: Text,
        "type" content_type: Option<Text>,
        "filename" name: Option<Text>,
        // Accepted and ignored: ucc gives every part the merge rule that appends.
        "Merge-Type" _merge_type: Option<Text>,
        "X-Merge-Type" _x_merge_type: Option<Text>,
    }
}

/// The extra parts. Reports each one that the target's format cannot carry.
pub(super) fn carried(spec: &Spec, target: &Target, cx: &mut Context) -> Vec<Part> {
    let parts = parts(spec, target, cx);
    for part in &parts {
        let reader = if *part.content_type == kind::IGNITION {
            Format::Ignition
        } else {
            Format::CloudConfig
        };
        if reader != target.format {
            let message = format!(
                "the format `{}` cannot carry a `{}` part",
                target.format, part.content_type
            );
            let help =
                format!("express the part with the spec's own keys, or use the format `{reader}`");
            cx.report(
                Diagnostic::error(Code::UNSUPPORTED_FEATURE, part.content_type.span, message)
                    .help(help),
            );
        }
    }
    parts
}

/// The extra parts, loaded and checked against the allow-list, in the order in which they run.
pub(crate) fn parts(spec: &Spec, target: &Target, cx: &mut Context) -> Vec<Part> {
    let allowed: Vec<String> = match &spec.allowed_content_types {
        Some(types) => types.iter().filter_map(|it| Some(media_type(it, cx)?.value)).collect(),
        None => {
            let fragment = target.format.needs_ignition().then_some(&kind::IGNITION);
            ALLOWED.iter().chain(fragment).map(ToString::to_string).collect()
        }
    };
    let rules = Rules { allowed: allowed.iter().map(String::as_str).collect(), target };
    let mut parts = Vec::new();
    let mut first_named = BTreeMap::new();
    for entry in &spec.additional_user_data {
        if let Some(first) = first_named.insert(entry.name.as_str(), &entry.name) {
            cx.report(duplicate_name("part", first, &entry.name));
        }
        match rules.part(entry, cx) {
            Some(archive) if *archive.content_type == kind::ARCHIVE => {
                let entries = unpack(&archive, entry, cx);
                parts.extend(entries.iter().filter_map(|entry| rules.part(entry, cx)));
            }
            part => parts.extend(part),
        }
    }
    if let Some(part) = parts.get(limits::PARTS) {
        let message = format!("there are more than the limit of {} parts", grouped(limits::PARTS));
        cx.report(
            Diagnostic::error(Code::LIMIT_EXCEEDED, part.name.span, message).help("join some"),
        );
        parts.clear();
    }
    for part in &mut parts {
        let (config, losses) = consumer::read_part(part, cx);
        losses.iter().for_each(|loss| cx.report(loss.diagnostic(Severity::Error)));
        part.config = config;
    }
    parts.sort_by_key(|part| part.phase);
    parts
}

struct Rules<'a> {
    allowed: Vec<&'a str>,
    target: &'a Target,
}

impl Rules<'_> {
    fn part(&self, entry: &spec::Part, cx: &mut Context) -> Option<Part> {
        let name = &entry.name;
        let is_name = (1..=LONGEST_NAME).contains(&name.len()) && !name.contains(char::is_control);
        require(is_name, name, "is not a part's name", "give up to 200 bytes on one line", cx);
        let declared = media_type(&entry.content_type, cx);
        let declared = declared.filter(|declared| self.allows(declared, declared, cx));
        if entry.damaged && entry.content.is_none() {
            return None;
        }
        let (inline, from) = (entry.content.as_ref(), entry.content_from.as_ref());
        let content = content::text(inline, from, entry.span, cx);
        let (declared, content) = (declared?, content?);

        let effective = kind::effective(&declared, &content);
        let rendered = kind::rendered(effective, &content);
        if let Some(error) = mismatch(&declared, effective, rendered, &content) {
            cx.report(error);
        }
        if !self.allows(effective, &declared, cx) || !self.allows(rendered, &declared, cx) {
            return None;
        }
        if let Some(error) = self.unsupported(entry, rendered) {
            cx.report(error);
        }
        let content_type = declared.span.with(effective.to_owned());
        let phase = entry.phase.map_or(Phase::Before, |phase| phase.value);
        Some(Part { name: name.clone(), content_type, content, phase, ..Part::default() })
    }

    fn allows(&self, content_type: &str, declared: &Text, cx: &mut Context) -> bool {
        if self.allowed.contains(&content_type) {
            return true;
        }
        let message = match content_type == **declared {
            true => format!("the content type `{content_type}` is not allowed"),
            false => format!("its text makes this part `{content_type}`, which is not allowed"),
        };
        let error = Diagnostic::error(Code::CONTENT_TYPE_NOT_ALLOWED, declared.span, message);
        cx.report(match ALLOWED.contains(&content_type) || self.allowed.is_empty() {
            true => error
                .help(format!("add `{content_type}` to `allowedContentTypes`, or remove the part")),
            false => error
                .note("`allowedContentTypes` replaces the list of allowed types")
                .suggest(content_type, self.allowed.iter().copied()),
        });
        false
    }

    fn unsupported(&self, entry: &spec::Part, content_type: &str) -> Option<Diagnostic> {
        let (os, at) = (self.target.os, entry.content_type.span);
        let error =
            |span, message: String| Diagnostic::error(Code::UNSUPPORTED_FEATURE, span, message);
        let after = entry.phase.filter(|phase| phase.value == Phase::After);
        if !self.target.format.runs_parts() {
            return None;
        }
        Some(if let Some(phase) = after.filter(|_| EARLY_TYPES.contains(&content_type)) {
            error(phase.span, format!("cloud-init runs a `{content_type}` part before the steps"))
                .help("remove `phase`, or make the part `text/x-shellscript`")
        } else if content_type.starts_with("text/x-shellscript-per-") && !os.has_cloud_init(22, 1) {
            error(
                at,
                format!("`{content_type}` needs cloud-init 22.1, which `{}` may lack", os.name),
            )
            .help("use `text/x-shellscript`, or `bootCommands` for every boot")
        } else if content_type == kind::UPSTART {
            let message = "no supported system runs upstart jobs, so this part has no effect";
            Diagnostic::warning(Code::UNSUPPORTED_FEATURE, at, message)
                .help("write a unit under `units`")
        } else if content_type.starts_with("multipart/") || content_type.contains("zip") {
            error(at, format!("a `{content_type}` part would hide its own parts from every check"))
                .help("list those parts one by one; `ucc import` does that for an archive")
        } else {
            return None;
        })
    }
}

/// The type without its parameters, in lower case.
fn media_type(content_type: &Text, cx: &mut Context) -> Option<Text> {
    let parsed = content_type.trim().parse::<mime::Mime>().ok().filter(|it| it.subtype() != "");
    require(
        parsed.is_some(),
        content_type,
        "is not a content type",
        "write it as in `text/cloud-config`",
        cx,
    );
    Some(content_type.span.with(parsed?.essence_str().to_ascii_lowercase()))
}

/// The diagnostic for a part whose first line does not fit its type.
fn mismatch(
    declared: &Text,
    effective: &str,
    rendered: &str,
    content: &Text,
) -> Option<Diagnostic> {
    let sniffed = kind::sniff(content);
    let error = |message: String| {
        Diagnostic::error(Code::CONTENT_TYPE_MISMATCH, content.span, message)
            .related(declared.span, "the type is given here")
    };
    let body = if effective == kind::JINJA {
        content.split_once('\n').unwrap_or_default().1
    } else {
        content
    };
    Some(if effective == kind::JINJA && !content.starts_with(kind::JINJA_HEADER) {
        error("cloud-init drops a template that lacks its header".into())
            .help(format!("make `{}` the very first line", kind::JINJA_HEADER))
    } else if effective == kind::JINJA && ![kind::SCRIPT, kind::CLOUD_CONFIG].contains(&rendered) {
        error("cloud-init drops a template that is neither cloud-config nor a script".into())
            .help("make `#cloud-config` or a `#!` line the second line")
    } else if rendered.starts_with(kind::SCRIPT) && !body.starts_with("#!") {
        error("this script does not start with `#!`, so it cannot be run".into())
            .help("make `#!/bin/bash` its very first line, with nothing before it")
    } else if [kind::SCRIPT, kind::BOOTHOOK, kind::PART_HANDLER].contains(&effective) {
        return None;
    } else if **declared == kind::SCRIPT && effective != kind::JINJA {
        let message = format!("by its first line, cloud-init takes this script for `{effective}`");
        Diagnostic::warning(Code::CONTENT_TYPE_MISMATCH, declared.span, message)
            .help(format!("say `type: {effective}`"))
    } else {
        let is_read = [kind::CLOUD_CONFIG, kind::ARCHIVE].contains(&effective);
        let other = sniffed.filter(|sniffed| is_read && *sniffed != effective)?;
        error(format!(
            "this part starts like `{other}`, but cloud-init would read it as `{effective}`"
        ))
        .help(format!("say `type: {other}`, or correct the first line"))
    })
}

/// The entries of an archive, as parts of their own. Left inside it, they would escape the
/// allow-list, and their lists would replace those of earlier parts.
fn unpack(archive: &Part, outer: &spec::Part, cx: &mut Context) -> Vec<spec::Part> {
    let file = cx.sources.embed(archive.content.span, &archive.content);
    let Some(list) = yaml::document(cx, file) else { return Vec::new() };
    let mut parts = Vec::new();
    for (index, node) in list.items().iter().enumerate() {
        let bare =
            node.spanned().map(|content| ArchiveEntry { content, ..ArchiveEntry::default() });
        let Some(entry) = bare.or_else(|| ArchiveEntry::read(node, cx)) else { continue };
        let sniffed = kind::sniff(&entry.content).unwrap_or(kind::CLOUD_CONFIG);
        let content_type = entry.content_type.unwrap_or(node.span.with(sniffed.to_owned()));
        let is_flat = !content_type.eq_ignore_ascii_case(kind::ARCHIVE);
        if require(
            is_flat,
            &content_type,
            "is not read inside an archive",
            "list its entries here",
            cx,
        ) {
            let default_name = node.span.with(format!("{}-{}", archive.name, index + 1));
            parts.push(spec::Part {
                name: entry.name.unwrap_or(default_name),
                content_type,
                content: Some(entry.content),
                phase: outer.phase,
                span: node.span,
                ..spec::Part::default()
            });
        }
    }
    parts
}
