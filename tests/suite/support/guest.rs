//! Real boots, through `tests/guest/boot`.
//!
//! Modes and owners go through the host's commands, so that the suite compiles off Unix too.
//!
//! ```ignore
//! let guest = Guest::container(Root::Trixie);
//! let node = guest.recorder("/usr/bin/kubeadm").boot("ignition", &user_data);
//! node.assert_success();
//! assert_eq!(node.text("/var/log/calls"), "kubeadm join --config /etc/kubeadm.yml\n");
//! ```

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use tempfile::TempDir;

use super::tools::{Verdict, repository, tool};

#[derive(Clone, Copy, Debug)]
pub enum Root {
    /// Debian 13, with cloud-init 25.1 and Ignition.
    Trixie,
    /// Debian 11, with cloud-init 20.4. It has no Ignition and no kernel.
    Bullseye,
    /// Trixie with dnf, needrestart and a second group file, to take the shape of other systems.
    Lookalike,
    /// Debian unstable, with the newest cloud-init, uutils and sudo-rs.
    Sid,
    /// Trixie with kubeadm, kubelet, containerd and the control plane's images: `tests/run --cluster`.
    Kubernetes,
}

/// A machine that is powered off. Its disk is removed with it, unless `UCC_KEEP_GUESTS` is set.
pub struct Guest {
    folder: TempDir,
    root: PathBuf,
    settings: BTreeMap<&'static str, String>,
}

/// The folder for a guest's disk. It is not in /tmp, which may be too small, or a file system that
/// overlayfs cannot write to.
fn new_folder() -> TempDir {
    tempfile::Builder::new()
        .prefix("guest-")
        .disable_cleanup(std::env::var_os("UCC_KEEP_GUESTS").is_some())
        .tempdir_in(env!("CARGO_TARGET_TMPDIR"))
        .unwrap()
}

impl Guest {
    /// Boots in seconds, and shares the host's kernel: no sysctls, modules, swap, disks or kubelet.
    pub fn container(root: Root) -> Self {
        tool("nspawn");
        Self::new(root, "container")
    }

    /// Has a kernel of its own, and takes about a minute to boot.
    pub fn emulated(root: Root) -> Self {
        Self::new(root, "qemu")
    }

    fn new(root: Root, engine: &str) -> Self {
        let name = format!("{root:?}").to_lowercase();
        let root = tool(&format!("guest-{name}"));
        let folder = new_folder();
        let user = Verdict::of(Command::new("id").arg("-u")).stdout;
        assert_eq!(user, "0\n", "only root can boot a guest");
        Self {
            folder,
            root,
            settings: BTreeMap::from([("ROOT", name), ("ENGINE", engine.to_owned())]),
        }
    }

    /// A fact that was noted when the root was built: `kubernetes-version` or `etcd-tag`.
    pub fn root_fact(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap().trim().to_owned()
    }

    fn set(mut self, key: &'static str, value: impl ToString) -> Self {
        self.settings.insert(key, value.to_string());
        self
    }

    /// The host name and instance id, from which the machine id follows. The default is `guest`.
    pub fn name(self, name: &str) -> Self {
        self.set("NAME", name)
    }

    /// How long one boot may take before its state is `timeout`.
    pub fn wait_seconds(self, seconds: u32) -> Self {
        self.set("WAIT", seconds)
    }

    /// Containers only: lets the guest read a tool as `/opt/shared`, without a copy on its disk.
    pub fn share(self, name: &str) -> Self {
        self.set("SHARE", tool(name).join("env").display())
    }

    /// Emulated machines only. The default is one CPU and 1,024 MiB.
    pub fn size(self, cpus: u32, memory_mib: u32) -> Self {
        self.set("CPUS", cpus).set("MEMORY", memory_mib)
    }

    /// Emulated machines only: an empty `/dev/vda`.
    pub fn extra_disk(self, mib: u32) -> Self {
        self.extra_disks(&[mib])
    }

    /// Emulated machines only: several empty disks, from `/dev/vda` onwards.
    pub fn extra_disks(self, mib: &[u32]) -> Self {
        self.set("DISK", Vec::from_iter(mib.iter().map(u32::to_string)).join(" "))
    }

