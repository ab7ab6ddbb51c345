//! A root shell on the guest's virtual console, joined to this process's terminal.

use std::io::{self, IsTerminal, Write};
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use super::agent::Agent;
use super::failed;
use super::qemu::SHELL_SOCKET;
use crate::base::diagnostic::Diagnostic;

/// `--timeout` limits the boot, and not the interactive shell.
const SHELL_TIMEOUT: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// Ends the shell when the input has ended.
const END_OF_INPUT: &[u8] = b"\nexit\n";

pub(super) fn open(agent: &mut Agent) -> Result<(), Diagnostic> {
    let no_console = |error: io::Error| {
        failed(format!("cannot open the machine's console: {error}")).help("try `--run`")
    };
    agent.deadline = Instant::now() + SHELL_TIMEOUT;
    // A getty on the console would read what is typed, so it is stopped. `sleep` keeps the console open.
    agent.ask("# console\nsystemctl stop serial-getty@hvc0; sleep infinity </dev/hvc0 &>/dev/null & sleep 1")?;
    let mut from_guest =
        UnixStream::connect(agent.vm.work.path().join(SHELL_SOCKET)).map_err(no_console)?;
    let mut to_guest = from_guest.try_clone().map_err(no_console)?;
    let settings = io::stdin().is_terminal().then(|| stty(&["-g"]));
    let size = settings.as_ref().map(|_| stty(&["size"]));
    let (rows, columns) = size.as_ref().and_then(|it| it.split_once(' ')).unwrap_or(("24", "80"));
    if settings.is_some() {
        stty(&["raw", "-echo"]);
    }
    thread::spawn(move || {
        io::copy(&mut io::stdin(), &mut to_guest).and_then(|_| to_guest.write_all(END_OF_INPUT))
    });
    thread::spawn(move || io::copy(&mut from_guest, &mut io::stderr()));
    let ended = agent.ask_once(&format!(
        "# shell\ncd; exec <>/dev/hvc0 >&0 2>&0; stty sane rows {rows} cols {columns}; TERM=xterm setsid -wc bash -l; sleep 1"
    ));
    if let Some(settings) = settings {
        stty(&[&settings]);
    }
    ended.map(drop)
}

/// What `stty` prints for this process's terminal.
fn stty(arguments: &[&str]) -> String {
    let output = Command::new("stty").args(arguments).stdin(Stdio::inherit()).output();
    output.map(|it| String::from_utf8_lossy(&it.stdout).trim().to_owned()).unwrap_or_default()
}
