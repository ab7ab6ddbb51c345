//! Building and importing Cluster API's objects.

use serde_json::{Value, json};

use super::{fixture, import, imported, template};
use crate::support::Project;
use crate::support::cloud_init::CloudInit;
use crate::support::ignition::Ignition;
use crate::support::kubeadm::Kubeadm;

pub(super) const POOL: [&str; 2] = ["--select", "KubeadmConfigTemplate/lab-pool"];
pub(super) const CONTROL_PLANE: [&str; 2] = ["--select", "KubeadmControlPlane/lab-cp"];
const JOIN_CONFIG: &str = "/run/kubeadm/kubeadm-join-config.yaml";

/// A file with one KubeadmConfig, whose `spec` is `body` on one line.
pub(super) fn config(body: &str) -> Project {
    Project::spec(format!(
        "apiVersion: bootstrap.cluster.x-k8s.io/v1beta2\nkind: KubeadmConfig\n\
         metadata: {{name: one}}\nspec: {body}\n"
    ))
    .env("KUBERNETES_VERSION", "1.34.3")
}

fn container_linux(text: &str) -> Project {
    let block = json!({"containerLinuxConfig": {"additionalConfig": text}});
    config(&json!({"format": "ignition", "ignition": block}).to_string())
}

fn documents(text: &str) -> Vec<Value> {
    text.split("---\n").map(|document| serde_yaml::from_str(document).unwrap()).collect()
}

#[test]
#[ignore = "needs cloud-init, kubeadm"]
fn a_control_plane_takes_its_cluster_from_the_other_objects() {
    let (cloud_init, kubeadms) = (CloudInit::newest(), Kubeadm::all());
    for kubeadm in kubeadms {
        let run = template().env("KUBERNETES_VERSION", kubeadm.version).build(&CONTROL_PLANE);
        assert_eq!(run.stderr, "");
        let seen = cloud_init.accept(run.bytes());
        let text = seen.file("/run/kubeadm/kubeadm.yaml").text();
        kubeadm.accept(text);
        let [cluster, init] = &documents(text)[..] else { panic!("{text}") };
        assert_eq!(cluster["controlPlaneEndpoint"], "api.lab.example:8443");
        assert_eq!(cluster["clusterName"], "lab");
        let ranges = json!({"podSubnet": "10.32.0.0/16", "serviceSubnet": "10.64.0.0/20", "dnsDomain": "lab.internal"});
        assert_eq!(cluster["networking"], ranges);
        assert!(init["nodeRegistration"]["name"].as_str().unwrap().starts_with("i-"), "{text}");
        // A token that everyone knows would let anyone join.
        assert_eq!(init["bootstrapTokens"], Value::Null);
    }
}

#[test]
#[ignore = "needs cloud-init, kubeadm"]
fn a_worker_without_secrets_warns_and_still_verifies_the_ca() {
    let (cloud_init, kubeadm) = (CloudInit::newest(), Kubeadm::v1beta4());
    let run = template().build(&POOL);
    assert_eq!(run.codes(), ["stand-in"], "{}", run.stderr);
    let seen = cloud_init.accept(run.bytes());
    kubeadm.accept(seen.file(JOIN_CONFIG).text());
    let expected = json!({
        "apiServerEndpoint": "api.lab.example:8443",
        "token": "000000.0000000000000000",
        "caCertHashes": [format!("sha256:{}", "0".repeat(64))],
    });
    assert_eq!(
        documents(seen.file(JOIN_CONFIG).text())[0]["discovery"]["bootstrapToken"],
        expected
    );
    template().build(&[POOL[0], POOL[1], "--deny-warnings"]).refused("stand-in");
}

#[test]
#[ignore = "needs cloud-init"]
fn files_and_users_are_those_that_cluster_api_would_give() {
    let cloud_init = CloudInit::newest();
    let seen = cloud_init.accept(template().build(&POOL).bytes());
    let series = seen.file("/etc/series").text();
    assert!(series.starts_with("v1.34 of i-") && series.ends_with(", $kept\n"), "{series}");
    let secret = seen.file("/etc/registry-auth");
    assert_eq!((secret.text(), secret.mode), ("puller:hunter2\n", 0o600));
    let [user] = &seen.config["users"].as_array().unwrap()[..] else { panic!("{}", seen.config) };
    assert_ne!(user["lock_passwd"], false);
    assert_eq!(user["ssh_authorized_keys"], Value::Null);
}

#[test]
fn secrets_come_from_a_folder_or_from_variables() {
    let project = template();
    project.ucc(["secrets", "pki"]).bytes();
    for role in ["worker", "control-plane", "init"] {
        let object = if role == "worker" { POOL } else { CONTROL_PLANE };
        let run = project.build(&[object[0], object[1], "--secrets", "pki", "--role", role]);
        assert_eq!((run.status, run.codes()), (0, vec![]), "{}", run.stderr);
    }
    let hash = format!("sha256:{}", "ab".repeat(32));
    let project = project.env("KUBEADM_TOKEN", "abcdef.0123456789abcdef");
    let spec =
        imported(&project, &[POOL[0], POOL[1], "--set", &format!("KUBEADM_CA_CERT_HASH={hash}")]);
    assert_eq!(spec["kubernetes"]["token"], "abcdef.0123456789abcdef");
    assert_eq!(spec["kubernetes"]["caCertHash"], hash);
}

