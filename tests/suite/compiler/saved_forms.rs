//! A file as people really save it gives the bytes of a clean one, or a message that names the cause.

use super::{content, refused};
use crate::common::inputs::{crlf, utf16};
use crate::support::Project;

const CLEAN: &str = "os: debian-13\nformat: cloud-config\npackages: [jq]\nfiles:\n  - path: /etc/a\n    \
    permissions: \"0600\"\n    content: |\n      café\n      two\n  - path: /etc/b\n    permissions: \"0600\"\n";

#[test]
fn every_form_of_a_spec_gives_the_same_bytes() {
    let as_json = serde_yaml::from_str::<serde_json::Value>(CLEAN).unwrap();
    let forms: Vec<Vec<u8>> = vec![
        crlf(CLEAN).into(),
        format!("\u{feff}{CLEAN}").into(),
        utf16(&crlf(CLEAN), u16::to_le_bytes),
        utf16(&crlf(CLEAN), u16::to_be_bytes),
        as_json.to_string().into(),
        format!("{as_json:#}").replace("  ", "\t").into(),
        format!("%YAML 1.1\n---\n{CLEAN}...\n---\n").into(),
        format!("users:\nkubernetes:\nsysctls:\ninclude:\nvars:\n{CLEAN}  -\n").into(),
        CLEAN.trim_end().into(),
        CLEAN.replace("\"0600\"", "600").into(),
        CLEAN.replace("\"0600\"", "0600").into(),
        CLEAN.replace("\"0600\"", "0o600").into(),
        CLEAN.replace("debian-13", "Debian-13").replace("cloud-config", "CLOUD-CONFIG").into(),
        CLEAN.replace("[jq]", "jq").into(),
        CLEAN.replace("/etc/a", "/etc//./a").into(),
        format!(
            "x-private: &p {{permissions: 600}}\n{}",
            CLEAN.replace("permissions: \"0600\"", "<<: *p")
        )
        .into(),
    ];
    let expected = Project::spec(CLEAN).build(&[]).text();
    for form in forms {
        let shown = String::from_utf8_lossy(&form).into_owned();
        assert_eq!(Project::spec(&form).build(&[]).text(), expected, "{shown}");
        assert_eq!(Project::new().stdin(&form).ucc(["build", "-"]).text(), expected, "{shown}");
    }
}

#[test]
fn paths_may_hold_spaces_and_accents() {
    let spec = "files: [{path: /f, contentFrom: {file: 'mes données\\à lire.txt'}}]";
    let project =
        Project::new().file("mon été/a b.yaml", spec).file("mon été/mes données/à lire.txt", "x");
    assert_eq!(content(project.ucc(["build", "mon été/a b.yaml"])), "x");
}

#[test]
fn a_text_file_is_normalised_and_a_binary_one_is_exact() {
    let build = |bytes: &[u8]| {
        content(
            Project::spec("files: [{path: /f, contentFrom: {file: f}}]")
                .file("f", bytes)
                .build(&[]),
        )
    };
    assert_eq!(build(b"\xef\xbb\xbfa\r\nb\r\n"), "a\nb\n");
    assert_eq!(build(b"\xe9\r\n"), "6Q0K");
}

#[test]
fn a_values_file_may_be_saved_in_any_form() {
    let project = || Project::spec("vars: {v: {}}\nfiles: [{path: /f, content: '${{ v }}'}]");
    for form in [
        utf16("v: 1.30\r\n", u16::to_le_bytes),
        "\u{feff}---\r\nv: 1.30\r\n".into(),
        r#"{"v": 1.30}"#.into(),
    ] {
        assert_eq!(content(project().file("v", form).build(&["--values", "v"])), "1.30");
    }
}

