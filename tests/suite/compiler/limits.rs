//! Input that is over a limit is refused with the name of the limit, and within bounded memory.
#![cfg(unix)]

use std::process::Command;

use crate::common::inputs::{base64, gzip};
use crate::support::{Project, Run};

/// Builds with at most 1 GB of address space.
fn capped(project: &Project) -> Run {
    let mut shell = Command::new("sh");
    shell.args([
        "-c",
        r#"ulimit -v 1000000; exec "$0" build spec.yaml"#,
        env!("CARGO_BIN_EXE_ucc"),
    ]);
    Run::of(shell.current_dir(project.path("")), b"")
}

#[track_caller]
fn assert_over(project: Project, limit: &str) {
    let stderr = capped(&project).refused("limit-exceeded");
    assert!(stderr.contains(limit), "{stderr}");
}

fn template(text: &str) -> Project {
    Project::spec(format!("files: [{{path: /f, content: {}}}]", serde_json::json!(text)))
}

#[test]
fn size_and_nesting() {
    assert_over(Project::spec("#".repeat(9 << 20)), "input size limit of 8 MiB");
    assert_over(Project::spec(format!("files: {}", "[".repeat(100_000))), "nesting limit of 64");
    assert_over(Project::spec("- ".repeat(100_000)), "nesting limit of 64");
    let entry = "- {path: /f, append: true, contentFrom: {file: big}}\n";
    let project =
        Project::spec(format!("files:\n{}", entry.repeat(500))).file("big", vec![0; 7 << 20]);
    assert_over(project, "total input limit of 32 MiB");
}

#[test]
fn aliases() {
    let level = |n: usize| format!("x-{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9));
    let bomb = format!("x-0: &a0 [x]\n{}", (1..20).map(level).collect::<String>());
    assert_over(Project::spec(bomb), "alias expansion limit");
}

#[test]
fn includes() {
    let chain = (0..20).fold(Project::spec("include: 0.yaml"), |project, n| {
        project.file(&format!("{n}.yaml"), format!("include: {}.yaml", n + 1))
    });
    assert_over(chain, "include depth limit of 16");
    let fan = (0..12).fold(Project::spec("include: 0.yaml"), |project, n| {
        let entry = format!("{{file: {}.yaml, with: {{v: 1}}}}, ", n + 1).repeat(9);
        project
            .file(&format!("{n}.yaml"), format!("vars: {{v: {{default: 0}}}}\ninclude: [{entry}]"))
    });
    assert_over(fan.file("12.yaml", "vars: {v: {}}"), "limit of 1,000 includes");
}

#[test]
fn templates() {
    let loops = "${% for a in range(9999) %}${% for b in range(9999) %}";
    assert_over(template(&format!("{loops}${{% endfor %}}${{% endfor %}}")), "template work limit");
    let wide = format!("{loops}{}${{% endfor %}}${{% endfor %}}", "x".repeat(10_000));
    assert_over(template(&wide), "template output limit of 8 MiB");
    let doubling = format!("${{% set a = 'xx' %}}{}", "${% set a = a ~ a %}".repeat(40));
    let captured = format!("${{% set a %}}{wide}${{% endset %}}");
    for text in [
        &doubling,
        &captured,
        "${{ 'x' * 2000000000 }}",
        "${{ range(99999) | join('x' * 99999) }}",
        "${{ 'a' | indent(2000000000, true) }}",
        "${{ ('x' * 99999) | replace('x', 'y' * 99999) }}",
        "${{ '%2000000000s' | format('a') }}",
    ] {
        assert_over(template(text), "template work limit");
    }
    let long_tag = format!("${{{{ '}}}}'{} }}}}", " | upper".repeat(100_000));
    assert_over(template(&long_tag), "2,000 bytes in a tag");
    let branches = format!("${{% if false %}}{}${{% endif %}}", "${% elif false %}".repeat(30_000));
    assert_over(template(&branches), "16,000 in all its statements");
}

#[test]
fn a_value_cannot_hold_itself() {
    let cycle = template("${% set n = namespace() %}${% set n.s = n %}${{ n ~ '' }}");
    capped(&cycle).refused("undefined-variable");
}

#[test]
fn decompression() {
    let bomb = base64(gzip(vec![0; 1 << 20]).repeat(20));
    let spec = format!("files: [{{path: /f, encoding: gzip+base64, content: {bomb}}}]");
    assert_over(Project::spec(spec), "decompressed size limit of 16 MiB");
}

#[test]
fn a_device_a_pipe_and_a_link_out_of_the_root() {
    let project = Project::spec("files: [{path: /f, contentFrom: {file: f}}]");
    assert!(project.ucc(["build", "/dev/zero"]).refused("unreadable-file").contains("device"));
    assert!(Command::new("mkfifo").arg(project.path("f")).status().unwrap().success());
    assert!(capped(&project).refused("unreadable-file").contains("pipe"));

    let elsewhere = Project::new().file("private", "key");
    std::fs::remove_file(project.path("f")).unwrap();
    std::os::unix::fs::symlink(elsewhere.path("private"), project.path("f")).unwrap();
    capped(&project).refused("outside-root");
}
