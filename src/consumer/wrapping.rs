//! Takes off what transport and storage put around user-data.

use serde_json::Value as Json;

use super::reader::{Reader, first_line};
use super::{Layer, LossKind, encoding, mime};
use crate::base::codec::{self, GunzipError};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::{Input, Span, text};
use crate::consumer::content_type;

/// Surrounds the base64 of a gzipped script. The script is unpacked whole before any of it runs.
pub(crate) const UNPACKING: (&str, &str) = (
    "#!/bin/bash\nset -e\n_script=$(base64 -d <<'END' | gunzip\n",
    "\nEND\n)\neval \"$_script\"\n",
);

/// Where the JSON that cloud tools and `ucc terraform` print holds the user-data.
const POINTERS: &[&str] = &[
    "/UserData/Value",
    "/UserData",
    "/LaunchTemplateData/UserData",
    "/LaunchTemplateVersions/0/LaunchTemplateData/UserData",
    "/LaunchConfigurations/0/UserData",
    "/user_data_base64",
];

/// What is left when every wrapping is off.
pub(super) struct Payload {
    pub kind: Kind,
    /// With the line ends that it came with.
    pub text: String,
    /// All of the source that holds the text, with LF for CRLF.
    pub span: Span,
    pub size: usize,
    pub depth: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    CloudInit,
    Ignition,
}

enum Found {
    Payload(Kind),
    Wrapping(&'static str, Vec<u8>),
    Nothing,
}

/// What to call `bytes`, if they are user-data or a wrapping that no spec has.
pub(crate) fn user_data_name(bytes: &[u8]) -> Option<&'static str> {
    let text = text::decode(bytes).unwrap_or_else(|error| error.shown);
    Some(match classify(&text) {
        _ if codec::is_gzip(bytes) => "compressed user-data",
        Found::Nothing => return None,
        Found::Wrapping(..) => "encoded user-data",
        Found::Payload(Kind::Ignition) => "an Ignition config",
        Found::Payload(Kind::CloudInit) => match content_type::sniff(&text) {
            None => "a MIME archive",
            Some(content_type::SCRIPT) => "a script",
            Some(content_type::BOOTHOOK) => "a boothook",
            Some(content_type::JINJA) => "a cloud-init template",
            Some(content_type::INCLUDE | content_type::INCLUDE_ONCE) => "a cloud-init include list",
            Some(_) => "a cloud-config",
        },
    })
}

pub(super) fn unwrap(input: &Input, reader: &mut Reader) -> Option<Payload> {
    let (mut bytes, mut depth) = (input.bytes.clone(), 0);
    // Errors of the wrapping, which can be given a place once there is a text.
    let mut errors = Vec::new();
    loop {
        if codec::is_gzip(&bytes) {
            if reader.layers.last().is_some_and(|layer| layer.kind == Layer::GZIP) {
                errors.push(("it is compressed twice", "compress it once"));
            }
            depth = reader.enter(Layer::GZIP, bytes.len(), depth)?;
            bytes = gunzip(&bytes, &mut errors, reader)?;
            continue;
        }
        let name = match depth {
            0 => input.name.clone(),
            _ => format!("{} (decoded)", input.name),
        };
        let text = as_saved(&bytes, &name, reader)?;
        let found = classify(&text);
        if let Found::Wrapping(kind, inner) = found {
            depth = reader.enter(kind, bytes.len(), depth)?;
            bytes = inner;
            continue;
        }
        let path = input.path.as_deref().filter(|_| depth == 0);
        let shown = text::normalise(&text);
        let file = reader.cx.sources.add(name, path, &shown);
        let span = reader.cx.sources.whole(file);
        let start = first_line(&shown, span);
        let Found::Payload(kind) = found else {
            return reader.cx.fail(not_user_data(&input.name, &shown, start));
        };
        if encoding_rs::Encoding::for_bom(&bytes).is_some() {
            let help = "save it as UTF-8 without a byte-order mark";
            errors.push(("it is saved as UTF-16 or with a byte-order mark", help));
        }
        if kind == Kind::Ignition && reader.layers.iter().any(|layer| layer.kind == Layer::GZIP) {
            let help = "wrap it in `ignition.config.replace`, with `compression: gzip`";
            errors.push(("it is gzipped, which only Akamai and VMware undo", help));
        }
        let consumer = if kind == Kind::Ignition { "Ignition" } else { "cloud-init" };
        for (error, help) in errors {
            let message = format!("{consumer} reads none of this user-data as it stands: {error}");
            reader.lose(LossKind::Dropped, start, message, help);
        }
        return Some(Payload { kind, text, span, size: bytes.len(), depth });
    }
}

