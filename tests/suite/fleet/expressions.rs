//! `target`, `kubernetes`, `each`, `commands` and the filters, in a user's own spec.

use serde_json::{Value, json};

use super::assert_refused;
use crate::common::record_golden;
use crate::kubernetes::{Built, node, steps};
use crate::support::Project;

#[test]
fn a_spec_reads_the_target_that_it_sets_or_is_given() {
    let project = Project::spec(
        "include: [base.yaml, {file: coreos.yaml, when: target.family == 'fedora-coreos'}]
vars: {images: {default: {debian-13: a, fedora-coreos: b}}}
files:
  - path: /etc/a
    content: ${{ target.os }} ${{ target.format }} ${{ target.provider }} ${{ images[target.os] }} ${{ target.codename }}",
    )
    .file("base.yaml", "os: debian-13\nprovider: openstack")
    .file("coreos.yaml", "provider: gce");
    let built = Built::of(&project, &[]);
    assert_eq!(built.text("/etc/a"), "debian-13 ignition openstack a trixie");
    assert_eq!(built.stderr, "");
    let built = Built::of(&project, &["--os=fcos"]);
    assert_eq!(built.text("/etc/a"), "fedora-coreos ignition gce b ");
}

#[test]
fn a_spec_reads_its_role_and_a_version_that_depends_on_the_system() {
    let version = "${{ '1.33.1' if target.family == 'debian' else '1.34.3' }}";
    let rest = "  podSubnet: 10.244.0.0/16\nos: debian-13
files: [{path: /etc/a, content: '${{ kubernetes.role }} ${{ kubernetes.minor }} ${{ kubernetes.podSubnet }}'}]";
    let project = Project::spec(node("worker", version, rest));
    assert_eq!(Built::of(&project, &[]).text("/etc/a"), "worker 1.33 10.244.0.0/16");
    let built = Built::of(&project, &["--role=init,worker", "--os=flatcar"]);
    assert_eq!(built.text("/etc/a"), "init 1.34 10.244.0.0/16");
}

#[test]
fn a_variable_of_the_same_name_wins() {
    let project = Project::spec(
        "include: [base.yaml, {snippet: containerd}]\nvars: {target: {default: mine}, key: {default: k}}
files: [{each: [1], path: /etc/a, content: '${{ target }} ${{ kubernetes }} ${{ key }}'}]",
    )
    .file("base.yaml", "vars: {kubernetes: {default: theirs}}");
    assert_eq!(Built::of(&project, &[]).text("/etc/a"), "mine theirs k");
    assert_refused(&[("vars: {target: {}}\nhostname: ${{ target }}", "missing-value", "`target`")]);
}

#[test]
fn each_repeats_any_entry() {
    let project = Project::spec(
        "vars:
  admins: {default: [{name: ann, keys: [a, b]}, {name: bob, keys: []}, {name: old, keys: []}]}
  ports: {default: {web: 80, tls: 443}}
  data: {default: [{each: kept}]}
include:
  - {each: [x, y, z], when: item != 'z', file: site.yaml, with: {site: '${{ item }}'}}
users:
  - {each: admins, when: item.name != 'old', name: '${{ item.name }}', groups: '${{ item.keys }}'}
files:
  - {each: ports, path: '/etc/${{ key }}', content: '${{ item }} ${{ data[0].each }}'}
commands:
  - {each: '${{ range(2) }}', name: 'n${{ item }}', run: 'echo ${{ item }}'}",
    )
    .file("site.yaml", "vars: {site: {}}\nfiles: [{path: '/etc/site-${{ site }}'}]");
    let config: Value = serde_yaml::from_slice(&project.build(&[]).bytes()).unwrap();
    let users = config["users"].as_array().unwrap().iter().filter_map(|it| it["name"].as_str());
    assert_eq!(Vec::from_iter(users), ["ann", "bob"]);
    let built = Built::of(&project, &["--os=debian-13"]);
    assert_eq!([built.text("/etc/web"), built.text("/etc/tls")], ["80 kept", "443 kept"]);
    let script = project.build(&["--format=shell"]).text();
    assert_eq!(
        ["x", "y", "z"].map(|it| script.contains(&format!("site-{it}"))),
        [true, true, false]
    );
    let expected = [("n0", "echo 0"), ("n1", "echo 1")].map(|(a, b)| (a.to_owned(), b.to_owned()));
    assert_eq!(steps(built.runner()), expected);
}

