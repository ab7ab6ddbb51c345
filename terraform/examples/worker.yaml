# The spec of all three examples: a node that joins an existing cluster.
vars:
  endpoint: {type: string, description: The API server as host:port}
  token: {type: string, secret: true, description: A bootstrap token}
  ca_cert_hash: {type: string, description: The hash of the cluster's CA as sha256:HEX}

kernelModules: [overlay, br_netfilter]
sysctls:
  net.ipv4.ip_forward: 1

kubernetes:
  version: 1.34.3
  role: worker
  endpoint: ${{ endpoint }}
  token: ${{ token }}
  caCertHash: ${{ ca_cert_hash }}
