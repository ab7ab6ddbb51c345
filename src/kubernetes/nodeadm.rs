//! The NodeConfig that EKS's nodeadm reads from a part of the user-data.

use std::sync::LazyLock;

use super::kubeadm;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::syntax::schema::{self, Text};
use crate::syntax::yaml::{self, Node};

static FIELDS: LazyLock<Node> =
    LazyLock::new(|| schema::built_in(include_str!("../../data/nodeadm.yaml")));

/// The fields by which nodeadm recognises the document.
const IDENTITY: [(&str, &str); 2] =
    [("apiVersion", "node.eks.aws/v1alpha1"), ("kind", "NodeConfig")];

pub(crate) fn check(text: &Text, cx: &mut Context) {
    let file = cx.sources.embed(text.span, text);
    // nodeadm reads the first document, and lets a repeated key pass.
    let config = match yaml::parse(text, file) {
        Ok(parsed) => parsed.documents.into_iter().next().unwrap_or(Node::null(text.span)),
        Err(error) => return cx.report(*error),
    };
    for (key, wanted) in IDENTITY.into_iter().filter(|(key, it)| config.text_at(key) != Some(it)) {
        let span = config.get(key).map_or(text.span, |found| found.span);
        let message = format!("nodeadm stops at a part whose `{key}` is not `{wanted}`");
        cx.report(
            Diagnostic::error(Code::INVALID_VALUE, span, message)
                .help(format!("write `{key}: {wanted}`")),
        );
    }
    kubeadm::check_exactly(&config, &FIELDS, cx);
}
