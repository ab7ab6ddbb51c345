//! Listing and hashing files.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

/// Every file below `folder`, at any depth, sorted. A file stands for itself.
pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = folder.read_dir() else { return vec![folder.to_owned()] };
    let mut files = Vec::from_iter(entries.flat_map(|entry| files_below(&entry.unwrap().path())));
    files.sort();
    files
}

/// The SHA-256 of `bytes`, in lower-case hex.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}
