//! Detects what kind of input a file is, for every command.

use std::ops::Range;

use super::other_kinds;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::{FileId, Span, text};
use crate::consumer;
use crate::syntax::shell;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Spec,
    /// Not recognised. Reading it as the kind that the command expects gives the best errors.
    Unknown,
    Project,
    ClusterApi,
    Kops,
    Butane,
    ContainerLinux,
    /// A cloud-config whose first line is missing or misspelt, so that cloud-init ignores it.
    UnmarkedCloudConfig,
    /// Finished user-data, plain or encoded.
    UserData,
}

const CLUSTER_API_GROUP: &str = "cluster.x-k8s.io/v";
const KOPS_GROUPS: [&str; 2] = ["kops.k8s.io/v", "kops/v1alpha"];

/// The top-level keys that tell a spec from a cloud-config and from ucc's other inputs.
pub(crate) const SPEC_KEYS: &[&str] = &[
    "os",
    "provider",
    "vars",
    "include",
    "packageRepositories",
    "packageUpgrade",
    "kernelModules",
    "caCerts",
    "diskSetup",
    "files",
    "units",
    "bootCommands",
    "installCommands",
    "preKubeadmCommands",
    "commands",
    "postKubeadmCommands",
    "kubernetes",
    "additionalUserData",
];

/// Top-level keys that identify a kind. An earlier row wins, so a spec may have a stray key.
const KEYS: &[(Kind, &[&str])] = &[
    (Kind::Project, &["targets"]),
    (Kind::Butane, &["variant"]),
    (Kind::Spec, SPEC_KEYS),
    (Kind::UnmarkedCloudConfig, &["runcmd", "write_files", "bootcmd", "ssh_authorized_keys"]),
    (Kind::UnmarkedCloudConfig, &["package_update", "package_upgrade", "chpasswd", "ssh_pwauth"]),
    (Kind::ContainerLinux, &["storage", "systemd", "passwd", "networkd"]),
];

impl Kind {
    pub fn of(bytes: &[u8]) -> Self {
        match text::decode(bytes) {
            Ok(text) => detect(&text).0,
            Err(_) if consumer::user_data_name(bytes).is_some() => Self::UserData,
            Err(_) => Self::Unknown,
        }
    }

    /// Whether it is a file of Kubernetes objects, of which `--select` picks one.
    pub fn is_manifest(self) -> bool {
        matches!(self, Self::ClusterApi | Self::Kops)
    }
}

/// The kind of `text`, and the line that identifies it.
pub(crate) fn detect(text: &str) -> (Kind, Range<usize>) {
    let line_at = |start: usize| start..start + text[start..].lines().next().map_or(0, str::len);
    let first = line_at(text.len() - text.trim_start().len());
    let keys = top_level_keys(text);
    let offset_of = |names: &[&str]| keys.iter().find(|it| names.contains(&&*it.0)).map(|it| it.1);
    if consumer::user_data_name(text.as_bytes()).is_some() {
        return (Kind::UserData, first);
    }
    let letters: String = text[first.clone()].chars().filter(char::is_ascii_alphabetic).collect();
    let is_misspelt =
        text[first.clone()].starts_with('#') && letters.eq_ignore_ascii_case("cloudconfig");
    // A spec may carry a Kubernetes object as a file's content, but has no top-level `kind`.
    // The first API group decides, since a kops or Cluster API file may quote the other kind.
    let groups = KOPS_GROUPS.iter().map(|it| (*it, Kind::Kops));
    let groups = groups.chain([(CLUSTER_API_GROUP, Kind::ClusterApi)]);
    let group =
        groups.filter_map(|(name, kind)| Some((text.find(name)?, kind))).min_by_key(|it| it.0);
    if let Some(((_, kind), at)) = group.zip(offset_of(&["kind"])) {
        return (kind, line_at(at));
    }
    match KEYS.iter().find_map(|(kind, names)| Some((*kind, line_at(offset_of(names)?)))) {
        None if is_misspelt => (Kind::UnmarkedCloudConfig, first),
        found => found.unwrap_or((Kind::Unknown, first)),
    }
}

/// The top-level keys, each with the offset of its line. The text need not be valid YAML: it may
/// hold placeholders.
pub(crate) fn top_level_keys(text: &str) -> Vec<(String, usize)> {
    let start = text.len() - text.trim_start().len();
    let mut documents = serde_json::Deserializer::from_str(text).into_iter();
    if let Some(Ok(serde_json::Value::Object(keys))) =
        text[start..].starts_with('{').then(|| documents.next()).flatten()
    {
        return keys.into_iter().map(|(key, _)| (key, start)).collect();
    }
    let mut end = 0;
    let key = |line: &str| {
        end += line.len();
        let (key, _) = line.split_once(':').filter(|_| !line.starts_with([' ', '#', '-']))?;
        Some((key.trim_matches('"').to_owned(), end - line.len()))
    };
    text.split_inclusive('\n').filter_map(key).collect()
}

/// Refuses a file of another kind, whose keys would otherwise be reported one by one, or misread.
pub(crate) fn expect_spec(file: FileId, cx: &mut Context) -> Option<()> {
    let source = &cx.sources[file];
    let (kind, line) = detect(&source.text);
    if let Some(other) = other_kinds::detect(&source.text).filter(|_| kind == Kind::Unknown) {
        let message = format!("this is {}, not a spec", other.name);
        let error = Diagnostic::error(Code::NOT_A_SPEC, Span::new(file, other.line), message);
        return cx.fail(error.help(other.help));
    }
    let name = match kind {
        Kind::Spec | Kind::Unknown => return Some(()),
        Kind::Project => {
            let message =
                format!("`{}` lists targets, so it is a project and not a spec", source.name);
            let error = Diagnostic::error(Code::NOT_A_SPEC, Span::NONE, message);
            return cx.fail(error.help("`ucc build --all` and `ucc test` take a project"));
        }
        Kind::ClusterApi => "a Cluster API file",
        Kind::Kops => "a kops file",
        Kind::Butane => "a Butane config",
        Kind::ContainerLinux => "a Container Linux config",
        Kind::UnmarkedCloudConfig => "a cloud-config",
        Kind::UserData => consumer::user_data_name(source.text.as_bytes())?,
    };
    let help = format!("`ucc import {}` turns it into a spec", shell::quote(&source.name));
    let message = format!("this is {name}, not a spec");
    cx.fail(Diagnostic::error(Code::NOT_A_SPEC, Span::new(file, line), message).help(help))
}
