//! Finds cloud-init's jinja tags, and keeps them from changing the text around them.

use std::borrow::Cow;
use std::ops::Range;

/// The most bytes of one tag in which quotes and nested braces are followed.
pub(crate) const LONGEST_TAG: usize = 400;

/// Renders as `{`. In `${#name}` it keeps `{#` from opening a comment.
const BRACE: &str = "{{'{'}}";
/// Renders as nothing, and stops a tag beside it from trimming a line break.
const EMPTY_TAG: &str = "{{''}}";

/// Whether jinja would take something in `text` for a tag.
pub(crate) fn has_tag(text: &str) -> bool {
    ["{{", "{%", "{#"].iter().any(|opener| text.contains(opener))
}

/// The `{{ }}` and `{% %}` tags of a template. One that is never closed ends the search.
pub(crate) fn tags(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let (start, closing) = text[from..].match_indices('{').find_map(|(at, _)| {
            match text.as_bytes().get(from + at + 1)? {
                b'{' => Some((from + at, "}}")),
                b'%' => Some((from + at, "%}")),
                _ => None,
            }
        })?;
        let up_to_closer = || Some(text[start + 2..].find(closing)? + 4);
        from = start + tag_length(&text[start..], LONGEST_TAG).or_else(up_to_closer)?;
        Some(start..from)
    })
}

/// The length of the tag that `text` starts with, which may hold braces in quotes or in pairs.
pub(crate) fn tag_length(text: &str, longest: usize) -> Option<usize> {
    let (mut bytes, mut quote, mut open) = (text.bytes().take(longest).enumerate(), None, 0);
    loop {
        let (at, byte) = bytes.next()?;
        match (quote, byte) {
            (Some(_), b'\\') => _ = bytes.next(),
            (Some(mark), _) if mark == byte => quote = None,
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'{') => open += 1,
            (None, b'}') if open == 1 => return Some(at + 1),
            (None, b'}') => open -= 1,
            _ => {}
        }
    }
}

/// `text` with a plain word for each `{{ }}` and blanks for each `{% %}`. Offsets stay the same.
pub(crate) fn without_tags(text: &str) -> Cow<'_, str> {
    let mut plain = Cow::Borrowed(text);
    for tag in tags(text) {
        let filler = if text[tag.clone()].starts_with("{{") { "_" } else { " " };
        plain.to_mut().replace_range(tag.clone(), &filler.repeat(tag.len()));
    }
    plain
}

/// Undoes the shell's escaping of `'` inside tags, since jinja reads them before any shell does.
pub(crate) fn with_own_quotes(shell: &str) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    for tag in tags(shell) {
        text += &shell[copied..tag.start];
        copied = tag.end;
        text += &shell[tag].replace(r"'\''", "'");
    }
    text + &shell[copied..]
}

/// `text` as a template that cannot break the YAML scalar or the here-document around it.
///
/// cloud-init has jinja drop the line break after a statement or a comment, and a `-` in a tag
/// drops all whitespace on its side. Either would join two lines of the YAML, so an empty tag is
/// put in the way.
pub(crate) fn shield(text: &str) -> String {
    let (mut out, mut copied, mut is_raw) = (String::new(), 0, false);
    for range in tags(text) {
        let (before, tag, after) =
            (&text[copied..range.start], &text[range.clone()], &text[range.end..]);
        let word = tag.trim_matches(['{', '}', '%', '-', '+', ' ']);
        if is_raw && word != "endraw" {
            continue;
        }
        out += &if is_raw { before.to_owned() } else { shield_literal(before) };
        // ucc's own here-documents start and end with these words.
        let above = text[..range.start].trim_end();
        let starts_text =
            above.is_empty() || above.trim_end_matches(['\'', '_']).ends_with("<<'END");
        out += if !is_raw && tag.get(2..3) == Some("-") && starts_text { EMPTY_TAG } else { "" };
        out += tag;
        is_raw = word == "raw" && tag.starts_with("{%");
        let ends_text = after.trim_start().is_empty() || after.trim_start().starts_with("END");
        // Compared as bytes: text such as `{%é}` in a comment has no two-character closer.
        let trims = match tag.as_bytes()[..tag.len() - 2].ends_with(b"-") {
            true => ends_text,
            false => tag.ends_with("%}") && (after.is_empty() || after.starts_with('\n')),
        };
        out += if trims && !is_raw { EMPTY_TAG } else { "" };
        copied = range.end;
    }
    out + &shield_literal(&text[copied..])
}

fn shield_literal(text: &str) -> String {
    let text = text.replace("${#", &format!("${BRACE}#"));
    if !text.contains("{#") {
        return text;
    }
    let stop = if text.ends_with("#}") { EMPTY_TAG } else { "" };
    text.replace("#}\n", &format!("#}}{EMPTY_TAG}\n")) + stop
}

/// The original text for a `tag` that [`shield`] added. Any other tag is returned as it is.
pub(crate) fn unshielded(tag: &str) -> &str {
    match tag {
        BRACE => "{",
        EMPTY_TAG => "",
        _ => tag,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_cannot_trim_whitespace_outside_its_text() {
        for (text, shielded) in [
            ("{{ a }}\n${#b}", "{{ a }}\n${{'{'}}#b}"),
            ("{% if a %}b{% endif %}\n", "{% if a %}b{% endif %}{{''}}\n"),
            ("{{- a -}}\n", "{{''}}{{- a -}}{{''}}\n"),
            ("a {{ b -}}\nc", "a {{ b -}}\nc"),
            ("{# a #}\nb", "{# a #}{{''}}\nb"),
            (
                "{% raw %}\n${#a} {% b %}\n{% endraw %}",
                "{% raw %}\n${#a} {% b %}\n{% endraw %}{{''}}",
            ),
        ] {
            assert_eq!(shield(text), shielded);
        }
    }

    #[test]
    fn a_malformed_tag_may_end_in_any_character() {
        for text in ["{# {%é} #}.", "{# {{}€} #}."] {
            assert_eq!(shield(text), text);
        }
    }
}
