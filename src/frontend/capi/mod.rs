//! Cluster API's kubeadm objects, v1beta1 and v1beta2.

mod blocks;
mod cluster;
mod commands;
mod content;
mod disks;
mod go_template;
mod node;

use std::cell::Cell;

use self::cluster::Cluster;
use self::go_template::{API_KEY, Equinix};
use super::clusterctl::{SUBSTITUTED_COMMENT, Values};
use super::manifest::{Manifest, Object};
use super::tree::{self, find_text, flag, items, list, map, str_at, text};
use super::{container_linux, ignition};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::FileId;
use crate::kubernetes::catalog;
use crate::kubernetes::kubeadm::split_endpoint;
use crate::model::machine::CLUSTER_API_RUNNER_UNIT;
use crate::model::options::Options;
use crate::model::target::Format;
use crate::syntax::yaml::{self, Node};

/// Each kind, and where its KubeadmConfigSpec sits.
const KINDS: [(&str, &str); 4] = [
    ("KubeadmControlPlane", "spec.kubeadmConfigSpec"),
    ("KubeadmControlPlaneTemplate", "spec.template.spec.kubeadmConfigSpec"),
    ("KubeadmConfig", "spec"),
    ("KubeadmConfigTemplate", "spec.template.spec"),
];

const KEYS: [&str; 15] = [
    "clusterConfiguration",
    "initConfiguration",
    "joinConfiguration",
    "files",
    "diskSetup",
    "mounts",
    "bootCommands",
    "preKubeadmCommands",
    "postKubeadmCommands",
    "users",
    "ntp",
    "format",
    "verbosity",
    "ignition",
    "useExperimentalRetryJoin",
];

/// The state of translating one object to a spec.
struct Translation<'a> {
    cluster: Cluster<'a>,
    /// The object's KubeadmConfigSpec.
    config: &'a Node,
    values: &'a Values,
    options: &'a Options,
    /// The format that the object is written for, whose rules its commands and mounts follow.
    written_for: Format,
    /// The format of the output.
    format: Format,
    /// Bytes taken from Secrets and templates so far. Many files may name one Secret.
    copied: Cell<usize>,
}

pub(super) fn kinds() -> [&'static str; 4] {
    KINDS.map(|(kind, _)| kind)
}

/// The objects of `file`, after clusterctl's substitution.
pub(super) fn read(
    file: FileId,
    options: &Options,
    cx: &mut Context,
) -> Option<(Manifest, Values)> {
    let values = Values::read(options, cx)?;
    let file = match is_substituted(&cx.sources[file].text) {
        true => file,
        false => values.substitute(file, &node::VARIABLES, options, cx)?,
    };
    Some((Manifest::read(file, cx)?, values))
}

pub(super) fn to_spec(file: FileId, options: &Options, cx: &mut Context) -> Option<Node> {
    let (manifest, values) = read(file, options, cx)?;
    let object = manifest.select(&kinds(), options.select.as_deref(), cx)?;
    let config = config_of(object, cx)?;
    refuse_windows(&config, cx)?;

    let written_for = tree::read(&config, "format", cx).unwrap_or(Format::CloudConfig);
    let read_by_os =
        catalog::system_of_option(options, cx).filter(|os| !os.formats.contains(&written_for));
    let read_by_os = read_by_os.filter(|os| !os.with_agent.contains(&written_for));
    let format = options.format.or(read_by_os.map(|os| os.formats[0])).unwrap_or(written_for);
    let cluster = Cluster::around(object, &manifest);
    cluster.warn_of_patches(cx);
    let (config, values, copied) = (&config, &values, Cell::new(0));
    Translation { cluster, config, values, options, written_for, format, copied }.spec(cx)
}

/// Whether clusterctl has already substituted `text`, so that each `${A}` is for the node's shell.
/// Either a comment says so, or the objects were read back from a cluster.
fn is_substituted(text: &str) -> bool {
    if text.lines().any(|line| line.trim_end() == SUBSTITUTED_COMMENT) {
        return true;
    }
    let is_stored = |object: &Object| object.at("metadata.resourceVersion").is_some();
    text.contains("resourceVersion")
        && yaml::parse(text, FileId::NONE).is_ok_and(|parsed| {
            Manifest::of(FileId::NONE, parsed.documents).objects().iter().all(is_stored)
        })
}

