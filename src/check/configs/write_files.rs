//! Entries of `write_files` that cloud-init fails on, or does not write as intended.

use std::collections::BTreeSet;

use super::{accounts, items};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::path;
use crate::check::excerpt::has_placeholder;
use crate::check::subject::Subject;
use crate::check::users::{is_default_user, is_stock_account};
use crate::consumer;
use crate::model::target::System;
use crate::syntax::yaml::Node;

const LATER_FILES: &str = "cloud-init then skips every later file";

pub(super) fn check(subject: &Subject, cx: &mut Context) {
    let os = subject.destination.os;
    let mut new: BTreeSet<&str> =
        subject.configs.iter().flat_map(|it| accounts::names(it)).collect();
    new.extend(subject.users().map(|user| user.name.as_str()));
    new.retain(|name| !is_stock_account(name, os));
    let made_early = subject.boot_operands();
    new.retain(|name| !made_early.contains(name));
    let commands = subject.configs.iter().flat_map(|config| items(config, "runcmd"));
    let mut words = commands.flat_map(Node::items).filter_map(Node::as_str);
    let runs_chmod = words.any(|text| text.starts_with("chmod"));
    let keeps_special_bits = runs_chmod || os.is_some_and(|os| os.has_cloud_init(25, 3));
    for file in subject.configs.iter().flat_map(|config| items(config, "write_files")) {
        let findings = [path(file), mode(file, keeps_special_bits), owner(file, &new, os)];
        findings.into_iter().flatten().for_each(|finding| cx.report(finding));
    }
    let chowns = subject.commands().filter(|(_, it)| it.program() == "chown" && it.has_flag('R'));
    let chowned: Vec<_> = chowns.flat_map(|(_, command)| command.operands().skip(1)).collect();
    for file in subject.user_configs.iter().flat_map(|config| items(config, "write_files")) {
        let found = before_default_user(file, &made_early, os).or_else(|| deferred_home(file, os));
        let is_chowned = |finding: &Diagnostic| {
            let path = file.text_at("path").unwrap_or_default();
            finding.code == Code::HOME_LEFT_TO_ROOT
                && chowned.iter().any(|it| path::is_within(path, it))
        };
        found.filter(|it| !is_chowned(it)).into_iter().for_each(|finding| cx.report(finding));
    }
}

fn is_deferred(file: &Node, os: Option<&System>) -> bool {
    can_defer(os) && file.get("defer").is_some_and(consumer::is_true)
}

fn can_defer(os: Option<&System>) -> bool {
    os.is_none_or(|os| os.has_cloud_init(21, 4))
}

fn defer_help(os: Option<&System>) -> &'static str {
    match can_defer(os) {
        true => "add `defer: true`",
        false => {
            "write it elsewhere as root, and `install` it in `runcmd`: this system lacks `defer`"
        }
    }
}

/// The user in whose home `path` lies, and the rest of it.
fn in_home(path: &str) -> Option<(&str, &str)> {
    path.strip_prefix("/home/")?.split_once('/')
}

/// A stock image does not hold its default user: cloud-init makes that one too.
fn before_default_user(
    file: &Node,
    made_early: &BTreeSet<&str>,
    os: Option<&System>,
) -> Option<Diagnostic> {
    let is_late = |name: &&str| {
        is_default_user(name, os) && !made_early.contains(name) && !is_deferred(file, os)
    };
    let owner = file.get("owner").and_then(Node::spanned).unwrap_or_default();
    if let Some(name) = owner.split(':').map(str::trim).find(is_late) {
        let message = format!("on a stock image, this file is written before `{name}` is created");
        let warning = Diagnostic::warning(Code::WRITTEN_TOO_EARLY, owner.span, message);
        return Some(warning.note(LATER_FILES).help(defer_help(os)));
    }
    let path = file.get("path")?.spanned()?;
    let user = in_home(&path).map(|(user, _)| user).filter(is_late)?;
    let message =
        format!("on a stock image, this makes the home of `{user}` too early, and for root");
    Some(Diagnostic::warning(Code::HOME_LEFT_TO_ROOT, path.span, message).help(defer_help(os)))
}

