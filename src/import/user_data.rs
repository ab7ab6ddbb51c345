//! A spec from cloud-config, MIME, a script or Ignition, by way of the decoder.

use std::collections::BTreeSet;

use super::{FRAGMENT_NAME, asked_format, settings, steps};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity, quoted_list};
use crate::base::path::is_within;
use crate::base::source::{self, FileId, Input, Span};
use crate::consumer::content_type as kind;
use crate::consumer::repositories::repositories;
use crate::consumer::{self, Decoded, Leftovers, LossKind};
use crate::frontend::tree::{find_text, flag, items_mut, map, str_at, text};
use crate::frontend::{from_machine, ignition};
use crate::kubernetes::catalog;
use crate::model::machine::{Machine, Part, Phase};
use crate::model::options::Options;
use crate::model::target::Format;
use crate::syntax::yaml::emit::{self, Layout};
use crate::syntax::yaml::{self, Entry, Node, Style, Value, typed};

/// The name of the part that keeps what only cloud-init can do.
const REST_NAME: &str = "imported.yaml";

pub(super) fn to_spec(input: &Input, options: &Options, cx: &mut Context) -> Option<Node> {
    // A node ignores a file that starts with a byte-order mark, but the intent is clear.
    let is_marked = encoding_rs::Encoding::for_bom(&input.bytes).is_some();
    let clean = source::text::decode(&input.bytes).ok().filter(|_| is_marked);
    let bytes = clean.map_or_else(|| input.bytes.clone(), String::into_bytes);
    let decoded = crate::inspect::decode(&Input { bytes, ..input.clone() }, cx)?;
    of_decoded(decoded, options, cx)
}

/// For a cloud-config that lacks its first line.
pub(super) fn unmarked_to_spec(file: FileId, options: &Options, cx: &mut Context) -> Option<Node> {
    let config = yaml::document(cx, file)?;
    let message = "`#cloud-config` is not the first line, so cloud-init has ignored this file";
    let start = config.entries().first().map_or(config.span, |entry| entry.key.span);
    let warning = Diagnostic::warning(Code::NOT_CARRIED_OVER, start, message);
    cx.report(warning.help("read the spec before you use it: it does what the file says"));
    let consumer::Piece { machine, leftovers, losses } = consumer::cloud_config(&config);
    of_decoded(Decoded { machine, leftovers, losses, ..Decoded::default() }, options, cx)
}

fn of_decoded(decoded: Decoded, options: &Options, cx: &mut Context) -> Option<Node> {
    let Decoded { machine, leftovers, .. } = &decoded;
    report_losses(&decoded, cx);
    let span = Span::NONE;
    let mut spec = from_machine::resources(machine, span);
    let is_own_script = decoded.is_own && decoded.format.is_script();
    if decoded.ignition.is_some() || is_own_script {
        let format = asked_format(options, cx).unwrap_or(decoded.format);
        spec.set("format", Node::text(format.to_string(), span));
    }
    mark_overrides(&mut spec);
    add_commands(&mut spec, &decoded);
    let rest = match &decoded.ignition {
        Some(config) => {
            ignition::expect_version(config, cx)?;
            let format = asked_format(options, cx).unwrap_or(Format::Ignition);
            ignition::fragment(config, leftovers.clone(), FRAGMENT_NAME, format, cx)
        }
        None => settings(&mut spec, &decoded, options, cx),
    };
    spec.extend("additionalUserData", rest.into_iter().chain(parts(&decoded, cx)));
    let is_for_eks = machine.parts.iter().any(|part| *part.content_type == kind::EKS_NODE);
    let keys = [
        ("provider", text("eks", span).filter(|_| is_for_eks)),
        (
            "os",
            text("fedora-coreos", span)
                .filter(|_| decoded.ignition.is_some() && is_for_coreos(machine)),
        ),
        ("jinja", flag(machine.jinja, span)),
        ("defaultUser", machine.drops_default_user.then(|| Node::plain(false, span))),
    ];
    map(span, keys).entries().iter().for_each(|entry| spec.set(&entry.key, entry.value.clone()));
    make_names_unique(items_mut(&mut spec, "additionalUserData"));
    Some(spec)
}

