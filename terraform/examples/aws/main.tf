terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

variable "ami" {
  description = "An Ubuntu 24.04 image that has containerd, the kubelet and kubeadm."
  type        = string
}

resource "aws_instance" "worker" {
  ami           = var.ami
  instance_type = "t3.medium"

  # Not `user_data`, which cannot carry gzip.
  user_data_base64            = module.user_data.user_data_base64
  user_data_replace_on_change = true
}
