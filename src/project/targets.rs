//! Turns a project file into jobs: defaults applied, matrices expanded, names checked.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::file::{Cell, Matrix, ProjectFile, Target};
use super::matrix::MOST_TARGETS;
use super::settings::{Settings, overlay, relative_to};
use super::{Job, Shared, Values, file_path, golden};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::{Kind, Span};
use crate::model::options::Options;
use crate::syntax::schema::Text;
use crate::syntax::yaml;

const GOLDEN_DIR: &str = "golden";
/// In `offload` and `offloadUrl`, this stands for the target's name.
const NAME_MARK: &str = "{name}";

#[derive(Debug)]
pub(crate) struct Project {
    pub golden_dir: PathBuf,
    /// In the order of the file.
    pub jobs: Vec<Job>,
}

/// What the jobs of one project are made from, apart from their own target.
struct JobBuilder<'a> {
    folder: &'a Path,
    golden_dir: &'a Path,
    defaults: &'a Target,
    default_options: Options,
    default_values: Vec<Values>,
    /// The command line's options, which win, without its files of values.
    overrides: Options,
    last_values: Vec<Values>,
    shared: Arc<Shared>,
}

impl Project {
    /// Reads the project file at `path`, or in the folder `path`. `options` override each target's.
    pub fn load(path: &Path, options: &Options, cx: &mut Context) -> Option<Self> {
        let path = file_path(path);
        let file = cx.read_text(&path, Span::NONE)?;
        cx.sources.set_kind(file, Kind::Project);
        let project = ProjectFile::parse(yaml::document(cx, file)?, cx).filter(|it| !it.damaged)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let golden_dir = relative_to(folder, project.golden_dir.as_deref().unwrap_or(GOLDEN_DIR));
        let defaults = project.defaults.map(|listed| listed.0).unwrap_or_default();
        if let Some(name) = &defaults.name {
            let error = Diagnostic::error(Code::UNKNOWN_KEY, name.span, "a name cannot be shared");
            cx.report(error.help("move it to its target"));
        }

        let mut overrides = options.clone();
        let environment = std::mem::take(&mut overrides.environment);
        let last_values = overrides.values.drain(..);
        let settings = defaults.options.clone().unwrap_or_default();
        let builder = JobBuilder {
            folder,
            golden_dir: &golden_dir,
            defaults: &defaults,
            default_options: settings.over(Options::default(), folder),
            default_values: settings.values(folder),
            last_values: last_values.map(|path| Values::File(Span::NONE.with(path))).collect(),
            overrides,
            shared: Arc::new(Shared { sources: cx.sources.clone(), environment }),
        };
        let mut jobs = Vec::new();
        for target in &project.targets.0 {
            let made = builder.jobs(target, MOST_TARGETS - jobs.len(), cx);
            jobs.extend(made.into_iter().flatten().map(|job| (target.span, job)));
        }
        if project.targets.0.is_empty() {
            let error = Diagnostic::error(Code::MISSING_KEY, project.span, "there is no target");
            cx.report(error.help("list one under `targets`, such as `- spec: spec.yaml`"));
        }
        refuse_clashes(&jobs, cx);
        let jobs = jobs.into_iter().map(|(_, job)| job).collect();
        Some(Self { golden_dir, jobs }).filter(|_| !cx.has_errors())
    }
}

