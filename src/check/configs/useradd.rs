//! Accounts of a cloud-config that `useradd` refuses, or that nobody can then log in to.

use std::collections::{BTreeMap, BTreeSet};

use super::accounts::{self, field, listed};
use super::items;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::source::{Span, Spanned};
use crate::check::excerpt::has_placeholder;
use crate::check::subject::Subject;
use crate::check::users::{is_default_user, is_stock_account, refused_name};
use crate::consumer::is_date;
use crate::model::target::System;
use crate::syntax::schema::Text;
use crate::syntax::yaml::{Node, Style, Value, typed};

const LATER_USERS: &str = "cloud-init then makes no later user, and the default user comes last";
const PASSWORDS: [&str; 3] = ["passwd", "hashed_passwd", "plain_text_passwd"];

pub(super) fn check(subject: &Subject, cx: &mut Context) {
    let os = subject.destination.os;
    let made_early = subject.boot_operands();
    let declared = subject.configs.iter().filter_map(|config| config.get("groups"));
    let mut groups: BTreeSet<&str> = declared.flat_map(listed).collect();
    let mut ids = BTreeMap::new();
    for user in subject.user_configs.iter().flat_map(|config| items(config, "users")) {
        let Some(name) = user.get("name").unwrap_or(user).spanned() else { continue };
        if *name == "default" || has_placeholder(&name) || made_early.contains(name.as_str()) {
            continue;
        }
        if user.as_map().is_none() && name.contains(',') {
            continue;
        }
        locked_password(user, &name, subject).into_iter().for_each(|it| cx.report(it));
        if os.map_or(*name == "root", |os| os.has_user(&name)) {
            ignored_for_existing(user, &name).into_iter().for_each(|it| cx.report(it));
            continue;
        }
        // A missing primary group is made only if there are further groups.
        if field(user, "groups").is_some() && flag(user, "create_groups") != Some(false) {
            let own = ["groups", "primary_group"].into_iter().filter_map(|key| field(user, key));
            groups.extend(own.flat_map(listed));
        }
        let exists = |group: &str| groups.contains(group) || made_early.contains(group);
        let mut found = refused_values(user, &name);
        found.extend(own_group(user, &name, &groups, os));
        found.extend(missing_groups(user, |group| exists(group) || is_stock_account(group, os)));
        if let Some(id) = user.get("uid").and_then(Node::spanned)
            && let Some((first, other)) = ids.insert(id.value.clone(), (id.span, name.clone()))
            && other != name
        {
            let error =
                refusal(id.span, format!("`{other}` has this id already"), "choose another");
            found.push(error.related(first, "given here"));
        }
        found.into_iter().for_each(|finding| cx.report(finding.note(LATER_USERS)));
        groups.extend(user.get("name").unwrap_or(user).as_str());
    }
    for config in subject.user_configs {
        members_not_yet_made(config, subject, cx);
        unquoted_expiry_dates(config, cx);
        unknown_password_holders(config, subject, &made_early, cx);
    }
}

fn flag(user: &Node, key: &str) -> Option<bool> {
    typed::to_json(field(user, key)?).as_bool()
}

fn refusal(span: Span, reason: String, help: &str) -> Diagnostic {
    Diagnostic::error(Code::ACCOUNT_REFUSED, span, format!("`useradd` fails: {reason}")).help(help)
}

fn refused_values(user: &Node, name: &Text) -> Vec<Diagnostic> {
    let text =
        |key| field(user, key)?.spanned().filter(|it| !it.is_empty() && !has_placeholder(it));
    let mut found = Vec::from_iter(refused_name(name));
    for group in field(user, "groups").map(Node::items).unwrap_or_default() {
        let text = group.as_str().filter(|text| !has_placeholder(text)).unwrap_or_default();
        let names = text.split(',').map(|name| group.span.with(name.trim().to_owned()));
        found.extend(names.filter_map(|name| refused_name(&name)));
    }
    for path in ["shell", "homedir"].into_iter().filter_map(text).filter(|it| !it.starts_with('/'))
    {
        found.push(refusal(
            path.span,
            format!("`{path}` is not an absolute path"),
            "start it with `/`",
        ));
    }
    if let Some(gecos) = text("gecos").filter(|it| it.contains([':', '\n'])) {
        found.push(refusal(gecos.span, "this holds `:` or a line break".into(), "remove it"));
    }
    let is_count = |text: &str| text.parse::<i32>().is_ok() || typed::boolean(text).is_some();
    if let Some(days) = text("inactive").filter(|it| !is_count(it)) {
        let help = "give a number of days; a date belongs in `expiredate`";
        found.push(refusal(days.span, "`inactive` is not a number".into(), help));
    }
    found
}

/// `useradd` makes a group of the user's name unless it is told otherwise, and fails if it exists.
fn own_group(
    user: &Node,
    name: &Text,
    made: &BTreeSet<&str>,
    os: Option<&System>,
) -> Option<Diagnostic> {
    let is_new = !made.contains(name.as_str());
    if field(user, "primary_group").is_some() || flag(user, "no_user_group") == Some(true) {
        return None;
    }
    let has_group =
        |os: &&System| os.cloud_init.is_some() && os.has_group(name) && !os.has_user(name);
    let (severity, reason) = match os.filter(has_group) {
        Some(os) => (Severity::Error, format!("`{}` has a group `{name}`", os.name)),
        None if is_new => {
            let other = System::all().iter().find(has_group).filter(|_| os.is_none())?;
            (Severity::Warning, format!("a system such as `{}` has a group `{name}`", other.name))
        }
        // Some images come with their default user, and then nothing is added.
        None if is_default_user(name, os) => {
            (Severity::Warning, format!("the group `{name}` is made first"))
        }
        None => (Severity::Error, format!("the group `{name}` is made first")),
    };
    let help = format!("add `primary_group: {name}`, or use another name for one of the two");
    Some(Diagnostic { severity, ..refusal(name.span, reason, &help) })
}

