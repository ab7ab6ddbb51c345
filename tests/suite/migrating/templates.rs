//! `ucc import` of the sources of Terraform's `templatefile`, compared with real Terraform.

use std::fs;
use std::path::Path;

use serde_json::{Map, Value, json};

use crate::support::cloud_init::CloudInit;
use crate::support::terraform::Terraform;
use crate::support::tools::repository;
use crate::support::{Project, Run, corpus};

const KEY: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl";

fn import(template: impl AsRef<[u8]>) -> Run {
    Project::new().file("a.tftpl", template).ucc(["import", "a.tftpl"])
}

/// What `templatefile` gives for each of `samples`. The caller indents the variable `kubeconfig`,
/// as Typhoon's does.
fn rendered(template: &Path, samples: &[Value]) -> Vec<String> {
    let module = Project::new().file("samples.json", json!(samples).to_string()).file(
        "main.tf",
        format!(
            r#"output "texts" {{
              value = [for it in jsondecode(file("samples.json")) :
                templatefile({template:?}, merge(it, {{ kubeconfig = indent(10, try(it.kubeconfig, "")) }}))]
            }}"#
        ),
    );
    let terraform = Terraform::terraform();
    terraform.run(module.path(""), ["apply", "-auto-approve"]).success();
    let output = terraform.run(module.path(""), ["output", "-json", "texts"]).success();
    serde_json::from_str(&output.stdout).unwrap()
}

/// Requires that, for each of `samples`, the imported spec gives the machine that Terraform's text
/// does. Returns each text with the spec's user-data.
#[track_caller]
fn assert_same_machine(template: &Path, samples: &[Value]) -> Vec<(String, Vec<u8>)> {
    let run = Project::new().ucc(["import", "--template=terraform", template.to_str().unwrap()]);
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
    let spec = run.text();
    let declared = serde_yaml::from_str::<Value>(&spec).unwrap()["vars"].take();
    let compare = |(sample, text): (&Value, String)| {
        let values = sample.as_object().unwrap().clone().into_iter();
        let values: Map<_, _> = values.filter(|(name, _)| !declared[name].is_null()).collect();
        let project = Project::spec(&spec).file("values.json", json!(values).to_string());
        let project = project.file("rendered", &text);
        let diff = project.ucc(["diff", "rendered", "spec.yaml", "--values=values.json"]);
        let shown = String::from_utf8_lossy(&diff.stdout);
        assert_eq!(
            diff.status,
            0,
            "{}\n{sample}\n{shown}{}\n{spec}",
            template.display(),
            diff.stderr
        );
        (text, project.build(&["--values=values.json"]).bytes())
    };
    samples.iter().zip(rendered(template, samples)).map(compare).collect()
}

fn with(mut sample: Value, changes: Value) -> Value {
    sample.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    sample
}

#[test]
#[ignore = "needs terraform"]
fn every_construct_gives_the_machine_that_terraform_does() {
    let full = json!({
        "cluster": "Lab", "region": "eu", "name": "node-1", "greeting": "it's $5: a #1 deal",
        "admin_keys": [KEY, format!("{KEY} b")], "gpu": true, "packages": ["git", "nfs-common"],
        "users": [
            {"name": "ann", "uid": 2001, "admin": true, "keys": [KEY, format!("{KEY} ann")]},
            {"name": "bob", "uid": 2002, "admin": false, "keys": []},
        ],
        "hosts": {"db": "10.0.0.2", "api": "10.0.0.1", "Zone": "10.0.0.3"},
        "folder": "/etc/agent", "certificate": "one\n  two\n", "proxy": "http://proxy.example:3128",
        "flags": "-v --name 'a b'", "urlpart": "a%20b", "size": 513, "version": " 1.30\n",
    });
    let empty = json!({
        "admin_keys": [], "gpu": false, "packages": [], "users": [], "hosts": {}, "proxy": null,
        "flags": "", "certificate": "one", "greeting": "1.30",
    });
    let mixed = json!({"cluster": "prod", "packages": ["git"], "proxy": null});
    let samples = [full.clone(), with(full.clone(), empty), with(full, mixed)];
    for name in ["cloud-config", "butane", "script", "archive"] {
        assert_same_machine(&repository(&format!("fixtures/templates/{name}.tftpl")), &samples);
    }
}

