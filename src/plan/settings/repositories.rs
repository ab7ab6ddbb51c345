//! Repositories of apt and dnf, and the upgrade of what the image has.

use std::collections::BTreeMap;

use super::file;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::base::url;
use crate::model::machine::{File, Step};
use crate::model::repository::{self, Manager, OWN_OPTIONS, Source};
use crate::model::spec::{self, NodePath, Repository, Spec};
use crate::model::target::Target;
use crate::plan::{content, duplicate_name, is_word, require};
use crate::syntax::openpgp;

fn manager_for(key: &str, span: Span, target: &Target, cx: &mut Context) -> Option<Manager> {
    Manager::of(target.os.family).or_else(|| {
        let message = format!("`{}` has no package manager for `{key}`", target.os.name);
        let help =
            "remove it, or move it to an include with `when: target.family in ['debian', 'rhel']`";
        cx.fail(Diagnostic::error(Code::UNSUPPORTED_FEATURE, span, message).help(help))
    })
}

/// apt tells a key's format by its extension, and only the node can see whether a fetched key is
/// armored. So a fetched key gets a neutral extension until [`dearmor`] has converted it.
fn key_path(manager: Manager, entry: &Repository) -> String {
    match manager {
        Manager::Apt if is_key_fetched(entry) => format!("/etc/apt/keyrings/{}.key", entry.name),
        _ => manager.key_path(&entry.name),
    }
}

fn is_key_fetched(entry: &Repository) -> bool {
    let from = entry.key_from.as_ref().filter(|_| entry.key.is_none());
    from.is_some_and(|from| from.url.is_some() && from.file.is_none())
}

/// The keys that the node fetches, as entries of `files`.
pub(in crate::plan) fn fetched_keys(spec: &Spec, target: &Target) -> Vec<spec::File> {
    let key = |entry: &Repository| {
        Some(spec::File {
            path: NodePath(entry.name.span.with(key_path(Manager::of(target.os.family)?, entry))),
            content_from: entry.key_from.clone(),
            ..spec::File::default()
        })
    };
    spec.package_repositories.iter().filter(|it| is_key_fetched(it)).filter_map(key).collect()
}

/// The step fetches each repository's index separately. A refresh of all of them would skip one
/// that fails, and the distribution's package of the same name would be installed instead.
pub(super) fn repositories(
    spec: &Spec,
    target: &Target,
    files: &mut Vec<File>,
    cx: &mut Context,
) -> Option<Step> {
    let span = spec.package_repositories.first()?.span;
    let manager = manager_for("packageRepositories", span, target, cx)?;
    let (mut lines, mut names) = (Vec::new(), BTreeMap::new());
    for entry in spec.package_repositories.iter().filter(|entry| !entry.damaged) {
        if let Some(first) = names.insert(entry.name.as_str(), &entry.name) {
            cx.report(duplicate_name("repository", first, &entry.name));
            continue;
        }
        check(entry, cx);
        let mut key_path = key(entry, manager, files, cx);
        match manager {
            Manager::Apt => check_for_apt(entry, cx),
            Manager::Dnf => check_for_dnf(entry, cx),
        }
        if let Some(path) = key_path.as_mut().filter(|_| manager == Manager::Apt) {
            lines.extend(is_key_fetched(entry).then(|| dearmor(path, &entry.name)));
        }
        let options = entry.options.0.iter();
        let source = Source {
            name: entry.name.to_string(),
            url: entry.url.to_string(),
            suites: entry.suites.iter().map(ToString::to_string).collect(),
            components: entry.components.iter().map(ToString::to_string).collect(),
            options: options.map(|(name, value)| (name.to_string(), value.to_string())).collect(),
            key_path,
        };
        let (path, text) = source.lower(manager, target.os.codename.as_deref(), &mut lines);
        files.push(file(&path, entry.name.span, text).with_mode(source.mode()));
    }
    Some(repository::step(&lines, span))
}

