//! Real files from public projects. Nothing of them is run.

use std::path::Path;

use regex::Regex;

use crate::common::{UNRENDERED, assert_no_difference, list};
use crate::support::cloud_init::CloudInit;
use crate::support::ignition::Ignition;
use crate::support::kubeadm::Kubeadm;
use crate::support::{Project, Run, corpus};

/// This file's script lacks `#!` and fails at boot, which the import mends.
const BROKEN: &str = "tf-eks-al2023-self-managed.mime";

fn ucc(command: &str, file: &Path, options: &[&str]) -> Run {
    Project::new().ucc([command, file.to_str().unwrap()].iter().chain(options))
}

/// Builds each object of `file`, as its error for a missing object lists them.
fn builds(file: &Path, options: &[&str]) -> Vec<(String, Run)> {
    let build = |choice: &str| ucc("build", file, &[options, &["--select", choice]].concat());
    let listing = build("none").refused("select-object");
    let choices = listing.split_once("the choices are:").unwrap().1.split_once("= help").unwrap().0;
    choices
        .split_whitespace()
        .map(|choice| (format!("{}: {choice}", file.display()), build(choice)))
        .collect()
}

#[test]
#[ignore = "needs cloud-init, ignition, kubeadm, corpus"]
fn every_linux_object_builds_and_the_real_consumers_accept_it() {
    let (files, values) = (corpus::files("capi"), corpus::path("capi-values.yaml"));
    let (cloud_init, ignition, kubeadm) =
        (CloudInit::newest(), Ignition::find(), Kubeadm::v1beta4());
    // The objects' own commands fill these in on the node.
    let placeholder = Regex::new(r"\$\{[A-Z_0-9]+\}").unwrap();
    let (mut linux, mut windows) = (0, 0);
    for file in files {
        for (name, run) in builds(&file, &["--values", values.to_str().unwrap()]) {
            if name.ends_with("-win") {
                run.refused("windows-node");
                windows += 1;
                continue;
            }
            println!("{name}");
            let user_data = run.bytes();
            let written = match user_data.starts_with(b"{") {
                true => ignition.accept(user_data).files,
                false => cloud_init.accept(user_data).files,
            };
            let is_config =
                |path: &str| path.starts_with("/run/kubeadm/") || path == "/etc/kubeadm.yml";
            let config = written.iter().find(|file| is_config(&file.path)).unwrap();
            let verdict = kubeadm.validate(&*placeholder.replace_all(config.text(), "node-1"));
            assert_eq!(verdict.stdout.trim(), "ok", "{}", verdict.stderr);
            assert!(!verdict.stderr.contains("unknown field"), "{}", verdict.stderr);
            linux += 1;
        }
    }
    assert_eq!((linux, windows), (38, 2));
}

#[test]
#[ignore = "needs cloud-init, corpus"]
fn every_kops_group_builds() {
    let (files, cloud_init) = (corpus::files("kops"), CloudInit::newest());
    let runs: Vec<_> = files.iter().flat_map(|file| builds(file, &[])).collect();
    assert_eq!(runs.len(), 7);
    for (name, run) in runs {
        assert_eq!(run.codes(), ["without-nodeup"], "{name}: {}", run.stderr);
        cloud_init.accept(run.bytes());
    }
}

/// Imports and builds `file`, and requires `ucc diff` to find the same machine.
#[track_caller]
fn rebuilt(file: &Path) -> Vec<u8> {
    println!("{}", file.display());
    let project = Project::spec(ucc("import", file, &["--template=none"]).text());
    assert_no_difference(project.ucc(["diff", file.to_str().unwrap(), "spec.yaml"]));
    project.build(&[]).bytes()
}

#[test]
#[ignore = "needs cloud-init, corpus"]
fn an_imported_cloud_config_gives_cloud_init_the_same_machine() {
    let (files, cloud_init) = (corpus::files("cloud-config"), CloudInit::newest());
    for file in files.iter().filter(|file| UNRENDERED.iter().all(|name| !file.ends_with(name))) {
        if file.ends_with(BROKEN) {
            let run = ucc("import", file, &[]);
            assert_eq!(run.codes(), ["not-carried-over"], "{}", run.stderr);
            let seen = cloud_init.consume(Project::spec(run.text()).build(&[]).bytes());
            assert!(seen.scripts[0].body.starts_with("#!/bin/bash\necho"), "{:?}", seen.scripts);
            continue;
        }
        let (old, new) =
            (cloud_init.consume(std::fs::read(file).unwrap()), cloud_init.consume(rebuilt(file)));
        assert_eq!(new.error, None);
        for written in &old.files {
            let again = new.file(&written.path);
            assert_eq!(
                (&written.bytes, written.mode),
                (&again.bytes, again.mode),
                "{}",
                written.path
            );
        }
        for (key, value) in old.config.as_object().into_iter().flatten() {
            let runs = |text: &str| new.file("/var/lib/ucc/run").text().contains(text);
            let is_kept = match key.as_str() {
                _ if new.config[key] == *value => true,
                "package_upgrade" => runs(" dist-upgrade"),
                "packages" => value.as_array().unwrap().iter().all(|it| runs(it.as_str().unwrap())),
                key => ["write_files", "runcmd", "users"].contains(&key),
            };
            assert!(is_kept, "{key}");
        }
        let [old_users, new_users] = [&old, &new].map(|seen| {
            let users = list(&seen.config["users"]).iter();
            users.map(|user| (&user["name"], &user["ssh_authorized_keys"])).collect::<Vec<_>>()
        });
        assert_eq!(old_users, new_users);
        let commands = list(&old.config["runcmd"]).iter().filter_map(|it| it.as_str());
        for command in commands.filter(|command| !command.ends_with("reboot")) {
            assert!(new.file("/var/lib/ucc/run").text().contains(command.trim()), "{command}");
        }
        let [old_scripts, new_scripts] = [&old, &new].map(|seen| {
            let scripts = seen.scripts.iter().filter(|script| script.filename != "runcmd");
            scripts.map(|script| &script.body).collect::<Vec<_>>()
        });
        assert_eq!(old_scripts, new_scripts);
    }
}

#[test]
#[ignore = "needs ignition, corpus"]
fn an_imported_butane_config_gives_the_same_machine() {
    let (files, ignition) = (corpus::files("butane"), Ignition::find());
    let configs: Vec<_> =
        files.iter().filter(|file| file.parent().unwrap().ends_with("butane")).collect();
    assert_eq!(configs.len(), 9);
    for file in configs {
        let seen = ignition.accept(rebuilt(file));
        // `ucc diff` shares its reader with the import, so compare with an independent one too.
        let source: serde_json::Value =
            serde_yaml::from_slice(&std::fs::read(file).unwrap()).unwrap();
        for entry in list(&source["storage"]["files"]) {
            let local = entry["contents"]["local"]
                .as_str()
                .map(|name| file.with_file_name("files").join(name));
            let local = local.map(|path| std::fs::read_to_string(path).unwrap());
            if let Some(text) = local.as_deref().or(entry["contents"]["inline"].as_str()) {
                assert_eq!(seen.file(entry["path"].as_str().unwrap()).text(), text);
            }
        }
        for unit in list(&source["systemd"]["units"]) {
            assert!(list(&seen.config["systemd"]["units"]).contains(unit), "{unit}");
        }
    }
}
