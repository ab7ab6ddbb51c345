//! The types of the parts of user-data, how cloud-init detects them, and how it names their files.

pub(crate) const CLOUD_CONFIG: &str = "text/cloud-config";
pub(crate) const ARCHIVE: &str = "text/cloud-config-archive";
pub(crate) const JSON_PATCH: &str = "text/cloud-config-jsonp";
pub(crate) const SCRIPT: &str = "text/x-shellscript";
pub(crate) const PER_BOOT: &str = "text/x-shellscript-per-boot";
pub(crate) const PER_INSTANCE: &str = "text/x-shellscript-per-instance";
pub(crate) const PER_ONCE: &str = "text/x-shellscript-per-once";
pub(crate) const BOOTHOOK: &str = "text/cloud-boothook";
pub(crate) const JINJA: &str = "text/jinja2";
pub(crate) const INCLUDE: &str = "text/x-include-url";
pub(crate) const INCLUDE_ONCE: &str = "text/x-include-once-url";
pub(crate) const PART_HANDLER: &str = "text/part-handler";
pub(crate) const UPSTART: &str = "text/upstart-job";
pub(crate) const EKS_NODE: &str = "application/node.eks.aws";
pub(crate) const IGNITION: &str = "application/vnd.coreos.ignition+json";

/// The first line of a template.
pub(crate) const JINJA_HEADER: &str = "## template: jinja";

/// What an extra part may be, unless the spec has a list of its own.
pub(crate) const ALLOWED: &[&str] = &[
    CLOUD_CONFIG,
    SCRIPT,
    JINJA,
    BOOTHOOK,
    ARCHIVE,
    INCLUDE,
    INCLUDE_ONCE,
    PART_HANDLER,
    UPSTART,
    PER_BOOT,
    PER_INSTANCE,
    PER_ONCE,
    EKS_NODE,
];

/// The first match wins, so a marker is listed before any shorter one that it starts with.
const MARKERS: &[(&str, &str)] = &[
    ("#cloud-config-archive", ARCHIVE),
    ("#cloud-config-jsonp", JSON_PATCH),
    ("#cloud-config", CLOUD_CONFIG),
    ("#cloud-boothook", BOOTHOOK),
    (JINJA_HEADER, JINJA),
    ("#include-once", INCLUDE_ONCE),
    ("#include", INCLUDE),
    ("#part-handler", PART_HANDLER),
    ("#upstart-job", UPSTART),
    ("#!", SCRIPT),
];

/// The type that the start of `text` announces. Leading blanks and letter case do not count.
pub(crate) fn sniff(text: &str) -> Option<&'static str> {
    let text = text.trim_start();
    let starts_with = |marker: &str| {
        text.get(..marker.len()).is_some_and(|head| head.eq_ignore_ascii_case(marker))
    };
    MARKERS.iter().find(|(marker, _)| starts_with(marker)).map(|(_, kind)| *kind)
}

/// The type that cloud-init gives a MIME part: for some declared types, the text decides.
pub(crate) fn effective<'a>(declared: &'a str, text: &str) -> &'a str {
    match declared {
        "text/plain" | "text/x-not-multipart" | SCRIPT => sniff(text).unwrap_or(declared),
        _ => declared,
    }
}

/// The text of a template after its [`JINJA_HEADER`] line, if it has that line. Letter case and
/// blanks before `jinja` do not count.
pub(crate) fn template_body(text: &str) -> Option<&str> {
    let (first, rest) = text.split_once('\n')?;
    let engine = first.trim_end().to_lowercase();
    (engine.strip_prefix("## template:")?.trim_start() == "jinja").then_some(rest)
}

/// The type of a part once it is rendered, which only a template's second line tells.
pub(crate) fn rendered<'a>(content_type: &'a str, text: &str) -> &'a str {
    match text.split_once('\n').filter(|_| content_type == JINJA) {
        Some((_, body)) => sniff(body).unwrap_or(JINJA),
        None => content_type,
    }
}

/// The name of the file in which cloud-init keeps the part called `name`.
pub(crate) fn file_name(name: &str) -> String {
    let kept = |c: &char| c.is_ascii_alphanumeric() || "_-.()".contains(*c);
    name.replace('/', "_").chars().filter(kept).collect()
}
