//! `ucc check` on a folder, and SARIF.

use super::*;

const FAULTY: &str = "#cloud-config\nruncmd: [source /a]\nwrite_files: [{content: a}]\n";

/// Four files to check, among others that only look alike.
fn repository() -> Project {
    Project::new()
        .file("cloud/my node.yaml", FAULTY)
        .file("coreos/node.bu", "variant: fcos\nversion: 1.5.0\n")
        .file(
            "specs/node.yaml",
            "vars: {name: {default: a}}\ninclude: [base.yaml]\nos: debian-13\n",
        )
        .file("specs/base.yaml", "files: [{path: /etc/a, content: '${{ name }}'}]\n")
        .file("tools/build.sh", "#!/bin/sh\nif\n")
        .file("src/a.h", "#include <stdio.h>\n")
        .file("chart/values.yaml", "storage: {size: 1Gi}\nvariant: blue\n")
        .file("playbook.yaml", "vars: {a: 1}\nhosts: all\n")
        .file("README.md", "```yaml\n#cloud-config\n```\n")
        .file("logo.png", [0x89, 0xff, 0, 1])
        .file(".git/user-data", FAULTY)
        .file("node_modules/a/user-data", FAULTY)
}

#[test]
fn a_folder_is_searched_and_counted() {
    let run = repository().ucc(["check", "."]);
    assert_eq!((run.status, run.codes()), (1, vec!["bash-in-sh", "missing-key"]), "{}", run.stderr);
    assert!(run.stderr.contains("--> cloud/my node.yaml:2:"), "{}", run.stderr);
    assert!(run.stderr.ends_with("4 files: 1 error, 1 warning\n"), "{}", run.stderr);
    let run = repository().ucc(["check", "specs", "coreos/node.bu"]);
    assert_eq!((run.status, run.stderr.as_str()), (0, "3 files: 0 errors, 0 warnings\n"));
    assert_eq!(repository().ucc(["check", "src"]).codes(), ["not-checked"]);
}

#[test]
fn a_spec_that_needs_values_gets_them_from_its_project() {
    let spec =
        "vars: {rule: {type: string}}\nos: debian-13\nusers: [{name: a, sudo: '${{ rule }}'}]\n";
    let run = Project::spec(spec).ucc(["check", "."]);
    assert_eq!((run.status, run.codes()), (0, vec!["not-checked"]), "{}", run.stderr);
    Project::spec(spec).ucc(["check", "spec.yaml"]).refused("missing-value");
    let project =
        Project::spec(spec).file("ucc.yaml", "targets: [{spec: spec.yaml, values: {rule: ALL}}]\n");
    assert_eq!(project.ucc(["check", "."]).codes(), ["bad-sudo-rule"]);
}

fn sarif(project: &Project, args: &[&str]) -> Value {
    let run = project.ucc([&["check", "--message-format", "sarif"], args].concat());
    let log: Value = serde_json::from_str(&run.stderr).unwrap();
    assert_eq!((&log["version"], log["runs"].as_array().unwrap().len()), (&"2.1.0".into(), 1));
    log["runs"][0].clone()
}

#[test]
fn sarif_is_one_log_for_all_files() {
    let run = sarif(&repository().file("user-data", FAULTY), &["."]);
    let describe = |result: &Value| {
        let place = &result["locations"][0]["physicalLocation"];
        let (uri, region) = (&place["artifactLocation"]["uri"], &place["region"]);
        format!(
            "{} {} {uri} {}:{}",
            result["level"], result["ruleId"], region["startLine"], region["startColumn"]
        )
    };
    let results: Vec<_> = run["results"].as_array().unwrap().iter().map(describe).collect();
    assert_eq!(results[0], r#""warning" "bash-in-sh" "cloud/my%20node.yaml" 2:10"#);
    assert_eq!(results[3..], [r#""error" "missing-key" "user-data" 3:15"#]);
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    assert_eq!(Vec::from_iter(rules.iter().map(|it| &it["id"])), ["bash-in-sh", "missing-key"]);
}

#[test]
fn sarif_is_valid_with_no_finding_no_place_or_bad_usage() {
    let project = Project::spec("packages: [jq]");
    assert_eq!(sarif(&project, &["spec.yaml"])["results"], serde_json::json!([]));
    let result = &sarif(&project, &["spec.yaml", "--limit", "9"])["results"][0];
    assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "spec.yaml");
    assert_eq!(sarif(&project, &["--nonsense"])["results"][0]["ruleId"], "bad-usage");
}

#[test]
fn a_butane_config_is_found_with_a_comment_after_its_variant() {
    let project = Project::new().file("node.yaml", "variant: fcos # stable\nversion: 1.5.0\n");
    assert_eq!(project.ucc(["check", "."]).stderr, "1 file: 0 errors, 0 warnings\n");
}

#[test]
fn a_value_need_suit_only_one_spec_of_a_folder() {
    let project = Project::new()
        .file("specs/a.yaml", "vars: {x: {}}\nfiles: [{path: /etc/a, content: '${{ x }}'}]")
        .file("specs/b.yaml", "files: [{path: /etc/b, content: b}]");
    let run = project.ucc(["check", "specs", "--set", "x=1"]);
    assert_eq!((run.status, run.stderr.as_str()), (0, "2 files: 0 errors, 0 warnings\n"));
    project.ucc(["check", "specs", "--set", "x=1", "--set", "y=1"]).refused("unknown-variable");
}

#[test]
fn a_spec_is_found_by_any_key_that_other_tools_lack() {
    let is_checked =
        |text: &str| Project::spec(text).ucc(["check", "."]).codes() != ["not-checked"];
    for text in
        ["packages: [jq]\ncommands: [ls]\n", "kernelModules: [a]\n", "packageUpgrade: true\n"]
    {
        assert!(is_checked(text), "{text}");
    }
    for text in ["packages: [apps/*]\n", "commands: {test: make}\n", "include: [ci.yml]\n"] {
        assert!(!is_checked(text), "{text}");
    }
}
