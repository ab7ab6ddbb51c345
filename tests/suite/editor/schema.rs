//! The JSON Schema accepts what builds, and refuses the names that the compiler refuses.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use jsonschema::Validator;
use serde_json::Value;

use crate::support::tools::repository;
use crate::support::{Project, corpus, files_below};

static SCHEMA: LazyLock<Validator> =
    LazyLock::new(|| jsonschema::validator_for(&Project::new().ucc(["schema"]).json()).unwrap());

const NODE: &str = "kubernetes: {version: 1.34.3, role: init, endpoint: '10.0.0.1:6443'}\n";

/// What an editor would underline. It reads YAML 1.2, and applies merge keys.
fn faults(spec: &str) -> Vec<String> {
    let mut data: serde_yaml::Value = serde_yaml::from_str(spec).unwrap();
    data.apply_merge().unwrap();
    let data: Value = serde_json::to_value(data).unwrap();
    SCHEMA.iter_errors(&data).map(|fault| format!("{}: {fault}", fault.instance_path())).collect()
}

/// Holds each of `files` that is a spec to the schema, and says how many were. A spec counts if
/// it builds, or lacks only what comes from outside: values, secrets, or room.
fn assert_accepted(files: impl IntoIterator<Item = PathBuf>) -> usize {
    const OUTSIDE: [&str; 4] = ["missing-value", "over-limit", "unreadable-file", "bad-secrets"];
    let mut count = 0;
    for path in files.into_iter().filter(|it| it.extension().is_some_and(|it| it == "yaml")) {
        let Ok(text) = fs::read_to_string(&path) else { continue };
        let is_manifest = text.lines().any(|line| line.starts_with("kind:"));
        if is_manifest || serde_yaml::from_str::<serde_yaml::Value>(&text).is_err() {
            continue;
        }
        let built = ucc::Build::from_file(&path).option("provider", "nocloud").run();
        let errors = built.err().map(|it| it.messages).unwrap_or_default();
        let mut errors = errors.iter().filter(|it| it.severity == ucc::Severity::Error);
        if errors.all(|it| OUTSIDE.contains(&it.code.as_str())) {
            assert_eq!(faults(&text), [""; 0], "{}", path.display());
            count += 1;
        }
    }
    count
}

#[test]
fn every_spec_of_the_repository_is_accepted() {
    let folders = ["fixtures", "examples", "terraform", "benches", "tests/suite", "data"];
    let count = assert_accepted(folders.iter().flat_map(|it| files_below(&repository(it))));
    assert!(count >= 50, "only {count} specs were found");
}

#[test]
#[ignore = "needs corpus"]
fn every_spec_of_the_corpus_is_accepted() {
    let count = assert_accepted(corpus::files("specs"));
    assert!(count >= 10, "only {count} specs were found");
}

