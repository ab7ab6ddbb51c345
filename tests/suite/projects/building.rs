//! `ucc build --all`

use std::collections::BTreeMap;
use std::fs;

use super::SPEC;
use crate::common::inputs::saved_forms;
use crate::support::{Project, Run};

fn project(file: impl AsRef<[u8]>) -> Project {
    Project::spec(SPEC).file("ucc.yaml", file)
}

fn build_all(project: &Project, options: &[&str]) -> Run {
    project.ucc(["build", "--all", "--out-dir", "out"].iter().chain(options))
}

fn outputs(project: &Project) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(project.path("out")).unwrap().map(Result::unwrap);
    entries
        .map(|it| (it.file_name().into_string().unwrap(), fs::read(it.path()).unwrap()))
        .collect()
}

#[track_caller]
fn built(project: &Project, options: &[&str]) -> BTreeMap<String, Vec<u8>> {
    assert_eq!(build_all(project, options).text(), "");
    outputs(project)
}

#[test]
fn each_cell_of_a_matrix_has_the_bytes_of_its_own_build() {
    let project = project(
        "targets:
  - name: node
    spec: spec.yaml
    values: {word: hi}
    matrix:
      format: [cloud-config, ignition]
      os: [debian-13, flatcar]
      provider: [aws, GCP]
      exclude: [{format: cloud-config, os: flatcar}]
",
    );
    let mut expected = BTreeMap::new();
    for (format, os) in
        [("cloud-config", "debian-13"), ("ignition", "debian-13"), ("ignition", "flatcar")]
    {
        for provider in ["aws", "gce"] {
            let alone =
                ["--format", format, "--os", os, "--provider", provider, "--set", "word=hi"];
            expected
                .insert(format!("node-{format}-{os}-{provider}"), project.build(&alone).bytes());
        }
    }
    assert_eq!(built(&project, &[]), expected);
}

#[test]
fn every_spelling_and_saved_form_gives_the_same_build() {
    let usual = "targets:\n  - name: spec\n    spec: spec.yaml\n    format: ignition\n    setFile: {word: é a.txt}\n";
    let spellings = [
        "targets: [{spec: spec.yaml, options: {format: Ignition, set-file: [word=é a.txt]}}]",
        "targets: {spec: {spec: spec.yaml, format: ignition, set_file: word=é a.txt}}",
        "targets: {spec: .\\spec.yaml, format: ignition, values: {word: hi}, os: }",
        "---\ndefaults: {format: ignition, set: {word: hi}}\ntargets: spec.yaml\n...\n",
        "x-a: &a {format: ignition, values: [{word: hi}]}\ntargets: [{<<: *a, spec: spec.yaml}]",
        r#"{"targets": [{"spec": "spec.yaml", "format": "ignition", "values": {"word": "hi"}}]}"#,
    ];
    let alone = project("").build(&["--format", "ignition", "--set", "word=hi"]).bytes();
    for file in saved_forms(usual).into_iter().chain(spellings.map(Vec::from)) {
        let outputs = built(&project(&file).file("é a.txt", "hi"), &[]);
        assert_eq!(outputs, [("spec".to_owned(), alone.clone())].into(), "{}", file.escape_ascii());
    }
}

#[test]
fn the_nearer_value_wins_and_the_command_line_wins_over_all() {
    let project = project(
        "defaults: {spec: spec.yaml, values: {word: shared}, matrix: {provider: [aws]}}
targets:
  a: {}
  b: {values: b.yaml}
  c: {values: [b.yaml, {word: inline}], provider: gce}
",
    );
    let project = project.file("b.yaml", "word: file").file("last.yaml", "word: last");
    let words = |options: &[&str]| -> Vec<String> {
        let word = |text: &str| {
            text.split("say ").nth(1).unwrap().split(['\n', '\\']).next().unwrap().to_owned()
        };
        let outputs = built(&project, options).into_iter();
        outputs
            .map(|(name, bytes)| format!("{name}={}", word(str::from_utf8(&bytes).unwrap())))
            .collect()
    };
    assert_eq!(words(&[]), ["a-aws=shared", "b-aws=file", "c=inline"]);
    assert_eq!(words(&["--values", "last.yaml"]), ["a-aws=last", "b-aws=last", "c=last"]);
    assert_eq!(words(&["--set", "word=set"]), ["a-aws=set", "b-aws=set", "c=set"]);
}

#[test]
fn paths_start_from_the_project_file() {
    let project = Project::new()
        .file("infra/specs/a.yaml", SPEC)
        .file("infra/v.yaml", "word: there")
        .file("infra/ucc.yaml", "targets: [{spec: specs/a.yaml, values: v.yaml}]");
    let alone =
        project.ucc(["build", "infra/specs/a.yaml", "--set", "word=there", "--base64"]).bytes();
    assert_eq!(built(&project, &["infra", "--base64"])["a"], alone);
    assert_eq!(built(&project, &["infra/ucc.yaml", "--base64"])["a"], alone);
}

