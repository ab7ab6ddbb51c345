//! The built-in snippets, which `build.rs` lists from `snippets/`.

/// Each name with its text, sorted by name.
const SNIPPETS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/snippets.rs"));

/// The old texts of the snippets that have changed since revision 1 of the output.
const IN_REVISION_1: &[(&str, &str)] = &[
    ("containerd", include_str!("../../../data/revision-1/containerd.yaml")),
    ("kube-vip", include_str!("../../../data/revision-1/kube-vip.yaml")),
    ("kubernetes-binaries", include_str!("../../../data/revision-1/kubernetes-binaries.yaml")),
    ("kubernetes-deb", include_str!("../../../data/revision-1/kubernetes-deb.yaml")),
    ("kubernetes-rpm", include_str!("../../../data/revision-1/kubernetes-rpm.yaml")),
    ("node-preparation", include_str!("../../../data/revision-1/node-preparation.yaml")),
];

/// The text of the snippet `name` in this revision of the output.
pub(crate) fn snippet(name: &str, revision: u32) -> Option<&'static str> {
    let earlier = if revision == 1 { IN_REVISION_1 } else { &[] };
    earlier.iter().chain(SNIPPETS).find(|(known, _)| *known == name).map(|(_, text)| *text)
}

pub(crate) fn snippet_names() -> Vec<&'static str> {
    SNIPPETS.iter().map(|(name, _)| *name).collect()
}
