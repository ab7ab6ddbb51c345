//! Modes, owners, places and content of files.

use super::*;
use crate::common::inputs::base64;

const BUNDLE: &str = include_str!("../../../benches/workloads/files/corp-ca.pem");

fn with_mode(mode: &str) -> String {
    format!("files: [{{path: /etc/a, permissions: '{mode}'}}]")
}

#[test]
fn implausible_modes() {
    for mode in ["0420", "1204", "0064", "0477", "4644", "0000"] {
        finds(&with_mode(mode), &[&format!("warning[implausible-mode] '{mode}")]);
    }
    for mode in ["0400", "0440", "0544", "0600", "0640", "0664", "0711", "0744", "0777", "4755"] {
        passes(&with_mode(mode));
    }
    finds("directories: [{path: /a, permissions: 644}]", &["warning[implausible-mode] 644"]);
    passes("directories: [{path: /a, permissions: 1777}, {path: /b, permissions: 2770}]");
    let stderr = Project::spec(with_mode("0420")).ucc(["check", "spec.yaml"]).stderr;
    assert!(stderr.contains("decimal form of `\"0644\"`"), "{stderr}");
}

#[test]
fn appending_would_open_a_private_file() {
    for path in ["/etc/sudoers", "/etc/shadow", "/root/.ssh/authorized_keys"] {
        let entry = format!("{{path: {path}, content: '# a', append: true");
        finds(&format!("files: [{entry}}}]"), &[&format!("warning[append-resets-mode] {path}")]);
        finds_in_config(&format!("write_files: [{entry}}}]"), &["warning[append-resets-mode]"]);
        passes(&format!("files: [{entry}, permissions: '0400'}}]"));
    }
    passes("files: [{path: /etc/hosts, content: a, append: true}]");
}

#[test]
fn private_keys() {
    let key = "-----BEGIN PRIVATE KEY-----\nMAMCAQA=\n-----END PRIVATE KEY-----\n";
    finds(
        &file("/etc/a.key", key),
        &["warning[exposed-file] /etc/a.key", "warning[inline-private-key] -----BEGIN"],
    );
    let spec = "files: [{path: /etc/a.key, permissions: 600, contentFrom: {file: a.key}}]";
    assert_eq!(diagnostics(&Project::spec(spec).file("a.key", key), &["spec.yaml"]), [0; 0]);
}

#[test]
fn owners_must_exist() {
    finds("users: [{name: ops}]\nfiles: [{path: /a, owner: opz}]", &["warning[unknown-owner] opz"]);
    finds("directories: [{path: /a, owner: 'root:etcd'}]", &["warning[unknown-owner] 'root:etcd"]);
    passes("users: [{name: ops, groups: [dev]}]\nfiles: [{path: /a, owner: 'ops:dev'}]");
    passes("files: [{path: /a, owner: 'ubuntu:adm'}, {path: /b, owner: '1000:1000'}]");
}

#[test]
fn a_program_needs_its_mode_and_its_first_line() {
    let script = file("/opt/a", "#!/bin/sh\n:");
    finds(&(script.clone() + &steps(&["/opt/a"])), &["warning[not-executable] /opt/a"]);
    passes(&(script.clone() + &steps(&["chmod +x /opt/a", "/opt/a"])));
    passes(&(script + &steps(&["bash /opt/a"])));
    let encoded = |text: &str| {
        let content = base64(text);
        format!("files: [{{path: /opt/a, permissions: 755, encoding: base64, content: {content}}}]")
    };
    finds(&encoded("#!/bin/sh\r\nsync\r\n"), &["error[bad-shebang] IyEv"]);
    finds(&encoded("\n#!/bin/sh\nsync\n"), &["warning[bad-shebang]"]);
    passes(&encoded("#!/bin/sh\nsync\n"));
}

#[test]
fn names_that_a_reader_skips() {
    for path in [
        "/etc/sudoers.d/ops.conf",
        "/etc/sysctl.d/99-k8s",
        "/etc/netplan/a.yml",
        "/etc/systemd/system/a.service.d/b",
    ] {
        finds(&file(path, "# a"), &[&format!("warning[ignored-file] {path}")]);
    }
    passes(&file("/etc/sudoers.d/90-ops", "# a"));
    passes(&file("/etc/sysctl.d/a.conf.tmpl", "# a"));
}

