//! Finds secrets in text, so that nothing which ucc shows gives one away.

mod encoded;
mod patterns;

use std::collections::BTreeMap;
use std::ops::{Bound, Range};

use self::encoded::Undecodable;
use crate::base::codec;
use crate::base::source::Span;

/// What a secret is shown as.
pub(crate) const MASK: &str = "<secret>";

/// A shorter value would match all over unrelated text, so it is masked only as a whole word.
const SHORTEST_INSIDE_WORDS: usize = 4;

/// A shorter value is not masked in lower case, where it may well be an ordinary word.
const SHORTEST_IN_ANY_CASE: usize = 12;
/// Overlapping secrets are looked for inside a match of up to this length, but not a longer one.
const LONGEST_OVERLAPPING: usize = 64;
/// How many layers of base64 are searched.
const BASE64_LAYERS: usize = 2;

const SECRET_WORDS: [&str; 7] =
    ["credentials", "token", "password", "passwd", "secret", "apikey", "passphrase"];
const SECRET_PAIRS: [&str; 3] = ["api_key", "private_key", "certificate_key"];
/// A variable whose name ends like this says where a secret is, and is not secret itself.
const HARMLESS_SUFFIXES: [&str; 9] =
    ["file", "path", "dir", "url", "name", "id", "ttl", "arn", "prefix"];

/// What is known of a value that is masked.
#[derive(Clone, Copy, Debug)]
struct Known {
    /// Where it was declared or computed.
    source: Span,
    /// Revision 1 of the output masked it too, so its golden files do not hold it.
    is_in_revision_1: bool,
    /// It is masked, but user-data may hold it.
    is_harmless: bool,
}

/// The secrets of one run: those that are declared or computed, and those that look like one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Secrets {
    known: BTreeMap<String, Known>,
    shown: bool,
    is_revision_1: bool,
}

impl Secrets {
    /// Turns masking off, for `--show-secrets`.
    pub fn show(&mut self) {
        self.shown = true;
    }

    pub fn are_shown(&self) -> bool {
        self.shown
    }

    /// Declares `value` secret. Each line counts alone, since YAML indents them.
    pub fn add(&mut self, value: &str) {
        self.add_from(value, Span::NONE);
    }

    /// Like [`Self::add`], for a value that is declared at `source`.
    pub fn add_from(&mut self, value: &str, source: Span) {
        self.add_lines(value, Known { source, is_in_revision_1: true, is_harmless: false });
    }

    /// Adds a value that was computed from the secret at `source`. Where it appears whole, it is
    /// masked as one secret, however many lines it has.
    pub fn add_computed(&mut self, value: &str, source: Span) {
        let known = Known { source, is_in_revision_1: false, is_harmless: false };
        self.add_lines(value, known);
        if !value.trim().is_empty() {
            self.insert(value.to_owned(), known);
        }
    }

    /// Adds a binary secret by its hash, which views show in place of the content.
    pub fn add_binary(&mut self, bytes: &[u8], source: Span) {
        self.add_computed(&codec::sha256(bytes), source);
    }

    /// Masks a certificate or its hash, so that a golden file survives a new one.
    pub fn add_public(&mut self, value: &str) {
        self.add_lines(
            value,
            Known { source: Span::NONE, is_in_revision_1: true, is_harmless: true },
        );
    }

    /// Masks a value that may be a secret, and that this build does not use.
    pub fn add_unused(&mut self, value: &str) {
        self.add_lines(
            value,
            Known { source: Span::NONE, is_in_revision_1: false, is_harmless: true },
        );
    }

