//! What `ucc inspect` prints.

use serde_json::json;

use super::{column, inspect, report};
use crate::common::inputs::{base64, gzip, mime};
use crate::support::Project;

const KEY: &str = "-----BEGIN EC PRIVATE KEY-----\nS3CRETKEY\n-----END EC PRIVATE KEY-----\n";

#[test]
fn the_view_shows_layers_parts_order_and_machine() {
    let config = "#cloud-config\npackages: [jq]\nusers: [default, {name: ops, groups: 'adm, sudo'}]\n\
        write_files:\n- {path: /b, content: \"a \\n\\n\\tb\"}\n- {path: /a, encoding: b64, content: AAE=}\n\
        runcmd: [[echo, 0644, a b]]\n";
    let script = "Content-Disposition: attachment; filename=setup.sh\n\n#!/bin/sh\n";
    insta::assert_snapshot!(inspect(base64(mime([script, &format!("\n{config}")])), &[]).text(), @r#"
    blob: cloud-config, 339 bytes

    Layers
      base64             452 bytes
        multipart/mixed  339 bytes

    Parts
      setup.sh  text/x-shellscript  10 bytes
      part-002  text/cloud-config   199 bytes

    Run order
      1.  script  runcmd
      2.  script  setup.sh

    Machine

    user ops
      group: adm
      group: sudo

    file /a
      mode: 0644
      owner: root:root
      binary: 2 bytes, sha256 b413f47d13ee2fe6c845b2ee141af81de858df4ec549a58b7970bb96645bc8d2

    file /b
      mode: 0644
      owner: root:root
      ! "a "
      |
      | 	b
      \ no final line break

    step pre-1
      allow failure: true
      | echo 420 'a b'

    part setup.sh
      type: text/x-shellscript
      phase: after
      | #!/bin/sh

    setting packages
      | packages:
      | - jq
    "#);
}

#[test]
fn a_template_is_shown_unrendered() {
    let blob = "## template: jinja\n#cloud-config\nhostname: {{ v1.instance_id }}\n\
        runcmd:\n- [echo, {{ 7 * 7 }}, \"{{ ds[\"a\"] }}\"]\n";
    let found = report(blob);
    assert_eq!(found["settings"], json!({"hostname": "{{ v1.instance_id }}"}));
    assert_eq!(found["machine"]["steps"][0]["run"], "echo '{{ 7 * 7 }}' '{{ ds[\"a\"] }}'");

    let structure = "## template: jinja\n#cloud-config\n{% if a %}\nb: 1\n{% endif %}\n";
    assert!(inspect(structure, &[]).text().contains("  | {% if a %}\n"));
}

#[test]
fn an_include_is_listed_and_not_followed() {
    let found = report("#include\nhttps://example.invalid/more\n");
    assert_eq!(column(&found["parts"], "type"), ["text/x-include-url"]);
    assert_eq!(found["losses"], json!([]));
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let awkward = r"\e[2J\x9b\r\u202e\x7f";
    let config = format!(
        "\n#cloud-config\n\"{awkward}\": \"{awkward}\"\nusers: [{{name: \"{awkward}\", gecos: \"{awkward}\"}}]\n\
        runcmd: [\"{awkward}\"]\nwrite_files: [{{path: \"/{awkward}\", content: \"{awkward}\"}}]"
    );
    let named =
        "Content-Type: text/\x1b[2J\nContent-Disposition: a; filename=\"\x1b[2J\"\n\n\x1b[2J";
    for options in [&[][..], &["--json"]] {
        let text = inspect(mime([&config, named]), options).text();
        assert!(text.contains("[2J"));
        assert!(text.chars().all(|c| c == '\n' || (' '..='~').contains(&c)), "{text:?}");
    }
}

#[test]
fn secrets_are_masked_in_every_form_unless_asked_for() {
    let zipped = base64(gzip(KEY));
    let config = json!({
        "password": "S3CRETWORD",
        "chpasswd": {"list": "root:S3CRETROOT\n"},
        "users": [{"name": "ops", "passwd": "S3CRETHASH"}],
        "write_files": [
            {"path": "/a", "content": KEY},
            {"path": "/b", "encoding": "gz+b64", "content": zipped},
            {"path": "/c", "encoding": "gz+b64", "content": zipped, "unknown": 1},
        ],
        "runcmd": ["kubeadm join --token abcdef.0123456789s3cret"],
    });
    let url = format!("data:,{}", KEY.replace(' ', "%20").replace('\n', "%0A"));
    let ignition = json!({"ignition": {"version": "3.3.0"},
        "storage": {"files": [{"path": "/a", "contents": {"source": url}}]}});
    for blob in [format!("#cloud-config\n{config:#}"), ignition.to_string()] {
        for options in [&[][..], &["--json"]] {
            let text = inspect(&blob, options).text();
            assert!(!text.to_uppercase().contains("S3CRET") && !text.contains(&zipped), "{text}");
            assert!(text.contains("<secret>"), "{text}");
        }
        let text = inspect(&blob, &["--show-secrets"]).text();
        assert!(text.contains("S3CRETKEY") && !text.contains("<secret>"), "{text}");
    }
}

#[test]
fn a_spec_is_compiled_with_the_options_of_a_build() {
    let spec = "vars: {level: {}, key: {secret: true}}\n\
        files: [{path: /a, content: \"${{ level }}\\n${{ key }}\\n\"}]\n";
    let project = Project::spec(spec).env("UCC_VAR_key", "hunter2-hunter2");
    let shown = project.ucc(["inspect", "spec.yaml", "--set=level=info", "--os=flatcar"]).text();
    assert!(shown.starts_with("spec.yaml: ignition"), "{shown}");
    assert!(shown.contains("  | info\n  | <secret>\n"), "{shown}");
    project.ucc(["inspect", "spec.yaml"]).refused("missing-value");
}

#[test]
fn a_spec_is_told_from_other_yaml_by_its_keys() {
    let run = inspect("sysctls: {vm.swappiness: 1}\n", &[]);
    assert_eq!(run.stderr, "");
    assert!(run.text().contains("step sysctls"));
    let run = inspect("packages: [jq]\n", &[]);
    assert!(run.stderr.contains("As user-data it lacks `#cloud-config`"), "{}", run.stderr);
    assert!(run.text().contains("step packages"));
    inspect("packages: [jq]\npackage_update: true\n", &[]).refused("not-user-data");
}

#[test]
fn a_user_whose_name_is_not_text_is_still_shown() {
    let found = super::report("#cloud-config\nusers: [{name: 1234}, {name: ops}]\n");
    assert_eq!(found["settings"], serde_json::json!({"users": [{"name": 1234}]}));
}
