//! `ucc lsp`

use std::path::PathBuf;

use lsp_server::Connection;

use super::console::{Console, Status, with_environment};
use crate::lsp::{self, Settings};
use crate::model::options::Options;

/// Run the language server for editors, over standard input and output
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  ucc lsp\n  ucc lsp --os debian-13 --values dev.yaml")]
pub(super) struct Args {
    /// The folder with the local files that a Butane config refers to
    #[arg(long, value_name = "DIR")]
    files_dir: Option<PathBuf>,
    /// Some editors pass this to every server
    #[arg(long, hide = true)]
    stdio: bool,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args, console: &Console) -> Status {
    let settings = Settings { options: with_environment(args.options), files_dir: args.files_dir };
    let (connection, threads) = Connection::stdio();
    match lsp::serve(connection, settings).and_then(|()| Ok(threads.join()?)) {
        Ok(()) => Status::Done,
        Err(error) => {
            console.say(&format!("error: the editor's connection failed: {error}"));
            Status::Failed
        }
    }
}