    fn add_lines(&mut self, value: &str, known: Known) {
        let lines = value.lines().map(str::trim);
        for line in lines.filter(|line| !line.is_empty() && !line.starts_with("-----")) {
            // The shell and YAML each have their own way to write a quote inside quotes.
            for quote in ["'", r"'\''", "''"] {
                self.insert(line.replace('\'', quote), known);
            }
            // ucc also writes a value into double quotes, into a unit, and as a host name.
            let in_json = serde_json::Value::from(line).to_string();
            let in_json = in_json[1..in_json.len() - 1].to_owned();
            let in_lower_case =
                Some(line.to_lowercase()).filter(|it| it.len() >= SHORTEST_IN_ANY_CASE);
            for spelling in [in_json, line.replace('%', "%%")].into_iter().chain(in_lower_case) {
                self.insert(spelling, Known { is_in_revision_1: false, ..known });
            }
        }
    }

    fn insert(&mut self, value: String, new: Known) {
        let known = self.known.entry(value).or_insert(new);
        known.source = known.source.or(new.source);
        known.is_in_revision_1 |= new.is_in_revision_1;
        known.is_harmless &= new.is_harmless;
    }

    /// Only the secrets that revision 1 of the output masked.
    pub fn in_revision_1(&self) -> Self {
        let mut secrets = Self { is_revision_1: true, ..self.clone() };
        secrets.known.retain(|_, known| known.is_in_revision_1);
        secrets
    }

    /// A copy that finds secrets only by their patterns.
    pub fn without_declared(&self) -> Self {
        Self { known: BTreeMap::new(), ..*self }
    }

    /// The secrets that must stay out of user-data, even under `--show-secrets`.
    pub fn harmful(&self) -> Self {
        let mut secrets = Self { shown: false, ..self.clone() };
        secrets.known.retain(|_, known| !known.is_harmless);
        secrets
    }

    pub fn has_declared(&self) -> bool {
        !self.known.is_empty()
    }

    /// Whether a line of `text` is a secret that revision 1 of the output knew.
    pub fn has_line_of_revision_1(&self, text: &str) -> bool {
        text.lines().any(|line| self.known.get(line.trim()).is_some_and(|it| it.is_in_revision_1))
    }

    /// Where the first declared secret in `text` comes from, if it holds one.
    pub fn source_in(&self, text: &str) -> Option<Span> {
        self.declared_in(text).find(|(_, known)| !known.is_harmless).map(|(_, it)| it.source)
    }

    /// Where the binary secret `bytes` comes from, if it is one.
    pub fn source_of_binary(&self, bytes: &[u8]) -> Option<Span> {
        self.has_declared().then(|| self.source_in(&codec::sha256(bytes)))?
    }

    /// Whether `text` is part of a declared secret.
    pub fn is_part_of_secret(&self, text: &str) -> bool {
        !self.shown && self.known.keys().any(|secret| secret.contains(text))
    }

    /// The longest declared secret that starts at each place in `text`.
    fn declared_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (Range<usize>, Known)> {
        let mut next = 0;
        let starts = text.char_indices().take_while(|_| self.has_declared());
        starts.filter_map(move |(at, _)| {
            let (secret, known) = (at >= next).then(|| self.longest_at(&text[at..]))??;
            let hit = at..at + secret.len();
            if secret.len() > LONGEST_OVERLAPPING {
                next = hit.end;
            }
            (secret.len() >= SHORTEST_INSIDE_WORDS || is_whole_word(text, &hit))
                .then_some((hit, *known))
        })
    }

    /// The longest declared secret that `text` starts with.
    fn longest_at(&self, mut text: &str) -> Option<(&String, &Known)> {
        loop {
            let up_to_text = (Bound::Unbounded, Bound::Included(text));
            let (secret, known) = self.known.range::<str, _>(up_to_text).next_back()?;
            let shared = secret.bytes().zip(text.bytes()).take_while(|(a, b)| a == b).count();
            if shared == secret.len() {
                return Some((secret, known));
            }
            // A secret that is a prefix of `text` sorts before this one, so it is within the
            // prefix that the two share.
            text = Some(&text[..text.floor_char_boundary(shared)]).filter(|it| !it.is_empty())?;
        }
    }

