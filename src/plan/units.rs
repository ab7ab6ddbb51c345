//! systemd units.

use std::collections::BTreeMap;

use super::{content, duplicate_name, is_word, require};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::model::machine::{Dropin, IGNITION_LINE, UNIT_SUFFIXES, Unit};
use crate::model::spec::{self, Spec};
use crate::model::target::Target;
use crate::syntax::schema::Text;

const LONGEST_NAME: usize = 255;
/// The root file system and the root slice, which are always active. `systemctl` would read these
/// names as options, and no other may start with `-`.
const ROOT_UNITS: [&str; 2] = ["-.mount", "-.slice"];

pub(super) fn units(spec: &Spec, target: &Target, cx: &mut Context) -> Vec<Unit> {
    let mut units: Vec<Unit> = Vec::new();
    let mut positions = BTreeMap::new();
    for entry in &spec.units {
        let unit = unit(entry, target, cx);
        let position = *positions.entry(entry.name.as_str()).or_insert(units.len());
        match units.get_mut(position) {
            None => units.push(unit),
            Some(first) if extends(first, &unit, cx) => {
                first.enabled = unit.enabled.or(first.enabled);
                first.mask = unit.mask.or(first.mask);
                first.content = unit.content.or(first.content.take());
                first.dropins.extend(unit.dropins);
            }
            Some(first) => cx.report(duplicate_name("unit", &first.name, &unit.name)),
        }
    }
    units
}

/// Whether `again` is merged into `first`. A spec may add to a unit that a snippet sets up, without
/// knowing of the snippet's entry.
fn extends(first: &Unit, again: &Unit, cx: &Context) -> bool {
    let is_in_snippet = |unit: &Unit| cx.sources.is_built_in(unit.name.span);
    let clashes = first.content.is_some() && again.content.is_some()
        || first.is_masked()
        || again.is_masked();
    (is_in_snippet(first) || is_in_snippet(again)) && !clashes
}

/// Reports `name` unless it is a valid unit name.
pub(super) fn require_name(name: &Text, cx: &mut Context) {
    if ROOT_UNITS.contains(&name.as_str()) {
        return;
    }
    let (stem, suffix) = name.rsplit_once('.').unwrap_or((name, ""));
    let has_valid_stem = is_word(stem, r":_.\@-") && name.len() <= LONGEST_NAME;
    let help = match has_valid_stem {
        true => format!("end it with its kind, as in `{name}.service`"),
        false => "use letters, digits and `:_.@-`, as `systemd-escape` does".to_owned(),
    };
    require(
        has_valid_stem && UNIT_SUFFIXES.contains(&suffix),
        name,
        "is not a unit's name",
        &help,
        cx,
    );
}

fn unit(entry: &spec::Unit, target: &Target, cx: &mut Context) -> Unit {
    require_name(&entry.name, cx);
    let has_state = entry.enabled.is_some() || entry.mask.is_some();
    if has_state && ROOT_UNITS.contains(&entry.name.as_str()) {
        let help = "remove `enabled` and `mask`: it takes only content and drop-ins";
        require(false, &entry.name, "is always active", help, cx);
    }
    let (inline, from) = (entry.content.as_ref(), entry.content_from.as_ref());
    let has_content = inline.is_some() || from.is_some();
    let mask = entry.mask.filter(|mask| mask.value);
    if let Some(mask) = mask.filter(|_| has_content || entry.enabled == Some(true)) {
        let message = "a masked unit can neither have content nor be enabled";
        let error = Diagnostic::error(Code::CONFLICTING_KEYS, mask.span, message);
        cx.report(error.help("remove `mask`, or remove `content` and `enabled`"));
    }
    let mut unit = Unit {
        name: entry.name.clone(),
        enabled: entry.enabled.filter(|_| mask.is_none()),
        mask: entry.mask.map(|mask| mask.value).filter(|mask| *mask || target.revision > 1),
        content: has_content.then(|| content::text(inline, from, entry.span, cx)).flatten(),
        dropins: entry.dropins.iter().filter_map(|entry| dropin(entry, cx)).collect(),
    };
    if let Some(empty) = unit.content.take_if(|content| content.is_empty()) {
        let message = "systemd takes an empty unit file for a mask, and Ignition writes none";
        let error = Diagnostic::error(Code::INVALID_VALUE, empty.span.or(entry.span), message);
        cx.report(error.help("remove `content`, or say `mask: true`"));
    }
    for text in unit.content.iter().chain(unit.dropins.iter().map(|dropin| &dropin.content)) {
        if target.format.needs_ignition() && text.lines().any(|line| line.len() >= IGNITION_LINE) {
            let message = "Ignition refuses a unit with a line of 2,048 bytes or more";
            let error = Diagnostic::error(Code::UNSUPPORTED_FEATURE, text.span, message);
            cx.report(error.help("move the long command into a script under `files`"));
        }
    }
    unit
}

fn dropin(entry: &spec::Dropin, cx: &mut Context) -> Option<Dropin> {
    let name = &entry.name;
    let is_valid = name.ends_with(".conf")
        && name.len() <= LONGEST_NAME
        && !name.starts_with('.')
        && !name.contains(|c: char| c == '/' || c.is_control());
    let help = "give a file name that ends in `.conf`: systemd reads no other";
    require(is_valid, name, "is not a drop-in's name", help, cx);
    if entry.damaged && entry.content.is_none() {
        return None;
    }
    let content =
        content::text(entry.content.as_ref(), entry.content_from.as_ref(), entry.span, cx)?;
    Some(Dropin { name: name.clone(), content })
}
