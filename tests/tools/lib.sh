# shellcheck shell=bash
# Shared by the scripts that fetch the real consumers and by the boot harness.

repository=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
tools=$(readlink -m "${UCC_TOOLS:-$repository/target/tools}")

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# need COMMAND...: stop, naming the first command that this machine lacks.
need() {
    local command
    for command; do
        command -v "$command" >/dev/null || die "needs $command"
    done
}

# The Debian mirror that this machine's apt uses, unless DEBIAN_MIRROR names another.
debian_mirror() {
    # shellcheck disable=SC2016 # apt expands the field
    local mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)}
    [ -n "$mirror" ] || die "no Debian mirror is known: run apt-get update, or set DEBIAN_MIRROR"
    echo "$mirror"
}

# unpack_debs SUITE DIR PACKAGE...: unpack packages of any Debian release, without their
# dependencies or maintainer scripts. apt gets a state folder of its own, so the host's is untouched.
unpack_debs() {
    local suite=$1 dir=$2 state=$tools/apt/$1 mirror debs deb
    shift 2
    need apt-get dpkg-deb
    local apt=(apt-get -qq -o "Dir::State=$state" -o "Dir::State::status=/dev/null"
        -o "Dir::Cache=$state" -o "Dir::Etc::SourceList=$state/sources.list"
        -o Dir::Etc::SourceParts=- -o Acquire::Languages=none -o Acquire::Retries=3
        -o "APT::Sandbox::User=$(id -un)")
    mkdir -p "$state/lists/partial" "$dir"
    (
        flock 8
        [ ! -e "$state/updated" ] || [ -n "$(find "$state/updated" -mtime +0)" ] || exit 0
        mirror=$(debian_mirror)
        echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" \
            >"$state/sources.list"
        "${apt[@]}" update
        touch "$state/updated"
    ) 8>"$state/lock.update"
    debs=$(mktemp -d "$state/debs.XXXXXX")
    (cd "$debs" && "${apt[@]}" download "$@")
    for deb in "$debs"/*.deb; do dpkg-deb -x "$deb" "$dir"; done
    rm -r "$debs"
}

# conda DIR PACKAGE...: install packages from conda-forge.
conda() {
    need micromamba
    micromamba create --quiet --yes --override-channels -c conda-forge -p "$@" >&2
}