#[test]
fn every_spelling_that_builds_is_accepted() {
    let vars = "vars: {m: {default: {path: /a}}, p: {default: {https: 'http://p:1'}}, \
        l: {default: [LABEL=a, /a]}, e: {default: {}}, s: {default: debian-13}}\n";
    let specs = [
        "format: Ignition\nos: FCOS\nprovider: AWS\ncompression: None\napiVersion: UCC/v1".into(),
        "format: cloud-init\nos: ' Debian-13'\nlimit: '16_000'\nminify: Yes\njinja: 'OFF'".into(),
        "os:\nformat:\nlimit:\nhostname:\nproxy:\nfiles:\nvars:\nminify:\ninclude:".into(),
        "files: [~, {path: /a, permissions: 0O644, owner: ~, encoding: B64, content: YQ==}]".into(),
        "files: {path: /a, override: 'no', when: ~, x-note: 1}\npackages: jq".into(),
        "commands: [{run: [echo, 1, null], timeout: 1H 30M, retries: '2'}, true, ~]".into(),
        "commands: {parallel: {run: id}}\nvars: {a: {type: Integer, default: 1, choices: 1}}"
            .into(),
        "include: {snippet: containerd, with: {source: docker, mirrors: ~}}".into(),
        format!("{vars}files: ['${{{{ m }}}}']\nproxy: ${{{{ p }}}}\nsysctls: ${{{{ e }}}}"),
        format!("{vars}os: ${{{{ s }}}}\nmounts: ['${{{{ [l] }}}}']"),
        format!("{vars}include: [{{snippet: containerd, with: '${{{{ e }}}}'}}]"),
        format!(
            "{NODE}kubeletConfiguration: {{kind: KubeletConfiguration, cgroupDriver: Systemd, \
             maxPods: '50', clusterDNS: 10.96.0.10, failSwapOn: ~}}"
        ),
        format!(
            "{NODE}initConfiguration: {{nodeRegistration: {{kubeletExtraArgs: [{{name: v, value: 2, \
             when: true}}], taints: {{key: a, effect: noschedule}}}}}}\n\
             clusterConfiguration: {{apiServer: {{extraArgs: {{v: 2}}}}}}"
        ),
        "catalog: catalog.yaml\nos: golden".into(),
        "include: base.yaml\nos: golden".into(),
    ];
    let project = Project::new()
        .file("catalog.yaml", "items: [{machineParams: [{os: golden, like: debian-13}]}]")
        .file("base.yaml", "catalog: catalog.yaml");
    for spec in specs {
        let built = ucc::Build::from_text(project.path("spec.yaml"), &*spec).run();
        built.unwrap_or_else(|failure| panic!("{spec}\n{failure}"));
        assert_eq!(faults(&spec), [""; 0], "{spec}");
    }
}

#[test]
fn a_name_that_the_compiler_refuses_is_refused() {
    let cases = [
        ("os: @", "ubuntu-24.04", "ubunto-24.04"),
        ("os: @\ninclude: [{snippet: containerd}]", "ubuntu-24.04", "ubuntu-24x04"),
        ("provider: @", "Hetzner", "hetzer"),
        ("format: @", "Ignition", "Ignitio"),
        ("include: [{snippet: @}]", "containerd", "contanerd"),
        ("include: {snippet: @}", "containerd", "Containerd"),
        ("include: [{snippet: containerd, with: {@: {}}}]", "mirrors", "mirors"),
        ("include: [{snippet: containerd, with: {source: @}}]", "docker", "doker"),
        ("include: [{snippet: kube-vip, with: {address: 10.0.0.1, port: @}}]", "6443", "https"),
        ("initConfiguration: {@: {name: a}}", "nodeRegistration", "nodeRegistraton"),
        ("initConfiguration: {nodeRegistration: {imagePullPolicy: @}}", "Never", "Sometimes"),
        ("clusterConfiguration: {etcd: {local: {@: /data}}}", "dataDir", "datadir"),
        ("kubeletConfiguration: {@: 50}", "maxPods", "maxPod"),
        ("kubeletConfiguration: {maxPods: @}", "50", "many"),
        ("files: {path: /a, @: root}", "owner", "ownr"),
        ("proxy: @", "{https: 'http://p:1'}", "http://p:1"),
        ("minify: @", "on", "maybe"),
    ];
    for (form, right, wrong) in cases {
        let spec = |word| format!("{NODE}{}", form.replace('@', word));
        let build = |word| ucc::Build::from_text("spec.yaml", spec(word)).run();
        build(right).unwrap_or_else(|failure| panic!("{}\n{failure}", spec(right)));
        assert_eq!(faults(&spec(right)), [""; 0], "{}", spec(right));
        assert!(build(wrong).is_err() && !faults(&spec(wrong)).is_empty(), "{}", spec(wrong));
    }
    assert_eq!(faults("joinConfiguration: {nodeRegistration: {name: a}}"), [""; 0]);
    assert_eq!(faults("joinConfiguration: {nodeRegistraton: {name: a}}").len(), 1);
}
