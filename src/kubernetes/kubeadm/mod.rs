//! Lowers the `kubernetes` block and kubeadm's own blocks to files and steps.
//!
//! Each block is checked and brought into the shape of v1beta4 (`fields`, `api`), merged with the
//! keys of `kubernetes` (`config`), checked as a whole (`rules`), and written in the API version
//! that the node's kubeadm reads.

mod api;
mod config;
mod edits;
mod fields;
mod images;
mod join;
mod labels;
mod ranges;
mod registration;
mod replacement;
mod role;
mod rules;
mod schema;
mod steps;
mod stored;
mod upgrades;
mod values;

pub(crate) use api::{FIRST_WITH_V1BETA4, FIRST_WITHOUT_V1BETA3};
pub(crate) use config::Config;
pub(crate) use fields::check_exactly;
pub(crate) use role::{role_set, roles};
pub(crate) use schema::block_schemas;
pub(crate) use values::{API_PORT, split_endpoint, versions_agree};

use self::api::Kind;
use self::replacement::Guard;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::model::machine::{File, Purpose, Step};
use crate::model::options::Options;
use crate::model::spec::{self, Kubernetes, Role, Spec};
use crate::model::target::{Target, Version};
use crate::syntax::yaml::emit::{self, Layout};
use crate::syntax::yaml::{Node, typed};

const CONFIG_PATH: &str = "/etc/kubeadm.yml";
const PATCH_FOLDER: &str = "/etc/kubernetes/patches";
const PRIVATE_MODE: u32 = 0o600;

/// What makes the machine a node.
#[derive(Clone, Debug, Default)]
pub(crate) struct Bootstrap {
    pub files: Vec<File>,
    /// Fetches the token and the keys from `kubernetes.store`.
    pub secrets: Option<Step>,
    /// They run between the pre- and the post-kubeadm commands.
    pub steps: Vec<Step>,
    /// Pulls the node's images, once containerd runs and kubeadm is there.
    pub images: Option<Step>,
    /// The API server's host, the cluster's ranges and its domains, which no proxy can reach.
    pub no_proxy: Vec<String>,
}

/// Empty for a spec without a `kubernetes` block.
pub(crate) fn bootstrap(
    spec: &Spec,
    target: &Target,
    options: &Options,
    cx: &mut Context,
) -> Bootstrap {
    let Some(kubernetes) = &spec.kubernetes else {
        rules::check_blocks_without_node(spec, cx);
        return Bootstrap::default();
    };
    rules::check_repository_is_used(spec, kubernetes, cx);
    node(spec, kubernetes, target, options, cx).unwrap_or_default()
}

/// The bootstrap when a catalog's script runs kubeadm: only the proxy's exceptions.
pub(crate) fn bootstrap_for_script(spec: &Spec, options: &Options, cx: &mut Context) -> Bootstrap {
    let config = spec.kubernetes.as_ref().and_then(|kubernetes| {
        rules::check_repository_is_used(spec, kubernetes, cx);
        Config::read(spec, kubernetes, None, options, cx)
    });
    Bootstrap {
        no_proxy: config.iter().flat_map(Config::no_proxy).collect(),
        ..Bootstrap::default()
    }
}

impl Config {
    /// The values for a catalog's script, which configures kubeadm itself.
    pub fn for_script(
        spec: &Spec,
        kubernetes: &Kubernetes,
        options: &Options,
        cx: &mut Context,
    ) -> Option<Self> {
        let config = Self::read(spec, kubernetes, None, options, cx)?;
        rules::check_for_script(&config, spec, cx);
        Some(config)
    }
}

