//! A simple command, and what checks ask of one.

use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub(crate) struct Word {
    /// Without its quotes. Expansions stay as typed.
    pub value: String,
    pub range: Range<usize>,
}

/// The operator between a command and its neighbour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Joint {
    #[default]
    Sequence,
    And,
    Or,
    Pipe,
    Background,
}

#[derive(Debug, Default)]
pub(crate) struct Command {
    /// The leading `NAME=value` words.
    pub assignments: Vec<Word>,
    /// A `[[ ]]` or `(( ))` test is the one word `[[`.
    pub words: Vec<Word>,
    /// The files that its output is redirected to.
    pub outputs: Vec<Word>,
    pub range: Range<usize>,
    /// How many compound commands and substitutions lie around it.
    pub depth: usize,
    pub in_loop: bool,
    pub before: Joint,
    pub after: Joint,
}

/// A program that only runs the rest of its command line.
struct Wrapper {
    name: &'static str,
    /// The letters of its short options that take a value.
    short: &'static str,
    /// Its long options that take a value.
    long: &'static [&'static str],
}

const WRAPPERS: [Wrapper; 6] = [
    Wrapper {
        name: "sudo",
        short: "CDRTUgprtu",
        long: &[
            "chdir",
            "chroot",
            "close-from",
            "command-timeout",
            "group",
            "other-user",
            "prompt",
            "role",
            "type",
            "user",
        ],
    },
    // The value of `-S` is the command itself.
    Wrapper { name: "env", short: "Cau", long: &["argv0", "chdir", "unset"] },
    Wrapper { name: "exec", short: "a", long: &[] },
    Wrapper { name: "nohup", short: "", long: &[] },
    Wrapper { name: "nice", short: "n", long: &["adjustment"] },
    Wrapper { name: "eatmydata", short: "", long: &[] },
];

impl Wrapper {
    fn named(word: &Word) -> Option<&'static Self> {
        WRAPPERS.iter().find(|it| it.name == crate::base::path::name(&word.value))
    }

    /// Whether the next word is the value of `option`, as after `-u` or `-Eu`, but not `-uroot`.
    fn takes_next(&self, option: &str) -> bool {
        match (option.strip_prefix("--"), option.strip_prefix('-')) {
            (Some(name), _) => self.long.contains(&name),
            (None, Some(letters)) => {
                letters.find(|c| self.short.contains(c)).is_some_and(|at| at + 1 == letters.len())
            }
            (None, None) => false,
        }
    }
}

fn is_option_or_assignment(word: &Word) -> bool {
    word.value.starts_with('-') || word.value.contains('=')
}

impl Command {
    /// The words from the program on, without a wrapper such as `sudo -u root`.
    pub fn call(&self) -> &[Word] {
        let mut words = &self.words[..];
        while let Some(wrapper) = words.first().and_then(Wrapper::named) {
            words = &words[1..];
            while let Some(own) = words.first().filter(|word| is_option_or_assignment(word)) {
                let count = 1 + usize::from(wrapper.takes_next(&own.value));
                words = words.get(count..).unwrap_or_default();
            }
        }
        words
    }

    /// Whether an option of a wrapper has its value in a word of its own, as in `sudo -u ops`.
    pub(super) fn has_wrapper_value(&self) -> bool {
        let wrapping = &self.words[..self.words.len() - self.call().len()];
        wrapping.iter().any(|it| Wrapper::named(it).is_none() && !is_option_or_assignment(it))
    }

    /// The program's name without its folder, or nothing for a bare assignment.
    pub fn program(&self) -> &str {
        self.call().first().map_or("", |word| crate::base::path::name(&word.value))
    }

    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        self.call().iter().skip(1).map(|word| word.value.as_str())
    }

    /// The arguments that are not options.
    pub fn operands(&self) -> impl Iterator<Item = &str> {
        self.arguments().filter(|word| !word.starts_with('-'))
    }

    pub fn has(&self, argument: &str) -> bool {
        self.arguments().any(|word| word == argument)
    }

    /// Whether a short option is given, alone or as in `-eux`.
    pub fn has_flag(&self, flag: char) -> bool {
        let mut groups = self.arguments().filter_map(|word| word.strip_prefix('-'));
        groups.any(|group| !group.starts_with('-') && group.contains(flag))
    }

    /// Whether it is `program verb ...` for one of `verbs`.
    pub fn is(&self, program: &str, verbs: &[&str]) -> bool {
        self.program() == program && self.operands().next().is_some_and(|it| verbs.contains(&it))
    }

    /// Whether it is run for its status alone.
    pub fn is_test(&self) -> bool {
        match self.program() {
            "[" | "[[" | "test" | "which" => true,
            "grep" | "mountpoint" => self.has_flag('q'),
            "command" => self.has("-v"),
            _ => self.is("systemctl", &["is-active", "is-enabled", "is-failed"]),
        }
    }

    /// Whether it runs whenever the script gets this far.
    pub fn is_unconditional(&self) -> bool {
        self.depth == 0 && self.before == Joint::Sequence
    }

    /// The file that it runs: the program itself, or the script that it hands to a shell.
    pub fn script(&self) -> Option<&str> {
        match self.program() {
            "sh" | "bash" | "dash" | "source" | "." => self.operands().next(),
            _ => self.call().first().map(|word| word.value.as_str()),
        }
    }
}
