# Kubernetes on Fedora CoreOS, which lacks the crictl and conntrack that kubeadm needed before 1.32.
supports: {families: [fedora-coreos], kubernetes: {from: "1.32"}}
include:
  - {snippet: kubernetes-binaries}
  - {snippet: volume-plugins, when: kubernetes.role == 'init'}
