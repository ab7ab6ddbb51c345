//! The import rules of `src/`, which `docs/architecture.md` describes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex_lite::Regex;

use crate::support::tools::repository;

/// Each layer, with the others that it may import.
const LAYERS: &[(&str, &[&str])] = &[
    ("base", &[]),
    ("syntax", &["base"]),
    ("model", &["base", "syntax"]),
    ("consumer", &["base", "syntax", "model"]),
    ("kubernetes", &["base", "syntax", "model"]),
    ("frontend", &["base", "syntax", "model", "consumer", "kubernetes"]),
    ("plan", &["base", "syntax", "model", "consumer", "kubernetes"]),
    ("check", &["base", "syntax", "model", "consumer", "kubernetes"]),
    ("emit", &["base", "syntax", "model", "consumer"]),
    ("inspect", &["base", "syntax", "model", "consumer", "emit"]),
];
/// These may import any layer, and each other.
const DRIVERS: &[&str] = &[
    "api", "boot", "cli", "compile", "diagnose", "fuzzing", "import", "load", "lsp", "main",
    "project", "render",
];

/// A module's path below the crate, such as `["plan", "steps"]`.
type Module = Vec<String>;
type Imports = BTreeMap<Module, BTreeSet<Module>>;

fn read_modules(folder: &Path, module: &[String], found: &mut BTreeMap<Module, String>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let own = if name == "mod" || name == "lib" { vec![] } else { vec![name] };
        let own = [module, &own].concat();
        if path.is_dir() {
            read_modules(&path, &own, found);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            found.insert(own, fs::read_to_string(path).unwrap());
        }
    }
}

/// The paths in `source` that start with `crate`, `super` or `self`, with `use` groups expanded.
fn paths(source: &str) -> Vec<Vec<&str>> {
    let tokens = Regex::new(r"//.*|\w+|::|\S").unwrap();
    let (mut paths, mut path, mut groups) = (Vec::new(), Vec::new(), Vec::new());
    let mut previous = "";
    for token in tokens.find_iter(source).map(|it| it.as_str()).filter(|it| !it.starts_with("//")) {
        let continues = previous == "::" || !groups.is_empty() && matches!(previous, "{" | ",");
        match token {
            "::" => {}
            "{" if previous == "::" => groups.push(path.clone()),
            "," | "}" if !groups.is_empty() => {
                paths.push(std::mem::take(&mut path));
                path = if token == "}" { groups.pop() } else { groups.last().cloned() }.unwrap();
            }
            _ if continues => path.push(token),
            _ => paths.push(std::mem::replace(&mut path, vec![token])),
        }
        previous = token;
    }
    paths.push(path);
    paths.retain(|path| path.len() > 1 && ["crate", "super", "self"].contains(&path[0]));
    paths
}

/// For each file, the files that it names. Unit tests at the end of a file do not count.
fn imports(sources: &BTreeMap<Module, String>) -> Imports {
    let resolve = |from: &Module, path: &[&str]| {
        let mut module = from.clone();
        for segment in path {
            match *segment {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                name => module.push(name.to_owned()),
            }
        }
        while !module.is_empty() && !sources.contains_key(&module) {
            module.pop();
        }
        module
    };
    let of_file = |(module, source): (&Module, &String)| {
        let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let named = paths(code).into_iter().map(|path| resolve(module, &path));
        (module.clone(), named.filter(|it| it != module).collect())
    };
    sources.iter().map(of_file).collect()
}

fn imports_of_the_crate() -> Imports {
    let mut sources = BTreeMap::new();
    read_modules(&repository("src"), &[], &mut sources);
    imports(&sources)
}

fn forbidden_imports(imports: &Imports) -> Vec<String> {
    let mut forbidden = Vec::new();
    for (module, named) in imports {
        let Some((layer, allowed)) =
            LAYERS.iter().find(|it| module.first().is_some_and(|top| top == it.0))
        else {
            continue;
        };
        let is_allowed = |top: &String| top == layer || allowed.contains(&top.as_str());
        // The crate's root re-exports the drivers, so no layer may name it.
        let others = named.iter().filter(|it| !it.first().is_some_and(is_allowed));
        forbidden
            .extend(others.map(|it| format!("{} -> crate::{}", module.join("::"), it.join("::"))));
    }
    forbidden
}

/// The files that are in an import cycle. A folder's `mod.rs` and the files below it are one
/// module, so the imports between them do not count.
fn files_in_cycles(imports: &Imports) -> Vec<String> {
    let next = |from: &Module| -> Vec<&Module> {
        imports[from].iter().filter(|to| !to.starts_with(from) && !from.starts_with(to)).collect()
    };
    let is_in_cycle = |start: &&Module| {
        let (mut seen, mut pending) = (BTreeSet::new(), next(start));
        while let Some(module) = pending.pop() {
            if seen.insert(module) {
                pending.extend(next(module));
            }
        }
        seen.contains(start)
    };
    imports.keys().filter(is_in_cycle).map(|module| module.join("::")).collect()
}

#[test]
fn everything_at_the_top_of_the_source_is_a_layer_or_a_driver() {
    let imports = imports_of_the_crate();
    let tops: BTreeSet<&str> = imports.keys().filter_map(|it| Some(it.first()?.as_str())).collect();
    let known = LAYERS.iter().map(|(layer, _)| *layer).chain(DRIVERS.iter().copied());
    assert_eq!(tops.difference(&known.collect()).collect::<Vec<_>>(), [&""; 0]);
}

#[test]
fn a_layer_imports_only_what_its_row_allows() {
    assert_eq!(forbidden_imports(&imports_of_the_crate()), [""; 0]);
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    assert_eq!(files_in_cycles(&imports_of_the_crate()), [""; 0]);
}

#[test]
fn the_rules_see_groups_relative_paths_and_paths_in_code() {
    let sources = [
        ("base", ""),
        ("base::a", "use super::{b::{self, B}, c};\n// crate::emit"),
        ("base::b", "fn f() { crate::base::c::g() }"),
        ("base::c", "use super::a::A;\nuse crate::{base::b, plan::Plan as P};"),
        ("emit", ""),
        ("plan", "use crate::base::a;"),
    ];
    let module = |name: &str| name.split("::").map(str::to_owned).collect();
    let imports = imports(&sources.map(|(name, text)| (module(name), text.to_owned())).into());
    assert_eq!(forbidden_imports(&imports), ["base::c -> crate::plan"]);
    assert_eq!(files_in_cycles(&imports), ["base::a", "base::b", "base::c", "plan"]);
}
