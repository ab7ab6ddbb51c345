//! What the tests share: a project to run ucc in, and the real consumers.

pub mod cloud_init;
pub mod corpus;
pub mod guest;
pub mod ignition;
pub mod kubeadm;
pub mod project;
pub mod shellcheck;
pub mod terraform;
pub mod tools;
pub mod written;

pub use project::{Project, Run};
