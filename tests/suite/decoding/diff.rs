//! `ucc diff`

use serde_json::json;

use super::diff;
use crate::common::inputs::{base64, gzip};
use crate::common::shown_difference;
use crate::support::Project;

#[track_caller]
fn difference(old: impl AsRef<[u8]>, new: impl AsRef<[u8]>, options: &[&str]) -> String {
    shown_difference(diff(old, new, options))
}

fn config(body: &str) -> String {
    format!("#cloud-config\n{body}\n")
}

#[test]
fn a_change_is_shown_by_item_with_the_size() {
    let old = "users: [ops]\npackages: [jq]\nwrite_files: [{path: /a, content: \"one\\ntwo\\n\"}]";
    let new =
        "users: [dev]\npackages: [jq, git]\nwrite_files: [{path: /a, content: \"one\\n2\\n\"}]";
    insta::assert_snapshot!(difference(config(old), config(new), &[]), @r#"
    --- old: user ops
    +++ new: user ops (absent)
    @@ -1 +0,0 @@
    -user ops

    --- old: user dev (absent)
    +++ new: user dev
    @@ -0,0 +1 @@
    +user dev

    --- old: file /a
    +++ new: file /a
    @@ -2,4 +2,4 @@
       mode: 0644
       owner: root:root
       | one
    -  | two
    +  | 2

    --- old: setting packages
    +++ new: setting packages
    @@ -1,3 +1,4 @@
     setting packages
       | packages:
       | - jq
    +  | - git

    2 changed, 1 added, 1 removed
    size: 91 -> 94 bytes (+3)
    "#);
}

#[test]
fn encoding_order_and_format_make_no_difference() {
    let unit = "[Service]\nExecStart=/a\n";
    let files = json!([
        {"path": "/etc/systemd/system/a.service", "content": unit},
        {"path": "/a", "content": base64("one"), "encoding": "b64", "permissions": "600"},
    ]);
    let ignition = json!({"ignition": {"version": "3.3.0"},
        "storage": {"files": [{"path": "/a", "mode": 384, "contents": {"source": "data:,one"}}]},
        "systemd": {"units": [{"name": "a.service", "contents": unit}]}});
    let old = base64(gzip(config(&format!("write_files: {files}"))));
    let text = diff(old, ignition.to_string(), &[]).text();
    assert!(text.starts_with("no difference in what the machine gets\nformat: "), "{text}");
}

#[test]
fn one_added_command_is_one_change() {
    let text = difference(config("runcmd: [a, b, c]"), config("runcmd: [a, new, b, c]"), &[]);
    assert!(
        text.contains("+  | new\n") && text.contains("0 changed, 1 added, 0 removed"),
        "{text}"
    );
    difference(config("runcmd: [a, b]"), config("runcmd: [b, a]"), &[]);
}

#[test]
fn a_final_line_break_and_a_trailing_blank_are_differences() {
    let file =
        |content: &str| config(&format!("write_files: [{{path: /a, content: {content:?}}}]"));
    assert!(difference(file("a\n"), file("a"), &[]).contains("+  \\ no final line break\n"));
    assert!(difference(file("a\n"), file("a \n"), &[]).contains("+  ! \"a \"\n"));
}

#[test]
fn a_changed_secret_shows_without_its_value() {
    let join = |token: &str| {
        config(&format!("runcmd: [\"a abcdef.{token}\\nb zzzzzz.0000000000000000\"]"))
    };
    let (old, new) = (join("1111111111111111"), join("2222222222222222"));
    let text = difference(&old, &new, &[]);
    assert!(text.contains("-  | a <old secret>\n+  | a <new secret>\n   | b <secret>\n"), "{text}");
    assert!(difference(&old, &new, &["--show-secrets"]).contains("2222222222222222"));
}

#[test]
fn faults_of_both_sides_are_reported_and_nothing_is_printed() {
    let message = diff("fils: []\n", r#"{"ignition": "#, &[]).refused("damaged-user-data");
    assert!(message.contains("unknown-key"), "{message}");
    assert_eq!(Project::new().ucc(["diff", "-", "-"]).status, 2);
}

#[test]
fn an_edit_to_uccs_own_output_shows() {
    let project = Project::spec(
        "files: [{path: /opt/clean.sh, content: \"rm -rf /var/lib/data\\n\"}]\npreKubeadmCommands: [echo hi]",
    );
    let built = |format: &str| project.build(&["--format", format]).text();
    let (script, config) = (built("shell"), built("ignition"));
    let appended = difference(&script, format!("{script}rm -rf /var/lib/data\n"), &[]);
    assert!(appended.contains("+  | rm -rf /var/lib/data"), "{appended}");
    difference(&script, script.strip_suffix("systemctl start ucc.service\n").unwrap(), &[]);
    let disabled =
        difference(&config, config.replace(r#""enabled":true"#, r#""enabled":false"#), &[]);
    assert!(disabled.contains("+  enabled: false"), "{disabled}");
}

#[test]
fn only_uccs_own_step_equals_the_key_packages() {
    let step = "preKubeadmCommands: [{name: packages, run: rm -rf /srv; dnf -y install jq}]";
    difference(config("packages: [jq]"), step, &["--os", "rocky-9"]);
}

#[test]
fn the_sections_of_a_machine_config_outside_its_ignition_config_are_compared() {
    let butane = |role: &str, argument: &str| {
        format!(
            "variant: openshift\nversion: 4.14.0\nopenshift: {{kernel_arguments: [{argument}]}}\n\
             metadata: {{name: a, labels: {{machineconfiguration.openshift.io/role: {role}}}}}\n"
        )
    };
    let old = butane("worker", "quiet");
    let same = diff(&old, &old, &[]);
    assert_eq!((same.status, same.stderr.as_str()), (0, ""));
    let shown = difference(&old, butane("worker", "nosmt"), &[]);
    assert!(shown.contains("+++ new: setting openshift") && shown.contains("nosmt"), "{shown}");
    let shown = difference(&old, butane("master", "quiet"), &[]);
    assert!(shown.contains("+++ new: setting metadata") && shown.contains("master"), "{shown}");
}
