# An audit log for the API server. Every control plane needs the policy, and a worker gets nothing.
supports: {kubernetes: {from: "1.22"}}
vars:
  policy:
    description: The text of a Policy. The default records who did what, and no object's content
    default: |
      apiVersion: audit.k8s.io/v1
      kind: Policy
      omitStages: [RequestReceived]
      rules:
      - level: None
        nonResourceURLs: [/healthz*, /livez*, /readyz*, /version]
      - level: None
        resources: [{group: coordination.k8s.io, resources: [leases]}]
      - level: Metadata
  maxAge: {type: int, default: 30, description: Days for which old logs are kept}
  maxBackups: {type: int, default: 10, description: How many old logs are kept}
  maxSize: {type: int, default: 100, description: Megabytes at which the log is rotated}

include:
  - snippet: audit-arguments
    when: kubernetes.role == 'init'
    with: {maxAge: "${{ maxAge }}", maxBackups: "${{ maxBackups }}", maxSize: "${{ maxSize }}"}

files:
  - when: kubernetes.role != 'worker'
    path: /etc/kubernetes/audit-policy.yaml
    permissions: "0600"
    content: ${{ policy }}
