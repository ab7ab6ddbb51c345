//! Variables that a command relies on, and that are missing or wrong at boot.

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::check::excerpt::is_user_text;
use crate::check::script::{Script, Stage};
use crate::check::subject::Subject;

/// cloud-init's units give their commands no `HOME`. ucc's runner sets one.
pub(super) fn unset_home(script: &Script, cx: &mut Context) {
    let is_cloud_inits = matches!(script.stage, Stage::Runcmd | Stage::Part);
    if !is_cloud_inits || script.text.contains("HOME=") || script.imports() {
        return;
    }
    let is_bare = |typed: &str| matches!(typed, "$HOME" | "${HOME}");
    let found = script.scan.variables.iter().find(|at| is_bare(&script.text[(*at).clone()]));
    let Some(range) = found else { return };
    let message = "`HOME` is not set when cloud-init runs this";
    let warning = Diagnostic::warning(Code::UNSET_HOME, script.at(range, cx), message);
    cx.report(warning.help("write `/root`, or start with `export HOME=/root`"));
}

/// A `no_proxy` that names only the machine itself sends all other traffic to the proxy.
pub(super) fn proxies(subject: &Subject, cx: &mut Context) {
    let files = subject.contents.iter().map(|content| content.excerpt.clone());
    let commands =
        subject.scripts.iter().filter(|it| !matches!(it.stage, Stage::File(_) | Stage::Called(_)));
    let commands = commands.flat_map(|script| script.pieces.iter().map(|(_, piece)| piece.clone()));
    for excerpt in files.chain(commands).chain(subject.unit_texts()) {
        let lists = ["no_proxy=", "NO_PROXY="].into_iter().filter(|it| excerpt.text.contains(it));
        let mut lists = lists.flat_map(|name| excerpt.text.split(name).skip(1)).map(|rest| {
            let value = rest.trim_start_matches(['"', '\'']);
            value.split(['"', '\'', '\n', ';']).next().unwrap_or_default()
        });
        let is_local = |host: &str| matches!(host, "localhost" | "127.0.0.1" | "::1" | "");
        let all_local = |list: &str| !list.is_empty() && list.split([',', ' ']).all(is_local);
        let Some(list) = lists.next().filter(|it| all_local(it) && lists.all(all_local)) else {
            continue;
        };
        if is_user_text(excerpt.span, cx) {
            let message = "metadata and cluster traffic will go to the proxy";
            let at = excerpt.place(list, cx);
            cx.report(Diagnostic::warning(Code::PROXY_TAKES_ALL, at, message).help(
                "add the metadata address, the API endpoint and the cluster's ranges; \
                 a spec's `proxy` key does that",
            ));
        }
    }
}
