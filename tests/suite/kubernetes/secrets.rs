//! `ucc secrets`, and builds that read its folder.

use std::fs;

use super::{Built, TOKEN, node, with_secrets};
use crate::common::inputs::{base64, utf16};
use crate::common::run_script;
use crate::support::{Project, sha256};

const PKI: [&str; 8] = [
    "ca.crt",
    "ca.key",
    "front-proxy-ca.crt",
    "front-proxy-ca.key",
    "etcd/ca.crt",
    "etcd/ca.key",
    "sa.pub",
    "sa.key",
];
const SPEC: &str = "kubernetes: {version: 1.34.3, endpoint: api, secrets: secrets}\n";

fn read(project: &Project, name: &str) -> String {
    fs::read_to_string(project.path(&format!("secrets/{name}"))).unwrap()
}

#[cfg(unix)]
#[test]
fn the_folder_is_private_and_never_overwritten() {
    use std::os::unix::fs::PermissionsExt;

    let project = with_secrets(Project::new());
    let names = PKI.map(|name| format!("pki/{name}"));
    for name in names.iter().map(String::as_str).chain(["token", "certificate-key"]) {
        let file = project.path(&format!("secrets/{name}")).metadata().unwrap();
        assert_eq!(file.permissions().mode() & 0o777, 0o600, "{name}");
    }
    let before = read(&project, "pki/ca.key");
    project.ucc(["secrets", "secrets"]).refused("bad-secrets");
    project.ucc(["secrets", "secrets/token"]).refused("bad-secrets");
    assert_eq!(read(&project, "pki/ca.key"), before);
    assert_ne!(read(&with_secrets(Project::new()), "token"), read(&project, "token"));
}

#[test]
fn key_types_are_as_documented() {
    let cases: [(&[&str], _); 3] = [
        (&[], ["EC", "EC", "EC", "RSA"]),
        (&["--key-type", "rsa"], ["RSA"; 4]),
        (&["--key-type", "ecdsa"], ["EC"; 4]),
    ];
    for (options, expected) in cases {
        let project = Project::spec(SPEC);
        project.ucc(["secrets", "secrets"].iter().chain(options)).bytes();
        let kinds = ["ca", "front-proxy-ca", "etcd/ca", "sa"].map(|name| {
            read(&project, &format!("pki/{name}.key")).split(' ').nth(1).unwrap().to_owned()
        });
        assert_eq!(kinds, expected);
        Built::of(&project, &["--role", "init"]);
    }
}

#[test]
fn control_planes_carry_the_pki_and_a_worker_only_the_hash() {
    let project = with_secrets(Project::spec(SPEC));
    for role in ["init", "control-plane"] {
        let built = Built::of(&project, &["--role", role]);
        for name in PKI {
            let mode = if name.ends_with(".key") { 0o600 } else { 0o644 };
            let expected = (mode, read(&project, &format!("pki/{name}")));
            assert_eq!(built.files[&format!("/etc/kubernetes/pki/{name}")], expected);
        }
    }
    // Whoever builds workers needs no key.
    for name in &PKI[1..] {
        fs::remove_file(project.path(&format!("secrets/pki/{name}"))).unwrap();
    }
    let built = Built::of(&project, &[]);
    assert!(built.files.values().all(|(_, text)| !text.contains("BEGIN")));
    assert!(built.config().contains(read(&project, "token").trim()));
    assert_eq!(built.step_names(), ["wait-for-endpoint", "kubeadm"]);
}

#[test]
#[ignore = "needs openssl"]
fn the_hash_is_the_one_that_openssl_computes() {
    let project = with_secrets(Project::spec(SPEC));
    let script = "openssl x509 -pubkey -noout -in secrets/pki/ca.crt | openssl pkey -pubin -outform der >key";
    run_script(&project, script);
    let hash = format!("sha256:{}", sha256(fs::read(project.path("key")).unwrap()));
    assert!(Built::of(&project, &[]).config().contains(&hash));

    let pem = read(&project, "pki/ca.crt");
    for text in [pem.replace('\n', " "), base64(&pem)] {
        let spec =
            format!("kubernetes: {{version: 1.34, endpoint: a, token: {TOKEN}, caCert: '{text}'}}");
        assert!(Built::spec(&spec).config().contains(&hash));
    }
}

#[test]
fn a_folder_saved_another_way_gives_the_same_bytes() {
    let project = with_secrets(Project::spec(SPEC));
    let clean = project.build(&["--role", "init"]).bytes();
    let names: Vec<_> =
        PKI.iter().map(|name| format!("pki/{name}")).chain(["token".into()]).collect();
    let texts: Vec<_> = names.iter().map(|name| read(&project, name)).collect();
    let ways: [fn(&str) -> Vec<u8>; 4] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| text.trim_end().into(),
        |text| format!("\n{}\n", text.replace('\n', "  \n ")).into(),
        |text| utf16(text, u16::to_le_bytes),
    ];
    for way in ways {
        for (name, text) in names.iter().zip(&texts) {
            fs::write(project.path(&format!("secrets/{name}")), way(text)).unwrap();
        }
        assert_eq!(project.build(&["--role", "init"]).bytes(), clean);
    }
}

#[test]
fn a_golden_file_survives_a_new_folder() {
    let project = Project::spec(SPEC.replace('}', ", role: init}"));
    for round in 0..6 {
        project.ucc(["secrets", "secrets"]).bytes();
        let update = (round == 0).then_some("--update");
        project.ucc(["test", "spec.yaml"].into_iter().chain(update)).bytes();
        fs::remove_dir_all(project.path("secrets")).unwrap();
    }
}

#[test]
fn a_damaged_folder_is_refused() {
    let other = with_secrets(Project::new());
    let cases = [
        ("pki/ca.key", read(&other, "pki/ca.key"), "is not the key of"),
        ("pki/sa.pub", read(&other, "pki/sa.pub"), "is not the key of"),
        ("pki/etcd/ca.crt", read(&other, "pki/ca.crt")[..200].to_owned(), "is not whole"),
        ("pki/ca.crt", read(&other, "pki/ca.key"), "is not a certificate"),
        ("token", String::new(), "does not hold a bootstrap token"),
    ];
    for (name, text, message) in cases {
        let project = with_secrets(Project::spec(SPEC)).file(&format!("secrets/{name}"), text);
        let stderr = project.build(&["--role", "init"]).refused("bad-secrets");
        assert!(stderr.contains(message), "{stderr}");
    }
    assert!(
        Project::spec(SPEC)
            .file("secrets/a", "")
            .build(&[])
            .refused("bad-secrets")
            .contains("is missing")
    );
}

#[test]
fn a_fresh_token_replaces_the_folders_but_another_hash_is_a_conflict() {
    let fresh = with_secrets(Project::spec(SPEC.replace('}', &format!(", token: {TOKEN}}}"))));
    assert!(Built::of(&fresh, &[]).config().contains(TOKEN));
    let other = with_secrets(Project::spec(node("worker", "1.34", "  secrets: secrets\n")));
    other.build(&[]).refused("kubeadm-conflict");
}

#[test]
fn a_spec_cannot_name_a_folder_outside_its_root() {
    let project = with_secrets(
        Project::new().file("inner/spec.yaml", SPEC.replace(": secrets", ": ../secrets")),
    );
    project.ucc(["build", "inner/spec.yaml"]).refused("outside-root");
    project.ucc(["build", "inner/spec.yaml", "--secrets", "secrets"]).bytes();
}
