//! Values and part types that an older cloud-init drops. Keys that are too new are left to `schema`.

use super::items;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::source::Span;
use crate::consumer::Part;
use crate::consumer::content_type::{self, BOOTHOOK, JINJA};
use crate::model::target::{System, Version};
use crate::syntax::yaml::{Node, typed};

/// A place, the first release that supports it, what older ones do, and the help.
type Incompatibility = (Span, Version, String, &'static str);

pub(super) fn check(config: &Node, os: &System, cx: &mut Context) {
    let mut found: Vec<Incompatibility> = Vec::new();
    let mut add = |node: &Node, (major, minor), effect: &str, help| {
        found.push((node.span, Version::series(major, minor), effect.to_owned(), help));
    };
    for id in items(config, "users").iter().filter_map(|user| user.get("uid")) {
        if typed::to_json(id).is_number() {
            add(id, (22, 2), "ignores a `uid` that is a number", "put it in quotes");
        }
    }
    for package in items(config, "packages").iter().filter(|it| it.as_map().is_some()) {
        add(package, (23, 4), "installs no package if one is a map", "list the names alone");
    }
    let entries = |path| config.at(path).map(Node::entries).unwrap_or_default().iter();
    for repository in
        entries("yum_repos").map(|it| &it.value).filter(|it| it.get("baseurl").is_none())
    {
        let since = if repository.get("metalink").is_some() { (24, 2) } else { (24, 3) };
        add(repository, since, "skips a repository without `baseurl`", "add one");
    }
    for source in entries("apt.sources").filter_map(|it| it.value.get("source")) {
        if source.as_str().is_some_and(|line| line.contains("$KEY_FILE")) {
            add(source, (21, 4), "has no `$KEY_FILE`", "leave `signed-by` out");
        }
    }
    if let Some(list) = config
        .at("apt.sources_list")
        .filter(|it| it.as_str().is_some_and(|it| it.contains("Types:")))
    {
        add(
            list,
            (23, 4),
            "writes deb822 text to `sources.list`, where apt refuses it",
            "write `deb` lines",
        );
    }
    found.into_iter().filter_map(|it| finding(it, os)).for_each(|it| cx.report(it));

    for key in ["runcmd", "bootcmd"] {
        // An empty entry has no text to point at.
        let Some(entry) = config.entry(key).filter(|it| it.value.items().iter().any(Node::is_null))
        else {
            continue;
        };
        let effect = format!("runs nothing of `{key}` if an entry is empty");
        let incompatibility =
            (entry.key.span, Version::series(21, 4), effect, "remove the `-` that has no command");
        finding(incompatibility, os).into_iter().for_each(|it| cx.report(error_on_debian(it, os)));
    }
}

pub(crate) fn part(part: &Part, os: &System) -> Option<Diagnostic> {
    let (since, effect, help) = match part.content_type.as_str() {
        kind if kind.starts_with("text/x-shellscript-per-") => (
            Version::series(22, 1),
            format!("skips a `{kind}` part"),
            "use `text/x-shellscript`, or `bootcmd` for every boot",
        ),
        JINJA if content_type::rendered(JINJA, &part.text) == BOOTHOOK => {
            (Version::series(24, 4), "skips a template of a boothook".into(), "use `bootcmd`")
        }
        _ => return None,
    };
    finding((part.type_span(), since, effect, help), os).map(|it| error_on_debian(it, os))
}

fn finding((span, since, effect, help): Incompatibility, os: &System) -> Option<Diagnostic> {
    let oldest = os.cloud_init.filter(|oldest| *oldest < since)?;
    let message = format!("before {since}, cloud-init {effect}; `{}` may have {oldest}", os.name);
    Some(Diagnostic::warning(Code::NEWER_CLOUD_INIT, span, message).help(help))
}

/// A release of Debian keeps its cloud-init. The other systems get newer ones as updates.
fn error_on_debian(warning: Diagnostic, os: &System) -> Diagnostic {
    match os.distribution() {
        "debian" => Diagnostic {
            severity: Severity::Error,
            message: warning.message.replace(" may have ", " has "),
            ..warning
        },
        _ => warning,
    }
}
