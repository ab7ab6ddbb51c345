//! Hides the secrets in what a diagnostic quotes.

use crate::base::context::Context;
use crate::base::diagnostic::mask::{MASK, Secrets, stars};
use crate::base::diagnostic::nearest;
use crate::base::source::{FileId, Kind, Source};
use crate::syntax::yaml::{self, Node};

/// The keys of `ucc.yaml` that give variables their values.
const VALUE_KEYS: [&str; 2] = ["values", "set"];
/// A shorter word is often part of a secret by chance.
const SHORTEST_FRAGMENT: usize = 4;

/// The text of `source` with stars over its secrets, so that every offset stays where it was.
pub(super) fn source(source: &Source, secrets: &Secrets) -> String {
    match source.kind {
        Kind::Values => secrets.redact_values(&source.text),
        Kind::Project if !secrets.are_shown() => project(&source.text, secrets),
        Kind::Project | Kind::Ordinary | Kind::BuiltIn => secrets.redact(&source.text),
    }
}

/// Hides every variable's value in `ucc.yaml`.
///
/// Only the specs know which variables are secret, and an error may come before they are read.
fn project(text: &str, secrets: &Secrets) -> String {
    let Ok(parsed) = yaml::parse(text, FileId::NONE) else { return secrets.redact_values(text) };
    let mut redacted = secrets.redact(text);
    let mut pending: Vec<(&Node, bool)> = parsed.documents.iter().map(|it| (it, false)).collect();
    while let Some((node, is_value)) = pending.pop() {
        if let Some(value) =
            text.get(node.span.range()).filter(|_| is_value && node.as_str().is_some())
        {
            redacted.replace_range(node.span.range(), &stars(value));
        }
        pending.extend(node.as_list().into_iter().flatten().map(|item| (item, is_value)));
        for entry in node.entries() {
            if is_value || nearest(&entry.key, VALUE_KEYS).is_none() {
                pending.push((&entry.value, is_value));
                continue;
            }
            // A text without `=` is the name of a file.
            let is_file = |item: &&Node| item.as_str().is_some_and(|text| !text.contains('='));
            pending
                .extend(entry.value.items().iter().filter(|it| !is_file(it)).map(|it| (it, true)));
        }
    }
    redacted
}

/// `message` without its secrets. A check may quote just one word of a secret, so a word in
/// backticks is masked too if it is part of a secret and is not visible anywhere in the input.
pub(super) fn message(message: &str, cx: &Context) -> String {
    let is_visible = |word: &str| {
        let mut files = cx.sources.files().filter(|it| it.text.contains(word));
        files.any(|file| source(file, &cx.secrets).contains(word))
    };
    let is_part_of_secret = |word: &str| {
        word.len() >= SHORTEST_FRAGMENT && cx.secrets.is_part_of_secret(word) && !is_visible(word)
    };
    let masked = cx.secrets.mask(message);
    let parts = masked.split('`').enumerate();
    let parts = parts
        .map(|(index, part)| if index % 2 == 1 && is_part_of_secret(part) { MASK } else { part });
    Vec::from_iter(parts).join("`")
}
