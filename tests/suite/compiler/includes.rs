//! Includes, and how files merge.

use super::{config, content, entry};
use crate::support::Project;

#[test]
fn lists_append_maps_merge_and_the_including_scalar_wins() {
    let project =
        Project::spec("include: base.yaml\nhostname: own\npackages: b\nsysctls: {a.b: 2, c.d: 3}")
            .file("base.yaml", "hostname: base\npackages: a\nsysctls: {a.b: 1, e.f: 4}");
    let whole = Project::spec("hostname: own\npackages: [a, b]\nsysctls: {a.b: 2, e.f: 4, c.d: 3}");
    assert_eq!(project.build(&[]).text(), whole.build(&[]).text());
}

#[test]
fn a_clash_with_an_included_file_names_both_places() {
    let project = Project::spec("include: [base.yaml]\nfiles:\n  - path: /etc/motd\n")
        .file("base.yaml", "files:\n  - path: /etc/motd\n");
    insta::assert_snapshot!(project.build(&[]).refused("duplicate-path"), @r"
    error[duplicate-path]: `/etc/motd` is written twice
     --> spec.yaml:3:11
      |
    3 |   - path: /etc/motd
      |           ^^^^^^^^^ files[0].path
      |
     ::: base.yaml:2:11
      |
    2 |   - path: /etc/motd
      |           --------- first written here
      |
      = help: remove one entry, or set `append: true` or `override: true` on the later one
    ");
}

#[test]
fn a_later_entry_may_override_or_append() {
    let build = |entry: &str| {
        let spec =
            format!("include: [base.yaml]\nfiles: [{{path: /f, content: b, {entry}: true}}]");
        let base = "files: [{path: /f, content: a, permissions: 600}]";
        config(Project::spec(spec).file("base.yaml", base).build(&[]))
    };
    let (replaced, joined) = (build("override"), build("append"));
    assert_eq!(*entry(&replaced, "/f"), serde_json::json!({"path": "/f", "content": "b"}));
    assert_eq!(
        *entry(&joined, "/f"),
        serde_json::json!({"path": "/f", "permissions": "0600", "content": "ab"})
    );
}

#[test]
fn with_values_stay_inside_and_other_variables_are_shared() {
    let project = Project::spec(
        "vars: {outer: {default: o}}\ninclude:\n- {file: d/part.yaml, with: {n: '${{ outer }}1'}}\n\
         - {file: d/part.yaml, with: {n: 2}}\nfiles: [{path: /f, append: true, content: '${{ shared }}'}]",
    )
    .file(
        "d/part.yaml",
        "vars: {n: {}, shared: {default: s}}\nfiles: [{path: /f, append: true, content: '${{ n }}${{ outer }} '}]",
    );
    assert_eq!(content(project.build(&["--set", "shared=t"])), "o1o 2o t");
}

#[test]
fn a_file_that_two_others_include_is_merged_once() {
    let project = Project::spec("include: [a.yaml, b.yaml]")
        .file("a.yaml", "include: c.yaml")
        .file("b.yaml", "include: ./c.yaml\nhostname: ${{ v }}")
        .file("c.yaml", "vars: {v: {default: x}}\nfiles: [{path: /f, content: once}]");
    assert_eq!(content(project.build(&[])), "once");
}

#[test]
fn a_value_for_a_file_that_is_left_out_is_no_mistake() {
    let project =
        Project::spec("include: [{file: gpu.yaml, when: false}]\nfiles: [{path: /f, content: x}]")
            .file("gpu.yaml", "vars: {driver: {}}");
    assert_eq!(content(project.build(&["--set", "driver=570"])), "x");
    project.build(&["--set", "drivr=570"]).refused("unknown-variable");
}

#[test]
fn a_fault_shows_the_chain_of_includes() {
    let project = Project::spec("include: [d/a.yaml]")
        .file("d/a.yaml", "\ninclude: [b.yaml]")
        .file("d/b.yaml", "pakages: [jq]");
    let stderr = project.build(&[]).refused("unknown-key");
    for line in ["--> d/b.yaml:1:1", "included from d/a.yaml:2:11", "included from spec.yaml:1:11"]
    {
        assert!(stderr.contains(line), "{stderr}");
    }
    project.file("d/b.yaml", "include: [../spec.yaml]").build(&[]).refused("include-cycle");
}

#[test]
fn the_root_is_the_work_tree_or_the_option() {
    let spec = "files: [{path: /f, contentFrom: {file: ../shared.txt}}]";
    let project = Project::new().file("specs/a.yaml", spec).file("shared.txt", "x");
    project.ucc(["build", "specs/a.yaml"]).refused("outside-root");
    assert_eq!(content(project.ucc(["build", "specs/a.yaml", "--root", "."])), "x");
    assert_eq!(content(project.file(".git/HEAD", "").ucc(["build", "specs/a.yaml"])), "x");
}

#[test]
fn a_file_is_merged_again_where_it_expands_to_something_else() {
    let project =
        Project::spec("include: [{file: p.yaml, with: {n: a}}, {file: p.yaml, with: {n: b}}]")
            .file("p.yaml", "vars: {n: {}}\ninclude: c.yaml")
            .file("c.yaml", "files: [{path: /f, append: true, content: '${{ n }}'}]");
    assert_eq!(content(project.build(&[])), "ab");
}

#[test]
fn a_default_yields_to_the_includer_and_not_to_a_sibling() {
    let part = |default: &str| {
        format!(
            "vars: {{v: {{{default}}}}}\nfiles: [{{path: /f, append: true, content: '${{{{ v }}}}'}}]"
        )
    };
    let project = Project::spec("include: [a.yaml, b.yaml, c.yaml]")
        .file("a.yaml", part("default: a"))
        .file("b.yaml", part("default: b"))
        .file("c.yaml", part(""));
    assert_eq!(content(project.build(&[])), "aba");
    let project = project.file("spec.yaml", "vars: {v: {default: r}}\ninclude: [a.yaml, b.yaml]");
    assert_eq!(content(project.build(&[])), "rr");
}

#[test]
fn an_argument_with_the_name_of_a_list_is_replaced_like_any_other() {
    let spec = |value: &str| {
        format!(
            "kubernetes: {{version: 1.34.1, role: init}}\n\
             clusterConfiguration: {{apiServer: {{extraArgs: {{servers: {value}}}}}}}\n"
        )
    };
    let project = Project::spec(spec("b") + "include: base.yaml").file("base.yaml", spec("a"));
    assert_eq!(project.build(&[]).text(), Project::spec(spec("b")).build(&[]).text());
}
