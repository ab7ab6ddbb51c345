//! Steps that run in the background, and the waits for them.

use std::collections::BTreeSet;

use super::overlap::Downloads;
use super::schedule::Schedule;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::model::machine::{Action, Purpose, Stage, Step};
use crate::syntax::schema::Text;

/// The steps of `schedule` in order, with a wait before each one that needs a background step to
/// have ended.
///
/// The runner itself waits for every background step before a reboot, and before the run ends.
pub(super) fn steps(schedule: &Schedule, mut downloads: Downloads, cx: &mut Context) -> Vec<Step> {
    let (mut steps, mut errors) = (Vec::new(), Vec::new());
    // The names of the background steps so far, and those that nothing has waited for yet.
    let (mut started, mut running) = (BTreeSet::new(), Vec::<&Text>::new());
    for (index, ((stage, _), step)) in schedule.positions().enumerate() {
        downloads.wait_before(stage, step, &mut steps);
        if step.is_for(Purpose::Kubeadm) || stage == Stage::CatalogScript {
            steps.extend(running.drain(..).map(|name| Step::wait_for(name, Purpose::WaitForStep)));
        }
        if let Action::Wait(name) = &step.action {
            if !started.contains(name.as_str()) {
                // An earlier foreground step has ended already, so the wait is dropped.
                let error = check_wait(name, index, schedule);
                // An unknown step may be one that had an error.
                errors.extend(error.filter(|it| it.code != Code::UNKNOWN_STEP || !cx.has_errors()));
                continue;
            }
            running.retain(|it| step.allow_failure || *it != name);
        } else if step.action == Action::Reboot {
            running.clear();
        } else if step.background {
            if !started.insert(step.name.as_str()) {
                running.retain(|it| **it != step.name);
            }
            running.push(&step.name);
        }
        steps.push(downloads.start(step));
    }
    errors.into_iter().for_each(|error| cx.report(error));
    downloads.finish(&mut steps);
    steps
}

/// The error for the wait at `index`, unless the step `name` has ended by then.
fn check_wait(name: &Text, index: usize, schedule: &Schedule) -> Option<Diagnostic> {
    let steps = || schedule.positions().map(|(_, step)| step);
    let has_name = |(_, step): &(usize, &Step)| step.and_members().any(|it| it.name == *name);
    let error = match steps().enumerate().find(has_name) {
        None if **name == "setup" => return None,
        None => {
            let message = format!("there is no step `{name}`");
            let names = steps().take(index).map(|step| step.name.as_str());
            Diagnostic::error(Code::UNKNOWN_STEP, name.span, message).suggest(name, names)
        }
        Some((at, step)) if at < index && step.background => {
            let message = format!("`{name}` is a member of a parallel step in the background");
            Diagnostic::error(Code::UNKNOWN_STEP, name.span, message)
                .help(format!("wait for `{}`, or make the member a step of its own", step.name))
        }
        Some((at, _)) if at < index => return None,
        Some((at, _)) if at == index => {
            Diagnostic::error(Code::ENDLESS_WAIT, name.span, "this step waits for itself")
                .help("name an earlier step that has `background: true`")
        }
        Some((_, step)) => {
            let message = format!("this wait would never end: `{name}` starts only after it");
            Diagnostic::error(Code::ENDLESS_WAIT, name.span, message)
                .related(step.name.span, "it starts here")
                .help("move the wait after that step")
        }
    };
    Some(error)
}
