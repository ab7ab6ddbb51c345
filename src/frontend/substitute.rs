//! clusterctl's `${NAME}` forms, which are replaced in the raw text before it is parsed.
//!
//! Templates are written against clusterctl, so its oddities hold here too: `$NAME` stays, `$$` is
//! one `$`, and `${NAME:+text}` and `${NAME:?text}` are defaults.

use std::collections::BTreeSet;
use std::ops::Range;

use super::pattern;
use crate::base::limits;
use crate::base::source::Edit;

/// Bytes that one substitution may read from values, compare and write.
pub(crate) const WORK_BYTES: usize = limits::TOTAL_INPUT_BYTES;

/// A text after substitution.
#[derive(Debug, Default)]
pub(crate) struct Substituted {
    pub text: String,
    pub edits: Vec<Edit>,
    /// Names without a value at which clusterctl stops, each with its first place.
    pub missing: Vec<(String, Range<usize>)>,
    /// Other names without a value or a default, which clusterctl silently reads as empty.
    pub blank: Vec<(String, Range<usize>)>,
    /// Every name that the text uses.
    pub names: BTreeSet<String>,
}

/// Why a text cannot be substituted, and where.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Refusal {
    pub reason: Reason,
    pub range: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    Syntax,
    /// Past [`limits::NESTING`].
    TooDeep,
    /// Past [`WORK_BYTES`].
    TooLarge,
}

/// Replaces every form in `text` by what `lookup` gives for its name.
pub(crate) fn substitute<'a>(
    text: &'a str,
    lookup: &'a dyn Fn(&str) -> Option<&'a str>,
) -> Result<Substituted, Refusal> {
    let mut reader = Reader {
        text,
        at: 0,
        lookup,
        work: 0,
        seen: BTreeSet::new(),
        reported: BTreeSet::new(),
        result: Substituted::default(),
    };
    let mut out = String::with_capacity(text.len());
    while let Some(offset) = reader.rest().find('$') {
        out += &reader.rest()[..offset];
        reader.at += offset;
        let start = reader.at;
        let value = if reader.eat("$$") {
            "$".to_owned()
        } else if reader.rest().starts_with("${") {
            reader.form(0, true).map_err(|reason| {
                let line = text[start..].lines().next().unwrap_or_default();
                let length = line.find('}').map_or(line.len(), |brace| brace + 1);
                Refusal { reason, range: start..start + length }
            })?
        } else {
            reader.at += 1;
            out.push('$');
            continue;
        };
        let new = out.len()..out.len() + value.len();
        reader.result.edits.push(Edit { old: start..reader.at, new });
        out += &value;
    }
    out += reader.rest();
    Ok(Substituted { text: out, ..reader.result })
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    lookup: &'a dyn Fn(&str) -> Option<&'a str>,
    work: usize,
    /// Names seen outside any other form. The first such use decides whether a name is required.
    seen: BTreeSet<&'a str>,
    reported: BTreeSet<&'a str>,
    result: Substituted,
}

/// Longer operators come before those that they start with.
const OPERATORS: [&str; 18] = [
    ":=", ":-", ":+", ":?", "=", ":", "^^", "^", ",,", ",", "##", "#", "%%", "%", "//", "/#", "/%",
    "/",
];

