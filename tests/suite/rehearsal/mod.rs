//! `ucc boot`, against a stand-in for QEMU. `images` has the tests with real QEMU.

mod images;
mod steps;

use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use serde_json::json;

use crate::kubernetes::node;
use crate::support::project::command_in;
use crate::support::tools::repository;
use crate::support::{Project, Run, sha256};

const IMAGE: &str = "a disk, with a comma.raw";

fn sector(code: u8) -> Vec<u8> {
    [vec![code; 510], vec![0x55, 0xaa]].concat()
}

fn project(spec: &str) -> Project {
    Project::spec(spec).file(IMAGE, sector(1)).file("tmp/.keep", "")
}

fn command(project: &Project, options: &str) -> Command {
    let mut command = command_in(&project.path(""));
    command.args(["boot", "spec.yaml", "--image", IMAGE, "--arch=x86-64", "--qemu"]);
    command.arg(repository("tests/suite/rehearsal/qemu")).args(options.split_whitespace());
    command.env("STAND_IN", project.path("")).env("TMPDIR", project.path("tmp"));
    command
}

fn boot(project: &Project, options: &str) -> Run {
    Run::of(&mut command(project, options), b"")
}

fn seed_file(project: &Project, name: &str) -> Vec<u8> {
    let volume = std::io::Cursor::new(fs::read(project.path("work/seed.img")).unwrap());
    let volume = fatfs::FileSystem::new(volume, fatfs::FsOptions::new()).unwrap();
    let mut bytes = Vec::new();
    volume.root_dir().open_file(name).unwrap().read_to_end(&mut bytes).unwrap();
    bytes
}

fn is_clean(project: &Project) -> bool {
    let pid = fs::read_to_string(project.path("pid")).unwrap();
    // A zombie process has an empty command line.
    let is_running = fs::read(format!("/proc/{pid}/cmdline")).is_ok_and(|it| !it.is_empty());
    !is_running && fs::read_dir(project.path("tmp")).unwrap().count() == 1
}

#[test]
fn the_guest_gets_the_bytes_of_a_build_and_nothing_stays_behind() {
    let project = project("preKubeadmCommands: [echo é]");
    for options in ["", "--format=shell", "--compression=gzip"] {
        assert_eq!(boot(&project, options).status, 0);
        let built = project.build(&Vec::from_iter(options.split_whitespace())).bytes();
        assert_eq!(seed_file(&project, "user-data"), built);
        assert!(is_clean(&project));
    }
    assert_eq!(boot(&project, "--format=ignition").status, 0);
    let built = project.build(&["--format=ignition"]).bytes();
    let encoded = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, built);
    assert!(fs::read_to_string(project.path("work/config.ign")).unwrap().contains(&encoded));
    assert_eq!(fs::read(project.path(IMAGE)).unwrap(), sector(1));
}

#[test]
fn kept_files_are_private_and_a_comma_stays_text() {
    let project = project("{}");
    assert_eq!(boot(&project, "--keep=a,b --disk=1G").status, 0);
    assert_eq!(fs::metadata(project.path("a,b")).unwrap().permissions().mode() & 0o777, 0o700);
    assert_eq!(fs::metadata(project.path("a,b/extra-disk.raw")).unwrap().len(), 1 << 30);
    assert!(fs::read_to_string(project.path("arguments")).unwrap().contains("/a,,b/disk.qcow2\n"));
    assert!(boot(&project, "--keep=a,b").refused("cannot-boot").contains("new or empty"));
}

#[test]
fn qemu_and_its_files_do_not_outlive_a_killed_ucc() {
    let project = project("{}").file("console", "booting");
    let mut ucc = command(&project, "").stderr(Stdio::null()).spawn().unwrap();
    let eventually = |holds: &dyn Fn() -> bool| {
        (0..600).any(|_| {
            holds() || {
                thread::sleep(Duration::from_millis(50));
                false
            }
        })
    };
    assert!(eventually(&|| fs::read(project.path("pid")).is_ok_and(|it| !it.is_empty())));
    assert!(!is_clean(&project));
    ucc.kill().unwrap();
    ucc.wait().unwrap();
    assert!(eventually(&|| is_clean(&project)));
}

