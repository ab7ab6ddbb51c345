# Kubernetes on Flatcar, which has crictl and conntrack.
supports: {families: [flatcar], kubernetes: {from: "1.24"}}
include:
  - {snippet: kubernetes-binaries}
  - {snippet: volume-plugins, when: kubernetes.role == 'init'}
