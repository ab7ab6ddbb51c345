//! What one spec needs to describe a whole fleet, and the example projects.

mod containerd;
mod examples;
mod expressions;
mod files;
mod matrix;
mod nodes;
mod repositories;

use crate::support::{Booted, Guest, Project};

/// Boots `spec.yaml` of `project` as built for `os`.
fn boot(guest: Guest, project: &Project, os: &str, format: &str) -> Booted {
    let options = ["--os", os, "--format", format, "--allow=format-needs-agent", "--deny-warnings"];
    guest.boot(format, project.build(&options).bytes())
}

/// Requires that each spec is refused with its code, and with its text in the message.
#[track_caller]
fn assert_refused(cases: &[(impl AsRef<str>, &str, &str)]) {
    for (spec, code, text) in cases {
        let run = Project::spec(spec.as_ref()).build(&[]);
        assert!(run.stderr.contains(text), "{}\n{}", spec.as_ref(), run.stderr);
        run.refused(code);
    }
}
