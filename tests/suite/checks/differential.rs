//! Seeded mutations of a valid Ignition config, given to `ucc check` and to `ignition-validate`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::*;
use crate::support::Ignition;
use crate::support::tools::repository;

const MUTANTS: usize = 2000;
/// The note that ucc adds to an error if the validator would give it too.
const VALIDATOR_NOTE: &str = "`ignition-validate` refuses this";
/// The codes of faults that the validator accepts, but that fail at boot.
const AT_BOOT: [&str; 11] = [
    "account-refused",
    "bad-encoded-content",
    "damaged-user-data",
    "duplicate-path",
    "ignition-refuses",
    "invalid-value",
    "missing-key",
    "path-conflict",
    "unit-cannot-start",
    "unknown-key",
    "bad-unit-line",
];

/// Keys, separated by spaces, with edge cases for their values.
const EDGES: [(&str, &[&str]); 10] = [
    (
        "source url httpProxy httpsProxy",
        &[
            "a.example/a",
            "ftp://a/b",
            "tftp://a/b",
            "gs://a/b",
            "s3://a/b?versionId=",
            "s3://a/b?versionId=1",
            "arn:aws:s3:::a/b",
            "arn:aws:s3:::a",
            "HTTP://A/b",
            "http://a b/",
            "http://a:b/",
            "http://a/%zz",
            "http://[::1]:80/",
            "http://[::1/",
            "http://a/b c",
            "http://u:p w@a/",
            "://a",
            "/a",
            "data:,",
            "data:a",
            "data:,a b",
            "data:,%4",
            "data:,a#b",
            "data:;base64,YQ",
            "data:;base64,YQ==",
            "data:;base64,Y Q==",
            "data:text/plain;charset=utf-8,a",
            "data:a/b,a",
            "data:,é",
            "https://a/\n",
        ],
    ),
    (
        "path device devices target",
        &[
            "a",
            "/",
            "/a/",
            "/a//b",
            "/a/../b",
            "/a/./b",
            "/etc/a",
            "/etc/l/a",
            "/etc/m/a/b",
            "/var/d",
            "/dev/vdb",
            "/dev/vdb1",
            "/dev/vdd",
            "../../var/d",
        ],
    ),
    (
        "hash",
        &[
            "sha256-00",
            "md5-00",
            "sha512",
            "sha512-00",
            "sha256-0000000000000000000000000000000000000000000000000000000000000000",
            "sha256-zz00000000000000000000000000000000000000000000000000000000000000",
        ],
    ),
    ("format compression", &["ext4", "ext5", "btrfs", "vfat", "swap", "none", "XFS", "gzip", "xz"]),
    (
        "label",
        &[
            "one",
            "a:b",
            "twelve-bytes",
            "thirteen-byte",
            "sixteen-bytes-16",
            "seventeen-bytes-17",
            "éééééééééééééééééééé",
            "a-label-that-is-longer-than-forty-seven-bytes-in-all",
        ],
    ),
    (
        "level pin",
        &["raid0", "stripe", "linear", "10", "raid7", "mirror", "tpm2", "tang", "pkcs11"],
    ),
    (
        "typeGuid",
        &[
            "0FC63DAF-8483-4772-8E79-3D69D8477DE4",
            "0fc63daf",
            "0fc63daf-8483-4772-8e79-3d69d8477deg",
        ],
    ),
    (
        "name",
        &["a", "a.service", "a.conf", "a.Service", "a@.service", "a/b", "vault", "ops", ".service"],
    ),
    (
        "contents",
        &[
            "[Service",
            "[Service] a",
            "[Service]\nword",
            "word\n[Unit]",
            "[Unit]\n# a\\\nword",
            "[Unit]\nA=b\\\nword",
            "[Unit]\nA=b\\ \nword",
            "[Unit]\r\nA=b\r\n",
            "[Unit]\n=b",
            "A=b",
        ],
    ),
    ("shouldExist shouldNotExist groups noProxy options", &["quiet", "debug", "dev"]),
];
const NUMBERS: [i64; 10] = [-1, 0, 1, 2, 3, 50, 101, 0o4755, 0o7777, 0o10000];

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }
}

/// The JSON pointer of every value below `value`.
fn pointers(value: &Value, prefix: &str, found: &mut Vec<String>) {
    let entries = value.as_object().into_iter().flatten().map(|(key, it)| (key.clone(), it));
    let items =
        value.as_array().into_iter().flatten().enumerate().map(|(at, it)| (at.to_string(), it));
    for (step, inner) in entries.chain(items) {
        found.push(format!("{prefix}/{step}"));
        pointers(inner, &format!("{prefix}/{step}"), found);
    }
}

