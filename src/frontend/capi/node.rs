//! What Cluster API's controllers would supply: the role, the version, and the join credentials.

use super::Translation;
use super::blocks::{self, Blocks};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::source::Span;
use crate::frontend::tree::{self, map, take, text};
use crate::kubernetes::secrets::{ACCOUNTS, CA, ETCD_CA, PROXY_CA};
use crate::model::spec::Role;
use crate::model::target::{Format, Version};
use crate::syntax::schema::FromYaml;
use crate::syntax::yaml::Node;

const VERSION: &str = "KUBERNETES_VERSION";
const TOKEN: &str = "KUBEADM_TOKEN";
const CA_CERT_HASH: &str = "KUBEADM_CA_CERT_HASH";
const CERTIFICATE_KEY: &str = "KUBEADM_CERTIFICATE_KEY";
/// Variables that are read even if the template does not use them.
pub(super) const VARIABLES: [&str; 5] =
    [VERSION, TOKEN, CA_CERT_HASH, CERTIFICATE_KEY, super::go_template::API_KEY];

// Placeholders, with which a join fails safely: the name cannot resolve, and no key has the hash.
const NO_ENDPOINT: &str = "placeholder.invalid:6443";
const NO_TOKEN: &str = "000000.0000000000000000";
const NO_HASH: &str = "sha256:0000000000000000000000000000000000000000000000000000000000000000";

/// Cluster API's path under Ignition, which is also the default of a spec.
const IGNITION_CONFIG: &str = "/etc/kubeadm.yml";

/// The Secrets `CLUSTER-SUFFIX` that hold a control plane's key pairs, and the files of each.
const KEY_PAIRS: [(&str, &str, &str); 4] = [
    ("ca", CA.public, CA.private),
    ("etcd", ETCD_CA.public, ETCD_CA.private),
    ("proxy", PROXY_CA.public, PROXY_CA.private),
    ("sa", ACCOUNTS.public, ACCOUNTS.private),
];

/// The parts of the spec that make the machine a node.
pub(super) struct ClusterNode {
    pub role: Role,
    /// As in `v1.34.3`.
    pub version: String,
    pub kubernetes: Node,
    pub blocks: Blocks,
    pub files: Vec<Node>,
}

