//! Finds where a cloud-config breaks `schemas/cloud-config.json`.
//!
//! It knows the keywords of JSON Schema draft 4 that this one file uses, and a test fails if the
//! file gains another.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use serde_json::Value as Json;

use crate::base::pattern;
use crate::syntax::yaml::{Node, Value, typed};

pub(crate) static CLOUD_CONFIG: LazyLock<Json> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../schemas/cloud-config.json"))
        .expect("the built-in schema is JSON")
});

/// A value of the config.
#[derive(Clone)]
pub(super) struct Place<'a> {
    pub node: &'a Node,
    /// The keys that lead to it. An item of a list has the key "".
    pub keys: Vec<&'a str>,
    pub schema: &'static Json,
}

/// The keyword that a value breaks.
#[derive(Debug)]
pub(super) enum Violation {
    Type,
    Enum,
    AdditionalProperties,
    Required(&'static str),
    MinProperties,
    MinItems(u64),
    MaxItems(u64),
    UniqueItems,
    Pattern,
    Minimum,
    AnyOf,
}

pub(super) fn find(config: &Node) -> Vec<(Place<'_>, Violation)> {
    let mut found = Vec::new();
    walk(&Place { node: config, keys: Vec::new(), schema: &CLOUD_CONFIG }, &mut found);
    found
}

/// What `schema` refers to, or else itself.
pub(super) fn resolved(schema: &'static Json) -> &'static Json {
    let pointer = schema["$ref"].as_str().and_then(|it| it.strip_prefix('#'));
    pointer.and_then(|pointer| CLOUD_CONFIG.pointer(pointer)).unwrap_or(schema)
}

/// The schema of the value under `key`.
pub(super) fn property(schema: &'static Json, key: &str) -> &'static Json {
    let schema = resolved(schema);
    schema["properties"].get(key).unwrap_or(&schema["additionalProperties"])
}

/// The items of a keyword that takes a list, or its only value.
pub(super) fn values(keyword: &'static Json) -> &'static [Json] {
    match keyword {
        Json::Null => &[],
        Json::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

fn walk<'a>(place: &Place<'a>, found: &mut Vec<(Place<'a>, Violation)>) {
    let Place { node, schema, .. } = *place;
    found.extend(own_violations(place).into_iter().map(|it| (place.clone(), it)));

    let items = node.as_list().unwrap_or_default().iter().map(|it| ("", it, &schema["items"]));
    let entries = node.entries().iter();
    let entries = entries.map(|it| (it.key.as_str(), &it.value, property(schema, &it.key)));
    for (key, node, schema) in items.chain(entries) {
        if schema.is_object() {
            let keys = [&place.keys[..], &[key]].concat();
            walk(&Place { node, keys, schema: resolved(schema) }, found);
        }
    }
}

/// What the value itself breaks, whatever its children hold.
fn own_violations(place: &Place) -> Vec<Violation> {
    let Place { node, schema, .. } = *place;
    let mut broken = Vec::new();
    let mut require = |holds: bool, violation| broken.extend((!holds).then_some(violation));
    let limit = |keyword: &str| schema[keyword].as_u64();

    let mut scalar = None;
    let types: &[&str] = match &node.value {
        Value::List(items) => {
            let count = items.len() as u64;
            let (least, most) =
                (limit("minItems").unwrap_or(0), limit("maxItems").unwrap_or(count));
            require(count >= least, Violation::MinItems(least));
            require(count <= most, Violation::MaxItems(most));
            require(schema["uniqueItems"] != true || are_unique(items), Violation::UniqueItems);
            &["array"]
        }
        Value::Map(entries) => {
            let least = limit("minProperties").unwrap_or(0);
            require(entries.len() as u64 >= least, Violation::MinProperties);
            let are_known = entries.iter().all(|it| property(schema, &it.key) != false);
            require(are_known, Violation::AdditionalProperties);
            for key in values(&schema["required"]).iter().filter_map(Json::as_str) {
                require(node.entry(key).is_some(), Violation::Required(key));
            }
            &["object"]
        }
        Value::Scalar(..) | Value::Invalid => match scalar.insert(typed::to_json(node)) {
            Json::String(text) => {
                let matches = |source| pattern::built_in(source).is_match(text.as_bytes());
                require(schema["pattern"].as_str().is_none_or(matches), Violation::Pattern);
                &["string"]
            }
            Json::Number(number) => {
                require(number.as_f64() >= schema["minimum"].as_f64(), Violation::Minimum);
                if number.is_f64() { &["number"] } else { &["number", "integer"] }
            }
            Json::Bool(_) => &["boolean"],
            _ => &["null"],
        },
    };

    let mut any_of = |keyword: &str, violation, allows: &dyn Fn(&'static Json) -> bool| {
        let choices = values(&schema[keyword]);
        require(choices.is_empty() || choices.iter().any(allows), violation);
    };
    any_of("type", Violation::Type, &|name| types.iter().any(|it| name == it));
    any_of("enum", Violation::Enum, &|value| Some(value) == scalar.as_ref());
    any_of("anyOf", Violation::AnyOf, &|schema| {
        let mut found = Vec::new();
        walk(&Place { schema: resolved(schema), ..place.clone() }, &mut found);
        found.is_empty()
    });
    broken
}

fn are_unique(items: &[Node]) -> bool {
    let mut seen = BTreeSet::new();
    items.iter().map(typed::to_json).all(|mut item| {
        item.sort_all_objects();
        seen.insert(item.to_string())
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::base::source::Span;

    /// Keywords that describe, and those that `walk` applies.
    const KEYWORDS: &str = "$schema title description x-since x-deprecated x-replaced-in \
        definitions $ref type enum anyOf properties additionalProperties required minProperties \
        items minItems maxItems uniqueItems pattern minimum";

    /// Values of every type, on both sides of each limit and pattern of the schema.
    fn samples() -> Vec<Json> {
        let samples = json!([
            null, true, false, 0, -1, 7, 1.5, "", "text", "auto", "+5", "1.5G", "remove", "all",
            "RANDOM", "os\n", [], ["a"], ["a", "a"], ["a", "b"], ["a", "b", "c", "d", "e", "f", "g"],
            [{"a": 1, "b": 2}, {"b": 2, "a": 1}], [7, null, [], {}], {}, {"other": 7},
            {"name": "a"}, {"name": "a", "type": "RANDOM"}, {"name": "a", "type": "text"},
            {"name": "a", "password": "b"}, {"baseurl": "a"},
        ]);
        samples.as_array().unwrap().clone()
    }

    /// Each sample, at every place that `schema` describes.
    fn configs(schema: &'static Json) -> Vec<Json> {
        let mut all = samples();
        let schema = resolved(schema);
        let Some(keywords) = schema.as_object() else { return Vec::new() };
        for keyword in keywords.keys() {
            assert!(KEYWORDS.split_whitespace().any(|it| it == keyword), "`{keyword}` is ignored");
        }
        assert!(!schema["items"].is_array(), "a schema for each position is ignored");
        all.extend(values(&schema["anyOf"]).iter().flat_map(configs));
        all.extend(configs(&schema["items"]).into_iter().map(|it| json!([it])));
        all.extend(configs(&schema["additionalProperties"]).into_iter().map(|it| json!({"k": it})));
        for (key, schema) in schema["properties"].as_object().into_iter().flatten() {
            all.extend(configs(schema).into_iter().map(|it| json!({key: it})));
        }
        all
    }

    #[test]
    fn a_general_validator_finds_the_same_violations() {
        let validator = jsonschema::draft4::new(&CLOUD_CONFIG).unwrap();
        let configs = configs(&CLOUD_CONFIG);
        assert!(configs.len() > 10_000);
        for config in configs {
            let mut theirs: Vec<_> = validator
                .iter_errors(&config)
                .map(|it| {
                    let steps = it.instance_path().as_str().split('/').skip(1);
                    let keys = steps.map(|it| if it.parse::<u8>().is_ok() { "" } else { it });
                    (keys.collect::<Vec<_>>().join("/"), it.kind().keyword().to_lowercase())
                })
                .collect();
            let node = typed::from_json(&config, Span::NONE);
            let mut ours: Vec<_> = find(&node)
                .into_iter()
                .map(|(place, violation)| {
                    let name = format!("{violation:?}").to_lowercase();
                    (place.keys.join("/"), name.split('(').next().unwrap().to_owned())
                })
                .collect();
            theirs.sort();
            ours.sort();
            assert_eq!(ours, theirs, "{config}");
        }
    }
}
