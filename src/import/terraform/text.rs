//! Writes one text of the spec: placeholders become `${{ }}` and `${% %}`, each with the filter that
//! gives the node what Terraform would have.

use std::collections::BTreeSet;
use std::ops::Range;

use super::formula::{Formula, LOOP_MARK, Level, loop_variable};
use super::template::{Branch, Form, Guard, Placeholders, Role, Template, Value};
use super::tree::{Element, Kind, runs};
use crate::base::limits;
use crate::base::source::Span;
pub(super) use crate::frontend::expand::quoting::Language;
use crate::import::write::escape;
use crate::syntax::jinja;
use crate::syntax::shell::{self, Quoting};
use crate::syntax::yaml::Node;

/// What cannot be written, what to do about it, and its place in the template.
pub(super) type Failure = (&'static str, &'static str, Range<usize>);

/// Each loop variable that can be seen, as [`loop_variable`] spells it, and its name there.
pub(super) type Scope = Vec<(String, String)>;

const AS_DATA: &str =
    "a value is text in a spec: give that key a variable of the type `list` or `map`";

pub(super) struct TextWriter<'a> {
    pub template: &'a Template,
    /// The values that appear in a command written as a list of arguments.
    pub in_argv: &'a BTreeSet<usize>,
    pub scope: Scope,
    /// The values that have been written so far.
    pub written: BTreeSet<usize>,
    /// The values that had a line to themselves, and that YAML has made part of something else.
    pub folded: BTreeSet<usize>,
}

/// What a loop iterates over, and the scope of its body, given the names for its key and value.
pub(super) fn loop_header(
    template: &Template,
    directive: usize,
    collection: &Formula,
    [key, value]: [&str; 2],
) -> (Formula, Scope) {
    let [key_mark, value_mark] = [true, false].map(|is_key| loop_variable(directive, is_key));
    let repetition = template.directives[directive].repetition.as_ref();
    if repetition.is_some_and(|it| it.key.is_some() && !it.is_over_map) {
        let over =
            Formula::new(format!("range({})", collection.filter("length").text), Level::Atom);
        let item = format!("{}[{value}]", collection.at(Level::Atom));
        return (over, vec![(key_mark, value.to_owned()), (value_mark, item)]);
    }
    (collection.clone(), vec![(key_mark, key.to_owned()), (value_mark, value.to_owned())])
}

