//! What the compiler says of an open document: its diagnostics, their fixes, and its size.

use std::path::PathBuf;

use serde_json::{Value as Json, json};

use super::Settings;
use super::documents::{Document, Documents};
use super::includes::Relatives;
use super::position::Range;
use crate::base::context::Context;
use crate::base::diagnostic::{Diagnostic, Severity, grouped};
use crate::base::limits;
use crate::base::source::Span;
use crate::emit::pack;
use crate::frontend::detect::Kind;
use crate::model::options::Options;
use crate::model::target::Provider;
use crate::project::{Job, Project};
use crate::render::{self, Message};
use crate::{compile, diagnose};

/// A project's matrix may build one spec hundreds of times, which is too slow for each key press.
const MOST_BUILDS: usize = 16;

#[derive(Default)]
pub(super) struct Analysis {
    findings: Vec<Finding>,
    /// The size of the build that has the least room left.
    size: Option<Size>,
    /// The end of the first line, where the size is shown.
    first_line: Range,
}

struct Finding {
    range: Range,
    diagnostic: Json,
    /// The range of a wrong word, and its replacement.
    fix: Option<(Range, String)>,
}

struct Size {
    bytes: usize,
    limit: Option<usize>,
    /// The target, format and provider, as far as they are known.
    about: String,
}

impl Analysis {
    pub fn of(
        document: &Document,
        kind: Kind,
        relatives: &Relatives,
        documents: &Documents,
        settings: &Settings,
    ) -> Self {
        let first_line = 0..document.text.find('\n').unwrap_or(document.text.len());
        let mut analysis =
            Self { first_line: Range::of(&document.text, first_line), ..Self::default() };
        let context = || documents.overlay(Context::new(settings.options.policy()));
        let mut contexts = Vec::new();
        match kind {
            Kind::Spec | Kind::Unknown => {
                for job in relatives.jobs.iter().take(MOST_BUILDS) {
                    let mut cx = documents.overlay(job.context());
                    analysis.keep_tightest(build(job, relatives.is_in_project, &mut cx));
                    let is_root = cx.canonical(&job.spec).as_ref() == Some(&document.path);
                    let unchecked =
                        diagnose::without_values(&cx).filter(|_| !relatives.is_in_project);
                    contexts.push((documents.overlay(unchecked.unwrap_or(cx)), is_root));
                }
            }
            Kind::Project => {
                let mut cx = context();
                Project::load(&document.path, &settings.options, &mut cx);
                contexts.push((cx, true));
            }
            _ => {
                let input = document.input();
                let objects = diagnose::objects(&input, kind, &settings.options);
                let mut selections = Vec::from_iter(objects.into_iter().map(Some));
                if selections.len() < 2 {
                    selections = vec![settings.options.select.clone()];
                }
                for select in selections {
                    let (mut cx, options) =
                        (context(), Options { select, ..settings.options.clone() });
                    let size = diagnose::file(
                        &input,
                        kind,
                        settings.files_dir.as_deref(),
                        &options,
                        &mut cx,
                    );
                    analysis.keep_tightest(size.map(|bytes| size_of_user_data(bytes, &options)));
                    contexts.push((
                        documents.overlay(diagnose::without_values(&cx).unwrap_or(cx)),
                        true,
                    ));
                }
            }
        }
        for (cx, is_root) in &contexts {
            let view = View { document, documents, cx, is_root: *is_root };
            for (diagnostic, message) in cx.diagnostics().iter().zip(render::messages(cx)) {
                let finding = view.finding(diagnostic, message, analysis.first_line);
                let is_new = |new: &Finding| {
                    analysis.findings.iter().all(|it| it.diagnostic != new.diagnostic)
                };
                analysis.findings.extend(finding.filter(is_new));
            }
        }
        analysis
    }

    fn keep_tightest(&mut self, size: Option<Size>) {
        let room = |size: &Size| size.limit.map_or(i64::MAX, |it| it as i64) - size.bytes as i64;
        self.size = self.size.take().into_iter().chain(size).min_by_key(room);
    }

    pub fn diagnostics(&self) -> Vec<&Json> {
        self.findings.iter().map(|it| &it.diagnostic).collect()
    }

    /// The code actions for the lines of `range`.
    pub fn fixes(&self, uri: &str, range: Range) -> Json {
        let near = self.findings.iter().filter(|it| it.range.shares_a_line_with(range));
        let action = |finding: &Finding| {
            let (range, word) = finding.fix.as_ref()?;
            Some(json!({
                "title": format!("Write `{word}`"),
                "kind": "quickfix",
                "isPreferred": true,
                "diagnostics": [finding.diagnostic],
                "edit": {"changes": {uri: [{"range": range, "newText": word}]}},
            }))
        };
        near.filter_map(action).collect()
    }

