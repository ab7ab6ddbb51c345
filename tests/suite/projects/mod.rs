//! `ucc.yaml`, `ucc build --all` and golden files.

mod base;
mod building;
mod goldens;
mod repository;

/// A spec with one variable, which shows in `/etc/motd`.
const SPEC: &str = "\
vars:
  word: {default: hello}
files:
  - {path: /etc/motd, content: \"say ${{ word }}\\n\"}
";
