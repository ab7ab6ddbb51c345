//! What the node does, seen in real boots. A test that runs in every format expects the same of each.

/// Generates one test per format for each `fn name(format: &str)`.
macro_rules! in_every_format {
    ($needs:literal: $($test:ident),+ $(,)?) => {$(
        mod $test {
            #[test]
            #[ignore = $needs]
            fn cloud_config() {
                super::$test("cloud-config");
            }

            #[test]
            #[ignore = $needs]
            fn ignition() {
                super::$test("ignition");
            }

            #[test]
            #[ignore = $needs]
            fn shell() {
                super::$test("shell");
            }
        }
    )+};
}

/// Like `in_every_format`, for each `fn name(system: System)`. It adds Debian 11, which has an older
/// bash, systemd and cloud-init, and no Ignition.
macro_rules! on_every_system {
    ($needs:literal: $($test:ident),+ $(,)?) => {$(
        mod $test {
            on_every_system!(@case $needs, $test, cloud_config, Trixie, "cloud-config");
            on_every_system!(@case $needs, $test, ignition, Trixie, "ignition");
            on_every_system!(@case $needs, $test, shell, Trixie, "shell");
            on_every_system!(@case $needs, $test, old_cloud_config, Bullseye, "cloud-config");
            on_every_system!(@case $needs, $test, old_shell, Bullseye, "shell");
        }
    )+};
    (@case $needs:literal, $test:ident, $name:ident, $root:ident, $format:literal) => {
        #[test]
        #[ignore = $needs]
        fn $name() {
            super::$test(crate::boot::System { root: crate::support::Root::$root, format: $format });
        }
    };
}

mod background;
mod every_key;
mod faults;
mod isolation;
mod kernel;
mod mounts;
mod offload;
mod ordering;
mod parts;
mod reboots;
mod reporting;
mod setup;
mod steps;
mod stores;
mod text;

use crate::support::{Booted, Guest, Project, Root};

/// Completes a spec, so that the run has a kubeadm step.
pub const WORKER: &str = "
kubernetes:
  version: 1.34.3
  role: worker
  endpoint: 192.0.2.10:6443
  token: abcdef.0123456789abcdef
  caCertHash: sha256:0000000000000000000000000000000000000000000000000000000000000000
";
const JOIN: &str = "kubeadm join --config /etc/kubeadm.yml";
const SUCCESS_MARKER: &str = "/run/cluster-api/bootstrap-success.complete";
pub const LOG: &str = "/var/log/ucc/bootstrap.log";

/// Builds the project's `spec.yaml` for a guest. With `nocloud`, nothing asks a metadata service.
#[track_caller]
fn build_for(os: &str, format: &str, project: &Project) -> Vec<u8> {
    project.build(&["--os", os, "--provider", "nocloud", "--format", format]).bytes()
}

#[track_caller]
fn build(format: &str, spec: &str) -> Vec<u8> {
    build_for("debian-13", format, &Project::spec(spec))
}

/// Adds the command `note`, which appends its arguments to the trace; a kubeadm that notes its
/// calls; an API endpoint that answers; and `first NAME`, which succeeds only once for each name.
fn equipped(guest: Guest) -> Guest {
    guest
        .program("/usr/bin/note", r#"printf '%s\n' "$*" >>/var/log/trace"#)
        .program("/usr/bin/first", r#"mkdir "/var/log/first-$1" 2>/dev/null"#)
        .program("/usr/bin/kubeadm", r#"note kubeadm "$@""#)
        .service("endpoint", "ip address add 192.0.2.10/32 dev lo\nexec python3 -m http.server -b 192.0.2.10 -d /srv 6443")
}

fn container() -> Guest {
    equipped(Guest::container(Root::Trixie))
}

/// A guest's root, and the format that it gets.
#[derive(Clone, Copy)]
struct System {
    root: Root,
    format: &'static str,
}

impl System {
    fn guest(self) -> Guest {
        equipped(Guest::container(self.root))
    }

    #[track_caller]
    fn boot(self, guest: Guest, spec: &str) -> Booted {
        let os = if matches!(self.root, Root::Bullseye) { "debian-11" } else { "debian-13" };
        guest.boot(self.format, build_for(os, self.format, &Project::spec(spec)))
    }
}

/// What the steps noted, in order.
fn trace(node: &Booted) -> Vec<String> {
    let trace = node.read("/var/log/trace").unwrap_or_default();
    String::from_utf8(trace).unwrap().lines().map(str::to_owned).collect()
}

/// Requires that a failure shows in all the places where an operator looks for one.
#[track_caller]
fn assert_failed(node: &Booted, status: &str) {
    assert_eq!(node.status(), status);
    assert!(!node.exists(SUCCESS_MARKER));
    assert_eq!(node.state(), "degraded");
    let units = node.report("units");
    assert!(
        units.lines().any(|unit| unit.starts_with("ucc.service") && unit.contains("failed")),
        "{units}"
    );
}
