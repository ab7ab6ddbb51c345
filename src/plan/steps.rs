//! The user's own steps.

use std::num::NonZeroU16;

use super::{is_word, require, units, variables};
use crate::base::context::Context;
use crate::base::diagnostic::mask::Secrets;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::model::instance;
use crate::model::machine::{Action, Machine, Origin, Phase, Step};
use crate::model::spec::{self, WaitFor};
use crate::syntax::schema::Text;
use crate::syntax::{jinja, shell};

/// Seconds that `waitFor` waits unless it has a `timeout`: no node should hang for ever.
const DEFAULT_WAIT: u32 = 600;

/// What a step depends on, besides its own keys.
#[derive(Clone, Copy)]
pub(super) struct Settings {
    /// The default of `allowFailure`.
    pub allow_failure: bool,
    pub jinja: bool,
    pub revision: u32,
}

/// Plans a list of steps. One without a name is called `PREFIX-N`, counted from 1.
pub(super) fn steps(
    entries: &[spec::Step],
    prefix: &str,
    settings: Settings,
    cx: &mut Context,
) -> Vec<Step> {
    let plan = |(index, entry)| step(entry, format!("{prefix}-{}", index + 1), settings, cx);
    entries.iter().enumerate().filter_map(plan).collect()
}

fn step(
    entry: &spec::Step,
    default_name: String,
    settings: Settings,
    cx: &mut Context,
) -> Option<Step> {
    let keys = &entry.0;
    let name = keys.name.as_ref().map_or(default_name, |name| {
        let is_line = !name.trim().is_empty() && !name.contains(char::is_control);
        require(is_line, name, "is not a step's name", "give some text on one line", cx);
        name.trim().to_owned()
    });
    let mut timeout = keys.timeout.map(|timeout| timeout.value.0).filter(|seconds| *seconds > 0);
    let conflict = |message: &str| Diagnostic::error(Code::CONFLICTING_KEYS, keys.span, message);
    let background = keys.background == Some(true);
    let action = match (&keys.run, &keys.wait_for, &keys.parallel, keys.reboot) {
        (Some(command), None, None, None) => Action::Run(match &entry.1.prepare {
            Some(start) => command.bash(settings.revision).map(|text| format!("{start}{text}")),
            None => command.bash(settings.revision),
        }),
        (
            None,
            Some(WaitFor { step: Some(name), path: None, unit: None, tcp: None, .. }),
            None,
            None,
        ) => {
            if background || keys.retries.is_some() {
                let error = conflict("a wait for a step has neither `retries` nor `background`");
                return cx.fail(error.help("move that key to the step that it waits for"));
            }
            Action::Wait(name.span.with(name.trim().to_owned()))
        }
        (None, Some(wait), None, None) => {
            timeout = if keys.timeout.is_none() { Some(DEFAULT_WAIT) } else { timeout };
            Action::Run(wait_for(wait, settings.jinja, cx)?.into())
        }
        (None, None, Some(members), None) => parallel(&members.0, &name, settings, cx)?,
        // `reboot: ${{ needed }}` may well be false.
        (None, None, None, Some(reboot)) if !reboot.value => return None,
        (None, None, None, Some(_)) if keys.retries.is_some() || keys.timeout.is_some() => {
            let error = conflict("a reboot has neither `retries` nor a `timeout`");
            return cx.fail(error.help("remove that key"));
        }
        (None, None, None, Some(_)) if background => {
            let error = conflict("a reboot cannot run in the background");
            return cx.fail(error.help("remove `background`"));
        }
        (None, None, None, Some(_)) => Action::Reboot,
        _ if keys.damaged => return None,
        _ => {
            let error =
                conflict("a step has exactly one of `run`, `waitFor`, `parallel` and `reboot`");
            return cx.fail(error.help("give it one, and make a step of its own of any other"));
        }
    };
    Some(Step {
        name: keys.span.with(name),
        allow_failure: keys.allow_failure.unwrap_or(settings.allow_failure)
            && action != Action::Reboot,
        action,
        retries: keys.retries.unwrap_or(0),
        timeout,
        background,
        env: variables::env(&keys.env, keys.run.is_some() || keys.parallel.is_some(), cx),
        origin: if cx.sources.is_built_in(keys.span) { Origin::Snippet } else { Origin::User },
    })
}

fn parallel(
    members: &[spec::Step],
    name: &str,
    settings: Settings,
    cx: &mut Context,
) -> Option<Action> {
    let settings = Settings { allow_failure: false, ..settings };
    let (plain, others): (Vec<_>, Vec<_>) = steps(members, name, settings, cx)
        .into_iter()
        .partition(|it| it.text().is_some() && !it.background);
    for member in others {
        let message = match member.action {
            Action::Run(_) => "a member of `parallel` cannot run in the background",
            Action::Wait(_) => "a member of `parallel` cannot wait for a step",
            Action::Parallel(_) | Action::Reboot => {
                "`parallel` holds neither a reboot nor another `parallel`"
            }
        };
        let error = Diagnostic::error(Code::CONFLICTING_KEYS, member.name.span, message);
        cx.report(error.help("move this step after the parallel one"));
    }
    (!plain.is_empty()).then_some(Action::Parallel(plain))
}

