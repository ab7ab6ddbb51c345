//! The configuration of the snippet `containerd`, as real containerd reads it.

use serde_json::json;

use super::{assert_refused, boot};
use crate::common::{FORMATS, record_golden};
use crate::kubernetes::{Built, node};
use crate::support::tools::tool;
use crate::support::{Guest, Kubeadm, Project, Root};

const CONFIG: &str = "/etc/containerd/config.toml";
const PASSWORD: &str = "a \"quoted\" \\ $word é";

/// The registry is its own mirror, so that containerd has no other host to fall back on.
const BASE: &str = "
vars: {password: {}}
include:
  - snippet: containerd
    with:
      mirrors: {'127.0.0.1:5000': 'http://127.0.0.1:5000/v2/hub'}
      credentials: {'127.0.0.1:5000': {username: 1234, password: '${{ password }}'}}
      sandboxImage: registry.example/pause:1
";

/// overlayfs is not available in a container guest, so `config` also picks the native snapshotter.
const POOL: &str = r#"
include:
  - base.yaml
  - snippet: containerd
    with:
      runtimes: {nvidia: {binary: /usr/bin/nvidia-container-runtime}, gvisor: {type: io.containerd.runsc.v1}}
      defaultRuntime: nvidia
      config: |
        [plugins."io.containerd.grpc.v1.cri"]
        max_concurrent_downloads = 7
        containerd.snapshotter = "native"
        [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.nvidia.options]
        NoNewKeyring = true
"#;

/// Calls the CRI as a kubelet does. The bytes are gRPC messages: a length, then each protobuf
/// field's number, length and value.
const PROBE: &str = r#"
call() {
    printf "$2" | curl -sv --http2-prior-knowledge --unix-socket /run/containerd/containerd.sock \
        -H 'content-type: application/grpc' --data-binary @- "http://cri/runtime.v1.$1" 2>/srv/call
    grep -q 'grpc-status: 0' /srv/call
}
for _ in {1..100}; do call RuntimeService/Status '\0\0\0\0\2\10\1' >/srv/status && break; sleep 0.2; done
pull() { call ImageService/PullImage '\0\0\0\0\30\12\26\12\024127.0.0.1:5000/app:'$1 >/dev/null && echo pulled || echo refused; }
pull 1
cp /srv/call /srv/first-call
echo other:word >/srv/login
pull 2
containerd config dump >/srv/dump
"#;

fn project() -> Project {
    Project::spec(POOL).file("base.yaml", BASE).env("UCC_VAR_password", PASSWORD)
}

/// The first value of `key` in `table`, at any depth.
fn find<'a>(table: &'a toml::Value, key: &str) -> Option<&'a toml::Value> {
    table.get(key).or_else(|| table.as_table()?.values().find_map(|inner| find(inner, key)))
}

/// An image that has this containerd, a configuration of its own, and a registry.
fn guest(release: &str) -> Guest {
    let unit = "[Service]\nType=notify\nExecStart=/usr/local/bin/containerd\n[Install]\nWantedBy=multi-user.target\n";
    Guest::container(Root::Trixie)
        .folder("/usr/local/bin", tool(release).join("usr/bin"))
        .file("/etc/systemd/system/containerd.service", unit)
        .file(CONFIG, "version = 2\n")
        .file("/srv/login", format!("1234:{PASSWORD}"))
        .file("/srv/registry.py", include_str!("registry.py"))
        .service("registry", "exec python3 /srv/registry.py")
}

