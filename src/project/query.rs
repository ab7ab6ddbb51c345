//! What Terraform's `external` data source asks: one JSON object of strings.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value as Json};

use super::file::normalise_keys;
use super::settings::{Settings, is_spelling};
use crate::base::codec;
use crate::base::context::Context;
use crate::base::diagnostic::mask::MASK;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::{Input, Span, text};
use crate::model::options::Options;
use crate::render::MessageFormat;
use crate::syntax::schema::FromYaml;
use crate::syntax::yaml::{Entry, Node, Value, typed};

/// The keys that are not options of a build.
const OWN_KEYS: [&str; 5] = ["spec", "spec_base64", "vars", "secret_vars", "message_format"];

#[derive(Debug)]
pub(crate) struct Query {
    pub input: Input,
    pub options: Options,
    pub message_format: Option<MessageFormat>,
    /// Values that Terraform holds to be sensitive, whatever the spec declares.
    pub secrets: Vec<String>,
}

impl Query {
    /// Reads the query in `bytes`, and lays its options over `base`.
    pub fn read(bytes: &[u8], base: Options, cx: &mut Context) -> Option<Self> {
        let help = "run this as the `program` of an `external` data source, or pipe in \
            `{\"spec\": \"spec.yaml\"}`";
        let query = object(&text::decode(bytes).unwrap_or_default(), "the query", help, cx)?;
        let (mut own, mut entries) = (Map::new(), Vec::new());
        // An empty string is how a configuration often says "not set".
        for (name, value) in query.into_iter().filter(|(_, value)| !value.is_null() && value != "")
        {
            match OWN_KEYS.iter().find(|key| is_spelling(&name, key)) {
                Some(key) if own.contains_key(*key) => {
                    let message = format!("`{key}` is given twice");
                    let error = Diagnostic::error(Code::DUPLICATE_KEY, Span::NONE, message);
                    cx.report(error.help("remove one of its spellings"));
                }
                Some(key) => drop(own.insert(key.to_string(), value)),
                None => entries.extend(option(&name, &value, cx)),
            }
        }
        let mut map = Node { value: Value::Map(entries), span: Span::NONE };
        normalise_keys(&mut map, Settings::key, cx);
        let settings = Settings::read(&map, cx)?;
        let mut options = settings.over(base, Path::new(""));
        for node in &settings.values.0 {
            match node.as_str() {
                Some(path) => options.values.push(path.into()),
                None => options.inline_values.push(node.clone()),
            }
        }
        if options.offload.is_some() {
            let help = "give `offload_url` alone, and upload the result's `offload_base64` there";
            cx.report(bad_query("`ucc terraform` writes no file, so it takes no `offload`", help));
        }
        let secrets = variables(&own, &mut options, cx)?;
        let message_format = own
            .get("message_format")
            .and_then(|format| MessageFormat::read(&entry("message_format", format, cx).value, cx));
        let input = input(&own, options.root.as_deref(), cx)?;
        Some(Self { input, options, message_format, secrets }).filter(|_| !cx.has_errors())
    }
}

fn bad_query(message: impl Into<String>, help: &str) -> Diagnostic {
    Diagnostic::error(Code::BAD_QUERY, Span::NONE, message).help(help)
}

/// Parses a JSON object. The error never quotes `text`, whose secrets are not yet known.
fn object(text: &str, what: &str, help: &str, cx: &mut Context) -> Option<Map<String, Json>> {
    let error = bad_query(format!("{what} is not a JSON object"), help);
    match serde_json::from_str(text) {
        Ok(Json::Object(map)) => Some(map),
        Ok(_) => cx.fail(error),
        Err(cause) => cx.fail(error.note(cause.to_string())),
    }
}

fn option(name: &str, value: &Json, cx: &mut Context) -> Option<Entry> {
    if Settings::key(name).is_some() {
        return Some(entry(name, value, cx));
    }
    let snake_case = |key: &str| -> String {
        let spell = |c: char| if c.is_uppercase() { format!("_{c}") } else { c.to_string() };
        key.chars().map(spell).collect::<String>().to_lowercase()
    };
    let known: Vec<_> = OWN_KEYS.into_iter().chain(Settings::keys()).map(snake_case).collect();
    let message = format!("unknown key `{name}` in the query");
    let error = Diagnostic::error(Code::UNKNOWN_KEY, Span::NONE, message);
    cx.fail(error.suggest(name, known.iter().map(String::as_str)))
}

