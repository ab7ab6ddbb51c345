# A floating address for the API server, announced over ARP by one control plane. A worker gets nothing.
supports: {kubernetes: {from: "1.29"}}
vars:
  address: {description: The floating address. `kubernetes.endpoint` must lead to it}
  port: {type: int, default: 6443, description: The API server's port}
  interface: {default: "", description: The network interface. The default is that of the default route}
  image: {default: "ghcr.io/kube-vip/kube-vip:v0.9.1", description: The container image}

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
          image: "${{ image }}"
          args: [manager]
          env:
          - {name: address, value: "${{ address }}"}
          - {name: port, value: "${{ port }}"}
          - {name: vip_subnet, value: "${{ 128 if ':' in address else 32 }}"}
          - {name: vip_interface, value: "${{ interface }}"}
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