/// Changes one thing in `config`, and says what.
fn mutate(config: &mut Value, random: &mut Random) -> String {
    let mut places = Vec::new();
    pointers(config, "", &mut places);
    // Without these, it is no Ignition config to either reader.
    places.retain(|it| !["/ignition", "/ignition/version"].contains(&it.as_str()));
    let place = random.pick(&places).clone();
    let (parent, step) = place.rsplit_once('/').unwrap();
    let key = place.rsplit('/').find(|it| it.parse::<usize>().is_err()).unwrap();
    let edges = EDGES.iter().find(|(keys, _)| keys.split(' ').any(|it| it == key));
    let mut value = config.pointer(&place).unwrap().clone();
    match (random.below(10), config.pointer_mut(parent).unwrap()) {
        (0 | 1, Value::Object(entries)) => drop(entries.remove(step)),
        (0, Value::Array(items)) => drop(items.remove(step.parse().unwrap())),
        (1..=3, Value::Array(items)) => items.push(value),
        (choice, _) => {
            let others = [
                json!(null),
                json!(""),
                json!("a"),
                json!(7),
                json!(1.5),
                json!(true),
                json!([]),
                json!({}),
            ];
            match (&mut value, edges) {
                _ if choice == 4 => value = random.pick(&others).clone(),
                (Value::String(text), Some((_, edges))) => *text = (*random.pick(edges)).to_owned(),
                (Value::String(text), None) => text.clear(),
                (Value::Number(number), _) => *number = (*random.pick(&NUMBERS)).into(),
                (Value::Bool(flag), _) => *flag = !*flag,
                (Value::Object(entries), _) => {
                    // A key from elsewhere, which may clash with one that is here.
                    let other = random.pick(&places);
                    let key = other.rsplit('/').next().unwrap().to_owned();
                    entries.insert(key, config.pointer(other).unwrap().clone());
                }
                _ => value = json!([]),
            }
            *config.pointer_mut(&place).unwrap() = value;
        }
    }
    format!("{place}: {}", config.pointer(&place).unwrap_or(&json!("(removed)")))
}

#[test]
#[ignore = "needs ignition"]
fn check_refuses_just_what_the_validator_refuses() {
    let ignition = Ignition::find();
    let is_supported = |version: &String| {
        ignition.validate(json!({"ignition": {"version": version}}).to_string()).status == 0
    };
    let versions: Vec<_> =
        (0..=6).map(|minor| format!("3.{minor}.0")).filter(is_supported).collect();
    let valid = std::fs::read(repository("fixtures/checks/ignition.yaml")).unwrap();
    let valid: Value = serde_yaml::from_slice(&valid).unwrap();
    ignition.accept(valid.to_string());

    #[expect(clippy::disallowed_methods, reason = "another seed explores further")]
    let mut random = Random(std::env::var("UCC_SEED").map_or(1, |seed| seed.parse().unwrap()));
    let (mut project, mut mutants) = (Project::new(), BTreeMap::new());
    for index in 0..MUTANTS {
        let (mut config, version) = (valid.clone(), random.pick(&versions));
        config["ignition"]["version"] = version.as_str().into();
        let changes: Vec<_> = (0..=index % 2).map(|_| mutate(&mut config, &mut random)).collect();
        let (name, text) = (format!("{index}.ign"), config.to_string());
        project = project.file(&name, &text);
        mutants.insert(name, (format!("{version} {changes:?}"), ignition.validate(text)));
    }
    let mut errors = diagnostics(&project, &Vec::from_iter(mutants.keys().map(String::as_str)));
    errors.retain(|it| it["severity"] == "error");
    let has_note =
        |error: &Value| error["notes"].as_array().unwrap().contains(&json!(VALIDATOR_NOTE));

    let (mut wrong, mut refused, mut at_boot) = (Vec::new(), 0, BTreeSet::new());
    for (name, (changes, verdict)) in &mutants {
        // The name of an inner config starts with that of its file.
        let is_own = |it: &&Value| it["file"].as_str().is_some_and(|file| file.starts_with(name));
        let own: Vec<_> = errors.iter().filter(is_own).collect();
        refused += usize::from(verdict.status != 0);
        let agrees = match verdict.status {
            0 => {
                own.iter().all(|it| !has_note(it) && AT_BOOT.iter().any(|code| it["code"] == *code))
            }
            _ => own.iter().any(|it| has_note(it) || it["code"] == "damaged-user-data"),
        };
        let messages: Vec<_> = own.iter().map(|it| it["message"].to_string()).collect();
        if !agrees {
            wrong.push(format!("{changes}\n  ucc: {messages:?}\n  validator: {}", verdict.stdout));
        } else if verdict.status == 0 && !messages.is_empty() {
            at_boot.insert((messages, name));
        }
    }
    println!(
        "specs {versions:?}: {refused} of {MUTANTS} refused, {} more fail at boot",
        at_boot.len()
    );
    BTreeSet::from_iter(at_boot.iter().flat_map(|it| &it.0)).iter().for_each(|it| println!("{it}"));
    assert!(
        wrong.is_empty(),
        "{} differ:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(30)].join("\n")
    );
    assert!((MUTANTS / 4..MUTANTS * 3 / 4).contains(&refused), "{refused}");
}
