//! What user-data expects of an image, and the stock image of its system does not have.

use super::script::{Script, Stage};
use super::subject::Subject;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::source::Span;
use crate::consumer::Decoded;
use crate::model::target::{Family, Format, System};
use crate::syntax::shell::Joint;
use crate::syntax::yaml::Node;

/// Programs, with the one family that has them.
const PROGRAMS: [(&str, Family); 7] = [
    ("apt", Family::Debian),
    ("apt-get", Family::Debian),
    ("dpkg", Family::Debian),
    ("update-grub", Family::Debian),
    ("yum", Family::Rhel),
    ("dnf", Family::Rhel),
    ("yum-config-manager", Family::Rhel),
];
/// Keys whose module runs on one family alone.
const MODULES: [(&str, Family); 3] =
    [("apt", Family::Debian), ("yum_repos", Family::Rhel), ("rh_subscription", Family::Rhel)];
/// The group whose members may use sudo.
const ADMINISTRATORS: [(&str, Family); 2] = [("sudo", Family::Debian), ("wheel", Family::Rhel)];
/// All that Flatcar's coreos-cloudinit reads of a cloud-config.
const COREOS_KEYS: [&str; 7] = [
    "ssh_authorized_keys",
    "coreos",
    "flatcar",
    "write_files",
    "hostname",
    "users",
    "manage_etc_hosts",
];

fn warning(span: Span, message: String, help: &str) -> Diagnostic {
    Diagnostic::warning(Code::STOCK_IMAGE, span, message).help(help)
}

pub(super) fn check(subject: &Subject, cx: &mut Context) {
    let Some(os) = subject.destination.os else { return };
    programs(subject, os, cx);
    if os.cloud_init.is_some() {
        let found = subject.user_configs.iter().flat_map(|config| in_config(config, os));
        found.for_each(|finding| cx.report(finding));
    }
}

fn programs(subject: &Subject, os: &System, cx: &mut Context) {
    let is_absent = |name: &str| {
        PROGRAMS.iter().any(|(program, family)| *program == name && *family != os.family)
            || name == "amazon-linux-extras"
    };
    // A script that tests for the system or the program is taken to handle both.
    let detects_system =
        |script: &Script| script.text.contains("os-release") || script.text.contains("command -v");
    let scripts = subject.scripts.iter().filter(|it| !matches!(it.stage, Stage::File(_)));
    let first = scripts.filter(|it| !detects_system(it)).find_map(|script| {
        let call = script.commands().find(|command| {
            is_absent(command.program()) && command.is_unconditional() && command.after != Joint::Or
        })?;
        Some((script, call))
    });
    if let Some((script, command)) = first {
        let message = format!("`{}` has no `{}`", os.name, command.program());
        let at = script.at(&command.range, cx);
        cx.report(warning(
            at,
            message,
            "use this system's own tool, or name the system that this is for",
        ));
    }
}

fn in_config(config: &Node, os: &System) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let others = MODULES.iter().filter(|(_, family)| *family != os.family);
    for entry in others.filter_map(|(key, _)| config.entry(key)) {
        let message = format!("on `{}`, cloud-init skips `{}`", os.name, entry.key);
        found.push(warning(
            entry.key.span,
            message,
            "remove it, unless other systems read this too",
        ));
    }
    let list = |key| config.get(key).map(Node::items).unwrap_or_default().iter();
    let own = ADMINISTRATORS.iter().find(|(_, family)| *family == os.family).map(|it| it.0);
    for user in list("users").filter(|user| user.get("sudo").is_none()) {
        let Some((groups, own)) = user.get("groups").zip(own) else { continue };
        let has = |name: &str| super::configs::listed(groups).any(|group| group == name);
        if let Some((other, _)) = ADMINISTRATORS.iter().find(|it| has(it.0)).filter(|_| !has(own)) {
            let message = format!("on `{}`, the group `{other}` gives no right to sudo", os.name);
            found.push(warning(
                groups.span,
                message,
                &format!("use `{own}`, or give the user a `sudo` rule"),
            ));
        }
    }
    if os.distribution() == "amazon-linux" {
        for package in list("packages").filter(|it| it.as_str() == Some("curl")) {
            let message =
                format!("`{}` has `curl-minimal`, which conflicts: nothing is installed", os.name);
            found.push(warning(package.span, message, "remove it: the image has the program"));
        }
    }
    if os.distribution() == "ubuntu" {
        let paths = list("write_files").filter_map(|file| file.get("path"));
        for path in paths.filter(|it| it.as_str() == Some("/etc/resolv.conf")) {
            let message = format!(
                "on `{}`, this is a link to a file that systemd-resolved rewrites",
                os.name
            );
            found.push(warning(
                path.span,
                message,
                "set `DNS=` in a file of `/etc/systemd/resolved.conf.d`",
            ));
        }
    }
    found
}

/// Reports user-data of a kind that nothing on `os` reads.
pub(super) fn reader(decoded: &Decoded, os: &System, cx: &mut Context) {
    let start = decoded.parts.first().map_or(Span::NONE, |part| part.name.span);
    let help = format!("`ucc import` it with `--os {}`, and build that", os.name);
    let finding = |severity, span, message: String| {
        Diagnostic::new(severity, Code::FORMAT_NEEDS_AGENT, span, message).help(&help)
    };
    match (decoded.format, os.family) {
        (Format::CloudConfig | Format::Shell, Family::FedoraCoreos) if !decoded.is_own => {
            let message =
                format!("as user-data on `{}`, this stops the boot: it is not Ignition", os.name);
            cx.report(finding(Severity::Error, start, message));
        }
        (Format::CloudConfig, Family::Flatcar) => {
            let entries = decoded.cloud_config.iter().flat_map(Node::entries);
            for entry in
                entries.filter(|it| !COREOS_KEYS.contains(&it.key.replace('-', "_").as_str()))
            {
                let message =
                    format!("`{}` has no cloud-init, and nothing reads `{}`", os.name, entry.key);
                cx.report(finding(Severity::Warning, entry.key.span, message));
            }
        }
        (Format::Ignition, _)
            if ![&os.formats, &os.with_agent].iter().any(|it| it.contains(&Format::Ignition)) =>
        {
            cx.report(finding(Severity::Warning, start, format!("`{}` has no Ignition", os.name)));
        }
        _ => {}
    }
}
