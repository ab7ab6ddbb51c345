//! Clusters on emulated machines, from ucc's user-data alone: `tests/run --cluster` and `--ha`.

use std::{fs, thread};

use crate::boot::LOG;
use crate::support::tools::tool;
use crate::support::{Booted, Guest, Project, Root};

const WAIT_SECONDS: u32 = 1800;
const CONTAINERD: &str = "etc/containerd/config.toml";

const SHARED: &str = r#"
os: debian-13
provider: nocloud
vars: {version: {}, etcd: {}, pause: {}, endpoint: {}}
include: [secrets.yaml, {snippet: containerd, with: {sandboxImage: '${{ pause }}'}}]
kubernetes:
  version: ${{ version }}
  endpoint: ${{ endpoint }}
  secrets: secrets
  install: true
  podSubnet: 10.244.0.0/16
links: [{path: /opt/cni/bin, target: /usr/lib/cni}]
files:
  - path: /etc/cni/net.d/10-bridge.conflist
    content: |
      {"cniVersion": "1.0.0", "name": "pods", "plugins": [
        {"type": "bridge", "isGateway": true, "ipam": {"type": "host-local", "subnet": "10.244.0.0/24"}}]}
"#;

/// Emulation is slow, and the image has neither a registry nor the add-ons.
const CONTROL_PLANE: &str = "
include:
  - shared.yaml
  - {snippet: audit-policy}
  - {snippet: kubeconfig, with: {user: root}}
kubernetes: {role: init}
initConfiguration:
  nodeRegistration: {imagePullPolicy: Never, ignorePreflightErrors: [NumCPU]}
  patches: {directory: /etc/no-probes}
  skipPhases: [addon]
  timeouts: {controlPlaneComponentHealthCheck: 15m, kubeletHealthCheck: 10m, kubernetesAPICall: 5m}
clusterConfiguration:
  encryptionAlgorithm: ECDSA-P256
  etcd: {local: {imageTag: '${{ etcd }}', extraArgs: {heartbeat-interval: 3000, election-timeout: 45000}}}
  controllerManager: {extraArgs: {leader-elect: false}}
  scheduler: {extraArgs: {leader-elect: false}}
kubeletConfiguration: {runtimeRequestTimeout: 15m}
";

const WORKER: &str = "
include: [shared.yaml]
joinConfiguration:
  nodeRegistration: {imagePullPolicy: Never}
  timeouts: {kubeletHealthCheck: 10m, tlsBootstrap: 10m, kubernetesAPICall: 5m}
kubeletConfiguration: {maxPods: 42}
kubernetes: {labels: {pool: gpu}, taints: [gpu=true:NoSchedule]}
";

const FURTHER_CONTROL_PLANE: &str = "
include: [shared.yaml, {snippet: audit-policy}]
kubernetes: {role: control-plane}
joinConfiguration:
  nodeRegistration: {imagePullPolicy: Never, ignorePreflightErrors: [NumCPU]}
  patches: {directory: /etc/no-probes}
  timeouts:
    {controlPlaneComponentHealthCheck: 15m, kubeletHealthCheck: 10m, tlsBootstrap: 10m, kubernetesAPICall: 5m, etcdAPICall: 15m}
";

/// The token from `ucc secrets` expires at once, so only a refreshed one can join.
const STORED: &str = "
secretsInUserData: deny
include:
  - {snippet: token-refresh, with: {put: put-secret}}
kubernetes: {store: 'command:fetch-secret', tokenTTL: 1s}
preKubeadmCommands:
  - when: kubernetes.role == 'worker'
    run: until ! grep -qF $(fetch-secret token) /etc/kubeadm.yml; do sleep 5; done
";

/// Keeps the first machine up until `$nodes` nodes are ready, and for the rest of their `kubeadm join`.
const PROBE: &str = r#"
export HOME=/root
grep -qx success /var/lib/ucc/status || exit
until [ "$(kubectl get nodes 2>/dev/null | grep -cw Ready)" = $nodes ]; do sleep 10; done
until [ "$(kubectl get nodes -l done -o name 2>/dev/null | wc -l)" = $((nodes - 1)) ]; do sleep 10; done
kubectl get nodes --no-headers -o custom-columns=NAME:.metadata.name,PODS:.status.capacity.pods
kubectl get node worker -o jsonpath='{.metadata.labels.pool} {.spec.taints[?(@.key=="gpu")].effect} '
kubectl -n kube-system get pods -l component=etcd -o name
echo "audited $(grep -c -m1 system:node: /var/log/kubernetes/audit/audit.log)"
kubectl label node control over=yes >/dev/null
sleep 30
"#;

/// Says that its run has ended, and keeps the machine up until the first one has seen everything.
const JOINED_PROBE: &str = r#"
grep -qx success /var/lib/ucc/status || exit
kubectl() { command kubectl --kubeconfig /etc/kubernetes/kubelet.conf --request-timeout 30s "$@"; }
until kubectl label node "$(uname -n)" --overwrite done=yes; do sleep 10; done
[ ! -e /etc/kubernetes/admin.conf ] || kubectl() { command kubectl --kubeconfig /etc/kubernetes/admin.conf "$@"; }
until kubectl get nodes -l over -o name | grep -q . || ! timeout 20 bash -c ': </dev/tcp/192.0.2.1/22'; do sleep 10; done
"#;

