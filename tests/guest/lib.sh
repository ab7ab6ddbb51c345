# shellcheck shell=bash
# Shared by the scripts of the boot harness.

# shellcheck source=tests/tools/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../tools/lib.sh"

# pack DIR: turn DIR/tree into the disk and the kernel that qemu boots.
pack() {
    cp "$1"/tree/boot/vmlinuz-* "$1/vmlinuz"
    rm -f "$1/root.ext4"
    mke2fs -q -t ext4 -d "$1/tree" "$1/root.ext4" 4G >/dev/null
}

# container TREE NSPAWN_ARGS...: run in TREE with private namespaces and no link to the host,
# for at most $limit seconds. Each call has a cgroup of its own, so containers run side by side.
container() {
    local groups=() group name=ucc-guest.$$.$RANDOM status=0 # nspawn wants one name in all hierarchies
    for group in /sys/fs/cgroup{,/unified,/systemd}; do
        [ -e "$group/cgroup.procs" ] || continue
        mkdir "$group/$name" || return
        groups+=("$group/$name")
    done
    [ ${#groups[@]} != 0 ] || die "this machine has no cgroup hierarchy"
    (
        for group in "${groups[@]}"; do echo $BASHPID >"$group/cgroup.procs" || exit; done
        export LD_LIBRARY_PATH=$tools/nspawn/usr/lib/x86_64-linux-gnu/systemd
        # nspawn keeps its state in /run and expects a tmpfs there.
        exec unshare --mount sh -c 'mount -t tmpfs tmpfs /run && exec "$@"' - \
            timeout --foreground -k 10 "${limit:-600}" "$tools/nspawn/usr/bin/systemd-nspawn" \
            --quiet --private-network --register=no --keep-unit --machine=guest --console=read-only \
            --resolv-conf=off --timezone=off --link-journal=no --directory "$@" </dev/null
    ) || status=$?
    find "${groups[@]}" -depth -type d -delete
    return $status
}
