//! Mistakes in files: their modes, owners, places and content.

mod certificates;
mod formats;
mod kubeadm;
mod modes;
mod names;
mod owners;
mod programs;
mod volatile;

use super::subject::Subject;
use crate::base::context::Context;

pub(super) use certificates::pem;
pub(crate) use formats::toml_syntax;
pub(super) use modes::implausible;
pub(super) use programs::misplaced_shebang;

pub(super) fn check(subject: &Subject, cx: &mut Context) {
    modes::check(subject, cx);
    owners::check(subject, cx);
    names::check(subject, cx);
    programs::check(subject, cx);
    volatile::check(subject, cx);
    certificates::check(subject, cx);
    for content in subject.contents.iter().filter(|content| !content.file.append) {
        formats::check(content, cx);
    }
}