#[test]
fn a_blank_values_file_is_a_warning() {
    let project = || Project::spec("vars: {v: {default: a}}\nhostname: ${{ v }}");
    let build = |values| project().file("v", values).build(&["--values", "v"]);
    assert_eq!(build("").codes(), ["empty-values"]);
    assert_eq!(build("\u{feff}\r\n").codes(), ["empty-values"]);
    assert_eq!(build("{}").stderr, "");
    assert_eq!(build("# v: b\n").stderr, "");
}

#[test]
fn an_ambiguous_form_is_refused_with_its_cause() {
    for (spec, code, cause) in [
        ("files:\n\t- path: /f\n", "yaml-syntax", "tab"),
        ("files:\n  - path: “/f”\n", "lookalike-character", "curly quote"),
        ("files:\n  - path: /f\n    content: “hello”\n", "lookalike-character", "curly quote"),
        ("files:\n\u{a0}\u{a0}- path: /f\n", "lookalike-character", "non-breaking"),
        ("hostname:\u{a0}node\n", "lookalike-character", "non-breaking"),
        ("os:\u{a0} flatcar\n\n# a\nhostname: a\n", "lookalike-character", "non-breaking"),
        ("os: flatcar\n# “b”\nhostname: a: b\n", "yaml-syntax", "needs quotes"),
        ("hostname: a-${{\u{a0}1 }}\n", "lookalike-character", "non-breaking"),
        ("hostname: ${{ “a” }}\n", "lookalike-character", "curly quote"),
        ("packages:\n  – jq\n", "lookalike-character", "long dash"),
        ("variant: flatcar\nversion: 1.0.0\n", "not-a-spec", "Butane"),
        ("files:\n- path: /f\n  content:\n    #!/bin/sh\n    true\n", "folded-text", "comment"),
        ("runcmd: [ls]\n", "not-a-spec", "cloud-config"),
        (r#"{"ignition": {"version": "3.3.0"}}"#, "not-a-spec", "Ignition"),
        (
            "hostname: a\n<<<<<<< ours\nos: flatcar\n=======\n>>>>>>> theirs\n",
            "yaml-syntax",
            "merge conflict",
        ),
        ("packages: [${{ name }}]\n", "yaml-syntax", "in quotes"),
        ("preKubeadmCommands:\n- [ -f /x ]\n", "command-not-text", "one word"),
        ("preKubeadmCommands:\n- ! grep swap /etc/fstab\n", "yaml-syntax", "tag"),
    ] {
        let stderr = refused(spec, code);
        assert!(stderr.contains(cause), "{stderr}");
    }
}

#[test]
fn a_code_fence_around_json_is_named() {
    let project =
        Project::new().file("a", "```json\n{\"ignition\": {\"version\": \"3.3.0\"}}\n```\n");
    for command in ["build", "check", "import", "inspect"] {
        let stderr = project.ucc([command, "a"]).stderr;
        assert!(stderr.contains("backticks"), "{command}: {stderr}");
    }
}

#[test]
fn a_binary_tag_and_empty_optional_keys_are_understood() {
    let text = Project::spec("files: [{path: /f, content: !!binary aGk=}]").build(&[]);
    assert_eq!(content(text), "hi");
    let spec =
        "files: [{path: /f, contentFrom: {file: t, template: true, url: null, sha256: null}}]";
    assert_eq!(content(Project::spec(spec).file("t", "${{ 1 + 1 }}").build(&[])), "2");
}

#[test]
fn a_pasted_space_in_a_file_of_one_value_is_named() {
    let project = Project::spec("vars: {a: {}}").file("values.yaml", "a:\u{a0}b\n");
    project.build(&["--values", "values.yaml"]).refused("lookalike-character");
}

#[test]
fn a_template_is_known_by_its_extension_in_any_letter_case() {
    for name in ["a.tftpl", "A.TFTPL"] {
        let project = Project::new().file(name, "#cloud-config\nhostname: ${name}\n");
        let spec = project.ucc(["import", name]).text();
        assert!(spec.contains("${{ name }}"), "{spec}");
    }
}
