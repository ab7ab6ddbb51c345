terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}

variable "image" {
  description = "The name of an Ubuntu 24.04 image that has containerd, the kubelet and kubeadm."
  type        = string
}

variable "network" {
  description = "The name of the cluster's network."
  type        = string
}

resource "openstack_compute_instance_v2" "worker" {
  name        = "worker"
  image_name  = var.image
  flavor_name = "m1.medium"

  # This provider passes valid base64 through as it is.
  user_data = module.user_data.user_data_base64

  network {
    name = var.network
  }
}
