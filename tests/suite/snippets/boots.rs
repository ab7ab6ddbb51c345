//! Snippets in real boots of Debian. Those for other systems run there against stand-ins.

use super::repository::{IDLE_UNIT, SOURCES_LIST, debs, releases, stand_in};
use crate::kubernetes::node;
use crate::support::{Booted, Guest, Project, Root};

pub(super) const CALLS: &str = "/var/log/calls";
pub(super) const JOIN: &str = "kubeadm join --config /etc/kubeadm.yml\n";
pub(super) const URL: &str = "http://127.0.0.1:8080";
const CONTAINERD_CONFIG: &str = "/etc/containerd/config.toml";

/// A container shares the host's kernel, so whatever would change that is a stand-in.
pub(super) fn guest() -> Guest {
    let programs = ["modprobe", "sysctl", "swapoff"].map(|name| format!("/usr/local/sbin/{name}"));
    let note = r#"echo "${0##*/}" "$@" >>/var/log/kernel-calls"#;
    programs.iter().fold(Guest::container(Root::Trixie), |guest, it| guest.program(it, note))
}

pub(super) fn serving(guest: Guest, project: &Project) -> Guest {
    let server = "exec python3 -m http.server -b 127.0.0.1 -d /srv/repository 8080";
    guest.folder("/srv/repository", project.path("repository")).service("mirror", server)
}

pub(super) fn boot(guest: Guest, spec: &str, os: &str, format: &str) -> Booted {
    let options = ["--os", os, "--provider", "nocloud", "--format", format];
    guest.boot(format, Project::spec(spec).build(&options).bytes())
}

#[test]
#[ignore = "needs container, gpg"]
fn debs_are_installed_from_a_signed_repository_and_held() {
    let repository = debs(&["1.34.1", "1.34.10", "1.35.0"]);
    for (version, installed, format) in
        [("1.34.1", "1.34.1", "cloud-config"), ("1.34", "1.34.10", "ignition")]
    {
        let guest = serving(guest(), &repository)
            .file("/etc/apt/sources.list", SOURCES_LIST)
            .file("/etc/fstab", "/swapfile none swap sw 0 0\n")
            .probe("dpkg-query -W 'kube*'; apt-mark showhold; systemctl is-enabled kubelet; systemctl is-active containerd");
        let spec = node("worker", version, &format!("  install: true\n  repository: {URL}/\n"));
        let node = boot(guest, &spec, "debian-13", format);

        assert_eq!(node.status(), "success");
        let packages =
            ["kubeadm", "kubectl", "kubelet"].map(|it| format!("{it}\t{installed}-1.1\n"));
        assert_eq!(
            node.report("probe"),
            packages.concat() + "kubeadm\nkubectl\nkubelet\nenabled\nactive\n"
        );
        assert_eq!(node.text(CALLS), JOIN);
        assert!(node.text(CONTAINERD_CONFIG).contains("SystemdCgroup = true"));
        assert_eq!(node.text("/etc/fstab"), "#/swapfile none swap sw 0 0\n");
        assert!(node.text("/var/log/kernel-calls").contains("swapoff -a"));
    }
}

#[test]
#[ignore = "needs container"]
fn a_prebuilt_image_keeps_what_it_has() {
    let mut guest = guest();
    for name in ["kubeadm", "kubelet", "containerd"] {
        guest = guest
            .program(&format!("/usr/bin/{name}"), &stand_in("1.34.3+vendor.1"))
            .file(&format!("/etc/systemd/system/{name}.service"), IDLE_UNIT);
    }
    let guest = guest.recorder("/usr/local/sbin/apt-get").recorder("/usr/local/sbin/curl");
    let guest = guest.file(CONTAINERD_CONFIG, "version = 3\n");
    let node = boot(guest, &node("worker", "1.34.3", "  install: true\n"), "debian-13", "ignition");
    assert_eq!((node.status(), node.text(CALLS)), ("success".into(), JOIN.into()));
    assert_eq!(node.text(CONTAINERD_CONFIG), "version = 3\n");
}

#[test]
#[ignore = "needs container"]
fn rpms_are_asked_of_a_stand_in_for_dnf() {
    let guest = guest();
    let guest = ["dnf", "setenforce"]
        .iter()
        .fold(guest, |guest, name| guest.recorder(&format!("/usr/bin/{name}")))
        .program("/usr/bin/kubeadm", &stand_in("1.33.0"))
        .program("/usr/bin/getenforce", "echo Enforcing")
        .file("/etc/selinux/config", "SELINUX=enforcing\n")
        .file("/etc/yum.repos.d/.keep", "")
        .file("/etc/systemd/system/containerd.service", IDLE_UNIT)
        .file("/etc/systemd/system/kubelet.service", IDLE_UNIT);
    let node = boot(guest, &node("worker", "1.34.3", "  install: true\n"), "rocky-9", "shell");

    assert_eq!(node.status(), "success");
    // This dnf installs nothing, so each snippet's own step asks again.
    let kubernetes = "kubelet-1.34.3 kubeadm-1.34.3 kubectl-1.34.3";
    let calls = format!(
        "setenforce 0\ndnf -y install containerd.io {kubernetes}\n\
         dnf install -y containerd.io\ndnf install -y {kubernetes}\n{JOIN}"
    );
    assert_eq!(node.text(CALLS), calls);
    assert_eq!(node.text("/etc/selinux/config"), "SELINUX=permissive\n");
    assert!(node.text("/etc/yum.repos.d/docker.repo").contains("/centos/9/$basearch/stable\n"));
    let repository = node.text("/etc/yum.repos.d/kubernetes.repo");
    assert!(repository.contains("/v1.34/rpm/\ngpgcheck=1\n"), "{repository}");
    assert!(repository.ends_with("exclude=kubelet kubeadm kubectl\n"));
}