/// Reports what the original says and the spec will not do.
fn report_losses(decoded: &Decoded, cx: &mut Context) {
    let Decoded { machine, leftovers, .. } = &decoded;
    let is_empty = *machine == Machine::default() && leftovers.entries.is_empty();
    for loss in &decoded.losses {
        let (severity, code) = match is_empty && loss.kind == LossKind::Dropped {
            true => (Severity::Error, Code::NOT_IMPORTABLE),
            false => (Severity::Warning, Code::NOT_CARRIED_OVER),
        };
        let report = Diagnostic::new(severity, code, loss.span, &loss.message).help(&loss.help);
        cx.report(
            loss.winner.into_iter().fold(report, |it, span| it.related(span, "this one wins")),
        );
    }

    let files = decoded.unmatched.files.iter().map(|file| &file.path);
    for name in files.chain(decoded.unmatched.parts.iter().map(|part| &part.name)) {
        let message = format!("`{name}` is not as this release of ucc writes it");
        let warning = Diagnostic::warning(Code::NOT_CARRIED_OVER, name.span, message);
        cx.report(
            warning.help("the spec has its steps but no other edit: `ucc diff` shows the rest"),
        );
    }

    for index in decoded.parts.iter().filter_map(|part| part.launch_index.as_ref()) {
        let message = "a spec has no `Launch-Index`, so every instance gets this part";
        let warning = Diagnostic::warning(Code::NOT_CARRIED_OVER, index.span, message);
        cx.report(warning.help("give each kind of instance a spec, or a `when:` of its own"));
    }
    let literal = decoded.parts.iter().filter(|part| part.content_type != kind::JINJA);
    for config in literal.filter_map(|part| part.config.as_ref()).filter(|_| machine.jinja) {
        if let Some(tag) = find_text(config, &crate::syntax::jinja::has_tag) {
            let message = "this part is no template, but it is merged with one, which renders it";
            let warning = Diagnostic::warning(Code::NOT_CARRIED_OVER, tag.span, message);
            cx.report(
                warning.help("in the spec, put this text between `{% raw %}` and `{% endraw %}`"),
            );
        }
    }
}

/// Only Fedora CoreOS lets Ignition write below `/usr/local`, and only it has `/var/home`.
fn is_for_coreos(machine: &Machine) -> bool {
    let is_sign = |path: &str| ["/usr/local", "/var/home"].iter().any(|it| is_within(path, it));
    machine.files.iter().any(|file| is_sign(&file.path))
}

/// cloud-init lets a later file replace an earlier one. A spec needs `override: true` for that.
fn mark_overrides(spec: &mut Node) {
    let mut paths = BTreeSet::new();
    for file in items_mut(spec, "files") {
        if !paths.insert(str_at(file, "path").map(str::to_owned)) && file.get("append").is_none() {
            file.set("override", Node::plain(true, file.span));
        }
    }
}

fn add_commands(spec: &mut Node, Decoded { machine, is_own, .. }: &Decoded) {
    spec.extend("bootCommands", machine.boot_commands.iter().filter_map(from_machine::node));
    if *is_own {
        let first_post = machine.steps.iter().position(|step| step.name.starts_with("post-"));
        let (pre, post) = machine.steps.split_at(first_post.unwrap_or(machine.steps.len()));
        spec.extend("preKubeadmCommands", pre.iter().map(steps::of_ucc));
        spec.extend("postKubeadmCommands", post.iter().map(steps::of_ucc));
        spec.extend(
            "onFailure",
            machine.reporting.on_failure.iter().filter_map(from_machine::node),
        );
        if machine.reporting.log_to_console {
            spec.set("logToConsole", Node::plain(true, Span::NONE));
        }
    } else {
        spec.extend("preKubeadmCommands", steps::of_runcmd(&machine.steps));
    }
    if machine.boot_allows_failure || !is_own && !machine.steps.is_empty() {
        spec.set("stopOnFailure", Node::plain(false, Span::NONE));
    }
}

