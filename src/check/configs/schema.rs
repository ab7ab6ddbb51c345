//! Says what a cloud-config's departures from its schema mean at boot.

use serde_json::{Map, Value as Json};

use super::violations::{self, CLOUD_CONFIG, Place, Violation, property, resolved, values};
use crate::base::diagnostic::{Code, Diagnostic, Severity, nearest, quoted_list};
use crate::base::limits;
use crate::check::excerpt::has_placeholder;
use crate::model::target::{System, Version};
use crate::syntax::yaml::{Node, Value, typed};

/// Modules that fail on a value of the wrong shape. Most others tolerate it, or ucc does not know.
const STRICT_MODULES: [&str; 5] = ["runcmd", "bootcmd", "write_files", "mounts", "power_state"];

/// Top-level keys that the schema lacks, each with its reader.
const OTHER_READERS: [(&str, &str); 3] = [
    ("coreos", "Flatcar's coreos-cloudinit"),
    ("flatcar", "Flatcar's coreos-cloudinit"),
    ("rpi", "a later cloud-init"),
];

pub(crate) fn is_top_level_key(key: &str) -> bool {
    CLOUD_CONFIG["properties"].get(key).is_some()
}

pub(super) fn check(config: &Node, os: Option<&System>) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for (place, violation) in violations::find(config) {
        if has_placeholder(place.node.as_str().unwrap_or_default()) {
            continue;
        }
        match violation {
            Violation::AdditionalProperties => findings.extend(unknown_keys(&place)),
            Violation::Required(key) => findings.extend(missing_key(&place, key)),
            Violation::Type => findings.extend(wrong_type(&place)),
            Violation::Enum => findings.push(unknown_value(&place)),
            other => findings.extend(invalid_value(&place, other)),
        }
    }
    check_versions(config, &CLOUD_CONFIG, os, &mut findings);
    findings
}

fn is_in_strict_module(place: &Place) -> bool {
    place.keys.first().is_none_or(|key| STRICT_MODULES.contains(key))
}

fn severity(fails: bool) -> Severity {
    if fails { Severity::Error } else { Severity::Warning }
}