fn missing_groups(user: &Node, exists: impl Fn(&str) -> bool) -> Vec<Diagnostic> {
    let wanted = ["primary_group", "groups"].into_iter().filter_map(|key| field(user, key));
    let wanted = wanted.flat_map(|node| listed(node).map(|name| node.span.with(name)));
    let is_missing = |name: &str| {
        !name.is_empty() && !exists(name) && name.parse::<u32>().is_err() && !has_placeholder(name)
    };
    let warning = |group: Spanned<&str>| {
        let message =
            format!("nothing here creates the group `{group}`, without which `useradd` fails");
        Diagnostic::warning(Code::ACCOUNT_REFUSED, group.span, message)
            .help("list it under the top-level key `groups`")
    };
    wanted.filter(|group| is_missing(group)).map(warning).collect()
}

/// Of an account that exists, cloud-init changes only the keys, the sudo rules and some passwords.
fn ignored_for_existing(user: &Node, name: &str) -> Option<Diagnostic> {
    let ignored = ["passwd", "groups", "homedir", "uid", "primary_group"];
    let entry = ignored.into_iter().find_map(|key| user.entry(key))?;
    let message =
        format!("the image has the account `{name}`, so cloud-init ignores `{}`", entry.key);
    let help = match entry.key.as_str() {
        "passwd" => "write `hashed_passwd`",
        _ => "choose another name, or run `usermod` in a command",
    };
    Some(Diagnostic::warning(Code::STOCK_IMAGE, entry.key.span, message).help(help))
}

fn locked_password(user: &Node, name: &str, subject: &Subject) -> Option<Diagnostic> {
    let password = PASSWORDS.into_iter().find_map(|key| field(user, key))?;
    let is_set_again = |config: &&Node| password_holders(config).iter().any(|it| **it == name);
    let is_deliberate = field(user, "lock_passwd").is_some()
        || password.as_str().is_none_or(|it| it.is_empty() || it.starts_with(['!', '*']))
        || subject.configs.iter().any(is_set_again);
    let message = format!("cloud-init locks this password, so `{name}` cannot use it");
    let warning = Diagnostic::warning(Code::PASSWORD_LOCKED, user.get("name")?.span, message);
    (!is_deliberate).then(|| warning.help("add `lock_passwd: false`"))
}

/// The users whose passwords `chpasswd` sets.
fn password_holders(config: &Node) -> Vec<Text> {
    let mut names: Vec<_> =
        items(config, "chpasswd.users").iter().filter_map(|it| it.get("name")?.spanned()).collect();
    for list in items(config, "chpasswd.list") {
        let lines =
            list.as_str().unwrap_or_default().lines().filter_map(|line| line.split_once(':'));
        names.extend(lines.map(|(name, _)| list.span.with(name.trim().to_owned())));
    }
    names
}

fn unknown_password_holders(
    config: &Node,
    subject: &Subject,
    made_early: &BTreeSet<&str>,
    cx: &mut Context,
) {
    // Without a system, the name may be that of any image's own user.
    let Some(os) = subject.destination.os else { return };
    let mut known: BTreeSet<_> =
        subject.configs.iter().flat_map(|it| accounts::names(it)).collect();
    known.extend(subject.users().map(|user| user.name.as_str()).chain(made_early.iter().copied()));
    for name in password_holders(config) {
        if !known.contains(name.as_str())
            && !is_stock_account(&name, Some(os))
            && !has_placeholder(&name)
        {
            let message = format!("`{}` has no user `{name}`, so `chpasswd` fails", os.name);
            let warning = Diagnostic::warning(Code::STOCK_IMAGE, name.span, message);
            cx.report(warning.help("add the user to `users`"));
        }
    }
}

/// cloud-init makes the groups before the users.
fn members_not_yet_made(config: &Node, subject: &Subject, cx: &mut Context) {
    let users = subject.configs.iter().flat_map(|config| items(config, "users"));
    let mut new: BTreeSet<_> =
        users.filter_map(|it| it.get("name").unwrap_or(it).as_str()).collect();
    new.extend(subject.users().map(|user| user.name.as_str()));
    new.retain(|name| !System::all().iter().any(|os| os.has_user(name)));
    for group in items(config, "groups").iter().flat_map(Node::entries) {
        let members = group.value.items().iter().filter_map(Node::spanned);
        for member in members.filter(|member| new.contains(member.as_str())) {
            let message = format!("`{member}` does not exist yet, and is not added to this group");
            let warning = Diagnostic::warning(Code::ACCOUNT_REFUSED, member.span, message);
            cx.report(warning.help(format!("add `{}` to that user's own `groups`", group.key)));
        }
    }
}

fn unquoted_expiry_dates(config: &Node, cx: &mut Context) {
    for date in items(config, "users").iter().filter_map(|user| user.get("expiredate")) {
        if matches!(&date.value, Value::Scalar(text, Style::Plain) if is_date(text)) {
            let message =
                "YAML reads a date here, and cloud-init takes only text: the account never expires";
            cx.report(
                Diagnostic::warning(Code::WRONG_TYPE, date.span, message).help("put it in quotes"),
            );
        }
    }
}
