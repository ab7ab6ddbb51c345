//! Adds entries to /etc/fstab, and mounts them immediately.

use super::step;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::path;
use crate::model::machine::{Purpose, Step};
use crate::model::spec::{Mount, Spec, User};
use crate::model::target::Target;
use crate::plan::require;
use crate::syntax::shell;

/// `nofail` keeps a missing disk from stopping a later boot, but also takes the mount out of the
/// boot's order. A resumed run must find the disk mounted.
const MOUNT_EARLY: &str = ",x-systemd.before=local-fs.target";
/// File systems whose source is no device.
const WITHOUT_DEVICE: &[&str] = &["tmpfs", "none", "bpf", "hugetlbfs", "overlay", "virtiofs", "9p"];

/// Holds the runner and its state.
const OWN_FOLDER: &str = "/var/lib/ucc";
/// A mount over one of these gets a copy of its content. Otherwise the run's log would be lost, or
/// everyone locked out.
const KEPT_FOLDERS: [&str; 3] = ["/var/log/ucc", "/home", "/root"];

/// A mount of the spec, with all six fields of its line in fstab.
type Entry<'a> = (&'a Mount, [String; 6]);

/// Mounts that one step makes.
#[derive(Default)]
pub(in crate::plan) struct Mounts {
    pub points: Vec<String>,
    pub step: Option<Step>,
}

/// Returns the early mounts, and those that follow `packages`, which may install the helper of a
/// remote file system.
pub(super) fn mounts(spec: &Spec, target: &Target, cx: &mut Context) -> (Mounts, Mounts) {
    let (mut early, mut late) = (Vec::<Entry>::new(), Vec::<Entry>::new());
    for mount in &spec.mounts {
        let mut fields = checked_fields(mount, spec, cx);
        // systemd mounts nothing on a path that has a link in it.
        fields[1] = target.real_path(&fields[1]);
        check_order(mount, &fields, early.iter().chain(&late), cx);
        let is_on_late = |path: &String| late.iter().any(|(_, it)| path::is_within(path, &it[1]));
        let is_late = is_remote(&fields[0]) || fields[..2].iter().any(is_on_late);
        let group = if is_late && !spec.packages.is_empty() { &mut late } else { &mut early };
        group.push((mount, fields));
    }
    (
        group(Purpose::Mounts, &early, spec, target),
        group(Purpose::RemoteMounts, &late, spec, target),
    )
}

fn checked_fields(mount: &Mount, spec: &Spec, cx: &mut Context) -> [String; 6] {
    for field in &mount.fields {
        let is_line = !field.is_empty() && !field.contains(char::is_control);
        require(is_line, field, "is not a field of fstab", "give some text on one line", cx);
    }
    let mut fields = fstab_fields(mount, spec);
    let help = "give an absolute path, or the type `swap` as the third field";
    let supplied = &mount.fields[1];
    if fields[2] != "swap"
        && require(supplied.starts_with('/'), supplied, "is not a mount point", help, cx)
    {
        fields[1] = path::tidy(supplied);
        let resolved = path::absolute(supplied);
        let hides = [&fields[1], &resolved]
            .iter()
            .any(|point| path::is_within(OWN_FOLDER, point) || path::is_within(point, OWN_FOLDER));
        let error = format!("would hide the steps and their state in {OWN_FOLDER}");
        require(
            !hides,
            supplied,
            &error,
            "mount a folder beside it, such as `/var/lib/containerd`",
            cx,
        );
        if !hides && resolved != fields[1] {
            let message = format!("`{supplied}` holds `..`, so files below it miss the mount");
            let warning = Diagnostic::warning(Code::INVALID_PATH, supplied.span, message);
            cx.report(warning.help("write the path that it leads to"));
        }
    }
    fields
}

/// The step mounts in the spec's order, and skips a folder that is a mount point already.
fn check_order<'a>(
    mount: &Mount,
    fields: &[String; 6],
    earlier: impl Iterator<Item = &'a Entry<'a>>,
    cx: &mut Context,
) {
    let is_mounted = |fields: &[String; 6]| fields[2] != "swap" && fields[1].starts_with('/');
    let point = &fields[1];
    let mut earlier = earlier.filter(|(_, other)| is_mounted(fields) && is_mounted(other));
    let clash = earlier.find(|(_, other)| other != fields && path::is_within(&other[1], point));
    let Some((other, [_, other_point, ..])) = clash else { return };
    let (message, help) = match other_point == point {
        true => (format!("`{point}` is mounted twice, and this mount is skipped"), "remove one"),
        false => (format!("this mount hides the one at `{other_point}`"), "list this one first"),
    };
    cx.report(
        Diagnostic::warning(Code::PATH_CONFLICT, mount.fields[1].span, message)
            .related(other.fields[1].span, "the earlier mount")
            .help(help),
    );
}

