//! `ucc import` of Butane and Container Linux configs.

use serde_json::json;

use super::{import, imported};
use crate::support::Project;
use crate::support::ignition::Ignition;

fn butane(body: &str) -> Project {
    Project::spec(format!("variant: fcos\nversion: 1.5.0\n{body}"))
}

#[test]
fn inline_and_local_content_goes_into_the_spec() {
    let project = butane(
        "storage:\n  files:\n  - {path: /etc/a, mode: 0600, user: {name: core}, contents: {local: a}, append: [{inline: more}]}\n\
         systemd: {units: [{name: a.service, enabled: true, contents_local: unit}]}\n\
         passwd: {users: [{name: core, ssh_authorized_keys_local: [keys]}]}\n",
    );
    let unit = "[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n";
    let project = project.file("files/a", "one\r\n").file("unit", unit).file("keys", "k1\n\nk2\n");
    let placed = |content| json!({"path": "/etc/a", "permissions": "0600", "owner": "core", "content": content});
    let mut appended = placed("more");
    appended["append"] = true.into();
    let expected = json!({
        "apiVersion": "ucc/v1",
        "os": "fedora-coreos",
        "users": [{"name": "core", "sshAuthorizedKeys": ["k1", "k2"]}],
        "files": [placed("one\n"), appended],
        "units": [{"name": "a.service", "enabled": true, "content": unit}],
    });
    assert_eq!(imported(&project, &[]), expected);
    import(&project, &["--files-dir", "files"]).refused("unreadable-file");
}

#[cfg(unix)]
#[test]
fn a_tree_brings_its_files_modes_and_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project = butane(
        "storage:\n  trees: [{local: tree, path: /opt}]\n  files: [{path: /opt/b, mode: 0600}]\n",
    )
    .file("tree/bin/a", "#!/bin/sh\n")
    .file("tree/b", "b");
    std::fs::set_permissions(project.path("tree/bin/a"), PermissionsExt::from_mode(0o610)).unwrap();
    symlink("/etc/hostname", project.path("tree/c")).unwrap();
    let spec = imported(&project, &[]);
    let files = json!([
        {"path": "/opt/b", "permissions": "0600", "content": "b"},
        {"path": "/opt/bin/a", "permissions": "0755", "content": "#!/bin/sh\n"},
    ]);
    assert_eq!(
        (&spec["files"], &spec["links"]),
        (&files, &json!([{"path": "/opt/c", "target": "/etc/hostname"}]))
    );
}

#[test]
fn local_files_stay_inside_their_folder() {
    let project = butane("storage: {files: [{path: /a, contents: {local: ../beside}}]}\n");
    let project = project.file("beside", "a").file("inner/other", "b");
    import(&project, &["-d", "inner"]).refused("outside-root");
}

#[test]
#[ignore = "needs ignition"]
fn what_has_no_key_stays_a_fragment_that_ignition_accepts() {
    let ignition = Ignition::find();
    // Butane 1.4.0 gives Ignition's spec 3.3, the newest that this validator reads.
    let project = Project::spec(
        "variant: fcos\nversion: 1.4.0\nkernel_arguments: {should_exist: [quiet]}\nstorage:\n  \
         disks: [{device: /dev/vdb, partitions: [{label: '123', size_mib: 64}]}]\n  \
         filesystems: [{device: /dev/disk/by-partlabel/123, path: /var/my-data, format: xfs, with_mount_unit: true}]\n",
    );
    let spec = imported(&project, &["--deny-warnings"]);
    assert_eq!(spec["units"][0]["name"], r"var-my\x2ddata.mount");
    assert!(spec["units"][0]["content"].as_str().unwrap().contains("Where=/var/my-data\n"));
    let fragment =
        ignition.accept(spec["additionalUserData"][0]["content"].as_str().unwrap()).config;
    assert_eq!(fragment["kernelArguments"], json!({"shouldExist": ["quiet"]}));
    assert_eq!(
        fragment["storage"]["disks"][0]["partitions"],
        json!([{"label": "123", "sizeMiB": 64}])
    );
    ignition.accept(Project::spec(import(&project, &[]).text()).build(&[]).bytes());
    import(&project, &["--format", "shell"]).refused("not-portable");
}

#[test]
fn mistakes_are_refused_at_their_place() {
    let cases = [
        ("storage: {file: []}", "unknown-key"),
        ("storage: {files: [{path: /a, mode: rw}]}", "invalid-value"),
        ("storage: {files: [{path: /a, contents: {inline: a, local: b}}]}", "conflicting-keys"),
        ("boot_device: {mirror: {devices: [/dev/sda]}}", "invalid-value"),
    ];
    for (body, code) in cases {
        assert!(import(&butane(body), &[]).refused(code).contains("spec.yaml:3:"));
    }
}

#[test]
fn a_container_linux_config_is_imported_for_flatcar() {
    let spec =
        imported(&Project::spec("systemd:\n  units: [{name: docker.service, mask: true}]\n"), &[]);
    assert_eq!(
        (&spec["os"], &spec["units"]),
        (&json!("flatcar"), &json!([{"name": "docker.service", "mask": true}]))
    );
}

#[test]
fn the_mount_unit_of_the_root_has_the_name_that_systemd_gives_it() {
    let project = Project::spec(
        "variant: flatcar\nversion: 1.0.0\n\
         storage: {filesystems: [{device: /dev/sdb, format: ext4, path: /, with_mount_unit: true}]}",
    );
    assert_eq!(imported(&project, &[])["units"][0]["name"], "-.mount");
}

#[test]
fn an_instance_of_a_quadlet_cannot_have_contents() {
    let project = Project::spec(
        "variant: fcos\nversion: 1.8.0-experimental\n\
         systemd: {quadlets: [{name: a@b.container, contents: c}]}",
    );
    import(&project, &[]).refused("conflicting-keys");
}
