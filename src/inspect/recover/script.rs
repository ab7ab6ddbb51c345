//! From the format `shell` back to a machine.

use super::{agentless, commands, files_to_units, revision_1, unit_named};
use crate::base::codec;
use crate::base::context::Context;
use crate::base::source::Span;
use crate::consumer::Decoded;
use crate::emit::lower::script::{self, HEAD, Setup, TAIL};
use crate::emit::lower::setup_check::ERRORS_PATH;
use crate::model::machine::{BOOT_UNIT, File, Machine, Owner, User};
use crate::model::target::Format;
use crate::syntax::schema::Text;
use crate::syntax::shell::{self, Call};

pub(super) fn recover(decoded: &mut Decoded, cx: &mut Context) {
    let Some(text) = decoded.parts.first().map(|part| &part.text) else { return };
    let Some(found) = read(text) else { return };
    let is_exact = found.explains(text);
    let mut machine = found.machine;
    decoded.written = machine.files.clone();
    files_to_units(&mut machine);
    agentless::recover(&mut machine, Format::Shell, cx);

    // If the script differs in any way from what its calls stand for, it is shown too.
    if !is_exact {
        decoded.unmatched.parts = std::mem::take(&mut decoded.machine.parts);
    }
    (decoded.machine, decoded.is_own) = (machine, true);
}

/// What the calls of a script say.
#[derive(Default)]
struct Found {
    /// Its files are in their order, and include those of units.
    machine: Machine,
    default_users: Vec<String>,
    reloads: bool,
    runner: Option<String>,
}

impl Found {
    /// Whether `text` is exactly the script that some revision of ucc writes for these calls.
    fn explains(&self, text: &str) -> bool {
        let reloads = self.reloads || !self.machine.units.is_empty();
        let setup = Setup {
            default_users: self.default_users.iter().map(String::as_str).collect(),
            reloads,
        };
        let (machine, runner) = (&self.machine, self.runner.as_deref());
        let has_boot_commands = machine.units.iter().any(|unit| *unit.name == BOOT_UNIT);
        let is_text = |calls: Vec<String>| {
            script::frame(&calls, has_boot_commands, runner).trim_end() == text.trim_end()
        };
        let reset = Vec::from_iter(runner.map(revision_1::runner_reset));
        is_text(setup.checked_calls(machine, runner))
            || is_text([setup.calls(machine, runner), reset].concat())
    }
}

fn read(script: &Text) -> Option<Found> {
    let mut start = script.starts_with(HEAD).then_some(HEAD.len())?;
    while script[start..].lines().next()?.ends_with("() {") {
        start += script[start..].find("\n}\n")? + "\n}\n".len();
    }
    let calls = shell::calls(script, start..script.rfind(TAIL)?)?;
    let lines: Vec<&str> = calls.iter().map(|it| it.line.trim_end_matches(" || true")).collect();
    let (mut found, mut at) = (Found::default(), 0);
    while let Some(call) = calls.get(at) {
        let range = call.range.start..call.range.start + call.line.len();
        let span = Span::new(script.span.file, range);
        at += match apply(call, span, &mut found) {
            Some(()) => 1,
            None => commands::apply(&lines[at..], span, &mut found.machine)?,
        };
    }
    Some(found)
}

/// Applies a call that only this format has.
fn apply(call: &Call, span: Span, found: &mut Found) -> Option<()> {
    let machine = &mut found.machine;
    let text = |word: &str| span.with(word.to_owned());
    let input = || call.input.as_ref().map(|(text, _)| *text);
    match call.words()[..] {
        ["_user", name, ref options @ ..] => machine.users.push(user(text(name), options)?),
        ["chpasswd", "-e"] => {
            let (user, hash) = (machine.users.last_mut()?, input()?.split_once(':')?.1);
            user.unlocked = !hash.starts_with('!');
            user.password_hash = Some(text(hash.strip_prefix('!').unwrap_or(hash)));
        }
        ["_keys", _] => machine.users.last_mut()?.ssh_keys = input()?.lines().map(text).collect(),
        [function @ ("_put" | "_add"), path, mode, owner, filter, ..] => {
            let (body, range) = call.input.clone()?;
            let content = match filter {
                "cat" => format!("{body}\n").into(),
                "head" => body.into(),
                _ => codec::unbase64(body.as_bytes())?,
            };
            machine.files.push(File {
                content: Span::new(span.file, range).with(content),
                owner: span.with(Owner::parse(owner)),
                append: function == "_add",
                ..File::new(text(path), "").with_mode(u32::from_str_radix(mode, 8).ok()?)
            });
        }
        ["if", "id", name, .., "userdel", "-f", _, "fi"] => {
            machine.drops_default_user = true;
            found.default_users.push(name.to_owned());
        }
        ["systemctl", "enable", name] => unit_named(machine, name).enabled = Some(true),
        ["systemctl", "daemon-reload"] => found.reloads = true,
        ["systemctl", "stop", name] => found.runner = Some(name.to_owned()),
        // These follow from the rest.
        ["groupadd" | ":" | "exec" | "trap" | "rm", ..] | ["cat", ERRORS_PATH, _] => {}
        _ => return None,
    }
    Some(())
}

fn user(name: Text, options: &[&str]) -> Option<User> {
    let (&kind, options) = options.split_first()?;
    let mut user = User { name, system: kind == "-r", ..User::default() };
    for option in options.chunks(2) {
        match *option {
            ["-c", gecos] => user.gecos = Some(gecos.into()),
            ["-d", home] => user.home = Some(home.into()),
            ["-s", shell] => user.shell = Some(shell.into()),
            ["-u", uid] => user.uid = Some(uid.parse().ok()?),
            ["-g", group] => user.primary_group = Some(group.into()),
            ["-G", groups] => user.groups = groups.split(',').map(str::to_owned).collect(),
            _ => return None,
        }
    }
    Some(user)
}
