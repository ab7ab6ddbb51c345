//! Chooses the format, the operating system and the provider, and reports combinations that cannot
//! work.

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, quoted_list};
use crate::base::source::{Span, Spanned};
use crate::model::spec::Spec;
use crate::model::target::{Channel, Compression, Format, Provider, REVISION, System, Target};

/// The target that `spec` names, with the defaults filled in. It is returned even after an error.
pub(crate) fn target(spec: &Spec, os: Option<&'static System>, cx: &mut Context) -> Target {
    fn span_of<T>(key: Option<Spanned<T>>) -> Span {
        key.map_or(Span::NONE, |key| key.span)
    }
    let named_format = spec.format.map(|format| format.value);
    let os = os.unwrap_or_else(|| System::standard(named_format));
    let format = named_format.unwrap_or(os.formats[0]);
    let provider = spec.provider.map_or_else(Provider::standard, |provider| provider.value);
    let compression = spec.compression.map_or(Compression::Auto, |it| it.value);

    if !os.formats.contains(&format) {
        let named_at = spec.os.as_ref().map_or(Span::NONE, |name| name.0.span);
        cx.report(unread_format(os, format, span_of(spec.format).or(named_at)));
    }
    if provider.channel == Channel::Multipart {
        let name = &provider.name;
        let unsupported = |span: Span, what: &str, help: &str| {
            let message = format!("`{name}` takes only uncompressed MIME multipart, {what}");
            Diagnostic::error(Code::UNSUPPORTED_FORMAT, span.or(span_of(spec.provider)), message)
                .note("the provider merges a part of its own into the user-data")
                .help(help)
        };
        if !format.can_be_a_part() || os.cloud_init.is_none() {
            let help = "with a custom image nothing is merged: use `provider: aws`";
            cx.report(unsupported(span_of(spec.provider), "which Ignition cannot read", help));
        } else if compression == Compression::Gzip {
            cx.report(unsupported(
                span_of(spec.compression),
                "and so no gzip",
                "use `compression: auto`",
            ));
        }
    }
    let limit = spec.limit.map(|limit| limit as usize).or(provider.limit());
    Target { format, os, provider, limit, compression, revision: REVISION }
}

fn unread_format(os: &System, format: Format, span: Span) -> Diagnostic {
    let formats = quoted_list(os.formats.iter().map(Format::to_string));
    let help = format!("use a format that it reads ({formats}), or another `os`");
    if os.with_agent.contains(&format) {
        let message = format!("a stock `{}` image does not read the format `{format}`", os.name);
        return Diagnostic::warning(Code::FORMAT_NEEDS_AGENT, span, message)
            .help(format!("{help}; if your image has that agent, allow this warning"));
    }
    let why = match format {
        Format::CloudConfig => {
            "it has no cloud-init: Ignition reads neither cloud-config nor multipart, and \
             Flatcar's coreos-cloudinit has no `runcmd`"
        }
        _ => "it has no package of Ignition",
    };
    let message = format!("`{}` cannot read the format `{format}`", os.name);
    Diagnostic::error(Code::UNSUPPORTED_FORMAT, span, message).note(why).help(help)
}

/// Whether cloud-init is to render `{{ }}`. Reports `jinja` in a format that nothing renders.
pub(super) fn jinja(spec: &Spec, target: &Target, cx: &mut Context) -> bool {
    let Some(jinja) = spec.jinja.filter(|jinja| jinja.value) else { return false };
    if !target.format.renders_jinja() {
        let message = format!("nothing renders jinja in the format `{}`", target.format);
        cx.report(Diagnostic::error(Code::UNSUPPORTED_FEATURE, jinja.span, message).help(
            "remove `jinja`; `${{ instance.hostname }}` and the other instance values work in every format",
        ));
    }
    true
}
