//! The versions of kubeadm's configuration API, and how a block is written in each.

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::model::spec::{Kubernetes, Spec};
use crate::model::target::Version;
use crate::syntax::schema::{FromYaml, Text};
use crate::syntax::yaml::{Node, Value};

const V1BETA3: &str = "kubeadm.k8s.io/v1beta3";
const V1BETA4: &str = "kubeadm.k8s.io/v1beta4";
const KUBELET_API: &str = "kubelet.config.k8s.io/v1beta1";
const FIRST_WITH_V1BETA3: Version = Version::series(1, 22);
pub(crate) const FIRST_WITH_V1BETA4: Version = Version::series(1, 31);
pub(crate) const FIRST_WITHOUT_V1BETA3: Version = Version::series(1, 37);

pub(super) const DISCOVERY_TIMEOUT: &str = "timeouts.discovery";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Cluster,
    Init,
    Join,
    Kubelet,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Cluster, Self::Init, Self::Join, Self::Kubelet];

    pub fn name(self) -> &'static str {
        match self {
            Self::Cluster => "ClusterConfiguration",
            Self::Init => "InitConfiguration",
            Self::Join => "JoinConfiguration",
            Self::Kubelet => "KubeletConfiguration",
        }
    }

    /// The spec's key for it.
    pub fn key(self) -> String {
        let (first, rest) = self.name().split_at(1);
        first.to_ascii_lowercase() + rest
    }

    /// The spec's block, unless it is missing or empty.
    pub fn supplied(self, spec: &Spec) -> Option<&Node> {
        let block = match self {
            Self::Cluster => &spec.cluster_configuration,
            Self::Init => &spec.init_configuration,
            Self::Join => &spec.join_configuration,
            Self::Kubelet => &spec.kubelet_configuration,
        };
        block.as_ref().filter(|block| !block.as_map().is_some_and(<[_]>::is_empty))
    }

    /// The API versions that `version` reads it in, the best first.
    fn api_versions(self, version: Option<Version>) -> &'static [&'static str] {
        match version {
            _ if self == Self::Kubelet => &[KUBELET_API],
            Some(version) if version < FIRST_WITH_V1BETA4 => &[V1BETA3],
            Some(version) if version >= FIRST_WITHOUT_V1BETA3 => &[V1BETA4],
            _ => &[V1BETA4, V1BETA3],
        }
    }
}

/// The Kubernetes version, which decides the API.
pub(super) fn version(spec: &Spec, kubernetes: &Kubernetes, cx: &mut Context) -> Option<Version> {
    let in_block = spec.cluster_configuration.as_ref().and_then(|it| it.get("kubernetesVersion"));
    // The installation snippets read only `kubernetes.version`, so with `install` it is required.
    let in_block = in_block.filter(|_| !kubernetes.install.is_some_and(|install| *install));
    let version = match (kubernetes.version, in_block) {
        (Some(version), _) => version,
        (None, Some(node)) => node.span.with(Version::read(node, cx)?),
        (None, None) if kubernetes.damaged => return None,
        (None, None) => {
            let message = "`kubernetes.version` is missing";
            let error = Diagnostic::error(Code::MISSING_KEY, kubernetes.span, message)
                .note("it decides which configuration API the node's kubeadm reads");
            return cx.fail(error.help("add it as in `version: 1.34.3`, or pass `--kubernetes`"));
        }
    };
    if *version < FIRST_WITH_V1BETA3 || version.major != 1 {
        let message = format!("ucc cannot configure kubeadm {version}");
        let help = format!(
            "use Kubernetes {FIRST_WITH_V1BETA3} or a later 1.x, or a catalog entry with a script"
        );
        return cx.fail(Diagnostic::error(Code::KUBEADM_VERSION, version.span, message).help(help));
    }
    Some(*version)
}

/// Takes `apiVersion` and `kind` out of a block that was pasted from kubeadm's own file.
pub(super) fn remove_type_meta(
    block: &mut Node,
    kind: Kind,
    version: Option<Version>,
    cx: &mut Context,
) {
    let mut text = |key| block.remove(key).and_then(|node| Text::read(&node, cx));
    let (api, named) = (text("apiVersion"), text("kind"));
    let known = kind.api_versions(version);
    if let Some(api) = api.filter(|api| !known.contains(&api.as_str())) {
        let reader = version.map_or("kubeadm".into(), |version| format!("Kubernetes {version}"));
        let message = format!("{reader} does not read a {} of `{api}`", kind.name());
        let help = format!("remove `apiVersion`: ucc writes `{}`, and converts", known[0]);
        cx.report(Diagnostic::error(Code::KUBEADM_VERSION, api.span, message).help(help));
    }
    if let Some(named) = named.filter(|named| **named != kind.name()) {
        let message = format!("`{}` holds a `{named}`", kind.key());
        let help = format!("remove `kind`, or write `{}`", kind.name());
        cx.report(Diagnostic::error(Code::INVALID_VALUE, named.span, message).help(help));
    }
}

/// The document of `kind`, as `version` reads it.
pub(super) fn document(block: &Node, kind: Kind, version: Version, cx: &mut Context) -> Node {
    let mut block = block.clone();
    if version < FIRST_WITH_V1BETA4 {
        let timeouts = block.remove("timeouts");
        let left = timeouts.iter().flat_map(Node::entries).filter(|it| !it.value.is_invalid());
        left.for_each(|it| cx.report(too_new(&it.key, FIRST_WITH_V1BETA4, version)));
        arguments_as_maps(&mut block, version, cx);
    }
    let head = [("apiVersion", kind.api_versions(Some(version))[0]), ("kind", kind.name())];
    let head = head.map(|(key, text)| (key, Node::text(text, block.span)));
    let body = block.entries().iter().map(|entry| (entry.key.as_str(), entry.value.clone()));
    Node::map(head.into_iter().chain(body), block.span)
}

fn arguments_as_maps(node: &mut Node, version: Version, cx: &mut Context) {
    let Value::Map(entries) = &mut node.value else { return };
    for entry in entries {
        if !matches!(entry.key.as_str(), "extraArgs" | "kubeletExtraArgs") {
            arguments_as_maps(&mut entry.value, version, cx);
            continue;
        }
        let mut map = Node::empty_map(entry.value.span);
        for argument in entry.value.items() {
            let (Some(name), Some(value)) = (argument.text_at("name"), argument.get("value"))
            else {
                continue;
            };
            if let Some(first) = map.get(name) {
                let message = format!("kubeadm {version} cannot pass `{name}` twice");
                cx.report(
                    Diagnostic::error(Code::KUBEADM_VERSION, argument.span, message)
                        .related(first.span, "its first value")
                        .help(format!("keep one, or use Kubernetes {FIRST_WITH_V1BETA4} or later")),
                );
            }
            map.set(name, value.clone());
        }
        entry.value = map;
    }
}

pub(super) fn too_new(key: &Text, since: Version, version: Version) -> Diagnostic {
    let message = format!("`{key}` does not exist here in Kubernetes {version}");
    Diagnostic::error(Code::KUBEADM_VERSION, key.span, message)
        .help(format!("remove it, or use Kubernetes {since} or later"))
}
