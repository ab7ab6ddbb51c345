//! What cloud-init's handlers make of the parts: one cloud-config, and scripts in their order.

use std::collections::BTreeMap;

use super::reader::{Reader, first_line};
use super::{Loss, LossKind, Part, Run, document, merge, patch, template};
use crate::consumer::content_type::{
    self, BOOTHOOK, CLOUD_CONFIG, EKS_NODE, INCLUDE, INCLUDE_ONCE, JINJA, JSON_PATCH, PART_HANDLER,
    PER_BOOT, PER_INSTANCE, PER_ONCE, SCRIPT, file_name,
};
use crate::model::machine::{self, PartConfig, Phase};
use crate::syntax::yaml::Node;

/// The key of the commands, and the name of the script that cloud-init makes of them.
pub(crate) const RUNCMD: &str = "runcmd";

/// The stages of scripts, in their order. Within one, scripts run by name.
const STAGES: [(&str, &str); 4] = [
    (PER_ONCE, "per-once"),
    (PER_BOOT, "per-boot"),
    (PER_INSTANCE, "per-instance"),
    (SCRIPT, "script"),
];

/// Types that are acted on, by cloud-init or by an agent beside it, and that ucc only shows.
const OTHER_TYPES: [&str; 5] = [BOOTHOOK, INCLUDE, INCLUDE_ONCE, PART_HANDLER, EKS_NODE];

/// The type of the handler that `part` ends up with, once a template is rendered.
pub(super) fn handler(part: &Part) -> &str {
    let rendered = || content_type::sniff(content_type::template_body(&part.text)?);
    let is_template = part.content_type == JINJA;
    is_template.then(rendered).flatten().unwrap_or(&part.content_type)
}

/// The document of a cloud-config part. The inner `None` stands for a part that has no readable
/// one, and the outer for an error that has been reported.
pub(super) fn config_of(part: &Part, reader: &mut Reader) -> Option<Option<Node>> {
    match (handler(part), part.content_type.as_str()) {
        (CLOUD_CONFIG, JINJA) => template::parse(&part.text, reader),
        (CLOUD_CONFIG, _) => document::load(&part.text, &format!("part `{}`", part.name), reader),
        _ => Some(None),
    }
}

/// Parses the cloud-config parts and merges them. Without any, there is no config.
pub(super) fn merge_all(parts: &mut [Part], reader: &mut Reader) -> Option<Option<Node>> {
    let mut merged: Option<Node> = None;
    let has_part_handler = parts.iter().any(|part| part.content_type == PART_HANDLER);
    for part in parts.iter_mut().filter(|part| !part.is_dropped) {
        let subject = format!("part `{}`", part.name);
        let start = first_line(&part.text, part.text.span);
        let empty = || Node::empty_map(part.text.span);
        let (error, help) = match handler(part) {
            CLOUD_CONFIG => {
                let Some(config) = config_of(part, reader)? else {
                    part.is_dropped = part.content_type != JINJA;
                    continue;
                };
                if config.as_map().is_none() {
                    (config.span.with(format!("it is {}", config.kind())), "write it as a map")
                } else {
                    let outcome =
                        merge::merge(merged.get_or_insert_with(empty), config.clone(), part);
                    part.config = Some(config);
                    let Err(error) = outcome.map(|losses| reader.losses.extend(losses)) else {
                        continue;
                    };
                    (error, "use a rule such as `list(append)+dict(no_replace,recurse_list)+str()`")
                }
            }
            JSON_PATCH => {
                let (config, errors) = (merged.get_or_insert_with(empty), reader.cx.errors());
                if let Some(patched) = patch::apply(config, &part.text, start, reader) {
                    reader.charge(&patched)?;
                    *config = patched;
                    continue;
                }
                (reader.cx.errors() == errors).then_some(())?;
                let error = "it is not a JSON Patch that fits the parts before it";
                (start.with(error.into()), "check its syntax, and each `path` in it")
            }
            // The first line of this template comes from a tag, so its type is unknown.
            JINJA
                if content_type::template_body(&part.text)
                    .is_some_and(|body| body.starts_with('{')) =>
            {
                continue;
            }
            JINJA => (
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
                    let help = "give it a type such as `text/cloud-config` or `text/x-shellscript`";
                    reader.lose(LossKind::Dropped, span, message, help);
                    part.is_dropped = true;
                }
                continue;
            }
        };
        part.is_dropped = true;
        reader.lose(
            LossKind::Dropped,
            error.span,
            format!("cloud-init drops {subject}: {error}"),
            help,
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
        let scripts = of_type(content_type).map(|part| part.name.span.with(file_name(&part.name)));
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

/// The parts that are neither dropped nor merged, as a machine holds them: scripts in the order
/// in which they run, and in the phase that their names give them beside `runcmd`.
pub(super) fn unmerged(parts: &[Part], has_runcmd: bool) -> Vec<machine::Part> {
    let is_unmerged =
        |part: &&Part| !part.is_dropped && part.config.is_none() && part.content_type != JSON_PATCH;
    let mut kept = BTreeMap::new();
    for (at, part) in parts.iter().filter(is_unmerged).enumerate() {
        let stage = STAGES.iter().position(|(content_type, _)| *content_type == handler(part));
        let name = file_name(&part.name);
        let is_after = has_runcmd && handler(part) == SCRIPT && name.as_str() > RUNCMD;
        let phase = if is_after { Phase::After } else { Phase::Before };
        let place = stage.map_or((None, String::new(), at), |stage| (Some(stage), name, 0));
        kept.insert(place, whole(part, phase));
    }
    kept.into_values().collect()
}

/// `part`, unmerged, as a machine holds it.
pub(crate) fn whole(part: &Part, phase: Phase) -> machine::Part {
    let content_type = part.type_span().with(part.content_type.clone());
    let config = part_config(part, part.config.clone());
    machine::Part {
        name: part.name.clone(),
        content_type,
        content: part.text.clone(),
        phase,
        config,
    }
}

/// The `exact` config of `part`, or else the outline of a template that has none.
pub(super) fn part_config(part: &Part, exact: Option<Node>) -> PartConfig {
    let is_template = part.content_type == JINJA && handler(part) == CLOUD_CONFIG;
    let outline = || template::outline(is_template.then_some(&part.text)?).map(PartConfig::Outline);
    exact.map(PartConfig::Exact).or_else(outline).unwrap_or_default()
}
