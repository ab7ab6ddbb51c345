//! `groups`, `chpasswd`, `password`, `ssh_pwauth`, and the keys of `users` that a spec lacks.

use super::replacements::{Replacements, boolean, invalid, left_out, take_boolean};
use crate::base::context::Context;
use crate::base::source::Span;
use crate::frontend::tree::{items, items_mut};
use crate::syntax::shell;
use crate::syntax::yaml::{Node, Value, typed};

/// sshd keeps the first value that it reads, so this sorts before an image's own files.
const SSHD_FILE: &str = "/etc/ssh/sshd_config.d/10-ucc-passwords.conf";

pub(super) fn rewrite(config: &mut Node, out: &mut Replacements, cx: &mut Context) {
    let places = ["groups", "users", "chpasswd", "password"].map(|key| config.get(key));
    let span = places.into_iter().flatten().next().map_or(Span::NONE, |node| node.span);
    let mut lines = config.remove("groups").map(|it| groups(&it, cx)).unwrap_or_default();
    if let Some(users) = config.get_mut("users").filter(|it| it.as_str().is_some()) {
        *users = Node::list([users.clone()], users.span);
    }
    for entry in items_mut(config, "users") {
        lines.extend(user(entry, out, cx).unwrap_or_default());
    }
    lines.extend(passwords(config, out, cx));
    out.step("accounts", span, &lines);
    password_login(config, out);
    drop_malformed_keys(config, cx);
}

/// Empties `ssh_authorized_keys` if one of its items is not text.
fn drop_malformed_keys(config: &mut Node, cx: &mut Context) {
    let Some(keys) = config.get_mut("ssh_authorized_keys").filter(|it| !it.is_null()) else {
        return;
    };
    let Some(item) = keys.items().iter().find(|it| it.as_str().is_none()) else { return };
    let message = "all of `ssh_authorized_keys` is left out, since this item is not text";
    left_out(item.span, message.into(), "remove it, or put it in quotes if it holds `: `", cx);
    *keys = Node::list([], keys.span);
}

/// `text`, if it is a name that no shell or option parser takes for anything else.
fn name(text: &str, place: &Node, cx: &mut Context) -> Option<String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) && !text.starts_with('-') {
        return Some(text.to_owned());
    }
    invalid(place, "this is not the name of a user or a group", "use letters, digits and `_.-`", cx)
}

fn names(node: &Node, cx: &mut Context) -> Vec<String> {
    let texts = node.items().iter().filter(|item| !item.is_null());
    let words = texts
        .flat_map(|it| it.as_str().unwrap_or("?").split(',').map(move |word| (word.trim(), it)));
    words.filter(|(word, _)| !word.is_empty()).filter_map(|(word, it)| name(word, it, cx)).collect()
}

fn groups(node: &Node, cx: &mut Context) -> Vec<String> {
    // Flatcar and Fedora CoreOS keep their own groups where `usermod` does not look.
    let create = |group: &str| {
        format!(
            "grep -q ^{group}: /etc/group || getent group {group} >>/etc/group || groupadd {group}"
        )
    };
    let mut lines = Vec::new();
    for item in node.items() {
        if item.as_map().is_none() {
            lines.extend(names(item, cx).iter().map(|group| create(group)));
        }
        for entry in item.entries() {
            let Some(group) = name(&entry.key, item, cx) else { continue };
            lines.push(create(&group));
            // cloud-init skips a member who does not exist.
            let join = |user| format!("! id {user} &>/dev/null || usermod -aG {group} {user}");
            lines.extend(names(&entry.value, cx).into_iter().map(join));
        }
    }
    lines
}

/// Removes the keys of a `users` entry that commands can apply afterwards, and gives the commands.
fn user(entry: &mut Node, out: &mut Replacements, cx: &mut Context) -> Option<Vec<String>> {
    let Value::Map(fields) = &mut entry.value else { return None };
    fields.iter_mut().for_each(|field| field.key.value = field.key.replace('-', "_"));
    let login = name(entry.text_at("name").filter(|it| *it != "default")?, entry.get("name")?, cx)?;
    let mut lines = Vec::new();
    entry.remove("no_log_init");
    entry.remove("create_groups");
    for key in ["no_create_home", "ssh_redirect_user", "inactive"] {
        if boolean(entry, key) == Some(false) {
            entry.remove(key);
        }
    }
    if take_boolean(entry, "no_user_group") == Some(true) {
        entry.fill("primary_group", Node::text("users", entry.span));
    }
    if let Some(groups) = entry.get_mut("groups").filter(|it| it.as_map().is_some()) {
        let keys = groups.entries().iter().map(|it| Node::text(&*it.key, it.key.span));
        *groups = Node::list(keys.collect::<Vec<_>>(), groups.span);
    }
    for (key, option) in [("expiredate", "-e"), ("inactive", "-f"), ("selinux_user", "-Z")] {
        if let Some(value) =
            entry.get(key).and_then(Node::spanned).filter(|_| boolean(entry, key).is_none())
        {
            lines.push(shell::command(["usermod", option, &value, &login]));
            entry.remove(key);
        }
    }
    for rule in entry.remove("doas").iter().flat_map(Node::items).filter(|it| !it.is_null()) {
        let Some(rule) = rule.as_str() else {
            invalid::<()>(rule, "a `doas` rule must be text", "write it as in `permit NAME`", cx);
            continue;
        };
        let rule = shell::quote(rule);
        lines.push(format!(
            "grep -qsxF -e {rule} /etc/doas.conf || printf '%s\\n' {rule} >>/etc/doas.conf"
        ));
    }
    let is_locked = boolean(entry, "lock_passwd") != Some(false);
    if let Some(password) = entry.remove("plain_text_passwd") {
        lines.extend(set_password(&login, &password, false, out, cx));
        lines.extend(is_locked.then(|| format!("usermod -L {login}")));
    }
    // Setting a password unlocks it.
    if ["passwd", "hashed_passwd"].iter().all(|key| entry.get(key).is_none()) {
        entry.remove("lock_passwd");
    }
    Some(lines)
}

