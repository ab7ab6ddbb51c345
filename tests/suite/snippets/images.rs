//! The images that a node starts to pull right after the installation.

use super::boots::{CALLS, URL, boot, guest, serving};
use super::repository::{SOURCES_LIST, debs};
use crate::kubernetes::{Built, node};
use crate::support::Kubeadm;
use crate::support::tools::tool;

fn spec(role: &str, version: &str, rest: &str) -> String {
    node(role, version, &format!("  install: true\n  repository: {URL}\n{rest}"))
}

#[test]
fn nothing_is_pulled_where_the_spec_handles_the_runtime_itself() {
    let pulls = |rest: &str| {
        let built = Built::spec(&spec("worker", "1.34.3", &format!("os: debian-13\n{rest}")));
        built.step_names().contains(&"images".to_owned())
    };
    let unit = |line: &str| format!("units: [{{name: a.service, content: \"{line}\"}}]");
    let others = [
        "preKubeadmCommands: [echo ctrl]".to_owned(),
        "postKubeadmCommands: [crictl ps]".into(),
        unit(r"[Unit]\nAfter=containerd.service\n[Service]\nExecStart=/bin/true"),
    ];
    assert_eq!(others.map(|rest| pulls(&rest)), [true; 3]);
    let own = [
        "preKubeadmCommands: [systemctl restart containerd]".to_owned(),
        "installCommands: [{parallel: [ctr -n k8s.io images import /a.tar]}]".into(),
        r##"files: [{path: /opt/load, content: "#!/bin/sh\nnerdctl load"}]"##.into(),
        unit(r"[Service]\nExecStart=/usr/bin/ctr images import /a.tar"),
        "joinConfiguration: {nodeRegistration: {imagePullPolicy: Never}}".into(),
        "joinConfiguration: {nodeRegistration: {criSocket: 'unix:///run/crio/crio.sock'}}".into(),
    ];
    assert_eq!(own.map(|rest| pulls(&rest)), [false; 6]);
}

#[test]
fn a_worker_asks_the_registry_that_its_spec_names() {
    let rest = "os: debian-13\nclusterConfiguration: {imageRepository: mirror.example/k8s}";
    let built = Built::spec(&spec("worker", "1.34.3", rest));
    assert!(built.runner().contains(" --image-repository mirror.example/k8s |"));
}

/// Real kubeadm lists the images. No pull ever ends, and the stand-in for kubeadm's own run goes on
/// only once all of them have started.
#[test]
#[ignore = "needs container, gpg, kubeadm"]
fn each_role_pulls_its_own_images_side_by_side_and_nothing_waits_for_them() {
    let own = "clusterConfiguration: {imageRepository: mirror.example/k8s, dns: {imageTag: own}}\n\
               files: [{path: /etc/containerd/config.toml, content: version = 2}]";
    let control_plane =
        "etcd kube-apiserver kube-controller-manager kube-proxy kube-scheduler pause";
    let cases = [
        (Kubeadm::v1beta3(), "worker", "", "ctr", "registry.k8s.io", "kube-proxy pause"),
        (Kubeadm::v1beta4(), "init", own, "crictl", "mirror.example/k8s", control_plane),
    ];
    for (kubeadm, role, rest, program, repository, names) in cases {
        let count = names.split(' ').count();
        let wrapper = format!(
            "[ $1 != config ] || exec /srv/kubeadm \"$@\"\n\
             [ $1 = version ] || timeout 60 sh -c 'until [ $(wc -l </var/log/pulls) = {count} ]; do sleep 0.1; done'\n\
             exec /usr/bin/kubeadm \"$@\""
        );
        let pull = "echo ${!#} >>/var/log/pulls; exec sleep infinity";
        let guest = serving(guest(), &debs(&[kubeadm.version]))
            .file("/etc/apt/sources.list", SOURCES_LIST)
            .file("/var/log/pulls", "")
            .folder("/srv/kubeadm", kubeadm.binary.canonicalize().unwrap())
            .program("/usr/local/sbin/kubeadm", &wrapper)
            .program(&format!("/usr/bin/{program}"), pull)
            .probe("sort /var/log/pulls | cut -d: -f1");
        let node = boot(guest, &spec(role, kubeadm.version, rest), "debian-13", "ignition");

        assert_eq!((node.status(), node.text(CALLS).lines().count()), ("success".into(), 1));
        let images = names.split(' ').map(|name| format!("{repository}/{name}\n"));
        assert_eq!(node.report("probe"), String::from_iter(images));
        let proxy = format!("/kube-proxy:v{}\n", kubeadm.version);
        assert!(node.text("/var/log/pulls").contains(&proxy));
    }
}

/// Asks the CRI for its images, as a kubelet does. Their names are text within the answer.
const LIST_IMAGES: &str = r#"
for _ in {1..150}; do
    printf '\0\0\0\0\0' | curl -s --http2-prior-knowledge --unix-socket /run/containerd/containerd.sock \
        -H 'content-type: application/grpc' --data-binary @- http://cri/runtime.v1.ImageService/ListImages |
        grep -ao 'registry.test/[a-z-]*:v1.34.3' | sort -u >/srv/images
    [ $(wc -l </srv/images) = 2 ] && break
    sleep 0.2
done
cat /srv/images"#;

/// containerd's folder is a tmpfs, since it cannot mount overlays on the guest's root, which is one.
fn the_cri_has_the_images_that_came_through_the_mirror(release: &str) {
    let unit = "[Service]\nType=notify\nExecStart=/usr/local/bin/containerd\n\
                [Install]\nWantedBy=multi-user.target\n";
    let rest = "mounts: [[tmpfs, /var/lib/containerd, tmpfs]]\n\
        include: [{snippet: containerd, with: {mirrors: {registry.test: 'http://127.0.0.1:5000/v2/hub/app'}}}]";
    let guest = serving(guest(), &debs(&["1.34.3"]))
        .folder("/usr/local/bin", tool(release).join("usr/bin"))
        .file("/etc/systemd/system/containerd.service", unit)
        .file("/etc/apt/sources.list", "")
        .file("/srv/login", "")
        .file("/srv/registry.py", include_str!("../fleet/registry.py"))
        .service("registry", "exec python3 /srv/registry.py")
        .probe(LIST_IMAGES);
    let node = boot(guest, &spec("worker", "1.34.3", rest), "debian-13", "shell");
    assert_eq!(node.status(), "success");
    assert_eq!(
        node.report("probe"),
        "registry.test/kube-proxy:v1.34.3\nregistry.test/pause:v1.34.3\n"
    );
}

#[test]
#[ignore = "needs container, gpg, containerd"]
fn containerd_1_has_the_images() {
    the_cri_has_the_images_that_came_through_the_mirror("containerd-trixie");
}

#[test]
#[ignore = "needs container, gpg, containerd-2"]
fn containerd_2_has_the_images() {
    the_cri_has_the_images_that_came_through_the_mirror("containerd-sid");
}