    /// Puts emulated machines on one network, as 192.0.2.1, 192.0.2.2 and so on. Boot them at the same
    /// time, each in a thread of its own. The first is the hub, so the network ends with it.
    pub fn linked<const N: usize>(guests: [Self; N]) -> [Self; N] {
        // Relative to each guest's folder, as the path of a socket has to be short.
        let hub = Path::new("..").join(guests[0].folder.path().file_name().unwrap());
        let sockets = Vec::from_iter((2..=N).map(|number| format!("cable{number}")));
        let mut number = 0;
        guests.map(|guest| {
            number += 1;
            let link = match number {
                1 => format!("listen:{}", sockets.join(",")),
                _ => format!("connect:{}", hub.join(&sockets[number - 2]).display()),
            };
            guest.set("LINK", link).set("NUMBER", number)
        })
    }

    fn overlay(&self, path: &str) -> PathBuf {
        let target = self.folder.path().join("overlay").join(path.trim_start_matches('/'));
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        target
    }

    /// Puts a file on the disk before the next boot.
    pub fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        fs::write(self.overlay(path), content).unwrap();
        self
    }

    /// Puts a copy of a folder of the host on the disk, such as a package repository.
    pub fn folder(self, path: &str, source: impl AsRef<Path>) -> Self {
        Verdict::of(Command::new("cp").arg("-aT").arg(source.as_ref()).arg(self.overlay(path)))
            .success();
        self
    }

    /// Puts a bash script on the disk.
    pub fn program(self, path: &str, script: &str) -> Self {
        let guest = self.file(path, format!("#!/bin/bash\n{script}\n"));
        Verdict::of(Command::new("chmod").arg("755").arg(guest.overlay(path))).success();
        guest
    }

    /// A stand-in that succeeds, and appends its name and arguments to `/var/log/calls`.
    pub fn recorder(self, path: &str) -> Self {
        self.program(path, r#"echo "${0##*/}" "$@" >>/var/log/calls"#)
    }

    /// A service that runs `script` at every boot, such as a server. It does not hold up start-up.
    pub fn service(self, name: &str, script: &str) -> Self {
        let unit = format!("[Service]\nExecStart=/usr/local/sbin/{name}\n");
        self.program(&format!("/usr/local/sbin/{name}"), script)
            .file(&format!("/etc/systemd/system/{name}.service"), unit)
            .file(
                &format!("/etc/systemd/system/basic.target.d/{name}.conf"),
                format!("[Unit]\nWants={name}.service\n"),
            )
    }

    /// Serves a folder of the guest on its loopback from before Ignition runs, at every boot.
    /// Requests are logged in `/var/log/early-server`.
    pub fn early_server(self, folder: &str, port: u16) -> Self {
        let script = format!(
            "setsid python3 -m http.server -b 127.0.0.1 -d {folder} {port} &>>/var/log/early-server &
            until (: </dev/tcp/127.0.0.1/{port}) 2>/dev/null; do sleep 0.1; done"
        );
        self.file("/etc/harness/early", script)
    }

    /// Bash that runs once start-up has ended. Its output is the report named `probe`.
    pub fn probe(self, script: &str) -> Self {
        self.file("/etc/harness/probe", script)
    }

    /// Boots `user_data` of this `--format`, follows up to 15 reboots, and powers off.
    /// In the guest, the command `power-cut` restarts it without warning.
    #[track_caller]
    pub fn boot(self, format: &str, user_data: impl AsRef<[u8]>) -> Booted {
        fs::write(self.folder.path().join("user-data"), user_data).unwrap();
        Booted { guest: self, format: format.to_owned() }.again()
    }
}

/// A guest after a boot. Paths are the guest's, and links in them are not followed.
pub struct Booted {
    guest: Guest,
    pub format: String,
}

impl Booted {
    /// Powers the same machine on once more.
    #[track_caller]
    pub fn again(self) -> Self {
        let mode = self.format.replace("cloud-config", "cloud-init");
        let mut boot = Command::new(repository("tests/guest/boot"));
        Verdict::of(boot.arg(mode).arg(self.guest.folder.path()).envs(&self.guest.settings))
            .success();
        self
    }

