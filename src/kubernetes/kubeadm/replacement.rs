//! Keeps a replacement for the first control plane from creating a second cluster.

use super::config::Config;
use super::{join, rules};
use crate::base::context::Context;
use crate::kubernetes::secrets::CA;
use crate::model::machine::File;
use crate::model::spec::{Kubernetes, Role, Spec};
use crate::model::target::Target;
use crate::syntax::shell;

/// Where `kubernetes.caCert` is written. In the PKI folder, kubeadm would take it for an external
/// CA.
const CERTIFICATE_PATH: &str = "/etc/ucc/cluster-ca.crt";

/// How an `init` node tells that its cluster exists, and what it does then.
pub(super) struct Guard {
    endpoint: String,
    /// The path of the CA's certificate.
    authority: String,
    /// That certificate, if nothing else writes it.
    pub file: Option<File>,
    /// Whether the node joins an existing cluster. If not, the step fails.
    pub rejoins: bool,
}

impl Guard {
    /// The guard of an `init` node whose endpoint and CA are known.
    pub fn of(
        config: &Config,
        spec: &Spec,
        kubernetes: &Kubernetes,
        target: &Target,
    ) -> Option<Self> {
        let endpoint = config.endpoint().filter(|_| config.role == Role::Init)?;
        let authority = format!("{}/{}", config.pki_folder(), CA.public);
        let mut guard = Self { endpoint, authority, file: None, rejoins: true };
        if config.secrets.is_some() {
            return Some(guard);
        }
        if target.revision == 1 {
            return None;
        }
        let is_written = config.store.is_some()
            || spec.files.iter().any(|file| *file.path.0 == config.pki_path(CA.public));
        match &config.ca_cert {
            _ if is_written => {}
            Some(text) => {
                guard.file = Some(File::new(CERTIFICATE_PATH, text.as_str()));
                guard.authority = CERTIFICATE_PATH.into();
            }
            None if rules::may_fetch_pki(spec, config.pki_folder()) => {}
            None => return None,
        }
        let mut trial = Context::default();
        join::complete(&mut config.clone(), kubernetes, &mut trial);
        Some(Self { rejoins: !trial.has_errors(), ..guard })
    }

    /// Bash that runs `join`, or fails, if a server with this cluster's CA answers. Any HTTP status
    /// counts. It tries several times, because a load balancer may still send some requests to the
    /// machine that this one replaces.
    pub fn bash(&self, join: &str) -> String {
        let authority = shell::quote(&self.authority);
        let url = shell::quote(&format!("https://{}/livez", self.endpoint));
        let action = match self.rejoins {
            true => format!("joining it\n{join}\nexit"),
            false => "replace this node with the role control-plane\nexit 1".to_owned(),
        };
        format!(
            "hash curl\n\
             for _ in 1 2 3 4 5; do\n\
             if curl -gso /dev/null -m 4 --noproxy '*' --cacert {authority} {url}; then\n\
             echo the cluster exists: {action}\n\
             fi\n\
             sleep 1\n\
             done"
        )
    }
}