#[test]
fn a_key_in_data_may_come_from_a_variable() {
    let built = Built::spec(
        "vars: {host: {default: 'a: b'}, ports: {default: {'${{ host }}': 1}}}
files: [{path: /etc/a, content: '${{ ports | tojson }}'}]",
    );
    assert_eq!(built.text("/etc/a"), r#"{"a: b":1}"#);
    assert_refused(&[
        ("vars: {a: {default: {b: 1, '${{ \"b\" }}': 2}}}", "duplicate-key", "`b` is given twice"),
        ("files: [{'${{ \"path\" }}': /a}]", "template-error", "only under `with`"),
    ]);
}

#[test]
fn an_item_of_a_secret_stays_secret_through_a_filter() {
    let project = Project::spec(
        "vars: {words: {secret: true, default: [open-sesame]}}
files: [{each: words, path: /etc/a, permissions: '0600', content: '${{ item | upper }}'}]",
    );
    let golden = record_golden(&project, &[]);
    assert!(golden.contains("<secret>") && !golden.contains("SESAME"), "{golden}");
}

#[test]
fn commands_and_pre_kubeadm_commands_merge_in_include_order() {
    let project = Project::spec("include: [a.yaml, b.yaml]\ncommands: echo 3")
        .file("a.yaml", "commands: [echo 1]")
        .file("b.yaml", "preKubeadmCommands: [echo 2]");
    let texts = steps(Built::of(&project, &[]).runner()).into_iter().map(|(_, bash)| bash);
    assert_eq!(Vec::from_iter(texts), ["echo 1", "echo 2", "echo 3"]);
}

#[test]
fn toyaml_and_urlencode_keep_a_value_whole() {
    let data = json!({"on": "no", "n": 3, "list": ["a: b", {"x": "1.30"}], "text": "a\nb\n"});
    let spec = format!(
        "vars: {{data: {{default: {data}}}}}
files:
  - {{path: /etc/a.yaml, content: \"top:\\n  ${{{{ data | toyaml | indent(2) }}}}\\nnext: 1\\n\"}}
  - {{path: /etc/b, content: \"${{{{ 'p@s/s w:é~' | urlencode }}}} ${{{{ dict(a='1&2') | urlencode }}}}\"}}"
    );
    let built = Built::spec(&spec);
    let read: Value = serde_yaml::from_str(built.text("/etc/a.yaml")).unwrap();
    assert_eq!(read, json!({"top": data, "next": 1}));
    assert_eq!(built.text("/etc/b"), "p%40s%2Fs%20w%3A%C3%A9~ a=1%262");
}

#[test]
fn mistakes_are_named() {
    let long = "x".repeat(10_000);
    assert_refused(&[
        ("vars: {a: {default: 'x,y'}}\nfiles: [{each: a, path: /a}]", "wrong-type", "type: list"),
        ("files: [{each: nobody, path: /a}]", "undefined-variable", "`nobody`"),
        ("files: [{each: range(20000), path: /a}]", "limit-exceeded", "10,000"),
        (
            &format!("files: [{{each: range(9999), path: /a, content: {long}}}]"),
            "limit-exceeded",
            "total",
        ),
        ("files: [{each: [1, 2], path: /a}]", "duplicate-path", "twice"),
        ("commands: [{each: [a b], run: 'rm ${{ item }}'}]", "unquoted-value", "| quote"),
        ("hostname: ${{ target.name }}", "undefined-variable", "not there"),
        ("commands: [a]\npreKubeadmCommands: [b]", "conflicting-keys", "join the two"),
        (
            "os: ${{ 'debian-12' if target.os == 'debian-13' else 'debian-13' }}",
            "template-error",
            "`target.os` depends on itself",
        ),
        ("provider: hetzner\nhostname: ${{ instance.type }}", "instance-value", "cannot supply"),
    ]);
}
