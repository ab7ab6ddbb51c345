//! Translates Terraform's expressions to MiniJinja's, and infers the variables' types from their use.

use std::collections::BTreeMap;
use std::ops::Range;

use hcl_edit::Span as _;
use hcl_edit::expr::{
    BinaryOp, BinaryOperator as Binary, Expression, FuncCall, ObjectKey, Traversal,
    TraversalOperator as Step, UnaryOperator,
};
use hcl_edit::template::Element;

use super::formula::{Formula, Level};
use crate::base::diagnostic::grouped;
use crate::base::limits;
use crate::model::spec::VariableType as Type;

/// The most spaces that `indent` may add.
const MOST_INDENT: usize = 1_000;

/// Names that mean something else in a spec's expressions.
const RESERVED: &str =
    "and else false False if in instance is loop none None not or range self true True";

/// Functions of one argument that are a filter: the name, the argument's type, and the filter.
const FILTERS: [(&str, Option<Type>, &str); 14] = [
    ("base64encode", None, "b64encode"),
    ("chomp", None, "chomp"),
    ("compact", Some(Type::List), "reject('eq', '') | list"),
    ("distinct", Some(Type::List), "unique(case_sensitive=true) | list"),
    ("jsonencode", None, "tojson"),
    ("keys", Some(Type::Map), "list"),
    ("lower", None, "lower"),
    ("reverse", Some(Type::List), "reverse | list"),
    ("sort", Some(Type::List), "map('string') | sort(case_sensitive=true)"),
    ("tolist", Some(Type::List), "list"),
    ("trimspace", None, "trim"),
    ("upper", None, "upper"),
    ("values", Some(Type::Map), "items | map('last') | list"),
    ("yamlencode", Some(Type::Map), "toyaml"),
];

/// What the template's uses of a variable tell about it.
#[derive(Clone, Debug, Default)]
pub(super) struct Usage {
    /// Its name in the spec.
    pub name: String,
    pub first_use: Range<usize>,
    pub kind: Option<Type>,
    /// The best guess at its type, for when no use settles `kind`.
    pub likely: Option<Type>,
    /// It is tested for null, for which a spec has the empty value.
    pub may_be_null: bool,
    /// It is written as JSON, which any type can be.
    pub is_encoded: bool,
}

impl Usage {
    pub fn kind(&self) -> Type {
        self.kind.or(self.likely).unwrap_or(Type::String)
    }
}

/// Something that has no translation, and its place.
pub(super) type Refusal = (String, Range<usize>);

#[derive(Default)]
pub(super) struct Translator {
    /// By Terraform's name.
    pub variables: BTreeMap<String, Usage>,
    /// The variables of the enclosing loops, innermost last: Terraform's name, and its translation.
    pub bound: Vec<(String, String)>,
    /// A loop may become `each`, whose `item` and `key` would hide variables of those names.
    pub has_loops: bool,
    /// Where `yamlencode` is called.
    pub yaml_calls: Vec<Range<usize>>,
}

pub(super) fn place(expression: &Expression) -> Range<usize> {
    expression.span().unwrap_or_default()
}

/// `name` as the name of a variable in a spec.
pub(super) fn identifier(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if RESERVED.split(' ').any(|it| it == name) { name + "_" } else { name }
}

/// The first argument of `indent`.
pub(super) fn indent_width(width: &Expression) -> Result<usize, Refusal> {
    let number = width.as_number().and_then(|it| usize::try_from(it.as_u64()?).ok());
    number.filter(|it| *it <= MOST_INDENT).ok_or_else(|| {
        let what = format!("a width that is not a number from 0 to {}", grouped(MOST_INDENT));
        (what, place(width))
    })
}

/// Accepts an argument that the translation writes twice, unless no spec could hold it. Without a
/// limit, each level of nested calls would double the text.
fn repeatable(formula: Formula, argument: &Expression) -> Result<Formula, Refusal> {
    match formula.text.len() <= limits::TAG_BYTES {
        true => Ok(formula),
        false => Err(("an argument of this length".into(), place(argument))),
    }
}

