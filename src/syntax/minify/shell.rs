//! Bash and POSIX sh. Only the gaps between words change, and only where all shells agree on them.
//! Shells have read the comments in a substitution in several ways, so those stay.

use super::writer::{Writer, line_length};
use crate::syntax::shell::{self, Gap, Quoting, Scan};

/// Comments that other programs read: init systems, and batch schedulers.
const DIRECTIVES: &[&str] = &["### BEGIN INIT INFO", "# chkconfig:", "#SBATCH", "#PBS"];

/// The variables that give a script its own path.
const OWN_PATH: &[&str] = &["$0", "${0}", "$BASH_SOURCE", "${BASH_SOURCE"];

pub(super) fn minify(text: &str) -> Option<String> {
    if DIRECTIVES.iter().any(|directive| text.contains(directive)) {
        return None;
    }
    let scan = shell::scan(text);
    if scan.is_ambiguous || may_read_itself(text, &scan) {
        return None;
    }
    let keeps_lines = text.contains("LINENO");
    let has_header = text.starts_with("#!") || text.starts_with("#cloud-boothook");
    let header = if has_header { line_length(text) } else { 0 };
    let (mut writer, mut copied) = (Writer::default(), 0);
    // A continued line keeps its indentation only where nothing else separates two words.
    let mut is_separated = false;
    for (range, gap) in scan.gaps.iter().filter(|(range, _)| range.start >= header) {
        if copied < range.start {
            writer.keep(&text[copied..range.start]);
            is_separated = false;
        }
        copied = range.end;
        match gap {
            Gap::Blank if is_separated => continue,
            Gap::Blank => text[range.clone()].chars().for_each(|blank| writer.space(blank)),
            Gap::Comment => {}
            Gap::LineBreak if keeps_lines => writer.end_line_even_if_empty(),
            Gap::LineBreak => writer.end_line(),
            Gap::Continuation => writer.keep(&text[range.clone()]),
        }
        is_separated = *gap == Gap::Continuation && text[..range.start].ends_with([' ', '\t']);
    }
    if copied < text.len() {
        writer.keep(&text[copied..]);
    }
    Some(writer.finish())
}

/// Whether the script's own path is used in a place where it may be opened: to print the comments
/// as help, or to unpack what follows the last command.
fn may_read_itself(text: &str, scan: &Scan) -> bool {
    let starts = scan.variables.iter().map(|range| range.start);
    starts.filter(|at| scan.quoting_at(*at) != Quoting::HereDocument).any(|at| {
        let before = text[..at].trim_end_matches([' ', '"', '-']);
        OWN_PATH.iter().any(|spelling| text[at..].starts_with(spelling))
            && !["dirname", "basename", "Usage:", "usage:"].iter().any(|it| before.ends_with(it))
    })
}
