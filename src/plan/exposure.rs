//! Enforces `secretsInUserData: deny`.

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::model::machine::{Machine, Step};
use crate::model::options::Options;
use crate::model::setup;
use crate::model::spec::{Spec, Verdict};
use crate::model::store::Address;

/// Reports each secret in `machine`, if the spec wants none in its user-data.
pub(super) fn check(spec: &Spec, machine: &Machine, options: &Options, cx: &mut Context) {
    let Some(rule) = spec.secrets_in_user_data.filter(|rule| **rule == Verdict::Deny) else {
        return;
    };
    let secrets = cx.secrets.harmful();
    // A payload in a store can be fetched only with the node's identity. Then only the stub is
    // checked, which takes nothing from the spec but the proxy's variables.
    let is_offloaded = options.offload_url.as_deref().and_then(Address::of_payload).is_some();
    let stub = Machine {
        steps: vec![Step::new("", setup::proxy_exports(&machine.steps))],
        ..Machine::default()
    };
    let machine = if is_offloaded { &stub } else { machine };
    let mut found = Vec::new();
    for text in machine.texts() {
        for range in secrets.find(text.text) {
            let place = match text.span.is_none() {
                true => Span::NONE,
                false => Span::new(cx.sources.embed(text.span, text.text), range.clone()),
            };
            found.push((secrets.source_in(&text.text[range]), place));
        }
    }
    for file in machine.files.iter().filter(|file| file.text().is_none()) {
        found.extend(
            secrets.source_of_binary(&file.content).map(|it| (Some(it), file.content.span)),
        );
    }
    for (source, place) in found {
        let what = if source.is_some() { "this secret" } else { "what looks like a secret" };
        let source = source.filter(|source| !source.is_none());
        let message = format!("the user-data would hold {what}");
        let mut error = Diagnostic::error(
            Code::SECRET_IN_USER_DATA,
            source.unwrap_or(place).or(rule.span),
            message,
        );
        if source.is_some() && !place.is_none() {
            error = error.related(place, "it is written here");
        }
        cx.report(error.related(rule.span, "which this forbids").help(
            "let the node fetch it, with `contentFrom.store`, a step's `env`, or `kubernetes.store`",
        ));
    }
}
