//! Secret stores, from `data/stores.yaml`, and the program with which a node reads them.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::LazyLock;

use serde_json::{Value as Json, json};

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, nearest, quoted_list};
use crate::base::pattern;
use crate::base::source::Span;
use crate::model::instance::Fact;
use crate::syntax::schema::{self, FromYaml, Text, record};
use crate::syntax::yaml::Node;
use crate::syntax::{minify, shell};

/// Where the program is on the node.
pub(crate) const PROGRAM_PATH: &str = "/etc/ucc/store";
/// In a store's source, what only a node that writes needs comes after this line.
const FOR_WRITING: &str = "# For writing\n";
/// The files of `data/stores/`, by name.
const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/stores.rs"));

record! {
    /// One kind of place that keeps secrets.
    struct Store {
        /// What an address starts with, before its colon.
        "name" name: String,
        /// An address, as the manual writes it.
        "form" form: String,
        /// A regular expression for what follows the colon.
        "pattern" pattern: String,
        /// The files of `data/stores/` whose functions its own file calls.
        "parts" parts: Vec<String>,
        /// The providers whose machines have an identity that it takes. Without any, it needs none.
        "providers" providers: Vec<String>,
        /// Its names hold neither `/` nor `.`, so an entry's name has `-` in their place.
        "isFlat" is_flat: Option<bool>,
        /// The address is shell text. An entry's name is its last argument.
        "isCommand" is_command: Option<bool>,
        /// Ignition can fetch from it too, so `--offload-url` may name it.
        "takesPayloads" takes_payloads: Option<bool>,
    }
}

impl Store {
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<Store>> =
            LazyLock::new(|| schema::built_in(include_str!("../../data/stores.yaml")));
        &ALL
    }

    /// The store that `address` starts with.
    fn of(address: &str) -> Option<&'static Self> {
        let (name, _) = address.split_once(':')?;
        Self::all().iter().find(|store| store.name == name)
    }
}

/// Whether `address`, which may yet hold expressions, is shell text.
pub(crate) fn is_command(address: &str) -> bool {
    Store::of(address.trim_start()).is_some_and(|store| store.is_command == Some(true))
}

/// Where one secret is, or below which name a cluster's are.
#[derive(Clone, Debug)]
pub(crate) struct Address {
    pub store: &'static Store,
    pub text: Text,
}

impl Address {
    pub fn parse(text: Text) -> Option<Self> {
        let store = Store::of(&text)?;
        // The node fills in an instance value, which is one plain word.
        let rest = text[store.name.len() + 1..].to_owned();
        let rest = Fact::within(&text).fold(rest, |rest, fact| rest.replace(&fact.marker(), "a"));
        let is_valid = pattern::matches_whole(&store.pattern, &rest);
        is_valid.expect("the stores' patterns are valid").then_some(Self { store, text })
    }

    /// The address that `--offload-url` names, unless that is a URL which anyone can fetch.
    pub fn of_payload(url: &str) -> Option<Self> {
        let takes_payloads = Store::of(url)?.takes_payloads == Some(true);
        takes_payloads.then(|| Self::parse(url.into()))?
    }

    /// Whether it runs a program, which the spec may have to install first.
    pub fn is_command(&self) -> bool {
        self.store.is_command == Some(true)
    }

    /// The address of `entry`, such as `pki/ca.key`, below this one.
    pub fn join(&self, entry: &str) -> Self {
        let text = match self.store.is_flat {
            _ if self.is_command() => format!("{} {entry}", self.text.trim_end()),
            Some(true) => {
                format!("{}-{}", self.text.trim_end_matches('-'), entry.replace(['/', '.'], "-"))
            }
            _ => format!("{}/{entry}", self.text.trim_end_matches('/')),
        };
        Self { store: self.store, text: self.text.span.with(text) }
    }

    /// Bash that runs `command` with the value on its standard input.
    pub fn get(&self, command: &str) -> String {
        format!("bash {PROGRAM_PATH} get {} {command}", shell::quote(&self.text))
    }

    pub fn span(&self) -> Span {
        self.text.span
    }
}

/// What a record holds before it is read.
impl Default for Address {
    fn default() -> Self {
        Self { store: &Store::all()[0], text: Text::default() }
    }
}

impl PartialEq for Address {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.text.fmt(formatter)
    }
}

