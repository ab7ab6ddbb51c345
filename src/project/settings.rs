//! The command line's options, as `ucc.yaml` and a Terraform query spell them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use serde_json::{Value as Json, json};

use super::Values;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::model::options::Options;
use crate::model::spec::{Role, SystemName};
use crate::model::target::{Compression, Format, Provider, Version};
use crate::syntax::schema::{Fields, FromYaml, Named, record};
use crate::syntax::yaml::Node;

record! {
    /// Options of `ucc build`. A path is relative to this file.
    struct Settings {
        /// The language of the output.
        "format" format: Option<Format>,
        /// The operating system.
        "os" os: Option<SystemName>,
        /// Sets the size limit, and which formats and encodings are possible.
        "provider" provider: Option<&'static Provider>,
        /// The most bytes of payload, before any base64.
        "limit" limit: Option<u32>,
        /// When to compress.
        "compression" compression: Option<Compression>,
        /// `true` drops comments and blank lines where the meaning cannot change.
        "minify" minify: Option<bool>,
        /// A catalog to look up before the built-in one.
        "catalog" catalog: Option<String>,
        /// Where `ucc build --all` writes the full payload. `{name}` stands for the target's name.
        "offload" offload: Option<String>,
        /// Where the node will find the full payload. `{name}` stands for the target's name.
        "offloadUrl" offload_url: Option<Url>,
        /// Values for the spec's variables: a map, a file that holds one, or a list of either.
        "values" values: List<Node, false>,
        /// Values as text, by variable. They win over `values` and the environment.
        "set" set: Pairs,
        /// Files whose content is the value, by variable.
        "setFile" set_file: Pairs,
        /// The folder below which the spec may read files.
        "root" root: Option<String>,
        /// The Kubernetes version.
        "kubernetes" kubernetes: Option<Version>,
        /// `worker`, `init` or `control-plane`.
        "role" role: List<Role>,
        /// The API server, as `host:port`.
        "endpoint" endpoint: Option<String>,
        /// A folder from `ucc secrets`.
        "secrets" secrets: Option<String>,
        /// The object of a Cluster API or kops file to compile, as `KIND/NAME`.
        "select" select: Option<String>,
        /// Files that stand in for the keys of Secrets, by `NAME/KEY`.
        "secret" secret: Pairs,
        /// `true` treats warnings as errors.
        "denyWarnings" deny_warnings: Option<bool>,
        /// The codes of warnings and checks to keep quiet about.
        "allow" allow: List<Code>,
    }
}

impl Settings {
    pub fn keys() -> impl Iterator<Item = &'static str> + Clone {
        static SCHEMA: LazyLock<Json> = LazyLock::new(Settings::schema);
        SCHEMA["properties"]
            .as_object()
            .into_iter()
            .flat_map(|keys| keys.keys().map(String::as_str))
    }

    /// The key that `name` spells: `deny-warnings` and `deny_warnings` are `denyWarnings`.
    pub fn key(name: &str) -> Option<&'static str> {
        let name = if name == "machinesetup" { "catalog" } else { name };
        Self::keys().find(|key| is_spelling(name, key))
    }

    /// `base`, overridden by all of these settings except `values`. Paths are relative to `folder`.
    pub fn over(&self, base: Options, folder: &Path) -> Options {
        let path = |name: &Option<String>| name.as_ref().map(|name| relative_to(folder, name));
        let paths = |pairs: &Pairs| {
            pairs.0.iter().map(|(key, name)| (key.clone(), relative_to(folder, name))).collect()
        };
        let own = Options {
            format: self.format,
            os: self.os.as_ref().map(|os| os.0.to_string()),
            provider: self.provider,
            limit: self.limit,
            compression: self.compression,
            catalog: path(&self.catalog),
            offload: path(&self.offload),
            offload_url: self.offload_url.clone().map(|url| url.0),
            set: self.set.0.clone(),
            set_file: paths(&self.set_file),
            root: path(&self.root),
            kubernetes: self.kubernetes,
            role: self.role.0.clone(),
            endpoint: self.endpoint.clone(),
            secrets: path(&self.secrets),
            select: self.select.clone(),
            secret: paths(&self.secret),
            allow: self.allow.0.clone(),
            ..Options::default()
        };
        Options {
            minify: self.minify.unwrap_or(base.minify),
            deny_warnings: self.deny_warnings.unwrap_or(base.deny_warnings),
            ..overlay(base, own)
        }
    }

    pub(super) fn values(&self, folder: &Path) -> Vec<Values> {
        self.values.0.iter().map(|node| Values::of(node, folder)).collect()
    }
}

impl Values {
    /// A map, or the name of a file in a project file of `folder`.
    pub(super) fn of(node: &Node, folder: &Path) -> Self {
        match node.spanned() {
            Some(name) => Self::File(name.map(|name| relative_to(folder, &name))),
            None => Self::Inline(Arc::new(node.clone())),
        }
    }
}

