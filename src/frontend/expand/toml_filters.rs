//! The filters with which a snippet merges the user's TOML into its own.

use minijinja::value::Rest;
use minijinja::{Environment, Error, ErrorKind, Value as Datum};
use toml::{Table, Value};

pub(super) fn add(engine: &mut Environment) {
    engine.add_filter("tomlerror", |text: &str| parse(text).err().unwrap_or_default());
    engine.add_filter("fromtoml", |text: &str, path: Rest<String>| {
        let root = Value::Table(parse(text).unwrap_or_default());
        let found = path.iter().try_fold(&root, |value, key| value.get(key));
        datum(found.unwrap_or(&Table::new().into()))
    });
    engine.add_filter("mergetoml", |base: &str, more: &str| {
        let read = |text| parse(text).map_err(|why| Error::new(ErrorKind::InvalidOperation, why));
        let mut table = read(base)?;
        merge(&mut table, read(more)?);
        Ok::<_, Error>(table.to_string())
    });
}

fn parse(text: &str) -> Result<Table, String> {
    text.parse().map_err(|error: toml::de::Error| {
        let before = &text[..text.floor_char_boundary(error.span().unwrap_or_default().start)];
        format!("{} in line {}", error.message(), before.matches('\n').count() + 1)
    })
}

/// Tables merge, and any other value replaces the earlier one.
fn merge(table: &mut Table, more: Table) {
    for (key, value) in more {
        match (table.get_mut(&key), value) {
            (Some(Value::Table(inner)), Value::Table(more)) => merge(inner, more),
            (_, value) => drop(table.insert(key, value)),
        }
    }
}

fn datum(value: &Value) -> Datum {
    match value {
        Value::Table(table) => Datum::from_pairs(table.iter().map(|(key, it)| (&**key, datum(it)))),
        Value::Array(items) => items.iter().map(datum).collect(),
        Value::String(text) => text.as_str().into(),
        Value::Integer(number) => (*number).into(),
        Value::Boolean(truth) => (*truth).into(),
        Value::Float(_) | Value::Datetime(_) => value.to_string().into(),
    }
}
