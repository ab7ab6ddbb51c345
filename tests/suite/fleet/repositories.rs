//! `packageRepositories`, `packageUpgrade` and `after: packages`, with real apt and real dnf.

use std::fs;
use std::sync::LazyLock;

use super::{assert_refused, boot};
use crate::common::{FORMATS, run_script};
use crate::kubernetes::Built;
use crate::support::{Booted, Guest, Project, Root, sha256};

pub const URL: &str = "http://127.0.0.1:8080";
const SERVER: &str = "exec python3 -m http.server -b 127.0.0.1 -d /srv/repository 8080";

/// Two keys in every form, and apt repositories that the first has signed.
const MAKE: &str = r#"
umask 022
export GNUPGHOME=$PWD/keys
mkdir -m700 keys
trap 'gpgconf --kill gpg-agent' EXIT
for name in good other; do
    gpg --batch --passphrase '' --quick-generate-key $name rsa2048 sign never
    gpg --armor --export $name >$name.asc
done
gpg --export good >good.gpg
gpg --armor --export-secret-keys good >private.asc
gpg --export-secret-keys good >private.gpg

# deb NAME VERSION FOLDER: builds a package there, and prints its entry for the index.
deb() {
    mkdir -p $1-$2/{DEBIAN,etc/$1} repository/$3
    printf 'Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: ucc\nDescription: a stand-in\n' $1 $2 >$1-$2/DEBIAN/control
    printf '#!/bin/sh\nid %s || useradd -rU %s\n' $1 $1 >$1-$2/DEBIAN/postinst
    chmod 755 $1-$2/DEBIAN/postinst
    echo packaged >$1-$2/etc/$1/config
    local file=repository/$3/$1-$2.deb
    dpkg-deb --root-owner-group -Zgzip -b $1-$2 $file >&2
    cat $1-$2/DEBIAN/control
    printf 'Filename: %s\nSize: %s\nSHA256: %.64s\n\n' $1-$2.deb $(stat -c%s $file) "$(sha256sum $file)"
}
# sign FOLDER INDEX
sign() (
    cd repository/$1
    printf 'Date: %s\nSHA256:\n %.64s %s %s\n' "$(date -Ru)" "$(sha256sum $2)" $(stat -c%s $2) $2 |
        gpg -u good --clearsign -o InRelease
)
mkdir -p repository/{flat,third,suites/dists/trixie/main/binary-all}
deb agent 1 flat >repository/flat/Packages
deb tool 1 third >repository/third/Packages
deb old 2 suites >repository/suites/dists/trixie/main/binary-all/Packages
deb old 1 . >/dev/null
sign flat Packages
sign third Packages
sign suites/dists/trixie main/binary-all/Packages

# A repository laid out like Docker's. Its `docker` logs each call with the working directory.
mkdir -p docker-ce-1/usr/{bin,lib/systemd/system} repository/docker/dists/trixie/stable/binary-all
printf '#!/bin/sh\necho "$PWD: $*" | tee -a /var/log/calls\n' | install /dev/stdin docker-ce-1/usr/bin/docker
printf '[Service]\nExecStart=sleep infinity\n' >docker-ce-1/usr/lib/systemd/system/docker.service
{ deb docker-ce 1 docker; deb docker-compose-plugin 1 docker; } >repository/docker/dists/trixie/stable/binary-all/Packages
sign docker/dists/trixie stable/binary-all/Packages
cp good.asc repository/docker/gpg
cp good.asc good.gpg repository
"#;

/// A project that holds what [`MAKE`] makes. That is made once, since RSA keys take time.
pub fn project(spec: &str) -> Project {
    static ARCHIVE: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let folder = Project::new();
        run_script(&folder, &format!("({MAKE}); tar -cf all.tar repository *.asc *.gpg"));
        fs::read(folder.path("all.tar")).unwrap()
    });
    let project = Project::spec(spec).file("all.tar", &*ARCHIVE);
    run_script(&project, "tar -xf all.tar");
    project
}

/// `keyFrom` for a key that the guest's server has.
fn fetched(name: &str) -> String {
    let sum = sha256(fs::read(project("").path(name)).unwrap());
    format!("{{url: '{URL}/{name}', sha256: '{sum}'}}")
}

pub fn serving(root: Root, project: &Project) -> Guest {
    let guest = Guest::container(root).folder("/srv/repository", project.path("repository"));
    guest.service("mirror", SERVER)
}

/// Keys for a directory and two files whose owner only the package `agent` creates.
fn late_files() -> String {
    format!(
        "directories: [{{path: /var/lib/agent, owner: 'agent:agent', permissions: '0750', after: packages}}]
files:
  - {{path: /etc/agent/config, content: mine, owner: 'agent:agent', permissions: '0640', after: packages}}
  - {{path: /var/lib/agent/key, owner: agent, after: packages, contentFrom: {}}}",
        fetched("good.gpg")
    )
}

