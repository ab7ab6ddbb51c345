//! Secrets that the node fetches, from stores that live inside the closed guest.

use std::fs;

use super::{LOG, System, container, trace};
use crate::support::{Booted, Guest, Project, sha256};

const HOSTS: &str = "ssm.eu-west-3.amazonaws.com secretsmanager.eu-west-3.amazonaws.com \
    s3.eu-west-3.amazonaws.com secretmanager.googleapis.com storage.googleapis.com prod.vault.azure.net";

/// The stores start after the run has begun, so each boot also tests the wait for an identity.
const SERVICE: &str = r#"
ip address add 169.254.169.254/32 dev lo scope host
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout /srv/tls.key -out /srv/tls.crt \
    -subj /CN=stores -addext "subjectAltName=DNS:${hosts// /,DNS:}"
cat /srv/tls.crt >>/etc/ssl/certs/ca-certificates.crt
[ -e /srv/only-by-proxy ] || echo 127.0.0.2 $hosts >>/etc/hosts
[ ! -e /srv/vault ] || vault server -dev -dev-root-token-id=root -dev-no-store-token &>/dev/null &
exec /opt/shared/bin/python -B /srv/stores.py"#;

const VAULT: &str = r#"VAULT_ADDR=http://127.0.0.1:8200 VAULT_TOKEN=$(sed s/node/root/ /srv/identity) exec /opt/shared/bin/vault "$@""#;

/// Each store's name, the address of a text, and that of a binary value if it can hold one.
const STORES: [(&str, &str, Option<&str>); 7] = [
    ("aws-ssm", "aws-ssm:/prod/text", None),
    ("aws-secretsmanager", "aws-secretsmanager:prod/text", Some("aws-secretsmanager:prod/binary")),
    ("s3", "s3://bucket/text", Some("s3://bucket/a b/binary")),
    (
        "gcp-secret",
        "gcp-secret:projects/p/secrets/text",
        Some("gcp-secret:projects/p/secrets/binary"),
    ),
    ("gs", "gs://bucket/text", Some("gs://bucket/a b+é/binary")),
    ("azure-keyvault", "azure-keyvault:prod/text", None),
    ("command", "command:vault kv get -field=text secret/app", None),
];

const MISSING: &str = "aws-ssm:/prod/missing";

fn with_stores(guest: Guest) -> Guest {
    guest
        .share("stores")
        .file("/srv/stores.py", include_str!("stores.py"))
        .file("/srv/identity", "node")
        .program("/usr/bin/vault", VAULT)
        .service("stores", &format!("hosts='{HOSTS}'{SERVICE}"))
}

/// How each value of the store `name` starts.
fn marker(name: &str) -> String {
    sha256(name)[..32].to_owned()
}

fn text(name: &str) -> String {
    marker(name) + "\n \"q\" \\n\\u0041 é € 😀 $(x) %s\t/ &<\n\n"
}

/// The files of the guest that hold `needle`, with `/run` and the journal.
fn files_with(node: &Booted, needle: &str) -> Vec<String> {
    let disk = node.path("/var/log/harness").ancestors().nth(3).unwrap().to_owned();
    let mut search = std::process::Command::new("grep");
    let found = crate::support::Verdict::of(search.args(["-rlFe", needle, "."]).current_dir(disk));
    assert!(!node.console().contains(needle) && !node.report("journal").is_empty());
    let mut paths = Vec::from_iter(found.stdout.lines().map(|path| path[1..].to_owned()));
    paths.sort();
    paths
}

/// The programs that the store's script starts. The test wraps each, to log its arguments.
const WATCHED: &str = "awk base64 bash cat curl cut head install od paste sed sha256sum tail tr";

