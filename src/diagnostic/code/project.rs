//! Faults in projects, golden files and Terraform queries.

codes! {
    "project.md";
}
