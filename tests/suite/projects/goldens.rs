//! `ucc test`

use std::fs;

use super::SPEC;
use crate::common::inputs::saved_forms;
use crate::common::record_golden;
use crate::support::{Project, Run};

const GOLDEN: &str = "spec.yaml.golden";

fn test(project: &Project, options: &[&str]) -> Run {
    project.ucc(["test", "spec.yaml"].iter().chain(options))
}

#[test]
fn a_missing_file_fails_until_it_is_written() {
    let project = Project::spec(SPEC);
    let stderr = test(&project, &[]).refused("golden-missing");
    assert!(stderr.contains("`ucc test --update spec.yaml`"), "{stderr}");
    assert!(!project.path(GOLDEN).exists());

    let golden = record_golden(&project, &[]);
    let size = project.build(&[]).bytes().len();
    assert!(
        golden.contains("say hello") && golden.contains(&format!("\nsize: {size}\n")),
        "{golden}"
    );
    assert_eq!(test(&project, &[]).stderr, "1 passed, 0 failed\n");
}

#[test]
fn a_mismatch_shows_the_line_and_a_command_that_accepts_it() {
    let project = Project::spec(SPEC);
    let golden = record_golden(&project, &[]);
    let changed = ["--set", "word=it's new"];
    let stderr = test(&project, &changed).refused("golden-mismatch");
    let has = |sign, text| {
        stderr.lines().any(|line| line.trim().starts_with(sign) && line.ends_with(text))
    };
    assert!(has('-', "say hello") && has('+', "say it's new"), "{stderr}");
    assert_eq!(fs::read_to_string(project.path(GOLDEN)).unwrap(), golden);

    let command = stderr.split("accept it with `ucc ").nth(1).unwrap().split('`').next().unwrap();
    project.ucc(shlex::split(command).unwrap()).bytes();
    test(&project, &changed).bytes();
}

#[test]
fn github_gets_an_annotation_on_the_changed_line() {
    let project = Project::spec(SPEC);
    let line =
        record_golden(&project, &[]).lines().position(|it| it.ends_with("say hello")).unwrap() + 1;
    let run = test(&project, &["--set", "word=100%", "--message-format", "github"]);
    let annotation = run.stderr.lines().next().unwrap();
    let start = format!("::error file={GOLDEN},line={line},col=1,title=golden-mismatch::");
    assert!(annotation.starts_with(&start) && annotation.contains("say 100%25%0A"), "{annotation}");
    assert_eq!(run.status, 1);
}

#[test]
fn a_byte_that_the_view_hides_is_noticed() {
    let project = Project::spec("files: [{path: /etc/a, content: a}, {path: /etc/b, content: b}]");
    record_golden(&project, &[]);
    let project = project
        .file("spec.yaml", "files: [{path: /etc/b, content: b}, {path: /etc/a, content: a}]");
    let stderr = test(&project, &[]).refused("golden-mismatch");
    assert!(stderr.contains("+sha256: ") && stderr.contains("only the bytes differ"), "{stderr}");
}

#[test]
fn a_checkout_on_any_host_matches_and_is_not_rewritten() {
    let golden = record_golden(&Project::spec(SPEC), &[]);
    for bytes in saved_forms(&golden).into_iter().chain([golden.trim_end().into()]) {
        let project = Project::spec(SPEC).file(GOLDEN, &bytes);
        test(&project, &[]).bytes();
        test(&project, &["--update"]).bytes();
        assert_eq!(fs::read(project.path(GOLDEN)).unwrap(), bytes);
    }
}

const WITH_SECRETS: &str = "\
vars:
  password: {secret: true}
  key: {secret: true}
  token: {}
  word: {default: hello}
