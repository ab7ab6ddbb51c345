//! Checks for mistakes that `kubeadm config validate` accepts, and that fail later or have no
//! effect.

use super::api::Kind;
use super::config::Config;
use super::{fields, labels, ranges};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::path;
use crate::base::source::{Span, Spanned};
use crate::kubernetes::secrets::CA;
use crate::model::spec::{File, Kubernetes, Role, Spec, Step};
use crate::syntax::yaml::Node;

pub(super) fn check_repository_is_used(spec: &Spec, kubernetes: &Kubernetes, cx: &mut Context) {
    let mut names = spec.install_commands.iter().filter_map(|step| step.0.name.as_ref());
    let is_used = names.any(|name| **name == "install-kubernetes") || cx.has_errors();
    if let Some(url) = kubernetes.repository.as_ref().filter(|url| !url.is_empty() && !is_used) {
        let message = "`repository` has no effect: no snippet installs Kubernetes";
        let warning = Diagnostic::warning(Code::MISSING_KEY, url.span, message);
        cx.report(warning.help("add `install: true`, or remove it"));
    }
}

/// Without `kubernetes` nothing would read the blocks.
pub(super) fn check_blocks_without_node(spec: &Spec, cx: &mut Context) {
    if spec.damaged {
        return;
    }
    for kind in Kind::ALL {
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
    let is_init = config.role == Role::Init;
    for (kind, is_used) in [(Kind::Cluster, is_init), (Kind::Init, is_init), (Kind::Join, joins)] {
        let Some(block) = kind.supplied(spec) else { continue };
        if !is_used && !kubernetes.damaged && !may_serve_others(kind, block, spec, kubernetes, cx) {
            cx.report(unused(kind, block, config.role));
        }
        labels::check_arguments(config.block(kind), cx);
        check_phases(config.block(kind), kind, cx);
    }
    ranges::check_overlaps(config, cx);
    if is_init {
        ranges::check_sizes(config, cx);
    }
    if config.role == Role::ControlPlane && !config.damaged {
        check_pki(config, spec, kubernetes, cx);
    }
}

pub(super) fn check_for_script(config: &Config, spec: &Spec, cx: &mut Context) {
    let blocks = Kind::ALL.map(|kind| (kind.key(), kind.supplied(spec).map(start)));
    let keys = spec.kubernetes.iter().flat_map(|it| {
        [
            ("labels", it.labels.0.first().map(|(key, _)| key.span)),
            ("taints", it.taints.first().map(|taint| taint.key.span)),
            ("cloudProvider", it.cloud_provider.map(|setting| setting.span)),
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
    ranges::check_overlaps(config, cx);
}

/// The span of a block's first key. The block itself may have been merged from several files.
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

fn check_phases(block: &Node, kind: Kind, cx: &mut Context) {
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

fn check_pki(config: &Config, spec: &Spec, kubernetes: &Kubernetes, cx: &mut Context) {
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
    let hints: Vec<_> = programs.chain([folder, "pki"]).collect();
    texts.any(|text| {
        let names_parent = |word: &str| word.trim_end_matches('/') == "/etc/kubernetes";
        hints.iter().any(|hint| text.contains(hint)) || text.split_whitespace().any(names_parent)
    })
}