impl FromYaml for Address {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        let text = Text::read(node, cx)?.map(|text| text.trim().to_owned());
        Self::parse(text.clone()).or_else(|| {
            let stores = Store::all().iter();
            let name = text.split(':').next().unwrap_or_default();
            let near = nearest(name, stores.clone().map(|store| store.name.as_str()));
            let meant = stores.filter(|store| near.is_none_or(|near| store.name == near));
            let help = format!("write it as {}", quoted_list(meant.map(|store| &store.form)));
            let message = format!("`{text}` is not an address in a secret store");
            let error = Diagnostic::error(Code::INVALID_VALUE, node.span, message).help(help);
            cx.fail(crate::syntax::yaml::lookalike(&text, node.span).unwrap_or(error))
        })
    }

    fn schema() -> Json {
        let names = Vec::from_iter(Store::all().iter().map(|store| store.name.as_str()));
        json!({"type": "string", "pattern": format!(r"^\s*({}):|\$\{{", names.join("|"))})
    }
}

/// What the node's program has to do. It holds nothing else.
#[derive(Clone, Debug, Default)]
pub(crate) struct Program {
    /// The files of `data/stores/`, each with whether its part for writing is wanted.
    parts: BTreeSet<(&'static str, bool)>,
}

impl Program {
    pub fn read_from(&mut self, address: &Address) {
        let store = address.store;
        self.parts
            .extend(store.parts.iter().chain([&store.name]).map(|name| (name.as_str(), false)));
    }

    pub fn write_to(&mut self, address: &Address) {
        self.parts.insert((&address.store.name, true));
    }

    /// Adds the functions of `data/stores/NAME.sh`.
    pub fn add(&mut self, name: &'static str) {
        self.parts.insert((name, false));
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    pub fn writes(&self) -> bool {
        self.parts.iter().any(|(_, is_for_writing)| *is_for_writing)
    }

    /// The names of the functions that read and write the stores.
    pub fn functions(&self) -> impl Iterator<Item = String> {
        let stores =
            self.parts.iter().filter(|(name, _)| Store::all().iter().any(|it| it.name == *name));
        stores.map(|(name, writes)| format!("{}_{name}", if *writes { "put" } else { "get" }))
    }

    /// Its pieces, without their comments. The last one runs.
    fn pieces(&self) -> impl Iterator<Item = String> {
        self.parts.iter().chain([&("main", false)]).map(|&(name, is_for_writing)| {
            let source =
                SOURCES.iter().find(|(file, _)| *file == name).map_or("", |(_, text)| text);
            let (reading, writing) = source.split_once(FOR_WRITING).unwrap_or((source, ""));
            let text = if is_for_writing { writing } else { reading };
            minify::bash(text).expect("the stores' sources are plain bash")
        })
    }

    /// Its text, after the lines of `settings`.
    pub fn text(&self, settings: &str) -> String {
        format!("#!/bin/bash\n{settings}{}", String::from_iter(self.pieces()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_store_has_its_form_and_both_functions() {
        for store in Store::all() {
            let address = Address::parse(store.form.to_lowercase().into()).unwrap();
            let mut program = Program::default();
            program.read_from(&address);
            let defines = |program: &Program, verb| {
                program.text("").contains(&format!("{verb}_{}()", store.name))
            };
            assert!(defines(&program, "get") && !defines(&program, "put"), "{}", store.name);
            program.write_to(&address);
            assert!(defines(&program, "put") && program.pieces().all(|piece| !piece.is_empty()));
        }
    }

    #[test]
    fn an_entry_is_named_as_its_store_allows() {
        let cases = [
            ("aws-ssm:/prod/", "aws-ssm:/prod/pki/ca.key"),
            ("s3://bucket/prod", "s3://bucket/prod/pki/ca.key"),
            ("gcp-secret:projects/p/secrets/prod", "gcp-secret:projects/p/secrets/prod-pki-ca-key"),
            ("azure-keyvault:vault/prod", "azure-keyvault:vault/prod-pki-ca-key"),
            ("command:get --quiet\n", "command:get --quiet pki/ca.key"),
        ];
        for (below, entry) in cases {
            assert_eq!(Address::parse(below.into()).unwrap().join("pki/ca.key").to_string(), entry);
        }
    }
}