/// Passes each connection to the control planes in turn, skipping one that does not answer.
const LOAD_BALANCER: &str = include_str!("load_balancer.py");

/// A machine's name, its spec, its format, and its CPUs and MiB.
type Node = (&'static str, &'static str, &'static str, (u32, u32));

/// Boots `nodes` together, and requires that each run succeeds. The last has the load balancer, and
/// the first a store with the cluster's secrets. `secrets` is the part of the spec that may use it.
fn boot<const N: usize>(nodes: [Node; N], endpoint: &str, secrets: &str) -> Vec<Booted> {
    // The image's own configuration gives way to Docker's, so that the snippet's is put to use.
    let config = fs::read_to_string(tool("guest-kubernetes").join("tree").join(CONTAINERD));
    let pause =
        config.unwrap().split('"').find(|text| text.contains("/pause:")).unwrap().to_owned();
    let project = Project::new().file("shared.yaml", SHARED).file("secrets.yaml", secrets);
    project.ucc(["secrets", "secrets"]).bytes();
    let guests = Guest::linked(nodes.map(|(name, _, _, (cpus, memory))| {
        let guest = Guest::emulated(Root::Kubernetes).name(name).wait_seconds(WAIT_SECONDS);
        let guest = guest.size(cpus, memory).file(CONTAINERD, "disabled_plugins = [\"cri\"]\n");
        let guest = guest
            .program("/usr/bin/fetch-secret", r#"exec curl -fsS "http://192.0.2.1:8200/$1""#)
            .program("/usr/bin/put-secret", r#"cat >/srv/new && mv /srv/new "/srv/store/$1""#);
        match name {
            "control" => guest
                .folder("/srv/store", project.path("secrets"))
                .service("store", "exec python3 -m http.server -d /srv/store 8200")
                .probe(&format!("nodes={N}{PROBE}")),
            "worker" if N > 2 => guest
                .file("/srv/load_balancer.py", LOAD_BALANCER)
                .service(
                    "load-balancer",
                    "exec python3 /srv/load_balancer.py >>/var/log/load-balancer",
                )
                .probe(JOINED_PROBE),
            _ => guest.probe(JOINED_PROBE),
        }
    }));
    let project = project
        .env("UCC_VAR_pause", &pause)
        .env("UCC_VAR_endpoint", endpoint)
        .env("UCC_VAR_version", &guests[0].root_fact("kubernetes-version"))
        .env("UCC_VAR_etcd", &guests[0].root_fact("etcd-tag"));
    let project = nodes
        .iter()
        .fold(project, |project, (name, spec, ..)| project.file(&format!("{name}.yaml"), spec));
    let booted: Vec<Booted> = thread::scope(|scope| {
        let boots = guests.into_iter().zip(nodes).map(|(guest, (name, _, format, _))| {
            let built = project.ucc(["build", &format!("{name}.yaml"), "--format", format]).bytes();
            scope.spawn(move || guest.boot(format, built))
        });
        Vec::from_iter(boots).into_iter().map(|boot| boot.join().unwrap()).collect()
    });

    let token = fs::read_to_string(project.path("secrets/token")).unwrap();
    for node in &booted {
        let log = node.text(LOG);
        assert_eq!(node.status(), "success", "{log}");
        assert!(!log.contains(token.trim().split_once('.').unwrap().1));
    }
    booted
}

fn probe_output(nodes: &[Booted]) -> String {
    Vec::from_iter(nodes[0].report("probe").split_whitespace()).join(" ")
}

const FIRST: Node = ("control", CONTROL_PLANE, "cloud-config", (2, 3072));
const LAST: Node = ("worker", WORKER, "ignition", (1, 1536));

#[test]
#[ignore = "needs cluster, qemu"]
fn a_worker_joins_a_control_plane_and_both_become_ready() {
    let nodes = boot([FIRST, LAST], "192.0.2.1", STORED);
    let refreshed = nodes[0].text("/srv/store/token");
    assert!(nodes[1].text("/etc/kubeadm.yml").contains(&refreshed));
    assert!(!nodes[0].text("/etc/kubeadm.yml").contains(&refreshed));
    assert_eq!(
        probe_output(&nodes),
        "control 110 worker 42 gpu NoSchedule pod/etcd-control audited 1"
    );
}

#[test]
#[ignore = "needs ha, qemu"]
fn two_control_planes_and_a_worker_join_through_a_load_balancer() {
    let nodes = boot(
        [FIRST, ("second", FURTHER_CONTROL_PLANE, "shell", (1, 2560)), LAST],
        "192.0.2.3",
        "{}",
    );
    let expected = "control 110 second 110 worker 42 gpu NoSchedule pod/etcd-control pod/etcd-second audited 1";
    assert_eq!(probe_output(&nodes), expected);
    let served = nodes[2].text("/var/log/load-balancer");
    assert!(served.contains("192.0.2.1\n") && served.contains("192.0.2.2\n"));
}
