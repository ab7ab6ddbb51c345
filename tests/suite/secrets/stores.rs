//! What a spec with secret stores builds, and what it refuses. `boot::stores` has the boots.

use std::fs;

use crate::common::FORMATS;
use crate::kubernetes::{self, HASH};
use crate::support::Project;

const CLUSTER: &str = "
os: debian-13
secretsInUserData: deny
include: [{snippet: token-refresh}]
kubernetes: {version: 1.34.3, endpoint: api.example, secrets: secrets, store: 'aws-ssm:/prod'}
";

fn with_secrets(spec: &str) -> Project {
    kubernetes::with_secrets(Project::spec(spec))
}

#[test]
fn with_a_store_each_role_builds_from_the_certificate_alone() {
    let folder = with_secrets("");
    let certificate = fs::read_to_string(folder.path("secrets/pki/ca.crt")).unwrap();
    let by_key = CLUSTER.replace("secrets: secrets", &format!("caCert: {certificate:?}"));
    for spec in [CLUSTER, &by_key] {
        let project = Project::spec(spec).file("secrets/pki/ca.crt", &certificate);
        for (role, format) in ["init", "control-plane", "worker"].into_iter().zip(FORMATS) {
            let options = ["--role", role, "--format", format, "--allow", "stock-image"];
            let built = project.build(&options).bytes();
            let view = Project::new().file("data", built).ucc(["inspect", "data", "--json"]).text();
            assert!(view.contains("get aws-ssm:/prod/token"), "{role}");
            assert_eq!(view.contains("aws-ssm:/prod/pki/ca.key"), role != "worker");
            assert_eq!(view.contains("put_aws-ssm"), role != "worker");
            assert_eq!(view.contains("the cluster exists: joining it"), role == "init");
            assert!(!view.contains("aws-ssm:/prod/pki/ca.crt"));
        }
    }
}

#[test]
fn deny_points_at_where_each_secret_comes_from() {
    let cases = [
        (
            "vars: {password: {secret: true, default: hunter2-long}}\nfiles: [{path: /a, content: '${{ password | b64encode }}'}]",
            "spec.yaml:2:",
        ),
        (
            "vars: {key: {secret: true, default: hunter2-long}}\npreKubeadmCommands: [{run: a, env: {A: '${{ key }}'}}]",
            "spec.yaml:2:",
        ),
        (
            "kubernetes: {version: 1.34.3, endpoint: api, role: init, secrets: secrets}",
            "spec.yaml:2:67",
        ),
        (
            "kubernetes: {version: 1.34.3, role: init, token: abcdef.0123456789abcdef}",
            "spec.yaml:2:50",
        ),
        ("proxy: {http: 'http://me:hunter2-long@proxy:3128'}", "spec.yaml:2:15"),
    ];
    for (spec, place) in cases {
        let error = with_secrets(&format!("secretsInUserData: deny\n{spec}")).build(&[]);
        let error = error.refused("secret-in-user-data");
        assert!(error.contains(place) && !error.contains("hunter2"), "{error}");
        with_secrets(&format!("secretsInUserData: allow\n{spec}")).build(&[]).bytes();
    }
}

#[test]
fn deny_lets_a_secret_into_a_payload_only_if_that_needs_an_identity() {
    let project = Project::spec(
        "secretsInUserData: deny\nvars: {password: {secret: true, default: hunter2-long}}\nfiles: [{path: /a, content: '${{ password }}'}]",
    );
    let build = |url| {
        project.build(&["--format", "ignition", "--offload", "payload", "--offload-url", url])
    };
    build("https://example.com/payload").refused("secret-in-user-data");
    let stub = build("s3://bucket/payload").json();
    assert_eq!(stub["ignition"]["config"]["replace"]["source"], "s3://bucket/payload");
    assert_eq!(build("aws-ssm:/payload").status, 2);
}

#[test]
fn a_wrong_use_of_a_store_is_refused() {
    let cases = [
        ("files: [{path: /a, contentFrom: {store: 'aws-sm:/a'}}]", "invalid-value"),
        ("files: [{path: /a, contentFrom: {store: 'aws-ssm:/a\"b'}}]", "invalid-value"),
        ("files: [{path: /a, contentFrom: {store: 's3://bucket'}}]", "invalid-value"),
        ("files: [{path: /a, content: b, contentFrom: {store: 'aws-ssm:/a'}}]", "conflicting-keys"),
        (
            "files: [{path: /a, encoding: b64, contentFrom: {store: 'aws-ssm:/a'}}]",
            "conflicting-keys",
        ),
        (
            "files: [{path: /a, contentFrom: {file: spec.yaml, store: 'aws-ssm:/a'}}]",
            "conflicting-keys",
        ),
        (
            "files: [{path: /a, contentFrom: {url: 'https://a/b', store: 'aws-ssm:/a'}}]",
            "conflicting-keys",
        ),
        ("units: [{name: a.service, contentFrom: {store: 'aws-ssm:/a'}}]", "conflicting-keys"),
        (
            "files: [{path: /etc/ucc/store}, {path: /a, contentFrom: {store: 'aws-ssm:/a'}}]",
            "path-conflict",
        ),
        (
            "vars: {a: {default: 'b; c'}}\nfiles: [{path: /a, contentFrom: {store: 'command:get ${{ a }}'}}]",
            "unquoted-value",
        ),
        ("preKubeadmCommands: [{run: a, env: {1A: b}}]", "invalid-value"),
        ("preKubeadmCommands: [{run: a, env: {UID: b}}]", "invalid-value"),
        ("preKubeadmCommands: [{run: a, env: {A: {stor: b}}}]", "unknown-key"),
        ("preKubeadmCommands: [{reboot: true, env: {A: b}}]", "conflicting-keys"),
        (
            "jinja: true\npreKubeadmCommands: [{run: a, env: {A: \"{{ ds['a'] }}\"}}]",
            "invalid-value",
        ),
        (
            "include: [{snippet: token-refresh}]\nkubernetes: {version: 1.34.3, role: init}",
            "invalid-value",
        ),
    ];
    for (spec, code) in cases {
        Project::spec(spec).build(&[]).refused(code);
    }
}

