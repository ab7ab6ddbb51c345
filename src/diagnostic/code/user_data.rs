//! Faults in user-data that ucc decodes.

codes! {
    "user-data.md";
}
