//! `ucc catalog`, and builds that use a catalog.

use serde_json::{Value, json};

use crate::kubernetes::{Built, TOKEN, node, with_secrets};
use crate::support::tools::repository;
use crate::support::{Guest, Project, Root, Run, corpus};

const CATALOG: &str = r#"items:
- machineParams:
  - {os: debian-13, roles: [Master, Node], versions: {kubelet: 1.33.4, controlPlane: 1.33.5}}
  - {os: debian-13, roles: [Node], versions: {kubelet: 1.33.4}}
  image: old
  metadata:
    startupScript: |
      false
      echo "$KUBELET_VERSION $CONTROL_PLANE_VERSION $MASTER $TOKEN" >/root/seen
      echo "$POD_CIDR $SERVICE_CIDR $CLUSTER_DNS_DOMAIN $CLUSTER_NAME" >>/root/seen
      kubeadm from the script
- machineParams: [{os: debian-13, roles: [Node], versions: {kubelet: 1.34}}]
  image: {aws: new, gce: other}
  snippets: [disable-swap]
- machineParams: [{os: debian-13, roles: [Master]}, {os: hardened-7, like: rocky-9}]
"#;

fn project() -> Project {
    Project::new().file("catalog.yaml", CATALOG)
}

fn resolve(project: &Project, options: &str) -> Run {
    let call = "catalog resolve --json --catalog catalog.yaml";
    project.ucc(call.split(' ').chain(options.split_whitespace()))
}

#[test]
fn roles_are_exact_sets_and_versions_narrow_only_when_asked_for() {
    let stock = |os| format!("resolve:ssm:/aws/service/debian/release/{os}/latest/amd64");
    let cases = [
        ("--os debian-13 --role node,master", "old".to_owned(), "catalog.yaml:3"),
        ("--os debian-13 --role Node --kubernetes 1.33", "old".into(), "catalog.yaml:4"),
        ("--os debian-13 --kubernetes v1.34.9", "new".into(), "catalog.yaml:12"),
        ("--os debian-13 --kubernetes 1.34 --provider gce", "other".into(), "catalog.yaml:12"),
        ("--os debian-13 --role init --kubernetes 1.9.4", stock(13), "catalog.yaml:15"),
        ("--os debian-12", stock(12), "built-in"),
    ];
    for (options, image, source) in cases {
        let found = resolve(&project(), options).json();
        assert_eq!(
            (&found["image"], &found["source"]),
            (&json!(image), &json!(source)),
            "{options}"
        );
    }
    resolve(&project(), "--role Node,worker").refused("invalid-roles");
}

#[test]
fn two_matches_show_both_and_none_shows_the_nearest() {
    let stderr = resolve(&project(), "--os debian-13").refused("ambiguous-catalog-match");
    assert!(stderr.contains("line 4: os debian-13, roles [worker], Kubernetes 1.33.4"), "{stderr}");
    assert!(stderr.contains("line 12: os debian-13, roles [worker], Kubernetes 1.34"), "{stderr}");

    let stderr = resolve(&project(), "--os hardened-8").refused("no-catalog-match");
    assert!(stderr.contains("near: os hardened-7"), "{stderr}");
    let run = resolve(&project(), "--os debian-13 --kubernetes 1.35");
    assert_eq!(run.codes(), ["no-catalog-match"]);
    assert_eq!(run.json()["source"], "built-in");
}

#[test]
fn an_entry_without_an_image_gets_the_default() {
    let entry = "items: [{machineParams: [{os: own}]}]\n";
    let image = |text: &str| {
        resolve(&Project::new().file("catalog.yaml", text), "--os own").json()["image"].take()
    };
    assert_eq!(image(entry), Project::new().ucc(["catalog", "resolve", "--json"]).json()["image"]);
    assert!(image(entry).as_str().unwrap().contains("24.04"));
    assert_eq!(image(&format!("{entry}defaultImage: mine")), "mine");
}

#[test]
fn a_config_map_and_a_windows_file_read_like_the_plain_one() {
    let indented = CATALOG.replace('\n', "\n    ");
    let config_map = format!(
        "kind: Service\n---\napiVersion: v1\nkind: ConfigMap\ndata:\n  machine_setup_configs.yaml: |\n    {indented}"
    );
    let found = |text: &str| {
        resolve(&Project::new().file("catalog.yaml", text), "--os debian-13 --kubernetes 1.33")
            .json()
    };
    let mut plain = found(CATALOG);
    assert_eq!(found(&format!("\u{feff}{}", CATALOG.replace('\n', "\r\n"))), plain);
    plain["source"] = json!("catalog.yaml:10");
    assert_eq!(found(&config_map), plain);
}

#[test]
fn a_faulty_catalog_is_refused() {
    let cases = [
        ("", "missing-key"),
        ("kind: ConfigMap\ndata: {a: b}", "missing-key"),
        ("items: [{image: a}]", "missing-key"),
        ("items: [{machineParams: [{os: a, role: [Node]}]}]", "unknown-key"),
        ("items: [{machineParams: [{os: a, roles: [Node, Node]}]}]", "invalid-roles"),
        ("items: [{machineParams: [{os: a}], image: {gec: a}}]", "invalid-value"),
    ];
    for (text, code) in cases {
        resolve(&Project::new().file("catalog.yaml", text), "").refused(code);
    }
}

