//! Debian guests with the tools or the shape of another system. None of them is that system.

use super::INSTALL;
use super::accounts::KEY;
use crate::boot::LOG;
use crate::kubernetes::node;
use crate::snippets::repository::{IDLE_UNIT, debs, stand_in};
use crate::support::{Booted, Guest, Project, Root};

const URL: &str = "http://127.0.0.1:8080";

fn boot(guest: Guest, format: &str, options: &str, spec: &str) -> Booted {
    let options = Vec::from_iter(options.split(' ').chain(["--format", format]));
    guest.boot(format, Project::spec(spec).build(&options).bytes())
}

/// A container shares the host's kernel, so whatever would change that is a stand-in.
fn guest() -> Guest {
    let programs = ["modprobe", "sysctl", "swapoff"].map(|name| format!("/usr/local/sbin/{name}"));
    programs.iter().fold(Guest::container(Root::Lookalike), |guest, it| guest.program(it, "true"))
}

/// Builds one RPM for each `NAME VERSION` into /srv/repository, with a program and a unit of that name.
const MAKE_RPMS: &str = r#"
export HOME=/root
mkdir -p /srv/repository /etc/yum.repos.d
while read -r name version; do
    cat >/tmp/spec <<END
Name: $name
Version: $version
Release: 1
Summary: a stand-in
License: none
BuildArch: noarch
AutoReq: no
%description
%install
install -Dm755 /srv/program-$version %{buildroot}/usr/bin/${name%.io}
install -Dm644 /srv/unit %{buildroot}/usr/lib/systemd/system/${name%.io}.service
%files
/usr/bin/*
/usr/lib/systemd/system/*
END
    rpmbuild --quiet -bb --define '_rpmdir /srv/repository' /tmp/spec
done <<END
$(printf '%s\n' kube{let,adm,ctl}\ 1.3{4.1,4.10,5.0} {containerd.io,"kernel-modules-extra-$(uname -r)"}\ 1.35.0)
END
createrepo_c --quiet /srv/repository
printf '%s\n' '[base]' name=base baseurl=file:///srv/repository 'includepkgs=kernel* containerd*' gpgcheck=0 >/etc/yum.repos.d/base.repo
echo 10 | install -D /dev/stdin /etc/dnf/vars/releasever
"#;

#[test]
#[ignore = "needs lookalike"]
fn real_dnf_installs_the_kernel_s_modules_and_a_pinned_kubernetes() {
    let mut guest = guest()
        .program("/usr/local/sbin/modprobe", "ls /usr/bin/kernel-modules-extra-*")
        .program("/usr/bin/getenforce", "echo Disabled")
        .file("/srv/unit", IDLE_UNIT)
        .file("/etc/harness/early", MAKE_RPMS)
        .probe("export HOME=/root; dnf -y -q upgrade >&2; rpm -q kubelet kubeadm containerd.io");
    for version in ["1.34.1", "1.34.10", "1.35.0"] {
        guest = guest.file(&format!("/srv/program-{version}"), stand_in(version));
    }
    let rest = format!(
        "{INSTALL}  repository: {URL}\ninclude:
          - {{snippet: containerd, with: {{source: distribution}}}}
          - {{snippet: kubernetes-rpm, with: {{verify: false}}}}\npackages: [containerd.io]"
    );
    let guest =
        guest.service("mirror", "exec python3 -m http.server -b 127.0.0.1 -d /srv/repository 8080");
    let node = boot(guest, "cloud-config", "--os=rocky-10", &node("worker", "1.34", &rest));
    assert_eq!(node.status(), "success");
    let installed =
        "kubelet-1.34.10-1.noarch\nkubeadm-1.34.10-1.noarch\ncontainerd.io-1.35.0-1.noarch\n";
    assert_eq!(node.report("probe"), installed);
    assert_eq!(node.text("/var/log/calls"), "kubeadm join --config /etc/kubeadm.yml\n");
}

/// The series 1.30 gets a signature of version 3 and a key that has expired, and 1.31 the renewed key.
/// Another suite has expired as a whole.
const END_THE_SERIES: &str = r#"
export GNUPGHOME=/srv/keys
mkdir -m700 $GNUPGHOME /srv/v1.31 /srv/v1.31/deb
cd /srv/v1.30/deb
then='gpg --batch --quiet --faked-system-time'
$then 20200101T000000 --passphrase '' --quick-generate-key old rsa3072 sign 1y
gpg --armor --export >Release.key
gpg --batch --quick-set-expire "$(gpg --with-colons -k | awk -F: '$1 == "fpr" { print $10 }')" 0
gpg --armor --export >/srv/v1.31/deb/Release.key
gpg --batch --export-secret-keys | gpg1 --homedir /srv --import
gpg1 --homedir /srv --yes --force-v3-sigs --digest-algo SHA256 --clearsign -o InRelease Release
gpgconf --kill gpg-agent
cd distribution
printf 'Date: Wed, 01 Jan 2020 00:00:00 UTC\nValid-Until: Thu, 02 Jan 2020 00:00:00 UTC\n' >/srv/Release
echo 'deb [trusted=yes] file:/srv /
deb [trusted=yes] file:/srv/v1.30/deb/distribution /' >/etc/apt/sources.list
"#;

#[test]
#[ignore = "needs lookalike, gpg"]
fn a_series_that_has_ended_installs_all_the_same() {
    let guest = guest()
        .folder("/srv/v1.30/deb", debs(&["1.30.14"]).path("repository"))
        .file("/etc/harness/early", END_THE_SERIES)
        .service("mirror", "exec python3 -m http.server -b 127.0.0.1 -d /srv 8080")
        .probe("kubeadm version; gpg1 --list-packets <(sed -n '/BEGIN PGP SIGNATURE/,$p' /srv/v1.30/deb/InRelease)");
    let spec = node("worker", "1.30", &format!("{INSTALL}  repository: {URL}/v1.30/deb\n"));
    let node = boot(guest, "shell", "--os=debian-13", &spec);
    assert_eq!(node.status(), "success");
    let (probe, log) = (node.report("probe"), node.text(LOG));
    assert!(probe.starts_with("v1.30.14\n") && probe.contains("version 3"), "{probe}");
    assert!(log.contains("is expired") && log.contains("is not signed"), "{log}");
}

#[test]
#[ignore = "needs lookalike"]
fn needrestart_leaves_the_runner_alone() {
    let replace_libc = "cd /usr/lib/*-linux-gnu; cp libc.so.6 new; mv new libc.so.6";
    let spec = format!(
        "preKubeadmCommands: ['apt-get --version; {replace_libc}', needrestart -r a -l, sleep 1]"
    );
    for (os, status) in [("ubuntu-24.04", "success"), ("debian-13", "failed pre-2 255")] {
        let others = "$nrconf{override_rc}{qr(^(?!ucc))} = 0;\n";
        let guest = guest().file("/etc/needrestart/conf.d/others.conf", others);
        assert_eq!(boot(guest, "shell", &format!("--os={os}"), &spec).status(), status);
    }
}

#[test]
#[ignore = "needs lookalike"]
fn the_node_s_ports_are_opened_and_its_own_address_is_not_proxied() {
    let rules = "*filter\n-A INPUT -p tcp --dport 22 -j ACCEPT\n-A INPUT -j REJECT\n-A FORWARD -j REJECT\n-A OUTPUT -j REJECT\nCOMMIT\n";
    let spec = "
include: [{snippet: node-preparation, with: {firewallPorts: [8472/udp]}}]
kubernetes: {version: 1.34.3, role: init}
proxy: {http: 'http://proxy.example:3128'}";
    let guest = || guest().program("/usr/bin/kubeadm", "echo $NO_PROXY >/srv/direct");
    let oracle = guest()
        .file("/etc/iptables/rules.v4", rules)
        .program("/usr/sbin/iptables-restore", "cat >/srv/loaded");
    let node = boot(oracle, "cloud-config", "--provider=oracle", spec);
    let loaded = node.text("/srv/loaded");
    let opened = Vec::from_iter(loaded.lines().filter_map(|it| it.split(' ').nth(5)));
    assert_eq!(
        opened,
        ["22", "10250", "10256", "30000:32767", "30000:32767", "6443", "2379:2380", "8472"]
    );
    assert!(
        loaded.ends_with("ACCEPT\n-A INPUT -j REJECT\n-A OUTPUT -j REJECT\nCOMMIT\n"),
        "{loaded}"
    );
    assert!(node.text("/srv/direct").ends_with(",192.0.2.1,guest\n"));
    let dropin = node.text("/etc/systemd/system/kubelet.service.d/ucc-proxy_own.conf");
    assert!(
        dropin.contains("=NO_PROXY=localhost,") && dropin.ends_with(",192.0.2.1,guest\n"),
        "{dropin}"
    );

    let azure =
        guest().service("firewalld", "exec sleep infinity").recorder("/usr/bin/firewall-cmd");
    let azure = azure.program("/usr/bin/getenforce", "echo Disabled").file("/etc/dnf/dnf.conf", "");
    let calls = boot(azure, "shell", "--provider=azure --os=rhel-9", spec).text("/var/log/calls");
    assert!(
        calls.contains("--permanent --add-port=2379-2380/tcp\n") && calls.ends_with("--reload\n"),
        "{calls}"
    );
}

/// Before Ignition: Fedora CoreOS's links, and most groups outside /etc/group.
const COREOS_SHAPE: &str = "
for link in opt:opt home:home root:roothome srv:srv mnt:mnt; do
    rm -rf /var/${link#*:}; mv /${link%:*} /var/${link#*:}; ln -s var/${link#*:} /${link%:*}
done
sed -i -E '/^(dialout|kvm):/d' /etc/group /etc/gshadow
printf '%s\\n' dialout:x:518: kvm:x:536: >/var/lib/extrausers/group";
/// After it: nothing but /etc and /var can be written.
const COREOS_MOUNTS: &str = "
sed -i 's/^group:.*/group: files extrausers/' /etc/nsswitch.conf
mount --bind /etc /etc; mount --bind /var /var; mount -t tmpfs tmpfs /tmp; mount -o remount,bind,ro /
: >/etc/fstab";

