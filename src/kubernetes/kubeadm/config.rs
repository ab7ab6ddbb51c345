//! Merges the keys of `kubernetes` with kubeadm's own blocks.

use super::api::{self, DISCOVERY_TIMEOUT, FIRST_WITH_V1BETA4, Kind};
use super::fields::Reader;
use super::{PRIVATE_MODE, role, values};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::kubernetes::secrets::{self, Secrets};
use crate::model::machine::{FILE_MODE, File};
use crate::model::options::Options;
use crate::model::spec::{Kubernetes, Role, Spec};
use crate::model::store::Address;
use crate::model::target::Version;
use crate::syntax::schema::Text;
use crate::syntax::yaml::Node;

const PKI_FOLDER: &str = "/etc/kubernetes/pki";
const SERVICE_SUBNET: &str = "10.96.0.0/12";
const DNS_DOMAIN: &str = "cluster.local";
const OLD_DISCOVERY_TIMEOUT: &str = "discovery.timeout";
const HEALTH_TIMEOUT: &str = "timeouts.controlPlaneComponentHealthCheck";
const OLD_HEALTH_TIMEOUT: &str = "apiServer.timeoutForControlPlane";

pub(super) const PODS: &str = "networking.podSubnet";
pub(super) const SERVICES: &str = "networking.serviceSubnet";
pub(super) const JOIN_ENDPOINT: &str = "discovery.bootstrapToken.apiServerEndpoint";
pub(super) const JOIN_TOKEN: &str = "discovery.bootstrapToken.token";
pub(super) const KUBELET_ARGUMENTS: &str = "nodeRegistration.kubeletExtraArgs";
pub(super) const TAINTS: &str = "nodeRegistration.taints";

/// All that the spec says about the node and its cluster, checked and in the shape of v1beta4.
#[derive(Clone, Debug)]
pub(crate) struct Config {
    pub(super) role: Role,
    pub(super) cluster: Node,
    pub(super) init: Node,
    pub(super) join: Node,
    pub(super) kubelet: Node,
    pub(super) secrets: Option<Secrets>,
    pub(super) store: Option<Address>,
    /// The text of `kubernetes.caCert`.
    pub(super) ca_cert: Option<String>,
    /// The keys of `kubernetes` whose field in kubeadm's blocks depends on how the node joins.
    pub(super) keys: Keys,
    /// An error was reported, so a missing value may only be mistyped and is not reported again.
    pub(super) damaged: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Keys {
    pub endpoint: Option<Node>,
    pub token: Option<Node>,
    pub certificate_key: Option<Node>,
    pub hashes: Vec<Node>,
}

impl Config {
    pub(super) fn read(
        spec: &Spec,
        kubernetes: &Kubernetes,
        version: Option<Version>,
        options: &Options,
        cx: &mut Context,
    ) -> Option<Self> {
        let errors = cx.errors();
        let roles = role::roles(kubernetes, cx);
        let role = *roles.last()?;
        let secrets = secrets::read(kubernetes, options, role != Role::Worker, cx);

        let mut reader = Reader::of(spec, version, cx);
        let [mut cluster, init, join, kubelet] = Kind::ALL.map(|kind| {
            let Some(mut block) = kind.supplied(spec).cloned() else {
                return Node::empty_map(kubernetes.span);
            };
            api::remove_type_meta(&mut block, kind, version, reader.cx);
            reader.block(&block, kind)
        });
        let mut read = |text: &Text, syntax| reader.scalar(&Node::text(&**text, text.span), syntax);
        let mut key = |text: &Option<Text>, syntax| text.as_ref().map(|text| read(text, syntax));
        let cluster_values = [
            ("clusterName", key(&kubernetes.cluster_name, "text")),
            (PODS, key(&kubernetes.pod_subnet, "ranges")),
            (SERVICES, key(&kubernetes.service_subnet, "ranges")),
            ("networking.dnsDomain", key(&kubernetes.dns_domain, "name")),
        ];
        let keys = Keys {
            endpoint: key(&kubernetes.endpoint, "endpoint"),
            token: key(&kubernetes.token, "token"),
            certificate_key: key(&kubernetes.certificate_key, "certificateKey"),
            hashes: kubernetes.ca_cert_hash.iter().map(|hash| read(hash, "hash")).collect(),
        };
        if let Some(endpoint) = &keys.endpoint {
            set_or_compare_endpoint(&mut cluster, "controlPlaneEndpoint", endpoint, cx);
        }
        for (path, value) in cluster_values {
            value.into_iter().for_each(|value| set_or_compare(&mut cluster, path, value, cx));
        }

        let store = kubernetes.store.clone();
        let ca_cert = kubernetes.ca_cert.as_ref().and_then(secrets::ca_cert_text);
        let mut config = Self {
            role,
            cluster,
            init,
            join,
            kubelet,
            secrets,
            store,
            ca_cert,
            keys,
            damaged: false,
        };
        config.upgrade_timeouts(cx);
        config.add_ca_hashes(kubernetes, cx);
        if role == Role::Init {
            config.add_init_secrets(kubernetes, cx);
        }
        if roles.len() > 1 {
            let block = if role == Role::Init { &mut config.init } else { &mut config.join };
            block.fill(TAINTS, Node::list([], kubernetes.span));
        }
        config.damaged = kubernetes.damaged || cx.errors() > errors;
        Some(config)
    }

