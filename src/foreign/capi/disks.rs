//! Disks and mounts, whose meaning in Cluster API depends on the format.

use super::Translation;
use crate::context::Context;
use crate::diagnostic::{Code, Diagnostic};
use crate::foreign::cloud_config::resolve_disk_names;
use crate::foreign::tree::{self, items, items_mut, list, str_at};
use crate::shape::Text;
use crate::target::Format;
use crate::yaml::Node;

impl Translation<'_> {
    fn provider_name(&self) -> Option<String> {
        let inferred = || Some(self.cluster.provider()?.as_str()?.to_owned());
        self.options.provider.map(|provider| provider.name.clone()).or_else(inferred)
    }

    pub(super) fn disk_setup(&self, cx: &mut Context) -> Option<Node> {
        let mut setup = self.config.get("diskSetup")?.clone();
        for table in items_mut(&mut setup, "partitions") {
            let is_unsaid = table.as_map().is_some() && table.get("tableType").is_none();
            if self.written_for == Format::CloudConfig && is_unsaid {
                table.set("tableType", Node::text("mbr", table.span));
            }
        }
        for key in ["partitions", "filesystems"] {
            let entries = items_mut(&mut setup, key).iter_mut();
            let devices = entries.filter_map(|entry| entry.get_mut("device"));
            resolve_disk_names(devices, self.provider_name().as_deref(), cx);
        }
        Some(setup)
    }

    pub(super) fn mounts(&self, cx: &mut Context) -> Option<Node> {
        let span = self.config.get("mounts")?.span;
        let mut mounts: Vec<Node> = items(self.config, "mounts").cloned().collect();
        if self.written_for == Format::Ignition {
            return list(span, mounts.iter().filter_map(|mount| self.mount_by_label(mount, cx)));
        }
        let devices = mounts.iter_mut().filter_map(tree::first_item_mut);
        resolve_disk_names(devices, self.provider_name().as_deref(), cx);
        list(span, mounts)
    }

    /// Under Ignition a mount is the label of a file system, a path, and then options.
    fn mount_by_label(&self, mount: &Node, cx: &mut Context) -> Option<Node> {
        let fields: Vec<Text> = crate::shape::Shape::read(mount, cx)?;
        let [label, path, options @ ..] = &fields[..] else { return Some(mount.clone()) };
        let filesystems = || items(self.config, "diskSetup.filesystems");
        let Some(filesystem) = filesystems().find(|it| str_at(it, "label") == Some(label)) else {
            let message = format!("no entry of `diskSetup.filesystems` has the label `{label}`");
            let labels = filesystems().filter_map(|it| str_at(it, "label"));
            let fault = Diagnostic::error(Code::INVALID_VALUE, label.span, message)
                .note("under Ignition, Cluster API reads the first field as such a label");
            return cx.fail(fault.suggest(label, labels));
        };
        let options: Vec<&str> = options.iter().map(|option| option.as_str()).collect();
        let fields = [
            filesystem.get("device")?.clone(),
            Node::text(path.as_str(), path.span),
            filesystem.get("filesystem")?.clone(),
            Node::text(
                if options.is_empty() { "defaults".into() } else { options.join(",") },
                mount.span,
            ),
        ];
        list(mount.span, fields)
    }
}
