//! What real cloud-init and real Ignition make of ucc's output, without a boot.

mod contents;
mod corpus;
mod jinja;
mod parts;
mod providers;
mod systems;
mod workloads;

const RUNNER: &str = "/var/lib/ucc/run";

/// Requires that `text` holds each of `pieces`, one after the other.
#[track_caller]
fn assert_in_order(text: &str, pieces: &[impl AsRef<str>]) {
    let mut rest = text;
    for piece in pieces.iter().map(AsRef::as_ref) {
        let Some((_, after)) = rest.split_once(piece) else {
            panic!("`{piece}` is missing or out of order in\n{text}");
        };
        rest = after;
    }
}

fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}