    /// Where `text` holds secrets: sorted, and without overlaps.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        if self.shown {
            return Vec::new();
        }
        self.find_in_layers(text, BASE64_LAYERS, Undecodable::RetryWithoutLastLine)
    }

    /// The same for what goes into user-data, which `--show-secrets` must not change. To find more
    /// here changes the built bytes, and so takes a new revision of the output.
    pub fn find_even_if_shown(&self, text: &str) -> Vec<Range<usize>> {
        self.find_in_layers(text, BASE64_LAYERS, Undecodable::Skip)
    }

    /// Searches `text`, and up to `layers` layers of base64 inside it.
    fn find_in_layers(
        &self,
        text: &str,
        layers: usize,
        undecodable: Undecodable,
    ) -> Vec<Range<usize>> {
        let by_pattern = if self.is_revision_1 { patterns::in_revision_1 } else { patterns::find };
        let mut found = by_pattern(text);
        found.extend(self.declared_in(text).map(|(range, _)| range));
        if !self.is_revision_1 && layers > 0 {
            let has_secret =
                |plain: &str| !self.find_in_layers(plain, layers - 1, undecodable).is_empty();
            let runs = encoded::texts(text, undecodable).into_iter();
            found.extend(runs.filter(|(_, plain)| has_secret(plain)).map(|(range, _)| range));
        }
        found.sort_by_key(|range| range.start);
        let mut joined: Vec<Range<usize>> = Vec::new();
        for range in found.into_iter().filter(|range| !range.is_empty()) {
            match joined.last_mut() {
                Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
                _ => joined.push(range),
            }
        }
        joined
    }

    /// `text` with [`MASK`] for each secret.
    pub fn mask(&self, text: &str) -> String {
        self.replace(text, |_| MASK.to_owned())
    }

    /// `text` with stars over each secret, so that every offset and line stays where it was.
    pub fn redact(&self, text: &str) -> String {
        self.replace(text, stars)
    }

    /// Like [`Self::redact`], but hides all of a YAML or JSON text except each line's key.
    pub fn redact_values(&self, text: &str) -> String {
        let is_key = |key: &str| {
            key.chars().all(|c| c.is_alphanumeric() || "_-\"{".contains(c) || c.is_whitespace())
        };
        let line = |line: &str| match line.split_once(':').filter(|(key, _)| is_key(key)) {
            Some((key, value)) => format!("{key}:{}", stars(value)),
            None => stars(line),
        };
        if self.shown { text.to_owned() } else { text.split_inclusive('\n').map(line).collect() }
    }

    /// `text` with each secret replaced by what `replacement` makes of it.
    pub fn replace(&self, text: &str, replacement: impl Fn(&str) -> String) -> String {
        let (mut result, mut copied) = (String::with_capacity(text.len()), 0);
        for range in self.find(text) {
            result += &text[copied..range.start];
            copied = range.end;
            result += &replacement(&text[range]);
        }
        result + &text[copied..]
    }
}

/// Whether a variable or a program of this name most likely gives a secret.
pub(crate) fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    let is_secret = words.iter().any(|word| SECRET_WORDS.contains(word))
        || SECRET_PAIRS.iter().any(|pair| name.contains(pair));
    is_secret
        && name != "/etc/passwd"
        && !words.last().is_some_and(|it| HARMLESS_SUFFIXES.contains(it))
}

/// One `*` for each byte of `secret`. Whitespace is kept.
pub(crate) fn stars(secret: &str) -> String {
    secret
        .bytes()
        .map(|byte| if byte.is_ascii_whitespace() { char::from(byte) } else { '*' })
        .collect()
}