impl TextWriter<'_> {
    fn bound(&self, formula: &Formula, place: &Range<usize>) -> Result<Formula, Failure> {
        let bind = |text: String, (mark, name): &(String, String)| text.replace(mark, name);
        let text = self.scope.iter().fold(formula.text.clone(), bind);
        if text.contains(LOOP_MARK) {
            let what = "the variable of an outer loop inside an inner one that repeats entries";
            let help = "flatten the two collections into one where `templatefile` is called";
            return Err((what, help, place.clone()));
        }
        // The item of an indexed loop is written as `collection[index]`, which can multiply the
        // text with each nested loop.
        if text.len() > formula.text.len() + limits::TAG_BYTES {
            let what = "a loop variable that stands for an expression of this length";
            let help = "work the collection out where `templatefile` is called";
            return Err((what, help, place.clone()));
        }
        Ok(Formula::new(text, formula.level))
    }

    pub fn collection(&self, directive: usize) -> Result<Formula, Failure> {
        let directive = &self.template.directives[directive];
        self.bound(&directive.formula, &directive.place)
    }

    pub fn condition(&self, (index, branch): Guard) -> Result<Formula, Failure> {
        let mut formula = self.collection(index)?;
        if self.template.directives[index].repetition.is_some() {
            formula = Formula::new(formula.filter("length").text + " > 0", Level::Comparison);
        }
        Ok(if branch == Branch::Else { formula.negated() } else { formula })
    }

    fn value(&mut self, index: usize) -> Result<Formula, Failure> {
        let value = &self.template.values[index];
        self.written.insert(index);
        self.bound(&value.formula, &value.place)
    }

    /// The text of `lines`, with placeholders around those that have guards.
    fn flattened(&self, lines: &[Element], depth: usize) -> String {
        let (mut out, mut previous) = (String::new(), None);
        for (guard, run) in runs(lines, depth) {
            let before = std::mem::replace(&mut previous, guard);
            let Some((index, branch)) = guard else {
                out.extend(run.iter().map(|line| line.text.as_str()));
                continue;
            };
            let word = |role| self.template.placeholders.word(role, index);
            match branch {
                Branch::Each => out += &word(Role::For),
                Branch::Then => out += &word(Role::If),
                Branch::Else if before == Some((index, Branch::Then)) => {
                    out.truncate(out.len() - word(Role::End).len());
                    out += &word(Role::Else);
                }
                Branch::Else => out += &(word(Role::If) + &word(Role::Else)),
            }
            out += &(self.flattened(run, depth + 1) + &word(Role::End));
        }
        out
    }

    /// `element` as one expression, unless a directive stands in it.
    pub fn formula(&mut self, element: &Element) -> Result<Option<Formula>, Failure> {
        let text = self.flattened(&element.children, 0);
        if element.kind == Kind::Plain && self.template.placeholders.find(&text).next().is_none() {
            return Ok(Some(Formula::new(text, Level::Atom)));
        }
        self.concatenation(&text)
    }

    fn concatenation(&mut self, text: &str) -> Result<Option<Formula>, Failure> {
        let (mut operands, mut copied, template) = (Vec::new(), 0, self.template);
        let literal = |text: &str| (!text.is_empty()).then(|| Formula::string(text));
        for (range, role, index) in template.placeholders.find(text) {
            if role != Role::Value {
                return Ok(None);
            }
            operands.extend(literal(&text[copied..range.start]));
            operands.push(self.value(index)?);
            copied = range.end;
        }
        operands.extend(literal(&text[copied..]));
        Ok(Formula::chain(operands, "~", Level::Concatenation).or(Some(Formula::string(""))))
    }

    /// The list that a loop makes of `item`, if that is its key, its value or one attribute of it.
    pub fn values_of_loop(
        &mut self,
        item: &Element,
        directive: usize,
    ) -> Result<Option<Formula>, Failure> {
        let repetition = self.template.directives[directive].repetition.as_ref();
        let is_over_map = repetition.is_some_and(|it| it.is_over_map);
        let collection = self.collection(directive)?;
        let depth = self.scope.len();
        self.scope.extend(
            [("\0key", true), ("\0", false)]
                .map(|(name, is_key)| (loop_variable(directive, is_key), name.to_owned())),
        );
        let text = self.formula(item)?.map(|it| it.text).unwrap_or_default();
        self.scope.truncate(depth);
        let values = match is_over_map {
            true => collection.filter("items | map('last') | list"),
            false => collection.clone(),
        };
        let is_path = |path: &&str| path.chars().all(|c| c.is_alphanumeric() || "._".contains(c));
        Ok(match text.strip_prefix("\0.").filter(is_path) {
            Some(path) => Some(values.filter(&format!("map(attribute='{path}') | list"))),
            None if text == "\0" => Some(values),
            None => (text == "\0key" && is_over_map).then(|| collection.filter("list")),
        })
    }

    /// `language` is the one that the key implies. Without one, it is detected from the text.
    pub fn scalar(
        &mut self,
        element: &Element,
        language: Option<Language>,
    ) -> Result<Node, Failure> {
        let (text, template) = (self.flattened(&element.children, 0), self.template);
        let words: Vec<_> = template.placeholders.find(&text).collect();
        if words.is_empty() && element.kind == Kind::Plain {
            return Ok(Node::plain(text, Span::NONE));
        }
        if let Some((_, Role::If, index)) = words.first()
            && template.placeholders.replaced(&text, |role, _| format!("<{}>", role as u8 as char))
                == "<i>true<e>false<d>"
        {
            let condition = self.condition((*index, Branch::Then))?.text;
            return Ok(Node::text(format!("${{{{ {condition} }}}}"), Span::NONE));
        }
        let language = language.unwrap_or_else(|| {
            Language::of(&template.placeholders.replaced(&text, |_, _| String::new()))
        });
        let scan = words.iter().any(|it| self.in_argv.contains(&it.2)).then(|| shell::scan(&text));
        let (mut out, mut copied, mut depths) = (String::new(), 0, Vec::new());
        let mut words = words.into_iter().peekable();
        while let Some((mut range, role, index)) = words.next() {
            // A word of a command that was a list is quoted as a whole.
            let commands =
                scan.iter().filter(|_| self.in_argv.contains(&index)).flat_map(|it| &it.commands);
            let word = commands.flat_map(|it| &it.words).find(|it| it.range.contains(&range.start));
            if let Some(word) = word.filter(|it| role == Role::Value && it.range.start >= copied)
                && let Some(formula) = self.concatenation(&word.value)?
            {
                let filter = if jinja::has_tag(&word.value) { "quote | raw" } else { "quote" };
                out += &escape(&text[copied..word.range.start]);
                out += &format!("${{{{ {} }}}}", formula.filter(filter).text);
                copied = word.range.end;
                while words.next_if(|it| it.0.start < copied).is_some() {}
                continue;
            }
            let tag = match role {
                Role::Value | Role::Repeated | Role::Continued => {
                    let value = &template.values[index];
                    let next = words.next_if(|it| it.1 == Role::Continued).map(|it| it.0);
                    let site = Site::of(&text, &mut range, next, value, &template.placeholders)?;
                    let alone = site.is_alone || matches!(value.form, Form::Indented(_));
                    self.folded.extend((value.is_alone && !alone).then_some(index));
                    let formula = site.filtered(self.value(index)?, value, language);
                    match scan.as_ref().filter(|_| self.in_argv.contains(&index)) {
                        Some(scan) if scan.quoting_at(range.start) == Quoting::None => {
                            format!("${{{{ {} }}}}", formula.filter("quote").text)
                        }
                        Some(_) => format!("'${{{{ {} }}}}'", formula.filter("quote").text),
                        // Terraform pastes a value in, so the author has meant it as syntax.
                        None if matches!(language, Language::Shell | Language::Unit) => {
                            format!("${{{{ {} }}}}", formula.filter("raw").text)
                        }
                        None => format!("${{{{ {} }}}}", formula.text),
                    }
                }
                Role::If => {
                    let is_else = |it: &(Range<usize>, Role, usize)| {
                        (it.0.start, it.1, it.2) == (range.end, Role::Else, index)
                    };
                    let skipped = words.next_if(is_else);
                    let branch = if skipped.is_some() { Branch::Else } else { Branch::Then };
                    range.end = skipped.map_or(range.end, |it| it.0.end);
                    depths.push((self.scope.len(), "endif"));
                    format!("${{% if {} %}}", self.condition((index, branch))?.at(Level::Or))
                }
                Role::For => {
                    depths.push((self.scope.len(), "endfor"));
                    self.open_loop(index)?
                }
                Role::Else => "${% else %}".to_owned(),
                Role::End => {
                    let (depth, word) = depths.pop().unwrap_or_default();
                    self.scope.truncate(depth);
                    format!("${{% {word} %}}")
                }
            };
            out += &(escape(&text[copied..range.start]) + &tag);
            copied = range.end;
        }
        Ok(Node::text(out + &escape(&text[copied..]), Span::NONE))
    }

    fn open_loop(&mut self, index: usize) -> Result<String, Failure> {
        let collection = self.collection(index)?;
        let Some(it) = &self.template.directives[index].repetition else {
            return Ok(String::new());
        };
        let key = it.key.as_deref().unwrap_or("_");
        let names = if it.is_over_map || it.key.is_none() { [key, &it.value] } else { [key, key] };
        let (over, scope) = loop_header(self.template, index, &collection, names);
        self.scope.extend(scope);
        Ok(match it.is_over_map {
            true => format!("${{% for {key}, {} in {} %}}", it.value, over.filter("items").text),
            false => format!("${{% for {} in {} %}}", names[1], over.at(Level::Or)),
        })
    }
}

