//! Mistakes in what lets people in: SSH keys, passwords and sudo rules.

mod names;
mod passwords;
mod ssh_keys;
mod sudo;

use super::excerpt::{Excerpt, is_user_text};
use super::subject::Subject;
use crate::base::context::Context;
use crate::base::path;
use crate::model::target::System;
use crate::syntax::schema::Text;

pub(super) use names::refused as refused_name;
pub(super) use passwords::check as password;
pub(super) use ssh_keys::check as ssh_keys;
pub(super) use sudo::rule as sudo_rule;

/// Accounts that stock images have, beyond the groups and default users in `data/systems.yaml`.
const SERVICE_ACCOUNTS: [&str; 14] = [
    "nobody",
    "nogroup",
    "syslog",
    "sshd",
    "chrony",
    "_chrony",
    "messagebus",
    "dbus",
    "polkitd",
    "ssl-cert",
    "crontab",
    "admin",
    "centos",
    "fedora",
];

pub(super) fn check(subject: &Subject, cx: &mut Context) {
    for user in subject.users() {
        check_each(&user.ssh_keys, ssh_keys, cx);
        check_each(&user.sudo, sudo_rule, cx);
        check_each(user.password_hash.as_slice(), password, cx);
    }
    for content in &subject.contents {
        let path = content.file.path.as_str();
        if path.contains("/.ssh/authorized_keys") {
            ssh_keys(&content.excerpt, cx);
        } else if is_sudoers(path) {
            sudo::file(&content.excerpt, cx);
        }
    }
}

/// Runs `check` on those of `texts` that the user wrote.
fn check_each(texts: &[Text], check: fn(&Excerpt, &mut Context), cx: &mut Context) {
    for text in texts {
        if is_user_text(text.span, cx) {
            check(&Excerpt::of(text), cx);
        }
    }
}

pub(super) fn is_sudoers(path: &str) -> bool {
    path == "/etc/sudoers" || path::is_within(path, "/etc/sudoers.d")
}

/// Whether the stock image of `os`, or else of any system, has a user or group of this name.
pub(super) fn is_stock_account(name: &str, os: Option<&System>) -> bool {
    let has = |os: &System| os.default_user == name || os.has_group(name) || os.has_user(name);
    SERVICE_ACCOUNTS.contains(&name)
        || name.starts_with("systemd-")
        || os.map_or_else(|| System::all().iter().any(has), has)
}

/// Whether cloud-init makes a user of this name on `os`, or else on any system, unless told otherwise.
pub(super) fn is_default_user(name: &str, os: Option<&System>) -> bool {
    let has = |os: &System| os.default_user == name && os.cloud_init.is_some();
    os.map_or_else(|| System::all().iter().any(has), has)
}
