# The keys that touch the kernel. Boot this only in an emulated machine.
vars:
  cutPower: {type: bool, default: false}
kernelModules: [br_netfilter]
# The second exists only once the module is loaded.
sysctls: {net.ipv4.ip_forward: 1, net.bridge.bridge-nf-call-arptables: 0, net.ipv4.ip_local_port_range: 20000 60000}
ntp: {enabled: true, servers: [192.0.2.123]}
diskSetup:
  partitions:
    - {device: /dev/vda, diskLayout: [{percentage: 75}, {percentage: 25, partitionType: LinuxSwap}]}
  filesystems:
    - {device: /dev/vda, filesystem: ext4, label: data, extraOpts: [-m, "0"]}
    - {device: /dev/vda, partition: 2, filesystem: swap, label: spare}
mounts:
  - [LABEL=data, /var/lib/my data, ext4, "noatime,nofail"]
  - [/var/lib/my data/homes, /home, none, bind]
  - [/var/lib/my data/logs, /var/log/ucc, none, bind]
  - [spare, none, swap]
users: [{name: ops}]
directories: [{path: /var/lib/my data/folder, permissions: "0750", owner: "ops:ops"}]
files: [{path: /var/lib/my data/folder/file, content: "on the mount\n", permissions: "0640", owner: "ops:ops"}]
preKubeadmCommands:
  - note "$(sysctl -n net.ipv4.ip_forward) $(findmnt -n -o SOURCE '/var/lib/my data')"; kept=yes; sync /var/log/trace
  - {when: cutPower, run: "if first cut; then sync /var/log; power-cut; fi"}
  - note "kept $kept"