impl Translator {
    /// What is known of the variable, if `expression` is just one and no loop binds it.
    pub fn usage(&mut self, expression: &Expression) -> Option<&mut Usage> {
        let name = match expression {
            Expression::Variable(name) => name.as_str(),
            Expression::Parenthesis(inner) => return self.usage(inner.inner()),
            _ => return None,
        };
        if self.bound.iter().any(|(bound, _)| bound == name) {
            return None;
        }
        if !self.variables.contains_key(name) {
            let mut own = identifier(name);
            while self.has_loops && ["item", "key"].contains(&own.as_str())
                || self.variables.values().any(|it| it.name == own)
            {
                own.push('_');
            }
            let usage = Usage { name: own, first_use: place(expression), ..Usage::default() };
            self.variables.insert(name.to_owned(), usage);
        }
        self.variables.get_mut(name)
    }

    /// Translates an `expression` that has to be of the type `kind`.
    pub fn typed(&mut self, expression: &Expression, kind: Type) -> Result<Formula, Refusal> {
        self.usage(expression).map(|usage| usage.kind.get_or_insert(kind));
        self.translate(expression)
    }

    /// Translates an `expression` that Terraform converts to text.
    fn text(&mut self, expression: &Expression) -> Result<Formula, Refusal> {
        let formula = self.translate(expression)?;
        let is_flag = self.usage(expression).is_some_and(|it| it.kind() == Type::Bool)
            || (Level::Or..=Level::Comparison).contains(&formula.level);
        Ok(if is_flag { formula.filter("tojson") } else { formula })
    }

    pub fn translate(&mut self, expression: &Expression) -> Result<Formula, Refusal> {
        let atom = |text: String| Ok(Formula::new(text, Level::Atom));
        let refuse = |what: &str| Err((what.to_owned(), place(expression)));
        match expression {
            Expression::Null(_) => atom("''".into()),
            Expression::Bool(value) => atom(value.value().to_string()),
            Expression::Number(value) => atom(value.value().to_string()),
            Expression::String(value) => Ok(Formula::string(value)),
            Expression::Parenthesis(inner) => self.translate(inner.inner()),
            Expression::Variable(name) => {
                let bound = self.bound.iter().rfind(|(bound, _)| bound == name.as_str()).cloned();
                let own = self.usage(expression).map(|usage| usage.name.clone());
                atom(bound.map(|(_, text)| text).or(own).unwrap_or_default())
            }
            Expression::Array(items) => {
                let items = items.iter().map(|item| Ok(self.translate(item)?.text));
                atom(format!("[{}]", items.collect::<Result<Vec<_>, _>>()?.join(", ")))
            }
            Expression::Object(entries) => {
                let mut pairs = Vec::new();
                for (key, value) in entries.iter() {
                    let key = match key {
                        ObjectKey::Ident(name) => Formula::string(name),
                        ObjectKey::Expression(key) => self.translate(key)?,
                    };
                    pairs.push(format!("{}: {}", key.text, self.translate(value.expr())?.text));
                }
                atom(format!("{{ {} }}", pairs.join(", ")))
            }
            Expression::StringTemplate(elements) => {
                let piece = |element: &Element| match element {
                    Element::Literal(text) => Ok(Formula::string(text)),
                    Element::Interpolation(it) if it.strip == Default::default() => {
                        self.text(&it.expr)
                    }
                    _ => refuse("a directive or `~` inside a string"),
                };
                let pieces = elements.iter().map(piece).collect::<Result<_, _>>()?;
                Ok(Formula::chain(pieces, "~", Level::Concatenation).unwrap_or(Formula::string("")))
            }
            Expression::Conditional(it) => Ok(Formula::choice(
                &self.typed(&it.cond_expr, Type::Bool)?,
                &self.translate(&it.true_expr)?,
                &self.translate(&it.false_expr)?,
            )),
            Expression::UnaryOp(it) => match it.operator.value() {
                UnaryOperator::Not => Ok(self.typed(&it.expr, Type::Bool)?.negated()),
                UnaryOperator::Neg => {
                    atom(format!("(-{})", self.typed(&it.expr, Type::Int)?.at(Level::Atom)))
                }
            },
            Expression::BinaryOp(operation) => self.binary(operation, place(expression)),
            Expression::Traversal(traversal) => self.traversal(traversal, place(expression)),
            Expression::FuncCall(call) => self.call(call, place(expression)),
            Expression::HeredocTemplate(_) => refuse("a heredoc"),
            Expression::ForExpr(_) => refuse("a `for` expression"),
        }
    }

