//! Files that look like user-data or a spec, but are meant for another tool.

use std::ops::Range;

use crate::base::source::FileId;
use crate::syntax::yaml::{self, Node};

/// The kind of such a file.
pub(crate) struct OtherKind {
    /// As in "this is ...".
    pub name: &'static str,
    pub help: &'static str,
    /// The line that identifies the kind.
    pub line: Range<usize>,
}

pub(crate) const BOTTLEROCKET: &str = "Bottlerocket's settings, in TOML";

/// A kind's name, its help, and the test for a line that identifies it.
type Signature = (&'static str, &'static str, fn(&str) -> bool);

/// Kinds that are recognised by their first line other than a comment.
const BY_FIRST_LINE: [Signature; 5] = [
    (BOTTLEROCKET, "ucc knows cloud-init and Ignition, and Bottlerocket has neither", |line| {
        ["[settings.", "[settings]", "[[settings.", "settings."]
            .iter()
            .any(|it| line.starts_with(it))
    }),
    ("user-data for Windows", "ucc knows only Linux", |line| {
        ["<powershell>", "<script>", "<persist>"].iter().any(|it| line.starts_with(it))
    }),
    ("a network configuration", "it is passed beside the user-data, and not in it", |line| {
        matches!(line, "network:" | "ethernets:")
    }),
    ("a file of answers for Ubuntu's installer", "as user-data, it needs `#cloud-config` above", {
        |line| line == "autoinstall:"
    }),
    ("a Talos machine configuration", "`talosctl validate` checks it", |line| {
        line.starts_with("version: v1alpha1")
    }),
];

/// The kind of `text`. The caller has ruled out a cloud-init header.
pub(crate) fn detect(text: &str) -> Option<OtherKind> {
    by_first_line(text).or_else(|| machine_config(text))
}

/// A MachineConfig: alone, among other documents, or in a list as `oc get` prints it.
fn machine_config(text: &str) -> Option<OtherKind> {
    if !text.contains("machineconfiguration.openshift.io/") {
        return None;
    }
    let documents = yaml::parse(text, FileId::NONE).ok()?.documents;
    let objects = documents.iter().flat_map(|it| it.get("items").unwrap_or(it).items());
    let mut kinds = objects.filter_map(|it| it.get("kind").and_then(Node::spanned));
    Some(OtherKind {
        name: "an OpenShift MachineConfig",
        help: "its `spec.config` is an Ignition config: save that as JSON, and give it to ucc",
        line: kinds.find(|kind| kind.value == "MachineConfig")?.span.range(),
    })
}

fn by_first_line(text: &str) -> Option<OtherKind> {
    let mut lines = text.lines().map(str::trim_end);
    let first = lines.find(|it| !it.is_empty() && !it.starts_with('#') && *it != "---")?;
    let (name, help, _) = BY_FIRST_LINE.iter().find(|(.., matches)| matches(first))?;
    let start = first.as_ptr().addr() - text.as_ptr().addr();
    Some(OtherKind { name, help, line: start..start + first.len() })
}

/// The kind of a template that has to be rendered before anything can read it.
pub(crate) fn template(file_name: &str, text: &str) -> Option<OtherKind> {
    let find = |marks: &[&str]| {
        marks.iter().filter_map(|mark| text.find(mark).map(|at| at..at + mark.len())).next()
    };
    if is_terraform_template(file_name, text) {
        let help = "check what `templatefile` makes of it, or `ucc import` it";
        let line = closing_directive(text).or_else(|| find(&["${"])).unwrap_or(0..0);
        return Some(OtherKind { name: "a Terraform template", help, line });
    }
    let line = find(&["{{ .Values.", "{{- include \"", "{{ include \"", "{{- if .Values."])?;
    let is_manifest = text.lines().any(|line| line.starts_with("kind:"));
    let help = "check what `helm template` makes of it";
    is_manifest.then_some(OtherKind { name: "a Helm template", help, line })
}

/// Whether the file can only be a Terraform template: `${name}` alone may be the shell's.
pub(crate) fn is_terraform_template(file_name: &str, text: &str) -> bool {
    file_name.to_lowercase().ends_with(".tftpl") || closing_directive(text).is_some()
}

fn closing_directive(text: &str) -> Option<Range<usize>> {
    terraform_directive(text, "endif").or_else(|| terraform_directive(text, "endfor"))
}

/// The place of the first `%{ word` in `text`. `%%{` is an escape, and starts no directive.
pub(crate) fn terraform_directive(text: &str, word: &str) -> Option<Range<usize>> {
    text.match_indices("%{").find_map(|(at, _)| {
        let rest = text[at + 2..].trim_start_matches(['~', ' ']).strip_prefix(word)?;
        let is_directive = !text[..at].ends_with('%') && rest.starts_with([' ', '~', '}']);
        is_directive.then_some(at..text.len() - rest.len())
    })
}
