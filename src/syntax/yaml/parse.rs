//! Builds the tree from parser events. This is the only module that knows the parser crate, and
//! it handles what the crate does not: repeated keys, merge keys, tags and the limit on aliases.

use std::collections::BTreeMap;

use granit_parser::{Event, Parser, ScalarStyle, StructureStyle, Tag};

use super::{Entry, Node, Style, Value, hints};
use crate::base::diagnostic::{Code, Diagnostic, Severity, grouped};
use crate::base::limits;
use crate::base::source::{FileId, Span};

/// The result of parsing a text without a syntax error.
#[derive(Debug, Default)]
pub(crate) struct Parsed {
    /// The documents that are not empty.
    pub documents: Vec<Node>,
    /// What a strict reader refuses: a repeated key, of which the last is kept, or an unknown tag.
    /// A tag on a list or a map is only a warning, since released specs may have one.
    pub errors: Vec<Diagnostic>,
}

type SyntaxError = Box<Diagnostic>;

/// The namespace that `!!` is short for.
const STANDARD_TAGS: &str = "tag:yaml.org,2002:";

/// The size of a value, which counts against the limits each time that an alias repeats it.
#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    bytes: usize,
    depth: usize,
}

/// A list or map whose end has not come yet.
struct Open {
    span: Span,
    is_map: bool,
    is_flow: bool,
    anchor: usize,
    children: Vec<Node>,
}

#[derive(Default)]
struct Builder {
    parsed: Parsed,
    open: Vec<Open>,
    anchors: BTreeMap<usize, (Node, Size)>,
    values: usize,
    copied_bytes: usize,
}

