# containerd with systemd's cgroups. It is installed only where the image lacks it.
vars:
  mirrors:
    type: map
    default: {}
    description: For each registry, the URL of its mirror or a list of them
  credentials:
    type: map
    default: {}
    description: For each registry's or mirror's host, a `username` and a `password`, which may be in a store
  runtimes:
    type: map
    default: {}
    description: For each further runtime, the `binary` that stands in for runc, or the `type` of its shim
  defaultRuntime: {default: runc, description: The runtime of a pod that names none}
  config: {default: "", description: "TOML of version 2, which is merged over the snippet's own"}
  # The tags are those that each release of kubeadm asks for.
  sandboxImage:
    description: The pause image. The default is kubeadm's below `imageRepository`, or else containerd's own
    default: >-
      ${% set series = kubernetes.series | int %}${% if kubernetes.imageRepository %}${{ kubernetes.imageRepository }}/pause:${{
      '3.10.2' if series >= 36 else '3.10.1' if series >= 34 else '3.10' if series >= 31
      else '3.9' if series >= 26 else '3.' ~ (series - 17) }}${% endif %}
  source:
    default: auto
    choices: [auto, distribution, docker]
    description: Whose package to install. `auto` is Docker's where the distribution has none that is new enough
  repository: {default: "https://download.docker.com/linux", description: "Docker's repositories, or a mirror"}

  # containerd 2 converts a file of version 2, so one file serves both.
  _settings:
    default: |
      version = 2
      [plugins."io.containerd.grpc.v1.cri"]
      ${% if sandboxImage %}sandbox_image = ${{ sandboxImage | tojson }}
      ${% endif %}registry.config_path = "/etc/containerd/certs.d"
      [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
      runtime_type = "io.containerd.runc.v2"
      options.SystemdCgroup = true
  # Without `required_plugins`, containerd starts although its CRI has refused the settings.
  _additions:
    default: |
      required_plugins = ["io.containerd.grpc.v1.cri"]
      [plugins."io.containerd.grpc.v1.cri".containerd]
      default_runtime_name = ${{ defaultRuntime | tojson }}
      ${% for name, runtime in runtimes | items if runtime is mapping %}
      [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.${{ name | tojson }}]
      runtime_type = ${{ runtime.type | default('io.containerd.runc.v2') | string | tojson }}
      ${% if 'binary' in runtime %}options.BinaryName = ${{ runtime.binary | string | tojson }}
      options.SystemdCgroup = true${% endif %}
      ${% endfor %}
  _merged: {default: "${{ _settings | mergetoml(_additions) | mergetoml('' if config | tomlerror else config) }}"}
  # With these, the file is the snippet's to write. Otherwise it gives way to the image's or the spec's.
  _ownsFile: {type: bool, default: "${{ not not (credentials or runtimes or config or defaultRuntime != 'runc') }}"}
  _host: {default: '[\w.:\[\]-]+'}
  # Text with a `{` may be a placeholder.
  _url: {default: '(?i)(https?://)?[^\s/]*[^\s/:](/\S*)?|.*\{.*'}
  _passwords:
    type: list
    secret: true
    default: >-
      ${{ credentials | items | map('last') | select('mapping') | map(attribute='password', default={}) | reject('mapping') | list }}

errors:
  - each: credentials
    when: >-
      item is not mapping or item | sort != ['password', 'username']
      or item.username is not string and item.username is not number or item.username == '' or item.password == ''
      or (item.password | list != ['store'] if item.password is mapping else item.password is not string and item.password is not number)
    message: "the credentials for `${{ key }}` are not a `username` and a `password`"
    help: "give both as text; the second may also be `{store: ADDRESS}`"
  - each: credentials
    when: item is mapping and (':' in item.username | default('') | string or '@ucc.instance.' in item | tojson)
    message: "containerd cannot be given this login for `${{ key }}`"
    help: use a name without `:`, and no instance value
  - each: credentials
    when: key is not matching(_host)
    message: "`${{ key }}` in `credentials` is not a host alone"
    help: containerd has one login for each host, so write it as in `registry.example` or `registry.example:5000`
  - each: credentials
    when: >-
      config | fromtoml('plugins', 'io.containerd.grpc.v1.cri', 'registry', 'configs', 'registry-1.docker.io' if key == 'docker.io' else key, 'auth')
      or key == 'docker.io' and 'registry-1.docker.io' in credentials
    message: "`${{ key }}` has two logins"
    help: give it once, under `credentials`
  - each: runtimes
    when: item is not mapping or item | list not in [['binary'], ['type']] or not item | items | map('last') | select('string') | join
    message: "the runtime `${{ key }}` is not a `binary` or a `type`"
    help: "write it as in `{binary: /usr/bin/nvidia-container-runtime}` or `{type: io.containerd.runsc.v1}`"
  - each: runtimes
    when: key is not matching('[a-z0-9]([a-z0-9-]*[a-z0-9])?')
    message: "`${{ key }}` cannot be the name of a runtime, since no RuntimeClass could ask for it"
    help: use lower-case letters and digits, with `-` between them
  - when: defaultRuntime not in _merged | fromtoml('plugins', 'io.containerd.grpc.v1.cri', 'containerd', 'runtimes')
    message: "`defaultRuntime` is `${{ defaultRuntime }}`, which containerd does not have"
    help: add it under `runtimes`
  - when: config | tomlerror
    message: "`config` is not TOML: ${{ config | tomlerror }}"
    help: correct that line of it
  - when: _merged | fromtoml('version') != 2
    message: "`config` is merged into a file of version 2, and names another"
    help: write its settings as for version 2, which containerd 2 converts, or give the whole file under `files`
  - each: config | fromtoml('plugins') | list if config | fromtoml('plugins') is mapping else []
    when: item is startingwith('io.containerd.cri.v1.') or item is not startingwith('io.containerd.')
    message: "containerd 1 does not read the plugin `${{ item }}` in a file of version 2"
    help: write the CRI's settings below `[plugins."io.containerd.grpc.v1.cri"]`, and any other plugin's name in full and in quotes
  - when: >-
      _merged | fromtoml('plugins', 'io.containerd.grpc.v1.cri', 'registry', 'mirrors')
      and _merged | fromtoml('plugins', 'io.containerd.grpc.v1.cri', 'registry', 'config_path')
    message: containerd refuses `registry.mirrors` beside the snippet's `config_path`
    help: move them to the parameter `mirrors`

warnings:
  # These are not errors, since containerd then pulls from the registry itself.
  - each: mirrors
    when: >-
      item is mapping
      or item is not none and (item if item is iterable and item is not string else [item]) | reject('matching', _url) | list
    message: "a mirror of `${{ key }}` is not a URL, so containerd will not use it"
    help: "write it as in `{docker.io: https://mirror.example}`, or give a list of such URLs"
  - each: mirrors
    when: key is not matching(_host)
    message: "`${{ key }}` in `mirrors` is not a host alone, so containerd will not find its mirror"
    help: name the registry as in `docker.io` or `registry.example:5000`
  # containerd's `RELEASES.md` lists 2.2 and later for these.
  - code: stock-image
    when: kubernetes.series | int >= 36 and stock.containerd and (source == 'distribution' or source == 'auto' and target.os != 'debian-11')
    message: "`${{ target.os }}` has containerd ${{ stock.containerd }}, which does not support Kubernetes ${{ kubernetes.minor }}"
    help: "include the snippet `containerd` with `source: docker`, unless your image has containerd 2.2 or later"

files:
  # containerd adds `/v2` to a mirror's path, unless it is told that the path has it already.
  - each: mirrors
    path: /etc/containerd/certs.d/${{ key }}/hosts.toml
    content: |-
      ${% for url in ([item] if item is string else item) %}[host.${{ url | string | tojson }}]
      capabilities = ["pull", "resolve"]
      ${% if '/v2/' in url | trim('/') %}override_path = true
      ${% endif %}${% endfor %}

  # containerd looks a login up by the host that it calls, which for Docker Hub is another.
  - when: _ownsFile
    path: /etc/containerd/config.toml
    permissions: "0600"
    content: |-
      ${{ _merged }}${% for host, login in credentials | items if login is mapping and 'username' in login and login.password | default({}) is not mapping %}
      [plugins."io.containerd.grpc.v1.cri".registry.configs."${% if host == 'docker.io' %}registry-1.${% endif %}${{ host }}".auth]
      auth = "${{ (login.username ~ ':' ~ login.password) | b64encode }}"
      ${% endfor %}

units:
  # Flatcar's containerd reads a file below /usr, which suits Kubernetes as it is.
  - when: target.family == 'flatcar' and (mirrors or sandboxImage or _ownsFile)
    name: containerd.service
    dropins:
      - name: 10-ucc-config.conf
        content: |
          [Service]
          Environment=CONTAINERD_CONFIG=/etc/containerd/config.toml

installCommands:
  # Before the package, whose own file would otherwise look like the image's or the spec's. Those are
  # kept, but for Docker's, which turns the CRI off, and Fedora's, which does not use systemd's cgroups.
  - name: configure-containerd
    transaction: {before: true}
    when: not _ownsFile and (target.family != 'flatcar' or mirrors or sandboxImage)
    run: |
      if [ -s /etc/containerd/config.toml ] &&
        ${% if target.family == 'fedora-coreos' %}grep -q SystemdCgroup${% else %}! grep -q '^disabled_plugins.*cri"'${% endif %} /etc/containerd/config.toml; then
        echo keeping /etc/containerd/config.toml
        exit
      fi
      install -bDm644 /dev/stdin /etc/containerd/config.toml <<'TOML'
      ${{ _settings | trim | raw }}
      TOML

  # One suite that has expired must not stop the others. If the package is missing, apt says so.
  - name: install-containerd
    when: target.family == 'debian'
    retries: 4
    transaction:
      prepare: |
        hash containerd 2>/dev/null && exit
        ${% if source == 'docker' or source == 'auto' and target.os == 'debian-11' %}url=${{ repository | quote }}/${{ 'ubuntu' if 'ubuntu' in target.os else 'debian' }}
        curl -fsSL --create-dirs -o /etc/apt/keyrings/docker.asc "$url/gpg"
        chmod -R a+rX /etc/apt/keyrings
        release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
        echo "deb [signed-by=/etc/apt/keyrings/docker.asc] $url $release stable" >/etc/apt/sources.list.d/docker.list
        set -- containerd.io${% else %}set -- containerd${% endif %}
    run: |
      apt-get update || true
      DEBIAN_FRONTEND=noninteractive apt-get install -y -o DPkg::Lock::Timeout=300 -o DPkg::Options::=--force-confold "$@"

  - name: install-containerd
    when: target.family == 'rhel'
    retries: 4
    transaction:
      prepare: |
        hash containerd 2>/dev/null && exit
        ${% if source == 'docker' or source == 'auto' and target.os != 'amazon-linux-2023' %}url=${{ repository | quote }}/${{ 'rhel' if 'rhel' in target.os else 'centos' }}
        cat >/etc/yum.repos.d/docker.repo <<REPO
        [docker]
        name=Docker
        baseurl=$url/${{ '10' if '-10' in target.os else '9' }}/\$basearch/stable
        gpgcheck=1
        gpgkey=$url/gpg
        skip_if_unavailable=1
        REPO
        set -- containerd.io${% else %}set -- containerd${% endif %}
    run: dnf install -y "$@"

  - each: credentials
    when: item is mapping and item.password | default('') is mapping and 'store' in item.password and 'username' in item
    name: login-${{ key }}
    env: {PASSWORD: "${{ item.password }}"}
    run: |
      table='[plugins."io.containerd.grpc.v1.cri".registry.configs."${% if key == 'docker.io' %}registry-1.${% endif %}${{ key | raw }}".auth]'
      auth=$(printf %s ${{ (item.username ~ ':') | quote }} "${PASSWORD%%[$'\r\n']*}" | base64 -w0)
      grep -qxF "$table" /etc/containerd/config.toml || printf '%s\nauth = "%s"\n' "$table" "$auth" >>/etc/containerd/config.toml

  - name: start-containerd
    retries: 4
    run: |
      systemctl enable containerd
      systemctl restart containerd
