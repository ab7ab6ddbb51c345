//! Pieces of JSON Schema for the other ways to write a value: as text, as an expression, or empty.

use serde_json::{Value as Json, json};

/// Matches a text that holds a `${{ }}` expression or a `${% %}` tag.
pub(crate) const EXPRESSION: &str = r"\$\{[{%]";

/// Widens `schema` to admit an expression in place of the value.
pub(crate) fn or_expression(schema: Json) -> Json {
    json!({"anyOf": [schema, {"type": "string", "pattern": EXPRESSION}]})
}

/// A value of the type `kind`, a text that is `pattern` between any blanks, or an expression.
pub(crate) fn or_text(kind: &str, pattern: &str) -> Json {
    json!({"type": [kind, "string"], "pattern": format!(r"^\s*({pattern})\s*$|{EXPRESSION}")})
}

/// Any of `words` in any letter case. JSON Schema's patterns have no flag for that.
pub(crate) fn any_case<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let letter = |c: char| match c {
        'a'..='z' | 'A'..='Z' => format!("[{}{}]", c.to_ascii_lowercase(), c.to_ascii_uppercase()),
        '.' | '+' => format!(r"\{c}"),
        _ => c.to_string(),
    };
    let mut words: Vec<String> =
        words.into_iter().map(|it| it.chars().map(letter).collect()).collect();
    words.dedup();
    words.join("|")
}

/// One of `accepted` in any letter case, or an expression. An editor offers those in `offered`.
pub(crate) fn word(offered: &[&str], accepted: &[&str]) -> Json {
    let pattern = format!(r"^\s*({})\s*$|{EXPRESSION}", any_case(accepted.iter().copied()));
    let message = format!("Use one of {}.", offered.join(", "));
    let spelt = json!({"type": "string", "pattern": pattern, "patternErrorMessage": message});
    json!({"anyOf": [{"enum": offered}, spelt]})
}

/// Widens `schema` to admit an empty value.
pub(crate) fn or_nothing(mut schema: Json) -> Json {
    if let Some(Json::Array(alternatives)) = schema.get_mut("anyOf") {
        alternatives.push(json!({"type": "null"}));
    } else if let Some(kinds) = schema.get_mut("type") {
        let mut list = kinds.as_array().cloned().unwrap_or_else(|| vec![kinds.clone()]);
        list.retain(|kind| kind != "null");
        list.push("null".into());
        *kinds = list.into();
    }
    schema
}

/// A map whose keys `schema` describes. An expression may give all of it.
pub(crate) fn map(mut schema: Json) -> Json {
    schema["type"] = json!(["object", "string", "null"]);
    schema["pattern"] = EXPRESSION.into();
    schema["patternErrorMessage"] = "Write keys and values.".into();
    schema
}
