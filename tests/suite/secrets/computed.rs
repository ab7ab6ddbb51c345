//! A secret goes through random includes, filters and encodings, and must show nowhere.
//!
//! Nothing that ucc shows may depend on the secret: two secrets of one length give the same text.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::{Value, json};

use super::printed;
use crate::common::inputs::base64;
use crate::support::Project;

const SECRETS: [&str; 2] = ["Zq7xKw9vJm3p", "Hy4tRb8nGd6f"];
/// Expressions of a value `V`.
const FILTERS: [&str; 10] = [
    "V",
    "V | upper",
    "V | lower",
    "V | reverse",
    "V | b64encode",
    "V | tojson",
    "V[1:]",
    "V ~ '-x' ~ V",
    "V | replace('', '.')",
    "V | list | join('_')",
];
/// The ways for a file to pass the expression `E` to a file that it includes. Each has the text under
/// `with`, the expression that reads it back from the variable `v`, and that variable's type.
const HOPS: [(&str, &str, &str); 5] = [
    ("\"${{ E }}\"", "v", "string"),
    ("\"${{ [E] }}\"", "v[0]", "list"),
    ("\"${{ {'a': E, 'b': 'plain'} }}\"", "v.a", "map"),
    ("\"${% set w = E %}${{ w }}\"", "v", "string"),
    ("\"${% for w in [E] %}${{ w }}${% endfor %}\"", "v", "string"),
];
/// Where the last file puts `E`.
const USES: [&str; 12] = [
    "files: [{path: /etc/a, content: \"key=${{ E }}\\n\"}]",
    "files: [{path: /etc/a, content: \"${% filter upper %}${{ E }}${% endfilter %}\"}]",
    "files: [{path: /etc/a, content: \"${% set w %}${{ E }}${% endset %}${{ w | reverse }}\"}]",
    "files: [{path: /etc/a, encoding: base64, content: \"${{ (E) | b64encode }}\"}]",
    "files: [{path: /etc/a, encoding: base64, content: \"//79${{ (E) | b64encode }}\"}]",
    "files: [{path: /etc/a, permissions: \"${{ E }}\"}]",
    "files: [{path: /etc/a, content: \"${{ (E) | int }}\"}]",
    "preKubeadmCommands: [\"login ${{ (E) | quote }}\"]",
    "preKubeadmCommands: [\"${{ ['login', E] }}\"]",
    "units: [{name: a.service, content: \"[Service]\\nEnvironment=A=${{ (E) | systemd }}\\nExecStart=/a\\n\"}]",
    "users: [{name: ops, gecos: \"${{ E }}\"}]",
    "hostname: \"${{ E }}\"",
];

/// A chain of includes. Each of `hops` is an index into `FILTERS` and one into `HOPS`, and the last
/// file has one into `FILTERS` and one into `USES`.
fn project(hops: &[(usize, usize)], (filter, place): (usize, usize), secret: &str) -> Project {
    let name = |index| if index == 0 { "spec.yaml".to_owned() } else { format!("{index}.yaml") };
    let (mut project, mut value) = (Project::new().env("UCC_VAR_s", secret), "s".to_owned());
    let mut declaration = "s: {secret: true}".to_owned();
    for (index, &(filter, hop)) in hops.iter().enumerate() {
        let (passed, next, kind) = HOPS[hop];
        let expression = FILTERS[filter].replace('V', &value);
        let variable = format!("v{index}");
        let with = format!("{variable}: {}", passed.replace('E', &expression));
        let text = format!(
            "vars: {{{declaration}}}\ninclude: [{{file: {}, with: {{{with}}}}}]\n",
            name(index + 1)
        );
        project = project.file(&name(index), text);
        (value, declaration) =
            (next.replace('v', &variable), format!("{variable}: {{type: {kind}}}"));
    }
    let expression = FILTERS[filter].replace('V', &value);
    let usage = USES[place].replace(" E ", &format!(" {expression} "));
    let usage =
        usage.replace("(E)", &format!("({expression})")).replace("E]", &format!("{expression}]"));
    project
        .file(&name(hops.len()), format!("vars: {{{declaration}}}\n{usage}\n"))
        .file("empty.yaml", "{}")
}

/// The diagnostics, the golden file, the diff and the summary, without sizes.
fn shown(project: Project) -> String {
    let mut text = printed(project.ucc(["test", "spec.yaml", "--update"]));
    let goldens = fs::read_dir(project.path(".")).unwrap().map(|entry| entry.unwrap().path());
    for path in goldens.filter(|path| path.extension().is_some_and(|it| it == "golden")) {
        text += &fs::read_to_string(path).unwrap();
    }
    text += &printed(project.ucc(["diff", "empty.yaml", "spec.yaml"]));
    let answer = project.stdin(json!({"spec": "spec.yaml"}).to_string()).ucc(["terraform"]);
    let summary = serde_json::from_slice::<Value>(&answer.stdout).unwrap_or_default();
    text += &format!("{}{}{}", summary["summary"], summary["warnings"], answer.stderr);
    text.lines().filter(|line| !line.starts_with("size: ")).flat_map(|line| [line, "\n"]).collect()
}

#[test]
fn nothing_that_is_shown_depends_on_a_secret() {
    let hop = (0..FILTERS.len(), 0..HOPS.len());
    let cases = (prop::collection::vec(hop, 0..4), (0..FILTERS.len(), 0..USES.len()));
    let config = Config { cases: 120, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let result = runner.run(&cases, |(hops, last)| {
        let [one, other] = SECRETS.map(|secret| shown(project(&hops, last, secret)));
        prop_assert!(!one.contains(SECRETS[0]) && !one.contains(&base64(SECRETS[0])));
        prop_assert!(one.contains("<secret>") || one.contains("template-error"), "{one}");
        let difference = one.lines().zip(other.lines()).find(|(one, other)| one != other);
        prop_assert!(one == other, "{difference:?} in\n{one}");
        Ok(())
    });
    result.unwrap_or_else(|error| panic!("{error}"));
}
