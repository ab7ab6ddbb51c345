//! `--offload`: a small stub that fetches the full payload, checks its hash, and applies it.

use serde_json::json;

use super::forms;
use crate::base::codec;
use crate::consumer::content_type;
use crate::emit::lower::runner::{LOG_PATH, STATUS_PATH};
use crate::emit::lower::{Spelling, ignition, script};
use crate::model::machine::Machine;
use crate::model::setup;
use crate::model::store::{Address, Program};
use crate::model::target::{Format, Target};
use crate::syntax::shell;
use crate::syntax::yaml::emit::{self, Layout};

/// The program that fetches the payload from a store. The payload may bring one of its own.
const STORE_PATH: &str = "/var/lib/ucc/payload-store";

/// What the user uploads: the Ignition config, or else the machine as a script.
pub(super) fn payload(machine: &Machine, target: &Target) -> String {
    match target.format {
        Format::Ignition => ignition::config(machine, target, Spelling::Readable),
        Format::CloudConfig | Format::Shell => script::script(machine, target),
    }
}

/// The user-data that stands in for `payload`.
pub(super) fn stub(payload: &[u8], url: &str, machine: &Machine, target: &Target) -> String {
    let hash = codec::sha256(payload);
    match target.format {
        Format::Ignition => ignition::replaced_by(
            json!({"source": url, "verification": {"hash": format!("sha256-{hash}")}}),
        ),
        Format::Shell => {
            forms::single_document(content_type::SCRIPT, fetch_script(url, &hash, machine), target)
        }
        Format::CloudConfig => {
            let config = json!({"runcmd": [["bash", "-c", fetch_script(url, &hash, machine)]]});
            let body = emit::document(&config, Layout { ascii: true, ..Layout::default() });
            forms::single_document(
                content_type::CLOUD_CONFIG,
                format!("#cloud-config\n{body}"),
                target,
            )
        }
    }
}

/// The stub's script. It keeps the payload, so that a stub which runs at every boot fetches it only
/// once. A wrong hash is retried like any other failure, since the upload may still be under way.
fn fetch_script(url: &str, hash: &str, machine: &Machine) -> String {
    let (prepare, fetch) = match Address::of_payload(url) {
        Some(address) => {
            let mut program = Program::default();
            program.read_from(&address);
            let text = program.text(&setup::proxy_exports(&machine.steps));
            let write = format!(
                "install -m700 /dev/stdin {STORE_PATH} {}",
                shell::here_document(text.trim_end())
            );
            (
                write,
                format!(
                    "UCC_STORE_WAIT=30 bash {STORE_PATH} get {} cat >$payload",
                    shell::quote(url)
                ),
            )
        }
        None => (
            String::new(),
            format!("curl -fgsSL --connect-timeout 30 -o $payload {}", shell::quote(url)),
        ),
    };
    format!(
        r#"#!/bin/bash
payload=/var/lib/ucc/payload
mkdir -p /var/lib/ucc
install -dm700 /var/log/ucc
{prepare}for pause in 0 1 2 4 8 15 30 last; do
sha256sum --status -c <<<"{hash}  $payload" 2>/dev/null && exec bash $payload
[ $pause = last ] && break
sleep $pause
(umask 077; {fetch}) 2>>{LOG_PATH}
done
rm -f $payload
echo 'failed offload 1' >{STATUS_PATH}
echo "$(date -u +%FT%TZ) failed offload 1: found no payload with the right SHA-256" | tee -a {LOG_PATH}
exit 1
"#
    )
}
