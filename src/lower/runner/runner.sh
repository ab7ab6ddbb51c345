#!/bin/bash
# The step runner. ucc emits it without comments and indentation, followed by one call per step:
#
#   _step NAME [_allow] [_retry ATTEMPTS] [_limit SECONDS] <<'END'
#   the step's text
#   END
#
# Lines between `#if FEATURE` and `#end` are emitted only for a spec that uses the feature, and
# `#if !FEATURE` is the opposite. Its own names start with `_`, since steps share its shell.
#
# /var/lib/ucc/status is the one line that the docs describe. Whatever delivers the runner to a new
# instance empties that file, and so starts a new run. /var/lib/ucc/state holds a file for each
# finished step, `env` with the variables, and a line in `boots` for each unplanned boot.

_status() {
    echo "$*" >/var/lib/ucc/status
    echo "$(date -u +%FT%TZ) $*"
    # Makes the last step's work, and the record of it, outlive a power cut.
    sync
}

# Runs the text on standard input. With an argument, it passes no state on.
_run() (
    # Bash refuses to set its read-only variables again, and sets the others.
    eval "$(</var/lib/ucc/state/env)" 2>/dev/null
    #if alone
    [ "$1" ] ||
    #end
    trap 'unset RANDOM;(echo cd "${PWD@Q}";declare -p)>|/var/lib/ucc/state/env' EXIT
    #if trap
    _save=$(trap -p EXIT)
    #end
    set -e --
    #if instance
    eval "$(/bin/sed -f /var/lib/ucc/state/instance)"
    #end
    #if !instance
    eval "$(</dev/stdin)"
    #end
    #if trap
    # The step may have set a trap of its own: it runs first, and then the state is saved.
    _exit=$?
    _own=$(trap -p EXIT)
    eval "${_save:-trap - EXIT}"
    [ "$_own" = "$_save" ] || (eval "$_own"; exit $_exit) || _exit=$?
    exit "$_exit"
    #end
)

# A step's status is never tested in place, as in `_run || ...`: that would switch off its `set -e`.
_step() {
    [ -e /var/lib/ucc/state/$((++_n)) ] && return
    _status running "$1"
    #if options
    "${@:2}" _run
    #end
    #if !options
    _run
    #end
    _exit=$?
    # A step during which the machine starts to go down has been interrupted, whatever it returned.
    [ "$(systemctl is-system-running)" = stopping ] && exit
    ((_exit)) && _status failed "$1" $_exit && exit 1
    : >/var/lib/ucc/state/$((_n))
}

#if allow
_allow() {
    "$@"
    _exit=$?
    ((_exit)) && echo "status $_exit is allowed"
    return 0
}
#end

#if retry
# The pause doubles from one second to at most thirty.
_retry() {
    _text=$(cat)
    for ((_try = 0; ; _try++)); do
        "${@:2}" alone <<<"$_text"
        _exit=$?
        ((_exit && _try < $1)) || return $_exit
        echo "status $_exit, retry $((_try + 1)) of $1"
        sleep $((_try < 5 ? 1 << _try : 30))
    done
}
#end

#if limit
# `timeout` leads a process group of its own and sends it TERM. What is left after that is killed.
_limit() {
    timeout "$1" bash -c "$(declare -f); _run alone; exit" <&0 &
    wait $!
    _exit=$?
    ((_exit == 124)) && sleep 1 && kill -9 -- -$! 2>/dev/null
    return $_exit
}
#end

#if parallel
# The text of a parallel step is one `_fork ID NAME [options]` for each member, and then `_join`.
_alone() {
    "$@" alone
}

_fork() {
    [ -e "/var/lib/ucc/state/$1" ] && return
    _text=$(cat)
    (
        set +e
        echo "$(date -u +%FT%TZ) running $2"
        "${@:3}" _run alone <<<"$_text"
        _exit=$?
        ((_exit)) && echo "$(date -u +%FT%TZ) failed $2 $_exit" && exit $_exit
        : >"/var/lib/ucc/state/$1"
        sync
    ) &
    _jobs+=($!)
}

# Waits for every member, and gives the status of the first that failed.
_join() {
    _exit=0
    for _job in "${_jobs[@]}"; do
        wait "$_job" || _exit=$((_exit ? _exit : $?))
    done
    return $_exit
}
#end

#if reboot
_reboot() {
    [ -e /var/lib/ucc/state/$((++_n)) ] && return
    touch /var/lib/ucc/state/{$((_n)),planned}
    _status running "$1"
    systemctl reboot || _status failed "$1" $?
    exit
}
#end

#if binaries
PATH+=:/opt/bin
#end
read -r _was _in </var/lib/ucc/status
[ "$_was" = success ] && exit
[ "$_was" = failed ] && exit 1
[ "$_was" ] || rm -rf /var/lib/ucc/state
install -dm700 /var/lib/ucc/state /var/log/ucc
exec &>>/var/log/ucc/bootstrap.log
: >>/var/lib/ucc/state/env
#if instance
: >>/var/lib/ucc/state/instance
#end
#if reboot
rm /var/lib/ucc/state/planned 2>/dev/null ||
#end
echo >>/var/lib/ucc/state/boots
# The first line is the first boot's.
(($(wc -l </var/lib/ucc/state/boots) > 6)) && _status failed "$_in" 255 && exit 1
#steps
mkdir -p /run/cluster-api
echo success >/run/cluster-api/bootstrap-success.complete
_status success
