//! Builds test input: filler text, encodings and MIME archives.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::support::sha256;

/// Hexadecimal text that compresses to no less than half, and is the same on every run.
pub fn noise(length: usize) -> String {
    let blocks = (0..length.div_ceil(64)).map(|block| sha256(block.to_string()));
    blocks.collect::<String>()[..length].to_owned()
}

/// ASCII `text` in lines of `width` characters, each followed by a line break.
pub fn wrapped(text: &str, width: usize) -> String {
    text.as_bytes().chunks(width).flat_map(|line| [str::from_utf8(line).unwrap(), "\n"]).collect()
}

pub fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// `text` in UTF-16 with a byte-order mark. `order` is `u16::to_le_bytes` or `u16::to_be_bytes`.
pub fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(order).collect()
}

pub fn crlf(text: &str) -> String {
    text.replace('\n', "\r\n")
}

/// `text` as editors and PowerShell may save it: with CRLF, and with a byte-order mark in UTF-8
/// and UTF-16 with either line end.
pub fn saved_forms(text: &str) -> Vec<Vec<u8>> {
    let marked = |text: &str| [format!("\u{feff}{text}").into(), utf16(text, u16::to_le_bytes)];
    [crlf(text).into()].into_iter().chain(marked(text)).chain(marked(&crlf(text))).collect()
}

/// A multipart archive. Each part is its headers, a blank line and its body.
pub fn mime(parts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let parts: String = parts.into_iter().map(|it| format!("--B\n{}\n", it.as_ref())).collect();
    format!("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=B\n\n{parts}--B--\n")
}
