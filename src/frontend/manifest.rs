//! A file of Kubernetes objects, and the choice of one.

use super::tree::{items, str_at};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, nearest};
use crate::base::source::{FileId, Span};
use crate::syntax::yaml::{self, Node};

/// The kinds that are looked for by name. They match in any letter case.
const KINDS: [&str; 8] = [
    "Cluster",
    "ClusterClass",
    "InstanceGroup",
    "KubeadmConfig",
    "KubeadmConfigTemplate",
    "KubeadmControlPlane",
    "KubeadmControlPlaneTemplate",
    "Secret",
];

/// One object of the file.
pub(super) struct Object(pub Node);

impl Object {
    pub fn kind(&self) -> &str {
        let typed = str_at(&self.0, "kind").unwrap_or_default();
        KINDS.into_iter().find(|kind| kind.eq_ignore_ascii_case(typed)).unwrap_or(typed)
    }

    pub fn name(&self) -> &str {
        str_at(&self.0, "metadata.name").unwrap_or_default()
    }

    fn namespace(&self) -> Option<&str> {
        str_at(&self.0, "metadata.namespace")
    }

    pub fn at(&self, path: &str) -> Option<&Node> {
        self.0.at(path)
    }

    /// The value of a label. Its name may hold dots, so [`Self::at`] cannot find it.
    pub fn label(&self, name: &str) -> Option<&str> {
        self.at("metadata.labels")?.get(name)?.as_str()
    }

    /// Whether `reference`, a map with `kind` and `name`, points at this object.
    pub fn is_referenced_by(&self, reference: Option<&Node>) -> bool {
        reference.is_some_and(|it| {
            str_at(it, "kind").is_some_and(|kind| kind.eq_ignore_ascii_case(self.kind()))
                && str_at(it, "name") == Some(self.name())
        })
    }

    /// Where a diagnostic about the whole object points.
    pub fn span(&self) -> Span {
        self.at("metadata.name").or(self.at("kind")).unwrap_or(&self.0).span
    }

    /// Whether `wanted` is `KIND/NAME` or `KIND/NAMESPACE/NAME`, or else its kind or name alone.
    fn matches_selector(&self, wanted: &str) -> bool {
        let is_kind = |word: &str| word.eq_ignore_ascii_case(self.kind());
        match wanted.split('/').collect::<Vec<_>>()[..] {
            [word] => is_kind(word) || word == self.name(),
            [kind, name] => is_kind(kind) && name == self.name(),
            [kind, namespace, name] => {
                is_kind(kind) && Some(namespace) == self.namespace() && name == self.name()
            }
            _ => false,
        }
    }
}

pub(super) struct Manifest {
    file: FileId,
    objects: Vec<Object>,
}

impl Manifest {
    pub fn read(file: FileId, cx: &mut Context) -> Option<Self> {
        Some(Self::of(file, yaml::documents(cx, file)?))
    }

    /// A `List`, as kubectl prints several objects, stands for its items.
    pub fn of(file: FileId, documents: Vec<Node>) -> Self {
        let objects = documents.into_iter().flat_map(|document| {
            match str_at(&document, "kind").is_some_and(|kind| kind.ends_with("List")) {
                true => items(&document, "items").cloned().collect(),
                false => vec![document],
            }
        });
        Self { file, objects: objects.map(Object).collect() }
    }

    pub fn objects(&self) -> &[Object] {
        &self.objects
    }

    /// The objects that `object` can refer to: those of its own namespace, or of none.
    pub fn visible_from<'a>(
        &'a self,
        object: &'a Object,
    ) -> impl Iterator<Item = &'a Object> + Clone {
        self.objects.iter().filter(|other| {
            other.namespace().zip(object.namespace()).is_none_or(|(one, other)| one == other)
        })
    }

    fn of_kinds(&self, kinds: &[&str]) -> Vec<&Object> {
        self.objects.iter().filter(|it| kinds.contains(&it.kind())).collect()
    }

    pub fn choices(&self, kinds: &[&str]) -> Vec<String> {
        choices(&self.of_kinds(kinds))
    }

    /// The one object of `kinds` that `wanted` names, or the only one that there is.
    pub fn select(
        &self,
        kinds: &[&str],
        wanted: Option<&str>,
        cx: &mut Context,
    ) -> Option<&Object> {
        let candidates = self.of_kinds(kinds);
        let mut chosen = candidates.clone();
        chosen.retain(|object| wanted.is_none_or(|wanted| object.matches_selector(wanted)));
        if let [only] = chosen[..] {
            return Some(only);
        }
        let Some(first) = chosen.first().or(candidates.first()) else {
            let kind = self.objects.iter().find_map(|object| object.at("kind"));
            let span = kind.map_or(Span::new(self.file, 0..0), |kind| kind.span);
            let message = "no object of this file describes how a node starts";
            let help = format!("name the file that holds the {}", kinds.join(" or "));
            let written = kind.and_then(Node::as_str).unwrap_or_default();
            let error = Diagnostic::error(Code::SELECT_OBJECT, span, message).help(help);
            return cx.fail(error.did_you_mean(written, nearest(written, kinds.iter().copied())));
        };
        let message = match wanted {
            Some(wanted) if chosen.is_empty() => format!("the file has no `{wanted}` to compile"),
            _ => format!("{} objects could be compiled", chosen.len()),
        };
        let choices = self.choices(kinds);
        let near = wanted.and_then(|wanted| nearest(wanted, choices.iter().map(String::as_str)));
        let help = match near.filter(|_| chosen.is_empty()) {
            Some(near) => format!("did you mean `--select {near}`?"),
            None => "choose one with `--select KIND/NAME`".to_owned(),
        };
        let error = Diagnostic::error(Code::SELECT_OBJECT, first.span(), message);
        cx.fail(error.note(format!("the choices are:\n{}", choices.join("\n"))).help(help))
    }
}

/// What to pass to `--select` for each object. Namespaces are shown where they differ.
fn choices(objects: &[&Object]) -> Vec<String> {
    let first = objects.iter().find_map(|object| object.namespace());
    let differ = objects.iter().filter_map(|object| object.namespace()).any(|it| Some(it) != first);
    let choice = |object: &&Object| match object.namespace().filter(|_| differ) {
        Some(namespace) => format!("{}/{namespace}/{}", object.kind(), object.name()),
        None => format!("{}/{}", object.kind(), object.name()),
    };
    objects.iter().map(choice).collect()
}