    /// Moves the timeouts of v1beta3 to where v1beta4 has them.
    fn upgrade_timeouts(&mut self, cx: &mut Context) {
        if let Some(timeout) = self.cluster.take(OLD_HEALTH_TIMEOUT) {
            set_or_compare(&mut self.init, HEALTH_TIMEOUT, timeout, cx);
        }
        if let Some(timeout) = self.join.take(OLD_DISCOVERY_TIMEOUT) {
            set_or_compare(&mut self.join, DISCOVERY_TIMEOUT, timeout, cx);
        }
    }

    /// Moves them back, for a version that reads v1beta3.
    pub(super) fn downgrade_timeouts(&mut self, version: Version) {
        if version >= FIRST_WITH_V1BETA4 {
            return;
        }
        if let Some(timeout) = self.init.take(HEALTH_TIMEOUT) {
            self.cluster.put(OLD_HEALTH_TIMEOUT, timeout);
        }
        if let Some(timeout) = self.join.take(DISCOVERY_TIMEOUT) {
            self.join.put(OLD_DISCOVERY_TIMEOUT, timeout);
        }
    }

    pub fn is_damaged(&self) -> bool {
        self.damaged
    }

    pub(super) fn block(&self, kind: Kind) -> &Node {
        match kind {
            Kind::Cluster => &self.cluster,
            Kind::Init => &self.init,
            Kind::Join => &self.join,
            Kind::Kubelet => &self.kubelet,
        }
    }

    /// Adds the hashes of `caCert` and of the CA in the secrets folder. An explicit `caCertHash`
    /// must agree with them.
    fn add_ca_hashes(&mut self, kubernetes: &Kubernetes, cx: &mut Context) {
        let from_folder = self.secrets.as_ref().map(|secrets| secrets.ca_hashes.clone());
        let from_spec =
            kubernetes.ca_cert.as_ref().and_then(|pem| secrets::ca_cert_hashes(pem, cx));
        for hashes in [from_spec, from_folder].into_iter().flatten() {
            let nodes: Vec<_> = hashes.iter().map(|hash| Node::text(hash, hashes.span)).collect();
            match self.keys.hashes.is_empty() {
                true => self.keys.hashes = nodes,
                false => expect_common_hash(&self.keys.hashes, &nodes, cx),
            }
        }
    }

