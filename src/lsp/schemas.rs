//! What may stand at the cursor, by the JSON Schema of the document's language.

use serde_json::Value as Json;

use super::cursor::{Cursor, Place};
use super::includes::Relatives;
use crate::frontend;
use crate::syntax::yaml::Node;

/// A key or a value that the schema names.
pub(super) struct Word {
    pub text: String,
    pub is_key: bool,
    /// In Markdown. It may be empty.
    pub about: String,
}

/// The words that may stand at `cursor`.
pub(super) fn words(cursor: &Cursor, relatives: &Relatives) -> Vec<Word> {
    let included = cursor.included_file().and_then(|name| {
        let file = relatives.files.get(&relatives.locate(cursor.document, name)?)?;
        Some(frontend::schema::parameters(&file.tree))
    });
    let root = cursor.language.schema();
    let mut schemas = vec![root];
    for step in &cursor.path {
        let inner = alternatives(&schemas, &step.node, root).into_iter().filter_map(|it| {
            let Some(key) = &step.key else { return it.get("items") };
            it["properties"].get(key).or(it.get("additionalProperties"))
        });
        schemas = inner.collect();
        schemas.extend(included.iter().filter(|_| step.key.as_deref() == Some("with")));
    }
    let nothing = Node::null(Default::default());
    let (map, may_be_value) = match &cursor.place {
        Place::Key { map, has_colon } => (Some(map), !has_colon && map.entries().len() == 1),
        _ => (None, true),
    };
    let mut words: Vec<Word> = Vec::new();
    for schema in alternatives(&schemas, map.unwrap_or(&nothing), root) {
        let properties = schema["properties"].as_object().filter(|_| map.is_some());
        let keys = properties.into_iter().flatten().map(|(key, property)| {
            let about = describe(&alternatives(&[property], &nothing, root));
            Word { text: key.clone(), is_key: true, about }
        });
        for word in keys.chain(values(schema).filter(|_| may_be_value)) {
            match words.iter_mut().find(|it| it.text == word.text) {
                Some(known) if known.about.is_empty() => *known = word,
                Some(_) => {}
                None => words.push(word),
            }
        }
    }
    words
}

/// `schemas`, and all that they bring in for `node` through references and combinations.
fn alternatives<'a>(schemas: &[&'a Json], node: &Node, root: &'a Json) -> Vec<&'a Json> {
    let mut all = schemas.to_vec();
    let mut next = 0;
    while let Some(&schema) = all.get(next) {
        let named = schema["$ref"].as_str().and_then(|it| root.pointer(it.strip_prefix('#')?));
        let listed = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|it| schema[it].as_array());
        let branch = schema.get(if holds(&schema["if"], node) { "then" } else { "else" });
        for inner in named.into_iter().chain(listed.flatten()).chain(branch) {
            if !all.iter().any(|known| std::ptr::eq(*known, inner)) {
                all.push(inner);
            }
        }
        next += 1;
    }
    all
}

/// Whether `condition` asks for certain values of keys, and `node` has them.
fn holds(condition: &Json, node: &Node) -> bool {
    let has = |(key, schema): (&String, &Json)| {
        node.get(key).and_then(Node::as_str).is_some_and(|value| schema["const"] == value)
    };
    condition["properties"].as_object().is_some_and(|keys| keys.iter().all(has))
}

fn values(schema: &Json) -> impl Iterator<Item = Word> {
    let kinds = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), |it| it);
    // A type that takes numbers as well stands for any scalar, so `true` is not worth offering.
    let is_boolean = kinds.contains(&"boolean".into()) && !kinds.contains(&"number".into());
    let booleans = ["true", "false"].into_iter().filter(move |_| is_boolean).map(|it| (it, ""));
    let listed = schema["enum"].as_array().into_iter().flatten().enumerate();
    let listed = listed.filter_map(|(index, value)| {
        Some((value.as_str()?, schema["enumDescriptions"][index].as_str().unwrap_or_default()))
    });
    listed.chain(booleans).map(|(text, about)| Word {
        text: text.into(),
        is_key: false,
        about: about.into(),
    })
}

/// What the schemas of one key say of it.
pub(super) fn describe(schemas: &[&Json]) -> String {
    let first = |keyword: &str| schemas.iter().find_map(|it| it.get(keyword));
    let text = |keyword: &str| first(keyword).and_then(Json::as_str);
    let paragraphs = [
        text("description").map(str::to_owned),
        first("default").map(|value| format!("Default: `{value}`")),
        text("x-since").map(|release| format!("Since cloud-init {release}.")),
        text("x-deprecated").map(|instead| format!("Deprecated: {instead}")),
    ];
    Vec::from_iter(paragraphs.into_iter().flatten()).join("\n\n")
}
