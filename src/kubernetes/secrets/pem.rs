//! Reads PEM leniently, and writes it in canonical form.

use std::fmt;

use x509_cert::Certificate;
use x509_cert::der::asn1::{AnyRef, UintRef};
use x509_cert::der::{Decode, Encode};
use x509_cert::spki::SubjectPublicKeyInfoOwned;

use crate::base::codec;

const LINE_LENGTH: usize = 64;
/// The bytes of the shortest private value, that of P-256.
const SHORTEST_SCALAR: usize = 32;

#[derive(Clone, Debug)]
pub(super) struct Block {
    pub label: String,
    pub der: Vec<u8>,
}

impl Block {
    pub fn new(label: &str, der: &[u8]) -> Self {
        Self { label: label.to_owned(), der: der.to_vec() }
    }

    fn public_key(&self) -> Option<SubjectPublicKeyInfoOwned> {
        if self.label == "PUBLIC KEY" {
            return SubjectPublicKeyInfoOwned::from_der(&self.der).ok();
        }
        let certificate = Certificate::from_der(&self.der).ok()?;
        Some(certificate.tbs_certificate().subject_public_key_info().clone())
    }
}

impl fmt::Display for Block {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "-----BEGIN {}-----", self.label)?;
        for line in codec::base64(&self.der).as_bytes().chunks(LINE_LENGTH) {
            writeln!(formatter, "{}", String::from_utf8_lossy(line))?;
        }
        writeln!(formatter, "-----END {}-----", self.label)
    }
}

/// The blocks of `text`, unless there is none or one is damaged or encrypted. Lines may be wrapped
/// and indented in any way, and text between the blocks is passed over.
pub(super) fn blocks(text: &str) -> Option<Vec<Block>> {
    let block = |piece: &str| {
        let (label, rest) = piece.split_once("-----")?;
        let der =
            codec::unbase64(rest.split_once(&format!("-----END {label}-----"))?.0.as_bytes())?;
        let is_whole = AnyRef::from_der(&der).is_ok() && !label.starts_with("ENCRYPTED");
        is_whole.then(|| Block { label: label.to_owned(), der })
    };
    let blocks: Option<Vec<_>> = text.split("-----BEGIN ").skip(1).map(block).collect();
    blocks.filter(|blocks| !blocks.is_empty())
}

/// What kubeadm pins for each certificate: the SHA-256 of its SubjectPublicKeyInfo.
pub(super) fn hashes(certificates: &[Block]) -> Option<Vec<String>> {
    let hash = |block: &Block| {
        let key = block.public_key().filter(|_| block.label == "CERTIFICATE")?;
        Some(format!("sha256:{}", codec::sha256(&key.to_der().ok()?)))
    };
    certificates.iter().map(hash).collect()
}

/// Whether `private` holds the key of the first of `public`. In each of its formats a private key
/// repeats its modulus or its point, so this takes no arithmetic.
pub(super) fn belong_together(public: &[Block], private: &[Block]) -> bool {
    let key = private.iter().find(|block| block.label.ends_with("PRIVATE KEY"));
    let Some((key, public)) = key.zip(public.first().and_then(Block::public_key)) else {
        return false;
    };
    let bytes = public.subject_public_key.raw_bytes();
    let numbers = Vec::<UintRef>::from_der(bytes).unwrap_or_default();
    let part = numbers.first().map_or(bytes, UintRef::as_bytes);
    // An EC key may omit its point, and is then assumed to match.
    let lacks_point = numbers.is_empty() && key.der.len() < part.len() + SHORTEST_SCALAR;
    !part.is_empty() && (lacks_point || key.der.windows(part.len()).any(|window| window == part))
}
