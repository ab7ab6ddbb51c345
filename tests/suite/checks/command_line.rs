//! The command line of `ucc check`: its input files, its exit statuses, and allowing a code.

use super::*;
use crate::common::inputs::saved_forms;

const BROKEN: &str = "users:\n  - name: ops\n    sudo: ALL\n";

#[test]
fn every_file_is_checked_and_the_worst_status_wins() {
    let project =
        Project::spec(BROKEN).file("ok.yaml", "packages: [jq]").stdin(runcmd(&["source /a"]));
    let run = project.ucc(["check", "missing", "spec.yaml", "ok.yaml", "-"]);
    assert_eq!(run.codes(), ["unreadable-file", "bad-sudo-rule", "bash-in-sh"]);
    assert_eq!((run.status, run.stdout.len()), (1, 0));
    assert_eq!(project.ucc(["check", "ok.yaml", "-"]).status, 0);
    assert_eq!(project.ucc(["check", "-", "--deny-warnings"]).status, 1);
    assert_eq!(project.ucc(["check"]).status, 2);
    project.ucc(["check", "ok.yaml", "--limit", "10"]).refused("over-limit");
}

#[test]
fn a_build_runs_the_same_checks() {
    Project::spec(BROKEN).build(&[]).refused("bad-sudo-rule");
    let run = Project::spec(BROKEN).build(&["--allow", "bad-sudo-rule"]);
    assert!(run.text().contains("sudo: ALL"));
}

#[test]
fn a_comment_allows_a_code_on_its_line() {
    passes(&BROKEN.replace("ALL", "ALL # ucc: allow bad-sudo-rule"));
    passes(&runcmd(&["source /a # ucc: allow bash-in-sh"]));
    passes(&part(
        "text/cloud-config",
        "#cloud-config\n# ucc: allow deprecated-key\napt_update: true",
    ));
    finds(&runcmd(&["source /a # ucc: allow unset-home"]), &["warning[bash-in-sh] source"]);
}

#[test]
fn files_as_people_save_them_give_the_same_findings() {
    let spec = steps(&["echo é\nreboot"]);
    let found = |bytes: &[u8]| diagnostics(&Project::spec(bytes), &["spec.yaml"]);
    assert_eq!(found(spec.as_bytes())[0]["line"], 4);
    for saved in saved_forms(&spec) {
        assert_eq!(found(&saved), found(spec.as_bytes()));
    }
}

#[test]
fn every_object_of_a_cluster_api_file_is_checked() {
    let object = |name: &str, command: &str| {
        format!(
            "---\napiVersion: bootstrap.cluster.x-k8s.io/v1beta1\nkind: KubeadmConfig\n\
             metadata: {{name: {name}}}\nspec:\n  preKubeadmCommands: [{command}]\n"
        )
    };
    let file = object("a", "echo “a”") + &object("b", "cloud-init status --wait");
    let node = ["--kubernetes", "1.34.3", "--allow", "stand-in"];
    finds_with(
        &file,
        &node,
        &["warning[lookalike-in-command] “a", "error[boot-deadlock] cloud-init"],
    );
    finds_with(
        &file,
        &[&node[..], &["--select", "KubeadmConfig/a"]].concat(),
        &["warning[lookalike-in-command]"],
    );
}

#[test]
fn a_butane_config_is_checked_in_its_own_lines() {
    let butane = "variant: flatcar\nversion: 1.0.0\nstorage:\n  files:\n    - path: /etc/docker/daemon.json\n      \
        mode: 644\n      contents:\n        inline: |\n          {\n            \"a\" 1\n          }\n";
    finds(butane, &["warning[implausible-mode] 644", "error[broken-file] 1"]);
}