fn node(
    spec: &Spec,
    kubernetes: &Kubernetes,
    target: &Target,
    options: &Options,
    cx: &mut Context,
) -> Option<Bootstrap> {
    let version = api::version(spec, kubernetes, cx);
    let mut config = Config::read(spec, kubernetes, version, options, cx)?;
    let (role, span) = (config.role, kubernetes.span);
    let guard = Guard::of(&config, spec, kubernetes, target);
    let may_rejoin = guard.as_ref().is_some_and(|guard| guard.rejoins);
    let joins = role != Role::Init || may_rejoin;
    if joins {
        join::complete(&mut config, kubernetes, cx);
    }
    rules::check(&config, spec, kubernetes, joins, cx);
    let version = version?;
    upgrades::check(&config, kubernetes, version, cx);

    let path = kubernetes.config_path.clone().map_or(span.with(CONFIG_PATH.into()), |path| path.0);
    let jinja = spec.jinja.is_some_and(|jinja| *jinja);
    registration::apply(&mut config, kubernetes, version, target.provider, jinja, cx);
    let mut files = config.pki_files(span);
    let mut configs = Vec::new();
    if role == Role::Init {
        config.set_cluster_version(version, kubernetes, cx);
        let has_kubelet = !config.kubelet.entries().is_empty();
        let kinds =
            [Kind::Cluster, Kind::Init].into_iter().chain(has_kubelet.then_some(Kind::Kubelet));
        configs.push((path.clone(), kinds.collect()));
    } else {
        files.extend(kubelet_patch(&mut config, version, jinja, cx));
    }
    // The join configuration gets its own file. In a shared one, `init` and `join` would each warn
    // about the other's documents.
    let join_path =
        if may_rejoin { path.clone().map(|path| rejoin_path(&path)) } else { path.clone() };
    configs.extend(joins.then(|| (join_path.clone(), vec![Kind::Join])));

    let images =
        images::pull(&config, spec).map(|text| Step::generated(Purpose::Images, span, text));
    let steps = steps::steps(&config, spec, kubernetes, &path, &join_path, guard.as_ref());
    files.extend(guard.and_then(|guard| guard.file));
    let no_proxy = config.no_proxy();
    config.downgrade_timeouts(version);
    for (path, kinds) in configs {
        let documents =
            kinds.into_iter().map(|kind| api::document(config.block(kind), kind, version, cx));
        let texts: Vec<_> = documents.map(|document| write(&document, jinja)).collect();
        files.push(File::new(path, texts.join("---\n")).with_mode(PRIVATE_MODE));
    }
    let secrets = stored::step(&config, &files);
    Some(Bootstrap { files, secrets, steps, images, no_proxy })
}

/// The spec's steps that run before kubeadm, including the members of parallel steps.
fn steps_before_kubeadm(spec: &Spec) -> impl Iterator<Item = &spec::Step> {
    let steps = spec.install_commands.iter().chain(&spec.pre_kubeadm_commands);
    steps.flat_map(|step| step.0.parallel.iter().flat_map(|members| &members.0).chain([step]))
}

/// `/etc/kubeadm-join.yml` for `/etc/kubeadm.yml`.
fn rejoin_path(path: &str) -> String {
    match path.rsplit_once('.').filter(|(_, extension)| !extension.contains('/')) {
        Some((stem, extension)) => format!("{stem}-join.{extension}"),
        None => format!("{path}-join"),
    }
}

fn write(document: &Node, jinja: bool) -> String {
    emit::document(&typed::to_json(document), Layout { jinja, inline_lists: true, ascii: false })
}

/// `kubeadm join` ignores a KubeletConfiguration and takes the cluster's, but it applies a patch.
fn kubelet_patch(
    config: &mut Config,
    version: Version,
    jinja: bool,
    cx: &mut Context,
) -> Option<File> {
    let span = config.kubelet.entries().first()?.key.span;
    if !version.is_at_least(1, 25) {
        let message = format!("kubeadm {version} cannot patch a joining node's kubelet");
        let help = "use Kubernetes 1.25 or later, or `nodeRegistration.kubeletExtraArgs`";
        return cx.fail(Diagnostic::error(Code::KUBEADM_VERSION, span, message).help(help));
    }
    config.join.fill("patches.directory", Node::text(PATCH_FOLDER, span));
    let folder = config.join.at("patches.directory")?.spanned()?;
    if folder.is_empty() || folder.contains("${") {
        let message = "`kubeletConfiguration` has no effect: kubeadm would not find its patch";
        cx.report(
            Diagnostic::warning(Code::UNUSED_KUBEADM_BLOCK, span, message)
                .related(folder.span, "the patch is written to this folder, exactly as it is typed")
                .help("remove `patches.directory`, or give an absolute path without variables"),
        );
    }
    if folder.split('/').any(|name| name == "..") {
        let message = format!("`{folder}` holds `..`, so the patch's path cannot be checked");
        let warning = Diagnostic::warning(Code::INVALID_PATH, folder.span, message);
        cx.report(warning.help("write the path that it leads to"));
    }
    let path = crate::base::path::tidy(&format!("{folder}/kubeletconfiguration-ucc.yaml"));
    Some(File::new(span.with(path), write(&config.kubelet, jinja)).with_mode(PRIVATE_MODE))
}
