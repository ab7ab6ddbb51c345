//! kubeadm's configuration, the secrets folder, and the examples.

mod boots;
mod configuration;
mod examples;
mod faults;
mod secrets;

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::support::Project;
use crate::support::ignition::inline;

pub const TOKEN: &str = "abcdef.0123456789abcdef";
const KEY: &str = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";
pub const HASH: &str = "sha256:5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e";

/// A spec for `role` with a token and a hash. Indented lines at the start of `rest` continue the
/// `kubernetes` block.
pub fn node(role: &str, version: &str, rest: &str) -> String {
    format!(
        "kubernetes:\n  version: {version}\n  role: {role}\n  endpoint: 10.0.0.10:6443\n  \
         token: {TOKEN}\n  caCertHash: {HASH}\n{rest}"
    )
}

/// `project` with a new folder `secrets`, of ECDSA keys because those are quick to generate.
pub fn with_secrets(project: Project) -> Project {
    project.ucc(["secrets", "secrets", "--key-type", "ecdsa"]).bytes();
    project
}

/// The result of an uncompressed Ignition build.
pub struct Built {
    /// The mode and the content of each text file, by path.
    pub files: BTreeMap<String, (u64, String)>,
    pub stderr: String,
}

impl Built {
    #[track_caller]
    pub fn of(project: &Project, options: &[&str]) -> Self {
        let plain = ["--format", "ignition", "--compression", "none", "--limit", "999999"];
        let run = project.build(&[&plain, options].concat());
        let stderr = run.stderr.clone();
        let file = |file: &Value| {
            let bytes = inline(&file["contents"])?;
            let mode = file["mode"].as_u64().unwrap_or(0o644);
            Some((file["path"].as_str()?.to_owned(), (mode, String::from_utf8(bytes).ok()?)))
        };
        let config = run.json();
        let files = config["storage"]["files"].as_array().into_iter().flatten().filter_map(file);
        Self { files: files.collect(), stderr }
    }

    #[track_caller]
    pub fn spec(text: &str) -> Self {
        Self::of(&Project::spec(text), &[])
    }

    #[track_caller]
    pub fn text(&self, path: &str) -> &str {
        let file = self.files.get(path);
        &file.unwrap_or_else(|| panic!("no {path} among {:?}", self.files.keys())).1
    }

    pub fn config(&self) -> &str {
        self.text("/etc/kubeadm.yml")
    }

    pub fn runner(&self) -> &str {
        self.text("/var/lib/ucc/run")
    }

    /// The document of this kind in kubeadm's configuration, or null.
    pub fn document(&self, kind: &str) -> Value {
        let documents = serde_yaml::Deserializer::from_str(self.config());
        let mut documents = documents.map(|document| Value::deserialize(document).unwrap());
        documents.find(|document| document["kind"] == kind).unwrap_or_default()
    }

    pub fn step_names(&self) -> Vec<String> {
        steps(self.runner()).into_iter().map(|(name, _)| name).collect()
    }
}

/// The name and the bash of each step in a text that holds the runner, without the first step,
/// which is the runner's own `setup`.
pub fn steps(runner: &str) -> Vec<(String, String)> {
    let (mut lines, mut steps) = (runner.lines(), Vec::new());
    while let Some(line) = lines.next() {
        let head = line.strip_prefix("_step ").and_then(|rest| rest.split_once("<<'"));
        let Some((options, end)) = head else { continue };
        let body = lines.by_ref().take_while(|line| *line != end.trim_end_matches('\''));
        let name = options.split(' ').next().unwrap().to_owned();
        steps.push((name, body.collect::<Vec<_>>().join("\n")));
    }
    steps.into_iter().skip(1).collect()
}
