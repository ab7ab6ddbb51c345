//! A machine as a list of named items, in a canonical form that is the same for every format.

use std::collections::BTreeMap;

use crate::consumer::unit_file;
use crate::model::machine::{
    Action, FILE_MODE, File, Machine, Owner, Part, Phase, Step, Unit, User, VariableValue,
};
use crate::syntax::shell;
use crate::syntax::yaml::{Entry, emit, typed};

/// The label of a step's variable that comes from a store.
pub(super) const STORED_VARIABLE: &str = "fetches";

/// One thing on the node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Item {
    pub(super) kind: Kind,
    pub(super) name: String,
    pub(super) fields: Vec<Field>,
}

/// In the order in which items are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Machine,
    User,
    Directory,
    File,
    Link,
    Unit,
    Dropin,
    Boot,
    Step,
    OnFailure,
    Part,
    /// A key of a hand-written config that a machine has no place for.
    Setting,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Field {
    Value(&'static str, String),
    /// A value that is secret whatever it looks like.
    Secret(&'static str, String),
    Content(Vec<u8>),
}

impl Kind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Machine => "machine",
            Self::User => "user",
            Self::Directory => "directory",
            Self::File => "file",
            Self::Link => "link",
            Self::Unit => "unit",
            Self::Dropin => "drop-in",
            Self::Boot => "boot commands",
            Self::Step => "step",
            Self::OnFailure => "on failure",
            Self::Part => "part",
            Self::Setting => "setting",
        }
    }
}

impl Item {
    fn new(kind: Kind, name: &str) -> Self {
        Self { kind, name: name.to_owned(), fields: Vec::new() }
    }

    /// Adds a line for each of `values`, so none for `None`.
    fn with(mut self, label: &'static str, values: impl IntoIterator<Item: ToString>) -> Self {
        self.fields.extend(values.into_iter().map(|value| Field::Value(label, value.to_string())));
        self
    }

    fn flag(self, label: &'static str, is_set: bool) -> Self {
        self.with(label, is_set.then_some(true))
    }

    fn access(self, mode: u32, owner: &Owner) -> Self {
        self.with("mode", [format!("{mode:04o}")]).with("owner", [owner])
    }

    fn content(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.fields.push(Field::Content(bytes.into()));
        self
    }
}

/// Everything on `machine`. Steps and parts keep their order, and all else is sorted.
pub(crate) fn items(machine: &Machine) -> Vec<Item> {
    let mut items = Vec::from_iter(machine.users.iter().map(user));
    for directory in &machine.directories {
        items.push(
            Item::new(Kind::Directory, &directory.path).access(*directory.mode, &directory.owner),
        );
    }
    for link in &machine.links {
        items.push(Item::new(Kind::Link, &link.path).with("target", [&link.target]));
    }
    let mut units: BTreeMap<String, Item> =
        machine.units.iter().map(|unit| (unit.name.to_string(), unit_state(unit))).collect();
    let files = final_files(machine);
    let is_rendered = machine.jinja && has_template(machine);
    for file in files {
        let is_literal = is_rendered && file.literal && file.text().is_some_and(has_tag);
        let is_usual = *file.mode == FILE_MODE && file.owner.is_root() && !file.append;
        let item = match unit_file(&file.path).filter(|_| is_usual) {
            Some((name, None)) => units.remove(name).unwrap_or(Item::new(Kind::Unit, name)),
            Some((unit, Some(name))) => Item::new(Kind::Dropin, &format!("{unit}.d/{name}")),
            None => Item::new(Kind::File, &file.path).access(*file.mode, &file.owner),
        };
        items.push(
            item.flag("append", file.append)
                .flag("literal", is_literal)
                .content(file.content.value),
        );
    }
    items.extend(units.into_values().filter(|unit| !unit.fields.is_empty()));
    items.push(
        Item::new(Kind::Machine, "")
            .with("default user", machine.drops_default_user.then_some("removed"))
            .flag("jinja", is_rendered)
            .flag("log to console", machine.reporting.log_to_console),
    );
    items.retain(|item| item.kind != Kind::Machine || !item.fields.is_empty());
    items.sort_by(|a, b| (a.kind, &a.name).cmp(&(b.kind, &b.name)));

    if !machine.boot_commands.is_empty() {
        let text: String = machine.boot_commands.iter().map(|line| format!("{line}\n")).collect();
        let item = Item::new(Kind::Boot, "").flag("allow failure", machine.boot_allows_failure);
        items.push(item.content(text));
    }
    items.extend(machine.steps.iter().flat_map(steps));
    for (index, text) in machine.reporting.on_failure.iter().enumerate() {
        items.push(
            Item::new(Kind::OnFailure, &(index + 1).to_string()).content(format!("{text}\n")),
        );
    }
    items.extend(machine.parts.iter().map(part));
    items
}

