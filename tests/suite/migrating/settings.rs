//! `ucc import` of `packages`, `apt`, `yum_repos`, `package_upgrade` and `timezone`.

use serde_json::{Value, json};

use super::{import, imported};
use crate::common::assert_no_difference;
use crate::snippets::repository::debs;
use crate::support::{Guest, Project, Root};

/// A stand-in for an OpenPGP key: a key packet and a signature packet of one byte each.
const KEY: &str =
    "-----BEGIN PGP PUBLIC KEY BLOCK-----\n\nmAEEiAEE\n-----END PGP PUBLIC KEY BLOCK-----\n";

fn config(settings: &Value) -> Project {
    Project::spec(format!("#cloud-config\n{}", serde_yaml::to_string(settings).unwrap()))
}

fn apt(line: &str) -> Value {
    json!({"sources": {"tools.list": {"source": line, "key": KEY}}})
}

/// The spec of `settings`, in which `ucc diff` has to find no difference.
#[track_caller]
fn spec_of(settings: Value, options: &[&str]) -> Value {
    let project = config(&settings);
    let text = import(&project, &[options, &["--deny-warnings"]].concat()).text();
    assert_no_difference(project.file("new.yaml", &text).ucc(["diff", "spec.yaml", "new.yaml"]));
    serde_yaml::from_str(&text).unwrap()
}

#[test]
fn settings_become_keys_where_those_mean_the_same() {
    let line = "deb [arch=amd64 signed-by=$KEY_FILE] https://a.example/deb $RELEASE main contrib";
    let settings = json!({
        "timezone": "Asia/Tokyo", "package_update": true, "package_upgrade": true,
        "packages": ["jq"], "apt": apt(line),
    });
    let mut spec = spec_of(settings, &["--os=debian-12"]);
    let key = spec["packageRepositories"][0]["key"].take();
    assert!(key.as_str().unwrap().contains("\nmAEEiAEE\n"), "{key}");
    let repository = json!({
        "name": "tools", "url": "https://a.example/deb", "components": ["main", "contrib"],
        "options": {"arch": "amd64"}, "key": null,
    });
    let expected = json!({
        "apiVersion": "ucc/v1", "os": "debian-12", "timezone": "Asia/Tokyo", "packageUpgrade": true,
        "packages": ["jq"], "packageRepositories": [repository],
    });
    assert_eq!(spec, expected);

    let repositories = json!({
        "open": {"baseurl": "http://a.example/$basearch", "gpgcheck": false, "enabled": true, "Priority": 5},
        "signed": {"baseurl": "http://b.example", "gpgcheck": 1, "gpgkey": "file:///etc/key"},
    });
    let settings =
        json!({"yum_repos": repositories, "write_files": [{"path": "/etc/key", "content": KEY}]});
    let expected = json!([
        {"name": "open", "url": "http://a.example/$basearch", "options": {"priority": "5"}, "verify": false},
        {"name": "signed", "url": "http://b.example", "key": key},
    ]);
    assert_eq!(spec_of(settings, &["--os=rocky-9"])["packageRepositories"], expected);
    assert_eq!(spec_of(json!({"packages": ["jq"]}), &[])["packages"], json!(["jq"]));
}

#[test]
fn what_would_mean_something_else_stays_with_cloud_init_and_keeps_the_packages() {
    let yum = |more: Value| {
        let mut entry = json!({"baseurl": "http://a.example", "gpgcheck": false});
        entry.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        json!({"a": entry})
    };
    let (rocky, usual): (&[&str], &[&str]) = (&["--os=rocky-9"], &[]);
    let cases = [
        ("apt", apt("deb https://a.example $RELEASE main"), usual),
        ("apt", apt("deb https://a.example stable main"), rocky),
        ("apt", apt("deb $MIRROR stable main"), usual),
        ("apt", apt("deb-src https://a.example stable main"), usual),
        ("apt", apt("deb [signed-by=/etc/other.gpg] https://a.example stable main"), usual),
        ("apt", apt("deb https://a.example stable main # ours"), usual),
        ("apt", apt("deb s3://bucket stable main"), usual),
        ("apt", json!({"sources": {"a": {"source": "deb https://a.example stable main"}}}), usual),
        ("apt", json!({"sources": {"a": {"source": "ppa:a/b", "keyid": "0368 3F77"}}}), usual),
        ("apt", json!({"http_proxy": "http://proxy.example"}), usual),
        ("yum_repos", yum(json!({})), usual),
        ("yum_repos", yum(json!({"enabled": false})), rocky),
        ("yum_repos", yum(json!({"gpgcheck": true, "gpgkey": "https://a.example/key"})), rocky),
        ("package_reboot_if_required", json!(true), usual),
    ];
    for (key, value, options) in cases {
        let settings = json!({"packages": ["jq"], "package_upgrade": true, key: value});
        let spec = spec_of(settings.clone(), options);
        let part = spec["additionalUserData"][0]["content"].as_str().unwrap_or_default();
        assert_eq!(serde_yaml::from_str::<Value>(part).unwrap(), settings, "{spec}");
    }
    assert!(imported(&config(&json!({"timezone": "posix/UTC"})), &[])["timezone"].is_null());
}

#[test]
fn diff_still_sees_a_change_to_what_has_moved() {
    let settings = json!({
        "timezone": "Asia/Tokyo", "package_upgrade": true, "apt": apt("deb https://a.example stable main"),
    });
    let spec = import(&config(&settings), &[]).text();
    let edits = [("Tokyo", "Seoul"), ("Upgrade: true", "Upgrade: false"), ("stable", "testing")];
    for (old, new) in edits {
        let project = config(&settings).file("new.yaml", spec.replace(old, new));
        assert_eq!(project.ucc(["diff", "spec.yaml", "new.yaml"]).status, 1, "{old}");
    }
}

#[test]
#[ignore = "needs container, gpg"]
fn the_imported_spec_leaves_the_machine_as_cloud_init_does() {
    let mirror = debs(&["1.34.3"]);
    let key = std::fs::read_to_string(mirror.path("repository/Release.key")).unwrap();
    let source = json!({"source": "deb [signed-by=$KEY_FILE] file:///srv/mirror /", "key": key});
    let project = config(&json!({
        "timezone": "Asia/Tokyo", "package_update": true, "package_upgrade": true,
        "packages": ["kubectl"], "apt": {"sources": {"kubernetes": source}},
    }));
    let spec = import(&project, &["--os=debian-13", "--provider=nocloud"]).text();
    assert!(!spec.contains("additionalUserData"), "{spec}");
    let original = std::fs::read(project.path("spec.yaml")).unwrap();
    for user_data in [original, Project::spec(spec).build(&[]).bytes()] {
        // The guest cannot reach Debian's own mirror, which cloud-init would put in the list.
        let node = Guest::container(Root::Lookalike)
            .folder("/srv/mirror", mirror.path("repository"))
            .file("/etc/apt/sources.list", "")
            .file("/etc/cloud/cloud.cfg.d/99-apt.cfg", "apt: {preserve_sources_list: true}\n")
            .probe("date +%Z; kubectl version")
            .boot("cloud-init", user_data);
        assert_eq!(node.report("probe"), "JST\nv1.34.3\n", "{}", node.console());
    }
}
