//! Mistakes that would show at boot.

codes! {
    "checks.md";
}
