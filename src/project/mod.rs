//! Builds that a file describes instead of a command line: the targets of `ucc.yaml` with their
//! golden files, and Terraform's queries.

mod file;
pub(crate) mod golden;
mod matrix;
pub(crate) mod query;
mod settings;
mod stand_in;
mod targets;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use file::schema;
#[cfg(test)]
pub(crate) use settings::Settings;
pub(crate) use targets::Project;

use crate::base::context::Context;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::{Input, Sources, Span, Spanned};
use crate::compile::{self, Plan};
use crate::emit::pack::Packed;
use crate::model::machine::Machine;
use crate::model::options::Options;
use crate::syntax::yaml::{self, Node, Value};

/// The name of a project file.
pub(crate) const FILE_NAME: &str = "ucc.yaml";

/// The project file in `path` if that is a folder, and otherwise `path` itself.
pub(crate) fn file_path(path: &Path) -> PathBuf {
    if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() }
}

/// One spec with its options: a target of a project, or one cell of a target's matrix.
#[derive(Clone, Debug)]
pub(crate) struct Job {
    pub name: String,
    /// The name without the cell of the matrix.
    pub target: String,
    pub spec: Spanned<PathBuf>,
    pub golden: PathBuf,
    /// Everything but the values and the environment.
    pub options: Options,
    values: Vec<Values>,
    shared: Arc<Shared>,
}

/// Maps and files stay in one list, so that the later one wins whichever kind it is.
#[derive(Clone, Debug)]
enum Values {
    Inline(Arc<Node>),
    File(Spanned<PathBuf>),
}

/// What all the jobs of a project have in common.
#[derive(Debug)]
struct Shared {
    /// The project file, into which the spans of a job point.
    sources: Sources,
    environment: BTreeMap<String, Option<String>>,
}

impl Job {
    /// A spec that no project lists. Its golden file lies beside it.
    pub fn of_spec(spec: &Path, options: &Options) -> Self {
        let mut options = options.clone();
        let environment = std::mem::take(&mut options.environment);
        Self {
            name: spec.to_string_lossy().into(),
            target: spec.to_string_lossy().into(),
            spec: Span::NONE.with(spec.to_owned()),
            golden: spec.with_added_extension(golden::EXTENSION),
            options,
            values: Vec::new(),
            shared: Arc::new(Shared { sources: Sources::default(), environment }),
        }
    }

    /// The context that [`Self::build`] needs.
    pub fn context(&self) -> Context {
        let mut cx = Context::new(self.options.policy());
        cx.sources = self.shared.sources.clone();
        cx
    }

    pub fn build(&self, cx: &mut Context) -> Option<(Plan, Packed)> {
        let (input, options) = self.input(cx)?;
        compile::build(&input, &options, cx)
    }

    /// See [`compile::in_revision_1`].
    pub fn in_revision_1(&self) -> Option<Machine> {
        let mut cx = self.context();
        let (input, options) = self.input(&mut cx)?;
        compile::in_revision_1(&input, &options, &cx)
    }

    /// The spec, and the options with the values in them.
    pub fn input(&self, cx: &mut Context) -> Option<(Input, Options)> {
        let environment = self.shared.environment.clone();
        let mut options = Options { environment, ..self.options.clone() };
        for values in &self.values {
            match values {
                Values::Inline(map) => options.inline_values.push(Node::clone(map)),
                Values::File(path) => add_values_file(path, &mut options, cx)?,
            }
        }
        let bytes = cx.read(&self.spec, self.spec.span)?;
        let name = self.spec.to_string_lossy().into();
        Some((Input { name, path: Some(self.spec.value.clone()), bytes }, options))
    }
}

/// Adds a file of values that has to override the maps before it. A build ranks maps above files,
/// so the names that the file sets are removed from those maps.
fn add_values_file(path: &Spanned<PathBuf>, options: &mut Options, cx: &mut Context) -> Option<()> {
    let file = cx.read_values(path, path.span)?;
    let supplied = yaml::document(cx, file).filter(|_| !cx.has_errors())?;
    let names = supplied.entries().iter().filter(|entry| !entry.value.is_null());
    let names: BTreeSet<_> = names.map(|entry| entry.key.as_str()).collect();
    for map in &mut options.inline_values {
        if let Value::Map(entries) = &mut map.value {
            entries.retain(|entry| !names.contains(entry.key.as_str()));
        }
    }
    options.values.push(path.value.clone());
    Some(())
}

/// A context that shows just `diagnostics`, which were reported to `cx`.
pub(crate) fn retell(cx: &Context, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Context {
    let mut retold = Context::default();
    retold.sources = cx.sources.clone();
    retold.secrets = cx.secrets.clone();
    diagnostics.into_iter().for_each(|diagnostic| retold.report(diagnostic));
    retold
}
