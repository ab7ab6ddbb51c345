//! A kops InstanceGroup: its extra parts, and the hooks and file assets that apply to it.

use std::collections::BTreeSet;

use super::hook;
use super::manifest::{Manifest, Object};
use super::tree::{self, items, list, map, str_at, text};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::source::FileId;
use crate::model::options::Options;
use crate::model::target::Provider;
use crate::syntax::schema::Text;
use crate::syntax::yaml::Node;

pub(super) const KINDS: [&str; 1] = ["InstanceGroup"];
const ASSET_FOLDER: &str = "/srv/kubernetes/assets";
const ASSET_MODE: &str = "0440";

pub(super) fn to_spec(file: FileId, options: &Options, cx: &mut Context) -> Option<Node> {
    let manifest = Manifest::read(file, cx)?;
    let group = manifest.select(&KINDS, options.select.as_deref(), cx)?;
    let span = group.span();
    let wanted = group.label("kops.k8s.io/cluster");
    let cluster = (manifest.visible_from(group))
        .find(|it| it.kind() == "Cluster" && wanted.is_none_or(|name| name == it.name()));
    let role = str_at(&group.0, "spec.role").unwrap_or("Node");
    cx.report(without_nodeup(group, cluster.is_some()));

    // The group's own entries come first, since they hide the cluster's of the same name.
    let owners = || [Some(group), cluster].into_iter().flatten();
    let mut paths = BTreeSet::new();
    let mut files = Vec::new();
    for asset in owners().flat_map(|owner| items(&owner.0, "spec.fileAssets")) {
        let file = file_asset(asset, cx).filter(|_| is_for_role(asset, role, cx));
        files.extend(file.filter(|file| paths.insert(str_at(file, "path").map(str::to_owned))));
    }
    let mut names = BTreeSet::new();
    let mut units = Vec::new();
    for (owner, suffix) in owners().zip(["-ig", ""]) {
        for (index, entry) in items(&owner.0, "spec.hooks").enumerate() {
            let name = str_at(entry, "name").map(str::to_owned);
            let name = name.unwrap_or_else(|| format!("kops-hook-{index}{suffix}"));
            if is_for_role(entry, role, cx) && names.insert(name.clone()) {
                units.extend(hook::unit(&name, entry, cx));
            }
        }
    }

    let mut parts: Vec<Node> = items(&group.0, "spec.additionalUserData").cloned().collect();
    for part in &parts {
        tree::expect_keys(part, &["name", "type", "content"], cx);
    }
    order_scripts(&mut parts);
    Some(map(
        span,
        [
            ("provider", cluster.and_then(provider)),
            ("files", list(span, files)),
            ("units", list(span, units)),
            ("additionalUserData", list(span, parts)),
        ],
    ))
}

fn without_nodeup(group: &Object, has_cluster: bool) -> Diagnostic {
    let message = "kops's own `nodeup.sh` is not part of the result";
    let note = Diagnostic::new(Severity::Note, Code::WITHOUT_NODEUP, group.span(), message)
        .help("leave room for it below the limit; this user-data alone joins no cluster");
    match has_cluster {
        true => note,
        false => {
            note.note("the file has no Cluster for this group, so the Cluster's hooks and assets are left out")
        }
    }
}

fn provider(cluster: &Object) -> Option<Node> {
    let cloud = cluster.at("spec.cloudProvider")?;
    let name = cloud.as_str().or(cloud.entries().first().map(|entry| entry.key.as_str()))?;
    text(&Provider::named(name)?.name, cloud.span)
}

fn file_asset(asset: &Node, cx: &mut Context) -> Option<Node> {
    tree::expect_keys(asset, &["name", "path", "roles", "content", "isBase64", "mode"], cx)?;
    let name = tree::required(asset, "name", cx)?;
    let content = tree::required(asset, "content", cx)?;
    let supplied = |key| asset.get(key).filter(|value| value.as_str() != Some("")).cloned();
    let is_base64 = tree::read(asset, "isBase64", cx) == Some(true);
    Some(map(
        asset.span,
        [
            ("path", supplied("path").or(text(format!("{ASSET_FOLDER}/{name}"), name.span))),
            ("permissions", supplied("mode").or(text(ASSET_MODE, name.span))),
            ("encoding", text("base64", content.span).filter(|_| is_base64)),
            ("content", text(&content, content.span)),
        ],
    ))
}

/// Under kops, scripts run in the order of their names. In a spec they run as declared.
fn order_scripts(parts: &mut [Node]) {
    let is_script =
        |part: &Node| str_at(part, "type") == Some(crate::consumer::content_type::SCRIPT);
    let mut scripts: Vec<Node> = parts.iter().filter(|part| is_script(part)).cloned().collect();
    scripts.sort_by(|one, other| str_at(one, "name").cmp(&str_at(other, "name")));
    for (place, script) in parts.iter_mut().filter(|part| is_script(part)).zip(scripts) {
        *place = script;
        // cloud-init runs a cloud-config's `runcmd` among these scripts, under the name `runcmd`.
        if str_at(place, "name") > Some("runcmd") {
            place.set("phase", Node::text("after", place.span));
        }
    }
}

/// Whether a hook or an asset applies to a group of `role`. One without roles applies to all.
fn is_for_role(entry: &Node, role: &str, cx: &mut Context) -> bool {
    const ROLES: [&str; 5] = ["ControlPlane", "Master", "Node", "Bastion", "APIServer"];
    let fold = |role: &str| role.to_lowercase().replace('-', "").replace("master", "controlplane");
    let roles: Vec<Text> = tree::read(entry, "roles", cx).unwrap_or_default();
    for unknown in roles.iter().filter(|it| ROLES.iter().all(|known| fold(known) != fold(it))) {
        let message = format!("kops has no role `{unknown}`");
        let warning = Diagnostic::warning(Code::INVALID_VALUE, unknown.span, message);
        cx.report(warning.suggest(unknown, ROLES));
    }
    roles.is_empty() || roles.iter().any(|it| fold(it) == fold(role))
}
