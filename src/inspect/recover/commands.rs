//! From the commands of `setup` back to the things that they create.

use super::unit_named;
use crate::base::source::Span;
use crate::emit::lower::{BOOT_LOOP, setup_check};
use crate::model::machine::{Directory, File, Link, Machine, Owner, STAGING_FOLDER, Unit};
use crate::model::setup;
use crate::model::target::Format;
use crate::syntax::schema::Text;
use crate::syntax::shell::{self, split as words};

/// Does to `machine` what the first few of `lines` do to a node, and gives their number.
pub(super) fn apply(lines: &[&str], span: Span, machine: &mut Machine) -> Option<usize> {
    // A link or an append starts with a line that only makes its folder.
    let line = lines.get(usize::from(lines.first()?.starts_with("mkdir ")))?;
    let line = words(line)?;
    let matches = |written: Vec<String>| {
        let is_same = lines.get(..written.len()).is_some_and(|lines| written == lines);
        is_same.then_some(written.len())
    };
    let text = |word: &str| span.with(word.to_owned());
    let mode = |digits: &str| u32::from_str_radix(digits, 8).ok().map(|mode| span.with(mode));
    let owner = |user: &str, group: &str| span.with(Owner::parse(&format!("{user}:{group}")));
    match line.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["install", "-d", "-m", digits, "-o", user, "-g", group, path] => {
            let directory =
                Directory { path: text(path), mode: mode(digits)?, owner: owner(user, group) };
            matches(vec![setup::directory(&directory)])
                .inspect(|_| machine.directories.push(directory))
        }
        ["ln", "-sfT", "--", target, path] => {
            let link = Link { path: text(path), target: target.to_owned() };
            matches(setup::link(&link)).inspect(|_| machine.links.push(link))
        }
        ["install", "-DT", "-m", digits, "-o", user, "-g", group, source, _] => {
            let file = unstage(source, *mode(digits)?, machine)?;
            (file.mode, file.owner) = (mode(digits)?, owner(user, group));
            matches(setup::copy_into_place(source, file))
        }
        ["cat", source, _] => {
            let argument = |at: usize| words(lines.get(at)?)?.into_iter().nth(1);
            let file = unstage(source, *mode(&argument(3)?)?, machine)?;
            file.owner = span.with(Owner::parse(&argument(2)?));
            (file.mode, file.append) = (mode(&argument(3)?)?, true);
            matches(setup::copy_into_place(source, file))
        }
        ["chown", names, path] => {
            let files = machine.files.iter_mut().map(|it| (&it.path, &mut it.owner));
            let directories = machine.directories.iter_mut().map(|it| (&it.path, &mut it.owner));
            let (_, old) = directories.chain(files).rfind(|(at, _)| ***at == path)?;
            *old = span.with(Owner::parse(names));
            matches(vec![setup::chown(path, old)])
        }
        ["chmod", digits, path] => {
            let files = machine.files.iter_mut().map(|it| (&it.path, &mut it.mode));
            let directories = machine.directories.iter_mut().map(|it| (&it.path, &mut it.mode));
            let (_, old) = directories.chain(files).rfind(|(at, _)| ***at == path)?;
            *old = mode(digits)?;
            matches(vec![setup::chmod(path, **old)])
        }
        ["systemctl", "unmask", name] => {
            let unit = unit_named(machine, name);
            unit.mask = Some(false);
            matches(setup::unit_commands(unit).take(1).collect())
        }
        ["systemctl", verb, "--now", "--no-block", name] => {
            let unit: &mut Unit = unit_named(machine, name);
            unit.mask = (verb == "mask").then_some(true).or(unit.mask);
            unit.enabled = Some(verb == "enable").filter(|_| !unit.is_masked());
            matches(Vec::from_iter(setup::unit_state(unit)))
        }
        _ => None,
    }
}

/// Applies every one of `lines`. After a failure, `machine` is of no use.
pub(super) fn apply_all(mut lines: &[&str], span: Span, machine: &mut Machine) -> Option<()> {
    while !lines.is_empty() {
        lines = &lines[apply(lines, span, machine)?..];
    }
    Some(())
}

/// Does what the setup script does after its `checks`, and takes it out of `machine`.
pub(super) fn apply_setup_script(
    machine: &mut Machine,
    checks: &[String],
    format: Format,
) -> Option<()> {
    let at = machine.files.iter().position(|file| *file.path == setup_check::SCRIPT_PATH)?;
    let script = machine.files.remove(at);
    let (_, text) = script.text()?.split_once("set -e\n")?;
    let calls = shell::calls(text, 0..text.len())?;
    let lines = Vec::from_iter(calls.split_last()?.1.iter().map(|call| call.line));
    let (first, commands) = lines.split_at_checked(checks.len())?;
    (first == checks && script == setup_check::script(&lines, format)).then_some(())?;
    apply_all(commands, script.content.span, machine)
}

/// Moves the file that is staged at `source` to its final path. `mode` is its final mode.
fn unstage<'a>(source: &str, mode: u32, machine: &'a mut Machine) -> Option<&'a mut File> {
    let file = machine.files.iter_mut().find(|file| *file.path == source)?;
    let is_as_staged = [0o600, mode & 0o777 | 0o400].contains(&file.mode);
    (is_as_staged && file.owner.is_root() && !file.append).then_some(())?;
    file.path.value = source.strip_prefix(STAGING_FOLDER)?.to_owned();
    Some(file)
}

/// Gives `machine` the boot commands that `command` runs, if it is ucc's loop over them.
pub(super) fn boot(command: &Text, machine: &mut Machine) -> Option<()> {
    let words = words(command)?;
    let [shell, options, script, name, commands @ ..] = &words[..] else { return None };
    let is_loop = [shell, script, name] == ["bash", BOOT_LOOP, "bootCommands"]
        && ["-c", "-ec"].contains(&&**options);
    (is_loop && shell::command(&words) == **command).then_some(())?;
    machine.boot_allows_failure = options == "-c";
    machine.boot_commands = commands.iter().map(|text| command.span.with(text.clone())).collect();
    Some(())
}
