preKubeadmCommands:
  - echo to stdout; echo to stderr >&2
  - note "home $HOME, stdin '$(cat)', umask $(umask), bash ${BASH_VERSION:+yes}"
  - export EXPORTED=1; plain='two  words'; list=(a "b c"); declare -A map=([k]=v); gone=1; cd /etc
  - unset gone
  - note "carried $(printenv EXPORTED) $plain ${list[1]} ${map[k]} $PWD ${gone-unset} $(printenv plain || echo local)"
  - before_exit=kept; exit 0; note unreachable
  - note "exit ends one step, $before_exit"
  - set +e; trap 'note own trap' EXIT; trapped=kept
  - {name: fresh-errexit, run: "false; note unreachable", allowFailure: true}
  - note "after a trap, $trapped"
  - set +e; trap 'note own trap' EXIT; trapped=again; exit 0
  - note "after a trap and exit, $trapped"
  # Bash's own variables keep their meaning.
  - '[[ a =~ (a) ]]; first=$RANDOM$RANDOM start=$SECONDS; : $BASHPID'
  - sleep 1; [[ b =~ (b) ]]; note "special ${BASH_REMATCH[1]} $((SECONDS > start)) $((BASHPID == $$))"; [ $first != $RANDOM$RANDOM ]
  # Names that a runner might use itself.
  - i=99 n=99 s=99 step=99 name=99 status=99 state=99 log=99 dir=99 rc=99; IFS=:; PATH=$PATH:/opt/extra
  - note "$i$n$s$step$name$status$state$log$dir$rc ${PATH##*:}"; unset IFS
  - name: flaky
    run: lost=1; cd /; date +%s.%N >>/var/log/attempts; note "attempt sees $plain"; ! first one && ! first two
    retries: 5
  - name: slow
    run: lost=1; (sleep 4; note survivor) & sleep 600
    timeout: 2s
    allowFailure: true
  - {name: quick, run: 'note "timed sees $plain"', timeout: 1m}
  # Each branch ends only if the other has started.
  - parallel:
      - touch /run/left; lost=1; timeout 60 sh -c 'until [ -e /run/right ]; do sleep 0.1; done'
      - touch /run/right; timeout 60 sh -c 'until [ -e /run/left ]; do sleep 0.1; done'; sleep 1; note "branch sees $plain"
  - note "isolated ${lost-unset} $PWD"
  - |
    (sleep 2; touch /run/late; systemctl start late; exec python3 -m http.server -b 127.0.0.1 8080) &
  - note a background job does not hold up its step "$(ls /run/late 2>/dev/null)"
  - {waitFor: {path: /run/late}, timeout: 1m}
  - {waitFor: {unit: late.service}, timeout: 1m}
  - note "late is $(systemctl is-active late)"
  - {waitFor: {tcp: "127.0.0.1:8080"}, timeout: 1m}
  - curl -fsS -o /dev/null http://127.0.0.1:8080/ && note served
  - {name: never, waitFor: {path: /never}, timeout: 1s, allowFailure: true}
postKubeadmCommands:
  - note "post sees $plain"
units:
  - name: late.service
    content: "[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/bin/sleep 1\n"
