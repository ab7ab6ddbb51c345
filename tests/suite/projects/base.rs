//! `ucc diff --base`

use std::fs;
use std::process::Command;

use crate::common::shown_difference;
use crate::support::project::command_in;
use crate::support::tools::Verdict;
use crate::support::{Project, Run};

const SPEC: &str = "include: [parts/base.yaml]\n";
const BASE: &str = "files: [{path: /etc/motd, contentFrom: {file: motd}}]\n";

fn git(project: &Project, folder: &str, line: &str) {
    let mut command = Command::new("git");
    let settings = ["user.name=test", "user.email=test@example.com", "protocol.file.allow=always"];
    command.env_clear().current_dir(project.path(folder));
    command.args(settings.iter().flat_map(|it| ["-c", it])).args(line.split(' '));
    Verdict::of(&mut command).success();
}

fn committed_in(project: Project, folder: &str) -> Project {
    for line in ["init -qb main", "add .", "commit -qm change"] {
        git(&project, folder, line);
    }
    project
}

fn committed(project: Project) -> Project {
    committed_in(project, "")
}

fn with_include() -> Project {
    Project::spec(SPEC).file("parts/base.yaml", BASE).file("parts/motd", "one\n")
}

fn diff(project: &Project, arguments: &str) -> Run {
    project.ucc(["diff", "--base", "main"].into_iter().chain(arguments.split_whitespace()))
}

#[test]
#[ignore = "needs git"]
fn a_change_in_an_included_file_is_a_difference() {
    let project = committed(with_include());
    assert!(diff(&project, "spec.yaml").text().starts_with("no difference"));
    let project = project.file("parts/motd", "two\n");
    let shown = shown_difference(diff(&project, "spec.yaml"));
    assert!(
        shown.starts_with("--- main:spec.yaml: file /etc/motd\n+++ spec.yaml: file"),
        "{shown}"
    );
    assert!(shown.contains("-  | one\n+  | two\n\n1 changed, 0 added, 0 removed\n"), "{shown}");

    let mut below = command_in(&project.path("parts"));
    let run = Run::of(below.args(["diff", "--base=HEAD", "../spec.yaml"]), b"");
    assert!(shown_difference(run).contains("-  | one\n+  | two\n"));
}

#[test]
#[cfg(unix)]
#[ignore = "needs git"]
fn a_tree_is_listed_as_it_was_with_its_executable_bits() {
    let project = Project::spec("files: [{path: /opt/app, contentFrom: {tree: app}}]");
    let project =
        project.file("app/bin/run", "#!/bin/sh\n").file("app/old", "").file("app-b/c", "");
    let chmod = |project: &Project, mode| {
        Verdict::of(Command::new("chmod").arg(mode).arg(project.path("app/bin/run"))).success();
    };
    chmod(&project, "755");
    let project = committed(project);
    assert_eq!(diff(&project, "spec.yaml").status, 0);

    chmod(&project, "644");
    fs::rename(project.path("app/old"), project.path("app/new")).unwrap();
    let shown = shown_difference(diff(&project, "spec.yaml"));
    assert!(shown.contains("-  mode: 0755\n+  mode: 0644\n"), "{shown}");
    assert!(shown.contains("1 changed, 1 added, 1 removed"), "{shown}");
}

#[test]
#[ignore = "needs git"]
fn files_that_were_moved_added_or_deleted_are_read_as_they_were() {
    let project = committed(with_include());
    git(&project, "", "mv parts shared");
    let project = project.file("spec.yaml", "include: [shared/base.yaml]\n");
    assert_eq!(diff(&project, "spec.yaml").status, 0);

    let project = project.file("new.yaml", "files: [{path: /a}]\n");
    assert!(shown_difference(diff(&project, "new.yaml")).contains("0 changed, 1 added, 0 removed"));
    fs::remove_file(project.path("spec.yaml")).unwrap();
    assert!(
        shown_difference(diff(&project, "spec.yaml")).contains("0 changed, 0 added, 1 removed")
    );
    diff(&project, "never.yaml").refused("unreadable-file");
}

#[test]
#[ignore = "needs git"]
fn values_are_the_revisions_unless_git_does_not_track_them() {
    let spec = "vars: {level: {}, key: {secret: true}}\n\
        files: [{path: /a, content: \"${{ level }}\\nkey=${{ key }}\\n\"}]\n";
    let project =
        Project::spec(spec).file(".gitignore", "key\n").file("prod.yaml", "level: info\n");
    let project =
        committed(project).file("key", "hunter2-hunter2").file("prod.yaml", "level: debug\n");
    let run = diff(&project, "spec.yaml --values prod.yaml --set-file key=key");
    assert_eq!(run.stderr, "not in git, so read from the disk for both sides: `key`\n");
    let shown = String::from_utf8(run.stdout).unwrap();
    assert!(shown.contains("-  | info\n+  | debug\n") && !shown.contains("hunter2"), "{shown}");

    // A value for a variable that only the revision has is no error.
    let project = project.file("spec.yaml", "files: [{path: /a}]\n");
    let shown =
        shown_difference(diff(&project, "spec.yaml --set level=a --set key=hunter2-hunter2"));
    assert!(shown.contains("1 changed") && !shown.contains("hunter2"), "{shown}");
}

