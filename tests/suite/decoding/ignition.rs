//! Ignition configs that others wrote.

use serde_json::{Value, json};

use super::{column, inspect, report};
use crate::common::inputs::{base64, gzip};

/// An Ignition resource that holds `config` as a compressed data URL.
fn carried(config: &Value) -> Value {
    json!({"compression": "gzip", "source": format!("data:;base64,{}", base64(gzip(config.to_string())))})
}

fn file(path: &str, text: &str) -> Value {
    json!({"path": path, "contents": {"source": format!("data:,{text}")}})
}

#[test]
fn a_wrapper_is_opened() {
    let inner =
        json!({"ignition": {"version": "3.3.0"}, "storage": {"files": [file("/a", "1+1%20")]}});
    let outer = json!({"ignition": {"version": "3.3.0", "config": {"replace": carried(&inner)}}});
    let found = report(outer.to_string());
    assert_eq!(column(&found["layers"], "kind"), ["Ignition", "data URL", "gzip", "Ignition"]);
    assert_eq!(found["ignition"], inner);
    assert_eq!(column(&found["machine"]["files"], "content"), ["1+1 "]);
}

#[test]
fn a_merged_child_wins_field_by_field() {
    let child = json!({"ignition": {"version": "3.3.0"},
        "passwd": {"users": [{"name": "core", "sshAuthorizedKeys": ["b", "a"]}]},
        "storage": {"files": [file("/a", "child")], "links": [{"path": "/b", "target": "/a"}]}});
    let remote = json!({"source": "https://example.invalid/more.ign"});
    let parent = json!({
        "ignition": {"version": "3.3.0", "config": {"merge": [carried(&child), remote]}},
        "passwd": {"users": [{"name": "core", "sshAuthorizedKeys": ["a"]}]},
        "storage": {"files": [{"path": "/a", "mode": 384}, file("/b", "parent")]}});
    let found = report(parent.to_string());
    let machine = &found["machine"];
    assert_eq!(column(&machine["files"], "content"), ["child"]);
    assert_eq!(column(&machine["files"], "permissions"), ["0600"]);
    assert_eq!(machine["links"], json!([{"path": "/b", "target": "/a"}]));
    assert_eq!(machine["users"][0]["sshAuthorizedKeys"], json!(["a", "b"]));
    assert_eq!(found["settings"], json!({"ignition": {"config": {"merge": [remote]}}}));
}

#[test]
fn what_a_machine_has_no_place_for_is_shown_whole() {
    let rest = json!({
        "storage": {
            "files": [{"path": "/b", "contents": {"source": "https://example.invalid/b"}}],
            "links": [{"path": "/c", "target": "/a", "hard": true}],
            "disks": [{"device": "/dev/sdb"}],
        },
        "passwd": {"users": [{"name": "old", "shouldExist": false}]},
    });
    let mut config = rest.clone();
    config["ignition"] = json!({"version": "3.3.0", "timeouts": {}});
    config["storage"]["files"].as_array_mut().unwrap().push(file("/a", "x"));
    let found = report(config.to_string());
    assert_eq!(column(&found["machine"]["files"], "path"), ["/a"]);
    assert_eq!(found["settings"], rest);
}

#[test]
fn gzip_around_ignition_is_a_loss() {
    let text = inspect(gzip(r#"{"ignition": {"version": "3.3.0"}}"#), &[]).text();
    assert!(text.contains("Ignition reads none of this user-data"), "{text}");
}

#[test]
fn the_files_of_version_2_are_read() {
    let mut entry = file("/a", "x");
    (entry["filesystem"], entry["append"]) = ("root".into(), true.into());
    let config = json!({"ignition": {"version": "2.3.0"}, "storage": {"files": [entry]}});
    let found = &report(config.to_string())["machine"]["files"][0];
    assert_eq!((&found["content"], &found["append"]), (&json!("x"), &json!(true)));
}

#[test]
fn butane_is_compared_as_its_ignition() {
    let butane =
        "variant: flatcar\nversion: 1.0.0\nstorage: {files: [{path: /a, contents: {inline: x}}]}";
    assert_eq!(super::diff(butane, "files: [{path: /a, content: x}]", &[]).status, 0);
    assert_eq!(super::diff(butane, "files: [{path: /a, content: z}]", &[]).status, 1);
}

#[test]
fn the_encoding_of_a_resource_is_no_difference() {
    let butane = |key: &str| {
        format!(
            "variant: fcos\nversion: 1.5.0\nstorage: {{luks: [{{name: a, device: /dev/vdb, key_file: {{inline: {key}}}}}]}}"
        )
    };
    let output = r#"{"ignition":{"version":"3.4.0"},"storage":{"luks":[{"device":"/dev/vdb","name":"a",
                    "keyFile":{"compression":"","source":"data:,a%2Db","verification":{}}}]}}"#;
    let status = |key| super::diff(butane(key), output, &[]).status;
    assert_eq!((status("a-b"), status("a-c")), (0, 1));
}

#[test]
fn the_reason_for_a_setting_is_named() {
    let config = json!({"ignition": {}, "storage": {"files": [{"path": "/a", "mode": "0644"}]}});
    let text = inspect(config.to_string(), &[]).text();
    assert!(text.contains("Shown as settings\n  blob:1:56  `mode` is not a number\n"), "{text}");
}

#[test]
fn an_inner_config_that_is_gzipped_must_say_so() {
    let mut inner = carried(&json!({"ignition": {"version": "3.3.0"}}));
    inner["compression"] = Value::Null;
    let outer = json!({"ignition": {"version": "3.3.0", "config": {"replace": inner}}});
    let error = inspect(outer.to_string(), &[]).refused("damaged-user-data");
    assert!(error.contains("`compression` does not say so"), "{error}");
}
