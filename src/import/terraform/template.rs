//! A Terraform template, and the texts that it gives when each value is a placeholder.

use std::collections::BTreeMap;
use std::ops::Range;

use super::expression::Usage;
use super::formula::Formula;

/// Directives are numbered in the order in which they open.
#[derive(Default)]
pub(super) struct Template {
    pub pieces: Vec<Piece>,
    pub values: Vec<Value>,
    pub directives: Vec<Directive>,
    /// By Terraform's name.
    pub variables: BTreeMap<String, Usage>,
    pub placeholders: Placeholders,
}

pub(super) enum Piece {
    /// At most one line, and its offset in the template.
    Text(String, usize),
    Value(usize),
    Directive(usize),
}

/// One `${ }`.
pub(super) struct Value {
    pub formula: Formula,
    pub form: Form,
    pub place: Range<usize>,
    /// It is all that stands between two quotes.
    pub is_quoted: bool,
    /// It is all that stands on its line.
    pub is_alone: bool,
    /// Its line starts with a blank, as those of a YAML block do.
    pub is_indented: bool,
    /// It follows a `#`, so YAML may drop it.
    pub may_be_comment: bool,
}

/// What the placeholder of a value looks like, so that YAML treats it as it would the value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Word,
    Number,
    /// In double quotes. The formula is the argument of `jsonencode`.
    Json,
    /// The same as the only item of a list.
    JsonList,
    /// Two lines, the second with this many blanks. The formula is the argument of `indent`.
    Indented(usize),
}

/// One `%{ if }` or `%{ for }`.
pub(super) struct Directive {
    /// The condition, or the collection.
    pub formula: Formula,
    pub repetition: Option<Repetition>,
    pub body: Vec<Piece>,
    pub otherwise: Vec<Piece>,
    /// The branches that it lies in, outermost first.
    pub path: Vec<Guard>,
    pub place: Range<usize>,
}

pub(super) struct Repetition {
    pub key: Option<String>,
    pub value: String,
    pub is_over_map: bool,
}

/// What something depends on: a directive, and its branch.
pub(super) type Guard = (usize, Branch);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Branch {
    /// The condition holds, or the collection is not empty.
    Then,
    Else,
    /// Once for each item.
    Each,
}

/// For each directive, how often its body is rendered. With 0, its `else` is.
pub(super) type Scenario = Vec<usize>;

/// How often something with `guard` appears in `scenario`.
pub(super) fn count((directive, branch): Guard, scenario: &Scenario) -> usize {
    match branch {
        Branch::Then => scenario[directive].min(1),
        Branch::Else => usize::from(scenario[directive] == 0),
        Branch::Each => scenario[directive],
    }
}

/// What a placeholder stands for. Its letter is the discriminant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Role {
    Value = b'v',
    /// A value in the second iteration of a loop, which must not clash with itself in the first.
    Repeated = b'r',
    /// The second line of an indented value.
    Continued = b'c',
    If = b'i',
    For = b'f',
    Else = b'e',
    End = b'd',
}

/// Makes and finds placeholders. Each is one plain word to YAML and the shell, and base64 of
/// something binary, so that it also comes through an encoded file as it is.
#[derive(Default)]
pub(super) struct Placeholders {
    prefix: String,
}

impl Placeholders {
    const DIGITS: usize = 4;

    /// Placeholders that do not occur in `text`.
    pub fn for_text(text: &str) -> Self {
        Self { prefix: format!("tf{}", &crate::base::codec::sha256(text.as_bytes())[..9]) }
    }

    pub fn word(&self, role: Role, index: usize) -> String {
        format!("{}{}{index:0digits$}", self.prefix, role as u8 as char, digits = Self::DIGITS)
    }

    pub fn number(index: usize) -> String {
        format!("19871{index:04}")
    }

    /// The placeholders in `text`, in order.
    pub fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (Range<usize>, Role, usize)> {
        use Role::{Continued, Else, End, For, If, Repeated, Value};
        text.match_indices(&self.prefix).filter_map(|(start, prefix)| {
            let end = start + prefix.len() + 1 + Self::DIGITS;
            let (letter, digits) = text.get(start + prefix.len()..end)?.split_at_checked(1)?;
            let mut roles = [Value, Repeated, Continued, If, For, Else, End].into_iter();
            let role = roles.find(|role| letter.as_bytes() == [*role as u8])?;
            Some((start..end, role, digits.parse().ok()?))
        })
    }

    /// `text` with `replacement` in the place of each placeholder.
    pub fn replaced(&self, text: &str, replacement: impl Fn(Role, usize) -> String) -> String {
        let (mut out, mut copied) = (String::new(), 0);
        for (range, role, index) in self.find(text) {
            out += &(text[copied..range.start].to_owned() + &replacement(role, index));
            copied = range.end;
        }
        out + &text[copied..]
    }

    /// `text` with the placeholders of each loop's second iteration spelt like those of the first.
    pub fn as_first_iteration(&self, text: &str) -> String {
        let start = |role: Role| format!("{}{}", self.prefix, role as u8 as char);
        text.replace(&start(Role::Repeated), &start(Role::Value))
    }

    /// What `text` is in `scenario`, unless a directive starts or ends outside it.
    pub fn expand(&self, text: &str, scenario: &Scenario) -> Option<String> {
        let (mut out, mut copied) = (String::new(), 0);
        let mut open: Vec<(usize, usize, Branch)> = Vec::new();
        for (range, role, index) in self.find(text) {
            if matches!(role, Role::Value | Role::Repeated | Role::Continued) {
                continue;
            }
            out += &text[copied..range.start];
            copied = range.end;
            if matches!(role, Role::Else | Role::End) {
                let (_, start, branch) = open.pop().filter(|it| it.0 == index)?;
                let body = out.split_off(start);
                out += &body.repeat(count((index, branch), scenario));
            }
            match role {
                Role::If => open.push((index, out.len(), Branch::Then)),
                Role::For => open.push((index, out.len(), Branch::Each)),
                Role::Else => open.push((index, out.len(), Branch::Else)),
                _ => {}
            }
        }
        open.is_empty().then(|| out + &text[copied..])
    }
}

