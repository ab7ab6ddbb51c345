//! Fits the users to the accounts and groups that the image has, and to its agent.
//!
//! One `useradd` that fails costs every later account under cloud-init, the default user included,
//! and stops the boot under Ignition.

use std::collections::BTreeSet;

use crate::base::source::Span;
use crate::model::machine::{Machine, Purpose, Step, User};
use crate::model::target::Target;
use crate::syntax::shell;

/// The primary group of a user who is named like a stock group. Joining that one could grant its
/// rights, as Ubuntu's `admin` would those of sudo.
const PLAIN_GROUP: &str = "users";

/// Changes the users to what the agent can make. Gives the step that does the rest.
pub(super) fn adapt(machine: &mut Machine, target: &Target) -> Option<Step> {
    let image = Image { target, keeps_default_user: !machine.drops_default_user };
    let (mut lines, mut span) = (Vec::new(), Span::NONE);
    for user in &mut machine.users {
        let commands = image.take_for_later(user);
        if !commands.is_empty() {
            span = span.or(user.name.span);
        }
        lines.extend(commands);
    }
    let named = super::users::groups(&machine.users);
    machine.users.iter_mut().for_each(|user| image.settle_primary_group(user, &named));
    (!lines.is_empty()).then(|| Step::generated(Purpose::Accounts, span, lines.join("\n")))
}

struct Image<'a> {
    target: &'a Target,
    keeps_default_user: bool,
}

impl Image<'_> {
    fn is_default_user(&self, name: &str) -> bool {
        self.target.default_users().contains(&name)
    }

    /// Whether the account exists before the agent runs. cloud-init makes the default user itself.
    fn has_user(&self, name: &str) -> bool {
        self.target.os.has_user(name)
            || self.is_default_user(name) && !self.target.format.needs_cloud_init()
    }

    /// Whether cloud-init makes this user last, from the image's own settings.
    fn makes_last(&self, name: &str) -> bool {
        self.target.format.needs_cloud_init()
            && self.keeps_default_user
            && self.is_default_user(name)
    }

    /// Whether the agent cannot put a user into `group`. Either one would make the default user's
    /// group first: that fails if the group exists, and otherwise making that user fails.
    fn is_out_of_reach(&self, group: &str) -> bool {
        let Target { os, format, .. } = self.target;
        let is_ignitions =
            format.needs_ignition() && self.is_default_user(group) && !os.has_group(group);
        self.makes_last(group) || is_ignitions || os.hides_group(group)
    }

    /// Takes out of `user` what the agent would get wrong, and gives the commands that set it.
    fn take_for_later(&self, user: &mut User) -> Vec<String> {
        let (name, format) = (user.name.to_string(), self.target.format);
        // Only Ignition changes every field of an account that exists, and cloud-init changes none.
        let ignores_primary = self.has_user(&name) && !format.needs_ignition();
        let ignores_all = self.has_user(&name) && format.needs_cloud_init();
        let primary = user.primary_group.take_if(|it| ignores_primary || self.is_out_of_reach(it));
        // A script makes the groups that its users name, and a file may belong to this one.
        let is_new = |it: &String| {
            format.is_script() && !self.target.os.has_group(it) && !user.groups.contains(it)
        };
        let made = primary.clone().filter(is_new);
        user.groups.extend(made);
        let others = user.groups.extract_if(.., |it| ignores_all || self.is_out_of_reach(it));
        let mut commands = Vec::new();
        for (option, group) in
            primary.map(|it| ("-g", it)).into_iter().chain(others.map(|it| ("-aG", it)))
        {
            commands.push(match self.target.os.hides_group(&group) {
                true => {
                    format!("grep -q ^{group}: /etc/group || getent group {group} >>/etc/group")
                }
                false => format!("groupadd -f {group}"),
            });
            commands.push(shell::command(["usermod", option, &group, &name]));
        }
        if ignores_all || self.makes_last(&name) {
            commands.extend(overridden_fields(user, self.makes_last(&name)));
        }
        commands
    }

    /// Keeps `useradd` from making a group that exists, or that is among the `named` ones.
    fn settle_primary_group(&self, user: &mut User, named: &BTreeSet<String>) {
        let (os, name) = (self.target.os, user.name.as_str());
        if user.primary_group.is_none() && !self.has_user(name) {
            user.primary_group = match os.has_group(name) {
                true if os.hides_group(PLAIN_GROUP) => Some(format!("{name}-user")),
                true => Some(PLAIN_GROUP.into()),
                false => named.get(name).cloned(),
            };
        }
        // A script makes the default user too if the image lacks it.
        if user.primary_group.is_none()
            && self.target.format.is_script()
            && self.is_default_user(name)
        {
            user.primary_group = named.get(name).cloned();
        }
        // cloud-init makes a primary group only for a user who has other groups.
        if self.target.format.needs_cloud_init() && user.groups.is_empty() {
            user.groups.extend(user.primary_group.clone().filter(|group| !os.has_group(group)));
        }
    }
}

/// Under cloud-init, the image's own settings for an account win over these of the spec.
/// A description alone is not worth a step, and with it perhaps the runner.
fn overridden_fields(user: &User, is_default: bool) -> Option<String> {
    let shell = user.shell.clone().filter(|shell| !(is_default && shell == "/bin/bash"));
    if shell.is_none() && !user.unlocked {
        return None;
    }
    let fields = [("-s", &shell), ("-c", &user.gecos)];
    let mut words = vec!["usermod"];
    words
        .extend(fields.iter().filter_map(|(flag, value)| Some([*flag, value.as_ref()?])).flatten());
    words.extend(user.unlocked.then_some("-U"));
    Some(shell::command(words.into_iter().chain([user.name.as_str()])))
}