fn check(entry: &Repository, cx: &mut Context) {
    let Repository { name, url, .. } = entry;
    let is_name = is_word(name, "._-") && !name.starts_with('.') && name.len() <= 100;
    let help = "use up to 100 letters, digits, `.`, `_` and `-`";
    require(is_name, name, "is not a repository's name", help, cx);
    let help = "start it with `https://`, `http://` or `file:///`, and write a blank as `%20` and `#` as `%23`";
    let is_url = url::is_http_or_file(url) && !url.contains('#');
    require(is_url, url, "is not the URL of a repository", help, cx);
    for word in entry.suites.iter().chain(&entry.components) {
        let help = "give each as an entry of its own, as in `[main, contrib]`";
        require(is_word(word, "._/+~$()-"), word, "is not one suite or component", help, cx);
    }
    for (option, value) in &entry.options.0 {
        let is_allowed = is_word(option, "_-") && !OWN_OPTIONS.contains(&&*option.to_lowercase());
        let help = "`url`, `key` and `verify` give the address and the signature";
        require(is_allowed, option, "cannot be set under `options`", help, cx);
        let is_line = !value.contains(char::is_control);
        require(is_line, value, "is not one line", "give a value on one line", cx);
    }
}

/// Adds the key to `files` unless the node fetches it. Returns its path.
fn key(
    entry: &Repository,
    manager: Manager,
    files: &mut Vec<File>,
    cx: &mut Context,
) -> Option<String> {
    let (inline, from) = (entry.key.as_ref(), entry.key_from.as_ref());
    let given_at = inline.map(|key| key.span).or(from.map(|from| from.span));
    match (given_at, entry.verify.filter(|verify| !verify.value)) {
        (Some(_), None) => {}
        (None, Some(_)) => return None,
        (Some(key), Some(verify)) => {
            let message = "with `verify: false`, nothing is checked against this key";
            let error = Diagnostic::error(Code::CONFLICTING_KEYS, key, message);
            return cx.fail(error.related(verify.span, "set here").help("keep one of the two"));
        }
        (None, None) => {
            let message = format!("the repository `{}` has no key", entry.name);
            let help =
                "add `keyFrom: {file: ...}` or `key`, or `verify: false` if it is not signed";
            let error = Diagnostic::error(Code::MISSING_KEY, entry.name.span, message);
            return cx.fail(error.help(help));
        }
    }
    let path = key_path(manager, entry);
    if !is_key_fetched(entry) {
        let bytes = content::bytes(inline, from, None, entry.span, cx)?;
        match openpgp::armored_keys(&bytes) {
            Ok(text) => files.push(file(&path, entry.name.span, text)),
            Err(reason) => {
                let named_at = from.and_then(|from| from.file.as_ref()).map(|name| name.span);
                let message = format!("the key of `{}` is not usable: {reason}", entry.name);
                let help =
                    "give the repository's public key whole, as `gpg --export --armor` prints it";
                let span = named_at.unwrap_or(bytes.span);
                cx.report(Diagnostic::error(Code::BAD_REPOSITORY_KEY, span, message).help(help));
            }
        }
    }
    Some(path)
}

/// The command that makes a binary copy of the key at `path`. Sets `path` to that copy.
fn dearmor(path: &mut String, name: &str) -> String {
    let fetched = std::mem::replace(path, format!("/etc/apt/keyrings/{name}.gpg"));
    format!(
        "if grep -q 'BEGIN PGP' {fetched}; then tr -d '\\r' <{fetched} |\n\
         sed -n '/^-----BEGIN/,/^-----END/{{/^[=-]\\|:/!p}}' | base64 -di\n\
         else cat {fetched}; fi >{path}"
    )
}

fn check_for_apt(entry: &Repository, cx: &mut Context) {
    for (_, value) in &entry.options.0 {
        let help = "separate several values with commas";
        require(is_word(value, ",._/:+-"), value, "is not a value of apt's", help, cx);
    }
    let is_flat = entry.components.is_empty();
    for suite in &entry.suites {
        let (error, help) = match is_flat {
            true => ("needs `components`", "add them; a flat repository's folder ends in `/`"),
            false => ("is a flat repository's folder", "remove `components`, or the final `/`"),
        };
        require(suite.ends_with('/') == is_flat, suite, error, help, cx);
    }
}

fn check_for_dnf(entry: &Repository, cx: &mut Context) {
    if let Some(word) = entry.suites.iter().chain(&entry.components).next() {
        let message = "dnf has neither `suites` nor `components`";
        let help = "remove them, or give this entry `when: target.family == 'debian'`";
        cx.report(Diagnostic::error(Code::UNSUPPORTED_FEATURE, word.span, message).help(help));
    }
}

pub(super) fn upgrade(spec: &Spec, target: &Target, cx: &mut Context) -> Option<Step> {
    let span = spec.package_upgrade.filter(|upgrade| upgrade.value)?.span;
    Some(manager_for("packageUpgrade", span, target, cx)?.upgrade_step(span))
}
