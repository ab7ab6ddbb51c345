//! A value in shell text stays text or is refused, as real bash confirms.

use std::process::Command;

use proptest::prelude::*;
use proptest::sample::select;

use crate::common::seeded;
use crate::support::{Project, Run, Verdict};

/// Each prints the value at `@` between brackets, if that value stays text. The flag says whether
/// ucc has to accept `| quote` there.
const PLACES: &[(&str, bool)] = &[
    ("printf '[%s]' @", true),
    ("x=@; printf '[%s]' \"$x\"", true),
    ("printf %s \"$(printf '[%s]' @)\"", true),
    ("x=`printf '[%s]' @`; printf %s \"$x\"", true),
    ("x=`printf %s \"$(printf '[%s]' @)\"`; printf %s \"$x\"", true),
    ("printf %s \"`printf '[%s]' @`\"", false),
    ("printf '[%s]' \"@\"", false),
    ("printf '[%s]' '@'", false),
    ("printf '[%s]' $'@'", false),
    ("printf '[%s]' ${unset:-@}", true),
    ("printf '[%s]' \"${unset:-@}\"", false),
    ("a=(@); printf '[%s]' \"${a[0]}\"", true),
    ("declare -A m; m[@]=1; for k in \"${!m[@]}\"; do printf '[%s]' \"$k\"; done", true),
    ("case x in x) printf '[%s]' @;; esac", true),
    ("f() { printf '[%s]' @; }; f", true),
    ("((true); printf '[%s]' @)", true),
    ("x=$(cat <<END\n[@]\nEND\n); printf %s \"$x\"", false),
    ("x=$(cat <<'END'\n[@]\nEND\n); printf %s \"$x\"", false),
    ("cat >/dev/null <<END; printf '[%s]' @\nit's\nEND", true),
    ("cat <(printf '[%s]' @)", true),
];

/// Each uses the value at `@` in a way that prints nothing.
const SILENT_PLACES: &[&str] = &[
    ": # @",
    ": $((@))",
    "((@))",
    "a[@]=1",
    ": ${a[@ ]}",
    ": ${HOME:@}",
    ": \\@",
    ": $@",
    ": <<END\n  END\n@\nEND",
    ": <<<a <<END\n@\nEND",
    ": <<-END\n\t@\n\tEND",
    "[[ a =~ (@) ]]",
];

/// Lines that a shell parser could mistake for the start of a quote or a here-document.
const LINES_BEFORE: &[&str] = &[
    "",
    "n=$((1 << 2))",
    ": <<END-CONF\nit's\nEND-CONF",
    ": <<<word",
    "# it's <<A",
    ": \"it's\" '\"' \\' ${#n} a#b",
    "case a in (a) : ;; esac",
    ": `: \\`:\\``",
];

/// Values are made by joining these.
const PIECES: &[&str] = &[
    "a",
    " ",
    "\n",
    "'",
    "\"",
    "\\",
    "`",
    "$",
    "#",
    ";",
    ")",
    "]",
    "}",
    "*",
    "é",
    "END",
    "\nEND\n",
    "$(touch ran)",
    "`touch ran`",
    "a[$(touch ran)]",
    ";touch ran;",
    "\ntouch ran\n",
];

/// What bash prints for `script` with `value` filled in by ucc, or `None` if ucc refuses it.
fn run(script: &str, value: &str) -> Option<String> {
    let spec = serde_json::json!({
        "vars": {"v": {}},
        "files": [{"path": "/f", "content": format!("#!/bin/bash\n{script}\n"), "permissions": "0755"}],
    });
    let project = Project::spec(spec.to_string());
    let built = project.build(&["--set", &format!("v={value}"), "--allow", "shell-syntax"]);
    if built.status != 0 {
        built.refused("unquoted-value");
        return None;
    }
    let script = super::content(built);
    let output =
        Verdict::of(Command::new("bash").args(["-c", &script]).current_dir(project.path("")));
    assert!(!project.path("ran").exists(), "{script}");
    Some(output.stdout)
}

/// `place` with the variable `v` and `filter` in place of its first `@`.
fn fill(place: &str, filter: &str) -> String {
    place.replacen('@', &format!("${{{{ v{filter} }}}}"), 1)
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn a_value_stays_text_or_is_refused(
        before in select(LINES_BEFORE),
        place in select(Vec::from_iter(PLACES.iter().map(|it| it.0).chain(SILENT_PLACES.iter().copied()))),
        filter in select(vec![" | quote", " | quote", "", " | string"]),
        value in prop::collection::vec(select(PIECES), 1..4).prop_map(|it| it.concat()),
    ) {
        if let Some(printed) = run(&format!("{before}\n{}", fill(place, filter)), &value) {
            let expected = if SILENT_PLACES.contains(&place) { String::new() } else { format!("[{value}]") };
            prop_assert_eq!(printed, expected);
        }
    }
}

#[test]
fn a_quoted_value_is_taken_wherever_quotes_protect_it() {
    for before in LINES_BEFORE {
        for (place, _) in PLACES.iter().filter(|(_, is_quotable)| *is_quotable) {
            let script = format!("{before}\n{}", fill(place, " | quote"));
            assert_eq!(run(&script, "it's a b").as_deref(), Some("[it's a b]"), "{script}");
        }
    }
}