fn is_default(operator: &str) -> bool {
    OPERATORS[..5].contains(&operator)
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        self.at += if found { token.len() } else { 0 };
        found
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !keep(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn charge(&mut self, bytes: usize) -> Result<(), Reason> {
        self.work = self.work.saturating_add(bytes);
        if self.work > WORK_BYTES { Err(Reason::TooLarge) } else { Ok(()) }
    }

    /// Reads the `${...}` that comes next. `is_used` is false inside a default that is not needed.
    fn form(&mut self, depth: usize, is_used: bool) -> Result<String, Reason> {
        if depth >= limits::NESTING {
            return Err(Reason::TooDeep);
        }
        let start = self.at;
        self.eat("${");
        let wants_length = self.eat("#");
        let before = self.take_while(char::is_whitespace);
        let name = self.take_while(|c| c.is_alphanumeric() || c == '_');
        let after = self.take_while(char::is_whitespace);
        let found = (self.lookup)(name);
        let value = found.unwrap_or_default();
        self.charge(value.len())?;

        let is_bare = wants_length || !before.is_empty() || !after.is_empty();
        let operator = OPERATORS.into_iter().find(|it| !is_bare && self.eat(it)).unwrap_or("");
        let arguments_start = self.at;
        let is_used_inside = is_used && (value.is_empty() || !is_default(operator));
        let result = match wants_length {
            true => value.len().to_string(),
            false => self.apply(operator, value, depth, is_used_inside)?,
        };
        let has_arguments = self.at > arguments_start;
        if name.is_empty() || !self.eat("}") {
            return Err(Reason::Syntax);
        }
        self.charge(result.len())?;

        self.result.names.insert(name.to_owned());
        let is_first = depth == 0 && self.seen.insert(name);
        let place = (name.to_owned(), start..self.at);
        if found.is_none() && is_first && !has_arguments {
            self.reported.insert(name);
            self.result.missing.push(place);
        } else if found.is_none() && is_used && !is_default(operator) && self.reported.insert(name)
        {
            self.result.blank.push(place);
        }
        Ok(result)
    }

    /// Reads the arguments of `operator`, and gives what it makes of `value`.
    fn apply(
        &mut self,
        operator: &str,
        value: &str,
        depth: usize,
        is_used: bool,
    ) -> Result<String, Reason> {
        let first_end = value.chars().next().map_or(0, char::len_utf8);
        let (first, others) = value.split_at(first_end);
        Ok(match operator {
            "" => value.to_owned(),
            "^^" => value.to_uppercase(),
            ",," => value.to_lowercase(),
            "^" => first.to_uppercase() + others,
            "," => first.to_lowercase() + others,
            ":" => {
                let offset = self.argument(&[':', '}'], false, depth, is_used)?;
                let length = self.eat(":").then(|| self.argument(&['}'], false, depth, is_used));
                substring(value, &offset, length.transpose()?.as_deref()).to_owned()
            }
            "#" | "##" | "%" | "%%" => {
                let glob = self.argument(&['}'], false, depth, is_used)?;
                self.charge(value.len().saturating_mul(glob.len()))?;
                pattern::trim(value, &glob, operator.starts_with('%'), operator.len() == 2).into()
            }
            "/" | "//" | "/#" | "/%" => {
                let old = self.argument(&['/'], true, depth, is_used)?;
                if old.is_empty() || self.take_while(|c| c == '/').is_empty() {
                    return Err(Reason::Syntax);
                }
                let new = self.argument(&['}'], true, depth, is_used)?;
                self.charge(value.matches(&old).count().saturating_mul(new.len()))?;
                replace(operator, value, &old, &new)
            }
            _ => {
                let default = self.argument(&['}'], false, depth, is_used)?;
                if value.is_empty() { default } else { value.to_owned() }
            }
        })
    }

    /// Reads text and nested forms up to one of `ends`.
    fn argument(
        &mut self,
        ends: &[char],
        has_escapes: bool,
        depth: usize,
        is_used: bool,
    ) -> Result<String, Reason> {
        let mut argument = String::new();
        loop {
            let rest = self.rest();
            let next = rest.chars().next().ok_or(Reason::Syntax)?;
            if ends.contains(&next) {
                return Ok(argument);
            } else if has_escapes && ["$$", r"\/", r"\\"].iter().any(|pair| self.eat(pair)) {
                argument += &rest[1..2];
            } else if rest.starts_with("${") {
                argument += &self.form(depth + 1, is_used)?;
            } else {
                argument.push(next);
                self.at += next.len_utf8();
            }
        }
    }
}

/// Offsets count bytes, and an offset or length that is not a number leaves the value whole.
fn substring<'v>(value: &'v str, offset: &str, length: Option<&str>) -> &'v str {
    let length = length.map_or(Ok(usize::MAX), str::parse);
    let (Ok(offset), Ok(length)) = (offset.parse::<isize>(), length) else { return value };
    let start = usize::try_from(offset).unwrap_or(value.len().saturating_add_signed(offset));
    let rest = &value[value.floor_char_boundary(start)..];
    &rest[..rest.floor_char_boundary(length)]
}