    /// A new instance from an image of this machine's disk: it has another instance id and machine
    /// id, and Ignition runs again.
    pub fn image(&self, name: &str) -> Guest {
        let folder = new_folder();
        Verdict::of(Command::new("cp").arg("-aT").arg(self.guest.folder.path()).arg(folder.path()))
            .success();
        Guest { folder, root: self.guest.root.clone(), settings: self.guest.settings.clone() }
            .name(name)
    }

    /// Where the host sees a file of the guest. `/run` is as the last boot left it. A file of the
    /// root that an emulated machine deleted is still found.
    pub fn path(&self, path: &str) -> PathBuf {
        let path = path.trim_start_matches('/');
        let changed = self.guest.folder.path().join("fs");
        if path.starts_with("run/") {
            return changed.join("var/log/harness").join(path);
        }
        if changed.join(path).symlink_metadata().is_ok() {
            changed.join(path)
        } else {
            self.guest.root.join("tree").join(path)
        }
    }

    /// `None` if there is no such file. overlayfs marks a deleted one with a character device.
    pub fn metadata(&self, path: &str) -> Option<Metadata> {
        self.path(path)
            .symlink_metadata()
            .ok()
            .filter(|file| file.is_file() || file.is_dir() || file.is_symlink())
    }

    pub fn exists(&self, path: &str) -> bool {
        self.metadata(path).is_some()
    }

    /// The content of a regular file.
    pub fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.metadata(path).filter(Metadata::is_file).map(|_| fs::read(self.path(path)).unwrap())
    }

    #[track_caller]
    pub fn text(&self, path: &str) -> String {
        let Some(bytes) = self.read(path) else { panic!("{}: no file {path}", self.format) };
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Mode and owner by the guest's own names, as in `0640 ops:adm`.
    #[track_caller]
    pub fn stat(&self, path: &str) -> String {
        let stat =
            Verdict::of(Command::new("stat").arg("--printf=%04a %u %g").arg(self.path(path)));
        let stat = stat.success().stdout;
        let [mode, user, group] = stat.split(' ').collect::<Vec<_>>()[..] else { panic!("{stat}") };
        let name = |table: &str, id: &str| {
            let table = self.text(table);
            let line = table.lines().find(|line| line.split(':').nth(2) == Some(id));
            line.map_or(id, |line| line.split(':').next().unwrap()).to_owned()
        };
        format!("{mode} {}:{}", name("/etc/passwd", user), name("/etc/group", group))
    }

    /// Of the last boot: `state`, `probe`, `units`, `pending` (jobs), `journal` or `cloud-init-status`.
    #[track_caller]
    pub fn report(&self, name: &str) -> String {
        self.text(&format!("/var/log/harness/{name}"))
    }

    /// What the console has shown since the machine was last powered on.
    pub fn console(&self) -> String {
        let bytes = fs::read(self.guest.folder.path().join("console.log")).unwrap();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// `running`, `degraded` (a unit failed), `timeout` or `ignition-failed`.
    pub fn state(&self) -> String {
        self.report("state").trim().to_owned()
    }

    /// How often this instance has booted.
    pub fn boots(&self) -> usize {
        self.text("/etc/harness/boots").lines().count()
    }

    /// The line in `/var/lib/ucc/status`.
    #[track_caller]
    pub fn status(&self) -> String {
        self.text("/var/lib/ucc/status").trim_end().to_owned()
    }

    /// Requires that the run succeeded, and that no unit failed.
    #[track_caller]
    pub fn assert_success(&self) {
        assert_eq!(
            (self.status().as_str(), self.state().as_str()),
            ("success", "running"),
            "{}",
            self.format
        );
    }
}

/// A failed test shows the ends of the guest's logs.
impl Drop for Guest {
    fn drop(&mut self) {
        const LINES: usize = 40;
        if !thread::panicking() {
            return;
        }
        let logs =
            ["ignition.log", "cloud-init-output.log", "harness/journal", "ucc/bootstrap.log"];
        let logs = logs.map(|log| self.folder.path().join("fs/var/log").join(log));
        for log in [self.folder.path().join("console.log")].iter().chain(&logs) {
            let Ok(bytes) = fs::read(log) else { continue };
            let text = String::from_utf8_lossy(&bytes);
            let lines: Vec<_> = text.lines().collect();
            eprintln!(
                "--- {}\n{}",
                log.display(),
                lines[lines.len().saturating_sub(LINES)..].join("\n")
            );
        }
    }
}
