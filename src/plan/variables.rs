//! A step's `env`.

use super::require;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::model::machine::{Machine, VariableValue};
use crate::model::texts::Role;
use crate::syntax::schema::{Named, Text};
use crate::syntax::{jinja, shell};

/// Variables that are read-only in bash.
const READ_ONLY: [&str; 6] = ["BASHOPTS", "BASH_VERSINFO", "EUID", "PPID", "SHELLOPTS", "UID"];

/// The variables of a step. `runs` is true if the step has `run` or `parallel`.
pub(super) fn env(
    supplied: &Named<VariableValue>,
    runs: bool,
    cx: &mut Context,
) -> Vec<(Text, VariableValue)> {
    if let Some((name, _)) = supplied.0.first().filter(|_| !runs) {
        let message = "a wait or a reboot runs nothing that could read this variable";
        let error = Diagnostic::error(Code::CONFLICTING_KEYS, name.span, message);
        cx.report(error.help("move `env` to a step with `run`"));
    }
    for (name, value) in &supplied.0 {
        let is_name = !name.is_empty()
            && shell::leading_name(name) == **name
            && !name.starts_with(|c: char| c.is_ascii_digit());
        let is_allowed = !READ_ONLY.contains(&name.as_str()) && !name.starts_with("_ucc");
        let help =
            "use letters, digits and `_`, and no name that bash or the runner keeps for itself";
        require(is_name && is_allowed, name, "cannot be a step's variable", help, cx);
        if value.text().contains('\0') {
            let error = Diagnostic::error(
                Code::INVALID_VALUE,
                value.text().span,
                "a variable cannot hold a NUL",
            );
            cx.report(error.help("put the value in a file"));
        }
    }
    supplied.0.clone()
}

/// Reports a value with both a jinja tag and a single quote. The runner quotes each value for the
/// shell, and jinja cannot parse an escaped quote inside a tag.
pub(super) fn check_tags(machine: &Machine, cx: &mut Context) {
    let values = machine.texts().filter(|it| machine.jinja && matches!(it.role, Role::Variable));
    for value in values.filter(|it| jinja::has_tag(it.text) && it.text.contains('\'')) {
        let message = "under `jinja`, a variable with a tag cannot hold a single quote";
        let error = Diagnostic::error(Code::INVALID_VALUE, value.span, message);
        cx.report(error.help("use double quotes, or set the variable in the step's own text"));
    }
}
