//! Mistakes in steps, `runcmd`, boot commands and scripts.

mod environment;
mod packages;
mod portability;
mod reboots;
mod repeats;
mod steps;
mod syntax;
mod tracing;
mod typing;

use super::excerpt::Excerpt;
use super::script::{Script, Stage};
use super::subject::Subject;
use crate::base::context::Context;
use crate::model::target::System;
use crate::syntax::schema::Text;

pub(super) use reboots::first_reboot;

pub(super) fn check(subject: &Subject, cx: &mut Context) {
    for script in &subject.scripts {
        let is_cut = typing::cut_at_hash(script, cx);
        typing::lookalikes(script, cx);
        typing::cut_url(script, cx);
        if !is_cut {
            syntax::check(script, cx);
        }
        portability::check(script, subject.destination.os, cx);
        environment::unset_home(script, cx);
        steps::test_as_step(script, cx);
        tracing::check(script, cx);
        reboots::check(script, cx);
    }
    environment::proxies(subject, cx);
    steps::lost_state(subject, cx);
    packages::check(subject, cx);
    repeats::check(subject, cx);
}

/// Checks the `text` that a command hands to a shell with `-c`.
pub(super) fn inline(text: &Text, is_sh: bool, os: Option<&System>, cx: &mut Context) {
    // Whether or not jinja renders them, its tags are not shell syntax.
    let script = Script::new(Stage::Runcmd, vec![Excerpt::of(text)], is_sh, true);
    syntax::check(&script, cx);
    portability::check(&script, os, cx);
    typing::cut_url(&script, cx);
}