#[test]
fn every_failure_is_reported_once_and_in_order() {
    let project = project(
        "targets:
  - {name: z, spec: typo.yaml, matrix: {provider: [aws, gce]}}
  - {name: good, spec: spec.yaml}
  - {name: lost, spec: lost.yaml}
  - {name: big, spec: spec.yaml, limit: 10}
",
    );
    let project = project.file("typo.yaml", "fiels: []\n").file("out/big", "older");
    let run = build_all(&project, &[]);
    assert_eq!(
        (run.status, run.codes()),
        (1, vec!["unknown-key", "unreadable-file", "over-limit"])
    );
    for expected in ["in the targets `z-aws`, `z-gce`", "ucc.yaml:4:24", "1 of 5 built into out"] {
        assert!(run.stderr.contains(expected), "{}", run.stderr);
    }
    assert!(!run.stderr.contains(['\r', '\x1b']), "a bar was drawn off a terminal");
    assert_eq!(build_all(&project, &[]).stderr, run.stderr);
    let outputs = outputs(&project);
    assert_eq!((outputs.len(), &outputs["big"][..]), (2, &b"older"[..]));

    let json = build_all(&project, &["--message-format", "json"]).stderr;
    let objects = json.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    assert_eq!(objects.count(), 3);
}

#[test]
fn a_name_may_be_in_any_script() {
    let name = "cafe\u{301} नमस्ते";
    let project = project(format!("targets: [{{name: {name}, spec: spec.yaml}}]"));
    assert_eq!(Vec::from_iter(built(&project, &[]).into_keys()), [name]);
}

#[test]
fn only_size_gives_status_3() {
    build_all(&project("targets: [{spec: spec.yaml, limit: 10}]"), &[]).refused("over-limit");
}

#[test]
fn a_bad_project_is_refused_with_its_place_and_builds_nothing() {
    let many = format!("[{}]", "aws,".repeat(200));
    let huge = format!(
        "targets: [{{spec: a, matrix: {{provider: {many}, os: {}}}}}]",
        many.replace("aws", "flatcar")
    );
    let cases = [
        ("targets: []", "missing-key", "there is no target"),
        ("targets: [{name: a}]", "missing-key", "`spec` is missing"),
        ("targets: [{spec: a, fromat: shell}]", "unknown-key", "did you mean `format`?"),
        ("targets: [{spec: a, matirx: {}}]", "unknown-key", "did you mean `matrix`?"),
        ("targets: [{spec: a, showSecrets: true}]", "unknown-key", "showSecrets"),
        ("targets: [{spec: a, provider: asw}]", "invalid-value", "did you mean `aws`?"),
        ("targets: [{spec: a, name: ../a}]", "invalid-value", "cannot be the name"),
        ("targets: [{spec: a, matrix: {os: ../b}}]", "invalid-value", "cannot be the name"),
        ("targets: [{spec: a, set: word}]", "invalid-value", "`=` is missing"),
        ("targets: [a/x.yaml, b/X.yaml]", "duplicate-name", "the name `x`"),
        ("targets: [{spec: a, deny-warnings: yes, denyWarnings: no}]", "duplicate-key", "twice"),
        (
            "targets: [{spec: a, os: flatcar, matrix: {os: rhel-9}}]",
            "conflicting-keys",
            "also sets",
        ),
        (
            "targets: [{spec: a, matrix: {os: flatcar, exclude: {os: flatcar}}}]",
            "invalid-value",
            "no combination",
        ),
        (
            "targets: [{spec: a, offloadUrl: 'https://a.example', matrix: {provider: [aws, gce]}}]",
            "duplicate-name",
            "{name}",
        ),
        ("targets: [{spec: a, offload: b}]", "missing-key", "offloadUrl"),
        (&huge, "limit-exceeded", "20,000 targets"),
    ];
    for (file, code, expected) in cases {
        let project = project(file);
        let stderr = build_all(&project, &[]).refused(code);
        assert!(stderr.contains(expected) && stderr.contains("ucc.yaml:1:"), "{stderr}");
        assert!(!project.path("out").exists());
    }
}

#[test]
fn an_output_never_replaces_an_input() {
    let project = project("targets: [{name: spec.yaml, spec: spec.yaml}]");
    project.ucc(["build", "--all", "--out-dir", "."]).refused("unwritable-file");
    assert_eq!(fs::read_to_string(project.path("spec.yaml")).unwrap(), SPEC);
}

#[test]
fn an_offloaded_payload_lies_beside_its_stub() {
    let project =
        project("targets: [{spec: spec.yaml, offloadUrl: 'https://files.example/{name}'}]");
    let stub = project
        .build(&["--offload", "full", "--offload-url", "https://files.example/spec"])
        .bytes();
    let full = fs::read(project.path("full")).unwrap();
    assert_eq!(built(&project, &[]), [("spec".into(), stub), ("spec.offload".into(), full)].into());
}

#[test]
fn a_payload_and_user_data_cannot_share_a_file() {
    let offloaded = "spec: spec.yaml, offloadUrl: 'https://files.example/{name}'";
    for targets in [
        format!("{{{offloaded}, offload: './out/{{name}}'}}"),
        format!("{{{offloaded}}}, {{spec: spec.yaml, name: spec.offload}}"),
    ] {
        let project = project(format!("targets: [{targets}]"));
        let error = build_all(&project, &[]).refused("unwritable-file");
        assert!(error.contains("the payload of `spec`"), "{error}");
        assert!(outputs(&project).is_empty());
    }
}