#[test]
#[ignore = "needs terraform, cloud-init, corpus"]
fn every_template_of_the_corpus_gives_the_machine_that_terraform_does() {
    let sample = json!({
        "kubernetes_version": "v1.34.3", "kubernetes_minor": "v1.34", "control_plane_ip": "10.0.0.10",
        "cloud_provider": "external", "cluster_dns_service_ip": "10.3.0.10", "etcd_name": "etcd0",
        "kubeconfig": "apiVersion: v1\nkind: Config\nclusters:\n- name: a\n  cluster: {}\n",
        "etcd_domain": "etcd0.example", "etcd_initial_cluster": "a=https://a:2380,b=https://b:2380",
        "ssh_authorized_key": format!("{KEY} ops@example"), "SSH_PUBLIC_KEY": KEY,
        "ignition_endpoint": "http://matchbox.example/ignition", "mac": "52:54:00:a1:9c:ae",
        "install_disk": "/dev/sda", "os_channel": "stable", "os_version": "current",
        "oem_flag": "-o packet", "baseurl_flag": "-b http://mirror.example/flatcar",
        "cluster_name": "lab", "labels": "pool=a,zone=b", "taints": "gpu=true:NoSchedule",
    });
    let empty = json!({"cloud_provider": null, "oem_flag": "", "labels": "", "taints": "a b"});
    let samples = [sample.clone(), with(sample, empty)];
    let files = [corpus::files("butane"), corpus::files("cloud-config")].concat();
    let is_template = |file: &&std::path::PathBuf| {
        let name = file.file_name().unwrap().to_string_lossy();
        // The other files with such an ending are Go's and envsubst's templates.
        ["typhoon-", "flatcar-tf-", "cookpad-", "capo-"].iter().any(|it| name.starts_with(it))
    };
    let templates: Vec<_> = files.iter().filter(is_template).collect();
    assert_eq!(templates.len(), 7);
    for template in templates {
        for (text, built) in assert_same_machine(template, &samples) {
            // `ucc diff` shares its reader with the import, so compare with independent ones too.
            if let Ok(config) = serde_yaml::from_str::<Value>(&text)
                && config["variant"].is_string()
            {
                let seen: Value = serde_json::from_slice(&built).unwrap();
                let units =
                    |config: &Value| config["systemd"]["units"].as_array().cloned().unwrap();
                for unit in units(&config) {
                    assert!(units(&seen).contains(&unit), "{unit}");
                }
            } else {
                let [old, new] =
                    [text.into_bytes(), built].map(|it| CloudInit::newest().consume(it));
                assert_eq!(new.error, None);
                assert_eq!(old.config["fqdn"], new.config["fqdn"]);
                old.files
                    .iter()
                    .for_each(|file| assert_eq!(file.bytes, new.file(&file.path).bytes));
            }
        }
    }
}

