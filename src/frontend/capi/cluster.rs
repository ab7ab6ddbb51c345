//! What the other objects of a file say about the selected one.

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, quoted_list};
use crate::frontend::manifest::{Manifest, Object};
use crate::frontend::tree::{items, str_at, text};
use crate::model::target::Provider;
use crate::syntax::yaml::Node;

/// Where an object that makes machines has the spec of one.
const MACHINE_SPECS: [&str; 2] = ["spec.template.spec", "spec"];

const CONTROL_PLANE_LABEL: &str = "cluster.x-k8s.io/control-plane";
/// The prefixes of infrastructure kinds that differ from ucc's name for the provider.
const PROVIDERS: [(&str, &str); 4] = [
    ("Kubevirt", "kubevirt-secret"),
    ("Packet", "equinix"),
    ("DO", "digitalocean"),
    ("IBMVPC", "ibm"),
];

pub(super) struct Cluster<'a> {
    /// The selected object.
    pub object: &'a Object,
    /// It has the label of a control plane, or its Machine does.
    pub is_control_plane: bool,
    others: Vec<&'a Object>,
    /// The spec of the machines that `object` bootstraps, unless it is a control plane.
    machine: Option<&'a Node>,
    cluster: Option<&'a Object>,
}

impl<'a> Cluster<'a> {
    pub fn around(object: &'a Object, manifest: &'a Manifest) -> Self {
        let others: Vec<_> = manifest.visible_from(object).collect();
        let machine = (others.iter().flat_map(|other| MACHINE_SPECS.map(|path| other.at(path))))
            .flatten()
            .find(|spec| object.is_referenced_by(spec.at("bootstrap.configRef")));
        let name = machine.and_then(|spec| str_at(spec, "clusterName"));
        let name = name.or(object.label("cluster.x-k8s.io/cluster-name"));
        let clusters: Vec<_> = others.iter().copied().filter(|it| it.kind() == "Cluster").collect();
        let owner = clusters.iter().find(|cluster| {
            Some(cluster.name()) == name
                || object.is_referenced_by(cluster.at("spec.controlPlaneRef"))
        });
        let only = clusters.first().filter(|_| clusters.len() == 1 && name.is_none());
        let is_its_machine =
            |it: &&Object| object.is_referenced_by(it.at("spec.bootstrap.configRef"));
        let labelled = others.iter().copied().filter(is_its_machine).chain([object]);
        let mut labels = labelled.filter_map(|it| it.at("metadata.labels"));
        let is_control_plane = labels.any(|it| it.entry(CONTROL_PLANE_LABEL).is_some());
        Self { object, is_control_plane, others, machine, cluster: owner.or(only).copied() }
    }

    /// The object that the Cluster refers to under `key`.
    fn referred(&self, key: &str) -> Option<&'a Object> {
        let reference = self.cluster?.at("spec")?.get(key);
        self.others.iter().copied().find(|other| other.is_referenced_by(reference))
    }

    pub fn secret(&self, name: &str) -> Option<&'a Object> {
        self.others.iter().copied().find(|other| other.kind() == "Secret" && other.name() == name)
    }

    pub fn name(&self) -> Option<&'a Node> {
        self.cluster
            .and_then(|it| it.at("metadata.name"))
            .or_else(|| self.machine?.get("clusterName"))
    }

    /// The version of the object's own machines.
    pub fn own_version(&self) -> Option<&'a Node> {
        self.object.at("spec.version").or_else(|| self.machine?.get("version"))
    }

    pub fn version(&self) -> Option<&'a Node> {
        let of_topology = self.cluster?.at("spec.topology.version");
        of_topology.or_else(|| self.referred("controlPlaneRef")?.at("spec.version"))
    }

    /// The control plane's endpoint. The infrastructure provider copies it from its own object to
    /// the Cluster, so either may have it.
    pub fn endpoint(&self) -> Option<Node> {
        let of = |object: &Object| {
            let endpoint = object.at("spec.controlPlaneEndpoint")?;
            let host = str_at(endpoint, "host")?;
            let port = str_at(endpoint, "port").filter(|port| *port != "0").unwrap_or("6443");
            let is_bare_ipv6 = host.contains(':') && !host.starts_with('[');
            let host = if is_bare_ipv6 { format!("[{host}]") } else { host.to_owned() };
            text(format!("{host}:{port}"), endpoint.get("host")?.span)
        };
        let in_control_plane = || {
            let path = "spec.kubeadmConfigSpec.clusterConfiguration.controlPlaneEndpoint";
            let endpoint = self.referred("controlPlaneRef")?.at(path);
            endpoint.filter(|it| it.as_str() != Some("")).cloned()
        };
        let owners = [self.cluster, self.referred("infrastructureRef")];
        owners.into_iter().flatten().find_map(of).or_else(in_control_plane)
    }

    /// The ranges of `pods` or `services`, joined by commas as kubeadm expects.
    pub fn ranges(&self, of: &str) -> Option<Node> {
        let blocks = self.cluster?.at("spec.clusterNetwork")?.get(of)?.get("cidrBlocks")?;
        let ranges: Vec<_> = blocks.items().iter().filter_map(Node::as_str).collect();
        text(ranges.join(","), blocks.items().first()?.span)
    }

    pub fn dns_domain(&self) -> Option<Node> {
        self.cluster?.at("spec.clusterNetwork.serviceDomain").cloned()
    }

    /// Finds the first kind that names a provider, such as `AzureCluster`. Gives its prefix, and
    /// the provider as a spec names it.
    pub fn infrastructure(&self) -> Option<(&'a str, Node)> {
        let references = [
            self.cluster.and_then(|cluster| cluster.at("spec.infrastructureRef.kind")),
            self.machine.and_then(|machine| machine.at("infrastructureRef.kind")),
        ];
        let templates = self.others.iter().map(|other| other.at("kind"));
        references.into_iter().chain(templates).flatten().find_map(|kind| {
            let word = kind.as_str()?;
            let end = ["Managed", "Cluster", "Machine"].iter().find_map(|it| word.find(it))?;
            let word = &word[..end];
            let name = PROVIDERS.iter().find(|it| it.0 == word).map_or(word, |it| it.1);
            Some((word, text(&Provider::named(name)?.name, kind.span)?))
        })
    }

    /// A ClusterClass changes its templates with variables that only the controller has.
    pub fn warn_of_patches(&self, cx: &mut Context) {
        let touches_object = |patch: &&Node| {
            let mut kinds = items(patch, "definitions").map(|it| str_at(it, "selector.kind"));
            patch.get("external").is_some() || kinds.any(|kind| kind == Some(self.object.kind()))
        };
        let is_template = self.object.kind().ends_with("Template");
        for class in self.others.iter().filter(|it| it.kind() == "ClusterClass" && is_template) {
            let patches = items(&class.0, "spec.patches").filter(touches_object);
            let names: Vec<_> = patches.filter_map(|patch| patch.get("name")?.spanned()).collect();
            let Some(first) = names.first() else { continue };
            let message = format!("the patches of ClusterClass `{}` are not applied", class.name());
            cx.report(
                Diagnostic::warning(Code::PATCHES_NOT_APPLIED, first.span, message)
                    .note(format!(
                        "these may change a {}: {}",
                        self.object.kind(),
                        quoted_list(names.iter().map(|name| name.as_str()))
                    ))
                    .help("for the patched object, compile what `kubectl get -o yaml` prints"),
            );
        }
    }
}
