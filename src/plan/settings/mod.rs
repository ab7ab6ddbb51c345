//! Machine settings, as the files and steps that carry them out on the target's system.

mod disks;
mod mounts;
mod network;
mod proxy;
mod repositories;
mod system;

pub(super) use repositories::fetched_keys;

use crate::base::context::Context;
use crate::base::source::Span;
use crate::model::machine::{File, Purpose, Step};
use crate::model::spec::Spec;
use crate::model::target::Target;

/// The steps come in three groups, since files on mounts and downloads go between them.
#[derive(Default)]
pub(super) struct Settings {
    pub files: Vec<File>,
    pub mount_points: Vec<String>,
    /// Host name, time zone, disks and mounts.
    pub storage_steps: Vec<Step>,
    /// What a download needs: the clock, certificates and the proxy.
    pub network_steps: Vec<Step>,
    /// Modules, sysctls, repositories and packages.
    pub system_steps: Vec<Step>,
    /// Mounts that are made after the packages are installed.
    pub remote_mounts: mounts::Mounts,
}

/// `no_proxy` is what the cluster adds to the proxy's exceptions.
pub(super) fn settings(
    spec: &Spec,
    target: &Target,
    no_proxy: &[String],
    cx: &mut Context,
) -> Settings {
    let mut files = Vec::new();
    let (mounts, remote_mounts) = mounts::mounts(spec, target, cx);
    let storage = [
        system::hostname(spec, cx),
        system::timezone(spec, cx),
        disks::disks(spec, cx),
        mounts.step,
    ];
    let network = [
        network::ntp(spec, target, &mut files, cx),
        network::certificates(spec, target, &mut files, cx),
        proxy::proxy(spec, target, no_proxy, &mut files, cx),
    ];
    let system = [
        system::modules(spec, target, &mut files, cx),
        system::sysctls(spec, &mut files, cx),
        repositories::repositories(spec, target, &mut files, cx),
        repositories::upgrade(spec, target, cx),
        system::packages(spec, target, cx),
    ];
    Settings {
        files,
        mount_points: mounts.points,
        remote_mounts,
        storage_steps: storage.into_iter().flatten().collect(),
        network_steps: network.into_iter().flatten().collect(),
        system_steps: system.into_iter().flatten().collect(),
    }
}

/// The step that carries out the setting at `span`.
fn step(purpose: Purpose, span: Span, lines: impl IntoIterator<Item = impl Into<String>>) -> Step {
    let lines: Vec<String> = lines.into_iter().map(Into::into).collect();
    Step::generated(purpose, span, lines.join("\n"))
}

/// A file that ucc writes for the setting at `span`. Its content has no span, so the checks skip
/// it.
fn file(path: &str, span: Span, content: String) -> File {
    File { path: span.with(path.to_owned()), ..File::new(path, content) }
}
