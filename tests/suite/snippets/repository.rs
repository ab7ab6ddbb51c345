//! Package repositories and downloads for a guest, whose programs only record their calls.

use std::process::Command;

use crate::support::{Project, Verdict, sha256};

/// A service that can be enabled and started, and does nothing.
pub const IDLE_UNIT: &str =
    "[Service]\nExecStart=sleep infinity\n[Install]\nWantedBy=multi-user.target\n";
/// apt's source for the distribution of [`debs`], in a guest that has it in `/srv/repository`.
pub const SOURCES_LIST: &str = "deb [trusted=yes] file:/srv/repository/distribution /\n";

/// A program that knows its version and its images, and notes every other call.
pub fn stand_in(version: &str) -> String {
    format!(
        "#!/bin/sh\n[ \"$1\" != version ] || exec echo v{version}\n\
         [ \"$1\" != config ] || exec printf 'registry.test/%s:v{version}\\n' etcd kube-proxy pause\n\
         echo \"${{0##*/}}\" \"$@\" >>/var/log/calls\n"
    )
}

fn run(project: &Project, script: &str) {
    let mut bash = Command::new("bash");
    Verdict::of(bash.args(["-ec", script]).current_dir(project.path(""))).success();
}

/// A signed flat repository in `repository/`, laid out as Kubernetes' own, and containerd and `tool`
/// in `repository/distribution/`. Once unpacked, each runs `/etc/postinst NAME` if that exists.
pub fn debs(versions: &[&str]) -> Project {
    let kubernetes =
        ["kubelet", "kubeadm", "kubectl"].map(|name| versions.iter().map(move |it| (name, *it)));
    let mut project = Project::new();
    let distribution = [("containerd", "2.0.0"), ("tool", "1.0.0")];
    for (name, version) in kubernetes.into_iter().flatten().chain(distribution) {
        let control = format!(
            "Package: {name}\nVersion: {version}-1.1\nArchitecture: all\nMaintainer: ucc\n\
             Description: a stand-in\n"
        );
        let root = format!("packages/{name}_{version}");
        let postinst = format!("#!/bin/sh\n[ ! -e /etc/postinst ] || /etc/postinst {name}\n");
        project = project
            .file(&format!("{root}/DEBIAN/postinst"), postinst)
            .file(&format!("{root}/DEBIAN/control"), control)
            .file(&format!("{root}/usr/bin/{name}"), stand_in(version))
            .file(&format!("{root}/usr/lib/systemd/system/{name}.service"), IDLE_UNIT);
    }
    let project = project
        .file(
            "packages/containerd_2.0.0/etc/containerd/config.toml",
            "disabled_plugins = [\"cri\"]\n",
        )
        .file("packages/containerd_2.0.0/DEBIAN/conffiles", "/etc/containerd/config.toml\n");
    run(
        &project,
        r#"chmod -R u=rwx,go=rx packages
        umask 022
        index() {
            for root; do
                deb=${root##*/}.deb
                dpkg-deb --root-owner-group -Zgzip -b "$root" "$deb" >&2
                cat "$root/DEBIAN/control"
                printf 'Filename: %s\nSize: %s\nSHA256: %.64s\n\n' "$deb" "$(stat -c%s "$deb")" "$(sha256sum "$deb")"
            done >Packages
        }
        mkdir -p repository/distribution && cd repository/distribution
        index ../../packages/{containerd,tool}*
        cd .. && index ../packages/kube*
        printf 'Date: %s\nSHA256:\n %.64s %s Packages\n' "$(date -Ru)" "$(sha256sum Packages)" "$(stat -c%s Packages)" >Release
        export GNUPGHOME=$PWD/../keys
        mkdir -m700 "$GNUPGHOME"
        trap 'gpgconf --kill gpg-agent' EXIT
        gpg --batch --passphrase '' --quick-generate-key test ed25519 sign never
        gpg --armor --export >Release.key
        gpg --clearsign -o InRelease Release"#,
    );
    project
}

/// Released binaries in `repository/`, laid out as Kubernetes' and the CNI plugins' own.
pub fn releases() -> Project {
    let mut project =
        Project::new().file("repository/stable-1.34.txt", "v1.34.7").file("loopback", "");
    for arch in ["amd64", "arm64"] {
        for name in ["kubelet", "kubeadm", "kubectl"] {
            let path = format!("repository/v1.34.7/bin/linux/{arch}/{name}");
            let sum = sha256(stand_in("1.34.7"));
            project = project.file(&path, stand_in("1.34.7")).file(&format!("{path}.sha256"), sum);
        }
    }
    run(
        &project,
        "mkdir repository/v1 && cd repository/v1
        for name in cni-plugins-linux-{amd64,arm64}-v1.tgz; do
            tar -C ../.. -czf $name loopback && sha256sum $name >$name.sha256
        done",
    );
    project
}
