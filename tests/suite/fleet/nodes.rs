//! Labels, taints, the cloud provider and manifests, and one spec for every role.

use serde_json::{Value, json};

use super::{assert_refused, boot};
use crate::common::FORMATS;
use crate::kubernetes::{Built, node, with_secrets};
use crate::support::{Guest, Kubeadm, Project, Root};

const BASE: &str = "
kubernetes: {labels: {tier: base, users: a, zone: '${{ instance.zone }}'}, taints: 'spot:PreferNoSchedule'}
joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {node-labels: old=1}}}
";
const POOL: &str = "  labels: {tier: gpu, users: b, example.com/on: true, empty: ''}
  taints: [gpu=true:NoSchedule, {key: spot, effect: PreferNoSchedule}, {key: no, effect: NoExecute, when: false}]
  cloudProvider: external
include: [base.yaml]
";
const MANIFEST: &str = "{apiVersion: v1, kind: Namespace, metadata: {name: a}}";

/// In v1beta3 the arguments are a map, and in v1beta4 a list.
fn argument(registration: &Value, name: &str) -> Value {
    let arguments = &registration["kubeletExtraArgs"];
    let listed = arguments.as_array().into_iter().flatten().find(|it| it["name"] == name);
    listed.map_or(&arguments[name], |it| &it["value"]).clone()
}

#[test]
#[ignore = "needs kubeadm"]
fn labels_and_taints_of_includes_add_up_in_every_role() {
    let own = [
        json!({"key": "spot", "effect": "PreferNoSchedule"}),
        json!({"key": "gpu", "value": "true", "effect": "NoSchedule"}),
    ];
    let usual = json!({"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"});
    for kubeadm in Kubeadm::all() {
        for role in ["worker", "control-plane", "init", "[init, worker]"] {
            let project = Project::spec(node(role, kubeadm.version, POOL)).file("base.yaml", BASE);
            let built = Built::of(&project, &[]);
            kubeadm.accept(built.config());
            let is_first = role.contains("init");
            let kind = if is_first { "InitConfiguration" } else { "JoinConfiguration" };
            let registration = built.document(kind)["nodeRegistration"].take();
            let labels = "tier=gpu,users=b,zone=@ucc.instance.zone@,example.com/on=true,empty=";
            let labels = if is_first { labels.into() } else { format!("old=1,{labels}") };
            assert_eq!(argument(&registration, "node-labels"), labels);
            assert_eq!(argument(&registration, "cloud-provider"), "external");
            assert_eq!(argument(&registration, "provider-id"), "@ucc.instance.providerId@");
            let kept = (!role.contains("worker")).then_some(&usual);
            assert_eq!(registration["taints"], json!(Vec::from_iter(kept.into_iter().chain(&own))));
        }
    }
}

#[test]
fn a_provider_id_is_the_specs_own_or_absent_where_its_form_is_unknown() {
    let own = "joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {provider-id: a://b}}}";
    for (rest, id) in [(own, json!("a://b")), ("provider: vsphere", Value::Null)] {
        let spec = node("worker", "1.34.3", &format!("  cloudProvider: external\n{rest}"));
        let registration =
            Built::spec(&spec).document("JoinConfiguration")["nodeRegistration"].take();
        assert_eq!(argument(&registration, "provider-id"), id);
    }
}

#[test]
fn what_the_kubelet_or_kubectl_would_refuse_is_an_error() {
    let spec = |rest: &str| node("init", "1.34.3", &format!("  {rest}"));
    let given =
        |it| format!("initConfiguration: {{nodeRegistration: {{kubeletExtraArgs: {{{it}}}}}}}");
    assert_refused(&[
        (spec("labels: {node-role.kubernetes.io/gpu: a}"), "restricted-label", "refuses to start"),
        (spec("labels: {a: 'b,c=d'}"), "invalid-value", "not the value"),
        (spec("labels: {Example.com/a: b}"), "invalid-value", "not the key"),
        (spec(&format!("labels: {{a: {}}}", "b".repeat(64))), "invalid-value", "up to 63"),
        (spec("labels: [a=b]"), "wrong-type", "a map"),
        (spec("taints: [gpu=true]"), "invalid-value", "not a taint"),
        (spec("taints: [gpu:NoSchedul]"), "invalid-value", "did you mean `NoSchedule`?"),
        (spec("taints: [a=1:NoSchedule, a=2:NoSchedule]"), "kubeadm-conflict", "the taint `a`"),
        (
            spec(&format!("labels: {{a: b}}\n{}", given("node-labels: a=c"))),
            "kubeadm-conflict",
            "`a`",
        ),
        (spec(&format!("labels: {{a: b}}\n{}", given("node-labels: [a]"))), "wrong-type", "a list"),
        (spec("cloudProvider: aws"), "invalid-value", "`external`"),
        (spec("manifests: [{content: 'kind: A'}]"), "invalid-value", "no `apiVersion`"),
        (spec("manifests: [{content: '# none'}]"), "invalid-value", "no object"),
        (spec("manifests: [{content: 'a: [b'}]"), "broken-file", "not valid YAML"),
    ]);
}

