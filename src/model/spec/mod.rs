//! The spec, as types. Doc comments on fields are the descriptions in the JSON Schema.

mod commands;
mod composition;
mod files;
mod kubernetes;
mod packages;
mod scalars;
mod settings;
mod users;

use serde_json::{Value as Json, json};

pub(crate) use commands::{Command, Step, WaitFor};
pub(crate) use composition::{Include, Variable, VariableType};
pub(crate) use files::{
    Certificate, ContentFrom, Directory, Dropin, Encoding, File, Link, Part, Unit,
};
pub(crate) use kubernetes::{Kubernetes, Manifest, Role, Taint};
pub(crate) use packages::Repository;
pub(crate) use scalars::{Duration, Mode, NodePath};
pub(crate) use settings::{DiskSetup, Filesystem, Mount, Ntp, Partition, Proxy, TableType};
pub(crate) use users::User;

use crate::base::context::Context;
use crate::base::source::Spanned;
use crate::model::target::{Compression, Format, Provider, System};
use crate::syntax::schema::{FromYaml, Named, Text, choice, record};
use crate::syntax::yaml::Node;

choice! {
    /// The versions of the spec's own format.
    enum ApiVersion {
        V1 = "ucc/v1",
    }

    /// Whether something may happen.
    enum Verdict {
        Allow = "allow",
        Deny = "deny",
    }
}

record! {
    /// One machine. Every key is optional.
    struct Spec {
        /// The version of this format. The default is `ucc/v1`.
        "apiVersion" api_version: Option<ApiVersion>,
        /// The operating system. The default is `ubuntu-24.04`, or `flatcar` for Ignition.
        "os" os: Option<SystemName>,
        /// The language of the output. The default is what the operating system reads.
        "format" format: Option<Spanned<Format>>,
        /// Sets the size limit, and which formats and encodings are possible. The default is `aws`.
        "provider" provider: Option<Spanned<&'static Provider>>,
        /// The most bytes of payload, before any base64. Overrides the provider's limit.
        "limit" limit: Option<u32>,
        /// `auto` compresses only what does not fit, `gzip` always, `none` never.
        "compression" compression: Option<Spanned<Compression>>,
        /// `deny` makes a secret in the user-data an error. The default is `allow`.
        "secretsInUserData" secrets_in_user_data: Option<Spanned<Verdict>>,
        /// Variables for `${{ }}` expressions, by name.
        "vars" vars: Named<Variable>,
        /// Other specs and built-in snippets, merged in order before this file.
        "include" include: Vec<Include>,
        /// The host name.
        "hostname" hostname: Option<Text>,
        /// The time zone, such as `Europe/Berlin`.
        "timezone" timezone: Option<Text>,
        /// Further repositories for apt or dnf, added before any package is installed.
        "packageRepositories" package_repositories: Vec<Repository>,
        /// `true` upgrades the image's packages, before `packages`.
        "packageUpgrade" package_upgrade: Option<Spanned<bool>>,
        /// Packages to install with the system's package manager.
        "packages" packages: Vec<Text>,
        /// Kernel parameters, set now and at every later boot.
        "sysctls" sysctls: Named<Text>,
        /// Kernel modules, loaded now and at every later boot.
        "kernelModules" kernel_modules: Vec<Text>,
        /// Certificate authorities to trust, in PEM.
        "caCerts" ca_certs: Vec<Certificate>,
        /// An HTTP proxy for the steps, the package manager, containerd, Docker and the kubelet.
        "proxy" proxy: Option<Proxy>,
        /// Time synchronisation.
        "ntp" ntp: Option<Ntp>,
        /// Partitions and file systems to create.
        "diskSetup" disk_setup: Option<DiskSetup>,
        /// File systems to mount, each as the fields of an fstab line.
        "mounts" mounts: Vec<Mount>,
        /// Users to create.
        "users" users: Vec<User>,
        /// `false` does without the image's own user, and so without the provider's SSH key.
        "defaultUser" default_user: Option<bool>,
        /// Files to write.
        "files" files: Vec<File>,
        /// Directories to create.
        "directories" directories: Vec<Directory>,
        /// Symbolic links to create.
        "links" links: Vec<Link>,
        /// systemd units to write, extend, enable or mask.
        "units" units: Vec<Unit>,
        /// Commands for early in every boot. Files and users may not exist yet.
        "bootCommands" boot_commands: Vec<Command>,
        /// Steps that install software, after `packages` and before `preKubeadmCommands`.
        "installCommands" install_commands: Vec<Step>,
        /// Steps before kubeadm.
        "preKubeadmCommands" pre_kubeadm_commands: Vec<Step>,
        /// Another name for `preKubeadmCommands`, for machines without Kubernetes.
        "commands" commands: Vec<Step>,
        /// Steps after kubeadm.
        "postKubeadmCommands" post_kubeadm_commands: Vec<Step>,
        /// `false` lets the run go on after a boot, pre- or post-kubeadm command fails.
        "stopOnFailure" stop_on_failure: Option<bool>,
        /// Commands that run once after a failure. They see `UCC_STEP`, `UCC_STATUS` and `UCC_LOG`.
        "onFailure" on_failure: Vec<Command>,
        /// `true` shows the last 40 lines of the log on the console after a failure.
        "logToConsole" log_to_console: Option<bool>,
        /// The node's place in a cluster. Without it, kubeadm is not run.
        "kubernetes" kubernetes: Option<Kubernetes>,
        /// kubeadm's ClusterConfiguration, for the role `init`.
        "clusterConfiguration" cluster_configuration: Option<Node>,
        /// kubeadm's InitConfiguration, for the role `init`.
        "initConfiguration" init_configuration: Option<Node>,
        /// kubeadm's JoinConfiguration, for nodes that join.
        "joinConfiguration" join_configuration: Option<Node>,
        /// The KubeletConfiguration, for every role.
        "kubeletConfiguration" kubelet_configuration: Option<Node>,
        /// Extra parts, such as another team's cloud-config or script.
        "additionalUserData" additional_user_data: Vec<Part>,
        /// The content types that extra parts may have. Replaces the default list.
        "allowedContentTypes" allowed_content_types: Option<Vec<Text>>,
        /// A catalog of images and setups, looked up before the built-in one.
        "catalog" catalog: Option<Text>,
        /// `true` hands `{{ }}` to cloud-init instead of keeping it literal.
        "jinja" jinja: Option<Spanned<bool>>,
        /// `true` drops comments and blank lines where the meaning cannot change.
        "minify" minify: Option<bool>,
    }
}

/// The name of a built-in system, or one from the user's catalog.
#[derive(Clone, Debug)]
pub(crate) struct SystemName(pub Text);

impl FromYaml for SystemName {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        Text::read(node, cx).map(Self)
    }

    fn schema() -> Json {
        json!({"anyOf": [{"enum": System::names()}, {"type": "string"}]})
    }
}

impl Spec {
    /// Whether it asks cloud-init to render `{{ }}`.
    pub fn has_jinja(&self) -> bool {
        self.jinja.is_some_and(|jinja| jinja.value)
    }
}
