//! Names the likely cause of a syntax error, since a parser names only where it gave up.

use super::{Node, Style, Value};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::limits;
use crate::base::source::text::{DASHES, INVISIBLE, QUOTES, SPACES};
use crate::base::source::{FileId, Span};

/// Each set of characters, with its name in a message and the replacement to suggest.
const LOOKALIKES: &[(&[char], &str, &str)] = &[
    (SPACES, "a non-breaking or wide space", "a space"),
    (INVISIBLE, "an invisible zero-width character", "nothing"),
    (QUOTES, "a curly quote", "a straight one"),
    (DASHES, "a long dash", "`-`"),
    (&['\u{ff1a}'], "a full-width colon", "`:`"),
];

const NOT_YAML: &str = "this is not valid YAML: ";
const COMPLEX_KEY: &str = "this key is a list or a map";

/// Why the text that `error` is about is not valid YAML. `None` if it is valid YAML that is over
/// one of ucc's limits, or that has a list as a key.
pub(crate) fn why_invalid(error: &Diagnostic) -> Option<&str> {
    let is_valid = error.code == Code::LIMIT_EXCEEDED || error.message == COMPLEX_KEY;
    (!is_valid).then(|| error.message.trim_start_matches(NOT_YAML))
}

/// An error about the first character of `text` that only looks like YAML's own.
pub(crate) fn lookalike(text: &str, span: Span) -> Option<Diagnostic> {
    lookalike_with("YAML takes for text", text, span)
}

/// Like [`lookalike`], in another syntax, where the character has this `effect`.
pub(crate) fn lookalike_with(effect: &str, text: &str, span: Span) -> Option<Diagnostic> {
    text.chars().find_map(|c| {
        let (_, name, meant) = LOOKALIKES.iter().find(|(set, ..)| set.contains(&c))?;
        let message = format!("this holds {name} (U+{:04X}), which {effect}", c as u32);
        let error = Diagnostic::error(Code::LOOKALIKE_CHARACTER, span, message);
        Some(
            error
                .help(format!("replace it with {meant}; pasting from a page or a chat adds these")),
        )
    })
}

/// An error about an unquoted value whose edges hold what was meant as quotes, a space or a `-`.
/// YAML would silently keep those characters in the text.
pub(crate) fn lookalike_at_edge(node: &Node) -> Option<Diagnostic> {
    let Value::Scalar(text, Style::Plain) = &node.value else { return None };
    let is_blank = |c: &char| SPACES.contains(c) || INVISIBLE.contains(c);
    let is_enclosed = text.starts_with(QUOTES) && text.ends_with(QUOTES);
    let is_item = text.strip_prefix(DASHES).is_some_and(|rest| rest.starts_with(' '));
    let first = text.chars().next().filter(|c| is_enclosed || is_item || is_blank(c));
    let edge = first.or(text.chars().next_back().filter(is_blank))?;
    lookalike(edge.encode_utf8(&mut [0; 4]), node.span)
}

pub(super) fn syntax_error(text: &str, file: FileId, offset: usize, reason: &str) -> Diagnostic {
    let offset = text.floor_char_boundary(offset);
    let span = Span::new(file, offset..text.ceil_char_boundary(offset + 1));
    let line_start = text[..offset].rfind('\n').map_or(0, |at| at + 1);
    let line = text[line_start..].lines().next().unwrap_or_default();
    let has_content = |line: &&str| !matches!(line.trim_ascii().chars().next(), None | Some('#'));
    let line_above = text[..line_start].lines().rfind(has_content).unwrap_or_default();

    if reason.contains("recursion") || reason.contains("nesting") {
        let message =
            format!("the document is over the nesting limit of {} levels", limits::NESTING);
        return Diagnostic::error(Code::LIMIT_EXCEEDED, span, message).help("flatten it");
    }
    // The parser may blame the value before the line with the tab.
    let searched = if reason.contains("tab") { usize::MAX } else { 1 };
    let mut starts = line_start;
    let tab = text[line_start..].split_inclusive('\n').take(searched).find_map(|line| {
        starts += line.len();
        let indentation = &line[..line.len() - line.trim_start().len()];
        Some(starts - line.len() + indentation.find('\t')?)
    });
    if let Some(tab) = tab {
        let message = "this line is indented with a tab, which YAML forbids";
        return Diagnostic::error(Code::YAML_SYNTAX, Span::new(file, tab..tab + 1), message)
            .help("indent with spaces");
    }
    if let Some(error) = lookalike(line, span).or_else(|| lookalike(line_above, span)) {
        return error;
    }
    Diagnostic::error(Code::YAML_SYNTAX, span, format!("{NOT_YAML}{reason}"))
        .help(likely_help(text, line, reason))
}

/// The help text, if `text` was pasted with the backticks around it.
pub(crate) fn code_fence(text: &str) -> Option<&'static str> {
    let help = "the file starts with a Markdown code fence: remove the lines of backticks";
    text.trim_start().starts_with("```").then_some(help)
}

fn likely_help(text: &str, line: &str, reason: &str) -> &'static str {
    let is_in_flow = line.contains(['[', ',']) || line.contains(": {");
    if let Some(help) = code_fence(text) {
        help
    } else if text.lines().any(|line| line.starts_with("<<<<<<<")) {
        "the file holds the markers of a merge conflict: resolve it"
    } else if line.contains("${{") && is_in_flow {
        "inside `[...]` or `{...}`, put a value that holds `${{ }}` in quotes"
    } else if ["- [ ", "- [["].iter().any(|start| line.trim_start().starts_with(start)) {
        "a command that starts with `[` needs quotes around all of it"
    } else if reason.contains("mapping values") {
        "check the indentation; a value that holds `: ` needs quotes around all of it"
    } else if reason.contains("escape") {
        "inside double quotes, write a backslash as `\\\\`, or use single quotes"
    } else {
        "check the indentation and the quotes here and on the line above"
    }
}

pub(super) fn key_is_not_text(text: &str, key: Span) -> Diagnostic {
    let is_template = text.get(key.range()).is_some_and(|typed| typed.starts_with('{'));
    let message = match is_template {
        true => "YAML reads a value that starts with `{{` as a map inside a map",
        false => COMPLEX_KEY,
    };
    Diagnostic::error(Code::YAML_SYNTAX, key, message).help("put the whole value in quotes")
}