#[test]
fn the_list_has_the_users_entries_first_and_then_every_system() {
    let list = |options: &[&str]| {
        let call = ["catalog", "list", "--json", "--machinesetup", "catalog.yaml"];
        let Value::Array(all) = project().ucc(call.iter().chain(options)).json() else { panic!() };
        all
    };
    let all = list(&[]);
    assert_eq!(all.iter().position(|entry| entry["source"] == "built-in"), Some(5));
    let systems = std::fs::read(repository("data/systems.yaml")).unwrap();
    let systems: Vec<Value> = serde_yaml::from_slice(&systems).unwrap();
    for system in systems {
        assert!(all[5..].iter().any(|entry| entry["os"] == system["name"]), "{system}");
    }
    assert_eq!(list(&["--os", "debian-13", "--role", "init"]).len(), 2);
    assert_eq!(project().ucc(["catalog", "list"]).text().lines().count(), all.len() - 5 + 1);
}

#[test]
#[ignore = "needs corpus"]
fn kube_deploys_own_files_resolve_and_build() {
    for file in corpus::files("machinesetup") {
        let project = Project::new().file("catalog.yaml", std::fs::read(file).unwrap());
        let all = project.ucc(["catalog", "list", "--json", "--catalog", "catalog.yaml"]).json();
        let project =
            project.file("spec.yaml", format!("kubernetes: {{endpoint: api, token: {TOKEN}}}"));
        let own: Vec<_> =
            all.as_array().unwrap().iter().filter(|it| it["source"] != "built-in").collect();
        assert!(own.len() >= 2);
        for entry in own {
            let (os, role) = (entry["os"].as_str().unwrap(), entry["roles"][0].as_str().unwrap());
            assert_eq!(resolve(&project, &format!("--os {os} --role {role}")).json(), *entry);
            let options =
                ["--catalog", "catalog.yaml", "--provider", "gce", "--os", os, "--role", role];
            let text = project.build(&options).text();
            assert!(
                text.contains(&format!(
                    "KUBELET_VERSION={}\n",
                    entry["kubernetes"].as_str().unwrap()
                ))
            );
            assert!(!text.contains("_step kubeadm"));
        }
    }
}

#[test]
fn an_entry_chooses_the_snippets() {
    let steps = |os: &str, install: bool| {
        let rest = format!("  install: {install}\nos: {os}\ncatalog: catalog.yaml\n");
        let built = Built::of(&project().file("spec.yaml", node("worker", "1.34.3", &rest)), &[]);
        (built.step_names().join(" "), built.runner().contains("dnf install"))
    };
    assert_eq!(steps("debian-13", true), ("disable-swap kubeadm".into(), false));
    assert_eq!(steps("debian-13", false), ("kubeadm".into(), false));
    assert!(steps("hardened-7", true).1);
}

#[test]
fn no_proxy_lists_the_cluster_when_the_entry_has_a_startup_script() {
    let rest = "os: debian-13\ncatalog: catalog.yaml\nproxy: {http: 'http://proxy:3128'}";
    let built = Built::of(&project().file("spec.yaml", node("worker", "1.33.4", rest)), &[]);
    assert!(built.files.values().any(|(_, text)| text.contains("10.0.0.10,10.96.0.0/12,.svc")));
}

#[test]
fn the_nearest_name_is_one_that_starts_alike() {
    let project =
        Project::new().file("catalog.yaml", "items: [{machineParams: [{os: ubuntu-1710-weave}]}]");
    let stderr = resolve(&project, "--os ubuntu-1710").refused("no-catalog-match");
    assert!(stderr.split("near: ").nth(1).unwrap().starts_with("os ubuntu-1710-weave"), "{stderr}");
}

#[test]
fn a_script_needs_the_values_that_it_reads() {
    let spec = "os: debian-13\ncatalog: catalog.yaml\nkubernetes: {version: 1.33.4, endpoint: api}";
    let stderr = project().file("spec.yaml", spec).build(&[]).refused("missing-key");
    assert!(stderr.contains("reads `TOKEN`"), "{stderr}");
}

#[test]
#[ignore = "needs container"]
fn a_script_runs_after_its_preamble_and_kubeadm_is_not_run_again() {
    let guest = Guest::container(Root::Trixie);
    let spec = r#"
os: debian-13
provider: nocloud
catalog: catalog.yaml
kubernetes:
  version: 1.33
  role: [Master, Node]
  endpoint: api
  secrets: secrets
  podSubnet: 10.244.0.0/16
  clusterName: it's $(touch /root/injected)
"#;
    let project = with_secrets(project().file("spec.yaml", spec));
    let node = guest.recorder("/usr/bin/kubeadm").boot("cloud-config", project.build(&[]).bytes());

    node.assert_success();
    let read = |name| std::fs::read_to_string(project.path(name)).unwrap();
    let ranges = "10.244.0.0/16 10.96.0.0/12 cluster.local it's $(touch /root/injected)\n";
    let token = read("secrets/token");
    assert_eq!(node.text("/root/seen"), format!("1.33.4 1.33.5 api:6443 {token}{ranges}"));
    assert_eq!(node.text("/var/log/calls"), "kubeadm from the script\n");
    assert_eq!(node.text("/etc/kubernetes/pki/ca.key"), read("secrets/pki/ca.key"));
    assert_eq!(node.stat("/etc/kubernetes/pki/ca.key"), "0600 root:root");
}
