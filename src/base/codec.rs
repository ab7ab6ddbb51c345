//! Base64, gunzip and SHA-256, as every phase needs them.

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use sha2::{Digest, Sha256};

use crate::base::limits;

/// Standard base64 on one line.
pub(crate) fn base64(bytes: &[u8]) -> String {
    STANDARD.encode(bytes)
}

/// Decodes base64 that may be wrapped over lines and may lack its padding.
pub(crate) fn unbase64(text: &[u8]) -> Option<Vec<u8>> {
    // Every input is tried as base64, so other text is turned away before it is copied.
    if !text.iter().all(|b| b.is_ascii_alphanumeric() || b"+/= \t\n\x0c\r".contains(b)) {
        return None;
    }
    let mut digits: Vec<u8> = text.iter().copied().filter(|b| !b.is_ascii_whitespace()).collect();
    while digits.pop_if(|byte| *byte == b'=').is_some() {}
    STANDARD_NO_PAD.decode(digits).ok()
}

/// Whether `text` is 32 bytes in hex digits, as a SHA-256 or an AES-256 key is written.
pub(crate) fn is_hex_256(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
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

impl GunzipError {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Corrupt => "it is not valid gzip",
            Self::TooLarge => "it is over the limit of decompressed size",
        }
    }
}

/// Counts the bytes that one input has decompressed to, against [`limits::DECOMPRESSED_BYTES`].
#[derive(Debug, Default)]
pub(crate) struct Budget {
    spent: usize,
}

impl Budget {
    pub fn is_exceeded(&self) -> bool {
        self.spent > limits::DECOMPRESSED_BYTES
    }

    /// Decompresses the gzip members at the start of `bytes`, and also returns what follows them.
    /// NULs after a member are padding.
    pub fn gunzip_start<'a>(
        &mut self,
        mut bytes: &'a [u8],
    ) -> Result<(Vec<u8>, &'a [u8]), GunzipError> {
        let mut plain = Vec::new();
        loop {
            let room = (limits::DECOMPRESSED_BYTES + 1).saturating_sub(self.spent);
            let before = plain.len();
            let mut member = flate2::bufread::GzDecoder::new(&mut bytes).take(room as u64);
            let outcome = member.read_to_end(&mut plain);
            self.spent += plain.len() - before;
            if self.is_exceeded() {
                return Err(GunzipError::TooLarge);
            }
            outcome.map_err(|_| GunzipError::Corrupt)?;
            bytes = &bytes[bytes.iter().take_while(|byte| **byte == 0).count()..];
            if !is_gzip(bytes) {
                return Ok((plain, bytes));
            }
        }
    }

    /// Unpacks `bytes`, which must be gzip and nothing more.
    pub fn gunzip(&mut self, bytes: &[u8]) -> Result<Vec<u8>, GunzipError> {
        match self.gunzip_start(bytes)? {
            (plain, []) => Ok(plain),
            _ => Err(GunzipError::Corrupt),
        }
    }
}

/// The SHA-256 of `bytes`, in lower-case hex.
pub(crate) fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
