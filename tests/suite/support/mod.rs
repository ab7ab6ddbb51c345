//! What the tests share: a project to run ucc in, and the real consumers.
#![allow(clippy::disallowed_methods, reason = "the environment says where the tools are")]

pub mod cloud_init;
pub mod corpus;
pub mod files;
pub mod guest;
pub mod ignition;
pub mod kubeadm;
pub mod project;
pub mod shellcheck;
pub mod terraform;
pub mod tools;
pub mod written;

pub use cloud_init::{CloudInit, Consumed};
pub use files::{files_below, sha256};
pub use guest::{Booted, Guest, Root};
pub use ignition::Ignition;
pub use kubeadm::Kubeadm;
pub use project::{Project, Run};
pub use shellcheck::ShellCheck;
pub use terraform::Terraform;
pub use tools::Verdict;
pub use written::WrittenFile;
