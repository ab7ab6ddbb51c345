//! The commands that describe ucc itself: `schema`, `explain`, `completions` and `manual`.

use std::path::PathBuf;

use clap::CommandFactory;

use super::console::{Console, Status};
use super::{Cli, output};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::frontend;
use crate::model::options::Options;
use crate::render::explanation;

/// Print the JSON Schema of a spec
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  ucc schema > ucc.schema.json")]
pub(super) struct SchemaArgs {}

/// Explain what an error or a warning means, and how to fix it
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  ucc explain duplicate-path")]
pub(super) struct ExplainArgs {
    /// The code in the message's brackets, such as duplicate-path. Without one, all codes are listed
    code: Option<String>,
}

/// Print a completion script for a shell
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  ucc completions bash > /etc/bash_completion.d/ucc")]
pub(super) struct CompletionsArgs {
    /// The shell
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

/// Write the manual pages, one for each command
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  ucc manual /usr/local/share/man/man1")]
pub(super) struct ManualArgs {
    /// The folder for the pages
    dir: PathBuf,
}

pub(super) fn schema(console: &Console) -> Status {
    console.run(&Options::default(), |cx| {
        output::print(format!("{:#}\n", frontend::schema::of_spec()), cx)
    })
}

pub(super) fn explain(args: ExplainArgs, console: &Console) -> Status {
    console.run(&Options::default(), |cx| {
        let mut names: Vec<_> = Code::all().map(Code::name).collect();
        names.sort_unstable();
        let Some(name) = args.code else { return output::print(names.join("\n") + "\n", cx) };
        let Some(code) = Code::named(&name) else {
            let message = format!("no diagnostic has the code `{name}`");
            let error = Diagnostic::error(Code::INVALID_VALUE, Span::NONE, message);
            return cx.fail(error.suggest(&name, names).note("`ucc explain` lists the codes"));
        };
        output::print(format!("{}\n\n{}\n", code.name(), explanation::of(code)?), cx)
    })
}

pub(super) fn completions(args: CompletionsArgs, console: &Console) -> Status {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "ucc", &mut script);
    console.run(&Options::default(), |cx| output::print(script, cx))
}

pub(super) fn manual(args: ManualArgs, console: &Console) -> Status {
    let written = std::fs::create_dir_all(&args.dir)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), &args.dir));
    console.run(&Options::default(), |cx| output::or_report(written, &args.dir, cx))
}