/// Parses `text`, giving its nodes spans in `file`.
pub(crate) fn parse(text: &str, file: FileId) -> Result<Parsed, SyntaxError> {
    let mut builder = Builder::default();
    let options = granit_parser::options! { emit_comments: false };
    for event in Parser::new_from_str_with_options(text, options) {
        let (event, place) = event.map_err(|error| {
            let offset = error.marker().byte_offset().unwrap_or(text.len());
            hints::syntax_error(text, file, offset, &error.info())
        })?;
        let span = Span::new(file, place.byte_range().unwrap_or_default());
        let tag_span = place.tag_span().and_then(|tag| tag.byte_range());
        let tag_span = tag_span.map_or(span, |range| Span::new(file, range));
        match event {
            Event::Scalar { value, style: spelling, anchor_id, tag, .. } => {
                let is_plain = matches!(spelling, ScalarStyle::Plain { .. });
                let style = builder.style(is_plain, tag.as_deref(), tag_span);
                let typed = text.get(span.range()).unwrap_or_default();
                let start = span.range().start;
                let span = Span::new(file, start..start + typed.trim_end().len());
                let is_missing = matches!(spelling, ScalarStyle::Plain { implicit: true, .. });
                let value = if is_missing { String::new() } else { value.into_owned() };
                builder.add(Node { value: Value::Scalar(value, style), span }, anchor_id)?;
            }
            Event::SequenceStart { style, anchor_id, tag, .. } => {
                builder.check_collection_tag(tag.as_deref(), tag_span);
                builder.start(span, false, style, anchor_id)?;
            }
            Event::MappingStart { style, anchor_id, tag, .. } => {
                builder.check_collection_tag(tag.as_deref(), tag_span);
                builder.start(span, true, style, anchor_id)?;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => builder.end(span, text)?,
            Event::Alias { anchor_id, .. } => builder.alias(anchor_id, span)?,
            _ => {}
        }
    }
    Ok(builder.parsed)
}

impl Builder {
    fn style(&mut self, is_plain: bool, tag: Option<&Tag>, at: Span) -> Style {
        let Some(tag) = tag else { return if is_plain { Style::Plain } else { Style::Text } };
        match tag.suffix_in_namespace(STANDARD_TAGS).as_deref() {
            Some("binary") => Style::Binary,
            Some("int" | "bool" | "float" | "null") => Style::Plain,
            Some("str") => Style::Text,
            _ => {
                let error = unknown_tag(Severity::Error, tag, at);
                self.parsed.errors.push(error.help("put the whole value in quotes"));
                Style::Text
            }
        }
    }

    /// Reports a tag such as CloudFormation's `!Join`, whose meaning the tree cannot keep.
    fn check_collection_tag(&mut self, tag: Option<&Tag>, at: Span) {
        let Some(tag) = tag else { return };
        let name = tag.suffix_in_namespace(STANDARD_TAGS);
        if !matches!(name.as_deref(), Some("seq" | "map" | "set" | "omap" | "pairs")) {
            let warning = unknown_tag(Severity::Warning, tag, at);
            self.parsed.errors.push(warning.help("remove the tag, and write the value itself"));
        }
    }

    fn start(
        &mut self,
        span: Span,
        is_map: bool,
        style: StructureStyle,
        anchor: usize,
    ) -> Result<(), SyntaxError> {
        self.check_depth(1, span)?;
        let is_flow = style == StructureStyle::Flow;
        self.open.push(Open { span, is_map, is_flow, anchor, children: Vec::new() });
        Ok(())
    }

    fn end(&mut self, end: Span, text: &str) -> Result<(), SyntaxError> {
        let Some(open) = self.open.pop() else { return Ok(()) };
        let last = open.children.last().filter(|_| !open.is_flow).map_or(end, |last| last.span);
        let span = open.span.to(last);
        let value = match open.is_map {
            true => Value::Map(self.entries(open.children, text)?),
            false => Value::List(open.children),
        };
        self.add(Node { value, span }, open.anchor)
    }

    fn alias(&mut self, anchor: usize, span: Span) -> Result<(), SyntaxError> {
        let Some(&(_, size)) = self.anchors.get(&anchor) else {
            let message = "this alias is inside the value that it names";
            return Err(Diagnostic::error(Code::YAML_SYNTAX, span, message)
                .help("remove it")
                .into());
        };
        self.check_depth(size.depth, span)?;
        self.count_copy(size, span)?;
        let mut copy = self.anchors[&anchor].0.clone();
        if !matches!(copy.value, Value::Scalar(..)) {
            copy.span = span;
        }
        self.add(copy, 0)
    }

    fn add(&mut self, node: Node, anchor: usize) -> Result<(), SyntaxError> {
        self.values += 1;
        if self.values > limits::YAML_VALUES {
            let limit = format!("limit of {} values", grouped(limits::YAML_VALUES));
            return Err(over_limit(node.span, &limit));
        }
        if anchor != 0 {
            let size = size_of_tree(&node);
            self.count_copy(size, node.span)?;
            self.anchors.insert(anchor, (node.clone(), size));
        }
        match self.open.last_mut() {
            Some(parent) => parent.children.push(node),
            None if node.is_null() => {}
            None => self.parsed.documents.push(node),
        }
        Ok(())
    }

    fn count_copy(&mut self, size: Size, span: Span) -> Result<(), SyntaxError> {
        self.values += size.values;
        self.copied_bytes += size.bytes;
        if self.values <= limits::YAML_VALUES && self.copied_bytes <= limits::ALIAS_BYTES {
            return Ok(());
        }
        let (values, bytes) =
            (grouped(limits::YAML_VALUES), limits::mebibytes(limits::ALIAS_BYTES));
        Err(over_limit(span, &format!("alias expansion limit of {values} values or {bytes}")))
    }

    fn check_depth(&self, added: usize, span: Span) -> Result<(), SyntaxError> {
        if self.open.len() + added > limits::NESTING {
            return Err(over_limit(span, &format!("nesting limit of {} levels", limits::NESTING)));
        }
        Ok(())
    }

    /// Pairs up keys and values. Keys that are written out win over those that `<<` brings in.
    fn entries(&mut self, children: Vec<Node>, text: &str) -> Result<Vec<Entry>, SyntaxError> {
        let (mut entries, mut merged) = (Vec::<Entry>::new(), Vec::new());
        let mut positions = BTreeMap::new();
        let mut children = children.into_iter();
        while let (Some(key), Some(mut value)) = (children.next(), children.next()) {
            let Value::Scalar(name, style) = key.value else {
                return Err(hints::key_is_not_text(text, key.span).into());
            };
            if value.is_null() && value.span.range().len() <= 1 {
                value.span = key.span;
            }
            if name == "<<" && style == Style::Plain {
                merged.extend(merge_sources(&value)?);
                continue;
            }
            let position = *positions.entry(name.clone()).or_insert(entries.len());
            let entry = Entry { key: key.span.with(name), value };
            match entries.get_mut(position) {
                Some(first) => {
                    self.parsed.errors.push(duplicate_key(first, &entry));
                    *first = entry;
                }
                None => entries.push(entry),
            }
        }
        merged.retain(|entry| positions.insert(entry.key.value.clone(), 0).is_none());
        merged.append(&mut entries);
        Ok(merged)
    }
}

fn merge_sources(value: &Node) -> Result<Vec<Entry>, SyntaxError> {
    if let Some(other) = value.items().iter().find(|source| source.as_map().is_none()) {
        let message = format!("`<<` merges maps, and this is {}", other.kind());
        let error = Diagnostic::error(Code::YAML_SYNTAX, other.span, message);
        return Err(error.help("name a map's anchor, as in `<<: *defaults`").into());
    }
    Ok(value.items().iter().flat_map(Node::entries).cloned().collect())
}

fn size_of_tree(node: &Node) -> Size {
    let keys = node.entries().iter().map(|entry| entry.key.len()).sum::<usize>();
    let own = Size { values: 1, bytes: keys + node.as_str().map_or(0, str::len), depth: 0 };
    node.children().map(size_of_tree).fold(own, |sum, child| Size {
        values: sum.values + child.values,
        bytes: sum.bytes + child.bytes,
        depth: sum.depth.max(child.depth + 1),
    })
}

fn over_limit(span: Span, limit: &str) -> SyntaxError {
    Diagnostic::error(Code::LIMIT_EXCEEDED, span, format!("the document is over the {limit}"))
        .help("simplify the document, or carry the bulk as a file's content")
        .into()
}

fn unknown_tag(severity: Severity, tag: &Tag, at: Span) -> Diagnostic {
    let message = format!("YAML reads `{}` as a tag, and drops it", tag.original());
    Diagnostic::new(severity, Code::YAML_SYNTAX, at, message)
}

fn duplicate_key(first: &Entry, again: &Entry) -> Diagnostic {
    let message = format!("the key `{}` appears twice, so its first value is lost", again.key);
    Diagnostic::error(Code::DUPLICATE_KEY, again.key.span, message)
        .related(first.key.span, "first given here")
        .help("keep one, and move into it what you need of the other")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::syntax::yaml::typed::to_json;

    fn code_of(text: &str) -> &'static str {
        match parse(text, FileId::NONE) {
            Ok(parsed) => parsed.errors[0].code.name(),
            Err(error) => error.code.name(),
        }
    }

    #[test]
    fn written_keys_win_over_merged_ones() {
        let parsed = parse("a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}\nc:\n", FileId::NONE).unwrap();
        let expected = json!({"a": {"x": 1, "y": 2}, "b": {"x": 1, "y": 3}, "c": null});
        assert_eq!(to_json(&parsed.documents[0]), expected);
    }

    #[test]
    fn what_yaml_would_drop_is_an_error() {
        assert_eq!(code_of("a: 1\na: 2\n"), "duplicate-key");
        assert_eq!(code_of("- ! grep x /etc/fstab\n"), "yaml-syntax");
    }

    #[test]
    fn an_unknown_tag_on_a_list_or_a_map_is_reported() {
        for text in ["a: !Join [b, c]\n", "a: !Join\n  - b\n", "a: !Join\n  b: c\n"] {
            let errors = parse(text, FileId::NONE).unwrap().errors;
            assert_eq!(Vec::from_iter(errors.iter().map(|it| &text[it.span.range()])), ["!Join"]);
        }
        assert_eq!(parse("!!map {a: !!seq [b]}", FileId::NONE).unwrap().errors, []);
    }

    #[test]
    fn alias_expansion_and_nesting_are_limited() {
        let mut bomb = String::from("a0: &a0 [x, x, x, x, x, x, x, x]\n");
        for level in 1..12 {
            bomb += &format!("a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(8));
        }
        assert_eq!(code_of(&bomb), "limit-exceeded");
        assert_eq!(code_of(&"[".repeat(50_000)), "limit-exceeded");
    }
}
