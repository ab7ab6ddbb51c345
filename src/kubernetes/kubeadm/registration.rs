//! `labels`, `taints` and `cloudProvider`: how the node registers, in every role.

use super::config::{Config, KUBELET_ARGUMENTS, TAINTS};
use super::labels;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::model::instance::Fact;
use crate::model::spec::{Kubernetes, Role, Taint};
use crate::model::target::{Provider, Version};
use crate::syntax::schema::Text;
use crate::syntax::yaml::{self, Node};

/// Adds the keys to the block that the role reads. A replaced `init` machine may read either.
pub(super) fn apply(
    config: &mut Config,
    kubernetes: &Kubernetes,
    version: Version,
    provider: &Provider,
    jinja: bool,
    cx: &mut Context,
) {
    let labels = kubernetes.labels.0.iter();
    let pairs = labels.clone().map(|(key, value)| (key, Some(value)));
    for (key, value) in pairs.chain(kubernetes.taints.iter().map(|it| (&it.key, it.value.as_ref())))
    {
        labels::check_syntax(key, value, jinja, cx);
    }
    let is_allowed = |(key, _): &&(Text, Text)| labels::may_set(key, key.span, cx);
    let labels: Vec<_> = labels.filter(is_allowed).collect();
    let default_taints = default_taints(config.role, version, kubernetes.span);
    let is_init = config.role == Role::Init;
    let blocks = is_init.then_some(&mut config.init).into_iter().chain([&mut config.join]);
    for block in
        blocks.filter(|block| block.at(KUBELET_ARGUMENTS).is_none_or(|it| !it.is_invalid()))
    {
        add_labels(block, &labels, cx);
        add_taints(block, &kubernetes.taints, &default_taints, cx);
        if let Some(setting) = kubernetes.cloud_provider {
            let given = argument(block, "cloud-provider", &setting.to_string(), setting.span);
            if given.as_str() != Some(&setting.to_string()) {
                cx.report(conflict("`cloud-provider`", setting.span, given.span));
            }
            if provider.instance.as_ref().is_some_and(|it| it.provider_id.is_some()) {
                argument(block, "provider-id", &Fact::ProviderId.marker(), setting.span);
            }
        }
    }
}

/// The value of the kubelet's last argument `name`, which is added with `default` if it is missing.
fn argument<'a>(block: &'a mut Node, name: &str, default: &str, span: Span) -> &'a mut Node {
    let has_name = |argument: &Node| argument.text_at("name") == Some(name);
    if !block.at(KUBELET_ARGUMENTS).is_some_and(|list| list.items().iter().any(has_name)) {
        let pair = [("name", name), ("value", default)];
        block.extend(
            KUBELET_ARGUMENTS,
            [Node::map(pair.map(|(k, v)| (k, Node::text(v, span))), span)],
        );
    }
    let Some(Node { value: yaml::Value::List(list), .. }) = block.at_mut(KUBELET_ARGUMENTS) else {
        unreachable!("reading a block makes its arguments a list")
    };
    let found = list.iter_mut().rfind(|it| has_name(it)).and_then(|it| it.get_mut("value"));
    found.expect("each argument has a value")
}

fn add_labels(block: &mut Node, labels: &[&(Text, Text)], cx: &mut Context) {
    let Some((first, _)) = labels.first() else { return };
    let list = argument(block, "node-labels", "", first.span);
    let given = list.as_str().unwrap_or_default().split(',').map(str::trim);
    let mut pairs: Vec<String> = given.filter(|it| !it.is_empty()).map(String::from).collect();
    for (key, value) in labels {
        match pairs.iter().find_map(|pair| pair.strip_prefix(&format!("{key}="))) {
            None => pairs.push(format!("{key}={value}")),
            Some(same) if same == **value => {}
            Some(_) => cx.report(conflict(&format!("the label `{key}`"), value.span, list.span)),
        }
    }
    *list = Node::text(pairs.join(","), list.span);
}

/// kubeadm gives a control plane these only as long as its configuration lists no taints.
fn default_taints(role: Role, version: Version, span: Span) -> Vec<Node> {
    let names =
        [("master", !version.is_at_least(1, 25)), ("control-plane", version.is_at_least(1, 24))];
    let names = names.into_iter().filter(|(_, applies)| *applies && role != Role::Worker);
    let taint = |(name, _)| {
        let key = span.with(format!("node-role.kubernetes.io/{name}"));
        taint_node(&Taint { key, ..Taint::default() })
    };
    names.map(taint).collect()
}

fn taint_node(Taint { key, value, effect }: &Taint) -> Node {
    let value = value.iter().map(|value| ("value", Node::text(&**value, value.span)));
    let effect = ("effect", Node::text(effect.to_string(), key.span));
    let fields = [("key", Node::text(&**key, key.span))].into_iter().chain(value).chain([effect]);
    Node::map(fields, key.span)
}

fn add_taints(block: &mut Node, taints: &[Taint], defaults: &[Node], cx: &mut Context) {
    let Some(first) = taints.first() else { return };
    let mut list = block.at(TAINTS).map_or(defaults, Node::items).to_vec();
    for taint in taints {
        let node = taint_node(taint);
        let agree = |other: &Node, key| {
            other.text_at(key).unwrap_or_default() == node.text_at(key).unwrap_or_default()
        };
        // The API server refuses a node with two taints of one key and effect.
        match list.iter().find(|other| agree(other, "key") && agree(other, "effect")) {
            None => list.push(node),
            Some(other) if agree(other, "value") => {}
            Some(other) => {
                cx.report(conflict(&format!("the taint `{}`", taint.key), node.span, other.span));
            }
        }
    }
    block.put(TAINTS, Node::list(list, first.key.span));
}

fn conflict(what: &str, one: Span, other: Span) -> Diagnostic {
    Diagnostic::error(Code::KUBEADM_CONFLICT, one, format!("{what} is given two values"))
        .related(other, "the other value")
        .help("say it in one place, or make the two agree")
}