    /// The size as an inlay hint, if the first line is in `range`.
    pub fn hints(&self, range: Range) -> Json {
        let hint = |Size { bytes, limit, about }: &Size| {
            let of_limit = limit.map(|limit| format!(" of {}", grouped(limit))).unwrap_or_default();
            let label = format!("{}{of_limit} bytes ({about})", grouped(*bytes));
            json!({"position": self.first_line.end, "label": label, "paddingLeft": true})
        };
        self.size.iter().filter(|_| range.start.line == 0).map(hint).collect()
    }
}

/// Unlike [`Job::build`], this also returns the size of a build that is over the limit.
fn build(job: &Job, is_in_project: bool, cx: &mut Context) -> Option<Size> {
    let (input, options) = job.input(cx)?;
    let compile::Plan { machine, target, .. } = compile::plan(&input, &options, cx)?;
    let packed = pack::unchecked(&machine, &target, options.offload_url.as_deref());
    pack::judge(&machine, &target, &packed, cx);
    let name = if is_in_project { format!("{}: ", job.name) } else { String::new() };
    let about = format!("{name}{}, {}", target.format, target.provider.name);
    Some(Size { bytes: packed.bytes.len(), limit: target.limit, about })
}

fn size_of_user_data(bytes: usize, options: &Options) -> Size {
    let provider = options.provider.unwrap_or(Provider::standard());
    let limit = options.limit.map(|limit| limit as usize).or(provider.limit());
    Size { bytes, limit, about: provider.name.clone() }
}

/// One build's diagnostics, seen from one of its files.
struct View<'a> {
    document: &'a Document,
    documents: &'a Documents,
    cx: &'a Context,
    /// The document is the build's root, so it shows the diagnostics that have no place in it.
    is_root: bool,
}

impl View<'_> {
    /// The real path of the file that holds `span`, and the range there.
    fn place(&self, span: Span) -> Option<(PathBuf, Range)> {
        let span = self.cx.sources.resolve(span);
        let source = self.cx.sources.get(span.file)?;
        let is_document = source.path.is_none()
            && [&self.document.text, &self.document.raw].contains(&&source.text);
        let path = match is_document {
            true => self.document.path.clone(),
            false => self.cx.canonical(source.path.as_ref()?)?,
        };
        Some((path, Range::of(&source.text, span.range())))
    }

    fn own_range(&self, span: Span) -> Option<Range> {
        self.place(span).filter(|(path, _)| *path == self.document.path).map(|(_, range)| range)
    }

    /// An error in another file is shown at the entry that includes it.
    fn finding(
        &self,
        diagnostic: &Diagnostic,
        shown: Message,
        first_line: Range,
    ) -> Option<Finding> {
        let sources = &self.cx.sources;
        let included_at = |span: &Span| sources.get(sources.resolve(*span).file)?.included_at;
        let chain = std::iter::successors(Some(diagnostic.span), included_at);
        let range = chain.take(limits::INCLUDE_DEPTH + 2).find_map(|span| self.own_range(span));
        let range = range.or(self.is_root.then_some(first_line))?;

        let is_here = self.own_range(diagnostic.span).is_some();
        let elsewhere = Some((diagnostic.span, "it is here".to_owned())).filter(|_| !is_here);
        let related = elsewhere.iter().chain(&diagnostic.related).filter_map(|(span, label)| {
            let (path, range) = self.place(*span)?;
            let location = json!({"uri": self.documents.uri_of(&path), "range": range});
            Some(json!({"location": location, "message": self.cx.secrets.mask(label)}))
        });
        let mut lines = vec![match shown.file.zip(shown.line).filter(|_| !is_here) {
            Some((file, line)) => {
                let name = file.rsplit(['/', '\\']).next().unwrap_or_default();
                format!("{name}:{line}: {}", shown.message)
            }
            None => shown.message,
        }];
        lines.extend(
            diagnostic.notes.iter().map(|it| format!("note: {}", self.cx.secrets.mask(it))),
        );
        lines.extend(shown.help.map(|help| format!("help: {help}")));
        let severity = match diagnostic.severity {
            Severity::Error => 1,
            Severity::Warning => 2,
            Severity::Note => 3,
        };
        let json = json!({
            "range": range,
            "severity": severity,
            "code": shown.code,
            "source": "ucc",
            "message": lines.join("\n"),
            "relatedInformation": Vec::from_iter(related),
        });
        Some(Finding { range, diagnostic: json, fix: self.fix(diagnostic).filter(|_| is_here) })
    }

    /// There is no fix if the wrong word is not in the text, as when a variable holds it.
    fn fix(&self, diagnostic: &Diagnostic) -> Option<(Range, String)> {
        let [wrong, right] = &**diagnostic.replacement.as_ref()?;
        let span = self.cx.sources.resolve(diagnostic.span);
        let written = self.cx.sources.slice(span);
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
        let stands_alone = |at: &usize| {
            !written[..*at].ends_with(is_in_word)
                && !written[at + wrong.len()..].starts_with(is_in_word)
        };
        let at = written.match_indices(wrong.as_str()).map(|(at, _)| at).find(stands_alone)?;
        let start = span.range().start + at;
        Some((self.own_range(Span::new(span.file, start..start + wrong.len()))?, right.clone()))
    }
}
