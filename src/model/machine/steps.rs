//! Steps, who wrote them, and the order in which they run.

use crate::base::source::Span;
use crate::syntax::schema::Text;

#[derive(Clone, Debug)]
pub(crate) struct Step {
    /// Its span is that of the whole step, or of the setting that the step carries out.
    pub name: Text,
    pub action: Action,
    /// Further attempts after a failure.
    pub retries: u32,
    /// Seconds for each attempt.
    pub timeout: Option<u32>,
    pub allow_failure: bool,
    /// The next step starts at once.
    pub background: bool,
    /// Variables for this step alone.
    pub env: Vec<(Text, VariableValue)>,
    pub origin: Origin,
}

/// What a variable of a step's `env` is set to.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum VariableValue {
    Text(Text),
    /// The secret at this address.
    Stored(Text),
}

impl VariableValue {
    /// The text or the address.
    pub fn text(&self) -> &Text {
        let (Self::Text(text) | Self::Stored(text)) = self;
        text
    }
}

/// User-data does not record a step's origin, so a comparison ignores it, as it does spans.
impl PartialEq for Step {
    fn eq(&self, other: &Self) -> bool {
        let Self { name, action, retries, timeout, allow_failure, background, env, origin: _ } =
            self;
        (name, action, retries, timeout)
            == (&other.name, &other.action, &other.retries, &other.timeout)
            && (allow_failure, background, env)
                == (&other.allow_failure, &other.background, &other.env)
    }
}

impl Step {
    /// A user's step without options.
    pub fn new(name: impl Into<Text>, bash: impl Into<String>) -> Self {
        let action = Action::Run(bash.into().into());
        let (name, origin) = (name.into(), Origin::User);
        Self {
            name,
            action,
            retries: 0,
            timeout: None,
            allow_failure: false,
            background: false,
            env: Vec::new(),
            origin,
        }
    }

    /// The step that ucc generates for the setting at `span`, named after its purpose.
    pub fn generated(purpose: Purpose, span: Span, bash: impl Into<String>) -> Self {
        let name = span.with(purpose.name().to_owned());
        Self { origin: Origin::Generated(purpose), ..Self::new(name, bash) }
    }

    /// The step that ucc generates to wait for the background step `name`.
    pub fn wait_for(name: &Text, purpose: Purpose) -> Self {
        let own = name.span.with(format!("{}-{name}", purpose.name()));
        Self {
            name: own,
            action: Action::Wait(name.clone()),
            ..Self::generated(purpose, name.span, "")
        }
    }

    /// Whether ucc generated it for `purpose`.
    pub fn is_for(&self, purpose: Purpose) -> bool {
        self.origin == Origin::Generated(purpose)
    }

    /// This step, and the members of a parallel one.
    pub fn and_members(&self) -> impl Iterator<Item = &Self> {
        let members = if let Action::Parallel(members) = &self.action { &members[..] } else { &[] };
        std::iter::once(self).chain(members)
    }

    /// The bash that it runs, if it runs any of its own.
    pub fn text(&self) -> Option<&Text> {
        if let Action::Run(text) = &self.action { Some(text) } else { None }
    }
}

/// Who wrote a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// It is in the spec, or was read from user-data.
    User,
    /// It is in a built-in snippet.
    Snippet,
    Generated(Purpose),
}

/// What a generated step is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Instance,
    Accounts,
    Hostname,
    Timezone,
    Disks,
    Mounts,
    RemoteMounts,
    MountedFiles,
    Ntp,
    Certificates,
    Proxy,
    Fetch,
    Modules,
    Sysctls,
    Repositories,
    Upgrade,
    Packages,
    LateFiles,
    Appends,
    Images,
    InactiveUsers,
    ClusterSecrets,
    Units,
    CheckKeys,
    WaitForEndpoint,
    WaitForDownload,
    WaitForStep,
    Kubeadm,
    Manifests,
}

impl Purpose {
    /// The step's name in the status and the log. A download adds the file's name to it, and a wait
    /// adds the name of the step that it waits for.
    pub fn name(self) -> &'static str {
        match self {
            Self::Instance => "instance",
            Self::Accounts => "accounts",
            Self::Hostname => "hostname",
            Self::Timezone => "timezone",
            Self::Disks => "disks",
            Self::Mounts => "mounts",
            Self::RemoteMounts => "remote-mounts",
            Self::MountedFiles => "mounted-files",
            Self::Ntp => "ntp",
            Self::Certificates => "certificates",
            Self::Proxy => "proxy",
            Self::Fetch => "fetch",
            Self::Modules => "modules",
            Self::Sysctls => "sysctls",
            Self::Repositories => "repositories",
            Self::Upgrade => "upgrade",
            Self::Packages => "packages",
            Self::LateFiles => "late-files",
            Self::Appends => "appends",
            Self::Images => "images",
            Self::InactiveUsers => "inactive-users",
            Self::ClusterSecrets => "cluster-secrets",
            Self::Units => "units",
            Self::CheckKeys => "check-keys",
            Self::WaitForEndpoint => "wait-for-endpoint",
            Self::WaitForDownload | Self::WaitForStep => "wait-for",
            Self::Kubeadm => "kubeadm",
            Self::Manifests => "manifests",
        }
    }
}

/// The order of a boot. Within a stage, steps run in the order in which they were planned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// The values of `instance.*`, which any later step may use.
    Instance,
    /// What the agent cannot do for the users. Early, so that they can log in after a failure.
    Users,
    /// Host name, time zone, disks and mounts.
    Storage,
    /// Files that a mount would have hidden.
    MountedFiles,
    /// What a download needs: the clock, certificates and the proxy.
    Network,
    Downloads,
    /// Modules, sysctls, repositories and packages.
    System,
    /// After the packages, which may bring a remote file system's helper.
    RemoteMounts,
    /// Files and downloads on those mounts.
    RemoteFiles,
    /// What has `after: packages`. Every mount is there by now.
    LateFiles,
    Accounts,
    /// `installCommands`, and so the installation snippets.
    Install,
    /// The cluster's secrets, and files from a `command:` store, whose program is installed by now.
    Secrets,
    /// Units that could not start with the others.
    Units,
    /// A catalog's installation script.
    CatalogScript,
    PreKubeadm,
    Kubeadm,
    PostKubeadm,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Action {
    /// Bash, without a final line break.
    Run(Text),
    /// Each member is a [`Action::Run`].
    Parallel(Vec<Step>),
    Reboot,
    /// Waits for each earlier background step of this name.
    Wait(Text),
}
