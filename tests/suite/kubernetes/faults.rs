//! Kubernetes settings that ucc refuses. `kubeadm config validate` accepts most of them.

use super::{Built, HASH, TOKEN, node};
use crate::support::Project;

#[track_caller]
fn refused(spec: &str, code: &str, message: &str) {
    let run = Project::spec(spec).build(&[]);
    assert_eq!(run.codes(), [code], "{spec}\n{}", run.stderr);
    let stderr = run.refused(code);
    assert!(stderr.contains(message), "no `{message}` in\n{stderr}");
}

#[test]
fn faults_in_blocks_are_found() {
    let of_init = [
        ("kubeletConfiguration: {maxPod: 5}", "unknown-key", "did you mean `maxPods`"),
        (
            "kubeletConfiguration: {authentication: {x509: {clientCaFile: a}}}",
            "unknown-key",
            "`clientCAFile`",
        ),
        ("kubeletConfiguration: {maxPods: many}", "invalid-value", "a whole number"),
        ("kubeletConfiguration: {cgroupDriver: sytemd}", "invalid-value", "`systemd`"),
        (
            "kubeletConfiguration: {apiVersion: kubelet.config.k8s.io/v1}",
            "kubeadm-version",
            "v1beta1",
        ),
        ("clusterConfiguration: {apiServer: {certSans: [a]}}", "unknown-key", "`certSANs`"),
        (
            "clusterConfiguration: {apiVersion: kubeadm.k8s.io/v1beta2}",
            "kubeadm-version",
            "v1beta2",
        ),
        ("clusterConfiguration: {kind: InitConfiguration}", "invalid-value", "remove `kind`"),
        (
            "clusterConfiguration: {scheduler: {extraArgs: {--v: 2}}}",
            "invalid-value",
            "without `--`",
        ),
        ("clusterConfiguration: {scheduler: {extraArgs: [--v=2]}}", "wrong-type", "{name: v"),
        (
            "clusterConfiguration: {controlPlaneEndpoint: other}",
            "kubeadm-conflict",
            "the other value",
        ),
        ("clusterConfiguration: {kubernetesVersion: v1.33.0}", "kubeadm-conflict", "1.34.3"),
        ("clusterConfiguration: [a]", "wrong-type", "a map"),
        ("initConfiguration: {skipPhases: [addons/kube-proxy]}", "invalid-value", "`addon`"),
        ("initConfiguration: {timeouts: {tlsBootstrap: 30}}", "invalid-value", "a duration"),
        (
            "  podSubnet: 10.0.0.0/16\n  serviceSubnet: 10.0.8.0/24",
            "overlapping-ranges",
            "10.0.8.0/24",
        ),
        ("  podSubnet: 10.100.0.0/16", "overlapping-ranges", "kubeadm's default"),
        ("  serviceSubnet: 10.0.0.0/8", "invalid-value", "/12 to /28"),
        ("  serviceSubnet: 10.0.0.0/30", "invalid-value", "too small"),
        ("  podSubnet: 10.244.0.0/25", "invalid-value", "/8 to /24"),
        ("  podSubnet: 10.244.0.0/16,fd00::/32", "invalid-value", "/48 to /64"),
        (
            "initConfiguration: {nodeRegistration: {name: My_Node}}",
            "invalid-value",
            "a node's name",
        ),
        ("  podSubnet: 10.244.0.0/33", "invalid-value", "an address range"),
    ];
    for (rest, code, message) in of_init {
        refused(&node("init", "1.34.3", rest).replace("10.0.0.10", "api"), code, message);
    }
    let labels = "kubeletExtraArgs: {node-labels: 'a=b,node-role.kubernetes.io/worker='}";
    let of_worker = [
        (format!("nodeRegistration: {{{labels}}}"), "restricted-label", "node-role"),
        (
            "nodeRegistration: {taints: [{key: a, effect: NoShedule}]}".into(),
            "invalid-value",
            "`NoSchedule`",
        ),
        ("controlPlane: {}".into(), "kubeadm-conflict", "role: control-plane"),
        ("discovery: {file: {kubeConfigPath: /a}}".into(), "kubeadm-conflict", "two ways"),
    ];
    for (block, code, message) in of_worker {
        refused(
            &node("worker", "1.34.3", &format!("joinConfiguration: {{{block}}}")),
            code,
            message,
        );
    }
}

