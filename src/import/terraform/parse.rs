//! Reads a Terraform template into pieces, with its `~` applied and its expressions translated.

use std::ops::Range;

use hcl_edit::Span as _;
use hcl_edit::expr::{Conditional, Expression};
use hcl_edit::template::{self as hcl, Element, ForDirective, IfDirective};

use super::expression::{Refusal, Translator, identifier, indent_width, place};
use super::formula::{Formula, Level, loop_variable};
use super::template::{
    Branch, Directive, Form, Guard, Piece, Placeholders, Repetition, Template, Value,
};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, grouped};
use crate::base::source::{FileId, Span};
use crate::frontend::other_kinds::terraform_directive;
use crate::model::spec::VariableType as Type;

/// The template is imported several times for each directive.
const DIRECTIVES: usize = 200;
/// A placeholder has four digits.
const VALUES: usize = 10_000;

// The keys of cloud-config and Butane whose values are not text.
const FLAG_KEYS: &str = "append defer enabled hard lock_passwd mask no_create_home overwrite resize \
    should_exist system wipe_filesystem wipe_partition_entry wipe_table with_mount_unit";
const NUMBER_KEYS: &str = "gid id number size_mib spares start_mib uid";
const LIST_KEYS: &str = "bootcmd groups mounts packages runcmd servers should_exist \
    ssh_authorized_keys users write_files";
/// With such a name, the first variable of a loop is taken for an index and not for a key.
const INDEX_NAMES: &str = "i j n idx index";

fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|it| it == word)
}

pub(super) fn parse(file: FileId, cx: &mut Context) -> Option<Template> {
    let text = cx.sources[file].text.clone();
    let span = |range: Range<usize>| {
        Span::new(file, text.floor_char_boundary(range.start)..text.ceil_char_boundary(range.end))
    };
    let parsed = match hcl_edit::parser::parse_template(&text) {
        Ok(parsed) => parsed,
        Err(error) => {
            let (at, message) = (error.location().offset(), error.message());
            let message = format!("this is no valid Terraform template: {message}");
            return cx.fail(Diagnostic::error(Code::TEMPLATE_ERROR, span(at..at + 1), message).help(
                "Terraform needs `$${` and `%%{` for text; `--template none` reads the file as it is",
            ));
        }
    };
    // A later use of a variable may tell how an earlier one is translated, so there are two passes.
    let has_loops = terraform_directive(&text, "for").is_some();
    let mut translator = Translator { has_loops, ..Translator::default() };
    Reader::new(&text, &mut translator).pieces(parsed.iter(), [false; 2], true);
    let mut reader = Reader::new(&text, &mut translator);
    let pieces = reader.pieces(parsed.iter(), [false; 2], true);
    let Reader { values, directives, refusals, .. } = reader;

    for (what, at) in &refusals {
        let message = format!("ucc cannot translate {what}");
        let help = "work it out where `templatefile` is called, and pass the result as a variable";
        cx.report(Diagnostic::error(Code::NOT_IMPORTABLE, span(at.clone()), message).help(help));
    }
    for at in &translator.yaml_calls {
        let message = "`toyaml` writes the same data as `yamlencode`, but not the same bytes";
        let warning = Diagnostic::warning(Code::NOT_CARRIED_OVER, span(at.clone()), message);
        cx.report(warning.help("this matters only if something compares the text"));
    }
    let excess = values.get(VALUES).map(|it| &it.place);
    if let Some(at) = excess.or(directives.get(DIRECTIVES).map(|it| &it.place)) {
        let limit = format!("{} values or {DIRECTIVES} directives", grouped(VALUES));
        let message = format!("the template is over the limit of {limit}");
        let error = Diagnostic::error(Code::LIMIT_EXCEEDED, span(at.clone()), message);
        return cx.fail(error.help("split it, and let one spec include the imported pieces"));
    }
    let (variables, placeholders) = (translator.variables, Placeholders::for_text(&text));
    refusals.is_empty().then_some(Template { pieces, values, directives, variables, placeholders })
}

struct Reader<'a> {
    text: &'a str,
    is_butane: bool,
    translator: &'a mut Translator,
    values: Vec<Value>,
    directives: Vec<Directive>,
    path: Vec<Guard>,
    refusals: Vec<Refusal>,
}

