//! One spec with every key gives one machine: at first, after another boot, and from an image.

use std::process::Command;

use super::{JOIN, LOG, SUCCESS_MARKER, WORKER, build_for, equipped, trace};
use crate::support::{Booted, Guest, Project, Root, Verdict, sha256};

const CA_BUNDLE: &str = include_str!("../../../benches/workloads/files/corp-ca.pem");
const PAYLOAD: &str = "fetched by the node\n";

/// Holds the package lock over the start of the run, as automatic updates do.
const HOLD_LOCK: &str = r#"exec python3 -c '
import fcntl, os, time
lock = open("/var/lib/dpkg/lock-frontend", "w")
fcntl.lockf(lock, fcntl.LOCK_EX)
while not os.path.exists("/var/lib/ucc/status"):
    time.sleep(0.2)
time.sleep(4)'"#;

/// A unit of the image that is already running when the run starts.
const STEADY: &str = "[Unit]\nDefaultDependencies=no\nBefore=sysinit.target\n[Service]\nType=oneshot\n\
    RemainAfterExit=yes\nExecStart=/bin/sh -c 'echo started >>/var/log/steady'\n[Install]\nWantedBy=multi-user.target\n";
const SLEEPER: &str = "[Service]\nExecStart=/bin/sleep infinity\n";

const PROBE: &str = r#"
for unit in agent after-start-up broken idle unwanted steady; do
    echo $unit $(systemctl is-enabled $unit) $(systemctl is-active $unit)
done
echo timesyncd $(systemctl is-enabled systemd-timesyncd)
systemd-analyze cat-config systemd/timesyncd.conf | grep ^NTP= | tail -n 1 | xargs
hostname
for user in ops app debian; do
    id -nG $user 2>/dev/null | xargs -n1 | sort | xargs
    getent passwd $user | cut -d: -f1,5-
done
getent shadow ops app | cut -d: -f2 | sed 's/^[!*].*/locked/'
runuser -u ops -- sudo -n id -un 2>/dev/null
# Only the files that sshd reads.
cd ~ops && mkdir -p /run/sshd && cat $(sshd -T | sed -n 's/^authorizedkeysfile //p') 2>/dev/null | cut -d' ' -f1,3
"#;
const PROBED: &str = "\
agent enabled active
after-start-up enabled active
broken enabled failed
idle disabled inactive
unwanted masked inactive
steady enabled active
timesyncd enabled
NTP=ntp1.example ntp2.example
node-guest
adm oncall ops
ops:Operations:/home/ops:/bin/bash
users
app::/srv/app:/bin/sh

locked
$6$salt$hash
root
ssh-ed25519 ops
";

fn user_data(os: &str, format: &str) -> Vec<u8> {
    let spec = include_str!("specs/every-key.yaml").replace("PAYLOAD_SHA256", &sha256(PAYLOAD));
    let project = Project::spec(spec + WORKER)
        .file("included.yaml", "preKubeadmCommands: [note included]\n")
        .file("literal.txt", "${{ greeting }} {{ .Name }} ${A} %i\n")
        .file("ca.pem", CA_BUNDLE);
    build_for(os, format, &project)
}

/// Gives the guest a package repository that holds the program `sample`.
fn with_repository(guest: Guest) -> Guest {
    let control =
        "Package: sample\nVersion: 1\nArchitecture: all\nMaintainer: ucc\nDescription: sample\n";
    let source = Project::new()
        .file("deb/DEBIAN/control", control)
        .file("deb/usr/bin/sample", "#!/bin/sh\necho works\n");
    let pack = "chmod -R 755 deb && dpkg-deb -Zgzip --build deb sample.deb";
    Verdict::of(Command::new("sh").args(["-c", pack]).current_dir(source.path(""))).success();
    let deb = std::fs::read(source.path("sample.deb")).unwrap();
    let hash = sha256(&deb);
    guest
        .file(
            "/srv/apt/Packages",
            format!("{control}Filename: ./sample.deb\nSize: {}\nSHA256: {hash}\n", deb.len()),
        )
        .file("/srv/apt/sample.deb", deb)
        .file("/etc/apt/sources.list.d/local.list", "deb [trusted=yes] file:/srv/apt ./\n")
}

