//! MiniJinja as ucc sets it up: its delimiters, its filters, and how it prints a value.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::ValueKind;
use minijinja::{Environment, Error, ErrorKind, UndefinedBehavior, Value as Datum};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::trace::Trace;
use crate::base::pattern;
use crate::base::source::Span;
use crate::syntax::yaml::emit::{self, Layout};
use crate::syntax::yaml::typed;

/// `trace` collects what is printed, and what the escaping filters give.
pub(super) fn engine(trace: &Trace) -> Environment<'static> {
    let syntax = SyntaxConfig::builder()
        .variable_delimiters("${{", "}}")
        .block_delimiters("${%", "%}")
        .comment_delimiters("${{#", "#}}")
        .keep_trailing_newline(true)
        .build();
    let mut engine = Environment::new();
    engine.set_syntax(syntax.expect("the delimiters are distinct"));
    engine.set_undefined_behavior(UndefinedBehavior::Strict);
    engine.set_debug(false);
    // It lets a loop build a value that holds itself, or one too deep to print.
    engine.remove_global("namespace");
    engine.add_filter("quote", |value: Datum| {
        let is_list = matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable);
        let words: Vec<Datum> = if is_list { value.try_iter()?.collect() } else { vec![value] };
        let words = words.iter().map(scalar_text).collect::<Result<Vec<_>, _>>()?;
        Ok::<_, Error>(Datum::from_safe_string(crate::syntax::shell::words(words)))
    });
    let [of_raw, of_systemd, of_json, of_output] = std::array::from_fn(|_| trace.clone());
    engine.add_filter("raw", move |value: Datum| {
        let raw = |value: &Datum| {
            scalar_text(value).map(|text| Datum::from_safe_string(of_raw.filtered(text)))
        };
        match value.kind() {
            ValueKind::Seq | ValueKind::Iterable => value.try_iter()?.map(|it| raw(&it)).collect(),
            _ => raw(&value),
        }
    });
    engine.add_filter("systemd", move |value: Datum| match scalar_text(&value)? {
        text if text.contains(['\n', '\r']) => Err(Error::new(
            ErrorKind::InvalidOperation,
            "a line of a unit cannot hold a line break",
        )),
        text => Ok(of_systemd.filtered(text.replace('%', "%%"))),
    });
    engine.add_filter("b64encode", |text: &str| crate::base::codec::base64(text.as_bytes()));
    engine.add_filter("chomp", |value: Datum| {
        scalar_text(&value).map(|text| text.trim_end_matches(['\r', '\n']).to_owned())
    });
    engine.add_filter("escapejson", |value: Datum| {
        let quoted = serde_json::Value::from(scalar_text(&value)?).to_string();
        Ok::<_, Error>(quoted[1..quoted.len() - 1].to_owned())
    });
    super::toml_filters::add(&mut engine);
    engine.add_filter("urlencode", urlencode);
    engine.add_filter("tojson", move |value: Datum| {
        as_json(&value).map(|json| of_json.filtered(json.to_string()))
    });
    engine.add_filter("toyaml", |value: Datum| {
        let text = emit::document(&as_json(&value)?, Layout::default());
        Ok::<_, Error>(text.strip_suffix('\n').unwrap_or(&text).to_owned())
    });
    engine.add_test("matching", |value: Datum, source: &str| {
        let matches = value.as_str().map_or(Ok(false), |text| pattern::matches_whole(source, text));
        matches.map_err(|_| Error::new(ErrorKind::InvalidOperation, "the pattern is not valid"))
    });
    engine.set_formatter(move |out, _, value| {
        let text = scalar_text(value)?;
        out.write_str(&text)?;
        of_output.printed(text, value.is_safe());
        Ok(())
    });
    engine
}

fn as_json(value: &Datum) -> Result<serde_json::Value, Error> {
    let refusal = || Error::new(ErrorKind::InvalidOperation, "the value is undefined or too large");
    let node = super::data::node_of(value, Span::NONE).ok_or_else(refusal)?;
    Ok(typed::to_json(&node))
}

/// Text as one part of a URL, or a map as a query. MiniJinja's own leaves `/`, which ends a password.
fn urlencode(value: Datum) -> Result<String, Error> {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    let encode = |it: &Datum| Ok(utf8_percent_encode(&scalar_text(it)?, RESERVED).to_string());
    if value.kind() != ValueKind::Map {
        return encode(&value);
    }
    let pair = |key: Datum| Ok(format!("{}={}", encode(&key)?, encode(&value.get_item(&key)?)?));
    Ok(value.try_iter()?.map(pair).collect::<Result<Vec<_>, Error>>()?.join("&"))
}

/// A value as it is printed: `true` rather than `True`, and no list or map by accident.
fn scalar_text(value: &Datum) -> Result<String, Error> {
    match value.kind() {
        ValueKind::Undefined => Err(ErrorKind::UndefinedError.into()),
        ValueKind::None => Ok(String::new()),
        ValueKind::Bool => Ok(value.is_true().to_string()),
        ValueKind::String | ValueKind::Number => Ok(value.to_string()),
        _ => {
            let detail = "a list or a map is not text: use `| join(',')`, `| quote` or `| tojson`";
            Err(Error::new(ErrorKind::InvalidOperation, detail))
        }
    }
}
