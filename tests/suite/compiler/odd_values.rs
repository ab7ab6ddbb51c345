//! Values that look valid, and that the node would misread.

use super::refused;
use crate::support::Project;

/// The output of `spec`, which must build with exactly the diagnostics `codes`.
#[track_caller]
fn built(spec: &str, codes: &[&str]) -> String {
    let run = Project::spec(spec).build(&[]);
    assert_eq!(run.codes(), codes, "{spec}\n{}", run.stderr);
    run.text()
}

#[test]
fn a_tag_in_an_awaited_host_must_be_whole_and_rendered() {
    let spec = |jinja: bool, host: &str| {
        format!("jinja: {jinja}\ncommands: [{{waitFor: {{tcp: '{host}:80'}}}}]")
    };
    for (jinja, host) in [(false, "{{;touch x"), (true, "{{;touch x"), (false, "{{ v1.region }}")] {
        refused(&spec(jinja, host), "invalid-value");
    }
    built(&spec(true, "{{ v1.region }}.example"), &[]);
    built(&spec(true, "api.{{ v1.region }}"), &[]);
    built(&spec(true, "{{ v1.region }};touch x"), &["invalid-value"]);
}

#[test]
fn the_text_around_a_late_value_in_a_host_name_is_checked() {
    built("hostname: '{{ x'", &["invalid-value"]);
    built("hostname: a b ${{ instance.id }}", &["invalid-value"]);
    built("hostname: a-${{ instance.id }}", &[]);
    built("jinja: true\nhostname: a-{{ v1.region }}", &[]);
}

#[test]
fn braces_that_nothing_renders_do_not_excuse_a_manifest() {
    let manifests = "manifests: [{content: 'summary: a {{ b }}'}]";
    let spec = format!("kubernetes: {{version: 1.34.3, role: init, {manifests}}}");
    assert!(refused(&spec, "invalid-value").contains("no `apiVersion`"));
}

#[test]
fn a_units_kind_is_the_end_of_its_name() {
    let units = ["app.target-sync.service", "a.target", "b@.service", "b@.c.service"];
    let units = units.map(|name| format!("{{name: {name}, enabled: true}}")).join(", ");
    let text = Project::spec(format!("units: [{units}]\ncommands: [ls]")).build(&[]).text();
    assert!(text.contains("for _unit in app.target-sync.service b@.c.service;"), "{text}");
}

#[test]
fn checks_see_the_program_behind_a_wrappers_option() {
    let codes = |command: &str| {
        Project::spec(format!("commands: [{command}, ls]")).build(&[]).codes().join(" ")
    };
    for (wrapper, command) in [("sudo -u root", "reboot"), ("nice -n 10", "apt-get install jq")] {
        assert_ne!(codes(command), "");
        assert_eq!(codes(&format!("{wrapper} {command}")), codes(command));
    }
}

#[test]
fn a_list_names_a_program_unless_the_keyword_runs_it_too() {
    for (command, line) in [
        ("[time, -v, ls]", "'time' -v ls"),
        ("{run: [time, -p, -o, f, ls]}", "'time' -p -o f ls"),
        ("[select, a]", "'select' a"),
        ("[time, ls]", "time ls"),
        ("[time, -p, ls, -l]", "time -p ls -l"),
        ("time -v ls", "time -v ls"),
    ] {
        let text = built(&format!("commands: [{command}]"), &[]);
        assert!(text.lines().any(|it| it.trim() == line), "{text}");
    }
}

#[test]
fn the_root_mount_takes_drop_ins_and_is_never_an_option() {
    let dropin = r#"{name: a.conf, content: "[Mount]\nOptions=noatime\n"}"#;
    let unit = format!("units: [{{name: -.mount, dropins: [{dropin}]}}]");
    let text = built(&format!("{unit}\ncommands: [{{waitFor: {{unit: -.mount}}}}]"), &[]);
    assert!(text.contains("/etc/systemd/system/-.mount.d/a.conf"));
    assert!(text.contains("is-active -- -.mount"));
    for unit in ["-.mount, enabled: true", "-.slice, mask: false", "--now.service"] {
        refused(&format!("units: [{{name: {unit}}}]"), "invalid-value");
    }
}

#[test]
fn inputs_keep_their_share_beside_the_minimal_runner() {
    let spec = "files: [{path: /a, content: 'Hello from ${{ instance.hostname }}'}]\n\
                commands: [{waitFor: {tcp: 'localhost:8080'}}]";
    let size = |limit: u64| {
        let limit = format!("--limit={limit}");
        Project::spec(spec).ucc(["size", "spec.yaml", "--json", "--compression=gzip", &limit])
    };
    let full = size(100_000).json()["size"].as_u64().unwrap();
    let run = size(full - 200);
    assert!(run.codes().contains(&"minimal-runner"), "{}", run.stderr);
    let report = run.json();
    for input in report["inputs"].as_array().unwrap() {
        assert!(input["compressed"].as_u64() > Some(0), "{report:#}");
        assert!(input["plain"].as_u64() < report["plain"].as_u64(), "{report:#}");
    }
    let error = Project::spec(spec).build(&["--limit=1000"]).refused("over-limit");
    assert!(!error.contains(" 0  "), "{error}");
}

#[test]
fn a_path_with_two_dots_is_reported() {
    for point in ["/var/lib/x/../ucc", "/data/..", "/../var"] {
        refused(&format!("mounts: [[/dev/sdb, {point}]]"), "invalid-value");
    }
    built("mounts: [[/dev/sdb, /a/../b]]", &["invalid-path"]);
    let join = "{discovery: {file: {kubeConfigPath: /k}}, patches: {directory: /etc/../p}}";
    let spec = format!(
        "kubernetes: {{version: 1.34.3, role: worker}}\njoinConfiguration: {join}\n\
         kubeletConfiguration: {{maxPods: 3}}"
    );
    built(&spec, &["invalid-path"]);
}

#[test]
fn a_fifth_partition_needs_gpt_or_an_extended_one() {
    let spec = |table: &str, fourth: &str| {
        let share = |kind| format!("{{percentage: 10, partitionType: '{kind}'}}");
        let shares = ["83", "83", "83", fourth, "83"].map(share).join(", ");
        let disk = format!("{{device: /dev/sdb, tableType: {table}, diskLayout: [{shares}]}}");
        format!("diskSetup: {{partitions: [{disk}]}}")
    };
    built(&spec("mbr", "83"), &["invalid-value"]);
    built(&spec("mbr", "05"), &[]);
    built(&spec("gpt", "83"), &[]);
}

#[test]
fn an_id_with_a_plus_is_not_given_to_cloud_init_as_a_name() {
    let text = Project::spec("files: [{path: /a, owner: '+5:+5'}]").build(&[]).text();
    assert!(text.contains("chown +5:+5 /a") && !text.contains("owner:"), "{text}");
}

#[test]
fn a_hint_names_the_key_that_was_meant() {
    let error = refused("files: [{path: /a, mode: '0644'}]", "unknown-key");
    assert!(error.contains("write `permissions`"), "{error}");
    assert!(refused("vars: {a: 1}", "wrong-type").contains("`default: ...`"));
}
