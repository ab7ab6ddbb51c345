//! The command that pulls the node's images, long before kubeadm or the kubelet would.

use super::config::Config;
use crate::model::spec::{Role, Spec};
use crate::model::target::Version;
use crate::syntax::shell;
use crate::syntax::yaml::Node;

const CONTAINERD_CONFIG: &str = "/etc/containerd/config.toml";

/// Bash that pulls the images in parallel. There is none if the pull policy is `Never` or the
/// runtime is not containerd.
pub(super) fn pull(config: &Config, spec: &Spec) -> Option<String> {
    let node = if config.role == Role::Init { &config.init } else { &config.join };
    let socket = node.text_at("nodeRegistration.criSocket");
    if node.text_at("nodeRegistration.imagePullPolicy") == Some("Never")
        || socket.is_some_and(|it| !it.ends_with("/run/containerd/containerd.sock"))
    {
        return None;
    }
    let stated = spec.cluster_configuration.as_ref().and_then(|it| it.text_at("kubernetesVersion"));
    let version = match stated.and_then(Version::parse).filter(|it| it.patch.is_some()) {
        Some(version) => format!("v{version}"),
        None => "\"$(kubeadm version -o short)\"".to_owned(),
    };
    let repository = config.cluster.text_at("imageRepository");
    let repository = repository.map(|it| format!(" --image-repository {}", shell::quote(it)));
    // ctr comes with containerd, but only crictl uses the mirrors and credentials in config.toml.
    let has_own_config = spec.files.iter().any(|file| *file.path.0 == CONTAINERD_CONFIG);
    let (guard, program) = match has_own_config {
        true => (
            "hash crictl 2>/dev/null &&".into(),
            "crictl -r unix:///run/containerd/containerd.sock pull",
        ),
        false => (
            format!("grep -qs 'mirrors\\|snapshotter' {CONTAINERD_CONFIG} ||"),
            "ctr -n k8s.io images pull --hosts-dir /etc/containerd/certs.d",
        ),
    };
    Some(format!(
        "{guard}\nkubeadm config images list --kubernetes-version {version}{} |\n\
         grep -E '/({}):' | timeout 600 xargs -rn1 -P0 {program} >/dev/null",
        repository.unwrap_or_default(),
        names(config).join("|")
    ))
}

/// Patterns for the images that this node runs, except those whose name the spec overrides.
fn names(config: &Config) -> Vec<&'static str> {
    let has = |path: &str| config.cluster.at(path).is_some();
    let uses = |addon: &str, key: &str| {
        let skipped = config.init.get("skipPhases").map(Node::items).unwrap_or_default();
        config.cluster.text_at(&format!("{key}.disabled")) != Some("true")
            && !skipped.iter().filter_map(Node::as_str).any(|it| it == "addon" || it == addon)
    };
    let renames =
        |key: &str| has(&format!("{key}.imageRepository")) || has(&format!("{key}.imageTag"));
    let is_control_plane = config.role != Role::Worker;
    let names = [
        ("pause", true),
        ("kube-proxy", uses("addon/kube-proxy", "proxy")),
        ("kube-[acs].*", is_control_plane),
        ("etcd", is_control_plane && !has("etcd.external") && !renames("etcd.local")),
        ("coredns", is_control_plane && uses("addon/coredns", "dns") && !renames("dns")),
    ];
    names.into_iter().filter(|(_, is_used)| *is_used).map(|(name, _)| name).collect()
}
