//! Units that systemd refuses to load, or will never start.

use super::model::{Unit, UnitFile};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::check::excerpt::{has_placeholder, is_user_text};

const INSTALL_KEYS: [&str; 5] = ["WantedBy", "RequiredBy", "UpheldBy", "Alias", "Also"];
/// Services of common images that have an `ExecStart=` of their own and are not one-shot.
const DAEMONS: [&str; 6] = [
    "containerd.service",
    "kubelet.service",
    "docker.service",
    "crio.service",
    "ssh.service",
    "sshd.service",
];

/// The file and line, the message and the help text.
type Problem<'u> = (&'u UnitFile<'u>, &'u str, &'static str, &'static str);

pub(super) fn check(name: &str, unit: &Unit, cx: &mut Context) {
    if let Some((file, line, error, help)) = refusal(name, unit) {
        // What a template renders to cannot be known.
        let is_template = unit.files.iter().any(|file| {
            file.excerpt.text.contains("{%") || file.strays.iter().any(|line| has_placeholder(line))
        });
        let severity = if unit.own_file().is_some() { Severity::Error } else { Severity::Warning };
        if !is_template {
            let (at, message) =
                (file.excerpt.place(line, cx), format!("`{name}` cannot start: {error}"));
            cx.report(Diagnostic::new(severity, Code::UNIT_CANNOT_START, at, message).help(help));
        }
    }
    let can_install = unit.settings().any(|(_, it)| INSTALL_KEYS.contains(&it.key));
    if let Some((at, file)) = unit.enabled.zip(unit.own_file())
        && !can_install
        && is_user_text(at, cx)
        && !file.strays.iter().any(|line| has_placeholder(line))
    {
        let message = format!("`{name}` is enabled, but says nowhere what should start it at boot");
        let warning = Diagnostic::warning(Code::UNIT_NOT_INSTALLABLE, at, message);
        cx.report(warning.help("add `[Install]` with `WantedBy=multi-user.target` to the unit"));
    }
}

fn refusal<'u>(name: &str, unit: &'u Unit<'u>) -> Option<Problem<'u>> {
    let own = unit.own_file();
    if let Some(file) = own
        && let Some(line) = file.strays.iter().find(|line| line.starts_with('['))
    {
        return Some((file, line, "this section header is damaged", "write it as in `[Service]`"));
    }
    let lacks = |is_wanted: fn(&str) -> bool, error, help| {
        let file = own.filter(|_| !unit.settings().any(|(_, it)| is_wanted(it.key)))?;
        Some((file, file.excerpt.text.trim().lines().next()?, error, help))
    };
    match name.rsplit('.').next()? {
        "service" => service(name, unit),
        "timer" => lacks(
            |key| key.starts_with("On"),
            "it has no time",
            "add `OnCalendar=` or `OnBootSec=`",
        ),
        "socket" => {
            lacks(|key| key.starts_with("Listen"), "it has no address", "add `ListenStream=`")
        }
        "mount" => lacks(|key| key == "What", "it has no device", "add `What=`").or_else(|| {
            let (file, place) = unit.all("Where").pop()?;
            let is_plain =
                place.value.chars().all(|c| c.is_ascii_alphanumeric() || "/_-".contains(c));
            let path = place.value.trim_matches('/');
            let wanted = path.replace('-', r"\x2d").replace('/', "-") + ".mount";
            let help = "name the unit as `systemd-escape --path --suffix=mount PATH` prints it";
            let differs = is_plain && !path.is_empty() && wanted != name;
            differs.then_some((file, place.line, "its name is not that of this path", help))
        }),
        _ => None,
    }
}

fn service<'u>(name: &str, unit: &'u Unit<'u>) -> Option<Problem<'u>> {
    let mut starts = unit.all("ExecStart");
    starts.retain(|(_, setting)| setting.section == "Service");
    let kind = unit.all("Type").pop().map(|(_, setting)| setting.value.as_str());
    let is_oneshot = kind.is_some_and(|kind| kind == "oneshot" || has_placeholder(kind));
    let commands =
        unit.settings().filter(|(_, it)| it.key.starts_with("ExecS") && !it.value.starts_with('-'));
    for (file, setting) in commands {
        let program = setting.program();
        if program.contains('/') && !program.starts_with(['/', '%']) && !has_placeholder(program) {
            let help = "give the program's absolute path; set variables with `Environment=`";
            return Some((file, setting.line, "this is not an absolute path", help));
        }
    }
    let second = "only `Type=oneshot` may have a second `ExecStart=`";
    let clear = "put an empty `ExecStart=` above it to replace the first, or use `ExecStartPre=`";
    let Some(file) = unit.own_file() else {
        let clears = unit.settings().any(|(_, it)| it.key == "ExecStart" && it.value.is_empty());
        let (file, start) = starts.first().filter(|_| DAEMONS.contains(&name) && !clears)?;
        return Some((file, start.line, second, clear));
    };
    if let Some((file, start)) = starts.get(1).filter(|_| !is_oneshot) {
        return Some((file, start.line, second, clear));
    }
    if starts.is_empty() && unit.all("ExecStop").is_empty() && unit.all("SuccessAction").is_empty()
    {
        let header = file.sections.iter().find(|header| header.eq_ignore_ascii_case("[Service]"));
        let line = header.copied().or(file.excerpt.text.trim().lines().next())?;
        return Some((file, line, "it has no `ExecStart=`", "add one, in the section `[Service]`"));
    }
    let (file, restart) = unit.all("Restart").pop().filter(|_| kind == Some("oneshot"))?;
    let error = "`Type=oneshot` cannot restart after a success";
    matches!(restart.value.as_str(), "always" | "on-success").then_some((
        file,
        restart.line,
        error,
        "use `Restart=on-failure`, or another `Type=`",
    ))
}
