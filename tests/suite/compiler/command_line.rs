//! What every command promises: streams, files and exit statuses.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::common::docs::subcommands;
use crate::common::inputs::noise;
use crate::support::Project;
use crate::support::project::command_in;

#[test]
fn all_faults_are_reported_in_one_run() {
    let spec = "pakages: [jq]\nfiles:\n- {path: a}\n- {path: /b, permissions: 9}\n- {path: /b}\n\
                additionalUserData: [{name: a, type: text/html, content: x}]\nhostname: ${{ h }}";
    let run = Project::spec(spec).build(&[]);
    let codes = [
        "unknown-key",
        "invalid-path",
        "invalid-value",
        "duplicate-path",
        "content-type-not-allowed",
    ];
    assert_eq!(run.codes(), [&codes[..], &["undefined-variable"]].concat());
}

#[test]
fn the_json_form_has_the_place_and_the_field() {
    let spec = "additionalUserData:\n- {name: a, type: text/x-shellscript, content: '#!/bin/sh'}\n\
                - name: é\n  content: x\n  type: text/html\n";
    let run = Project::spec(spec).build(&["--message-format", "json"]);
    let found: Value = serde_json::from_str(&run.stderr).unwrap();
    let expected = json!({
        "severity": "error", "code": "content-type-not-allowed", "file": "spec.yaml", "line": 5,
        "column": 9, "field": "additionalUserData[1].type",
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(found[key], *value, "{key}");
    }
    assert!(found["message"].is_string() && found["help"].is_string());
}

#[test]
fn a_failure_leaves_the_output_file_alone() {
    let project =
        Project::spec("packages: [jq]").file("out", "old").file("bad.yaml", "nonsense: 1");
    project.ucc(["build", "bad.yaml", "-o", "out"]).refused("unknown-key");
    project.build(&["-o", "out", "--limit", "10"]).refused("over-limit");
    project.build(&["-o", "spec.yaml"]).refused("unwritable-file");
    assert_eq!(fs::read(project.path("out")).unwrap(), b"old");

    assert_eq!(project.build(&["-o", "out"]).bytes(), b"");
    assert_eq!(fs::read(project.path("out")).unwrap(), project.build(&[]).bytes());
    assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 3);
}

#[test]
fn bad_usage_is_status_2() {
    let project = Project::spec("{}");
    let calls: [&[&str]; 5] = [
        &["--format", "toml"],
        &["--provider", "awz"],
        &["--set", "a"],
        &["--allow", "no-such-code"],
        &["--offload-url", "https://a.example/b"],
    ];
    for options in calls {
        let run = project.build(options);
        assert_eq!((run.status, run.stdout.len()), (2, 0), "{options:?}");
        let run = project.build(&[options, &["--message-format=json"]].concat());
        let fault: Value = serde_json::from_str(&run.stderr).unwrap();
        assert_eq!((run.status, &fault["code"]), (2, &json!("bad-usage")));
        assert!(fault["message"].as_str().unwrap().contains(options[0]), "{fault}");
    }
}

#[test]
fn a_warning_can_be_allowed_or_denied() {
    let spec = "os: ubuntu-24.04\nformat: ignition\n";
    let project = Project::spec(spec);
    assert_eq!(project.build(&[]).codes(), ["format-needs-agent"]);
    project.build(&["--deny-warnings"]).refused("format-needs-agent");
    assert_eq!(project.build(&["--deny-warnings", "--allow", "format-needs-agent"]).stderr, "");
    let comment = "# ucc: allow format-needs-agent";
    for spec in [
        spec.replace("ignition", &format!("ignition {comment}")),
        spec.replace("format:", &format!("{comment}\nformat:")),
    ] {
        assert_eq!(Project::spec(spec).build(&[]).stderr, "");
    }
    Project::spec("nonsense: 1").build(&["--allow", "unknown-key"]).refused("unknown-key");
}

#[test]
fn colour_follows_the_terminal_and_the_environment() {
    let has_colour = |project: Project| project.build(&[]).stderr.contains('\x1b');
    let project = || Project::spec("\"\\e[31m\": 1 # \x1b[31m");
    assert!(!has_colour(project()));
    assert!(has_colour(project().env("CLICOLOR_FORCE", "1")));
    assert!(!has_colour(project().env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1")));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let project = Project::spec(format!(
        "provider: nocloud\nfiles: [{{path: /f, content: x{}}}]",
        noise(200_000)
    ));
    let mut command = command_in(&project.path(""));
    let mut child = command
        .args(["build", "spec.yaml"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn the_spec_from_init_builds_without_a_diagnostic_and_is_never_replaced() {
    let project = Project::new();
    project.ucc(["init"]).bytes();
    assert!(fs::read_to_string(project.path("spec.yaml")).unwrap().contains("\ncommands:\n"));
    for options in [&[][..], &["--os", "flatcar"]] {
        let run = project.build(options);
        assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    }
    assert_eq!(fs::read(project.path("ucc.schema.json")).unwrap(), project.ucc(["schema"]).bytes());
    project.ucc(["init"]).refused("unwritable-file");
}

#[test]
fn every_command_has_an_example_a_manual_page_and_completion() {
    let project = Project::new();
    let help = project.ucc(["--help"]).text();
    let commands = subcommands(&help);
    assert!(commands.contains(&"build"), "{help}");
    let completion = project.ucc(["completions", "bash"]).text();
    project.ucc(["manual", "man"]).bytes();
    for command in commands {
        assert!(project.ucc([command, "--help"]).text().contains("Example"), "{command}");
        assert!(completion.contains(&format!("ucc,{command})")), "{command}");
        assert!(project.path(&format!("man/ucc-{command}.1")).exists(), "{command}");
    }
}

#[test]
fn every_command_knows_the_same_kinds_of_input() {
    let storage = "storage:\n  files:\n    - {path: /etc/a, contents: {inline: hi}";
    let inputs = [
        (format!("{storage}, filesystem: root}}\n"), "a Container Linux config"),
        (format!("variant: flatcar\nversion: 1.0.0\n{storage}}}\n"), "a Butane config"),
        ("#cloud-config\nwrite_files: [{path: /etc/a, content: hi}]\n".into(), "a cloud-config"),
    ];
    for (text, name) in inputs {
        let project = Project::spec(&text);
        assert_eq!(project.ucc(["check", "spec.yaml"]).stderr, "", "{text}");
        project.ucc(["import", "spec.yaml", "-o", "imported.yaml"]).bytes();
        project.ucc(["diff", "spec.yaml", "imported.yaml"]).bytes();
        assert!(project.build(&[]).refused("not-a-spec").contains(name), "{text}");
    }
}
