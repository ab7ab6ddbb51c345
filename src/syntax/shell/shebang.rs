//! The `#!` line of a script, and whether it names a shell.

use crate::base::path;

/// The words of the `#!` line of `text`, without their folders and without a leading `env`.
pub(crate) fn interpreter(text: &str) -> impl Iterator<Item = &str> {
    let line = text.strip_prefix("#!").and_then(|rest| rest.lines().next()).unwrap_or_default();
    line.split_whitespace().map(path::name).skip_while(|word| matches!(*word, "env" | "-S"))
}

/// Whether `program` is a Bourne-style shell.
pub(crate) fn is_shell(program: &str) -> bool {
    matches!(path::name(program), "sh" | "bash" | "dash" | "ash" | "ksh" | "zsh")
}

/// Whether the `#!` line of `text` runs such a shell, directly or through `sudo` or `busybox`.
pub(crate) fn is_script(text: &str) -> bool {
    interpreter(text).any(is_shell)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_is_recognised_by_its_first_line() {
        for line in ["/bin/ash", " /usr/bin/env\t-S bash -e", "/bin/busybox sh", "/bin/sh\r"] {
            assert!(is_script(&format!("#!{line}\n")), "{line}");
        }
        assert!(!is_script("#!/opt/bash/python3\n") && !is_script("bash\n"));
    }
}
