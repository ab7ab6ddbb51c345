# The part of `audit-policy` that the first control plane passes on to the others.
supports: {kubernetes: {from: "1.22"}}
vars:
  maxAge: {type: int, description: Days for which old logs are kept}
  maxBackups: {type: int, description: How many old logs are kept}
  maxSize: {type: int, description: Megabytes at which the log is rotated}

errors:
  - when: kubernetes.role == 'init' and [maxAge, maxBackups, maxSize] | min < 0
    message: the API server refuses a negative `maxAge`, `maxBackups` or `maxSize`
    help: give 0 or more

clusterConfiguration:
  apiServer:
    extraArgs:
      audit-policy-file: /etc/kubernetes/audit-policy.yaml
      audit-log-path: /var/log/kubernetes/audit/audit.log
      audit-log-maxage: ${{ maxAge }}
      audit-log-maxbackup: ${{ maxBackups }}
      audit-log-maxsize: ${{ maxSize }}
    extraVolumes:
      - name: audit-policy
        hostPath: /etc/kubernetes/audit-policy.yaml
        mountPath: /etc/kubernetes/audit-policy.yaml
        readOnly: true
        pathType: File
      - name: audit-log
        hostPath: /var/log/kubernetes/audit
        mountPath: /var/log/kubernetes/audit
        pathType: DirectoryOrCreate
