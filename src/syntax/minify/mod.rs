//! Drops comments and blank lines where the meaning cannot change.
//!
//! Each language gives up on the whole text at the first thing that it is not sure of: a file that
//! stays a few bytes larger costs little, and one that changes its meaning costs a node.

mod shell;
mod systemd;
mod toml;
mod writer;
mod yaml;

use crate::base::path;

const UNIT_EXTENSIONS: &[&str] = &[
    "service",
    "socket",
    "timer",
    "mount",
    "automount",
    "swap",
    "path",
    "target",
    "slice",
    "network",
    "netdev",
    "link",
];

/// Where systemd and its tools look for their folders.
const CONFIG_ROOTS: &[&str] = &["/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Language {
    Shell,
    /// Units, and the lists in `sysctl.d` and `modules-load.d`, whose comments are the same.
    Systemd,
    Toml,
    Yaml,
}

/// `text` minified, if the language of the file at `path` is known and anything can be dropped.
pub(crate) fn file(path: &str, text: &str) -> Option<String> {
    let language = language(path, text)?;
    // A script that names itself may read its own comments, or data after its last command.
    minify(language, text).filter(|small| language != Language::Shell || !small.contains(path))
}

/// The same for bash text that has no `#!` line: a step or a boot command.
pub(crate) fn bash(text: &str) -> Option<String> {
    // The caller trims the end, after which a continuation would join whatever comes next.
    minify(Language::Shell, text).filter(|small| !small.trim_end_matches('\n').ends_with('\\'))
}

fn minify(language: Language, text: &str) -> Option<String> {
    // Readers disagree on whether these end a line, and so on where a comment ends.
    let odd = ['\0', '\r', '\u{85}', '\u{2028}', '\u{2029}', '\u{feff}'];
    if text.contains(odd) || is_template(text) {
        return None;
    }
    let small = match language {
        Language::Shell => shell::minify(text),
        Language::Systemd => systemd::minify(text),
        Language::Toml => toml::minify(text),
        Language::Yaml => yaml::minify(text),
    };
    // An empty file has a meaning of its own: it masks a unit, for example.
    small.filter(|small| !small.is_empty() && small.len() < text.len())
}

/// Jinja's statements and comments work inside the comments of the text around them.
fn is_template(text: &str) -> bool {
    let mut comments = text.match_indices("{#");
    text.contains("{%") || comments.any(|(at, _)| !text[..at].ends_with('$'))
}

fn language(path: &str, text: &str) -> Option<Language> {
    if text.starts_with("#!") {
        // zsh and ksh have syntax that the scanner does not know.
        let program = crate::syntax::shell::interpreter(text).next()?;
        return matches!(program, "sh" | "bash" | "dash" | "ash").then_some(Language::Shell);
    }
    let extension = path::extension(path);
    let is_in = |folder: &str| {
        CONFIG_ROOTS.iter().any(|root| path::is_within(path, &format!("{root}/{folder}")))
    };
    let has_key = |key: &str| text.lines().any(|line| line.starts_with(key));
    let first = systemd::first_line(text).unwrap_or_default();
    let has_sections = first.starts_with('[');
    Some(match extension {
        "sh" | "bash" => Language::Shell,
        "toml" => Language::Toml,
        "yaml" | "yml" => Language::Yaml,
        "cfg" if is_in("cloud") => Language::Yaml,
        "conf" if is_in("sysctl.d") || is_in("modules-load.d") => Language::Systemd,
        "conf" if is_in("sysctl.conf") || (is_in("systemd") && has_sections) => Language::Systemd,
        _ if UNIT_EXTENSIONS.contains(&extension) && has_sections => Language::Systemd,
        // The name says nothing, so the text has to be unmistakable.
        _ if first == "[Unit]" => Language::Systemd,
        _ if text.starts_with("#cloud-config\n") => Language::Yaml,
        _ if first.starts_with("apiVersion: ") && has_key("kind: ") => Language::Yaml,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn the_language_follows_from_the_first_line_or_the_name() {
        let cases = [
            ("/opt/a", "#!/usr/bin/env -S bash -e\n", Some(Language::Shell)),
            ("/opt/a.sh", "#!/usr/bin/python3\n", None),
            ("/opt/a", "#!/bin/zsh\n", None),
            ("/etc/profile.d/a.sh", "a=1\n", Some(Language::Shell)),
            ("/etc/systemd/system/a.service.d/b.conf", "[Service]\n", Some(Language::Systemd)),
            ("/etc/avahi/services/a.service", "<?xml?>\n", None),
            ("/etc/sysctl.d/a.conf", "a = 1\n", Some(Language::Systemd)),
            ("/etc/nginx/a.conf", "[a]\n", None),
            ("/opt/a", "# a\n[Unit]\n", Some(Language::Systemd)),
            ("/opt/a", "apiVersion: v1\nkind: Pod\n", Some(Language::Yaml)),
            ("/etc/motd", "# Welcome\n", None),
        ];
        for (path, text, expected) in cases {
            assert_eq!(language(path, text), expected, "{path}");
        }
    }

    #[test]
    fn text_whose_meaning_could_change_is_left_alone() {
        assert_eq!(file("/a.service", "[Unit]\r\n# a\r\n"), None);
        assert_eq!(file("/etc/sysctl.d/a.conf", "# nothing\n"), None);
        assert_eq!(file("/opt/a", "#!/bin/sh\n# help\ngrep '^#' /opt/a\n"), None);
        assert_eq!(bash("# {% if a %}\nb\n# {% endif %}"), None);
        assert_eq!(bash("a \\\n# b"), None);
        assert_eq!(bash("echo ${#a} # b").as_deref(), Some("echo ${#a}"));
    }

    #[test]
    fn a_tag_on_a_list_is_kept() {
        assert_eq!(file("/a.yaml", "a: !Join [b] # c\n").as_deref(), Some("a: !Join [b]\n"));
    }

    #[test]
    fn deep_nesting_does_not_overflow_the_stack() {
        for (path, opener) in [("/a.sh", "$(\""), ("/a.toml", "a=[{"), ("/a.yaml", "[")] {
            assert_eq!(file(path, &format!("# a\n{}", opener.repeat(100_000))), None);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn any_text_only_loses_characters(text in r#"([ \n#$\\'"`(){}\[\]<|=~:;é0a-]|<<a|: ){0,24}"#) {
            for language in [Language::Shell, Language::Systemd, Language::Toml, Language::Yaml] {
                let small = minify(language, &text).unwrap_or_default();
                let mut original = text.chars();
                prop_assert!(small.chars().all(|kept| original.any(|c| c == kept)));
            }
        }
    }
}
