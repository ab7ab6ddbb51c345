//! The projects of `examples/`. `UCC_BLESS=all` rewrites their golden files.

use std::fs;

use super::repositories::{self, URL};
use crate::compiler::pinned::is_blessed;
use crate::kubernetes::TOKEN;
use crate::support::project::command_in;
use crate::support::tools::repository;
use crate::support::{CloudInit, Ignition, Kubeadm, Project, Root, Run, sha256};

/// Each folder, with the number of its targets.
const EXAMPLES: [(&str, usize); 3] =
    [("aws-cluster", 4), ("coreos-workers", 6), ("compose-host", 3)];

fn ucc(example: &str, arguments: &[&str]) -> Run {
    let mut command = command_in(&repository("examples").join(example));
    Run::of(command.args(arguments).arg("--deny-warnings").env("UCC_VAR_token", TOKEN), b"")
}

#[test]
fn each_matches_its_golden_files_without_a_warning() {
    for (example, count) in EXAMPLES {
        if is_blessed("examples") {
            ucc(example, &["test", "--update"]).bytes();
        }
        assert_eq!(ucc(example, &["test"]).stderr, format!("{count} passed, 0 failed\n"));
    }
}

#[test]
#[ignore = "needs cloud-init, ignition, kubeadm"]
fn the_consumers_accept_every_target() {
    let (cloud_init, ignition) = (CloudInit::newest(), Ignition::find());
    for (example, count) in EXAMPLES {
        let out = Project::new();
        ucc(example, &["build", "--all", "--out-dir", out.path("").to_str().unwrap()]).bytes();
        let targets = Vec::from_iter(fs::read_dir(out.path("")).unwrap());
        assert_eq!(targets.len(), count);
        for target in targets {
            let bytes = fs::read(target.unwrap().path()).unwrap();
            let files = match example {
                "coreos-workers" => ignition.accept(bytes).files,
                _ => cloud_init.accept(bytes).files,
            };
            let config = files.iter().find(|file| file.path == "/etc/kubeadm.yml");
            assert_eq!(config.is_some(), example != "compose-host");
            if let Some(config) = config {
                Kubeadm::v1beta4().accept(config.text().replace("@ucc.token@", TOKEN));
            }
        }
    }
}

#[test]
#[ignore = "needs container, gpg"]
fn the_compose_host_starts_its_application_once_docker_is_installed() {
    let mirror = repositories::project("");
    let hash = sha256(fs::read(mirror.path("good.asc")).unwrap());
    let values =
        [format!("--set=dockerRepository={URL}/docker"), format!("--set=dockerKeyHash={hash}")];
    let build =
        ["build", "host.yaml", "--values=site.yaml", "--os=debian-13", &values[0], &values[1]];
    let node = repositories::serving(Root::Trixie, &mirror)
        .probe("systemctl start app-backup; cat /var/log/calls; ls /var/backups/app | wc -l; id -Gn deploy; systemctl is-active app-backup.timer")
        .boot("cloud-config", ucc("compose-host", &build).bytes());
    node.assert_success();
    assert_eq!(
        node.report("probe"),
        "/opt/app: compose up --detach --wait\n/opt/app: compose exec -T web tar -czf - -C /data .\n\
         1\ndeploy docker\nactive\n"
    );
    assert!(node.text("/opt/app/Caddyfile").starts_with("shop.example.com {"));
}
