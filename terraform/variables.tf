variable "spec" {
  description = "The path of the spec, such as \"$${path.module}/spec.yaml\". Give this or `spec_base64`."
  type        = string
  default     = null
}

variable "spec_base64" {
  description = "The spec itself, in base64. The files that it names start from `root`."
  type        = string
  default     = null
}

variable "vars" {
  description = "Values for the spec's variables, by name. A sensitive one is masked in the summary and in errors."
  type        = any
  default     = {}
  nullable    = false

  validation {
    condition     = can(keys(var.vars))
    error_message = "Give `vars` as an object, such as { endpoint = \"10.0.0.10:6443\" }."
  }
}

variable "values" {
  description = "Files of values. A later file wins, and `vars` wins over all."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "set_file" {
  description = "Files whose content is the value, by variable. Their bytes never pass through Terraform."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "root" {
  description = "The folder below which the spec may read files."
  type        = string
  default     = null
}

variable "format" {
  description = "The language of the output: cloud-config, ignition or shell."
  type        = string
  default     = null
}

variable "os" {
  description = "The operating system, such as ubuntu-24.04 or flatcar."
  type        = string
  default     = null
}

variable "cloud" {
  description = "ucc's `provider`, a name that Terraform reserves: aws, gce, azure, openstack and so on."
  type        = string
  default     = null
}

variable "limit" {
  description = "The most bytes of payload, before any base64. Overrides the provider's limit."
  type        = number
  default     = null
}

variable "compression" {
  description = "When to compress: auto, gzip or none."
  type        = string
  default     = null
}

variable "minify" {
  description = "Drops comments and blank lines where the meaning cannot change."
  type        = bool
  default     = null
}

variable "catalog" {
  description = "A catalog to look up before the built-in one."
  type        = string
  default     = null
}

variable "offload_url" {
  description = "Where the node will fetch the full payload. Upload the output `offload_base64` there."
  type        = string
  default     = null
}

variable "kubernetes" {
  description = "The Kubernetes version, as a string such as \"1.34.3\"."
  type        = string
  default     = null
}

variable "role" {
  description = "worker, init or control-plane. Commas part several."
  type        = string
  default     = null
}

variable "endpoint" {
  description = "The API server, as host:port."
  type        = string
  default     = null
}

variable "secrets" {
  description = "A folder from `ucc secrets`."
  type        = string
  default     = null
}

variable "select" {
  description = "The object of a Cluster API or kops file to compile, as KIND/NAME."
  type        = string
  default     = null
}

variable "secret" {
  description = "Files that stand in for the keys of Secrets, by NAME/KEY."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "deny_warnings" {
  description = "Makes a warning fail the plan."
  type        = bool
  default     = null
}

variable "allow" {
  description = "The codes of warnings and checks to keep quiet about."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "show_summary" {
  description = "Shows the changed lines of the machine in the plan, through a `terraform_data` resource."
  type        = bool
  default     = true
  nullable    = false
}

variable "program" {
  description = "The ucc binary: a name on the PATH, or an absolute path."
  type        = string
  default     = "ucc"
  nullable    = false
}
