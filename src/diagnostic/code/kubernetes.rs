//! Faults in Kubernetes settings and secrets.

codes! {
    "kubernetes.md";
}
