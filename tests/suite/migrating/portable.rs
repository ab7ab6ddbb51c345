//! The forms of cloud-config that become steps and files where there is no cloud-init.

use serde_json::json;

use crate::support::guest::{Booted, Guest, Root};
use crate::support::{Project, Run};

fn build(body: &str, options: &[&str]) -> Run {
    let content = format!("#cloud-config\n{body}\n");
    let part = json!({"name": "team", "type": "text/cloud-config", "content": content});
    Project::spec(json!({"additionalUserData": [part]}).to_string()).build(options)
}

const FLATCAR: [&str; 2] = ["--os", "flatcar"];

#[test]
fn each_form_gives_the_bytes_of_a_plainer_one() {
    let cases = [
        ("ntp: {pools: [b], servers: [a], ntp_client: auto}", "ntp: {servers: [a, b]}"),
        ("fqdn: a.example.com", "hostname: a"),
        ("{hostname: a, fqdn: b.example, prefer_fqdn_over_hostname: true}", "hostname: b.example"),
        (
            "{hostname: a, preserve_hostname: true, manage_etc_hosts: false, ssh_pwauth: unchanged}",
            "{}",
        ),
        ("{swap: {size: 0}, mounts: [[ephemeral0, null]], package_update: true}", "{}"),
        ("users: a, b", "users: [a, b]"),
        (
            "users: [{name: a, no-log-init: true, groups: {dev: null}, lock_passwd: false}]",
            "users: [{name: a, groups: dev}]",
        ),
        (
            "{device_aliases: {data: /dev/nvme1n1}, disk_setup: {data: {layout: [50, 50]}}, \
             fs_setup: [{device: data.2, filesystem: xfs, label: a, cmd: 'mkfs -t %(filesystem)s -L %(label)s %(device)s'}], \
             mounts: [[data.2, /srv, null, noatime]]}",
            "{disk_setup: {/dev/nvme1n1: {layout: [50, 50]}}, \
             fs_setup: [{device: /dev/nvme1n1, partition: 2, filesystem: xfs, extra_opts: [-L, a]}], \
             mounts: [[/dev/nvme1n1p2, /srv, auto, noatime]]}",
        ),
        (
            "{mounts: [[sdc, /srv]], mount_default_fields: [null, null, ext4, ro, '0', '0']}",
            "mounts: [[sdc, /srv, ext4, ro, '0', '0']]",
        ),
    ];
    for (form, plain) in cases {
        assert_eq!(build(form, &FLATCAR).text(), build(plain, &FLATCAR).text(), "{form}");
    }
    let debian = ["--os", "debian-13", "--format", "shell"];
    let own = Project::spec("{packages: [a=1.2, b], packageUpgrade: true}").build(&debian).text();
    assert_eq!(
        build("{packages: [[a, '1.2'], {apt: [b]}], package_upgrade: true}", &debian).text(),
        own
    );
}

#[test]
fn what_cannot_be_done_is_named() {
    assert_eq!(build("ntp: {servers: [a], peers: [b]}", &FLATCAR).codes(), ["not-carried-over"]);
    for (body, code) in [
        (
            "fs_setup: [{device: /dev/vdb, filesystem: xfs, cmd: 'dd of=%(device)s'}]",
            "not-portable",
        ),
        ("ca_certs: {remove_defaults: true}", "not-portable"),
        ("groups: ['a; reboot']", "invalid-value"),
        ("chpasswd: {users: [{name: a, type: text, password: \"b\\nroot:c\"}]}", "invalid-value"),
        ("swap: {size: large}", "invalid-value"),
        ("swap: {size: 1G, filename: /usr/swap}", "invalid-value"),
    ] {
        build(body, &FLATCAR).refused(code);
    }
}