#[test]
fn the_clusters_own_ca_secret_gives_the_hash() {
    let project = template().env("KUBEADM_TOKEN", "abcdef.0123456789abcdef");
    project.ucc(["secrets", "folder"]).bytes();
    let hash = |options: [&str; 2]| {
        let text = project.build(&[POOL, options].concat()).text();
        text[text.find("sha256:").unwrap()..][..71].to_owned()
    };
    assert_eq!(
        hash(["--secret", "lab-ca/tls.crt=folder/pki/ca.crt"]),
        hash(["--secrets", "folder"])
    );
}

#[test]
fn a_secret_that_only_the_cluster_has_is_named_and_can_be_given() {
    let project = config("{files: [{path: /etc/a, contentFrom: {secret: {name: cloud, key: a}}}]}");
    assert!(project.build(&[]).stderr.contains("pass `--secret cloud/a=FILE`"));
    let project = project.file("text", "one\r\ntwo").file("binary", [0xff, 0, 1]);
    let file = |secret| imported(&project, &["--secret", secret])["files"][0].clone();
    assert_eq!(file("cloud/a=text"), json!({"path": "/etc/a", "content": "one\ntwo\n"}));
    assert_eq!(
        file("cloud/a=binary"),
        json!({"path": "/etc/a", "encoding": "base64", "content": "/wAB"})
    );
    project.build(&["--secret", "cloud/a=absent"]).refused("unreadable-file");
}

#[test]
fn keys_that_cluster_api_lacks_are_refused() {
    for body in [
        "{packages: [jq]}",
        "{preKubeadmComands: [ls]}",
        "{files: [{path: /a, contentFrom: {file: a}}]}",
    ] {
        config(body).build(&[]).refused("unknown-key");
    }
    config("{preKubeadmCommands: [{echo a: b}]}").build(&[]).refused("command-not-text");
    let misplaced = "apiVersion: bootstrap.cluster.x-k8s.io/v1beta2\nkind: KubeadmConfigTemplate\n\
                     spec: {preKubeadmCommands: [ls]}\n";
    Project::spec(misplaced).build(&["--kubernetes", "1.34.3"]).refused("missing-key");
}

#[test]
#[ignore = "needs cloud-init, kubeadm"]
fn seconds_and_days_become_durations_that_kubeadm_reads() {
    let (cloud_init, kubeadm) = (CloudInit::newest(), Kubeadm::v1beta4());
    let project = config(
        "{clusterConfiguration: {certificateValidityPeriodDays: 2}, initConfiguration: \
         {timeouts: {etcdAPICallSeconds: 30}, bootstrapTokens: [{token: abcdef.0123456789abcdef, ttlSeconds: 60}]}}",
    );
    let seen = cloud_init.accept(project.build(&["--role", "init"]).bytes());
    let text = seen.file("/run/kubeadm/kubeadm.yaml").text();
    kubeadm.accept(text);
    for line in ["certificateValidityPeriod: 48h", "etcdAPICall: 30s", "ttl: 60s"] {
        assert!(text.contains(line), "{text}");
    }
    assert!(project.build(&[]).codes().contains(&"not-carried-over"));
}

#[test]
fn a_discovery_kubeconfig_is_written_as_the_controller_would() {
    let project = config(
        "{joinConfiguration: {discovery: {file: {kubeConfigPath: /etc/find.conf, \
         kubeConfig: {cluster: {tlsServerName: api}, user: {exec: {command: /opt/login}}}}}}}",
    );
    let spec = imported(&project, &["--endpoint", "api.example:6443"]);
    let kubeconfig = &documents(spec["files"][0]["content"].as_str().unwrap())[0];
    let cluster = json!({"server": "https://api.example:6443", "tls-server-name": "api"});
    assert_eq!(kubeconfig["clusters"][0]["cluster"], cluster);
    assert_eq!(kubeconfig["users"][0]["user"]["exec"]["command"], "/opt/login");
    assert_eq!(
        spec["joinConfiguration"],
        json!({"discovery": {"file": {"kubeConfigPath": "/etc/find.conf"}}})
    );
    assert_eq!(spec["kubernetes"]["token"], Value::Null);
}

#[test]
fn a_template_file_gets_the_version_and_nothing_else() {
    let file = |text| {
        config(&format!("{{files: [{{path: /a, contentFormat: Template, content: '{text}'}}]}}"))
    };
    assert_eq!(
        imported(&file("is {{ .controlPlane.version }}"), &[])["files"][0]["content"],
        "is v1.34.3\n"
    );
    file("{{ if .x }}").build(&[]).refused("not-carried-over");
}

