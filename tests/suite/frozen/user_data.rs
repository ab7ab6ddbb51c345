//! User-data that the release built: `builds.txt` has each file's name, spec and options.

use std::fs;

use serde_json::{Value, json};

use super::{Ucc, frozen, recorded};

/// The specs without steps and boot commands, whose bytes revision 2 leaves as they are.
const SAME_BYTES: &[&str] = &["specs/files.yaml"];

/// By how many compressed bytes the minimal runner may outgrow the released one, as the upgrade note says.
const GROWTH: u64 = 700;

/// The specs without a step or a file that ucc generates, whose machine can never change.
const NOTHING_GENERATED: &[&str] =
    &["specs/files.yaml", "specs/lenient.yaml", "specs/jinja.yaml", "fixtures/multipart.yaml"];

/// One line of `builds.txt`.
struct Case {
    name: String,
    spec: String,
    options: String,
}

fn cases() -> Vec<Case> {
    let case = |line: &str| {
        let mut words = line.splitn(3, ' ').map(str::to_owned);
        let mut next = || words.next().unwrap_or_default();
        Case { name: next(), spec: next(), options: next() }
    };
    fs::read_to_string(frozen("builds.txt")).unwrap().lines().map(case).collect()
}

impl Case {
    fn is_offloaded(&self) -> bool {
        self.options.contains("--offload=")
    }

    /// The frozen file that holds the machine: the user-data, or the payload that it fetches.
    fn file(&self) -> String {
        format!("user-data/{}{}", self.name, if self.is_offloaded() { ".payload" } else { "" })
    }

    /// Without the options that only `ucc build` has.
    fn shared_options(&self) -> String {
        self.options.replace("--base64", "").replace("--offload=payload", "")
    }

    /// Builds the user-data. The file `payload` then holds the offloaded payload, or else a copy
    /// of the user-data.
    fn build(&self, ucc: &Ucc) -> Vec<u8> {
        let bytes = ucc.run(&format!("build {} {}", self.spec, self.options)).bytes();
        if !self.is_offloaded() {
            fs::write(ucc.project.path("payload"), &bytes).unwrap();
        }
        bytes
    }

    fn fingerprint(&self, ucc: &Ucc) -> Value {
        let command = format!("terraform {}", self.shared_options());
        let query = json!({"spec": self.spec}).to_string();
        ucc.run_with_input(&command, &query).json()["fingerprint"].take()
    }

    /// Whether the imported spec describes the same machine.
    fn survives_import(&self, ucc: &Ucc) -> bool {
        let imported = ucc.run(&format!("import {}", self.file()));
        fs::write(ucc.project.path("imported.yaml"), imported.stdout).unwrap();
        // On Flatcar, the default for Ignition, a step adds users to the groups outside /etc/group.
        let os = if self.options.contains("--format=ignition") { "--os=debian-13" } else { "" };
        let diff = format!("diff {} imported.yaml {os}", self.file());
        imported.status == 0 && ucc.run(diff.trim_end()).status == 0
    }

    /// The size, fingerprint, result of an import and `inspect` report that the release gave.
    fn released(&self) -> Value {
        let record = |ucc: &Ucc| {
            let size = self.build(ucc).len();
            let record = json!({
                "size": size,
                "fingerprint": self.fingerprint(ucc),
                "survivesImport": self.survives_import(ucc),
                "inspect": inspect(ucc, &self.file()),
            });
            format!("{record}\n").into()
        };
        serde_json::from_slice(&recorded(&format!("readings/{}.json", self.name), record)).unwrap()
    }
}

/// What `ucc inspect` says of the machine, without what it says of the encoding.
fn inspect(ucc: &Ucc, file: &str) -> Value {
    let report = ucc.run(&format!("inspect --json --show-secrets {file}")).json();
    let keys = ["format", "writtenByUcc", "runOrder", "losses", "machine", "settings"];
    Value::from_iter(keys.map(|key| (key, report[key].clone())))
}

