//! Any file content comes back exactly, through every wrapping.

use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};
use serde_json::json;

use crate::common::inputs::base64;
use crate::common::seeded;
use crate::support::{CloudInit, Ignition, Project, WrittenFile, written};

/// Text that means something to YAML, MIME, jinja or a URL.
#[rustfmt::skip]
const SPECIAL_TEXTS: &[&str] = &[
    "\n", "\n\n", " ", "  ", "\t", "\r", "\r\n", "\0", "\u{1b}", "\u{7f}", "\u{85}", "\u{a0}", "\u{2028}", "\u{feff}",
    "\u{fffe}", "é", "€", "😀", "e\u{301}", "{{", "}}", "{%", "{#", "#}", "{% raw %}", "{% endraw %}", "${#a[@]}",
    "\n--B\n", "\n--B--\n", "\n--ucc\n", "\n--ucc--\n", "MIME-Version: 1.0\n", "Content-Type: text/plain\n", "\nFrom x\n",
    "=", "=41", "=\n", "%", "%41", "+", "#", " #", ": ", "- ", "\n---\n", "\n...\n", "'", "\"", "\\", "\\n", "|", ">",
    "yes", "null", "0644", "12:30", "1.30", "2024-01-02", "<<", "&a", "*a", "!!binary", "#cloud-config\n",
];

const SCRIPT: &str = "additionalUserData: [{name: a.sh, type: text/x-shellscript, content: \"#!/bin/sh\\necho é\\n\"}]";

/// The spec's further keys, and the options, that lead to each form of cloud-config.
const WRAPPINGS: [(&str, &[&str]); 7] = [
    ("", &["--compression", "none"]),
    ("", &["--compression", "gzip"]),
    ("", &["--provider", "eks"]),
    (SCRIPT, &["--compression", "none"]),
    (SCRIPT, &["--compression", "gzip"]),
    (SCRIPT, &["--compression", "gzip", "--provider", "digitalocean"]),
    ("", &["--compression", "gzip", "--provider", "hetzner"]),
];

fn contents() -> impl Strategy<Value = Vec<Vec<u8>>> {
    let piece = prop_oneof![
        6 => proptest::sample::select(SPECIAL_TEXTS).prop_map(str::to_owned),
        2 => "[ -~]{0,12}",
        1 => any::<char>().prop_map(String::from),
    ];
    let text =
        proptest::collection::vec(piece, 0..12).prop_map(|pieces| pieces.concat().into_bytes());
    let content = prop_oneof![5 => text, 1 => proptest::collection::vec(any::<u8>(), 0..64)];
    proptest::collection::vec(content, 1..24)
}

/// Text comes from a file, as it usually does. Binary data is given in base64, and so is text
/// whose line ends or byte-order mark ucc would normalise in a file.
fn project(contents: &[Vec<u8>], further_keys: &str) -> Project {
    let (mut project, mut files) = (Project::new(), Vec::new());
    for (n, content) in contents.iter().enumerate() {
        let path = format!("/srv/{n}");
        if str::from_utf8(content)
            .is_ok_and(|text| !text.contains(['\r', '\0']) && !text.starts_with('\u{feff}'))
        {
            project = project.file(&format!("{n}.txt"), content);
            files.push(json!({"path": path, "contentFrom": {"file": format!("{n}.txt")}}));
        } else {
            files.push(json!({"path": path, "content": base64(content), "encoding": "base64"}));
        }
    }
    project.file("spec.yaml", format!("files: {}\n{further_keys}\n", json!(files)))
}

/// Looks each file up by its path, since ucc may order files so that they compress better.
fn assert_found(contents: &[Vec<u8>], files: &[WrittenFile], form: &str) {
    assert_eq!(files.len(), contents.len(), "{form}");
    for (n, content) in contents.iter().enumerate() {
        let found = &written::find(files, &format!("/srv/{n}")).bytes;
        assert_eq!(found.escape_ascii().to_string(), content.escape_ascii().to_string(), "{form}");
    }
}

fn check(test: impl Fn(&[Vec<u8>])) {
    let config = Config { max_shrink_iters: 32, ..seeded(16) };
    let outcome = TestRunner::new(config).run(&contents(), |contents| {
        test(&contents);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
#[ignore = "needs cloud-init"]
fn survive_cloud_init() {
    let releases = CloudInit::all();
    check(|contents| {
        for (further_keys, options) in WRAPPINGS {
            let user_data = project(contents, further_keys)
                .build(&[&["--os", "debian-11"], options].concat())
                .bytes();
            for release in &releases {
                let seen = release.accept(&user_data);
                assert_found(
                    contents,
                    &seen.files,
                    &format!("{} with {options:?} {further_keys}", seen.version),
                );
            }
        }
    });
}

#[test]
#[ignore = "needs ignition"]
fn survive_ignition() {
    let ignition = Ignition::find();
    check(|contents| {
        for (compression, wrappers) in [("none", 0), ("gzip", 1)] {
            let seen = ignition.accept(
                project(contents, "")
                    .build(&["--format", "ignition", "--compression", compression])
                    .bytes(),
            );
            assert_eq!(seen.wrappers, wrappers);
            assert_found(contents, &seen.files, compression);
        }
    });
}

/// Each round adds the boundary that ucc picked to the script, so that ucc has to pick another.
#[test]
#[ignore = "needs cloud-init"]
fn a_part_may_hold_the_boundary() {
    let releases = CloudInit::all();
    let boundary = regex_lite::Regex::new(r#"boundary="?([^"\s]+)"#).unwrap();
    let mut script = "#!/bin/sh\n".to_owned();
    for _ in 0..4 {
        let spec = json!({
            "files": [{"path": "/srv/a", "content": script}],
            "additionalUserData": [{"name": "a.sh", "type": "text/x-shellscript", "content": script}],
        });
        let user_data = Project::spec(spec.to_string()).build(&[]).bytes();
        for release in &releases {
            let seen = release.accept(&user_data);
            assert_eq!(
                (seen.file("/srv/a").text(), seen.scripts[0].body.as_str()),
                (script.as_str(), script.as_str())
            );
        }
        let user_data = String::from_utf8(user_data).unwrap();
        script += &format!("--{0}\n--{0} \n--{0}--\n", &boundary.captures(&user_data).unwrap()[1]);
    }
}
