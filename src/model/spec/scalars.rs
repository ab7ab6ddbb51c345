//! Scalars with a syntax of their own.

use serde_json::{Value as Json, json};

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::path;
use crate::syntax::schema::{self, FromYaml, Text};
use crate::syntax::yaml::{self, Node};

/// Permission bits. They are octal however they are typed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mode(pub u32);

impl FromYaml for Mode {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        let help = "write octal digits, such as `\"0644\"`";
        schema::parsed(node, "a file mode", help, cx, |text| {
            let digits = text.strip_prefix("0o").or(text.strip_prefix("0O")).unwrap_or(text);
            let mode = u32::from_str_radix(digits, 8).ok()?;
            (mode <= 0o7777 && !digits.starts_with('+')).then_some(Self(mode))
        })
    }

    fn schema() -> Json {
        schema::forms::or_text("integer", "(0[oO])?0*[0-7]{1,4}")
    }
}

/// Whole seconds, typed as `90`, `90s`, `2m` or `1h30m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Duration(pub u32);

impl Duration {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.to_ascii_lowercase().replace(' ', "");
        if let Ok(seconds) = text.parse() {
            return Some(Self(seconds));
        }
        let mut terms = text.split_inclusive(|c: char| !c.is_ascii_digit());
        let seconds = terms.try_fold(0u32, |sum, term| {
            let (count, unit) = term.split_at_checked(term.len() - 1)?;
            let units = [("s", 1), ("m", 60), ("h", 3600), ("d", 86_400)];
            let (_, unit) = units.iter().find(|(name, _)| *name == unit)?;
            sum.checked_add(count.parse::<u32>().ok()?.checked_mul(*unit)?)
        });
        seconds.filter(|_| !text.is_empty()).map(Self)
    }
}

impl FromYaml for Duration {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        schema::parsed(node, "a duration", "write it as in `30s`, `2m` or `1h30m`", cx, Self::parse)
    }

    fn schema() -> Json {
        schema::forms::or_text("integer", "[0-9][0-9 smhdSMHD]*")
    }
}

/// An absolute path on the node, in its shortest spelling.
#[derive(Clone, Debug, Default)]
pub(crate) struct NodePath(pub Text);

/// The most bytes that Linux takes in a path, and in one name of it.
const LONGEST_PATH: usize = 4095;
const LONGEST_NAME: usize = 255;

impl FromYaml for NodePath {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        let text = String::read(node, cx)?;
        let (problem, help) = if !text.starts_with('/') {
            if let Some(error) = yaml::lookalike(&text, node.span) {
                return cx.fail(error);
            }
            ("is not an absolute path", "start it with `/`; `~` and variables are not expanded")
        } else if text.split('/').any(|part| part == "..") {
            ("holds `..`", "write the path that it leads to")
        } else if text.contains(char::is_control) {
            ("holds a line break or another control character", "remove that character")
        } else if text.split('/').any(|part| part.len() > LONGEST_NAME) {
            ("has a name of more than 255 bytes", "shorten that name")
        } else if text.len() > LONGEST_PATH {
            let message = "this path is over Linux's limit of 4,095 bytes";
            return cx.fail(
                Diagnostic::error(Code::INVALID_PATH, node.span, message).help("shorten it"),
            );
        } else if path::tidy(&text) == "/" {
            ("is the root directory", "name something below it")
        } else {
            return Some(Self(node.span.with(path::tidy(&text))));
        };
        cx.fail(
            Diagnostic::error(Code::INVALID_PATH, node.span, format!("`{text}` {problem}"))
                .help(help),
        )
    }

    fn schema() -> Json {
        json!({"type": "string", "pattern": r"^(/|\$\{)"})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_add_up() {
        assert_eq!(Duration::parse("1h30m5s"), Some(Duration(5405)));
        assert_eq!(Duration::parse("90"), Some(Duration(90)));
        for wrong in ["", "m", "1.5h", "2é", "1m5", "99999999h"] {
            assert_eq!(Duration::parse(wrong), None, "{wrong}");
        }
    }
}
