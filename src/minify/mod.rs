//! Drops comments and blank lines where the meaning cannot change.

/// `text` without what has no meaning, if the kind of the file at `path` is understood.
pub(crate) fn file(_path: &str, _text: &str) -> Option<String> {
    None
}

/// The same for bash text that has no `#!` line: a step or a boot command.
pub(crate) fn bash(_text: &str) -> Option<String> {
    None
}
