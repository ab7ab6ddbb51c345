//! Tests that run the real binary, and hand what it writes to the real consumers.

mod common;
mod support;

mod boot;
mod catalog;
mod checks;
mod cluster;
mod compiler;
mod consumers;
mod decoding;
mod editor;
mod fleet;
mod frozen;
mod kubernetes;
mod layout;
mod migrating;
mod projects;
#[cfg(unix)]
mod rehearsal;
mod secrets;
mod size;
mod snippets;
mod systems;
mod terraform;