#[test]
#[ignore = "needs container"]
fn accounts_names_and_swap_are_as_under_cloud_init() {
    let config = r#"
fqdn: node.lab.example
manage_etc_hosts: true
ssh_pwauth: true
groups: [{dev: [root, absent]}, qa]
users:
  - default
  - {name: ann, plain_text_passwd: "it's $ecret", lock_passwd: false, expiredate: '2099-01-01'}
  - {name: bob, plain_text_passwd: locked-one}
  - {name: cat}
  - {name: dan}
chpasswd: {users: [{name: cat, password: $6$salt$hash}, {name: dan, type: RANDOM}]}
"#;
    let probe = "getent group dev qa | cut -d: -f1,4; grep 127.0.1.1 /etc/hosts\n\
                 for u in ann bob cat dan; do passwd -S $u | cut -d' ' -f1,2; done\n\
                 getent shadow ann | cut -d: -f8; getent shadow cat | cut -d: -f2,3\n\
                 hash=$(getent shadow ann | cut -d: -f2)\n\
                 perl -e 'print crypt($ARGV[0], $ARGV[1]) eq $ARGV[1], \"\\n\"' \"it's \\$ecret\" \"$hash\"\n\
                 cat /etc/ssh/sshd_config /etc/ssh/sshd_config.d/* 2>/dev/null | grep ^PasswordAuth";
    let seen = |node: &Booted| node.report("probe");
    let guest = || Guest::container(Root::Trixie).probe(probe);
    let expected = seen(&guest().boot("cloud-config", format!("#cloud-config{config}")));
    assert!(expected.contains("dev:root\n") && expected.contains("bob L\n"), "{expected}");
    // A container shares the host's swap, so `swapon` is a stand-in that records its call.
    let config = format!("{config}swap: {{filename: /var/my/swap, size: auto, maxsize: 8M}}");
    for format in ["ignition", "shell"] {
        let options = ["--os", "debian-13", "--provider", "nocloud", "--format", format];
        let node =
            guest().recorder("/usr/sbin/swapon").boot(format, build(&config, &options).bytes());
        node.assert_success();
        assert_eq!(seen(&node), expected, "{format}");
        assert!(!node.text("/var/log/ucc/bootstrap.log").contains("$ecret"));
        let swap = node.read("/var/my/swap").unwrap();
        assert_eq!((swap.len(), &swap[4086..4096]), (8 << 20, &b"SWAPSPACE2"[..]));
        assert!(node.text("/etc/fstab").contains("/var/my/swap none swap sw 0 0\n"));
        assert_eq!(node.text("/var/log/calls"), "swapon -a\n");
    }
}

#[test]
#[ignore = "needs container"]
fn a_source_is_fetched_and_content_stays_if_that_fails() {
    let config = "write_files:\n\
        - {path: /etc/a, permissions: '0600', source: {uri: 'file:///etc/served', headers: {A: b}}}\n\
        - {path: /etc/b, content: kept, source: {uri: 'file:///etc/absent'}}";
    let user_data =
        build(config, &["--os", "debian-13", "--provider", "nocloud", "--format", "ignition"]);
    let node = Guest::container(Root::Trixie)
        .file("/etc/served", "served")
        .boot("ignition", user_data.bytes());
    node.assert_success();
    assert_eq!([node.text("/etc/a"), node.text("/etc/b")], ["served", "kept"]);
    assert!(node.stat("/etc/a").contains("600"));
}

#[test]
fn a_value_of_the_wrong_form_is_not_dropped_silently() {
    let download =
        |more| format!("write_files: [{{path: /etc/a, source: {{uri: 'file:///a', {more}}}}}]");
    for (body, code) in [
        ("users: [{name: a, doas: [{permit: a}]}]", "invalid-value"),
        ("device_aliases: [a]", "not-portable"),
        ("device_aliases: {a: [b]}", "not-portable"),
        ("mount_default_fields: {a: b}", "not-portable"),
        (&download("headers: [a]"), "not-portable"),
        (&download(r#"headers: {"a\nb": c}"#), "not-portable"),
    ] {
        build(body, &FLATCAR).refused(code);
    }
    assert_eq!(build(&download("header: {a: b}"), &FLATCAR).codes(), ["not-carried-over"]);
}

#[test]
fn a_malformed_value_that_the_release_left_out_gets_a_warning() {
    let layout = |fields| format!("disk_setup: {{/dev/sdb: {{layout: [[{fields}]]}}}}");
    for (body, built) in [
        ("ssh_authorized_keys: [ssh-ed25519 AAAA, {a: b}]", "ssh_authorized_keys: []"),
        ("ssh_authorized_keys: [ssh-ed25519 AAAA, null]", "ssh_authorized_keys: []"),
        (&layout("100, 82, 1"), &layout("100, 82")),
    ] {
        let run = build(body, &FLATCAR);
        assert_eq!(run.codes(), ["not-carried-over"], "{body}");
        assert_eq!(run.text(), build(built, &FLATCAR).text());
    }
}
