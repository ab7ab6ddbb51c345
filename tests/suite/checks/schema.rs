//! `schemas/cloud-config.json`, compared with the validator behind `cloud-init schema`.

use std::collections::BTreeSet;
use std::fs;

use serde_json::json;

use super::*;
use crate::support::cloud_init::CloudInit;
use crate::support::corpus;
use crate::support::tools::{Verdict, repository};

/// Prints cloud-init's top-level keys, and whether it accepts each config. A deprecation is no error.
const VALIDATE: &str = "
import json, sys
from cloudinit.config import schema
whole = schema.get_schema()
def accepts(config):
    try:
        schema.validate_cloudconfig_schema(config, whole, strict=True)
    except schema.SchemaValidationError as error:
        return not error.has_errors()
    return True
print(json.dumps([list(whole['properties']), [accepts(it) for it in json.load(open(sys.argv[1]))]]))
";

fn ucc_schema() -> Value {
    serde_json::from_slice(&fs::read(repository("schemas/cloud-config.json")).unwrap()).unwrap()
}

/// cloud-init's top-level keys, and whether it accepts each of `configs`.
fn ask_cloud_init(configs: &[Value]) -> (BTreeSet<String>, Vec<bool>) {
    let project = Project::new().file("configs.json", json!(configs).to_string());
    let mut python = CloudInit::newest().python();
    let answer =
        Verdict::of(python.args(["-c", VALIDATE]).arg(project.path("configs.json"))).success();
    serde_json::from_str(&answer.stdout).unwrap()
}

/// `value` with one change at one place: another type, an empty value, a misspelt or missing key.
fn mutations(value: &Value) -> Vec<Value> {
    let mut all = vec![
        json!("text"),
        json!(7),
        json!(true),
        json!(null),
        json!([]),
        json!(["text"]),
        json!({"text": 7}),
    ];
    match value {
        // Later items of a list are mostly more of the same.
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate().take(3) {
                all.extend(mutations(item).into_iter().map(|changed| {
                    let mut items = items.clone();
                    items[index] = changed;
                    json!(items)
                }));
            }
        }
        Value::Object(map) => {
            for (key, item) in map {
                let with = |new_key: &str, changed: Option<Value>| {
                    let mut map = map.clone();
                    map.remove(key);
                    map.extend(changed.map(|changed| (new_key.to_owned(), changed)));
                    json!(map)
                };
                all.extend([with(key, None), with(&format!("{key}x"), Some(item.clone()))]);
                all.extend(mutations(item).into_iter().map(|changed| with(key, Some(changed))));
            }
        }
        _ => {}
    }
    all
}

/// The configs that only one of the two schemas accepts, among the seeds and the mutations of each
/// of their top-level keys.
fn disagreements(seeds: &[Value]) -> Vec<String> {
    let modules = seeds.iter().flat_map(|seed| seed.as_object().unwrap());
    let mutants = modules.flat_map(|(key, value)| mutations(&json!({key: value})));
    let texts: BTreeSet<_> =
        mutants.filter(Value::is_object).chain(seeds.to_vec()).map(|it| it.to_string()).collect();
    let configs: Vec<Value> =
        texts.iter().map(|text| serde_json::from_str(text).unwrap()).collect();
    let (_, accepted) = ask_cloud_init(&configs);
    let validator = jsonschema::validator_for(&ucc_schema()).unwrap();
    let differing =
        configs.iter().zip(&accepted).filter(|(config, is)| validator.is_valid(config) != **is);
    let differing: Vec<_> = differing
        .map(|(config, is)| {
            format!("{} {config}", if *is { "only ucc refuses" } else { "only ucc accepts" })
        })
        .collect();
    let refused = accepted.iter().filter(|is| !**is).count();
    println!(
        "{} configs, {refused} refused by cloud-init, {} verdicts differ",
        configs.len(),
        differing.len()
    );
    differing.iter().for_each(|line| println!("{line:.200}"));
    assert!(refused > configs.len() / 4 && refused < configs.len());
    differing
}

#[test]
#[ignore = "needs cloud-init"]
fn every_top_level_key_is_known() {
    let (keys, _) = ask_cloud_init(&[]);
    assert_eq!(
        ucc_schema()["properties"].as_object().unwrap().keys().cloned().collect::<BTreeSet<_>>(),
        keys
    );
}

#[test]
fn every_key_compiles_and_the_common_modules_pass() {
    let keys = ucc_schema()["properties"]
        .as_object()
        .unwrap()
        .keys()
        .map(|key| format!("{key}: 7\n"))
        .collect::<String>();
    assert!(
        diagnostics(&Project::new().file("a", format!("#cloud-config\n{keys}")), &["a"]).len() > 80
    );
    passes(&fs::read_to_string(repository("fixtures/checks/modules.yaml")).unwrap());
}

#[test]
#[ignore = "needs cloud-init"]
fn verdicts_on_the_common_modules_are_cloud_inits() {
    let seed =
        serde_yaml::from_slice(&fs::read(repository("fixtures/checks/modules.yaml")).unwrap());
    let differing = disagreements(&[seed.unwrap()]);
    // The module takes a partition's number, although cloud-init's schema does not.
    assert!(matches!(&differing[..], [only] if only.contains("\"partition\":7")), "{differing:#?}");
}

#[test]
#[ignore = "needs cloud-init, corpus"]
fn verdicts_on_the_corpus_are_cloud_inits() {
    let files = corpus::files("cloud-config");
    let texts = files.iter().map(|file| fs::read_to_string(file).unwrap());
    let configs = texts.filter(|text| text.starts_with("#cloud-config"));
    let seeds: Vec<Value> = configs.filter_map(|text| serde_yaml::from_str(&text).ok()).collect();
    assert!(seeds.len() >= 5);
    let differing = disagreements(&seeds);
    assert_eq!(differing, [""; 0]);
}