/// One key and its value. Their spans point into a made-up line, which diagnostics can quote.
fn entry(name: &str, value: &Json, cx: &mut Context) -> Entry {
    // A query holds only strings, so a list or map comes through `jsonencode`.
    let encoded = value.as_str().filter(|text| text.starts_with(['[', '{']));
    let decoded = encoded.and_then(|text| serde_json::from_str::<Json>(text).ok());
    let may_be_secret = matches!(Settings::key(name), Some("set" | "values"));
    let line = format!("{name} = {}", if may_be_secret { MASK.into() } else { value.to_string() });
    let file = cx.sources.add("<query>", None, &line);
    let place = Span::new(file, name.len() + " = ".len()..line.len());
    Entry {
        key: Span::new(file, 0..name.len()).with(name.to_owned()),
        // `set` and `values` get no span: they may be secret, and the build's context lacks this
        // source.
        value: typed::from_json(
            decoded.as_ref().unwrap_or(value),
            if may_be_secret { Span::NONE } else { place },
        ),
    }
}

/// Adds `vars` and `secret_vars` to `options`, and gives the texts of the latter.
fn variables(
    query: &Map<String, Json>,
    options: &mut Options,
    cx: &mut Context,
) -> Option<Vec<String>> {
    let mut secrets = Vec::new();
    for key in ["vars", "secret_vars"] {
        let Some(supplied) = query.get(key) else { continue };
        let help = "pass it as `jsonencode({ name = \"value\" })`";
        let mut values = object(&as_text(supplied), &format!("`{key}`"), help, cx)?;
        values.retain(|_, value| !value.is_null());
        // What the configuration says must not depend on the shell that runs it.
        let is_supplied =
            |name: &str| values.contains_key(name.strip_prefix("UCC_VAR_").unwrap_or(name));
        options.environment.retain(|name, _| !is_supplied(name));
        options.secret_variables.extend(values.keys().filter(|_| key == "secret_vars").cloned());
        let values = Json::Object(values);
        if key == "secret_vars" {
            leaves(&values, &mut secrets);
        }
        options.inline_values.push(typed::from_json(&values, Span::NONE));
    }
    Some(secrets)
}

/// The strings and numbers in `value`, whose depth the JSON parser has bounded.
fn leaves(value: &Json, texts: &mut Vec<String>) {
    match value {
        Json::Array(items) => items.iter().for_each(|item| leaves(item, texts)),
        Json::Object(map) => map.values().for_each(|item| leaves(item, texts)),
        Json::String(_) | Json::Number(_) => texts.push(as_text(value)),
        Json::Bool(_) | Json::Null => {}
    }
}

fn as_text(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn input(query: &Map<String, Json>, root: Option<&Path>, cx: &mut Context) -> Option<Input> {
    match (query.get("spec").map(as_text), query.get("spec_base64").map(as_text)) {
        (Some(text), None) if text.contains('\n') => {
            let help = "pass the path, or the text as `spec_base64 = base64encode(...)`";
            cx.fail(bad_query("`spec` holds text instead of a path", help))
        }
        (Some(name), None) => {
            let path = PathBuf::from(&name);
            Some(Input { bytes: cx.read(&path, Span::NONE)?, name, path: Some(path) })
        }
        (None, Some(encoded)) => {
            let help = "make it with `filebase64(...)` or `base64encode(...)`";
            let bytes = codec::unbase64(encoded.as_bytes())
                .or_else(|| cx.fail(bad_query("`spec_base64` is not base64", help)))?;
            // The files that it names start from `root`, as if it lay there.
            let name = "<spec_base64>";
            Some(Input { name: name.to_owned(), path: root.map(|root| root.join(name)), bytes })
        }
        // An unknown key is most likely one of these two, misspelt.
        (None, None) if cx.has_errors() => None,
        (None, None) => {
            cx.fail(bad_query("the query names no spec", "set `spec` or `spec_base64`"))
        }
        _ => {
            cx.fail(bad_query("the query has both `spec` and `spec_base64`", "remove one of them"))
        }
    }
}
