//! The steps that run kubeadm. Every byte of them is in every node's user-data.

use super::api::DISCOVERY_TIMEOUT;
use super::config::Config;
use super::replacement::Guard;
use super::{stored, values};
use crate::base::path;
use crate::model::machine::{Purpose, Step};
use crate::model::spec::{Kubernetes, Role, Spec};
use crate::model::target::Version;
use crate::syntax::shell;

/// Exists once kubeadm has been started on this instance, so a second start is after a crash.
const STARTED: &str = "/var/lib/ucc/state/kubeadm";
/// What `kubeadm reset` empties.
const RESET_FOLDERS: [&str; 3] =
    ["/etc/kubernetes/manifests", "/etc/kubernetes/pki", "/var/lib/kubelet"];

/// `path` is kubeadm's configuration file, and `join_path` is the one for `kubeadm join`.
pub(super) fn steps(
    config: &Config,
    spec: &Spec,
    kubernetes: &Kubernetes,
    path: &str,
    join_path: &str,
    replacement: Option<&Guard>,
) -> Vec<Step> {
    let verbosity = kubernetes.verbosity.map(|level| format!(" --v {level}")).unwrap_or_default();
    let join = format!("kubeadm join --config {}{verbosity}", shell::quote(join_path));
    let mut lines = Vec::from_iter(stored::renew_token(config, join_path));
    lines.extend([on_restart(config.role, spec), "sync".into()]);
    if config.role == Role::Init {
        lines.extend(replacement.map(|guard| guard.bash(&join)));
        let path = shell::quote(path);
        lines.extend(installed_version(config, spec, kubernetes, &path));
        let upload = match config.init.get("certificateKey") {
            Some(_) => " --upload-certs --skip-certificate-key-print",
            None => "",
        };
        lines.push(format!("kubeadm init --config {path} --skip-token-print{upload}{verbosity}"));
    } else {
        lines.push(join);
    }

    let step = |purpose, bash: String| Step::generated(purpose, kubernetes.span, bash);
    let waits = config.role != Role::Init && config.has_secrets();
    let wait = wait(config).filter(|_| waits).map(|(bash, timeout)| Step {
        timeout: Some(timeout),
        ..step(Purpose::WaitForEndpoint, bash)
    });
    let check = stored::check_step(config, spec, kubernetes.span);
    check.into_iter().chain(wait).chain([step(Purpose::Kubeadm, lines.join("\n"))]).collect()
}

/// The bash that handles a second start of the step, after an interruption.
fn on_restart(role: Role, spec: &Spec) -> String {
    if role != Role::Worker {
        // A reset could leave a dead etcd member behind, or destroy the only one.
        let message = "kubeadm was interrupted: replace this control plane";
        return format!("mkdir {STARTED} || {{ echo {message}; exit 1; }}");
    }
    let paths = spec.files.iter().map(|file| file.path.0.as_str());
    let is_reset = |file: &&str| RESET_FOLDERS.iter().any(|folder| path::is_within(file, folder));
    let own: Vec<_> = paths.filter(is_reset).map(shell::quote).collect();
    if own.is_empty() {
        return format!("mkdir {STARTED} || kubeadm reset -f");
    }
    // The reset would delete the spec's own files too, so they are saved and restored. A step may
    // have removed one of them.
    format!(
        "if [ -e {STARTED} ]; then kubeadm reset -f; tar xPf {STARTED}\n\
         else tar cPf {STARTED} --ignore-failed-read {}; fi",
        own.join(" ")
    )
}

/// If the spec's version has no patch number, the command that sets `kubernetesVersion` to the
/// version of the installed kubeadm.
fn installed_version(
    config: &Config,
    spec: &Spec,
    kubernetes: &Kubernetes,
    path: &str,
) -> Option<String> {
    let in_block = spec.cluster_configuration.as_ref().and_then(|it| it.get("kubernetesVersion"));
    let in_block = in_block.map(|node| node.as_str().and_then(Version::parse));
    let mut supplied = kubernetes.version.map(|version| Some(*version)).into_iter().chain(in_block);
    let written = config.cluster.text_at("kubernetesVersion")?;
    supplied.all(|version| version.is_some_and(|version| version.patch.is_none())).then(|| {
        format!("sed -i \"/^kubernetesVersion:/s/{written}/$(kubeadm version -o short)/\" {path}")
    })
}

/// Bash that ends once the endpoint takes connections, and the seconds that it may take.
fn wait(config: &Config) -> Option<(String, u32)> {
    let endpoint = config.endpoint()?;
    let (host, port) = values::split_endpoint(&endpoint)?;
    let seconds = values::seconds(config.join.text_at(DISCOVERY_TIMEOUT)?)?.ceil() as u32;
    let connect = shell::connects(host, port);
    Some((format!("until {connect}; do sleep 2; done"), seconds.max(1)))
}
