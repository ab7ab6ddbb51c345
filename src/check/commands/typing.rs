//! Commands that are not what their author sees: cut by YAML, or changed by a word processor.

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::source::Span;
use crate::base::source::text::{DASHES, INVISIBLE, QUOTES, SPACES};
use crate::check::script::{Script, Stage};
use crate::syntax::shell::{self, Joint, SyntaxError};

/// Reports each unquoted command whose tail YAML takes for a comment. True if that breaks a quote.
pub(super) fn cut_at_hash(script: &Script, cx: &mut Context) -> bool {
    if !matches!(script.stage, Stage::Step(_) | Stage::OnFailure | Stage::Runcmd | Stage::Boot) {
        return false;
    }
    let mut is_broken = false;
    for (_, piece) in &script.pieces {
        let (span, typed) = (piece.span, cx.sources.slice(piece.span));
        let Some(after) = cx.sources[span.file].text.get(span.range().end..) else { continue };
        let comment = after.trim_start_matches([' ', '\t']);
        if !comment.starts_with('#') || typed.starts_with(['"', '\'', '[', '{']) {
            continue;
        }
        let start = span.range().end + after.len() - comment.len();
        let comment = comment.lines().next().unwrap_or_default().trim_end();
        let whole = format!("{typed} {comment}");
        let breaks_quote = matches!(shell::scan(typed).error, Some(SyntaxError::Unclosed(..)))
            && shell::scan(&whole).error.is_none();
        if !breaks_quote && !looks_like_text(typed, comment) {
            continue;
        }
        is_broken |= breaks_quote;
        let (severity, help) = match breaks_quote {
            true => (Severity::Error, format!("put it in quotes: '{}'", whole.replace('\'', "''"))),
            false => (
                Severity::Warning,
                "quote the `#` for the shell and the command for YAML; start a comment with `# `"
                    .into(),
            ),
        };
        let at = Span::new(span.file, start..start + comment.len());
        let message = "YAML takes this for a comment, and cuts the command here";
        cx.report(Diagnostic::new(severity, Code::COMMAND_CUT_AT_HASH, at, message).help(help));
    }
    is_broken
}

/// `#7` and `echo see #ops` are text. `# note` and `make #note` are comments.
fn looks_like_text(command: &str, comment: &str) -> bool {
    let prints = ["echo ", "printf ", "logger "].iter().any(|it| command.starts_with(it));
    match comment.chars().nth(1) {
        None | Some(' ' | '\t' | '#') => false,
        Some(first) if first.is_alphabetic() => {
            comment.contains(" >") || prints && !command.contains(['>', '|', '"', '\''])
        }
        Some(_) => true,
    }
}

/// Reports the first character outside quotes that only looks like the shell's own.
pub(super) fn lookalikes(script: &Script, cx: &mut Context) {
    if script.text.is_ascii() {
        return;
    }
    let words = script.commands().flat_map(|it| it.assignments.iter().chain(&it.words));
    let found = words.into_iter().find_map(|word| {
        let typed = &script.text[word.range.clone()];
        let bare = typed.split(['\'', '"', '`', '(']).next().unwrap_or_default();
        bare.char_indices().find_map(|(at, c)| {
            let (name, meant) = match c {
                '\u{2018}' => ("a curly quote", "`'`"),
                // U+2019 is also the apostrophe of ordinary text.
                '\u{2019}' => return None,
                _ if QUOTES.contains(&c) => ("a curly quote", "`\"`"),
                _ if DASHES.contains(&c) && at == 0 && bare.len() > c.len_utf8() => {
                    ("a long dash", "`-` or `--`")
                }
                _ if SPACES.contains(&c) => ("an unusual space", "a space"),
                _ if INVISIBLE.contains(&c) => ("an invisible character", "nothing"),
                _ => return None,
            };
            Some((word.range.start + at, c, name, meant))
        })
    });
    let Some((start, c, name, meant)) = found else { return };
    let message = format!("the shell takes {name} (U+{:04X}) for part of a word", c as u32);
    let at = script.at(&(start..start + c.len_utf8()), cx);
    cx.report(
        Diagnostic::warning(Code::LOOKALIKE_IN_COMMAND, at, message)
            .help(format!("replace it with {meant}, or put it in quotes if it is text")),
    );
}

/// Reports each URL whose query the shell cuts at an unquoted `&`.
pub(super) fn cut_url(script: &Script, cx: &mut Context) {
    for command in script.commands().filter(|command| command.after == Joint::Background) {
        let Some(url) = command.words.last() else { continue };
        let rest = script.text[url.range.end..].strip_prefix('&').unwrap_or_default();
        let goes_on = rest.starts_with(|c: char| c.is_ascii_alphanumeric());
        if goes_on && url.value.contains("://") && url.value.contains('?') {
            let message =
                "the shell ends this URL at its `&`, and runs the command in the background";
            let warning =
                Diagnostic::warning(Code::SHELL_SYNTAX, script.at(&url.range, cx), message);
            cx.report(warning.help("put the whole URL in quotes"));
        }
    }
}