fn known_keys(schema: &Json) -> impl Iterator<Item = &str> {
    schema["properties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str)
}

fn unknown_keys(place: &Place) -> Vec<Diagnostic> {
    let Place { node, keys, schema } = place;
    let written = node.entries().iter().map(|it| &it.key);
    let unknown = written.filter(|key| property(schema, key) == false && !has_placeholder(key));
    let mut findings = Vec::new();
    for key in unknown.take(limits::DIAGNOSTICS + 1) {
        let other = OTHER_READERS.iter().find(|it| keys.is_empty() && it.0 == **key);
        if let Some((_, reader)) = other {
            let message = format!("`{key}` is for {reader}, and is not checked");
            let note = Diagnostic::new(Severity::Note, Code::NOT_CHECKED, key.span, message);
            findings.push(note.help("cloud-init 25.1 ignores it"));
            continue;
        }
        // A key far from every known one may be for a module that the image adds.
        let near = nearest(key, known_keys(schema));
        let is_mistake = near.is_some() || is_in_strict_module(place) && !keys.is_empty();
        let message = format!("cloud-init ignores the unknown key `{key}`");
        let finding = Diagnostic::new(severity(is_mistake), Code::UNKNOWN_KEY, key.span, message);
        findings.push(match near.is_none() && known_keys(schema).count() > 16 {
            true => finding.help("check its spelling and its indentation"),
            false => finding.suggest(key, known_keys(schema)),
        });
    }
    findings
}

/// Nothing if the key is only misspelt, which is reported as an unknown key.
fn missing_key(place: &Place, key: &str) -> Option<Diagnostic> {
    if place.node.entries().iter().any(|it| nearest(&it.key, [key]).is_some()) {
        return None;
    }
    let (severity, message) = (severity(is_in_strict_module(place)), format!("`{key}` is missing"));
    let finding = Diagnostic::new(severity, Code::MISSING_KEY, place.node.span, message);
    Some(finding.help(format!("add `{key}: ...`, or remove a `-` that starts a new entry")))
}

fn unknown_value(place: &Place) -> Diagnostic {
    let written = place.node.as_str().unwrap_or_default();
    let choices = values(&place.schema["enum"]).iter();
    let words: Vec<_> = choices.map(|it| it.to_string().replace('"', "")).collect();
    let fails = is_in_strict_module(place) && !words.contains(&written.to_lowercase());
    let message = format!("unknown value `{written}`");
    Diagnostic::new(severity(fails), Code::INVALID_VALUE, place.node.span, message)
        .suggest(written, words.iter().map(String::as_str))
}

fn invalid_value(Place { node, keys, schema }: &Place, violation: Violation) -> Option<Diagnostic> {
    let (message, help) = match violation {
        // An entry without a name changes the default user.
        Violation::AnyOf if keys[..] == ["user"] => return None,
        Violation::AnyOf if keys[..] == ["users", ""] => {
            let message = "this entry has no `name`, so it changes the default user";
            let note = Diagnostic::new(Severity::Note, Code::MISSING_KEY, node.span, message);
            return Some(note.help("if it belongs to the user above, remove its `-`"));
        }
        Violation::MinItems(1) | Violation::MinProperties => {
            ("this is empty".into(), "remove the key")
        }
        Violation::MinItems(limit) => {
            (format!("this needs {limit} entries"), "add the missing ones")
        }
        Violation::MaxItems(limit) => {
            (format!("this takes at most {limit} entries"), "remove the others")
        }
        Violation::UniqueItems => ("an entry appears twice here".into(), "remove one"),
        _ => (
            "this value is not valid here".into(),
            schema["description"].as_str().unwrap_or("check its form"),
        ),
    };
    Some(Diagnostic::warning(Code::INVALID_VALUE, node.span, message).help(help))
}

fn wrong_type(place: &Place) -> Option<Diagnostic> {
    let (Place { node, keys, schema }, is_strict) = (place, is_in_strict_module(place));
    let json = typed::to_json(node);
    let is_scalar = matches!(node.value, Value::Scalar(..));
    match keys[..] {
        // cloud-init's own schema refuses these, but they work, and other checks see to them.
        ["write_files", "", "permissions"] | ["runcmd" | "bootcmd", "", ""] if is_scalar => {
            return None;
        }
        ["mounts", "", ""] if json.is_number() => return None,
        ["runcmd" | "bootcmd", "", ..] if !node.is_null() => {
            let message = format!(
                "YAML reads {} here, so cloud-init runs nothing of `{}`",
                kind(&json),
                keys[0]
            );
            let error = Diagnostic::error(Code::COMMAND_NOT_TEXT, node.span, message);
            return Some(error.help("put the whole command in quotes"));
        }
        _ => {}
    }
    let wanted: Vec<_> = values(&schema["type"])
        .iter()
        .filter_map(Json::as_str)
        .filter(|it| *it != "null")
        .map(type_name)
        .collect();
    let wants_scalar = wanted.iter().any(|it| !["a list", "a map"].contains(it));
    // Python takes most scalars for one another, and many modules take one value for a list.
    let is_coerced = is_scalar
        && (wants_scalar && keys.last() != Some(&"content")
            || !is_strict && wanted.contains(&"a list"));
    let fails = !node.is_null() && !is_coerced && (is_strict || !wants_scalar && is_scalar);
    let help = match wanted.first().copied().unwrap_or_default() {
        _ if node.is_null() => "give it a value, or remove it".into(),
        "text" => "put the value in quotes".into(),
        "a list" => "start each entry with `- `".into(),
        "a map" => {
            format!(
                "write keys and values, without `-`: {}",
                quoted_list(known_keys(schema).take(3))
            )
        }
        other => format!("write {other}, without quotes"),
    };
    let message = format!("expected {}, found {}", wanted.join(" or "), kind(&json));
    Some(
        Diagnostic::new(severity(fails), Code::WRONG_TYPE, node.span, message)
            .help(help.trim_end_matches([':', ' '])),
    )
}

/// Finds the keys that are deprecated, or newer than the oldest cloud-init of `os`.
fn check_versions(
    node: &Node,
    schema: &'static Json,
    os: Option<&System>,
    findings: &mut Vec<Diagnostic>,
) {
    if !schema.is_object() {
        return;
    }
    for item in node.as_list().unwrap_or_default() {
        check_versions(item, &resolved(schema)["items"], os, findings);
    }
    for entry in node.entries() {
        let (key, own) = (&entry.key, property(schema, &entry.key));
        let oldest = os.and_then(|os| Some((&os.name, os.cloud_init?)));
        let needs = |mark: &str| {
            let version = Version::parse(own[mark].as_str()?)?;
            oldest.filter(|(_, oldest)| *oldest < version).map(|(os, oldest)| (version, os, oldest))
        };
        if let Some((version, os, oldest)) = needs("x-since") {
            let message =
                format!("`{key}` needs cloud-init {version}, and `{os}` may have {oldest}");
            let warning = Diagnostic::warning(Code::NEWER_CLOUD_INIT, key.span, message);
            findings
                .push(warning.help("do without it, or allow this if your image has been updated"));
        } else if let Some(help) =
            own["x-deprecated"].as_str().filter(|_| needs("x-replaced-in").is_none())
        {
            let message = format!("`{key}` is deprecated");
            findings.push(Diagnostic::warning(Code::DEPRECATED_KEY, key.span, message).help(help));
        }
        check_versions(&entry.value, own, os, findings);
    }
}

fn type_name(name: &str) -> &'static str {
    match name {
        "array" => "a list",
        "object" => "a map",
        "boolean" => "a boolean",
        "integer" | "number" => "a number",
        _ => "text",
    }
}

fn kind(json: &Json) -> &'static str {
    match json {
        Json::Null => "nothing",
        Json::Bool(_) => "a boolean",
        Json::Number(_) => "a number",
        Json::String(_) => "text",
        Json::Array(_) => "a list",
        Json::Object(_) => "a map",
    }
}
