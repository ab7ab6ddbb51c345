//! Recognises specs and user-data in a folder or an editor, where the user has not named them.

use crate::base::path::extension;
use crate::base::source::{FileId, Input, text};
use crate::consumer::content_type::{self, ARCHIVE, BOOTHOOK, CLOUD_CONFIG, JINJA};
use crate::frontend::butane;
use crate::frontend::detect::{Kind, SPEC_KEYS, top_level_keys};
use crate::model::spec::Spec;
use crate::model::target::System;
use crate::syntax::yaml::{self, Node};

/// Pieces of the name of a file that is meant as user-data, whatever is in it.
const NAMES: [&str; 4] = ["userdata", "cloudconfig", "cloudinit", "customdata"];
const EXTENSIONS: [&str; 15] = [
    "", "yaml", "yml", "txt", "sh", "cfg", "mime", "gz", "b64", "toml", "tpl", "tmpl", "tftpl",
    "json", "ign",
];

/// The kind of `input`, if it is clearly meant for ucc. This is stricter than [`Kind::of`], which
/// serves files that the user names: no shell script, C header, mail or other tool's YAML may pass.
pub(crate) fn known_kind(input: &Input) -> Option<Kind> {
    let name = input.path.as_deref()?.file_name()?.to_string_lossy().to_lowercase();
    let (letters, extension) = (name.replace(['-', '_'], ""), extension(&name));
    let is_named = NAMES.iter().any(|it| letters.contains(it)) && EXTENSIONS.contains(&extension);
    let is_yaml = ["yaml", "yml"].contains(&extension);
    let Ok(text) = text::decode(&input.bytes) else {
        return is_named.then(|| Kind::of(&input.bytes)).filter(|kind| *kind == Kind::UserData);
    };
    let kind = Kind::of(&input.bytes);
    let document = || yaml::parse(&text, FileId::NONE).ok()?.documents.into_iter().next();
    let has = |paths: &[&str]| {
        document().is_some_and(|it| paths.iter().any(|path| it.at(path).is_some()))
    };
    let has_line = |start: &str| text.lines().any(|line| line.starts_with(start));
    let is_known = match kind {
        _ if ["bu", "butane", "ign", "fcc", "clc"].contains(&extension) => true,
        Kind::UserData => is_named || is_user_data(&text) || has(&["ignition.version"]),
        Kind::Project => name == crate::project::FILE_NAME,
        Kind::ClusterApi => is_yaml && has_line("kind: Kubeadm"),
        Kind::Kops => is_yaml && has_line("kind: InstanceGroup"),
        Kind::Butane => {
            EXTENSIONS.contains(&extension) && has_line("version:") && butane::has_variant(&text)
        }
        Kind::ContainerLinux => is_yaml && has(&["storage.files", "systemd.units", "passwd.users"]),
        Kind::UnmarkedCloudConfig => is_named && extension != "cfg",
        Kind::Spec | Kind::Unknown => {
            let has_version = has_line("apiVersion: ucc/") || has_line("apiVersion: node.eks.aws/");
            is_yaml && (has_version || is_spec(&text, document()))
                || is_named && crate::check::is_misspelt(&text)
        }
    };
    is_known.then_some(kind)
}

fn is_user_data(text: &str) -> bool {
    match content_type::sniff(text) {
        Some(kind) => [CLOUD_CONFIG, JINJA, BOOTHOOK, ARCHIVE].contains(&kind),
        None => ["text/cloud-", "text/x-shellscript", content_type::EKS_NODE]
            .iter()
            .any(|kind| text.contains(&format!("ype: {kind}"))),
    }
}

/// Whether one key of `text` marks it as a spec, and the others are a spec's or nearly so.
/// `document` is missing where the text is no valid YAML, which is then the error to report.
fn is_spec(text: &str, document: Option<Node>) -> bool {
    let keys = top_level_keys(text);
    let value = |key: &str| document.as_ref().and_then(|it| it.get(key));
    let is_distinctive = |key: &str| match key {
        "os" => value(key).and_then(Node::as_str).and_then(System::named).is_some(),
        "files" => {
            value(key).is_some_and(|it| it.items().iter().all(|it| it.get("path").is_some()))
        }
        // Other tools have a map of named commands.
        "commands" => value(key).is_none_or(|it| it.as_map().is_none()),
        // Ansible, GitLab and others have files with only these.
        "vars" | "include" | "provider" => false,
        _ => SPEC_KEYS.contains(&key),
    };
    let is_spec_key = |key: &str| {
        key.starts_with("x-")
            || Spec::KEYS.iter().any(|it| strsim::osa_distance(it, key) <= it.len() / 4)
    };
    keys.iter().any(|(key, _)| is_distinctive(key)) && keys.iter().all(|(key, _)| is_spec_key(key))
}
