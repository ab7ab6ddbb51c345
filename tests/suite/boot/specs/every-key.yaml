# Every key that leaves the kernel alone. kernel.yaml has the others.
vars:
  greeting: {type: string, default: hello}
include: [included.yaml]
hostname: node-${{ instance.hostname }}
defaultUser: false
packages: [sample]
caCerts: [{contentFrom: {file: ca.pem}}]
proxy:
  http: http://a%40b:pw@proxy.example:3128
  https: http://proxy.example:3129
  noProxy: [.example]
ntp: {enabled: true, servers: [ntp1.example, ntp2.example]}

users:
  - name: ops
    gecos: Operations
    groups: [adm, oncall]
    shell: /bin/bash
    sudo: ALL=(ALL) NOPASSWD:ALL
    sshAuthorizedKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIKyE1Gl1H3jHDgG+Jw8S3nXsVYQ3mBTqWJ0nXyNfKX1a ops]
  - name: app
    homeDir: /srv/app
    primaryGroup: users
    shell: /bin/sh
    passwd: $6$salt$hash
    lockPassword: false

files:
  - {path: /etc/motd, content: "${{ greeting }}\n"}
  - {path: /etc/hosts, content: "192.0.2.10 api\n", append: true}
  - {path: /etc/appended, content: "more\n", append: true, permissions: "0640", owner: "ops:adm"}
  - {path: /etc/sample/owned.conf, content: "owned\n", permissions: "0640", owner: "ops:adm"}
  - {path: /etc/sample/after-owned.conf, content: "after\n", permissions: 600}
  - {path: /etc/sample/empty}
  - {path: /etc/sample/instance, content: "${{ instance.hostname }} ${{ instance.privateIp }}\n"}
  - {path: /etc/sample/id, content: "${{ instance.id }}\n"}
  - {path: /etc/sample/from-file, contentFrom: {file: literal.txt}}
  - {path: /etc/sample/from-template, contentFrom: {file: literal.txt, template: true}}
  - {path: /home/ops/.config/tool/settings, content: "mine\n", owner: "ops:ops"}
  - {path: /opt/binary, content: AAEC/w==, encoding: base64, permissions: "0755"}
  - {path: /opt/setuid, content: "#!/bin/true\n", permissions: "4755"}
  - {path: /run/sample/volatile, content: "run\n", permissions: "0640", owner: "ops:ops"}
  - {path: /tmp/volatile, content: "tmp\n"}
  - path: /opt/bin/fetched
    permissions: "0750"
    owner: "ops:adm"
    contentFrom: {url: "http://192.0.2.10:6443/payload", sha256: PAYLOAD_SHA256}
directories:
  - {path: /var/lib/sample, permissions: "0750", owner: "ops:adm"}
  - {path: /var/lib/shared, permissions: "1777"}
links:
  - {path: /usr/local/bin/b, target: /opt/binary}

units:
  - name: agent.service
    enabled: true
    content: |
      [Service]
      Type=oneshot
      RemainAfterExit=yes
      ExecStart=/bin/sh -c 'echo "$WORD" >>/var/log/agent'
      [Install]
      WantedBy=multi-user.target
    dropins: [{name: word.conf, content: "[Service]\nEnvironment=WORD=dropin\n"}]
  - name: after-start-up.service
    enabled: true
    content: |
      [Unit]
      After=multi-user.target
      [Service]
      ExecStart=/bin/sleep infinity
      [Install]
      WantedBy=multi-user.target
  - name: broken.service
    enabled: true
    content: "[Service]\nType=oneshot\nExecStart=/bin/false\n[Install]\nWantedBy=multi-user.target\n"
  - name: idle.service
    content: "[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n"
  - {name: unwanted.service, mask: true}
  - {name: steady.service, enabled: true}

bootCommands: [note boot]
preKubeadmCommands:
  - note files "$(cat /etc/sample/owned.conf /run/sample/volatile /tmp/volatile | xargs)" "$(stat -c '%a %U' /run/sample/volatile)"
  - note package "$(sample)"
  - note proxy "$http_proxy" "$HTTPS_PROXY"
  - note host "$(hostname)" ${{ instance.hostname }}
  - {waitFor: {unit: agent.service}, timeout: 1m}
  - [note, kubeadm.yml, edited]
  - "echo '# edited' >>/etc/kubeadm.yml"
postKubeadmCommands: [note post]
joinConfiguration:
  nodeRegistration:
    kubeletExtraArgs: {node-ip: "${{ instance.privateIp }}"}
