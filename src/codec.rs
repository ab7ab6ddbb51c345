//! Base64, gunzip and SHA-256, as every phase needs them.

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use sha2::{Digest, Sha256};

use crate::limits;

/// Standard base64 on one line.
pub(crate) fn base64(bytes: &[u8]) -> String {
    STANDARD.encode(bytes)
}

/// Decodes base64 that may be wrapped over lines and may lack its padding.
pub(crate) fn unbase64(text: &[u8]) -> Option<Vec<u8>> {
    let mut digits: Vec<u8> = text.iter().copied().filter(|b| !b.is_ascii_whitespace()).collect();
    while digits.pop_if(|byte| *byte == b'=').is_some() {}
    STANDARD_NO_PAD.decode(digits).ok()
}

pub(crate) fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GunzipError {
    Corrupt,
    /// Past [`limits::DECOMPRESSED_BYTES`].
    TooLarge,
}

/// Unpacks every member of a gzip stream.
pub(crate) fn gunzip(bytes: &[u8]) -> Result<Vec<u8>, GunzipError> {
    let mut plain = Vec::new();
    flate2::read::MultiGzDecoder::new(bytes)
        .take(limits::DECOMPRESSED_BYTES as u64 + 1)
        .read_to_end(&mut plain)
        .map_err(|_| GunzipError::Corrupt)?;
    if plain.len() > limits::DECOMPRESSED_BYTES { Err(GunzipError::TooLarge) } else { Ok(plain) }
}

/// The SHA-256 of `bytes`, in lower-case hex.
pub(crate) fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
