//! `kubernetes.manifests`: files on the `init` node, and the step that applies them.

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::model::machine::{Action, File, Purpose, Step};
use crate::model::spec::{self, Manifest, Mode, NodePath, Role, Spec};
use crate::syntax::jinja;
use crate::syntax::yaml::{self, Node};

const FOLDER: &str = "/etc/kubernetes/ucc-manifests";
/// Exists if this node ran `kubeadm init`. A replacement for it joins instead, and must not undo
/// later changes to the objects.
const INITIALISED: &str = "/var/lib/ucc/state/founded";
/// Server-side, since the largest CRDs do not fit in the annotation of a client-side apply.
const APPLY: &str =
    "kubectl --kubeconfig /etc/kubernetes/admin.conf apply --server-side --force-conflicts";

fn manifests_with_paths(spec: &Spec) -> impl Iterator<Item = (String, &Manifest)> {
    let init_node =
        spec.kubernetes.iter().filter(|it| it.roles.iter().any(|it| **it == Role::Init));
    let manifests = init_node.flat_map(|kubernetes| &kubernetes.manifests).enumerate();
    manifests.map(|(index, manifest)| (format!("{FOLDER}/{}.yaml", index + 1), manifest))
}

/// The manifests as entries of `files`. They are private, since one may be a Secret.
pub(super) fn files(spec: &Spec) -> Vec<spec::File> {
    let file = |(path, manifest): (String, &Manifest)| spec::File {
        path: NodePath(manifest.span.with(path)),
        content: manifest.content.clone(),
        content_from: manifest.content_from.clone(),
        permissions: Some(manifest.span.with(Mode(0o600))),
        ..spec::File::default()
    };
    manifests_with_paths(spec).map(file).collect()
}

/// Checks the manifests among `files`, and adds their step to those of kubeadm.
pub(super) fn add_step(spec: &Spec, files: &[File], steps: &mut Vec<Step>, cx: &mut Context) {
    let Some((_, first)) = manifests_with_paths(spec).next() else { return };
    let mut command = APPLY.to_owned();
    for (path, manifest) in manifests_with_paths(spec) {
        if let Some(file) = files.iter().find(|file| *file.path == path && !manifest.damaged) {
            check(file, spec.has_jinja() && !file.literal, cx);
        }
        command += &format!(" -f {path}");
    }
    let kubeadm = steps.iter_mut().find(|step| step.is_for(Purpose::Kubeadm));
    let Some(Step { action: Action::Run(text), .. }) = kubeadm else { return };
    // A node that joins instead exits the step before this line.
    text.value += &format!("\ntouch {INITIALISED}");
    // An object whose CRD is in the same manifest is accepted only on a retry.
    let bash = format!("[ -e {INITIALISED} ] || exit 0\n{command}");
    steps.push(Step { retries: 5, ..Step::generated(Purpose::Manifests, first.span, bash) });
}

fn check(file: &File, is_rendered: bool, cx: &mut Context) {
    let refuse = |span: Span, message: String, cx: &mut Context| {
        let help = "give Kubernetes objects, each with `apiVersion`, `kind` and `metadata.name`";
        cx.report(Diagnostic::error(Code::INVALID_VALUE, span, message).help(help));
    };
    let Some(text) = file.text() else {
        return refuse(file.path.span, "this manifest is not UTF-8 text".into(), cx);
    };
    let embedded = cx.sources.embed(file.content.span, text);
    // The check of YAML files reports one that does not parse.
    let Ok(parsed) = yaml::parse(text, embedded) else { return };
    let documents: Vec<_> = parsed.documents.iter().filter(|it| !it.is_null()).collect();
    if documents.is_empty() && !cx.has_errors() {
        refuse(file.path.span, "this manifest holds no object".into(), cx);
    }
    let is_list = |it: &Node| it.text_at("kind").is_some_and(|kind| kind.ends_with("List"));
    // A tag may render as keys. An instance value is only ever one word.
    for document in documents.into_iter().filter(|_| !(is_rendered && jinja::has_tag(text))) {
        let name = (!is_list(document)).then_some("metadata.name");
        let mut keys = ["apiVersion", "kind"].into_iter().chain(name);
        if let Some(key) = keys.find(|key| document.text_at(key).is_none()) {
            let at = document.entries().first().map_or(document.span, |entry| entry.key.span);
            refuse(at, format!("this object has no `{key}`, so kubectl refuses it"), cx);
        }
    }
}