fn config_of(object: &Object, cx: &mut Context) -> Option<Node> {
    let version = tree::required(&object.0, "apiVersion", cx)?;
    if !version.ends_with("/v1beta1") && !version.ends_with("/v1beta2") {
        let message = format!("ucc cannot read a {} of `{version}`", object.kind());
        let error = Diagnostic::error(Code::INVALID_VALUE, version.span, message);
        return cx.fail(error.help("convert it to v1beta1 or v1beta2"));
    }
    let (_, path) = KINDS.iter().find(|(kind, _)| *kind == object.kind())?;
    // A misspelt key on the way would otherwise give a node without any of its settings.
    let mut config = &object.0;
    for key in path.split('.') {
        let keys = config.entries().iter().map(|entry| &entry.key);
        let is_near = |typed: &str| crate::base::diagnostic::nearest(typed, [key]).is_some();
        match (config.get(key), keys.into_iter().find(|it| it.as_str() != key && is_near(it))) {
            (Some(inner), _) => config = inner,
            (None, None) if KEYS.iter().all(|key| config.get(key).is_none()) => {
                return Some(map(object.span(), []));
            }
            (None, typed) => {
                let message = format!("a {} has its settings at `{path}`", object.kind());
                let span = typed.map_or(object.span(), |typed| typed.span);
                let error = Diagnostic::error(Code::MISSING_KEY, span, message);
                return cx.fail(error.help(format!("put them under `{key}`")));
            }
        }
    }
    tree::expect_keys(config, &KEYS, cx)?;
    Some(config.clone())
}

fn refuse_windows(config: &Node, cx: &mut Context) -> Option<()> {
    let is_windows = |text: &str| {
        text.starts_with("npipe:")
            || matches!(text.as_bytes(), [b'a'..=b'z' | b'A'..=b'Z', b':', b'/' | b'\\', ..])
    };
    let paths = items(config, "files").filter_map(|file| file.get("path"));
    let mut signs = paths.chain(config.at("joinConfiguration.nodeRegistration.criSocket"));
    let Some(sign) = signs.find(|sign| sign.as_str().is_some_and(is_windows)) else {
        return Some(());
    };
    cx.fail(
        Diagnostic::error(Code::WINDOWS_NODE, sign.span, "this object is for Windows nodes")
            .help("select an object for Linux nodes, and leave this one to Cluster API"),
    )
}

