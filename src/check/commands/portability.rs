//! Bash in text that `/bin/sh` runs, which is dash on Debian and Ubuntu.

use std::collections::BTreeSet;

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::check::script::{Script, Stage};
use crate::model::target::{Family, System};
use crate::syntax::shell::{Command, leading_name};

const BUILTINS: [&str; 10] = [
    "source",
    "declare",
    "typeset",
    "let",
    "pushd",
    "popd",
    "shopt",
    "mapfile",
    "readarray",
    "disown",
];
const VARIABLES: [&str; 7] =
    ["RANDOM", "BASH_SOURCE", "EUID", "UID", "HOSTNAME", "PIPESTATUS", "SECONDS"];

pub(super) fn check(script: &Script, os: Option<&System>, cx: &mut Context) {
    // A script that looks at `BASH_VERSION` is taken to handle both shells.
    let is_bash = os.is_some_and(|os| os.family != Family::Debian);
    if !script.is_sh || is_bash || script.text.contains("BASH_VERSION") {
        return;
    }
    let syntax = script.scan.bash_syntax.iter().map(|(at, what)| (at, (*what).to_owned()));
    let own: BTreeSet<_> = script.scan.functions.iter().map(|it| it.value.as_str()).collect();
    let commands = script.commands().filter(|it| !own.contains(it.program()));
    let commands = commands.filter_map(|it| Some((&it.range, in_command(it)?)));
    let unset: Vec<_> =
        VARIABLES.into_iter().filter(|name| !script.text.contains(&format!("{name}="))).collect();
    let variables = script.variables().filter_map(|(name, at)| match &script.text[at.clone()] {
        typed if unset.contains(&name) && !typed.contains('-') => Some((at, format!("`${name}`"))),
        typed => Some((at, in_expansion(typed)?.to_owned())),
    });
    let help = match script.stage {
        Stage::Runcmd | Stage::Boot => "use POSIX syntax, or run it as `[bash, -c, '...']`",
        _ => "use POSIX syntax, or run the script with bash",
    };
    let mut seen = BTreeSet::new();
    for (range, what) in syntax.chain(commands).chain(variables) {
        let message = format!("{what} needs bash, but `/bin/sh` runs this");
        if seen.insert(what) {
            let warning = Diagnostic::warning(Code::BASH_IN_SH, script.at(range, cx), message);
            cx.report(warning.note("on Debian and Ubuntu, `/bin/sh` is dash").help(help));
        }
    }
}

fn in_command(command: &Command) -> Option<String> {
    let appends = |word: &str| word[leading_name(word).len()..].starts_with("+=");
    let what = match command.words.first().map_or("", |word| &word.value) {
        builtin if BUILTINS.contains(&builtin) => builtin,
        "[" | "test" if command.has("==") => "==",
        "set" if command.has("pipefail") && command.is_unconditional() => "pipefail",
        "echo" if matches!(command.arguments().next(), Some("-e" | "-ne" | "-en")) => "echo -e",
        "trap" if command.has("ERR") => "trap ERR",
        _ if command.assignments.iter().any(|word| appends(&word.value)) => "+=",
        _ => return None,
    };
    Some(format!("`{what}`"))
}

fn in_expansion(typed: &str) -> Option<&'static str> {
    let inside = typed.strip_prefix("${")?;
    if inside.starts_with('!') && inside != "!}" {
        return Some("`${!name}`");
    }
    let inside = inside.strip_prefix('#').unwrap_or(inside);
    let after_name = inside.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    match after_name.as_bytes() {
        _ if after_name.len() == inside.len() => None,
        [b'[', ..] => Some("an array"),
        [b'/', ..] => Some("`${name/from/to}`"),
        [b'^' | b',', ..] => Some("`${name^}` or `${name,}`"),
        [b':', next, ..] if !b"-=?+".contains(next) => Some("`${name:offset}`"),
        _ => None,
    }
}
