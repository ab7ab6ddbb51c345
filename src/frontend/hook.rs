//! A kops hook, as the systemd unit that kops makes of it.

use std::fmt::Write;

use super::tree::{self, map, text};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::model::machine::UNIT_SUFFIXES;
use crate::syntax;
use crate::syntax::schema::{FromYaml, Named, Text, record};
use crate::syntax::yaml::Node;

const CTR: &str = "/usr/bin/ctr --namespace k8s.io";
/// What a hook's container sees of the host.
const CONTAINER_OPTIONS: &str = "--rm --net-host --privileged \
    --mount type=bind,src=/,dst=/rootfs,options=rbind:rslave \
    --mount type=bind,src=/var/run/dbus,dst=/var/run/dbus,options=rbind:rprivate \
    --mount type=bind,src=/run/systemd,dst=/run/systemd,options=rbind:rprivate";

record! {
    struct Hook {
        "name" name: Option<Text>,
        "disabled" disabled: Option<bool>,
        "roles" roles: Vec<Text>,
        "requires" requires: Vec<Text>,
        "before" before: Vec<Text>,
        "manifest" manifest: Option<Text>,
        "useRawManifest" is_raw: Option<bool>,
        "execContainer" container: Option<Container>,
    }

    struct Container {
        "image" image: String,
        "command" command: Vec<String>,
        "environment" environment: Named<String>,
    }
}

/// The entry of `units` for the hook `entry`, which is called `name`.
pub(super) fn unit(name: &str, entry: &Node, cx: &mut Context) -> Option<Node> {
    let hook = Hook::read(entry, cx).filter(|hook| !hook.damaged)?;
    let has_type = name.rsplit_once('.').is_some_and(|(_, suffix)| UNIT_SUFFIXES.contains(&suffix));
    let unit_name = if has_type { name.to_owned() } else { format!("{name}.service") };
    let is_enabled = hook.disabled != Some(true);
    let content = if is_enabled { Some(definition(name, &hook, cx)?) } else { None };
    let content_span = hook.manifest.as_ref().map_or(hook.span, |manifest| manifest.span);
    Some(map(
        hook.span,
        [
            ("name", text(unit_name, hook.name.map_or(hook.span, |name| name.span))),
            ("enabled", Some(Node::plain(is_enabled, hook.span))),
            ("content", content.and_then(|content| tree::text(content, content_span))),
        ],
    ))
}

fn definition(name: &str, hook: &Hook, cx: &mut Context) -> Option<String> {
    let mut unit = format!("[Unit]\nDescription=Kops Hook {}\n", name.replace('%', "%%"));
    for (key, others) in [("Requires", &hook.requires), ("Before", &hook.before)] {
        others.iter().try_for_each(|other| writeln!(unit, "{key}={other}")).ok()?;
    }
    let is_ordered = !hook.requires.is_empty() || !hook.before.is_empty();
    let unit = match (&hook.manifest, &hook.container, hook.is_raw == Some(true)) {
        (Some(manifest), None, true) if !is_ordered => manifest.to_string(),
        (Some(manifest), None, false) => format!("{unit}\n[Service]\n{manifest}"),
        (None, Some(container), false) => unit + &container_service(name, container),
        (None, None, _) => {
            let message = "this hook has nothing to run";
            let error = Diagnostic::error(Code::MISSING_KEY, hook.span, message);
            return cx
                .fail(error.help("add `manifest` or `execContainer`, or set `disabled: true`"));
        }
        _ => {
            let message = "kops cannot make one unit of this hook's keys";
            return cx.fail(Diagnostic::error(Code::CONFLICTING_KEYS, hook.span, message).help(
                "keep one of `manifest` and `execContainer`; \
                 a raw manifest holds its own `Requires=` and `Before=`",
            ));
        }
    };
    // nodeup starts a hook at every boot. Without nodeup, systemd has to.
    Some(match syntax::unit::parse(&unit).sections.contains(&"[Install]") {
        true => unit,
        false => format!("{}\n\n[Install]\nWantedBy=multi-user.target\n", unit.trim_end()),
    })
}

fn container_service(name: &str, container: &Container) -> String {
    let image = full_image_name(container.image.trim());
    let variables = container.environment.0.iter();
    let variables = variables.flat_map(|(key, value)| ["--env".into(), format!("{key}={value}")]);
    let words = variables.chain([image.clone(), name.to_owned()]).chain(container.command.clone());
    let arguments: Vec<String> = words.map(|word| unit_word(&word)).collect();
    format!(
        "Requires=containerd.service\nAfter=containerd.service\n\n[Service]\nType=oneshot\n\
         ExecStartPre={CTR} image pull {}\nExecStart={CTR} run {CONTAINER_OPTIONS} {}\n",
        unit_word(&image),
        arguments.join(" ")
    )
}

/// `ctr` knows no default registry and no default tag.
fn full_image_name(image: &str) -> String {
    let registry = match image.split_once('/') {
        None => "docker.io/library/",
        Some((host, _)) if host.contains(['.', ':']) || host == "localhost" => "",
        Some(_) => "docker.io/",
    };
    let is_tagged = crate::base::path::name(image).contains([':', '@']);
    format!("{registry}{image}{}", if is_tagged { "" } else { ":latest" })
}

/// `word` as one argument of `ExecStart=`, in which systemd expands nothing.
fn unit_word(word: &str) -> String {
    let escapes =
        [("\\", r"\\"), ("\"", "\\\""), ("\n", r"\n"), ("\r", r"\r"), ("%", "%%"), ("$", "$$")];
    let escaped = escapes.iter().fold(word.to_owned(), |word, (old, new)| word.replace(old, new));
    if syntax::shell::is_plain_word(word) { escaped } else { format!("\"{escaped}\"") }
}
