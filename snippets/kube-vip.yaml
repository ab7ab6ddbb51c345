# A floating address for the API server, announced over ARP by one control plane. A worker gets nothing.
supports: {kubernetes: {from: "1.29"}}
vars:
  address: {description: The floating address. `kubernetes.endpoint` must lead to it}
  port: {type: int, default: 6443, description: The API server's port}
  interface: {default: "", description: The network interface. The default is that of the default route}
  image: {default: "ghcr.io/kube-vip/kube-vip:v0.9.1", description: The container image}
  _name: {default: '[\w.:,@%$}<>-]+'}
  _byte: {default: '(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)'}
  _ipv4: {default: '(${{ _byte }}\.){3}${{ _byte }}'}

errors:
  # A value may also be a placeholder that a step replaces, such as `${VIP}` or `__VIP__`.
  - when: >-
      kubernetes.role != 'worker' and '{' not in address
      and (address is not matching(_name) or address is matching('[0-9.]+') and address is not matching(_ipv4))
    message: "`${{ address }}` is not an IP address or a host name"
    help: write `address` as in `10.0.0.10`, without a port or a prefix length
  - when: kubernetes.role != 'worker' and (port < 1 or port > 65535)
    message: "${{ port }} is not a port"
    help: give `port` a number from 1 to 65535
  - when: kubernetes.role != 'worker' and '{' not in image and (not image or ' ' in image | trim)
    message: "`${{ image }}` is not the name of an image"
    help: write `image` as in `ghcr.io/kube-vip/kube-vip:v0.9.1`
  - when: kubernetes.role != 'worker' and '{' not in interface and ' ' in interface and '"' not in interface
    message: "`${{ interface }}` is not the name of a network interface"
    help: write `interface` as in `eth0`, or leave it out

warnings:
  - each: [image, interface]
    when: kubernetes.role != 'worker' and '"' in (image if item == 'image' else interface)
    message: "the quotes in `${{ item }}` are part of the name that kube-vip gets"
    help: give the name alone

files:
  # On the first node, admin.conf has no rights until kubeadm has reached the floating address.
  - when: kubernetes.role != 'worker'
    path: /etc/kubernetes/manifests/kube-vip.yaml
    permissions: "0600"
    content: |
      apiVersion: v1
      kind: Pod
      metadata: {name: kube-vip, namespace: kube-system}
      spec:
        hostNetwork: true
        hostAliases: [{ip: 127.0.0.1, hostnames: [kubernetes]}]
        containers:
        - name: kube-vip
          image: "${{ image | escapejson }}"
          args: [manager]
          env:
          - {name: address, value: "${{ address | escapejson }}"}
          - {name: port, value: "${{ port }}"}
          - {name: vip_subnet, value: "${{ 128 if ':' in address else 32 }}"}
          - {name: vip_interface, value: "${{ interface | escapejson }}"}
          - {name: vip_arp, value: "true"}
          - {name: vip_leaderelection, value: "true"}
          - {name: cp_enable, value: "true"}
          - {name: cp_namespace, value: kube-system}
          securityContext:
            capabilities: {add: [NET_ADMIN, NET_RAW]}
          volumeMounts: [{name: kubeconfig, mountPath: /etc/kubernetes/admin.conf}]
        volumes:
        - name: kubeconfig
          hostPath: {type: File, path: /etc/kubernetes/${{ 'super-' if kubernetes.role == 'init' else '' }}admin.conf}

postKubeadmCommands:
  # An `init` node that found its cluster running has joined it, and so has no super-admin.conf.
  - name: kube-vip
    when: kubernetes.role == 'init'
    run: test -e /etc/kubernetes/super-admin.conf || sed -i s/super-admin/admin/ /etc/kubernetes/manifests/kube-vip.yaml