#[track_caller]
fn assert_late_files(node: &Booted) {
    assert_eq!(node.text("/etc/agent/config"), "mine");
    let stats =
        ["/etc/agent/config", "/var/lib/agent", "/var/lib/agent/key"].map(|it| node.stat(it));
    assert_eq!(stats, ["0640 agent:agent", "0750 agent:agent", "0644 agent:root"]);
}

#[test]
#[ignore = "needs container, gpg"]
fn apt_installs_and_upgrades_from_signed_repositories() {
    let systems = FORMATS.map(|format| (Root::Trixie, "debian-13", format, "good.asc"));
    for (root, os, format, key) in
        systems.into_iter().chain([(Root::Bullseye, "debian-11", FORMATS[0], "good.gpg")])
    {
        let suites = if os == "debian-11" { "suites: trixie, " } else { "" };
        let project = project(&format!(
            "packageRepositories:
  - {{name: flat, url: '{URL}/flat', keyFrom: {{file: good.asc}}}}
  - {{name: suites, url: '{URL}/suites', {suites}components: main, keyFrom: {{file: good.gpg}}, options: {{arch: all}}}}
  - {{name: third, url: '{URL}/third/', keyFrom: {}}}
packageUpgrade: true\npackages: [agent, tool]\n{}",
            fetched(key),
            late_files()
        ));
        let guest = serving(root, &project)
            .file(
                "/etc/harness/early",
                "PATH=/usr/sbin:/usr/bin:/sbin:/bin dpkg -i /srv/repository/old-1.deb",
            )
            .probe("dpkg-query -W agent old tool");
        let node = boot(guest, &project, os, format);
        node.assert_success();
        assert_eq!(node.report("probe"), "agent\t1\nold\t2\ntool\t1\n");
        assert_late_files(&node);
    }
}

#[test]
#[ignore = "needs container, gpg"]
fn a_wrong_key_or_a_dead_server_fails_the_run_although_no_package_is_missing() {
    for (url, key, cause) in
        [(URL, "other", "not signed"), ("http://127.0.0.1:1", "good", "Failed to fetch")]
    {
        let project = project(&format!(
            "packageRepositories: [{{name: a, url: '{url}/flat', keyFrom: {{file: {key}.asc}}}}]"
        ));
        let guest = serving(Root::Trixie, &project)
            .recorder("/usr/local/bin/sleep")
            .file("/etc/apt/apt.conf.d/quick", "Acquire::Retries 0;");
        let node = boot(guest, &project, "debian-13", "shell");
        assert_eq!(node.status(), "failed repositories 100");
        assert!(node.text("/var/log/ucc/bootstrap.log").contains(cause), "{cause}");
    }
}

/// Signs the packages `agent` 1 and `old` 2 with the first key, and installs `old` 1.
const MAKE_RPMS: &str = r#"
export HOME=/root
cd /srv/repository
gpg --batch --import /srv/private.asc
for package in agent:1 old:1 old:2; do
    name=${package%:*}
    printf '%s\n' "Name: $name" "Version: ${package#*:}" 'Release: 1' 'Summary: a stand-in' 'License: none' \
        'BuildArch: noarch' 'AutoReq: no' %description %install "install -D /dev/null %{buildroot}/etc/$name/config" \
        '%pre -p <lua>' "os.execute('/usr/sbin/useradd -rU $name')" %files "/etc/$name" >/tmp/spec
    rpmbuild --quiet -bb --define '_rpmdir /srv/repository' /tmp/spec
