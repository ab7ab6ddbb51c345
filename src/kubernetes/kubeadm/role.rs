//! What a list of roles means.

use std::collections::BTreeSet;

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Spanned;
use crate::model::spec::{Kubernetes, Role};

/// `listed` as a set. A role that is named twice is reported.
pub(crate) fn role_set(listed: &[Spanned<Role>], cx: &mut Context) -> BTreeSet<Role> {
    let mut set = BTreeSet::new();
    for role in listed.iter().filter(|role| !set.insert(role.value)) {
        cx.report(
            Diagnostic::error(Code::INVALID_ROLES, role.span, format!("the role `{role}` repeats"))
                .note("`Master` is `init`, and `Node` is `worker`")
                .help("name each role once"),
        );
    }
    set
}

/// The node's roles. The last in the set decides what kubeadm does. `worker` next to another role
/// removes the control plane's taint.
pub(crate) fn roles(kubernetes: &Kubernetes, cx: &mut Context) -> BTreeSet<Role> {
    let mut set = role_set(&kubernetes.roles, cx);
    if set.contains(&Role::Init) && set.contains(&Role::ControlPlane) {
        let span = kubernetes.roles.last().map_or(kubernetes.span, |role| role.span);
        let message = "a node cannot both found a cluster and join it";
        let help = "keep `init` for the first control plane, and `control-plane` for the others";
        cx.report(Diagnostic::error(Code::INVALID_ROLES, span, message).help(help));
        set.remove(&Role::ControlPlane);
    }
    if set.is_empty() {
        set.insert(Role::Worker);
    }
    set
}
