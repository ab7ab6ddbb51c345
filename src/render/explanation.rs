//! A code's section of the manual, for readers who cannot follow its relative links.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::base::diagnostic::Code;

/// The explanation of `code`, with each link written as its text and the page that it leads to.
pub(crate) fn of(code: Code) -> Option<String> {
    code.explanation().map(without_links)
}

/// `text` is from a page in `docs/diagnostics/`.
fn without_links(text: &str) -> String {
    static LINK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\[([^\[\]]+)\]\((\.\./)?([a-z0-9/-]+\.md)?(?:#([a-z0-9_-]+))?\)")
            .expect("the pattern is valid")
    });
    let replacement = |link: &Captures| {
        let Some(page) = link.get(3) else { return link[1].to_owned() };
        let folder = if link.get(2).is_some() { "docs" } else { "docs/diagnostics" };
        let section =
            link.get(4).map(|it| format!(", under \"{}\"", it.as_str().replace('-', " ")));
        format!("{} ({folder}/{}{})", &link[1], page.as_str(), section.unwrap_or_default())
    };
    LINK.replace_all(text, replacement).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_becomes_its_text_and_its_page() {
        assert_eq!(
            without_links("[a\nb](../spec.md#extra-parts), [c](size.md), [`d`](#d) and `e[0]`"),
            "a\nb (docs/spec.md, under \"extra parts\"), c (docs/diagnostics/size.md), `d` and `e[0]`"
        );
    }

    #[test]
    fn no_explanation_keeps_a_link() {
        for code in Code::all() {
            assert!(!of(code).unwrap().contains("]("), "{}", code.name());
        }
    }
}
