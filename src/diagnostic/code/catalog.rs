//! Faults in catalogs and snippets.

codes! {
    "catalog.md";
    UNKNOWN_SNIPPET = "unknown-snippet",
    UNSUPPORTED_SNIPPET = "unsupported-snippet",
}
