//! Helpers that several folders of tests use. The wrappers of real programs are in `support`.

pub mod docs;
pub mod inputs;

use std::fs;
use std::process::Command;

use proptest::test_runner::{Config, RngSeed};

pub use crate::support::ignition::list;
use crate::support::tools::repository;
use crate::support::{CloudInit, Project, Run, Verdict};

pub const FORMATS: [&str; 3] = ["cloud-config", "ignition", "shell"];

/// Files of the corpus that hold another tool's placeholders, so they do not boot as they stand.
pub const UNRENDERED: [&str; 3] = [
    "aws-test-infra-kubetest2-ubuntu2604.yaml",
    "capvcd-cloud_init.tmpl",
    "cookpad-jinja-cloud_config.tpl",
];

/// Settings for a property test that tries the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Runs a bash script, which has to succeed, in the project's folder.
#[track_caller]
pub fn run_script(project: &Project, script: &str) {
    Verdict::of(Command::new("bash").args(["-ec", script]).current_dir(project.path(""))).success();
}

/// A project with the benchmark's workloads. `scripts` is among them only if `UCC_CORPUS` is set.
pub fn workloads() -> Project {
    let project = Project::new();
    // cloud-init's Python has PyYAML, which the host need not have.
    let mut python = CloudInit::newest().python();
    Verdict::of(python.arg(repository("benches/workloads/prepare")).arg(project.path("")))
        .success();
    project
}

/// The golden file that `ucc test spec.yaml --update` writes with these options.
#[track_caller]
pub fn record_golden(project: &Project, options: &[&str]) -> String {
    project.ucc(["test", "spec.yaml", "--update"].iter().chain(options)).bytes();
    fs::read_to_string(project.path("spec.yaml.golden")).unwrap()
}

/// Requires that a run of `ucc diff` found no difference.
#[track_caller]
pub fn assert_no_difference(run: Run) {
    assert_eq!(run.status, 0, "{}{}", String::from_utf8_lossy(&run.stdout), run.stderr);
}

/// The output of a run of `ucc diff` that must have found a difference, and no fault.
#[track_caller]
pub fn shown_difference(run: Run) -> String {
    assert_eq!((run.status, run.stderr.as_str()), (1, ""));
    String::from_utf8(run.stdout).unwrap()
}
