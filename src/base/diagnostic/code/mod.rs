//! The stable names of diagnostics, by area.
//!
//! A code has a section `## name` in its area's page under `docs/diagnostics/`, which
//! `ucc explain` prints, and a fixture in `fixtures/diagnostics/`. A test holds the three equal.

/// Declares the codes of one area.
macro_rules! codes {
    ($page:literal; $($constant:ident = $name:literal,)*) => {
        impl super::Code {
            $(pub const $constant: Self = Self($name);)*
        }

        pub(super) const AREA: super::Area = super::Area {
            page: include_str!(concat!("../../../../docs/diagnostics/", $page)),
            codes: &[$(super::Code::$constant),*],
        };
    };
}

mod boot;
mod catalog;
mod checks;
mod input;
mod kubernetes;
mod migrating;
mod project;
mod size;
mod spec;
mod user_data;

struct Area {
    page: &'static str,
    codes: &'static [Code],
}

const AREAS: &[Area] = &[
    input::AREA,
    spec::AREA,
    kubernetes::AREA,
    catalog::AREA,
    checks::AREA,
    size::AREA,
    user_data::AREA,
    migrating::AREA,
    project::AREA,
    boot::AREA,
];

/// A diagnostic's kebab-case name. Once released, it is never renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Code(&'static str);

impl Code {
    pub fn all() -> impl Iterator<Item = Self> {
        AREAS.iter().flat_map(|area| area.codes).copied()
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|code| code.0.eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        self.0
    }

    /// Whether it is a check, whose errors the user may allow. Any warning may be allowed.
    pub fn is_check(self) -> bool {
        checks::AREA.codes.contains(&self)
    }

    /// The code's section of the manual, without its heading.
    pub fn explanation(self) -> Option<&'static str> {
        let page = AREAS.iter().find(|area| area.codes.contains(&self))?.page;
        let sections = page.split("\n## ").filter_map(|section| section.split_once('\n'));
        sections.filter(|(title, _)| title.trim() == self.0).map(|(_, text)| text.trim()).next()
    }
}