done
rpm -i noarch/old-1*
rpmsign --define '_gpg_name good' --define '__gpg /usr/bin/gpg' --addsign noarch/*
gpgconf --kill all
createrepo_c --quiet .
mkdir -p /etc/yum.repos.d
echo 10 | install -D /dev/stdin /etc/dnf/vars/releasever
"#;

#[test]
#[ignore = "needs lookalike, gpg"]
fn dnf_takes_packages_that_the_key_has_signed_and_no_others() {
    let right = FORMATS.map(|format| (format, "good.gpg", "success"));
    for (format, key, status) in
        right.into_iter().chain([("shell", "other.asc", "failed upgrade 1")])
    {
        let project = project(&format!(
            "packageRepositories: [{{name: a, url: '{URL}', keyFrom: {{file: {key}}}, options: {{priority: 5}}}}]
packageUpgrade: true\npackages: [agent]\n{}",
            late_files()
        ));
        let guest = serving(Root::Lookalike, &project)
            .file("/srv/private.asc", fs::read(project.path("private.asc")).unwrap())
            .file("/etc/harness/early", MAKE_RPMS)
            .probe("HOME=/root rpm -q old agent");
        let guest =
            if status == "success" { guest } else { guest.recorder("/usr/local/bin/sleep") };
        let node = boot(guest, &project, "rocky-10", format);
        assert_eq!(node.status(), status);
        if status == "success" {
            assert_eq!(node.report("probe"), "old-2-1.noarch\nagent-1-1.noarch\n");
            assert_late_files(&node);
        } else {
            assert!(node.report("probe").starts_with("old-1-1.noarch\n"));
        }
    }
}

#[test]
#[ignore = "needs gpg"]
fn a_key_is_taken_however_it_was_saved_and_refused_if_it_is_damaged() {
    let project = project(
        "os: debian-13\npackageRepositories: [{name: a, url: 'https://a', keyFrom: {file: key}}]",
    );
    let read = |name: &str| fs::read(project.path(name)).unwrap();
    let [good, other] = ["good.asc", "other.asc"].map(|it| String::from_utf8(read(it)).unwrap());
    let save = |key: &[u8]| fs::write(project.path("key"), key).unwrap();
    let lines: Vec<_> = good.split_inclusive('\n').collect();
    let without = |line: usize| [&lines[..line], &lines[line + 1..]].concat().concat();
    let forms = [
        read("good.gpg"),
        format!("\u{feff}{}", good.replace('\n', "\r\n")).into(),
        format!("pub rsa2048\n{}", good.replace("\n\n", "\nVersion: 1\n\n").replace('\n', " \n  "))
            .into(),
        without(lines.len() - 2).into(),
    ];
    for form in forms {
        save(&form);
        assert_eq!(Built::of(&project, &["--deny-warnings"]).text("/etc/apt/keyrings/a.asc"), good);
    }
    let both = good.clone() + &other;
    save(both.as_bytes());
    assert_eq!(Built::of(&project, &[]).text("/etc/apt/keyrings/a.asc"), both);

    let damaged = [
        (read("private.asc"), "a private key"),
        (read("private.gpg"), "a private key"),
        (without(4).into(), "checksum"),
        (without(lines.len() - 1).into(), "`-----END` line"),
        (read("good.gpg")[..400].into(), "cut short"),
        (b"<html>Not found</html>".into(), "not an OpenPGP"),
        (Vec::new(), "not an OpenPGP"),
    ];
    for (key, reason) in damaged {
        save(&key);
        let stderr = project.build(&[]).refused("bad-repository-key");
        assert!(stderr.contains(reason) && stderr.contains("spec.yaml:2"), "{stderr}");
    }
}

#[test]
fn an_entry_that_the_package_manager_would_misread_is_refused() {
    let spec =
        |keys: &str| format!("packageRepositories: [{{name: a, url: 'https://a', {keys}}}]\n");
    let unsigned = |keys: &str| spec(&format!("verify: false, {keys}"));
    assert_refused(&[
        (spec(""), "missing-key", "has no key"),
        (unsigned("key: a"), "conflicting-keys", "nothing is checked"),
        (spec("keyFrom: {url: 'https://a/key'}"), "missing-key", "`sha256`"),
        (unsigned("").replace("name: a", "name: ../a"), "invalid-value", "repository's name"),
        (unsigned("").replace("https://a", "deb https://a b c"), "invalid-value", "not the URL"),
        (unsigned("suites: [stable]"), "invalid-value", "needs `components`"),
        (unsigned("suites: [./], components: [a]"), "invalid-value", "flat"),
        (unsigned("components: [a b]"), "invalid-value", "not one suite"),
        (unsigned("options: {arch: 'a] b'}"), "invalid-value", "commas"),
        (unsigned("options: {trusted: 'no'}"), "invalid-value", "under `options`"),
        (unsigned("each: [1, 2]"), "duplicate-name", "twice"),
        (unsigned("components: [a]") + "os: rocky-9", "unsupported-feature", "dnf has neither"),
        (unsigned("") + "os: flatcar", "unsupported-feature", "no package manager"),
        ("os: flatcar\npackageUpgrade: true".into(), "unsupported-feature", "no package manager"),
    ]);
}

#[test]
fn a_login_in_the_address_is_for_root_alone() {
    let spec = "os: debian-13\npackageRepositories: [{name: a, url: 'https://me:word@a/$(ARCH)', verify: false}]";
    let list = &Built::spec(spec).files["/etc/apt/sources.list.d/a.list"];
    assert_eq!(*list, (0o600, "deb [trusted=yes] https://me:word@a/$(ARCH) /\n".into()));
}
