//! Delays an append to a file that a snippet or a package writes until that file is there.
//!
//! If the append came first, the installer would take it for the user's version of the whole file,
//! and keep it.

use std::collections::BTreeMap;

use super::schedule::{Position, Schedule};
use crate::base::path;
use crate::base::source::Span;
use crate::model::machine::{Machine, Origin, Purpose, Stage, Step};
use crate::model::setup;

/// Prefixes of the names below `/etc` that every image has, or that the installation reads. Appends
/// to these are not delayed.
const EARLY_PREFIXES: &str = "apt bash crypttab dnf dpkg environment fstab group hostname hosts \
    modprobe modules netplan network NetworkManager nsswitch passwd pki profile resolv security \
    selinux ssh ssl sudoers sysctl systemd udev yum";

/// Moves each such append to the staging folder, and adds the steps that apply them. Returns their
/// final paths.
pub(super) fn delay(machine: &mut Machine, schedule: &mut Schedule) -> Vec<String> {
    let (mut paths, mut commands) = (Vec::new(), BTreeMap::<Position, Vec<String>>::new());
    for file in machine.files.iter_mut().filter(|file| file.append) {
        let Some(writer) = writer(&file.path, schedule) else { continue };
        let staged = setup::staged(file, &machine.directories);
        commands.entry(writer).or_default().extend(setup::copy_into_place(&staged.path, file));
        paths.push(std::mem::replace(file, staged).path.value);
    }
    for (writer, lines) in commands.into_iter().rev() {
        schedule
            .insert_after(writer, Step::generated(Purpose::Appends, Span::NONE, lines.join("\n")));
    }
    paths
}

/// The last step that may write `file`: an installation step that names it, or else the last
/// installation step if a package may own the file.
fn writer(file: &str, schedule: &Schedule) -> Option<Position> {
    let installs = |((stage, _), step): &(Position, &Step)| {
        *stage <= Stage::Install && step.origin == Origin::Snippet || step.is_for(Purpose::Packages)
    };
    let installing = || schedule.positions().rev().filter(installs);
    let names_it = |(_, step): &(Position, &Step)| {
        let is_in_path = |c: char| c.is_alphanumeric() || "/._-".contains(c);
        step.text().is_some_and(|text| text.split(|c| !is_in_path(c)).any(|word| word == file))
    };
    let is_early = |name: &str| EARLY_PREFIXES.split(' ').any(|start| name.starts_with(start));
    let may_be_packaged =
        path::is_within(file, "/etc") && !file.strip_prefix("/etc/").is_some_and(is_early);
    let found = installing().find(names_it).or_else(|| installing().find(|_| may_be_packaged));
    found.map(|(position, _)| position)
}
