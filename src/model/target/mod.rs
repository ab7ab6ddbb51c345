//! Where user-data goes: the format, the operating system and the provider.

mod format;
mod provider;
mod system;
mod version;

pub(crate) use format::Format;
pub(crate) use provider::{Channel, Provider};
pub(crate) use system::{Family, System};
pub(crate) use version::Version;

use crate::syntax::schema::choice;

choice! {
    /// When output is compressed.
    enum Compression {
        /// Only when plain text does not fit.
        Auto = "auto",
        /// Always, and as far as possible.
        Gzip = "gzip",
        None = "none",
    }
}

/// Everything about a build that is not the machine itself.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub format: Format,
    pub os: &'static System,
    pub provider: &'static Provider,
    /// The most bytes of payload, before any base64. Some providers have no known limit.
    pub limit: Option<usize>,
    pub compression: Compression,
    /// [`REVISION`], except to plan a spec as an earlier release did.
    pub revision: u32,
}

/// Counts the deliberate changes to the bytes that a spec gives. `docs/compatibility.md` has each.
pub(crate) const REVISION: u32 = 2;

impl Target {
    /// `file` with the system's own links followed. Revision 1 followed none.
    pub fn real_path(&self, file: &str) -> String {
        if self.revision == 1 { file.to_owned() } else { self.os.real_path(file) }
    }

    /// The names that the image's own user may have: the system's, and the provider's for it.
    pub fn default_users(&self) -> Vec<&'static str> {
        let (own, login) = (self.os.default_user.as_str(), self.provider.login(self.os));
        let is_another = login != own && login != "root" && self.revision > 1;
        std::iter::once(own).chain(is_another.then_some(login)).collect()
    }
}

/// Loads the entries of `$type` from a built-in data file, and lets a spec choose one by its name.
macro_rules! data_file {
    ($type:ident, $file:literal) => {
        impl $type {
            pub fn all() -> &'static [Self] {
                static ALL: std::sync::LazyLock<Vec<$type>> = std::sync::LazyLock::new(|| {
                    crate::syntax::schema::built_in(include_str!($file))
                });
                &ALL
            }

            pub fn names() -> Vec<&'static str> {
                Self::all().iter().map(|entry| entry.name.as_str()).collect()
            }

            /// The entry with this name or alias, in any letter case.
            pub fn named(name: &str) -> Option<&'static Self> {
                let name = name.trim().to_ascii_lowercase();
                Self::all().iter().find(|entry| entry.name == name || entry.aliases.contains(&name))
            }
        }

        impl crate::syntax::schema::FromYaml for &'static $type {
            fn read(
                node: &crate::syntax::yaml::Node,
                cx: &mut crate::base::context::Context,
            ) -> Option<Self> {
                crate::syntax::schema::Fields::word(node, &$type::names(), $type::named, cx)
            }

            fn schema() -> serde_json::Value {
                let names =
                    $type::all().iter().flat_map(|it| [&it.name].into_iter().chain(&it.aliases));
                let names = Vec::from_iter(names.map(String::as_str));
                crate::syntax::schema::forms::word(&names, &names)
            }
        }
    };
}
use data_file;
