//! The type that cloud-init gives a part.

const MARKERS: &[(&str, &str)] = &[
    ("#cloud-config-archive", "text/cloud-config-archive"),
    ("#cloud-config-jsonp", "text/cloud-config-jsonp"),
    ("#cloud-config", "text/cloud-config"),
    ("## template: jinja", "text/jinja2"),
    ("#cloud-boothook", "text/cloud-boothook"),
    ("#include-once", "text/x-include-once-url"),
    ("#include", "text/x-include-url"),
    ("#part-handler", "text/part-handler"),
    ("#!", "text/x-shellscript"),
];

pub(super) fn sniff(text: &str) -> Option<&'static str> {
    let text = text.trim_start();
    let head = text[..text.floor_char_boundary(32)].to_lowercase();
    MARKERS.iter().find(|(marker, _)| head.starts_with(marker)).map(|it| it.1)
}

pub(super) fn effective<'a>(declared: &'a str, text: &str) -> &'a str {
    let is_open = ["text/plain", "text/x-not-multipart", "text/x-shellscript"].contains(&declared);
    sniff(text).filter(|_| is_open).unwrap_or(declared)
}
