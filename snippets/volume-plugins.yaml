# Moves the folder that the controller manager creates for volume plugins off a read-only /usr.
supports: {kubernetes: {from: "1.22"}}
clusterConfiguration:
  controllerManager:
    extraArgs: {flex-volume-plugin-dir: /opt/libexec/kubernetes/kubelet-plugins/volume/exec/}
