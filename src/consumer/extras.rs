//! Settings that a machine has no place for. For a comparison, they are brought to one form,
//! whether they came as parts, steps or keys. The secrets in them are noted for masking.

use super::Decoded;
use super::repositories::repositories;
use crate::base::context::Context;
use crate::base::diagnostic::mask::Secrets;
use crate::base::source::Span;
use crate::model::machine::{File, Machine, Part, Purpose, Step};
use crate::model::repository::{self, Manager};
use crate::model::setup;
use crate::model::target::{Family, System};
use crate::syntax::shell;
use crate::syntax::yaml::{Entry, Node, typed};

/// Turns each extra part that holds nothing but settings into entries of `leftovers`, which is
/// where the same settings are when other user-data has them in its main config.
pub(crate) fn absorb_settings(machine: &mut Machine, leftovers: &mut Vec<Entry>) {
    machine.parts.retain(|part| {
        let is_new = |entry: &Entry| leftovers.iter().all(|known| known.key != entry.key);
        let Some(entries) = settings(part).filter(|it| it.iter().all(is_new)) else { return true };
        leftovers.extend(entries);
        false
    });
}

/// Turns the step that installs a spec's `packages` into cloud-config's key of that name.
pub(crate) fn absorb_packages(machine: &mut Machine, leftovers: &mut Vec<Entry>) {
    machine.steps.retain(|step| {
        let Some(text) = step.text().filter(|_| *step.name == "packages") else { return true };
        let names = text.rsplit_once(" install ").and_then(|(_, names)| shell::split(names));
        let is_own = |names: &Vec<String>| {
            let own = |family| setup::packages_step(family, &shell::words(names));
            [Family::Debian, Family::Rhel].into_iter().filter_map(own).any(|own| own == *step)
        };
        let Some(names) = names.filter(is_own) else { return true };
        let names = names.into_iter().map(|name| Node::text(name, text.span));
        leftovers.push(Entry { key: step.name.clone(), value: Node::list(names, text.span) });
        false
    });
}

/// Where steps of `machine` do just what one of the `settings` of a cloud-config asks for, takes
/// them out with their files, and adds that setting to `leftovers`.
pub(crate) fn absorb_steps(machine: &mut Machine, settings: &[Entry], leftovers: &mut Vec<Entry>) {
    let is_on = |entry: &Entry| typed::to_json(&entry.value) == true;
    let refreshing = [Purpose::Repositories, Purpose::Upgrade].map(Purpose::name);
    let refreshes = machine.steps.iter().any(|step| refreshing.contains(&step.name.as_str()));
    for entry in settings {
        let is_done = match (entry.key.as_str(), entry.value.as_str()) {
            (key, _) if leftovers.iter().any(|known| *known.key == key) => false,
            ("timezone", Some(name)) => take_step(machine, &setup::timezone_step(name, Span::NONE)),
            ("package_update", _) => is_on(entry) && refreshes,
            ("package_upgrade", _) if is_on(entry) => [Manager::Apt, Manager::Dnf]
                .iter()
                .any(|manager| take_step(machine, &manager.upgrade_step(Span::NONE))),
            ("apt" | "yum_repos", _) => {
                System::all().iter().any(|os| take_repositories(machine, entry, os).is_some())
            }
            _ => false,
        };
        leftovers.extend(is_done.then(|| entry.clone()));
    }
}

fn take_step(machine: &mut Machine, step: &Step) -> bool {
    machine.steps.extract_if(.., |it| it == step).next().is_some()
}

fn take_repositories(machine: &mut Machine, entry: &Entry, os: &System) -> Option<()> {
    let (manager, found) = repositories(entry, &machine.files)?;
    let (mut files, mut lines) = (Vec::new(), Vec::new());
    for (source, key) in found {
        let (path, text) = source.lower(manager, os.codename.as_deref(), &mut lines);
        files.push(File::new(path, text).with_mode(source.mode()));
        files.extend(source.key_path.zip(key).map(|(path, key)| File::new(path, key)));
    }
    let is_there = files.iter().all(|file| machine.files.contains(file))
        && take_step(machine, &repository::step(&lines, Span::NONE));
    is_there.then(|| machine.files.retain(|file| !files.contains(file)))
}

fn settings(part: &Part) -> Option<Vec<Entry>> {
    let config = part.config.exact()?;
    let mut piece = super::cloud_config(config);
    // A list of users that is merged into another says nothing about the default user.
    piece.machine.drops_default_user = false;
    (config.as_map().is_some() && piece.machine == Machine::default())
        .then_some(piece.leftovers.entries)
}

/// Declares the passwords of `chpasswd.list` secret, since no pattern would find them.
pub(super) fn note_passwords(decoded: &Decoded, secrets: &mut Secrets) {
    let configs = decoded.parts.iter().filter_map(|part| part.config.as_ref());
    let lists = configs.filter_map(|config| config.at("chpasswd.list")).flat_map(Node::items);
    for (_, password) in
        lists.filter_map(Node::as_str).flat_map(str::lines).filter_map(|line| line.split_once(':'))
    {
        if !matches!(password, "R" | "RANDOM") {
            secrets.add(password);
        }
    }
}

/// The content of `file` as it was typed, if an encoding keeps a secret in it from being found.
pub(crate) fn encoded_secret(file: &File, cx: &Context) -> Option<String> {
    let (text, typed) = (file.text()?, cx.sources.slice(file.content.span));
    let mut lines = cx.secrets.find(text).into_iter().flat_map(|at| text[at].lines());
    lines.any(|line| !typed.contains(line.trim())).then(|| typed.trim_matches(['"', '\'']).into())
}