fn pulls_with_the_credentials_and_has_the_runtimes(release: &str, formats: &[&str]) {
    for format in formats {
        let guest = guest(release).probe(PROBE);
        let node = boot(guest, &project(), "debian-13", format);
        node.assert_success();
        assert_eq!(node.report("probe"), "pulled\nrefused\n", "{}", node.text("/srv/first-call"));
        assert_eq!(node.stat(CONFIG), "0600 root:root");
        assert!(!node.text("/var/log/ucc/bootstrap.log").contains("$word"));

        let status = node.text("/srv/status");
        assert!(status.contains(r#""defaultRuntimeName":"nvidia""#), "{status}");
        let dump = toml::Value::Table(node.text("/srv/dump").parse().unwrap());
        let plugins = dump["plugins"].as_table().unwrap();
        let cri = plugins.iter().filter(|(name, _)| name.contains("cri"));
        let cri = toml::Value::Table(cri.map(|(name, it)| (name.clone(), it.clone())).collect());
        let value = |key| json!(find(&cri, key));
        let runtimes = value("runtimes");
        let nvidia = &runtimes["nvidia"]["options"];
        assert_eq!(
            [&nvidia["BinaryName"], &nvidia["NoNewKeyring"], &nvidia["SystemdCgroup"]],
            [&json!("/usr/bin/nvidia-container-runtime"), &json!(true), &json!(true)]
        );
        assert_eq!(runtimes["runc"]["options"]["SystemdCgroup"], true);
        assert_eq!(runtimes["gvisor"]["runtime_type"], "io.containerd.runsc.v1");
        assert_eq!(value("max_concurrent_downloads"), 7);
        assert!(
            [value("sandbox_image"), value("sandbox")].contains(&json!("registry.example/pause:1"))
        );
    }
}

#[test]
#[ignore = "needs container, containerd"]
fn containerd_1_pulls_with_the_credentials_and_has_the_runtimes() {
    pulls_with_the_credentials_and_has_the_runtimes("containerd-trixie", &FORMATS);
}

#[test]
#[ignore = "needs container, containerd-2"]
fn containerd_2_does_the_same_with_the_same_file() {
    pulls_with_the_credentials_and_has_the_runtimes("containerd-sid", &FORMATS[..1]);
}

#[test]
#[ignore = "needs container, containerd"]
fn a_password_from_a_store_is_only_in_the_file() {
    let base = BASE.replace("'${{ password }}'", "{store: 'command:cut -d: -f2- /srv/login'}");
    let project = project().file("base.yaml", base + "secretsInUserData: deny\n");
    let search =
        r#"grep -rlF "$(base64 -w0 /srv/login)" /etc /var/lib/ucc /var/log /run/ucc* 2>/dev/null"#;
    let guest = guest("containerd-trixie").probe(&format!("{search}{PROBE}"));
    let node = boot(guest, &project, "debian-13", FORMATS[0]);
    node.assert_success();
    assert_eq!(node.report("probe"), format!("{CONFIG}\npulled\nrefused\n"));
    assert_eq!(node.stat(CONFIG), "0600 root:root");
}

#[test]
#[ignore = "needs container, containerd"]
fn settings_that_only_the_cri_refuses_fail_the_run() {
    let project = Project::spec(POOL.replace("native", "nowhere")).file("base.yaml", BASE);
    let guest = guest("containerd-trixie").recorder("/usr/local/bin/sleep");
    let node = boot(guest, &project.env("UCC_VAR_password", PASSWORD), "debian-13", "shell");
    assert_eq!(node.status(), "failed start-containerd 1");
    assert!(node.report("journal").contains("nowhere"));
}

#[test]
fn a_password_is_masked_although_its_variable_is_not_secret() {
    let golden = record_golden(&project(), &[]);
    for part in ["NoNewKeyring = true", r#""127.0.0.1:5000".auth]"#, r#"auth = "<secret>""#] {
        assert!(golden.contains(part), "{golden}");
    }
}

#[test]
fn docker_hub_is_called_by_another_name_and_flatcar_is_pointed_at_the_config() {
    let with = "{credentials: {docker.io: {username: someone, password: a-password}}}";
    let project =
        Project::spec(format!("os: flatcar\ninclude: [{{snippet: containerd, with: {with}}}]"));
    assert!(
        Built::of(&project, &[]).text(CONFIG).contains(r#"configs."registry-1.docker.io".auth"#)
    );
    assert!(project.build(&[]).text().contains("CONTAINERD_CONFIG=/etc/containerd/config.toml"));
}

#[test]
#[ignore = "needs kubeadm"]
fn the_pause_image_is_the_one_that_kubeadm_would_pull() {
    for kubeadm in Kubeadm::all() {
        let rest = "  install: true\nos: debian-13\nclusterConfiguration: {imageRepository: r.example/k8s}";
        let first_node = Built::spec(&node("init", kubeadm.version, rest));
        let images = kubeadm.images(first_node.config());
        let pause = images.lines().find(|image| image.contains("/pause:")).unwrap();
        let worker = Built::spec(&node("worker", kubeadm.version, rest));
        assert_eq!(worker.stderr, "");
        assert!(worker.runner().contains(&format!("sandbox_image = \"{pause}\"")), "{pause}");
    }
}

#[test]
fn what_would_keep_containerd_from_starting_or_be_ignored_is_refused() {
    let spec = |with: &str| format!("include:\n  - {{snippet: containerd, with: {{{with}}}}}\n");
    let cri = r#"plugins."io.containerd.grpc.v1.cri""#;
    let again = "  - {snippet: containerd, with: {runtimes: {a: {binary: /c}}}}";
    assert_refused(&[
        (spec("defaultRuntime: nvidia"), "invalid-value", "does not have"),
        (spec("runtimes: {a: /usr/bin/a}"), "invalid-value", "not a `binary`"),
        (spec("runtimes: {a: {binery: /a}}"), "invalid-value", "not a `binary`"),
        (spec("runtimes: {A.b: {binary: /a}}"), "invalid-value", "cannot be the name"),
        (spec("credentials: {r.example: {username: someone}}"), "invalid-value", "`password`"),
        (spec("credentials: {r.example: someone:word}"), "invalid-value", "`password`"),
        (
            spec("credentials: {'https://r': {username: some, password: word}}"),
            "invalid-value",
            "host alone",
        ),
        (spec(r#"config: "a = 1\nb = ""#), "invalid-value", "in line 2"),
        (spec("config: version = 3"), "invalid-value", "version 2"),
        (
            spec(r#"config: '[plugins."io.containerd.cri.v1.runtime"]'"#),
            "invalid-value",
            "does not read",
        ),
        (spec(&format!("config: '[{cri}.registry.mirrors.a]'")), "invalid-value", "`mirrors`"),
        (spec("config: '[plugins.cri]'"), "invalid-value", "does not read"),
        (
            spec("credentials: {r: {username: some, password: [sesame]}}"),
            "invalid-value",
            "`password`",
        ),
        (
            spec("credentials: {r: {username: some, password: {file: word}}}"),
            "invalid-value",
            "`password`",
        ),
        (
            spec("credentials: {r: {username: 'a:b', password: word}}"),
            "invalid-value",
            "without `:`",
        ),
        (
            spec("credentials: {r: {username: '${{ instance.id }}', password: word}}"),
            "invalid-value",
            "no instance value",
        ),
        (spec("runtimes: {a: {binary: ''}}"), "invalid-value", "not a `binary`"),
        (spec("_merged: a = 1"), "unknown-variable", "`_merged`"),
        (
            spec(&format!(
                "credentials: {{r: {{username: some, password: word}}}}, config: '{cri}.registry.configs.r.auth.auth = \"a\"'"
            )),
            "invalid-value",
            "two logins",
        ),
        (
            spec("config: a = 1") + &format!("files: [{{path: {CONFIG}}}]"),
            "duplicate-path",
            "twice",
        ),
        (
            spec("runtimes: {a: {binary: /b}}") + again,
            "conflicting-keys",
            "two values for `runtimes`",
        ),
    ]);
}
