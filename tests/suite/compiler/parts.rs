//! The extra parts that ucc refuses. `consumers::parts` gives the accepted ones to cloud-init.

use serde_json::{Value, json};

use crate::support::{CloudInit, Project, Run};

/// Builds a spec with one step, the keys in `head`, and parts that are each a type, a phase and a text.
fn build(head: &str, parts: &[(&str, &str, &str)]) -> Run {
    let parts = Value::from_iter(parts.iter().enumerate().map(|(index, (kind, phase, text))| {
        json!({"name": format!("p{index}"), "type": kind, "phase": phase, "content": text})
    }));
    let spec = format!("preKubeadmCommands: [kubeadm join]\n{head}\nadditionalUserData: {parts}");
    Project::spec(spec).build(&[])
}

#[test]
fn no_part_can_erase_the_bootstrap() {
    let config = "text/cloud-config";
    for part in [
        (config, "after", "merge_how: dict(replace)+list()+str()\nruncmd: [a]"),
        (
            config,
            "after",
            "merge_type: [{name: list, settings: [replace]}, {name: dict, settings: [recurse_list]}]\nruncmd: [a]",
        ),
        (config, "before", "merge_how: list(append)\nruncmd: [a]"),
        (config, "before", "runcmd:\n"),
        (
            "text/jinja2",
            "after",
            "## template: jinja\n#cloud-config\nmerge_how: dict(replace)\nruncmd: ['{{ v1.region }}']",
        ),
        ("text/x-include-url", "after", "https://example.com/more"),
        ("text/cloud-config-archive", "after", "- \"merge_how: dict(replace)\\nruncmd: [a]\""),
    ] {
        build("", &[part]).refused("part-conflict");
    }
    let appending = "merge_how: [{name: list, settings: [append]}, {name: dict, settings: [no_replace, recurse_list]}]";
    build("", &[(config, "after", &format!("{appending}\nruncmd: [a]"))]).bytes();
}

#[test]
fn a_part_cannot_repeat_a_file_or_a_user_of_the_spec() {
    let part = |content| [("text/cloud-config", "before", content)];
    build("files: [{path: /f}]", &part("write_files: [{path: /f}]")).refused("duplicate-path");
    build("users: [{name: a}]", &part("users: [{name: a}]")).refused("duplicate-name");
    build("defaultUser: false", &part("users: [default]")).refused("part-conflict");
    assert!(build("", &part("users: [{name: a}]")).text().contains("users:\n- default\n"));
}

#[test]
fn the_allow_list_holds_for_the_type_that_cloud_init_will_see() {
    let only = |kind: &str| format!("allowedContentTypes: [{kind}]");
    for (allowed, part) in [
        ("text/x-shellscript", ("text/x-shellscript", "before", "#cloud-config\nruncmd: [a]")),
        ("text/plain", ("text/plain", "before", "#part-handler\n")),
        ("text/cloud-config-archive", ("text/cloud-config-archive", "before", "- '#!/bin/sh'")),
        ("", ("text/cloud-config", "before", "runcmd: [a]")),
    ] {
        build(&only(allowed), &[part]).refused("content-type-not-allowed");
    }
    let text = build(
        &only("text/x-shellscript"),
        &[("Text/X-Shellscript; charset=utf-8", "before", "#!/bin/sh")],
    )
    .text();
    assert!(text.contains("\nContent-Type: text/x-shellscript\n"), "{text}");
}

#[test]
fn the_boundary_changes_only_when_a_part_holds_it() {
    let boundary = |script: &str| {
        let text = build("", &[("text/x-shellscript", "before", script)]).text();
        text.split('"').nth(1).unwrap().to_owned()
    };
    let usual = boundary("#!/bin/sh\necho a\n");
    assert_eq!(boundary("#!/bin/sh\necho b\n"), usual);
    let clashing = format!("#!/bin/sh\ncat <<E\n--{usual}\nE\n");
    assert!(!clashing.contains(&boundary(&clashing)));
    assert_eq!(boundary(&clashing), boundary(&clashing));
}

#[test]
fn no_part_can_keep_the_spec_from_taking_effect() {
    for content in
        ["cloud_final_modules: [final-message]", "runcmd: [[systemctl, reboot]]", "hostname: b"]
    {
        build("hostname: a", &[("text/cloud-config", "before", content)]).refused("part-conflict");
    }
    let overwriting = "write_files: [{path: /var/lib/ucc/run}]";
    build("", &[("text/cloud-config", "after", overwriting)]).refused("path-conflict");
}

#[test]
#[ignore = "needs cloud-init"]
fn a_jinja_statement_cannot_swallow_a_line_break() {
    let releases = CloudInit::all();
    let statement = "{% if v1.region %}{{ v1['region'] }}{% endif %}";
    let spec = json!({
        "jinja": true,
        "files": [
            {"path": "/a", "content": format!("{statement}\n")},
            {"path": "/b", "content": "{%- for n in [1, 2] %}\n {{ n }}\n{% endfor -%}\n"},
            {"path": "/c", "content": "${#c}\n"},
        ],
        "preKubeadmCommands": [["echo", statement], "echo {{ v1.region -}}"],
    });
    let user_data = Project::spec(spec.to_string()).build(&[]).bytes();
    for release in releases {
        let consumed = release.accept(&user_data);
        assert_eq!(consumed.file("/a").text(), "eu-west-1\n");
        assert_eq!(consumed.file("/b").text(), "\n 1\n\n 2\n");
        assert_eq!(consumed.file("/c").text(), "${#c}\n");
        let runner = consumed.file("/var/lib/ucc/run").text();
        assert!(
            runner.contains("\necho 'eu-west-1'\nEND\n")
                && runner.contains("\necho eu-west-1\nEND\n"),
            "{runner}"
        );
    }
}

/// A spec with one step, and parts in the default phase that are each a type and a text.
fn with_parts(parts: &[(&str, &str)]) -> Project {
    let parts = Value::from_iter(parts.iter().enumerate().map(|(index, (kind, content))| {
        json!({"name": format!("p{index}"), "type": kind, "content": content})
    }));
    let spec = json!({"preKubeadmCommands": ["echo a"], "additionalUserData": parts});
    Project::spec(format!("{spec:#}"))
}

#[test]
fn templates_that_set_one_key_differently_collide() {
    let template = |value: &str| format!("## template: jinja\n#cloud-config\nfqdn: {value}\n");
    let [region, distro] = ["{{ v1.region }}", "{{ v1.distro }}"].map(template);
    let run = with_parts(&[("text/jinja2", &region), ("text/jinja2", &distro)]).build(&[]);
    let stderr = run.refused("part-conflict");
    assert!(stderr.contains("v1.region") && stderr.contains("v1.distro"), "{stderr}");
    with_parts(&[("text/jinja2", &region), ("text/jinja2", &region)]).build(&[]).bytes();
}

#[test]
fn a_part_that_takes_the_machine_down_before_the_steps_is_refused() {
    let runcmd = |entries: &str| {
        with_parts(&[("text/cloud-config", &format!("#cloud-config\nruncmd: [{entries}]\n"))])
    };
    for entries in ["sync; reboot", "[sh, -c, poweroff]", "a, sudo systemctl --no-block reboot"] {
        runcmd(entries).build(&[]).refused("part-conflict");
    }
    for entries in ["shutdown -c", "echo reboot", "shutdown -h +600", "if a; then, reboot, fi"] {
        runcmd(entries).build(&[]).bytes();
    }
    with_parts(&[("text/x-shellscript", "#!/bin/sh\nreboot\n")])
        .build(&[])
        .refused("part-conflict");
}
