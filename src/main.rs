//! The `ucc` command.

fn main() -> std::process::ExitCode {
    ucc::run_command_line()
}
