//! Real files from public projects. They are not ours to publish, so `UCC_CORPUS` names their folder.

use std::path::{Path, PathBuf};

/// A file or folder of the corpus, such as `"specs"`.
#[track_caller]
pub fn path(below: &str) -> PathBuf {
    super::tools::assert_declared("the corpus");
    let corpus = std::env::var_os("UCC_CORPUS").expect("UCC_CORPUS names the corpus's folder");
    let path = Path::new(&corpus).join(below);
    path.canonicalize().unwrap_or_else(|error| panic!("UCC_CORPUS: {}: {error}", path.display()))
}

/// Every file below a folder of the corpus, at any depth, sorted.
pub fn files(below: &str) -> Vec<PathBuf> {
    let files = super::files_below(&path(below));
    assert!(!files.is_empty(), "the corpus has no file in {below}");
    files
}