#[test]
fn a_store_and_variables_survive_an_import() {
    let spec = r#"
os: debian-13
files: [{path: /a, contentFrom: {store: "gs://bucket/a b"}}]
preKubeadmCommands:
  - {run: echo "$A$B", env: {A: "it's\nEND\n", B: {store: "aws-ssm:/b"}, C: ""}, timeout: 5s}
  - {name: both, parallel: [{name: a, run: echo "$A", env: {A: "a\nb"}}], env: {B: c}}
"#;
    for format in FORMATS {
        let built = Project::spec(spec).build(&["--format", format]).bytes();
        let project = Project::new().file("data", built);
        let imported = project.ucc(["import", "data"]).text();
        assert!(imported.contains("store: aws-ssm:/b"), "{imported}");
        let project = project.file("spec.yaml", imported);
        let again = project.build(&["--format", format, "--os", "debian-13"]).bytes();
        project.file("again", again).ucc(["diff", "data", "again"]).bytes();
    }
}

#[test]
fn a_first_node_whose_ca_is_known_looks_for_its_cluster() {
    let folder = with_secrets("");
    let certificate = fs::read_to_string(folder.path("secrets/pki/ca.crt")).unwrap();
    let own_file =
        "files: [{path: /etc/kubernetes/pki/ca.crt, contentFrom: {store: 'aws-ssm:/ca'}}]";
    let fetching = "preKubeadmCommands: [fetch-pki /etc/kubernetes/pki]";
    let known = format!(", caCert: {certificate:?}");
    let with_token = format!("{known}, token: abcdef.0123456789abcdef");
    let (joins, fails) =
        (Some("joining it"), Some("replace this node with the role control-plane"));
    for (keys, rest, expected) in [
        (&*with_token, "", joins),
        (&known, "", fails),
        ("", own_file, fails),
        ("", fetching, fails),
        ("", "", None),
    ] {
        let spec =
            format!("kubernetes: {{version: 1.34.3, role: init, endpoint: api{keys}}}\n{rest}");
        let built = Project::spec(spec).build(&["--format", "shell"]).text();
        assert_eq!(
            built.lines().find_map(|it| it.strip_prefix("echo the cluster exists: ")),
            expected
        );
    }
}

#[test]
fn a_new_token_changes_nothing_else() {
    let project = with_secrets("kubernetes: {version: 1.34.3, endpoint: api, secrets: secrets}");
    let read = || {
        ["token", "pki/ca.key"]
            .map(|name| fs::read_to_string(project.path("secrets").join(name)).unwrap())
    };
    let [token, key] = read();
    let run = project.ucc(["secrets", "secrets", "--new-token"]);
    let [new_token, same_key] = read();
    assert!(new_token != token && same_key == key && !run.stderr.contains(new_token.trim()));
    assert!(project.build(&[]).text().contains(new_token.trim()));
    project.ucc(["secrets", "elsewhere", "--new-token"]).refused("bad-secrets");
    assert!(!project.path("elsewhere").exists());
}

#[test]
fn a_diff_hides_what_has_moved_into_a_store() {
    let deployed =
        "files: [{path: /a, content: first-horse}]\npreKubeadmCommands: [login second-horse]";
    let project = Project::spec(
        "files: [{path: /a, contentFrom: {store: 'aws-ssm:/a'}}]
preKubeadmCommands: [{run: login $B, env: {B: {store: 'aws-ssm:/b'}}}]",
    );
    let project = project.file("deployed", Project::spec(deployed).build(&[]).bytes());
    for sides in [["deployed", "spec.yaml"], ["spec.yaml", "deployed"]] {
        let shown = super::printed(project.ucc(["diff", sides[0], sides[1]]));
        assert!(shown.contains("B from aws-ssm:/b") && !shown.contains("horse"), "{shown}");
    }
}

#[test]
fn a_token_that_nothing_fills_in_draws_a_warning() {
    let build = |step: &str| {
        let keys =
            format!("version: 1.34.3, endpoint: api, token: '${{TOKEN}}', caCertHash: '{HASH}'");
        Project::spec(format!("kubernetes: {{{keys}}}\npreKubeadmCommands: ['{step}']")).build(&[])
    };
    let run = build("export TOKEN=$(fetch-token)");
    assert_eq!(run.codes(), ["leftover-placeholder"]);
    assert!(run.stderr.contains("`kubernetes.store`"));
    assert_eq!(build(r#"sed -i "s/..TOKEN./$(fetch-token)/" /etc/kubeadm.yml"#).codes(), [""; 0]);
}
