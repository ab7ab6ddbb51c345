//! From a machine to the text of one format.

pub(crate) mod agentless;
pub(crate) mod cloud_config;
pub(crate) mod ignition;
pub(crate) mod parts;
pub(crate) mod runner;
pub(crate) mod script;
pub(crate) mod setup_check;

/// How a format's text is spelt. Every spelling means the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spelling {
    /// Readable, and short without compression.
    Readable,
    /// For a compressor: text stays text, and nothing is indented that need not be.
    Compressible,
    /// The same, with YAML on one line and in double quotes.
    OneLine,
}

/// The bash that runs each of its arguments as a boot command, in one shell.
pub(crate) const BOOT_LOOP: &str = r#"export HOME=/root; for _c; do eval "$_c"; done"#;

/// Removes from a JSON object every value that is null, false or empty: each is a default.
fn without_defaults(mut object: serde_json::Value) -> serde_json::Value {
    use serde_json::Value::{Array, Bool, Null, Object};
    if let Object(map) = &mut object {
        map.retain(|_, value| match value {
            Null | Bool(false) => false,
            Array(items) => !items.is_empty(),
            Object(map) => !map.is_empty(),
            _ => true,
        });
    }
    object
}
