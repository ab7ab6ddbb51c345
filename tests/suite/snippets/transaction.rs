//! One transaction for the packages of the spec and of the snippets.

use super::boots::{CALLS, JOIN, URL, boot, guest, serving};
use super::repository::{SOURCES_LIST, debs};
use crate::kubernetes::node;
use crate::support::{Guest, Project};

const REFRESH: &str = "apt-get update";

fn spec(rest: &str) -> String {
    node("worker", "1.34.1", &format!("  install: true\n  repository: {URL}\n{rest}"))
}

fn step_names(spec: &str) -> String {
    let options = ["--os=debian-13", "--provider=nocloud", "--compression=none"];
    let config = Project::spec(spec).build(&options).text();
    let calls = config.lines().filter_map(|line| line.trim_start().strip_prefix("_step "));
    Vec::from_iter(calls.filter_map(|call| call.split(' ').next())).join(" ")
}

/// With real apt, whose refreshes are noted, and without the pauses between attempts.
fn guest_with_mirror() -> Guest {
    let apt =
        format!("[ \"$1\" != update ] || echo {REFRESH} >>{CALLS}\nexec /usr/bin/apt-get \"$@\"");
    serving(guest(), &debs(&["1.34.1"]))
        .file("/etc/apt/sources.list", SOURCES_LIST)
        .program("/usr/local/sbin/apt-get", &apt)
        .program("/usr/local/sbin/sleep", "[ $1 = infinity ] || set 0.1; exec /bin/sleep $1")
}

#[test]
fn the_transaction_never_moves_before_a_step_that_its_packages_may_need() {
    let joined = "configure-containerd packages disable-swap install-containerd";
    let apart = "disable-swap configure-containerd install-packages install-containerd";
    let late = "files: [{path: /etc/apt/preferences.d/a, after: packages}]";
    let cases = [
        (String::new(), apart.to_owned()),
        ("packages: [jq]".into(), joined.to_owned()),
        ("packages: [containerd.io]".into(), format!("packages {apart}")),
        (format!("packages: [jq]\n{late}"), format!("packages late-files {apart}")),
        (
            "packages: [jq]\nmounts: [['nas:/a', /a, nfs]]".into(),
            format!("packages remote-mounts {apart}"),
        ),
    ];
    for (rest, expected) in cases {
        let names = step_names(&spec(&rest));
        assert!(names.contains(&format!(" sysctls {expected} ")), "{rest}: {names}");
    }
    let wait = "include: [{snippet: wait-for-user-data, with: {path: /a}}, {snippet: containerd}]";
    assert_eq!(
        step_names(&format!("packages: [jq]\n{wait}")),
        "setup packages wait-for-user-data configure-containerd install-containerd start-containerd"
    );
}

#[test]
#[ignore = "needs container, gpg"]
fn apt_refreshes_once_and_installs_once() {
    let rest = "jinja: true\npackages: [tool]\ninstallCommands: [tool own]\npreKubeadmCommands: [tool pre]";
    let guest = guest_with_mirror().probe("apt-mark showhold; systemctl is-active containerd");
    let node = boot(guest, &spec(rest), "debian-13", "cloud-config");

    assert_eq!(node.status(), "success");
    assert_eq!(node.text(CALLS), format!("{REFRESH}\ntool own\ntool pre\n{JOIN}"));
    assert_eq!(node.text("/var/log/apt/history.log").matches("\nInstall: ").count(), 1);
    assert_eq!(node.report("probe"), "kubeadm\nkubectl\nkubelet\nactive\n");
    assert!(node.text("/etc/containerd/config.toml").contains("SystemdCgroup = true"));
}

/// At first no repository has anything. The probe brings back one package after the other.
#[test]
#[ignore = "needs container, gpg"]
fn a_missing_package_fails_the_step_that_asks_for_it_and_resume_goes_on() {
    let hide = "cd /srv/repository; mv InRelease Release Packages /srv
        mv distribution/Packages /srv/all; : >distribution/Packages";
    let probe = "cd /srv/repository
        go_on() { cat /var/lib/ucc/status; bash /var/lib/ucc/run resume 2>/dev/null; }
        sed -n '/^Package: tool/,$p' /srv/all >distribution/Packages; go_on
        cp /srv/all distribution/Packages; go_on
        mv /srv/{InRelease,Release,Packages} .; go_on
        apt-mark showhold";
    let guest = guest_with_mirror().file("/etc/harness/early", hide).probe(probe);
    let node = boot(guest, &spec("packages: [tool]"), "debian-13", "ignition");

    let expected = "failed packages 100\nfailed install-containerd 100\n\
                    failed install-kubernetes 100\nkubeadm\nkubectl\nkubelet\n";
    assert_eq!((node.report("probe"), node.status()), (expected.into(), "success".into()));
    assert_eq!(node.text(CALLS).replace(&format!("{REFRESH}\n"), ""), JOIN);
}

/// Every program is there by then, so the snippets alone would find nothing left to do.
#[test]
#[ignore = "needs container, gpg"]
fn a_power_cut_in_the_transaction_leaves_no_package_half_installed() {
    let guest = guest_with_mirror()
        .program(
            "/etc/postinst",
            "if mkdir /var/log/cut; then PATH+=:/usr/local/sbin; power-cut; fi",
        )
        .probe("dpkg --audit; apt-mark showhold");
    let node = boot(guest, &spec(""), "debian-13", "shell");

    assert_eq!((node.status(), node.boots()), ("success".into(), 2));
    assert_eq!(node.report("probe"), "kubeadm\nkubectl\nkubelet\n");
    assert_eq!(node.text(CALLS), format!("{REFRESH}\n{REFRESH}\n{JOIN}"));
}
