//! The options of a build. Each overrides the spec's key of the same name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crate::base::context::Policy;
use crate::base::diagnostic::Code;
use crate::model::spec::Role;
use crate::model::target::{Compression, Format, Provider, Version};

/// The command line, `ucc.yaml`, a Terraform query and the library each fill this, under the same
/// names. `ucc build --help` describes the options.
#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub format: Option<Format>,
    pub os: Option<String>,
    pub provider: Option<&'static Provider>,
    /// The most bytes of payload, before any base64.
    pub limit: Option<u32>,
    pub compression: Option<Compression>,
    pub minify: bool,
    /// A catalog to search before the built-in one.
    pub catalog: Option<PathBuf>,
    /// Where the full payload is written when the user-data is only a stub that fetches it.
    pub offload: Option<PathBuf>,
    /// Where the node fetches that payload.
    pub offload_url: Option<String>,

    pub set: Vec<(String, String)>,
    pub set_file: Vec<(String, PathBuf)>,
    /// Files that hold maps of values. A later file wins.
    pub values: Vec<PathBuf>,
    /// The folder below which a spec may read files.
    pub root: Option<PathBuf>,
    /// Maps of values from `ucc.yaml` or Terraform. They override the files of `values`.
    pub inline_values: Vec<crate::syntax::yaml::Node>,
    /// The variables of the other inputs of this run. A value for one of them is not an error.
    pub declared_elsewhere: BTreeSet<String>,
    /// The variables that the caller marks as secret, whatever the spec says.
    pub secret_variables: BTreeSet<String>,
    /// The environment, which only the command layer reads. A value that is not UTF-8 is `None`.
    pub environment: BTreeMap<String, Option<String>>,

    pub kubernetes: Option<Version>,
    pub role: Vec<Role>,
    pub endpoint: Option<String>,
    /// A folder from `ucc secrets`.
    pub secrets: Option<PathBuf>,

    /// The object of a Cluster API or kops file to compile, as `KIND/NAME`.
    pub select: Option<String>,
    /// Files that stand in for the keys of Secrets, by `NAME/KEY`.
    pub secret: Vec<(String, PathBuf)>,

    /// The steps that `ucc boot` leaves out. No other step may do their work.
    pub skipped_steps: Vec<String>,

    pub deny_warnings: bool,
    pub allow: Vec<Code>,
    pub show_secrets: bool,
}

impl Options {
    /// Options by the names of their flags, without the dashes. A switch has no value.
    pub fn from_names<'a>(
        named: impl IntoIterator<Item = (&'a str, Option<&'a str>)>,
    ) -> Result<Self, String> {
        let mut options = Self::default();
        for (name, value) in named {
            options
                .set_by_name(name, value)
                .map_err(|reason| format!("cannot use the option `--{name}`: {reason}"))?;
        }
        if options.offload.is_some() && options.offload_url.is_none() {
            return Err("the option `--offload` needs `--offload-url`".to_owned());
        }
        Ok(options)
    }

    fn set_by_name(&mut self, name: &str, value: Option<&str>) -> Result<(), String> {
        let text = value.ok_or("it needs a value");
        let path = text.and_then(|it| if it.is_empty() { Err("it needs a path") } else { Ok(it) });
        let switch = value.map_or(Ok(true), |_| Err("it takes no value"));
        match name {
            "format" => self.format = Some(parse::format(text?)?),
            "os" => self.os = Some(text?.into()),
            "provider" => self.provider = Some(parse::provider(text?)?),
            "limit" => self.limit = Some(text?.parse().or(Err("give a number of bytes"))?),
            "compression" => self.compression = Some(parse::compression(text?)?),
            "minify" => self.minify = switch?,
            "catalog" | "machinesetup" => self.catalog = Some(path?.into()),
            "offload" => self.offload = Some(path?.into()),
            "offload-url" => self.offload_url = Some(parse::url(text?)?),
            "set" => self.set.push(parse::pair(text?)?),
            "set-file" => self.set_file.push(parse::pair(text?)?),
            "values" => self.values.push(path?.into()),
            "root" => self.root = Some(path?.into()),
            "kubernetes" => self.kubernetes = Some(parse::version(text?)?),
            "role" => self.role.extend(parse::list(text?, parse::role)?),
            "endpoint" => self.endpoint = Some(text?.into()),
            "secrets" => self.secrets = Some(path?.into()),
            "select" => self.select = Some(text?.into()),
            "secret" => self.secret.push(parse::pair(text?)?),
            "deny-warnings" => self.deny_warnings = switch?,
            "allow" => self.allow.extend(parse::list(text?, parse::code)?),
            "show-secrets" => self.show_secrets = switch?,
            _ => return Err("there is no such option".to_owned()),
        }
        Ok(())
    }

    pub fn policy(&self) -> Policy {
        Policy {
            allowed: self.allow.clone(),
            deny_warnings: self.deny_warnings,
            show_secrets: self.show_secrets,
        }
    }
}

/// Reads the values of options from text. An error says what to write instead.
pub(crate) mod parse {
    use super::{Code, Compression, Format, Provider, Role, Version};
    use crate::base::diagnostic::{MOST_LISTED, nearest};

    pub(super) fn format(name: &str) -> Result<Format, String> {
        choice(name, Format::NAMES, Format::named)
    }

    pub(super) fn compression(name: &str) -> Result<Compression, String> {
        choice(name, Compression::NAMES, Compression::named)
    }

    pub(crate) fn provider(name: &str) -> Result<&'static Provider, String> {
        Provider::named(name).ok_or_else(|| suggest(name, &Provider::names()))
    }

    pub(crate) fn role(name: &str) -> Result<Role, String> {
        Role::named(name).ok_or_else(|| suggest(name, Role::NAMES))
    }

    pub(crate) fn code(name: &str) -> Result<Code, String> {
        Code::named(name)
            .ok_or_else(|| suggest(name, &Code::all().map(Code::name).collect::<Vec<_>>()))
    }

    /// Takes only the `names` that `--help` lists, and none of the aliases that a spec may use.
    fn choice<T>(
        name: &str,
        names: &[&'static str],
        named: fn(&str) -> Option<T>,
    ) -> Result<T, String> {
        let is_listed = names.iter().any(|listed| listed.eq_ignore_ascii_case(name));
        named(name).filter(|_| is_listed).ok_or_else(|| suggest(name, names))
    }

    fn suggest(name: &str, names: &[&'static str]) -> String {
        match nearest(name, names.iter().copied()) {
            Some(near) => format!("did you mean `{near}`?"),
            None if names.len() > MOST_LISTED => "`ucc explain` lists the codes".to_owned(),
            None => format!("use one of {}", names.join(", ")),
        }
    }

    pub(super) fn list<T>(
        text: &str,
        item: fn(&str) -> Result<T, String>,
    ) -> Result<Vec<T>, String> {
        text.split(',').map(item).collect()
    }

    pub(crate) fn url(text: &str) -> Result<String, &'static str> {
        (crate::base::url::is_http(text)
            || crate::model::store::Address::of_payload(text).is_some())
        .then(|| text.to_owned())
        .ok_or("give an https:// or http:// URL, s3://BUCKET/KEY or gs://BUCKET/KEY")
    }

    pub(crate) fn version(text: &str) -> Result<Version, &'static str> {
        Version::parse(text).ok_or("write it as in 1.34.3")
    }

    pub(crate) fn pair<T: for<'a> From<&'a str>>(text: &str) -> Result<(String, T), &'static str> {
        let (name, value) = text.split_once('=').ok_or("`=` is missing after the name")?;
        Ok((name.to_owned(), value.into()))
    }
}
