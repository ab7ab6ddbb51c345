//! What real cloud-init and real Ignition make of ucc's output, without a boot.

mod contents;
mod corpus;
mod jinja;
mod parts;
mod providers;
mod systems;
mod workloads;

use sha2::{Digest, Sha256};

const RUNNER: &str = "/var/lib/ucc/run";

/// Hexadecimal text that compresses to no less than half, and is the same on every run.
fn noise(length: usize) -> String {
    let blocks =
        (0..length.div_ceil(64)).map(|block| hex::encode(Sha256::digest(block.to_string())));
    blocks.collect::<String>()[..length].to_owned()
}

fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}