#[test]
fn a_reboot_loses_volatile_files() {
    let spec = |path: &str, list: &str| file(path, "a") + &format!("preKubeadmCommands: [{list}]");
    finds(&spec("/run/a", "{reboot: true}, cat /run/a"), &["warning[lost-at-reboot] /run/a]"]);
    finds(
        &spec("/a", "date >/tmp/b, {reboot: true}, cat /tmp/b"),
        &["warning[lost-at-reboot] /tmp/b]"],
    );
    passes(&spec("/tmp/a", "cat /tmp/a, {reboot: true}, rm -f /tmp/a"));
    passes(&spec("/tmp/a", "{reboot: true}, date >/tmp/a, cat /tmp/a"));
    passes(&spec("/var/lib/a", "{reboot: true}, cat /var/lib/a"));
    let unit = "units: [{name: a.service, enabled: true, content: \
        \"[Service]\\nExecStart=/bin/cat /run/a\\n[Install]\\nWantedBy=multi-user.target\"}]";
    finds(&(file("/run/a", "a") + unit), &["warning[lost-at-reboot] ExecStart"]);
    let config =
        "package_reboot_if_required: true\nwrite_files: [{path: /tmp/a}]\nruncmd: [sh /tmp/a]";
    finds_in_config(config, &["warning[lost-at-reboot] /tmp/a]"]);
}

#[test]
fn damaged_certificates() {
    passes(&file("/etc/ssl/a.pem", BUNDLE));
    let mut lines: Vec<_> = BUNDLE.lines().collect();
    lines.remove(3);
    let damaged = [
        lines.join("\n"),
        lines[..4].join("\n"),
        BUNDLE.replace('\n', " "),
        "-----BEGIN CERTIFICATE-----\nnot base64!\n-----END CERTIFICATE-----".into(),
        "-----BEGIN CERTIFICATE-----\nanVuaw==\n-----END CERTIFICATE-----".into(),
    ];
    for text in &damaged {
        finds(&file("/etc/ssl/a.pem", text), &["warning[bad-certificate] -----BEGIN"]);
    }
    finds(&file("/etc/ssl/a.crt", "TODO"), &["warning[bad-certificate] TODO"]);
    finds_in_config("ca_certs: {trusted: [junk]}", &["warning[bad-certificate] junk"]);
}

#[test]
fn broken_toml_json_and_yaml() {
    finds(
        &file("/etc/containerd/config.toml", "version = 2\n[a]\nb = True"),
        &["error[broken-file] True"],
    );
    finds(&file("/etc/containerd/config.toml", "[a]\n[a]"), &["error[broken-file] a]"]);
    finds(&file("/etc/docker/daemon.json", "{\n  \"a\": 1,\n}"), &["error[broken-file] }"]);
    finds(&file("/etc/kubernetes/a.yaml", "a: 1\nb: c: d"), &["error[broken-file] : d"]);
    finds(&file("/opt/a.json", "{'a': 1}"), &["warning[broken-file] 'a'"]);
    finds(&file("/etc/docker/daemon.json", "// no dialect\n{}"), &["error[broken-file] //"]);
    passes(&file("/opt/a.json", "// a dialect\n{}"));
    passes(&file("/opt/a.json", "{\"a\": 1}\n{\"a\": 2}"));
    finds(&file("/opt/a.yaml", "a: 1\na: 2"), &["warning[duplicate-key] a: 2"]);
    passes(&file("/opt/a.yaml", "a: !Ref b\n---\nname: ${{ instance.hostname }}"));
    passes(&file("/opt/a.yaml", "{{- range . }}\na: {{ .b }}\n{{- end }}"));
    passes("files: [{path: /opt/a.json, content: '}', append: true}]");
    for (name, opening) in [("a.toml", "a = ["), ("a.json", "["), ("a.yaml", "[")] {
        let deep = Project::spec(file(
            &format!("/opt/{name}"),
            &(opening.to_owned() + &"[".repeat(10_000)),
        ));
        assert_eq!(deep.ucc(["check", "spec.yaml"]).status, 0);
    }
}

#[test]
fn kubeadm_arguments_follow_the_api_version() {
    let config = |api: &str, rest: &str| {
        file("/etc/a.yaml", &format!("apiVersion: kubeadm.k8s.io/{api}\n{rest}"))
    };
    let (map, list) =
        ("apiServer: {extraArgs: {v: '2'}}", "apiServer: {extraArgs: [{name: v, value: '2'}]}");
    finds(&config("v1beta4", map), &["error[kubeadm-file-mismatch] {v:"]);
    finds(&config("v1beta3", list), &["error[kubeadm-file-mismatch] [{name"]);
    finds(
        &config("v1beta3", "kubernetesVersion: v1.37.0"),
        &["error[kubeadm-file-mismatch] kubeadm.k8s"],
    );
    passes(&config("v1beta4", list));
    passes(&config("v1beta3", map));
}

#[test]
fn the_help_for_an_owner_that_a_package_creates_works() {
    let build = |more: &str| {
        let file = format!("{{path: /etc/a, content: a, owner: 'root:docker'{more}}}");
        Project::spec(format!("packages: [docker-ce]\nfiles: [{file}]\n")).build(&[])
    };
    assert!(build("").stderr.contains("set `after: packages`"));
    assert!(!build(", after: packages").codes().contains(&"unknown-owner"));
}
