//! What a node gets, independent of the output format.
//!
//! Every input form ends here, every output form starts here, and the decoder returns here. Settings
//! such as `sysctls` and `kubernetes` have become files, units and steps. Spans never count in a
//! comparison.

mod steps;

use std::collections::BTreeSet;
use std::fmt;

pub(crate) use steps::{Action, Origin, Purpose, Stage, Step, VariableValue};

use crate::base::source::Spanned;
use crate::model::store::Address;
use crate::syntax::schema::{Text, choice};
use crate::syntax::unit;
use crate::syntax::yaml::Node;

pub(crate) const FILE_MODE: u32 = 0o644;
pub(crate) const DIRECTORY_MODE: u32 = 0o755;
/// Where unit files and drop-ins go.
pub(crate) const UNIT_FOLDER: &str = "/etc/systemd/system";
/// What a unit's name may end in.
pub(crate) const UNIT_SUFFIXES: &[&str] = &[
    "service",
    "socket",
    "device",
    "mount",
    "automount",
    "swap",
    "target",
    "path",
    "timer",
    "slice",
    "scope",
];
/// Ignition refuses a unit with a line of this many bytes.
pub(crate) const IGNITION_LINE: usize = 2048;
/// The unit that runs the steps.
pub(crate) const RUNNER_UNIT: &str = "ucc.service";
/// Cluster API's name for that unit, which its templates extend and order themselves against.
pub(crate) const CLUSTER_API_RUNNER_UNIT: &str = "kubeadm.service";
/// Where cloud-init does not run the boot commands, this unit does.
pub(crate) const BOOT_UNIT: &str = "ucc-boot.service";
/// The unit that does, once and early, what Ignition cannot.
pub(crate) const SETUP_UNIT: &str = "ucc-setup.service";
/// Where cloud-init does not write the users' sudo rules, they go here.
pub(crate) const SUDOERS_PATH: &str = "/etc/sudoers.d/ucc";
/// Where a file is kept until it can be written to its real path.
pub(crate) const STAGING_FOLDER: &str = "/var/lib/ucc/staged";

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Machine {
    pub users: Vec<User>,
    /// The image's own user is not wanted.
    pub drops_default_user: bool,
    pub files: Vec<File>,
    pub directories: Vec<Directory>,
    pub links: Vec<Link>,
    pub units: Vec<Unit>,
    /// Bash, run in one shell early in every boot.
    pub boot_commands: Vec<Text>,
    /// The boot commands go on after one of them fails.
    pub boot_allows_failure: bool,
    /// Run once, in order, by the runner.
    pub steps: Vec<Step>,
    /// Left to the agent, in declared order: to cloud-init, or as configs for Ignition to merge.
    pub parts: Vec<Part>,
    /// cloud-init renders `{{ }}` in everything but literal files and parts.
    pub jinja: bool,
    pub reporting: Reporting,
    pub declared: Declared,
}

impl Machine {
    /// Whether it needs the runner, and so has a status and a log.
    pub fn has_runner(&self) -> bool {
        let Reporting { on_failure, log_to_console, .. } = &self.reporting;
        !self.steps.is_empty() || !on_failure.is_empty() || *log_to_console
    }
}

/// How the runner reports a failure.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Reporting {
    /// Bash, each in a shell of its own, once the status is `failed`.
    pub on_failure: Vec<Text>,
    /// The console also gets the end of the log.
    pub log_to_console: bool,
    /// The secrets in the steps' lines, longest first. The log shows a failing line without them.
    pub secrets: Vec<String>,
    /// To save room, the runner has no console lines, failing line, list of units or `resume`.
    pub is_minimal: bool,
}

/// The users, files and units that the spec declares, as they are once every step has run. In the
/// machine itself, some of them have become steps. User-data does not record this.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Declared {
    pub users: Vec<User>,
    pub files: Vec<File>,
    pub downloads: Vec<Download>,
    pub directories: Vec<Directory>,
    pub links: Vec<Link>,
    pub units: Vec<Unit>,
}

/// A file that the node fetches.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Download {
    /// Its path, mode and owner. It has no content.
    pub file: File,
    pub source: Source,
}

/// Where the node gets a file's content.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Source {
    Url { url: String, sha256: String },
    Store(Address),
}

/// The name of the unit that runs the steps: Cluster API's, if one of `units` extends that.
pub(crate) fn runner_unit<'a>(units: impl IntoIterator<Item = &'a Unit>) -> &'static str {
    let extends = |unit: &Unit| *unit.name == CLUSTER_API_RUNNER_UNIT && unit.content.is_none();
    if units.into_iter().any(extends) { CLUSTER_API_RUNNER_UNIT } else { RUNNER_UNIT }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct User {
    pub name: Text,
    pub gecos: Option<String>,
    pub home: Option<String>,
    pub shell: Option<String>,
    pub uid: Option<u32>,
    pub system: bool,
    pub primary_group: Option<String>,
    pub groups: Vec<String>,
    pub password_hash: Option<Text>,
    /// Password login works. Only set together with a hash.
    pub unlocked: bool,
    /// Rules without the user's name.
    pub sudo: Vec<Text>,
    pub ssh_keys: Vec<Text>,
}

impl User {
    pub fn home(&self) -> String {
        let usual =
            if *self.name == "root" { "/root".into() } else { format!("/home/{}", self.name) };
        self.home.clone().unwrap_or(usual)
    }
}

