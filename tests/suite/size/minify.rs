//! `minify`, checked with real parsers that read each text before and after. No text is run.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::cloud_init::CloudInit;
use crate::support::tools::Verdict;
use crate::support::{Project, corpus};

/// What cloud-init writes for each of `texts`, as files with this extension under `minify`.
fn minified(extension: &str, texts: &[&str]) -> Vec<String> {
    let path = |index| format!("/opt/{index}.{extension}");
    let file = |(index, text): (usize, &&str)| json!({"path": path(index), "content": text});
    let spec = json!({"files": Vec::from_iter(texts.iter().enumerate().map(file))});
    let user_data =
        Project::spec(spec.to_string()).build(&["--minify", "--provider", "nocloud"]).bytes();
    let consumed = CloudInit::newest().accept(user_data);
    (0..texts.len()).map(|index| consumed.file(&path(index)).text().to_owned()).collect()
}

/// `script` as `bash --pretty-print` prints it after parsing.
fn bash_reads(script: &str) -> String {
    let project = Project::new().file("script", script);
    let mut bash = Command::new("bash");
    let printed =
        Verdict::of(bash.args(["--pretty-print", "-O", "extglob"]).arg(project.path("script")));
    // It prints an empty line for each run of comments between commands.
    Vec::from_iter(printed.success().stdout.lines().filter(|line| !line.is_empty())).join("\n")
}

/// Requires that the first text of each pair is minified to the second, and that `parse` gives
/// the same for both.
#[track_caller]
fn check(extension: &str, cases: &[(&str, &str)], parse: impl Fn(&str) -> String) {
    let texts: Vec<_> = cases.iter().map(|(text, _)| *text).collect();
    for ((text, expected), small) in cases.iter().zip(minified(extension, &texts)) {
        assert_eq!(small, *expected);
        assert_eq!(parse(&small), parse(text));
    }
}

fn python_reads(python: impl Fn() -> Command, code: &str, text: &str) -> String {
    let project = Project::new().file("text", text);
    Verdict::of(python().args(["-c", code]).arg(project.path("text"))).success().stdout
}

#[test]
#[ignore = "needs cloud-init"]
fn shell_loses_comments_blank_lines_and_indentation() {
    let cases = [
        (
            "#!/bin/sh -e\n# a\n\nif a; then  \n  b # it's\nfi;# c\n",
            "#!/bin/sh -e\nif a; then\nb\nfi;\n",
        ),
        ("a \\\n   b \\\n# c\n\nd\n", "a \\\nb \\\n\nd\n"),
        ("a\\\n  b\\ \n\n", "a\\\n  b\\ \n"),
        ("a=(\n  b # c\n\n  [1 + 2]=d\n)\n", "a=(\nb\n[1 + 2]=d\n)\n"),
        ("case a in\n  # b\n  *) c ;; # d\nesac\n", "case a in\n*) c ;;\nesac\n"),
        ("cd \"$(dirname \"$0\")\" # a\n", "cd \"$(dirname \"$0\")\"\n"),
        ("# a\n\n  echo $LINENO\n", "\n\necho $LINENO\n"),
    ];
    check("sh", &cases, bash_reads);
}

#[test]
#[ignore = "needs cloud-init"]
fn shell_keeps_what_only_looks_like_a_comment() {
    let pieces = [
        "echo a#b $# ${#a} ${a#b} ${a:- #b} \\# a\\ #b \"\"#c",
        "echo 'a\n\n  # b' \"c\n\n  # d's\" $'e # f' `g # h`",
        "echo \"$(echo \"a # b\")\" \"${a:-\"b # c\"}\"",
        "a=$(\n  # it's (\n\n  b <(c)\n)",
        "echo $((1 << 2)) $[1 + 2] $((16#f + (1))); ((a <<= 1)); a[1 + 2]=b",
        "[[ a =~ ^(b c)$ ]] && echo @(a|b c)",
        "cat <<A <<-'B'\n# a\n\n  b\nA\n\t# c \\\n\tB",
        "cat <<A | tr '\n\n' b\n# a\nA",
        "a=$(cat <<\\A\n# )'\n\nA\n)",
        "cat <<<A",
    ];
    let pairs =
        pieces.map(|piece| (format!("# one\n{piece}\n\n# two\nend\n"), format!("{piece}\nend\n")));
    check("sh", &pairs.each_ref().map(|(text, small)| (&text[..], &small[..])), bash_reads);
}

