//! Turns Cluster API's own types for kubeadm's configuration into kubeadm's.

use crate::base::context::Context;
use crate::base::source::Spanned;
use crate::frontend::tree::{self, items_mut, list, map, str_at, take, text};
use crate::syntax::yaml::{Node, emit, typed};

/// Cluster API counts in whole seconds or days, where kubeadm reads a duration.
const UNITS: [(&str, u64, &str); 2] = [("Seconds", 1, "s"), ("Days", 24, "h")];

/// The three blocks. One that the role does not read is absent.
#[derive(Default)]
pub(super) struct Blocks {
    pub cluster: Option<Node>,
    pub init: Option<Node>,
    pub join: Option<Node>,
}

/// The block `key` of `config`, in kubeadm's shape. An absent one is empty.
pub(super) fn convert(config: &Node, key: &str, cx: &mut Context) -> Node {
    let mut block = config.get(key).cloned().unwrap_or_else(|| map(config.span, []));
    block.remove("apiVersion");
    block.remove("kind");
    to_durations(&mut block, cx);
    for token in items_mut(&mut block, "bootstrapTokens") {
        to_durations(token, cx);
    }
    if let Some(timeouts) = block.get_mut("timeouts") {
        to_durations(timeouts, cx);
    }
    block
}

fn to_durations(node: &mut Node, cx: &mut Context) {
    let keys: Vec<String> = node.entries().iter().map(|entry| entry.key.to_string()).collect();
    for (key, (suffix, factor, unit)) in keys.iter().flat_map(|key| UNITS.map(|it| (key, it))) {
        let Some(name) = key.strip_suffix(suffix) else { continue };
        let count: Option<Spanned<u32>> = tree::read(node, key, cx);
        node.remove(key);
        if let Some(count) = count {
            let duration = format!("{}{unit}", u64::from(count.value) * factor);
            node.set(name, Node::text(duration, count.span));
        }
    }
}

/// Takes `discovery.file.kubeConfig` out of `join`, and gives the file that the controller writes
/// for it. Its server defaults to `endpoint`, and its certificate authority to `ca_cert`.
pub(super) fn discovery_file(
    join: &mut Node,
    endpoint: &Node,
    ca_cert: Option<&Node>,
) -> Option<Node> {
    let file = join.at_mut("discovery.file")?;
    let mut config = take(file, "kubeConfig")?;
    let span = config.span;
    let mut cluster = take(&mut config, "cluster").unwrap_or_else(|| map(span, []));
    let mut user = take(&mut config, "user").unwrap_or_else(|| map(span, []));
    if str_at(&cluster, "server").is_none() {
        cluster.set("server", text(format!("https://{}", endpoint.as_str()?), span)?);
    }
    if let Some(pem) = ca_cert.filter(|_| cluster.get("certificateAuthorityData").is_none()) {
        let data = crate::base::codec::base64(pem.as_str()?.as_bytes());
        cluster.set("certificateAuthorityData", text(data, span)?);
    }
    let renamed = [
        ("certificateAuthorityData", "certificate-authority-data"),
        ("insecureSkipTLSVerify", "insecure-skip-tls-verify"),
        ("tlsServerName", "tls-server-name"),
        ("proxyURL", "proxy-url"),
        ("authProvider", "auth-provider"),
    ];
    for (old, new) in renamed {
        for owner in [&mut cluster, &mut user] {
            if let Some(value) = owner.remove(old) {
                owner.set(new, value);
            }
        }
    }
    if let Some(exec) = user.get_mut("exec") {
        exec.fill("apiVersion", Node::text("client.authentication.k8s.io/v1", span));
        exec.set("interactiveMode", text("Never", span)?);
    }
    let default = || text("default", span);
    let named = |key, value| list(span, [map(span, [("name", default()), (key, Some(value))])]);
    let kubeconfig = map(
        span,
        [
            ("apiVersion", text("v1", span)),
            ("kind", text("Config", span)),
            ("clusters", named("cluster", cluster)),
            ("users", named("user", user)),
            (
                "contexts",
                named("context", map(span, [("cluster", default()), ("user", default())])),
            ),
            ("current-context", default()),
        ],
    );
    let content = emit::document(&typed::to_json(&kubeconfig), emit::Layout::default());
    let path = file.get("kubeConfigPath").cloned();
    Some(map(
        span,
        [("path", path), ("permissions", text("0640", span)), ("content", text(content, span))],
    ))
}
