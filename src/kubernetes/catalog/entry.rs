//! A catalog file. It is kube-deploy's `machine_setup_configs.yaml`, with a few more keys.

use std::path::Path;
use std::sync::LazyLock;

use serde_json::{Value as Json, json};

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::{Span, Spanned};
use crate::model::spec::Role;
use crate::model::target::{Provider, System, Version};
use crate::syntax::schema::{self, FromYaml, Named, Text, record};
use crate::syntax::yaml::{self, Node};

/// The key under which kube-deploy keeps the file in a ConfigMap.
const CONFIG_MAP_KEY: &str = "machine_setup_configs.yaml";

record! {
    /// Images and setups.
    struct Catalog {
        "items" items: Vec<Entry>,
        /// For entries that name no image.
        "defaultImage" default_image: Option<Image>,
    }

    /// One image and setup, and the machines that it is for.
    struct Entry {
        "machineParams" machines: Vec<Parameters>,
        "image" image: Option<Image>,
        /// What `kubernetes.install` includes. The default is that of the built-in entry.
        "snippets" snippets: Option<Vec<Text>>,
        "metadata" metadata: Option<Metadata>,
    }

    /// A kind of machine. What is left out fits any.
    struct Parameters {
        "os" os: Text,
        /// The built-in system that an `os` of the user's own behaves like.
        "like" like: Option<&'static System>,
        "roles" roles: Vec<Spanned<Role>>,
        "versions" versions: Option<Versions>,
    }

    struct Versions {
        "kubelet" kubelet: Option<Version>,
        "controlPlane" control_plane: Option<Version>,
        "containerRuntime" runtime: Option<Runtime>,
    }

    struct Runtime {
        "name" name: Option<String>,
        "version" version: Option<String>,
    }

    struct MetadataMap {
        "startupScript" script: Option<Text>,
    }

    struct MetadataItem {
        "name" name: Text,
        "value" value: Text,
    }
}

/// An image reference: either one for all providers, or one per provider.
#[derive(Clone, Debug)]
pub(crate) struct Image(Vec<(Option<&'static Provider>, String)>);

impl Image {
    /// The image on `provider`. A variant such as `azure-user-data` falls back on its cloud's
    /// image.
    pub fn on(&self, provider: &Provider) -> Option<&str> {
        let cloud = provider.name.split('-').next().unwrap_or_default();
        let find = |name: &str| {
            self.0.iter().find(|(owner, _)| owner.is_none_or(|owner| owner.name == name))
        };
        find(&provider.name).or_else(|| find(cloud)).map(|(_, image)| image.as_str())
    }
}

impl FromYaml for Image {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        if node.as_map().is_none() {
            let image = Some(String::read(node, cx)?).filter(|image| !image.is_empty());
            return Some(Self(image.into_iter().map(|image| (None, image)).collect()));
        }
        let images = Named::<String>::read(node, cx)?.0.into_iter().filter_map(|(name, image)| {
            Some((Some(FromYaml::read(&Node::text(&*name, name.span), cx)?), image))
        });
        Some(Self(images.collect()))
    }

    fn schema() -> Json {
        json!({"type": ["string", "object"]})
    }
}

/// The startup script: under `startupScript`, or in a list of GCE's metadata items.
#[derive(Clone, Debug)]
pub(crate) struct Metadata(Option<Text>);

impl FromYaml for Metadata {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        if node.as_list().is_none() {
            return MetadataMap::read(node, cx).map(|map| Self(map.script));
        }
        let mut script: Option<Text> = None;
        for MetadataItem { name, value, .. } in Vec::read(node, cx)? {
            if *name != "startup-script" {
                let message = format!("user-data cannot carry the metadata item `{name}`");
                let warning = Diagnostic::warning(Code::UNSUPPORTED_FEATURE, name.span, message);
                cx.report(warning.help("set it on the instance; ucc reads only `startup-script`"));
            } else if let Some(first) = script.replace(value) {
                cx.report(
                    Diagnostic::error(Code::DUPLICATE_NAME, name.span, "a second startup script")
                        .related(first.span, "the first")
                        .help("join the two"),
                );
            }
        }
        Some(Self(script))
    }

    fn schema() -> Json {
        json!({"anyOf": [MetadataMap::schema(), Vec::<MetadataItem>::schema()]})
    }
}

impl Entry {
    pub fn script(&self) -> Option<&Text> {
        self.metadata.as_ref()?.0.as_ref().filter(|script| !script.trim().is_empty())
    }
}

impl Catalog {
    pub fn built_in() -> &'static Self {
        static CATALOG: LazyLock<Catalog> =
            LazyLock::new(|| schema::built_in(include_str!("../../../data/catalog.yaml")));
        &CATALOG
    }

    /// Reads a user's file, which may be a ConfigMap that holds the catalog.
    pub fn load(path: &Path, named_at: Span, cx: &mut Context) -> Option<Self> {
        let errors = cx.errors();
        let mut file = cx.read_text(path, named_at)?;
        let mut documents = yaml::documents(cx, file)?;
        if let Some(text) = in_config_map(&documents) {
            file = cx.sources.embed(text.span, &text);
            documents = yaml::documents(cx, file)?;
        }
        let root = yaml::only_document(cx, file, documents)?;
        if root.entry("items").is_none() && (root.is_null() || root.get("kind").is_some()) {
            let message = format!("`{}` holds no catalog", path.display());
            let help = format!("give `items`, or a ConfigMap with the key `{CONFIG_MAP_KEY}`");
            return cx.fail(Diagnostic::error(Code::MISSING_KEY, root.span, message).help(help));
        }
        let catalog = Self::read(&root, cx)?;
        for entry in &catalog.items {
            if entry.machines.is_empty() && !entry.damaged {
                let error =
                    Diagnostic::error(Code::MISSING_KEY, entry.span, "`machineParams` is missing");
                cx.report(error.help("add `machineParams: [{os: NAME}]`"));
            }
            for machine in &entry.machines {
                crate::kubernetes::kubeadm::role_set(&machine.roles, cx);
            }
        }
        Some(catalog).filter(|_| cx.errors() == errors)
    }

    /// Each kind of machine, with its entry.
    pub fn rows(&self) -> impl Iterator<Item = (&Parameters, &Entry)> {
        self.items.iter().flat_map(|entry| entry.machines.iter().map(move |it| (it, entry)))
    }
}

/// The catalog's text in a ConfigMap: the value of the usual key, or else the first value that
/// looks like a catalog.
fn in_config_map(documents: &[Node]) -> Option<Text> {
    let is_map = |it: &&Node| it.get("kind").and_then(Node::as_str) == Some("ConfigMap");
    let maps = documents.iter().filter(is_map).filter_map(|map| map.get("data"));
    let entries: Vec<_> = maps.flat_map(Node::entries).collect();
    let usual = entries.iter().find(|entry| *entry.key == CONFIG_MAP_KEY);
    let mut texts = entries.iter().filter_map(|entry| entry.value.spanned());
    usual.map_or_else(|| texts.find(|it| it.contains("machineParams")), |it| it.value.spanned())
}
