//! OpenPGP public keys, as RFC 9580 frames them. Signatures and dates are left to apt and rpm.

use crate::base::codec;

const BEGIN: &str = "-----BEGIN PGP PUBLIC KEY BLOCK-----";
const END: &str = "-----END PGP PUBLIC KEY BLOCK-----";

const SIGNATURE: u8 = 2;
const SECRET_KEY: u8 = 5;
const PUBLIC_KEY: u8 = 6;
const SECRET_SUBKEY: u8 = 7;

const NOT_A_KEY: &str = "it is not an OpenPGP public key";
const PRIVATE: &str = "it is a private key";
const CUT_SHORT: &str = "it is cut short";

/// The keys in `input`, which is armored or binary, in ASCII armor without headers. The error says
/// why `input` is not usable.
pub(crate) fn armored_keys(input: &[u8]) -> Result<String, &'static str> {
    let is_binary = packet(input).is_some_and(|(tag, _)| [PUBLIC_KEY, SECRET_KEY].contains(&tag));
    let blocks = match is_binary {
        true => vec![input.to_vec()],
        false => dearmor(&String::from_utf8_lossy(input))?,
    };
    blocks.iter().map(|block| check_packets(block).map(|()| armor(block))).collect()
}

fn dearmor(text: &str) -> Result<Vec<Vec<u8>>, &'static str> {
    if text.contains("-----BEGIN PGP PRIVATE KEY BLOCK-----") {
        return Err(PRIVATE);
    }
    let block = |rest: &str| {
        let (body, _) = rest.split_once(END).ok_or("its `-----END` line is missing")?;
        // Only a header, such as `Version: 1`, has a colon.
        let lines = body.lines().map(str::trim).filter(|line| !line.contains(':'));
        let is_checksum = |line: &&str| line.len() == 5 && line.starts_with('=');
        let (checksum, digits): (Vec<_>, Vec<_>) = lines.partition(is_checksum);
        let bytes = codec::unbase64(digits.concat().as_bytes())
            .ok_or("the text between its first and last lines is not base64")?;
        match checksum.first() {
            Some(line) if line[1..] != crc24(&bytes) => Err("its checksum is wrong"),
            _ => Ok(bytes),
        }
    };
    let blocks: Vec<_> = text.split(BEGIN).skip(1).map(block).collect::<Result<_, _>>()?;
    if blocks.is_empty() { Err(NOT_A_KEY) } else { Ok(blocks) }
}

fn check_packets(mut bytes: &[u8]) -> Result<(), &'static str> {
    let mut tags = Vec::new();
    while !bytes.is_empty() {
        let (tag, length) = packet(bytes).ok_or(NOT_A_KEY)?;
        bytes = bytes.get(length..).ok_or(CUT_SHORT)?;
        tags.push(tag);
    }
    match tags[..] {
        _ if tags.contains(&SECRET_KEY) || tags.contains(&SECRET_SUBKEY) => Err(PRIVATE),
        [PUBLIC_KEY, ..] if tags.contains(&SIGNATURE) => Ok(()),
        [PUBLIC_KEY, ..] => Err(CUT_SHORT),
        _ => Err(NOT_A_KEY),
    }
}

/// The tag of the packet that `bytes` start with, and its length with the header.
fn packet(bytes: &[u8]) -> Option<(u8, usize)> {
    let with_length_at = |start: usize, count: usize| {
        let digits = bytes.get(start..start + count)?;
        let length = digits.iter().fold(0, |sum, byte| sum << 8 | usize::from(*byte));
        length.checked_add(start + count)
    };
    let (first, second) = (*bytes.first()?, usize::from(*bytes.get(1)?));
    match (first >> 6, second) {
        (0b10, _) if first & 3 < 3 => Some((first >> 2 & 15, with_length_at(1, 1 << (first & 3))?)),
        (0b11, ..192) => Some((first & 63, 2 + second)),
        (0b11, 192..224) => {
            Some((first & 63, 3 + 192 + ((second - 192) << 8) + usize::from(*bytes.get(2)?)))
        }
        (0b11, 255) => Some((first & 63, with_length_at(2, 4)?)),
        _ => None,
    }
}

fn armor(bytes: &[u8]) -> String {
    let lines: String = bytes.chunks(48).map(|line| codec::base64(line) + "\n").collect();
    format!("{BEGIN}\n\n{lines}={}\n{END}\n", crc24(bytes))
}

/// The checksum in base64. The standard has made it optional, but older releases of rpm demand it.
fn crc24(bytes: &[u8]) -> String {
    let shift = |sum: u32, _| if sum & 0x80_0000 == 0 { sum << 1 } else { sum << 1 ^ 0x186_4cfb };
    let add = |sum: u32, byte: &u8| (0..8).fold(sum ^ u32::from(*byte) << 16, shift);
    codec::base64(&bytes.iter().fold(0xb7_04ce, add).to_be_bytes()[1..])
}
