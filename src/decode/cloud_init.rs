//! What cloud-init's handlers make of the parts: one cloud-config, and scripts in their order.

use std::collections::BTreeMap;

use super::content_type;
use super::reader::{Reader, first_line};
use super::{Loss, LossKind, Part, Run, document, merge, patch, template};
use crate::machine::{self, Phase};
use crate::yaml::Node;

pub(super) const CLOUD_CONFIG: &str = "text/cloud-config";
pub(super) const SCRIPT: &str = "text/x-shellscript";
pub(super) const TEMPLATE: &str = "text/jinja2";
const PATCH: &str = "text/cloud-config-jsonp";
const BOOTHOOK: &str = "text/cloud-boothook";
/// The name under which `runcmd` is sorted among the scripts.
const RUNCMD: &str = "runcmd";

/// The stages of scripts, in their order. Within one, scripts run by name.
const STAGES: [(&str, &str); 4] = [
    ("text/x-shellscript-per-once", "per-once"),
    ("text/x-shellscript-per-boot", "per-boot"),
    ("text/x-shellscript-per-instance", "per-instance"),
    (SCRIPT, "script"),
];

/// Types that are acted on, by cloud-init or by an agent beside it, and that ucc only shows.
const OTHER_TYPES: [&str; 5] = [
    BOOTHOOK,
    "text/x-include-url",
    "text/x-include-once-url",
    "text/part-handler",
    "application/node.eks.aws",
];

/// The type of the handler that `part` ends up with, once a template is rendered.
pub(super) fn handler(part: &Part) -> &str {
    let rendered = || content_type::sniff(template::body(&part.text)?);
    let is_template = part.content_type == TEMPLATE;
    is_template.then(rendered).flatten().unwrap_or(&part.content_type)
}

/// Parses the cloud-config parts and merges them. Without any, there is no config.
pub(super) fn merge_all(parts: &mut [Part], reader: &mut Reader) -> Option<Option<Node>> {
    let mut merged: Option<Node> = None;
    let has_part_handler = parts.iter().any(|part| part.content_type == "text/part-handler");
    for part in parts.iter_mut().filter(|part| !part.is_dropped) {
        let subject = format!("part `{}`", part.name);
        let start = first_line(&part.text, part.text.span);
        let empty = || Node::map::<String>([], part.text.span);
        let (fault, cure) = match handler(part) {
            CLOUD_CONFIG => {
                let config = match part.content_type == TEMPLATE {
                    true => template::parse(&part.text, reader)?,
                    false => document::load(&part.text, &subject, reader)?,
                };
                let Some(config) = config else {
                    part.is_dropped = part.content_type != TEMPLATE;
                    continue;
                };
                if config.as_map().is_none() {
                    (config.span.with(format!("it is {}", config.kind())), "write it as a map")
                } else {
                    let outcome =
                        merge::merge(merged.get_or_insert_with(empty), config.clone(), part);
                    part.config = Some(config);
                    let Err(fault) = outcome.map(|losses| reader.losses.extend(losses)) else {
                        continue;
                    };
                    (fault, "use a rule such as `list(append)+dict(no_replace,recurse_list)+str()`")
                }
            }
            PATCH => {
                let (config, errors) = (merged.get_or_insert_with(empty), reader.cx.errors());
                if let Some(patched) = patch::apply(config, &part.text, start, reader) {
                    reader.pay_for(&patched)?;
                    *config = patched;
                    continue;
                }
                (reader.cx.errors() == errors).then_some(())?;
                let fault = "it is not a JSON Patch that fits the parts before it";
                (start.with(fault.into()), "check its syntax, and each `path` in it")
            }
            // What a template starts with may be up to a tag.
            TEMPLATE if template::body(&part.text).is_some_and(|body| body.starts_with('{')) => {
                continue;
            }
            TEMPLATE => (
                start.with("it is not a template of a cloud-config or a script".into()),
                "start it with `## template: jinja`, and then `#cloud-config` or `#!`",
            ),
            other => {
                let is_known =
                    STAGES.iter().any(|it| it.0 == other) || OTHER_TYPES.contains(&other);
                if !is_known && !has_part_handler && !part.text.is_empty() {
                    let span = part.declared_type.as_ref().map_or(start, |declared| declared.span);
                    let message =
                        format!("cloud-init skips {subject}: it has no use for `{other}`");
                    let cure = "give it a type such as `text/cloud-config` or `text/x-shellscript`";
                    reader.lose(LossKind::Dropped, span, message, cure);
                }
                continue;
            }
        };
        part.is_dropped = true;
        reader.lose(
            LossKind::Dropped,
            fault.span,
            format!("cloud-init drops {subject}: {fault}"),
            cure,
        );
    }
    Some(merged)
}

/// What runs, in its order. Of two scripts with one name, only the later is left.
pub(super) fn run_order(parts: &[Part], config: Option<&Node>, losses: &mut Vec<Loss>) -> Vec<Run> {
    let of_type = |name: &'static str| {
        parts.iter().filter(move |part| !part.is_dropped && handler(part) == name)
    };
    let commands = |key: &str| {
        config?.entry(key).filter(|it| super::cloud_config::commands(&it.value).is_ok())
    };
    let run = |stage, name: &str| Run { stage, name: name.to_owned() };
    let mut order: Vec<Run> = of_type(BOOTHOOK).map(|part| run("boothook", &part.name)).collect();
    order.extend(commands("bootcmd").map(|_| run("bootcmd", "bootcmd")));
    for (content_type, stage) in STAGES {
        let scripts =
            of_type(content_type).map(|part| part.name.span.with(script_name(&part.name)));
        let runcmd = commands(RUNCMD).filter(|_| content_type == SCRIPT);
        let mut by_name = BTreeMap::new();
        for script in scripts.chain(runcmd.map(|entry| entry.key.clone())) {
            if let Some(earlier) = by_name.insert(script.value.clone(), script.span) {
                let message =
                    format!("two scripts are saved as `{script}`, so only the later runs");
                let loss = Loss::new(LossKind::Overwritten, earlier, message, "rename one of them");
                losses.push(Loss { winner: Some(script.span), ..loss });
            }
        }
        order.extend(by_name.keys().map(|name| run(stage, name)));
    }
    order
}

/// The name of the file in which cloud-init keeps a script.
pub(crate) fn script_name(name: &str) -> String {
    let is_kept = |c: &char| c.is_ascii_alphanumeric() || "_-.()".contains(*c);
    name.replace('/', "_").chars().filter(is_kept).collect()
}

/// `part` as a machine holds it, unless it is dropped or has gone into the merged cloud-config.
pub(super) fn unmerged(part: &Part) -> Option<machine::Part> {
    (!part.is_dropped && part.config.is_none() && part.content_type != PATCH).then(|| whole(part))
}

pub(super) fn whole(part: &Part) -> machine::Part {
    let is_after = handler(part) == SCRIPT && script_name(&part.name).as_str() > RUNCMD;
    let type_span = part.declared_type.as_ref().map_or(part.name.span, |declared| declared.span);
    machine::Part {
        name: part.name.clone(),
        content_type: type_span.with(part.content_type.clone()),
        content: part.text.clone(),
        phase: if is_after { Phase::After } else { Phase::Before },
    }
}
