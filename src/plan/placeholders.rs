//! `${NAME}` in kubeadm's values, which ucc passes on unchecked for a step to fill in.

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::model::machine::Machine;
use crate::model::spec::Spec;
use crate::syntax::shell;

/// A text with one of these may edit kubeadm's configuration.
const EDIT_HINTS: [&str; 3] = ["envsubst", "kubeadm.y", "kubeadm*"];

/// Warns of each placeholder, unless something on `machine` may replace it. Exporting the variable
/// in a step is not enough, since kubeadm expands nothing.
pub(super) fn check(spec: &Spec, machine: &Machine, cx: &mut Context) {
    let Some(kubernetes) = &spec.kubernetes else { return };
    let keys = [&kubernetes.token, &kubernetes.certificate_key, &kubernetes.endpoint];
    let keys = keys.into_iter().flatten().chain(&kubernetes.ca_cert_hash);
    let mut values = Vec::from_iter(keys.map(|text| (text.as_str(), text.span)));
    let blocks = [&spec.cluster_configuration, &spec.init_configuration, &spec.join_configuration];
    let mut pending =
        Vec::from_iter(blocks.into_iter().chain([&spec.kubelet_configuration]).flatten());
    while let Some(node) = pending.pop() {
        pending.extend(node.entries().iter().map(|entry| &entry.value));
        pending.extend(node.as_list().unwrap_or_default());
        values.extend(node.as_str().map(|text| (text, node.span)));
    }
    let found =
        Vec::from_iter(values.into_iter().filter_map(|(text, at)| Some((name_in(text)?, at))));
    if found.is_empty() {
        return;
    }
    let own_path = kubernetes.config_path.iter().map(|path| path.0.as_str());
    let hints = Vec::from_iter(EDIT_HINTS.into_iter().chain(own_path));
    let user_texts =
        Vec::from_iter(machine.texts().filter(|it| it.role.is_content() && !it.span.is_none()));
    let may_edit = |name: &str| {
        user_texts.iter().any(|it| {
            let replaces = it.text.contains("sed ") && it.text.contains(name);
            replaces || hints.iter().any(|hint| it.text.contains(hint))
        })
    };
    for (name, span) in found.into_iter().filter(|(name, _)| !may_edit(name)) {
        cx.report(unfilled(name, span));
    }
}

/// The name of the first `${NAME}` in `text`.
fn name_in(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once("${")?;
    let name = shell::leading_name(rest);
    (!name.is_empty() && rest[name.len()..].starts_with('}')).then_some(name)
}

fn unfilled(name: &str, span: Span) -> Diagnostic {
    let message = format!("nothing puts the value of `{name}` into kubeadm's configuration");
    Diagnostic::warning(Code::LEFTOVER_PLACEHOLDER, span, message)
        .note("kubeadm expands no variable, not even one that a step has exported")
        .help(format!(
            "let the node fetch the token with `kubernetes.store`, write `${{{{ {name} }}}}` for a \
             variable of the spec, or edit the file in a step"
        ))
}