    /// Gives `kubeadm init` the token and the certificate key.
    fn add_init_secrets(&mut self, kubernetes: &Kubernetes, cx: &mut Context) {
        if let Some(key) = self.keys.certificate_key.clone() {
            set_or_compare(&mut self.init, "certificateKey", key, cx);
        }
        let token = self.keys.token.clone().or_else(|| self.secrets_token());
        if token.is_none() && kubernetes.token_ttl.is_none() {
            return;
        }
        let mut tokens = self.init.get("bootstrapTokens").map_or(&[][..], Node::items).to_vec();
        let wanted = token.as_ref().and_then(Node::as_str);
        let is_wanted = |entry: &Node| wanted.is_none() || entry.text_at("token") == wanted;
        let lacks_token = |entry: &Node| entry.get("token").is_none();
        let index =
            tokens.iter().position(is_wanted).or_else(|| tokens.iter().position(lacks_token));
        let index = index.unwrap_or_else(|| {
            tokens.push(Node::empty_map(kubernetes.span));
            tokens.len() - 1
        });
        token.into_iter().for_each(|token| tokens[index].set("token", token));
        if let Some(ttl) = kubernetes.token_ttl {
            let supplied = tokens[index].text_at("ttl").and_then(values::seconds);
            if supplied != Some(ttl.0.into()) {
                set_or_compare(
                    &mut tokens[index],
                    "ttl",
                    Node::text(format!("{}s", ttl.0), ttl.span),
                    cx,
                );
            }
        }
        self.init.set("bootstrapTokens", Node::list(tokens, kubernetes.span));
    }

    /// Sets `kubernetesVersion`. Without it, kubeadm would ask the internet for one.
    pub(super) fn set_cluster_version(
        &mut self,
        version: Version,
        kubernetes: &Kubernetes,
        cx: &mut Context,
    ) {
        const KEY: &str = "kubernetesVersion";
        let span = kubernetes.version.map_or(kubernetes.span, |version| version.span);
        // A label such as `ci/latest`, or a suffix such as `-rc.1`, goes to kubeadm as typed.
        if let Some(supplied) = self.cluster.get(KEY) {
            match supplied.as_str().and_then(Version::parse) {
                Some(other) if !values::versions_agree(version, other) => {
                    return cx.report(conflict(
                        KEY,
                        supplied,
                        &Node::text(version.to_string(), span),
                    ));
                }
                Some(Version { patch: None, .. }) => {}
                _ => return,
            }
        }
        let text = format!("v{}", Version { patch: version.patch.or(Some(0)), ..version });
        self.cluster.set(KEY, Node::text(text, span));
    }

    /// The token in the secrets folder, or the placeholder for the token in the store.
    pub(super) fn secrets_token(&self) -> Option<Node> {
        if let Some(store) = &self.store {
            return Some(Node::text(secrets::STORED_TOKEN, store.span()));
        }
        let token = self.secrets.as_ref()?.token.as_ref()?;
        Some(Node::text(&**token, token.span))
    }

    /// Whether a secrets folder or a store supplies the token, and for a control plane the PKI.
    pub(super) fn has_secrets(&self) -> bool {
        self.secrets.is_some() || self.store.is_some()
    }

    /// The PKI files that are in the user-data. With a store that is only the CA's certificate,
    /// against which the node checks the fetched key.
    pub(super) fn pki(&self) -> Vec<(&'static str, String)> {
        let from_spec =
            self.ca_cert.clone().filter(|_| self.store.is_some() && self.role != Role::Worker);
        match &self.secrets {
            Some(secrets) => secrets.pki.clone(),
            None => Vec::from_iter(from_spec.map(|text| (secrets::CA.public, text))),
        }
    }

    /// Where the file `name` of the PKI is on the node.
    pub(super) fn pki_path(&self, name: &str) -> String {
        crate::base::path::tidy(&format!("{}/{name}", self.pki_folder()))
    }

    /// The token that the node creates or joins with.
    pub fn token(&self) -> Option<String> {
        let created = || self.init.get("bootstrapTokens")?.items().first()?.get("token");
        let supplied = self.keys.token.as_ref().or(self.join.at(JOIN_TOKEN)).or_else(created);
        Some(supplied.cloned().or_else(|| self.secrets_token())?.as_str()?.to_owned())
    }

    /// The API server, as `host:port`.
    pub fn endpoint(&self) -> Option<String> {
        let endpoint = self.join.at(JOIN_ENDPOINT).or(self.cluster.get("controlPlaneEndpoint"));
        endpoint?.as_str().map(values::with_port)
    }

