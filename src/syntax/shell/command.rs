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

/// Programs that only run the rest of their command line.
const WRAPPERS: [&str; 6] = ["sudo", "env", "exec", "nohup", "nice", "eatmydata"];

impl Command {
    /// The words from the program on, without a wrapper such as `sudo`.
    pub fn call(&self) -> &[Word] {
        let mut words = &self.words[..];
        while words
            .first()
            .is_some_and(|word| WRAPPERS.contains(&crate::base::path::name(&word.value)))
        {
            let is_own = |word: &&Word| word.value.starts_with('-') || word.value.contains('=');
            words = &words[1 + words[1..].iter().take_while(is_own).count()..];
        }
        words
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
