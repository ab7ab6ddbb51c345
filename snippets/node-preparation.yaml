# What the kubelet and network plugins expect of the kernel.
vars:
  disableSwap: {type: bool, default: true, description: Turn swap off}
  selinux:
    default: permissive
    choices: [permissive, unchanged]
    description: What to do about SELinux, on systems that enforce it
  firewall:
    default: auto
    choices: [auto, open, "off", unchanged]
    description: What to do about a firewall on the node. `auto` is `open` where the stock image has one
  firewallPorts:
    type: list
    default: [179/tcp, 4789/udp, 8472/udp]
    description: What `open` opens besides Kubernetes' own ports. The default is BGP and VXLAN
  updates:
    default: after-run
    choices: [after-run, "off", unchanged]
    description: When the system's own updater may run. `after-run` holds back one that reboots

errors:
  - each: firewallPorts
    when: >-
      item is not matching('[1-9][0-9]{0,4}(:[1-9][0-9]{0,4})?/(tcp|udp)')
      or item[:-4] | split(':') | map('int') | max > 65535
      or ':' in item and item[:-4] | split(':') | first | int >= item[:-4] | split(':') | list | last | int
    message: "`${{ item }}` in `firewallPorts` is not a port with its protocol"
    help: write it as in `179/tcp` or `9000:9100/udp`, with ports from 1 to 65535

include:
  - {snippet: disable-swap, when: disableSwap}

kernelModules: [overlay, br_netfilter]
sysctls:
  net.ipv4.ip_forward: 1
  net.bridge.bridge-nf-call-iptables: 1
  net.bridge.bridge-nf-call-ip6tables: 1

files:
  # Without default dependencies, multi-user.target does not wait for it, and so not for the run.
  - each: stock.updaters
    when: updates == 'after-run' and stock.updaterReboots
    path: /etc/systemd/system/${{ item }}.d/ucc.conf
    content: |
      [Unit]
      DefaultDependencies=no
      Conflicts=shutdown.target
      After=basic.target ucc.service kubeadm.service

installCommands:
  # A script comes after the updater has started. The new start waits for the run.
  - name: updates
    when: updates == 'after-run' and stock.updaterReboots and target.format == 'shell'
    run: systemctl try-restart --no-block ${{ stock.updaters | quote }} || true

  - name: updates
    when: updates == 'off' and stock.updaters
    run: systemctl mask --now ${{ stock.updaters | quote }}

  # The rules file is Oracle's. Its other rules guard the boot volume, so they stay.
  - name: firewall
    when: firewall == 'open' or firewall == 'auto' and stock.hasFirewall
    run: |
      ports=(10250/tcp 10256/tcp 30000:32767/{tcp,udp} ${% if kubernetes.role != 'worker' %}6443/tcp 2379:2380/tcp ${% endif %}${{ firewallPorts | quote }})
      if systemctl -q is-active firewalld; then
        for port in "${ports[@]}"; do firewall-cmd --permanent --add-port="${port/:/-}"; done
        firewall-cmd --permanent --add-masquerade
        firewall-cmd --reload
      elif grep -qs ^ENABLED=yes /etc/ufw/ufw.conf; then
        for port in "${ports[@]}"; do ufw allow "$port"; done
        ufw default allow routed
      elif [ -e /etc/iptables/rules.v4 ]; then
        for port in "${ports[@]}"; do
          sed -i "/^-A INPUT -j REJECT/i -A INPUT -p ${port#*/} --dport ${port%/*} -j ACCEPT" /etc/iptables/rules.v4
        done
        sed -i '/^-A FORWARD -j REJECT/d' /etc/iptables/rules.v4
        iptables-restore </etc/iptables/rules.v4
      fi

  - name: firewall
    when: firewall == 'off'
    run: |
      if systemctl -q is-active firewalld; then systemctl disable --now firewalld; fi
      if grep -qs ^ENABLED=yes /etc/ufw/ufw.conf; then ufw disable; fi
      if [ -e /etc/iptables/rules.v4 ]; then
        sed -Ei '/^-A (INPUT|FORWARD) -j REJECT/d' /etc/iptables/rules.v4
        iptables-restore </etc/iptables/rules.v4
      fi

  - name: selinux
    when: selinux == 'permissive' and target.family in ['rhel', 'fedora-coreos']
    run: |
      if [ "$(getenforce)" = Enforcing ]; then setenforce 0; fi
      sed -i --follow-symlinks 's/^SELINUX=enforcing/SELINUX=permissive/' /etc/selinux/config
