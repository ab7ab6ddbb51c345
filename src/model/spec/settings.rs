//! Machine settings that adapt to the operating system.

use serde_json::{Value as Json, json};

use super::NodePath;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::syntax::schema::{self, FromYaml, Text, choice, record};
use crate::syntax::yaml::Node;

choice! {
    /// The kind of a partition table.
    enum TableType {
        Gpt = "gpt",
        Mbr = "mbr",
    }
}

record! {
    /// An HTTP proxy.
    struct Proxy {
        /// The proxy's URL for `http://` requests.
        "http" http: Option<Text>,
        /// The proxy's URL for `https://` requests.
        "https" https: Option<Text>,
        /// Hosts, domains and ranges to reach directly. ucc adds the node's and the cluster's own.
        "noProxy" no_proxy: Vec<Text>,
    }

    /// Time synchronisation.
    struct Ntp {
        /// `false` leaves the image's own settings alone. The default is `true`.
        "enabled" enabled: Option<bool>,
        /// The servers. Without any, the image's own are used.
        "servers" servers: Vec<Text>,
    }

    /// Disks, as in Cluster API.
    struct DiskSetup {
        /// Partition tables to create.
        "partitions" partitions: Vec<Partition>,
        /// File systems to create.
        "filesystems" filesystems: Vec<Filesystem>,
    }

    /// A partition table.
    struct Partition {
        /// The disk.
        "device" device: NodePath,
        /// `true`, the default, makes one partition of the whole disk. `false` makes none.
        "layout" layout: Option<bool>,
        /// Several partitions, in place of one.
        "diskLayout" disk_layout: Vec<Share>,
        /// `true` replaces what the disk holds. By default, a disk in use is left alone.
        "overwrite" overwrite: Option<bool>,
        /// The kind of table. The default is `gpt`.
        "tableType" table_type: Option<TableType>,
    }

    /// One partition of several.
    struct Share {
        /// Its share of the disk, from 1 to 100.
        "percentage" percentage: u32,
        /// Its type: `Linux`, `LinuxSwap`, `LinuxRAID`, `LVM`, `Fat32`, `NTFS`, or a code or GUID.
        "partitionType" partition_type: Option<Text>,
    }

    /// A file system.
    struct Filesystem {
        /// The disk or partition.
        "device" device: NodePath,
        /// Its type, such as `ext4`, `xfs` or `swap`.
        "filesystem" filesystem: Text,
        /// Its label.
        "label" label: Option<Text>,
        /// The number of a partition of `device`; `any` (the default) or `auto` for the first, if it has one; or `none`.
        "partition" partition: Option<Text>,
        /// `true` replaces an existing file system. By default it is left alone.
        "overwrite" overwrite: Option<bool>,
        /// A type of file system that may be replaced even without `overwrite`.
        "replaceFS" replace_fs: Option<Text>,
        /// Further arguments for `mkfs`, one word each.
        "extraOpts" extra_opts: Vec<Text>,
    }
}

/// The fields of an fstab line: device and mount point, then optionally type, options, dump, pass.
#[derive(Clone, Debug)]
pub(crate) struct Mount {
    pub fields: Vec<Text>,
    pub span: Span,
}

impl FromYaml for Mount {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        let Some(fields) = node.as_list() else {
            let help = "write each mount as a list of its own: `- [LABEL=data, /var/lib/data]`";
            return schema::wrong_type(node, "a list of two to six fstab fields", help, cx);
        };
        if !(2..=6).contains(&fields.len()) {
            let message = format!("expected two to six fstab fields, found {}", fields.len());
            let help =
                "give the device and the mount point, then any of type, options, dump and pass";
            return cx.fail(Diagnostic::error(Code::WRONG_TYPE, node.span, message).help(help));
        }
        let fields: Vec<_> = fields.iter().map(|field| Text::read(field, cx)).collect();
        Some(Self { fields: fields.into_iter().collect::<Option<_>>()?, span: node.span })
    }

    fn schema() -> Json {
        let fields = String::schema();
        schema::forms::or_expression(
            json!({"type": "array", "minItems": 2, "maxItems": 6, "items": fields}),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mount_of_the_wrong_length_is_told_its_length() {
        let mut cx = Context::default();
        let node = Node::list([Node::text("/dev/sdb", Span::NONE)], Span::NONE);
        assert!(Mount::read(&node, &mut cx).is_none());
        assert_eq!(cx.diagnostics()[0].message, "expected two to six fstab fields, found 1");
    }
}
