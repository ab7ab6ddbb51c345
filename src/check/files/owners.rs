//! Owners who do not exist when the file is written.

use std::collections::BTreeSet;

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, nearest};
use crate::check::excerpt::{has_placeholder, is_user_text};
use crate::check::script::Stage;
use crate::check::subject::Subject;
use crate::check::users::is_stock_account;

pub(super) fn check(subject: &Subject, cx: &mut Context) {
    let directories = subject.machines().flat_map(|machine| &machine.directories);
    let owners = subject.files().map(|file| &file.owner).chain(directories.map(|it| &it.owner));
    let owners: Vec<_> = owners.filter(|it| !it.is_root() && is_user_text(it.span, cx)).collect();
    if owners.is_empty() {
        return;
    }
    let declared = declared(subject);
    for owner in owners {
        let is_unknown = |name: &&String| {
            let is_id = name.parse::<u32>().is_ok();
            let is_known =
                declared.contains(name.as_str()) || is_stock_account(name, subject.destination.os);
            !is_id && !is_known && !has_placeholder(name)
        };
        let Some(name) = [&owner.user, &owner.group].into_iter().find(is_unknown) else { continue };
        let near = nearest(name, declared.iter().copied().chain(["root"]));
        let message = format!("nothing here creates `{name}` before this is written");
        let mut lowered = subject.inputs.iter().filter(|input| input.is_lowered);
        let can_wait =
            lowered.any(|it| it.machine.files.iter().any(|file| std::ptr::eq(&file.owner, owner)));
        let help = match can_wait {
            true => {
                "add it to `users`, or set `after: packages` on the file if a package creates it"
            }
            false => "add it to `users`, or `chown` in a command once a package has made it",
        };
        cx.report(
            Diagnostic::warning(Code::UNKNOWN_OWNER, owner.span, message)
                .note("the write fails unless the image has that account")
                .help(help)
                .did_you_mean(name, near),
        );
    }
}

/// The users and groups that the machine creates ahead of its commands.
fn declared<'s>(subject: &'s Subject) -> BTreeSet<&'s str> {
    let mut names = BTreeSet::new();
    for user in subject.users() {
        names.insert(user.name.as_str());
        names.extend(user.groups.iter().chain(&user.primary_group).map(String::as_str));
    }
    for config in subject.configs {
        names.extend(crate::check::configs::accounts(config));
    }
    let early = subject.commands().filter(|(script, _)| script.stage == Stage::Boot);
    for (_, command) in early {
        if matches!(command.program(), "useradd" | "adduser" | "groupadd" | "addgroup") {
            names.extend(command.operands());
        }
    }
    names
}
