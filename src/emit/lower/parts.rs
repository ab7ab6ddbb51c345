//! Lays ucc's own cloud-config and the extra parts out so that declared order is run order.
//!
//! cloud-init runs scripts in the order of their names, and all `runcmd` entries together as one
//! script named `runcmd`. So scripts are named to sort on the right side of that. Where one belongs
//! between two `runcmd` lists, either ucc's own commands become a script too, or a generated entry
//! calls it from there.

use serde_json::json;

use super::Spelling;
use super::cloud_config::Config;
use crate::consumer::RUNCMD;
use crate::consumer::content_type as kind;
use crate::model::machine::{Machine, Part, Phase};
use crate::model::target::Target;
use crate::syntax::shell;
use crate::syntax::yaml::{Node, typed};

/// The name of ucc's own cloud-config part.
pub(crate) const OWN_NAME: &str = "ucc.yaml";
/// The name, before any prefix, of the script that takes the place of ucc's own `runcmd`.
pub(crate) const OWN_SCRIPT_NAME: &str = "ucc-bootstrap";
/// The name of the generated parts that hold only a `runcmd` entry about another part.
pub(crate) const GLUE_NAME: &str = "ucc-order.yaml";

const SCRIPT_FOLDER: &str = "/var/lib/cloud/instance/scripts";

/// One part of the output.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub name: String,
    pub content_type: String,
    pub body: String,
    /// Whether it has `runcmd` entries.
    has_commands: bool,
}

impl Piece {
    pub fn new(name: &str, content_type: &str, body: String) -> Self {
        Self { name: name.into(), content_type: content_type.into(), body, has_commands: false }
    }

    /// Whether cloud-init merges it with the other cloud-config parts.
    pub fn is_merged(&self) -> bool {
        self.runs_as() == kind::CLOUD_CONFIG
    }

    fn runs_as(&self) -> &str {
        kind::rendered(&self.content_type, &self.body)
    }

    fn of_config(name: &str, config: &Config, spelling: Spelling) -> Self {
        let content_type = if config.jinja { kind::JINJA } else { kind::CLOUD_CONFIG };
        Self {
            has_commands: !config.commands.is_empty(),
            ..Self::new(name, content_type, config.text(spelling))
        }
    }

    fn glue(command: String) -> Self {
        let config = Config { commands: vec![command], ..Config::default() };
        Self::of_config(GLUE_NAME, &config, Spelling::Readable)
    }
}

/// The parts of the output, in order. A machine without extra parts has one.
pub(crate) fn pieces(machine: &Machine, target: &Target, spelling: Spelling) -> Vec<Piece> {
    lay_out(Config::of(machine, target), &machine.parts, spelling)
}

/// Places ucc's `own` config among the extra `parts`.
pub(crate) fn lay_out(mut own: Config, parts: &[Part], spelling: Spelling) -> Vec<Piece> {
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for part in parts {
        let config = part.config.keys();
        // A `users` list without `default` would remove the image's own user.
        if config.is_some_and(|config| config.get("users").is_some_and(|it| it.as_list().is_some()))
        {
            own.users.get_or_insert_with(|| vec![json!("default")]);
        }
        let side = if part.phase == Phase::Before { &mut before } else { &mut after };
        side.extend(extra(part, config));
    }

    let mut from_first_commands = before.iter().skip_while(|piece| !piece.has_commands);
    let script_comes_between = from_first_commands.any(|it| it.runs_as() == kind::SCRIPT);
    let mut own_script = None;
    if script_comes_between
        && !own.commands.is_empty()
        && !own.jinja
        && !after.iter().any(|it| it.has_commands)
    {
        let body = format!("#!/bin/sh\n{}\n", std::mem::take(&mut own.commands).join("\n"));
        own_script = Some(Piece::new(OWN_SCRIPT_NAME, kind::SCRIPT, body));
    }
    let mut pieces = before;
    if !own.is_empty() || parts.is_empty() {
        pieces.push(Piece::of_config(OWN_NAME, &own, spelling));
    }
    pieces.extend(own_script.into_iter().chain(after));
    order_scripts(pieces)
}

/// An extra part. If its `runcmd` or `bootcmd` could end the script that all parts share, that
/// list gets a subshell.
fn extra(part: &Part, config: Option<&Node>) -> Vec<Piece> {
    let mut piece = Piece::new(&part.name, &part.content_type, part.content.to_string());
    let [commands, boot_commands] = [RUNCMD, "bootcmd"].map(|key| match config {
        Some(config) => config.get(key).map(|commands| typed::to_json(commands).to_string()),
        None => Some(piece.body.clone()).filter(|body| piece.is_merged() && body.contains(key)),
    });
    piece.has_commands = commands.is_some();
    let [wraps, wraps_boot] = [commands, boot_commands].map(|it| it.is_some_and(|it| may_end(&it)));
    if !wraps && !wraps_boot {
        return vec![piece];
    }
    let glue = |command: &str| {
        let config = Config {
            commands: wraps.then(|| command.to_owned()).into_iter().collect(),
            boot_commands: wraps_boot.then(|| json!(command)).into_iter().collect(),
            ..Config::default()
        };
        Piece::of_config(GLUE_NAME, &config, Spelling::Readable)
    };
    vec![glue("( :"), piece, glue(")")]
}