/// Where in its text a value has ended up, once YAML has been read and perhaps written again.
struct Site<'a> {
    /// The text on its line before it, and after it.
    before: &'a str,
    after: &'a str,
    is_alone: bool,
    ends_text: bool,
    /// The blanks before the second line of an indented value.
    width: Option<usize>,
    /// The quotes of a value in JSON are still there, so YAML has not read it.
    has_quotes: bool,
    is_in_json: bool,
}

impl<'a> Site<'a> {
    /// Widens `range` to all that stands for the value.
    fn of(
        text: &'a str,
        range: &mut Range<usize>,
        continued: Option<Range<usize>>,
        value: &Value,
        placeholders: &Placeholders,
    ) -> Result<Self, Failure> {
        let mut width = None;
        if let Form::Indented(_) = value.form {
            let gap =
                continued.as_ref().and_then(|it| text[range.end..it.start].strip_prefix('\n'));
            let Some((gap, next)) = gap.filter(|gap| gap.trim().is_empty()).zip(continued) else {
                return Err(("a value that brings YAML of its own", AS_DATA, value.place.clone()));
            };
            (width, range.end) = (Some(gap.len()), next.end);
        }
        let is_in_json = text.starts_with("{\n  \"ignition\"");
        let has_quotes = matches!(value.form, Form::Json | Form::JsonList)
            && text[..range.start].ends_with('"')
            && text[range.end..].starts_with('"');
        if has_quotes {
            *range = range.start - 1..range.end + 1;
        }
        let before = text[..range.start].rsplit('\n').next().unwrap_or_default();
        let after = text[range.end..].split('\n').next().unwrap_or_default();
        let without_directives = |role, _| if role == Role::Value { "value" } else { "" }.into();
        let is_blank = |part| placeholders.replaced(part, without_directives).trim().is_empty();
        let is_alone = is_blank(before) && is_blank(after) && text.contains('\n');
        let ends_text = text[range.end..] == *"\n";
        Ok(Self { before, after, is_alone, ends_text, width, has_quotes, is_in_json })
    }

    fn filtered(&self, mut formula: Formula, value: &Value, language: Language) -> Formula {
        let is_in_part = language == Language::CloudConfig;
        let is_yaml_value = is_in_part
            && self.after.is_empty()
            && [": ", "- "].iter().any(|it| self.before.ends_with(it));
        if self.has_quotes && value.form == Form::JsonList {
            return formula.filter("map('tojson') | join(', ')");
        }
        if self.has_quotes || is_yaml_value && value.form == Form::Json {
            return formula.filter("tojson");
        }
        if is_yaml_value && value.is_quoted {
            return formula.filter("string | tojson");
        }
        if self.is_in_json && value.form != Form::Number {
            return formula.filter("escapejson");
        }
        // YAML leaves one line break at the end of a block, however many the value brings.
        let is_lines = self.width.is_some() || value.is_alone && self.is_alone;
        if is_lines && self.ends_text && value.is_indented {
            formula = formula.filter("chomp");
        }
        match self.width.or((is_lines && is_in_part).then_some(self.before.len())) {
            Some(width) if is_in_part => formula.indented(width).filter("raw"),
            width => formula.indented(width.unwrap_or(0)),
        }
    }
}
