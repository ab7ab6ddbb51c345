//! Cluster API, kops, `ucc import`, and extra parts without cloud-init.

mod boots;
mod butane;
mod cluster_api;
mod corpus;
mod import;
mod kops;
mod manifests;
mod parts;
mod portable;
mod settings;
mod templates;

use crate::support::tools::repository;
use crate::support::{Project, Run};

/// A project with a file of `fixtures/migrating` as its `spec.yaml`.
fn fixture(name: &str) -> Project {
    Project::spec(std::fs::read(repository("fixtures/migrating").join(name)).unwrap())
}

/// The Cluster API template that uses cloud-config, with its values in the environment.
fn template() -> Project {
    fixture("cluster-template.yaml")
        .env("CLUSTER_NAME", "lab")
        .env("API_HOST", "api.lab.example")
        .env("KUBERNETES_VERSION", "v1.34.3")
}

/// `ucc import spec.yaml` with further options.
fn import(project: &Project, options: &[&str]) -> Run {
    project.ucc(["import", "spec.yaml"].iter().chain(options))
}

/// The imported spec, as `serde_yaml` reads it.
#[track_caller]
fn imported(project: &Project, options: &[&str]) -> serde_json::Value {
    serde_yaml::from_str(&import(project, options).text()).unwrap()
}