fn each_store_gives_its_secrets_to_a_file_and_a_step(system: System) {
    let (mut files, mut steps, mut failures) = (String::new(), String::new(), Vec::new());
    for (name, text, binary) in STORES {
        files += &format!("- {{path: /etc/secrets/{name}, contentFrom: {{store: '{text}'}}}}\n");
        if let Some(binary) = binary {
            let access = "owner: ops, permissions: '0400'";
            files += &format!(
                "- {{path: /etc/secrets/{name}.bin, {access}, contentFrom: {{store: '{binary}'}}}}\n"
            );
        }
        let run = r#"copy=$SECRET; note $(printf %s "$SECRET" | sha256sum)"#;
        steps += &format!("- {{env: {{SECRET: {{store: '{text}'}}}}, run: '{run}'}}\n");
        failures.extend([("stranger", text.to_owned()), ("node", text.replace("text", "missing"))]);
    }
    failures.extend(["forged", "none"].map(|who| (who, STORES[0].1.to_owned())));
    failures.push(("node", STORES[2].2.unwrap().to_owned()));
    for (who, address) in &failures {
        steps += &format!("- echo {who} >/srv/identity; export UCC_STORE_WAIT=0\n");
        steps += &format!(
            "- {{env: {{A: {{store: '{address}'}}}}, run: note ran, allowFailure: true}}\n"
        );
    }
    let spec = format!(
        "secretsInUserData: deny
users: [{{name: ops}}]
bootCommands:
- mkdir -p /usr/local/sbin; for name in {WATCHED}; do ln -sf /srv/watch /usr/local/sbin/$name; done
files:
{files}- {{path: /etc/appended, content: first}}
- {{path: /etc/appended, append: true, contentFrom: {{store: 'aws-ssm:/prod/text'}}}}
preKubeadmCommands:
{steps}- note \"later [$SECRET$copy]\"
- {{name: last, env: {{A: {{store: '{MISSING}'}}}}, run: note ran}}
"
    );
    let watch = "#!/bin/sh\nprintf '%s\\n' \"$*\" >>/var/log/arguments\nPATH=/usr/bin:/bin; name=$(command -v \"${0##*/}\")\nPATH=/usr/local/sbin:$PATH:/usr/sbin exec $name \"$@\"\n";
    let guest = with_stores(system.guest()).file("/srv/vault", "").program("/srv/watch", "");
    let node = system.boot(guest.file("/srv/watch", watch), &spec);

    // A failed run keeps its saved variables, which makes the search below stricter.
    assert_eq!(node.status(), "failed last 1");
    let mut noted = Vec::from(STORES.map(|(name, ..)| format!("{} -", sha256(text(name)))));
    noted.push("later []".into());
    assert_eq!(trace(&node), noted);
    assert_eq!(node.text("/etc/appended"), format!("first{}", text("aws-ssm")));
    assert_eq!(node.stat("/etc/appended"), "0600 root:root");
    for (name, _, binary) in STORES {
        let path = format!("/etc/secrets/{name}");
        assert_eq!((node.text(&path), node.stat(&path)), (text(name), "0600 root:root".into()));
        let mut expected = Vec::from_iter((name == "aws-ssm").then(|| "/etc/appended".to_owned()));
        expected.push(path.clone());
        if binary.is_some() {
            let path = path + ".bin";
            assert_eq!(
                node.read(&path).unwrap(),
                Vec::from_iter(marker(name).bytes().chain(0..=255))
            );
            assert_eq!(node.stat(&path), "0400 ops:root");
            expected.push(path);
        }
        assert_eq!(files_with(&node, &marker(name)), expected);
    }
    assert!(node.text("/var/log/arguments").contains("https://ssm.eu-west-3.amazonaws.com/"));
    for credential in [&marker("bearer"), "Signature="] {
        assert!(
            files_with(&node, credential)
                .iter()
                .all(|path| !path.starts_with("/var/log/") || path.contains("cloud-init"))
        );
    }

    let log = node.text(LOG);
    let reasons = Vec::from_iter(
        log.lines().filter(|it| it.starts_with("cannot get ") || it.contains("NUL")),
    );
    let expected = [
        "not authorized to perform: ssm:GetParameter",
        "ParameterNotFound",
        "not authorized to perform: secretsmanager:GetSecretValue",
        "ResourceNotFoundException",
        "AccessDenied",
        "NoSuchKey",
        "Permission denied",
        "Secret [missing] not found",
        "Permission denied",
        "No such object",
        "Permission denied",
        "SecretNotFound",
        "permission denied",
        "not present in secret",
        "SignatureDoesNotMatch",
        "the instance has no role",
        "holds a NUL",
        "ParameterNotFound",
    ];
    assert_eq!(reasons.len(), expected.len(), "{log}");
    // The step `last` fails too.
    let addresses = Vec::from_iter(failures.iter().map(|it| it.1.as_str()).chain([MISSING]));
    assert_eq!(addresses.len(), expected.len());
    for ((line, reason), address) in reasons.iter().zip(expected).zip(addresses) {
        assert!(line.contains(reason) && line.contains(address), "no `{reason}` in: {line}");
    }
}

