//! Words: their quotes, arrays and patterns.

use std::ops::Range;

use super::{Gap, Quoting, Scanner, Stop, SyntaxError, Word, leading_name};

/// How far to look for the end of arithmetic or of a subscript, so that looking stays linear.
pub(super) const GROUP_LOOKAHEAD: usize = 1024;

/// Whether `typed` starts with `NAME=`, `NAME+=` or `NAME[key]=`.
pub(super) fn is_assignment(typed: &str) -> bool {
    let name = leading_name(typed);
    let rest = &typed[name.len()..];
    let rest =
        if rest.starts_with('[') { rest.split_once(']').map_or("", |it| it.1) } else { rest };
    !name.is_empty() && (rest.starts_with('=') || rest.starts_with("+="))
}

pub(super) fn unclosed(opening: Range<usize>, closing: &'static str) -> Stop {
    Some(SyntaxError::Unclosed(opening, closing))
}

/// The context of a word, which decides where it ends.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    Usual,
    InArray,
    /// After `=~`, where `(` and `|` are part of the word.
    Regex,
}

impl Scanner<'_> {
    /// Reads one word. It is empty, with nothing read, at an operator.
    pub(super) fn word(&mut self) -> Result<Word, Stop> {
        self.word_at(Position::Usual)
    }

    fn word_at(&mut self, position: Position) -> Result<Word, Stop> {
        let (start, mut value) = (self.at, String::new());
        let name_end = start + leading_name(self.rest()).len();
        let mut brace = None;
        while let Some(c) = self.peek() {
            let (piece, typed) = (self.at, &self.text[start..self.at]);
            match c {
                '\\' | '\'' | '"' => {
                    self.quoted(&mut value)?;
                    continue;
                }
                '$' | '`' => self.expansion(false)?,
                '<' | '>' if self.rest()[1..].starts_with('(') => {
                    self.at += 2;
                    self.note_bash_syntax(piece, "process substitution");
                    self.substitution(piece)?;
                }
                '[' if piece == name_end && (piece > start || position == Position::InArray) => {
                    self.subscript()?;
                }
                '(' if typed.ends_with('=') && is_assignment(typed) => self.array(start)?,
                '(' if position == Position::Regex
                    || typed.ends_with(['@', '?', '*', '+', '!']) =>
                {
                    self.group('(', ")")?;
                }
                '|' if position == Position::Regex => self.at += 1,
                ' ' | '\t' | '\n' | ';' | '&' | '|' | '<' | '>' | '(' | ')' => break,
                _ => {
                    self.scan.is_ambiguous |=
                        c == '#' && typed.ends_with([')', '|', '<', '>', '(']);
                    self.at += c.len_utf8();
                }
            }
            value += &self.text[piece..self.at];
            if c == '{' {
                brace = Some(piece);
            } else if let Some(opening) = brace.take_if(|_| c == '}') {
                let inside = &self.text[opening..piece];
                if (inside.contains(',') || inside.contains("..")) && !inside.contains('"') {
                    self.note_bash_syntax(opening, "brace expansion");
                }
            }
        }
        // An alias can stand for any syntax, and older shells end a substitution at a pattern's `)`.
        let typed = &self.text[start..self.at];
        self.scan.is_ambiguous |= typed == "alias" || typed == "case" && self.substitutions > 0;
        Ok(Word { value, range: start..self.at })
    }

    /// Reads an escaped character or a quoted text, and adds what it stands for to `value`.
    pub(super) fn quoted(&mut self, value: &mut String) -> Result<(), Stop> {
        let opening = self.at..self.at + 1;
        let first = self.bump();
        self.within(Quoting::Enclosed, |it| match first {
            Some('\\') => {
                let escaped = it.bump();
                let joins_lines = escaped.is_none_or(|c| c == '\n');
                // The two halves may join to a reserved word.
                it.scan.is_ambiguous |= joins_lines && !it.is_at_blank();
                it.scan.is_unfinished |= joins_lines && it.rest().is_empty();
                value.extend(escaped.filter(|_| !joins_lines));
                Ok(())
            }
            Some('\'') => {
                let (inside, _) = it.rest().split_once('\'').ok_or(unclosed(opening, "'"))?;
                *value += inside;
                it.at += inside.len() + 1;
                Ok(())
            }
            _ => {
                while !it.eat("\"") {
                    let piece = it.at;
                    match it.peek().ok_or(unclosed(opening.clone(), "\""))? {
                        '$' | '`' => it.expansion(true)?,
                        _ => it.skip_character(),
                    }
                    *value += &it.text[piece..it.at];
                }
                Ok(())
            }
        })
    }

    /// Skips one character, or two if the first is a backslash.
    pub(super) fn skip_character(&mut self) {
        if self.eat("\\") {
            self.within(Quoting::Enclosed, Self::bump);
        } else {
            self.bump();
        }
    }

    /// Reads from an `opening` bracket past the `closing` one that matches it.
    pub(super) fn group(&mut self, opening: char, closing: &'static str) -> Result<(), Stop> {
        self.descend()?;
        let (start, mut open) = (self.at, 0_usize);
        loop {
            let next = self.peek().ok_or(unclosed(start..start + 1, closing))?;
            // A shell that takes the brackets for something else reads these as syntax.
            self.scan.is_ambiguous |= match next {
                '#' => self.before().ends_with([' ', '\t', '\n', ';', '&', '|', '(', ')']),
                '\n' => self.quoting != Quoting::Enclosed || !self.pending_documents.is_empty(),
                '(' | ')' => opening == '[',
                _ => false,
            };
            match next {
                '$' | '`' => self.expansion(false)?,
                '\'' | '"' => self.quoted(&mut String::new())?,
                _ => self.skip_character(),
            }
            open = open + usize::from(next == opening) - usize::from(closing.starts_with(next));
            if open == 0 {
                self.depth -= 1;
                return Ok(());
            }
        }
    }

    /// Reads `[key]` where something is assigned to it. Any other `[` is an ordinary character.
    fn subscript(&mut self) -> Result<(), Stop> {
        let near = &self.rest()[..self.rest().floor_char_boundary(GROUP_LOOKAHEAD)];
        let line = near.split('\n').next().unwrap_or_default();
        let (key, after) = line.split_once(']').unwrap_or((line, ""));
        let after = after.trim_start_matches([']', '}', '"']);
        // sh has no arrays, and finds a comment or a here-document in these.
        self.scan.is_ambiguous |= key == line || key.contains(" #") || key.contains("<<");
        if after.starts_with('=') || after.starts_with("+=") {
            return self.array_key();
        }
        self.at += 1;
        Ok(())
    }

    pub(super) fn array_key(&mut self) -> Result<(), Stop> {
        let is_unquoted = self.quoting == Quoting::None;
        let quoting = if is_unquoted { Quoting::Subscript } else { Quoting::Enclosed };
        self.within(quoting, |it| it.group('[', "]"))
    }

    fn array(&mut self, start: usize) -> Result<(), Stop> {
        self.descend()?;
        let opening = self.at..self.at + 1;
        self.at += 1;
        self.note_bash_syntax(start, "an array");
        self.skip_blanks();
        while !self.eat(")") {
            if self.word_at(Position::InArray)?.range.is_empty() && !self.line_break() {
                return Err(unclosed(opening, ")"));
            }
            self.skip_blanks();
        }
        self.depth -= 1;
        Ok(())
    }

    /// Reads a line break between words, if one is next.
    fn line_break(&mut self) -> bool {
        let is_next = self.eat("\n");
        if is_next {
            self.scan.is_ambiguous |= !self.pending_documents.is_empty();
            self.gap(self.at - 1, Gap::LineBreak);
        }
        is_next
    }

    /// Reads on past the `]]` of the test that opens at `opening`.
    pub(super) fn extended_test(&mut self, opening: Range<usize>) -> Result<(), Stop> {
        let mut position = Position::Usual;
        loop {
            self.skip_blanks();
            let word = self.word_at(position)?.range;
            position = Position::Usual;
            match &self.text[word.clone()] {
                "]]" => return Ok(()),
                "=~" => position = Position::Regex,
                "then" | "do" => {
                    self.report(SyntaxError::Unclosed(opening, " ]]"));
                    self.at = word.start;
                    return Ok(());
                }
                "" if self.line_break() => {}
                "" => drop(self.bump().ok_or(unclosed(opening.clone(), " ]]"))?),
                _ => {}
            }
        }
    }
}
