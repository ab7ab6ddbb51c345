//! The query and its answer, without Terraform.

use std::fs;

use serde_json::{Value, json};

use super::{NOT_NORMALISED, noise, unbase64};
use crate::common::inputs::base64;
use crate::support::cloud_init::CloudInit;
use crate::support::project::command_in;
use crate::support::{Project, Run, sha256};

const SPEC: &str = "files: [{path: /etc/a, contentFrom: {file: a.txt}}]\n";

fn with_content(text: &str) -> Project {
    Project::spec(SPEC).file("a.txt", text)
}

fn ask(project: &Project, query: Value) -> Run {
    let mut command = command_in(&project.path(""));
    command.arg("terraform").env("CLICOLOR_FORCE", "1");
    Run::of(&mut command, query.to_string().as_bytes())
}

#[test]
fn the_answer_is_strings_that_describe_the_bytes_of_a_build() {
    let project = with_content("hello\n");
    let bytes = project.build(&["--format", "ignition", "--provider", "openstack"]).bytes();
    let query =
        json!({"spec": "spec.yaml", "format": "Ignition", "provider": "openstack", "os": ""});
    let answer = ask(&project, query).json();
    assert!(answer.as_object().unwrap().values().all(Value::is_string));
    assert_eq!(unbase64(&answer["user_data_base64"]), bytes);
    assert_eq!(answer["user_data"].as_str().unwrap().as_bytes(), bytes);
    assert_eq!(answer["size"], bytes.len().to_string());
    assert_eq!(answer["sha256"], sha256(&bytes));
    let others = ["format", "limit", "warnings", "image"].map(|key| answer[key].as_str().unwrap());
    assert_eq!(others, ["ignition", "49149", "", ""]);
    assert!(answer["summary"].as_str().unwrap().contains("hello"));
}

#[test]
fn the_fingerprint_follows_the_meaning_and_not_the_encoding() {
    let answer = |text, compression| {
        ask(&with_content(text), json!({"spec": "spec.yaml", "compression": compression})).json()
    };
    let (plain, packed) = (answer("a", "none"), answer("a", "gzip"));
    assert_ne!(plain["sha256"], packed["sha256"]);
    assert_eq!(plain["fingerprint"], packed["fingerprint"]);
    assert_ne!(plain["fingerprint"], answer("b", "none")["fingerprint"]);
}

#[test]
#[ignore = "needs cloud-init"]
fn a_text_form_is_given_where_one_fits_and_survives_terraform() {
    let cloud_init = CloudInit::newest();
    for content in [noise(17_000), format!("{NOT_NORMALISED}\n")] {
        let answer = ask(&with_content(&content), json!({"spec": "spec.yaml"})).json();
        let text = answer["user_data"].as_str().unwrap();
        assert!(text.is_ascii() && text.len() <= 16_384);
        assert_eq!(cloud_init.accept(text).file("/etc/a").text(), content);
    }
}

#[test]
fn user_data_is_absent_when_only_gzip_fits() {
    let answer = ask(&with_content(&noise(25_500)), json!({"spec": "spec.yaml"})).json();
    assert_eq!(unbase64(&answer["user_data_base64"])[..2], [0x1f, 0x8b]);
    assert_eq!(answer.get("user_data"), None);
    assert!(!answer["warnings"].as_str().unwrap().contains("[compressed]"));
}

#[test]
fn an_offloaded_payload_is_returned_and_no_file_is_written() {
    let (project, url) = (with_content(&noise(60_000)), "https://files.example/a");
    let answer = ask(&project, json!({"spec": "spec.yaml", "offload_url": url})).json();
    assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 2);
    let stub = project.build(&["--offload", "full", "--offload-url", url]).bytes();
    assert_eq!(unbase64(&answer["user_data_base64"]), stub);
    assert_eq!(unbase64(&answer["offload_base64"]), fs::read(project.path("full")).unwrap());
}

#[test]
fn a_spec_in_base64_reads_files_from_the_root() {
    let project = Project::new().file("sub/spec.yaml", SPEC).file("sub/a.txt", "hello");
    let answer = ask(&project, json!({"spec_base64": base64(SPEC), "root": "sub"})).json();
    assert_eq!(
        unbase64(&answer["user_data_base64"]),
        project.ucc(["build", "sub/spec.yaml"]).bytes()
    );
}