users: [{name: ops, gecos: '${{ password }}'}]
files:
  - {path: /etc/a, content: 'say ${{ word }} ${{ password }} ${{ token }}'}
  - {path: /etc/key, content: \"${{ key }}\\n\", permissions: '0600'}
units:
  - {name: a.service, dropins: [{name: a.conf, content: \"[Service]\\n# ${{ password }}\\n\"}]}
bootCommands:
  - early ${{ password | quote }}
preKubeadmCommands:
  - login ${{ password | quote }}
  - parallel:
      - check ${{ password | quote }}
";

#[test]
fn a_rotated_secret_matches_but_a_change_beside_it_does_not() {
    let old = ["password=hunter2", "key=first-line\nsecond-line", "token=abcdef.0123456789abcdef"];
    let new = [
        "password=it's far longer",
        "key=1st-row\n2nd-row\n3rd-row",
        "token=zzzzzz.9999999999999999",
    ];
    for target in
        [["--format", "cloud-config"], ["--format", "ignition"], ["--compression", "gzip"]]
    {
        let options = |values: [&'static str; 3]| {
            [&values.map(|it| ["--set", it]).concat()[..], &target].concat()
        };
        let project = Project::spec(WITH_SECRETS);
        let golden = record_golden(&project, &options(old));
        for secret in ["hunter2", "first-line", "0123456789abcdef"] {
            assert!(!golden.contains(secret), "{golden}");
        }
        test(&project, &options(new)).bytes();

        let changed = [options(new), vec!["--set", "word=hellp"]].concat();
        let stderr = test(&project, &changed).refused("golden-mismatch");
        for secret in ["far longer", "1st-row", "9999999999999999"] {
            assert!(!stderr.contains(secret), "{stderr}");
        }
    }
}

#[test]
fn a_file_of_a_later_release_is_named_and_never_overwritten() {
    let later = "ucc golden file, version 3\n\nanything\n";
    let project = Project::spec(SPEC).file(GOLDEN, later);
    for options in [&[][..], &["--update"]] {
        assert!(test(&project, options).refused("golden-unreadable").contains("upgrade ucc"));
    }
    assert_eq!(fs::read_to_string(project.path(GOLDEN)).unwrap(), later);
}

#[test]
fn a_damaged_file_is_named_and_can_be_written_anew() {
    for damaged in [&b""[..], b"<<<<<<< HEAD\n"] {
        let project = Project::spec(SPEC).file(GOLDEN, damaged);
        assert!(test(&project, &[]).refused("golden-unreadable").contains("not a golden file"));
        assert!(record_golden(&project, &[]).contains("say hello"));
    }
}

#[test]
fn a_failed_build_leaves_its_golden_file_alone() {
    let project = Project::spec(SPEC);
    let golden = record_golden(&project, &[]);
    test(&project, &["--update", "--limit", "10"]).refused("over-limit");
    assert_eq!(fs::read_to_string(project.path(GOLDEN)).unwrap(), golden);
}

#[test]
fn a_project_keeps_one_file_for_each_target_and_reports_stale_ones() {
    let file = "defaults: {spec: spec.yaml}\ntargets:\n  a: {matrix: {formats: [cloud-config, ignition]}}\n  b:\n";
    let project = Project::spec(SPEC).file("ucc.yaml", file).file("golden/old.golden", "");
    let run = project.ucc(["test", "--update", "--target", "a"]);
    assert_eq!((run.status, run.codes()), (0, vec!["golden-stale"]));
    let end = "wrote golden/a-cloud-config.golden\nwrote golden/a-ignition.golden\n2 written, 0 unchanged, 0 failed\n";
    assert!(run.stderr.ends_with(end), "{}", run.stderr);

    let stderr = project.ucc(["test"]).refused("golden-missing");
    assert!(
        stderr.contains("golden/b.golden") && stderr.ends_with("2 passed, 1 failed\n"),
        "{stderr}"
    );
    project.ucc(["test", "--target", "c"]).refused("invalid-value");
    project.ucc(["test", "--update", "--deny-warnings"]).refused("golden-stale");

    fs::remove_file(project.path("golden/old.golden")).unwrap();
    fs::rename(project.path("ucc.yaml"), project.path("other.yml")).unwrap();
    assert_eq!(project.ucc(["test", "other.yml"]).stderr, "3 passed, 0 failed\n");
}
