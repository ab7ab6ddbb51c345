//! Size and packing.

codes! {
    "size.md";
    OVER_LIMIT = "over-limit",
    COMPRESSED = "compressed",
}
