//! The names that users' scripts rely on. Each list may grow, and never loses a line.

use std::collections::BTreeSet;
use std::fs;

use regex::Regex;
use serde_json::{Value, json};

use super::{Ucc, names_below, recorded};
use crate::common::docs::subcommands;
use crate::support::tools::repository;

type Lines = BTreeSet<String>;

/// Requires that `list` still gives every line of `interface/NAME.txt`.
#[track_caller]
fn assert_kept(name: &str, list: impl Fn(&Ucc) -> Lines) {
    let record =
        |ucc: &Ucc| list(ucc).into_iter().flat_map(|line| (line + "\n").into_bytes()).collect();
    let released = String::from_utf8(recorded(&format!("interface/{name}.txt"), record)).unwrap();
    let current = list(&Ucc::current());
    let lost: Vec<_> = released.lines().filter(|line| !current.contains(*line)).collect();
    assert!(!released.is_empty() && lost.is_empty(), "the release had {lost:#?}");
}

/// Each flag, alias and possible value that the help shows, for `command` and those below it.
fn add_command(ucc: &Ucc, command: &str, lines: &mut Lines) {
    let help = ucc.run(&format!("{command} -h")).text();
    lines.insert(format!("ucc{command}"));
    let entry =
        Regex::new(r"(?m)^ {2,6}(?:(-\w), )?(--[\w-]+|[<\[])( <)?(.*(?:\n {8,}.*)*)").unwrap();
    let list = Regex::new(r"\[(alias(?:es)?|possible\s+values):([^\]]*)\]").unwrap();
    for entry in entry.captures_iter(&help) {
        let flag = if entry[2].starts_with('-') { &entry[2] } else { "" };
        let value = if entry.get(3).is_some() { "VALUE" } else { "" };
        let mut forms = vec![format!("{flag} {value}")];
        forms.extend(entry.get(1).map(|short| format!("{} {value}", short.as_str())));
        for list in list.captures_iter(&entry[4]) {
            let items = list[2].split(',').map(str::trim);
            forms.extend(items.map(|item| match list[1].starts_with("alias") {
                true => format!("{item} {value}"),
                false => format!("{flag} {item}"),
            }));
        }
        lines
            .extend(forms.iter().map(|form| format!("ucc{command} {}", form.trim()).trim().into()));
    }
    for name in subcommands(&help) {
        add_command(ucc, &format!("{command} {name}"), lines);
    }
}

#[test]
fn commands_and_flags() {
    assert_kept("commands", |ucc| {
        let mut lines = Lines::new();
        add_command(ucc, "", &mut lines);
        lines
    });
}

#[test]
fn diagnostic_codes() {
    assert_kept("codes", |ucc| ucc.run("explain").text().lines().map(str::to_owned).collect());
}

#[test]
fn exit_statuses() {
    let calls = [
        "build specs/files.yaml",
        "build specs/files.yaml --os ubuntu-24.04 --format ignition",
        "build specs/files.yaml --os ubuntu-24.04 --format ignition --deny-warnings",
        "build specs/files.yaml --limit 10",
        "build specs/files.yaml --no-such-flag",
        "build specs/files.yaml --format no-such-format",
        "build specs/clashing.yaml",
        "build missing.yaml",
        "build --all fixtures/ucc.yaml --out-dir out",
        "check specs/files.yaml",
        "check specs/clashing.yaml",
        "check user-data/files.ign",
        "size specs/files.yaml",
        "size specs/files.yaml --limit 10",
        "inspect specs/lossy.mime",
        "inspect missing",
        "diff specs/files.yaml specs/files.yaml",
        "diff specs/files.yaml specs/steps.yaml",
        "diff specs/files.yaml missing",
        "test specs/files.yaml",
        "import missing",
        "terraform",
        "catalog resolve --os no-such-system",
        "secrets specs",
        "init new.yaml",
        "init specs/files.yaml",
        "explain no-such-code",
        "no-such-command",
    ];
    assert_kept("statuses", |ucc| {
        calls.map(|call| format!("ucc {call}: {}", ucc.run(call).status)).into()
    });
}

/// The path of each key in `value`, and the type of each that is not null.
fn add_keys(path: &str, value: &Value, lines: &mut Lines) {
    let kind = match value {
        Value::Null => return,
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(items) => {
            items.iter().for_each(|item| add_keys(&format!("{path}[]"), item, lines));
            "array"
        }
        Value::Object(map) => {
            // The keys below these come from the user-data, and are no part of the interface.
            if ![".cloudConfig", ".ignition", ".settings"].iter().any(|key| path.ends_with(key)) {
                for (key, value) in map {
                    lines.insert(format!("{path}.{key}"));
                    add_keys(&format!("{path}.{key}"), value, lines);
                }
            }
            "object"
        }
    };
    lines.insert(format!("{path}: {kind}"));
}

