//! Units, and systemd's other line-based files. A comment takes a whole line.

use crate::syntax::unit::is_comment;

const BLANKS: [char; 2] = [' ', '\t'];

pub(super) fn minify(text: &str) -> Option<String> {
    let mut small = String::new();
    let mut is_continued = false;
    for line in text.split_inclusive('\n') {
        let content = line.trim_start_matches(BLANKS);
        let continues = line.trim_end().ends_with('\\');
        if is_comment(content) {
            // Releases of systemd differ on a comment that follows or ends in a continuation.
            if is_continued || continues {
                return None;
            }
        } else if is_continued {
            // Its indentation is part of the value, and if it is blank it ends the value.
            small += line;
        } else if content != "\n" {
            small += content;
        }
        is_continued = continues;
    }
    Some(small)
}

/// The first line that is neither blank nor a comment.
pub(super) fn first_line(text: &str) -> Option<&str> {
    text.lines().map(str::trim).find(|line| !line.is_empty() && !is_comment(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_lines_are_comments() {
        let unit = "# a\n\n[Service]\n  ; b\n  ExecStart=/bin/echo # c\n";
        assert_eq!(minify(unit).unwrap(), "[Service]\nExecStart=/bin/echo # c\n");
    }

    #[test]
    fn a_continued_value_stays_as_it_is() {
        let unit = "A=\"b \\\n   c\" \\\n\nD=e\n";
        assert_eq!(minify(unit).unwrap(), unit);
        assert_eq!(minify("A=b \\\n# c\n d\n"), None);
        assert_eq!(minify("# a \\\nB=c\n"), None);
    }
}
