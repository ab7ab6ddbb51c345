//! Cloud-config, on its own and as a spec's extra part.

use super::*;

#[test]
fn unknown_keys_are_errors_when_they_are_typos() {
    finds_in_config("runcmds: [a]", &["error[unknown-key] runcmds"]);
    finds_in_config("write_files: [{path: /a, mode: '0755'}]", &["error[unknown-key] mode"]);
    finds_in_config("write_files: [{pth: /a}]", &["error[unknown-key] pth"]);
    finds_in_config("repo_releasever: latest", &["warning[unknown-key] repo_releasever"]);
}

#[test]
fn wrong_types_are_errors_where_the_module_fails() {
    finds("#cloud-config\nruncmd: echo a\n", &["error[wrong-type] echo a"]);
    finds_in_config("write_files: [{path: /a, content: 12}]", &["error[wrong-type] 12"]);
    finds_in_config("write_files: [{content: a}]", &["error[missing-key] {content"]);
    finds_in_config(
        "write_files: [{path: /a, encoding: base46}]",
        &["error[invalid-value] base46"],
    );
    finds_in_config("ntp: pool.example", &["error[wrong-type] pool"]);
    finds_in_config("package_update: 'true'", &["warning[wrong-type] 'true'"]);
    finds_in_config("write_files: [{path: /a, permissions: 0644}]\nruncmd: [[sleep, 5]]", &[]);
}

#[test]
fn commands_that_yaml_misreads() {
    finds_in_config(
        "runcmd:\n  - echo state: up\n  - true\n",
        &["error[command-not-text] echo state", "error[command-not-text] true"],
    );
    finds_in_config("runcmd:\n  - [ -f /a ]\n", &["error[command-not-text] [ -f"]);
    finds_in_config("runcmd: [[chmod, 0644, /a]]", &["warning[command-not-text] 0644"]);
}

#[test]
fn duplicate_keys_and_paths() {
    finds_in_config("runcmd: [a]\nruncmd: [b]", &["error[duplicate-key] runcmd: [b]"]);
    finds_in_config("write_files: [{path: /a}, {path: //a}]", &["error[duplicate-path] //a"]);
    finds_in_config("write_files: [{path: /a}, {path: /a, append: true}]", &[]);
}

#[test]
fn entries_of_write_files() {
    let entry = |keys: &str| format!("write_files: [{{{keys}}}]");
    finds_in_config(&entry("path: etc/a"), &["warning[invalid-path] etc/a"]);
    finds_in_config(&entry("path: ~/a"), &["error[invalid-path] ~/a"]);
    finds_in_config(&entry("path: /a, permissions: 644"), &["warning[implausible-mode] 644"]);
    finds_in_config(&entry("path: /a, permissions: rwx"), &["error[implausible-mode] rwx"]);
    finds_in_config(&entry("path: /a, permissions: '4755'"), &["warning[implausible-mode] '4755"]);
    finds_in_config(
        &entry("path: /a, encoding: b64, content: abcde"),
        &["error[bad-encoded-content] abcde"],
    );
    finds_in_config(
        &entry("path: /a, encoding: b64, content: not base64!"),
        &["error[bad-encoded-content] not"],
    );
    finds_in_config(
        &entry("path: /a, encoding: gz+b64, content: YQ=="),
        &["error[bad-encoded-content] YQ"],
    );
    finds_in_config(&entry("path: /a, owner: '1000:1000'"), &["error[unknown-owner] '1000"]);
}

#[test]
fn files_are_written_before_users_exist() {
    let config = |keys: &str| format!("users: [default, ops]\nwrite_files: [{{{keys}}}]");
    finds_in_config(&config("path: /a, owner: 'ops:ops'"), &["error[written-too-early] 'ops:ops"]);
    finds_in_config(&config("path: /home/ops/a"), &["warning[written-too-early] /home/ops"]);
    let deferred = config("path: /home/ops/a, owner: ops, defer: true");
    finds_in_config(&deferred, &[]);
    let expected = ["error[written-too-early] ops, defer", "warning[newer-cloud-init] defer"];
    finds_with(&format!("#cloud-config\n{deferred}"), &["--os", "debian-11"], &expected);
    finds_in_config(&format!("bootcmd: [useradd ops]\n{}", config("path: /a, owner: ops")), &[]);
}

#[test]
fn keys_are_checked_against_the_systems_cloud_init() {
    let config = "#cloud-config\nntp: {peers: [a]}\n";
    let spec = |os: &str| format!("os: {os}\n{}", part("text/cloud-config", config));
    finds(&spec("debian-12"), &["warning[newer-cloud-init] peers"]);
    passes(&spec("debian-13"));
    passes(config);
    finds_in_config("apt_update: true", &["warning[deprecated-key] apt_update"]);
    finds_with("#cloud-config\nca-certs: {remove-defaults: true}", &["--os", "debian-11"], &[]);
}

#[test]
fn a_yaml_error_points_inside_the_part() {
    let config = "#cloud-config\nruncmd:\n  - a\nb: c: d\n";
    finds(config, &["error[dropped-at-boot] : d"]);
    finds(
        &format!("## template: jinja\n{config}e: {{{{ v1.region }}}}"),
        &["error[dropped-at-boot] : d"],
    );
    finds(&part("text/cloud-config", config), &["error[dropped-at-boot] : d"]);
}

#[test]
fn one_mistake_does_not_hide_the_next() {
    let body = "write_files:\n  - {path: /etc/docker/a.json, mode: 1, content: '{,}'}\nruncmd:\n  - echo a: b\n  - source /a\n";
    let expected = [
        "error[unknown-key] mode",
        "error[broken-file] ,}",
        "error[command-not-text] echo",
        "warning[bash-in-sh] source",
    ];
    finds_in_config(body, &expected);
}

#[test]
fn a_date_that_does_not_exist_drops_the_config() {
    let expiring =
        |date| format!("#cloud-config\nusers: [default, {{name: ops, expiredate: {date}}}]\n");
    for date in ["2025-06-31", "2025-02-29", "2100-02-29", "2025-13-01", "0000-01-01"] {
        finds(&expiring(date), &[&format!("error[dropped-at-boot] {date}")]);
    }
    finds(&expiring("2028-02-29"), &["warning[wrong-type] 2028"]);
}

#[test]
fn a_flag_is_true_wherever_cloud_init_takes_it_for_true() {
    let deferred = "users: [default, ops]\nwrite_files: [{path: /a, owner: ops, defer: 1}]\n";
    finds_in_config(deferred, &["warning[wrong-type] 1"]);
    let appended = "#cloud-config\nwrite_files: [{path: /a, content: b, append: 'true'}]";
    let spec = file("/a", "a") + &part("text/cloud-config", appended);
    finds(&spec, &["warning[wrong-type] 'true'"]);
}