    fn binary(&mut self, operation: &BinaryOp, at: Range<usize>) -> Result<Formula, Refusal> {
        let (left, right, operator) =
            (&operation.lhs_expr, &operation.rhs_expr, *operation.operator.value());
        let (word, level, kind) = match operator {
            Binary::Or => ("or", Level::Or, Type::Bool),
            Binary::And => ("and", Level::And, Type::Bool),
            Binary::Eq | Binary::NotEq => return self.equality(left, right, operator),
            Binary::Plus | Binary::Minus => (operator.as_str(), Level::Sum, Type::Int),
            Binary::Mul | Binary::Mod => (operator.as_str(), Level::Product, Type::Int),
            // The two languages write a fraction with different digits.
            Binary::Div => return Err(("a division".into(), at)),
            _ => (operator.as_str(), Level::Comparison, Type::Int),
        };
        let left = self.typed(left, kind)?.at(level);
        let right = self.typed(right, kind)?;
        let right = right.at(if kind == Type::Bool { level } else { Level::Filter });
        Ok(Formula::new(format!("{left} {word} {right}"), level))
    }

    fn equality(
        &mut self,
        left: &Expression,
        right: &Expression,
        operator: Binary,
    ) -> Result<Formula, Refusal> {
        let mut empty = None;
        for (one, other) in [(left, right), (right, left)] {
            let Some(usage) = self.usage(one) else { continue };
            match other {
                Expression::Bool(_) => usage.kind = usage.kind.or(Some(Type::Bool)),
                Expression::Number(_) => usage.kind = usage.kind.or(Some(Type::Int)),
                Expression::Array(_) => usage.kind = usage.kind.or(Some(Type::List)),
                Expression::Object(_) => usage.kind = usage.kind.or(Some(Type::Map)),
                Expression::Null(_) => {
                    usage.may_be_null = true;
                    empty = Some(match usage.kind() {
                        Type::List => "[]",
                        Type::Map => "{ }",
                        Type::String => "''",
                        _ => return Err(("null for a number or a boolean".into(), place(one))),
                    });
                }
                _ => {}
            }
        }
        let mut side = |it: &Expression| match empty.filter(|_| it.is_null()) {
            Some(empty) => Ok(empty.to_owned()),
            None => self.translate(it).map(|formula| formula.at(Level::Sum)),
        };
        let text = format!("{} {} {}", side(left)?, operator.as_str(), side(right)?);
        Ok(Formula::new(text, Level::Comparison))
    }

    fn traversal(&mut self, traversal: &Traversal, at: Range<usize>) -> Result<Formula, Refusal> {
        let kind = match traversal.operators.first().map(|it| it.value()) {
            Some(Step::GetAttr(_) | Step::Index(Expression::String(_))) => Type::Map,
            Some(Step::Index(index)) if !index.is_number() => {
                let is_number = self.usage(index).is_some_and(|it| it.kind() == Type::Int);
                let likely = if is_number { Type::List } else { Type::Map };
                let usage = self.usage(&traversal.expr);
                usage.and_then(|it| it.kind).unwrap_or(likely)
            }
            _ => Type::List,
        };
        let (mut formula, mut is_splat) = (self.typed(&traversal.expr, kind)?, false);
        for step in &traversal.operators {
            let suffix = match step.value() {
                Step::AttrSplat(_) | Step::FullSplat(_) if !is_splat => {
                    is_splat = true;
                    continue;
                }
                Step::GetAttr(name) if is_splat => {
                    let name = Formula::string(name).text;
                    formula = formula.filter(&format!("map(attribute={name}) | list"));
                    continue;
                }
                Step::GetAttr(name) if identifier(name) == name.as_str() => {
                    format!(".{}", name.as_str())
                }
                Step::GetAttr(name) => format!("[{}]", Formula::string(name).text),
                Step::Index(index) if !is_splat => format!("[{}]", self.translate(index)?.text),
                Step::LegacyIndex(index) if !is_splat => format!("[{}]", index.value()),
                _ => return Err(("an index after a splat".into(), at)),
            };
            formula = Formula::new(formula.at(Level::Atom) + &suffix, Level::Atom);
        }
        Ok(formula)
    }

