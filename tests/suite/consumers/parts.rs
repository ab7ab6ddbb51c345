//! Extra parts neither erase each other nor ucc's own, and arrive as they were written.

use serde_json::{Value, json};

use super::{RUNNER, assert_in_order};
use crate::support::{CloudInit, Consumed, Project};

/// Plain MIME, gzip, the archive for text-only channels, and the one for Karpenter.
const WRAPPINGS: [&[&str]; 4] = [
    &[],
    &["--compression", "gzip"],
    &["--compression", "gzip", "--provider", "digitalocean"],
    &["--provider", "karpenter"],
];

fn project(parts: &Value) -> Project {
    let spec = json!({
        "os": "debian-11",
        "users": [{"name": "ours"}],
        "files": [{"path": "/etc/ours", "content": "ours"}],
        "bootCommands": ["echo ours"],
        "kubernetes": {"version": "1.34.3", "role": "init"},
        "additionalUserData": parts,
    });
    Project::spec(spec.to_string())
}

/// What each release makes of each wrapping.
fn consumed(parts: &Value) -> Vec<Consumed> {
    let (project, releases) = (project(parts), CloudInit::all());
    let builds = WRAPPINGS.map(|options| project.build(options).bytes());
    builds
        .iter()
        .flat_map(|user_data| releases.iter().map(move |release| release.accept(user_data)))
        .collect()
}

fn cloud_config(name: &str, phase: &str, body: &str) -> Value {
    json!({"name": name, "type": "text/cloud-config", "phase": phase, "content": format!("#cloud-config\n{body}")})
}

fn script(name: &str, phase: &str, body: &str) -> Value {
    json!({"name": name, "type": "text/x-shellscript", "phase": phase, "content": format!("#!/bin/sh\n{body}\n")})
}

/// Requires that the scripts, in cloud-init's order, hold these texts one after the other.
#[track_caller]
fn assert_order(seen: &Consumed, texts: &[impl AsRef<str>]) {
    let all: String = seen.scripts.iter().map(|script| script.body.as_str()).collect();
    assert_in_order(&all, texts);
}

#[test]
#[ignore = "needs cloud-init"]
fn no_part_erases_another() {
    let team = |name: &str| {
        format!(
            "runcmd: [echo {name}]\nbootcmd: [echo {name}]\nusers: [{{name: {name}}}]\npackages: [{name}]\n\
             write_files: [{{path: /etc/{name}, content: {name}}}]\napt: {{sources: {{{name}: {{source: deb}}}}}}\n"
        )
    };
    let parts = json!([
        cloud_config("a.yaml", "before", &team("first")),
        cloud_config("b.yaml", "after", &team("second"))
    ]);
    for seen in consumed(&parts) {
        for name in ["ours", "first", "second"] {
            assert_eq!(seen.file(&format!("/etc/{name}")).text(), name);
            assert!(seen.config["bootcmd"].to_string().contains(&format!("echo {name}")));
            assert!(
                seen.config["users"].as_array().unwrap().iter().any(|user| user["name"] == name)
            );
        }
        assert!(seen.config["users"].as_array().unwrap().contains(&json!("default")));
        assert_eq!(seen.config["packages"], json!(["first", "second"]));
        assert_eq!(seen.config["apt"]["sources"].as_object().unwrap().len(), 2);
        assert!(seen.file(RUNNER).text().contains("kubeadm init"));
        assert_order(&seen, &["echo first", "ucc", "echo second"]);
    }
}

/// Either ucc refuses the part, or kubeadm still runs.
#[test]
#[ignore = "needs cloud-init"]
fn a_part_that_asks_to_replace_cannot_erase_kubeadm() {
    let release = CloudInit::newest();
    let erasers = [
        "merge_how: dict(replace)+list()+str()\nruncmd: [echo]\nwrite_files: [{path: /a}]\n",
        "merge_type: [{name: list, settings: [replace]}, {name: dict, settings: [replace]}]\nruncmd: [echo]\n",
        "runcmd:\nwrite_files:\n",
        "runcmd: echo\n",
        "runcmd: [{echo a: b}]\n",
        "runcmd: [true]\n",
    ];
    let jsonp =
        "#cloud-config-jsonp\n[{\"op\": \"add\", \"path\": \"/write_files\", \"value\": []}]";
    let archive = "#cloud-config-archive\n- {type: text/cloud-config, content: 'runcmd: [echo]'}\n";
    for phase in ["before", "after"] {
        let parts = erasers.map(|body| cloud_config("a.yaml", phase, body)).into_iter().chain([
            script("runcmd", phase, "echo"),
            json!({"name": "a", "type": "text/cloud-config-archive", "phase": phase, "content": archive}),
            json!({"name": "a", "type": "text/x-shellscript", "phase": phase, "content": "#cloud-config\nruncmd: [echo]\n"}),
            json!({"name": "a", "type": "text/jinja2", "phase": phase, "content": "## template: jinja\n#cloud-config\nruncmd: [echo]\n"}),
            json!({"name": "a", "type": "text/cloud-config", "phase": phase, "content": jsonp}),
        ]);
        for part in parts {
            let run = project(&json!([part])).build(&[]);
            if run.status == 1 && run.stdout.is_empty() {
                continue;
            }
            let seen = release.consume(&run.stdout);
            assert!(seen.files.iter().any(|file| file.path == RUNNER), "{part}");
            assert!(seen.scripts.iter().any(|script| script.body.contains("ucc")), "{part}");
        }
    }
}

#[test]
#[ignore = "needs cloud-init"]
fn text_outside_ascii_survives() {
    let text = "café → 😀 =41";
    let config =
        format!("write_files: [{{path: /etc/é, content: {text}}}]\nruncmd: [echo {text}]\n");
    let hook = format!("#cloud-boothook\n#!/bin/sh\necho {text} \n");
    let parts = json!([
        script("a.sh", "before", &format!("echo {text} ")),
        cloud_config("b.yaml", "before", &config),
        {"name": "c", "type": "text/cloud-boothook", "content": hook},
    ]);
    for seen in consumed(&parts) {
        assert_eq!(seen.file("/etc/é").text(), text);
        assert_eq!(seen.scripts[0].body, hook);
        assert_eq!(seen.scripts[1].body, format!("#!/bin/sh\necho {text} \n"));
        assert_order(&seen, &[text, text, text]);
    }
}

#[test]
#[ignore = "needs cloud-init"]
fn declared_order_is_run_order_whatever_the_names() {
    let names = [
        "z.sh", "a.sh", "10-x", "2-x", "Z", "setup.sh", "part-001", "a b.sh", "ab.sh", "é.sh",
        "q\"; x", "0",
    ];
    let parts = ["before", "after"].into_iter().flat_map(|phase| {
        names.into_iter().enumerate().map(move |(n, name)| {
            script(&format!("{name}.{phase}"), phase, &format!("echo {phase} {n};"))
        })
    });
    let echoes = |phase| (0..names.len()).map(move |n| format!("echo {phase} {n};"));
    let expected: Vec<_> =
        echoes("before").chain(["ucc".to_owned()]).chain(echoes("after")).collect();
    for seen in consumed(&parts.collect()) {
        assert_order(&seen, &expected);
    }
}
