//! Units and appends come after the packages and snippets that they need.

use super::{LOG, System, trace};
use crate::kubernetes::Built;
use crate::snippets::repository::{SOURCES_LIST, debs};
use crate::support::{Guest, Project};

/// Its only repository has the package `containerd`, with a unit and a configuration file.
fn guest(system: System) -> Guest {
    system
        .guest()
        .folder("/srv/repository", debs(&["1.34.1"]).path("repository"))
        .file("/etc/apt/sources.list", SOURCES_LIST)
}

fn unit(name: &str, lines: &str) -> String {
    let content = format!("{lines}\\nType=oneshot\\n[Install]\\nWantedBy=multi-user.target\\n");
    format!("  - {{name: {name}.service, enabled: true, content: \"{content}\"}}\n")
}

fn units_and_appends_wait_for_a_package(system: System) {
    let needs = "[Unit]\\nRequires=containerd.service\\nAfter=containerd.service\\n[Service]";
    let spec = [
        "packages: [containerd]\npreKubeadmCommands: [sleep 2]\n",
        "files: [{path: /etc/containerd/config.toml, append: true, content: \"more = 1\\n\"}]\nunits:\n",
        &unit("named", &format!("{needs}\\nExecStart=/usr/bin/note named")),
        &unit("hidden", "[Service]\\nExecStart=/usr/local/bin/hidden"),
        &unit("once", "[Service]\\nExecStart=/usr/bin/note once"),
        &unit("broken", "[Service]\\nExecStart=/bin/false"),
        &unit("skipped", "[Unit]\\nConditionPathExists=/none\\n[Service]\\nExecStart=/bin/true"),
    ];
    let guest = guest(system).program("/usr/local/bin/hidden", "containerd && note hidden");
    let node = system.boot(guest, &spec.concat());
    assert_eq!(node.status(), "success");
    let mut ran = trace(&node);
    ran.sort();
    assert_eq!(ran, ["hidden", "named", "once"]);
    let config = node.text("/etc/containerd/config.toml");
    assert_eq!(config, "disabled_plugins = [\"cri\"]\nmore = 1\n");
    let log = node.text(LOG);
    let listed = Vec::from_iter(log.lines().filter(|line| line.contains(".service is ")));
    assert_eq!(listed, ["broken.service is failed", "skipped.service is inactive"]);
}

fn an_append_follows_what_a_snippet_writes(system: System) {
    let spec = r#"
include:
  - {snippet: containerd, with: {source: distribution, mirrors: {docker.io: "https://mirror.example"}}}
files:
  - {path: /etc/containerd/config.toml, append: true, content: "[debug]\nlevel = \"warn\"\n"}
"#;
    let node = system.boot(guest(system), spec);
    node.assert_success();
    let config = node.text("/etc/containerd/config.toml");
    assert!(config.starts_with("version = 2\n") && config.contains("certs.d"), "{config}");
    assert!(config.ends_with("SystemdCgroup = true\n[debug]\nlevel = \"warn\"\n"), "{config}");
}

#[test]
fn a_shutdown_unit_is_not_started_after_the_installation() {
    let content = "[Service]\\nExecStart=/usr/bin/jq\\n[Install]\\nWantedBy=shutdown.target";
    let spec = format!(
        "packages: [jq]\nunits: [{{name: drain.service, enabled: true, content: \"{content}\"}}]"
    );
    let built = Built::of(&Project::spec(spec), &["--os=debian-13"]);
    assert_eq!(built.step_names(), ["packages"]);
}

on_every_system!(
    "needs container, gpg":
    units_and_appends_wait_for_a_package,
    an_append_follows_what_a_snippet_writes,
);