/// The entries of a hand-written config that its machine does not hold.
pub(crate) fn leftover_items(entries: &[Entry]) -> Vec<Item> {
    let item = |entry: &Entry| {
        let mut json = serde_json::json!({entry.key.as_str(): typed::to_json(&entry.value)});
        json.sort_all_objects();
        Item::new(Kind::Setting, &entry.key).content(emit::document(&json, emit::Layout::default()))
    };
    let mut items: Vec<Item> = entries.iter().map(item).collect();
    items.sort_by(|a, b| a.name.cmp(&b.name));
    items
}

/// One file for each path, as it is after every write and append. Those of units are among them.
pub(crate) fn final_files(machine: &Machine) -> Vec<File> {
    let mut by_path = BTreeMap::<String, File>::new();
    for mut file in machine.units.iter().flat_map(Unit::files).chain(machine.files.iter().cloned())
    {
        if let Some(mut earlier) = by_path.remove(&*file.path).filter(|_| file.append) {
            earlier.content.value.append(&mut file.content.value);
            (file.content, file.append) = (earlier.content, earlier.append);
            file.literal |= earlier.literal;
        }
        by_path.insert(file.path.to_string(), file);
    }
    by_path.into_values().collect()
}

/// Whether jinja would change anything on `machine`.
fn has_template(machine: &Machine) -> bool {
    machine.texts().any(|it| it.role.is_rendered() && has_tag(it.text))
}

/// The shell's `${#name}` is no tag, since ucc escapes it.
fn has_tag(text: &str) -> bool {
    crate::syntax::jinja::has_tag(&text.replace("${#", ""))
}

fn unit_state(unit: &Unit) -> Item {
    Item::new(Kind::Unit, &unit.name).with("enabled", unit.enabled).with("mask", unit.mask)
}

fn user(user: &User) -> Item {
    let mut item = Item::new(Kind::User, &user.name)
        .with("gecos", &user.gecos)
        .with("home", &user.home)
        .with("shell", &user.shell)
        .with("uid", user.uid)
        .flag("system", user.system)
        .with("primary group", &user.primary_group)
        .with("group", &user.groups)
        .with("sudo", &user.sudo)
        .with("ssh key", &user.ssh_keys)
        .flag("password login", user.unlocked);
    let hash = user.password_hash.iter();
    item.fields.extend(hash.map(|hash| Field::Secret("password hash", hash.to_string())));
    item
}

/// The item of `step`, and one for each member of a parallel step.
fn steps(step: &Step) -> impl Iterator<Item = Item> {
    step.and_members().enumerate().map(|(index, member)| {
        let item = Item::new(Kind::Step, &member.name)
            .with("in parallel step", (index > 0).then_some(&step.name))
            .with("retries", Some(member.retries).filter(|retries| *retries > 0))
            .with("timeout", member.timeout.map(|seconds| format!("{seconds}s")))
            .flag("allow failure", member.allow_failure)
            .flag("background", member.background);
        let item = member.env.iter().fold(item, |item, (name, value)| match value {
            VariableValue::Text(text) => {
                item.with("env", [format!("{name}={}", shell::quote(text))])
            }
            VariableValue::Stored(address) => {
                item.with(STORED_VARIABLE, [format!("{name} from {address}")])
            }
        });
        match &member.action {
            Action::Run(text) => item.content(format!("{text}\n")),
            Action::Parallel(_) => item.flag("parallel", true),
            Action::Reboot => item.flag("reboot", true),
            Action::Wait(name) => item.with("waits for", [name]),
        }
    })
}

fn part(part: &Part) -> Item {
    Item::new(Kind::Part, &part.name)
        .with("type", [&part.content_type])
        .with("phase", Some(part.phase).filter(|phase| *phase == Phase::After))
        .content(part.content.as_str())
}
