//! Entries of /etc/fstab, mounted at once.

use super::step;
use crate::context::Context;
use crate::machine::Step;
use crate::plan::require;
use crate::spec::{Mount, Spec};
use crate::{path, shell};

/// `nofail` keeps a missing disk from stopping a later boot, but also takes the mount out of the
/// boot's order. A resumed run must find the disk mounted.
const MOUNT_EARLY: &str = ",x-systemd.before=local-fs.target";
/// File systems whose source is no device.
const WITHOUT_DEVICE: &[&str] = &["tmpfs", "none", "bpf", "hugetlbfs", "overlay", "virtiofs", "9p"];

/// The mount points, and the step that mounts them.
pub(super) fn mounts(spec: &Spec, cx: &mut Context) -> (Vec<String>, Option<Step>) {
    let (mut points, mut lines) = (Vec::new(), vec!["udevadm settle || true".to_owned()]);
    for mount in &spec.mounts {
        for field in &mount.fields {
            let is_line = !field.is_empty() && !field.contains(char::is_control);
            require(is_line, field, "is not a field of fstab", "give some text on one line", cx);
        }
        let mut fields = fstab_fields(mount, spec);
        let is_swap = fields[2] == "swap";
        let cure = "give an absolute path, or the type `swap` as the third field";
        require(
            is_swap || fields[1].starts_with('/'),
            &mount.fields[1],
            "is not a mount point",
            cure,
            cx,
        );
        if !is_swap {
            fields[1] = path::tidy(&fields[1]);
        }
        let escaped =
            fields.clone().map(|field| field.replace('\\', r"\134").replace(' ', r"\040"));
        let line = shell::quote(&escaped.join(" "));
        lines
            .push(format!("grep -qsxF -e {line} /etc/fstab || printf '%s\\n' {line} >>/etc/fstab"));
        if is_swap {
            lines.push("swapon -a".to_owned());
            continue;
        }
        // With `nofail`, mount reports no missing device, so the result is checked.
        let point = shell::quote(&fields[1]);
        lines.push(format!(
            "mkdir -p {point}\nmountpoint -q {point} || mount {point}\nmountpoint {point}"
        ));
        points.push(fields[1].clone());
    }
    lines.push("systemctl daemon-reload".to_owned());
    (points, spec.mounts.first().map(|first| step("mounts", first.span, lines)))
}

/// All six fields. A bare name is a label of `diskSetup`, or else a device below /dev.
fn fstab_fields(mount: &Mount, spec: &Spec) -> [String; 6] {
    let given = |index: usize| mount.fields.get(index).map(|field| field.as_str());
    let (source, kind) = (given(0).unwrap_or_default(), given(2).unwrap_or("auto"));
    let filesystems = spec.disk_setup.iter().flat_map(|setup| &setup.filesystems);
    let is_label = filesystems.filter_map(|it| it.label.as_ref()).any(|label| **label == source);
    let is_remote = source.contains(":/") || source.starts_with("//");
    let has_device =
        !is_remote && !WITHOUT_DEVICE.contains(&kind) && !WITHOUT_DEVICE.contains(&source);
    let source = match source.contains(['/', '=']) || !has_device {
        true => source.to_owned(),
        false if is_label => format!("LABEL={source}"),
        false => format!("/dev/{source}"),
    };
    let default_options = if is_remote { "defaults,nofail,_netdev" } else { "defaults,nofail" };
    let mut options = given(3).unwrap_or(default_options).to_owned();
    let has = |wanted: &str| options.split(',').any(|option| option == wanted);
    if has("nofail") && !has("_netdev") && !has("noauto") && !is_remote && kind != "swap" {
        options += MOUNT_EARLY;
    }
    let pass = if has_device && kind != "swap" { "2" } else { "0" };
    let field = |index: usize, default: &str| given(index).unwrap_or(default).to_owned();
    [source, field(1, ""), kind.to_owned(), options, field(4, "0"), field(5, pass)]
}
