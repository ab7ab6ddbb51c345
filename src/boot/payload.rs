//! The bytes that the guest gets, and the machine that they stand for.

use super::progress::SETUP;
use super::{Request, cannot_boot};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::{Input, Span};
use crate::consumer::content_type::EKS_NODE;
use crate::emit::pack;
use crate::frontend::detect::Kind;
use crate::model::machine::{Action, Machine, Purpose, Step};
use crate::model::options::Options;
use crate::model::target::{Format, System};
use crate::{compile, inspect, load};

pub(super) struct Payload {
    pub bytes: Vec<u8>,
    pub format: Format,
    pub machine: Machine,
    /// ucc wrote it, so the machine's steps are the runner's and its files can be looked for.
    pub is_own: bool,
    pub os: &'static System,
}

impl Payload {
    pub fn of(
        input: &Input,
        options: &Options,
        request: &Request,
        cx: &mut Context,
    ) -> Option<Self> {
        let payload = match Kind::of(&input.bytes) {
            Kind::Spec | Kind::Unknown | Kind::Project | Kind::ClusterApi | Kind::Kops => {
                Self::of_spec(input, options, &request.skipped_steps, cx)?
            }
            _ if !request.skipped_steps.is_empty() => {
                let help = format!("`ucc import {}` makes a spec of it", input.name);
                return cx.fail(cannot_boot("`--skip` needs a spec, and this is user-data", help));
            }
            _ => Self::of_user_data(input, options, cx)?,
        };
        if let Some(span) =
            joins_at(&payload.machine).filter(|_| request.has_network && !request.may_join)
        {
            let message = "with `--network`, this machine would join a real cluster";
            let help = match payload.machine.steps.iter().any(|it| it.is_for(Purpose::Kubeadm)) {
                true => "pass `--skip kubeadm` to leave that out, or `--join` if you mean it",
                false => "leave `--network` out, or pass `--join` if you mean it",
            };
            return cx.fail(Diagnostic::error(Code::CANNOT_BOOT, span, message).help(help));
        }
        Some(payload)
    }

    fn of_spec(
        input: &Input,
        options: &Options,
        skipped: &[String],
        cx: &mut Context,
    ) -> Option<Self> {
        if options.offload_url.is_some() {
            let help = "leave it out, and raise `--limit`: the payload is the same machine";
            return cx.fail(cannot_boot("`--offload-url` cannot be rehearsed", help));
        }
        let options = Options { skipped_steps: skipped.to_vec(), ..options.clone() };
        let compile::Plan { mut machine, target, .. } = compile::plan(input, &options, cx)?;
        skip(&mut machine.steps, skipped, cx);
        let bytes = pack::pack(&machine, &target, None, cx).filter(|_| !cx.has_errors())?.bytes;
        Some(Self { bytes, format: target.format, machine, is_own: true, os: target.os })
    }

    fn of_user_data(input: &Input, options: &Options, cx: &mut Context) -> Option<Self> {
        let input = &load::as_user_data(input, None, options, cx)?;
        let decoded = inspect::decode(input, cx)?;
        if let Some(layer) = decoded.layers.first().filter(|layer| layer.is_transport()) {
            let message = format!(
                "`{}` is wrapped in {}, which a provider would take off",
                input.name, layer.kind
            );
            return cx
                .fail(cannot_boot(message, "pass the user-data itself, as `base64 -d` prints it"));
        }
        let os = options.os.as_deref().and_then(System::named);
        Some(Self {
            bytes: input.bytes.clone(),
            format: decoded.format,
            is_own: decoded.is_own,
            os: os.unwrap_or_else(|| System::standard(Some(decoded.format))),
            machine: decoded.merged_machine(),
        })
    }

    pub fn has_runner(&self) -> bool {
        self.is_own && self.machine.has_runner()
    }
}

/// Removes the steps, and the members of parallel steps, that have one of `names`.
fn skip(steps: &mut Vec<Step>, names: &[String], cx: &mut Context) {
    let known = || steps.iter().flat_map(Step::and_members).map(|step| step.name.as_str());
    for name in names.iter().filter(|name| known().all(|it| it != *name)) {
        let error = |message: String| Diagnostic::error(Code::INVALID_VALUE, Span::NONE, message);
        cx.report(match name.as_str() {
            SETUP => error(format!("the step `{name}` cannot be skipped"))
                .help("it is the runner's own check of the machine; leave this `--skip` out"),
            _ => error(format!("there is no step `{name}`")).suggest(name, known()),
        });
    }
    let is_named = |name: &str| names.iter().any(|it| it == name);
    steps.retain_mut(|step| {
        if let Action::Parallel(members) = &mut step.action {
            members.retain(|member| !is_named(&member.name));
            if members.is_empty() {
                return false;
            }
        }
        let waits_for_kubeadm =
            step.is_for(Purpose::WaitForEndpoint) && is_named(Purpose::Kubeadm.name());
        !is_named(&step.name) && !waits_for_kubeadm
    });
}

/// Where `machine` is told to join a cluster, if it is.
fn joins_at(machine: &Machine) -> Option<Span> {
    let joins = |text: &str| {
        // The command may be in a script, a unit or a part, so any mention counts.
        text.contains("kubeadm")
            && text.split(|c: char| !c.is_alphanumeric() && c != '-').any(|it| it == "join")
            || ["/etc/eks/bootstrap.sh", "nodeadm init"].iter().any(|it| text.contains(it))
    };
    let nodeadm = machine.parts.iter().find(|part| *part.content_type == EKS_NODE);
    let command = || machine.texts().find(|it| it.role.is_content() && joins(it.text));
    nodeadm.map(|part| part.name.span).or_else(|| Some(command()?.span))
}
