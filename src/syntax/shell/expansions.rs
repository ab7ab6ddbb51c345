//! What starts with `$` or a backquote: variables, substitutions and arithmetic.

use super::words::{GROUP_LOOKAHEAD, unclosed};
use super::{Quoting, Scanner, Stop, leading_name};

/// Inside `"${...}"`, an apostrophe opens a quote only if another follows within this many bytes.
const QUOTE_LOOKAHEAD: usize = 24;

/// The variables whose name is one character other than a letter.
const SPECIAL: &str = "0123456789$?!#@*-";

impl Scanner<'_> {
    pub(super) fn expansion(&mut self, in_quotes: bool) -> Result<(), Stop> {
        let start = self.at;
        if self.eat("`") {
            return self.backquotes(start);
        }
        self.at += 1;
        if self.arithmetic()? {
            return Ok(());
        }
        if self.eat("(") {
            self.scan.is_ambiguous |= self.peek() == Some('(');
            return self.substitution(start);
        }
        if self.peek() == Some('[') {
            return self.within(Quoting::Enclosed, |it| it.group('[', "]"));
        }
        if !in_quotes && self.eat("'") {
            self.note_bash_syntax(start, "`$'...'`");
            let inside = self.within(Quoting::Enclosed, |it| it.skip_past(start, "'"))?;
            // dash ends it at the first apostrophe, escaped or not.
            self.scan.is_ambiguous |= self.text[inside].contains('\'');
            return Ok(());
        }
        if self.eat("{") {
            self.braces(start, in_quotes)?;
        } else {
            self.within(Quoting::Enclosed, Self::bare_name);
        }
        self.scan.variables.push(start..self.at);
        Ok(())
    }

    /// Reads what follows a `$` without braces.
    fn bare_name(&mut self) {
        let rest = self.rest();
        self.scan.is_ambiguous |= ["$(", "${", "$[", "\\\n"].iter().any(|it| rest.starts_with(it));
        // A quote put after a lone `$` would make `$'...'` of it, so that place is enclosed too.
        let is_single = |c: char| SPECIAL.contains(c) || c == '.' || c == '^';
        self.at += if rest.starts_with(is_single) { 1 } else { leading_name(rest).len() };
    }

    /// Reads past `closing`, and gives the range before it.
    fn skip_past(
        &mut self,
        start: usize,
        closing: &'static str,
    ) -> Result<std::ops::Range<usize>, Stop> {
        let opening = start..self.at;
        while !self.eat(closing) {
            self.peek().ok_or(unclosed(opening.clone(), closing))?;
            self.eat("\\");
            self.bump();
        }
        Ok(opening.end..self.at - closing.len())
    }

    /// The shell finds the closing backquote first, and reads what is inside only when it runs it.
    fn backquotes(&mut self, start: usize) -> Result<(), Stop> {
        let inside = self.skip_past(start, "`")?;
        let (depth, loops) = (self.depth + 1, self.loops);
        let quoting = Quoting::Backquotes;
        let text = &self.text[..inside.end];
        let inner = Scanner {
            depth,
            loops,
            quoting,
            command_quoting: quoting,
            ..Self::new(text, inside.start)
        };
        let escapes = ["\\`", "\\\\", "\\$"].iter().any(|it| text[inside.start..].contains(it));
        let inner = inner.script();
        // The shell removes backslashes before it parses the inside, so with any of those the inner
        // scan has not seen the text that will run.
        let is_exact = self.quoting == Quoting::None && !escapes && inner.error.is_none();
        self.scan.quoting.push((inside.start, if is_exact { quoting } else { Quoting::Enclosed }));
        self.scan.quoting.extend(inner.quoting.into_iter().filter(|_| is_exact));
        self.set_quoting(self.quoting);
        self.scan.commands.extend(inner.commands);
        self.scan.variables.extend(inner.variables);
        Ok(())
    }

    pub(super) fn substitution(&mut self, start: usize) -> Result<(), Stop> {
        self.descend()?;
        self.substitutions += 1;
        // A here-document of the outer line starts after that line, not inside the substitution.
        let outer = std::mem::take(&mut self.pending_documents);
        self.within(self.command_quoting, |it| it.list(Some(start..it.at)))?;
        let inner = std::mem::replace(&mut self.pending_documents, outer);
        let has_line_break = || self.text[start..self.at].contains('\n');
        self.scan.is_ambiguous |=
            !inner.is_empty() || !self.pending_documents.is_empty() && has_line_break();
        self.pending_documents.extend(inner);
        self.substitutions -= 1;
        self.depth -= 1;
        Ok(())
    }

    fn braces(&mut self, start: usize, in_quotes: bool) -> Result<(), Stop> {
        self.descend()?;
        // From bash 5.3 on, `${ ...; }` and `${|...; }` are command substitutions.
        self.scan.is_ambiguous |= self.rest().starts_with([' ', '\t', '\n', '|']);
        self.within(Quoting::Enclosed, |it| {
            let _ = it.eat("#") || it.eat("!");
            let name =
                it.rest().trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
            it.at = it.text.len() - name.len();
        });
        if self.peek() == Some('[') {
            self.array_key()?;
        }
        // After these comes a word or a pattern. After a lone `:` comes arithmetic.
        let operator =
            self.rest().strip_prefix(':').filter(|it| it.starts_with(['-', '=', '?', '+']));
        let takes_word =
            operator.is_some() || self.rest().starts_with(['-', '=', '?', '+', '#', '%', '/']);
        self.within(if takes_word { self.quoting } else { Quoting::Enclosed }, |it| {
            while !it.eat("}") {
                match it.peek().ok_or(unclosed(start..start + 2, "}"))? {
                    '$' | '`' => it.expansion(in_quotes)?,
                    '\'' if in_quotes => it.apostrophe_in_quoted_braces(),
                    '\'' | '"' => it.quoted(&mut String::new())?,
                    _ => {
                        it.scan.is_ambiguous |=
                            ["<(", ">("].iter().any(|p| it.rest().starts_with(p));
                        it.skip_character();
                    }
                }
            }
            Ok::<(), Stop>(())
        })?;
        self.depth -= 1;
        Ok(())
    }

    /// In `"${a:-'b'}"`, shells differ on whether the apostrophes are quotes.
    fn apostrophe_in_quoted_braces(&mut self) {
        self.at += 1;
        let length = self.rest().bytes().take(QUOTE_LOOKAHEAD).position(|byte| byte == b'\'');
        let inside = length.map(|length| &self.rest()[..length]);
        self.scan.is_ambiguous |=
            inside.is_none_or(|it| it.contains(['}', '"', '`', '$']) || it.ends_with('\\'));
        self.at += length.map_or(0, |length| length + 1);
    }

    /// Reads `((...))`, if that is next and is not two subshells.
    pub(super) fn arithmetic(&mut self) -> Result<bool, Stop> {
        let Some(inside) = self.rest().strip_prefix("((") else { return Ok(false) };
        let mut open = 1_isize;
        let inner_end = inside.bytes().take(GROUP_LOOKAHEAD).position(|byte| {
            open += isize::from(byte == b'(') - isize::from(byte == b')');
            open == 0
        });
        if inner_end.is_some_and(|end| !inside[end..].starts_with("))")) {
            self.scan.is_ambiguous = true;
            return Ok(false);
        }
        self.within(Quoting::Enclosed, |it| it.group('(', ")")).map(|()| true)
    }
}