/// The text of a template in one scenario.
#[derive(Default)]
pub(super) struct Rendering {
    pub text: String,
    /// For each piece: where it starts in `text`, its place in the template, and whether it is
    /// literal.
    places: Vec<(usize, Range<usize>, bool)>,
}

impl Rendering {
    fn push(&mut self, text: &str, place: Range<usize>, is_literal: bool) {
        self.places.push((self.text.len(), place, is_literal));
        self.text += text;
    }

    /// The place in the template of what starts at `range`, as far as the end of its piece.
    pub fn locate(&self, range: Range<usize>) -> Option<Range<usize>> {
        let index = self.places.partition_point(|it| it.0 <= range.start).checked_sub(1)?;
        let (start, place, is_literal) = self.places[index].clone();
        let inside = |offset: usize| place.end.min(place.start + offset - start);
        Some(if is_literal { inside(range.start)..inside(range.end) } else { place })
    }
}

impl Template {
    /// Whether it renders to nothing but whitespace, whichever branches are taken.
    pub fn is_blank(&self) -> bool {
        let branches = self.directives.iter().flat_map(|it| it.body.iter().chain(&it.otherwise));
        self.pieces.iter().chain(branches).all(|piece| match piece {
            Piece::Text(text, _) => text.trim().is_empty(),
            Piece::Value(_) => false,
            Piece::Directive(_) => true,
        })
    }

    /// The scenario in which `directive` is reached, with this `count`, and `others` elsewhere.
    pub fn scenario(&self, directive: usize, count: usize, others: usize) -> Scenario {
        let mut scenario = vec![others; self.directives.len()];
        for (outer, branch) in &self.directives[directive].path {
            scenario[*outer] = usize::from(*branch != Branch::Else);
        }
        scenario[directive] = count;
        scenario
    }

    /// A directive that `is_marked` gives all its branches once, between placeholders.
    pub fn render(&self, scenario: &Scenario, is_marked: &dyn Fn(usize) -> bool) -> Rendering {
        let mut out = Rendering::default();
        self.render_pieces(&self.pieces, scenario, is_marked, Role::Value, &mut out);
        for index in (0..self.directives.len()).rev().filter(|index| is_marked(*index)) {
            self.indent_marks(index, &mut out.text);
        }
        out
    }

    /// A placeholder at the start of a line would end a YAML block. Where each of a directive's is
    /// followed by the same blanks, they can all stand behind them. A directive that encloses whole
    /// lines is left as it is, since its lines are told apart without placeholders.
    fn indent_marks(&self, index: usize, text: &mut String) {
        let is_mark = |role| matches!(role, Role::If | Role::For | Role::Else | Role::End);
        let marks = self.placeholders.find(text).filter(|it| it.2 == index && is_mark(it.1));
        let marks: Vec<_> = marks.map(|it| it.0).collect();
        let at_start = marks.iter().filter(|it| text[..it.start].ends_with('\n')).count();
        let blanks =
            |mark: &Range<usize>| text[mark.end..].bytes().take_while(|it| *it == b' ').count();
        let width = marks.iter().map(blanks).min().unwrap_or(0);
        for mark in marks.iter().filter(|_| (1..marks.len()).contains(&at_start)) {
            let moved = " ".repeat(width) + &text[mark.clone()];
            text.replace_range(mark.start..mark.end + width, &moved);
        }
    }

    fn render_pieces(
        &self,
        pieces: &[Piece],
        scenario: &Scenario,
        is_marked: &dyn Fn(usize) -> bool,
        role: Role,
        out: &mut Rendering,
    ) {
        for piece in pieces {
            let (index, directive) = match *piece {
                Piece::Text(ref text, at) => {
                    out.push(text, at..at + text.len(), true);
                    continue;
                }
                Piece::Value(index) => {
                    out.push(
                        &self.placeholder(index, role),
                        self.values[index].place.clone(),
                        false,
                    );
                    continue;
                }
                Piece::Directive(index) => (index, &self.directives[index]),
            };
            if is_marked(index) {
                let start = if directive.repetition.is_some() { Role::For } else { Role::If };
                let otherwise =
                    Some((Role::Else, &directive.otherwise)).filter(|it| !it.1.is_empty());
                for (mark, branch) in [(start, &directive.body)].into_iter().chain(otherwise) {
                    out.push(&self.placeholders.word(mark, index), directive.place.clone(), false);
                    self.render_pieces(branch, scenario, &|_| true, role, out);
                }
                out.push(&self.placeholders.word(Role::End, index), directive.place.clone(), false);
            } else if scenario[index] == 0 {
                self.render_pieces(&directive.otherwise, scenario, is_marked, role, out);
            } else {
                for role in [role, Role::Repeated].into_iter().take(scenario[index]) {
                    self.render_pieces(&directive.body, scenario, is_marked, role, out);
                }
            }
        }
    }

    fn placeholder(&self, index: usize, role: Role) -> String {
        let word = self.placeholders.word(role, index);
        match self.values[index].form {
            Form::Word => word,
            Form::Number => Placeholders::number(index),
            Form::Json => format!("\"{word}\""),
            Form::JsonList => format!("[\"{word}\"]"),
            Form::Indented(width) => {
                format!("{word}\n{:width$}{}", "", self.placeholders.word(Role::Continued, index))
            }
        }
    }
}
