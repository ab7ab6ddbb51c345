//! Commands that reboot the machine or turn it off.

use super::{Command, Joint, is_shell, scan};

/// How many levels of `sh -c` are looked into.
const INNER_SHELLS: usize = 4;

#[derive(Clone, Copy)]
struct Shutdown {
    is_reboot: bool,
    is_delayed: bool,
}

/// The offset of the first command of `text` that reboots, halts or powers off the machine at
/// once. One inside a compound command, after a test or in the background does not count.
pub(crate) fn certain_shutdown(text: &str) -> Option<usize> {
    let commands = scan(text).commands;
    let is_certain = |index: &usize| {
        let chain = commands[..=*index].iter().rposition(Command::is_unconditional);
        let mut chain = chain.into_iter().flat_map(|start| &commands[start..=*index]);
        commands[*index].depth == 0
            && commands[*index].after != Joint::Background
            && chain.all(|it| it.before != Joint::Or && !it.is_test())
    };
    let mut shutdowns = (0..commands.len())
        .filter(|at| commands[*at].shutdown(INNER_SHELLS).is_some_and(|it| !it.is_delayed));
    shutdowns.find(is_certain).map(|index| commands[index].range.start)
}

/// Whether `text` is one command that reboots at once, so that a reboot step can replace it.
pub(crate) fn is_only_a_reboot(text: &str) -> bool {
    let commands = scan(text).commands;
    let [only] = &commands[..] else { return false };
    let is_all = text[only.range.clone()] == *text.trim() && only.outputs.is_empty();
    let is_plain = only.operands().all(|it| ["reboot", "now"].contains(&it));
    // A reboot step would lose the value, such as another user, and change the fingerprint.
    is_all && is_plain && !only.has_wrapper_value() && only.reboots() && !only.has_flag('f')
}

impl Command {
    /// Whether it reboots the machine at once.
    pub fn reboots(&self) -> bool {
        self.shutdown(INNER_SHELLS).is_some_and(|it| it.is_reboot && !it.is_delayed)
    }

    fn shutdown(&self, inner_shells: usize) -> Option<Shutdown> {
        let at_once = |is_reboot| Some(Shutdown { is_reboot, is_delayed: false });
        let harmless_options = ["--help", "--dry-run", "--wtmp-only", "--show", "--when=cancel"];
        match self.program() {
            _ if harmless_options.iter().any(|option| self.has(option)) => None,
            "reboot" | "halt" | "poweroff" if self.has_flag('w') => None,
            "reboot" => at_once(true),
            "halt" | "poweroff" => at_once(self.has("--reboot")),
            "shutdown" if self.has_flag('c') || self.has_flag('k') => None,
            "shutdown" => Some(Shutdown {
                is_reboot: self.has_flag('r') || self.has("--reboot"),
                is_delayed: self.names_later_time(),
            }),
            "init" | "telinit" if self.has("6") || self.has("0") => at_once(self.has("6")),
            "systemctl" => match self.operands().collect::<Vec<_>>()[..] {
                ["reboot" | "kexec" | "soft-reboot", ..] => at_once(true),
                ["start" | "isolate", "reboot.target"] => at_once(true),
                ["poweroff" | "halt", ..] => at_once(false),
                ["start" | "isolate", "poweroff.target" | "halt.target"] => at_once(false),
                _ => None,
            },
            program if is_shell(program) && self.has_flag('c') => {
                let left = inner_shells.checked_sub(1)?;
                scan(self.operands().next()?).commands.iter().find_map(|it| it.shutdown(left))
            }
            _ => None,
        }
    }

    /// Whether `shutdown` is given a time other than now: `+5`, `5` or `03:00`.
    fn names_later_time(&self) -> bool {
        let is_time = |word: &str| word.starts_with(|c: char| c == '+' || c.is_ascii_digit());
        self.operands().any(is_time) && !["now", "+0", "0"].iter().any(|now| self.has(now))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_value_of_a_wrappers_option_is_not_the_program() {
        for wrapper in [
            "sudo -u root",
            "sudo -Eu root",
            "sudo -uroot",
            "sudo --user root --",
            "sudo --user=root",
            "nice -n 10 env -u A B=c",
            "nice -10",
            "exec -a name",
        ] {
            assert_eq!(certain_shutdown(&format!("{wrapper} reboot")), Some(0), "{wrapper}");
        }
        assert_eq!(certain_shutdown("sudo -u reboot true; sudo -u"), None);
        assert!(is_only_a_reboot("sudo -n reboot") && !is_only_a_reboot("sudo -u root reboot"));
    }

    #[test]
    fn shutdowns_are_classified_as_reboots_and_as_certain() {
        let ends_boot = |text| certain_shutdown(text).is_some();
        let reboots = |text| scan(text).commands.iter().any(Command::reboots);
        for text in [
            "sync; reboot",
            "a && sudo /sbin/shutdown -r now",
            "systemctl --no-block reboot",
            "nohup sh -c 'sleep 1; init 6'",
        ] {
            assert!(reboots(text) && ends_boot(text), "{text}");
        }
        for text in
            ["if a; then reboot; fi", "[ -e /a ] && sync && reboot", "a || reboot", "reboot &"]
        {
            assert!(reboots(text) && !ends_boot(text), "{text}");
        }
        for text in ["poweroff", "systemctl halt", "shutdown -h now", "shutdown -t 5 -h now"] {
            assert!(!reboots(text) && ends_boot(text), "{text}");
        }
        for text in [
            "shutdown -c",
            "shutdown -r +5",
            "shutdown -r 5",
            "shutdown -r 03:00",
            "shutdown -rk now",
            "reboot -w",
            "echo reboot",
            "a # ; reboot",
        ] {
            assert!(!reboots(text) && !ends_boot(text), "{text}");
        }
    }
}
