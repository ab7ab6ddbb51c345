//! Files that the node fetches.

use super::{content, require};
use crate::base::codec::is_hex_256;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::model::machine::{Download, File, Source, Stage};
use crate::model::spec::{self, ContentFrom};
use crate::model::store::Address;

const SECRET_MODE: u32 = 0o600;

/// Whether the node fetches the content of `entry`.
pub(super) fn is_fetched(entry: &spec::File) -> bool {
    let from = entry.content_from.as_ref();
    from.is_some_and(|from| (from.url.is_some() || from.store.is_some()) && from.file.is_none())
}

pub(super) fn download(entry: &spec::File, file: File, cx: &mut Context) -> Option<Download> {
    let from = entry.content_from.as_ref()?;
    if let Some(inline) = &entry.content {
        return cx.fail(content::given_twice(inline, from));
    }
    let options = entry.encoding.map(|it| it.span).or(from.template.map(|it| it.span));
    if let Some(span) = options {
        let key = if from.store.is_some() { "store" } else { "url" };
        let message = format!("a file from a `{key}` is neither decoded nor expanded");
        let error = Diagnostic::error(Code::CONFLICTING_KEYS, span, message);
        return cx.fail(error.help("remove this key, and unpack the file in a step"));
    }
    if let Some(address) = &from.store {
        return secret(entry, from, address, file, cx);
    }
    let url = from.url.as_ref()?;
    let Some(sha256) = &from.sha256 else {
        if !from.damaged {
            let error =
                Diagnostic::error(Code::MISSING_KEY, url.span, "a `url` needs its `sha256`");
            cx.report(error.help("add what `sha256sum` prints for the file"));
        }
        return None;
    };
    let hex = sha256.trim().to_ascii_lowercase();
    let hex = hex.strip_prefix("sha256:").or(hex.strip_prefix("sha256-")).unwrap_or(&hex);
    require(
        is_hex_256(hex),
        sha256,
        "is not a SHA-256",
        "give the 64 hex digits that `sha256sum` prints",
        cx,
    );
    let help = "start it with `https://` or `http://`, and write a space as `%20`";
    require(crate::base::url::is_http(url), url, "is not a URL that the node can fetch", help, cx);
    Some(Download { file, source: Source::Url { url: url.to_string(), sha256: hex.to_owned() } })
}

fn secret(
    entry: &spec::File,
    from: &ContentFrom,
    address: &Address,
    mut file: File,
    cx: &mut Context,
) -> Option<Download> {
    if let Some(other) = [&from.url, &from.sha256, &from.tree].into_iter().flatten().next() {
        let message = "a file from a `store` has no `url`, `sha256` or `tree`";
        let error = Diagnostic::error(Code::CONFLICTING_KEYS, other.span, message);
        return cx.fail(error.help("remove this key, or `store`"));
    }
    if entry.permissions.is_none() {
        file.mode.value = SECRET_MODE;
    }
    Some(Download { file, source: Source::Store(address.clone()) })
}

/// The stage in which the node fetches `download`: `usual`, unless it comes from a `command:`
/// store, whose program has to be installed first.
pub(super) fn stage(download: &Download, usual: Stage) -> Stage {
    match &download.source {
        Source::Store(address) if address.is_command() => Stage::Secrets,
        Source::Store(_) | Source::Url { .. } => usual,
    }
}
