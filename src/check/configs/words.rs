//! Words of a command in list form that YAML turns into something else, or that need a shell.

use super::items;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::path;
use crate::check::{commands, script};
use crate::consumer::python_text;
use crate::model::target::System;
use crate::syntax::schema::Text;
use crate::syntax::shell;
use crate::syntax::yaml::{Node, Value};

pub(super) fn check(config: &Node, os: Option<&System>, cx: &mut Context) {
    let commands = ["runcmd", "bootcmd"].into_iter().flat_map(|key| items(config, key));
    for (command, words) in commands.filter_map(|it| Some((it, it.as_list()?))) {
        let typed = cx.sources.slice(command.span);
        if let [word] = words
            && word.as_str().is_some_and(|it| it.contains(' ') && it.starts_with(['-', '!', '$']))
        {
            let message = "YAML reads this test as a list of one word";
            let help = format!("put it in quotes: '{typed}'");
            cx.report(Diagnostic::error(Code::COMMAND_NOT_TEXT, command.span, message).help(help));
        }
        shell_text(&Vec::from_iter(words.iter().filter_map(Node::spanned)), os, cx);
        for word in words {
            let Value::Scalar(text, _) = &word.value else { continue };
            if let Some(received) = python_text(word).filter(|received| received != text) {
                let message = format!("the command gets `{received}` for this word");
                let warning = Diagnostic::warning(Code::COMMAND_NOT_TEXT, word.span, message);
                cx.report(warning.help(format!("put it in quotes: '{text}'")));
            }
        }
    }
}

/// Words that only a shell understands.
const OPERATORS: [&str; 10] = ["|", "||", "&&", "&", ";", ">", ">>", "<", "2>", "2>&1"];
/// Programs that have a use for such a word, or hand their words to a shell.
const INTERPRETERS: &str = "eval ssh watch find tmux screen tr cut awk sed grep expr test [ paste sort \
    column printf su runuser at";

/// cloud-init quotes each word of a list, so no shell reads what is inside one.
fn shell_text(words: &[Text], os: Option<&System>, cx: &mut Context) {
    let warning = |word: &Text, message: String, help: &str| {
        Diagnostic::warning(Code::UNREAD_SHELL_TEXT, word.span, message).help(help)
    };
    let as_text = "write the command as one text, not as a list";
    let Some(program) = words.first() else { return };
    if program.contains(' ') && !program.starts_with(['-', '!', '$']) && !program.contains("{{") {
        let is_path =
            program.starts_with('/') && !program.contains(" -") && !program.contains(" /");
        if !is_path {
            let message = "all of this is taken for the name of a program".to_owned();
            return cx.report(warning(program, message, as_text));
        }
    }
    if let Some(at) = words
        .iter()
        .position(|word| shell::is_shell(word))
        .filter(|at| *at == 0 || words[*at..].len() > 2)
    {
        let (shell, rest) = (&words[at], &words[at + 1..]);
        let options = rest.iter().take_while(|word| word.starts_with('-') || ***word == "pipefail");
        let (options, operands) = rest.split_at(options.count());
        let has_text = options.iter().any(|word| !word.starts_with("--") && word.contains('c'));
        match operands {
            [text, ..]
                if !has_text && at == 0 && text.contains([' ', '\n']) && !text.contains("{{") =>
            {
                let message = format!("without `-c`, `{shell}` takes this for the name of a file");
                return cx.report(warning(text, message, "put `-c` before it"));
            }
            [text, extra, ..] if has_text && !text.contains('$') => {
                let message = format!("`{shell}` runs only the word after `-c`, and drops this");
                return cx.report(warning(extra, message, "join the command into one quoted word"));
            }
            [text, ..] if has_text => {
                let is_sh = script::is_sh(path::name(shell)) == Some(true);
                return commands::inline(text, is_sh, os, cx);
            }
            _ => {}
        }
    }
    if words.iter().any(|word| INTERPRETERS.split(' ').any(|it| it == path::name(word))) {
        return;
    }
    let needs_shell = |word: &&Text| {
        let is_variable = word
            .strip_prefix('$')
            .is_some_and(|name| shell::leading_name(name) == name && name.len() > 1);
        let is_glob = word.starts_with('/')
            && word.contains("/*")
            && matches!(path::name(program), "rm" | "cp" | "mv" | "chmod" | "chown");
        OPERATORS.contains(&word.as_str())
            || is_variable
            || is_glob
            || ["~/", "$HOME/", ">/", ">>/", "2>/"].iter().any(|start| word.starts_with(start))
            || word.contains("$(")
                && !word.trim_start().contains('\n')
                && word.split("$(").next().is_some_and(|it| !it.contains(' '))
    };
    if let Some(word) = words.iter().find(needs_shell) {
        let message = format!("no shell reads this, so `{program}` gets it as an argument");
        cx.report(warning(word, message, as_text));
    }
}
