//! Certificates and keys in PEM that no program can read, and private keys typed into a spec.

use x509_cert::der::asn1::AnyRef;
use x509_cert::der::{Decode, Tag, Tagged};

use crate::base::codec;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::path;
use crate::check::excerpt::{Excerpt, has_placeholder};
use crate::check::subject::{Content, Subject};

const BEGIN: &str = "-----BEGIN ";
const PRIVATE_KEY: &str = "PRIVATE KEY-----";

pub(super) fn check(subject: &Subject, cx: &mut Context) {
    for Content { file, excerpt, .. } in &subject.contents {
        let is_named_so = matches!(path::extension(&file.path), "crt" | "pem" | "cer");
        if is_named_so && !excerpt.text.is_empty() || excerpt.text.trim_start().starts_with(BEGIN) {
            pem(excerpt, cx);
        }
    }
    // A key that is read from a file of its own is not inline: its span starts at offset 0.
    let mut keys = subject.contents.iter().map(|content| &content.excerpt).filter(|it| {
        it.text.contains(PRIVATE_KEY)
            && it.span.range().start > 0
            && cx.sources.slice(it.span).contains(PRIVATE_KEY)
    });
    if let Some(key) = keys.next().filter(|_| subject.destination.is_spec) {
        let line = key.text.lines().find(|line| line.contains(PRIVATE_KEY)).unwrap_or_default();
        let message = "a private key is written into this file";
        let at = key.place(line, cx);
        cx.report(
            Diagnostic::warning(Code::INLINE_PRIVATE_KEY, at, message)
                .note("user-data is in the clear in the metadata service and in Terraform's state")
                .help("pass keys in as `secret: true` variables, or let the node fetch them"),
        );
    }
}

/// Reports the first damaged block of a text that should be PEM.
pub(crate) fn pem(excerpt: &Excerpt, cx: &mut Context) {
    let text = excerpt.text;
    let (line, error) = match text.match_indices(BEGIN).find_map(|(at, _)| block(text, at)) {
        Some(found) => found,
        None if text.contains(BEGIN) => return,
        None if text.trim_start().starts_with("LS0tLS1CRUdJTi") => {
            (text.trim(), "it is still in base64, so it needs `encoding: base64`")
        }
        None => (text.trim(), "it has no `-----BEGIN` line"),
    };
    if !has_placeholder(text) {
        let message = format!("this is not a usable certificate or key: {error}");
        let warning = Diagnostic::warning(Code::BAD_CERTIFICATE, excerpt.place(line, cx), message);
        cx.report(
            warning.help("copy the whole file again, into a `|` block or with `contentFrom`"),
        );
    }
}

/// The first line of the block that starts at `start`, and its error if it has one.
fn block(text: &str, start: usize) -> Option<(&str, &'static str)> {
    let (line, rest) = text[start..].split_once('\n').unwrap_or((&text[start..], ""));
    let label = line[BEGIN.len()..].trim_end().strip_suffix("-----").filter(|it| !it.contains('-'));
    let Some(label) = label else {
        return Some((line, "its line breaks are lost"));
    };
    let before = text[..start].rsplit('\n').next().unwrap_or_default();
    if label.starts_with("PGP") || before.starts_with('#') {
        return None;
    }
    let body = rest.split("-----").next().unwrap_or_default();
    let error = if !before.trim_start_matches('\u{feff}').is_empty() {
        "its `-----BEGIN` does not start a line"
    } else if !rest[body.len()..].starts_with(&format!("-----END {label}-----")) {
        "its `-----END` line is missing"
    } else if body.contains("Proc-Type:") {
        return None;
    } else {
        match codec::unbase64(body.as_bytes()) {
            None => "what stands between its lines is not base64",
            Some(bytes) if is_whole(label, &bytes) => return None,
            Some(_) => "it is cut short, or is other data",
        }
    };
    Some((line, error))
}

/// Only the outer structure is checked: strict parsers refuse old certificates that every TLS library takes.
fn is_whole(label: &str, bytes: &[u8]) -> bool {
    match label {
        "CERTIFICATE" => Vec::<AnyRef>::from_der(bytes).is_ok_and(|fields| {
            fields.iter().map(Tagged::tag).eq([Tag::Sequence, Tag::Sequence, Tag::BitString])
        }),
        "OPENSSH PRIVATE KEY" => bytes.starts_with(b"openssh-key-v1\0"),
        "PRIVATE KEY" | "RSA PRIVATE KEY" | "EC PRIVATE KEY" | "PUBLIC KEY" => {
            AnyRef::from_der(bytes).is_ok_and(|value| value.tag() == Tag::Sequence)
        }
        _ => true,
    }
}
