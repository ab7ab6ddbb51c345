//! Units that the system knows by another name.

use super::model::full_name;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::check::subject::Subject;
use crate::syntax::shell::Command;

/// The verbs of `systemctl` that fail for a unit which does not exist.
const VERBS: &[&str] =
    &["start", "stop", "restart", "reload", "reload-or-restart", "enable", "disable"];

pub(super) fn check(subject: &Subject, cx: &mut Context) {
    let Some(os) = subject.destination.os else { return };
    for (absent, own) in &os.unit_names.0 {
        let unit = subject.units.get(absent);
        if unit.is_some_and(|unit| unit.own_file().is_some()) {
            continue;
        }
        let mut places: Vec<Span> = unit.and_then(|unit| unit.enabled).into_iter().collect();
        // A script that names both is ready for either.
        let scripts = subject.scripts.iter();
        for script in scripts.filter(|script| !script.commands().any(|it| names_unit(it, own))) {
            let calls = script.commands().filter(|it| it.is("systemctl", VERBS));
            let failing = calls.filter(|it| names_unit(it, absent));
            places.extend(failing.map(|command| script.at(&command.range, cx)));
        }
        for place in places {
            let message = format!("`{}` has no unit `{absent}`", os.name);
            cx.report(
                Diagnostic::warning(Code::STOCK_IMAGE, place, message).help(format!("use `{own}`")),
            );
        }
    }
}

fn names_unit(command: &Command, name: &str) -> bool {
    command.operands().any(|operand| full_name(operand) == name)
}
