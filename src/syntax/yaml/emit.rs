//! Writes YAML. The bytes are the product, so no library decides them.

use std::fmt::Write;

use serde_json::Value as Json;

use super::typed;
use crate::syntax::jinja;

/// How a document is written.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Layout {
    /// Escape everything outside ASCII, which is all that cloud-init carries safely inside MIME.
    pub ascii: bool,
    /// The document is rendered by jinja before it is parsed, so tags must come through
    /// unescaped, and what they become must stay inside its scalar.
    pub jinja: bool,
    /// Write lists of short words on one line.
    pub inline_lists: bool,
}

/// The longest list that [`Layout::inline_lists`] puts on one line.
const INLINE_WIDTH: usize = 80;
/// YAML readers look no further than 1,024 characters for the colon after a key.
const LONGEST_SIMPLE_KEY: usize = 1000;

/// One document, ending in a line break.
pub(crate) fn document(value: &Json, layout: Layout) -> String {
    let mut emitter = Emitter { out: String::new(), layout };
    emitter.value(value, 0, Place::LineStart);
    emitter.out
}

/// The same in ASCII and in flow style on one line. Without indentation it often compresses better.
pub(crate) fn one_line_document(value: &Json) -> String {
    let layout = Layout { ascii: true, ..Layout::default() };
    Emitter { out: String::new(), layout }.flow(value) + "\n"
}

/// What comes before a value on its line.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// Indentation or `- `: a list or a map may start here.
    LineStart,
    /// `key:`
    AfterKey,
}

struct Emitter {
    out: String,
    layout: Layout,
}

impl Emitter {
    /// Writes `value`, whose own lines are indented by `indent`.
    fn value(&mut self, value: &Json, indent: usize, place: Place) {
        let inline = self.inline(value);
        match value {
            Json::Array(items) if inline.is_none() => {
                // A list under a key needs no indentation of its own.
                let indent = if place == Place::AfterKey { indent - 2 } else { indent };
                for (index, item) in items.iter().enumerate() {
                    self.start_line(indent, index, place);
                    self.out += "- ";
                    self.value(item, indent + 2, Place::LineStart);
                }
            }
            Json::Object(map) if inline.is_none() => {
                for (index, (key, value)) in map.iter().enumerate() {
                    self.start_line(indent, index, place);
                    let key = self.one_line(key);
                    if key.len() > LONGEST_SIMPLE_KEY {
                        let _ = write!(self.out, "? {key}\n{:indent$}:", "");
                    } else {
                        let _ = write!(self.out, "{key}:");
                    }
                    self.value(value, indent + 2, Place::AfterKey);
                }
            }
            _ => {
                self.out += if place == Place::AfterKey { " " } else { "" };
                match inline {
                    Some(text) => self.out += &(text + "\n"),
                    None => self.block(value.as_str().unwrap_or_default(), indent.max(2)),
                }
            }
        }
    }

    fn flow(&self, value: &Json) -> String {
        let text = |text: &str| match is_plain(text) && !text.contains(FLOW_INDICATORS) {
            true => text.to_owned(),
            false => self.double_quoted(text),
        };
        match value {
            Json::String(string) => text(string),
            Json::Array(items) => {
                format!(
                    "[{}]",
                    items.iter().map(|item| self.flow(item)).collect::<Vec<_>>().join(",")
                )
            }
            Json::Object(map) => {
                let entries =
                    map.iter().map(|(key, value)| format!("{}: {}", text(key), self.flow(value)));
                format!("{{{}}}", entries.collect::<Vec<_>>().join(","))
            }
            _ => self.inline(value).unwrap_or_default(),
        }
    }

    fn start_line(&mut self, indent: usize, index: usize, place: Place) {
        if index == 0 && place == Place::LineStart {
            return;
        }
        self.out += if index == 0 { "\n" } else { "" };
        self.out.extend(std::iter::repeat_n(' ', indent));
    }

    /// `value` on one line, if that is how it is written.
    fn inline(&self, value: &Json) -> Option<String> {
        match value {
            Json::String(text) if self.wants_block(text) => None,
            Json::String(text) => Some(self.one_line(text)),
            Json::Array(items) if items.is_empty() || self.layout.inline_lists => {
                let is_word = |text: &&str| {
                    is_plain(text) && !text.contains(FLOW_INDICATORS) && !text.contains(' ')
                };
                let words = items.iter().map(|item| item.as_str().filter(is_word));
                let list = format!("[{}]", words.collect::<Option<Vec<_>>>()?.join(", "));
                Some(list).filter(|list| list.len() <= INLINE_WIDTH)
            }
            Json::Array(_) => None,
            Json::Object(map) => map.is_empty().then(|| "{}".to_owned()),
            Json::Number(number) if number.is_f64() => Some(float(&number.to_string())),
            _ => Some(value.to_string()),
        }
    }

    fn wants_block(&self, text: &str) -> bool {
        let is_template = self.layout.jinja && jinja::has_tag(text);
        (text.contains('\n') || is_template)
            && !text.trim_matches([' ', '\t', '\n']).is_empty()
            && text.chars().all(|c| c == '\n' || c == '\t' || self.is_printable(c))
    }

    fn is_printable(&self, c: char) -> bool {
        let is_special =
            matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
        !c.is_control() && !is_special && (c.is_ascii() || !self.layout.ascii)
    }