#[test]
#[ignore = "needs cloud-init"]
fn shell_that_is_not_understood_stays_whole() {
    let texts = [
        "# a\nb=$(case c in c) d ;; esac)\n",
        "# a\n[[ a =~ (b #c) ]]\n",
        "# a\necho $'\\'' \"${a:-'}'}\"\n",
        "# a\ncat <<A\nb\\\nA\n# c\nA\n",
        "# a\nb[1<<2]=c\n",
        "# a\n((a) | b)\n",
        "# a\nec\\\nho\n",
        "# a\nalias b='cat <<C'\n",
        "# Usage: a\nsed -n 's/^# //p' \"$0\"\n",
        "### BEGIN INIT INFO\n# Provides: a\n### END INIT INFO\nb\n",
        "#!/usr/bin/env zsh\n# a\nb\n",
    ];
    check("sh", &texts.map(|text| (text, text)), bash_reads);
}

#[test]
#[ignore = "needs cloud-init"]
fn yaml_keeps_its_scalars_and_its_first_line() {
    let cloud_init = CloudInit::newest();
    let cases = [
        ("#cloud-config\n# a\n\nb: c#d # e\n", "#cloud-config\nb: c#d\n"),
        (
            "a: |\n  # b\n\n  c\n\n# d\ne: >-\n  f\n\n  # g\n",
            "a: |\n  # b\n\n  c\ne: >-\n  f\n\n  # g\n",
        ),
        ("a: |+\n  b\n\n\n# c\n\nd: e\n", "a: |+\n  b\n\n\nd: e\n"),
        ("a: |\n  b  \n# c\nd: |\n\n  e\n", "a: |\n  b  \nd: |\n\n  e\n"),
        ("a: \"b # c\n\n  d\" # e\nf: g\n\n  h\n", "a: \"b # c\n\n  d\"\nf: g\n\n  h\n"),
        (
            "a: &a [b, # c\n  d]\n\n'#': *a\n---\n# e\n--- # f\n- é\n",
            "a: &a [b,\n  d]\n'#': *a\n---\n---\n- é\n",
        ),
        ("#@ load()\n# a\nb: c\n", "#@ load()\n# a\nb: c\n"),
    ];
    let code = "import sys, yaml; print(ascii(list(yaml.safe_load_all(open(sys.argv[1], 'rb')))))";
    check("yaml", &cases, |text| python_reads(|| cloud_init.python(), code, text));
}

#[test]
#[ignore = "needs cloud-init, python"]
fn toml_keeps_its_strings() {
    let python = || Command::new("python3");
    let cases = [
        ("# a\n[b]\n\n  c = 1#d\n  e = [\n    2, # it's\n  ]\n", "[b]\nc = 1\ne = [\n2,\n]\n"),
        (
            "'#' = \"\\\" # a\" # b\nc = '\\' # d\ne = '' # f\n",
            "'#' = \"\\\" # a\"\nc = '\\'\ne = ''\n",
        ),
        (
            "a = \"\"\"\n  # b\n\n\\\"\"\" \"\"\"\" # c\n",
            "a = \"\"\"\n  # b\n\n\\\"\"\" \"\"\"\"\n",
        ),
        ("a = '''\n  # é\\''' # c\n", "a = '''\n  # é\\'''\n"),
    ];
    let code = "import sys, tomllib; print(ascii(tomllib.load(open(sys.argv[1], 'rb'))))";
    check("toml", &cases, |text| python_reads(python, code, text));
}

#[test]
#[ignore = "needs cloud-init, corpus"]
fn bash_reads_the_scripts_of_the_corpus_alike() {
    let specs = corpus::files("specs");
    let specs: Vec<Value> =
        specs.iter().map(|it| serde_yaml::from_slice(&fs::read(it).unwrap()).unwrap()).collect();
    let files = specs.iter().filter_map(|spec| spec["files"].as_array()).flatten();
    let mut scripts: Vec<_> = files.filter_map(|file| file["content"].as_str()).collect();
    scripts.retain(|text| text.starts_with("#!") && !text.contains("{{"));
    scripts.sort_unstable();
    scripts.dedup();
    let small = minified("txt", &scripts);
    for (script, small) in scripts.iter().zip(&small) {
        assert_eq!(bash_reads(small), bash_reads(script));
    }
    assert!(small.concat().len() * 10 < scripts.concat().len() * 9);
}
