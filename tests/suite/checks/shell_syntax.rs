//! Shell syntax, compared with `bash -n`, which parses and runs nothing.

use std::process::Command;

use super::*;
use crate::support::tools::Verdict;

const VALID: &[&str] = &[
    "case $a in (x|y) echo;; *) ;; esac",
    "a=$(case $b in x) echo 1;; esac)",
    "case a in\n  in) :\nesac",
    "select x in a b; do break; done",
    "for ((i = 0; i < 3; i++)); do echo $((1 << i)); done",
    "for x; do :; done\nfor y\nin a b\ndo :\ndone",
    "if [[ $a =~ ^(x|y)$ && -n $b ]] then :; elif ((a > 1)); then :; else :; fi",
    "f() { :; }\nfunction g { :; }\nfunction h() ( : )\ni ()\n{\n:\n}",
    "a=(1 # one\n 2 [k]=v)\ndeclare -A m=([a]=1)\na+=(3)",
    "cat <<-'A' <<B | sort\n\tif '\n\tA\n\"$(\nB",
    "x=$(cat <<E\nit's )\nE\n)",
    "diff <(a) <(b) 2>&1 >/dev/null; while read -r l; do :; done < <(c)",
    "echo \"${a:-\"b}\"}\" \"${a//'\"'/x}\" ${#a} $# '#' a#b $'it\\'s' \"$(echo \")\")\"",
    "( (a; b) | c ) && { d; } || ! e &",
    "((a); b)",
    "time { :; }; echo if then fi done }",
    "a &&\n  b |\n  c \\\n  d",
    "echo `echo \\`a\\`` # it's",
    "exec 3>&- {fd}<file; a |& b; c &>>log <<<x",
    "if a; then if b; then :; fi fi",
];

/// Each with the text at which it is reported.
const BROKEN: &[(&str, &str)] = &[
    ("echo ok\nif a; then\n  b", "if a"),
    ("if a\n  b\nfi", "fi"),
    ("for x in a b do\n  c\ndone", "c"),
    ("while a; do b; fi", "fi"),
    ("echo it's", "'s"),
    ("echo \"a\necho b", "\"a"),
    ("a=$(b", "$(b"),
    ("a=$(if b; then c)", "if b"),
    ("echo ${a", "${a"),
    ("echo `a", "`a"),
    ("echo (a)", "(a)"),
    ("a && && b", "&& b"),
    ("a |", "|"),
    ("a >", ">"),
    ("a &; b", "; b"),
    ("{ a }", "{ a"),
    ("case a in b) c; d) e;; esac", ") e"),
    ("if [[ -f a]]; then b; fi", "[[ -f"),
    ("if a; then fi", "fi"),
    ("if a; then if b; then c; fi", "if a"),
    ("f() { a;", "{ a"),
];

#[test]
fn verdicts_are_those_of_bash() {
    // For a broken `[[`, bash complains and still exits with 0.
    let parses =
        |text: &str| Verdict::of(Command::new("bash").args(["-n", "-c", text])).stderr.is_empty();
    for text in VALID {
        assert!(parses(text), "{text}");
        passes(&steps(&[text]));
    }
    for (text, place) in BROKEN {
        assert!(!parses(text), "{text}");
        finds(&steps(&[text]), &[&format!("warning[shell-syntax] {place}")]);
    }
    let stderr = Project::spec(steps(&["if a\n  b\nfi"])).ucc(["check", "spec.yaml"]).stderr;
    assert!(stderr.contains("does not expect `fi`"), "{stderr}");
}

#[test]
fn an_indented_end_leaves_a_here_document_open() {
    finds(&steps(&["cat <<EOF\n  a\n  EOF"]), &["warning[shell-syntax] EOF"]);
}

#[test]
fn runcmd_is_one_script_and_each_step_is_its_own() {
    let halves = ["if true; then", "echo a; fi"];
    passes(&runcmd(&halves));
    finds(&steps(&halves), &["warning[shell-syntax] if true", "warning[shell-syntax] fi"]);
}

#[test]
fn scripts_are_checked_in_files_parts_and_blobs() {
    let (script, expected) = ("#!/bin/bash\necho a\ndone\n", ["warning[shell-syntax] done"]);
    finds(script, &expected);
    finds(&file("/opt/a", script), &expected);
    finds(&part("text/x-shellscript", script), &expected);
    passes(&file("/opt/a", "#!/usr/bin/env python3\nprint(\"it's\")"));
    passes("#!/bin/sh\ntail -n +4 \"$0\" | tar x\nexit 0\n)'(\n");
}

#[test]
fn deep_nesting_and_huge_numbers_do_not_crash_the_parser() {
    let cases = [
        "$(".repeat(4000),
        "( ".repeat(30),
        "case a in a) ".repeat(30),
        "a 99999999999>b <<''".into(),
    ];
    for text in cases {
        assert_eq!(Project::spec(steps(&[&text])).ucc(["check", "spec.yaml"]).status, 0);
    }
}

#[test]
fn bash_is_reported_only_where_dash_runs_it() {
    let cases = [
        ("[[ -f a ]]", "[["),
        ("source /etc/a", "source"),
        ("a &>/dev/null", "&>"),
        ("set -euo pipefail", "set"),
        ("[ a == b ]", "[ a"),
        ("a=(1 2)", "a=("),
        ("a=1; echo ${a/x/y}", "${a/"),
        ("a=1; echo ${a:0:2}", "${a:"),
        ("cat <<<a", "<<<"),
        ("diff <(a) b", "<(a"),
        ("mkdir /a/{b,c}", "{b,c}"),
        ("function f { :; }", "function"),
        ("echo -e 'a\\n'", "echo"),
        ("sleep $RANDOM", "$RANDOM"),
    ];
    for (text, place) in cases {
        finds(&runcmd(&[text]), &[&format!("warning[bash-in-sh] {place}")]);
    }
    let all = cases.map(|(text, _)| text).join("\n");
    passes(&steps(&[&all]));
    passes(&format!("#!/bin/bash\n{all}\n"));
    finds_with(&runcmd(&[&all]), &["--os", "rocky-9"], &[]);
    passes(&runcmd(&["a=1; echo ${a:-1} ${a%x} '[[' \"{a,b}\" $((a + 1))", "bash -c 'source /a'"]));
    finds(&file("/opt/a", "#!/bin/sh\nsource /a"), &["warning[bash-in-sh] source"]);
    let called = file("/opt/a", "#!/bin/bash\nsource /a") + &steps(&["sh /opt/a"]);
    finds(&called, &["warning[bash-in-sh] source"]);
}
