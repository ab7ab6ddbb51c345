//! Reading a Cluster API file: its variables, and the choice of an object.

use serde_json::json;

use super::cluster_api::{CONTROL_PLANE, POOL, config};
use super::{fixture, imported, template};
use crate::common::inputs::saved_forms;
use crate::support::Project;

#[test]
fn every_missing_variable_is_listed_at_once() {
    let stderr = fixture("cluster-template.yaml").build(&POOL).refused("missing-value");
    assert!(stderr.contains("`API_HOST`, `CLUSTER_NAME`, `KUBERNETES_VERSION`"), "{stderr}");
}

#[test]
fn values_are_read_as_typed_and_a_later_source_wins() {
    let project = config("{files: [{path: /a, content: '${A} ${B} ${C} ${D}'}]}")
        .file("values.yaml", "\u{feff}A: 1.30\r\nB: file\r\nC: file\r\nD: [x, 1]\r\nE:\r\n")
        .env("B", "environment")
        .env("C", "environment");
    let spec = imported(&project, &["--values", "values.yaml", "--set", "C=set"]);
    assert_eq!(spec["files"][0]["content"], "1.30 environment set [\"x\",1]\n");
}

#[test]
fn diagnostics_point_into_the_original_file() {
    let head = "apiVersion: bootstrap.cluster.x-k8s.io/v1beta2\nkind: KubeadmConfig\n\
                metadata: {name: one, annotations: {a: \"${LINES}\"}}\nspec:\n";
    let cases = [
        ("  files:\n  - {content: '${LONG}', path: etc/a}\n", "spec.yaml:6:32"),
        ("  preKubeadmCommands:\n  - echo ${LONG}\n  - echo a )\n  - echo b\n", "spec.yaml:7:12"),
        (
            "  format: ignition\n  ignition:\n    containerLinuxConfig:\n      strict: true\n      \
             additionalConfig: |\n        # ${LONG}\n        systemd: {unit: []}\n",
            "spec.yaml:11:19",
        ),
    ];
    for (body, place) in cases {
        let project = Project::spec(format!("{head}{body}")).env("LINES", "a\n  b\n  c");
        let run = project.env("LONG", &"x".repeat(40)).build(&["--kubernetes", "1.34.3"]);
        assert!(run.stderr.contains(place), "{}", run.stderr);
    }
}

#[test]
fn select_lists_the_choices_and_takes_a_kind_alone() {
    let stderr = template().build(&[]).refused("select-object");
    assert!(stderr.contains(POOL[1]) && stderr.contains(CONTROL_PLANE[1]), "{stderr}");
    let stderr =
        template().build(&["--select", "KubeadmConfigTemplate/lab-pol"]).refused("select-object");
    assert!(stderr.contains("did you mean `--select KubeadmConfigTemplate/lab-pool`?"), "{stderr}");
    let by_kind = template().build(&["--select", "kubeadmcontrolplane"]);
    assert_eq!(by_kind.bytes(), template().build(&CONTROL_PLANE).bytes());
}

#[test]
fn what_kubectl_prints_is_read_and_not_substituted_again() {
    let object = json!({
        "apiVersion": "bootstrap.cluster.x-k8s.io/v1beta2",
        "kind": "KubeadmConfig",
        "metadata": {"name": "live", "resourceVersion": "7"},
        "spec": {"files": [{"path": "/a", "content": "${HOME} $$\n"}]},
    });
    let list = json!({"apiVersion": "v1", "kind": "List", "items": [object]});
    for text in [list.to_string(), serde_yaml::to_string(&list).unwrap()] {
        let spec = imported(&Project::spec(text), &["--kubernetes", "1.34.3"]);
        assert_eq!(spec["files"][0]["content"], "${HOME} $$\n");
    }
}

#[test]
fn a_spec_that_carries_a_manifest_is_still_a_spec() {
    let spec = "files:\n- path: /a.yaml\n  content: |\n    apiVersion: cluster.x-k8s.io/v1beta2\n    kind: Cluster\n";
    assert!(Project::spec(spec).build(&[]).text().contains("kind: Cluster"));
}

#[test]
fn a_file_saved_on_windows_gives_the_same_bytes() {
    let project = template();
    let text = std::fs::read_to_string(project.path("spec.yaml")).unwrap();
    let expected = project.build(&POOL).bytes();
    for saved in saved_forms(&text) {
        assert_eq!(template().file("spec.yaml", saved).build(&POOL).bytes(), expected);
    }
}

#[test]
fn a_file_can_say_that_it_is_substituted() {
    let project = config("{files: [{path: /a, content: '${A} $$'}]}\n# ucc: substituted");
    assert_eq!(imported(&project, &[])["files"][0]["content"], "${A} $$\n");
}

#[test]
fn a_kind_counts_in_any_letter_case() {
    let project = template();
    let text = std::fs::read_to_string(project.path("spec.yaml")).unwrap();
    let project = project.file("spec.yaml", text.replace("\nkind: Cluster", "\nkind: cluster"));
    assert_eq!(project.build(&POOL).bytes(), template().build(&POOL).bytes());
}

#[test]
fn one_secret_cannot_be_copied_without_bound() {
    let file = |n| format!("{{path: /f{n}, contentFrom: {{secret: {{name: big, key: a}}}}}}");
    let files = (0..99).map(file).collect::<Vec<_>>().join(", ");
    let secret = format!(
        "kind: Secret\nmetadata: {{name: big}}\nstringData: {{a: {}}}",
        "a".repeat(1 << 20)
    );
    config(&format!("{{files: [{files}]}}\n---\n{secret}")).build(&[]).refused("limit-exceeded");
}

#[test]
fn a_version_that_is_no_text_is_reported() {
    let text = "apiVersion: controlplane.cluster.x-k8s.io/v1beta2\nkind: KubeadmControlPlane\nspec: {version: [1]}\n";
    Project::spec(text).build(&[]).refused("wrong-type");
}