/// Every group that one of `users` is in.
pub(crate) fn groups_of(users: &[User]) -> BTreeSet<String> {
    users.iter().flat_map(|user| user.groups.iter().chain(&user.primary_group)).cloned().collect()
}

/// Names, or ids as digits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Owner {
    pub user: String,
    pub group: String,
}

impl Owner {
    /// Reads `user`, `user:group` or `:group`. What is left out is `root`.
    pub fn parse(text: &str) -> Self {
        let (user, group) = text.split_once(':').unwrap_or((text, ""));
        let name = |name: &str| if matches!(name, "" | "0") { "root" } else { name }.to_owned();
        Self { user: name(user.trim()), group: name(group.trim()) }
    }

    pub fn is_root(&self) -> bool {
        self.user == "root" && self.group == "root"
    }
}

impl Default for Owner {
    fn default() -> Self {
        Self::parse("")
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.user, self.group)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct File {
    pub path: Text,
    pub content: Spanned<Vec<u8>>,
    pub mode: Spanned<u32>,
    pub owner: Spanned<Owner>,
    pub append: bool,
    /// Under [`Machine::jinja`], the content holds tags that must not be rendered.
    pub literal: bool,
}

impl File {
    /// A file owned by root, with the default mode. Every field gets the span of `path`.
    pub fn new(path: impl Into<Text>, content: impl Into<Vec<u8>>) -> Self {
        let path = path.into();
        let span = path.span;
        Self {
            path,
            content: span.with(content.into()),
            mode: span.with(FILE_MODE),
            owner: span.with(Owner::default()),
            append: false,
            literal: false,
        }
    }

    pub fn with_mode(mut self, mode: u32) -> Self {
        self.mode.value = mode;
        self
    }

    /// The content, unless it is binary.
    pub fn text(&self) -> Option<&str> {
        crate::base::source::text::as_text(&self.content)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Directory {
    pub path: Text,
    pub mode: Spanned<u32>,
    pub owner: Spanned<Owner>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Link {
    pub path: Text,
    pub target: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Unit {
    pub name: Text,
    pub enabled: Option<bool>,
    /// `false` lifts a mask that the image has.
    pub mask: Option<bool>,
    pub content: Option<Text>,
    pub dropins: Vec<Dropin>,
}

impl Unit {
    pub fn is_masked(&self) -> bool {
        self.mask == Some(true)
    }

    /// Whether, once it is enabled, a boot starts it and systemd records how that went. A template
    /// never runs, some kinds run nothing, and some units run only at shutdown.
    pub fn runs_at_boot(&self) -> bool {
        let (stem, kind) = self.name.rsplit_once('.').unwrap_or_default();
        let is_template = stem.split_once('@').is_some_and(|(_, instance)| instance.is_empty());
        !is_template && !["target", "slice", "device"].contains(&kind) && !self.is_for_shutdown()
    }

    pub fn is_for_shutdown(&self) -> bool {
        const TARGETS: [&str; 8] =
            ["shutdown", "halt", "poweroff", "reboot", "kexec", "final", "umount", "sleep"];
        let settings = self.content.iter().flat_map(|text| unit::parse(text).settings);
        let wanting = settings.filter(|it| ["WantedBy", "RequiredBy"].contains(&it.key));
        let names = Vec::from_iter(wanting.map(|it| it.value)).join(" ");
        let is_one = |name: &str| TARGETS.contains(&name.trim_end_matches(".target"));
        !names.is_empty() && names.split_whitespace().all(is_one)
    }

    /// The unit file and the drop-ins, as the files that they are on the node.
    pub fn files(&self) -> impl Iterator<Item = File> {
        let file = |name: &Text, path: String, content: &Text| File {
            content: content.clone().map(String::into_bytes),
            ..File::new(name.span.with(format!("{UNIT_FOLDER}/{path}")), "")
        };
        let own =
            self.content.iter().map(move |text| file(&self.name, self.name.to_string(), text));
        own.chain(self.dropins.iter().map(move |dropin| {
            file(&dropin.name, format!("{}.d/{}", self.name, dropin.name), &dropin.content)
        }))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Dropin {
    pub name: Text,
    pub content: Text,
}

choice! {
    /// When an extra part runs, relative to the steps.
    enum Phase {
        Before = "before",
        After = "after",
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Part {
    pub name: Text,
    /// The type that cloud-init will give it, in lower case.
    pub content_type: Text,
    pub content: Text,
    pub phase: Phase,
    pub config: PartConfig,
}

/// The cloud-config in a part, parsed once for every pass that reads it.
#[derive(Clone, Debug, Default)]
pub(crate) enum PartConfig {
    /// It is another kind of part, or cannot be read.
    #[default]
    None,
    /// As cloud-init reads it. A template has its tags as text.
    Exact(Node),
    /// A template whose tags make up its structure, read with them blanked out.
    Outline(Node),
}

impl PartConfig {
    pub fn exact(&self) -> Option<&Node> {
        if let Self::Exact(node) = self { Some(node) } else { None }
    }

    /// Its map, whether exact or an outline.
    pub fn keys(&self) -> Option<&Node> {
        match self {
            Self::None => None,
            Self::Exact(node) | Self::Outline(node) => {
                Some(node).filter(|it| it.as_map().is_some())
            }
        }
    }
}

/// It follows from the part's content, so it adds nothing to a comparison.
impl PartialEq for PartConfig {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