#[test]
fn directives_become_when_each_and_blocks() {
    let template = "#cloud-config
write_files:
%{ for name, text in notes ~}
  - path: /etc/notes/${name}
    content: ${text}
%{ endfor ~}
  - path: /etc/agent
    content: |
      home=$${HOME} 100%%{
%{ if port != null ~}
      port=${port}
%{ endif ~}
runcmd:
%{ if gpu ~}
  - install-driver ${version}
%{ endif ~}
";
    insta::assert_snapshot!(import(template).text(), @r"
    # Imported from a.tftpl
    apiVersion: ucc/v1
    stopOnFailure: false

    vars:
      notes:
        type: map
      port:
        type: string
        default: ''
        description: Empty stands for Terraform's null
      gpu:
        type: bool
      version:
        type: string

    files:
    - each: notes
      path: /etc/notes/${{ key }}
      content: ${{ item }}
    - path: /etc/agent
      content: |-
        home=${HOME} 100%{
        ${% if port != '' %}port=${{ port }}
        ${% endif %}

    preKubeadmCommands:
    - when: gpu
      run: install-driver ${{ version | raw }}
    ");
}

#[test]
fn a_loop_over_several_commands_keeps_their_order() {
    let template =
        "#cloud-config\nruncmd:\n%{ for d in disks ~}\n- mkfs ${d}\n- mount ${d}\n%{ endfor ~}\n";
    let shown =
        Project::spec(import(template).text()).ucc(["inspect", "spec.yaml", "--set=disks=a,b"]);
    let shown = shown.text();
    let commands: Vec<_> = shown.lines().filter_map(|line| line.strip_prefix("  | m")).collect();
    assert_eq!(commands, ["kfs a", "ount a", "kfs b", "ount b"]);
}

#[test]
fn what_has_no_translation_is_an_error_with_its_place() {
    let butane = "variant: fcos\nversion: 1.5.0\n";
    let cases = [
        ("#!/bin/sh\necho ${cidrhost(net, 1)}\n", "not-importable", "2:8", "call of `cidrhost`"),
        ("#!/bin/sh\necho ${a / 2}\n", "not-importable", "2:8", "a division"),
        ("#!/bin/sh\necho ${join(\"\", [for a in b : a])}\n", "not-importable", "2:17", "`for`"),
        ("#!/bin/sh\necho ${A:-b}\n", "template-error", "2:9", "no valid Terraform template"),
        ("#!/bin/sh\n%{ if a }\n", "template-error", "2:1", "no valid Terraform template"),
        (
            "#cloud-config\nusers:\n  ${indent(2, yamlencode(u))}\n",
            "not-importable",
            "3:3",
            "YAML of its own",
        ),
        (
            "#cloud-config\nwrite_files:\n- {path: /a, content: b, encoding: ${e}}\n",
            "not-importable",
            "3:36",
            "in this place",
        ),
        (
            "#cloud-config\npackages:\n%{ for p in ps ~}\n- ${p}=1\n%{ endfor ~}\n",
            "not-importable",
            "3:13",
            "more than list",
        ),
        (
            "#cloud-config\nruncmd:\n%{ for a in x }%{ for b in y }- ${a}${b}\n%{ endfor }%{ endfor }",
            "not-importable",
            "3:28",
            "two loops",
        ),
        (
            &format!("{butane}storage:\n  files:\n  - path: /a\n    mode: ${{m}}\n"),
            "invalid-value",
            "6:11",
            "`${m}`",
        ),
        (
            &format!(
                "{butane}storage:\n  filesystems:\n  - {{device: /dev/vdb, format: xfs, path: \"/var/${{d}}\", with_mount_unit: true}}\n"
            ),
            "not-importable",
            "5:49",
            "`with_mount_unit`",
        ),
    ];
    for (template, code, place, words) in cases {
        let error = import(template).refused(code);
        assert!(error.contains(&format!("a.tftpl:{place}\n")) && error.contains(words), "{error}");
    }
}

#[test]
fn only_what_must_be_a_template_is_taken_for_one() {
    let text = "#cloud-config\nruncmd: ['echo ${name} $${HOME}']\n";
    let run = |name: &str, options: &[&str]| {
        Project::new().file(name, text).ucc(["import", name].iter().chain(options))
    };
    for spec in [run("a.tftpl", &[]), run("a.yaml", &["--template=terraform"])] {
        assert!(spec.text().contains("- echo ${{ name | raw }} ${HOME}\n"));
    }
    let unsure = run("a.yaml", &[]);
    assert!(unsure.stderr.contains("pass `--template terraform`"), "{}", unsure.stderr);
    let literal = run("a.tftpl", &["--template=none"]);
    assert_eq!(literal.stderr, "");
    for spec in [unsure, literal] {
        assert!(spec.text().contains("- echo ${name} $${HOME}\n"));
    }
}

#[test]
fn a_template_saved_on_windows_gives_the_same_spec() {
    let template = fs::read_to_string(repository("fixtures/templates/cloud-config.tftpl")).unwrap();
    let saved = format!("\u{feff}{}", template.replace('\n', "\r\n"));
    assert_eq!(import(saved).text(), import(template).text());
}

#[test]
fn an_empty_template_is_refused_as_any_empty_file_is() {
    for blank in [&b""[..], b" \n", b"\xef\xbb\xbf", b"\xff\xfe \0\n\0"] {
        let error = import(blank).refused("not-importable");
        assert!(error.contains("empty") && error.contains("a.tftpl:1:"), "{error}");
        assert!(!error.contains("${ }"), "{error}");
    }
}

#[test]
fn a_template_of_only_empty_directives_is_refused() {
    for template in [
        "%{ if a }%{ endif }",
        "%{ for a in b }\n%{ if a } %{ else }\n%{ endif }%{ endfor }\n",
        "${a ? \"\" : \" \"}",
    ] {
        let error = import(template).refused("not-importable");
        assert!(error.contains("empty") && error.contains("a.tftpl:1:"), "{error}");
    }
    let spec = import("%{ if a }%{ else }#cloud-config\nruncmd: [ls]\n%{ endif }").text();
    assert!(spec.contains("when: not a"), "{spec}");
}

#[test]
fn indentation_and_nesting_are_bounded() {
    let script = |body: &str| import(format!("#!/bin/sh\necho {body}\n"));
    for width in ["70000", "1001", "-2", "1.5", "n"] {
        for call in [format!("indent({width}, a)"), format!("upper(indent({width}, a))")] {
            let error = script(&format!("${{{call}}}")).refused("not-importable");
            assert!(error.contains("from 0 to 1,000"), "{error}");
        }
    }
    let blanks = " ".repeat(70_000);
    script(&format!("a\n%{{ if a }}{blanks}b%{{ endif }}{blanks}c")).bytes();

    let nested = |start: &str, end: &str| format!("${{{}a{}}}", start.repeat(30), end.repeat(30));
    let loops = "%{ for i, a in concat(a, a) }".repeat(30) + "${a}" + &"%{ endfor }".repeat(30);
    for body in [nested("coalesce(", ", b)"), nested("element(", ", 0)"), loops] {
        let error = script(&body).refused("not-importable");
        assert!(error.contains("of this length"), "{error}");
    }
}
