//! The built-in snippets.

mod boots;
mod images;
mod local_disks;
mod parameters;
pub mod repository;
mod transaction;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::kubernetes::{Built, node};
use crate::support::tools::repository;
use crate::support::{Kubeadm, Project, ShellCheck};

const EXTRAS: &str = "
include:
  - snippet: containerd
    with:
      mirrors: {docker.io: [https://a.example, https://b.example], quay.io: https://c.example}
      sandboxImage: pause:1
  - {snippet: kube-vip, with: {address: 10.0.0.10}}
  - {snippet: audit-policy, with: {maxAge: 7}}
  - {snippet: kubeconfig, with: {user: ops}}
";

#[test]
#[ignore = "needs shellcheck"]
fn every_system_installs_and_every_step_passes_shellcheck() {
    let shellcheck = ShellCheck::find();
    let mut scripts = BTreeSet::new();
    for entry in Project::new().ucc(["catalog", "list", "--json"]).json().as_array().unwrap() {
        let os = entry["os"].as_str().unwrap();
        let mirror = format!("  install: true\n  repository: https://mirror.example/a;b\n{EXTRAS}");
        for spec in [node("worker", "1.34.3", "  install: true\n"), node("init", "1.34", &mirror)] {
            let options = ["--format=shell", "--provider=gce", "--allow=format-needs-agent"];
            let run = Project::spec(spec).build(&[&["--os", os][..], &options].concat());
            assert_eq!(run.stderr, "", "{os}");
            let steps = crate::kubernetes::steps(&run.text());
            let names: Vec<_> = steps.iter().map(|(name, _)| name.as_str()).collect();
            let wanted = ["disable-swap", "start-containerd", "install-kubernetes", "kubeadm"];
            assert!(
                names.iter().filter(|name| wanted.contains(name)).eq(&wanted),
                "{os}: {names:?}"
            );
            scripts.extend(steps.into_iter().map(|(_, bash)| bash));
        }
    }
    let late = "include: [{snippet: wait-for-user-data, with: {path: /a b}}]";
    let config: Value = serde_yaml::from_slice(&Project::spec(late).build(&[]).bytes()).unwrap();
    let runner = config["write_files"][0]["content"].as_str();
    scripts.insert(crate::kubernetes::steps(runner.unwrap()).remove(0).1);
    scripts.iter().for_each(|script| shellcheck.accept(script));
}

#[test]
fn a_snippet_included_twice_acts_once() {
    let twice = "  install: true\ninclude: [{snippet: disable-swap}, {snippet: node-preparation}]";
    assert_eq!(Built::spec(&node("worker", "1.34", twice)).runner().matches("swapoff").count(), 1);
}

#[test]
fn a_snippet_says_what_it_does_not_support() {
    let cases = [
        ("1.34", "os: rocky-9\ninclude: [{snippet: kubernetes-deb}]"),
        ("1.31", "  install: true\nos: fedora-coreos"),
    ];
    for (version, rest) in cases {
        Project::spec(node("worker", version, rest)).build(&[]).refused("unsupported-snippet");
    }
}

#[test]
#[ignore = "needs kubeadm"]
fn the_extras_give_valid_files_and_a_configuration_that_kubeadm_accepts() {
    let kubeadms = Kubeadm::all();
    let own = "clusterConfiguration: {apiServer: {extraArgs: [{name: v, value: 2}]}}";
    for kubeadm in kubeadms {
        let built = Built::spec(&node("init", kubeadm.version, &format!("{EXTRAS}{own}")));
        kubeadm.accept(built.config());
        let arguments =
            built.document("ClusterConfiguration")["apiServer"]["extraArgs"].to_string();
        assert!(["audit-policy-file", "\"7\"", "\"v\""].iter().all(|it| arguments.contains(it)));

        let yaml = |path| serde_yaml::from_str::<Value>(built.text(path)).unwrap();
        assert_eq!(yaml("/etc/kubernetes/audit-policy.yaml")["kind"], "Policy");
        let pod = yaml("/etc/kubernetes/manifests/kube-vip.yaml")["spec"].take();
        assert_eq!(
            pod["containers"][0]["env"][0],
            json!({"name": "address", "value": "10.0.0.10"})
        );
        assert_eq!(pod["volumes"][0]["hostPath"]["path"], "/etc/kubernetes/super-admin.conf");
        let hosts = |name| {
            let text = built.text(&format!("/etc/containerd/certs.d/{name}/hosts.toml"));
            text.lines().filter(|line| line.starts_with("[host.")).collect::<Vec<_>>().join("")
        };
        assert_eq!(hosts("docker.io"), r#"[host."https://a.example"][host."https://b.example"]"#);
        assert_eq!(hosts("quay.io"), r#"[host."https://c.example"]"#);
    }
}

#[test]
fn a_worker_gets_nothing_of_the_control_planes_extras() {
    let built = Built::spec(&node("worker", "1.34.3", EXTRAS));
    assert_eq!(built.stderr, "");
    assert!(!built.files.keys().any(|path| path.starts_with("/etc/kubernetes")));
    assert_eq!(built.step_names().last().unwrap(), "kubeadm");
}

#[test]
fn each_snippet_and_parameter_is_documented() {
    let page = std::fs::read_to_string(repository("docs/snippets.md")).unwrap();
    for file in std::fs::read_dir(repository("snippets")).unwrap().map(|it| it.unwrap().path()) {
        let snippet: Value = serde_yaml::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        let parameters = snippet["vars"].as_object().into_iter().flat_map(|vars| vars.keys());
        let parameters = parameters.filter(|name| !name.starts_with('_'));
        for name in parameters.map(String::as_str).chain(file.file_stem().unwrap().to_str()) {
            assert!(page.contains(&format!("`{name}`")), "{name} of {}", file.display());
        }
    }
}