/// `top`, with what it leaves open taken from `base`.
pub(super) fn overlay(mut base: Options, top: Options) -> Options {
    // `set` and `setFile` have equal precedence, so a name that `top` sets leaves both of `base`'s.
    let is_supplied = |name: &String| {
        top.set.iter().any(|it| it.0 == *name) || top.set_file.iter().any(|it| it.0 == *name)
    };
    base.set.retain(|(name, _)| !is_supplied(name));
    base.set_file.retain(|(name, _)| !is_supplied(name));
    base.secret.retain(|(name, _)| top.secret.iter().all(|it| it.0 != *name));
    Options {
        format: top.format.or(base.format),
        os: top.os.or(base.os),
        provider: top.provider.or(base.provider),
        limit: top.limit.or(base.limit),
        compression: top.compression.or(base.compression),
        minify: top.minify || base.minify,
        catalog: top.catalog.or(base.catalog),
        offload: top.offload.or(base.offload),
        offload_url: top.offload_url.or(base.offload_url),
        set: [base.set, top.set].concat(),
        set_file: [base.set_file, top.set_file].concat(),
        root: top.root.or(base.root),
        kubernetes: top.kubernetes.or(base.kubernetes),
        role: if top.role.is_empty() { base.role } else { top.role },
        endpoint: top.endpoint.or(base.endpoint),
        secrets: top.secrets.or(base.secrets),
        select: top.select.or(base.select),
        secret: [base.secret, top.secret].concat(),
        deny_warnings: top.deny_warnings || base.deny_warnings,
        allow: [base.allow, top.allow].concat(),
        values: [base.values, top.values].concat(),
        show_secrets: top.show_secrets || base.show_secrets,
        environment: base.environment.into_iter().chain(top.environment).collect(),
        ..top
    }
}

/// Whether `name` is `key`, ignoring case, `-` and `_`.
pub(super) fn is_spelling(name: &str, key: &str) -> bool {
    fn letters(text: &str) -> impl Iterator<Item = u8> {
        text.bytes().filter(|byte| !b"-_".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    letters(name).eq(letters(key))
}

/// The file that `name` means in a file of `folder`, on any host.
pub(super) fn relative_to(folder: &Path, name: &str) -> PathBuf {
    folder.join(name.replace('\\', "/")).components().collect()
}

/// A list, or one value in its place. If `SPLITS`, that value is split at commas, as on the
/// command line.
#[derive(Clone, Debug)]
pub(crate) struct List<T, const SPLITS: bool = true>(pub Vec<T>);

impl<T, const SPLITS: bool> Default for List<T, SPLITS> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: FromYaml, const SPLITS: bool> FromYaml for List<T, SPLITS> {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        let Some(text) = node.as_str().filter(|_| SPLITS) else {
            return Vec::read(node, cx).map(Self);
        };
        let words = text.split(',').map(|word| Node::plain(word.trim(), node.span));
        Vec::read(&Node::list(words, node.span), cx).map(Self)
    }

    fn absent() -> Option<Self> {
        Some(Self::default())
    }

    fn schema() -> Json {
        json!({"type": ["array", "string", "object", "null"], "items": T::schema()})
    }
}

/// Pairs of a name and a string: a map, or `NAME=VALUE` entries as on the command line.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pairs(Vec<(String, String)>);

impl FromYaml for Pairs {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        let mut pairs = Vec::new();
        for item in node.items() {
            if item.as_map().is_some() {
                let Named(entries) = Named::<String>::read(item, cx)?;
                pairs.extend(entries.into_iter().map(|(name, value)| (name.value, value)));
            } else if let Some((name, value)) = String::read(item, cx)?.split_once('=') {
                pairs.push((name.to_owned(), value.to_owned()));
            } else {
                let message = "`=` is missing after the name";
                let error = Diagnostic::error(Code::INVALID_VALUE, item.span, message);
                cx.report(error.help("write `NAME=VALUE`, or a map of names and values"));
            }
        }
        Some(Self(pairs))
    }

    fn absent() -> Option<Self> {
        Some(Self::default())
    }

    fn schema() -> Json {
        let mut schema = List::<String>::schema();
        schema["additionalProperties"] = String::schema();
        schema
    }
}

/// An address from which a node can fetch.
#[derive(Clone, Debug)]
pub(crate) struct Url(String);

impl FromYaml for Url {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        let help = "start it with `https://` or `http://`, and write a space as `%20`";
        let parse = |text: &str| crate::base::url::is_http(text).then(|| Self(text.to_owned()));
        crate::syntax::schema::parsed(node, "a URL that the node can fetch", help, cx, parse)
    }

    fn schema() -> Json {
        json!({"type": "string", "pattern": "^https?://"})
    }
}

impl FromYaml for Code {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        let names: Vec<_> = Self::all().map(Self::name).collect();
        Fields::word(node, &names, Self::named, cx)
    }

    fn schema() -> Json {
        json!({"type": "string"})
    }
}