/// Whether `element` strips the blanks before it, and those after it.
fn strips(element: &Element) -> [bool; 2] {
    let (first, last) = match element {
        Element::Literal(_) => return [false; 2],
        Element::Interpolation(it) => (it.strip, it.strip),
        Element::Directive(it) => match &**it {
            hcl::Directive::If(it) => (it.if_expr.strip, it.endif_expr.strip),
            hcl::Directive::For(it) => (it.for_expr.strip, it.endfor_expr.strip),
        },
    };
    [first.strip_start(), last.strip_end()]
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, translator: &'a mut Translator) -> Self {
        let (values, directives, path, refusals) = Default::default();
        let is_butane = text.lines().any(|line| line.starts_with("variant:"));
        Self { text, is_butane, translator, values, directives, path, refusals }
    }

    /// `outer` says whether the directive around `elements` strips their start, and their end.
    /// A `~` reaches as far as one line of a file, and all through the text of a quoted string.
    fn pieces<'e>(
        &mut self,
        elements: impl Iterator<Item = &'e Element>,
        outer: [bool; 2],
        is_file: bool,
    ) -> Vec<Piece> {
        let elements: Vec<_> = elements.collect();
        let mut pieces = Vec::new();
        for (index, element) in elements.iter().enumerate() {
            let at = element.span().unwrap_or_default();
            let literal = match element {
                Element::Literal(literal) => literal,
                Element::Interpolation(it) => {
                    pieces.push(self.interpolation(&it.expr, at));
                    continue;
                }
                Element::Directive(it) => {
                    pieces.push(match &**it {
                        hcl::Directive::If(it) => self.condition(it, is_file),
                        hcl::Directive::For(it) => self.repetition(it, is_file),
                    });
                    continue;
                }
            };
            let start = index.checked_sub(1).map_or(outer[0], |it| strips(elements[it])[1]);
            let end = elements.get(index + 1).map_or(outer[1], |next| strips(next)[0]);
            let lines: Vec<&str> = literal.split_inclusive(|c| is_file && c == '\n').collect();
            let (mut typed, mut offset) = (self.text[at.clone()].split_inclusive('\n'), at.start);
            for (number, whole) in lines.iter().enumerate() {
                let line = if start && number == 0 { whole.trim_start() } else { whole };
                let line_start = offset + whole.len() - line.len();
                let line = if end && number + 1 == lines.len() { line.trim_end() } else { line };
                pieces.extend((!line.is_empty()).then(|| Piece::Text(line.into(), line_start)));
                offset += typed.next().map_or(0, str::len);
            }
        }
        pieces
    }

    fn or_refuse(&mut self, result: Result<Formula, Refusal>) -> Formula {
        result.unwrap_or_else(|refusal| {
            self.refusals.push(refusal);
            Formula::new("", Level::Atom)
        })
    }

    /// Adds a directive, whose two branches `read` gives when it is called with 0 and with 1.
    fn directive(
        &mut self,
        head: &Expression,
        repetition: Option<Repetition>,
        mut read: impl FnMut(&mut Self, usize) -> Vec<Piece>,
    ) -> Piece {
        let (index, path) = (self.directives.len(), self.path.clone());
        let (kind, first) = match &repetition {
            Some(it) => (if it.is_over_map { Type::Map } else { Type::List }, Branch::Each),
            None => (Type::Bool, Branch::Then),
        };
        let formula = self.translator.typed(head, kind);
        let (formula, body, otherwise) = (self.or_refuse(formula), Vec::new(), Vec::new());
        let place = place(head);
        self.directives.push(Directive { formula, repetition, body, otherwise, path, place });
        let [body, otherwise] = [(0, first), (1, Branch::Else)].map(|(number, branch)| {
            self.path.push((index, branch));
            let pieces = read(self, number);
            self.path.pop();
            pieces
        });
        (self.directives[index].body, self.directives[index].otherwise) = (body, otherwise);
        Piece::Directive(index)
    }

    fn condition(&mut self, it: &IfDirective, is_file: bool) -> Piece {
        let (first, last) = (it.if_expr.strip, it.endif_expr.strip);
        let middle = it.else_expr.as_ref().map_or(last, |it| it.strip);
        self.directive(&it.if_expr.cond_expr, None, |this, branch| match (branch, &it.else_expr) {
            (0, _) => {
                let outer = [first.strip_end(), middle.strip_start()];
                this.pieces(it.if_expr.template.iter(), outer, is_file)
            }
            (_, Some(other)) => this.pieces(
                other.template.iter(),
                [middle.strip_end(), last.strip_start()],
                is_file,
            ),
            (_, None) => Vec::new(),
        })
    }

    fn repetition(&mut self, it: &ForDirective, is_file: bool) -> Piece {
        let head = &it.for_expr;
        let (key, value) = (head.key_var.as_ref().map(|it| it.as_str()), head.value_var.as_str());
        let known = match &head.collection_expr {
            Expression::Object(_) => Some(Type::Map),
            Expression::Array(_) => Some(Type::List),
            Expression::FuncCall(call) if !is_among(&call.name.name, "lookup try") => {
                Some(Type::List)
            }
            other => self.translator.usage(other).and_then(|usage| usage.kind),
        };
        let has_key = key.is_some_and(|key| !is_among(key, INDEX_NAMES));
        let is_over_map = known.map_or(has_key, |kind| kind == Type::Map);
        let index = self.directives.len();
        // In the spec, a loop's variable must not hide one that has been given its name.
        let own_name = |name: &str| {
            let taken = self.translator.variables.values().map(|usage| &usage.name);
            let is_taken = taken.into_iter().any(|it| *it == identifier(name));
            if is_taken { format!("{}_{index}", identifier(name)) } else { identifier(name) }
        };
        let repetition = Repetition { key: key.map(own_name), value: own_name(value), is_over_map };
        self.directive(&head.collection_expr, Some(repetition), |this, branch| {
            if branch == 1 {
                return Vec::new();
            }
            let depth = this.translator.bound.len();
            this.translator.bound.extend(key.map(|key| (key.into(), loop_variable(index, true))));
            this.translator.bound.push((value.into(), loop_variable(index, false)));
            let outer = [head.strip.strip_end(), it.endfor_expr.strip.strip_start()];
            let pieces = this.pieces(head.template.iter(), outer, is_file);
            this.translator.bound.truncate(depth);
            pieces
        })
    }

    /// A choice between two texts may be one between two pieces of YAML, so it is a directive.
    fn choice(&mut self, it: &Conditional) -> Piece {
        self.directive(&it.cond_expr, None, |this, branch| {
            match [&it.true_expr, &it.false_expr][branch] {
                Expression::String(text) if text.is_empty() => Vec::new(),
                all @ Expression::String(text) => {
                    vec![Piece::Text(text.to_string(), place(all).start)]
                }
                Expression::StringTemplate(inner) => this.pieces(inner.iter(), [false; 2], false),
                other => vec![this.interpolation(other, place(other))],
            }
        })
    }

    fn interpolation(&mut self, expression: &Expression, at: Range<usize>) -> Piece {
        let before = self.text[..at.start].rsplit('\n').next().unwrap_or_default();
        let after = self.text[at.end..].split('\n').next().unwrap_or_default();
        let ends_line = after.trim().is_empty() || after.trim_start().starts_with('#');
        let key = before.trim().trim_start_matches("- ").strip_suffix(':').filter(|_| ends_line);
        let has_key = |keys: &str| key.is_some_and(|key| is_among(key, keys));
        let is_text =
            |it: &Expression| matches!(it, Expression::String(_) | Expression::StringTemplate(_));
        let call = expression.as_func_call().filter(|call| !call.name.is_namespaced());
        let arguments: Vec<_> = call.iter().flat_map(|call| call.args.iter()).collect();
        let (form, formula) = match (call.map(|it| it.name.name.as_str()), &arguments[..]) {
            (Some("jsonencode"), [inner]) => {
                if let Some(usage) = self.translator.usage(inner) {
                    usage.is_encoded |= !has_key("content contents inline");
                    usage.likely = has_key(LIST_KEYS).then_some(Type::List).or(usage.likely);
                }
                // cloud-init takes one text for a list, and Butane does not.
                let is_list = has_key(LIST_KEYS) && self.is_butane;
                (
                    if is_list { Form::JsonList } else { Form::Json },
                    self.translator.translate(inner),
                )
            }
            (Some("indent"), [width, inner]) => match indent_width(width) {
                Ok(width) => (Form::Indented(width), self.translator.translate(inner)),
                Err(refusal) => (Form::Word, Err(refusal)),
            },
            (Some("yamlencode"), _) => (Form::Indented(0), self.translator.translate(expression)),
            _ => match expression {
                Expression::Conditional(it)
                    if is_text(&it.true_expr) || is_text(&it.false_expr) =>
                {
                    return self.choice(it);
                }
                _ if has_key(FLAG_KEYS) => {
                    let word = |branch: usize| ["true", "false"][branch].to_owned();
                    let read = |_: &mut Self, branch| vec![Piece::Text(word(branch), at.start)];
                    return self.directive(expression, None, read);
                }
                _ if has_key(NUMBER_KEYS) => {
                    (Form::Number, self.translator.typed(expression, Type::Int))
                }
                _ => (Form::Word, self.translator.translate(expression)),
            },
        };
        let url = before.rsplit([' ', '"', '\'']).next().unwrap_or_default();
        if before.contains("source:") && url.starts_with("data:") && !url.contains(";base64,") {
            self.refusals.push(("a percent-encoded value; use `inline`".into(), at.clone()));
        }
        let formula = self.or_refuse(formula);
        self.values.push(Value {
            formula,
            form,
            is_quoted: ['"', '\''].iter().any(|it| before.ends_with(*it) && after.starts_with(*it)),
            is_alone: before.trim().is_empty() && after.trim().is_empty(),
            is_indented: before.starts_with(' '),
            may_be_comment: before.trim_start().starts_with('#') || before.contains(" #"),
            place: at,
        });
        Piece::Value(self.values.len() - 1)
    }
}
