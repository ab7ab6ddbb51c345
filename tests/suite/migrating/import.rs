//! `ucc import` of user-data: cloud-config, MIME archives and Ignition.

use serde_json::json;

use super::{import, imported};
use crate::common::inputs::{self, saved_forms};
use crate::common::{FORMATS, assert_no_difference};
use crate::support::Project;
use crate::support::cloud_init::CloudInit;

const CONFIG: &str = r#"#cloud-config
locale: de_DE.UTF-8
users:
- {name: ops, groups: "adm, users", sudo: "ALL=(ALL) ALL", passwd: $6$salt$abcdefghijklmnopqrstuvwxyz}
write_files:
- {path: /etc/a, permissions: 0644, owner: "root:root", content: "${{ a }} ${% b\nc\n"}
- {path: /etc/b, permissions: "0600", encoding: b64, content: YQ0KYg==}
bootcmd: [echo early]
runcmd:
- [touch, /etc/two words]
- cd /nowhere; echo on
- sudo reboot
"#;

/// Imports `original`, requires `ucc diff` to find no difference, and gives the built spec.
#[track_caller]
fn round_trip(original: &str) -> Vec<u8> {
    let project = Project::spec(original);
    import(&project, &["-o", "new.yaml", "--deny-warnings"]).bytes();
    assert_no_difference(project.ucc(["diff", "spec.yaml", "new.yaml"]));
    project.ucc(["build", "new.yaml"]).bytes()
}

/// An archive of parts, each a name, a type and a text.
fn mime(parts: &[(&str, &str, &str)]) -> String {
    inputs::mime(parts.iter().map(|(name, kind, body)| {
        let disposition = format!("attachment; filename=\"{name}\"");
        format!("Content-Type: {kind}\nContent-Disposition: {disposition}\n\n{body}")
    }))
}

#[test]
fn a_cloud_config_becomes_a_tidy_spec() {
    let expected = r#"# Imported from spec.yaml
apiVersion: ucc/v1
stopOnFailure: false

users:
- name: ops
  groups: [adm, users]
  passwd: $6$salt$abcdefghijklmnopqrstuvwxyz
  lockPassword: true
  sudo: ALL=(ALL) ALL
defaultUser: false

files:
- path: /etc/a
  content: |
    ${{ '${{' }} a }} ${{ '${%' }} b
    c
- path: /etc/b
  permissions: '0600'
  encoding: base64
  content: YQ0KYg==

bootCommands:
- echo early

preKubeadmCommands:
- touch '/etc/two words'
- |
  set +e
  cd /nowhere; echo on
- reboot: true

additionalUserData:
- name: imported.yaml
  type: text/cloud-config
  content: |
    #cloud-config
    locale: de_DE.UTF-8
"#;
    assert_eq!(import(&Project::spec(CONFIG), &[]).text(), expected);
}

#[test]
#[ignore = "needs cloud-init"]
fn cloud_init_gets_the_same_from_the_spec() {
    let built = round_trip(CONFIG);
    let cloud_init = CloudInit::newest();
    let (old, new) = (cloud_init.consume(CONFIG), cloud_init.accept(built));
    for path in ["/etc/a", "/etc/b"] {
        assert_eq!(
            (&old.file(path).bytes, old.file(path).mode),
            (&new.file(path).bytes, new.file(path).mode)
        );
    }
    assert_eq!(new.config["locale"], "de_DE.UTF-8");
    assert_eq!(new.config["users"].as_array().unwrap().len(), 1);
}

#[test]
fn template_delimiters_in_commands_and_settings_stay_text() {
    round_trip(
        "#cloud-config\nfinal_message: ${{ a }}\nruncmd:\n- echo '${{ b }}' \"${%\" '{{ c }}'\n",
    );
}

#[test]
fn commands_that_depend_on_one_another_stay_one_step() {
    let steps = |list: &str| {
        imported(&Project::spec(format!("#cloud-config\nruncmd: {list}\n")), &[])["preKubeadmCommands"].clone()
    };
    assert_eq!(steps("[a, set -e, b, c]"), json!(["a", "set +e\nset -e\nb\nc\n"]));
    assert_eq!(steps("[a, b || exit 1, c]"), json!(["a", "set +e\nb || exit 1\nc\n"]));
    assert_eq!(steps("['f() { a; }', f]"), json!(["set +e\nf() { a; }\nf\n"]));
    assert_eq!(
        steps("['(', cd /tmp, make, ') >log']"),
        json!(["set +e\n(\ncd /tmp\nmake\n) >log\n"])
    );
    assert_eq!(steps("[a, b, echo $?]"), json!(["a", "set +e\nb\necho $?\n"]));
    assert_eq!(
        steps("[\"sh -c 'a; b'\", systemctl set-property a]"),
        json!(["sh -c 'a; b'", "systemctl set-property a"])
    );
}

#[test]
#[ignore = "needs cloud-init"]
fn scripts_keep_their_order_around_runcmd() {
    let original = mime(&[
        ("z.sh", "text/x-shellscript", "#!/bin/sh\necho 4"),
        ("2.sh", "text/x-shellscript", "#!/bin/sh\necho 2"),
        ("config", "text/cloud-config", "#cloud-config\nruncmd: [echo 3]"),
        ("10.sh", "text/x-shellscript", "#!/bin/sh\necho 1"),
    ]);
    let built = round_trip(&original);
    let cloud_init = CloudInit::newest();
    let scripts = cloud_init.accept(built).scripts;
    let order: Vec<_> = scripts
        .iter()
        .map(|it| it.body.strip_prefix("#!/bin/sh\necho ").unwrap_or("3").trim())
        .collect();
    assert_eq!(order, ["1", "2", "3", "4"]);
}

