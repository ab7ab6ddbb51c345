//! Where a here-document ends, and what the shell expands in it.

use super::{Gap, Quoting, Scanner, Stop, SyntaxError, Word, leading_name};

pub(super) struct HereDocument {
    pub end: Word,
    pub strips_tabs: bool,
}

impl Scanner<'_> {
    /// Reads the bodies of the here-documents that were opened on the line just read.
    pub(super) fn here_documents(&mut self) -> Result<(), Stop> {
        let outer = self.quoting;
        for document in std::mem::take(&mut self.pending_documents) {
            let is_plain = |c: char| c.is_alphanumeric() || "_-.:+=%@!^~/, ".contains(c);
            let end = &document.end.value;
            self.scan.is_ambiguous |= end.is_empty() || !end.chars().all(is_plain);
            self.set_quoting(Quoting::HereDocument);
            self.body(&document)?;
            self.within(Quoting::HereDocumentEnd, |it| it.at += end.len());
            self.set_quoting(outer);
            if self.eat("\n") {
                self.gap(self.at - 1, Gap::LineBreak);
            }
        }
        Ok(())
    }

    /// Reads up to the word that ends `document`.
    fn body(&mut self, HereDocument { end, strips_tabs }: &HereDocument) -> Result<(), Stop> {
        let expands = !self.text[end.range.clone()].contains(['\'', '"', '\\']);
        let mut is_continued = false;
        loop {
            self.peek().ok_or(Some(SyntaxError::EndlessHereDocument(end.range.clone())))?;
            while *strips_tabs && self.eat("\t") {}
            let line = self.rest().split('\n').next().unwrap_or_default();
            if let Some(after) = line.strip_prefix(&end.value) {
                let is_last = after.is_empty() || self.substitutions > 0 && after.starts_with(')');
                // Shells differ on a delimiter that `)` follows, or that is on a continued line.
                self.scan.is_ambiguous |=
                    if after.is_empty() { is_continued } else { self.substitutions > 0 };
                if is_last && !is_continued {
                    return Ok(());
                }
            }
            if expands {
                self.note_variables(line);
            }
            let unescaped = line.trim_end_matches('\\');
            is_continued = expands && (line.len() - unescaped.len()) % 2 == 1;
            self.scan.is_ambiguous |= is_continued && end.value.starts_with(unescaped);
            self.at += line.len();
            self.eat("\n");
        }
    }

    /// Records the plain variables of `line`, which is next.
    fn note_variables(&mut self, line: &str) {
        for (at, _) in line.match_indices('$').filter(|(at, _)| !line[..*at].ends_with('\\')) {
            let after = &line[at + 1..];
            let length = match after.strip_prefix('{').map(|rest| (rest, leading_name(rest))) {
                Some((rest, name)) if rest[name.len()..].starts_with('}') => name.len() + 2,
                _ => leading_name(after).len(),
            };
            self.scan.variables.push(self.at + at..self.at + at + 1 + length);
        }
    }
}