on_every_system!("needs container, stores": each_store_gives_its_secrets_to_a_file_and_a_step);

#[test]
#[ignore = "needs container, stores"]
fn a_token_can_be_put_into_each_store_through_a_proxy() {
    let mut spec = "proxy: {https: 'http://127.0.0.1:3128'}\npreKubeadmCommands:\n".to_owned();
    for (name, text, _) in &STORES[..6] {
        let address = text.replace("text", "token");
        spec += &format!("- echo new-{name} | bash /etc/ucc/store put {address}\n");
        spec += &format!("- {{env: {{A: {{store: '{address}'}}}}, run: 'note \"[$A]\"'}}\n");
    }
    let guest = with_stores(container()).file("/srv/only-by-proxy", "");
    let node = guest.boot("shell", super::build("shell", &spec));
    node.assert_success();
    assert_eq!(
        trace(&node),
        Vec::from_iter(STORES[..6].iter().map(|it| format!("[new-{}]", it.0)))
    );
    let asked = node.text("/var/log/proxy");
    assert!(HOSTS.split(' ').all(|host| asked.contains(&format!("CONNECT {host}:443"))), "{asked}");
}

#[test]
#[ignore = "needs container, stores"]
fn a_payload_comes_from_a_bucket() {
    for (format, url) in [("cloud-config", "s3://bucket/payload"), ("shell", "gs://bucket/payload")]
    {
        let project = Project::spec(
            "secretsInUserData: deny\nvars: {password: {secret: true, default: correct-horse}}\n\
             proxy: {https: 'http://127.0.0.1:3128'}\npreKubeadmCommands: ['note ${{ password }}']",
        );
        let target = ["--os", "debian-13", "--provider", "nocloud", "--format", format];
        let stub =
            project.build(&[&target[..], &["--offload", "payload", "--offload-url", url]].concat());
        let stub = stub.text();
        assert!(!stub.contains("correct-horse"));
        let guest = with_stores(container()).file("/srv/only-by-proxy", "");
        let payload = fs::read(project.path("payload")).unwrap();
        let node = guest.file("/srv/upload/payload", payload).boot(format, stub);
        node.assert_success();
        assert_eq!(trace(&node), ["correct-horse"]);
    }
}

const CLUSTER: &str = "
secretsInUserData: deny
include: [{snippet: token-refresh}]
kubernetes: {version: 1.34.3, endpoint: '192.0.2.10:6443', secrets: secrets, store: 'aws-ssm:/prod'}
";

/// Boots `role` of a cluster whose secrets are in the store, after `change` has edited the project.
fn boot_role(
    role: &str,
    format: &str,
    rest: &str,
    change: impl FnOnce(&Project),
) -> (Project, Booted) {
    let project = Project::spec(format!("{CLUSTER}{rest}"));
    project.ucc(["secrets", "secrets"]).bytes();
    let options =
        ["--os", "debian-13", "--provider", "nocloud", "--format", format, "--role", role];
    let built = project.build(&options).bytes();
    change(&project);
    let kubeadm = r#"note kubeadm "$1" "$3"; [ "$1" != token ] || echo zzzzzz.0123456789abcdef"#;
    let guest = with_stores(container()).program("/usr/bin/kubeadm", kubeadm);
    let guest = guest.folder("/srv/upload/prod", project.path("secrets"));
    let probe = "bash /etc/ucc/store get aws-ssm:/prod/token cat; systemctl is-active ucc-token-refresh.timer";
    let node = guest.probe(probe).boot(format, built);
    (project, node)
}