/// Whether `commands` may end the shell that runs them. They are in JSON or YAML, where a line
/// break or a tab before a word may be an escape.
fn may_end(commands: &str) -> bool {
    let commands = commands.replace("\\n", " ").replace("\\t", " ");
    let mut words = commands.split(|c: char| !c.is_ascii_alphanumeric() && !"_-/.".contains(c));
    words.any(|word| matches!(word, "exit" | "exec" | "return" | "set" | "source" | "."))
}

fn order_scripts(mut pieces: Vec<Piece>) -> Vec<Piece> {
    for content_type in [kind::BOOTHOOK, kind::PER_ONCE, kind::PER_BOOT, kind::PER_INSTANCE] {
        name_in_order(&mut pieces, content_type, "", None);
    }
    let Some(first) = pieces.iter().position(|piece| piece.has_commands) else {
        name_in_order(&mut pieces, kind::SCRIPT, "", None);
        return pieces;
    };
    name_in_order(&mut pieces[..first], kind::SCRIPT, "", Some(RUNCMD));
    name_in_order(&mut pieces[first..], kind::SCRIPT, RUNCMD, None);

    let last = pieces.iter().rposition(|piece| piece.has_commands).unwrap_or(first);
    let with_call = |(index, piece): (usize, Piece)| {
        let is_between = (first..last).contains(&index) && piece.runs_as() == kind::SCRIPT;
        // cloud-init will run the file again, so it is replaced by one that only exits with the
        // same status.
        let call = is_between.then(|| {
            let file = shell::quote(&format!("{SCRIPT_FOLDER}/{}", kind::file_name(&piece.name)));
            Piece::glue(format!("{file}; printf '#!/bin/sh\\nexit %s\\n' $? >{file}"))
        });
        [Some(piece), call].into_iter().flatten()
    };
    pieces.into_iter().enumerate().flat_map(with_call).collect()
}

/// Adds a prefix to as few names as needed for the pieces of one type to sort in order, after
/// `above` and before `below`.
fn name_in_order(pieces: &mut [Piece], content_type: &str, above: &str, below: Option<&str>) {
    let mut scripts: Vec<_> = pieces.iter_mut().filter(|it| it.runs_as() == content_type).collect();
    let (count, width) = (scripts.len(), scripts.len().to_string().len().max(2));
    let (low, high) = match (above, below) {
        ("", Some(_)) => ("", "run-"),
        ("", None) => ("", "zz"),
        _ => ("s", "zz"),
    };
    let renamed = |prefix: &str, range: std::ops::Range<usize>| -> Vec<String> {
        let name = |(index, piece): (usize, &&mut Piece)| match range.contains(&index) {
            true => format!("{prefix}{:0width$}-{}", index + 1, piece.name),
            false => piece.name.clone(),
        };
        scripts.iter().enumerate().map(name).collect()
    };
    let is_in_order = |names: &Vec<String>| {
        let files: Vec<String> = names.iter().map(|name| kind::file_name(name)).collect();
        let all = [above].into_iter().chain(files.iter().map(String::as_str)).chain(below);
        all.is_sorted_by(|a, b| a < b)
            && files.iter().all(|file| !file.trim_matches('.').is_empty())
    };
    let mut candidates =
        (0..=count).flat_map(|n| [renamed(low, 0..n), renamed(high, count - n..count)]);
    // The last candidates number every name, so one of them is in order.
    let names = candidates.find(is_in_order).unwrap_or_default();
    for (script, name) in scripts.iter_mut().zip(names) {
        script.name = name;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ordered(names: &[&str], above: &str, below: Option<&str>) -> Vec<String> {
        let script = |name: &&str| Piece::new(name, kind::SCRIPT, String::new());
        let mut pieces: Vec<_> = names.iter().map(script).collect();
        name_in_order(&mut pieces, kind::SCRIPT, above, below);
        pieces.into_iter().map(|piece| piece.name).collect()
    }

    #[test]
    fn exit_is_found_after_any_blank() {
        for blank in [" ", "\n", "\t", "\n\t\t"] {
            let commands = json!([format!("if true; then{blank}exit 0; fi")]).to_string();
            assert!(may_end(&commands), "{commands}");
        }
        assert!(!may_end(&json!(["\techo exited"]).to_string()));
    }

    #[test]
    fn only_names_that_need_a_prefix_get_one() {
        assert_eq!(ordered(&["a", "b"], "", Some(RUNCMD)), ["a", "b"]);
        assert_eq!(ordered(&["z", "a"], "", Some(RUNCMD)), ["01-z", "a"]);
        assert_eq!(ordered(&["a", "setup"], "", Some(RUNCMD)), ["a", "run-02-setup"]);
        assert_eq!(ordered(&["a", "z"], RUNCMD, None), ["s01-a", "z"]);
        assert_eq!(ordered(&["é", "runcmd"], RUNCMD, None), ["s01-é", "s02-runcmd"]);
    }
}
