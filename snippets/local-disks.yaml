# Puts a folder on the instance's own disks, striped if there are several. Their device names change,
# and a stopped instance loses what they held, so a unit finds them anew at every boot.
first: true
vars:
  path: {description: "The folder to put on the disks, such as /var/lib/containerd"}
  devices:
    type: list
    description: Patterns for the disks, such as /dev/nvme*n1. AWS, Google Cloud and Azure have a default
    default: >-
      ${{ ['/dev/disk/by-id/nvme-Amazon_EC2_NVMe_Instance_Storage_*'] if target.provider in ['aws', 'aws-launch-configuration', 'eks', 'karpenter']
      else ['/dev/disk/by-id/google-local-nvme-ssd-*', '/dev/disk/by-id/google-local-ssd-*'] if target.provider == 'gce'
      else ['/dev/disk/by-id/nvme-Microsoft_NVMe_Direct_Disk*'] if target.provider in ['azure', 'azure-user-data']
      else [] }}
  filesystem: {default: ext4, choices: [ext4, xfs], description: The file system to make}
  options: {default: noatime, description: The options of the mount}
  required: {type: bool, default: true, description: "With `false`, the folder stays on the root disk of an instance that has no other"}
  services:
    type: list
    default: [containerd.service, docker.service, kubelet.service]
    description: The units that use the folder, and must not start without it
  _unit: {default: '[\w:@\\][\w:@\\.-]*\.[a-z]+'}

errors:
  - when: not devices
    message: "on `${{ target.provider }}`, nothing tells a local disk from an empty volume"
    help: "name the disks, as in `devices: ['/dev/vd[b-z]']`. One that holds anything is left alone"
  - when: devices | reject('startingwith', '/dev/') | list
    message: a pattern of `devices` does not start with `/dev/`
    help: "write it as in `/dev/disk/by-id/nvme-SAMSUNG*`"
  - when: >-
      path is not startingwith('/') or '..' in path | split('/') | list
      or path | split('/') | reject('in', ['', '.']) | join('/') in ['', 'etc', 'etc/ucc', 'usr', 'var', 'var/lib', 'var/lib/ucc', 'var/log', 'var/log/ucc']
      or path | split('/') | reject('in', ['', '.']) | join('/') is startingwith('var/lib/ucc/')
    message: "`${{ path }}` is no folder that local disks can hold"
    help: give an absolute path that is neither the system's own nor ucc's, such as `/var/lib/containerd`
  - each: services
    when: item is not matching(_unit)
    message: "${{ item | tojson }} in `services` is not a unit's name"
    help: give each name in full, as in `containerd.service`

files:
  - path: /etc/ucc/local-disks
    content: |
      #!/bin/bash
      set -euo pipefail
      path=${{ path | quote }} patterns=(${{ devices | quote }}) verb=${1-} name=ucc-local own=() empty=()
      tag() { blkid -po value -s "$1" "$2" || true; }
      udevadm settle || true
      disks=$(for pattern in "${patterns[@]}"; do compgen -G "$pattern" || true; done |
        xargs -r lsblk -dnrpo TYPE,NAME | sed -n 's/^disk //p' | sort -u)
      for disk in $disks; do
        label=$(tag LABEL "$disk")
        if [ "${label#*:}" = $name ]; then
          own+=("$disk")
        elif [ "$(lsblk -nro TYPE,MOUNTPOINT "$disk" | xargs)" = disk ] && signatures=$(wipefs "$disk") &&
          [ -z "$signatures" ] && [ "$(head -c1M "$disk" | tr '\0' 0 | md5sum)" = "$(printf %01048576d 0 | md5sum)" ]; then
          empty+=("$disk")
        else
          echo "leaving $disk alone: it holds data" >&2
        fi
      done
      set -- "${own[@]}"
      [ $# != 0 ] || set -- "${empty[@]}"
      if [ "$verb" = count ]; then echo $# && exit; fi
      if mountpoint -q "$path"; then
        [ "$(tag LABEL "$(findmnt -no SOURCE "$path" | tail -n1)")" = $name ] && exit
        echo "something else is mounted at $path" && exit 1
      fi
      array() { lsblk -nrpo TYPE,NAME "$1" | sed -n 's/^raid0 //p'; }
      if [ $# = 0 ]; then
        echo "found no empty local disk for $path" && exit ${{ 1 if required else 0 }}
      elif [ "$(tag TYPE "$1")" = linux_raid_member ]; then
        [ -n "$(array "$1")" ] || mdadm --assemble /dev/md/$name "$@"
      elif [ $# != 1 ] && [ -z "${own[*]}" ]; then
        mdadm --create /dev/md/$name --run --homehost=any --level=0 --raid-devices=$# "$@"
      fi
      device=$(array "$1") && device=${device:-$1}
      [ -n "$(tag TYPE "$device")" ] || mkfs.${{ filesystem }} -q ${{ '-K' if filesystem == 'xfs' else '-m0 -Enodiscard' }} -L $name "$device"
      # What the folder holds, such as the image's containers, goes along. The mark says that all of it has.
      mkdir -p "$path" /run/$name
      mountpoint -q /run/$name || mount "$device" /run/$name
      if [ ! -e /run/$name/.$name ]; then
        cp -aT "$path/" /run/$name && sync -f /run/$name && touch /run/$name/.$name || exit
      fi
      umount /run/$name
      mount -o ${{ options | quote }} "$device" "$path"
      echo "mounted $* at $path"

units:
  - name: ucc-local-disks.service
    content: |
      [Unit]
      DefaultDependencies=no
      After=local-fs.target systemd-udev-trigger.service
      Before=basic.target ${{ services | join(' ') }}
      [Service]
      Type=oneshot
      RemainAfterExit=yes
      ExecStart=/bin/bash /etc/ucc/local-disks
      [Install]
      WantedBy=multi-user.target
      RequiredBy=${{ services | join(' ') }}

installCommands:
  - name: local-disks-tools
    when: target.family in ['debian', 'rhel']
    retries: 4
    run: |
      (
      count=$(bash /etc/ucc/local-disks count)
      ((count < 2)) || hash mdadm 2>/dev/null || set -- mdadm
      ((count < 1)) || hash mkfs.${{ filesystem }} 2>/dev/null || set -- "$@" ${{ 'xfsprogs' if filesystem == 'xfs' else 'e2fsprogs' }}
      [ $# != 0 ] || exit 0
      ${% if target.family == 'debian' %}apt-get update || true
      DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends -o DPkg::Lock::Timeout=300 "$@"
      ${% else %}dnf install -y "$@"
      ${% endif %})

  # The image may have started a service on the root disk's folder.
  - name: local-disks
    run: |
      (
      set --
      for unit in ${{ services | quote }}; do
        if systemctl -q is-active "$unit"; then set -- "$@" "$unit"; fi
      done
      [ $# = 0 ] || systemctl stop "$@"
      bash /etc/ucc/local-disks
      systemctl enable ucc-local-disks
      [ $# = 0 ] || systemctl start "$@"
      )
