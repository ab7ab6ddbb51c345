//! Operating systems, from `data/systems.yaml`.

use super::{Format, Version};
use crate::base::path;
use crate::syntax::schema::{Named, choice, record};

choice! {
    /// Systems of one family share their tools and the places of their settings.
    enum Family {
        Debian = "debian",
        Rhel = "rhel",
        Flatcar = "flatcar",
        FedoraCoreos = "fedora-coreos",
    }
}

record! {
    /// One release of an operating system, as its stock cloud image has it.
    struct System {
        "name" name: String,
        "aliases" aliases: Vec<String>,
        "family" family: Family,
        /// What apt's repositories call the release.
        "codename" codename: Option<String>,
        /// What it reads. The first is the default.
        "formats" formats: Vec<Format>,
        /// What it reads only in an image that was built with another agent.
        "withAgent" with_agent: Vec<Format>,
        /// The oldest cloud-init that it has shipped with.
        "cloudInit" cloud_init: Option<Version>,
        /// The newest spec of Ignition that each of its supported releases reads, if not all.
        "ignition" ignition: Option<Version>,
        /// Where its publisher offers an image for QEMU.
        "download" download: String,
        "defaultUser" default_user: String,
        /// Groups that exist already, separated by spaces. A YAML list would be copied item by item
        /// for each related system, each time that ucc starts.
        "groups" groups: String,
        /// Accounts that exist already, besides the default user, separated by spaces.
        "users" users: String,
        /// The groups in /etc/group, if it has only some. `useradd` cannot use the others.
        "localGroups" local_groups: Option<String>,
        /// The default user comes back at each boot.
        "restoresDefaultUser" restores_default_user: Option<bool>,
        /// The folders in `/`, if no other can be created there.
        "topLevel" top_level: Option<String>,
        /// Units that other systems have, each with its name here.
        "unitNames" unit_names: Named<String>,
        /// The units that update the system by themselves.
        "updaters" updaters: Vec<String>,
        "updaterReboots" updater_reboots: Option<bool>,
        /// After apt has replaced a library, needrestart restarts each service that uses it.
        "needrestart" needrestart: Option<bool>,
        /// Time services that some of its images run, and that ucc does not configure.
        "timeServices" time_services: Vec<String>,
        /// The package with the kernel modules that the image lacks.
        "extraModules" extra_modules: Option<String>,
        "cgroupV1" cgroup_v1: Option<bool>,
        /// The series of its own package of containerd, where that is final.
        "containerd" containerd: Option<String>,
        /// Files and links that are there before Ignition runs, separated by spaces.
        "files" files: Option<String>,
        "readOnly" read_only: Vec<String>,
        /// Exceptions below `readOnly`.
        "writable" writable: Vec<String>,
        /// Folders that are links, with where they lead.
        "links" links: Named<String>,
        /// A folder for programs that is not on the usual `PATH`.
        "binaries" binaries: Option<String>,
    }
}

super::data_file!(System, "../../../data/systems.yaml");

impl System {
    /// The system of a spec that names none.
    pub fn standard(format: Option<Format>) -> &'static Self {
        let name = format.unwrap_or_default().default_system();
        Self::named(name).expect("the default systems are in the data")
    }

    /// Whether every cloud-init that it has shipped with is `major.minor` or later.
    pub fn has_cloud_init(&self, major: u32, minor: u32) -> bool {
        self.cloud_init.is_some_and(|version| version.is_at_least(major, minor))
    }

    /// Whether the image has the group, so that Ignition fails if it is asked to create it.
    pub fn has_group(&self, name: &str) -> bool {
        self.groups.split(' ').any(|group| group == name)
    }

    /// Whether the image has the account. That of the default user is left to [`super::Target`].
    pub fn has_user(&self, name: &str) -> bool {
        self.users.split(' ').any(|user| user == name)
    }

    /// Whether `path` exists, so that Ignition fails unless it may overwrite it.
    pub fn has_file(&self, path: &str) -> bool {
        const EVERYWHERE: &str = "/etc/passwd /etc/group /etc/shadow /etc/os-release";
        self.files.as_deref().unwrap_or(EVERYWHERE).split(' ').any(|file| file == path)
    }

    /// Whether the image has the group, but outside /etc/group.
    pub fn hides_group(&self, name: &str) -> bool {
        let lacks = |local: &String| !local.split(' ').any(|group| group == name);
        self.has_group(name) && self.local_groups.as_ref().is_some_and(lacks)
    }

    /// Its name without the release, such as `centos-stream`.
    pub fn distribution(&self) -> &str {
        self.name.trim_end_matches(|c: char| c.is_ascii_digit() || ".-".contains(c))
    }

    /// The folder in `/` that `file` would need, if it cannot be made.
    pub fn impossible_folder<'a>(&self, file: &'a str) -> Option<&'a str> {
        let (existing, folder) = (self.top_level.as_ref()?, file.split('/').nth(1)?);
        Some(folder).filter(|folder| !existing.split(' ').any(|it| it == *folder))
    }

    /// The read-only folder that holds `file`, if one does.
    pub fn read_only_folder(&self, file: &str) -> Option<&str> {
        let holds = |folder: &&String| path::is_within(file, folder);
        let is_exception = self.writable.iter().any(|folder| holds(&folder));
        self.read_only.iter().find(holds).filter(|_| !is_exception).map(String::as_str)
    }

    /// `file` with the system's own links followed, so that two names for it compare equal.
    pub fn real_path(&self, file: &str) -> String {
        match self.links.0.iter().find(|(link, _)| path::is_within(file, link)) {
            Some((link, target)) => format!("{target}{}", &file[link.len()..]),
            None => file.to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_is_known_by_its_whole_name() {
        let debian = System::named("debian-13").unwrap();
        assert!(["root", "dialout", "www-data", "netdev"].iter().all(|it| debian.has_group(it)));
        assert!(!["", "www", "wheel"].iter().any(|it| debian.has_group(it)));
    }

    #[test]
    fn read_only_folders_have_exceptions() {
        let coreos = System::named("FCOS").unwrap();
        assert_eq!(coreos.read_only_folder("/usr/bin/k"), Some("/usr"));
        assert_eq!(coreos.read_only_folder("/usr/local/bin/k"), None);
        assert_eq!(coreos.real_path("/opt/k"), "/var/opt/k");
    }
}
