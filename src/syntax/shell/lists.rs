//! Lists of commands: operators, redirections and reserved words.

use std::ops::Range;

use super::grammar::{self, REDIRECTION, TEST, Token, WORD};
use super::here_documents::HereDocument;
use super::words::is_assignment;
use super::{Command, Gap, Joint, Quoting, Scanner, Stop, SyntaxError, Word};

// In these two lists, an operator comes before any that is a prefix of it.
const REDIRECTIONS: [&str; 12] =
    ["<<<", "<<-", "&>>", "<<", ">>", "&>", "<&", ">&", "<>", ">|", "<", ">"];
const OPERATORS: [&str; 12] = [";;&", ";;", ";&", "&&", "||", "|&", "\n", ";", "&", "|", "(", ")"];
pub(super) const RESERVED: [&str; 18] = [
    "if", "then", "elif", "else", "fi", "while", "until", "for", "select", "do", "done", "case",
    "esac", "{", "}", "!", "function", "in",
];

/// What the next word is.
#[derive(Clone, Copy, Default, PartialEq)]
enum Expect {
    #[default]
    Command,
    FunctionName,
    LoopName,
    /// `in` or `do`.
    LoopKeyword,
    LoopValues,
    CaseSubject,
    /// The first pattern of an item, or `esac`.
    CaseItem,
    CasePattern,
}

/// One list while it is read: a whole script, or the inside of a substitution.
#[derive(Default)]
struct List {
    tokens: Vec<Token>,
    /// The compound commands that are open, each with what closes it.
    open: Vec<(Range<usize>, &'static str)>,
    /// It holds syntax that the grammar does not cover, so no grammar error is reported.
    skips_grammar: bool,
    expect: Expect,
    command: Option<Command>,
    joint: Joint,
}

impl List {
    fn push(&mut self, text: &'static str, range: Range<usize>) {
        self.tokens.push(Token { text, range });
    }

    fn innermost(&self) -> Option<&'static str> {
        self.open.last().map(|(_, closing)| *closing)
    }

    fn follows(&self, text: &str) -> bool {
        self.tokens.last().is_some_and(|token| token.text == text)
    }
}

