//! ucc compiles one spec to cloud-config, Ignition or shell user-data that fits the provider's limit.
//!
//! ```
//! let user_data = ucc::Build::from_text("spec.yaml", "vars: {tool: {}}\npackages: ['${{ tool }}']")
//!     .set("tool", "jq")
//!     .option("os", "debian-13")
//!     .run()?;
//! assert!(user_data.bytes.starts_with(b"#cloud-config\n"));
//! # Ok::<(), ucc::Failure>(())
//! ```
//!
//! The modules below are in the order of the pipeline, which `docs/architecture.md` describes.

// What every phase shares.
mod codec;
mod context;
mod diagnostic;
mod jinja;
mod limits;
mod path;
mod shell;
mod source;
mod url;

// Reading, and the models.
mod content_type;
mod given;
mod instance;
mod machine;
mod merge_rule;
mod options;
mod recognise;
mod setup;
mod shape;
mod spec;
mod target;
mod yaml;

// From a spec to a machine.
mod catalog;
mod expand;
mod kubeadm;
mod minify;
mod plan;
mod secrets;

// From a machine to bytes.
mod lower;
mod pack;

// From bytes back to a machine.
mod decode;

// What reads other people's user-data, in a spec or alone.
mod check;
mod foreign;

// The phases in a row.
mod compile;

// What stands on the pipeline.
mod api;
mod cli;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
mod import;
mod project;
mod render;
mod review;

pub use api::{Build, Failure, Message, UserData};
pub use cli::run_command_line;
pub use diagnostic::Severity;
