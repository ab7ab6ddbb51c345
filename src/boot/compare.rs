//! Compares a booted machine with what it should be.

use std::collections::BTreeMap;

use super::agent::Agent;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::base::{codec, path};
use crate::model::instance::{Fact, SED_SCRIPT};
use crate::model::machine::{
    Declared, Download, File, Machine, Owner, STAGING_FOLDER, Source, Unit, User,
};
use crate::syntax::{jinja, shell};

const STATE_FOLDER: &str = "/var/lib/ucc/state";
/// The most bytes of a file that are searched for an append.
const SEARCHED_BYTES: usize = 4 << 20;

/// The output of commands in the guest. A new command is recorded and has empty output. So a first
/// pass over the machine collects the commands, they all run in one request, and a second pass compares.
#[derive(Default)]
struct Guest(BTreeMap<String, Vec<u8>>);

impl Guest {
    fn bytes(&mut self, command: String) -> Vec<u8> {
        self.0.entry(command).or_default().clone()
    }

    fn text(&mut self, command: String) -> String {
        String::from_utf8_lossy(&self.bytes(command)).trim_end().to_owned()
    }

    fn ask_all(&mut self, agent: &mut Agent) -> Result<(), Diagnostic> {
        let lines = self.0.keys().map(|command| format!("{{ {command}; }} | base64 -w0; echo\n"));
        let answer = agent.ask(&format!(
            "# compare\nexec 2>/dev/null\nexport TZ=UTC\n{}",
            lines.collect::<String>()
        ))?;
        for (known, line) in self.0.values_mut().zip(answer.output.split(|byte| *byte == b'\n')) {
            *known = codec::unbase64(line).unwrap_or_default();
        }
        Ok(())
    }
}

pub(super) fn machine(
    agent: &mut Agent,
    machine: &Machine,
    cx: &mut Context,
) -> Result<(), Diagnostic> {
    let has_rebooted = agent.boots() > 1;
    let mut comparison =
        Comparison { guest: Guest::default(), machine, has_rebooted, found: Vec::new() };
    comparison.all();
    comparison.guest.ask_all(agent)?;
    comparison.found.clear();
    comparison.all();
    // A snippet may edit its own file.
    comparison
        .found
        .retain(|it| it.code != Code::CHANGED_AFTERWARDS || !cx.sources.is_built_in(it.span));
    comparison.found.into_iter().for_each(|difference| cx.report(difference));
    Ok(())
}

struct Comparison<'a> {
    guest: Guest,
    machine: &'a Machine,
    has_rebooted: bool,
    found: Vec<Diagnostic>,
}

