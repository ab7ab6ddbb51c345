//! Writes text into bash so that it stays text.

use std::fmt::Display;

use super::lists::RESERVED;

/// Whether `word` has no character that needs quoting. As the first word of a command, it may still
/// be an assignment or a reserved word.
pub(crate) fn is_plain_word(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_@%+=:,./-".contains(c))
}

/// `word` as one shell word.
pub(crate) fn quote(word: &str) -> String {
    match is_plain_word(word) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// Each of `words` as one shell word.
pub(crate) fn words(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// The command that runs `words`. If the first may be a reserved word, see [`without_keyword`].
pub(crate) fn command(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut words: Vec<String> = words.into_iter().map(|word| quote(word.as_ref())).collect();
    // Unquoted, a first word such as `a=b` would be an assignment.
    if let Some(first) = words.first_mut().filter(|word| is_plain_word(word) && word.contains('='))
    {
        *first = format!("'{first}'");
    }
    words.join(" ")
}

/// `line`, which [`command`] wrote, with its first word quoted if bash would take it for a keyword
/// and so not run the command. `time` and `coproc` do run it, and a node may lack /usr/bin/time, so
/// `time` is quoted only before an option that the keyword lacks.
pub(crate) fn without_keyword(line: &str) -> String {
    let (first, rest) = line.split_at(line.find(' ').unwrap_or(line.len()));
    let needs_quotes = match first {
        "time" => {
            let mut words = rest.split(' ').skip(1).skip_while(|word| *word == "-p");
            words
                .next()
                .is_some_and(|it| it != "--" && it.trim_start_matches('\'').starts_with('-'))
        }
        _ => RESERVED.contains(&first),
    };
    if needs_quotes { format!("'{first}'{rest}") } else { line.to_owned() }
}

/// A here-document that feeds `text` and one more line break to a command, with no expansion.
pub(crate) fn here_document(text: &str) -> String {
    let mut end = String::from("END");
    while text.split('\n').any(|line| line == end) {
        end.push('_');
    }
    format!("<<'{end}'\n{text}\n{end}\n")
}

/// A command that succeeds if `host` accepts a connection on `port`. The inner shell reads `host`
/// unquoted, so the caller must have validated it.
pub(crate) fn connects(host: &str, port: impl Display) -> String {
    format!("timeout 5 bash -c {} 2>/dev/null", quote(&format!(": </dev/tcp/{host}/{port}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_stay_words() {
        assert_eq!(command(["a=b", "it's", "", "$x", "k=v"]), r"'a=b' 'it'\''s' '' '$x' k=v");
    }

    #[test]
    fn a_here_document_cannot_be_ended_from_inside() {
        assert_eq!(here_document("END\nEND_"), "<<'END__'\nEND\nEND_\nEND__\n");
    }
}
