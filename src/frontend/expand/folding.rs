//! Finds text that YAML has silently changed because a `|` was forgotten or a line is misindented.

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::syntax::yaml::{Entry, Node, Style, Value};

const USE_A_BLOCK: &str = "write `content: |`, and the text on the lines below it";

pub(super) fn check(node: &Node, cx: &mut Context) {
    for item in node.as_list().unwrap_or_default() {
        let is_overindented =
            folded_lines(item, cx).skip(1).any(|line| line.trim_start().starts_with("- "));
        if is_overindented {
            let message =
                "a line that starts with `- ` is indented too far, and becomes part of this entry";
            let warning = Diagnostic::warning(Code::FOLDED_TEXT, item.span, message);
            cx.report(warning.help("indent it like the entry before it"));
        }
        check(item, cx);
    }
    for entry in node.entries() {
        if *entry.key == "content" && node.get("encoding").is_none() {
            content(entry, cx);
        }
        check(&entry.value, cx);
    }
}

fn content(Entry { key, value }: &Entry, cx: &mut Context) {
    let Some(source) = cx.sources.get(key.span.file) else { return };
    let rest = source.text.get(key.span.range().end..).and_then(|rest| rest.strip_prefix(':'));
    let first = rest.unwrap_or_default().trim_start();
    if ["#!", "#cloud-", "## template"].iter().any(|marker| first.starts_with(marker)) {
        let start = source.text.len() - first.len();
        let span =
            Span::new(key.span.file, start..start + first.lines().next().map_or(0, str::len));
        let message = "YAML takes this line for a comment, and drops it";
        cx.report(Diagnostic::error(Code::FOLDED_TEXT, span, message).help(USE_A_BLOCK));
    } else if folded_lines(value, cx).count() > 1 {
        let message = "without `|`, YAML joins these lines into one";
        cx.report(Diagnostic::warning(Code::FOLDED_TEXT, value.span, message).help(USE_A_BLOCK));
    }
}

/// The lines of an unquoted scalar, as they were typed.
fn folded_lines<'a>(node: &Node, cx: &'a Context) -> std::str::Lines<'a> {
    let is_plain = matches!(node.value, Value::Scalar(_, Style::Plain));
    if is_plain { cx.sources.slice(node.span) } else { "" }.lines()
}
