//! The error for user-data that does not fit. It names only remedies that it has tried.

use super::search::Budget;
use super::{Packed, Weight, fit, offload, weights};
use crate::base::diagnostic::{Code, Diagnostic, grouped};
use crate::base::source::Span;
use crate::model::machine::{Download, Machine, Source};
use crate::model::minified::minified;
use crate::model::setup::fetch_step;
use crate::model::target::{Compression, Format, Target};

/// How many of the heaviest inputs are listed, and so how many files a remedy may move.
const LISTED: usize = 5;
/// Stands in for the address of a payload or a file that the user has yet to upload.
const SAMPLE_URL: &str = "https://some-bucket.s3.eu-central-1.example.com/clusters/production/file";
/// Above this multiple of the limit, the only remedies tried are those that move content out of the
/// user-data.
const FAR_OVER_FACTOR: usize = 20;
/// No further remedy is tried once the trials have packed this many bytes of text.
const TRIAL_BYTES: usize = 900 << 10;

pub(super) fn error(
    machine: &Machine,
    target: &Target,
    packed: &Packed,
    limit: usize,
) -> Diagnostic {
    let size = packed.bytes.len();
    let state = if packed.is_compressed() { " even when compressed" } else { "" };
    let message = format!(
        "the user-data is {} bytes{state}, {} over {}",
        grouped(size),
        grouped(size - limit),
        limit_in_words(target, limit)
    );
    if packed.offloaded.is_some() {
        let error = Diagnostic::error(Code::OVER_LIMIT, Span::NONE, message);
        return error.help("this is the stub of `--offload`: shorten the URL, or raise `limit`");
    }

    let weights = weights::weights(machine, target, packed);
    let heaviest = &weights[..weights.len().min(LISTED)];
    let row = |weight: &Weight| {
        format!("\n{:>9}  {} {}", grouped(weight.share), weight.kind, weight.name)
    };
    let unit = if packed.is_compressed() { "compressed bytes" } else { "bytes" };
    let table =
        format!("the heaviest inputs, in {unit}:{}", heaviest.iter().map(row).collect::<String>());

    let files = Vec::from_iter(heaviest.iter().filter(|weight| weight.kind == "file"));
    let remedies = remedies(machine, target, size, limit, &files);
    let help = match &remedies[..] {
        [] => format!(
            "remove at least {} {unit}; `ucc size` lists every input",
            grouped(size - limit)
        ),
        [remedy] => remedy.clone(),
        _ => format!("any one of these makes it fit:\n- {}", remedies.join("\n- ")),
    };
    let at = weights.iter().map(|weight| weight.span).find(|span| !span.is_none());
    Diagnostic::error(Code::OVER_LIMIT, at.unwrap_or(Span::NONE), message).note(table).help(help)
}

/// The limit as messages name it, such as "the limit of 16,384 for `aws`".
pub(super) fn limit_in_words(target: &Target, limit: usize) -> String {
    let provider = target.provider;
    match provider.stated_limit.map(|stated| stated as usize) {
        _ if provider.limit() != Some(limit) => format!("the limit of {}", grouped(limit)),
        Some(stated) if stated != limit => format!(
            "the limit of {} for `{}` (which allows {} characters of base64)",
            grouped(limit),
            provider.name,
            grouped(stated)
        ),
        _ => format!("the limit of {} for `{}`", grouped(limit), provider.name),
    }
}

fn remedies(
    machine: &Machine,
    target: &Target,
    size: usize,
    limit: usize,
    files: &[&Weight],
) -> Vec<String> {
    let mut remedies = Vec::new();
    let mut consider = |advice: &str, size: usize| {
        remedies.extend((size <= limit).then(|| format!("{advice} ({} bytes)", grouped(size))));
        size <= limit
    };
    let mut spent = 0;
    let mut size_of = |machine: &Machine, target: &Target| {
        let packed = (spent <= TRIAL_BYTES).then(|| fit(machine, target, Budget::NONE));
        spent += packed.as_ref().map_or(0, |packed| packed.plain_size);
        packed.map_or(usize::MAX, |packed| packed.bytes.len())
    };
    // Minifying cannot help if it removes fewer plain bytes than the excess.
    let bytes = |machine: &Machine| machine.texts().map(|it| it.text.len()).sum::<usize>();

    if target.compression == Compression::None {
        let compressing = Target { compression: Compression::Auto, ..*target };
        consider("allow compression, with `compression: auto`", size_of(machine, &compressing));
    }
    if size < limit.saturating_mul(FAR_OVER_FACTOR) {
        let minified = minified(machine);
        if bytes(&minified) + (size - limit) <= bytes(machine) {
            consider("drop comments and blank lines, with `--minify`", size_of(&minified, target));
        }
        if target.format != Format::CloudConfig && target.os.formats.contains(&Format::CloudConfig)
        {
            let other = Target { format: Format::CloudConfig, ..*target };
            consider("use `--format cloud-config`", size_of(machine, &other));
        }
    }
    let mut lighter = machine.clone();
    for (index, Weight { name: path, .. }) in files.iter().enumerate() {
        for file in lighter.files.extract_if(.., |file| *file.path == *path) {
            let sha256 = crate::base::codec::sha256(path.as_bytes());
            let source = Source::Url { url: SAMPLE_URL.into(), sha256 };
            lighter.steps.insert(0, fetch_step(&Download { file, source }));
        }
        // The shares are estimates, so a trial starts once they cover half of the excess.
        if files[..=index].iter().map(|file| file.share).sum::<usize>() < (size - limit) / 2 {
            continue;
        }
        let moved = crate::base::diagnostic::quoted_list(files[..=index].iter().map(|it| &it.name));
        let advice =
            format!("let the node fetch {moved}, with `contentFrom: {{url: ..., sha256: ...}}`");
        let rest: usize = lighter.files.iter().map(|file| file.content.len()).sum();
        if rest < limit.saturating_mul(FAR_OVER_FACTOR)
            && consider(&advice, size_of(&lighter, target))
        {
            break;
        }
    }
    // The offloaded payload may be a script, which cannot hold a template or every kind of part.
    if !machine.jinja && machine.parts.is_empty() {
        let stub = offload::stub(b"", SAMPLE_URL, machine, target);
        consider("upload the payload, with `--offload FILE --offload-url URL`", stub.len());
    }
    remedies
}
