//! Every code has a section in the docs and a fixture.
//!
//! A fixture is `fixtures/diagnostics/CODE.stderr`: a first line `$ ucc ARGS`, which is run in that
//! folder, and then what it must print. `UCC_BLESS=CODE,CODE` or `UCC_BLESS=all` rewrites that.

use std::collections::BTreeSet;
use std::fs;

use super::pinned::is_blessed;
use crate::support::project::command_in;
use crate::support::tools::repository;
use crate::support::{Project, Run};

fn fixtures() -> BTreeSet<String> {
    let names = fs::read_dir(repository("fixtures/diagnostics")).unwrap();
    let names = names.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter_map(|name| Some(name.strip_suffix(".stderr")?.to_owned())).collect()
}

#[test]
fn codes_pages_and_fixtures_are_the_same_list() {
    let listed = Project::new().ucc(["explain"]).text();
    let codes: BTreeSet<_> = listed.lines().map(str::to_owned).collect();
    assert_eq!(codes.len(), listed.lines().count(), "a code is declared twice");

    let mut sections = BTreeSet::new();
    for page in fs::read_dir(repository("docs/diagnostics")).unwrap() {
        let page = fs::read_to_string(page.unwrap().path()).unwrap();
        sections.extend(page.lines().filter_map(|line| Some(line.strip_prefix("## ")?.to_owned())));
    }
    assert_eq!(codes.symmetric_difference(&sections).collect::<Vec<_>>(), [""; 0], "docs");
    assert_eq!(codes.symmetric_difference(&fixtures()).collect::<Vec<_>>(), [""; 0], "fixtures");
    for code in &codes {
        assert!(Project::new().ucc(["explain", code]).text().len() > code.len() + 40, "{code}");
    }
}

#[test]
fn each_fixture_prints_its_diagnostic() {
    let folder = repository("fixtures/diagnostics");
    let mut wrong = Vec::new();
    for code in fixtures() {
        let path = folder.join(format!("{code}.stderr"));
        let fixture = fs::read_to_string(&path).unwrap();
        let (call, expected) = fixture.split_once('\n').unwrap();
        let args = shlex::split(call.strip_prefix("$ ucc ").unwrap()).unwrap();
        // `< FILE` at the end names standard input.
        let (args, stdin) = match &args[..] {
            [args @ .., mark, file] if mark == "<" => (args, fs::read(folder.join(file)).unwrap()),
            args => (args, Vec::new()),
        };
        let run = Run::of(command_in(&folder).args(args), &stdin);
        let is_in_json = run.stderr.contains(&format!(r#""code":"{code}""#));
        if !run.codes().contains(&code.as_str()) && !is_in_json {
            wrong.push(format!("{code} is not among:\n{}", run.stderr));
        } else if is_blessed(&code) {
            fs::write(path, format!("{call}\n{}", run.stderr)).unwrap();
        } else if run.stderr != expected {
            wrong.push(format!("{code} now prints:\n{}", run.stderr));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Checks that building `project` succeeds, with exactly the diagnostics `codes`.
#[track_caller]
fn builds_with(project: Project, codes: &[&str]) {
    let run = project.build(&[]);
    assert_eq!((run.status, run.codes()), (0, codes.to_vec()), "{}", run.stderr);
}

#[test]
fn a_remote_source_beside_a_file_is_not_dropped_silently() {
    for key in ["url: 'https://a.example/a'", "sha256: a", "store: 'aws-ssm:/a'"] {
        let spec = format!("units: [{{name: a.service, contentFrom: {{file: a, {key}}}}}]");
        let project = Project::spec(spec).file("a", "[Service]\nExecStart=/bin/true\n");
        builds_with(project, &["conflicting-keys"]);
    }
}

#[test]
fn tags_that_an_encoded_append_keeps_from_being_rendered_draw_a_warning() {
    // The append is `{{ x }}`.
    let spec = |content: &str| {
        Project::spec(format!(
            "jinja: true\nfiles:\n- {{path: /a, content: '{content}'}}\n\
             - {{path: /a, append: true, encoding: base64, content: e3sgeCB9fQo=}}"
        ))
    };
    builds_with(spec("{{ v1.region }}"), &["conflicting-keys"]);
    builds_with(spec("plain"), &[]);
}

#[test]
fn a_mount_that_repeats_or_hides_an_earlier_one_draws_a_warning() {
    let spec = |first: &str, second: &str| {
        Project::spec(format!("mounts: [[/dev/sdb, {first}], [/dev/sdc, {second}]]"))
    };
    builds_with(spec("/data", "/data/"), &["path-conflict"]);
    builds_with(spec("/data/a", "/data"), &["path-conflict"]);
    builds_with(spec("/data", "/data/a"), &[]);
    builds_with(spec("none, swap", "none, swap"), &[]);
}

#[test]
fn a_partition_or_a_port_that_can_never_appear_is_refused() {
    for number in ["0", "01", "+1"] {
        let entry = format!("{{device: /dev/sdb, filesystem: ext4, partition: '{number}'}}");
        super::refused(&format!("diskSetup: {{filesystems: [{entry}]}}"), "invalid-value");
    }
    super::refused("commands: [{waitFor: {tcp: 'a:0'}}]", "invalid-value");
}
