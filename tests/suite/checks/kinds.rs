//! Common mistakes in hand-written user-data, each beside a form that works.

use super::*;

/// Requires `expected` for a cloud-config with this body on `os`. An empty `os` passes no `--os`.
#[track_caller]
fn on(os: &str, body: &str, expected: &[&str]) {
    let options = if os.is_empty() { vec![] } else { vec!["--os", os] };
    finds_with(&format!("#cloud-config\n{body}\n"), &options, expected);
}

#[test]
fn accounts_that_useradd_refuses() {
    let users = |list: &str| format!("users: [default, {list}]");
    on("", &users("{name: a b}"), &["error[account-refused] a b"]);
    on("", &users("{name: a, shell: bash}"), &["error[account-refused] bash"]);
    on(
        "",
        &users("{name: a, uid: 7000}, {name: b, uid: 7000}"),
        &["error[account-refused] 7000}]"],
    );
    on("", &users("{name: a, primary_group: none}"), &["warning[account-refused] none"]);
    on("", &(users("{name: a}") + "\ngroups: [a]"), &["error[account-refused] a}"]);
    on("ubuntu-24.04", &users("{name: admin}"), &["error[account-refused] admin"]);
    on("ubuntu-24.04", &users("{name: admin, primary_group: admin}"), &[]);
    on("", &users("{name: a, groups: [a], primary_group: a}"), &[]);
    on("", &(users("a") + "\ngroups: [{dev: [a]}]"), &["warning[account-refused] a]"]);
}

#[test]
fn first_lines_that_nearly_are_a_header() {
    for line in [
        "#cloud-init",
        "#cloud_config",
        "#Cloud Config",
        "cloud-config",
        "#!cloud-config",
        "#!/bin/bash",
    ] {
        finds(&format!("{line}\npackages: [jq]\n"), &["error[dropped-at-boot]"]);
    }
    finds("#/bin/bash\necho a\n", &["error[dropped-at-boot] #/bin"]);
    finds("# by ops\n#!/bin/bash\necho a\n", &["error[dropped-at-boot] # by"]);
}

#[test]
fn shell_text_that_no_shell_reads() {
    on("", "runcmd: [[cp, $HOME/a, /b]]", &["warning[unread-shell-text] $HOME"]);
    on("", "runcmd: [[sh, -c, echo, a]]", &["warning[unread-shell-text] a]"]);
    on("", "runcmd: [[sh, -c, 'source /a']]", &["warning[bash-in-sh] source"]);
    on("", "runcmd: [[find, /a, -exec, rm, '{}', ';'], [bash, -c, 'a | b']]", &[]);
    on("", "runcmd: ['curl https://a.example/?a=1&b=2']", &["warning[shell-syntax] https"]);
    on("", "packages: ['linux-headers-$(uname -r)']", &["warning[unread-shell-text] 'linux"]);
    let script = "write_files: [{path: /var/lib/cloud/scripts/per-boot/a, permissions: '0755', content: ls}]";
    on("", script, &["warning[bad-shebang] ls"]);
}

#[test]
fn what_an_older_cloud_init_or_the_image_lacks() {
    on("debian-11", "packages: [{apt: [jq]}]", &["warning[newer-cloud-init] {apt"]);
    on("debian-13", "packages: [{apt: [jq]}]", &[]);
    on("rocky-9", "users: [default, {name: a, groups: sudo}]", &["warning[stock-image] sudo"]);
    on("amazon-linux-2023", "packages: [curl]", &["warning[stock-image] curl"]);
    on("flatcar", "runcmd: [ls]", &["warning[format-needs-agent] runcmd"]);
    on(
        "ubuntu-24.04",
        "write_files: [{path: /home/ubuntu/a}]",
        &["warning[home-left-to-root] /home"],
    );
    on("ubuntu-24.04", "write_files: [{path: /home/ubuntu/a, defer: true}]", &[]);
}

#[test]
fn what_works_at_boot_draws_no_warning() {
    on("", "# uses {{ v1.region }} once it is a template\npackages: [jq]", &[]);
    on("", "autoinstall: {version: 1, user-data: {runcmd: [ls]}}", &[]);
    finds("etcd: {name: a}\nsystemd: {units: []}\n", &["note[not-checked] etcd"]);
    passes("apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: {cluster: {name: a}}\n");
}

