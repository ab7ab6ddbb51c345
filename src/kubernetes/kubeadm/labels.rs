//! Checks the labels and taints with which a kubelet registers its node.

use super::config::KUBELET_ARGUMENTS;
use super::values;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::model::instance;
use crate::syntax::schema::Text;
use crate::syntax::yaml::{self, Node};

const LONGEST_NAME: usize = 63;
const LONGEST_PREFIX: usize = 253;

/// The labels in Kubernetes' own domains that a kubelet may set, besides those in
/// `node.kubernetes.io` and `kubelet.kubernetes.io`.
const ALLOWED_LABELS: [&str; 10] = [
    "kubernetes.io/hostname",
    "kubernetes.io/arch",
    "kubernetes.io/os",
    "beta.kubernetes.io/arch",
    "beta.kubernetes.io/os",
    "beta.kubernetes.io/instance-type",
    "failure-domain.beta.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "topology.kubernetes.io/region",
    "topology.kubernetes.io/zone",
];

/// Reports each restricted label in the `node-labels` arguments of `block`.
pub(super) fn check_arguments(block: &Node, cx: &mut Context) {
    let arguments = block.at(KUBELET_ARGUMENTS).map_or(&[][..], Node::items);
    let lists = arguments.iter().filter(|it| it.text_at("name") == Some("node-labels"));
    for list in lists.filter_map(|argument| argument.get("value")?.spanned()) {
        let names = list.split(',').filter_map(|label| label.trim().split('=').next());
        for name in names {
            may_set(name, list.span, cx);
        }
    }
}

/// Whether a kubelet may give itself the label `name`. Reports one that it may not.
pub(super) fn may_set(name: &str, span: Span, cx: &mut Context) -> bool {
    let is_restricted = is_restricted(name);
    if is_restricted {
        let message = format!("the kubelet refuses to start with the label `{name}`");
        cx.report(Diagnostic::error(Code::RESTRICTED_LABEL, span, message).help(
            "use `node.kubernetes.io/` or a domain of your own, or `kubectl label` the node",
        ));
    }
    !is_restricted
}

fn is_restricted(label: &str) -> bool {
    let Some((domain, _)) = label.split_once('/') else { return false };
    let is_in = |parent: &str| domain == parent || domain.ends_with(&format!(".{parent}"));
    (is_in("kubernetes.io") || is_in("k8s.io"))
        && !is_in("node.kubernetes.io")
        && !is_in("kubelet.kubernetes.io")
        && !ALLOWED_LABELS.contains(&label)
}

/// The kubelet does not start with a label or a taint that breaks these rules.
pub(super) fn check_syntax(key: &Text, value: Option<&Text>, jinja: bool, cx: &mut Context) {
    let is_name = |text: &str| {
        let is_edge = |c: char| c.is_ascii_alphanumeric();
        text.len() <= LONGEST_NAME
            && text.starts_with(is_edge)
            && text.ends_with(is_edge)
            && text.chars().all(|c| is_edge(c) || "-_.".contains(c))
    };
    let is_prefix = |text: &str| {
        let is_lower_case = text == text.to_ascii_lowercase();
        text.len() <= LONGEST_PREFIX && is_lower_case && text.split('.').all(values::is_label)
    };
    let mut refuse = |text: &Text, what: &str, help: &str| {
        cx.report(yaml::lookalike(text, text.span).unwrap_or_else(|| {
            let message = format!("`{text}` is not the {what} of a label or a taint");
            let rule = "use up to 63 letters, digits, `-`, `_` and `.`, with a letter or a digit at each end";
            Diagnostic::error(Code::INVALID_VALUE, text.span, message).help(format!("{rule}{help}"))
        }));
    };
    let (prefix, name) = key.split_once('/').unwrap_or(("a", key));
    if !is_prefix(prefix) || !is_name(name) {
        refuse(key, "key", "; a lower-case domain and `/` may come first");
    }
    let Some(value) = value.filter(|value| !value.is_empty()) else { return };
    let sample = instance::sample(value, false).unwrap_or_else(|| value.to_string());
    if !is_name(&sample) && !values::is_late(&sample, jinja) {
        refuse(value, "value", "");
    }
}
