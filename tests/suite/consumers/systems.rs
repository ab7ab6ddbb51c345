//! Systems that cannot be booted here: their output is at least accepted by each format's reader.

use std::collections::BTreeSet;

use super::RUNNER;
use crate::support::{CloudInit, Ignition, Project, ShellCheck};

const CLOUD_INIT: &[&str] = &["cloud-config", "shell"];
const IGNITION: &[&str] = &["ignition", "shell"];
const ALL: &[&str] = &["cloud-config", "ignition", "shell"];

/// Each system, its formats, and the index in [`CloudInit::all`] of the release that checks it.
const SYSTEMS: [(&str, &[&str], usize); 18] = [
    ("ubuntu-20.04", CLOUD_INIT, 0),
    ("ubuntu-22.04", ALL, 1),
    ("ubuntu-24.04", ALL, 2),
    ("ubuntu-26.04", ALL, 2),
    ("debian-11", CLOUD_INIT, 0),
    ("debian-12", ALL, 1),
    ("debian-13", ALL, 2),
    ("centos-stream-9", ALL, 1),
    ("centos-stream-10", ALL, 2),
    ("rocky-9", ALL, 1),
    ("rocky-10", ALL, 2),
    ("alma-9", ALL, 1),
    ("alma-10", ALL, 2),
    ("rhel-9", ALL, 1),
    ("rhel-10", ALL, 2),
    ("amazon-linux-2023", CLOUD_INIT, 1),
    ("flatcar", IGNITION, 0),
    ("fedora-coreos", IGNITION, 0),
];

/// The specs of the boot tests, as one.
fn project(has_packages: bool) -> Project {
    let spec = include_str!("../boot/specs/every-key.yaml")
        .replace("PAYLOAD_SHA256", &"a".repeat(64))
        .replace("included.yaml", "kernel.yaml, steps.yaml")
        .replace("/usr/local/bin/", "/opt/bin/")
        .replace("packages: [sample]", if has_packages { "packages: [sample]" } else { "" });
    let kernel = include_str!("../boot/specs/kernel.yaml").lines();
    let kernel = kernel.filter(|line| !line.starts_with("users:") && !line.starts_with("ntp:"));
    Project::spec(spec + crate::boot::WORKER)
        .file("kernel.yaml", kernel.collect::<Vec<_>>().join("\n"))
        .file("steps.yaml", include_str!("../boot/specs/steps.yaml"))
        .file("literal.txt", "text\n")
        .file("ca.pem", include_str!("../../../benches/workloads/files/corp-ca.pem"))
}

#[test]
#[ignore = "needs cloud-init, ignition, shellcheck"]
fn each_system_builds_in_its_formats_and_in_no_other() {
    let (releases, ignition, shellcheck) = (CloudInit::all(), Ignition::find(), ShellCheck::find());
    let mut scripts = BTreeSet::new();
    for (os, formats, release) in SYSTEMS {
        let project = project(formats != IGNITION);
        for format in ALL {
            let run = project.build(&["--os", os, "--format", format, "--provider", "nocloud"]);
            if !formats.contains(format) {
                assert_eq!((run.status, run.stdout.len()), (1, 0), "{os} as {format}");
                continue;
            }
            let user_data = run.bytes();
            scripts.insert(match *format {
                "cloud-config" => releases[release].accept(user_data).file(RUNNER).bytes.clone(),
                "ignition" => ignition.accept(user_data).file(RUNNER).bytes.clone(),
                _ => user_data,
            });
        }
    }
    // The runner is emitted without its comments, and so without its ShellCheck directives. It also
    // quotes text on purpose for a later shell to expand.
    for script in scripts {
        shellcheck
            .check(script, &["--exclude=SC1090,SC1091,SC2016,SC2043,SC2046,SC2086,SC2218,SC2329"])
            .success();
    }
}