#[test]
fn disks_and_mounts_follow_the_objects_format() {
    let disks = "diskSetup: {filesystems: [{device: /dev/sdb, filesystem: xfs, label: data}]}";
    let spec = imported(
        &config(&format!("{{format: ignition, {disks}, mounts: [[data, /srv, ro, noatime]]}}")),
        &[],
    );
    assert_eq!(spec["mounts"], json!([["/dev/sdb", "/srv", "xfs", "ro,noatime"]]));

    let spec = imported(&config(&format!("{{{disks}}}")), &[]);
    assert_eq!(spec["diskSetup"]["filesystems"][0]["partition"], "any");
}

#[test]
#[ignore = "needs cloud-init"]
fn a_disk_that_only_cloud_init_can_find_is_left_to_it() {
    let cloud_init = CloudInit::newest();
    let project = config(
        "{mounts: [[ephemeral0.1, /mnt], [xvdb, /srv]], diskSetup: {partitions: [{device: ephemeral0, layout: true}], \
         filesystems: [{device: ephemeral0.1, filesystem: ext4, replaceFS: ntfs}]}}",
    );
    let seen = cloud_init.accept(project.build(&[]).bytes());
    assert_eq!(seen.config["disk_setup"], json!({"ephemeral0": {"layout": true}}));
    assert_eq!(
        seen.config["fs_setup"],
        json!([{"device": "ephemeral0.1", "filesystem": "ext4", "replace_fs": "ntfs"}])
    );
    assert_eq!(seen.config["mounts"], json!([["ephemeral0.1", "/mnt"]]));
    assert!(seen.file("/var/lib/ucc/run").text().contains("/dev/xvdb /srv"));
    project.build(&["--format", "shell"]).refused("not-portable");
}

#[test]
#[ignore = "needs ignition"]
fn container_linux_config_becomes_ignition_3() {
    let ignition = Ignition::find();
    let sum = "ab".repeat(64);
    let project = container_linux(&format!(
        "storage:\n  files:\n  - {{path: /etc/a, append: true, contents: {{inline: !!binary /wA=}}}}\n  \
         - {{path: /opt/b, mode: 0755, contents: {{remote: {{url: 'https://b.example/b', \
         verification: {{hash: {{function: sha512, sum: {sum}}}}}}}}}}}\n  \
         disks: [{{device: /dev/sdb, partitions: [{{label: d, size: 2GiB}}]}}]\n  \
         filesystems: [{{name: d, mount: {{device: /dev/sdb1, format: ext4}}}}]\n\
         systemd: {{units: [{{name: docker.service, enable: true}}]}}\n\
         locksmith: {{reboot_strategy: 'off'}}\n"
    ));
    let seen = ignition.accept(project.build(&[]).bytes());
    assert_eq!(
        (&seen.file("/etc/a").bytes[..], seen.file("/etc/a").append),
        (&[0xff, 0][..], true)
    );
    assert_eq!(seen.file("/etc/flatcar/update.conf").text(), "REBOOT_STRATEGY=off\n");

    let spec = imported(&project, &[]);
    assert_eq!(spec["units"][1], json!({"name": "docker.service", "enabled": true}));
    let storage = &ignition
        .accept(spec["additionalUserData"][0]["content"].as_str().unwrap())
        .config["storage"];
    assert_eq!(storage["files"][0]["contents"]["verification"]["hash"], format!("sha512-{sum}"));
    assert_eq!(
        (&storage["files"][0]["mode"], &storage["files"][0]["overwrite"]),
        (&json!(0o755), &json!(true))
    );
    assert_eq!(storage["disks"][0]["partitions"][0]["sizeMiB"], 2048);
    assert_eq!(storage["filesystems"], json!([{"device": "/dev/sdb1", "format": "ext4"}]));
}

#[test]
fn what_cannot_be_translated_is_refused() {
    let configs = [
        "etcd: {version: 3.5.0}",
        "storage: {files: [{path: /a, filesystem: oem}]}",
        "systemd: {units: [{name: kubeadm.service, contents: '[Service]'}]}",
    ];
    for text in configs {
        container_linux(text).build(&[]).refused("not-carried-over");
    }
}

#[test]
fn the_imported_spec_builds_to_the_same_bytes() {
    let flatcar = fixture("flatcar-template.yaml").env("KUBERNETES_VERSION", "1.34.3");
    for (project, options) in
        [(template(), &POOL[..]), (template(), &CONTROL_PLANE), (flatcar, &[])]
    {
        let spec = import(&project, options).text();
        assert_eq!(Project::spec(&spec).build(&[]).text(), project.build(options).text(), "{spec}");
    }
}

#[test]
fn another_format_keeps_the_path_that_the_commands_edit() {
    let path = |body| {
        imported(&config(body), &["--format", "ignition"])["kubernetes"]["configPath"].clone()
    };
    assert_eq!(path("{}"), Value::Null);
    assert_eq!(
        path("{preKubeadmCommands: [cat /run/kubeadm/kubeadm-join-config.yaml]}"),
        JOIN_CONFIG
    );
    config("{preKubeadmCommands: ['echo {{ v1.region }}']}")
        .build(&["--os", "flatcar"])
        .refused("unsupported-feature");
}
