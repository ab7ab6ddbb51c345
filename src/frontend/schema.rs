//! The JSON Schema of a spec: its keys, with kubeadm's blocks, snippets, systems and providers.

use serde_json::{Map, Value as Json, json};

use super::expand::type_of;
use crate::base::context::Context;
use crate::base::diagnostic::{grouped, quoted_list};
use crate::base::source::FileId;
use crate::kubernetes::{catalog, kubeadm};
use crate::model::spec::{Spec, Variable, VariableType};
use crate::model::target::{Provider, REVISION, System};
use crate::syntax::schema::{FromYaml, Named, forms};
use crate::syntax::yaml::{self, Node, typed};

/// What `ucc schema` prints.
pub(crate) fn of_spec() -> Json {
    let mut schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "ucc spec",
        "description": "One machine, which ucc compiles to user-data.",
        "type": ["object", "null"],
    });
    let mut body = Spec::schema();
    for key in ["properties", "patternProperties", "additionalProperties"] {
        schema[key] = body[key].take();
    }
    for (key, block) in kubeadm::block_schemas() {
        schema["properties"][&key]["allOf"] = json!([{"$ref": format!("#/definitions/{key}")}]);
        schema["definitions"][key] = block;
    }
    add_snippets(&mut schema["properties"]["include"]["items"]["anyOf"][1]);
    describe_words(&mut schema["properties"]["os"], describe_system);
    describe_words(&mut schema["properties"]["provider"], describe_provider);
    check_lone_items(&mut schema, "#");

    // `os` must be a built-in system, unless the spec or an included file may name a catalog.
    let file = json!({"anyOf": [{"type": "string"}, {"type": "object", "required": ["file"]}]});
    let files = json!({"anyOf": [file, {"type": "array", "contains": file}]});
    let includes_file = json!({"required": ["include"], "properties": {"include": files}});
    schema["if"] = json!({"anyOf": [{"required": ["catalog"]}, includes_file]});
    schema["else"] = json!({"properties": {"os": forms::or_nothing(<&System>::schema())}});
    schema
}

/// Gives `include`, the schema of one entry, the names of the snippets and their parameters.
fn add_snippets(include: &mut Json) {
    let names = catalog::snippet_names();
    let text = |name: &str| catalog::snippet(name, REVISION).unwrap_or_default();
    let description = include["properties"]["snippet"]["description"].take();
    let mut snippet = forms::or_nothing(forms::or_expression(json!({"enum": names})));
    snippet["description"] = description;
    describe_words(&mut snippet, |name| {
        let comment = text(name).lines().map_while(|line| line.strip_prefix("# "));
        Some(Vec::from_iter(comment).join(" "))
    });
    include["properties"]["snippet"] = snippet;

    let case = |name: &str| {
        let tree = yaml::parse(text(name), FileId::NONE).unwrap_or_default().documents;
        json!({
            "if": {"required": ["snippet"], "properties": {"snippet": {"const": name}}},
            "then": {"properties": {"with": tree.first().map(parameters)}},
        })
    };
    include["allOf"] = names.into_iter().map(case).collect();
}

/// The schema of `with` in an entry that includes `tree`. No key is required, since the values of
/// several entries are merged.
pub(crate) fn parameters(tree: &Node) -> Json {
    let declared = variables(tree).0;
    let public = declared.iter().filter(|(name, _)| !name.starts_with('_'));
    let properties: Map<_, _> =
        public.map(|(name, variable)| (name.to_string(), of_variable(variable))).collect();
    json!({
        "properties": properties,
        "patternProperties": {forms::EXPRESSION: {}},
        "additionalProperties": false,
    })
}

/// The variables that the spec `tree` declares, without those that cannot be read.
pub(crate) fn variables(tree: &Node) -> Named<Variable> {
    tree.get("vars").and_then(|vars| Named::read(vars, &mut Context::default())).unwrap_or_default()
}

/// The schema of the values of `variable`.
pub(crate) fn of_variable(variable: &Variable) -> Json {
    let mut schema = forms::or_nothing(match type_of(variable) {
        VariableType::List => json!({"type": ["array", "string", "number", "boolean", "object"]}),
        VariableType::Map => forms::map(json!({})),
        _ if !variable.choices.is_empty() => {
            // Unquoted, a choice such as `2` is no longer text to the editor.
            let mut words = Vec::from_iter(variable.choices.iter().map(|it| json!(it)));
            let plain = variable.choices.iter().filter_map(|it| serde_json::from_str(it).ok());
            words.extend::<Vec<Json>>(plain.collect());
            forms::or_expression(json!({"enum": words}))
        }
        VariableType::String => String::schema(),
        VariableType::Int => forms::or_text("integer", "[-+]?[0-9]+"),
        VariableType::Number => forms::or_text("number", "[-+0-9.eE]+"),
        VariableType::Bool => bool::schema(),
    });
    if let Some(text) = &variable.description {
        schema["description"] = format!("{}.", text.trim_end().trim_end_matches('.')).into();
    }
    if let Some(default) = variable.default.as_ref().filter(|_| variable.secret != Some(true)) {
        schema["default"] = typed::to_json(default);
    }
    schema
}

/// Adds what an editor shows beside each word that `property` offers.
fn describe_words(property: &mut Json, describe: impl Fn(&str) -> Option<String>) {
    let words = &mut property["anyOf"][0];
    let names = words["enum"].as_array().into_iter().flatten().filter_map(Json::as_str);
    words["enumDescriptions"] = names.map(|name| describe(name).unwrap_or_default()).collect();
}

fn describe_system(name: &str) -> Option<String> {
    let System { family, formats, default_user, .. } = System::named(name)?;
    let formats = quoted_list(formats.iter().map(ToString::to_string));
    Some(format!("Of the family `{family}`. Reads {formats}. Its own user is `{default_user}`."))
}

fn describe_provider(name: &str) -> Option<String> {
    Some(match Provider::named(name)?.limit() {
        Some(limit) => format!("Takes at most {} bytes.", grouped(limit)),
        None => "Has no known limit.".into(),
    })
}

/// Where a single item may replace a list, makes `schema` validate it as one of the list's items.
fn check_lone_items(schema: &mut Json, pointer: &str) {
    match schema {
        Json::Array(alternatives) => {
            for (index, inner) in alternatives.iter_mut().enumerate() {
                check_lone_items(inner, &format!("{pointer}/{index}"));
            }
        }
        Json::Object(keywords) => {
            for (key, inner) in keywords.iter_mut() {
                check_lone_items(inner, &format!("{pointer}/{key}"));
            }
            let kinds = keywords.get("type").and_then(Json::as_array);
            if keywords.contains_key("items")
                && kinds.is_some_and(|it| it.contains(&"object".into()))
            {
                keywords.insert("if".into(), json!({"type": ["array", "null"]}));
                keywords.insert("else".into(), json!({"$ref": format!("{pointer}/items")}));
            }
        }
        _ => {}
    }
}
