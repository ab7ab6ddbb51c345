//! Turns an entry's startup script into the installation step.

use super::lookup::Found;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::kubernetes::kubeadm::{self, Config};
use crate::model::options::Options;
use crate::model::spec::{Kubernetes, Spec};
use crate::syntax::schema::Text;
use crate::syntax::shell;

/// The variables that a script cannot do without, with the keys that give them.
const NEEDED: [(&str, &str); 3] =
    [("KUBELET_VERSION", "version"), ("MASTER", "endpoint"), ("TOKEN", "token")];

/// The script of `found`, preceded by the variables that kube-deploy sets for it.
pub(super) fn with_preamble(
    found: &Found,
    spec: &Spec,
    kubernetes: &Kubernetes,
    options: &Options,
    cx: &mut Context,
) -> Option<Text> {
    let script = found.script?;
    if script.starts_with("#!") && !shell::is_script(script) {
        let message = "a startup script runs in bash, and this one names another interpreter";
        let error = Diagnostic::error(Code::UNSUPPORTED_FEATURE, script.span, message);
        cx.report(error.help("write a shell script that starts that interpreter"));
    }
    let config = Config::for_script(spec, kubernetes, options, cx)?;

    let mut bash = String::new();
    for (name, value) in variables(found, kubernetes, &config) {
        let needed = NEEDED.iter().find(|(needed, _)| *needed == name);
        if let Some((_, key)) = needed.filter(|_| value.is_none() && relies_on(script, name))
            && !config.is_damaged()
        {
            let message = format!("the catalog's script reads `{name}`, which has no value");
            cx.report(
                Diagnostic::error(Code::MISSING_KEY, kubernetes.span.or(script.span), message)
                    .help(format!("add `kubernetes.{key}`")),
            );
        }
        bash += &format!("{name}={}\n", shell::quote(&value.unwrap_or_default()));
    }
    bash += "MACHINE=$HOSTNAME\n";
    for file in config.pki_files(kubernetes.span) {
        let text = shell::here_document(file.text().unwrap_or_default().trim_end());
        bash +=
            &format!("install -Dm{:o} /dev/stdin {} {text}", *file.mode, shell::quote(&file.path));
    }
    // The script was written to run on its own, so it does not expect the runner's `set -e`.
    Some(script.span.with(format!("{bash}set +e\n{}", script.trim_end_matches('\n'))))
}

fn variables(
    found: &Found,
    kubernetes: &Kubernetes,
    config: &Config,
) -> [(&'static str, Option<String>); 11] {
    let asked = kubernetes.version.map(|version| *version);
    // Of `1.34` and `1.34.3`, the one with a patch number wins.
    let kubelet = asked.max(found.parameters.version());
    let own = found.parameters.versions.as_ref().and_then(|versions| versions.control_plane);
    let control_plane = own.filter(|version| version.patch.is_some()).or(kubelet);
    let endpoint = config.endpoint();
    let port = endpoint.as_deref().and_then(kubeadm::split_endpoint).map(|(_, port)| port);
    [
        ("KUBELET_VERSION", kubelet.map(|version| version.to_string())),
        ("VERSION", kubelet.map(|version| format!("v{version}"))),
        ("CONTROL_PLANE_VERSION", control_plane.map(|version| version.to_string())),
        ("MASTER", endpoint),
        ("PORT", Some(port.unwrap_or(kubeadm::API_PORT).to_string())),
        ("TOKEN", config.token()),
        ("CA_CERT_HASH", config.ca_hashes().first().map(|hash| (*hash).to_owned())),
        ("CLUSTER_NAME", config.cluster_name().map(str::to_owned)),
        ("CLUSTER_DNS_DOMAIN", Some(config.dns_domain().to_owned())),
        ("POD_CIDR", config.pod_subnet().map(str::to_owned)),
        ("SERVICE_CIDR", Some(config.service_subnet().to_owned())),
    ]
}

/// Whether `script` reads the variable `name` without a default, and never sets it.
fn relies_on(script: &str, name: &str) -> bool {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let uses =
        script.match_indices(name).map(|(at, _)| (&script[..at], &script[at + name.len()..]));
    let (mut reads, mut sets) = (false, false);
    for (before, after) in uses.filter(|(a, b)| !a.ends_with(is_name) && !b.starts_with(is_name)) {
        reads |= before.ends_with('$') || before.ends_with("${") && after.starts_with('}');
        sets |= after.starts_with('=') && !before.ends_with(['$', '{']);
    }
    reads && !sets
}