#[test]
fn a_replaced_list_of_labels_or_gates_draws_a_warning() {
    let with =
        |it| format!("joinConfiguration: {{nodeRegistration: {{kubeletExtraArgs: {{{it}}}}}}}\n");
    let base = with("node-labels: 'a=1,b=2', feature-gates: X=true, v: 1");
    let cases = [
        ("node-labels: 'b=3'", "drops `a`"),
        ("feature-gates: Y=true", "drops `X`"),
        ("node-labels: 'b=3, a=2,c=1', feature-gates: X=false, v: 2", ""),
    ];
    for (later, text) in cases {
        let spec = node("worker", "1.34.3", &format!("include: [base.yaml]\n{}", with(later)));
        let run = Project::spec(spec).file("base.yaml", &base).build(&[]);
        assert_eq!(run.codes(), Vec::from_iter((!text.is_empty()).then_some("replaced-argument")));
        assert!(run.stderr.contains(text), "{}", run.stderr);
    }
}

#[test]
fn a_block_for_another_role_is_no_mistake_where_the_role_is_chosen_elsewhere() {
    let block = "clusterConfiguration: {apiServer: {certSANs: [api]}}\n";
    let codes = |role: &str, rest: &str, options: &[&str]| {
        let project = Project::spec(node(role, "1.34.3", rest)).file("base.yaml", block);
        project.build(options).codes().join(" ")
    };
    assert_eq!(codes("worker", block, &[]), "unused-kubeadm-block");
    assert_eq!(codes("init", block, &["--role=worker"]), "");
    assert_eq!(codes("${{ r }}", &format!("{block}vars: {{r: {{default: worker}}}}"), &[]), "");
    assert_eq!(codes("worker", "include: [base.yaml]", &[]), "");
    assert_eq!(codes("worker", "clusterConfiguration: {imageRepository: r.example}", &[]), "");

    assert_eq!(codes("control-plane", "commands: [echo hello]", &[]), "missing-pki");
    assert_eq!(
        codes("control-plane", "postKubeadmCommands: [ls /etc/kubernetes/pki]", &[]),
        "missing-pki"
    );
    for rest in [
        "commands: [aws s3 sync s3://a /etc/kubernetes/pki]",
        "commands: [{parallel: [tar -xf /a -C /etc/kubernetes]}]",
        "commands: [/opt/get]\nfiles: [{path: /opt/get, permissions: '0755', content: '#!/bin/sh'}]",
    ] {
        assert_eq!(codes("control-plane", rest, &[]), "", "{rest}");
    }
}

fn with_manifests(role: &str) -> Project {
    let spec = format!(
        "kubernetes:\n  {{version: 1.34.3, role: {role}, endpoint: '127.0.0.1:6443', secrets: secrets,
  manifests: [{{content: '{MANIFEST}'}}, {{contentFrom: {{file: b.yaml, template: true}}}}]}}"
    );
    let template = MANIFEST.replace("name: a", "name: '${{ kubernetes.role }}'");
    with_secrets(Project::spec(spec).file("b.yaml", template))
}

#[test]
fn a_joining_node_carries_no_manifests() {
    for role in ["worker", "control-plane"] {
        let built = Built::of(&with_manifests(role), &["--deny-warnings"]);
        assert!(built.files.keys().all(|path| !path.contains("manifests")), "{role}");
        assert_eq!(built.step_names().last().unwrap(), "kubeadm");
    }
}

#[test]
#[ignore = "needs container"]
fn the_first_node_applies_the_manifests_and_its_replacement_does_not() {
    // The first attempt fails, as it does while a CustomResourceDefinition is not served yet.
    let kubectl = "mkdir /srv/tried && exit 1; cat \"$7\" \"$9\" >/srv/applied";
    let project = with_manifests("init");
    let guest = |curl| {
        let guest = Guest::container(Root::Trixie).recorder("/usr/bin/kubeadm");
        guest.program("/usr/bin/kubectl", kubectl).program("/usr/local/bin/curl", curl)
    };
    let node =
        boot(guest("exit 7").recorder("/usr/local/bin/sleep"), &project, "debian-13", FORMATS[0]);
    node.assert_success();
    assert_eq!(
        node.text("/srv/applied"),
        [MANIFEST, &MANIFEST.replace("name: a", "name: 'init'")].concat()
    );
    assert_eq!(node.stat("/etc/kubernetes/ucc-manifests/1.yaml"), "0600 root:root");

    let node = boot(guest("exit 0"), &project, "debian-13", FORMATS[1]);
    node.assert_success();
    assert!(node.text("/var/log/calls").starts_with("kubeadm join") && !node.exists("/srv/tried"));
}