fn boot(root: Root, os: &str, format: &str) -> Booted {
    let guest = with_repository(equipped(Guest::container(root)))
        .file("/srv/payload", PAYLOAD)
        .file("/etc/appended", "old\n")
        .service("hold-lock", HOLD_LOCK)
        .file("/etc/systemd/system/steady.service", STEADY)
        .file("/etc/systemd/system/sysinit.target.d/steady.conf", "[Unit]\nWants=steady.service\n")
        .file("/lib/systemd/system/unwanted.service", SLEEPER)
        .file("/lib/systemd/system/containerd.service", SLEEPER)
        .file("/lib/systemd/system/kubelet.service", SLEEPER)
        .probe(&format!(
            "{PROBE}\nfor unit in containerd kubelet; do systemctl start $unit && sleep 0.3 &&
            tr '\\0' '\\n' </proc/$(systemctl show -P MainPID $unit)/environ >/var/log/$unit.env; done
            apt-config dump >/var/log/apt-config"
        ));
    guest.boot(format, user_data(os, format))
}

fn steps(instance: &str) -> Vec<String> {
    let steps = [
        "boot",
        "included",
        "files owned run tmp 640 ops",
        "package works",
        "proxy http://a%40b:pw@proxy.example:3128 http://proxy.example:3129",
        &format!("host node-{instance} {instance}"),
        "kubeadm.yml edited",
        JOIN,
        "post",
    ];
    steps.map(str::to_owned).into()
}

fn assert_files(node: &Booted) {
    for (path, stat, content) in [
        ("/etc/motd", "0644 root:root", "hello\n"),
        ("/etc/hosts", "0644 root:root", "127.0.0.1 localhost\n192.0.2.10 api\n"),
        ("/etc/appended", "0640 ops:adm", "old\nmore\n"),
        ("/etc/sample/owned.conf", "0640 ops:adm", "owned\n"),
        ("/etc/sample/after-owned.conf", "0600 root:root", "after\n"),
        ("/etc/sample/empty", "0644 root:root", ""),
        ("/etc/sample/instance", "0644 root:root", "guest 192.0.2.1\n"),
        ("/etc/sample/from-file", "0644 root:root", "${{ greeting }} {{ .Name }} ${A} %i\n"),
        ("/etc/sample/from-template", "0644 root:root", "hello {{ .Name }} ${A} %i\n"),
        ("/home/ops/.config/tool/settings", "0644 ops:ops", "mine\n"),
        ("/opt/setuid", "4755 root:root", "#!/bin/true\n"),
        ("/opt/bin/fetched", "0750 ops:adm", PAYLOAD),
    ] {
        assert_eq!((node.stat(path).as_str(), node.text(path).as_str()), (stat, content), "{path}");
    }
    for (path, stat) in [
        ("/etc/sample", "0755 root:root"),
        ("/etc/kubeadm.yml", "0600 root:root"),
        ("/home/ops/.bashrc", "0644 ops:ops"),
        ("/home/ops/.config", "0755 ops:ops"),
        ("/home/ops/.config/tool", "0755 ops:ops"),
        ("/opt/binary", "0755 root:root"),
        ("/var/lib/sample", "0750 ops:adm"),
        ("/var/lib/shared", "1777 root:root"),
    ] {
        assert_eq!(node.stat(path), stat, "{path}");
    }
    // NoCloud has an instance id only where cloud-init runs.
    let is_cloud_init = node.format == "cloud-config";
    let id = node.text(if is_cloud_init { "/etc/harness/instance" } else { "/etc/machine-id" });
    assert_eq!(node.text("/etc/sample/id"), id);
    assert!(node.stat("/home/ops").ends_with(" ops:ops"));
    assert_eq!(node.read("/opt/binary").unwrap(), [0, 1, 2, 255]);
    assert_eq!(node.path("/usr/local/bin/b").read_link().unwrap().to_str(), Some("/opt/binary"));
    let kubeadm = node.text("/etc/kubeadm.yml");
    assert!(
        kubeadm.contains("192.0.2.1\"")
            || kubeadm.contains("192.0.2.1\n")
            || kubeadm.contains("192.0.2.1'"),
        "{kubeadm}"
    );
    assert!(kubeadm.ends_with("\n# edited\n"), "{kubeadm}");
}

