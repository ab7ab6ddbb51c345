locals {
  # `jsonencode` makes a value sensitive if any part of it is.
  is_secret = { for name in nonsensitive(sensitive(keys(var.vars))) : name => issensitive(jsonencode(var.vars[name])) }

  result        = data.external.ucc.result
  warning_count = length(regexall("(?m)^warning", local.result.warnings))

  # The summary's paragraphs: each is a title, such as "file /etc/motd", and its lines.
  items = [for item in compact(split("\n\n", local.result.summary)) : compact(split("\n", item))]
  lines = { for item in local.items : item[0] => slice(item, 1, length(item))... }
}

data "external" "ucc" {
  program = [var.program, "terraform"]

  # A plan prints this query when it has to wait for a value, and only ucc knows what in it is secret.
  query = {
    spec        = var.spec
    spec_base64 = sensitive(var.spec_base64 == null ? "" : var.spec_base64)
    vars        = sensitive(jsonencode({ for name, secret in local.is_secret : name => var.vars[name] if !secret }))
    secret_vars = sensitive(jsonencode({ for name, secret in local.is_secret : name => var.vars[name] if secret }))
    offload_url = sensitive(var.offload_url == null ? "" : var.offload_url)

    values        = jsonencode(var.values)
    set_file      = jsonencode(var.set_file)
    root          = var.root
    format        = var.format
    os            = var.os
    provider      = var.cloud
    limit         = var.limit
    compression   = var.compression
    minify        = var.minify
    catalog       = var.catalog
    kubernetes    = var.kubernetes
    role          = var.role
    endpoint      = var.endpoint
    secrets       = var.secrets
    select        = var.select
    secret        = jsonencode(var.secret)
    deny_warnings = var.deny_warnings
    allow         = jsonencode(var.allow)
  }
}

# A plan leaves out the outputs of a module, but shows a resource. Of a map of lists, it shows
# only the changed lines, under their titles.
resource "terraform_data" "summary" {
  count = var.show_summary ? 1 : 0

  triggers_replace = merge(
    { for title, lines in local.lines : title => flatten(lines) },
    { "run order" = [for item in local.items : item[0] if length(regexall("^(step|part) ", item[0])) > 0] },
  )
}

# Terraform hides what a program writes to standard error, unless it fails.
check "warnings" {
  assert {
    condition     = local.warning_count == 0
    error_message = "ucc has warnings:\n\n${indent(2, "  ${local.result.warnings}")}"
  }
}
