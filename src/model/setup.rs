//! Shell commands that create files, set up units and install packages, where no agent can.

use crate::base::path;
use crate::base::source::Span;
use crate::model::machine::{
    Directory, Download, File, Link, Machine, Owner, Purpose, STAGING_FOLDER, Source, Step, Unit,
    runner_unit,
};
use crate::model::store::Address;
use crate::model::target::Family;
use crate::syntax::shell;

/// A download is written here, and is copied to its real path only once its hash is verified.
pub(crate) const DRAFT: &str = "/var/lib/ucc/state/download";

/// Waits for automatic updates to release the lock, and keeps the files that the spec wrote.
pub(crate) const APT: &str =
    "apt-get -y -o DPkg::Lock::Timeout=600 -o DPkg::Options::=--force-confold";

/// Setuid, setgid and sticky: cloud-init loses them before 25.3, and Ignition 3.3 ignores them.
pub(crate) const SPECIAL_BITS: u32 = 0o7000;

pub(crate) fn directory(directory: &Directory) -> String {
    let (mode, owner) = (format!("{:04o}", *directory.mode), &directory.owner);
    let words =
        ["install", "-d", "-m", &mode, "-o", &owner.user, "-g", &owner.group, &directory.path];
    shell::command(words)
}

pub(crate) fn link(link: &Link) -> Vec<String> {
    vec![parent_of(&link.path), shell::command(["ln", "-sfT", "--", &link.target, &link.path])]
}

pub(crate) fn chown(path: &str, owner: &Owner) -> String {
    shell::command(["chown", &owner.to_string(), path])
}

pub(crate) fn chmod(path: &str, mode: u32) -> String {
    shell::command(["chmod", &format!("{mode:04o}"), path])
}

/// The copy of `file` in the staging folder. It keeps the file's read permissions only if root owns
/// the file, and its real path is neither in a home nor below a restricted one of `directories`.
pub(crate) fn staged(file: &File, directories: &[Directory]) -> File {
    let guards =
        |it: &Directory| *it.mode & 0o005 != 0o005 && path::is_within(&file.path, &it.path);
    let is_in_home = ["/home", "/root"].iter().any(|home| path::is_within(&file.path, home));
    let is_open = file.owner.is_root() && !is_in_home && !directories.iter().any(guards);
    let path = file.path.span.with(format!("{STAGING_FOLDER}{}", file.path));
    let mode = if is_open { *file.mode & 0o777 | 0o400 } else { 0o600 };
    File { content: file.content.clone(), literal: file.literal, ..File::new(path, "") }
        .with_mode(mode)
}

/// Copies the content at `source` to the path of `file`, with its mode and owner.
pub(crate) fn copy_into_place(source: &str, file: &File) -> Vec<String> {
    if file.append {
        let append = format!("cat {} >>{}", shell::quote(source), shell::quote(&file.path));
        let (path, owner) = (&file.path, &file.owner);
        return vec![parent_of(path), append, chown(path, owner), chmod(path, *file.mode)];
    }
    let (mode, owner) = (format!("{:04o}", *file.mode), &file.owner);
    let options = ["install", "-DT", "-m", &mode, "-o", &owner.user, "-g", &owner.group];
    vec![shell::command(options.into_iter().chain([source, &file.path]))]
}

/// Lifts the mask of `unit` if it asks for that, and then gives it its state.
pub(crate) fn unit_commands(unit: &Unit) -> impl Iterator<Item = String> + use<> {
    let unmask =
        (unit.mask == Some(false)).then(|| shell::command(["systemctl", "unmask", &unit.name]));
    unmask.into_iter().chain(unit_state(unit))
}

/// Gives `unit` the state that it asks for. A start or a stop is queued, and never waited for.
pub(crate) fn unit_state(unit: &Unit) -> Option<String> {
    let verb = match unit.enabled {
        _ if unit.is_masked() => "mask",
        Some(true) => "enable",
        Some(false) => "disable",
        None => return None,
    };
    Some(shell::command(["systemctl", verb, "--now", "--no-block", &unit.name]))
}

/// The commands that fetch `file` from `url`, by way of the path `draft`.
pub(crate) fn fetch(file: &File, url: &str, sha256: &str, draft: &str) -> String {
    let mut lines = vec![
        format!("curl -fgsSL --connect-timeout 30 -o {}", shell::words([draft, url])),
        format!("sha256sum -c <<<{}", shell::quote(&format!("{sha256}  {draft}"))),
    ];
    lines.extend(copy_into_place(draft, file));
    lines.push(shell::command(["rm", draft]));
    lines.join("\n")
}

/// The commands that fetch `file` from a store. Its mode is set before the secret is written.
fn fetch_secret(file: &File, address: &Address) -> String {
    let path = &file.path;
    if !file.append {
        return address.get(&copy_into_place("/dev/stdin", file).concat());
    }
    let (create, append) =
        (shell::command(["touch", path]), format!("cat >>{}", shell::quote(path)));
    [
        parent_of(path),
        create,
        chown(path, &file.owner),
        chmod(path, *file.mode),
        address.get(&append),
    ]
    .join("\n")
}

/// The step that fetches a file.
pub(crate) fn fetch_step(Download { file, source }: &Download) -> Step {
    let (bash, retries) = match source {
        Source::Url { url, sha256 } => (fetch(file, url, sha256, DRAFT), 5),
        // The store's program tries again itself.
        Source::Store(address) => (fetch_secret(file, address), 0),
    };
    let name = path::name(&file.path).replace(' ', "_");
    let step = Step::generated(Purpose::Fetch, file.path.span, bash);
    Step { name: step.name.span.with(format!("{}-{name}", step.name)), retries, ..step }
}

/// The step that installs the packages `names`, which are shell words, unless `family` has none.
pub(crate) fn packages_step(family: Family, names: &str) -> Option<Step> {
    let lines = match family {
        Family::Debian => vec![
            "export DEBIAN_FRONTEND=noninteractive".to_owned(),
            // These two repair an interrupted run. If they fail, the installation will say why.
            "dpkg --force-confold --configure -a || true".to_owned(),
            "apt-get update || true".to_owned(),
            format!("{APT} install {names}"),
        ],
        Family::Rhel => vec![format!("dnf -y install {names}")],
        Family::Flatcar | Family::FedoraCoreos => return None,
    };
    Some(Step { retries: 5, ..Step::generated(Purpose::Packages, Span::NONE, lines.join("\n")) })
}

/// The file that stops needrestart from restarting the runner of `machine`.
pub(crate) fn needrestart_exception(machine: &Machine) -> File {
    let text = format!("$nrconf{{override_rc}}{{qr(^{})}} = 0;\n", runner_unit(&machine.units));
    File::new("/etc/needrestart/conf.d/ucc.conf", text)
}

pub(crate) fn timezone_step(name: &str, span: Span) -> Step {
    Step::generated(Purpose::Timezone, span, format!("timedatectl set-timezone {name}"))
}

fn parent_of(path: &str) -> String {
    shell::command(["mkdir", "-p", path::ancestors(path).next().unwrap_or("/")])
}

/// The lines of `steps` that export the proxy's variables, for a script that runs without them.
pub(crate) fn proxy_exports(steps: &[Step]) -> String {
    let texts = steps.iter().filter(|step| step.is_for(Purpose::Proxy)).filter_map(Step::text);
    texts
        .flat_map(|text| text.split_inclusive('\n'))
        .filter(|it| it.starts_with("export "))
        .collect()
}
