//! cloud-config's `apt` and `yum_repos`, where they say no more than a spec's repositories can.

use serde_json::Value as Json;

use crate::model::machine::File;
use crate::model::repository::{Manager, Source};
use crate::syntax::openpgp;
use crate::syntax::yaml::{Entry, Node, typed};

/// A repository, and its armored key unless it is trusted without one.
pub(crate) type Signed = (Source, Option<String>);

/// The repositories of `entry`, if it is `apt` or `yum_repos` and a spec can express all of it.
/// dnf's keys come from `files`.
pub(crate) fn repositories(entry: &Entry, files: &[File]) -> Option<(Manager, Vec<Signed>)> {
    let (manager, found) = match (entry.key.as_str(), entry.value.as_map()?) {
        ("apt", [only]) if *only.key == "sources" => {
            (Manager::Apt, only.value.as_map()?.iter().map(apt).collect::<Option<Vec<_>>>()?)
        }
        ("yum_repos", all) => {
            (Manager::Dnf, all.iter().map(|it| dnf(it, files)).collect::<Option<_>>()?)
        }
        _ => return None,
    };
    let with_key_path = |(source, key): Signed| {
        (Source { key_path: key.as_ref().map(|_| manager.key_path(&source.name)), ..source }, key)
    };
    (!found.is_empty()).then(|| (manager, found.into_iter().map(with_key_path).collect()))
}

/// One line such as `deb [arch=amd64 signed-by=$KEY_FILE] https://example.com $RELEASE main`.
fn apt(Entry { key: name, value }: &Entry) -> Option<Signed> {
    let is_known = |it: &Entry| ["source", "key", "filename"].contains(&it.key.as_str());
    value.as_map()?.iter().all(is_known).then_some(())?;
    let line = value.text_at("source")?.trim().strip_prefix("deb ")?.trim_start();
    let bracketed = line.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let (options, rest) = bracketed.unwrap_or(("", line));
    let key = match value.text_at("key") {
        Some(text) => Some(openpgp::armored_keys(text.as_bytes()).ok()?),
        None => None,
    };

    let name = value.text_at("filename").unwrap_or(name);
    let name = name.strip_suffix(".list").unwrap_or(name).to_owned();
    let (mut source, mut is_trusted) = (Source { name, ..Source::default() }, false);
    for option in options.split_whitespace() {
        match option.split_once('=')? {
            ("signed-by", "$KEY_FILE") if key.is_some() => {}
            ("trusted", "yes") => is_trusted = true,
            (option, value) => source.options.push((option.into(), value.into())),
        }
    }
    let mut words = rest.split_whitespace().map(str::to_owned);
    source.url = words.next()?;
    source.suites.extend(Some(words.next()?).filter(|suite| suite != "$RELEASE"));
    source.components.extend(words);
    // cloud-init fills in further names, such as `$MIRROR`.
    let is_literal = !rest
        .replacen(" $RELEASE ", "", usize::from(source.suites.is_empty()))
        .contains(['$', '\n']);
    (is_literal && is_trusted == key.is_none()).then_some((source, key))
}

fn dnf(Entry { key: name, value }: &Entry, files: &[File]) -> Option<Signed> {
    let mut source = Source { name: name.to_string(), ..Source::default() };
    let (mut is_checked, mut key_url) = (None, None);
    for Entry { key, value } in value.as_map()? {
        let (option, text) = (key.to_lowercase().replace('-', "_"), dnf_value(value)?);
        let switch = || typed::boolean(&text).or(typed::integer(&text).map(|it| it != 0));
        match option.as_str() {
            "baseurl" => source.url = text,
            "gpgcheck" => is_checked = switch(),
            "gpgkey" => key_url = Some(text),
            "enabled" if switch()? => {}
            "enabled" | "metalink" | "mirrorlist" => return None,
            _ => source.options.push((option, text)),
        }
    }
    let key = match (is_checked?, key_url) {
        (false, None) => None,
        (true, Some(url)) => {
            let path = url.strip_prefix("file://")?;
            let file = files.iter().rfind(|file| *file.path == path).filter(|it| !it.append)?;
            Some(openpgp::armored_keys(&file.content).ok()?)
        }
        _ => return None,
    };
    Some((source, key))
}

/// A value as cloud-init writes it into the repository's file.
fn dnf_value(value: &Node) -> Option<String> {
    match typed::to_json(value) {
        Json::Bool(switch) => Some(u8::from(switch).to_string()),
        Json::Number(number) => Some(number.to_string()),
        Json::String(text) => Some(text),
        _ => None,
    }
}
