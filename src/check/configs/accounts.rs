//! The users of a cloud-config.

use std::collections::BTreeMap;

use super::{items, texts};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::source::Span;
use crate::check::users;
use crate::syntax::yaml::{Node, typed};

/// The value of `key`, which older configs spell with hyphens.
pub(super) fn field<'a>(user: &'a Node, key: &str) -> Option<&'a Node> {
    user.get(key).or_else(|| user.get(&key.replace('_', "-")))
}

/// The names in a text with commas, a list, or a map's keys.
pub(crate) fn listed(node: &Node) -> impl Iterator<Item = &str> {
    let each = node.items().iter().flat_map(|item| {
        item.as_str().into_iter().chain(item.entries().iter().map(|entry| entry.key.as_str()))
    });
    each.flat_map(|names| names.split(',')).map(str::trim)
}

/// The users and groups that `config` creates.
pub(crate) fn names(config: &Node) -> Vec<&str> {
    let mut names: Vec<_> = config.get("groups").into_iter().flat_map(listed).collect();
    let users = ["users", "user", "system_info.default_user"].map(|path| items(config, path));
    for user in users.into_iter().flatten() {
        let own = ["name", "groups", "primary_group"].map(|key| field(user, key));
        let bare = Some(user).filter(|user| user.as_map().is_none());
        names.extend(own.into_iter().chain([bare]).flatten().flat_map(listed));
    }
    names
}

pub(super) fn check(config: &Node, cx: &mut Context) {
    let mut first_named = BTreeMap::new();
    for user in items(config, "users").iter().chain(config.get("user")).chain([config]) {
        let supplied = |key| field(user, key).into_iter().flat_map(texts);
        supplied("ssh_authorized_keys").for_each(|keys| users::ssh_keys(&keys, cx));
        supplied("passwd").chain(supplied("hashed_passwd")).for_each(|it| users::password(&it, cx));
        let rules = supplied("sudo").filter(|rule| typed::boolean(rule.text) != Some(false));
        rules.for_each(|rule| users::sudo_rule(&rule, cx));
        if let Some(name) = user.get("name").and_then(Node::spanned)
            && let Some(first) = first_named.insert(name.value.clone(), name.span)
        {
            let message = format!("the user `{name}` appears twice, and one entry's values win");
            let warning = Diagnostic::warning(Code::DUPLICATE_NAME, name.span, message);
            cx.report(warning.related(first, "first given here").help("join the two entries"));
        }
    }
}

/// A `users` list without `default` removes the image's user, and the cloud's key pair with it.
pub(crate) fn default_user(configs: &[&Node], cx: &mut Context) {
    let lists = configs.iter().filter_map(|config| config.entry("users"));
    let Some(list) = lists.clone().find(|entry| entry.value.as_list().is_some()) else { return };
    let entries: Vec<_> = lists.flat_map(|entry| entry.value.items()).collect();
    let mut names = entries.iter().flat_map(|user| listed(user.get("name").unwrap_or(user)));
    let is_nameless = |user: &&Node| user.as_map().is_some() && user.get("name").is_none();
    let is_kept = names.any(|name| name == "default")
        || entries.iter().any(is_nameless)
        || configs.iter().any(|it| it.get("user").is_some());
    if is_kept || entries.is_empty() {
        return;
    }
    let credentials =
        ["ssh_authorized_keys", "ssh_import_id", "passwd", "hashed_passwd", "plain_text_passwd"];
    let can_log_in =
        entries.iter().any(|user| credentials.iter().any(|key| field(user, key).is_some()));
    let orphaned =
        configs.iter().flat_map(|it| ["ssh_authorized_keys", "password"].map(|key| it.entry(key)));
    let orphaned = orphaned.flatten().next().map_or(Span::NONE, |entry| entry.key.span);
    // Where a listed user can log in, leaving the default one out is most likely deliberate.
    let severity =
        if can_log_in && orphaned.is_none() { Severity::Note } else { Severity::Warning };
    let message =
        "without `default` in this list, the image's user and the cloud's key pair are gone";
    let mut finding = Diagnostic::new(severity, Code::DEFAULT_USER_DROPPED, list.key.span, message);
    if !orphaned.is_none() {
        finding = finding.related(orphaned, "this is for the default user");
    }
    cx.report(finding.help("add `- default` as its first entry"));
}
