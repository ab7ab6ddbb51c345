//! Building and importing kops's instance groups.

use serde_json::json;

use super::imported;
use crate::support::Project;
use crate::support::cloud_init::CloudInit;

const CLUSTER: &str = r##"apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: lab.example}
spec:
  cloudProvider: gce
  fileAssets:
  - {name: audit, path: /etc/audit.conf, roles: [Master], content: for control planes}
  - {name: shared, content: from the cluster}
  hooks:
  - name: tune
    manifest: ExecStart=/bin/echo cluster
  - roles: [Node]
    execContainer: {image: alpine, command: [sh, -c, 'echo "$A" 100%'], environment: {A: b c}}
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {name: main}
spec:
  role: ControlPlane
  hooks:
  - {name: tune, disabled: true}
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {name: nodes, labels: {kops.k8s.io/cluster: lab.example}}
spec:
  role: Node
  fileAssets:
  - {name: shared, content: Z3JvdXA, isBase64: true, mode: "0600"}
  hooks:
  - {before: [kubelet.service], manifest: "Type=oneshot\nExecStart=/bin/true"}
  additionalUserData:
  - {name: z.sh, type: text/x-shellscript, content: "#!/bin/sh\necho last ${PATH}\n"}
  - {name: a.sh, type: text/x-shellscript, content: "#!/bin/sh\necho first\n"}
"##;

#[test]
#[ignore = "needs cloud-init"]
fn a_group_gets_its_own_entries_and_the_clusters_for_its_role() {
    let cloud_init = CloudInit::newest();
    let run = Project::spec(CLUSTER).build(&["--select", "InstanceGroup/nodes"]);
    assert_eq!(run.codes(), ["without-nodeup"], "{}", run.stderr);
    let seen = cloud_init.accept(run.bytes());
    let asset = seen.file("/srv/kubernetes/assets/shared");
    assert_eq!((asset.text(), asset.mode), ("group", 0o600));
    assert!(seen.files.iter().all(|file| file.path != "/etc/audit.conf"));

    let unit = |name: &str| seen.file(&format!("/etc/systemd/system/{name}.service")).text();
    assert!(unit("kops-hook-0-ig").contains("Before=kubelet.service\n\n[Service]\nType=oneshot\n"));
    assert!(unit("tune").contains("ExecStart=/bin/echo cluster\n"));
    let words =
        r#"--env "A=b c" docker.io/library/alpine:latest kops-hook-1 sh -c "echo \"$$A\" 100%%""#;
    assert!(unit("kops-hook-1").contains(words), "{}", unit("kops-hook-1"));

    let own = seen.scripts.iter().filter(|script| script.filename.ends_with(".sh"));
    let bodies: Vec<_> = own.map(|script| script.body.lines().last().unwrap()).collect();
    assert_eq!(bodies, ["echo first", "echo last ${PATH}"]);
}

#[test]
fn master_is_control_plane_and_a_group_can_disable_the_clusters_hook() {
    let spec = imported(&Project::spec(CLUSTER), &["--select", "main"]);
    assert_eq!(spec["provider"], "gce");
    assert_eq!(spec["units"], json!([{"name": "tune.service", "enabled": false}]));
    let audit =
        json!({"path": "/etc/audit.conf", "permissions": "0440", "content": "for control planes"});
    assert_eq!(spec["files"][0], audit);
}

#[test]
fn hooks_that_kops_refuses_are_refused() {
    let cases = [
        ("{name: a}", "missing-key"),
        ("{manifest: a, useRawManifest: true, before: [b.service]}", "conflicting-keys"),
        ("{manfest: a}", "unknown-key"),
    ];
    for (hook, code) in cases {
        let head = "apiVersion: kops.k8s.io/v1alpha2\nkind: InstanceGroup\n";
        Project::spec(format!("{head}spec: {{hooks: [{hook}]}}\n")).build(&[]).refused(code);
    }
}