fn set_password(
    user: &str,
    password: &Node,
    is_hash: bool,
    out: &mut Replacements,
    cx: &mut Context,
) -> Option<String> {
    let text = password.as_str().unwrap_or_default();
    cx.secrets.add(text);
    if text.is_empty() || text.contains(char::is_control) {
        return invalid(password, "this is not a password", "give some text on one line", cx);
    }
    let path = out.private_file(&format!("{user}:{text}\n"), password.span);
    // The step may run again, and by then the file is gone.
    let option = if is_hash { " -e" } else { "" };
    Some(format!("if [ -e {path} ]; then chpasswd{option} <{path}; rm {path}; fi"))
}

/// As cloud-init does, this shows the password on the console and nowhere else.
fn set_random_password(user: &str) -> String {
    format!("echo \"{user}:$(head -c15 /dev/urandom | base64)\" | tee /dev/console | chpasswd")
}

fn passwords(config: &mut Node, out: &mut Replacements, cx: &mut Context) -> Vec<String> {
    let mut section = config.remove("chpasswd").unwrap_or(Node::null(Span::NONE));
    // Each user with a password, or none for a random one, and whether that is a hash.
    let mut wanted: Vec<(Node, Option<Node>, bool)> = Vec::new();
    for user in items(&section, "users") {
        let kind = user.text_at("type").unwrap_or("hash");
        let password = user.get("password").cloned().unwrap_or(Node::null(user.span));
        if !["hash", "text", "RANDOM"].contains(&kind) {
            invalid::<()>(user, "this `type` is unknown", "use `hash`, `text` or `RANDOM`", cx);
        }
        let login = user.get("name").unwrap_or(user).clone();
        wanted.push((login, Some(password).filter(|_| kind != "RANDOM"), kind == "hash"));
    }
    let mut pairs: Vec<(Node, Node)> = Vec::new();
    for list in items(&section, "list") {
        for line in list.as_str().unwrap_or(":").lines().filter(|line| !line.trim().is_empty()) {
            let (user, password) = line.split_once(':').unwrap_or((line, ""));
            pairs.push((Node::text(user, list.span), Node::text(password, list.span)));
        }
    }
    if let Some(password) =
        config.remove("password").filter(|_| wanted.is_empty() && pairs.is_empty())
    {
        pairs.push((Node::text(&out.target.os.default_user, password.span), password));
    }
    for (user, password) in pairs {
        let text = password.as_str().unwrap_or_default();
        let is_hash = ["$1$", "$2a$", "$2y$", "$5$", "$6$"].iter().any(|it| text.starts_with(it));
        let is_random = matches!(text, "R" | "RANDOM");
        wanted.push((user, (!is_random).then_some(password), is_hash));
    }
    let expires = take_boolean(&mut section, "expire") != Some(false);
    let mut lines = Vec::new();
    for (user, password, is_hash) in wanted {
        let Some(user) = name(user.as_str().unwrap_or_default(), &user, cx) else { continue };
        lines.extend(match password {
            Some(password) => set_password(&user, &password, is_hash, out, cx),
            None => Some(set_random_password(&user)),
        });
        lines.extend(expires.then(|| format!("chage -d 0 {user}")));
    }
    ["users", "list"].into_iter().for_each(|key| drop(section.remove(key)));
    if !section.is_empty() {
        config.set("chpasswd", section);
    }
    lines
}

fn password_login(config: &mut Node, out: &mut Replacements) {
    let Some(word) = config.get("ssh_pwauth").and_then(Node::spanned) else { return };
    let value = match typed::boolean(&word) {
        Some(true) => "yes",
        Some(false) => "no",
        None if *word == "1" => "yes",
        None if *word == "0" => "no",
        None if *word == "unchanged" => return drop(config.remove("ssh_pwauth")),
        None => return,
    };
    config.remove("ssh_pwauth");
    out.file(SSHD_FILE, "0600", &format!("PasswordAuthentication {value}\n"), word.span);
    // Ignition writes the file before sshd starts.
    if !out.target.format.needs_ignition() {
        let reload = "systemctl try-reload-or-restart ssh.service || systemctl try-reload-or-restart sshd.service";
        out.step("sshd", word.span, &[format!("{reload} || true")]);
    }
}
