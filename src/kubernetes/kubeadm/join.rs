//! Completes the JoinConfiguration.

use super::api::DISCOVERY_TIMEOUT;
use super::config::{
    Config, JOIN_ENDPOINT, JOIN_TOKEN, expect_common_hash, set_or_compare, set_or_compare_endpoint,
};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::model::spec::{Kubernetes, Role};
use crate::syntax::yaml::Node;

/// How long a node waits for its cluster. kubeadm's own five minutes would make start order matter.
const DEFAULT_DISCOVERY_TIMEOUT: &str = "30m";
const HASHES: &str = "discovery.bootstrapToken.caCertHashes";

pub(super) fn complete(config: &mut Config, kubernetes: &Kubernetes, cx: &mut Context) {
    if config.role == Role::Init {
        copy_init_settings(config);
    }
    match config.join.at("discovery.file").map(|file| file.span) {
        Some(file) => discover_by_file(config, kubernetes, file, cx),
        None => discover_by_token(config, kubernetes, cx),
    }
    config.join.fill(DISCOVERY_TIMEOUT, Node::text(DEFAULT_DISCOVERY_TIMEOUT, kubernetes.span));

    if config.role != Role::Worker {
        config.join.fill("controlPlane", Node::empty_map(kubernetes.span));
        // A rejoining `init` node has the PKI already. It needs no uploaded certificates, which
        // have expired by then.
        let key = config.keys.certificate_key.clone().filter(|_| config.role != Role::Init);
        if let Some(key) = key {
            set_or_compare(&mut config.join, "controlPlane.certificateKey", key, cx);
        }
    } else if let Some(entry) = config.join.entry("controlPlane").filter(|_| !kubernetes.damaged) {
        let message = "`controlPlane` would make this worker a control plane";
        let mut error = Diagnostic::error(Code::KUBEADM_CONFLICT, entry.key.span, message);
        if let Some(role) = kubernetes.roles.first().filter(|role| !role.span.is_none()) {
            error = error.related(role.span, "its role");
        }
        cx.report(error.help("remove it, or set `kubernetes.role: control-plane`"));
    }
}

/// An `init` node that finds its cluster running joins it, with the node settings of its
/// InitConfiguration.
fn copy_init_settings(config: &mut Config) {
    let shared = ["nodeRegistration", "patches"].map(|key| (key, key));
    let moved = [("localAPIEndpoint", "controlPlane.localAPIEndpoint")];
    for (from, to) in shared.into_iter().chain(moved) {
        if let Some(value) = config.init.get(from) {
            config.join.fill(to, value.clone());
        }
    }
}

fn discover_by_file(config: &mut Config, kubernetes: &Kubernetes, file: Span, cx: &mut Context) {
    let hash = kubernetes.ca_cert_hash.first().or(kubernetes.ca_cert.as_ref()).map(|it| it.span);
    if let Some(other) = config.join.at("discovery.bootstrapToken").map(|it| it.span).or(hash) {
        cx.report(
            Diagnostic::error(
                Code::KUBEADM_CONFLICT,
                file,
                "the cluster is discovered in two ways",
            )
            .related(other, "this is for discovery by token")
            .help("keep one: a discovery file names the API server and the CA itself"),
        );
    }
    set_token(config, "discovery.tlsBootstrapToken", cx);
}

fn discover_by_token(config: &mut Config, kubernetes: &Kubernetes, cx: &mut Context) {
    let elsewhere = || config.join.at(JOIN_ENDPOINT).or(config.cluster.get("controlPlaneEndpoint"));
    if let Some(endpoint) = config.keys.endpoint.as_ref().or_else(elsewhere).cloned() {
        set_or_compare_endpoint(&mut config.join, JOIN_ENDPOINT, &endpoint, cx);
    }
    set_token(config, JOIN_TOKEN, cx);
    let hashes = &config.keys.hashes;
    match config.join.at(HASHES).map_or(&[][..], Node::items) {
        [] if hashes.is_empty() => {}
        [] => config.join.put(HASHES, Node::list(hashes.clone(), kubernetes.span)),
        supplied => expect_common_hash(supplied, hashes, cx),
    }

    let has = |path| config.join.at(path).is_some_and(|value| !value.items().is_empty());
    let unverified = config.join.text_at("discovery.bootstrapToken.unsafeSkipCAVerification");
    let needs = [
        (has(JOIN_ENDPOINT), "endpoint", "add `endpoint: HOST:PORT`, or pass `--endpoint`"),
        (has(JOIN_TOKEN), "token", "add `token`, or name a folder from `ucc secrets` in `secrets`"),
        (
            has(HASHES) || unverified == Some("true"),
            "caCertHash",
            "add `caCertHash` or `caCert`, or name a folder from `ucc secrets` in `secrets`",
        ),
    ];
    for (_, key, help) in needs.into_iter().filter(|(is_met, ..)| !is_met && !config.damaged) {
        let message = format!("a joining node needs `kubernetes.{key}`");
        cx.report(Diagnostic::error(Code::MISSING_KEY, kubernetes.span, message).help(help));
    }
}

/// Sets the token at `path`. The one in the secrets folder expires, so one in the spec overrides it.
fn set_token(config: &mut Config, path: &str, cx: &mut Context) {
    if let Some(token) = config.keys.token.clone() {
        set_or_compare(&mut config.join, path, token, cx);
    } else if let Some(token) = config.secrets_token() {
        config.join.fill(path, token);
    }
}
