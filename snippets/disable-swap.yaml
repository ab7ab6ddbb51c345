# Turns swap off, now and for later boots: by default the kubelet refuses to start with it.
installCommands:
  - name: disable-swap
    run: |
      swapoff -a
      [ ! -f /etc/fstab ] || sed -Ei 's/^[^#]\S*\s+\S+\s+swap\s/#&/' /etc/fstab
      # Swap that systemd sets up by itself: zram, or a partition that it finds by its type.
      systemctl mask swap.target
