//! `${NAME}` and `{{NAME}}` that another tool should have replaced.
//!
//! Both forms have legitimate uses, so a name is reported only if nothing on the machine could give it
//! a value.

use std::collections::BTreeSet;

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::path::extension;
use crate::base::source::Span;
use crate::check::excerpt::{Excerpt, is_user_text};
use crate::check::script::{Script, Stage};
use crate::check::subject::{Content, Subject};
use crate::check::units::unit_of_path;
use crate::syntax::shell::leading_name;
use crate::syntax::yaml::Node;

/// Variables that a shell, systemd or cloud-init sets, or that mean something when unset.
const PREDEFINED: &str = "HOME PATH PWD OLDPWD USER LOGNAME SHELL TERM LANG IFS HOSTNAME HOSTTYPE OSTYPE \
    MACHTYPE UID EUID PPID RANDOM SECONDS LINENO FUNCNAME PIPESTATUS REPLY OPTARG OPTIND MAPFILE SHLVL \
    EPOCHSECONDS TMPDIR INSTANCE_ID MAINPID INVOCATION_ID KUBECONFIG HTTP_PROXY HTTPS_PROXY NO_PROXY \
    http_proxy https_proxy no_proxy _";
const PREDEFINED_PREFIXES: [&str; 6] =
    ["BASH", "COREOS_", "AFTERBURN_", "XDG_", "SUDO_", "SSH_CONN"];
/// Pieces of the paths of files whose own reader expands variables.
const EXPANDING: &str = "profile bashrc /default/ /sysconfig/ /cron /udev/ /pam /security/ /grub \
    /logrotate /nginx /haproxy /apache /httpd /rsyslog /cloud/templates/ fluent otel compose vector \
    telegraf promtail beat logstash grafana prometheus Makefile Dockerfile /apt/ /dnf/ /yum /environment.d/ \
    /containers/systemd/ /kubernetes/manifests/ zshrc tmux vimrc /openvpn /exim /postfix /dovecot \
    radius /raddb /squid /caddy /syslog-ng /supervisor /netdata /asterisk ipxe /mysql /datadog \
    /amazon-cloudwatch-agent log4j /elasticsearch /opensearch /kibana /loki /tempo /gitlab-runner";
const EXPANDING_EXTENSIONS: [&str; 12] = [
    "sh",
    "bash",
    "env",
    "tmpl",
    "tpl",
    "template",
    "in",
    "j2",
    "ps1",
    "xml",
    "properties",
    "repo",
];
/// Keys of a cloud-config that are checked as shell or as files, or whose module has variables.
const EXPANDING_KEYS: &str =
    "runcmd bootcmd write_files final_message apt yum_repos phone_home snap autoinstall";

/// A name, and where it stands.
type Use<'s> = (&'s str, Span);

pub(super) fn check(subject: &Subject, cx: &mut Context) {
    let mut uses = Vec::new();
    let is_filled_later = || subject.texts().any(|text| text.contains("envsubst"));
    for Content { excerpt, .. } in subject.contents.iter().filter(|it| is_data(it)) {
        in_text(excerpt, &mut uses, cx);
    }
    let reads_values = |key: &str| matches!(key, "EnvironmentFile" | "PassEnvironment");
    let reading = subject.units.settings().filter(|(_, setting)| reads_values(setting.key));
    let reading: BTreeSet<_> = reading.map(|(file, _)| file.name).collect();
    for (file, setting) in subject.units.settings().filter(|(_, it)| it.value.contains("${")) {
        // systemd expands variables in commands, from an environment that ucc may not see.
        let is_command = setting.key.starts_with("Exec");
        if !is_command || !file.is_dropin && !reading.contains(file.name) {
            let names = placeholders(setting.line);
            uses.extend(names.map(|(name, typed)| (name, file.excerpt.place(typed, cx))));
        }
    }
    if !uses.is_empty() && is_filled_later() {
        uses.clear();
    }
    let paths = subject.files().map(|file| &file.path);
    let accounts = subject.users().flat_map(|user| user.ssh_keys.iter().chain(&user.password_hash));
    for text in paths.chain(accounts).filter(|text| text.contains('{')) {
        in_text(&Excerpt::of(text), &mut uses, cx);
    }
    subject.configs.iter().for_each(|config| in_config(config, &mut uses, cx));
    in_scripts(subject, &reading, &mut uses, cx);

    uses.retain(|(name, at)| !is_predefined(name) && is_user_text(*at, cx));
    let mut skipped_names = if uses.is_empty() { BTreeSet::new() } else { provided(subject) };
    for (name, at) in uses.into_iter().filter(|(name, _)| skipped_names.insert(name)) {
        let help = match subject.destination.is_spec {
            true => format!(
                "for a variable of the spec, write `${{{{ {name} }}}}`; else give it a value"
            ),
            false => {
                "run the file through its template tool first, or give the name a value".into()
            }
        };
        let message =
            format!("nothing gives `{name}` a value: it looks like a leftover placeholder");
        cx.report(Diagnostic::warning(Code::LEFTOVER_PLACEHOLDER, at, message).help(help));
    }
}

