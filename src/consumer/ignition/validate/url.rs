//! URLs as Ignition reads them. Go's parser refuses much that a browser's would repair.

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, PAD};

/// The scheme of `url` in lower case, or why it is no URL.
pub(super) fn scheme(url: &str) -> Result<String, &'static str> {
    let (url, fragment) = url.split_once('#').unwrap_or((url, ""));
    if url.bytes().any(|byte| byte.is_ascii_control()) {
        return Err("it holds a line break or another control character");
    }
    let is_scheme = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    let (scheme, rest) =
        url.split_once(':').filter(|it| is_scheme(it.0)).ok_or("it has no scheme")?;
    let rest = rest.split('?').next().unwrap_or_default();
    if !has_valid_escapes(fragment) || rest.starts_with('/') && !has_valid_escapes(rest) {
        return Err(BAD_ESCAPE);
    }
    if let Some(rest) = rest.strip_prefix("//") {
        authority(rest.split('/').next().unwrap_or_default())?;
    }
    Ok(scheme.to_ascii_lowercase())
}

const BAD_ESCAPE: &str = "a `%` is not followed by two hex digits";

fn has_valid_escapes(text: &str) -> bool {
    let is_escape = |rest: &str| rest.get(..2).is_some_and(|it| hex::decode(it).is_ok());
    text.split('%').skip(1).all(is_escape)
}

fn authority(text: &str) -> Result<(), &'static str> {
    let (user, host) = text.rsplit_once('@').unwrap_or(("", text));
    let is_allowed = |c: char, marks: &str| c.is_ascii_alphanumeric() || marks.contains(c);
    if !user.chars().all(|c| is_allowed(c, "-._:~!$&'()*+,;=%@")) {
        return Err("its user or password holds a character that needs a `%` escape");
    }
    let port = match host.strip_prefix('[') {
        Some(rest) => rest.rsplit_once(']').ok_or("its `[` is not closed")?.1,
        None => host.rfind(':').map_or("", |at| &host[at..]),
    };
    let digits = port.strip_prefix(':').unwrap_or(port);
    if !port.is_empty() && !port.starts_with(':') || !digits.bytes().all(|it| it.is_ascii_digit()) {
        return Err("its port is not a number");
    }
    let escapes_ascii = host.split('%').skip(1).any(|it| it < "8" && !it.starts_with("25"));
    let is_valid = host.chars().all(|c| !c.is_ascii() || is_allowed(c, "-._~!$&'()*+,;=:[]<>\"%"));
    if is_valid && !escapes_ascii {
        Ok(())
    } else {
        Err("its host holds a character that no host has")
    }
}

/// Why Ignition cannot decode the `data:` URL, if it cannot.
pub(super) fn data(url: &str) -> Result<(), &'static str> {
    const BASE64: GeneralPurpose =
        GeneralPurpose::new(&base64::alphabet::STANDARD, PAD.with_decode_allow_trailing_bits(true));
    let rest = url.strip_prefix("data:").ok_or("`data:` is not in lower case")?;
    let (head, data) = rest.split_once(',').ok_or("no comma stands before its data")?;
    let media_type = head.strip_suffix(";base64");
    if !is_media_type(media_type.unwrap_or(head)) {
        return Err("what stands before its comma is no media type");
    }
    if media_type.is_some() {
        return BASE64.decode(data).map(drop).map_err(|_| "it is not padded, standard base64");
    }
    if !data.bytes().all(|byte| byte.is_ascii_graphic() && !b"<>#\"{}|\\^[]`".contains(&byte)) {
        return Err("it holds a space or another character that needs a `%` escape");
    }
    if has_valid_escapes(data) { Ok(()) } else { Err(BAD_ESCAPE) }
}

fn is_media_type(text: &str) -> bool {
    const TYPES: [&str; 9] =
        ["text", "image", "audio", "video", "application", "message", "multipart", "x-", "X-"];
    let is_token = |word: &str| {
        word.bytes().all(|byte| byte.is_ascii_graphic() && !b"()<>@,;:\\\"/[]?=".contains(&byte))
    };
    let is_type = |(kind, subtype): (&str, &str)| {
        TYPES.iter().any(|it| kind.starts_with(it)) && is_token(kind) && is_token(subtype)
    };
    let is_parameter = |(name, value): (&str, &str)| {
        let is_quoted = value.len() > 1 && value.starts_with('"') && value.ends_with('"');
        let is_value =
            is_quoted || !value.is_empty() && is_token(value) && has_valid_escapes(value);
        !name.is_empty() && is_token(name) && is_value
    };
    let mut pieces = text.split(';');
    pieces.next().is_some_and(|it| it.is_empty() || it.split_once('/').is_some_and(is_type))
        && pieces.all(|it| it.split_once('=').is_some_and(is_parameter))
}
