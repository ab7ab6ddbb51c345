//! Reads back the lines that [`command`](super::command) and
//! [`here_document`](super::here_document) write.

use std::ops::Range;

use super::Scanner;

/// One line of a script, as words.
pub(crate) struct Call<'a> {
    /// Without its here-document.
    pub line: &'a str,
    /// Without their quotes. An operator counts as part of a word.
    pub words: Vec<String>,
    /// The text of its here-document, without the last line break, and its range.
    pub input: Option<(&'a str, Range<usize>)>,
    /// The range of the line and its here-document, with the last line break.
    pub range: Range<usize>,
}

impl Call<'_> {
    pub fn words(&self) -> Vec<&str> {
        self.words.iter().map(String::as_str).collect()
    }
}

/// The line that starts at `start` of `script`.
pub(crate) fn call_at(script: &str, start: usize) -> Option<Call<'_>> {
    script.get(start..)?;
    let mut scanner = Scanner::new(script, start);
    let (mut words, last) = scanner.line()?;
    let (line, body) = (&script[start..scanner.at], scanner.at + 1);
    scanner.eat("\n").then_some(())?;
    let end_word = script[last..body].strip_prefix("<<'").and_then(|it| it.strip_suffix("'\n"));
    let Some(end_word) = end_word else {
        return Some(Call { line, words, input: None, range: start..body });
    };
    words.pop();
    // A delimiter on the very first line gives `None` below: `here_document` never writes that.
    let closing = format!("\n{end_word}\n");
    let end = body - 1 + script[body - 1..].find(&closing)?;
    let input = Some((script.get(body..end)?, body..end));
    let line = script[start..last].strip_suffix(' ')?;
    Some(Call { line, words, input, range: start..end + closing.len() })
}

/// Every line of `range` in `script`.
pub(crate) fn calls(script: &str, range: Range<usize>) -> Option<Vec<Call<'_>>> {
    let (mut found, mut at) = (Vec::new(), range.start);
    while at < range.end {
        let call = call_at(script, at)?;
        at = call.range.end;
        found.push(call);
    }
    Some(found).filter(|_| at == range.end)
}

/// The words of all the lines of `text`, unless a quote is left open.
pub(crate) fn split(text: &str) -> Option<Vec<String>> {
    let mut scanner = Scanner::new(text, 0);
    let mut words = scanner.line()?.0;
    while scanner.eat("\n") {
        words.extend(scanner.line()?.0);
    }
    Some(words)
}

impl Scanner<'_> {
    /// Reads up to the next line break. Gives the words, and where the last one starts.
    fn line(&mut self) -> Option<(Vec<String>, usize)> {
        let (mut words, mut last) = (Vec::new(), self.at);
        loop {
            self.skip_blanks();
            if matches!(self.peek(), None | Some('\n')) {
                return Some((words, last));
            }
            last = self.at;
            let mut word = self.word().ok()?.value;
            while !matches!(self.peek(), None | Some(' ' | '\t' | '\n')) {
                word.extend(self.bump());
                word += &self.word().ok()?.value;
            }
            words.push(word);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{command, here_document};
    use super::*;

    #[test]
    fn what_is_written_is_read_back() {
        let words = ["a=b", "it's", "", "two\nlines", "<<'END'", "$(x)", "#"];
        let script = format!("{} {}next\n", command(words), here_document("END\n'"));
        let found = calls(&script, 0..script.len()).unwrap();
        assert_eq!(found[0].words(), words);
        assert_eq!(split(found[0].line).unwrap(), words);
        assert_eq!(found[0].input.as_ref().unwrap().0, "END\n'");
        assert_eq!(found[1].words(), ["next"]);
        assert!(call_at("a 'b\n", 0).is_none());
    }
}