impl Translation<'_> {
    fn spec(&self, cx: &mut Context) -> Option<Node> {
        let (config, span) = (self.config, self.cluster.object.span());
        let node = self.node(cx)?;
        let mut files = self.files(&node.version, cx);
        files.extend(node.files);
        files.extend(self.script_stub(node.role));
        let users = self.users(cx);
        let disks = self.disks(cx);
        let is_cloud_config = self.format.needs_cloud_init();
        // cloud-init drops the image's user when `users` does not name it, as Cluster API's never do.
        let drops_default_user = is_cloud_config && !users.is_empty();
        let mentions_unit =
            find_text(config, &|text| text.contains(CLUSTER_API_RUNNER_UNIT)).is_some();
        let unit = (self.format.needs_ignition() || mentions_unit)
            .then(|| map(span, [("name", text(CLUSTER_API_RUNNER_UNIT, span))]));
        let format_span = config.get("format").map_or(span, |format| format.span);

        let mut spec = map(
            span,
            [
                ("format", text(self.format, format_span).filter(|_| !is_cloud_config)),
                ("provider", self.cluster.infrastructure().map(|(_, provider)| provider)),
                ("jinja", self.jinja()),
                ("ntp", self.ntp()),
                ("diskSetup", disks.setup),
                ("mounts", disks.mounts),
                ("users", list(span, users)),
                ("defaultUser", drops_default_user.then(|| Node::plain(false, span))),
                ("files", list(span, files)),
                ("units", list(span, unit)),
                ("bootCommands", self.commands("bootCommands", cx)),
                ("preKubeadmCommands", self.commands("preKubeadmCommands", cx)),
                ("postKubeadmCommands", self.commands("postKubeadmCommands", cx)),
                ("kubernetes", Some(node.kubernetes)),
                ("clusterConfiguration", node.blocks.cluster),
                ("initConfiguration", node.blocks.init),
                ("joinConfiguration", node.blocks.join),
                ("additionalUserData", list(span, disks.part)),
            ],
        );
        self.add_container_linux_config(&mut spec, cx);
        if self.cluster.infrastructure().is_some_and(|(name, _)| name == "Packet") {
            let endpoint = spec.text_at("kubernetes.endpoint").and_then(split_endpoint);
            let host = endpoint.map(|(host, _)| host.to_owned());
            let api_key =
                self.values.node(API_KEY).and_then(|key| key.spanned()).map(|it| it.value);
            api_key.iter().for_each(|key| cx.secrets.add(key));
            Equinix { version: node.version, host, api_key }.render(&mut spec, cx);
        }
        if tree::read(config, "useExperimentalRetryJoin", cx) == Some(true) {
            let message = "`useExperimentalRetryJoin` is left out: the node tries to join once";
            let at = config.get("useExperimentalRetryJoin")?.span;
            let warning = Diagnostic::warning(Code::NOT_CARRIED_OVER, at, message);
            cx.report(
                warning.help("remove it, as v1beta2 has, and raise kubeadm's timeouts instead"),
            );
        }
        Some(spec)
    }

    /// The spec's `jinja`. Cluster API's cloud-config is always a template. If the output cannot be
    /// one, `jinja` is set only when the object has a tag, so that the error points at that tag.
    fn jinja(&self) -> Option<Node> {
        if !self.written_for.renders_jinja() {
            return None;
        }
        let tag =
            find_text(self.config, &|text| crate::syntax::jinja::has_tag(&text.replace("${#", "")));
        let span = tag.map_or(self.cluster.object.span(), |tag| tag.span);
        let is_rendered = self.format.renders_jinja() && self.options.offload_url.is_none();
        flag(is_rendered || tag.is_some(), span)
    }

    /// Under Ignition, Cluster API uses the servers only with `enabled: true`.
    fn ntp(&self) -> Option<Node> {
        let mut ntp = self.config.get("ntp")?.clone();
        let is_map = ntp.as_map().is_some_and(|entries| !entries.is_empty());
        if self.written_for.needs_ignition() && is_map && ntp.get("enabled").is_none() {
            ntp.set("enabled", Node::plain(false, ntp.span));
        }
        Some(ntp)
    }

    fn add_container_linux_config(&self, spec: &mut Node, cx: &mut Context) -> Option<()> {
        tree::expect_keys(self.config.get("ignition")?, &["containerLinuxConfig"], cx)?;
        let block = self.config.at("ignition.containerLinuxConfig")?;
        tree::expect_keys(block, &["additionalConfig", "strict"], cx)?;
        let source = tree::read(block, "additionalConfig", cx)?;
        let is_strict = tree::read(block, "strict", cx) == Some(true);
        let config = container_linux::to_ignition(&source, is_strict, cx)?;
        let name = "additional-config.ign";
        ignition::validate(&config, name, cx);
        let addition = ignition::to_spec(&config, name, self.format, cx);
        let mut units = items(&addition, "units");
        let own_unit = units.find(|unit| str_at(unit, "name") == Some(CLUSTER_API_RUNNER_UNIT));
        if let Some(content) = own_unit.and_then(|unit| unit.get("content")) {
            let message =
                format!("`{CLUSTER_API_RUNNER_UNIT}` runs the steps, so it cannot be replaced");
            let error = Diagnostic::error(Code::NOT_CARRIED_OVER, content.span, message);
            return cx.fail(error.help("keep only what you add to the unit, under `dropins`"));
        }
        ignition::merge_into(spec, &addition);
        Some(())
    }
}
