//! `autoinstall`: answers for Ubuntu's installer, with a cloud-config for the installed system inside.

use super::schema::{self, is_top_level_key};
use super::{texts, words};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity, nearest};
use crate::check::users;
use crate::model::target::System;
use crate::syntax::yaml::Node;

/// The installer's own keys.
const KEYS: &str = "version interactive-sections early-commands locale refresh-installer keyboard \
    source network proxy apt storage identity active-directory ubuntu-pro ubuntu-advantage ssh codecs \
    drivers oem snaps debconf-selections packages kernel kernel-crash-dumps timezone updates shutdown \
    late-commands error-commands reporting user-data zdevs";
/// Keys that, beside `autoinstall`, apply to the installer's session and not to the installed system.
const INSTALLER_ONLY: [&str; 4] = ["users", "packages", "write_files", "runcmd"];

pub(super) fn check(config: &Node, os: Option<&System>, cx: &mut Context) {
    let Some(answers) = config.get("autoinstall") else { return };
    for key in answers.entries().iter().map(|entry| &entry.key) {
        let message = format!("the installer has no key `{key}`, and ignores or refuses it");
        let warning = Diagnostic::warning(Code::UNKNOWN_KEY, key.span, message);
        cx.report(match nearest(key, KEYS.split(' ')) {
            Some(known) if known == **key => continue,
            _ if is_top_level_key(key) => {
                warning.help(format!("`{key}` is cloud-init's: move it below `user-data`"))
            }
            near => warning.help("check its spelling and its indentation").did_you_mean(key, near),
        });
    }
    if let Some(entry) = INSTALLER_ONLY.into_iter().find_map(|key| config.entry(key)) {
        let message =
            format!("beside `autoinstall`, `{}` is for the installer's own session", entry.key);
        let note = Diagnostic::new(Severity::Note, Code::NOT_CARRIED_OVER, entry.key.span, message);
        cx.report(note.help("for the installed system, move it below `autoinstall.user-data`"));
    }
    let values = |path| answers.at(path).into_iter().flat_map(texts);
    values("identity.password").for_each(|hash| users::password(&hash, cx));
    values("ssh.authorized-keys").for_each(|keys| users::ssh_keys(&keys, cx));
    if let Some(inner) = answers.get("user-data").filter(|it| it.as_map().is_some()) {
        schema::check(inner, os).into_iter().for_each(|it| cx.report(it));
        words::check(inner, os, cx);
    }
}
