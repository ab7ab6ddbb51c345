//! Users.

use std::collections::{BTreeMap, BTreeSet};

use super::{content, duplicate_name, is_word, require};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::model::machine::{Purpose, Step, User, groups_of};
use crate::model::spec::{self, Spec};
use crate::model::target::Target;
use crate::syntax::schema::Text;
use crate::syntax::shell;

/// The most characters that `useradd` takes.
const LONGEST_NAME: usize = 32;
const NAME_HELP: &str =
    "use up to 32 letters, digits, `_`, `.` and `-`, with a lower-case letter among them";

/// Whether `name` can be a user or a group. In sudoers, a name in capitals would be an alias.
pub(super) fn is_name(name: &str) -> bool {
    is_word(name, "_.-")
        && name.len() <= LONGEST_NAME
        && name.contains(|c: char| c.is_ascii_lowercase())
}

pub(super) fn users(spec: &Spec, target: &Target, cx: &mut Context) -> Vec<User> {
    let mut users: Vec<User> = spec.users.iter().map(|entry| user(entry, cx)).collect();
    let mut first_named = BTreeMap::new();
    for name in users.iter().map(|user| &user.name) {
        if let Some(first) = first_named.insert(name.as_str(), name) {
            cx.report(duplicate_name("user", first, name));
        }
    }
    if target.revision > 1 {
        return users;
    }
    // Groups are created first, and `useradd` fails if the user's own group exists already. From
    // revision 2 on, `accounts` handles this.
    let groups = groups_of(&users);
    for user in users.iter_mut().filter(|user| groups.contains(&*user.name)) {
        user.primary_group.get_or_insert_with(|| user.name.to_string());
    }
    users
}

fn user(entry: &spec::User, cx: &mut Context) -> User {
    require(is_name(&entry.name), &entry.name, "is not a user name", NAME_HELP, cx);
    if *entry.name == "default" {
        let help = "remove this entry: the image's own user stays unless `defaultUser` is `false`";
        require(false, &entry.name, "is cloud-init's word for the image's own user", help, cx);
    }
    let groups = distinct(&entry.groups, &[',', '\n']);
    for group in groups.iter().chain(&entry.primary_group) {
        require(is_name(group), group, "is not a group name", NAME_HELP, cx);
    }
    let paths = [&entry.home_dir, &entry.shell].into_iter().flatten().map(|path| &path.0);
    for field in paths.chain(&entry.gecos) {
        let fits = !field.contains(|c: char| c == ':' || c.is_control());
        require(fits, field, "cannot stand in /etc/passwd", "remove any `:` and line break", cx);
    }
    let password_hash = password_hash(entry, cx);
    let sudo = distinct(&entry.sudo, &['\n']);
    User {
        name: entry.name.clone(),
        gecos: entry.gecos.as_ref().map(ToString::to_string),
        home: entry.home_dir.as_ref().map(|path| path.0.to_string()),
        shell: entry.shell.as_ref().map(|path| path.0.to_string()),
        uid: entry.uid,
        system: entry.system == Some(true),
        primary_group: entry.primary_group.as_ref().map(ToString::to_string),
        groups: groups.into_iter().map(|group| group.value).collect(),
        unlocked: password_hash.is_some() && entry.lock_password != Some(true),
        password_hash,
        // `sudo: false` is an old way to say that there is no rule.
        sudo: sudo.into_iter().filter(|rule| !rule.eq_ignore_ascii_case("false")).collect(),
        ssh_keys: distinct(&entry.ssh_authorized_keys, &['\n']),
    }
}

fn password_hash(entry: &spec::User, cx: &mut Context) -> Option<Text> {
    let (inline, from) = (entry.passwd.as_ref(), entry.passwd_from.as_ref());
    let supplied = inline.map(|it| it.span).or(from.map(|it| it.span))?;
    let hash = content::text(inline, from, supplied, cx)?.map(|hash| hash.trim().to_owned());
    cx.secrets.add(&hash);
    if hash.contains(|c: char| c == ':' || c.is_whitespace() || c.is_control()) {
        let error =
            Diagnostic::error(Code::INVALID_VALUE, hash.span, "this is not a password hash");
        return cx.fail(error.help("give what `mkpasswd --method=sha-512` prints"));
    }
    Some(hash).filter(|hash| !hash.is_empty())
}

/// Splits `texts` at `separators`, trims the pieces, and drops duplicates, which Ignition refuses.
fn distinct(texts: &[Text], separators: &[char]) -> Vec<Text> {
    let mut seen = BTreeSet::new();
    let pieces =
        texts.iter().flat_map(|text| text.split(separators).map(|it| (text.span, it.trim())));
    let pieces = pieces.filter(|(_, piece)| !piece.is_empty() && seen.insert(*piece));
    pieces.map(|(span, piece)| span.with(piece.to_owned())).collect()
}

/// Neither agent can expire an account, so a step does it.
pub(super) fn expiry_step(spec: &Spec) -> Option<Step> {
    let inactive: Vec<_> = spec.users.iter().filter(|user| user.inactive == Some(true)).collect();
    let span = inactive.first()?.span;
    let lines =
        inactive.iter().map(|user| shell::command(["usermod", "--expiredate", "1", &user.name]));
    Some(Step::generated(Purpose::InactiveUsers, span, lines.collect::<Vec<_>>().join("\n")))
}
