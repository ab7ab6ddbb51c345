//! What lies around the parts of user-data: first lines, names, merges and size.

use std::collections::BTreeSet;

use super::excerpt::Excerpt;
use super::files::misplaced_shebang;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity, grouped, nearest};
use crate::base::source::Span;
use crate::consumer::content_type::{self, CLOUD_CONFIG, EKS_NODE, SCRIPT, file_name};
use crate::consumer::{Decoded, Irregularity, Layer, Loss, LossKind, Part};
use crate::model::options::Options;
use crate::model::target::{Channel, Provider};

/// What the decoder found to be lost of `parts`, as diagnostics.
pub(super) fn losses(losses: &[Loss], parts: &[Part]) -> Vec<Diagnostic> {
    let mut single_values = BTreeSet::new();
    let mut pending: Vec<_> = parts.iter().filter_map(|part| part.config.as_ref()).collect();
    while let Some(node) = pending.pop() {
        let scalars = node.entries().iter().filter(|entry| entry.value.as_str().is_some());
        single_values.extend(scalars.map(|entry| entry.key.span));
        pending.extend(node.entries().iter().map(|entry| &entry.value));
    }
    losses.iter().map(|it| loss(it, parts, &single_values)).collect()
}

fn loss(loss: &Loss, parts: &[Part], single_values: &BTreeSet<Span>) -> Diagnostic {
    let is_warning = match loss.kind {
        LossKind::Dropped => is_for_another_reader(loss, parts),
        // A later part is often meant to replace a single value.
        LossKind::Overwritten => single_values.contains(&loss.span),
        _ => false,
    };
    loss.diagnostic(if is_warning { Severity::Warning } else { Severity::Error })
}

/// Whether the dropped part is empty, or shows no sign of being meant for cloud-init.
fn is_for_another_reader(loss: &Loss, parts: &[Part]) -> bool {
    let is_about = |part: &&Part| {
        part.text.span.file == loss.span.file
            || part.declared_type.as_ref().is_some_and(|declared| declared.span == loss.span)
    };
    parts.iter().find(is_about).filter(|part| part.is_dropped).is_some_and(|part| {
        let kind = part.content_type.as_str();
        if kind == CLOUD_CONFIG {
            return part.text.lines().map(str::trim).all(|it| it.is_empty() || it.starts_with('#'));
        }
        let is_meant = part.text.trim_start_matches(['\u{feff}', ' ', '\n']).starts_with('#')
            || nearest(kind, content_type::ALLOWED.iter().copied()).is_some()
            || ["text/cloud", "text/x-", "text/y"].iter().any(|start| kind.starts_with(start));
        parts.len() > 1 && !is_meant
    })
}

pub(super) fn check(decoded: &Decoded, cx: &mut Context) {
    missing_shebangs(decoded, cx);
    script_order(decoded, cx);
    double_base64(decoded, cx);
}

fn missing_shebangs(decoded: &Decoded, cx: &mut Context) {
    for part in decoded.scripts().filter(|part| !part.text.starts_with("#!")) {
        let text = Excerpt::of(&part.text);
        let error = misplaced_shebang(&text, Severity::Error, cx).unwrap_or_else(|| {
            let at = text.place(part.text.trim().lines().next().unwrap_or(&part.text), cx);
            Diagnostic::warning(
                Code::BAD_SHEBANG,
                at,
                "without a `#!` line, this script is not run",
            )
            .help("make `#!/bin/bash` its first line")
        });
        cx.report(error);
    }
}

fn script_order(decoded: &Decoded, cx: &mut Context) {
    let scripts: Vec<_> = decoded.scripts().filter(|part| part.content_type == SCRIPT).collect();
    // Unnamed parts, and names that start with numbers of one width, are in a deliberate order.
    let is_reversed = |pair: &&[&Part]| {
        let [first, second] = [0, 1].map(|index| file_name(&pair[index].name));
        let width = |name: &str| name.bytes().take_while(u8::is_ascii_digit).count();
        first > second && (width(&first) == 0 || width(&first) != width(&second))
    };
    if let Some([first, second]) = scripts.windows(2).find(is_reversed) {
        let message =
            format!("`{}` runs before `{}`: scripts run in name order", second.name, first.name);
        cx.report(
            Diagnostic::warning(Code::SCRIPT_ORDER, second.name.span, message)
                .related(first.name.span, "this comes first in the archive")
                .help("start the names with numbers of one width, such as `01-` and `02-`"),
        );
    }
}

fn double_base64(decoded: &Decoded, cx: &mut Context) {
    let outermost = decoded.layers.iter().take(2).map(|layer| layer.kind.as_str());
    if outermost.eq([Layer::BASE64; 2]) {
        let message = "this user-data is in base64 twice, and the provider undoes that once";
        let help = "give base64 only to a field that asks for it, such as `user_data_base64`";
        cx.report(Diagnostic::error(Code::DROPPED_AT_BOOT, Span::NONE, message).help(help));
    }
}

/// Karpenter and nodeadm read an archive with Go's library, which is stricter than Python's.
fn strict_readers(decoded: &Decoded, provider: &Provider, cx: &mut Context) {
    let has_node_config = decoded.parts.iter().any(|part| part.content_type == EKS_NODE);
    if provider.channel != Channel::Multipart && !has_node_config {
        return;
    }
    for Irregularity { span, fault, help } in &decoded.irregularities {
        let message = format!("Karpenter and nodeadm refuse this archive: {fault}");
        cx.report(Diagnostic::warning(Code::IRREGULAR_ARCHIVE, *span, message).help(*help));
    }
}

/// Checks the payload against the provider's channel and limit. If neither a provider nor a limit
/// is given, the default provider's limit gives only a warning.
pub(crate) fn size(name: &str, decoded: &Decoded, options: &Options, cx: &mut Context) {
    let provider = options.provider.unwrap_or(Provider::standard());
    strict_readers(decoded, provider, cx);
    let is_bare_multipart = decoded.layers.iter().all(|layer| layer.kind != Layer::GZIP)
        && decoded.layers.iter().any(|layer| layer.kind.contains("multipart"));
    if provider.channel == Channel::Multipart && !is_bare_multipart {
        let message = format!("`{}` takes only uncompressed MIME multipart", provider.name);
        let error = Diagnostic::error(Code::UNSUPPORTED_FORMAT, Span::NONE, message);
        cx.report(error.help(format!("`ucc import {name}`, and build that for this provider")));
    }
    let limit = options.limit.map(|limit| limit as usize).or(provider.limit());
    let Some(limit) = limit.filter(|limit| decoded.size() > *limit) else { return };
    let whose = if options.limit.is_some() { "the given" } else { &format!("{}'s", provider.name) };
    let (size, limit) = (grouped(decoded.size()), grouped(limit));
    let message = format!("`{name}` has {size} bytes, which is over {whose} limit of {limit}");
    let help =
        "`ucc import` it and build it, which compresses; or name the `--provider` that it is for";
    if options.provider.is_some() || options.limit.is_some() {
        cx.report(Diagnostic::error(Code::OVER_LIMIT, Span::NONE, message).help(help));
    } else if !decoded.is_own {
        cx.report(Diagnostic::warning(Code::OVER_LIMIT, Span::NONE, message).help(help));
    }
}
