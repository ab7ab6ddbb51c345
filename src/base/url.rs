//! Addresses that a node fetches from.

/// Whether `text` is an `http` or `https` URL that needs no further escaping.
pub(crate) fn is_http(text: &str) -> bool {
    let rest = text.strip_prefix("https://").or(text.strip_prefix("http://"));
    rest.is_some_and(|rest| {
        !rest.is_empty() && !rest.starts_with('/') && rest.bytes().all(is_url_byte)
    })
}

/// Like [`is_http`], and also a `file:///` URL: what a package manager takes.
pub(crate) fn is_http_or_file(text: &str) -> bool {
    is_http(text) || text.strip_prefix("file:///").is_some_and(|path| path.bytes().all(is_url_byte))
}

fn is_url_byte(byte: u8) -> bool {
    byte.is_ascii_graphic() && !b"\"\\`<>".contains(&byte)
}

/// Whether a user name, and so perhaps a password, comes before the host.
pub(crate) fn has_login(text: &str) -> bool {
    text.split('/').nth(2).is_some_and(|authority| authority.contains('@'))
}
