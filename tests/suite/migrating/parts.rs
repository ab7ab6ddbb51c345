//! Extra parts in the formats that have no cloud-init: Ignition and shell.

use serde_json::{Value, json};

use crate::support::Project;
use crate::support::ignition::Ignition;

const FRAGMENT: &str = "application/vnd.coreos.ignition+json";

/// A spec for Ignition with the keys `own` and one extra part.
fn with_part(mut own: Value, kind: &str, content: &str) -> Project {
    own["format"] = "ignition".into();
    own["additionalUserData"] = json!([{"name": "team", "type": kind, "content": content}]);
    Project::spec(own.to_string())
}

fn with_config(own: Value, body: &str) -> Project {
    with_part(own, "text/cloud-config", &format!("#cloud-config\n{body}\n"))
}

#[test]
fn portable_keys_give_the_bytes_of_the_specs_own() {
    let cases = [
        (
            "write_files: [{path: /etc/a, encoding: b64, content: YQ==, permissions: '0600'}]",
            "files: [{path: /etc/a, content: a, permissions: 600}]",
        ),
        (
            "users: [default, {name: ops, passwd: $6$a$b}]",
            "users: [{name: ops, passwd: $6$a$b, lockPassword: true}]",
        ),
        ("ssh_authorized_keys: [key]", "users: [{name: debian, sshAuthorizedKeys: [key]}]"),
        ("{packages: [jq], package_update: true}", "packages: [jq]"),
        ("hostname: a", "hostname: a"),
        (
            "timezone: Asia/Tokyo",
            "links: [{path: /etc/localtime, target: /usr/share/zoneinfo/Asia/Tokyo}]",
        ),
        ("ntp: {servers: [a.example]}", "ntp: {servers: [a.example]}"),
        ("mounts: [[LABEL=a, /srv]]", "mounts: [[LABEL=a, /srv]]"),
        (
            "{disk_setup: {/dev/vdb: {layout: [50, [50, 82]]}}, fs_setup: [{device: /dev/vdb1, filesystem: xfs, extra_opts: [-q]}]}",
            "diskSetup: {filesystems: [{device: /dev/vdb1, filesystem: xfs, partition: any, extraOpts: [-q]}], partitions: \
             [{device: /dev/vdb, tableType: mbr, diskLayout: [{percentage: 50}, {percentage: 50, partitionType: 82}]}]}",
        ),
    ];
    for format in ["ignition", "shell"] {
        let options = ["--os", "debian-13", "--format", format];
        for (part, own) in cases {
            assert_eq!(
                with_config(json!({}), part).build(&options).text(),
                Project::spec(own).build(&options).text()
            );
        }
    }
}

#[test]
fn any_other_key_is_an_error_that_names_it() {
    let cases = [
        ("apt: {preserve_sources_list: true}", "`apt` needs cloud-init"),
        ("write_file: []", "did you mean `write_files`?"),
        ("mounts: [[ephemeral0, /mnt]]", "this form of `mounts`"),
        ("users: [{name: a, ssh_import_id: [b]}]", "ssh_import_id"),
        ("runcmd: [reboot]", "{reboot: true}"),
    ];
    for (body, words) in cases {
        let stderr = with_config(json!({}), body).build(&[]).refused("not-portable");
        assert!(stderr.contains(words), "{stderr}");
    }
    with_part(json!({}), "text/x-include-url", "#include\nhttps://a.example\n")
        .build(&[])
        .refused("unsupported-feature");
}

#[test]
fn a_fault_in_a_part_is_named_as_such() {
    for body in ["runcmd: [echo a: b]", "write_files: [{path: /a, encoding: b64, content: a}]"] {
        let run = with_config(json!({}), body).build(&[]);
        assert_eq!((run.status, run.codes()), (1, vec!["invalid-value"]), "{}", run.stderr);
    }
}

