//! The project's own fixtures and pages.

use std::fs;

use crate::common::docs::blocks;
use crate::support::project::command_in;
use crate::support::tools::repository;
use crate::support::{Project, Run};

/// The first block that holds `mark`, on the pages about projects and golden tests.
fn documented(mark: &str) -> String {
    let pages = ["docs/projects.md", "docs/golden-tests.md"];
    let page = pages.map(|it| fs::read_to_string(repository(it)).unwrap()).concat();
    blocks(&page).into_iter().map(|(_, body)| body).find(|body| body.contains(mark)).unwrap()
}

#[test]
fn the_fixtures_match_their_golden_files() {
    let run = Run::of(command_in(&repository("")).args(["test", "fixtures"]), b"");
    assert!(run.status == 0 && !run.codes().contains(&"golden-stale"), "{}", run.stderr);
}

/// `version-1.yaml.golden` is never updated. A release may pack other bytes, and nothing else may differ.
#[test]
fn a_golden_file_of_version_1_is_still_read() {
    let run =
        Run::of(command_in(&repository("fixtures/frozen")).args(["test", "version-1.yaml"]), b"");
    assert!(run.status == 0 || run.stderr.contains("only the bytes differ"), "{}", run.stderr);
}

#[test]
fn the_documented_project_fits_the_schema_and_passes_the_documented_ci_step() {
    let file = documented("targets:");
    let schema = serde_json::from_slice(&fs::read(repository("schemas/project.json")).unwrap());
    let schema = jsonschema::validator_for(&schema.unwrap()).unwrap();
    schema.validate(&serde_yaml::from_str(&file).unwrap()).unwrap();
    assert!(!schema.is_valid(&serde_yaml::from_str(&file.replace("spec:", "spce:")).unwrap()));

    let workflow: serde_json::Value = serde_yaml::from_str(&documented("runs-on:")).unwrap();
    let step = workflow["jobs"]["user-data"]["steps"].as_array().unwrap().last().unwrap();
    let command =
        shlex::split(step["run"].as_str().unwrap().strip_prefix("ucc ").unwrap()).unwrap();
    let project = Project::new()
        .file("ucc.yaml", file)
        .file("worker.yaml", documented("vars:"))
        .file("staging.yaml", "region: eu-west-1\n")
        .env("UCC_VAR_password", step["env"]["UCC_VAR_password"].as_str().unwrap());
    let run = project.ucc(&command);
    assert!(
        run.status == 1 && run.stderr.starts_with("::error title=golden-missing::"),
        "{}",
        run.stderr
    );
    project.ucc(["test", "--update"]).bytes();
    assert_eq!(project.ucc(&command).stderr, "5 passed, 0 failed\n");

    let without_bytes = |text: &str| text.split("\nsize: ").next().unwrap().to_owned();
    let golden = fs::read_to_string(project.path("golden/staging.golden")).unwrap();
    assert_eq!(without_bytes(&golden), without_bytes(&documented("ucc golden file")));
}
