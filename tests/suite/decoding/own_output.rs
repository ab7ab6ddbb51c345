//! ucc's own output, and specs, in `inspect` and `diff`.

use super::{column, inspect, report};
use crate::common::FORMATS;
use crate::support::{Project, corpus};

const SPEC: &str = r#"
os: debian-12
sysctls: {vm.swappiness: 0}
users:
  - {name: ops, groups: [adm, ops2], sudo: "ALL=(ALL) NOPASSWD:ALL", sshAuthorizedKeys: []}
files:
  - {path: /run/a, content: "one\n", owner: ops, permissions: "0600"}
directories: [{path: /srv/data, owner: ops}]
links: [{path: /opt/k, target: /opt/kubectl}]
units:
  - name: a.service
    enabled: true
    content: "[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n"
bootCommands: [echo boot]
preKubeadmCommands:
  - {name: first, run: echo one, retries: 2, timeout: 1m}
  - {name: second, parallel: [echo a, echo b]}
  - {reboot: true}
"#;

fn build(spec: &str, options: &[&str]) -> Vec<u8> {
    Project::spec(spec).build(options).bytes()
}

/// The status and the output of `ucc diff`.
fn diff(old: impl AsRef<[u8]>, new: impl AsRef<[u8]>, options: &[&str]) -> (i32, String) {
    let run = super::diff(old, new, options);
    assert!(!run.stdout.is_empty(), "{}", run.stderr);
    (run.status, String::from_utf8(run.stdout).unwrap())
}

#[test]
fn every_build_of_one_spec_is_the_same_machine() {
    let expected = report(build(SPEC, &[]))["machine"].clone();
    assert_eq!(column(&expected["steps"], "name"), ["sysctls", "first", "second", "pre-3"]);
    assert_eq!(column(&expected["units"], "name"), ["a.service"]);
    for format in FORMATS {
        for more in [
            &[][..],
            &["--compression=gzip", "--base64"],
            &["--compression=gzip", "--provider=gce"],
        ] {
            let blob = build(SPEC, &[&["--format", format], more].concat());
            let found = report(&blob);
            assert_eq!(found["machine"], expected, "{format} {more:?}");
            assert_eq!((&found["format"], &found["writtenByUcc"]), (&format.into(), &true.into()));
            let (status, text) = diff(SPEC, &blob, &[]);
            assert_eq!(status, 0, "{text}");
        }
    }
}

#[test]
#[ignore = "needs corpus"]
fn the_corpus_gives_the_same_machine_in_every_format() {
    let specs = corpus::files("specs");
    let mut compared = 0;
    for path in &specs {
        let build = |format| {
            let options = ["--os=debian-12", "--provider=nocloud", "--format", format];
            Project::new().ucc(["build", path.to_str().unwrap()].iter().chain(&options))
        };
        let cloud_config = build("cloud-config").bytes();
        // Only cloud-init renders jinja, so a spec with its tags is another machine elsewhere.
        if cloud_config.starts_with(b"## template") {
            continue;
        }
        for other in ["ignition", "shell"] {
            let (status, text) = diff(&cloud_config, build(other).bytes(), &[]);
            assert_eq!(status, 0, "{path:?}\n{text}");
        }
        compared += 1;
    }
    assert!(compared > specs.len() / 2, "only {compared} of {} specs", specs.len());
}

#[test]
fn what_was_edited_into_own_output_is_never_hidden() {
    for (format, line_break) in [("cloud-config", "\n    "), ("ignition", "%0A"), ("shell", "\n")] {
        let spec = format!("{SPEC}  - echo {}\n", "a".repeat(20_000));
        let blob = String::from_utf8(build(&spec, &["--format", format, "--limit=99999"])).unwrap();
        let edited = blob.replacen("_status()", &format!("added{line_break}_status()"), 1);
        assert_ne!(blob, edited, "{format}");
        let (status, text) = diff(blob, edited, &[]);
        assert!(status == 1 && text.contains("+  | added\n"), "{text}");
    }
    let blob = String::from_utf8(build(SPEC, &[])).unwrap();
    assert!(inspect(blob + "- echo added\n", &[]).text().contains("| echo added\n"));
}

#[test]
fn extra_parts_keep_their_name_and_phase() {
    let spec = "preKubeadmCommands: [echo own]\nadditionalUserData:\n\
        - {name: z.sh, type: text/x-shellscript, content: \"#!/bin/sh\\n\"}\n\
        - {name: a.sh, type: text/x-shellscript, content: \"#!/bin/sh\\n\", phase: after}\n";
    let blob = build(spec, &[]);
    let order = report(&blob)["runOrder"].clone();
    assert_eq!(column(&order, "name"), ["01-z.sh", "runcmd", "pre-1", "s01-a.sh"]);
    let text = inspect(&blob, &[]).text();
    assert!(text.contains("part z.sh\n  type: text/x-shellscript\n  | #!"), "{text}");
    assert!(text.contains("part a.sh\n  type: text/x-shellscript\n  phase: after\n"), "{text}");
}

#[test]
fn an_offload_stub_shows_its_url_and_the_payload_is_the_machine() {
    for format in FORMATS {
        let project = Project::spec(SPEC);
        let options =
            ["--format", format, "--offload=payload", "--offload-url=https://example.invalid/p"];
        let stub = project.build(&options).bytes();
        assert!(inspect(stub, &[]).text().contains("https://example.invalid/p"), "{format}");
        project.ucc(["diff", "spec.yaml", "payload"]).bytes();
    }
}

#[test]
fn a_unit_under_files_equals_the_same_under_units() {
    let content = r#"content: "[Service]\nExecStart=/bin/true\n""#;
    let file = format!("files: [{{path: /etc/systemd/system/a.service, {content}}}]");
    let unit = format!("units: [{{name: a.service, {content}}}]");
    for format in ["cloud-config", "ignition"] {
        assert_eq!(diff(&file, &unit, &["--format", format]).0, 0);
    }
}

#[test]
fn steps_that_trade_places_differ() {
    let spec = |a: &str, b: &str| {
        format!("preKubeadmCommands: [{{name: {a}, run: ls}}, {{name: {b}, run: ls}}]")
    };
    let (status, text) = diff(spec("a", "b"), spec("b", "a"), &[]);
    assert!(status == 1 && text.contains("order of steps"), "{text}");
}

#[test]
fn the_old_value_of_a_declared_secret_stays_hidden() {
    let spec = "vars: {key: {type: string, secret: true}}\n\
        files: [{path: /etc/a, permissions: '0600', content: \"key=${{ key }};\\n\"}]\n";
    let (status, text) =
        diff(build(spec, &["--set=key=hunter-old"]), spec, &["--set=key=hunter-new"]);
    assert!(
        status == 1 && text.contains("-  | key=<old secret>;\n+  | key=<new secret>;\n"),
        "{text}"
    );
    assert!(!text.contains("hunter"), "{text}");
}

#[test]
fn a_spec_over_its_limit_is_still_compared() {
    assert_eq!(diff(SPEC, build(SPEC, &[]), &["--limit=100", "--compression=none"]).0, 0);
}
