//! The manual and the schema describe the product as it is.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::common::docs::blocks;
use crate::support::Project;
use crate::support::tools::repository;

fn pages() -> Vec<(PathBuf, String)> {
    let folders =
        ["docs", "docs/diagnostics", "docs/guides", "examples", "terraform", ""].map(repository);
    let files = folders
        .iter()
        .flat_map(|folder| fs::read_dir(folder).unwrap())
        .map(|it| it.unwrap().path());
    let pages = files.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// The blocks that are marked `yaml` and nothing else.
fn examples(page: &str) -> impl Iterator<Item = String> {
    blocks(page).into_iter().filter(|(language, _)| language == "yaml").map(|(_, body)| body)
}

#[test]
fn every_example_builds_without_a_warning_and_suits_the_schema() {
    let schema = jsonschema::validator_for(&Project::new().ucc(["schema"]).json()).unwrap();
    let mut project = Project::new();
    project.ucc(["secrets", "secrets"]).bytes();
    let mut count = 0;
    // The examples of a guide are run by its own test, with what its commands prepare.
    for (path, page) in pages().into_iter().filter(|it| !it.0.parent().unwrap().ends_with("guides"))
    {
        for example in examples(&page) {
            // An example that starts with a file name is there for later ones to include.
            let name = example.lines().next().and_then(|line| line.strip_prefix("# "));
            let name = name
                .filter(|name| name.ends_with(".yaml") && !name.contains(' '))
                .unwrap_or("spec.yaml");
            project = project.file(name, &example);
            let run = project.ucc(["build", name, "--deny-warnings"]);
            assert_eq!(run.status, 0, "{}:\n{example}\n{}", path.display(), run.stderr);
            let data: Value = serde_yaml::from_str(&example).unwrap();
            let faults: Vec<_> = schema.iter_errors(&data).map(|fault| fault.to_string()).collect();
            assert_eq!(faults, [""; 0], "{}:\n{example}", path.display());
            count += 1;
        }
    }
    assert!(count >= 10, "only {count} examples were found");
}

#[test]
fn every_link_leads_to_a_file() {
    for (path, page) in pages() {
        let targets = page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.is_empty() && !target.contains("://")) {
            assert!(path.with_file_name(target).exists(), "{}: {target}", path.display());
        }
    }
}

#[test]
fn every_key_has_a_description_and_a_place_in_the_manual() {
    fn keys(schema: &Value, found: &mut Vec<(String, bool)>) {
        for (key, property) in schema["properties"].as_object().into_iter().flatten() {
            found.push((
                key.clone(),
                property["description"].as_str().is_some_and(|it| !it.is_empty()),
            ));
            keys(property, found);
        }
        let inner = ["items", "additionalProperties"].iter().filter_map(|key| schema.get(key));
        inner
            .chain(schema["anyOf"].as_array().into_iter().flatten())
            .for_each(|it| keys(it, found));
    }
    let manual: String = pages().into_iter().map(|(_, page)| page).collect();
    let mut found = Vec::new();
    keys(&Project::new().ucc(["schema"]).json(), &mut found);
    assert!(found.len() > 100);
    for (key, is_described) in found {
        assert!(is_described, "{key} has no description");
        assert!(
            manual.contains(&format!("{key}`")) || manual.contains(&format!("{key}:")),
            "{key}"
        );
    }
}

#[test]
fn the_readme_shows_a_real_diagnostic() {
    let readme = fs::read_to_string(repository("README.md")).unwrap();
    let fixture =
        fs::read_to_string(repository("fixtures/diagnostics/content-type-not-allowed.stderr"))
            .unwrap();
    let printed =
        fixture.split_once('\n').unwrap().1.replace("content-type-not-allowed.yaml", "spec.yaml");
    assert!(readme.contains(&printed), "{printed}");
}

#[test]
fn the_providers_page_has_every_limit() {
    let page = fs::read_to_string(repository("docs/providers.md")).unwrap().replace(',', "");
    let providers: Vec<Value> =
        serde_yaml::from_str(&fs::read_to_string(repository("data/providers.yaml")).unwrap())
            .unwrap();
    for name in providers.iter().map(|provider| provider["name"].as_str().unwrap()) {
        let report =
            Project::spec("{}").ucc(["size", "spec.yaml", "--json", "--provider", name]).json();
        let limit = report["limit"].as_u64().map_or("none".to_owned(), |limit| limit.to_string());
        assert!(page.contains(&format!("| `{name}` | {limit} |")), "{name}: {limit}");
    }
}