#[test]
fn what_cannot_be_booted_is_named() {
    let joining = node("worker", "1.34.3", "");
    let foreign = "#cloud-config\nruncmd: [[kubeadm, join, 'a:6443']]\n";
    for (project, options, said) in [
        (project("{}").file(IMAGE, b"\xfd7zXZ\0"), "", "`xz -dk`"),
        (project("{}").file(IMAGE, "<html>"), "", "is not a qcow2 or raw disk image"),
        (project("{}").file(IMAGE, sector(0)), "--firmware=none.fd", "`none.fd` does not exist"),
        (project("{}"), "--qemu=./none", "install QEMU"),
        (project("{}"), "--qemu=false", "QEMU did not start"),
        (project(&joining), "--network", "would join a real cluster"),
        (project(foreign), "--network", "would join a real cluster"),
        (project(foreign), "--skip=kubeadm", "needs a spec"),
    ] {
        let error = boot(&project, options).refused("cannot-boot");
        assert!(error.contains(said), "{error}");
    }
    let error = project("os: rocky-9").ucc(["boot", "spec.yaml"]).refused("cannot-boot");
    assert!(error.contains("https://dl.rockylinux.org/pub/rocky/9/"), "{error}");

    let project = project(&joining);
    assert_ne!(boot(&project, "--network --skip=kubeadm").codes().first(), Some(&"cannot-boot"));
    assert!(!String::from_utf8(seed_file(&project, "user-data")).unwrap().contains("kubeadm join"));
}

#[test]
fn the_one_transaction_leaves_out_the_packages_of_a_skipped_step() {
    let project = project(&node("worker", "1.34.3", "  install: true\npackages: [jq]"));
    boot(&project, "--skip=install-kubernetes");
    let user_data = String::from_utf8(seed_file(&project, "user-data")).unwrap();
    assert!(user_data.contains("install jq") && !user_data.contains("kubernetes.list"));
}

#[test]
fn an_arm_image_gets_its_own_board_and_firmware() {
    let project = project("{}").file("code.fd", "");
    assert_eq!(boot(&project, "--arch=arm64 --firmware=code.fd").status, 0);
    let arguments = fs::read_to_string(project.path("arguments")).unwrap();
    assert!(
        arguments.contains("-machine\nvirt\n") && arguments.contains("if=pflash"),
        "{arguments}"
    );
}

#[test]
fn a_boot_that_halts_or_hangs_shows_the_end_of_the_console() {
    for (console, options, said) in [
        (
            "\x1b[1mignition: no such disk\x1b[0m\r\nEntering emergency mode.\n",
            "",
            "came to a halt",
        ),
        ("ignition: no such disk\n", "--timeout=2s", "did not finish in time"),
    ] {
        let project = project("{}").file("console", console);
        let error = boot(&project, options).refused("boot-failed");
        assert!(error.contains(said) && error.contains(" ignition: no such disk\n"), "{error}");
        assert!(is_clean(&project));
    }
}

#[test]
fn a_failed_step_is_shown_with_its_command_and_without_secrets() {
    let log = "2026-01-01T23:59:58+00:00 running setup\n\n2026-01-01T23:59:59+00:00 running pull\n\
        KEY\nno hunter2-hunter2\n\n2026-01-02T00:00:04+00:00 failed pull 6, line 2:curl -f x\n";
    let key =
        format!("-----BEGIN {0}-----\n{1}-----END {0}-----", "PRIVATE KEY", "body\n".repeat(30));
    let log = log.replace("KEY", &key);
    let spec = "vars: {a: {secret: true, default: hunter2-hunter2}}\npreKubeadmCommands:\n  - {name: pull, run: x}";
    let answers = json!({"poll": format!("busy\nfailed pull 6\n{log}")});
    let run = boot(&project(spec).file("answers.json", answers.to_string()), "--json");
    assert!(run.status == 1 && !run.stderr.contains("body"), "{}", run.stderr);
    for said in ["pull took 5 s", "spec.yaml:3:5", "at its line 2: curl -f x", "no <secret>"] {
        assert!(run.stderr.contains(said), "{}", run.stderr);
    }
    let report: serde_json::Value = serde_json::from_slice(&run.stdout).unwrap();
    assert_eq!(
        report["steps"],
        json!([
            {"name": "setup", "background": false, "seconds": 1},
            {"name": "pull", "background": false, "seconds": 5},
        ])
    );
    assert_eq!((&report["passed"], &report["status"]), (&json!(false), &json!("failed pull 6")));
}