#[test]
fn a_version_refuses_what_it_cannot_read() {
    let twice = "{apiServer: {extraArgs: [{name: a, value: b}, {name: a, value: c}]}}";
    let cases = [
        ("1.30", "{apiVersion: kubeadm.k8s.io/v1beta4}", "does not read"),
        ("1.30", "{encryptionAlgorithm: RSA-2048}", "1.31 or later"),
        ("1.30", twice, "twice"),
        ("1.21", "{}", "1.22"),
    ];
    for (version, block, message) in cases {
        let spec = node("init", version, &format!("clusterConfiguration: {block}"));
        refused(&spec, "kubeadm-version", message);
    }
    let old_api =
        node("init", "1.37", "clusterConfiguration: {apiVersion: kubeadm.k8s.io/v1beta3}");
    let run = Project::spec(old_api).build(&[]);
    assert!(run.status == 1 && run.stderr.contains("1.37 does not read"), "{}", run.stderr);
    let built = Built::spec(&node("init", "1.40", "kubeletConfiguration: {brandNew: 1}"));
    assert!(built.stderr.contains("warning[unknown-key]"), "{}", built.stderr);
    assert_eq!(built.document("KubeletConfiguration")["brandNew"], 1);
}

#[test]
fn faults_in_the_keys_are_found() {
    let worker = node("worker", "1.34.3", "");
    let cases = [
        (HASH, &HASH[..70], "invalid-value", "64 hex digits"),
        (HASH, &HASH[7..], "invalid-value", "`sha256:`"),
        ("10.0.0.10:6443", "https://10.0.0.10:6443", "invalid-value", "without `https://`"),
        ("10.0.0.10:6443", "", "missing-key", "kubernetes.endpoint"),
        (TOKEN, "", "missing-key", "kubernetes.token"),
        (HASH, "", "missing-key", "kubernetes.caCertHash"),
        ("1.34.3", "", "missing-key", "kubernetes.version"),
        ("role: worker", "repository: mirror.example", "invalid-value", "`https://`"),
        ("caCertHash", "caCert", "invalid-value", "PEM"),
        ("worker", "[Node, worker]", "invalid-roles", "repeats"),
        ("worker", "[init, control-plane]", "invalid-roles", "found a cluster"),
    ];
    for (old, new, code, message) in cases {
        refused(&worker.replace(old, new), code, message);
    }
}

#[test]
fn installing_needs_the_version_as_a_key() {
    let spec = "kubernetes: {role: init, install: true}\nclusterConfiguration: {kubernetesVersion: v1.34.3}";
    assert!(Project::spec(spec).build(&[]).refused("missing-key").contains("kubernetes.version"));
}

#[test]
fn a_repository_that_nothing_reads_draws_a_warning() {
    let run = Project::spec(node("worker", "1.34", "  repository: https://a.example")).build(&[]);
    assert_eq!((run.status, run.codes()), (0, vec!["missing-key"]));
}

#[test]
fn a_mistyped_token_is_not_shown() {
    let spec = node("worker", "1.34.3", "").replace(TOKEN, "abcdef.0123456789ABCDEF");
    assert!(!Project::spec(spec).build(&[]).refused("invalid-value").contains("0123456789"));
}

#[test]
fn no_block_is_dropped_silently() {
    refused("joinConfiguration: {caCertPath: /a}", "missing-key", "needs a `kubernetes` block");
    let cases = [
        ("worker", "clusterConfiguration: {clusterName: a}"),
        ("worker", "initConfiguration: {skipPhases: [addon]}"),
        ("init", "joinConfiguration: {caCertPath: /a}"),
    ];
    for (role, block) in cases {
        let run = Project::spec(node(role, "1.34.3", block)).build(&[]);
        assert_eq!((run.status, run.codes()), (0, vec!["unused-kubeadm-block"]));
    }
}

#[test]
fn a_member_of_a_parallel_step_may_replace_a_placeholder() {
    let rest = "preKubeadmCommands: [{parallel: ['sed -i s/__NAME__/a/ /etc/kubeadm.yml']}]\n\
                joinConfiguration: {nodeRegistration: {name: __NAME__}}";
    Project::spec(node("worker", "1.34.3", rest)).build(&[]).bytes();
}

#[test]
fn the_ca_is_found_in_a_certificate_folder_with_a_final_slash() {
    let rest = "clusterConfiguration: {certificatesDir: /etc/ca/}\n\
                files: [{path: /etc/ca/ca.crt, content: a}]";
    let run = Project::spec(node("control-plane", "1.34.3", rest)).build(&[]);
    assert!(run.status == 0 && !run.codes().contains(&"missing-pki"), "{}", run.stderr);
}

#[test]
fn a_kubelet_patch_that_kubeadm_would_not_find_draws_a_warning() {
    for (folder, warns) in [("", true), ("${FOLDER}", true), ("/etc/patches", false)] {
        let rest = format!(
            "joinConfiguration: {{patches: {{directory: '{folder}'}}}}\n\
             kubeletConfiguration: {{maxPods: 5}}"
        );
        let run = Project::spec(node("worker", "1.34.3", &rest)).build(&[]);
        assert_eq!((run.status, run.codes().contains(&"unused-kubeadm-block")), (0, warns));
    }
}