fn group(purpose: Purpose, entries: &[Entry], spec: &Spec, target: &Target) -> Mounts {
    let mut lines = vec!["udevadm settle || true".to_owned()];
    lines.extend(entries.iter().flat_map(|(_, fields)| commands(fields, spec, target)));
    lines.push("systemctl daemon-reload".to_owned());
    let mounted = entries.iter().filter(|(_, fields)| fields[2] != "swap");
    Mounts {
        points: mounted.map(|(_, fields)| fields[1].clone()).collect(),
        step: entries.first().map(|(first, _)| step(purpose, first.span, lines)),
    }
}

fn commands(fields: &[String; 6], spec: &Spec, target: &Target) -> Vec<String> {
    let escaped = fields.clone().map(|field| field.replace('\\', r"\134").replace(' ', r"\040"));
    let line = shell::quote(&escaped.join(" "));
    let mut lines =
        vec![format!("grep -qsxF -e {line} /etc/fstab || printf '%s\\n' {line} >>/etc/fstab")];
    if fields[2] == "swap" {
        lines.push("swapon -a".to_owned());
        return lines;
    }
    let (source, point) = (shell::quote(&fields[0]), shell::quote(&fields[1]));
    if is_bind(&fields[3]) {
        lines.push(format!("[ -e {source} ] || mkdir -p {source}"));
    }
    lines.push(format!("[ -e {point} ] || mkdir -p {point}"));
    let home = |user: &User| match &user.home_dir {
        Some(home) => home.0.to_string(),
        None => format!("/home/{}", user.name),
    };
    let mut kept = KEPT_FOLDERS.map(str::to_owned).into_iter().chain(spec.users.iter().map(home));
    lines.push(match kept.any(|folder| path::is_within(&target.real_path(&folder), &fields[1])) {
        // The working directory stays on the folder that the mount hides.
        true => format!("mountpoint -q {point} || (cd {point}; mount {point}; mountpoint -q {point}; cp -a --backup=t . {point})"),
        false => format!("mountpoint -q {point} || mount {point}"),
    });
    // With `nofail`, mount reports no missing device, so the result is checked.
    lines.push(format!("mountpoint {point}"));
    lines
}

fn is_remote(source: &str) -> bool {
    source.contains(":/") || source.starts_with("//")
}

fn is_bind(options: &str) -> bool {
    options.split(',').any(|option| option == "bind" || option == "rbind")
}

/// All six fields. A bare name is a label of `diskSetup`, or else a device below /dev.
fn fstab_fields(mount: &Mount, spec: &Spec) -> [String; 6] {
    let supplied = |index: usize| mount.fields.get(index).map(|field| field.as_str());
    let (source, kind) = (supplied(0).unwrap_or_default(), supplied(2).unwrap_or("auto"));
    let filesystems = spec.disk_setup.iter().flat_map(|setup| &setup.filesystems);
    let is_label = filesystems.filter_map(|it| it.label.as_ref()).any(|label| **label == source);
    let is_remote = is_remote(source);
    let has_device =
        !is_remote && !WITHOUT_DEVICE.contains(&kind) && !WITHOUT_DEVICE.contains(&source);
    let source = match source.contains(['/', '=']) || !has_device {
        true => source.to_owned(),
        false if is_label => format!("LABEL={source}"),
        false => format!("/dev/{source}"),
    };
    let default_options = if is_remote { "defaults,nofail,_netdev" } else { "defaults,nofail" };
    let mut options = supplied(3).unwrap_or(default_options).to_owned();
    let has = |wanted: &str| options.split(',').any(|option| option == wanted);
    if has("nofail") && !has("_netdev") && !has("noauto") && !is_remote && kind != "swap" {
        options += MOUNT_EARLY;
    }
    let pass = if has_device && kind != "swap" && !is_bind(&options) { "2" } else { "0" };
    let field = |index: usize, default: &str| supplied(index).unwrap_or(default).to_owned();
    [source, field(1, ""), kind.to_owned(), options, field(4, "0"), field(5, pass)]
}
