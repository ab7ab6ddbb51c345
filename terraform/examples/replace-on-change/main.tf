# The machine is replaced when what it gets changes, and not when only the encoding does, as after an
# upgrade of ucc or a change of `compression`.

resource "terraform_data" "meaning" {
  input = module.user_data.fingerprint
}

# This stands for your instance, so that the example runs without a cloud. Copy its `lifecycle` block,
# with the name of your user-data argument in `ignore_changes`.
resource "terraform_data" "worker" {
  # Not `input`, whose copy in `output` a plan prints in the clear.
  triggers_replace = module.user_data.user_data_base64

  lifecycle {
    ignore_changes       = [triggers_replace]
    replace_triggered_by = [terraform_data.meaning]
  }
}
