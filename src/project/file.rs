//! `ucc.yaml`, as types. Doc comments on fields are the descriptions in `schemas/project.json`.

use serde_json::{Value as Json, json};

use super::settings::{List, Settings, is_spelling};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, nearest};
use crate::model::spec::{ApiVersion, Role, SystemName};
use crate::model::target::{Format, Provider};
use crate::syntax::schema::{FromYaml, Named, Text, record};
use crate::syntax::yaml::{Entry, Node, Value};

record! {
    /// Named builds, for `ucc build --all` and `ucc test`.
    struct ProjectFile {
        /// The builds: a list, or a map by name.
        "targets" targets: Targets,
        /// What holds for every target that does not say otherwise.
        "defaults" defaults: Option<Listed>,
        /// The folder of the golden files. The default is `golden`.
        "goldenDir" golden_dir: Option<String>,
        /// The version of this format. The default is `ucc/v1`.
        "apiVersion" api_version: Option<ApiVersion>,
    }

    /// One spec and its options.
    struct Target {
        /// The spec, relative to this file.
        "spec" spec: Option<Text>,
        /// Names the output and the golden file. The default is the spec's name without its extension.
        "name" name: Option<Text>,
        /// One build for each combination, with the combination added to its name.
        "matrix" matrix: Option<Matrix>,
        /// Options of `ucc build`. They may also stand beside `spec`.
        "options" options: Option<Settings>,
    }

    /// Lists to combine.
    struct Matrix {
        /// The languages of the output.
        "format" formats: List<Format>,
        /// The operating systems.
        "os" systems: List<SystemName>,
        /// The providers.
        "provider" providers: List<&'static Provider>,
        /// The roles in the cluster.
        "role" roles: List<Role>,
        /// Sets of values by name, each a map, a file that holds one, or a list of either.
        "values" values: Named<List<Node, false>>,
        /// Combinations to leave out. An entry matches by the keys that it has.
        "exclude" exclude: List<Cell>,
    }

    /// One combination of a matrix.
    struct Cell {
        /// The language of the output.
        "format" format: Option<Format>,
        /// The operating system.
        "os" os: Option<SystemName>,
        /// The provider.
        "provider" provider: Option<&'static Provider>,
        /// The role in the cluster.
        "role" role: Option<Role>,
        /// The name of a set of values.
        "values" values: Option<Text>,
    }
}

const TARGET_KEYS: [&str; 4] = ["spec", "name", "matrix", "options"];
/// The axes of a matrix, each with its plural.
const AXES: [[&str; 2]; 4] =
    [["format", "formats"], ["os", "systems"], ["provider", "providers"], ["role", "roles"]];

impl ProjectFile {
    pub fn parse(mut root: Node, cx: &mut Context) -> Option<Self> {
        normalise_keys(&mut root, |name| is_spelling(name, "goldenDir").then_some("goldenDir"), cx);
        Self::read(&root, cx)
    }
}

/// A [`Target`] whose options may stand beside its other keys, or just the path of a spec.
#[derive(Clone, Debug)]
pub(crate) struct Listed(pub Target);

impl FromYaml for Listed {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        if node.as_str().is_some() {
            return Target::read(&Node::map([("spec", node.clone())], node.span), cx).map(Self);
        }
        let mut node = node.clone();
        gather_options(&mut node, cx);
        if let Some(matrix) = node.get_mut("matrix") {
            let singular = |name: &str| Some(AXES.iter().find(|axis| axis.contains(&name))?[0]);
            normalise_keys(matrix, singular, cx);
        }
        Target::read(&node, cx).map(Self)
    }

    fn schema() -> Json {
        let mut schema = Target::schema();
        for key in Settings::keys() {
            schema["properties"][key] = schema["properties"]["options"]["properties"][key].clone();
        }
        schema["type"] = json!(["object", "string", "null"]);
        schema
    }
}

/// Moves the options that stand beside `spec` into `options`. A misspelt option moves too, so that
/// its error suggests the right name.
fn gather_options(target: &mut Node, cx: &mut Context) {
    let Value::Map(entries) = &mut target.value else { return };
    let is_option = |entry: &mut Entry| {
        let key = entry.key.as_str();
        let meant = || nearest(key, TARGET_KEYS.into_iter().chain(Settings::keys()));
        !TARGET_KEYS.contains(&key)
            && (Settings::key(key).is_some()
                || !meant().is_some_and(|it| TARGET_KEYS.contains(&it)))
    };
    let beside: Vec<_> = entries.extract_if(.., is_option).collect();
    let mut options = target.remove("options").unwrap_or(Node::empty_map(target.span));
    if let Value::Map(entries) = &mut options.value {
        entries.extend(beside);
    }
    normalise_keys(&mut options, Settings::key, cx);
    target.set("options", options);
}

/// Gives each key of `map` its `usual` spelling. Two spellings of one key are an error.
pub(super) fn normalise_keys(
    map: &mut Node,
    usual: impl Fn(&str) -> Option<&'static str>,
    cx: &mut Context,
) {
    let Value::Map(entries) = &mut map.value else { return };
    let mut seen = Vec::new();
    for Entry { key, .. } in entries {
        let Some(spelling) = usual(key) else { continue };
        key.value = spelling.to_owned();
        match seen.iter().find(|(earlier, _)| *earlier == spelling) {
            Some((_, first)) => cx.report(
                Diagnostic::error(Code::DUPLICATE_KEY, key.span, format!("`{key}` is given twice"))
                    .related(*first, "also given here")
                    .help("remove one of them"),
            ),
            None => seen.push((spelling, key.span)),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Targets(pub Vec<Target>);

impl FromYaml for Targets {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        // A map with a spec of its own is one target in the place of a list.
        if node.as_map().is_none() || node.get("spec").is_some_and(|it| it.as_str().is_some()) {
            let listed = Vec::<Listed>::read(node, cx)?;
            return Some(Self(listed.into_iter().map(|Listed(target)| target).collect()));
        }
        let named = node.entries().iter().filter_map(|entry| {
            let Listed(target) = Listed::read(&entry.value, cx)?;
            if let Some(name) = target.name.filter(|name| *name != entry.key) {
                cx.report(
                    Diagnostic::error(
                        Code::CONFLICTING_KEYS,
                        name.span,
                        "the target has two names",
                    )
                    .related(entry.key.span, "named here too")
                    .help("remove `name`"),
                );
            }
            Some(Target { name: Some(entry.key.clone()), span: entry.key.span, ..target })
        });
        Some(Self(named.collect()))
    }

    fn schema() -> Json {
        let target = json!({"$ref": "#/properties/defaults"});
        json!({"type": ["array", "object"], "items": target, "additionalProperties": target})
    }
}

/// The JSON Schema of `ucc.yaml`.
pub(crate) fn schema() -> Json {
    let mut schema = ProjectFile::schema();
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "ucc project".into();
    schema
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_published_schema_is_that_of_the_types() {
        let (path, schema) = ("schemas/project.json", format!("{:#}\n", schema()));
        #[expect(clippy::disallowed_methods, reason = "a switch for whoever runs the tests")]
        if std::env::var("UCC_BLESS").is_ok_and(|names| names == "all" || names == path) {
            std::fs::write(path, &schema).unwrap();
        }
        assert!(
            std::fs::read_to_string(path).unwrap() == schema,
            "run again with UCC_BLESS={path}"
        );
    }
}