/// The first place where `new` does not say what `old` does. Further keys are no difference.
fn difference(old: &Value, new: &Value) -> Option<String> {
    match (old, new) {
        (Value::Object(old), Value::Object(_)) if !old.is_empty() => {
            old.iter().find_map(|(key, old)| Some(format!(".{key}{}", difference(old, &new[key])?)))
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => (0..old.len())
            .find_map(|index| Some(format!("[{index}]{}", difference(&old[index], &new[index])?))),
        _ => (old != new).then(|| format!(" was {old}, and is {new}")),
    }
}

/// Under `UCC_FREEZE` this also records the user-data of every other spec, for the tests below.
#[test]
fn builds_without_commands_give_the_released_bytes() {
    let ucc = Ucc::current();
    let (mut compared, mut changed) = (0, Vec::new());
    for case in cases() {
        let payload = |ucc: &Ucc| {
            case.build(ucc);
            fs::read(ucc.project.path("payload")).unwrap()
        };
        let released = recorded(&format!("user-data/{}", case.name), |ucc| case.build(ucc));
        let released_payload = recorded(&case.file(), payload);
        if SAME_BYTES.contains(&&*case.spec) {
            compared += 1;
            if case.build(&ucc) != released || payload(&ucc) != released_payload {
                changed.push(format!("{} of {}", case.name, case.spec));
            }
        }
    }
    assert!(compared > 0 && changed.is_empty(), "of {compared} builds, these differ: {changed:#?}");
}

#[test]
fn inspect_shows_the_same_machine() {
    let ucc = Ucc::current();
    for case in cases() {
        let shown = inspect(&ucc, &case.file());
        assert_eq!(difference(&case.released()["inspect"], &shown), None, "{}", case.name);
        if case.is_offloaded() {
            let stub = ucc.run(&format!("inspect user-data/{}", case.name)).text();
            assert!(stub.contains("https://files.example/payload"), "{stub}");
        }
    }
}

#[test]
fn diff_shows_another_machine_and_ignores_another_encoding() {
    let ucc = Ucc::current();
    for pair in cases().windows(2) {
        let [old, new] = pair else { unreachable!() };
        let is_same =
            old.spec == new.spec && old.released()["fingerprint"] == new.released()["fingerprint"];
        let run = ucc.run(&format!("diff {} {}", old.file(), new.file()));
        let shown = String::from_utf8(run.stdout).unwrap();
        assert_eq!(run.status, i32::from(!is_same), "{} {}\n{shown}", old.name, new.name);
        assert!(is_same || shown.contains("@@"), "{}", run.stderr);
        assert!(!shown.contains("file /var/lib/ucc/run"), "{shown}");
    }
}

#[test]
fn import_gives_the_same_machine() {
    let ucc = Ucc::current();
    for case in cases() {
        if case.released()["survivesImport"] == true {
            assert!(case.survives_import(&ucc), "{}", case.name);
        } else {
            // The release itself does not give back instance values as they were.
            let spec = ucc.run(&format!("import {}", case.file())).text();
            assert!(spec.contains("preKubeadmCommands:"), "{spec}");
            assert!(!spec.contains("/var/lib/ucc/run"), "{spec}");
        }
    }
}

#[test]
fn an_unchanged_machine_keeps_its_fingerprint_and_shows_no_difference() {
    let ucc = Ucc::current();
    for case in cases() {
        let released = case.released();
        case.build(&ucc);
        let built = inspect(&ucc, "payload");
        if let Some(change) = difference(&released["inspect"]["machine"], &built["machine"]) {
            assert!(!NOTHING_GENERATED.contains(&&*case.spec), "{}: {change}", case.name);
            continue;
        }
        assert_eq!(case.fingerprint(&ucc), released["fingerprint"], "{}", case.name);
        let run = ucc.run(&format!("diff {} payload", case.file()));
        assert_eq!(run.status, 0, "{}\n{}", case.name, String::from_utf8_lossy(&run.stdout));
    }
}

/// The limit is the smallest that the release could meet.
#[test]
fn what_fitted_its_limit_needs_no_more_room_than_the_upgrade_note_says() {
    let ucc = Ucc::current();
    let is_smallest = |case: &&Case| case.options.ends_with("--compression=gzip");
    for case in cases().iter().filter(is_smallest) {
        let limit = case.released()["size"].as_u64().unwrap() + GROWTH;
        let run = ucc.run(&format!("build {} {} --limit={limit}", case.spec, case.options));
        assert_eq!(run.status, 0, "{}: {}", case.name, run.stderr);
    }
}
