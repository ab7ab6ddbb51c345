//! What an extra cloud-config can do to the bootstrap, although the merge loses nothing.

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::check::configs;
use crate::consumer::content_type as kind;
use crate::model::machine::{Machine, Part, Phase, Purpose};
use crate::syntax::schema::Text;
use crate::syntax::shell;
use crate::syntax::yaml::Node;

/// Each list of modules, with the ones in it that carry out ucc's own part. A part's list
/// replaces the image's.
const MODULES: &[(&str, &[&str])] = &[
    ("cloud_init_modules", &["bootcmd", "write_files", "users_groups"]),
    ("cloud_config_modules", &["runcmd"]),
    ("cloud_final_modules", &["scripts_user"]),
];
/// Keys that set what a generated step sets later.
const SETTINGS: &[(&str, Purpose)] = &[
    ("hostname", Purpose::Hostname),
    ("fqdn", Purpose::Hostname),
    ("ntp", Purpose::Ntp),
    ("timezone", Purpose::Timezone),
];

pub(super) fn check(part: &Part, machine: &Machine, cx: &mut Context) {
    if let Some(config) = part.config.keys() {
        check_keys(config, machine, cx);
    }
    if let Some(at) =
        shutdown(part).filter(|_| part.phase == Phase::Before && !machine.steps.is_empty())
    {
        let message = "the machine would go down before the steps begin, and they never would";
        let error = Diagnostic::error(Code::PART_CONFLICT, at, message);
        cx.report(error.help("use a step `{reboot: true}`, or give the part `phase: after`"));
    }
}

fn check_keys(part: &Node, machine: &Machine, cx: &mut Context) {
    for (key, needed) in MODULES {
        let Some(entry) = part.entry(key) else { continue };
        let name = |module: &Node| Some(module.items().first()?.as_str()?.replace('-', "_"));
        let listed: Vec<String> = entry.value.items().iter().filter_map(name).collect();
        if let Some(module) = needed.iter().find(|module| !listed.iter().any(|it| it == *module)) {
            let message =
                format!("without `{module}` in this list, the spec's own part is not applied");
            let error = Diagnostic::error(Code::PART_CONFLICT, entry.key.span, message);
            cx.report(error.help("add it, or remove the list so that the image's own counts"));
        }
    }
    for (key, purpose) in SETTINGS {
        let own = machine.steps.iter().find(|step| step.is_for(*purpose));
        if let Some((entry, own)) = part.entry(key).zip(own) {
            let message = format!("the spec's `{}` would overwrite this", purpose.name());
            cx.report(
                Diagnostic::error(Code::PART_CONFLICT, entry.key.span, message)
                    .related(own.name.span, "set here too")
                    .help("set it in one place"),
            );
        }
    }
}

/// The place of a command in `part` that is sure to take the machine down.
fn shutdown(part: &Part) -> Option<Span> {
    if let Some(config) = part.config.keys() {
        let commands: Vec<_> = configs::commands(config, "runcmd").collect();
        let script = commands.iter().map(|it| it.as_str()).collect::<Vec<_>>().join("\n");
        let at = shell::certain_shutdown(&script)?;
        let mut end = 0;
        let holds_it = |command: &&Text| {
            end += command.len() + 1;
            at < end
        };
        return commands.iter().find(holds_it).map(|command| command.span);
    }
    let is_script = *part.content_type == kind::SCRIPT && shell::is_script(&part.content);
    is_script.then(|| shell::certain_shutdown(&part.content))?.map(|_| part.content.span)
}
