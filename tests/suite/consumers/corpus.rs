//! Real specs: the consumers find all that each one asks for.

use serde_json::Value;

use super::{RUNNER, assert_in_order};
use crate::common::list;
use crate::support::{CloudInit, Ignition, Project, WrittenFile, corpus};

const SPECS: usize = 15;

/// Each spec's path, its text, and its data as `serde_yaml` reads it.
fn specs() -> Vec<(String, String, Value)> {
    let files = corpus::files("specs");
    assert_eq!(files.len(), SPECS);
    let read = |path: &std::path::PathBuf| {
        let text = std::fs::read_to_string(path).unwrap();
        (path.display().to_string(), text.clone(), serde_yaml::from_str(&text).unwrap())
    };
    files.iter().map(read).collect()
}

/// `text` with the values that `consume.py` gives to the jinja variables of these specs.
fn rendered(spec: &Value, text: &str) -> String {
    if spec["jinja"] != true {
        return text.to_owned();
    }
    let variable = regex_lite::Regex::new(r"\{\{ *(?:ds\.meta_data\.)?(\w+) *\}\}").unwrap();
    let value = |found: &regex_lite::Captures| match &found[1] {
        "hostname" => "node-1.example.internal",
        "local_hostname" => "node-1",
        "provisioningIP" => "192.0.2.11",
        "provisioningCIDR" => "24",
        other => panic!("no sample value for {other}"),
    };
    variable.replace_all(text, value).into_owned()
}

pub(super) fn assert_files_and_commands(name: &str, spec: &Value, written: &[WrittenFile]) {
    for file in list(&spec["files"]) {
        let path = file["path"].as_str().unwrap();
        let staged = format!("/var/lib/ucc/staged{path}");
        let found = written.iter().find(|found| found.path == path || found.path == staged);
        let found = found.unwrap_or_else(|| panic!("{name}: no {path}"));
        let mode = u32::from_str_radix(file["permissions"].as_str().unwrap_or("644"), 8).unwrap();
        let content = rendered(spec, file["content"].as_str().unwrap_or_default());
        let owner = file["owner"].as_str().unwrap_or("root:root");
        assert_eq!(
            (found.text(), found.mode, found.owner.as_str()),
            (content.as_str(), mode, owner),
            "{name}: {path}"
        );
    }

    let runner = written.iter().find(|file| file.path == RUNNER).unwrap().text();
    let command = |command: &Value| rendered(spec, command.as_str().unwrap().trim_end());
    let pre = list(&spec["preKubeadmCommands"]).iter().map(command);
    let post = list(&spec["postKubeadmCommands"]).iter().map(command);
    let commands = pre.chain(["--config /etc/kubeadm.yml".to_owned()]).chain(post);
    assert_in_order(runner, &Vec::from_iter(commands));
}

/// `keys` is the consumer's name for a user's SSH keys. A sudo rule may be a field or a file.
fn assert_users(name: &str, spec: &Value, users: &Value, keys: &str, written: &[WrittenFile]) {
    for user in list(&spec["users"]) {
        let found = list(users).iter().find(|found| found["name"] == user["name"]);
        let found = found.unwrap_or_else(|| panic!("{name}: no user {}", user["name"]));
        assert_eq!(found[keys], user["sshAuthorizedKeys"], "{name}");
        let rule = format!("{} {}", user["name"].as_str().unwrap(), user["sudo"].as_str().unwrap());
        let in_file = |file: &WrittenFile| {
            file.path.starts_with("/etc/sudoers.d/") && file.text().contains(&rule)
        };
        assert!(
            found["sudo"] == user["sudo"] || written.iter().any(in_file),
            "{name}: no `{rule}`"
        );
    }
}

#[test]
#[ignore = "needs cloud-init, corpus"]
fn cloud_init_finds_every_file_user_and_command() {
    let (specs, releases) = (specs(), CloudInit::all());
    for (name, text, spec) in &specs {
        let project = Project::spec(text);
        for release in &releases {
            let seen = release
                .accept(project.build(&["--format", "cloud-config", "--os", release.os]).bytes());
            assert_files_and_commands(name, spec, &seen.files);
            assert_users(name, spec, &seen.config["users"], "ssh_authorized_keys", &seen.files);
            assert!(
                seen.scripts.iter().any(|script| script.body.contains("ucc")),
                "{name}: nothing starts the run"
            );
        }
    }
}

#[test]
#[ignore = "needs ignition, corpus"]
fn ignition_finds_every_file_user_and_command() {
    let (specs, ignition) = (specs(), Ignition::find());
    for (name, text, spec) in &specs {
        let project = Project::spec(text);
        if spec["jinja"] == true {
            let run = project.build(&["--format", "ignition", "--os", "debian-13"]);
            assert_eq!((run.status, run.stdout.len()), (1, 0), "{name}: Ignition has no jinja");
            continue;
        }
        let seen =
            ignition.accept(project.build(&["--format", "ignition", "--os", "debian-13"]).bytes());
        assert_files_and_commands(name, spec, &seen.files);
        assert_users(name, spec, &seen.config["passwd"]["users"], "sshAuthorizedKeys", &seen.files);
        let units = list(&seen.config["systemd"]["units"]);
        assert!(
            units.iter().any(|unit| unit["name"] == "ucc.service" && unit["enabled"] == true),
            "{name}"
        );
    }
}
