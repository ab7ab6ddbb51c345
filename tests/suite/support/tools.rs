//! Finds what `tests/tools/get` fetched, and records the tests that have to do without.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

/// A path below the top of the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The folder of a tool, or `None` once the skip is recorded. In CI a missing tool is a failure.
pub fn tool(name: &str) -> Option<PathBuf> {
    let tools = env::var_os("UCC_TOOLS").map_or_else(|| repository("target/tools"), PathBuf::from);
    let folder = tools.join(name);
    if folder.join(".ready").exists() {
        return Some(folder.canonicalize().unwrap());
    }
    lacking(&format!("{name} (tests/tools/get {name})"))
}

/// Records that the running test needs `what`, which this machine lacks. In CI that is a failure.
pub fn lacking<T>(what: &str) -> Option<T> {
    assert!(env::var("CI").as_deref() != Ok("true"), "CI lacks {what}");
    left_out(what)
}

/// Records that the running test is left out, in the list that `tests/run` prints at the end.
pub fn left_out<T>(what: &str) -> Option<T> {
    let line = format!("{}: needs {what}\n", thread::current().name().unwrap_or("a test"));
    match env::var_os("UCC_LEFT_OUT") {
        Some(list) => {
            fs::File::options().append(true).open(list).unwrap().write_all(line.as_bytes())
        }
        // Not `eprint!`, whose text the test runner hides when a test passes.
        None => std::io::stderr().write_all(format!("left out: {line}").as_bytes()),
    }
    .unwrap();
    None
}

/// Whether a program of this name is on the `PATH`.
pub fn on_path(program: &str) -> bool {
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .any(|folder| folder.join(program).is_file())
}

/// What a real consumer said.
#[derive(Debug)]
pub struct Verdict {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Verdict {
    /// Runs a command to its end, with empty input.
    pub fn of(command: &mut std::process::Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        Self {
            status: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    /// Requires exit status 0.
    #[track_caller]
    pub fn success(self) -> Self {
        assert!(self.status == 0, "status {}\n{}{}", self.status, self.stdout, self.stderr);
        self
    }
}
