//! What `-o` does to the file that it names, and what the environment may hold.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::process::Command;

use crate::support::project::command_in;
use crate::support::{Project, Run, Verdict};

const SPEC: &str = "files: [{path: /a, content: b}]";

#[test]
fn a_dangling_link_is_written_through() {
    let project = Project::spec(SPEC).file("out/.keep", "");
    symlink("out/second", project.path("first")).unwrap();
    symlink("data", project.path("out/second")).unwrap();
    project.build(&["-o", "first"]).bytes();
    assert!(project.path("first").is_symlink());
    assert_eq!(fs::read(project.path("out/data")).unwrap(), project.build(&[]).bytes());

    symlink("cycle", project.path("cycle")).unwrap();
    assert!(project.build(&["-o", "cycle"]).refused("unwritable-file").contains("too many links"));
}

#[test]
#[ignore = "needs root"]
fn an_existing_file_keeps_its_owner_and_mode() {
    let project = Project::spec(SPEC).file("data", "old");
    chown(project.path("data"), Some(1234), Some(5678)).unwrap();
    fs::set_permissions(project.path("data"), fs::Permissions::from_mode(0o640)).unwrap();
    project.build(&["-o", "data"]).bytes();
    let file = fs::metadata(project.path("data")).unwrap();
    assert_eq!((file.uid(), file.gid(), file.mode() & 0o777), (1234, 5678, 0o640));
    assert_eq!(fs::read(project.path("data")).unwrap(), project.build(&[]).bytes());
}

#[test]
#[ignore = "needs root"]
fn a_bind_mounted_file_is_written_to() {
    let project = Project::spec(SPEC).file("real", "old ".repeat(1000)).file("mounted", "");
    let script = r#"mount --bind real mounted && "$0" build spec.yaml -o mounted"#;
    let mut command = Command::new("unshare");
    command.args(["--mount", "sh", "-c", script, env!("CARGO_BIN_EXE_ucc")]);
    Verdict::of(command.current_dir(project.path(""))).success();
    assert_eq!(fs::read(project.path("real")).unwrap(), project.build(&[]).bytes());
    assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 3);
}

#[test]
fn a_failed_build_replaces_neither_the_output_nor_the_payload() {
    let project = Project::spec(SPEC).file("payload", "old").file("data", "old");
    for (data, payload) in
        [("missing/data", "payload"), ("data", "missing/payload"), (".", "payload")]
    {
        let options = ["-o", data, "--offload", payload, "--offload-url", "https://example.com/a"];
        project.build(&options).refused("unwritable-file");
        for name in ["payload", "data"] {
            assert_eq!(fs::read_to_string(project.path(name)).unwrap(), "old");
        }
    }
    assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 3);
}

#[test]
fn a_value_of_the_environment_that_is_not_utf_8_is_an_error_where_it_is_used() {
    let template = "apiVersion: bootstrap.cluster.x-k8s.io/v1beta1\nkind: KubeadmConfig\nmetadata: {name: '${NAME:=a}'}\nspec: {}";
    let project =
        Project::spec("vars: {word: {default: a}}\nfiles: [{path: /a, content: '${{ word }}'}]")
            .file("template.yaml", template);
    let build = |name: &str, args: &[&str]| {
        let mut command = command_in(&project.path(""));
        Run::of(command.arg("build").args(args).env(name, OsStr::from_bytes(b"caf\xe9")), b"")
    };
    assert!(build("UCC_VAR_word", &["spec.yaml"]).refused("bad-text-encoding").contains("`word`"));
    assert!(build("NAME", &["template.yaml"]).refused("bad-text-encoding").contains("`NAME`"));
    build("UCC_VAR_word", &["spec.yaml", "--set", "word=b"]).bytes();
    build("UNRELATED", &["spec.yaml"]).bytes();
}

#[test]
fn the_payload_cannot_replace_its_stub_under_another_spelling() {
    let project = Project::spec(SPEC).file("folder/other", "");
    symlink("data", project.path("link")).unwrap();
    for payload in ["./data", "folder/../data", "link"] {
        let options = ["-o", "data", "--offload", payload, "--offload-url", "https://a.example/b"];
        let run = project.build(&options);
        assert!(run.status == 2 && run.stderr.contains("name one file"), "{}", run.stderr);
        assert!(!project.path("data").exists());
    }
}

#[test]
fn a_line_of_progress_sends_no_escape_code_of_a_name_to_the_terminal() {
    let run = Project::new().env("CLICOLOR_FORCE", "1").ucc(["init", "a\x1b[31m.yaml"]);
    assert!(run.stderr.starts_with("wrote ") && !run.stderr.contains('\x1b'), "{}", run.stderr);
}
