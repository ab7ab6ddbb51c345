//! The user's units, each with its unit file and its drop-ins.

use std::collections::BTreeMap;

use crate::base::context::Context;
use crate::base::source::Span;
use crate::check::excerpt::{Excerpt, is_user_text};
use crate::check::script::Script;
use crate::model::machine::{File, Machine, UNIT_SUFFIXES};
use crate::syntax::unit::{self, Parsed, Setting};

const FOLDERS: [&str; 5] = [
    "/etc/systemd/system/",
    "/run/systemd/system/",
    "/lib/systemd/system/",
    "/usr/lib/systemd/system/",
    "/usr/local/lib/systemd/system/",
];

/// The units that the user writes or enables, by name.
#[derive(Default)]
pub(crate) struct Units<'a>(BTreeMap<String, Unit<'a>>);

#[derive(Default)]
pub(crate) struct Unit<'a> {
    /// The unit file, if the user gives one, and then the drop-ins.
    pub files: Vec<UnitFile<'a>>,
    /// Where it is enabled.
    pub enabled: Option<Span>,
}

pub(crate) struct UnitFile<'a> {
    /// The name of the unit.
    pub name: &'a str,
    pub is_dropin: bool,
    pub excerpt: Excerpt<'a>,
    pub sections: Vec<&'a str>,
    pub settings: Vec<Setting<'a>>,
    /// Lines that are neither a section nor a setting inside one.
    pub strays: Vec<&'a str>,
}

/// The unit that the file at `path` belongs to, and whether it is a drop-in.
pub(crate) fn unit_of_path(path: &str) -> Option<(&str, bool)> {
    let below = FOLDERS.iter().find_map(|folder| path.strip_prefix(folder))?;
    let (name, is_dropin) = match below.split_once(".d/") {
        Some((name, dropin)) => (Some(name).filter(|_| dropin.ends_with(".conf"))?, true),
        None => (below, false),
    };
    (!name.contains('/') && UNIT_SUFFIXES.contains(&name.rsplit('.').next()?))
        .then_some((name, is_dropin))
}

/// The unit that `systemctl` takes `operand` for.
pub(super) fn full_name(operand: &str) -> String {
    match operand.rsplit_once('.') {
        Some((_, suffix)) if UNIT_SUFFIXES.contains(&suffix) => operand.to_owned(),
        _ => format!("{operand}.service"),
    }
}

impl<'a> Units<'a> {
    /// The units that `machines` list, that `files` hold, and that `scripts` enable.
    pub fn new(
        machines: impl Iterator<Item = &'a Machine>,
        files: impl Iterator<Item = (&'a File, Excerpt<'a>)>,
        scripts: &[Script<'a>],
        cx: &mut Context,
    ) -> Self {
        let mut units = Self::default();
        for unit in machines.flat_map(|machine| &machine.units) {
            let dropins = unit.dropins.iter().map(|dropin| (&dropin.content, true));
            for (text, is_dropin) in unit.content.iter().map(|text| (text, false)).chain(dropins) {
                if is_user_text(text.span, cx) {
                    units.add(UnitFile::parse(&unit.name, is_dropin, Excerpt::of(text)));
                }
            }
            if unit.enabled == Some(true) {
                units.0.entry(unit.name.to_string()).or_default().enabled = Some(unit.name.span);
            }
        }
        for (written, excerpt) in files {
            if let Some((name, is_dropin)) = unit_of_path(&written.path) {
                let mut file = UnitFile::parse(name, is_dropin, excerpt);
                if written.append {
                    // Appended text continues whatever section the file ends with.
                    (file.is_dropin, file.strays) = (true, Vec::new());
                }
                units.add(file);
            }
        }
        let commands =
            scripts.iter().flat_map(|it| it.commands().map(move |command| (it, command)));
        for (script, command) in commands.filter(|it| it.1.is("systemctl", &["enable"])) {
            for name in command.operands().skip(1) {
                if let Some(unit) = units.0.get_mut(&full_name(name)) {
                    unit.enabled.get_or_insert_with(|| script.at(&command.range, cx));
                }
            }
        }
        units
    }

    fn add(&mut self, file: UnitFile<'a>) {
        let files = &mut self.0.entry(file.name.to_owned()).or_default().files;
        if file.is_dropin {
            files.push(file);
        } else if !file.excerpt.text.is_empty() {
            files.retain(|earlier| earlier.is_dropin);
            files.insert(0, file);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Unit<'a>)> {
        self.0.iter().map(|(name, unit)| (name.as_str(), unit))
    }

    pub fn get(&self, name: &str) -> Option<&Unit<'a>> {
        self.0.get(name)
    }

    pub fn settings(&self) -> impl Iterator<Item = (&UnitFile<'a>, &Setting<'a>)> {
        self.0.values().flat_map(Unit::settings)
    }

    pub fn is_enabled(&self, name: &str) -> bool {
        self.get(name).is_some_and(|unit| unit.enabled.is_some())
    }

    /// Whether a condition may keep the unit from running on later boots.
    pub fn is_guarded(&self, name: &str) -> bool {
        let mut settings = self.get(name).into_iter().flat_map(Unit::settings);
        settings.any(|(_, setting)| setting.key.contains("Condition"))
    }
}

impl<'a> Unit<'a> {
    /// Its unit file, if that is the user's.
    pub fn own_file(&self) -> Option<&UnitFile<'a>> {
        self.files.first().filter(|file| !file.is_dropin)
    }

    pub fn settings(&self) -> impl Iterator<Item = (&UnitFile<'a>, &Setting<'a>)> {
        self.files.iter().flat_map(|file| file.settings.iter().map(move |setting| (file, setting)))
    }

    /// The settings of `key` that count: an empty one clears those before it.
    pub fn all(&self, key: &str) -> Vec<(&UnitFile<'a>, &Setting<'a>)> {
        let mut found: Vec<_> = self.settings().filter(|(_, it)| it.key == key).collect();
        let cleared = found.iter().rposition(|(_, it)| it.value.is_empty());
        found.split_off(cleared.map_or(0, |index| index + 1))
    }

    /// The last setting of `key` that has one of `words`.
    pub fn naming(&self, key: &str, words: &[&str]) -> Option<(&UnitFile<'a>, &Setting<'a>)> {
        let names = |value: &str| value.split_whitespace().any(|word| words.contains(&word));
        self.all(key).into_iter().rfind(|(_, setting)| names(&setting.value))
    }
}

impl<'a> UnitFile<'a> {
    fn parse(name: &'a str, is_dropin: bool, excerpt: Excerpt<'a>) -> Self {
        let Parsed { sections, settings, strays } = unit::parse(excerpt.text);
        Self { name, is_dropin, excerpt, sections, settings, strays }
    }
}
