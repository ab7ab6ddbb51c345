//! Finds the secrets that nobody has declared, by their look.

use std::ops::Range;

use super::MASK;
use crate::base::pattern;

/// A key that ends like this has a secret, whatever the value looks like.
const PASSWORD_KEYS: [&str; 7] =
    ["password", "passwd", "passphrase", "apikey", "privatekey", "secretkey", "secretaccesskey"];
/// These often have the name of a secret, so the value has to look random.
const TOKEN_KEYS: [&str; 3] = ["token", "secret", "auth"];
/// No key is longer than this, which bounds the search for its start.
const LONGEST_KEY: usize = 80;

/// A secret that can be detected by its pattern.
struct Pattern {
    /// A quick test that spares most runs the compiling of `source`.
    may_match: fn(&str) -> bool,
    /// Its group `s` is the part to hide.
    source: &'static str,
}

impl Pattern {
    const fn new(may_match: fn(&str) -> bool, source: &'static str) -> Self {
        Self { may_match, source }
    }

    fn find(&self, text: &str) -> Vec<Range<usize>> {
        if !(self.may_match)(text) {
            return Vec::new();
        }
        pattern::built_in(self.source)
            .captures_iter(text.as_bytes())
            .filter_map(|hit| Some(hit.name("s")?.range()))
            .collect()
    }
}

