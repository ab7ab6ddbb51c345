//! Warns where the target's stock image would work against the spec. None of this is an error,
//! since users may have images of their own.

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::model::machine::Machine;
use crate::model::setup;
use crate::model::spec::Spec;
use crate::model::target::{Family, Format, Target};

/// The first 1.x whose kubelet refuses cgroup v1 unless it is told otherwise.
const FIRST_WITHOUT_CGROUP_V1: u32 = 35;

pub(crate) fn check(spec: &Spec, target: &Target, cx: &mut Context) {
    check_agent(spec, target, cx);
    let (os, provider) = (target.os, target.provider);
    let mut warn = |code, span, message: String, help: &str| {
        cx.report(Diagnostic::warning(code, span, message).help(help));
    };
    for name in spec.users.iter().map(|it| &it.name).filter(|it| ***it != "root" && os.has_user(it))
    {
        let message =
            format!("`{}` has a system account `{name}` already, which cannot log in", os.name);
        warn(
            Code::STOCK_IMAGE,
            name.span,
            message,
            "choose another name, unless you mean that account",
        );
    }
    if spec.default_user == Some(false) && os.restores_default_user == Some(true) {
        let message =
            format!("`{}` brings the user `{}` back at each boot", os.name, os.default_user);
        let help = "remove `defaultUser`, and keep that user out with sshd's `DenyUsers`";
        warn(Code::STOCK_IMAGE, spec.span, message, help);
    }
    if let Some(name) = spec.hostname.as_ref().filter(|_| provider.resets_hostname == Some(true)) {
        let message =
            format!("on `{}`, the guest agent sets the host name again from DHCP", provider.name);
        warn(Code::STOCK_IMAGE, name.span, message, "give the instance itself that host name");
    }

    let paths = spec.files.iter().map(|it| &it.path.0);
    let paths = paths.chain(spec.directories.iter().map(|it| &it.path.0));
    let paths = paths.chain(spec.links.iter().map(|it| &it.path.0));
    let points = spec.mounts.iter().filter_map(|it| it.fields.get(1));
    for path in paths.chain(points.filter(|it| it.starts_with('/'))) {
        if let Some(folder) = os.impossible_folder(path) {
            let message = format!("`/{folder}` cannot be made: on `{}`, `/` is read-only", os.name);
            warn(Code::READ_ONLY_PATH, path.span, message, &format!("use `/var{path}`"));
        }
    }

    let version = spec.kubernetes.as_ref().and_then(|it| it.version);
    let is_allowed =
        spec.kubelet_configuration.as_ref().is_some_and(|it| it.get("failCgroupV1").is_some());
    if let Some(version) = version.filter(|it| it.is_at_least(1, FIRST_WITHOUT_CGROUP_V1))
        && os.cgroup_v1 == Some(true)
        && !is_allowed
    {
        let message =
            format!("`{}` boots with cgroup v1, which Kubernetes {version} refuses", os.name);
        let help =
            "use a newer system, or an image that boots with `systemd.unified_cgroup_hierarchy=1`";
        warn(Code::KUBEADM_VERSION, version.span, message, help);
    }
}

/// Warns if nothing on the image would read the format.
fn check_agent(spec: &Spec, target: &Target, cx: &mut Context) {
    let Target { format, os, provider, .. } = *target;
    let (read, key) = provider.agent(os);
    let (message, help) = match format {
        Format::CloudConfig if read == Format::Shell => (
            format!("on `{}`, the stock `{}` image has no cloud-init", provider.name, os.name),
            format!("use `format: shell`, and pass the result as `{key}`"),
        ),
        Format::Ignition if provider.has_ignition == Some(false) && read == Format::Ignition => (
            format!("Ignition has no platform `{}`, so it would find no config", provider.name),
            "name the provider whose image you boot, or pass the config as `ignition.config.url`"
                .into(),
        ),
        Format::Shell if os.family == Family::FedoraCoreos => (
            format!(
                "as user-data on `{}`, a script stops the boot: Ignition cannot parse it",
                os.name
            ),
            "use `format: ignition`".into(),
        ),
        _ => return,
    };
    let named = [spec.format.map(|it| it.span), spec.provider.map(|it| it.span)];
    let span = named.into_iter().flatten().fold(Span::NONE, Span::or);
    let help = format!(
        "{help}; if your image or your tools deliver it in another way, allow this warning"
    );
    cx.report(Diagnostic::warning(Code::FORMAT_NEEDS_AGENT, span, message).help(help));
}

/// Keeps needrestart from ending the run when a step's apt replaces a library that bash uses.
pub(super) fn exempt_runner_from_needrestart(machine: &mut Machine, target: &Target) {
    let own = setup::needrestart_exception(machine);
    let is_needed =
        target.os.needrestart == Some(true) && target.revision > 1 && machine.has_runner();
    let runs_apt =
        || machine.texts().any(|it| it.text.contains("apt-get ") || it.text.contains("apt "));
    if is_needed && runs_apt() && machine.files.iter().all(|file| file.path != own.path) {
        machine.files.push(own);
    }
}
