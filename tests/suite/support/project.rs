//! Runs the real binary in a folder of its own.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// A temporary folder of input files.
pub struct Project {
    folder: TempDir,
    environment: Vec<(String, String)>,
    stdin: Vec<u8>,
}

impl Project {
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), environment: Vec::new(), stdin: Vec::new() }
    }

    /// A project whose `spec.yaml` is `text`.
    pub fn spec(text: impl AsRef<[u8]>) -> Self {
        Self::new().file("spec.yaml", text)
    }

    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    pub fn stdin(self, bytes: impl AsRef<[u8]>) -> Self {
        Self { stdin: bytes.as_ref().to_vec(), ..self }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn ucc(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Run {
        let mut command = command_in(self.folder.path());
        Run::of(command.args(args).envs(self.environment.clone()), &self.stdin)
    }

    /// `ucc build spec.yaml` with further options.
    pub fn build(&self, options: &[&str]) -> Run {
        self.ucc(["build", "spec.yaml"].iter().chain(options))
    }
}

/// The binary, in `folder` and with an empty environment.
pub fn command_in(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ucc"));
    command.current_dir(folder).env_clear();
    command
}

/// What one call of ucc gave.
#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command, stdin: &[u8]) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        // ucc may end without reading its input.
        let _ = child.stdin.take().unwrap().write_all(stdin);
        let output = child.wait_with_output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(!stderr.contains("panicked at"), "{stderr}");
        Self { status: output.status.code().unwrap_or(-1), stdout: output.stdout, stderr }
    }

    /// The output of a run that must have succeeded.
    #[track_caller]
    pub fn bytes(self) -> Vec<u8> {
        assert_eq!(self.status, 0, "{}", self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn text(self) -> String {
        String::from_utf8(self.bytes()).unwrap()
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_slice(&self.bytes()).unwrap()
    }

    /// The diagnostics of a run that must have been refused with `code`, and printed nothing.
    #[track_caller]
    pub fn refused(self, code: &str) -> String {
        assert!(self.stderr.contains(&format!("error[{code}]")), "no {code} in:\n{}", self.stderr);
        assert_eq!((self.status, self.stdout.len()), (if code == "over-limit" { 3 } else { 1 }, 0));
        self.stderr
    }

    /// The code of each diagnostic, in order.
    pub fn codes(&self) -> Vec<&str> {
        let titles =
            self.stderr.lines().filter_map(|line| line.split_once("]: ")?.0.split_once('['));
        titles
            .filter(|(level, _)| ["error", "warning", "note"].contains(level))
            .map(|it| it.1)
            .collect()
    }
}