#[test]
fn values_keep_their_types_and_win_over_the_environment() {
    let spec = "\
vars: {list: {type: list}, on: {type: bool}, a: {}, b: {}, c: {default: unset}, key: {}}
files: [{path: /etc/a, content: '${{ list | join(\"+\") }} ${{ not on }} ${{ a }} ${{ b }} ${{ c }} ${{ key }}'}]";
    let query = json!({
        "spec": "spec.yaml",
        "vars": json!({"list": ["x", 2], "on": true, "a": "given", "c": null}).to_string(),
        "secret_vars": json!({"key": "hunter2"}).to_string(),
        "set-file": json!({"b": "b.txt"}).to_string(),
    });
    let project = Project::spec(spec).file("b.txt", "file").env("UCC_VAR_a", "shell");
    let answer = project.stdin(query.to_string()).ucc(["terraform"]).json();
    assert!(answer["user_data"].as_str().unwrap().contains("x+2 false given file unset hunter2"));
    assert!(answer["summary"].as_str().unwrap().contains("unset <secret>"));
}

#[test]
fn warnings_are_returned_denied_or_allowed() {
    let project = Project::spec(super::module::WITH_WARNING);
    let run = ask(&project, json!({"spec": "spec.yaml"}));
    assert_eq!(run.stderr, "");
    let warnings = run.json()["warnings"].as_str().unwrap().to_owned();
    let code = warnings.strip_prefix("warning[").unwrap().split(']').next().unwrap();
    for key in ["deny_warnings", "deny-warnings", "denyWarnings"] {
        ask(&project, json!({"spec": "spec.yaml", key: "true"})).refused(code);
    }
    assert_eq!(ask(&project, json!({"spec": "spec.yaml", "allow": code})).json()["warnings"], "");
}

#[test]
fn a_bad_query_gets_plain_text_with_help_and_no_secret() {
    let cases = [
        (json!([]), "bad-query", "not a JSON object"),
        (json!({}), "bad-query", "names no spec"),
        (json!({"spec": "spec.yaml", "spec_base64": "e30="}), "bad-query", "both"),
        (json!({"spec": "hostname: hunter2\n"}), "bad-query", "instead of a path"),
        (json!({"spec_base64": "hunter2!"}), "bad-query", "not base64"),
        (json!({"spec": "spec.yaml", "vars": "{a: hunter2}"}), "bad-query", "jsonencode"),
        (json!({"spec": "spec.yaml", "offload": "a"}), "bad-query", "writes no file"),
        (json!({"spec": "spec.yaml", "offload_ulr": "hunter2"}), "unknown-key", "`offload_url`"),
        (json!({"spec": "spec.yaml", "limit": "16K"}), "invalid-value", "limit = \"16K\""),
        (json!({"spec": "spec.yaml", "set": "hunter2"}), "invalid-value", "`=` is missing"),
        (json!({"spec": "spec.yaml", "vars": r#"{"a": "hunter2"}"#}), "unknown-variable", "`a`"),
        (json!({"spec": "lost.yaml"}), "unreadable-file", "lost.yaml"),
        (json!({"spec": "spec.yaml", "limit": "10"}), "over-limit", "limit of 10"),
    ];
    for (query, code, expected) in cases {
        let stderr = ask(&with_content("a"), query).refused(code);
        assert!(stderr.contains(expected) && stderr.contains("help: "), "{stderr}");
        assert!(!stderr.contains('\x1b') && !stderr.contains("hunter2"), "{stderr}");
    }
}

#[test]
fn the_image_is_the_users_catalogs_or_else_the_stock_one() {
    let catalog = "items: [{machineParams: [{os: debian-12}], image: ami-own}]";
    let image = |spec: &str| {
        let project = Project::spec(spec).file("catalog.yaml", catalog);
        ask(&project, json!({"spec": "spec.yaml"})).json()["image"].clone()
    };
    let stock = "resolve:ssm:/aws/service/debian/release/12/latest/amd64";
    assert_eq!(image("os: Debian-12"), stock);
    assert_eq!(image("os: debian-12\ncatalog: catalog.yaml"), "ami-own");
    assert!(image("{}").as_str().unwrap().contains("/ubuntu/server/24.04/"));
}

#[test]
fn two_spellings_of_one_key_are_refused() {
    let query = json!({"spec": "spec.yaml", "secret_vars": "{}", "secretVars": "{}"});
    let error = ask(&with_content("a"), query).refused("duplicate-key");
    assert!(error.contains("`secret_vars` is given twice"), "{error}");
}
