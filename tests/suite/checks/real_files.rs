//! No false positives: on files that work at boot, and on what ucc writes itself.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::*;
use crate::common::{FORMATS, UNRENDERED};
use crate::support::corpus;
use crate::support::tools::repository;

fn codes(found: &[Value]) -> BTreeSet<&str> {
    found
        .iter()
        .filter(|it| it["severity"] != "note")
        .map(|it| it["code"].as_str().unwrap())
        .collect()
}

fn errors_in(file: &Path) -> Vec<Value> {
    let mut found = diagnostics(&Project::new(), &[file.to_str().unwrap()]);
    found.retain(|it| it["severity"] == "error");
    found
}

/// Requires, in each format that builds, that `ucc check` finds no error or warning in the output
/// that the build did not report for the spec.
fn assert_output_is_as_clean(spec: &str, options: &[&str]) {
    let mut built = 0;
    for format in FORMATS {
        let (project, options) = (Project::spec(spec), [options, &["--format", format]].concat());
        let run = project.build(&options);
        if run.status == 0 {
            built += 1;
            let of_spec: BTreeSet<_> = run.codes().into_iter().collect();
            let found = diagnostics(&project.file("out", &run.stdout), &["out"]);
            assert!(codes(&found).is_subset(&of_spec), "{format}\n{spec}\n{found:#?}");
        }
    }
    assert!(built > 0, "{spec}");
}

#[test]
#[ignore = "needs corpus"]
fn working_user_data_has_no_error() {
    for file in corpus::files("cloud-config") {
        let is_unrendered = UNRENDERED.iter().any(|name| file.ends_with(name));
        let errors = errors_in(&file);
        assert_eq!(errors.is_empty(), !is_unrendered, "{}: {errors:#?}", file.display());
    }
}

#[test]
#[ignore = "needs corpus"]
fn real_specs_have_no_error_and_their_output_is_as_clean() {
    for file in corpus::files("specs") {
        assert_eq!(errors_in(&file), [0; 0], "{}", file.display());
        assert_output_is_as_clean(&fs::read_to_string(file).unwrap(), &["--os", "debian-13"]);
    }
}

#[test]
fn uccs_own_output_has_no_findings() {
    let spec = fs::read_to_string(repository("fixtures/checks/every-feature.yaml")).unwrap();
    passes(&spec);
    for os in ["debian-11", "debian-13", "rocky-9"] {
        assert_output_is_as_clean(&spec, &["--os", os]);
    }
    assert_output_is_as_clean(
        &format!("jinja: true\n{}", steps(&["a=(1); echo ${#a} {{ v1.region }}"])),
        &[],
    );
    assert_output_is_as_clean(
        &format!("users: [{{name: ops, sshAuthorizedKeys: {KEY}}}]\ndefaultUser: false"),
        &[],
    );
    assert_output_is_as_clean("bootCommands: ['[[ -f /a ]] || source /b']\n", &[]);
}

#[test]
fn the_snippets_have_no_findings() {
    let node = "kubernetes: {version: 1.34.3, role: init, endpoint: 'a:6443', install: true}\n";
    for os in ["debian-13", "ubuntu-24.04", "rocky-9", "flatcar"] {
        assert_output_is_as_clean(node, &["--os", os]);
    }
}