#[test]
fn json_keys_and_their_types() {
    assert_kept("json", |ucc| {
        let mut lines = Lines::new();
        for (name, call) in [
            ("inspect", "inspect user-data/every-key.cloud-config"),
            ("inspect", "inspect user-data/steps.ign"),
            ("inspect", "inspect user-data/worker.gz"),
            ("inspect", "inspect user-data/multipart.mime"),
            ("inspect", "inspect specs/lossy.mime"),
            ("size", "size fixtures/worker.yaml"),
            ("catalog list", "catalog list --catalog specs/catalog.yaml"),
            ("catalog resolve", "catalog resolve --os debian-13"),
        ] {
            add_keys(name, &ucc.run(&format!("{call} --json")).json(), &mut lines);
        }
        for call in ["specs/clashing.yaml", "specs/steps.yaml --limit 10"] {
            for line in ucc.run(&format!("build {call} --message-format json")).stderr.lines() {
                add_keys("diagnostic", &serde_json::from_str(line).unwrap(), &mut lines);
            }
        }
        let offloading = json!({
            "spec": "specs/steps.yaml", "limit": "1500", "offload_url": "https://files.example/a",
        });
        let answer = ucc.run_with_input("terraform", &offloading.to_string()).json();
        add_keys("terraform", &answer, &mut lines);
        lines
    });
}

#[test]
fn terraform_keys() {
    let keys = "spec spec_base64 vars secret_vars format os provider limit compression minify \
        catalog offload_url set set_file values root kubernetes role endpoint secrets select \
        secret deny_warnings allow message_format";
    assert_kept("terraform", |ucc| {
        let is_known = |key: &&str| {
            let run = ucc.run_with_input("terraform", &json!({*key: "a"}).to_string());
            !run.stderr.contains("unknown-key")
        };
        assert!(!is_known(&"misspelt"));
        let mut lines: Lines =
            keys.split(' ').filter(is_known).map(|key| format!("query {key}")).collect();
        let block = Regex::new(r#"(?m)^(variable|output) "\w+""#).unwrap();
        for file in ["terraform/variables.tf", "terraform/outputs.tf"] {
            let text = fs::read_to_string(repository(file)).unwrap();
            lines.extend(block.find_iter(&text).map(|found| found.as_str().to_owned()));
        }
        lines
    });
}

/// The path of each key that `schema` describes, and each value of its enums.
fn add_schema(root: &Value, path: &str, schema: &Value, lines: &mut Lines) {
    // The schema is recursive here: `parallel` holds steps, which may hold `parallel`.
    if path.matches(".parallel").count() > 1 {
        return;
    }
    let list = |key: &str| schema[key].as_array().into_iter().flatten();
    lines.extend(list("enum").map(|word| format!("{path} = {word}")));
    let target = schema["$ref"].as_str().map(|pointer| root.pointer(&pointer[1..]).unwrap());
    for other in list("anyOf").chain(list("oneOf")).chain(list("allOf")).chain(target) {
        add_schema(root, path, other, lines);
    }
    for (key, step) in [("items", "[]"), ("additionalProperties", ".*")] {
        if schema[key].is_object() {
            add_schema(root, &format!("{path}{step}"), &schema[key], lines);
        }
    }
    for (key, property) in schema["properties"].as_object().into_iter().flatten() {
        lines.insert(format!("{path}.{key}"));
        add_schema(root, &format!("{path}.{key}"), property, lines);
    }
}

#[test]
fn keys_of_specs_and_projects() {
    assert_kept("schemas", |ucc| {
        let project = fs::read(repository("schemas/project.json")).unwrap();
        let project = serde_json::from_slice(&project).unwrap();
        let mut lines = Lines::new();
        for (name, schema) in [("spec", ucc.run("schema").json()), ("project", project)] {
            add_schema(&schema, name, &schema, &mut lines);
        }
        lines
    });
}

#[test]
fn providers_systems_and_snippets() {
    assert_kept("names", |_| {
        let snippets = names_below(&repository("snippets"));
        let mut lines: Lines = snippets.iter().map(|file| format!("snippet {file}")).collect();
        for kind in ["provider", "system"] {
            let data = fs::read(repository(&format!("data/{kind}s.yaml"))).unwrap();
            for entry in serde_yaml::from_slice::<Vec<Value>>(&data).unwrap() {
                let names =
                    entry["aliases"].as_array().into_iter().flatten().chain([&entry["name"]]);
                lines.extend(names.map(|name| format!("{kind} {}", name.as_str().unwrap())));
            }
        }
        lines
    });
}
