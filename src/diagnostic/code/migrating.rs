//! Faults in Cluster API, kops and imported files.

codes! {
    "migrating.md";
}