fn is_whole_word(text: &str, range: &Range<usize>) -> bool {
    !text[..range.start].ends_with(char::is_alphanumeric)
        && !text[range.end..].starts_with(char::is_alphanumeric)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_found_by_their_pattern() {
        let cases = [
            ("token: abcdef.0123456789abcdef\n", "token: <secret>\n"),
            ("x:$6$salt$abcdefghijklmnopqrstu:1", "x:<secret>:1"),
            ("http://me:pw@proxy:3128", "http://me:<secret>@proxy:3128"),
            (
                "-----BEGIN EC PRIVATE KEY-----\nAA\nBB\n-----END EC PRIVATE KEY-----",
                "-----BEGIN EC PRIVATE KEY-----\n<secret>\n-----END EC PRIVATE KEY-----",
            ),
            ("echo $1 $5", "echo $1 $5"),
            ("password: $not-real\n", "password: <secret>\n"),
            ("- api_key: not'real # x\n", "- api_key: <secret> # x\n"),
            (r#"{"auth": "bm90OnJlYWw=", "a": 1}"#, r#"{"auth": "<secret>", "a": 1}"#),
            (
                "DB_PASSWORD='it''s' run --token=a1b2c3d4",
                "DB_PASSWORD='<secret>' run --token=<secret>",
            ),
            ("redis://:pw@cache/0", "redis://:<secret>@cache/0"),
            ("http://u:not/real@proxy", "http://u:<secret>@proxy"),
            (
                "-----BEGIN PGP PRIVATE KEY BLOCK-----\n\nAA\n-----END",
                "-----BEGIN PGP PRIVATE KEY BLOCK-----\n\n<secret>\n-----END",
            ),
        ];
        for (text, masked) in cases {
            assert_eq!(Secrets::default().mask(text), masked);
        }
    }

    #[test]
    fn a_reference_to_a_secret_is_not_masked() {
        let texts = [
            "password: ${{ password }}\nlock_passwd: false\npasswd:\n  users: []",
            "PASSWORD=$(cat file) TOKEN=$TOKEN password= other",
            "secret: registry\nauth: /etc/auth-1.json\ntoken: {store: x}",
            "ops ALL=(ALL) NOPASSWD: ALL\necho wrong password: try again",
            "http://host:8080/a@b http://[::1]:80/a@b",
        ];
        for text in texts {
            assert_eq!(Secrets::default().mask(text), text);
        }
    }

    #[test]
    fn a_key_is_found_in_wrapped_base64_at_any_offset() {
        for lead in ["", "#", "##"] {
            let key = format!("{lead}-----BEGIN PRIVATE KEY-----\n{}\n", "A".repeat(100));
            let encoded = codec::base64(key.as_bytes());
            let text = format!(
                "a: |\n  {}\n  {}\n  {}\nb: c\n",
                &encoded[..64],
                &encoded[64..128],
                &encoded[128..]
            );
            assert_eq!(Secrets::default().mask(&text), "a: |\n  <secret>\nb: c\n");
        }
    }

    #[test]
    fn base64_without_padding_is_found_before_a_line_of_one_word() {
        let encoded = codec::base64(b"password: this-one-is-not-real-at-all-123\n");
        assert!(!encoded.ends_with('='));
        for word in ["EOF", "END", "done", "fi"] {
            let masked =
                Secrets::default().mask(&format!("base64 -d <<{word}\n{encoded}\n{word}\n"));
            assert_eq!(masked, format!("base64 -d <<{word}\n<secret>\n{word}\n"));
        }
    }

    #[test]
    fn secrets_that_start_alike_or_overlap_are_all_found() {
        let mut secrets = Secrets::default();
        ["abcd", "abcdeé", "abcdeñx", "cdxy"].into_iter().for_each(|it| secrets.add(it));
        assert_eq!(secrets.mask("abcdeñ abcdeé abcdxy"), "<secret>eñ <secret> <secret>");
    }

    #[test]
    fn redaction_keeps_offsets() {
        let mut secrets = Secrets::default();
        secrets.add("pässword");
        assert_eq!(secrets.redact("a pässword b"), "a ********* b");
    }
}
