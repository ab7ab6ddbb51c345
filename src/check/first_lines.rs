//! First lines that are nearly a header. cloud-init then ignores the file, or runs it as a script.

use super::excerpt::{Excerpt, range_of};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::{FileId, Span};
use crate::consumer::Decoded;
use crate::consumer::content_type::JINJA_HEADER;
use crate::syntax::schema::Text;

const CLOUD_CONFIG: &str = "#cloud-config";
/// Each header, with its common spellings and misspellings reduced to lower-case letters.
const HEADERS: [(&str, &[&str]); 4] = [
    (
        CLOUD_CONFIG,
        &["cloudconfig", "cloudinit", "cloudconf", "cloudinitconfig", "cloudconfigyaml"],
    ),
    ("#cloud-boothook", &["cloudboothook", "boothook"]),
    (JINJA_HEADER, &["templatejinja"]),
    ("#include", &["include"]),
];

/// The header that `line` is meant to be.
fn intended_header(line: &str) -> Option<String> {
    let letters = line.chars().filter(char::is_ascii_alphabetic).collect::<String>().to_lowercase();
    let is_near = |known: &&str| strsim::damerau_levenshtein(&letters, known) <= known.len() / 10;
    let is_short = letters.len() < 20 && (line.starts_with(['#', '!']) || !line.contains(':'));
    if let Some((header, _)) =
        HEADERS.iter().find(|(_, known)| is_short && known.iter().any(is_near))
    {
        return Some((*header).to_owned());
    }
    let program = line.trim_start_matches(['#', '!', ' ']);
    let is_interpreter = ["/bin/", "/usr/bin/"].iter().any(|folder| program.starts_with(folder));
    (is_interpreter && program.len() < line.len()).then(|| format!("#!{program}"))
}

fn first_line(text: &str) -> &str {
    text.trim_start().lines().next().unwrap_or_default().trim_end()
}

/// Whether `text`, which has no header, starts with a misspelt one, or has one below some comments.
pub(crate) fn is_misspelt(text: &str) -> bool {
    let mut head = text.lines().take_while(|it| it.is_empty() || it.starts_with(['#', '-']));
    intended_header(first_line(text)).is_some() || head.any(|line| line.starts_with("#!/"))
}

/// Reports the user-data in `file`, whose first line is missing or misspelt.
pub(crate) fn missing_marker(file: FileId, cx: &mut Context) {
    let text = &cx.sources[file].text;
    let at = Span::new(file, range_of(first_line(text), text));
    let below = || text.lines().find(|line| line.starts_with("#!/")).map(str::to_owned);
    let header = intended_header(first_line(text)).or_else(below).unwrap_or(CLOUD_CONFIG.into());
    let message = format!("cloud-init ignores this file: its first line is not `{header}`");
    let help = format!("make exactly `{header}` the first line, with no comment above it");
    cx.report(Diagnostic::error(Code::DROPPED_AT_BOOT, at, message).help(help));
}

pub(super) fn scripts(decoded: &Decoded, cx: &mut Context) {
    for part in decoded.scripts().filter(|part| part.text.starts_with("#!")) {
        config_as_script(&part.text, cx).into_iter().for_each(|error| cx.report(error));
    }
}

/// An error if the script `text` is a cloud-config with `#!` in or above its header.
fn config_as_script(text: &Text, cx: &mut Context) -> Option<Diagnostic> {
    let line = first_line(text);
    let mut rest = text.trim_start().lines().skip(1).filter(|line| !line.trim().is_empty());
    let is_key =
        |line: &str| line.split_once(':').is_some_and(|it| super::configs::is_top_level_key(it.0));
    let header = intended_header(line).filter(|header| !header.starts_with("#!"));
    let has_config_below = rest.find(|line| !line.starts_with('#')).is_some_and(is_key);
    let header = header.or(has_config_below.then(|| CLOUD_CONFIG.into()))?;
    let at = Excerpt::of(text).place(line, cx);
    let message = "with `#!` at its start, this is run as a script, and fails";
    let error = Diagnostic::error(Code::DROPPED_AT_BOOT, at, message);
    Some(error.help(format!("make exactly `{header}` the first line")))
}