#[test]
#[ignore = "needs lookalike"]
fn a_guest_in_the_shape_of_fedora_coreos_gets_its_groups_folders_and_mounts() {
    let updater = "[Service]\nType=oneshot\nExecStart=cp /var/lib/ucc/status /var/log/updater\n";
    let spec = "
include: [{snippet: node-preparation, with: {selinux: unchanged}}]
users: [{name: ops, groups: [adm, dialout], primaryGroup: kvm, sshAuthorizedKeys: [KEY]}]
directories: [{path: /opt, permissions: '0750'}]
files: [{path: /home/ops/a, content: kept, owner: ops}, {path: /mnt/scratch/b, content: moved}]
mounts: [[tmpfs, /var/home, tmpfs], [tmpfs, /mnt/scratch, tmpfs]]
preKubeadmCommands: ['! touch /usr/a /a']";
    let probe = "id -Gn ops; stat -Lc %a /opt; cat /home/ops/a /mnt/scratch/b; echo; cut -d' ' -f2 /etc/fstab
        grep -c ssh-ed25519 /home/ops/.ssh/authorized_keys.d/*; sleep 1; cat /var/log/updater";
    let guest = guest()
        .file("/etc/harness/early", COREOS_SHAPE)
        .file("/etc/harness/late", COREOS_MOUNTS)
        .file("/etc/systemd/system/zincati.service", updater)
        .file(
            "/etc/systemd/system/multi-user.target.d/zincati.conf",
            "[Unit]\nWants=zincati.service\n",
        )
        .probe(probe);
    let node = boot(guest, "ignition", "--os=fedora-coreos", &spec.replace("KEY", KEY));
    assert_eq!(node.status(), "success");
    let expected = "kvm adm dialout\n750\nkeptmoved\n/var/home\n/var/mnt/scratch\n1\nsuccess\n";
    assert_eq!(node.report("probe"), expected);
}

#[test]
#[ignore = "needs lookalike"]
fn flatcar_s_other_time_service_gives_way_to_the_spec_s_servers() {
    for (ntp, state) in
        [("{servers: [ntp.example]}", "inactive\n"), ("{enabled: true}", "active\n")]
    {
        let guest = guest()
            .file("/usr/lib/systemd/system/ntpd.service", "[Service]\nExecStart=sleep infinity\n")
            .file("/etc/systemd/system/basic.target.d/ntpd.conf", "[Unit]\nWants=ntpd.service\n")
            .probe("systemctl is-active ntpd");
        let node = boot(guest, "ignition", "--os=flatcar", &format!("ntp: {ntp}"));
        assert_eq!((node.status(), node.report("probe")), ("success".into(), state.into()));
    }
}

#[test]
#[ignore = "needs container"]
fn the_run_needs_no_folder_that_programs_can_be_run_from() {
    let mounts = "for folder in /var /tmp; do mount --bind $folder $folder; mount -o remount,bind,noexec $folder; done";
    let spec = "bootCommands: [echo early]\nfiles: [{path: /run/a}]\npreKubeadmCommands: [{run: echo a, timeout: 9s}]";
    let guest = Guest::container(Root::Trixie).file("/etc/harness/late", mounts);
    boot(guest, "ignition", "--os=debian-13", spec).assert_success();
}

/// Ubuntu 26.04 has these in place of GNU's coreutils and sudo. Its systemd needs cgroup v2, of which
/// the guest sees only its own group.
const USE_RUST_TOOLS: &str = "
[ -e /sys/fs/cgroup/cgroup.controllers ] || mount --bind /sys/fs/cgroup/unified /sys/fs/cgroup
ln -sf /usr/lib/cargo/bin/coreutils/* /usr/local/sbin/
ln -sf /usr/lib/cargo/bin/sudo /usr/local/sbin/
rm /usr/local/sbin/sync";

#[test]
#[ignore = "needs sid"]
fn uutils_sudo_rs_and_the_newest_cloud_init_run_every_kind_of_step() {
    let spec = "
users: [{name: admin, sudo: 'ALL=(ALL) NOPASSWD:ALL'}]
files: [{path: /home/admin/a, content: a, owner: admin, permissions: '4750'}]
directories: [{path: /srv/d, owner: admin}]
links: [{path: /srv/l, target: /srv/d}]
preKubeadmCommands:
  - kept=1; timeout --version | grep uutils; sudo --version 2>&1 | grep sudo-rs
  - {run: \"trap '' TERM; sleep 60\", timeout: 1s, allowFailure: true}
  - {run: mkdir /srv/once && exit 1; true, retries: 1}
  - {parallel: ['true', 'true']}
  - {reboot: true}
  - runuser -u admin -- sudo -n touch /srv/l/by-sudo$kept
  - |
    true
    exit 7";
    for format in ["cloud-config", "shell"] {
        let guest = Guest::container(Root::Sid).file("/etc/harness/early", USE_RUST_TOOLS);
        let node = boot(guest, format, "--os=ubuntu-26.04", spec);
        assert_eq!(node.status(), "failed pre-7 7");
        assert!(
            node.text(LOG).contains("status 124 is allowed")
                && node.text(LOG).contains("line 2:exit 7")
        );
        assert_eq!(node.stat("/home/admin/a"), "4750 admin:root");
        assert_eq!(node.stat("/srv/d/by-sudo1"), "0644 root:root");
    }
}