#[test]
#[ignore = "needs git"]
fn a_project_shows_each_difference_once_with_its_targets() {
    let targets =
        "targets:\n  web: {spec: spec.yaml, matrix: {provider: [aws, gce]}}\n  db: db.yaml\n";
    let project = with_include().file("db.yaml", "files: [{path: /db}]\n");
    let project = committed(project.file("ucc.yaml", format!("{targets}  old: db.yaml\n")));
    assert_eq!(diff(&project, "").text(), "targets: 0 changed, 0 added, 0 removed, 4 unchanged\n");

    let project = project.file("parts/motd", "three\n");
    let project = project.file("ucc.yaml", format!("{targets}  new: db.yaml\n"));
    let shown = shown_difference(diff(&project, "."));
    let titles: Vec<_> = shown.lines().filter(|line| line.starts_with("===")).collect();
    assert_eq!(titles, ["=== changed: web-aws, web-gce", "=== added: new", "=== removed: old"]);
    assert_eq!(shown.matches("+  | three").count(), 1);
    assert!(shown.contains("\nweb-gce: size: ") && shown.contains(" bytes (+2)\n"), "{shown}");
    assert!(shown.ends_with("targets: 2 changed, 1 added, 1 removed, 1 unchanged\n"), "{shown}");

    assert_eq!(diff(&project, "--target db").status, 0);
    assert!(shown_difference(diff(&project, "--target old")).starts_with("=== removed: old\n"));
    diff(&project, "--target wbe").refused("invalid-value");
}

#[test]
#[ignore = "needs git"]
fn a_submodule_is_read_at_the_commit_that_the_revision_names() {
    let library = Project::new().file("base.yaml", BASE).file("motd", "one\n");
    let (library, project) = (committed(library), committed(Project::spec(SPEC)));
    git(&project, "", &format!("submodule add -q {} parts", library.path("").display()));
    let project = committed_in(committed(project).file("parts/motd", "two\n"), "parts");
    assert!(shown_difference(diff(&project, "spec.yaml")).contains("-  | one\n+  | two\n"));
}

#[test]
#[cfg(unix)]
#[ignore = "needs git"]
fn a_link_leads_where_it_led_in_the_revision() {
    let project = Project::spec(BASE).file("a", "one\n").file("b", "two\n");
    std::os::unix::fs::symlink("a", project.path("motd")).unwrap();
    let project = committed(project);
    fs::remove_file(project.path("motd")).unwrap();
    std::os::unix::fs::symlink("b", project.path("motd")).unwrap();
    assert!(shown_difference(diff(&project, "spec.yaml")).contains("-  | one\n+  | two\n"));
}

#[test]
#[ignore = "needs git"]
fn what_cannot_be_compared_is_refused_with_its_cause() {
    let error = diff(&with_include(), "spec.yaml").refused("unreadable-file");
    assert!(error.contains("cannot find a git work tree"), "{error}");

    let project = committed(Project::spec("files: [{pth: /a}]\n")).file("spec.yaml", "files: []\n");
    let error = diff(&project, "spec.yaml").refused("unknown-key");
    assert!(error.contains("this is in the revision `main`"), "{error}");
    for name in ["mian", "--output=x", ""] {
        let run = project.ucc(["diff", &format!("--base={name}"), "spec.yaml"]);
        assert!(run.refused("unreadable-file").contains("cannot read the git revision"));
    }
    assert_eq!([diff(&project, "-").status, diff(&project, "a b").status], [2, 2]);
    assert_eq!(project.ucc(["diff", "spec.yaml"]).status, 2);
}

#[test]
#[ignore = "needs git"]
fn a_butane_tree_is_listed_as_it_was() {
    let config = "variant: fcos\nversion: 1.5.0\nstorage: {trees: [{local: app, path: /opt}]}\n";
    let project = committed(Project::new().file("a.bu", config).file("app/old", "a"));
    assert_eq!(diff(&project, "a.bu").status, 0);
    fs::rename(project.path("app/old"), project.path("app/new")).unwrap();
    let shown = shown_difference(diff(&project, "a.bu"));
    assert!(shown.contains("--- main:a.bu: file /opt/old\n"), "{shown}");
}

#[test]
#[ignore = "needs git"]
fn a_link_in_a_butane_tree_points_where_it_did() {
    let config = "variant: fcos\nversion: 1.5.0\nstorage: {trees: [{local: app, path: /opt}]}\n";
    let project = Project::new().file("a.bu", config).file("app/a", "a");
    let link = project.path("app/link");
    std::os::unix::fs::symlink("/etc/old", &link).unwrap();
    let project = committed(project);
    fs::remove_file(&link).unwrap();
    std::os::unix::fs::symlink("/etc/new", &link).unwrap();
    let shown = shown_difference(diff(&project, "a.bu"));
    assert!(shown.contains("/etc/old") && shown.contains("/etc/new"), "{shown}");
}
