//! A kubeadm configuration, given as a file, whose shape does not fit its API version.

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::check::excerpt::Excerpt;
use crate::kubernetes::kubeadm::{FIRST_WITH_V1BETA4, FIRST_WITHOUT_V1BETA3};
use crate::model::target::Version;
use crate::syntax::yaml::Node;

const ARGUMENTS: [&str; 5] = [
    "apiServer.extraArgs",
    "controllerManager.extraArgs",
    "scheduler.extraArgs",
    "etcd.local.extraArgs",
    "nodeRegistration.kubeletExtraArgs",
];

/// `document` was parsed from `excerpt`, so its spans are offsets in that.
pub(super) fn check(document: &Node, excerpt: &Excerpt, cx: &mut Context) {
    let Some(api) = document.get("apiVersion") else { return };
    let (name, wants_list) = match api.as_str() {
        Some("kubeadm.k8s.io/v1beta4") => ("v1beta4", true),
        Some("kubeadm.k8s.io/v1beta3") => ("v1beta3", false),
        _ => return,
    };
    let mut report = |node: &Node, message: String, help: &str| {
        let at = excerpt.at(node.span.range(), cx);
        cx.report(Diagnostic::error(Code::KUBEADM_FILE_MISMATCH, at, message).help(help));
    };
    for arguments in ARGUMENTS.iter().filter_map(|path| document.at(path)) {
        if wants_list && arguments.as_map().is_some() {
            let help = "write each as `- {name: v, value: \"2\"}`";
            report(arguments, format!("{name} takes arguments as a list"), help);
        } else if !wants_list && arguments.as_list().is_some() {
            report(
                arguments,
                format!("{name} takes arguments as a map"),
                "write each as `v: \"2\"`",
            );
        }
    }
    let version = document.get("kubernetesVersion").and_then(|it| Version::parse(it.as_str()?));
    let refuses = |version: &Version| match wants_list {
        // kubeadm also deploys the minor release before its own, hence the one release of slack.
        true => !version.is_at_least(1, FIRST_WITH_V1BETA4.minor - 1),
        false => version.is_at_least(1, FIRST_WITHOUT_V1BETA3.minor),
    };
    if let Some(version) = version.filter(refuses) {
        let help = "change the API version, or let a spec's `kubernetes` block write this file";
        report(api, format!("the kubeadm for Kubernetes {version} does not read {name}"), help);
    }
}
