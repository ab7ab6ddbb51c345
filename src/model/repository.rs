//! A package repository on the node: its files, and the commands that read its index.

use std::collections::BTreeMap;

use crate::base::source::Span;
use crate::base::url;
use crate::model::machine::{Purpose, Step};
use crate::model::setup;
use crate::model::target::Family;
use crate::syntax::shell;

/// Without this option, apt only warns about a server that does not answer.
const STRICT_UPDATE: &str = "apt-get update -o APT::Update::Error-Mode=any";
/// The settings that ucc writes itself.
pub(crate) const OWN_OPTIONS: [&str; 5] = ["signed-by", "trusted", "baseurl", "gpgcheck", "gpgkey"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Manager {
    Apt,
    Dnf,
}

impl Manager {
    pub fn of(family: Family) -> Option<Self> {
        match family {
            Family::Debian => Some(Self::Apt),
            Family::Rhel => Some(Self::Dnf),
            Family::Flatcar | Family::FedoraCoreos => None,
        }
    }

    /// The path of the armored key of the repository `name`.
    pub fn key_path(self, name: &str) -> String {
        match self {
            Self::Apt => format!("/etc/apt/keyrings/{name}.asc"),
            Self::Dnf => format!("/etc/pki/rpm-gpg/RPM-GPG-KEY-{name}"),
        }
    }

    /// Fails if an index cannot be read, since packages would then stay at their old versions.
    pub fn upgrade_step(self, span: Span) -> Step {
        let text = match self {
            Self::Apt => format!(
                "export DEBIAN_FRONTEND=noninteractive\n\
                 dpkg --force-confold --configure -a || true\n\
                 {STRICT_UPDATE}\n{} dist-upgrade",
                setup::APT
            ),
            Self::Dnf => "dnf -y upgrade".to_owned(),
        };
        Step { retries: 5, ..Step::generated(Purpose::Upgrade, span, text) }
    }
}

/// What a package manager is told about a repository.
#[derive(Clone, Debug, Default)]
pub(crate) struct Source {
    pub name: String,
    pub url: String,
    /// Without any, the system's release. Without components either, a flat repository.
    pub suites: Vec<String>,
    pub components: Vec<String>,
    pub options: Vec<(String, String)>,
    /// Without a key, it is trusted.
    pub key_path: Option<String>,
}

impl Source {
    /// The path and the text of its file, on the release `codename`. Adds the commands that read its
    /// index to `lines`.
    pub fn lower(
        &self,
        manager: Manager,
        codename: Option<&str>,
        lines: &mut Vec<String>,
    ) -> (String, String) {
        match manager {
            Manager::Apt => self.for_apt(codename, lines),
            Manager::Dnf => self.for_dnf(lines),
        }
    }

    /// The mode of that file.
    pub fn mode(&self) -> u32 {
        if url::has_login(&self.url) { 0o600 } else { 0o644 }
    }

    fn for_apt(&self, codename: Option<&str>, lines: &mut Vec<String>) -> (String, String) {
        let trust = self.key_path.as_ref().map(|key| format!("signed-by={key}"));
        let mut options = trust.unwrap_or("trusted=yes".into());
        options.extend(self.options.iter().map(|(option, value)| format!(" {option}={value}")));
        let usual = if self.components.is_empty() { Some("/") } else { codename };
        let suites = self.suites.iter().map(String::as_str);
        let suites = suites.chain(usual.filter(|_| self.suites.is_empty()));
        let components: String = self.components.iter().map(|name| format!(" {name}")).collect();
        let line = |suite| format!("deb [{options}] {} {suite}{components}\n", self.url);

        let path = format!("/etc/apt/sources.list.d/{}.list", self.name);
        lines.push(format!(
            "{STRICT_UPDATE} --no-list-cleanup -o Dir::Etc::SourceParts=- -o Dir::Etc::SourceList={path}"
        ));
        (path, suites.map(line).collect())
    }

    fn for_dnf(&self, lines: &mut Vec<String>) -> (String, String) {
        let Self { name, url, key_path, .. } = self;
        let mut text =
            format!("[{name}]\nbaseurl={url}\ngpgcheck={}\n", u8::from(key_path.is_some()));
        if let Some(key) = key_path {
            text += &format!("gpgkey=file://{key}\n");
            lines.push(format!("rpm --import {key}"));
        }
        let defaults = [("name", name.as_str()), ("skip_if_unavailable", "0")];
        let given = self.options.iter().map(|(option, value)| (option.as_str(), value.as_str()));
        for (option, value) in BTreeMap::from_iter(defaults.into_iter().chain(given)) {
            text += &format!("{option}={value}\n");
        }
        lines.push(shell::command(["dnf", "-y", "makecache", "--repo", name]));
        (format!("/etc/yum.repos.d/{name}.repo"), text)
    }
}

/// The step that runs the `lines` from [`Source::lower`].
pub(crate) fn step(lines: &[String], span: Span) -> Step {
    Step { retries: 5, ..Step::generated(Purpose::Repositories, span, lines.join("\n")) }
}
