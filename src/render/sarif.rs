//! SARIF 2.1.0, which code scanning reads. A run of ucc is one log, however many files it has.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value as Json, json};

use crate::base::diagnostic::Code;

/// What the path of a URI cannot hold as it is.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// The result for a diagnostic in the form of `--message-format json`. One without a place of its
/// own is put at the start of the file `subject`, since code scanning refuses a result without any.
pub(super) fn result(diagnostic: &Json, subject: Option<&str>) -> Json {
    let text = |value: &Json| value.as_str().unwrap_or_default().to_owned();
    let list = |key: &str| diagnostic[key].as_array().into_iter().flatten();
    let mut lines = vec![text(&diagnostic["message"])];
    lines.extend(list("notes").map(|note| format!("note: {}", text(note))));
    lines.extend(diagnostic["help"].as_str().map(|help| format!("help: {help}")));
    let start = || location(&json!({"file": subject, "line": 1, "column": 1}));
    let related = list("related").zip(0..).filter_map(|(other, id)| {
        let mut location = location(other)?;
        location["id"] = json!(id);
        location["message"] = json!({"text": other["message"]});
        Some(location)
    });
    json!({
        "ruleId": diagnostic["code"],
        "level": diagnostic["severity"],
        "message": {"text": lines.join("\n")},
        "locations": Vec::from_iter(location(diagnostic).or_else(start)),
        "relatedLocations": Vec::from_iter(related),
    })
}

fn location(place: &Json) -> Option<Json> {
    let name = place["file"].as_str()?;
    // Text behind an encoding is named as in `user-data (decoded)`, and has no lines in that file.
    let outer = std::iter::successors(without_label(name), |name| without_label(name)).last();
    let (line, column) = match outer {
        Some(_) => (&json!(1), &json!(1)),
        None => (&place["line"], &place["column"]),
    };
    let path = outer.unwrap_or(name).replace('\\', "/");
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    let uri = format!("{scheme}{}", utf8_percent_encode(path.trim_start_matches("./"), ESCAPED));
    Some(json!({"physicalLocation": {
        "artifactLocation": {"uri": uri},
        "region": {"startLine": line, "startColumn": column},
    }}))
}

/// `name` without the ` (label)` at its end, if it has one. A folder's name may hold brackets too.
fn without_label(name: &str) -> Option<&str> {
    let mut depth = 1;
    let opening = name.strip_suffix(')')?.bytes().rposition(|byte| {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        depth == 0
    })?;
    name[..opening].strip_suffix(' ')
}

/// The text of the log that holds `results`.
pub(crate) fn log(results: &[Json]) -> String {
    let codes: BTreeSet<_> =
        results.iter().filter_map(|it| Code::named(it["ruleId"].as_str()?)).collect();
    let rules = codes.into_iter().map(|code| {
        let text = super::explanation::of(code).unwrap_or_else(|| code.name().into());
        let first = text.split("\n\n").next().unwrap_or(&text).replace('\n', " ");
        json!({
            "id": code.name(),
            "shortDescription": {"text": code.name().replace('-', " ")},
            "fullDescription": {"text": first},
            "help": {"text": text, "markdown": text},
        })
    });
    let driver = json!({"name": "ucc", "version": env!("CARGO_PKG_VERSION"), "rules": Vec::from_iter(rules)});
    let run =
        json!({"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results});
    let schema = "https://json.schemastore.org/sarif-2.1.0.json";
    format!("{:#}\n", json!({"$schema": schema, "version": "2.1.0", "runs": [run]}))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decoded_text_is_located_in_its_outer_file() {
        for name in ["a (1)/b", "a (1)/b (decoded)", "a (1)/b (decoded) (part (2))"] {
            let found = location(&json!({"file": name, "line": 1, "column": 1})).unwrap();
            assert_eq!(found["physicalLocation"]["artifactLocation"]["uri"], "a%20%281%29/b");
        }
    }
}
