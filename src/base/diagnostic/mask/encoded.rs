//! Finds base64 in text, since a secret may be inside it.

use std::io::Read;
use std::ops::Range;

use crate::base::codec;

/// A shorter run of base64 is more likely a word. No encoder wraps its lines below this either.
const SHORTEST: usize = 40;
/// A gzip stream is decompressed to at most this many times its own size.
const MOST_GROWTH: u64 = 16;

/// What to do with a run of several lines that does not decode.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Undecodable {
    Skip,
    /// Its last line may be an ordinary word, such as the `EOF` of a here-document.
    RetryWithoutLastLine,
}

/// Each run of base64 in `text`, on one line or wrapped, with the text that it decodes to.
pub(super) fn texts(text: &str, undecodable: Undecodable) -> Vec<(Range<usize>, String)> {
    let is_digit = |c: char| c.is_ascii_alphanumeric() || "+/".contains(c);
    let digits = |at: usize| text[at..].find(|c| !is_digit(c)).unwrap_or(text.len() - at);
    let (mut found, mut end) = (Vec::new(), 0);
    while let Some(start) = text[end..].find(is_digit).map(|offset| end + offset) {
        let width = digits(start);
        end = start + width;
        if width < SHORTEST {
            continue;
        }
        let (mut line, mut before_last_line) = (width, None);
        while line == width && text[end..].starts_with(['\r', '\n']) {
            let next = text.len() - text[end..].trim_ascii_start().len();
            line = digits(next);
            let after = text[next + line..].trim_start_matches('=');
            if line == 0 || !after.is_empty() && !after.starts_with(['\r', '\n', '"', '\'']) {
                break;
            }
            before_last_line = Some(end);
            end = next + line;
        }
        end = text.len() - text[end..].trim_start_matches('=').len();
        let mut plain = decode(&text[start..end]);
        if let Some(shorter) = before_last_line
            && plain.is_none()
            && undecodable == Undecodable::RetryWithoutLastLine
        {
            end = shorter;
            plain = decode(&text[start..end]);
        }
        found.extend(plain.map(|plain| (start..end, plain)));
    }
    found
}

fn decode(digits: &str) -> Option<String> {
    let bytes = codec::unbase64(digits.as_bytes())?;
    if !codec::is_gzip(&bytes) {
        return String::from_utf8(bytes).ok();
    }
    let mut plain = Vec::new();
    let mut stream =
        flate2::read::GzDecoder::new(&bytes[..]).take(MOST_GROWTH * bytes.len() as u64);
    // The error is ignored: the output before the damage can hold a secret too.
    let _ = stream.read_to_end(&mut plain);
    Some(String::from_utf8_lossy(&plain).into_owned())
}