    fn call(&mut self, call: &FuncCall, at: Range<usize>) -> Result<Formula, Refusal> {
        let name = call.name.name.as_str();
        let arguments: Vec<_> = call.args.iter().collect();
        let refusal = Err((format!("this call of `{name}`"), at.clone()));
        if call.name.is_namespaced() || call.args.expand_final() {
            return refusal;
        }
        if let ([only], Some((_, kind, filter))) =
            (&arguments[..], FILTERS.iter().find(|it| it.0 == name))
        {
            self.yaml_calls.extend((name == "yamlencode").then_some(at));
            if let Some(usage) = self.usage(only) {
                usage.is_encoded |= name == "jsonencode";
                usage.likely = kind.or(usage.likely);
            }
            return Ok(self.translate(only)?.filter(filter));
        }
        let test = |text: String| Formula::new(text, Level::Comparison);
        Ok(match (name, &arguments[..]) {
            ("length", [value]) => {
                self.usage(value).map(|usage| usage.likely.get_or_insert(Type::List));
                self.translate(value)?.filter("length")
            }
            ("tostring", [value]) => self.text(value)?.filter("string"),
            ("join", [separator, list]) => {
                let separator = self.translate(separator)?.text;
                self.typed(list, Type::List)?.filter(&format!("join({separator})"))
            }
            ("split", [separator, text]) => {
                let separator = self.translate(separator)?.text;
                self.translate(text)?.filter(&format!("split({separator}) | list"))
            }
            ("indent", [width, text]) => self.translate(text)?.indented(indent_width(width)?),
            // Between slashes, the text to look for is a regular expression.
            ("replace", [text, Expression::String(old), new])
                if old.len() < 2 || !old.starts_with('/') || !old.ends_with('/') =>
            {
                let (old, new) = (Formula::string(old).text, self.translate(new)?.text);
                self.translate(text)?.filter(&format!("replace({old}, {new})"))
            }
            ("contains", [list, value]) => {
                let list = self.typed(list, Type::List)?.at(Level::Sum);
                test(format!("{} in {list}", self.translate(value)?.at(Level::Sum)))
            }
            ("strcontains", [text, part]) => {
                let text = self.translate(text)?.at(Level::Sum);
                test(format!("{} in {text}", self.translate(part)?.at(Level::Sum)))
            }
            ("startswith" | "endswith", [text, part]) => {
                let (text, part) = (self.translate(text)?, self.translate(part)?);
                let word = if name == "startswith" { "startingwith" } else { "endingwith" };
                test(format!("{} is {word}({})", text.at(Level::Atom), part.text))
            }
            ("lookup", [map, key, default]) => {
                let map = self.typed(map, Type::Map)?.at(Level::Atom);
                let entry = format!("{map}[{}]", self.translate(key)?.text);
                let default = self.translate(default)?.text;
                Formula::new(entry, Level::Atom).filter(&format!("default({default})"))
            }
            ("try", [first @ Expression::Traversal(path), default])
                if path.operators.len() == 1 =>
            {
                let default = self.translate(default)?.text;
                self.translate(first)?.filter(&format!("default({default})"))
            }
            ("element", [list, index]) => {
                let list = repeatable(self.typed(list, Type::List)?, list)?.at(Level::Atom);
                let index = self.typed(index, Type::Int)?.at(Level::Product);
                Formula::new(format!("{list}[{index} % ({list} | length)]"), Level::Atom)
            }
            ("concat", [_, ..]) => {
                let lists = arguments.iter().map(|it| self.typed(it, Type::List));
                let sum = Formula::chain(lists.collect::<Result<_, _>>()?, "+", Level::Sum);
                return sum.map_or(refusal, Ok);
            }
            ("coalesce", [first, second]) => {
                self.usage(first).into_iter().for_each(|usage| usage.may_be_null = true);
                let first = repeatable(self.translate(first)?, first)?;
                let is_set = test(format!("{} != ''", first.at(Level::Sum)));
                Formula::choice(&is_set, &first, &self.translate(second)?)
            }
            _ => return refusal,
        })
    }
}
