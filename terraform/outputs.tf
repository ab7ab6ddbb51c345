output "user_data_base64" {
  description = "The bytes of `ucc build`, in base64."
  value       = sensitive(local.result.user_data_base64)
  sensitive   = true
}

output "user_data" {
  description = "User-data as text, for an argument that takes no base64. Null when no text form fits."
  value       = sensitive(lookup(local.result, "user_data", null))
  sensitive   = true
}

output "offload_base64" {
  description = "The full payload to upload to `offload_url`, in base64. Null without `offload_url`."
  value       = sensitive(lookup(local.result, "offload_base64", null))
  sensitive   = true
}

output "format" {
  description = "cloud-config, ignition or shell."
  value       = local.result.format
}

output "size" {
  description = "The bytes of payload, before any base64."
  value       = tonumber(local.result.size)
}

output "limit" {
  description = "The most bytes that fit. Null where the provider has no known limit."
  value       = local.result.limit == "" ? null : tonumber(local.result.limit)
}

output "sha256" {
  description = "The SHA-256 of the payload, in hex."
  value       = local.result.sha256
}

output "fingerprint" {
  description = "A hash of what the machine gets, which a change of encoding leaves alone."
  value       = local.result.fingerprint
}

output "summary" {
  description = "The machine as readable text, with its secrets masked."
  value       = local.result.summary
}

output "warnings" {
  description = "ucc's warnings as text. Empty when there are none."
  value       = local.result.warnings
}

output "image" {
  description = "The image that the catalog names. Null when it names none."
  value       = local.result.image == "" ? null : local.result.image
}
