//! MIME multipart and `#cloud-config-archive`. Both are all ASCII: cloud-init drops or mangles a
//! MIME part that is not.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value as Json, json};

use crate::base::codec;
use crate::consumer::content_type::EKS_NODE;
use crate::consumer::merge_rule::APPENDING;
use crate::emit::lower::parts::Piece;
use crate::model::target::Provider;
use crate::syntax::yaml::emit::{self, Layout};

const BOUNDARY: &str = "ucc-boundary";

/// A part, and the rule by which it is merged.
type PieceWithRule<'a> = (&'a Piece, Option<&'static str>);

pub(super) fn mime(pieces: &[Piece], provider: &Provider) -> String {
    let part = |(piece, rule): PieceWithRule| {
        let mut headers =
            format!("Content-Type: {}\n{}", piece.content_type, disposition(&piece.name));
        headers.extend(rule.map(|rule| format!("Merge-Type: {rule}\n")));
        match piece.body.bytes().all(is_seven_bit) {
            true => format!("{headers}\n{}", piece.body),
            false => {
                let body = quoted_printable(&piece.body);
                format!("{headers}Content-Transfer-Encoding: quoted-printable\n\n{body}")
            }
        }
    };
    let ruled: Vec<PieceWithRule> = with_rules(pieces).collect();
    if provider.drops_headers != Some(true) {
        return envelope(&ruled.into_iter().map(part).collect::<Vec<_>>());
    }
    // This provider drops the parts' headers, so the parts go into archives, where names and merge
    // rules are content. A NodeConfig stays outside: nodeadm opens no archive, and needs neither
    // header.
    let is_node_config = |(piece, _): &PieceWithRule| piece.content_type == EKS_NODE;
    let wrap = |run: &[PieceWithRule]| match run {
        [only] if is_node_config(only) => part(*only),
        _ => format!("Content-Type: text/cloud-config-archive\n\n{}", list(run.iter().copied())),
    };
    let runs = ruled.chunk_by(|a, b| !is_node_config(a) && !is_node_config(b));
    envelope(&runs.map(wrap).collect::<Vec<_>>())
}

/// The same parts as a YAML list, which keeps their names and merge rules inside one gzipped part.
pub(super) fn archive(pieces: &[Piece]) -> String {
    list(with_rules(pieces))
}

fn list<'a>(parts: impl Iterator<Item = PieceWithRule<'a>>) -> String {
    let entry = |(piece, rule): PieceWithRule| {
        let mut entry = json!({"type": piece.content_type, "filename": piece.name});
        if let Some(rule) = rule {
            entry["Merge-Type"] = rule.into();
        }
        entry["content"] = piece.body.as_str().into();
        entry
    };
    let entries: Json = parts.map(entry).collect();
    let layout = Layout { ascii: true, ..Layout::default() };
    format!("#cloud-config-archive\n{}", emit::document(&entries, layout))
}

/// Carries gzip over a channel that takes only text.
pub(super) fn gzip_as_text(gzip: &[u8]) -> String {
    let headers = "Content-Type: application/x-gzip\nContent-Transfer-Encoding: base64\n";
    envelope(&[format!("{headers}\n{}", codec::base64(gzip))])
}

/// cloud-init uses the merge rule of the later part, so every cloud-config needs one unless it is
/// the very first part. An earlier part of another type may be an include.
fn with_rules(pieces: &[Piece]) -> impl Iterator<Item = PieceWithRule<'_>> {
    let rule = |index: usize, piece: &Piece| (index > 0 && piece.is_merged()).then_some(APPENDING);
    pieces.iter().enumerate().map(move |(index, piece)| (piece, rule(index, piece)))
}

fn envelope(parts: &[String]) -> String {
    let is_taken = |boundary: &str| parts.iter().any(|part| part.contains(boundary));
    let mut boundary = BOUNDARY.to_owned();
    while is_taken(&boundary) {
        // No text holds a hash of itself, so one round is enough.
        let hash = codec::sha256((parts.concat() + &boundary).as_bytes());
        boundary = format!("ucc-{}", &hash[..16]);
    }
    let mut text =
        format!("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"{boundary}\"\n");
    // The line break before a boundary belongs to the boundary.
    text.extend(parts.iter().map(|part| format!("\n--{boundary}\n{part}")));
    text + &format!("\n--{boundary}--\n")
}

fn disposition(name: &str) -> String {
    let is_plain =
        name.trim() == name && name.chars().all(|c| c.is_ascii() && !"\"\\<>=;".contains(c));
    let parameter = match is_plain {
        true => format!("filename=\"{name}\""),
        false => format!("filename*=utf-8''{}", utf8_percent_encode(name, NON_ALPHANUMERIC)),
    };
    format!("Content-Disposition: attachment; {parameter}\n")
}

fn is_seven_bit(byte: u8) -> bool {
    matches!(byte, b' '..=b'~' | b'\n' | b'\t')
}

/// Escapes only what must be, and wraps no line: this stays readable, and compresses as text does.
fn quoted_printable(text: &str) -> String {
    let mut encoded = String::with_capacity(text.len());
    let bytes = text.as_bytes();
    for (index, &byte) in bytes.iter().enumerate() {
        let ends_line = matches!(bytes.get(index + 1), None | Some(b'\n'));
        if is_seven_bit(byte) && byte != b'=' && !(ends_line && matches!(byte, b' ' | b'\t')) {
            encoded.push(char::from(byte));
        } else {
            encoded += &format!("={byte:02X}");
        }
    }
    encoded
}
