//! Trees of files, the time zone, and the proxy of Docker.

use super::{assert_refused, boot};
use crate::common::{FORMATS, run_script};
use crate::kubernetes::{Built, node};
use crate::support::{Guest, Project, Root};

fn app(spec: &str) -> Project {
    let project = Project::spec(spec)
        .file("app/bin/it's run", "#!/bin/sh\r\necho ran\r\n")
        .file("app/.env", "SITE=${{ target.os }}\n")
        .file("app/.git/HEAD", "")
        .file("app/${{ a }}", "");
    run_script(&project, "chmod 744 app/bin/*; ln -s .env app/linked");
    project
}

#[test]
#[cfg(unix)]
fn a_tree_is_its_files_with_their_executable_bits() {
    let project = app("os: debian-13\nfiles:
  - {path: /opt/a/, contentFrom: {tree: app/}}
  - {each: [b], path: '/opt/${{ item }}', permissions: '0640', contentFrom: {tree: app, template: true}}
  - {path: /opt/a/linked, content: mine, override: true}");
    let built = Built::of(&project, &["--allow=leftover-placeholder"]);
    let files = built.files.iter().map(|(path, (mode, text))| (&**path, *mode, &**text));
    assert_eq!(
        Vec::from_iter(files.filter(|(.., text)| !text.is_empty())),
        [
            ("/opt/a/.env", 0o644, "SITE=${{ target.os }}\n"),
            ("/opt/a/bin/it's run", 0o755, "#!/bin/sh\necho ran\n"),
            ("/opt/a/linked", 0o644, "mine"),
            ("/opt/b/.env", 0o640, "SITE=debian-13\n"),
            ("/opt/b/bin/it's run", 0o750, "#!/bin/sh\necho ran\n"),
            ("/opt/b/linked", 0o640, "SITE=debian-13\n"),
        ]
    );
    let output = project.build(&[]).text();
    assert!(output.contains("/opt/b/${{ a }}") && !output.contains(".git"), "{output}");
}

#[test]
#[cfg(unix)]
fn a_tree_that_cannot_be_carried_says_why() {
    let spec = "files: [{path: /opt/a, contentFrom: {tree: app}}]";
    let outside = Project::new().file("private", "a");
    let cases = [
        (format!("ln -s {} app/out", outside.path("").display()), "outside-root"),
        ("ln -s . app/a; ln -s . app/b".into(), "limit-exceeded"),
        ("ln -s gone app/a".into(), "unreadable-file"),
        ("mkfifo app/a".into(), "unreadable-file"),
        ("rm -r app; touch app".into(), "unreadable-file"),
        ("mkdir app/empty".into(), "invalid-value"),
    ];
    for (script, code) in cases {
        let project = app(spec);
        run_script(&project, &script);
        project.build(&["--deny-warnings"]).refused(code);
    }
    for spec in [
        "units: [{name: a.service, contentFrom: {tree: app}}]",
        "files: [{path: /a, content: b, contentFrom: {tree: app}}]",
        "files: [{path: /a, contentFrom: {tree: app, file: app/.env}}]",
        "units: [{name: a.service, contentFrom: {tree: app, file: app/.env}}]",
    ] {
        app(spec).build(&[]).refused("conflicting-keys");
    }
}

#[test]
fn a_time_zone_must_exist() {
    assert_refused(&[
        ("timezone: Europe/Berln", "invalid-value", "did you mean `Europe/Berlin`?"),
        ("timezone: UTC+1; reboot", "invalid-value", "list-timezones"),
    ]);
}

#[test]
fn a_node_gets_a_proxy_for_docker_only_if_it_names_docker() {
    let has_it = |rest: &str| {
        let spec = node(
            "worker",
            "1.34.3",
            &format!("os: debian-13\nproxy: {{http: 'http://p:1'}}\n{rest}"),
        );
        Built::spec(&spec).files.keys().any(|path| path.contains("docker.service.d"))
    };
    assert_eq!([has_it(""), has_it("packages: [docker.io]")], [false, true]);
}

#[test]
#[ignore = "needs container"]
fn a_host_gets_its_tree_its_time_zone_and_a_proxy_for_a_running_docker() {
    let project = app("timezone: asia/tokyo
proxy: {https: 'http://proxy.example:3128'}
files: [{path: /opt/app, contentFrom: {tree: app, template: true}}]
commands: [/opt/app/bin/* >/srv/out]");
    for format in FORMATS {
        let guest = Guest::container(Root::Trixie)
            .service("docker", "echo $HTTPS_PROXY >/srv/proxy; exec sleep infinity")
            .probe("date +%Z; until [ -e /srv/proxy ]; do sleep 0.1; done");
        let node = boot(guest, &project, "debian-13", format);
        node.assert_success();
        assert_eq!([node.report("probe"), node.text("/srv/out")], ["JST\n", "ran\n"]);
        assert_eq!(node.text("/srv/proxy"), "http://proxy.example:3128\n");
    }
}