#[test]
#[ignore = "needs container, stores"]
fn a_replaced_first_node_fetches_its_keys_joins_and_stores_a_new_token() {
    let server = "preKubeadmCommands:
  - systemctl stop endpoint
  - openssl req -x509 -newkey ed25519 -noenc -keyout /root/key -out /root/crt -subj /CN=api
      -addext subjectAltName=IP:192.0.2.10 -CA /etc/kubernetes/pki/ca.crt -CAkey /etc/kubernetes/pki/ca.key
  - systemd-run openssl s_server -www -port 6443 -key /root/key -cert /root/crt
  - waitFor: {tcp: '192.0.2.10:6443'}
";
    let (project, node) = boot_role("init", "cloud-config", server, |_| ());
    assert_eq!(node.status(), "success");
    assert_eq!(trace(&node), ["kubeadm join /etc/kubeadm-join.yml", "kubeadm token --kubeconfig"]);
    assert_eq!(node.report("probe"), "zzzzzz.0123456789abcdefactive\n");
    let read = |name: &str| fs::read_to_string(project.path(&format!("secrets/{name}"))).unwrap();
    for name in ["ca.key", "sa.key", "etcd/ca.key", "front-proxy-ca.key"] {
        let (path, key) = (format!("/etc/kubernetes/pki/{name}"), read(&format!("pki/{name}")));
        assert_eq!((node.text(&path), node.stat(&path)), (key.clone(), "0600 root:root".into()));
        assert_eq!(files_with(&node, key.lines().nth(1).unwrap()), [path]);
    }
    assert_eq!(
        files_with(&node, read("token").trim()),
        ["/etc/kubeadm-join.yml", "/etc/kubeadm.yml"]
    );
}

#[test]
#[ignore = "needs container, stores"]
fn a_key_of_another_cluster_fails_before_kubeadm() {
    let (_, node) = boot_role("control-plane", "ignition", "", |project| {
        project.ucc(["secrets", "other"]).bytes();
        fs::copy(project.path("other/pki/ca.key"), project.path("secrets/pki/ca.key")).unwrap();
    });
    assert_eq!((node.status(), trace(&node)), ("failed cluster-secrets 1".into(), vec![]));
    assert!(
        node.text(LOG)
            .contains("/etc/kubernetes/pki/ca.key is not the key of /etc/kubernetes/pki/ca.crt")
    );
}

#[test]
#[ignore = "needs container"]
fn a_variable_reaches_its_own_step_alone() {
    let spec = r#"
preKubeadmCommands:
- export KEPT=before
- env: {A: "it's \"a\" $(b)\nc\n", EMPTY: "", HOST: "${{ instance.hostname }}", KEPT: own}
  run: note "$(printf %q "$A")" "${EMPTY-unset}" $HOST $(printenv KEPT)
  timeout: 1m
- env: {A: outer, B: {store: "command:echo $KEPT"}}
  parallel: [{env: {A: inner}, run: note $A $B}]
- {name: beside, background: true, env: {A: beside}, run: note $A}
- waitFor: {step: beside}
- {env: {A: again}, retries: 1, run: 'first try && exit 1; note $A'}
- note "[$A$B]" $KEPT
"#;
    let node = container().boot("ignition", super::build("ignition", spec));
    node.assert_success();
    let first = r#"$'it\'s "a" $(b)\nc\n'  guest own"#;
    assert_eq!(trace(&node), [first, "inner before", "beside", "again", "[] before"]);
}