impl Translation<'_> {
    pub(super) fn node(&self, cx: &mut Context) -> Option<ClusterNode> {
        let span = self.cluster.object.span();
        let role = self.role(cx);
        let mut cluster = blocks::convert(self.config, "clusterConfiguration", cx);
        let version = self.version(&mut cluster, cx)?;
        let own_endpoint = take(&mut cluster, "controlPlaneEndpoint");
        let endpoint = own_endpoint.or_else(|| self.cluster.endpoint());
        let needs_keys = role != Role::Worker && self.options.secrets.is_none();
        let mut node = ClusterNode {
            role,
            version: format!("v{}", String::read(&version, cx)?.trim_start_matches('v')),
            kubernetes: map(span, [("version", Some(version)), ("role", text(role, span))]),
            blocks: Blocks::default(),
            files: if needs_keys { self.key_pairs(cx) } else { Vec::new() },
        };
        let mut settings = match role {
            Role::Init => self.init_settings(&mut node, cluster, endpoint, cx),
            _ => self.join_settings(&mut node, endpoint, cx),
        };
        settings.push(("configPath", self.config_path(role)));
        settings.push(("verbosity", self.config.get("verbosity").cloned()));
        for entry in map(span, settings).entries() {
            node.kubernetes.set(&entry.key, entry.value.clone());
        }
        Some(node)
    }

    /// Where kubeadm's configuration goes: Cluster API's path for the output format, or the one for
    /// the object's own format if the object mentions it.
    fn config_path(&self, role: Role) -> Option<Node> {
        let path = |format| match (format, role) {
            (Format::Ignition, _) => IGNITION_CONFIG,
            (_, Role::Init) => "/run/kubeadm/kubeadm.yaml",
            _ => "/run/kubeadm/kubeadm-join-config.yaml",
        };
        let own = path(self.written_for);
        let is_named = tree::find_text(self.config, &|text| text.contains(own)).is_some();
        let path = if is_named { own } else { path(self.format) };
        text(path, self.cluster.object.span()).filter(|_| path != IGNITION_CONFIG)
    }

    fn role(&self, cx: &mut Context) -> Role {
        let object = self.cluster.object;
        let asked = [Role::Init, Role::ControlPlane, Role::Worker];
        if let Some(role) = asked.into_iter().find(|role| self.options.role.contains(role)) {
            return role;
        }
        if object.kind().starts_with("KubeadmControlPlane") {
            return Role::Init;
        }
        let signs = ["clusterConfiguration", "initConfiguration", "joinConfiguration.controlPlane"];
        let has_values = |it: &Node| !it.entries().iter().all(|it| it.value.is_empty());
        let has_settings = signs.iter().filter_map(|path| self.config.at(path)).any(has_values);
        if self.cluster.is_control_plane {
            let has = |key: &str| self.config.get(key).is_some();
            let only_joins = has("joinConfiguration") && !has(signs[0]) && !has(signs[1]);
            return if only_joins { Role::ControlPlane } else { Role::Init };
        }
        if has_settings || self.config.at(signs[2]).is_some() {
            let message = "this is built as a worker, without its settings for a control plane";
            cx.report(
                Diagnostic::warning(Code::NOT_CARRIED_OVER, object.span(), message).help(
                    "pass `--role init` for the first control plane, or `--role control-plane`",
                ),
            );
        }
        Role::Worker
    }

    fn version(&self, cluster: &mut Node, cx: &mut Context) -> Option<Node> {
        // A label such as `ci/latest` names images, not the kubeadm that reads the configuration.
        let is_number = tree::str_at(cluster, "kubernetesVersion").and_then(Version::parse);
        let in_block = is_number.and_then(|_| take(cluster, "kubernetesVersion"));
        let found = (self.options.kubernetes.and_then(|version| text(version, Span::NONE)))
            .or(self.cluster.own_version().cloned())
            .or(in_block)
            .or(self.cluster.version().cloned())
            .or(self.values.node(VERSION));
        found.or_else(|| {
            let message = "nothing in the file gives this object's Kubernetes version";
            let error = Diagnostic::error(Code::MISSING_KEY, self.cluster.object.span(), message);
            cx.fail(error.help(format!("pass `--kubernetes VERSION`, or give `{VERSION}` a value")))
        })
    }

    fn supplied_endpoint(&self) -> Option<Node> {
        text(self.options.endpoint.as_ref()?, Span::NONE)
    }

    /// The first control plane needs no placeholder: kubeadm makes a token and keys of its own.
    fn init_settings(
        &self,
        node: &mut ClusterNode,
        mut block: Node,
        endpoint: Option<Node>,
        cx: &mut Context,
    ) -> Vec<(&'static str, Option<Node>)> {
        let endpoint = self.supplied_endpoint().or(endpoint);
        if endpoint.is_none() {
            let message = "the file gives no endpoint, so the cluster gets this node's own address";
            let span = self.cluster.object.span();
            let note = Diagnostic::new(Severity::Note, Code::STAND_IN, span, message);
            cx.report(note.help("pass `--endpoint HOST:PORT` if further control planes will join"));
        }
        let cluster = &self.cluster;
        let settings = vec![
            ("endpoint", endpoint),
            ("token", self.values.node(TOKEN)),
            ("certificateKey", self.values.node(CERTIFICATE_KEY)),
            ("clusterName", take(&mut block, "clusterName").or(cluster.name().cloned())),
            ("podSubnet", take(&mut block, "networking.podSubnet").or(cluster.ranges("pods"))),
            (
                "serviceSubnet",
                take(&mut block, "networking.serviceSubnet").or(cluster.ranges("services")),
            ),
            ("dnsDomain", take(&mut block, "networking.dnsDomain").or(cluster.dns_domain())),
        ];
        node.blocks.cluster = Some(block);
        node.blocks.init = Some(blocks::convert(self.config, "initConfiguration", cx));
        settings
    }

    fn join_settings(
        &self,
        node: &mut ClusterNode,
        endpoint: Option<Node>,
        cx: &mut Context,
    ) -> Vec<(&'static str, Option<Node>)> {
        let span = self.cluster.object.span();
        let mut join = blocks::convert(self.config, "joinConfiguration", cx);
        if node.role == Role::Worker {
            join.remove("controlPlane");
        }
        let mut own = |key: &str| {
            take(&mut join, &format!("discovery.bootstrapToken.{key}")).filter(|it| !it.is_empty())
        };
        let endpoint = self.supplied_endpoint().or(own("apiServerEndpoint")).or(endpoint);
        let token = self.values.node(TOKEN).or(own("token"));
        let hash = self.values.node(CA_CERT_HASH).or(own("caCertHashes"));
        let ca_cert = self.cluster_secret("ca", "tls.crt", cx);

        let mut missing = Vec::new();
        let mut or_placeholder =
            |value: Option<Node>, is_needed: bool, what: &'static str, by: &str| {
                value.or_else(|| {
                    missing.extend(is_needed.then_some(what));
                    text(by, span).filter(|_| is_needed)
                })
            };
        let by_token = join.at("discovery.file").is_none();
        let has_folder = self.options.secrets.is_some();
        let needs_server = join.at("discovery.file.kubeConfig").is_some()
            && join.at("discovery.file.kubeConfig.cluster.server").is_none();
        let endpoint = or_placeholder(endpoint, by_token || needs_server, "endpoint", NO_ENDPOINT);
        let token = or_placeholder(token, by_token && !has_folder, "token", NO_TOKEN);
        let needs_hash = by_token && !has_folder && ca_cert.is_none();
        let hash = or_placeholder(hash, needs_hash, "CA hash", NO_HASH);
        let key = self.values.node(CERTIFICATE_KEY).filter(|_| node.role == Role::ControlPlane);
        if !missing.is_empty() {
            cx.report(placeholder_warning(&missing, span));
        }

        let server = endpoint.clone().unwrap_or_else(|| Node::text("", span));
        node.files.extend(blocks::discovery_file(&mut join, &server, ca_cert.as_ref()));
        node.blocks.join = Some(join);
        let ca_cert = ca_cert.filter(|_| by_token && hash.is_none() && !has_folder);
        vec![
            ("endpoint", endpoint.filter(|_| by_token)),
            ("token", token),
            ("caCertHash", hash),
            ("caCert", ca_cert),
            ("certificateKey", key),
        ]
    }

    fn cluster_secret(&self, suffix: &str, key: &str, cx: &mut Context) -> Option<Node> {
        let cluster = self.cluster.name()?;
        let bytes = self.secret(&format!("{}-{suffix}", cluster.as_str()?), key, cx)?;
        text(String::from_utf8_lossy(&bytes), cluster.span)
    }

    /// The files for the key pairs that the user supplies as Secrets, which Cluster API allows.
    fn key_pairs(&self, cx: &mut Context) -> Vec<Node> {
        let halves = KEY_PAIRS.iter().flat_map(|(suffix, public, private)| {
            [(suffix, "tls.crt", public, "0640"), (suffix, "tls.key", private, "0600")]
        });
        let files = halves.filter_map(|(suffix, key, name, mode)| {
            let content = self.cluster_secret(suffix, key, cx)?;
            let span = content.span;
            let path = text(format!("/etc/kubernetes/pki/{name}"), span);
            let mode = text(mode, span);
            Some(map(span, [("path", path), ("permissions", mode), ("content", Some(content))]))
        });
        files.collect()
    }
}

fn placeholder_warning(missing: &[&str], span: Span) -> Diagnostic {
    let listed = match missing {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => missing.concat(),
    };
    let message = format!("this node cannot join: a placeholder stands in for the {listed}");
    let variables = [("token", TOKEN), ("CA hash", CA_CERT_HASH)];
    let variables = variables.iter().filter(|(what, _)| missing.contains(what));
    let sets: Vec<String> = variables.map(|(_, name)| format!("--set {name}=...")).collect();
    let options = [
        missing.contains(&"endpoint").then(|| "`--endpoint HOST:PORT`".to_owned()),
        (!sets.is_empty()).then(|| format!("`--secrets DIR` or `{}`", sets.join(" "))),
    ];
    let options: Vec<String> = options.into_iter().flatten().collect();
    Diagnostic::warning(Code::STAND_IN, span, message)
        .note("Cluster API's controllers supply these when they create a machine")
        .help(format!("pass {}", options.join(", and ")))
}
