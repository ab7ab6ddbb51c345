//! Turns bytes, as editors and shells save them, into text with LF line ends.

// Characters that word processors and web pages put in.
pub(crate) const SPACES: &[char] = &['\u{a0}', '\u{2007}', '\u{202f}', '\u{3000}'];
pub(crate) const INVISIBLE: &[char] = &['\u{200b}', '\u{2060}', '\u{feff}'];
pub(crate) const QUOTES: &[char] = &['\u{2018}', '\u{2019}', '\u{201c}', '\u{201d}', '\u{201e}'];
pub(crate) const DASHES: &[char] = &['\u{2013}', '\u{2014}', '\u{2212}'];

/// A failed decoding: the lossy text to show, and the offset in it of the first bad character.
#[derive(Debug, PartialEq)]
pub(crate) struct NotText {
    pub shown: String,
    pub offset: usize,
}

/// Decodes a document, with any line ends. It is UTF-8 unless a byte-order mark says UTF-16.
pub(crate) fn decode(bytes: &[u8]) -> Result<String, NotText> {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    let text = normalise(&text).replace('\r', "\n");
    match text.find(|c| c == '\0' || has_errors && c == char::REPLACEMENT_CHARACTER) {
        Some(offset) => Err(NotText { shown: text, offset }),
        None => Ok(text),
    }
}

/// Drops a byte-order mark and turns CRLF into LF.
pub(crate) fn normalise(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

/// The bytes as text, unless they are binary: not UTF-8, or holding a NUL.
pub(crate) fn as_text(bytes: &[u8]) -> Option<&str> {
    std::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}

/// `text` with every control character but line feed and tab escaped, and so safe to print.
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (c.is_control() && c != '\n' && c != '\t') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// The byte offset in `text` of the `error` from reading it as JSON. It may lie inside a character.
pub(crate) fn json_error_offset(text: &str, error: &serde_json::Error) -> usize {
    let lines_before = text.split_inclusive('\n').take(error.line().saturating_sub(1));
    lines_before.map(str::len).sum::<usize>() + error.column().saturating_sub(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_saved_form_gives_the_same_text() {
        let wide = |order: fn(u16) -> [u8; 2]| -> Vec<u8> {
            "\u{feff}a: é\r\n".encode_utf16().flat_map(order).collect()
        };
        let forms = [
            "a: é\n".into(),
            "\u{feff}a: é\r\n".into(),
            "a: é\r".into(),
            wide(u16::to_le_bytes),
            wide(u16::to_be_bytes),
        ];
        for bytes in forms {
            assert_eq!(decode(&bytes).as_deref(), Ok("a: é\n"));
        }
    }

    #[test]
    fn another_encoding_is_refused_with_its_place() {
        assert_eq!(decode(b"a: caf\xe9\n").unwrap_err().offset, 6);
        assert_eq!(decode(b"a\0:\0").unwrap_err().offset, 1);
    }
}
