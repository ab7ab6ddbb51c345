//! What `kubeadm config validate` lets through, and what fails later.

use std::net::IpAddr;
use std::ops::RangeInclusive;

use ipnet::IpNet;

use super::api::Kind;
use super::config::{Config, PODS, SERVICES};
use super::{fields, values};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::path;
use crate::base::source::{Span, Spanned};
use crate::kubernetes::secrets::CA;
use crate::model::spec::{File, Kubernetes, Role, Spec, Step};
use crate::syntax::yaml::Node;

/// The labels in Kubernetes' own domains that a kubelet may give itself, besides two whole domains.
const OWN_LABELS: [&str; 10] = [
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

/// The host bits that kubeadm takes in a service range.
const SERVICE_BITS: RangeInclusive<u8> = 4..=20;
/// The fewest host bits of a pod range, and the most bits that may number the nodes' shares of it.
const FEWEST_POD_BITS: u8 = 4;
const MOST_NODE_BITS: u8 = 16;

pub(super) fn repository_is_used(spec: &Spec, kubernetes: &Kubernetes, cx: &mut Context) {
    let mut names = spec.install_commands.iter().filter_map(|step| step.0.name.as_ref());
    let is_used = names.any(|name| **name == "install-kubernetes") || cx.has_errors();
    if let Some(url) = kubernetes.repository.as_ref().filter(|url| !url.is_empty() && !is_used) {
        let message = "`repository` has no effect: no snippet installs Kubernetes";
        let warning = Diagnostic::warning(Code::MISSING_KEY, url.span, message);
        cx.report(warning.help("add `install: true`, or remove it"));
    }
}

/// Without `kubernetes` nothing would read the blocks.
pub(super) fn blocks_need_a_node(spec: &Spec, cx: &mut Context) {
    for kind in Kind::ALL.into_iter().filter(|_| !spec.damaged) {
        if let Some(block) = kind.supplied(spec) {
            let message = format!("`{}` needs a `kubernetes` block", kind.key());
            cx.report(Diagnostic::error(Code::MISSING_KEY, start(block), message).help(
                "add `kubernetes` with the version and the role: kubeadm is not run without",
            ));
        }
    }
}

pub(super) fn check(
    config: &Config,
    spec: &Spec,
    kubernetes: &Kubernetes,
    joins: bool,
    cx: &mut Context,
) {
    let founds = config.role == Role::Init;
    for (kind, is_used) in [(Kind::Cluster, founds), (Kind::Init, founds), (Kind::Join, joins)] {
        let Some(block) = kind.supplied(spec) else { continue };
        if !is_used && !kubernetes.damaged && !may_serve_others(kind, block, spec, kubernetes, cx) {
            cx.report(unused(kind, block, config.role));
        }
        labels(config.block(kind), cx);
        phases(config.block(kind), kind, cx);
    }
    ranges(config, cx);
    if founds {
        range_sizes(config, cx);
    }
    if config.role == Role::ControlPlane && !config.damaged {
        pki(config, spec, kubernetes, cx);
    }
}

pub(super) fn check_for_script(config: &Config, spec: &Spec, cx: &mut Context) {
    let blocks = Kind::ALL.map(|kind| (kind.key(), kind.supplied(spec).map(start)));
    let keys = spec.kubernetes.iter().flat_map(|it| {
        [
            ("labels", it.labels.0.first().map(|(key, _)| key.span)),
            ("taints", it.taints.first().map(|taint| taint.key.span)),
            ("cloudProvider", it.cloud_provider.map(|wish| wish.span)),
            ("manifests", it.manifests.first().map(|manifest| manifest.span)),
        ]
    });
    for (key, span) in blocks
        .into_iter()
        .chain(keys.map(|(key, span)| (key.to_owned(), span)))
        .filter_map(|(key, at)| Some((key, at?)))
    {
        let message = format!("`{key}` is not written: the catalog's script runs kubeadm");
        let help = "move the settings into the script, or set `kubernetes.install: false`";
        cx.report(Diagnostic::warning(Code::UNUSED_KUBEADM_BLOCK, span, message).help(help));
    }
    if let Some(store) = &config.store {
        let message = "the catalog's script runs kubeadm, and cannot read a `store`";
        let error = Diagnostic::error(Code::UNSUPPORTED_FEATURE, store.span(), message);
        cx.report(error.help("set `kubernetes.install: false`, or use a setup without a script"));
    }
    ranges(config, cx);
}

/// A block's first key, since includes may have merged the block from several files.
fn start(block: &Node) -> Span {
    block.entries().first().map_or(block.span, |entry| entry.key.span)
}

/// Whether a block that this role does not read is there for a reason: the same text is built for
/// other roles too, or the block only names the registry of the pause image.
fn may_serve_others(
    kind: Kind,
    block: &Node,
    spec: &Spec,
    kubernetes: &Kubernetes,
    cx: &Context,
) -> bool {
    let is_chosen_elsewhere = |role: &Spanned<Role>| {
        let is_in_other_file = role.span.file != start(block).file;
        role.span.is_none() || is_in_other_file || cx.sources.slice(role.span).contains("${")
    };
    kubernetes.roles.iter().any(is_chosen_elsewhere)
        || spec.init_configuration.is_some() && spec.join_configuration.is_some()
        || kind == Kind::Cluster && block.entries().iter().all(|it| *it.key == "imageRepository")
}

fn unused(kind: Kind, block: &Node, role: Role) -> Diagnostic {
    let message = format!("`{}` has no effect on a node with the role `{role}`", kind.key());
    Diagnostic::warning(Code::UNUSED_KUBEADM_BLOCK, start(block), message).help(match kind {
        Kind::Cluster => "move it to the spec of the `init` node, from which the others get it",
        Kind::Init => "a joining node's own settings belong in `joinConfiguration`",
        _ => "the first control plane's own settings belong in `initConfiguration`",
    })
}

fn labels(block: &Node, cx: &mut Context) {
    let arguments = block.at("nodeRegistration.kubeletExtraArgs").map_or(&[][..], Node::items);
    let lists = arguments.iter().filter(|it| it.text_at("name") == Some("node-labels"));
    for list in lists.filter_map(|argument| argument.get("value")?.spanned()) {
        let names = list.split(',').filter_map(|label| label.trim().split('=').next());
        for name in names {
            may_set_label(name, list.span, cx);
        }
    }
}

/// Whether a kubelet may give itself the label `name`. Reports one that it may not.
pub(super) fn may_set_label(name: &str, span: Span, cx: &mut Context) -> bool {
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
        && !OWN_LABELS.contains(&label)
}

fn phases(block: &Node, kind: Kind, cx: &mut Context) {
    let skipped = block.get("skipPhases").map_or(&[][..], Node::items);
    for phase in skipped.iter().filter_map(Node::spanned) {
        let (name, known) = (phase.split('/').next().unwrap_or_default(), fields::phases(kind));
        if !known.is_empty() && !known.contains(&name) {
            let message = format!("kubeadm has no phase `{name}` here");
            let error = Diagnostic::error(Code::INVALID_VALUE, phase.span, message);
            cx.report(error.suggest(name, known));
        }
    }
}

fn ranges(config: &Config, cx: &mut Context) {
    let parse = |text| values::ranges(text).unwrap_or_default();
    let (pods, services) = (config.cluster.at(PODS), config.cluster.at(SERVICES));
    if services.is_some_and(Node::is_invalid) {
        return;
    }
    let pod_ranges = parse(config.pod_subnet().unwrap_or_default());
    let service_ranges = parse(config.service_subnet());
    for pod in &pod_ranges {
        for service in service_ranges.iter().filter(|it| it.contains(pod) || pod.contains(*it)) {
            let message = format!("the pod range {pod} overlaps the service range {service}");
            let span = pods.map_or(Span::NONE, |pods| pods.span);
            let error = Diagnostic::error(Code::OVERLAPPING_RANGES, span, message);
            let error = match services {
                Some(services) => error.related(services.span, "the service range"),
                None => error.note("that service range is kubeadm's default"),
            };
            cx.report(
                error.help("move `podSubnet` or `serviceSubnet`, so that they share nothing"),
            );
        }
    }

    let endpoint = config.endpoint().unwrap_or_default();
    let host = values::split_endpoint(&endpoint).and_then(|(host, _)| host.parse::<IpAddr>().ok());
    for (supplied, ranges) in [(pods, pod_ranges), (services, service_ranges)] {
        let Some((supplied, host)) = supplied.zip(host) else { continue };
        if let Some(range) = ranges.iter().find(|range| range.contains(&host)) {
            let message = format!("the range {range} holds the API server's address, {host}");
            let warning = Diagnostic::warning(Code::OVERLAPPING_RANGES, supplied.span, message);
            cx.report(warning.help("choose a range that the machines' own network does not use"));
        }
    }
}

fn range_sizes(config: &Config, cx: &mut Context) {
    for path in [PODS, SERVICES] {
        let Some(supplied) = config.cluster.at(path).and_then(Node::spanned) else { continue };
        for range in values::ranges(&supplied).unwrap_or_default() {
            let bits = range.max_prefix_len();
            let (shortest, longest, note) = if path == SERVICES {
                (bits - SERVICE_BITS.end(), bits - SERVICE_BITS.start(), String::new())
            } else if let Some(mask) = node_mask(config, range) {
                let note = format!(
                    ", or change a node's /{mask} with `node-cidr-mask-size-ipv4` or `-ipv6`"
                );
                (mask.saturating_sub(MOST_NODE_BITS), mask.min(bits - FEWEST_POD_BITS), note)
            } else {
                continue;
            };
            if !(shortest..=longest).contains(&range.prefix_len()) {
                let size = if range.prefix_len() < shortest { "large" } else { "small" };
                let message = format!("the range {range} is too {size} for kubeadm");
                let error = Diagnostic::error(Code::INVALID_VALUE, supplied.span, message);
                cx.report(error.help(format!("use /{shortest} to /{longest}{note}")));
            }
        }
    }
}

/// The prefix length of each node's share of `range`, unless it is not known yet.
fn node_mask(config: &Config, range: IpNet) -> Option<u8> {
    let (family, usual) = if range.addr().is_ipv4() { ("-ipv4", 24) } else { ("-ipv6", 64) };
    let arguments = config.cluster.at("controllerManager.extraArgs").map_or(&[][..], Node::items);
    // kubeadm's check passes over the argument that names no family.
    let name = format!("node-cidr-mask-size{family}");
    let supplied = arguments.iter().rfind(|argument| argument.text_at("name") == Some(&name));
    supplied.map_or(Some(usual), |argument| argument.text_at("value")?.parse().ok())
}

fn pki(config: &Config, spec: &Spec, kubernetes: &Kubernetes, cx: &mut Context) {
    let certificate = config.pki_path(CA.public);
    let has_pki = config.has_secrets()
        || config.join.at("controlPlane.certificateKey").is_some()
        || spec.files.iter().any(|file| *file.path.0 == certificate)
        || may_fetch_pki(spec, config.pki_folder());
    if !has_pki {
        let span = kubernetes.roles.first().map_or(Span::NONE, |role| role.span);
        let message = "nothing gives this control plane the cluster's certificates";
        cx.report(
            Diagnostic::warning(Code::MISSING_PKI, span.or(kubernetes.span), message)
                .help("add `secrets` or `certificateKey`, unless a step fetches the certificates"),
        );
    }
}

/// Whether something that runs before kubeadm names the certificates, or runs a file of the spec.
pub(super) fn may_fetch_pki(spec: &Spec, folder: &str) -> bool {
    let of_steps = super::steps_before_kubeadm(spec).flat_map(|Step(keys, ..)| {
        let awaited = keys.wait_for.iter().flat_map(|wait| &wait.path).map(|path| &path.0);
        keys.run.iter().map(|command| &command.0).chain(awaited)
    });
    let mut texts = of_steps
        .chain(spec.boot_commands.iter().map(|command| &command.0))
        .chain(spec.units.iter().flat_map(|unit| &unit.content))
        .chain(spec.additional_user_data.iter().flat_map(|part| &part.content));
    let is_program = |file: &&File| file.permissions.is_some_and(|mode| mode.0 & 0o100 != 0);
    let programs = spec.files.iter().filter(is_program).map(|file| path::name(&file.path.0));
    let signs: Vec<_> = programs.chain([folder, "pki"]).collect();
    texts.any(|text| {
        let names_parent = |word: &str| word.trim_end_matches('/') == "/etc/kubernetes";
        signs.iter().any(|sign| text.contains(sign)) || text.split_whitespace().any(names_parent)
    })
}