impl JobBuilder<'_> {
    fn jobs(&self, target: &Target, room: usize, cx: &mut Context) -> Option<Vec<Job>> {
        let Some(spec) = target.spec.as_ref().or(self.defaults.spec.as_ref()) else {
            let error = Diagnostic::error(Code::MISSING_KEY, target.span, "`spec` is missing");
            return cx.fail(error.help("add `spec: FILE`, here or under `defaults`"));
        };
        let spec = spec.clone().map(|name| relative_to(self.folder, &name));
        let stem = || spec.span.with(spec.file_stem().unwrap_or_default().to_string_lossy().into());
        let base_name = target.name.clone().unwrap_or_else(stem);
        let settings = target.options.clone().unwrap_or_default();
        let own = settings.over(self.default_options.clone(), self.folder);
        let own_values = settings.values(self.folder);
        let matrix = self.matrix(target, &settings, cx)?;

        let job = |cell: Cell, cx: &mut Context| {
            let name = valid_name(base_name.clone().map(|name| name + &cell.suffix()), cx)?.value;
            let set: Vec<_> =
                matrix.values_of(&cell).iter().map(|it| Values::of(it, self.folder)).collect();
            let values = [&self.default_values[..], &own_values, &set, &self.last_values];
            let Cell { format, os, provider, role, .. } = cell;
            let role = Vec::from_iter(role);
            let os = os.map(|os| os.0.value);
            let combined =
                overlay(own.clone(), Options { format, os, provider, role, ..Options::default() });
            let mut options = overlay(combined, self.overrides.clone());
            options.offload_url = options.offload_url.map(|url| url.replace(NAME_MARK, &name));
            options.offload =
                options.offload.map(|path| path.to_string_lossy().replace(NAME_MARK, &name).into());
            Some(Job {
                golden: self.golden_dir.join(&name).with_added_extension(golden::EXTENSION),
                name,
                target: base_name.to_string(),
                spec: spec.clone(),
                options,
                values: values.concat(),
                shared: self.shared.clone(),
            })
        };
        matrix.cells(room, target.span, cx)?.into_iter().map(|cell| job(cell, cx)).collect()
    }

    /// The target's own matrix, or the axes of the default one that its options leave open.
    fn matrix(&self, target: &Target, own: &Settings, cx: &mut Context) -> Option<Matrix> {
        let supplied = target.matrix.as_ref().or(self.defaults.matrix.as_ref());
        let mut matrix = supplied.cloned().unwrap_or_default();
        let axes = matrix.size();
        matrix.formats.0.retain(|_| own.format.is_none());
        matrix.systems.0.retain(|_| own.os.is_none());
        matrix.providers.0.retain(|_| own.provider.is_none());
        matrix.roles.0.retain(|_| own.role.0.is_empty());
        if target.matrix.is_none() || matrix.size() == axes {
            return Some(matrix);
        }
        let message = "the matrix varies an option that its target also sets";
        let error = Diagnostic::error(Code::CONFLICTING_KEYS, matrix.span, message);
        cx.fail(error.help("give `format`, `os`, `provider` and `role` in one of the two places"))
    }
}

/// A name becomes a file name, so it must be valid on any host and must not lead out of its folder.
fn valid_name(name: Text, cx: &mut Context) -> Option<Text> {
    let is_refused = |c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c);
    if !name.is_empty() && !name.contains(is_refused) && name.trim_matches(['.', ' ']) == *name {
        return Some(name);
    }
    let message = format!("`{name}` cannot be the name of a target");
    let help = r#"set `name` to a file name: none of / \ : * ? " < > |, and no `.` at either end"#;
    cx.fail(Diagnostic::error(Code::INVALID_VALUE, name.span, message).help(help))
}

/// Two jobs must not write one file, also where the file system ignores letter case.
fn refuse_clashes(jobs: &[(Span, Job)], cx: &mut Context) {
    let mut first_users = BTreeMap::new();
    for (span, Job { name, options, .. }) in jobs {
        let own_place = format!("put `{NAME_MARK}` in it, which stands for the target's name");
        let offload = options.offload.as_ref().map(|path| path.to_string_lossy().into());
        let claims = [
            ("name", Some(name.to_lowercase()), "give each target a `name` of its own"),
            ("`offloadUrl`", options.offload_url.clone(), &own_place),
            ("`offload` file", offload, &own_place),
        ];
        for (what, claim, help) in claims {
            let Some(claim) = claim else { continue };
            let message = format!("two targets have the {what} `{claim}`");
            if let Some(first) = first_users.insert((what, claim), *span) {
                let error = Diagnostic::error(Code::DUPLICATE_NAME, *span, message).help(help);
                cx.report(if first == *span {
                    error
                } else {
                    error.related(first, "the other one")
                });
            }
        }
        if options.offload.is_some() && options.offload_url.is_none() {
            let error = Diagnostic::error(Code::MISSING_KEY, *span, "`offload` needs `offloadUrl`");
            cx.report(error.help("add the address from which the node will fetch the payload"));
        }
    }
}
