//! Runs downloads in parallel with each other and with the installation.
//!
//! Each file is still in place before any step that could notice: the user's own, kubeadm, and any
//! other that may read it.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::path;
use crate::model::machine::{Action, Download, Machine, Origin, Purpose, Source, Stage, Step};
use crate::model::setup;
use crate::model::target::Target;

/// More connections than this gain little, and a server may turn them away.
const MOST_AT_ONCE: usize = 8;
/// What a package manager, or a package that it installs, may read or write.
const SYSTEM_FOLDERS: &str = "/bin /boot /etc /lib /lib64 /sbin /usr /var/cache /var/lib/apt \
    /var/lib/containerd /var/lib/dnf /var/lib/dpkg /var/lib/rpm";
/// A step needs a file in one of these folders only if it names that program.
const PROGRAM_FOLDERS: [&str; 3] = ["/opt/bin", "/usr/local/bin", "/usr/local/sbin"];

/// The downloads of a machine, while its steps are put in order.
#[derive(Default)]
pub(super) struct Downloads<'a> {
    /// The downloads that may run in the background, keyed by their step's text. Each comes with
    /// the text for the background, which has a temporary file of its own.
    by_text: BTreeMap<String, (&'a Download, String)>,
    /// The downloads that nothing has waited for yet, each with its step as it was planned.
    running: Vec<(&'a Download, Step)>,
    /// The machine names a `file:` URL, so a package may come from any of the downloads.
    has_local_repository: bool,
}

impl<'a> Downloads<'a> {
    pub fn of(machine: &'a Machine, mount_points: &[String], target: &Target) -> Self {
        let downloads = &machine.declared.downloads;
        if target.revision == 1 || downloads.is_empty() {
            return Self::default();
        }
        let entry = |(index, download): (usize, &'a Download)| {
            let Download { file, source: Source::Url { url, sha256 } } = download else {
                return None;
            };
            // Download onto the target's own mount: several large files at once could fill the root
            // disk.
            let real = target.real_path(&file.path);
            let mount = mount_points.iter().filter(|it| path::is_within(&real, it)).max();
            let text = match mount {
                Some(mount) => {
                    let draft = format!("{mount}/.ucc-download-{}", index + 1);
                    format!("umask 077\n{}", setup::fetch(file, url, sha256, &draft))
                }
                None => setup::fetch(file, url, sha256, &format!("{}-{}", setup::DRAFT, index + 1)),
            };
            Some((setup::fetch(file, url, sha256, setup::DRAFT), (download, text)))
        };
        let whole_files = downloads.iter().enumerate().filter(|(_, it)| !it.file.append);
        Self {
            by_text: whole_files.filter_map(entry).collect(),
            running: Vec::new(),
            has_local_repository: machine.texts().any(|it| it.text.contains("file:/")),
        }
    }

    fn find(&self, step: &Step) -> Option<&(&'a Download, String)> {
        self.by_text.get(step.text().filter(|_| step.is_for(Purpose::Fetch))?.as_str())
    }

    /// Returns `step`, moved to the background if it is a download.
    pub fn start(&mut self, step: &Step) -> Step {
        let Some((download, text)) = self.find(step).cloned() else { return step.clone() };
        self.running.push((download, step.clone()));
        Step { action: Action::Run(text.into()), background: true, ..step.clone() }
    }

    /// Adds to `steps` a wait for each download that has to end before `next` starts.
    pub fn wait_before(&mut self, stage: Stage, next: &Step, steps: &mut Vec<Step>) {
        let is_download = self.find(next).is_some();
        let needs_all = self.has_local_repository || !is_installation(stage, next);
        let is_needed = |index: usize, download: &Download| match is_download {
            true => index + MOST_AT_ONCE <= self.running.len(),
            false => needs_all || may_use(next, &download.file.path),
        };
        let needed = self.running.iter().enumerate().filter(|(index, it)| is_needed(*index, it.0));
        let mut names = BTreeSet::from_iter(needed.map(|(_, (_, step))| step.name.to_string()));
        if self.running.last().is_some_and(|(_, step)| names.contains(step.name.as_str())) {
            self.finish(steps);
        }
        // One wait covers every step with that name.
        let ending = Vec::from_iter(self.running.extract_if(.., |it| names.contains(&*it.1.name)));
        for (_, step) in ending.iter().filter(|(_, step)| names.remove(&*step.name)) {
            steps.push(Step::wait_for(&step.name, Purpose::WaitForDownload));
        }
    }

    /// Moves the last of `steps` back to the foreground if it is a download, since nothing would
    /// overlap with it.
    pub fn finish(&mut self, steps: &mut [Step]) {
        let Some(last) = steps.last_mut().filter(|it| it.background && it.is_for(Purpose::Fetch))
        else {
            return;
        };
        last.background = false;
        if let Some((_, planned)) = self.running.pop().filter(|_| self.running.is_empty()) {
            *last = planned;
        }
    }
}

/// Whether `step` is a generated or a snippet's installation step, whose text shows which files it
/// needs.
fn is_installation(stage: Stage, step: &Step) -> bool {
    match step.origin {
        Origin::User => false,
        Origin::Snippet => stage <= Stage::Install,
        Origin::Generated(_) => matches!(stage, Stage::System | Stage::Accounts | Stage::Install),
    }
}

/// Whether `step`, which is part of the installation, may read, write or hide `file`.
fn may_use(step: &Step, file: &str) -> bool {
    let is_program = PROGRAM_FOLDERS.iter().any(|folder| path::is_within(file, folder));
    let is_system_file = SYSTEM_FOLDERS.split(' ').any(|folder| path::is_within(file, folder));
    let is_in_path = |c: char| c.is_alphanumeric() || "/._-+".contains(c);
    let names_it = |word: &str| {
        path::name(word) == path::name(file)
            || !is_program && word.starts_with('/') && word.len() > 1 && path::is_within(file, word)
    };
    let texts = step.and_members().filter_map(Step::text);
    is_system_file && !is_program || texts.flat_map(|it| it.split(|c| !is_in_path(c))).any(names_it)
}
