variable "cluster" {
  description = "What a node needs in order to join."
  type        = object({ endpoint = string, ca_cert_hash = string })
}

variable "token" {
  description = "A bootstrap token."
  type        = string
  sensitive   = true
}

module "user_data" {
  source = "../.."

  spec  = "${path.module}/../worker.yaml"
  cloud = "aws"
  vars  = merge(var.cluster, { token = var.token })
}