#[test]
fn no_part_erases_what_the_spec_says() {
    let own = json!({"hostname": "a", "files": [{"path": "/etc/a"}], "users": [{"name": "ops", "shell": "/bin/sh"}]});
    with_config(own.clone(), "hostname: b").build(&[]).refused("part-conflict");
    with_config(own.clone(), "write_files: [{path: /etc/a}]").build(&[]).refused("duplicate-path");
    with_config(own, "users: [{name: ops, shell: /bin/bash}]").build(&[]).refused("duplicate-name");
}

#[test]
fn the_allow_list_holds_for_absorbed_parts() {
    let own = json!({"allowedContentTypes": ["text/cloud-config"]});
    with_part(own, "text/x-shellscript", "#!/bin/sh\n")
        .build(&[])
        .refused("content-type-not-allowed");
}

#[test]
#[ignore = "needs ignition"]
fn a_fragment_extends_users_and_units_and_the_rest_goes_to_ignition() {
    let ignition = Ignition::find();
    let own = json!({"users": [{"name": "core", "sshAuthorizedKeys": ["a"]}], "units": [{"name": "docker.service", "enabled": true}]});
    let fragment = json!({
        "ignition": {"version": "3.3.0"},
        "passwd": {"users": [{"name": "core", "sshAuthorizedKeys": ["a", "b"]}]},
        "systemd": {"units": [{"name": "docker.service", "dropins": [{"name": "a.conf", "contents": "[Service]\n"}]}]},
        "kernelArguments": {"shouldExist": ["quiet"]},
    });
    let project = with_part(own, FRAGMENT, &fragment.to_string());
    let config = ignition.accept(project.build(&[]).bytes()).config;
    assert_eq!(config["passwd"]["users"][0]["sshAuthorizedKeys"], json!(["a", "b"]));
    let unit = &config["systemd"]["units"][0];
    assert_eq!((&unit["enabled"], &unit["dropins"][0]["name"]), (&json!(true), &json!("a.conf")));
    let wrapper = json!({"ignition": {"version": "3.3.0", "config": {"replace": config["ignition"]["config"]["merge"][0]}}});
    let rest =
        json!({"ignition": fragment["ignition"], "kernelArguments": fragment["kernelArguments"]});
    assert_eq!(ignition.accept(wrapper.to_string()).config, rest);
    assert!(
        project.build(&["--format", "shell"]).refused("not-portable").contains("kernelArguments")
    );
}

#[test]
fn what_a_fragment_leaves_to_ignition_replaces_nothing() {
    let own = json!({"files": [{"path": "/etc/a"}], "users": [{"name": "ops"}], "hostname": "a"});
    let build = |section: &str, list: &str, entry: Value| {
        let fragment = json!({"ignition": {"version": "3.3.0"}, section: {list: [entry]}});
        with_part(own.clone(), FRAGMENT, &fragment.to_string()).build(&[])
    };
    let remote = json!({"source": "https://a.example/a"});
    for (list, entry) in [
        ("files", json!({"path": "/etc/a", "contents": remote})),
        ("links", json!({"path": "/etc/a", "target": "/etc/b", "hard": true})),
        ("directories", json!({"path": "/etc/a", "overwrite": true})),
    ] {
        let stderr = build("storage", list, entry).refused("part-conflict");
        assert!(stderr.contains("`team` would replace `/etc/a`"), "{stderr}");
    }
    build("passwd", "users", json!({"name": "ops", "shouldExist": false})).refused("part-conflict");
    let runner = json!({"path": "/var/lib/ucc/run", "contents": remote});
    build("storage", "files", runner).refused("path-conflict");
    build("storage", "files", json!({"path": "/etc/a", "append": [remote]})).bytes();
    build("storage", "files", json!({"path": "/etc/b", "contents": remote})).bytes();
}

#[test]
fn a_fragment_is_checked() {
    let build = |text: &str| with_part(json!({}), FRAGMENT, text).build(&[]);
    build(r#"{"ignition": {"version": "3.3.0"}, "storage": {"file": []}}"#).refused("unknown-key");
    build(r#"{"ignition": {"version": "2.3.0"}}"#).refused("not-importable");
}
