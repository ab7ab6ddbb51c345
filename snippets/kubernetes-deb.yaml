# The kubelet, kubeadm and kubectl from deb packages, held at `kubernetes.version`.
supports: {families: [debian], kubernetes: {from: "1.24"}}
vars:
  keyUrl: {default: "", description: The repository's signing key. The default is `Release.key` in it}
  verify: {type: bool, default: true, description: "`false` trusts a repository that is not signed"}

installCommands:
  - name: install-kubernetes
    retries: 4
    run: |
      if [[ $(kubeadm version -o short 2>/dev/null). != v${{ kubernetes.version }}[.+-]* ]] || ! hash kubelet; then
        url=${{ (kubernetes.repository | trim('/') or 'https://pkgs.k8s.io/core:/stable:/v' ~ kubernetes.minor ~ '/deb') | quote }}
        ${% if verify %}curl -fsSL --create-dirs -o /etc/apt/keyrings/kubernetes.asc ${% if keyUrl %}${{ keyUrl | quote }}${% else %}"$url/Release.key"${% endif %}
        chmod -R a+rX /etc/apt/keyrings
        ${% endif %}echo "deb [${% if verify %}signed-by=/etc/apt/keyrings/kubernetes.asc${% else %}trusted=yes${% endif %}] $url/ /" >/etc/apt/sources.list.d/kubernetes.list
        apt-get update
        DEBIAN_FRONTEND=noninteractive apt-get install -y -o DPkg::Lock::Timeout=300 -o DPkg::Options::=--force-confold \
          --allow-downgrades --allow-change-held-packages kube{let,adm,ctl}='${{ kubernetes.version }}${{ '.' if kubernetes.version == kubernetes.minor else '-' }}*'
        apt-mark hold kube{let,adm,ctl}
      fi
      systemctl enable kubelet