impl Scanner<'_> {
    /// Reads to the end of the text, or of the substitution that opens at `opening`.
    pub(super) fn list(&mut self, opening: Option<Range<usize>>) -> Result<(), Stop> {
        let mut list = List::default();
        loop {
            self.skip_blanks();
            let is_pattern = matches!(list.expect, Expect::CaseItem | Expect::CasePattern);
            let may_close = opening.is_some() && !is_pattern && list.innermost() != Some(")");
            match self.peek() {
                None if opening.is_some() => {
                    return Err(opening.map(|it| SyntaxError::Unclosed(it, ")")));
                }
                None => break,
                Some(')') if may_close => {
                    self.at += 1;
                    break;
                }
                _ => self.token(&mut list)?,
            }
        }
        self.finish(&mut list, Joint::Sequence);
        let still_open = list.open.len();
        self.loops -= list.open.iter().filter(|(_, closing)| *closing == "done").count();
        self.depth -= still_open;
        let error = grammar::first_error(&list.tokens, list.open.pop());
        if let Some(error) = error.filter(|_| !list.skips_grammar) {
            let is_at_end = opening.is_none() && !matches!(error, SyntaxError::Unexpected(_));
            self.scan.is_unfinished |= is_at_end && self.scan.error.is_none();
            self.report(error);
        }
        Ok(())
    }

    fn token(&mut self, list: &mut List) -> Result<(), Stop> {
        let (start, rest) = (self.at, self.rest());
        let after_number = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let redirection = REDIRECTIONS.iter().find(|it| after_number.starts_with(**it));
        let is_substitution = after_number.starts_with("<(") || after_number.starts_with(">(");
        if let Some(redirection) = redirection.filter(|_| !is_substitution) {
            self.at += rest.len() - after_number.len() + redirection.len();
            return self.redirection(list, start, redirection);
        }
        if list.command.is_none() && self.arithmetic()? {
            self.note_bash_syntax(start, "`(( ))`");
            if list.expect == Expect::LoopName {
                list.expect = Expect::LoopKeyword;
                list.push(WORD, start..self.at);
            } else {
                self.test(list, start);
            }
            return Ok(());
        }
        if let Some(operator) = OPERATORS.iter().find(|it| self.eat(it)) {
            return self.operator(list, start, operator);
        }
        let word = self.word()?;
        if list.expect == Expect::Command {
            return self.command_word(list, word);
        }
        let (text, next) = match (list.expect, &self.text[word.range.clone()]) {
            (Expect::LoopName, _) => (WORD, Expect::LoopKeyword),
            (Expect::LoopKeyword, "do") => ("do", Expect::Command),
            (Expect::LoopKeyword, "in") => ("in", Expect::LoopValues),
            (Expect::CaseSubject, "in") if !list.follows("case") => ("in", Expect::CaseItem),
            (Expect::CaseItem, "esac") => return self.reserved(list, "esac", word.range),
            (Expect::CaseItem, _) => (WORD, Expect::CasePattern),
            (Expect::FunctionName, _) => {
                self.scan.functions.push(word.clone());
                self.empty_parentheses();
                (WORD, Expect::Command)
            }
            (same, _) => (WORD, same),
        };
        list.expect = next;
        list.push(text, word.range);
        Ok(())
    }

    fn command_word(&mut self, list: &mut List, word: Word) -> Result<(), Stop> {
        let typed = &self.text[word.range.clone()];
        if list.command.is_none() {
            if let Some(reserved) = RESERVED.iter().find(|it| **it == typed) {
                return self.reserved(list, reserved, word.range);
            }
            match typed {
                "coproc" => {
                    list.skips_grammar = true;
                    return Ok(());
                }
                "time" if self.rest().starts_with(' ') => return Ok(()),
                "[[" => {
                    self.note_bash_syntax(word.range.start, "`[[ ]]`");
                    self.extended_test(word.range.clone())?;
                    self.test(list, word.range.start);
                    return Ok(());
                }
                _ if !is_assignment(typed) && self.empty_parentheses() => {
                    list.push("function", word.range.clone());
                    list.push(WORD, word.range.clone());
                    self.scan.functions.push(word);
                    return Ok(());
                }
                _ => {}
            }
        }
        // To the grammar, a run of words is as good as one.
        if list.command.is_none() || !list.follows(WORD) {
            list.push(WORD, word.range.clone());
        }
        let command = self.command(list, word.range.start);
        if command.words.is_empty() && is_assignment(typed) {
            command.assignments.push(word);
        } else {
            command.words.push(word);
        }
        Ok(())
    }

    /// The command being read, with its range extended to the scanner's position.
    fn command<'l>(&self, list: &'l mut List, start: usize) -> &'l mut Command {
        let (depth, in_loop, before) = (self.depth, self.loops > 0, list.joint);
        let new = || Command { range: start..start, depth, in_loop, before, ..Command::default() };
        let command = list.command.get_or_insert_with(new);
        command.range.end = self.at;
        command
    }

    fn finish(&mut self, list: &mut List, after: Joint) {
        if let Some(command) = list.command.take() {
            self.scan.commands.push(Command { after, ..command });
        }
    }

    /// Records a `[[ ]]` or `(( ))` that has just been read. A reserved word may follow it directly.
    fn test(&mut self, list: &mut List, start: usize) {
        let range = start..self.at;
        list.push(TEST, range.clone());
        self.command(list, start).words.push(Word { value: "[[".into(), range });
        self.skip_blanks();
        if self.rest().starts_with(|c: char| c.is_ascii_lowercase() || c == '}') {
            self.finish(list, Joint::Sequence);
        }
    }

    /// Reads the `()` of a function's definition, if it is next.
    fn empty_parentheses(&mut self) -> bool {
        let inside = self.rest().trim_start_matches([' ', '\t']).strip_prefix('(');
        let after = inside.and_then(|rest| rest.trim_start_matches(' ').strip_prefix(')'));
        after.inspect(|rest| self.at = self.text.len() - rest.len()).is_some()
    }

    fn reserved(
        &mut self,
        list: &mut List,
        word: &'static str,
        at: Range<usize>,
    ) -> Result<(), Stop> {
        let (closing, expect) = match word {
            "if" => (Some("fi"), Expect::Command),
            "{" => (Some("}"), Expect::Command),
            "while" | "until" => (Some("done"), Expect::Command),
            "for" | "select" => (Some("done"), Expect::LoopName),
            "case" => (Some("esac"), Expect::CaseSubject),
            "function" => (None, Expect::FunctionName),
            _ => (None, Expect::Command),
        };
        match word {
            "function" => self.note_bash_syntax(at.start, "`function`"),
            "select" => self.note_bash_syntax(at.start, "`select`"),
            _ => {}
        }
        match closing {
            Some(closing) => self.open(list, at.clone(), closing)?,
            None => self.close(list, word),
        }
        list.expect = expect;
        list.push(if word == "select" { "for" } else { word }, at);
        Ok(())
    }

    fn open(
        &mut self,
        list: &mut List,
        at: Range<usize>,
        closing: &'static str,
    ) -> Result<(), Stop> {
        list.open.push((at, closing));
        self.loops += usize::from(closing == "done");
        self.descend()
    }

    fn close(&mut self, list: &mut List, word: &str) {
        if list.open.pop_if(|(_, closing)| *closing == word).is_some() {
            self.loops -= usize::from(word == "done");
            self.depth -= 1;
        }
    }

    fn operator(&mut self, list: &mut List, start: usize, text: &'static str) -> Result<(), Stop> {
        let range = start..self.at;
        if text == "(" && list.command.is_some() {
            self.report(SyntaxError::Unexpected(range.clone()));
        }
        let joint = match text {
            "&&" => Joint::And,
            "||" => Joint::Or,
            "|" | "|&" => Joint::Pipe,
            "&" => Joint::Background,
            _ => Joint::Sequence,
        };
        self.finish(list, joint);
        let continues = text == "\n" && ["&&", "||", "|"].iter().any(|it| list.follows(it));
        if !continues {
            list.joint = if joint == Joint::Background { Joint::Sequence } else { joint };
        }
        list.push(if text == "|&" { "|" } else { text }, range.clone());
        match (text, list.expect) {
            ("(", Expect::CaseItem) => list.expect = Expect::CasePattern,
            (")", Expect::CasePattern) | (";", Expect::LoopKeyword) => {
                list.expect = Expect::Command
            }
            (";" | "\n", Expect::LoopValues) => list.expect = Expect::Command,
            (";;" | ";&" | ";;&", _) if list.innermost() == Some("esac") => {
                list.expect = Expect::CaseItem;
            }
            ("(", _) => self.open(list, range, ")")?,
            (")", _) => self.close(list, ")"),
            ("|&", _) => self.note_bash_syntax(start, "`|&`"),
            _ => {}
        }
        if text == "\n" {
            self.gap(start, Gap::LineBreak);
            self.here_documents()?;
        }
        Ok(())
    }

    fn redirection(&mut self, list: &mut List, start: usize, text: &str) -> Result<(), Stop> {
        match text {
            "<<<" => self.note_bash_syntax(start, "`<<<`"),
            "&>" | "&>>" => self.note_bash_syntax(start, "`&>`"),
            _ => {}
        }
        let operator = start..self.at;
        self.skip_blanks();
        let quoting = if matches!(text, "<<" | "<<-") { Quoting::Delimiter } else { self.quoting };
        let target = self.within(quoting, Self::word)?;
        if target.range.is_empty() {
            self.report(SyntaxError::CutShort(operator.clone()));
        }
        list.push(REDIRECTION, operator);
        let command = self.command(list, start);
        match text {
            "<<" | "<<-" => {
                self.pending_documents
                    .push(HereDocument { end: target, strips_tabs: text == "<<-" });
            }
            ">" | ">>" | ">|" | "&>" | "&>>" => command.outputs.push(target),
            _ => {}
        }
        Ok(())
    }
}