fn is_data(Content { file, excerpt, .. }: &Content) -> bool {
    excerpt.text.contains('{')
        && !excerpt.text.contains("#!")
        && *file.mode & 0o111 != 0o111
        && unit_of_path(&file.path).is_none()
        && !EXPANDING_EXTENSIONS.contains(&extension(&file.path))
        && !EXPANDING.split(' ').any(|piece| file.path.contains(piece))
}

fn in_text<'s>(excerpt: &Excerpt<'s>, uses: &mut Vec<Use<'s>>, cx: &mut Context) {
    let lines = excerpt.text.lines().filter(|line| !line.trim_start().starts_with('#'));
    uses.extend(lines.flat_map(placeholders).map(|(name, typed)| (name, excerpt.place(typed, cx))));
}

fn in_config<'s>(config: &'s Node, uses: &mut Vec<Use<'s>>, cx: &mut Context) {
    let is_data = |key: &str| !EXPANDING_KEYS.split(' ').any(|known| known == key);
    let entries = config.entries().iter().filter(|entry| is_data(&entry.key));
    let mut pending: Vec<_> = entries.map(|entry| &entry.value).collect();
    while let Some(node) = pending.pop() {
        pending.extend(node.entries().iter().map(|entry| &entry.value));
        pending.extend(node.as_list().unwrap_or_default());
        in_text(&Excerpt::new(node.as_str().unwrap_or_default(), node.span), uses, cx);
    }
}

/// Each `${NAME}`, `{{NAME}}` and Terraform's `${snake_case}`: the name, and all of it.
fn placeholders(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.match_indices('{').filter_map(move |(at, _)| {
        let (start, name) = (at.checked_sub(1)?, leading_name(&text[at + 1..]));
        let closing = match text.as_bytes()[start] {
            b'$' if !text[..start].ends_with(['$', '\\']) => "}",
            b'{' => "}}",
            _ => return None,
        };
        let end = at + 1 + name.len();
        let is_capitals = name.len() > 1 && !name.contains(|c: char| c.is_ascii_lowercase());
        let is_terraforms = closing == "}" && name.trim_matches('_').contains('_');
        ((is_capitals || is_terraforms) && text[end..].starts_with(closing))
            .then(|| (name, &text[start..end + closing.len()]))
    })
}

/// `reading` holds the units that take variables from elsewhere.
fn in_scripts<'s>(
    subject: &'s Subject,
    reading: &BTreeSet<&str>,
    uses: &mut Vec<Use<'s>>,
    cx: &mut Context,
) {
    // What one step sources, or the runner's unit reads, reaches the steps and what they call.
    let mut has_unseen_values = reading.contains(subject.runner());
    for script in subject.scripts.iter().filter(|it| !matches!(it.stage, Stage::File(_))) {
        let imports = script.imports() || exports_computed_names(script);
        has_unseen_values |= imports && matches!(script.stage, Stage::Step(_) | Stage::Runcmd);
        let is_self_contained = !imports && !has_unseen_values;
        let bare =
            script.variables().filter(|(name, at)| is_self_contained && at.len() == name.len() + 3);
        for (name, at) in bare.filter(|(name, _)| name.len() > 1 && !is_predefined(name)) {
            if script.text[at.clone()].starts_with("${") {
                uses.push((name, script.at(at, cx)));
            }
        }
        // In single quotes, `${NAME}` is for a later shell. `{{NAME}}` is for no shell at all.
        for (name, typed) in placeholders(&script.text).filter(|(_, typed)| typed.starts_with('{'))
        {
            uses.push((name, script.place(typed, cx)));
        }
    }
}

/// As in `export $(cat file)`.
fn exports_computed_names(script: &Script) -> bool {
    let mut exports = script.commands().filter(|command| command.program() == "export");
    exports.any(|command| command.arguments().any(|word| word.starts_with('$')))
}

fn is_predefined(name: &str) -> bool {
    PREDEFINED.split(' ').any(|known| known == name)
        || PREDEFINED_PREFIXES.iter().any(|it| name.starts_with(it))
}

/// Names that something may set or replace: each word that stands anywhere other than in a plain
/// expansion, and each name on a line that runs `sed`.
fn provided<'s>(subject: &Subject<'s>) -> BTreeSet<&'s str> {
    let mut names = BTreeSet::new();
    for line in subject.texts().flat_map(str::lines).filter(|it| !it.trim_start().starts_with('#'))
    {
        let (replaces, is_quoted) = (line.contains("sed "), line.contains("'s"));
        let mut at = 0;
        while let Some(skipped) = line[at..].find(|c: char| c.is_ascii_alphabetic() || c == '_') {
            let (before, name) = (&line[..at + skipped], leading_name(&line[at + skipped..]));
            at += skipped + name.len();
            let is_braced = before.ends_with('{') && line[at..].starts_with('}');
            let is_replaced =
                replaces && (before.ends_with("{{") || before.ends_with("\\${") || is_quoted);
            // In `--label NAME=${NAME}` the first `NAME` assigns nothing.
            let is_echoed = line[at..].strip_prefix('=').is_some_and(|value| {
                let inner = value.trim_start_matches(['"', '$', '{']);
                inner.len() < value.len()
                    && leading_name(inner) == name
                    && inner[name.len()..].starts_with('}')
            });
            if is_replaced || !is_braced && !is_echoed && !before.ends_with('$') {
                names.insert(name);
            }
        }
    }
    names
}
