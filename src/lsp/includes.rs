//! Which specs an open document belongs to. An included file can be checked only as part of them.
//!
//! Includes are followed as they are written, so this works while the build fails.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Settings;
use super::documents::{Document, Documents};
use crate::base::context::Context;
use crate::base::source::files::folder_of;
use crate::base::source::{FileId, Input, Span};
use crate::diagnose;
use crate::frontend::detect::Kind;
use crate::project::{self, Job, Project};
use crate::syntax::yaml::{self, Node};

/// A spec's file, as far as it can be read.
pub(super) struct File {
    pub uri: String,
    pub text: Arc<str>,
    pub tree: Node,
}

/// The builds that read one document, and the files that they include.
pub(super) struct Relatives<'a> {
    /// `None` for a file that ucc does not read.
    pub kind: Option<Kind>,
    /// The builds that read the document, if it is a spec or a part of one.
    pub jobs: Vec<Job>,
    /// The builds are targets of a project, which gives them their values.
    pub is_in_project: bool,
    /// The document and every other spec's file that those builds read, by real path.
    pub files: BTreeMap<PathBuf, File>,
    pub documents: &'a Documents,
}

impl<'a> Relatives<'a> {
    pub fn of(document: &Document, documents: &'a Documents, settings: &Settings) -> Self {
        let own = &document.path;
        let mut reader = Reader { documents, files: BTreeMap::new() };
        let mut kind = diagnose::known_kind(&document.input()).or(document.kind.get());
        let (mut jobs, mut is_in_project) = (Vec::new(), false);
        if matches!(kind, None | Some(Kind::Spec | Kind::Unknown)) {
            jobs = reader.project_jobs(own, settings);
            jobs.retain(|job| reader.reach(&job.spec).contains(own));
            is_in_project = !jobs.is_empty();
            if !is_in_project {
                let specs = reader.outermost_includers(own);
                jobs.extend(specs.iter().map(|spec| Job::of_spec(spec, &settings.options)));
            }
            if jobs.is_empty() && (kind.is_some() || is_meant_as_spec(document)) {
                jobs.push(Job::of_spec(own, &settings.options));
            }
            kind = (!jobs.is_empty()).then_some(Kind::Spec);
        }
        document.kind.set(kind);
        let read: BTreeSet<_> = jobs.iter().flat_map(|job| reader.reach(&job.spec)).collect();
        reader.files.retain(|path, _| read.contains(path));
        Self { kind, jobs, is_in_project, files: reader.files, documents }
    }

    /// The real path of the file that `document` calls `name`.
    pub fn locate(&self, document: &Document, name: &str) -> Option<PathBuf> {
        self.documents.overlay(Context::default()).canonical(&folder_of(&document.path).join(name))
    }
}

/// Recognises a new spec, which has no keys yet, by its name or its schema comment.
fn is_meant_as_spec(document: &Document) -> bool {
    let name = document.path.file_name().unwrap_or_default().to_string_lossy();
    let names_schema =
        document.text.lines().next().is_some_and(|it| it.contains("ucc.schema.json"));
    (name == "spec.yaml" && document.text.trim().is_empty())
        || name.ends_with(".ucc.yaml")
        || names_schema
}

/// The files that `tree` includes, as written.
fn included(tree: &Node) -> impl Iterator<Item = &str> {
    let entries = tree.get("include").map(Node::items).unwrap_or_default();
    entries.iter().filter_map(|entry| entry.get("file").unwrap_or(entry).as_str())
}

/// Reads each file once.
struct Reader<'a> {
    documents: &'a Documents,
    files: BTreeMap<PathBuf, File>,
}

impl Reader<'_> {
    fn context(&self) -> Context {
        self.documents.overlay(Context::default())
    }

    /// The targets of the nearest `ucc.yaml` above `path`.
    fn project_jobs(&self, path: &Path, settings: &Settings) -> Vec<Job> {
        let mut cx = self.context();
        let found = path.ancestors().find_map(|it| cx.canonical(&it.join(project::FILE_NAME)));
        let project = found.and_then(|path| Project::load(&path, &settings.options, &mut cx));
        project.map(|it| it.jobs).unwrap_or_default()
    }

    /// The specs that include `path` and are included by no other. They are looked for among the
    /// open documents, in its folder and in the one above.
    fn outermost_includers(&mut self, path: &Path) -> Vec<PathBuf> {
        let mut cx = self.context();
        let open = self.documents.iter().filter(|it| it.kind.get() == Some(Kind::Spec));
        let mut specs: BTreeSet<_> = open.map(|it| it.path.clone()).collect();
        for folder in path.ancestors().skip(1).take(2) {
            let names = cx.list(folder, Span::NONE).unwrap_or_default();
            let yaml = names.iter().filter(|it| it.0.ends_with(".yaml") || it.0.ends_with(".yml"));
            specs.extend(yaml.filter_map(|(name, _)| self.including_spec(&folder.join(name))));
        }
        let reaches = specs.into_iter().filter(|it| it != path).map(|it| (self.reach(&it), it));
        let includers: Vec<_> = reaches.filter(|(reach, _)| reach.contains(path)).collect();
        let is_inner = |spec: &PathBuf| {
            includers.iter().any(|(reach, other)| other != spec && reach.contains(spec))
        };
        includers.iter().map(|(_, spec)| spec.clone()).filter(|it| !is_inner(it)).collect()
    }

    /// The real path of `path`, if it is a spec with includes. Other tools' YAML has that key too.
    fn including_spec(&self, path: &Path) -> Option<PathBuf> {
        let mut cx = self.context();
        let bytes =
            cx.read(path, Span::NONE).filter(|it| it.windows(7).any(|it| it == b"include"))?;
        let input = Input { name: String::new(), path: Some(path.to_owned()), bytes };
        cx.canonical(path).filter(|_| diagnose::known_kind(&input) == Some(Kind::Spec))
    }

    /// The real paths of `spec` and of all that it includes.
    fn reach(&mut self, spec: &Path) -> BTreeSet<PathBuf> {
        let (mut cx, mut pending, mut reached) =
            (self.context(), vec![spec.to_owned()], BTreeSet::new());
        while let Some(named) = pending.pop() {
            let Some(path) = cx.canonical(&named).filter(|it| reached.insert(it.clone())) else {
                continue;
            };
            if !self.files.contains_key(&path)
                && let Some(file) = cx.read_text(&path, Span::NONE)
            {
                let text = Arc::clone(&cx.sources[file].text);
                let (uri, tree) = (self.documents.uri_of(&path), readable_part(&text));
                self.files.insert(path.clone(), File { uri, text, tree });
            }
            let names = self.files.get(&path).into_iter().flat_map(|file| included(&file.tree));
            pending.extend(names.map(|name| folder_of(&named).join(name)));
        }
        reached
    }
}

/// The tree of `text`, or of its lines before a syntax error.
fn readable_part(mut text: &str) -> Node {
    const MOST_TRIES: usize = 4;
    for _ in 0..MOST_TRIES {
        let error = match yaml::parse(text, FileId::NONE) {
            Ok(parsed) => {
                return parsed.documents.into_iter().next().unwrap_or(Node::null(Span::NONE));
            }
            Err(error) => error,
        };
        let before = &text[..text.floor_char_boundary(error.span.range().start)];
        text = &text[..before.rfind('\n').unwrap_or(0)];
    }
    Node::null(Span::NONE)
}
