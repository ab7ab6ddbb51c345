//! Orders of a machine's files that may compress better than the declared one.

use crate::model::machine::File;

/// Pairs of files are compared only up to this many files.
const CHAINED_FILES: usize = 200;
/// The length of the substrings, or shingles, by which two files are compared.
const SHINGLE: usize = 8;

/// Orders of the files to try. A machine has each path only once, so their order has no effect on
/// the node.
///
/// Keys and binary files go first and together, since they need other Huffman codes than the text
/// that follows, ucc's own included.
pub(super) fn orders(files: &[File]) -> Vec<Vec<&File>> {
    let (keys, texts): (Vec<_>, Vec<_>) = files.iter().partition(|file| is_key_material(file));
    let mut orders = vec![[&keys[..], &texts].concat()];
    if files.len() <= CHAINED_FILES {
        let (keys, texts) = (chained(keys), chained(texts));
        let forwards = [&keys[..], &texts].concat();
        for order in [forwards, keys.into_iter().chain(texts.into_iter().rev()).collect()] {
            if !orders.contains(&order) {
                orders.push(order);
            }
        }
    }
    orders
}

fn is_key_material(file: &File) -> bool {
    let blanks = file.content.iter().filter(|byte| **byte == b' ').count();
    file.text().is_none_or(|text| text.contains("-----BEGIN ") && blanks * 20 < text.len())
}

/// `files` with each followed by the one most like it, where a back-reference is short and cheap.
fn chained(files: Vec<&File>) -> Vec<&File> {
    let shingles = Vec::from_iter(files.iter().copied().map(shingles));
    let with_holder = |index: usize| shingles[index].iter().map(move |shingle| (*shingle, index));
    let mut holders = Vec::from_iter((0..files.len()).flat_map(with_holder));
    holders.sort_unstable();
    let (mut chain, mut left) = (Vec::new(), Vec::from_iter(0..files.len()));
    // For each file, how many shingles it has in common with the last of the chain.
    let mut shared = vec![0; files.len()];
    while let Some(nearest) = (0..left.len()).rev().max_by_key(|at| shared[left[*at]]) {
        let index = left.remove(nearest);
        chain.push(files[index]);
        shared.fill(0);
        for shingle in &shingles[index] {
            let from = &holders[holders.partition_point(|it| it.0 < *shingle)..];
            from.iter().take_while(|it| it.0 == *shingle).for_each(|it| shared[it.1] += 1);
        }
    }
    chain
}

/// A sorted sample of the shingles of `file`: those that start a word.
fn shingles(file: &File) -> Vec<u64> {
    const MOST: usize = 2000;
    let starts_word =
        |window: &&[u8]| !window[0].is_ascii_alphanumeric() && window[1].is_ascii_alphanumeric();
    let windows = file.content.windows(SHINGLE + 1).filter(starts_word).take(MOST);
    let mut shingles: Vec<u64> = windows
        .filter_map(|window| Some(u64::from_be_bytes(window[1..].try_into().ok()?)))
        .collect();
    shingles.sort_unstable();
    shingles.dedup();
    shingles
}