/// What revision 1 of the output masked. Its golden files depend on this list as it stands.
static RELEASED: [Pattern; 8] = [
    Pattern::new(
        |text| text.contains("PRIVATE KEY"),
        r"(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY-----\s*(?<s>.*?)\s*(?:-----END|\z)",
    ),
    // The same header in base64: an encoded file, or a kubeconfig's `client-key-data`.
    Pattern::new(
        |text| text.contains("LS0tLS1CRUdJTiB"),
        r"(?<s>LS0tLS1CRUdJTiB(?:SU0EgUFJJVkFURSBL|FQyBQUklWQVRFIEt|QUklWQVRFIEt|PUEVOU1NIIFBS)[A-Za-z0-9+/=]*)",
    ),
    // A bootstrap token.
    Pattern::new(
        |text| {
            text.split('.')
                .skip(1)
                .any(|rest| rest.bytes().take_while(u8::is_ascii_alphanumeric).count() == 16)
        },
        r"(?:\b|\\n)(?<s>[a-z0-9]{6}\.[a-z0-9]{16})\b",
    ),
    Pattern::new(
        |text| text.contains("ertificate"),
        r#"(?i)certificate-?key["']?[:= ]\s*["']?(?<s>[0-9a-f]{64})"#,
    ),
    // A password hash, as crypt(3) writes it.
    Pattern::new(
        |text| text.contains('$'),
        r"(?<s>\$(?:1|2[abxy]|5|6|7|y|gy)\$[A-Za-z0-9./=,$]{16,})",
    ),
    Pattern::new(has_url_with_user, r#"://[^/\s:@"']+:(?<s>[^/\s@"'$][^/\s@"]*)@"#),
    Pattern::new(
        |text| text.contains("passw"),
        r#"(?m)(?:^[ -]*|[{,] *)(?:plain_text_passwd|password): +["']?(?<s>[^\s"'${][^\n"']*)"#,
    ),
    Pattern::new(|text| text.contains("token: "), r#"\btoken: +["']?(?<s>[A-Za-z0-9_-]{20,})"#),
];

static LATER: [Pattern; 3] = [
    Pattern::new(
        |text| text.contains("PGP PRIVATE KEY"),
        r"(?s)-----BEGIN PGP PRIVATE KEY BLOCK-----\s*(?<s>.*?)\s*(?:-----END|\z)",
    ),
    Pattern::new(|text| text.contains("AGE-SECRET-KEY-1"), r"AGE-SECRET-KEY-1(?<s>[A-Z0-9]+)"),
    // A URL's password without a user, or with a `/` or an `@` that should have been encoded.
    Pattern::new(has_url_with_user, r#"://[^/\s:@"'\[]*:(?<s>\d*[^\d/\s@"'$][^\s"]*)@"#),
];

fn has_url_with_user(text: &str) -> bool {
    text.split_whitespace().any(|word| word.split_once("://").is_some_and(|it| it.1.contains('@')))
}

/// Where `text` holds what revision 1 took for secrets.
pub(super) fn in_revision_1(text: &str) -> Vec<Range<usize>> {
    RELEASED.iter().flat_map(|pattern| pattern.find(text)).collect()
}

/// Where `text` holds what looks like a secret.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = in_revision_1(text);
    found.extend(LATER.iter().flat_map(|pattern| pattern.find(text)));
    let mut end = 0;
    for (at, _) in text.match_indices([':', '=']) {
        if let Some(value) = (at >= end).then(|| keyed_value(text, at)).flatten() {
            end = value.end;
            found.push(value);
        }
    }
    found
}

/// The value after the `:` or `=` at `separator`, if its key says that it is a secret.
fn keyed_value(text: &str, separator: usize) -> Option<Range<usize>> {
    let before = &text[text.ceil_char_boundary(separator.saturating_sub(LONGEST_KEY))..separator];
    let before = before.trim_end_matches([' ', '"', '\'']);
    let lead = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_-.".contains(c));
    let key = before[lead.len()..].to_ascii_lowercase().replace(['_', '-'], "");
    let has_end = |ends: &[&str]| ends.iter().any(|end| key.ends_with(end));
    if !has_end(&PASSWORD_KEYS) && !has_end(&TOKEN_KEYS) || key == "nopasswd" {
        return None;
    }

    let lead = lead.trim_end_matches([' ', '\t', '-', '"', '\'']);
    let (is_setting, is_in_braces) =
        (text[separator..].starts_with('='), lead.ends_with(['{', ',']));
    if !is_setting && !is_in_braces && !lead.is_empty() && !lead.ends_with('\n')
        || lead.ends_with(['`', '{']) && is_setting
    {
        return None;
    }
    let after = &text[separator + 1..];
    // In the shell, a blank after `=` ends the value. In an INI file it follows one before `=`.
    let may_have_blanks = !is_setting || text[..separator].ends_with(' ');
    let rest = if may_have_blanks { after.trim_start_matches([' ', '\t']) } else { after };
    let (start, value) = match rest.chars().next()? {
        quote @ ('"' | '\'') => (1, &rest[1..=quoted_length(&rest[1..], quote)?]),
        _ if !is_setting && rest.len() == after.len() => return None,
        _ => {
            let is_end = |c: char| match is_setting {
                true => c.is_whitespace() || ";&\"'".contains(c),
                false => c == '\n' || is_in_braces && ",}".contains(c),
            };
            (0, rest.split(is_end).next()?.split(" #").next()?.trim_end())
        }
    };
    let looks_random = !value.starts_with('/')
        && !value.contains([' ', ':'])
        && (value.len() >= 20 || value.len() >= 8 && value.contains(|c: char| c.is_ascii_digit()));
    let start = text.len() - rest.len() + start;
    (is_literal(value) && (has_end(&PASSWORD_KEYS) || looks_random))
        .then_some(start..start + value.len())
}

/// The length of what stands before the closing `quote` on the first line of `text`.
fn quoted_length(text: &str, quote: char) -> Option<usize> {
    let mut characters = text.char_indices().take_while(|(_, c)| *c != '\n').peekable();
    while let Some((at, c)) = characters.next() {
        if c == '\\' && quote == '"' {
            characters.next();
        } else if c == quote && characters.next_if(|(_, next)| *next == quote).is_none() {
            return Some(at);
        }
    }
    None
}

/// Whether `value` is the thing itself, and not a switch, a nested block or a reference.
fn is_literal(value: &str) -> bool {
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['(', '\'']) || name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    });
    let is_switch = ["", "true", "false", "yes", "no", "null", "~", "|", "|-", ">", ">-"]
        .contains(&value.to_ascii_lowercase().as_str());
    let has_placeholder = ["${", "{{", "@ucc.", "%s", MASK].iter().any(|it| value.contains(it));
    !is_variable && !is_switch && !has_placeholder && !value.starts_with(['{', '[', '`', '='])
}