#[test]
fn each_difference_is_reported_at_its_place() {
    let spec = "
users: [{name: ops, groups: [adm]}]
files:
  - {path: /etc/right, content: a}
  - {path: /etc/mode, content: a, permissions: '0600'}
  - {path: /etc/edited, content: b}
units: [{name: a.service, enabled: true}]
preKubeadmCommands: [{name: edit, run: 'true'}]";
    let answers = json!({"compare": {
        "{1..2}": "00:01\n00:03\n", "%z /etc/edited": "00:02", "%z": "00:00",
        "stat": "644 root 0 root 0", "sha256sum": sha256("a"),
        "getent passwd": "ops:x:1:1::/home/ops:/bin/sh", "id -Gn": "ops",
        "is-enabled": "enabled", "show": "Result=exit-code",
    }});
    let project = project(spec).file("answers.json", answers.to_string());
    let run = boot(&project, "--json");
    let report: serde_json::Value = serde_json::from_slice(&run.stdout).unwrap();
    let found = report["differences"].as_array().unwrap().iter();
    let found =
        Vec::from_iter(found.map(|it| format!("{} {} {}", it["line"], it["code"], it["message"])));
    let expected = [
        r#"2 "machine-differs" "the user `ops` is not in the group `adm`""#,
        r#"5 "machine-differs" "`/etc/mode` has the mode 0644, not 0600""#,
        r#"6 "changed-afterwards" "`/etc/edited` has other content""#,
        r#"7 "machine-differs" "the unit `a.service` has failed""#,
    ];
    assert_eq!((run.status, found), (1, expected.map(String::from).into()));
    assert!(run.stderr.contains("during the step `edit`"), "{}", run.stderr);
    assert_eq!(boot(&project, "--allow=machine-differs --allow=changed-afterwards").status, 0);
}

#[test]
fn a_step_may_be_called_failed() {
    let project = project("preKubeadmCommands: [{name: failed, run: x}]")
        .file("answers.json", json!({"poll": "busy\nfailed failed 3\n"}).to_string());
    let error = boot(&project, "").refused("boot-failed");
    assert!(error.contains("the step `failed` failed with status 3"), "{error}");
}

/// The messages of the differences, where the guest gives `answers` to the comparison's commands.
fn differences(spec: &str, answers: serde_json::Value) -> Vec<String> {
    let project = project(spec).file("answers.json", json!({"compare": answers}).to_string());
    let run = boot(&project, "--json");
    let report: serde_json::Value = serde_json::from_slice(&run.stdout).expect(&run.stderr);
    let found = report["differences"].as_array().unwrap().iter();
    found.map(|it| it["message"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_file_that_a_download_extends_is_compared_by_its_own_part() {
    let spec = "files:
  - {path: /etc/a, content: first}
  - {path: /etc/a, append: true, contentFrom: {store: 'aws-ssm:/a'}}";
    let found = |content| differences(spec, json!({"%a": "600 root 0 root 0", "tail": content}));
    assert_eq!(found("first and a secret"), [""; 0]);
    assert_eq!(found("only a secret"), ["`/etc/a` has other content"]);
}

#[test]
fn what_cloud_init_renders_is_not_compared() {
    let spec = "jinja: true
users: [{name: ops, gecos: '{{ v1.a }}', sshAuthorizedKeys: ['{{ v1.b }}']}]
files: [{path: '/etc/{{ v1.c }}'}, {path: /etc/plain}]
directories: [{path: '/srv/{{ v1.d }}'}]
links: [{path: /srv/link, target: '/{{ v1.e }}'}]";
    let answers = json!({"getent passwd": "ops:x:1:1:A:/home/ops:/bin/sh"});
    assert_eq!(differences(spec, answers), ["`/etc/plain` is missing"]);
}

#[test]
fn a_user_s_name_from_edited_user_data_stays_one_word() {
    let project = Project::spec("users: [{name: ops}]\npreKubeadmCommands: [x]\nformat: ignition");
    let edited = project.build(&[]).text().replace("ops", "a;b");
    assert_eq!(differences(&edited, json!({})), ["the user `a;b` is missing"]);
    let answers = json!({"getent passwd 'a;b'": "a;b:x:1:1::/home/a:/bin/sh"});
    assert_eq!(differences(&edited, answers), [""; 0]);
}
