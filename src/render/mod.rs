//! Shows diagnostics: as rustc does, as JSON lines, as GitHub annotations, or as SARIF.
//!
//! Lines, columns and field paths exist only here. Secrets are masked in all that is shown.

pub(crate) mod explanation;
mod redact;
pub(crate) mod sarif;

use std::collections::BTreeMap;
use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use serde::Deserialize;
use serde_json::json;

use crate::base::context::Context;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::limits;
use crate::base::source::text::printable;
use crate::base::source::{FileId, Span};
use crate::syntax::schema::choice;
use crate::syntax::yaml::{self, Node};

choice! {
    /// How diagnostics are written.
    enum MessageFormat {
        Human = "human",
        Json = "json",
        Github = "github",
        Sarif = "sarif",
    }
}

/// A diagnostic, with its secrets masked.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Message {
    /// Whether it is an error, a warning or a note.
    pub severity: Severity,
    /// Its stable name, such as `over-limit`.
    pub code: String,
    /// What is wrong.
    pub message: String,
    /// The file that it points into.
    pub file: Option<String>,
    /// The line, from 1.
    pub line: Option<usize>,
    /// The column in characters, from 1.
    pub column: Option<usize>,
    /// The path in that file, such as `files[0].path`.
    pub field: Option<String>,
    /// What to do about it.
    pub help: Option<String>,
}

/// Of a span with more lines than this, only the first line is underlined.
const EXCERPT_LINES: usize = 3;
/// No more than this many bytes are underlined, and no more are shown after the underline.
const EXCERPT_BYTES: usize = 400;

/// What is underlined in an excerpt, and its label.
type Mark = (AnnotationKind, Range<usize>, Option<String>);

/// Everything that `cx` has to report, for standard error.
pub(crate) fn report(cx: &Context, format: MessageFormat, colour: bool) -> String {
    if format == MessageFormat::Sarif {
        return sarif::log(&sarif_results(cx));
    }
    let diagnostics = cx.diagnostics();
    let mut view = View::new(cx);
    let show = |diagnostic| match format {
        MessageFormat::Human => view.human(diagnostic, colour) + "\n\n",
        MessageFormat::Json | MessageFormat::Sarif => view.json(diagnostic).to_string() + "\n",
        MessageFormat::Github => view.github(diagnostic) + "\n",
    };
    let mut text: String = diagnostics.iter().map(show).collect();
    if cx.has_dropped_diagnostics() && format == MessageFormat::Human {
        text += &format!("only the first {} errors and warnings are shown\n", limits::DIAGNOSTICS);
    }
    text.strip_suffix("\n\n").map_or(text.clone(), |text| format!("{text}\n"))
}

/// Each diagnostic of `cx` as a result for [`sarif::log`].
pub(crate) fn sarif_results(cx: &Context) -> Vec<serde_json::Value> {
    let mut view = View::new(cx);
    let subject = cx.sources.files().next().map(|source| source.name.as_str());
    cx.diagnostics().iter().map(|it| sarif::result(&view.json(it), subject)).collect()
}

/// Each diagnostic of `cx` as the library returns it.
pub(crate) fn messages(cx: &Context) -> Vec<Message> {
    let mut view = View::new(cx);
    cx.diagnostics().iter().map(|diagnostic| view.message(diagnostic)).collect()
}

struct View<'a> {
    cx: &'a Context,
    /// Each source's documents, parsed again for field paths.
    trees: BTreeMap<FileId, Vec<Node>>,
    /// Each source's text with its secrets redacted.
    redacted: BTreeMap<FileId, String>,
}

impl<'a> View<'a> {
    fn new(cx: &'a Context) -> Self {
        Self { cx, trees: BTreeMap::new(), redacted: BTreeMap::new() }
    }

    fn clean(&self, text: &str) -> String {
        printable(&self.cx.secrets.mask(text))
    }

    fn title(&self, diagnostic: &Diagnostic) -> String {
        printable(&redact::message(&diagnostic.message, self.cx))
    }

    fn field(&mut self, span: Span) -> Option<String> {
        let span = self.cx.sources.in_document(span);
        let source = self.cx.sources.get(span.file)?;
        let parse = || yaml::parse(&source.text, span.file).unwrap_or_default().documents;
        let documents = self.trees.entry(span.file).or_insert_with(parse);
        let mut fields = documents.iter().map(|document| document.field_at(span));
        // A script or a unit may parse as YAML by chance, but its "keys" are not words.
        let field = fields.find(|field| !field.is_empty() && !field.contains('\n'))?;
        Some(self.clean(&field))
    }

    /// The notes, and then the chain of includes that led to the error's file.
    fn notes(&self, diagnostic: &Diagnostic) -> Vec<String> {
        let sources = &self.cx.sources;
        let included_at = |span: &Span| sources.get(sources.resolve(*span).file)?.included_at;
        let chain = std::iter::successors(included_at(&diagnostic.span), included_at)
            .take(limits::INCLUDE_DEPTH + 1)
            .filter_map(|entry| sources.position(entry))
            .map(|(file, line, column)| format!("included from {file}:{line}:{column}"));
        diagnostic.notes.iter().cloned().chain(chain).map(|note| self.clean(&note)).collect()
    }

