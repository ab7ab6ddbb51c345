//! Tests the promises of `docs/compatibility.md` against files that the release wrote.
//!
//! Nothing in `fixtures/frozen/` is ever updated: a failure here is a break for users.

mod interface;
#[path = "../../../fixtures/frozen/0.1.0/library.rs"]
mod library;
mod stored;
mod user_data;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::tools::repository;
use crate::support::{Project, Run, files_below};

fn frozen(path: &str) -> PathBuf {
    repository("fixtures/frozen/0.1.0").join(path)
}

/// A ucc binary that runs in a temporary copy of the frozen folder.
struct Ucc {
    binary: PathBuf,
    project: Project,
}

impl Ucc {
    fn current() -> Self {
        Self::at(env!("CARGO_BIN_EXE_ucc").into())
    }

    fn at(binary: PathBuf) -> Self {
        let mut project = Project::new();
        for name in names_below(&frozen("")) {
            project = project.file(&name, fs::read(frozen(&name)).unwrap());
        }
        Self { binary, project }
    }

    /// `arguments` is split at whitespace.
    fn run(&self, arguments: &str) -> Run {
        self.run_with_input(arguments, "")
    }

    fn run_with_input(&self, arguments: &str, input: &str) -> Run {
        let mut command = Command::new(&self.binary);
        command.current_dir(self.project.path("")).env_clear();
        Run::of(command.args(arguments.split_whitespace()), input.as_bytes())
    }
}

/// A frozen file. One that is missing is first recorded from the binary that `UCC_FREEZE` names.
fn recorded(name: &str, record: impl FnOnce(&Ucc) -> Vec<u8>) -> Vec<u8> {
    let path = frozen(name);
    #[expect(clippy::disallowed_methods, reason = "a switch for whoever makes a release")]
    if let (false, Some(release)) = (path.exists(), std::env::var_os("UCC_FREEZE")) {
        let bytes = record(&Ucc::at(release.into()));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
    }
    fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The relative path of every file below `folder`.
fn names_below(folder: &Path) -> Vec<String> {
    let name = |path: &PathBuf| path.strip_prefix(folder).unwrap().to_str().unwrap().to_owned();
    files_below(folder).iter().map(name).collect()
}

#[test]
fn a_program_against_the_released_library_compiles_and_runs() {
    library::run(&frozen("")).unwrap();
}