fn assert_settings(node: &Booted) {
    assert_eq!(node.report("probe"), PROBED);
    let trusted = node.text("/etc/ssl/certs/ca-certificates.crt");
    assert!(CA_BUNDLE.lines().all(|line| trusted.contains(line)));
    assert!(
        node.text("/var/log/apt-config")
            .contains("Acquire::http::Proxy \"http://a%40b:pw@proxy.example:3128\"")
    );
    for unit in ["containerd", "kubelet"] {
        let environment = node.text(&format!("/var/log/{unit}.env")).to_lowercase();
        assert!(
            environment.contains("http_proxy=http://a%40b:pw@proxy.example:3128\n"),
            "{unit}: {environment}"
        );
        let exceptions =
            environment.lines().find_map(|line| line.strip_prefix("no_proxy=")).unwrap();
        for host in [".example", "localhost", "192.0.2.10", "10.96.0.0/12"] {
            assert!(
                exceptions.split(',').any(|exception| exception == host),
                "{host} in {exceptions}"
            );
        }
    }
}

fn assert_first_boot(node: &Booted) {
    assert_eq!(node.status(), "success");
    assert!(node.exists(SUCCESS_MARKER));
    assert_eq!(trace(node), steps("guest"));
    assert_files(node);
    assert_settings(node);
    assert_eq!(node.text("/var/log/agent"), "dropin\n");
    assert_eq!(node.text("/var/log/steady"), "started\n", "a running unit is not restarted");
    assert_eq!(
        node.report("units").lines().filter(|unit| unit.contains(" failed ")).count(),
        1,
        "only broken.service"
    );
    assert!(!node.text(LOG).contains("0123456789abcdef"), "the token is not traced");
}

fn gives_the_same_machine(format: &str) {
    let node = boot(Root::Trixie, "debian-13", format);
    assert_first_boot(&node);
    let log = node.text(LOG);

    let node = node.again();
    assert_eq!(
        trace(&node),
        [steps("guest"), vec!["boot".to_owned()]].concat(),
        "only bootCommands run again"
    );
    assert_eq!(node.status(), "success");
    assert_files(&node);
    assert_settings(&node);
    assert!(node.text(LOG).starts_with(&log));

    let mut image = node.image("copy").file("/var/log/trace", "");
    if format == "ignition" {
        // Ignition refuses to create a group that exists.
        for table in ["/etc/group", "/etc/gshadow"] {
            image = image.file(table, node.text(table).replace("oncall:", "former:"));
        }
    }
    let copy = image.boot(format, user_data("debian-13", format));
    assert_eq!((copy.status().as_str(), trace(&copy)), ("success", steps("copy")));
    assert_eq!(copy.text("/etc/sample/instance"), "copy 192.0.2.1\n");
    assert!(copy.text(LOG).starts_with(&log));
}

in_every_format!("needs container": gives_the_same_machine);

/// Its cloud-init has no `defer`, and yet files belong to new users.
#[test]
#[ignore = "needs container"]
fn gives_the_same_machine_on_debian_11() {
    for format in ["cloud-config", "shell"] {
        let node = boot(Root::Bullseye, "debian-11", format);
        assert_first_boot(&node);
    }
}

fn a_spec_without_steps_has_no_runner(format: &str) {
    let guest = Guest::container(Root::Trixie);
    let node = guest.boot(
        format,
        super::build(format, "users: [{name: ops}]\nfiles: [{path: /etc/a, content: a}]\n"),
    );
    assert_eq!((node.state().as_str(), node.text("/etc/a").as_str()), ("running", "a"));
    assert!(!node.exists("/var/lib/ucc/run"));
    assert!(node.text("/etc/passwd").contains("\nops:"));
    // It is cloud-init that creates this image's own user.
    assert_eq!(node.text("/etc/passwd").contains("\ndebian:"), format == "cloud-config");
}

in_every_format!("needs container": a_spec_without_steps_has_no_runner);

/// cloud-init leaves these fields of an existing user alone.
#[test]
#[ignore = "needs container"]
fn a_user_of_the_image_is_changed() {
    for format in ["ignition", "shell"] {
        let guest = Guest::container(Root::Trixie);
        let spec =
            "users: [{name: backup, gecos: A B, shell: /bin/sh, groups: [adm]}, {name: mail}]";
        let guest = guest.probe("getent passwd backup | cut -d: -f5,7; id -nG backup");
        let node = guest.boot(format, super::build(format, spec));
        assert_eq!(node.report("probe"), "A B:/bin/sh\nbackup adm\n", "{format}");
        assert_eq!(node.state(), "running", "{format}");
    }
}
