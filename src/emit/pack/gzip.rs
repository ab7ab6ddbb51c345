//! Gzip that gives the same bytes everywhere: the encoders are pinned, and the header is ours.

use std::num::NonZeroU64;

use libdeflater::{CompressionLvl, Compressor};
use zopfli::{BlockType, DeflateEncoder, Write};

/// No name, no time, and an unknown system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
/// libdeflate's first level that searches for the cheapest sequence of matches.
const STRONG_LEVEL: i32 = 10;
/// The most iterations that zopfli gets.
pub(super) const ITERATIONS: u64 = 15;
/// Above this many bytes, which no provider's limit comes near, speed counts more than size.
const BEST_LEVEL_UP_TO: usize = 2 << 20;

/// miniz_oxide: about a millisecond for 30 KB.
pub(super) fn quick(bytes: &[u8]) -> Vec<u8> {
    let level = if bytes.len() <= BEST_LEVEL_UP_TO { 9 } else { 1 };
    frame(bytes, &miniz_oxide::deflate::compress_to_vec(bytes, level))
}

/// libdeflate: about 5% smaller, and up to twice as slow.
pub(super) fn strong(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = Compressor::new(CompressionLvl::new(STRONG_LEVEL).unwrap_or_default());
    let mut stream = vec![0; encoder.deflate_compress_bound(bytes.len())];
    let length = encoder.deflate_compress(bytes, &mut stream);
    length.map_or_else(|_| quick(bytes), |length| frame(bytes, &stream[..length]))
}

/// zopfli: up to 4% smaller still, and a hundred times slower.
pub(super) fn thorough(bytes: &[u8], iterations: NonZeroU64) -> Vec<u8> {
    let quick = quick(bytes);
    let options = zopfli::Options { iteration_count: iterations, ..zopfli::Options::default() };
    let mut encoder = DeflateEncoder::new(options, BlockType::Dynamic, Vec::new());
    let stream = encoder.write_all(bytes).and_then(|()| encoder.finish());
    stream
        .ok()
        .map(|stream| frame(bytes, &stream))
        .filter(|it| it.len() < quick.len())
        .unwrap_or(quick)
}

/// An upper estimate of what [`thorough`] takes, in microseconds on the benchmark's machine. It is
/// worked out from the text, since a clock would make the output differ from run to run.
pub(super) struct Cost {
    pub fixed: u64,
    pub per_iteration: u64,
}

impl Cost {
    /// `compressed` is about the size of the result.
    pub fn of(bytes: &[u8], compressed: usize) -> Self {
        let (length, candidates) = (bytes.len() as u64, match_candidates(bytes));
        let (matching, splitting) = (length * 3 / 10 + candidates / 130, compressed as u64 * 20);
        Self { fixed: matching + splitting, per_iteration: 1 + (length / 4).max(candidates / 1000) }
    }
}

/// How many earlier places zopfli compares: for each byte, those in the window with the same hash.
fn match_candidates(bytes: &[u8]) -> u64 {
    const WINDOW: usize = 1 << 15;
    const LONGEST_CHAIN: u32 = 8192;
    let hash = |at: usize| {
        bytes[at..at + 3].iter().fold(0, |hash, byte| hash << 5 ^ usize::from(*byte)) % WINDOW
    };
    let (mut in_window, mut candidates) = (vec![0_u32; WINDOW], 0);
    for at in 0..bytes.len().saturating_sub(2) {
        candidates += u64::from(in_window[hash(at)].min(LONGEST_CHAIN));
        in_window[hash(at)] += 1;
        if let Some(gone) = at.checked_sub(WINDOW) {
            in_window[hash(gone)] -= 1;
        }
    }
    candidates
}

fn frame(plain: &[u8], stream: &[u8]) -> Vec<u8> {
    let (checksum, length) = (crc32fast::hash(plain), plain.len() as u32);
    [&HEADER, stream, &checksum.to_le_bytes(), &length.to_le_bytes()].concat()
}
