//! The one reader of shell text. It takes one pass, runs nothing, and answers whatever ucc asks of
//! a script: its commands, its quoting, whether it is complete, and which of it is only layout.

mod call;
mod command;
mod expansions;
mod grammar;
mod here_documents;
mod lists;
mod power;
mod shebang;
mod words;
mod write;

use std::ops::Range;

pub(crate) use call::{Call, call_at, calls, split};
pub(crate) use command::{Command, Joint, Word};
pub(crate) use power::{certain_shutdown, is_only_a_reboot};
pub(crate) use shebang::{interpreter, is_script, is_shell};
pub(crate) use write::{
    command, connects, here_document, is_plain_word, quote, without_keyword, words,
};

/// The most levels of nested constructs. Scanning stops at a deeper one, without a syntax error.
const NESTING: usize = 32;

/// What a script holds. Ranges are bytes of its text.
#[derive(Debug, Default)]
pub(crate) struct Scan {
    /// Every simple command, in the order that they end.
    pub commands: Vec<Command>,
    /// Each `$NAME`, `$?` and `${...}` that the shell expands.
    pub variables: Vec<Range<usize>>,
    /// The names of the functions that it defines.
    pub functions: Vec<Word>,
    /// Syntax that only bash has, with what a message calls it.
    pub bash_syntax: Vec<(Range<usize>, &'static str)>,
    /// What lies between the words, in order. Gaps inside a substitution are left out.
    pub gaps: Vec<(Range<usize>, Gap)>,
    /// The first syntax error.
    pub error: Option<SyntaxError>,
    /// A shell would wait for more text: something is open, or the last line is continued.
    pub is_unfinished: bool,
    /// Shells, or versions of bash, may split it into words differently.
    pub is_ambiguous: bool,
    /// Each change of quoting, with the offset at which it starts.
    quoting: Vec<(usize, Quoting)>,
}

impl Scan {
    /// The quoting in force at the byte `offset`.
    pub fn quoting_at(&self, offset: usize) -> Quoting {
        let changes = &self.quoting[..self.quoting.partition_point(|(start, _)| *start <= offset)];
        changes.last().map_or(Quoting::None, |(_, quoting)| *quoting)
    }
}

/// How the shell reads one place of a script.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Quoting {
    /// As ordinary words, in which quotes take effect.
    #[default]
    None,
    /// As words, after it has looked for the closing backquote and undone backslashes.
    Backquotes,
    /// As the key of an array, which it may expand a second time.
    Subscript,
    /// Inside quotes, a comment, arithmetic or a variable's name, or after a backslash. Further
    /// quotes protect nothing here. Text that could not be read counts as this too.
    Enclosed,
    /// As the word that names the end of a here-document.
    Delimiter,
    HereDocument,
    /// As the line that ends a here-document.
    HereDocumentEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gap {
    /// One space or tab.
    Blank,
    Comment,
    LineBreak,
    /// A backslash and a line break.
    Continuation,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum SyntaxError {
    /// What opens at the range never ends. The text is what would end it.
    Unclosed(Range<usize>, &'static str),
    /// A here-document whose last line, the word at the range, never comes.
    EndlessHereDocument(Range<usize>),
    Unexpected(Range<usize>),
    /// The text ends after this token, where more must follow.
    CutShort(Range<usize>),
}

/// Why scanning stops early: a syntax error, or `None` for nesting past the limit.
type Stop = Option<SyntaxError>;

#[derive(Default)]
struct Scanner<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    loops: usize,
    substitutions: usize,
    quoting: Quoting,
    /// The quoting at the start of a command, which differs only inside backquotes.
    command_quoting: Quoting,
    /// Here-documents whose bodies start after the next line break.
    pending_documents: Vec<here_documents::HereDocument>,
    scan: Scan,
}

pub(crate) fn scan(text: &str) -> Scan {
    Scanner::new(text, 0).script()
}

/// The variable's name at the start of `text`, which may be empty.
pub(crate) fn leading_name(text: &str) -> &str {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    if text.starts_with(|c: char| c.is_ascii_digit()) { "" } else { &text[..end] }
}

impl<'a> Scanner<'a> {
    fn new(text: &'a str, at: usize) -> Self {
        Self { text, at, ..Self::default() }
    }

    /// Reads all that is left of the text.
    fn script(mut self) -> Scan {
        if let Err(error) = self.list(None).and_then(|()| self.here_documents()) {
            self.scan.is_unfinished |= error.is_some();
            self.scan.is_ambiguous = true;
            self.scan.error = self.scan.error.take().or(error);
            self.set_quoting(Quoting::Enclosed);
        }
        self.scan
    }

    fn before(&self) -> &'a str {
        &self.text[..self.at]
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn bump(&mut self) -> Option<char> {
        self.peek().inspect(|c| self.at += c.len_utf8())
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_next = self.rest().starts_with(text);
        self.at += if is_next { text.len() } else { 0 };
        is_next
    }

    /// Skips blanks, continued lines and a comment.
    fn skip_blanks(&mut self) {
        loop {
            let (start, before) = (self.at, self.before());
            if self.eat(" ") || self.eat("\t") {
                self.gap(start, Gap::Blank);
            } else if self.eat("\\\n") {
                // The two lines may join to one operator.
                self.scan.is_ambiguous |= before.ends_with(['<', '>', '(']) && !self.is_at_blank();
                self.scan.is_unfinished |= self.rest().is_empty();
                self.gap(start, Gap::Continuation);
            } else if self.peek() == Some('#') {
                self.scan.is_ambiguous |= before.ends_with(['(', ')', '|', '<', '>']);
                let length = self.rest().find('\n').unwrap_or(self.rest().len());
                self.within(Quoting::Enclosed, |it| it.at += length);
                return self.gap(start, Gap::Comment);
            } else {
                return;
            }
        }
    }

    fn is_at_blank(&self) -> bool {
        self.rest().starts_with([' ', '\t'])
    }

    /// Records the gap that has just been read.
    fn gap(&mut self, start: usize, gap: Gap) {
        if self.substitutions == 0 {
            self.scan.gaps.push((start..self.at, gap));
        }
    }

    fn set_quoting(&mut self, quoting: Quoting) {
        self.quoting = quoting;
        self.scan.quoting.push((self.at, quoting));
    }

    /// Runs `read` with `quoting` in force.
    fn within<T>(&mut self, quoting: Quoting, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.quoting;
        self.set_quoting(quoting);
        let result = read(self);
        self.set_quoting(outer);
        result
    }

    /// Records an error after which the words can still be told apart.
    fn report(&mut self, error: SyntaxError) {
        self.scan.error.get_or_insert(error);
    }

    fn descend(&mut self) -> Result<(), Stop> {
        self.depth += 1;
        if self.depth > NESTING { Err(None) } else { Ok(()) }
    }

    fn note_bash_syntax(&mut self, start: usize, what: &'static str) {
        self.scan.bash_syntax.push((start..self.at, what));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn commands_are_found_at_any_depth() {
        let text =
            "A=1 sudo -E /bin/ls 'a b' >out\nif x; then y=$(z \"q\"); fi # no\ncat <<E\nno\nE\n";
        let scan = scan(text);
        let programs: Vec<_> = scan.commands.iter().map(Command::program).collect();
        assert_eq!(programs, ["ls", "x", "z", "", "cat"]);
        assert_eq!(scan.commands[0].arguments().collect::<Vec<_>>(), ["a b"]);
        assert_eq!(scan.commands[0].outputs[0].value, "out");
        assert_eq!(scan.error, None);
    }

    #[test]
    fn the_quoting_of_a_place_is_known() {
        use Quoting::*;
        let cases = [
            (None, &["echo ^", "# it's\necho \\\" ^", "a \"$(b ^)\"", "a <<<b\n^", "${a:-^}"][..]),
            (None, &["n=$((1 << b))\n^", "cat <<A-B\n'\nA-B\n^", "$(( $(a ^) ))", "((a ^); b)"]),
            (Enclosed, &["\"^\"", "'^'", "a # ^", "\"$(b) ^\"", "\\^", "$^", "$((^))", "${a:^}"]),
            (Enclosed, &["\"${a:-^}\"", "$'^'", "\"`a ^`\"", "`a \\`b ^\\``", "$[^]", "a 'b ^"]),
            (Backquotes, &["x=`a ^`", "x=`a $(b ^)`"]),
            (Subscript, &["a[^]=1", "${a[^]}", "a=([^]=1)"]),
            (HereDocument, &["cat <<E\n  E\n^\nE", "cat <<<a <<E\n^\nE", "cat <<A <<B\nA\n^\nB"]),
        ];
        for (expected, texts) in cases {
            for text in texts {
                assert_eq!(scan(text).quoting_at(text.find('^').unwrap()), expected, "{text}");
            }
        }
    }

    #[test]
    fn text_is_unfinished_where_a_shell_would_read_on() {
        for text in ["(", "a $(", "a=(", "a \\", "a |", "a && # b", "f()", "`a", "a <<E", "[[ a &&"]
        {
            assert!(scan(text).is_unfinished, "{text}");
        }
        for text in ["a &", "a # it's \\", "a <<<b", "$((1 << a))", "fi", "a >", "echo ( a"] {
            assert!(!scan(text).is_unfinished, "{text}");
        }
    }

    #[test]
    fn deep_nesting_ends_quickly_without_overflowing_the_stack() {
        for opening in ["$(", "${a:-", "( ", "((", "{ ", "if ", "case a in a) ", "\"$(", "a=("] {
            for count in [4, 30, 50_000] {
                let error = scan(&opening.repeat(count)).error;
                assert!(count > 4 || error.is_some(), "{opening}");
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            cases: 2000,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_text_gives_ranges_inside_it(
            text in r#"(if |then |fi|case |in |esac|for |do |done|function |\[\[ | \]\]|<<|;;|é|99999999999>|[-a$(){}'"`\\<>|&;#=! \n]){0,24}"#
        ) {
            let scan = scan(&text);
            let commands = scan.commands.iter().map(|command| &command.range);
            let marks = scan.bash_syntax.iter().map(|(range, _)| range);
            let gaps = scan.gaps.iter().map(|(range, _)| range);
            prop_assert!(scan.quoting.is_sorted_by_key(|(start, _)| *start));
            for range in commands.chain(marks).chain(gaps).chain(&scan.variables) {
                prop_assert!(text.get(range.clone()).is_some());
            }
        }
    }
}
