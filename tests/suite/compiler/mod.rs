//! Tests of the compiler itself: reading, expanding, planning and the command line.

mod command_line;
mod diagnostics;
#[cfg(unix)]
mod guides;
mod includes;
mod limits;
mod manual;
mod odd_values;
mod packing;
mod parts;
pub mod pinned;
mod quoting;
mod saved_forms;
mod variables;
#[cfg(unix)]
mod writing;

use serde_json::Value;

use crate::support::{Project, Run};

/// The cloud-config that `run` printed, as `serde_yaml` reads it.
#[track_caller]
fn config(run: Run) -> Value {
    serde_yaml::from_str(&run.text()).unwrap()
}

/// The `write_files` entry for `path`.
#[track_caller]
fn entry<'a>(config: &'a Value, path: &str) -> &'a Value {
    let found = config["write_files"].as_array().unwrap().iter().find(|file| file["path"] == path);
    found.unwrap_or_else(|| panic!("no {path} in {config:#}"))
}

/// The content that `run` gives the file `/f`.
#[track_caller]
fn content(run: Run) -> String {
    entry(&config(run), "/f")["content"].as_str().unwrap().to_owned()
}

/// The diagnostics of building `spec`, which must be refused with `code`.
#[track_caller]
fn refused(spec: &str, code: &str) -> String {
    Project::spec(spec).build(&[]).refused(code)
}
