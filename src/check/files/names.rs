//! Files that their reader silently skips because of their name.

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::path;
use crate::check::excerpt::{has_placeholder, is_user_text};
use crate::check::subject::Subject;

/// Folders, and the extensions that are read in them. The empty one forbids every dot.
const FOLDERS: &[(&str, &[&str])] = &[
    ("/etc/sudoers.d", &[""]),
    ("/etc/sysctl.d", &["conf"]),
    ("/etc/modules-load.d", &["conf"]),
    ("/etc/modprobe.d", &["conf"]),
    ("/etc/tmpfiles.d", &["conf"]),
    ("/etc/sysusers.d", &["conf"]),
    ("/etc/security/limits.d", &["conf"]),
    ("/etc/ssh/sshd_config.d", &["conf"]),
    ("/etc/udev/rules.d", &["rules"]),
    ("/etc/netplan", &["yaml"]),
    ("/etc/cloud/cloud.cfg.d", &["cfg"]),
    ("/etc/yum.repos.d", &["repo"]),
    ("/etc/apt/sources.list.d", &["list", "sources"]),
    ("/usr/local/share/ca-certificates", &["crt"]),
];
const DROP_INS: &[&str] = &["conf"];
/// Extensions of files that a command is meant to turn into the real one.
const INACTIVE_EXTENSIONS: [&str; 6] = ["tmpl", "tpl", "template", "in", "disabled", "bak"];

pub(super) fn check(subject: &Subject, cx: &mut Context) {
    for path in subject.files().map(|file| &file.path) {
        let folder = &path[..path.len() - path::name(path).len()].trim_end_matches('/');
        let is_drop_in = folder.starts_with("/etc/systemd/") && folder.ends_with(".d");
        let listed = FOLDERS.iter().find(|(name, _)| name == folder).map(|(_, read)| *read);
        let Some(read) = listed.or(is_drop_in.then_some(DROP_INS)) else { continue };
        let own = path::extension(path);
        if read.contains(&own)
            || INACTIVE_EXTENSIONS.contains(&own)
            || has_placeholder(path)
            || !is_user_text(path.span, cx)
        {
            continue;
        }
        let help = match read[0] {
            "" => "use a name without a dot".into(),
            wanted => format!("end its name with `.{wanted}`"),
        };
        let message = format!("a file of this name is never read from `{folder}`");
        cx.report(Diagnostic::warning(Code::IGNORED_FILE, path.span, message).help(help));
    }
}