    fn human(&mut self, diagnostic: &Diagnostic, colour: bool) -> String {
        let level = match diagnostic.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let field = self.field(diagnostic.span);
        let related = diagnostic.related.iter();
        let mut marks = vec![(AnnotationKind::Primary, diagnostic.span, field)];
        marks.extend(
            related.map(|(at, label)| (AnnotationKind::Context, *at, Some(self.clean(label)))),
        );

        let mut by_file: Vec<(FileId, Vec<Mark>)> = Vec::new();
        for (kind, span, label) in marks {
            let span = self.cx.sources.resolve(span);
            let Some(source) = self.cx.sources.get(span.file) else { continue };
            let text = self
                .redacted
                .entry(span.file)
                .or_insert_with(|| without_c1_controls(&redact::source(source, &self.cx.secrets)));
            let annotation = (kind, excerpt(text, span), label);
            match by_file.iter_mut().find(|(file, _)| *file == span.file) {
                Some((_, annotations)) => annotations.push(annotation),
                None => by_file.push((span.file, vec![annotation])),
            }
        }
        let snippets = by_file.into_iter().map(|(file, annotations)| {
            let name = printable(&self.cx.sources[file].name);
            snippet(&self.redacted[&file], annotations).path(name)
        });
        let notes = self.notes(diagnostic).into_iter().map(|note| Level::NOTE.message(note));
        let help = diagnostic.help.iter().map(|help| Level::HELP.message(self.clean(help)));
        let title = level.primary_title(self.title(diagnostic)).id(diagnostic.code.name());
        let group = Group::with_title(title).elements(snippets).elements(notes.chain(help));
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }

    fn message(&mut self, diagnostic: &Diagnostic) -> Message {
        let position = self.cx.sources.position(diagnostic.span);
        Message {
            severity: diagnostic.severity,
            code: diagnostic.code.name().to_owned(),
            message: self.title(diagnostic),
            file: position.map(|(file, _, _)| file.to_owned()),
            line: position.map(|(_, line, _)| line),
            column: position.map(|(_, _, column)| column),
            field: self.field(diagnostic.span),
            help: diagnostic.help.as_ref().map(|help| self.clean(help)),
        }
    }

    fn json(&mut self, diagnostic: &Diagnostic) -> serde_json::Value {
        let place = |span| match self.cx.sources.position(span) {
            Some((file, line, column)) => (json!(file), json!(line), json!(column)),
            None => Default::default(),
        };
        let related = diagnostic.related.iter().map(|(span, label)| {
            let (file, line, column) = place(*span);
            json!({"message": self.clean(label), "file": file, "line": line, "column": column})
        });
        let related: Vec<_> = related.collect();
        let message = self.message(diagnostic);
        json!({
            "severity": message.severity.name(),
            "code": message.code,
            "message": message.message,
            "file": message.file,
            "line": message.line,
            "column": message.column,
            "field": message.field,
            "help": message.help,
            "notes": self.notes(diagnostic),
            "related": related,
        })
    }

    /// A workflow command, which GitHub Actions shows beside the line.
    fn github(&self, diagnostic: &Diagnostic) -> String {
        let escape = |text: &str| text.replace('%', "%25").replace('\n', "%0A");
        let property =
            |text: &str| escape(&printable(text)).replace(':', "%3A").replace(',', "%2C");
        let place = self.cx.sources.position(diagnostic.span).map(|(file, line, column)| {
            format!("file={},line={line},col={column},", property(file))
        });
        let mut lines = vec![self.title(diagnostic)];
        lines.extend(self.notes(diagnostic).iter().map(|note| format!("note: {note}")));
        lines.extend(diagnostic.help.iter().map(|help| format!("help: {}", self.clean(help))));
        let command = match diagnostic.severity {
            Severity::Note => "notice",
            other => other.name(),
        };
        let (place, code) = (place.unwrap_or_default(), diagnostic.code.name());
        format!("::{command} {place}title={code}::{}", escape(&lines.join("\n")))
    }
}

/// A terminal may obey these control characters, and the renderer replaces only those of ASCII.
/// `¿` takes two bytes as they do, so every offset stays where it was.
fn without_c1_controls(text: &str) -> String {
    text.replace(|c| matches!(c, '\u{80}'..='\u{9f}'), "¿")
}

/// The part of `span` that is underlined: all of a short one, and the first line of a long one.
fn excerpt(text: &str, span: Span) -> Range<usize> {
    let start = text.floor_char_boundary(span.range().start);
    let covered = text[start..text.ceil_char_boundary(span.range().end).max(start)].trim_end();
    let is_long = covered.lines().nth(EXCERPT_LINES).is_some();
    let shown = if is_long { covered.lines().next().unwrap_or_default() } else { covered };
    start..start + shown.floor_char_boundary(EXCERPT_BYTES)
}

/// The lines of `text` that hold `marks`. The renderer would measure all of a longer text.
fn snippet(text: &str, marks: Vec<Mark>) -> Snippet<'_, Annotation<'_>> {
    let first = marks.iter().map(|(_, range, _)| range.start).min().unwrap_or(0);
    let last = marks.iter().map(|(_, range, _)| range.end).max().unwrap_or(0);
    // An error at the very end of a file is shown on its last line.
    let before = if first == text.len() { text.trim_end() } else { &text[..first] };
    let start = before.rfind('\n').map_or(0, |at| at + 1);
    let rest = text[last..].split('\n').next().unwrap_or_default();
    let shift =
        |(kind, range, label): Mark| kind.span(range.start - start..range.end - start).label(label);
    Snippet::source(&text[start..last + rest.floor_char_boundary(EXCERPT_BYTES)])
        .line_start(text[..start].matches('\n').count() + 1)
        .annotations(marks.into_iter().map(shift))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::diagnostic::Code;

    #[test]
    fn an_excerpt_holds_no_control_character() {
        let mut cx = Context::default();
        let file = cx.sources.add("a", None, "\u{9b}2J \u{1b}[2J \u{85} word\n");
        cx.report(Diagnostic::error(Code::INVALID_VALUE, Span::new(file, 13..17), "wrong"));
        let text = report(&cx, MessageFormat::Human, false);
        assert!(text.contains("word") && text.contains(" ^^^^\n"), "{text}");
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
    }
}
