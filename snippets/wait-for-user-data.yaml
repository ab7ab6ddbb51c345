# For platforms that deliver user-data only after the first boot, such as VMware Cloud Director.
# Until a file exists, it makes cloud-init forget this instance, and reboots.
supports: {formats: [cloud-config]}
vars:
  path: {description: The file that the late user-data brings}
  maxReboots: {type: int, default: 5, description: How many reboots to try before the step fails}
  delay: {type: int, default: 10, description: Seconds to wait for the file before each reboot}

errors:
  - when: not path
    message: the snippet `wait-for-user-data` is given an empty `path`, which can never exist
    help: name the file that the late user-data brings

installCommands:
  # The count is kept outside the runner's state, which starts anew each time that cloud-init does.
  # The runner's unit is disabled so that it does not resume before cloud-init has read the user-data
  # again, which enables it. Without options, `cloud-init clean` keeps the logs and the seed.
  - name: wait-for-user-data
    transaction: {barrier: true}
    run: |
      (
      file=${{ path | quote }} most=${{ maxReboots }} delay=${{ delay }} count=/var/lib/ucc/user-data-reboots
      note() { echo "$(date -u +%FT%TZ) $*" | tee -a /var/log/ucc/wait-for-user-data.log; }
      reboots=$(cat $count 2>/dev/null || echo 0)
      rm -f $count
      until [ -e "$file" ] || ((delay-- <= 0)); do sleep 1; done
      if [ -e "$file" ]; then
        note "found $file after $reboots reboots"
        exit
      elif ((reboots >= most)); then
        note "giving up: no $file after $reboots reboots"
        exit 1
      fi
      note "no $file: reboot $((++reboots)) of $most"
      echo "$reboots" >$count
      for unit in ucc kubeadm; do
        if grep -qs /var/lib/ucc/run /etc/systemd/system/$unit.service; then systemctl disable $unit; fi
      done
      cloud-init clean
      systemctl reboot
      sleep 600
      exit 1
      )
