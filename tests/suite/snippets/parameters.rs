//! What the snippets do with a faulty parameter.

use serde_json::Value;

use crate::kubernetes::{Built, node};
use crate::support::{Project, Run};

fn spec(snippet: &str, with: &str) -> String {
    node("init", "1.34.3", &format!("include: [{{snippet: {snippet}, with: {{{with}}}}}]"))
}

fn build(snippet: &str, with: &str) -> Run {
    Project::spec(spec(snippet, with)).build(&[])
}

#[test]
fn a_value_that_cannot_work_is_refused() {
    let addresses =
        ["not an address", "", "10.0.0.256", "10.0.0", "1.2.3.4.999", "1.2.3.4.", "10.0.0.1/24"];
    for address in addresses {
        build("kube-vip", &format!("address: '{address}'")).refused("invalid-value");
    }
    for port in [":/tcp", "99999/tcp", "0/udp", "1:2:3/tcp", "9:8/tcp", "80:/tcp", "/tcp", "80"] {
        build("node-preparation", &format!("firewallPorts: ['{port}']")).refused("invalid-value");
    }
    for (snippet, with) in [
        ("kube-vip", "address: a, port: 65536"),
        ("kube-vip", "address: a, image: ''"),
        ("kube-vip", "address: a, interface: eth 0"),
        ("audit-policy", "maxAge: -1"),
        ("kubeconfig", "user: ''"),
        ("wait-for-user-data", "path: ''"),
        ("local-disks", "path: /var/lib/ucc/state"),
        ("local-disks", r#"path: /data, services: ["a.service\nWants=b.service"]"#),
    ] {
        build(snippet, with).refused("invalid-value");
    }
}

#[test]
fn valid_values_draw_nothing() {
    for (snippet, with) in [
        ("kube-vip", "address: 10.0.0.255, interface: eth0.7"),
        ("kube-vip", "address: 'fd00::1'"),
        ("kube-vip", "address: API.example"),
        ("node-preparation", "firewallPorts: [1/tcp, '9000:65535/udp']"),
        ("containerd", "mirrors: {_default: 'm.example:5000', a.io: ['http://[::1]/v2/a', b]}"),
        ("local-disks", "path: /data, services: [a@b.service]"),
    ] {
        let run = build(snippet, with);
        assert_eq!((run.status, run.stderr.as_str()), (0, ""), "{with}");
    }
}

#[test]
fn a_mirror_that_containerd_would_not_use_draws_a_warning() {
    for mirrors in [
        "docker.io: {url: 'https://m.example'}",
        "docker.io: [{url: 'https://m.example'}]",
        "docker.io: m example",
        "docker.io: ['https://m.example', 'ftp://m.example']",
        "docker.io: ''",
        "docker.io/library: 'https://m.example'",
    ] {
        let run = build("containerd", &format!("mirrors: {{{mirrors}}}"));
        assert_eq!(run.status, 0, "{mirrors}\n{}", run.stderr);
        assert_eq!(run.codes(), ["invalid-value"], "{mirrors}");
        assert!(run.stderr.contains("so containerd will not"), "{}", run.stderr);
    }
}

#[test]
fn a_value_of_kube_vip_stays_one_value() {
    let interface = r#"a"}, {name: x, value: "y"#;
    let built = Built::spec(&spec("kube-vip", &format!("address: a, interface: '{interface}'")));
    let pod: Value =
        serde_yaml::from_str(built.text("/etc/kubernetes/manifests/kube-vip.yaml")).unwrap();
    assert_eq!(pod["spec"]["containers"][0]["env"][3]["value"], interface);
    assert!(built.stderr.contains("the quotes in `interface`"), "{}", built.stderr);
}
