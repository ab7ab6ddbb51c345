//! The command line. Only this layer prints, writes files, reads the environment or exits.

#[cfg(unix)]
mod boot;
mod build;
mod catalog;
mod check;
mod console;
mod diff;
mod import;
mod init;
mod inspect;
mod lsp;
mod manual;
mod options;
mod output;
mod secrets;
mod size;
mod targets;
mod terraform;
mod test;

use std::process::ExitCode;

use clap::Parser;

use self::console::{Console, Status};
use self::options::one_of;
use crate::render::MessageFormat;

/// Compile a YAML spec to cloud-config, Ignition or shell user-data within the provider's size limit
#[derive(Debug, Parser)]
#[command(name = "ucc", version, args_override_self = true, max_term_width = 100)]
#[command(after_help = "Example:\n  ucc init && ucc build spec.yaml > user-data\n\n\
    Exit status: 0 success, 1 bad input or a difference found, 2 bad usage, 3 over the size limit")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The format of errors and warnings on standard error
    #[arg(long, global = true, help_heading = "Diagnostics", value_name = "FORMAT")]
    #[arg(default_value = "human", ignore_case = true)]
    #[arg(value_parser = one_of(MessageFormat::NAMES, MessageFormat::named))]
    message_format: MessageFormat,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Build(build::Args),
    Check(check::Args),
    Size(size::Args),
    Inspect(inspect::Args),
    Diff(diff::Args),
    Test(test::Args),
    #[cfg(unix)]
    Boot(boot::Args),
    Terraform(terraform::Args),
    Import(import::Args),
    Catalog(catalog::Args),
    Secrets(secrets::Args),
    Init(init::Args),
    Lsp(lsp::Args),
    Schema(manual::SchemaArgs),
    Explain(manual::ExplainArgs),
    Completions(manual::CompletionsArgs),
    Manual(manual::ManualArgs),
}

/// Does what the `ucc` command does, with this process's arguments and standard streams.
pub fn run_command_line() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return ExitCode::from(report_usage_error(&error) as u8),
    };
    let console = &Console::new(cli.message_format);
    let status: Status = match cli.command {
        Command::Build(args) => build::run(args, console),
        Command::Check(args) => check::run(args, console),
        Command::Size(args) => size::run(args, console),
        Command::Inspect(args) => inspect::run(args, console),
        Command::Diff(args) => diff::run(args, console),
        Command::Test(args) => test::run(args, console),
        #[cfg(unix)]
        Command::Boot(args) => boot::run(args, console),
        Command::Terraform(args) => terraform::run(args, console),
        Command::Import(args) => import::run(args, console),
        Command::Catalog(args) => catalog::run(args, console),
        Command::Secrets(args) => secrets::run(args, console),
        Command::Init(args) => init::run(args, console),
        Command::Lsp(args) => lsp::run(args, console),
        Command::Schema(_) => manual::schema(console),
        Command::Explain(args) => manual::explain(args, console),
        Command::Completions(args) => manual::completions(args, console),
        Command::Manual(args) => manual::manual(args, console),
    };
    console.finish();
    ExitCode::from(status as u8)
}

/// Shows what is wrong with the arguments in the format that they ask for, or shows the help.
fn report_usage_error(error: &clap::Error) -> Status {
    // clap stops at the first error, so it may not have parsed `--message-format` yet.
    let arguments: Vec<_> =
        std::env::args_os().map(|it| it.to_string_lossy().into_owned()).collect();
    let words = arguments.iter().flat_map(|argument| argument.splitn(2, '='));
    let name = words.skip_while(|word| *word != "--message-format").nth(1);
    let format = name.and_then(MessageFormat::named).filter(|it| *it != MessageFormat::Human);
    let Some(format) = format.filter(|_| error.use_stderr()) else { error.exit() };
    let text = error.to_string();
    let is_error = |it: &&str| !it.starts_with("Usage:") && !it.starts_with("For more");
    let in_one_line = |it: &str| it.split_whitespace().collect::<Vec<_>>().join(" ");
    let paragraphs: Vec<_> = text.split("\n\n").take_while(is_error).map(in_one_line).collect();
    let console = Console::new(format);
    let status = console.usage(paragraphs.join("; ").trim_start_matches("error: "));
    console.finish();
    status
}
