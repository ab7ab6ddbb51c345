//! Splits MIME where Python's `email` package does, and so where cloud-init does.
//!
//! `mailparse` ends a part at any line that starts with the boundary, and changes line ends, so
//! it reads only the parameters of headers here.

use std::ops::Range;

/// How far into user-data cloud-init looks for `MIME-Version:`.
const VERSION_WINDOW: usize = 4096;

/// A header. Its range is that of its value in the whole text.
pub(super) struct Header<'a> {
    pub name: &'a str,
    pub value: &'a str,
    pub range: Range<usize>,
}

/// A message, or one part of one.
pub(super) struct Entity<'a> {
    pub headers: Vec<Header<'a>>,
    pub body: Range<usize>,
    /// The body starts with no empty line before it.
    pub lacks_blank_line: bool,
}

/// Whether cloud-init parses `text` as MIME.
pub(super) fn is_announced(text: &str) -> bool {
    let head = &text[..text.floor_char_boundary(VERSION_WINDOW)];
    head.to_ascii_lowercase().contains("mime-version:")
}

/// Whether `text` starts with the headers of a MIME message.
pub(super) fn has_headers(text: &str) -> bool {
    let head = Entity::parse(text, 0..text.floor_char_boundary(VERSION_WINDOW));
    head.header("content-type").or(head.header("mime-version")).is_some()
}

impl<'a> Entity<'a> {
    /// Reads the headers at the start of `range`. The first line that is not one ends them.
    pub fn parse(text: &'a str, range: Range<usize>) -> Self {
        let (mut headers, mut body) = (Vec::<Header>::new(), range.clone());
        let mut lacks_blank_line = false;
        for (start, line) in lines(text, range) {
            let content = line.trim_end_matches(['\r', '\n']);
            let end = start + content.len();
            let field = content.split_once(':');
            if content.starts_with([' ', '\t']) {
                if let Some(last) = headers.last_mut() {
                    last.range.end = end;
                    last.value = &text[last.range.clone()];
                }
            } else if let Some((name, value)) =
                field.filter(|(name, _)| name.bytes().all(|byte| byte.is_ascii_graphic()))
            {
                let value = value.trim_start_matches([' ', '\t']);
                headers.push(Header { name, value, range: end - value.len()..end });
            } else if !content.starts_with("From ") {
                lacks_blank_line = !content.is_empty();
                body.start += if content.is_empty() { line.len() } else { 0 };
                break;
            }
            body.start += line.len();
        }
        Self { headers, body, lacks_blank_line }
    }

    pub fn header(&self, name: &str) -> Option<&Header<'a>> {
        self.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name))
    }

    /// The first header that is neither MIME's nor cloud-init's, if it is likely a line of the body
    /// that was read as a header.
    pub fn misread_header(&self, text: &str) -> Option<&Header<'a>> {
        const STARTS: [&str; 6] = ["content-", "mime-", "x-", "merge-", "launch-", "number-"];
        let is_unknown = |header: &&Header| {
            !STARTS.iter().any(|start| header.name.to_ascii_lowercase().starts_with(start))
        };
        let is_suspect = self.lacks_blank_line || text[self.body.clone()].trim().is_empty();
        self.headers.iter().find(is_unknown).filter(|_| is_suspect)
    }

    /// In lower case and without parameters, if it is given and has one slash.
    pub fn content_type(&self) -> Option<String> {
        let value = self.header("content-type")?.value.split(';').next()?;
        Some(value.trim().to_lowercase()).filter(|value| value.matches('/').count() == 1)
    }

    pub fn parameter(&self, header: &str, name: &str) -> Option<(String, Range<usize>)> {
        let header = self.header(header)?;
        let value = quoted_parameter(header.value, name)
            .or_else(|| mailparse::parse_content_disposition(header.value).params.remove(name))?;
        Some((value, header.range.clone())).filter(|(value, _)| !value.is_empty())
    }

    /// The ranges between the lines of `boundary`, up to `most` of them.
    pub fn split(&self, text: &str, boundary: &str, most: usize) -> Vec<Range<usize>> {
        let (mut parts, mut open) = (Vec::new(), None);
        let mut close = |open: Option<usize>, end: usize| {
            // The line break before a boundary belongs to the boundary.
            if let Some(start) = open.filter(|start| *start < end && parts.len() < most) {
                let part = text[start..end].strip_suffix('\n').unwrap_or(&text[start..end]);
                parts.push(start..start + part.strip_suffix('\r').unwrap_or(part).len());
            }
        };
        for (start, line) in lines(text, self.body.clone()) {
            let rest = line.strip_prefix("--").and_then(|rest| rest.strip_prefix(boundary));
            match rest.map(|rest| rest.trim_end_matches([' ', '\t', '\r', '\n'])) {
                Some("") => close(open.replace(start + line.len()), start),
                Some("--") if open == Some(start) => open = Some(start + line.len()),
                Some("--") => {
                    close(open.take(), start);
                    break;
                }
                _ => {}
            }
        }
        close(open, self.body.end);
        parts
    }
}

/// The value of `name="..."`, which may hold a `;` and escapes that `mailparse` would misread.
fn quoted_parameter(header: &str, name: &str) -> Option<String> {
    let start = format!("{name}=\"");
    let lower = header.to_ascii_lowercase();
    let is_whole = |(at, _): &(usize, &str)| lower[..*at].trim_end().ends_with(';');
    let (at, _) = lower.match_indices(&start).find(is_whole)?;
    let (mut value, mut rest) = (String::new(), header[at + start.len()..].chars().peekable());
    loop {
        match rest.next()? {
            '"' => return Some(value),
            '\\' => value.push(rest.next_if(|c| matches!(c, '"' | '\\')).unwrap_or('\\')),
            c => value.push(c),
        }
    }
}

/// The lines of `range` with their offsets and their ends, which are LF, CRLF or CR.
fn lines(text: &str, mut range: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
    std::iter::from_fn(move || {
        let rest = Some(&text[range.clone()]).filter(|rest| !rest.is_empty())?;
        let end = |at: usize| at + if rest[at..].starts_with("\r\n") { 2 } else { 1 };
        let length = rest.bytes().position(|b| b == b'\r' || b == b'\n').map_or(rest.len(), end);
        range.start += length;
        Some((range.start - length, &rest[..length]))
    })
}