impl Comparison<'_> {
    fn all(&mut self) {
        let machine = self.machine;
        let Machine { users, files, directories, links, units, .. } = machine.clone();
        // Decoded user-data has no `declared`, so what it delivers is compared instead.
        let declared = match machine.declared == Declared::default() {
            true => &Declared { users, files, directories, links, units, downloads: Vec::new() },
            false => &machine.declared,
        };
        declared.users.iter().for_each(|user| self.user(user));
        // The content comes from the machine, where `minify` has been applied. There a file may
        // have its path in the staging folder.
        let written: Vec<File> =
            machine.units.iter().flat_map(Unit::files).chain(machine.files.clone()).collect();
        for file in
            declared.files.iter().cloned().chain(declared.units.iter().flat_map(Unit::files))
        {
            let has_same_path =
                |it: &&File| it.path.strip_prefix(STAGING_FOLDER).unwrap_or(&it.path) == *file.path;
            let content =
                written.iter().find(has_same_path).map_or(&file.content, |it| &it.content).clone();
            let is_extended = appends_to(&declared.downloads, &file.path);
            self.file(&File { content, ..file }, None, is_extended);
        }
        for (index, Download { file, source }) in declared.downloads.iter().enumerate() {
            let is_extended = appends_to(&declared.downloads[index + 1..], &file.path);
            match source {
                Source::Url { sha256, .. } => self.file(file, Some(sha256), is_extended),
                // Only the store knows the content. As an empty append, any content matches.
                Source::Store(_) => {
                    self.file(&File { append: true, ..file.clone() }, None, is_extended)
                }
            }
        }
        for directory in &declared.directories {
            if self.is_rendered(&directory.path) {
                continue;
            }
            let problem = self.access(&directory.path, *directory.mode, &directory.owner);
            self.report_path(&directory.path, problem.map(|it| (directory.path.span, it)));
        }
        for link in &declared.links {
            if self.is_rendered(&link.path) || self.is_rendered(&link.target) {
                continue;
            }
            let target = self.guest.text(shell::command(["readlink", &link.path]));
            let problem = match target.as_str() {
                "" => "is missing, or is no link".to_owned(),
                other => format!("leads to `{other}`, not to `{}`", link.target),
            };
            self.report_path(
                &link.path,
                (target != link.target).then_some((link.path.span, problem)),
            );
        }
        declared.units.iter().for_each(|unit| self.unit(unit));
    }

    /// Whether cloud-init renders `text`, so that only the guest knows the result.
    fn is_rendered(&self, text: &str) -> bool {
        self.machine.jinja && jinja::has_tag(text)
    }

    /// `is_extended` says that a later download appends to the file, and sets its mode and owner.
    fn file(&mut self, file: &File, sha256: Option<&str>, is_extended: bool) {
        if self.is_rendered(&file.path) {
            return;
        }
        let quoted = shell::quote(&file.path);
        let content = self.filled_in(file);
        let has_content = if file.append || is_extended {
            let whole = self.guest.bytes(format!("tail -c {SEARCHED_BYTES} {quoted}"));
            content.is_empty() || whole.windows(content.len()).any(|it| it == content)
        } else {
            let wanted = sha256.map_or_else(|| codec::sha256(&content), str::to_owned);
            self.guest.text(format!("sha256sum <{quoted}")).starts_with(&wanted)
        };
        let is_rendered = !file.literal && file.text().is_some_and(|it| self.is_rendered(it));
        let other_content = (!has_content && !is_rendered).then(|| {
            let problem =
                if file.append { "lacks the text that was appended" } else { "has other content" };
            (file.content.span.or(file.path.span), problem.to_owned())
        });
        let access = self.access(&file.path, *file.mode, &file.owner).filter(|_| !is_extended);
        self.report_path(&file.path, access.map(|it| (file.path.span, it)).or(other_content));
    }

    /// The content with the instance values that the guest found.
    fn filled_in(&mut self, file: &File) -> Vec<u8> {
        let Some(text) = file.text() else { return file.content.to_vec() };
        let mut fill = |text: String, fact: Fact| {
            let value = self.guest.text(format!("sed -f {SED_SCRIPT} <<<{}", fact.marker()));
            text.replace(&fact.marker(), &value)
        };
        Fact::within(text).fold(text.to_owned(), &mut fill).into()
    }

    /// Describes what is wrong with the mode or the owner of `path`, if anything.
    fn access(&mut self, path: &str, mode: u32, owner: &Owner) -> Option<String> {
        let stat = self.guest.text(shell::command(["stat", "-Lc", "%a %U %u %G %g", path]));
        let [digits, user, uid, group, gid] = stat.split(' ').collect::<Vec<_>>()[..] else {
            return Some("is missing".into());
        };
        if u32::from_str_radix(digits, 8) != Ok(mode) {
            return Some(format!("has the mode {digits:0>4}, not {mode:04o}"));
        }
        let is_owner = [user, uid].contains(&&*owner.user) && [group, gid].contains(&&*owner.group);
        (!is_owner).then(|| format!("belongs to {user}:{group}, not to {owner}"))
    }

    /// Reports a `problem` of `path`. It is `changed-afterwards` if the path changed after the step
    /// `setup`, which checks the delivery. A step's end is the time of its file in the state folder.
    fn report_path(&mut self, path: &str, problem: Option<(Span, String)>) {
        let steps = self.machine.steps.len() + 1;
        let ends = self.guest.text(format!("stat -c %z {STATE_FOLDER}/{{1..{steps}}}"));
        let changed = self.guest.text(shell::command(["stat", "-Lc", "%z", path]));
        let Some((span, problem)) =
            problem.filter(|_| !(self.has_rebooted && path::is_volatile(path)))
        else {
            return;
        };
        let (message, ends) = (format!("`{path}` {problem}"), Vec::from_iter(ends.lines()));
        let when = match ends.iter().position(|end| **end >= *changed) {
            _ if ends.is_empty() => None,
            _ if changed.is_empty() => Some("it arrived, and was removed afterwards".to_owned()),
            Some(0) => None,
            Some(index) => self
                .machine
                .steps
                .get(index - 1)
                .map(|it| format!("it was last changed during the step `{}`", it.name)),
            None => Some("it was last changed after the run".to_owned()),
        };
        self.found.push(match when {
            Some(when) => Diagnostic::warning(Code::CHANGED_AFTERWARDS, span, message)
                .note(when)
                .help("if that is meant, add the comment `# ucc: allow changed-afterwards` here"),
            None => differs(span, message),
        });
    }

    fn user(&mut self, user: &User) {
        let (name, span) = (user.name.as_str(), user.name.span);
        let passwd = shell::command(["getent", "passwd", name]);
        let keys = format!("cat \"$({passwd} | cut -d: -f6)\"/.ssh/authorized_keys{{,.d/*}}");
        let (entry, keys) = (self.guest.text(passwd), self.guest.text(keys));
        let shadow = self.guest.text(shell::command(["getent", "shadow", name]));
        let groups = self.guest.text(shell::command(["id", "-Gn", name]));
        let [_, _, uid, _, gecos, home, login_shell] = entry.split(':').collect::<Vec<_>>()[..]
        else {
            return self.found.push(differs(span, format!("the user `{name}` is missing")));
        };
        let mut problems = Vec::new();
        let mut report = |wanted: &str, span: Span, problem: String| {
            if !self.is_rendered(wanted) {
                problems.push(differs(span, format!("the user `{name}` {problem}")));
            }
        };
        let groups = Vec::from_iter(groups.split(' '));
        for (field, wanted, found) in [
            ("uid", &user.uid.map(|uid| uid.to_string()), uid),
            ("gecos", &user.gecos, gecos),
            ("home", &user.home, home),
            ("shell", &user.shell, login_shell),
            ("primary group", &user.primary_group, groups[0]),
        ] {
            if let Some(wanted) = wanted.as_ref().filter(|wanted| *wanted != found) {
                report(wanted, span, format!("has the {field} `{found}`, not `{wanted}`"));
            }
        }
        for group in user.groups.iter().filter(|group| !groups.contains(&group.as_str())) {
            report(group, span, format!("is not in the group `{group}`"));
        }
        for key in user.ssh_keys.iter().filter(|key| !keys.contains(key.as_str())) {
            report(key, key.span, "lacks this SSH key".into());
        }
        let lock = if user.unlocked { "" } else { "!" };
        if let Some(hash) = &user.password_hash
            && !shadow.contains(&format!(":{lock}{hash}:"))
        {
            report(hash, span, "has another password, or another lock on it".into());
        }
        self.found.extend(problems);
    }

    fn unit(&mut self, unit: &Unit) {
        let (wanted, accepted): (_, &[&str]) = match unit.enabled {
            _ if unit.is_masked() => ("masked", &["masked"]),
            Some(true) => ("enabled", &["enabled", "static", "alias", "indirect", "generated"]),
            Some(false) => ("disabled", &["disabled", "static", "indirect", "not-found", ""]),
            None => return,
        };
        let state = self.guest.text(shell::command(["systemctl", "is-enabled", &unit.name]));
        let run = self.guest.text(shell::command([
            "systemctl",
            "show",
            "-p",
            "Result,InvocationID",
            &unit.name,
        ]));
        let should_run = wanted == "enabled" && unit.runs_at_boot();
        let problem = if !accepted.contains(&state.as_str()) {
            format!("is {}, not {wanted}", if state.is_empty() { "missing" } else { &state })
        } else if should_run && !run.contains("Result=success") {
            "has failed".to_owned()
        } else if should_run
            && !self.has_rebooted
            && run.lines().any(|line| line == "InvocationID=")
        {
            "has never started".to_owned()
        } else {
            return;
        };
        self.found.push(differs(unit.name.span, format!("the unit `{}` {problem}", unit.name)));
    }
}

fn appends_to(downloads: &[Download], path: &str) -> bool {
    downloads.iter().any(|it| it.file.append && *it.file.path == path)
}

fn differs(span: Span, message: String) -> Diagnostic {
    Diagnostic::warning(Code::MACHINE_DIFFERS, span, message)
        .help("`--shell` lets you look around the machine")
}
