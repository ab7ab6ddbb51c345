//! Collects the text that is kept, and leaves out trailing blanks and empty lines.

#[derive(Debug, Default)]
pub(super) struct Writer {
    text: String,
    /// Blanks that count only if something follows them on their line.
    blanks: String,
    line_has_content: bool,
}

impl Writer {
    pub fn keep(&mut self, content: &str) {
        self.text.extend(self.blanks.drain(..));
        self.text += content;
        self.line_has_content = true;
    }

    /// A blank that is dropped at either end of a line.
    pub fn space(&mut self, blank: char) {
        if self.line_has_content {
            self.indent(blank);
        }
    }

    /// A blank that is dropped only at the end of a line.
    pub fn indent(&mut self, blank: char) {
        self.blanks.push(blank);
    }

    pub fn end_line(&mut self) {
        self.blanks.clear();
        if std::mem::take(&mut self.line_has_content) {
            self.text.push('\n');
        }
    }

    pub fn end_line_even_if_empty(&mut self) {
        self.line_has_content = true;
        self.end_line();
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// The bytes from the start of `text` to the end of its first line, without the line break.
pub(super) fn line_length(text: &str) -> usize {
    text.find('\n').unwrap_or(text.len())
}
