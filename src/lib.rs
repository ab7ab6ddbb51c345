//! A user-data compiler.
#![allow(dead_code, unused_imports)]

// What every phase shares.
mod codec;
mod context;
mod diagnostic;
mod limits;
mod path;
mod shell;
mod source;
mod url;

// Reading, and the models.
mod content_type;
mod instance;
mod machine;
mod options;
mod recognise;
mod setup;
mod shape;
mod spec;
mod target;
mod yaml;

// From a spec to a machine.
mod catalog;
mod check;
mod expand;
mod foreign;
mod kubeadm;
mod minify;
mod plan;
mod secrets;

// From a machine to bytes, and back.
mod compile;
mod decode;
mod lower;
mod pack;

// What stands on the pipeline.
mod cli;
mod import;
mod project;
mod render;
mod review;

pub use cli::run_command_line;
pub use diagnostic::Severity;
