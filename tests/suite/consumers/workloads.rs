//! The benchmark's workloads fit AWS, and arrive whole.

use super::corpus::assert_files_and_commands;
use crate::common::workloads;
use crate::support::{CloudInit, Ignition};

const AWS_LIMIT: usize = 16_384;

fn assert_fits(workload: &str, as_ignition: bool) {
    let (releases, ignition) = (CloudInit::all(), Ignition::find());
    let project = workloads();
    let file = format!("{workload}.yaml");
    let spec = serde_yaml::from_slice(&std::fs::read(project.path(&file)).unwrap()).unwrap();

    let user_data = project.ucc(["build", &file]).bytes();
    assert!(user_data.len() <= AWS_LIMIT, "{} bytes", user_data.len());
    for release in releases {
        assert_files_and_commands(workload, &spec, &release.accept(&user_data).files);
    }
    if as_ignition {
        let user_data = project.ucc(["build", &file, "--format", "ignition"]).bytes();
        assert!(user_data.len() <= AWS_LIMIT, "{} bytes", user_data.len());
        assert_files_and_commands(workload, &spec, &ignition.accept(&user_data).files);
    }
}

#[test]
#[ignore = "needs cloud-init, ignition, openssl"]
fn worker_fits_in_both_formats() {
    assert_fits("worker", true);
}

#[test]
#[ignore = "needs cloud-init, ignition, openssl"]
fn control_plane_fits_as_cloud_config() {
    assert_fits("control-plane", false);
}

#[test]
#[ignore = "needs cloud-init, ignition, openssl, corpus"]
fn scripts_fits_in_both_formats() {
    assert_fits("scripts", true);
}
