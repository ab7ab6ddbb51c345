//! Template text that nothing will render, or that the template engine will fail on.

mod jinja;
mod placeholders;

use super::excerpt::{Excerpt, is_user_text};
use super::subject::Subject;
use crate::base::context::Context;
use crate::consumer::content_type::{ARCHIVE, JINJA};
use crate::model::target::Format;
use crate::model::texts::Role;
use crate::syntax::schema::Text;
use crate::syntax::yaml::Node;

/// Checks a part's whole text, since that is what cloud-init renders or leaves alone.
pub(super) fn part(content_type: &str, text: &Text, cx: &mut Context) {
    if content_type == JINJA {
        jinja::part(&Excerpt::of(text), cx);
    } else if content_type != ARCHIVE && content_type.starts_with("text/") {
        let help =
            "make `## template: jinja` the very first line, and the part's type `text/jinja2`";
        jinja::unrendered(&Excerpt::of(text), help, cx);
    }
}

/// Checks each value of a block that ucc writes out as one file, where its places are lost.
pub(super) fn values(block: &Node, cx: &mut Context) {
    if let Some(text) = block.as_str().filter(|text| !text.contains("{%")) {
        jinja::syntax(&Excerpt::new(text, block.span), &jinja::shielded(text), cx);
    }
    let inner = block.entries().iter().map(|entry| &entry.value);
    inner.chain(block.as_list().unwrap_or_default()).for_each(|node| values(node, cx));
}

pub(super) fn check(subject: &Subject, cx: &mut Context) {
    placeholders::check(subject, cx);
    // In a part, the whole text is one template, and is checked as that.
    let is_ignition = subject.destination.format.needs_ignition();
    for machine in
        subject.inputs.iter().filter(|it| it.is_lowered || is_ignition).map(|it| it.machine)
    {
        let texts = machine.texts().filter(|it| match it.role {
            Role::File { .. } if !machine.jinja => true,
            role => role.is_content() && role.is_rendered(),
        });
        let texts = texts.map(|it| Excerpt::new(it.text, it.span));
        let texts: Vec<_> =
            texts.filter(|it| it.text.contains('{') && is_user_text(it.span, cx)).collect();
        if machine.jinja {
            jinja::lowered(&texts, cx);
        } else {
            let help = match subject.destination.format {
                Format::CloudConfig => {
                    "set `jinja: true`, or use a value such as `${{ instance.hostname }}`"
                }
                _ => {
                    "only cloud-init has jinja; in a spec, use a value such as `${{ instance.hostname }}`"
                }
            };
            texts.iter().for_each(|text| jinja::unrendered(text, help, cx));
        }
    }
}