/// A missing folder goes to the file's owner, and before 23.1 to root.
fn deferred_home(file: &Node, os: Option<&System>) -> Option<Diagnostic> {
    let path = file.get("path")?.spanned().filter(|_| is_deferred(file, os))?;
    let (user, rest) = in_home(&path)?;
    let folder = rest.split_once('/').map(|(folder, _)| folder).filter(|it| *it != ".ssh")?;
    let help = match os.filter(|os| !os.has_cloud_init(23, 1)) {
        Some(_) => {
            "`chown -R` it in `runcmd`: before 23.1, cloud-init gives no folder away".to_owned()
        }
        None if file.get("owner").is_none() => format!("add `owner: {user}:{user}`"),
        None => return None,
    };
    let message =
        format!("`/home/{user}/{folder}` is made for root, so `{user}` cannot write there");
    Some(Diagnostic::warning(Code::HOME_LEFT_TO_ROOT, path.span, message).help(help))
}

fn path(file: &Node) -> Option<Diagnostic> {
    let path = file.get("path")?.spanned()?;
    let is_filled = path.starts_with('{') || path.starts_with("${");
    if path.starts_with('/') || is_filled {
        return None;
    }
    let message = format!("`{path}` is not an absolute path, so it ends up as `/{path}`");
    // cloud-init works in `/`, so only a path that needs expansion is sure to be wrong.
    let severity = if path.starts_with(['~', '$']) { Severity::Error } else { Severity::Warning };
    let finding = Diagnostic::new(severity, Code::INVALID_PATH, path.span, message);
    Some(finding.help("start it with `/`; `~` and variables are not expanded"))
}

fn mode(file: &Node, keeps_special_bits: bool) -> Option<Diagnostic> {
    let node = file.get("permissions")?;
    let text = node.as_str().filter(|text| !has_placeholder(text))?;
    let (message, help) = match consumer::file_mode(node) {
        Some(0) => ("cloud-init takes a mode of 0 for none, and leaves 0644", "use `\"0400\"`"),
        Some(mode @ 0o2000..) if mode & 0o100 != 0 && !keeps_special_bits => {
            ("before 25.3, cloud-init loses setuid and setgid", "`chmod` the file in `runcmd`")
        }
        Some(_) => return None,
        None => {
            let message = format!("`{text}` is not a file mode, so cloud-init leaves 0644");
            let error = Diagnostic::error(Code::IMPLAUSIBLE_MODE, node.span, message);
            return Some(error.help("write octal digits in quotes, such as `\"0644\"`"));
        }
    };
    Some(Diagnostic::warning(Code::IMPLAUSIBLE_MODE, node.span, message).help(help))
}

/// `new` holds the accounts that `users` and `groups` create, which is after `write_files`.
fn owner(file: &Node, new: &BTreeSet<&str>, os: Option<&System>) -> Option<Diagnostic> {
    let owner = file.get("owner").and_then(Node::spanned).unwrap_or_default();
    let mut names = owner.split(':').map(str::trim);
    if names.clone().any(|name| name.parse::<u32>().is_ok()) {
        let message = "cloud-init looks an owner up by name, so a number fails";
        let error = Diagnostic::error(Code::UNKNOWN_OWNER, owner.span, message).note(LATER_FILES);
        return Some(error.help("give the name, or `chown` the file in `runcmd`"));
    }
    if is_deferred(file, os) {
        return None;
    }
    let help = defer_help(os);
    if let Some(name) = names.find(|name| new.contains(name)) {
        let message = format!("this file is written before `{name}` is created");
        let error = Diagnostic::error(Code::WRITTEN_TOO_EARLY, owner.span, message);
        return Some(error.note(LATER_FILES).help(help));
    }
    let path = file.get("path")?.spanned()?;
    let (user, _) = in_home(&path).filter(|it| new.contains(it.0))?;
    let message =
        format!("this file is written before `{user}` is created, whose home is then root's");
    Some(Diagnostic::warning(Code::WRITTEN_TOO_EARLY, path.span, message).help(help))
}
