//! Loads content: inline or from a file, as text or encoded.

use crate::base::codec::{self, GunzipError};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::limits;
use crate::base::source::{Span, Spanned, text};
use crate::model::spec::{ContentFrom, Encoding};
use crate::syntax::schema::Text;

/// The content given `inline` or named by `from`. With neither, it is empty and has the span
/// `entry`.
pub(crate) fn bytes(
    inline: Option<&Text>,
    from: Option<&ContentFrom>,
    encoding: Option<Spanned<Encoding>>,
    entry: Span,
    cx: &mut Context,
) -> Option<Spanned<Vec<u8>>> {
    let raw = match (inline, from) {
        (Some(inline), Some(from)) => return cx.fail(given_twice(inline, from)),
        (Some(inline), None) => inline.clone().map(String::into_bytes),
        (None, Some(from)) => read(from, encoding.is_none(), cx)?,
        (None, None) => return Some(entry.with(Vec::new())),
    };
    match encoding {
        Some(encoding) => {
            let bytes = decode(&raw, *encoding, cx)?;
            propagate_secret(text::as_text(&raw).unwrap_or_default(), &bytes, cx);
            Some(raw.span.with(bytes))
        }
        None => Some(raw),
    }
}

/// Marks the `decoded` content as secret if its `encoded` form holds a secret.
fn propagate_secret(encoded: &str, decoded: &[u8], cx: &mut Context) {
    let Some(source) = cx.secrets.source_in(encoded) else { return };
    let Some(text) = text::as_text(decoded) else { return cx.secrets.add_binary(decoded, source) };
    cx.secrets.add_computed(text, source);
    if cx.secrets.has_line_of_revision_1(encoded) {
        cx.secrets.add(text);
    }
}

/// Like [`bytes`], for content that is required and must be text. Missing content is reported at
/// `entry`.
pub(crate) fn text(
    inline: Option<&Text>,
    from: Option<&ContentFrom>,
    entry: Span,
    cx: &mut Context,
) -> Option<Text> {
    if inline.is_none() && from.is_none() {
        let error = Diagnostic::error(Code::MISSING_KEY, entry, "`content` is missing");
        return cx.fail(error.help("add `content`, or `contentFrom: {file: ...}`"));
    }
    if let (None, Some(from)) = (inline, from)
        && let (Some(name), None) = (&from.file, &from.tree)
    {
        let remote = [&from.url, &from.sha256].into_iter().flatten().map(|key| key.span);
        for span in remote.chain(from.store.iter().map(|address| address.span())) {
            let message = "this key is ignored: the content comes from `file`";
            let warning = Diagnostic::warning(Code::CONFLICTING_KEYS, span, message);
            cx.report(warning.help("remove it: the node fetches content only under `files`"));
        }
        let path = cx.locate(name)?;
        let file = cx.read_text(&path, name.span)?;
        return Some(cx.sources.whole(file).with(cx.sources[file].text.to_string()));
    }
    let bytes = bytes(inline, from, None, entry, cx)?;
    Some(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
}

pub(super) fn given_twice(inline: &Text, from: &ContentFrom) -> Diagnostic {
    Diagnostic::error(Code::CONFLICTING_KEYS, from.span, "the content is given twice")
        .related(inline.span, "also given here")
        .help("keep one of the two")
}

/// Reads the file that `from` names. Text loses its byte-order mark and its CRs, and binary content
/// stays exact.
fn read(from: &ContentFrom, may_be_text: bool, cx: &mut Context) -> Option<Spanned<Vec<u8>>> {
    if let Some(tree) = &from.tree {
        let message = "`tree` stands without `file` and `url`, and only under `files`";
        let error = Diagnostic::error(Code::CONFLICTING_KEYS, tree.span, message);
        return cx.fail(error.help("use `contentFrom: {file: ...}` alone here"));
    }
    if let Some(address) = &from.store {
        let message = "`store` stands without `file`, and only under `files`";
        let error = Diagnostic::error(Code::CONFLICTING_KEYS, address.span(), message);
        return cx.fail(error.help("let the node fetch the secret into a file of its own"));
    }
    if let Some(key) = from.url.as_ref().or(from.sha256.as_ref()) {
        let message = "`url` and `sha256` go together, without `file`, and only under `files`";
        let error = Diagnostic::error(Code::CONFLICTING_KEYS, key.span, message);
        return cx.fail(error.help("use `contentFrom: {file: ...}` alone here"));
    }
    let Some(name) = &from.file else {
        if !from.damaged {
            let message = "`contentFrom` names no source";
            cx.report(
                Diagnostic::error(Code::MISSING_KEY, from.span, message).help("add `file: PATH`"),
            );
        }
        return None;
    };
    let path = cx.locate(name)?;
    let bytes = cx.read(&path, name.span)?;
    if let Some(text) = text::as_text(&bytes).filter(|_| may_be_text) {
        let text = text::normalise(text);
        let file = cx.sources.add(path.to_string_lossy(), Some(&path), &text);
        return Some(cx.sources.whole(file).with(text.into_bytes()));
    }
    let first_line = bytes.split(|byte| *byte == b'\n').next().unwrap_or_default();
    let is_unrunnable = first_line.starts_with(b"#!") && first_line.ends_with(b"\r");
    if may_be_text && (is_unrunnable || matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..])) {
        let message =
            format!("`{name}` is not UTF-8, so it reaches the node as it is, with any CRLF");
        let warning = Diagnostic::warning(Code::BAD_TEXT_ENCODING, name.span, message);
        cx.report(warning.help("save it as UTF-8, which Linux programs read"));
    }
    Some(name.span.with(bytes))
}

fn decode(raw: &Spanned<Vec<u8>>, encoding: Encoding, cx: &mut Context) -> Option<Vec<u8>> {
    let error_for = |what: &str| {
        Diagnostic::error(Code::BAD_ENCODED_CONTENT, raw.span, format!("the content is not {what}"))
            .help(format!("encode it as `{encoding}`, or remove `encoding` if it is plain text"))
    };
    // YAML cannot hold raw gzip, so inline `gzip` content is in base64 all the same.
    let is_bare_gzip = encoding == Encoding::Gzip && codec::is_gzip(raw);
    let from_base64 = || codec::unbase64(text::decode(raw).ok()?.as_bytes());
    let Some(bytes) = (if is_bare_gzip { Some(raw.value.clone()) } else { from_base64() }) else {
        return cx.fail(error_for(if encoding == Encoding::Gzip { "gzip" } else { "base64" }));
    };
    if encoding == Encoding::Base64 {
        return Some(bytes);
    }
    cx.charge(0, raw.span)?;
    match codec::Budget::default().gunzip(&bytes) {
        Ok(bytes) => cx.charge(bytes.len(), raw.span).map(|()| bytes),
        Err(GunzipError::Corrupt) => cx.fail(error_for("a whole gzip stream")),
        Err(GunzipError::TooLarge) => {
            let limit = limits::mebibytes(limits::DECOMPRESSED_BYTES);
            let message = format!("the content is over the decompressed size limit of {limit}");
            let error = Diagnostic::error(Code::LIMIT_EXCEEDED, raw.span, message);
            cx.fail(
                error.help("let the node fetch it, with `contentFrom: {url: ..., sha256: ...}`"),
            )
        }
    }
}
