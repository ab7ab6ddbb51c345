//! `ucc init`

use std::path::PathBuf;

use super::console::{Console, Status};
use super::output;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::base::source::files::folder_of;
use crate::frontend::schema;
use crate::model::options::Options;
use crate::syntax::shell;

const STARTER: &str = include_str!("../../data/starter.yaml");
/// The starter spec's first line points editors to this file.
const SCHEMA_NAME: &str = "ucc.schema.json";

/// Write a commented spec to start from, and its JSON Schema for editors
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  ucc init && ucc build spec.yaml")]
pub(super) struct Args {
    /// The spec to write, or a folder for it. An existing spec is never replaced
    #[arg(default_value = "spec.yaml")]
    path: PathBuf,
}

pub(super) fn run(args: Args, console: &Console) -> Status {
    let is_folder = args.path.is_dir() || args.path.extension().is_none();
    let path = if is_folder { args.path.join("spec.yaml") } else { args.path };
    console.run(&Options::default(), |cx| {
        if path.symlink_metadata().is_ok() {
            let message = format!("`{}` exists already", path.display());
            let error = Diagnostic::error(Code::UNWRITABLE_FILE, Span::NONE, message);
            return cx.fail(error.help("name another file, as in `ucc init worker.yaml`"));
        }
        output::or_report(std::fs::create_dir_all(folder_of(&path)), &path, cx)?;
        let schema = format!("{:#}\n", schema::of_spec());
        output::write(&path.with_file_name(SCHEMA_NAME), schema.as_bytes(), false, cx)?;
        output::write(&path, STARTER.as_bytes(), false, cx)?;
        let name = shell::quote(&path.to_string_lossy());
        console.say(&format!("wrote {name} and {SCHEMA_NAME}; next: ucc build {name} > user-data"));
        Some(())
    })
}
