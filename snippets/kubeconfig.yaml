# Lets a user of a control plane run kubectl as the cluster's administrator. A worker gets nothing.
supports: {kubernetes: {from: "1.22"}}
vars:
  user: {description: A user of the spec or of the image}

errors:
  - when: kubernetes.role != 'worker' and not user
    message: the snippet `kubeconfig` is given an empty `user`
    help: name a user, or leave the snippet out with `when`

postKubeadmCommands:
  # The user writes the file, so that no link in their home can lead root's write elsewhere.
  - name: kubeconfig
    when: kubernetes.role != 'worker'
    run: runuser -u ${{ user | quote }} -- sh -c 'umask 077 && mkdir -p ~/.kube && cat >~/.kube/config' </etc/kubernetes/admin.conf