#[test]
fn butanes_other_variants_and_its_warnings() {
    let openshift = "variant: openshift\nversion: 4.14.0\n\
                     metadata: {name: a, labels: {machineconfiguration.openshift.io/role: worker}}\n";
    finds(openshift, &["note[not-checked] openshift"]);
    finds(
        &format!("{openshift}storage: {{files: [{{path: a}}]}}"),
        &["note[not-checked]", "error[invalid-path] a}"],
    );
    passes("variant: r4e\nversion: 1.1.0\nstorage: {files: [{path: /etc/a}]}\n");
    let fcos = |body: &str| format!("variant: fcos\nversion: 1.5.0\n{body}\n");
    let root = "storage: {disks: [{device: /dev/vda, partitions: [{label: root, number: 4, size_mib: 4096}]}]}";
    finds(&fcos(root), &["warning[disk-layout] root"]);
    passes(&fcos("grub: {users: [{name: admin, password_hash: grub.pbkdf2.sha512.1.AA.BB}]}"));
    finds(
        &fcos("boot_device: {layout: x86_64, mirror: {devices: [/dev/sda]}}"),
        &["error[invalid-value] [/dev"],
    );
    let spec = "diskSetup: {partitions: [{device: /dev/vdb}], filesystems: [{device: /dev/vdb, filesystem: xfs, partition: none}]}";
    finds(spec, &["warning[disk-layout] none"]);
}

#[test]
fn fragments_that_are_valid_alone_and_not_together() {
    let fragment = |name: &str, partition: &str| {
        let disks = format!(r#"[{{"device":"/dev/vdb","partitions":[{partition}]}}]"#);
        let content =
            format!(r#"{{"ignition":{{"version":"3.3.0"}},"storage":{{"disks":{disks}}}}}"#);
        format!(
            "- {{name: {name}, type: application/vnd.coreos.ignition+json, content: '{content}'}}\n"
        )
    };
    let first = fragment("a", r#"{"number":1,"startMiB":1,"sizeMiB":100}"#);
    let spec = |start: u32| {
        let second = fragment("b", &format!(r#"{{"number":2,"startMiB":{start},"sizeMiB":9}}"#));
        Project::spec(format!("os: flatcar\nadditionalUserData:\n{first}{second}"))
    };
    assert!(spec(50).build(&[]).refused("ignition-refuses").contains("overlap"));
    spec(101).build(&[]).bytes();
}

#[test]
fn a_machine_config_is_named_and_not_read_as_a_spec() {
    let version = "machineconfiguration.openshift.io/v1";
    let object = serde_json::json!({"apiVersion": version, "kind": "MachineConfig", "spec": {}});
    for text in [
        format!("apiVersion: {version}\nkind: MachineConfig\nspec: {{config: {{}}}}\n"),
        format!("kind: Namespace\n---\nkind: MachineConfig\napiVersion: '{version}'\n"),
        object.to_string(),
        serde_json::json!({"apiVersion": "v1", "kind": "List", "items": [object]}).to_string(),
    ] {
        for (command, code) in [
            ("build", "not-a-spec"),
            ("inspect", "not-a-spec"),
            ("check", "not-checked"),
            ("import", "not-importable"),
        ] {
            let run = Project::spec(&text).ucc([command, "spec.yaml"]);
            assert_eq!(run.codes(), [code], "{command}: {text}");
            assert!(run.stderr.contains("`spec.config`"), "{}", run.stderr);
        }
    }
}

#[test]
fn only_a_real_directive_marks_a_terraform_template() {
    for (line, is_template) in [("%{~endif}", true), ("%{  endfor }", true), ("%%{ endif }", false)]
    {
        let project = Project::new().file("user-data", format!("#!/bin/sh\necho '{line}'\n"));
        let run = project.ucc(["check", "user-data"]);
        assert_eq!(run.stderr.contains("this is a Terraform template"), is_template, "{line}");
    }
}