#[test]
fn what_cloud_init_would_drop_is_reported() {
    let run = import(
        &Project::spec(mime(&[
            ("a", "text/cloud-config", "#cloud-config\nruncmd: [echo lost]"),
            ("b", "text/cloud-config", "#cloud-config\nruncmd: [echo kept]"),
            ("c", "application/json", "{}"),
        ])),
        &[],
    );
    assert_eq!(run.codes(), ["not-carried-over"; 2], "{}", run.stderr);
    let spec = run.text();
    assert!(
        spec.contains("echo kept") && !spec.contains("lost") && !spec.contains("json"),
        "{spec}"
    );
}

#[test]
#[ignore = "needs cloud-init"]
fn a_template_stays_a_template() {
    let original = "## template: jinja\n#cloud-config\nfqdn: n-{{ v1.instance_id }}\nwrite_files:\n\
                    - {path: /a, content: '{{ v1.instance_id }}'}\n- {path: /b, encoding: b64, content: e3sgeCB9fQ==}\n";
    let built = round_trip(original);
    let cloud_init = CloudInit::newest();
    let (old, new) = (cloud_init.accept(original), cloud_init.accept(built));
    assert_eq!(old.config["fqdn"], new.config["fqdn"]);
    assert_eq!((old.file("/a").text(), "{{ x }}"), (new.file("/a").text(), new.file("/b").text()));
}

#[test]
fn a_later_file_still_replaces_an_earlier_one() {
    let project = Project::spec(
        "#cloud-config\nwrite_files: [{path: /a, content: one}, {path: /a, content: two}]\n",
    );
    let built = Project::spec(import(&project, &[]).text()).build(&[]).text();
    assert!(built.contains("two") && !built.contains("one"), "{built}");
}

#[test]
fn uccs_own_output_comes_back_in_every_format() {
    let spec = "files: [{path: /etc/a, content: a}]\npreKubeadmCommands: [echo a, {name: b, run: echo b, retries: 2}]\n\
                postKubeadmCommands: [{parallel: [echo c, echo d]}, {reboot: true}]\n";
    for format in FORMATS {
        let built = Project::spec(spec).build(&["--format", format]).text();
        assert_eq!(String::from_utf8(round_trip(&built)).unwrap(), built);
    }
}

#[test]
fn files_as_people_save_them_give_the_same_spec() {
    let clean = import(&Project::spec(CONFIG), &[]).text();
    let without_header = CONFIG.replace("#cloud-config\n", "");
    for saved in saved_forms(CONFIG).into_iter().chain([without_header.into()]) {
        assert_eq!(import(&Project::spec(saved), &[]).text(), clean);
    }
}

#[test]
fn a_failed_import_writes_nothing() {
    for text in
        ["", "hostname: a\n", "#cloud-config\nruncmd: [a\n", r#"{"ignition":{"version":"2.3.0"}}"#]
    {
        let project = Project::spec(text).file("old.yaml", "kept");
        import(&project, &["-o", "old.yaml"]).refused("not-importable");
        assert_eq!(std::fs::read(project.path("old.yaml")).unwrap(), b"kept");
    }
    import(&Project::spec(CONFIG), &["-o", "spec.yaml"]).refused("unwritable-file");
}

#[test]
fn what_a_spec_cannot_keep_apart_is_reported() {
    let template =
        ("a", "text/jinja2", "## template: jinja\n#cloud-config\nfqdn: '{{ v1.region }}'");
    let literal = ("b", "text/cloud-config", "#cloud-config\nruncmd: [\"echo '{{ a }}'\"]");
    let indexed = ("c", "text/x-shellscript\nLaunch-Index: 1", "#!/bin/sh");
    for (parts, words) in
        [([template, literal], "no template"), ([literal, indexed], "Launch-Index")]
    {
        let run = import(&Project::spec(mime(&parts)), &[]);
        assert!(run.status == 0 && run.stderr.contains(words), "{}", run.stderr);
    }
}

#[test]
fn an_ignition_config_is_for_the_system_that_can_take_its_files() {
    let config = |path: &str| {
        let file = json!({"path": path, "contents": {"source": "data:,a"}});
        Project::spec(
            json!({"ignition": {"version": "3.3.0"}, "storage": {"files": [file]}}).to_string(),
        )
    };
    assert_eq!(imported(&config("/usr/local/bin/a"), &["--deny-warnings"])["os"], "fedora-coreos");
    let expected = json!({"apiVersion": "ucc/v1", "format": "ignition", "files": [{"path": "/etc/a", "content": "a"}]});
    assert_eq!(imported(&config("/etc/a"), &[]), expected);
}

#[test]
fn only_the_step_names_that_a_build_generates_are_left_out() {
    let steps = json!([
        {"name": "postgres-16", "run": "echo a"},
        {"name": "install-java-21", "run": "echo b"},
        "echo c",
        {"parallel": ["echo d", "echo e"]},
    ]);
    let built = Project::spec(json!({"preKubeadmCommands": steps}).to_string()).build(&[]).bytes();
    assert_eq!(imported(&Project::spec(built), &[])["preKubeadmCommands"], steps);
}

#[test]
fn a_renamed_part_does_not_take_the_name_of_another() {
    let parts = ["a", "a-3", "a"].map(|name| (name, "text/cloud-boothook", "#!/bin/sh\necho a"));
    let spec = imported(&Project::spec(mime(&parts)), &[]);
    let names = [0, 1, 2].map(|at| spec["additionalUserData"][at]["name"].as_str().unwrap());
    assert_eq!(names, ["a", "a-3", "a-3-3"]);
}