fn gunzip(bytes: &[u8], errors: &mut Vec<(&str, &str)>, reader: &mut Reader) -> Option<Vec<u8>> {
    match reader.budget.gunzip_start(bytes) {
        Ok((plain, rest)) => {
            if !rest.is_empty() {
                let error = "a line break or other bytes follow the gzip data";
                errors.push((error, "store the compressed bytes exactly, or as base64"));
            }
            Some(plain)
        }
        Err(GunzipError::TooLarge) => reader.within_budget().and(None),
        Err(GunzipError::Corrupt) => reader.damaged(
            Span::NONE,
            "its gzip data is cut short or changed",
            "get it again in base64: a shell variable, an editor or PowerShell's `>` changes bytes",
        ),
    }
}

/// The text of `bytes` without a byte-order mark. UTF-8 keeps its CRLF, which counts in MIME.
fn as_saved(bytes: &[u8], name: &str, reader: &mut Reader) -> Option<String> {
    match text::as_text(bytes).filter(|text| text.contains('\n')) {
        Some(text) => Some(text.trim_start_matches('\u{feff}').to_owned()),
        None => {
            text::decode(bytes).ok().or_else(|| reader.cx.add_text(name, None, bytes).and(None))
        }
    }
}

fn classify(text: &str) -> Found {
    let body = text.trim();
    if let Some(inner) = self_unpacking(body) {
        return Found::Wrapping("self-unpacking script", inner);
    }
    if content_type::sniff(text).is_some() || mime::has_headers(body) {
        return Found::Payload(Kind::CloudInit);
    }
    if body.starts_with(['{', '"']) {
        return classify_json(body);
    }
    if let Ok(inner) = encoding::data_url(body) {
        return Found::Wrapping(Layer::DATA_URL, inner);
    }
    if let Some(value) = body.lines().take(2).find_map(|line| line.strip_prefix("USERDATA\t")) {
        return Found::Wrapping(Layer::AWS_TEXT, value.into());
    }
    // A few words are valid base64 too, but of neither gzip nor text.
    let is_gzip_or_text =
        |inner: &Vec<u8>| codec::is_gzip(inner) || !inner.is_empty() && text::decode(inner).is_ok();
    let inner = codec::unbase64(body.as_bytes()).filter(is_gzip_or_text);
    // Truncated base64 may have one digit too many to decode. Gzip is still recognised without it.
    let cut_short = || codec::unbase64(body.as_bytes().split_last()?.1).filter(is_gzip_or_text);
    let inner = inner.or_else(|| cut_short().filter(|inner| codec::is_gzip(inner)));
    inner.map_or(Found::Nothing, |inner| Found::Wrapping(Layer::BASE64, inner))
}

/// The gzip inside the script with which ucc compresses the format `shell`.
fn self_unpacking(body: &str) -> Option<Vec<u8>> {
    let body = text::normalise(body);
    codec::unbase64(
        body.strip_prefix(UNPACKING.0)?.strip_suffix(UNPACKING.1.trim_end())?.as_bytes(),
    )
}

fn classify_json(body: &str) -> Found {
    let Ok(json) = serde_json::from_str::<Json>(body) else {
        let is_broken_config = body.starts_with('{') && body.contains("\"ignition\"");
        return if is_broken_config { Found::Payload(Kind::Ignition) } else { Found::Nothing };
    };
    if json.get("ignition").is_some() {
        return Found::Payload(Kind::Ignition);
    }
    let inside = POINTERS.iter().find_map(|pointer| json.pointer(pointer));
    match inside.or(Some(&json).filter(|json| json.is_string())) {
        Some(value) => Found::Wrapping(Layer::JSON, value.as_str().unwrap_or_default().into()),
        None => Found::Nothing,
    }
}

fn not_user_data(name: &str, text: &str, start: Span) -> Diagnostic {
    let error = |message: String| Diagnostic::error(Code::NOT_USER_DATA, start, message);
    if text.trim().is_empty() {
        let message = format!("`{name}` holds no user-data: it is empty");
        return Diagnostic::error(Code::NOT_USER_DATA, Span::NONE, message)
            .help("check the command that wrote it, and that the instance has user-data");
    }
    let error = error(format!("`{name}` is not user-data that cloud-init or Ignition reads"));
    let body = text.trim_start();
    if let Some(help) = crate::syntax::yaml::code_fence(body) {
        return error.help(help);
    }
    if body.starts_with(['{', '/'])
        && let Err(cause) = serde_json::from_str::<Json>(body)
    {
        return error.help(format!("if it is JSON, mend that: {cause}"));
    }
    error
        .note("user-data starts with `#cloud-config`, `#!` or MIME headers, or is Ignition")
        .help("if it is a cloud-config, make `#cloud-config` its first line")
}