/// What is replaced is plain text, not a pattern.
fn replace(operator: &str, value: &str, old: &str, new: &str) -> String {
    let at_an_end = match operator {
        "/" => return value.replacen(old, new, 1),
        "//" => return value.replace(old, new),
        "/#" => value.strip_prefix(old).map(|rest| format!("{new}{rest}")),
        _ => value.strip_suffix(old).map(|rest| format!("{rest}{new}")),
    };
    at_an_end.filter(|_| !new.is_empty()).unwrap_or_else(|| value.to_owned())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn run(text: &str) -> Result<Substituted, Refusal> {
        substitute(text, &|name| match name {
            "V" => Some("v1.34.3+a+b"),
            "N" => Some("éa/B"),
            "E" => Some(""),
            _ => None,
        })
    }

    fn names(places: &[(String, Range<usize>)]) -> Vec<&str> {
        places.iter().map(|(name, _)| name.as_str()).collect()
    }

    #[test]
    fn every_form_gives_what_clusterctl_gives() {
        let cases = [
            (
                "${V} ${ V } $V $(id) $ $$ $${V} $$${E}",
                "v1.34.3+a+b v1.34.3+a+b $V $(id) $ $ ${V} $",
            ),
            (r#"${U:=d} ${U=d} ${E:-""} ${U:+d} ${U:?d} ${N:+d}"#, r#"d d "" d d éa/B"#),
            ("${U:=${U2:-${N}}-x}", "éa/B-x"),
            ("${N^^} ${N^} ${N,,} ${#N}", "ÉA/B Éa/B éa/b 5"),
            ("${V:1} ${V:1:4} ${V:99} ${V:x}", "1.34.3+a+b 1.34  v1.34.3+a+b"),
            ("${V#v} ${V##*+} ${V%.*} ${V%%.*} ${V#[a-z]?}", "1.34.3+a+b b v1.34 v1 .34.3+a+b"),
            ("${V/+/_} ${V//+/_} ${V//+/}", "v1.34.3_a+b v1.34.3_a_b v1.34.3ab"),
            (r"${V/#v/w} ${V/%b/c} ${N/\//-}", "w1.34.3+a+b v1.34.3+a+c éa-B"),
        ];
        for (text, expected) in cases {
            assert_eq!(run(text).unwrap().text, expected, "{text}");
        }
    }

    #[test]
    fn the_first_use_decides_whether_a_name_is_required() {
        let result = run("${A} ${B:-} ${A} ${C:=x} ${C} ${D%.*} ${V:=${F}} ${G:=${H}}").unwrap();
        assert_eq!(names(&result.missing), ["A", "B"]);
        assert_eq!(names(&result.blank), ["C", "D", "H"]);
    }

    #[test]
    fn shell_forms_that_clusterctl_lacks_are_refused_with_their_place() {
        for form in ["${A-d}", "${A[0]}", "${}", "${{ x }", "${A", "${A/x}", "${ A:=d}"] {
            let refusal = run(&format!("a {form}\nb")).unwrap_err();
            assert_eq!(refusal, Refusal { reason: Reason::Syntax, range: 2..2 + form.len() });
        }
    }

    #[test]
    fn bombs_are_refused() {
        assert_eq!(run(&"${A:=".repeat(9999)).unwrap_err().reason, Reason::TooDeep);
        let doubling = format!("{}x{}", "${V//+/".repeat(40), "}".repeat(40));
        assert_eq!(run(&doubling).unwrap_err().reason, Reason::TooLarge);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::with_cases(3000)
        })]

        #[test]
        fn the_edits_lead_from_the_text_to_the_result(
            text in r"(\$\{[VNEU]|\}|\}|[$:=#%/^,*?\[\]\\é1 -]){0,10}",
        ) {
            if let Ok(result) = run(&text) {
                let mut rebuilt = text.clone();
                for edit in result.edits.iter().rev() {
                    rebuilt.replace_range(edit.old.clone(), &result.text[edit.new.clone()]);
                }
                prop_assert_eq!(rebuilt, result.text);
            }
        }
    }
}
