//! Adapts the users to the image's existing accounts and groups, and to the limits of cloud-init
//! and Ignition.
//!
//! Under cloud-init, one failed `useradd` skips every later account, the default user included.
//! Under Ignition it stops the boot.

use std::collections::BTreeSet;

use crate::base::source::Span;
use crate::model::machine::{Machine, Purpose, Step, User, groups_of};
use crate::model::target::Target;
use crate::syntax::shell;

/// The primary group of a user who has the name of a stock group. Joining the stock group could
/// grant its rights: Ubuntu's `admin` may use sudo.
const PLAIN_GROUP: &str = "users";

/// Reduces the users to what the agent can create. Returns the step that does the rest.
pub(super) fn adapt(machine: &mut Machine, target: &Target) -> Option<Step> {
    let image = Image { target, keeps_default_user: !machine.drops_default_user };
    let (mut lines, mut span) = (Vec::new(), Span::NONE);
    for user in &mut machine.users {
        let commands = image.defer_to_step(user);
        if !commands.is_empty() {
            span = span.or(user.name.span);
        }
        lines.extend(commands);
    }
    let named = groups_of(&machine.users);
    machine.users.iter_mut().for_each(|user| image.choose_primary_group(user, &named));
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

    /// Whether this is the default user, which cloud-init creates last and from the image's own
    /// settings.
    fn creates_last(&self, name: &str) -> bool {
        self.target.format.needs_cloud_init()
            && self.keeps_default_user
            && self.is_default_user(name)
    }

    /// Whether the agent cannot put a user into `group`, because the system hides the group or it
    /// is the default user's. Both agents would create that group first. That fails if it exists,
    /// and otherwise creating the default user fails.
    fn needs_usermod(&self, group: &str) -> bool {
        let Target { os, format, .. } = self.target;
        let breaks_ignition =
            format.needs_ignition() && self.is_default_user(group) && !os.has_group(group);
        self.creates_last(group) || breaks_ignition || os.hides_group(group)
    }

    /// Removes from `user` the fields that the agent would get wrong. Returns the commands that set
    /// them.
    fn defer_to_step(&self, user: &mut User) -> Vec<String> {
        let (name, format) = (user.name.to_string(), self.target.format);
        // Only Ignition changes every field of an account that exists, and cloud-init changes none.
        let ignores_primary = self.has_user(&name) && !format.needs_ignition();
        let ignores_all = self.has_user(&name) && format.needs_cloud_init();
        let primary = user.primary_group.take_if(|it| ignores_primary || self.needs_usermod(it));
        // The `shell` format creates only the groups that its users list, and a file may belong to
        // this one.
        let is_new = |it: &String| {
            format.is_script() && !self.target.os.has_group(it) && !user.groups.contains(it)
        };
        let made = primary.clone().filter(is_new);
        user.groups.extend(made);
        let others = user.groups.extract_if(.., |it| ignores_all || self.needs_usermod(it));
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
        if ignores_all || self.creates_last(&name) {
            commands.extend(overridden_fields(user, self.creates_last(&name)));
        }
        commands
    }

    /// Keeps `useradd` from making a group that exists, or that is among the `named` ones.
    fn choose_primary_group(&self, user: &mut User, named: &BTreeSet<String>) {
        let (os, name) = (self.target.os, user.name.as_str());
        if user.primary_group.is_none() && !self.has_user(name) {
            user.primary_group = match os.has_group(name) {
                true if os.hides_group(PLAIN_GROUP) => Some(format!("{name}-user")),
                true => Some(PLAIN_GROUP.into()),
                false => named.get(name).cloned(),
            };
        }
        // The `shell` format also creates the default user if the image lacks it.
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

/// The `usermod` command for the fields where cloud-init prefers the image's settings to the
/// spec's. `gecos` alone is not worth a step, which may also add the runner.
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