fn wait_for(wait: &WaitFor, jinja: bool, cx: &mut Context) -> Option<String> {
    let test = match (&wait.path, &wait.unit, &wait.tcp, &wait.step) {
        (Some(path), None, None, None) => format!("[ -e {} ]", shell::quote(&path.0)),
        (None, Some(unit), None, None) => {
            // As for `systemctl`, a name without a suffix is a service's.
            let full =
                if unit.contains('.') { unit.to_string() } else { format!("{unit}.service") };
            units::require_name(&unit.span.with(full.clone()), cx);
            let end_of_options = full.starts_with('-').then_some("--");
            shell::command(
                ["systemctl", "-q", "is-active"].into_iter().chain(end_of_options).chain([&*full]),
            )
        }
        (None, None, Some(address), None) => connects(address, jinja, cx)?,
        _ if wait.damaged => return None,
        _ => {
            let message = "`waitFor` has exactly one of `path`, `unit`, `tcp` and `step`";
            let error = Diagnostic::error(Code::CONFLICTING_KEYS, wait.span, message);
            return cx.fail(error.help("give it one, and make a step of its own of any other"));
        }
    };
    Some(format!("until {test}; do sleep 1; done"))
}

/// The command that tests whether `address`, which is `host:port`, accepts connections.
fn connects(address: &Text, jinja: bool, cx: &mut Context) -> Option<String> {
    let (host, port) = address.rsplit_once(':').unwrap_or_default();
    let host = host.trim_start_matches('[').trim_end_matches(']');
    let sample = instance::sample(host, jinja);
    let is_host = is_word(sample.as_deref().unwrap_or(host), "._:@-");
    // What follows a tag may still give a host, as `$DOMAIN` does.
    let starts_with_tag = jinja && jinja::tags(host).next().is_some_and(|tag| tag.start == 0);
    let is_valid = (is_host || starts_with_tag) && port.parse::<NonZeroU16>().is_ok();
    let help = match jinja::has_tag(address) {
        true => "write it as in `{{ ds.meta_data.local_ipv4 }}:6443`, and set `jinja: true`",
        false => "write it as in `10.0.0.10:6443`",
    };
    require(is_valid, address, "is not `host:port`", help, cx).then_some(())?;
    if !is_host {
        let message = "bash will read the text beside this tag as code";
        let warning = Diagnostic::warning(Code::INVALID_VALUE, address.span, message);
        cx.report(warning.help("outside tags, use only letters, digits, `.`, `-` and `:`"));
    }
    Some(shell::connects(host, port))
}

/// Drops final line breaks, which mean nothing to bash and which no format preserves. Under
/// `jinja`, also undoes the shell's escaping of quotes inside tags.
pub(super) fn finish(step: &mut Step, jinja: bool) {
    match &mut step.action {
        Action::Run(text) => finish_text(text, jinja),
        Action::Parallel(members) => members.iter_mut().for_each(|member| finish(member, jinja)),
        Action::Reboot | Action::Wait(_) => {}
    }
}

pub(super) fn finish_text(text: &mut Text, jinja: bool) {
    let trimmed = text.trim_end_matches('\n');
    text.value = if jinja { jinja::with_own_quotes(trimmed) } else { trimmed.into() };
}

/// Each line of each secret in `steps`. The longest come first, since one may hold another.
pub(super) fn secrets(steps: &[Step], secrets: &Secrets) -> Vec<String> {
    let texts = steps.iter().flat_map(Step::and_members).filter_map(Step::text);
    let found =
        texts.flat_map(|text| secrets.find_even_if_shown(text).into_iter().map(|at| &text[at]));
    let mut lines: Vec<_> = found.flat_map(str::lines).map(|it| it.trim().to_owned()).collect();
    lines.retain(|line| !line.is_empty());
    lines.sort_by(|a, b| (b.len(), a).cmp(&(a.len(), b)));
    lines.dedup();
    lines
}

/// Reports `after` parts if a step reboots. cloud-init runs a part only once, so one that is
/// waiting for the steps would not survive the reboot.
pub(super) fn check_reboots(machine: &Machine, cx: &mut Context) {
    let Some(reboot) = machine.steps.iter().find(|step| step.action == Action::Reboot) else {
        return;
    };
    for part in machine.parts.iter().filter(|part| part.phase == Phase::After) {
        let message = format!("the part `{}` cannot run after steps that reboot", part.name);
        cx.report(
            Diagnostic::error(Code::REBOOT_WITH_AFTER_PART, part.name.span, message)
                .related(reboot.name.span, "the node reboots here")
                .help("move its commands to `postKubeadmCommands`, or give it `phase: before`"),
        );
    }
}
