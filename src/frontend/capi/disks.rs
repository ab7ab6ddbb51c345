//! Disks and mounts, whose meaning in Cluster API depends on the format.

use super::Translation;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::consumer::content_type;
use crate::frontend::cloud_config::{self, FILESYSTEM_KEYS, TABLE_KEYS, is_metadata_name, renamed};
use crate::frontend::tree::{find_text, items, items_mut, list, map, str_at, text};
use crate::syntax::schema::{FromYaml, Text};
use crate::syntax::yaml::emit::{self, Layout};
use crate::syntax::yaml::{Node, Value, typed};

/// The spec's keys for disks.
pub(super) struct Disks {
    pub setup: Option<Node>,
    pub mounts: Option<Node>,
    /// A cloud-config for disks such as `ephemeral0`, which only cloud-init can find.
    pub part: Option<Node>,
}

impl Translation<'_> {
    pub(super) fn disks(&self, cx: &mut Context) -> Disks {
        let span = self.cluster.object.span();
        let mut setup = self.config.get("diskSetup").cloned().unwrap_or(Node::null(span));
        let mut mounts = list(span, items(self.config, "mounts").cloned());
        if self.written_for.needs_ignition() {
            let mounts = items(self.config, "mounts").filter_map(|it| self.mount_by_label(it, cx));
            return Disks { setup: Some(setup), mounts: list(span, mounts), part: None };
        }

        let tables = extract(setup.get_mut("partitions"), |table| {
            let mut table = table.clone();
            let device = table.remove("device")?.spanned().filter(|it| is_metadata_name(it))?;
            Some((device.value, renamed(&table, &TABLE_KEYS.map(|(old, new)| (new, old)))?))
        });
        let filesystems = extract(setup.get_mut("filesystems"), |entry| {
            let names = FILESYSTEM_KEYS.map(|(old, new)| (new, old));
            renamed(entry, &names).filter(|_| str_at(entry, "device").is_some_and(is_metadata_name))
        });
        let entries = extract(mounts.as_mut(), |mount| {
            mount.items().first()?.as_str().is_some_and(is_metadata_name).then(|| mount.clone())
        });
        let config = map(
            span,
            [
                ("disk_setup", Some(Node::map(tables, span))),
                ("fs_setup", list(span, filesystems)),
                ("mounts", list(span, entries)),
            ],
        );

        // cloud-init's defaults differ from the spec's.
        items_mut(&mut setup, "filesystems").iter_mut().for_each(cloud_config::prefer_partition);
        for table in items_mut(&mut setup, "partitions") {
            if table.as_map().is_some() {
                table.fill("tableType", Node::text("mbr", table.span));
            }
        }
        Disks { setup: Some(setup), mounts, part: part(&config) }
    }

    /// Under Ignition a mount is the label of a file system, a path, and then options.
    fn mount_by_label(&self, mount: &Node, cx: &mut Context) -> Option<Node> {
        let fields: Vec<Text> = FromYaml::read(mount, cx)?;
        let [label, path, options @ ..] = &fields[..] else { return Some(mount.clone()) };
        let filesystems = || items(self.config, "diskSetup.filesystems");
        let Some(filesystem) = filesystems().find(|it| str_at(it, "label") == Some(label)) else {
            let message = format!("no entry of `diskSetup.filesystems` has the label `{label}`");
            let labels = filesystems().filter_map(|it| str_at(it, "label"));
            let error = Diagnostic::error(Code::INVALID_VALUE, label.span, message)
                .note("under Ignition, Cluster API reads the first field as such a label");
            return cx.fail(error.suggest(label, labels));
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

/// Removes the items of `entries` that `convert` accepts, and gives them converted.
fn extract<T>(entries: Option<&mut Node>, convert: impl Fn(&Node) -> Option<T>) -> Vec<T> {
    let mut taken = Vec::new();
    if let Some(Node { value: Value::List(items), .. }) = entries {
        items.retain(|item| convert(item).map(|converted| taken.push(converted)).is_none());
    }
    taken
}

fn part(config: &Node) -> Option<Node> {
    let span = find_text(config, &is_metadata_name).map(|name| name.span);
    let span = span.unwrap_or(config.entries().first()?.value.span);
    let layout = Layout { inline_lists: true, ..Layout::default() };
    let body = emit::document(&typed::to_json(config), layout);
    let keys = [
        ("name", text("disks.yaml", span)),
        ("type", text(content_type::CLOUD_CONFIG, span)),
        ("content", text(format!("#cloud-config\n{body}"), span)),
    ];
    Some(map(span, keys))
}