#[test]
fn a_value_is_not_taken_for_the_text_of_its_expression() {
    for (expression, value) in
        [("v | lower", " "), ("v | trim", "v | trim"), ("v | replace('a', ' ')", "a")]
    {
        assert_eq!(run(&format!("echo /data/${{{{ {expression} }}}}/cache"), value), None);
    }
    let constant =
        "echo ${{ 'a  b' if v else '' }} ${{ none | default('c;') if v == 'x' else '' }}";
    assert_eq!(run(constant, "1").as_deref(), Some("a b\n"));
}

#[test]
fn a_plain_word_cannot_end_a_here_document() {
    assert_eq!(run("cat <<END\n${{ v }}\ntouch ran\nEND", "END"), None);
    assert_eq!(run("cat <<${{ v }}\na\n${{ v }}", "END").as_deref(), Some("a\n"));
}

#[test]
fn the_script_of_a_shell_is_found_among_its_options() {
    let build = |words: &str| {
        let command = format!("[{words}, 'echo ${{{{ v }}}}']");
        Project::spec(format!("vars: {{v: {{default: 'a; b'}}}}\ncommands: [{command}]")).build(&[])
    };
    for words in ["bash, -c", "bash, -euo, pipefail, -c", "su, -s, /bin/sh, nobody, -c"] {
        build(words).refused("unquoted-value");
    }
    for words in
        ["bash, --norc, -c", "bash, -ce", "bash, -c, -e", "bash, -c, --", "bash, -c, -o, pipefail"]
    {
        let run = build(words);
        assert_eq!((run.status, run.codes()), (0, vec!["unquoted-value"]), "{words}");
    }
    for words in ["bash, -c, 'echo \"$1\"', name", "bash, /opt/a.sh, -config"] {
        assert_eq!(build(words).status, 0, "{words}");
    }
}

#[test]
fn a_list_after_unusual_options_of_a_shell_gives_several_words() {
    let build = |words: &str| {
        let spec = format!("vars: {{v: {{default: [ls, a]}}}}\ncommands: [[bash, -ce, {words}]]");
        Project::spec(spec).build(&[]).text()
    };
    assert_eq!(build("'${{ v }}'"), build("ls, a"));
}

/// Builds a file with `content`, in which the variable `v` is `value`.
fn build_file(content: &str, value: &str) -> Run {
    let spec = serde_json::json!({
        "vars": {"v": {"default": value}, "key": {"default": "name"}},
        "files": [{"path": "/etc/a", "content": content}],
    });
    Project::spec(spec.to_string()).build(&[])
}

/// Asserts that `expression` at the `@` of `text` gets a warning, and prints `value` unchanged.
fn assert_only_warns(text: &str, expression: &str, value: &str) {
    let run = build_file(&text.replace('@', &format!("${{{{ {expression} }}}}")), value);
    assert_eq!(run.codes(), ["unquoted-value"], "{text} with {expression}");
    assert_eq!(run.text(), build_file(&text.replace('@', value), "").text());
}

#[test]
fn a_value_in_what_may_be_a_drop_in_gets_a_warning() {
    for section in ["Socket", "Path", "Automount", "Swap", "Slice", "Scope", "Install"] {
        for value in ["a\nOther=b", "%t/a.sock", "C:\\"] {
            assert_only_warns(&format!("[{section}]\nKey=@\n"), "v", value);
        }
    }
    assert_only_warns("[Socket]\nExecStartPre=/bin/echo @\n", "v | systemd", "$HOME");
}

#[test]
fn a_value_below_a_header_in_another_letter_case_gets_a_warning() {
    assert_only_warns("## Template: Jinja\n#!/bin/sh\necho @\n", "v", "a; b");
    assert_only_warns("#Cloud-Config\nfinal_message: @\n", "v", "a\nb: c");
}

#[test]
fn a_filter_that_misses_the_printed_operand_gets_a_warning() {
    let config = ("#cloud-config\nfinal_message: @\n", "tojson");
    let unit = ("[Unit]\nDescription=@\n", "systemd");
    for (text, own_filter) in [config, unit] {
        for filter in [own_filter, "raw"] {
            for operands in ["v if v else 'b'", "v or 'b'", "v if v else '\\n'"] {
                assert_only_warns(text, &format!("{operands} | {filter}"), "a\nMARK: 1");
            }
            let codes = |operands: &str| {
                let content = text.replace('@', &format!("${{{{ {operands} | {filter} }}}}"));
                build_file(&content, "50%; a: 'b'").codes().join(" ")
            };
            assert_eq!(codes("v ~ key"), "unquoted-value");
            for operands in [
                "v",
                "'k: 1% ' ~ v",
                "key ~ ':\\n  ' ~ v",
                "(v if v else 'b')",
                "key if not v else v",
                &format!("v | {filter} ~ ': ' ~ v"),
            ] {
                assert_eq!(codes(operands), "", "{operands} | {filter}");
            }
        }
    }
}