    fn block(&mut self, text: &str, indent: usize) {
        let starts_blank = text.trim_start_matches('\n').starts_with([' ', '\t'])
            // Once jinja has removed its statements, any line may come first.
            || self.layout.jinja && text.contains("{%");
        let chomping = match text.strip_suffix('\n') {
            None => "-",
            Some(body) if body.ends_with('\n') => "+",
            Some(_) => "",
        };
        let _ = writeln!(self.out, "|{}{chomping}", if starts_blank { "2" } else { "" });
        for line in text.strip_suffix('\n').unwrap_or(text).split('\n') {
            let indent = if line.is_empty() { 0 } else { indent };
            let _ = writeln!(self.out, "{:indent$}{line}", "");
        }
    }

    fn one_line(&self, text: &str) -> String {
        let is_template = self.layout.jinja && jinja::has_tag(text);
        if is_template || !text.chars().all(|c| self.is_printable(c)) {
            self.double_quoted(text)
        } else if is_plain(text) {
            text.to_owned()
        } else {
            format!("'{}'", text.replace('\'', "''"))
        }
    }

    fn double_quoted(&self, mut text: &str) -> String {
        let mut out = String::from('"');
        while let Some(c) = text.chars().next() {
            if let Some(length) = self.layout.jinja.then(|| jinja_tag_length(text)).flatten() {
                out += &text[..length];
                text = &text[length..];
                continue;
            }
            let _ = match c {
                '"' | '\\' => write!(out, "\\{c}"),
                '\n' => write!(out, "\\n"),
                '\t' => write!(out, "\\t"),
                '\r' => write!(out, "\\r"),
                _ if self.is_printable(c) => write!(out, "{c}"),
                ..='\u{ff}' => write!(out, "\\x{:02x}", c as u32),
                ..='\u{ffff}' => write!(out, "\\u{:04x}", c as u32),
                _ => write!(out, "\\U{:08x}", c as u32),
            };
            text = &text[c.len_utf8()..];
        }
        out + "\""
    }
}

/// What ends or splits a plain scalar inside `[...]`.
const FLOW_INDICATORS: [char; 7] = [',', '[', ']', '{', '}', '?', ':'];

/// The length of the jinja tag that `text` starts with.
fn jinja_tag_length(text: &str) -> Option<usize> {
    let starts_tag = text.starts_with("{{") || text.starts_with("{%");
    starts_tag.then(|| jinja::tags(text).next()).flatten().map(|tag| tag.end)
}

/// Whether every YAML reader takes `text`, unquoted, for this very string.
fn is_plain(text: &str) -> bool {
    let starts_safely = text.starts_with(|c: char| c.is_ascii_alphanumeric() || "/_$(".contains(c))
        || text.starts_with("--") && !text.starts_with("---")
        || text.starts_with("./");
    let lower = text.get(..text.len().min(6)).unwrap_or_default().to_ascii_lowercase();
    let is_keyword = typed::boolean(&lower).is_some() || matches!(&*lower, "y" | "n" | "null");
    starts_safely
        && text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && !is_keyword
        && !looks_numeric(text)
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !text.contains(" #")
}

/// Matches every reader's numbers and dates and a little more, but not addresses or versions.
fn looks_numeric(text: &str) -> bool {
    let is_date = text.len() >= 8 && text.as_bytes()[4] == b'-';
    let numeric = |c: char| c.is_ascii_hexdigit() || "xXoO_.:+-".contains(c);
    text.trim_start_matches('_').starts_with(|c: char| c.is_ascii_digit())
        && (is_date || text.chars().all(numeric) && text.matches('.').count() < 2)
}

/// YAML 1.1 wants a dot in a float, and a sign in its exponent.
fn float(json: &str) -> String {
    let Some((mantissa, exponent)) = json.split_once('e') else { return json.to_owned() };
    let dot = if mantissa.contains('.') { "" } else { ".0" };
    let sign = if exponent.starts_with(['-', '+']) { "" } else { "+" };
    format!("{mantissa}{dot}e{sign}{exponent}")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn lookalikes_are_quoted() {
        for text in
            ["yes", "n", "~", "0644", "12:30", "1.30", "1e3", "2024-01-02", "=", "<<", "a: b"]
        {
            assert_eq!(document(&json!([text]), Layout::default()), format!("- '{text}'\n"));
        }
    }

    #[test]
    fn nesting_is_compact() {
        let value = json!({"a": [{"b": " x\ny\n", "c": ["d"]}], "e": {"f": "10.0.0.1:6443"}});
        let expected = "a:\n- b: |2\n     x\n    y\n  c:\n  - d\ne:\n  f: 10.0.0.1:6443\n";
        assert_eq!(document(&value, Layout::default()), expected);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::with_cases(2000)
        })]

        #[test]
        fn a_second_reader_gets_the_same_text(
            text in "([ \t\n#:'\"\\\\a0.,{\\[-]|\\PC|\\pC){0,12}",
            ascii: bool,
        ) {
            let value = json!({&text: [&text, [&text], {"k": &text}]});
            let written = document(&value, Layout { ascii, jinja: false, inline_lists: true });
            prop_assert_eq!(serde_yaml::from_str::<Json>(&written).unwrap(), value);
        }
    }
}
