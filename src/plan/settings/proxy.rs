//! One proxy for the steps, the package manager, containerd, Docker and the kubelet.

use std::collections::BTreeSet;

use super::{file, step};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::url;
use crate::model::machine::{File, Purpose, Step, UNIT_FOLDER};
use crate::model::spec::{Proxy, Spec};
use crate::model::target::{Family, Target};
use crate::plan::{is_word, require};
use crate::syntax::shell;

const ALWAYS_DIRECT: [&str; 3] = ["localhost", "127.0.0.1", "::1"];
const PRIVATE_VARIABLES: &str = "/etc/ucc-proxy.env";

pub(super) fn proxy(
    spec: &Spec,
    target: &Target,
    cluster: &[String],
    files: &mut Vec<File>,
    cx: &mut Context,
) -> Option<Step> {
    let proxy = spec.proxy.as_ref().filter(|proxy| !proxy.damaged)?;
    let mut variables = Vec::new();
    for (scheme, address) in [("http", &proxy.http), ("https", &proxy.https)] {
        let Some(address) = address else { continue };
        let help = "write it as in `http://proxy.example:3128`, and percent-encode a password";
        // A URL parser ends the host at the first of these characters, even inside a password.
        let user =
            address.split_once("://").and_then(|it| it.1.rsplit_once('@')).unwrap_or_default().0;
        let is_whole = !user.contains(['/', '?', '#']);
        if let Some((_, password)) = user.split_once(':') {
            cx.secrets.add_computed(password, address.span);
        }
        require(url::is_http(address) && is_whole, address, "is not a proxy's URL", help, cx);
        variables.push((scheme, address.to_string()));
    }
    let Some((_, preferred)) = variables.last().cloned() else {
        let error = Diagnostic::error(Code::MISSING_KEY, proxy.span, "`proxy` names no proxy");
        return cx.fail(error.help("add `http`, `https` or both"));
    };
    // Only root may read a URL that has a password.
    let has_password = variables.iter().any(|(_, address)| address.contains('@'));
    let mode = if has_password { 0o600 } else { 0o644 };
    let mut add = |path: &str, text: String, append| {
        files.push(File { append, ..file(path, proxy.span, text).with_mode(mode) });
    };
    match target.os.family {
        Family::Debian => {
            let line =
                |(scheme, url): &(&str, String)| format!("Acquire::{scheme}::Proxy \"{url}\";\n");
            add("/etc/apt/apt.conf.d/90ucc-proxy", variables.iter().map(line).collect(), false);
        }
        Family::Rhel => add("/etc/dnf/dnf.conf", format!("proxy={preferred}\n"), true),
        Family::Flatcar | Family::FedoraCoreos => {}
    }

    variables.push(("no", exceptions(proxy, target, cluster, cx)));
    let (mut dropin, mut lines) = (String::from("[Service]\n"), Vec::new());
    let mut private = String::new();
    for (prefix, value) in &variables {
        let (lower, upper) =
            (format!("{prefix}_proxy"), format!("{}_PROXY", prefix.to_uppercase()));
        if value.contains('@') && *prefix != "no" && target.revision > 1 {
            // Any user can read a unit's `Environment=` with `systemctl show`.
            private += &format!("{upper}=\"{value}\"\n");
        } else {
            // In a unit, and only there, `%` starts a specifier.
            dropin += &format!("Environment=\"{upper}={}\"\n", value.replace('%', "%%"));
        }
        let value = shell::quote(value);
        lines.push(format!("export {lower}={value} {upper}={value}"));
    }
    if !private.is_empty() {
        dropin += &format!("EnvironmentFile={PRIVATE_VARIABLES}\n");
        add(PRIVATE_VARIABLES, private, false);
    }
    let dropin_of = |unit: &str| format!("{UNIT_FOLDER}/{unit}.service.d/ucc-proxy.conf");
    let docker = (target.revision > 1 && may_run_docker(spec)).then_some("docker");
    for unit in ["containerd", "kubelet"].into_iter().chain(docker) {
        add(&dropin_of(unit), dropin.clone(), false);
    }
    if spec.kubernetes.is_some() && target.revision > 1 {
        // The control plane and its kubelet call the node's own address, which only the node knows.
        lines.push(format!(
            "_own=$(ip -o address show scope global | sed -E 's,.* inet6? ([^ /]+).*,\\1,' | tr '\\n' ,)$(uname -n)\n\
             no_proxy+=,$_own NO_PROXY+=,$_own\n\
             printf '[Service]\\nEnvironment=NO_PROXY=%s\\n' \"$NO_PROXY\" >{}\n\
             systemctl daemon-reload",
            // This drop-in sorts after `ucc-proxy.conf`, and so overrides it.
            dropin_of("kubelet").replace(".conf", "_own.conf")
        ));
    }
    // An image may have started containerd before its drop-in existed.
    lines.push("systemctl try-restart containerd 2>/dev/null || true".to_owned());
    lines.extend(docker.map(|unit| format!("systemctl try-restart {unit} 2>/dev/null || true")));
    Some(step(Purpose::Proxy, proxy.span, lines))
}

/// A Kubernetes node is taken to run only containerd, unless its spec names Docker.
fn may_run_docker(spec: &Spec) -> bool {
    let mut names = spec.packages.iter().chain(spec.units.iter().map(|unit| &unit.name));
    spec.kubernetes.is_none() || names.any(|name| name.contains("docker") || name.contains("moby"))
}

fn exceptions(proxy: &Proxy, target: &Target, cluster: &[String], cx: &mut Context) -> String {
    let mut hosts = Vec::from(ALWAYS_DIRECT);
    hosts.extend(target.provider.metadata.iter().chain(cluster).map(String::as_str));
    for entry in &proxy.no_proxy {
        let listed: Vec<_> =
            entry.split(',').map(str::trim).filter(|host| !host.is_empty()).collect();
        let is_valid = listed.iter().all(|host| is_word(host, "._:/*@[]-"));
        require(
            is_valid,
            entry,
            "is not a host, domain or range",
            "write it as in `.example` or `10.0.0.0/8`",
            cx,
        );
        hosts.extend(listed);
    }
    let mut seen = BTreeSet::new();
    hosts.retain(|host| seen.insert(*host));
    hosts.join(",")
}
