//! `ucc inspect` and `ucc diff`.

mod as_cloud_init;
mod diff;
mod extract;
mod ignition;
mod inspect;
mod layers;
mod merging;
mod own_output;

use serde_json::Value;

use crate::support::cloud_init::CloudInit;
use crate::support::{Project, Run};

fn inspect(blob: impl AsRef<[u8]>, options: &[&str]) -> Run {
    Project::new().file("blob", blob).ucc(["inspect", "blob"].iter().chain(options))
}

fn diff(old: impl AsRef<[u8]>, new: impl AsRef<[u8]>, options: &[&str]) -> Run {
    Project::new()
        .file("old", old)
        .file("new", new)
        .ucc(["diff", "old", "new"].iter().chain(options))
}

#[track_caller]
fn report(blob: impl AsRef<[u8]>) -> Value {
    inspect(blob, &["--json", "--show-secrets"]).json()
}

/// The text of `key` in each item of `list`.
fn column<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap()).collect()
}

/// Requires that the parts, the merged config and the order of scripts equal real cloud-init's.
/// Returns ucc's report.
#[track_caller]
fn assert_same_as(cloud_init: &CloudInit, blob: impl AsRef<[u8]>) -> Value {
    let (real, ours) = (cloud_init.consume(&blob), report(&blob));
    let about =
        format!("cloud-init {} on\n{}", real.version, String::from_utf8_lossy(blob.as_ref()));
    assert_eq!(real.error, None, "{about}");

    let parts = ours["parts"].as_array().unwrap();
    assert_eq!(parts.len(), real.parts.len(), "{about}");
    for (part, real) in parts.iter().zip(&real.parts) {
        assert_eq!([&part["name"], &part["type"]], [&real.filename, &real.content_type], "{about}");
        if part["dropped"] == false {
            let unix = |text: &str| text.replace("\r\n", "\n");
            let body = String::from_utf8_lossy(&real.body);
            assert_eq!(unix(part["content"].as_str().unwrap()), unix(&body), "{about}");
        }
    }
    let or_empty = |config: Value| if config.is_null() { serde_json::json!({}) } else { config };
    let config = or_empty(ours["cloudConfig"].clone());
    assert_eq!(config, or_empty(untagged(&real.config, &config)), "{about}");

    let mut order = column(&ours["runOrder"], "name");
    order.retain(|name| *name != "bootcmd");
    assert_eq!(order, Vec::from_iter(real.scripts.iter().map(|it| &it.filename)), "{about}");
    ours
}

/// ucc keeps a `!!binary` value as it was typed, and `consume.py` tags it. This is `real` with the
/// text of `ours` in place of each tagged value that has the same bytes.
fn untagged(real: &Value, ours: &Value) -> Value {
    let typed = ours.as_str().map(|text| text.replace(char::is_whitespace, ""));
    match real {
        _ if typed.is_some_and(|typed| real["!binary"] == typed) => ours.clone(),
        Value::Object(map) => map.iter().map(|(key, it)| (key, untagged(it, &ours[key]))).collect(),
        Value::Array(items) => {
            items.iter().zip(0..).map(|(it, at)| untagged(it, &ours[at])).collect()
        }
        other => other.clone(),
    }
}
