# yaml-language-server: $schema=ucc.schema.json
#
# Build it:     ucc build spec.yaml > user-data
# Look inside:  ucc inspect user-data
# Every key is optional. `ucc explain CODE` describes any diagnostic.

os: ubuntu-24.04 # or debian-13, rocky-9, amazon-linux-2023, flatcar, ...
provider: aws # sets the size limit; or gce, azure, openstack, hetzner, nocloud, ...

# Change a value with `--set greeting=Hi`, or with `--values FILE`.
vars:
  greeting: {type: string, default: Welcome}

users:
  - name: ops
    shell: /bin/bash
    sudo: ALL=(ALL) NOPASSWD:ALL
    # sshAuthorizedKeys: [ssh-ed25519 AAAA... you@laptop]

files:
  - path: /etc/motd
    permissions: "0644"
    content: |
      ${{ greeting }} to ${{ instance.hostname }}

# Bash, run once and in order. The first failure stops the run, and
# /var/lib/ucc/status on the node names the step.
commands:
  - echo "started at $(date)"
  - {name: wait-for-journal, waitFor: {unit: systemd-journald.service}, timeout: 1m}

# To make this machine a Kubernetes node, run `ucc secrets secrets` once and remove the `#` below.
# The commands above then run before kubeadm.
# kubernetes:
#   version: 1.34.3
#   role: worker # or init for the first control plane, control-plane for a further one
#   endpoint: 10.0.0.10:6443
#   secrets: ./secrets
#   install: true
