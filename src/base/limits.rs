//! Bounds on work and memory. Each is far above real use, and an error names the one exceeded.

/// Bytes in one file that ucc reads.
pub(crate) const INPUT_BYTES: usize = 8 << 20;
/// Bytes in all the files of one build, counted each time that a file is read.
pub(crate) const TOTAL_INPUT_BYTES: usize = 32 << 20;
/// Levels of lists and maps inside one another.
pub(crate) const NESTING: usize = 64;
/// Values in one YAML file, with its aliases expanded.
pub(crate) const YAML_VALUES: usize = 500_000;
/// Bytes of text that the aliases of one YAML file may repeat.
pub(crate) const ALIAS_BYTES: usize = 16 << 20;
/// Includes inside one another.
pub(crate) const INCLUDE_DEPTH: usize = 16;
/// Includes in one build.
pub(crate) const INCLUDES: usize = 1_000;
/// Files and folders below one `contentFrom.tree`.
pub(crate) const TREE_ENTRIES: usize = 10_000;
/// Levels of folders below one `contentFrom.tree`.
pub(crate) const TREE_DEPTH: usize = 32;
/// Template instructions in one build.
pub(crate) const TEMPLATE_WORK: u64 = 1_000_000;
/// Bytes in one `${{ }}` or `${% %}`. The engine recurses for each operator, with no limit of its own.
pub(crate) const TAG_BYTES: usize = 2_000;
/// Bytes in all the `${% %}` of one value, which bounds how deep they can nest their data.
pub(crate) const STATEMENT_BYTES: usize = 16_000;
/// Bytes that the templates of one build may write.
pub(crate) const TEMPLATE_OUTPUT: usize = 8 << 20;
/// Bytes that compressed input may grow to.
pub(crate) const DECOMPRESSED_BYTES: usize = 16 << 20;
/// Encodings wrapped around one another in user-data.
pub(crate) const LAYERS: usize = 16;
/// Parts in one archive.
pub(crate) const PARTS: usize = 1_000;
/// Errors that are shown for one run, and as many warnings.
pub(crate) const DIAGNOSTICS: usize = 200;

/// A byte limit as messages and docs write it.
pub(crate) fn mebibytes(limit: usize) -> String {
    format!("{} MiB", limit >> 20)
}