    pub fn ca_hashes(&self) -> Vec<&str> {
        self.keys.hashes.iter().filter_map(Node::as_str).collect()
    }

    pub fn cluster_name(&self) -> Option<&str> {
        self.cluster.text_at("clusterName")
    }

    pub fn pod_subnet(&self) -> Option<&str> {
        self.cluster.text_at(PODS)
    }

    pub fn service_subnet(&self) -> &str {
        self.cluster.text_at(SERVICES).unwrap_or(SERVICE_SUBNET)
    }

    pub fn dns_domain(&self) -> &str {
        self.cluster.text_at("networking.dnsDomain").unwrap_or(DNS_DOMAIN)
    }

    pub(super) fn pki_folder(&self) -> &str {
        let supplied = self.cluster.text_at("certificatesDir");
        supplied.filter(|folder| folder.starts_with('/')).unwrap_or(PKI_FOLDER)
    }

    /// The key pairs of a control plane that has a secrets folder.
    pub fn pki_files(&self, span: Span) -> Vec<File> {
        let file = |(name, text): &(&str, String)| {
            let mode = if name.ends_with(".key") { PRIVATE_MODE } else { FILE_MODE };
            File::new(span.with(self.pki_path(name)), text.as_str()).with_mode(mode)
        };
        self.pki().iter().map(file).collect()
    }

    pub(super) fn no_proxy(&self) -> Vec<String> {
        let endpoint = self.endpoint();
        let host = endpoint.as_deref().and_then(values::split_endpoint).map(|(host, _)| host);
        let ranges = self.pod_subnet().into_iter().chain([self.service_subnet()]);
        let direct = host.into_iter().chain(ranges.flat_map(|ranges| ranges.split(',')));
        let domains = [".svc".to_owned(), format!(".{}", self.dns_domain())];
        direct.map(str::to_owned).chain(domains).collect()
    }
}

/// Sets the scalar at `path`, or reports a conflict if it has another value already.
pub(super) fn set_or_compare(block: &mut Node, path: &str, value: Node, cx: &mut Context) {
    match block.at(path) {
        None => block.put(path, value),
        Some(supplied) if supplied.is_invalid() || value.is_invalid() => {}
        Some(supplied) if supplied.as_str() == value.as_str() => {}
        Some(supplied) => cx.report(conflict(path, supplied, &value)),
    }
}

/// Like [`set_or_compare`], where `api` and `api:6443` are the same.
pub(super) fn set_or_compare_endpoint(
    block: &mut Node,
    path: &str,
    endpoint: &Node,
    cx: &mut Context,
) {
    let full = |node: &Node| match node.as_str() {
        Some(text) => Node::text(values::with_port(text), node.span),
        None => node.clone(),
    };
    if let Some(supplied) = block.at(path).map(full) {
        block.put(path, supplied);
    }
    set_or_compare(block, path, full(endpoint), cx);
}

fn conflict(path: &str, supplied: &Node, other: &Node) -> Diagnostic {
    let [one, another] = [supplied, other].map(|node| node.as_str().unwrap_or_default());
    let message = format!("`{path}` is both `{one}` and `{another}`");
    let error = Diagnostic::error(Code::KUBEADM_CONFLICT, supplied.span, message);
    match other.span.is_none() {
        true => error.note("the other value comes from an option"),
        false => error.related(other.span, "the other value"),
    }
    .help("say it in one place, or make the two agree")
}

/// Lists of hashes may differ while a CA is rotated, but they must share one.
pub(super) fn expect_common_hash(supplied: &[Node], others: &[Node], cx: &mut Context) {
    let agree = |hash: &Node| {
        others.iter().any(|it| it.is_invalid() || hash.is_invalid() || it.as_str() == hash.as_str())
    };
    if let ([first, ..], [other, ..], false) = (supplied, others, supplied.iter().any(agree)) {
        cx.report(conflict("caCertHashes", first, other));
    }
}
