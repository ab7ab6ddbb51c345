//! The kubeadm step in real boots. The kubelet needs a kernel of its own: see `cluster`.

use std::fs;

use super::{KEY, node, with_secrets};
use crate::support::{Booted, Guest, Kubeadm, Project, Root};

const KUBEADM: &str = "/usr/bin/kubeadm";
const CALLS: &str = "/var/log/calls";
const INIT: &str = "kubeadm init --config /etc/kubeadm.yml --skip-token-print\n";
const JOIN: &str = "kubeadm join --config /etc/kubeadm.yml\n";

fn boot(guest: Guest, project: &Project, format: &str) -> Booted {
    let options = ["--os", "debian-13", "--provider", "nocloud", "--format", format];
    guest.boot(format, project.build(&options).bytes())
}

fn with_secrets_folder(role: &str, version: &str, rest: &str) -> String {
    let keys = format!("version: {version}, role: {role}, endpoint: 127.0.0.1, secrets: secrets");
    format!("kubernetes: {{{keys}}}\n{rest}")
}

#[test]
#[ignore = "needs kubeadm, container"]
fn real_kubeadm_signs_with_the_generated_pki() {
    let kubeadms = Kubeadm::all();
    let key_types: [&[&str]; 2] = [&["--key-type", "rsa"], &[]];
    for (kubeadm, key_type) in kubeadms.iter().zip(key_types) {
        let guest = Guest::container(Root::Trixie);
        let series = kubeadm.version.rsplit_once('.').unwrap().0;
        let project = Project::spec(with_secrets_folder(
            "init",
            series,
            &format!("initConfiguration: {{certificateKey: {KEY}}}"),
        ));
        project.ucc(["secrets", "secrets"].iter().chain(key_type)).bytes();
        let phases = r#"[ "$1" = init ] || exec /opt/real/kubeadm "$@"
            skip=preflight,kubelet-start,wait-control-plane,upload-config,upload-certs,show-join-command
            /opt/real/kubeadm "$@" --skip-phases=$skip,mark-control-plane,bootstrap-token,kubelet-finalize,addon || exit
            cd /etc/kubernetes/pki && openssl verify -x509_strict -CAfile ca.crt apiserver.crt"#;
        let real = kubeadm.binary.parent().unwrap();
        let node =
            boot(guest.folder("/opt/real", real).program(KUBEADM, phases), &project, "ignition");

        node.assert_success();
        let log = node.text("/var/log/ucc/bootstrap.log");
        for name in ["ca certificate", "front-proxy-ca certificate", "etcd/ca certificate"] {
            assert!(log.contains(&format!("Using existing {name}")), "{log}");
        }
        assert!(log.contains(r#"Using the existing "sa" key"#), "{log}");
        let manifest = node.text("/etc/kubernetes/manifests/kube-apiserver.yaml");
        assert!(manifest.contains(&format!("kube-apiserver:v{}", kubeadm.version)));
    }
}

#[test]
#[ignore = "needs container"]
fn a_replaced_first_machine_joins_only_a_server_with_its_ca() {
    let serve = |signer: &str| {
        format!(
            "preKubeadmCommands:
  - openssl req -x509 -newkey ed25519 -noenc -keyout /root/key -out /root/crt -subj /CN=api
      -addext subjectAltName=IP:127.0.0.1 {signer}
  - systemd-run openssl s_server -www -port 6443 -key /root/key -cert /root/crt
  - waitFor: {{tcp: '127.0.0.1:6443'}}
"
        )
    };
    let ours = serve("-CA /etc/kubernetes/pki/ca.crt -CAkey /etc/kubernetes/pki/ca.key");
    for (server, call) in
        [(ours, "kubeadm join --config /etc/kubeadm-join.yml\n"), (serve(""), INIT)]
    {
        let guest = Guest::container(Root::Trixie);
        let project = with_secrets(Project::spec(with_secrets_folder("init", "1.34.3", &server)));
        let node = boot(guest.recorder(KUBEADM), &project, "ignition");
        node.assert_success();
        assert_eq!(node.text(CALLS), call);
    }
}

#[test]
#[ignore = "needs container"]
fn a_joining_node_waits_for_the_endpoint_but_not_for_ever() {
    let late =
        "preKubeadmCommands: [systemd-run sh -c 'sleep 3; exec python3 -m http.server 6443']";
    let never = "joinConfiguration: {timeouts: {discovery: 2s}}";
    for (rest, status) in [(late, "success"), (never, "failed wait-for-endpoint 124")] {
        let guest = Guest::container(Root::Trixie);
        let project = with_secrets(Project::spec(with_secrets_folder("worker", "1.34.3", rest)));
        let node = boot(guest.recorder(KUBEADM), &project, "cloud-config");
        assert_eq!(node.status(), status);
        assert_eq!(node.read(CALLS), (status == "success").then(|| JOIN.into()));
        let token = fs::read_to_string(project.path("secrets/token")).unwrap();
        assert!(!node.text("/var/log/ucc/bootstrap.log").contains(token.trim()));
    }
}

#[test]
#[ignore = "needs container"]
fn an_interrupted_worker_is_reset_and_keeps_its_own_files() {
    const POD: &str = "/etc/kubernetes/manifests/own.yaml";
    let stand_in = r#"echo kubeadm "$@" >>/var/log/calls
        [ "$1" != reset ] || rm -f /etc/kubernetes/manifests/*
        if mkdir /var/cut 2>/dev/null; then power-cut; sleep 60; fi"#;
    let own = format!("files: [{{path: {POD}, content: 'kind: Pod'}}]");
    for (role, rest) in [("worker", ""), ("worker", own.as_str()), ("init", "")] {
        let guest = Guest::container(Root::Trixie);
        let project = Project::spec(node(role, "1.34.3", rest));
        let node = boot(guest.program(KUBEADM, stand_in), &project, "ignition");
        if role == "worker" {
            node.assert_success();
            assert_eq!(node.text(CALLS), format!("{JOIN}kubeadm reset -f\n{JOIN}"));
            assert_eq!(node.exists(POD), !rest.is_empty());
        } else {
            assert_eq!((node.status(), node.text(CALLS)), ("failed kubeadm 1".into(), INIT.into()));
            assert!(node.text("/var/log/ucc/bootstrap.log").contains("replace this control plane"));
        }
    }
}