/// Moves to `spec` the settings that it has keys for, and returns the part that keeps the others.
fn settings(
    spec: &mut Node,
    decoded: &Decoded,
    options: &Options,
    cx: &mut Context,
) -> Option<Node> {
    let Leftovers { entries, reasons } = &decoded.leftovers;
    let mut rest: Vec<Entry> = entries.iter().filter(|it| !it.value.is_null()).cloned().collect();
    let os = catalog::system_of_option(options, &mut cx.trial());
    settings::move_to_spec(spec, &mut rest, &decoded.machine, os);

    let first = rest.first()?.key.span;
    let keys = quoted_list(rest.iter().map(|entry| entry.key.as_str()));
    let message = format!("the part `{REST_NAME}` leaves {keys} to cloud-init");
    let may_move = |it: &Entry| repositories(it, &decoded.machine.files).is_some();
    let help = match os.is_none() && rest.iter().any(may_move) {
        true => "nothing is lost; with `--os`, the repositories may become `packageRepositories`",
        false => "nothing is lost; where the spec has a key for one, moving it there is up to you",
    };
    let note = Diagnostic::new(Severity::Note, Code::KEPT_AS_PART, first, message).help(help);
    cx.report(reasons.iter().fold(note, |note, reason| note.related(reason.span, reason.as_str())));

    let rest = Node { value: Value::Map(rest), span: first };
    let body = emit::document(&data(&rest), Layout::default());
    let is_template = decoded.machine.jinja && crate::syntax::jinja::has_tag(&body);
    let (content_type, content) = if is_template {
        let body = emit::document(&data(&rest), Layout { jinja: true, ..Layout::default() });
        (kind::JINJA, format!("{}\n#cloud-config\n{body}", kind::JINJA_HEADER))
    } else {
        (kind::CLOUD_CONFIG, format!("#cloud-config\n{body}"))
    };
    let (name, content_type) = (REST_NAME.into(), content_type.into());
    Some(part(&Part { name, content_type, content: content.into(), ..Part::default() }))
}

/// What cloud-init reads in `config`. The emitter has no `!!binary`, so such a file gets base64.
fn data(config: &Node) -> serde_json::Value {
    let mut config = config.clone();
    for file in items_mut(&mut config, "write_files") {
        if file.get("content").is_some_and(|it| matches!(it.value, Value::Scalar(_, Style::Binary)))
        {
            let is_gzip = str_at(file, "encoding").is_some_and(|it| it.starts_with("gz"));
            file.set("encoding", Node::text(if is_gzip { "gz+b64" } else { "b64" }, file.span));
        }
    }
    typed::to_json(&config)
}

/// The parts that take effect. The decoder gives scripts in the order in which they run.
fn parts(decoded: &Decoded, cx: &mut Context) -> Vec<Node> {
    let mut parts = decoded.machine.parts.clone();
    // Of two scripts with one name, cloud-init runs only the later.
    let mut names = BTreeSet::new();
    let is_script = |part: &Part| part.content_type.starts_with(kind::SCRIPT);
    parts.reverse();
    parts.retain(|it| {
        let name = (kind::file_name(&it.name), it.content_type.value.clone());
        !it.content.is_empty() && (!is_script(it) || names.insert(name))
    });
    parts.reverse();
    for script in parts.iter_mut().filter(|it| is_script(it) && !it.content.starts_with("#!")) {
        let message = format!("`{}` does not start with `#!`, so it has never run", script.name);
        let warning = Diagnostic::warning(Code::NOT_CARRIED_OVER, script.content.span, message);
        cx.report(
            warning.help("in the spec it has that line, and runs; remove it if it should not"),
        );
        let text = script.content.trim_start_matches(['\u{feff}', ' ', '\t', '\n']);
        let line = if text.starts_with("#!") { "" } else { "#!/bin/bash\n" };
        script.content.value = format!("{line}{text}");
    }
    parts.iter().map(part).collect()
}

fn part(part: &Part) -> Node {
    let span = part.name.span;
    map(
        span,
        [
            ("name", text(&part.name, span)),
            ("type", text(&part.content_type, span)),
            ("phase", text(part.phase, span).filter(|_| part.phase != Phase::Before)),
            ("content", text(&part.content, span)),
        ],
    )
}

fn make_names_unique(parts: &mut [Node]) {
    let mut names = BTreeSet::new();
    for (index, part) in parts.iter_mut().enumerate() {
        let name = str_at(part, "name").unwrap_or_default().to_owned();
        let mut unique = name.clone();
        while !names.insert(unique.clone()) {
            unique += &format!("-{}", index + 1);
        }
        if unique != name {
            part.set("name", Node::text(unique, part.span));
        }
    }
}
