//! Ignition configs that others wrote.

use serde_json::json;

use super::*;
use crate::support::ignition::Ignition;

fn config(mut rest: Value) -> String {
    rest["ignition"] = json!({"version": "3.3.0"});
    format!("{rest:#}")
}

fn files(list: Value) -> String {
    config(json!({"storage": {"files": list}}))
}

fn units(list: Value) -> String {
    config(json!({"systemd": {"units": list}}))
}

/// Configs that the validator refuses, each with the start of ucc's error.
fn refused() -> Vec<(String, &'static str)> {
    let long = format!("[Service]\nExecStart=/a {}", "a".repeat(2048));
    vec![
        (r#"{"ignition": {"version": "3.4"}}"#.to_owned(), "ignition-refuses] \"3.4\""),
        (files(json!([{"path": "etc/a"}])), "invalid-path] \"etc/a"),
        (files(json!([{"path": "/a"}, {"path": "/a"}])), "duplicate-path] \"/a"),
        (files(json!([{"path": "/a", "mode": "0644"}])), "wrong-type] \"0644"),
        (files(json!([{"path": "/a", "overwrite": true}])), "ignition-refuses] true"),
        (files(json!([{"path": "/a", "user": {"id": 0, "name": "root"}}])), "conflicting-keys] {"),
        (units(json!([{"name": "a"}])), "invalid-value] \"a"),
        (units(json!([{"name": "a.service"}, {"name": "a.service"}])), "duplicate-name] \"a.s"),
        (units(json!([{"name": "a.service", "contents": long}])), "ignition-refuses] \"[Service]"),
    ]
}

#[test]
fn what_the_validator_refuses_is_an_error() {
    for (config, expected) in refused() {
        finds(&config, &[&format!("error[{expected}")]);
    }
}

#[test]
#[ignore = "needs ignition"]
fn the_real_validator_refuses_the_same() {
    let ignition = Ignition::find();
    for (config, _) in refused() {
        assert_ne!(ignition.validate(&config).status, 0, "{config}");
    }
}

#[test]
fn what_the_validator_lets_through() {
    let data = json!({"source": "data:,a"});
    let hashed = |hash: &str| {
        files(
            json!([{"path": "/a", "contents": {"source": "data:,a", "verification": {"hash": hash}}}]),
        )
    };
    finds(&hashed(&format!("sha256-{}", "0".repeat(64))), &["error[ignition-refuses] \"sha256"]);
    passes(&hashed("sha256-ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"));
    finds(
        &files(json!([{"path": "/etc/motd", "contents": data}])),
        &["error[ignition-refuses] \"/etc/motd"],
    );
    passes(&files(json!([{"path": "/etc/motd", "contents": data, "overwrite": true}])));
    finds(&files(json!([{"path": "/a", "mode": 644}])), &["warning[implausible-mode] 644"]);
    finds(&files(json!([{"path": "/a", "mode": 0o4755}])), &["warning[implausible-mode] 2541"]);
    finds(&files(json!([{"path": "/run/a"}])), &["warning[lost-at-reboot] \"/run/a"]);
    finds(&files(json!([{"path": "/a"}, {"path": "/a/b"}])), &["error[path-conflict] \"/a/b"]);
    finds(&files(json!([{"path": "/a", "content": "a"}])), &["error[unknown-key] \"content"]);
    finds(&files(json!([{"path": "/a", "user": {"name": "ops"}}])), &["warning[unknown-owner] {"]);
    let packed =
        files(json!([{"path": "/a", "contents": {"source": "data:,a", "compression": "gzip"}}]));
    finds(&packed, &["error[bad-encoded-content] \"data"]);
    let program = files(json!([{"path": "/usr/local/bin/a"}]));
    finds_with(&program, &["--os", "flatcar"], &["error[read-only-path] \"/usr"]);
    passes(&program);
}

#[test]
fn the_machine_is_checked_as_any_other() {
    let unit =
        json!([{"name": "a.service", "enabled": true, "contents": "[Service]\nExecStart=/a"}]);
    finds(&units(unit), &["warning[unit-not-installable] \"a.service"]);
    let users =
        json!({"passwd": {"users": [{"name": "core", "sshAuthorizedKeys": ["junk", KEY]}]}});
    finds(&config(users), &["warning[bad-ssh-key] junk"]);
    passes(&files(json!([{"path": "/etc/sudoers", "append": [{"source": "data:,%23"}]}])));
}

#[test]
fn a_wrong_key_beside_an_inline_config_is_named() {
    let merging = |version: &str, key: &str, value: Value| {
        let source = "data:,%7B%22ignition%22:%7B%22version%22:%223.0.0%22%7D%7D";
        let child = json!({"source": source, key: value});
        format!("{:#}", json!({"ignition": {"version": version, "config": {"merge": [child]}}}))
    };
    let headers = json!([{"name": "a", "value": "b"}]);
    let ignored = merging("3.0.0", "httpHeaders", headers.clone());
    finds(&ignored, &["warning[unknown-key] \"httpHeaders"]);
    finds(&merging("3.3.0", "httpHeaders", headers), &["error[ignition-refuses] {"]);
    finds(&merging("3.3.0", "compression", json!("xz")), &["error[invalid-value] \"xz"]);
    finds(&merging("3.3.0", "comment", json!("a")), &["warning[unknown-key] \"comment"]);
}

#[test]
fn an_unknown_key_does_not_hide_a_wrong_hash() {
    let hash = format!("sha256-{}", "0".repeat(64));
    let contents = json!({"comment": "a", "source": "data:,a", "verification": {"hash": hash}});
    finds(
        &files(json!([{"path": "/a", "contents": contents}])),
        &["warning[unknown-key] \"comment", "error[ignition-refuses] \"sha256"],
    );
}

#[test]
fn entries_that_clash_for_want_of_a_name_are_told_so() {
    let text = config(json!({"storage": {"filesystems": [{"format": "xfs"}, {"format": "xfs"}]}}));
    let stderr = Project::new().file("a.ign", text).ucc(["check", "a.ign"]).stderr;
    assert!(stderr.contains("two entries of `filesystems` have no `device`"), "{stderr}");
}