#[test]
#[ignore = "needs container"]
fn binaries_are_fetched_for_flatcar_and_fedora_coreos() {
    let rest = format!(
        "  install: true\n  repository: {URL}\n\
         include: [{{snippet: kubernetes-binaries, with: {{cniVersion: v1, cniRepository: '{URL}'}}}}]"
    );
    let cases = [("flatcar", "1.34", "/opt/bin"), ("fedora-coreos", "1.34.7", "/usr/local/bin")];
    for (os, version, folder) in cases {
        let guest = serving(guest(), &releases())
            .program("/usr/bin/getenforce", "echo Disabled")
            .file("/etc/systemd/system/containerd.service", IDLE_UNIT)
            .probe("systemctl is-enabled kubelet; systemd-analyze verify kubelet.service");
        let node = boot(guest, &node("worker", version, &rest), os, "ignition");

        assert_eq!((node.status(), node.text(CALLS)), ("success".into(), JOIN.into()));
        assert_eq!(node.stat(&format!("{folder}/kubelet")), "0755 root:root");
        assert!(node.exists("/opt/cni/bin/loopback"));
        assert_eq!(node.report("probe"), "enabled\n");
        assert_eq!(node.exists(CONTAINERD_CONFIG), os != "flatcar");
    }
}

#[test]
#[ignore = "needs container"]
fn a_user_gets_a_kubeconfig_and_kube_vip_the_one_that_exists() {
    let guest = guest();
    let rest = "users: [{name: ops}]\n\
        include: [{snippet: kubeconfig, with: {user: ops}}, {snippet: kube-vip, with: {address: 10.0.0.10}}]";
    let guest =
        guest.program("/usr/bin/kubeadm", "umask 077; echo admin >/etc/kubernetes/admin.conf");
    let node = boot(guest, &node("init", "1.34.3", rest), "debian-13", "cloud-config");

    node.assert_success();
    assert_eq!(node.text("/home/ops/.kube/config"), "admin\n");
    assert_eq!(node.stat("/home/ops/.kube/config"), "0600 ops:ops");
    assert!(!node.text("/etc/kubernetes/manifests/kube-vip.yaml").contains("super-admin"));
}

#[test]
#[ignore = "needs container"]
fn late_user_data_is_waited_for_a_bounded_number_of_times() {
    const SEED: &str = "/var/lib/cloud/seed/nocloud/user-data";
    const LOG: &str = "/var/log/ucc/wait-for-user-data.log";
    let spec = "include: [{snippet: wait-for-user-data, with: {path: /etc/late, maxReboots: 2, delay: 0}}]\n\
                postKubeadmCommands: [echo ran >>/var/log/calls]\n";
    let late = Project::spec(format!("{spec}files: [{{path: /etc/late, content: here}}]"));
    let late = late.build(&["--os", "debian-11", "--provider", "nocloud"]).bytes();
    // The platform: it changes the seed while the first boot ends.
    let platform = format!("until [ -e {LOG} ]; do sleep 0.05; done; cp /srv/late {SEED}");

    for root in [Root::Trixie, Root::Bullseye] {
        let guest = Guest::container(root);
        let guest = guest.file("/srv/late", &late).service("platform", &platform);
        let node = boot(guest, spec, "debian-11", "cloud-config");
        assert_eq!(
            (node.status(), node.boots(), node.text(CALLS)),
            ("success".into(), 2, "ran\n".into())
        );
        let log = node.text(LOG);
        let lines: Vec<_> = log.lines().map(|line| line.split_once("Z ").unwrap().1).collect();
        assert_eq!(lines, ["no /etc/late: reboot 1 of 2", "found /etc/late after 1 reboots"]);
        assert_eq!(
            node.text("/var/log/cloud-init-output.log").matches("running 'init'").count(),
            2
        );
    }

    let guest = Guest::container(Root::Trixie);
    let node = boot(guest, spec, "debian-11", "cloud-config");
    assert_eq!((node.status(), node.boots()), ("failed wait-for-user-data 1".into(), 3));
    assert!(node.exists(SEED) && !node.exists(CALLS));
}
