//! Rules that sudo refuses. Nothing checks them on the node before they are needed.

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::check::excerpt::{Excerpt, has_placeholder};

const TAGS: [&str; 8] =
    ["PASSWD", "EXEC", "SETENV", "LOG_INPUT", "LOG_OUTPUT", "MAIL", "FOLLOW", "INTERCEPT"];
/// The starts of those lines of a sudoers file that are not a user's rule.
const OTHER_LINES: [&str; 8] =
    ["#", "@", "Defaults", "User_Alias", "Runas_Alias", "Host_Alias", "Cmnd_Alias", "Cmd_Alias"];

/// Checks one rule of a user, which goes after the user's name.
pub(crate) fn rule(rule: &Excerpt, cx: &mut Context) {
    let line = rule.text.trim().lines().next().unwrap_or_default();
    report(rule, line, error(line, 1), "write it as in `ALL=(ALL) NOPASSWD:ALL`", cx);
}

pub(super) fn file(file: &Excerpt, cx: &mut Context) {
    let mut is_continued = false;
    for line in file.text.lines().map(str::trim) {
        let is_whole = !std::mem::replace(&mut is_continued, line.ends_with('\\')) && !is_continued;
        if is_whole && !OTHER_LINES.iter().any(|start| line.starts_with(start)) {
            report(file, line, error(line, 2), "write it as in `ops ALL=(ALL) NOPASSWD:ALL`", cx);
        }
    }
}

fn report(text: &Excerpt, line: &str, error: Option<&str>, help: &str, cx: &mut Context) {
    if let Some(error) = error {
        let message = format!("sudo refuses this rule: {error}");
        let at = text.place(line, cx);
        cx.report(Diagnostic::error(Code::BAD_SUDO_RULE, at, message).help(help));
    }
}

/// `lists` is how many lists stand before the `=`: the hosts, and in a file the users.
fn error(rule: &str, lists: usize) -> Option<&'static str> {
    if rule.is_empty() || has_placeholder(rule) {
        return None;
    }
    let Some((who, what)) = rule.split_once('=') else { return Some("it has no `=`") };
    let names = who.split(',').map(|item| item.replace('!', "").split_whitespace().count());
    let found = names.map(|count| count.saturating_sub(1)).sum::<usize>() + 1;
    if who.trim().is_empty() || who.contains(['(', ')']) || found < lists {
        return Some("the host, usually `ALL`, or the user is missing before `=`");
    }
    if found > lists && !who.contains(['"', '\\']) {
        return Some("too many words stand before `=`; a user's own rule does not repeat the name");
    }
    let mut rest = what.trim_start();
    if let Some(inside) = rest.strip_prefix('(') {
        let Some((_, after)) = inside.split_once(')') else { return Some("its `(` is not closed") };
        rest = after.trim_start();
    }
    let is_tag = |word: &str| TAGS.contains(&word.strip_prefix("NO").unwrap_or(word));
    let is_alias = |word: &str| word.chars().all(|c| matches!(c, 'A'..='Z' | '0'..='9' | '_'));
    loop {
        let word = rest.split([' ', '\t', ':', ',']).next().unwrap_or_default();
        let after = rest[word.len()..].trim_start();
        rest = match after.strip_prefix(':') {
            Some(after) if is_tag(word) => after.trim_start(),
            // An option such as `CWD=/`, or a digest.
            _ if word.contains('=') || word.starts_with("sha") && after.starts_with(':') => {
                return None;
            }
            Some(_) if !after.contains('=') && !word.starts_with('/') => {
                return Some("the word before `:` is not a tag such as `NOPASSWD`");
            }
            None if is_tag(word) => return Some("its tag lacks the `:`"),
            _ if word.is_empty() => return Some("it names no command"),
            _ if word.starts_with(['/', '^', '!']) || matches!(word, "sudoedit" | "list") => {
                return None;
            }
            _ if is_alias(word) && (after.is_empty() || after.starts_with([',', ':', '#'])) => {
                return None;
            }
            _ => return Some("a command is `ALL`, an alias or an absolute path"),
        };
    }
}
