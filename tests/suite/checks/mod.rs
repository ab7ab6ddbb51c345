//! `ucc check`, and the same checks during a build.

mod cloud_config;
mod command_line;
mod commands;
mod differential;
mod envelope;
mod files;
mod folders;
mod ignition;
mod kinds;
mod real_files;
mod samples;
mod schema;
mod shell_syntax;
mod templates;
mod units;
mod users;

use serde_json::Value;

use crate::support::Project;

const KEY: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g ops";

/// The diagnostics of `ucc check` with these arguments.
fn diagnostics(project: &Project, args: &[&str]) -> Vec<Value> {
    let run = project.ucc(["check", "--message-format", "json"].iter().chain(args));
    let found: Vec<Value> =
        run.stderr.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    let has_error = found.iter().any(|it| it["severity"] == "error");
    assert_eq!((run.status != 0, run.stdout.len()), (has_error, 0), "{}", run.stderr);
    assert!(
        found.iter().all(|it| it["help"].is_string() || it["severity"] == "note"),
        "{found:#?}"
    );
    found
}

/// Requires exactly `expected`, in order. Each is `severity[code] TEXT`, where `TEXT` is what
/// `input` has at the diagnostic's line and column.
#[track_caller]
fn finds_with(input: &str, options: &[&str], expected: &[&str]) {
    let found = diagnostics(&Project::new().file("input", input), &[&["input"], options].concat());
    let describe = |it: &Value| {
        let [line, column] =
            ["line", "column"].map(|key| it[key].as_u64().unwrap_or(1) as usize - 1);
        let rest: String =
            input.lines().nth(line).unwrap_or_default().chars().skip(column).collect();
        format!("{}[{}] {rest}", it["severity"].as_str().unwrap(), it["code"].as_str().unwrap())
    };
    let seen: Vec<_> = found.iter().map(describe).collect();
    let agrees =
        seen.len() == expected.len() && seen.iter().zip(expected).all(|(a, b)| a.starts_with(b));
    let messages: Vec<_> = found.iter().map(|it| it["message"].as_str().unwrap()).collect();
    assert!(agrees, "\n{input}\nexpected {expected:#?}\nfound {seen:#?}\n{messages:#?}");
}

#[track_caller]
fn finds(input: &str, expected: &[&str]) {
    finds_with(input, &[], expected);
}

#[track_caller]
fn passes(input: &str) {
    finds(input, &[]);
}

/// `text` as a YAML literal block.
fn block(text: &str, indent: usize) -> String {
    let lines = text.lines().map(|line| format!("{}{line}\n", " ".repeat(indent)));
    format!("|\n{}", lines.collect::<String>())
}

/// A spec with one step for each of `texts`.
fn steps(texts: &[&str]) -> String {
    let entries = texts.iter().map(|text| format!("  - {}", block(text, 4)));
    format!("preKubeadmCommands:\n{}", entries.collect::<String>())
}

/// A cloud-config with one entry of `runcmd` for each of `texts`.
fn runcmd(texts: &[&str]) -> String {
    steps(texts).replacen("preKubeadmCommands", "#cloud-config\nruncmd", 1)
}

/// A spec with one file.
fn file(path: &str, content: &str) -> String {
    format!("files:\n  - path: {path}\n    content: {}", block(content, 6))
}

/// A spec with one extra part.
fn part(content_type: &str, content: &str) -> String {
    format!(
        "additionalUserData:\n  - name: extra\n    type: {content_type}\n    content: {}",
        block(content, 6)
    )
}

/// Requires the same findings in a cloud-config on its own, and as a spec's extra part.
#[track_caller]
fn finds_in_config(body: &str, expected: &[&str]) {
    let config = format!("#cloud-config\n{body}");
    finds(&config, expected);
    finds(&part("text/cloud-config", &config), expected);
}
