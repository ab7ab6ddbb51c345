//! What an upgrade of Kubernetes breaks in a spec that used to work.

use std::sync::LazyLock;

use super::config::{Config, KUBELET_ARGUMENTS};
use super::fields::NEWEST_LISTED;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::model::spec::{Kubernetes, Role};
use crate::model::target::Version;
use crate::syntax::schema;
use crate::syntax::yaml::Node;

static REMOVED: LazyLock<Node> =
    LazyLock::new(|| schema::built_in(include_str!("../../../data/removed-flags.yaml")));

pub(super) fn check(config: &Config, kubernetes: &Kubernetes, version: Version, cx: &mut Context) {
    if let Some(stated) = kubernetes.version.filter(|it| it.is_at_least(1, NEWEST_LISTED + 1)) {
        let message = format!("ucc knows Kubernetes up to 1.{NEWEST_LISTED}, and this is {stated}");
        let help = "upgrade ucc, or look in the release notes for removed flags and fields";
        cx.report(Diagnostic::warning(Code::KUBEADM_VERSION, stated.span, message).help(help));
    }
    let is_init = config.role == Role::Init;
    let own = if is_init { &config.init } else { &config.join };
    check_removed_flags("kubelet", own.at(KUBELET_ARGUMENTS), version, cx);
    if is_init {
        for component in ["apiServer", "controllerManager", "scheduler"] {
            check_removed_flags(
                component,
                config.cluster.at(&format!("{component}.extraArgs")),
                version,
                cx,
            );
        }
    }
}

fn check_removed_flags(
    component: &str,
    arguments: Option<&Node>,
    version: Version,
    cx: &mut Context,
) {
    for name in
        arguments.iter().flat_map(|it| it.items()).filter_map(|it| it.get("name")?.spanned())
    {
        let mut lists = REMOVED.get(component).into_iter().flat_map(Node::entries);
        let list = lists
            .find(|it| it.value.as_str().is_some_and(|it| it.split(' ').any(|it| it == *name)));
        let since = list.and_then(|it| Version::parse(&it.key));
        if let Some(since) = since.filter(|since| version.is_at_least(since.major, since.minor)) {
            let message = format!(
                "`{component}` does not start with `{name}`: Kubernetes {since} removed that flag"
            );
            let help =
                "remove it; Kubernetes' release notes say what, if anything, takes its place";
            cx.report(Diagnostic::error(Code::REMOVED_FLAG, name.span, message).help(help));
        }
    }
}
