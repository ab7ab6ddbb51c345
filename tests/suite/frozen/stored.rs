//! Project files, golden files and secrets folders.

use std::fs;

use super::{Ucc, names_below, recorded};

/// Requires that `ucc test` passes this many targets.
#[track_caller]
fn assert_passes(ucc: &Ucc, project: &str, targets: usize) {
    let run = ucc.run(&format!("test {project}"));
    assert_eq!(run.status, 0, "{}", run.stderr);
    assert!(run.stderr.contains(&format!("{targets} passed, 0 failed")), "{}", run.stderr);
}

#[test]
fn the_released_project_passes_its_golden_files() {
    assert_passes(&Ucc::current(), "fixtures", 14);
}

/// Makes `secrets/`, and gives a line for each file: its name, and its PEM label if it has one.
fn make_secrets(ucc: &Ucc) -> Vec<String> {
    ucc.run("secrets secrets").bytes();
    let folder = ucc.project.path("secrets");
    let describe = |name: String| {
        let text = fs::read_to_string(folder.join(&name)).unwrap();
        let label = text.strip_prefix("-----BEGIN ").and_then(|rest| rest.split_once('-'));
        label.map_or(name.clone(), |(label, _)| format!("{name} {label}"))
    };
    let mut lines: Vec<_> = names_below(&folder).into_iter().map(describe).collect();
    lines.sort();
    lines
}

/// The repository holds no keys, so a new folder is cut down to what the release wrote.
#[test]
fn a_secrets_folder_with_only_the_released_files_serves_every_role() {
    let released = recorded("secrets.txt", |ucc| (make_secrets(ucc).join("\n") + "\n").into());
    let released = String::from_utf8(released).unwrap();
    let ucc = Ucc::current();
    let (kept, added): (Vec<_>, Vec<_>) =
        make_secrets(&ucc).into_iter().partition(|line| released.lines().any(|it| it == line));
    assert_eq!(kept, Vec::from_iter(released.lines()));
    for line in added {
        fs::remove_file(ucc.project.path("secrets").join(line.split(' ').next().unwrap())).unwrap();
    }
    assert_passes(&ucc, "clusters.yaml", 3);
}
