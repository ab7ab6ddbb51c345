//! Time servers and trusted certificates.

use super::{file, step};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::model::machine::{File, Purpose, Step};
use crate::model::spec::Spec;
use crate::model::target::{Family, Target};
use crate::plan::{content, is_word, require};

/// Images of one system differ in their NTP client, so the step looks for the one that is there.
pub(super) fn ntp(
    spec: &Spec,
    target: &Target,
    files: &mut Vec<File>,
    cx: &mut Context,
) -> Option<Step> {
    let ntp = spec.ntp.as_ref().filter(|ntp| ntp.enabled != Some(false))?;
    let help = "give each host name or address as an entry of its own";
    let servers = ntp
        .servers
        .iter()
        .filter(|it| require(is_word(it, "._:-"), it, "is not a server", help, cx));
    let servers = servers.map(|server| server.as_str()).collect::<Vec<_>>().join(" ");

    let (chrony, config) = match target.os.family {
        Family::Debian => ("chrony", "/etc/chrony/chrony.conf"),
        _ => ("chronyd", "/etc/chrony.conf"),
    };
    let start = |unit: &str| format!("systemctl enable {unit}\nsystemctl restart {unit}");
    let mut lines = vec![format!("if [ -e {config} ] && hash chronyd 2>/dev/null; then")];
    if !servers.is_empty() {
        lines.push(format!("sed -i -E '/^(pool|server|sourcedir) /d' {config}"));
        lines.push(format!("printf 'server %s iburst\\n' {servers} >>{config}"));
        let text = format!("[Time]\nNTP={servers}\n");
        files.push(file("/etc/systemd/timesyncd.conf.d/ucc.conf", ntp.span, text));
    }
    lines.push(start(chrony));
    let others =
        Some(target.os.time_services.join(" ")).filter(|it| !it.is_empty() && target.revision > 1);
    match others {
        None => lines.push("else".into()),
        Some(others) if servers.is_empty() => {
            lines.push(format!("elif ! systemctl -q is-active {others}; then"))
        }
        Some(others) => lines.push(format!("else\nsystemctl mask --now {others}")),
    }
    lines.extend([start("systemd-timesyncd"), "fi".into()]);
    Some(step(Purpose::Ntp, ntp.span, lines))
}

pub(super) fn certificates(
    spec: &Spec,
    target: &Target,
    files: &mut Vec<File>,
    cx: &mut Context,
) -> Option<Step> {
    let span = spec.ca_certs.first()?.span;
    let (folder, extension, update) = match target.os.family {
        Family::Debian => ("/usr/local/share/ca-certificates", "crt", "update-ca-certificates"),
        Family::Flatcar => ("/etc/ssl/certs", "pem", "update-ca-certificates"),
        Family::Rhel | Family::FedoraCoreos => {
            ("/etc/pki/ca-trust/source/anchors", "crt", "update-ca-trust")
        }
    };
    for (index, entry) in spec.ca_certs.iter().enumerate().filter(|(_, entry)| !entry.damaged) {
        let (inline, from) = (entry.content.as_ref(), entry.content_from.as_ref());
        let Some(pem) = content::text(inline, from, entry.span, cx) else { continue };
        if !pem.contains("-----BEGIN CERTIFICATE-----") {
            let error =
                Diagnostic::error(Code::INVALID_VALUE, pem.span, "this is not a PEM certificate");
            cx.report(
                error.help("give the text from `-----BEGIN CERTIFICATE-----` to its end line"),
            );
        }
        let path = entry.span.with(format!("{folder}/ucc-{}.{extension}", index + 1));
        let content = pem.map(|pem| format!("{}\n", pem.trim_end()).into_bytes());
        files.push(File { content, ..File::new(path, "") });
    }
    Some(step(Purpose::Certificates, span, [update]))
}
