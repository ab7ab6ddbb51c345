//! `ucc diff`

mod base;
mod revision;
mod side;

use std::io;
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};

use self::side::side;
use super::console::{Console, Status, read_input, with_environment};
use super::output;
use crate::base::diagnostic::Code;
use crate::inspect::difference;
use crate::model::options::Options;
use crate::{compile, project};

/// Compare two specs or user-data files, in any format, by file, unit, user and step
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  ucc diff deployed-user-data spec.yaml --values prod.yaml\n  \
    ucc diff --base main spec.yaml\n  ucc diff --base origin/main\n\n\
    Exit status: 0 if both give the same machine, 1 if not")]
pub(super) struct Args {
    /// A spec, a Cluster API, kops or Butane file, or user-data. `-` is standard input. With --base,
    /// also a project file or its folder [default with --base: ucc.yaml]
    #[arg(required_unless_present = "base")]
    old: Option<PathBuf>,
    /// The spec or user-data to compare it with
    #[arg(required_unless_present = "base", conflicts_with = "base")]
    new: Option<PathBuf>,
    /// Compare with this git revision. Included files are also read from that revision
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// With --base, compare only this target of the project, with all combinations of its matrix. May be repeated
    #[arg(long = "target", value_name = "NAME", requires = "base", conflicts_with = "new")]
    targets: Vec<String>,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args, console: &Console) -> Status {
    let mut options = with_environment(args.options);
    // These notes say what `ucc check` leaves out. A comparison includes those parts.
    options.allow.push(Code::NOT_CHECKED);
    let old = args.old.unwrap_or(project::FILE_NAME.into());
    match args.base {
        Some(_) if old == Path::new("-") => console.usage("standard input has no git revision"),
        Some(revision) => {
            base::run(&revision, &old, &args.targets, has_colour(), &options, console)
        }
        None => two_files(&old, &args.new.unwrap_or_default(), &options, console),
    }
}

fn two_files(old: &Path, new: &Path, options: &Options, console: &Console) -> Status {
    if old == Path::new("-") && new == old {
        return console.usage("only one side can be standard input");
    }
    console.run(options, |cx| {
        // A context for each side, so that the errors of one do not hide those of the other.
        let inputs = [old, new].map(|path| read_input(path, cx));
        let options = compile::for_several(options.clone(), inputs.iter().flatten().cloned());
        let [Some(old), Some(new)] = inputs else { return None };
        let mut old_cx = cx.clone();
        let old = side(old, &options, &mut old_cx);
        console.report(&old_cx);
        cx.secrets = old_cx.secrets;
        let (old, new) = old.zip(side(new, &options, cx))?;
        let (items, is_same) = difference::of_items(&old, &new, &cx.secrets, has_colour());
        output::print(items + &difference::of_size(&old, &new), cx)?;
        is_same.then_some(())
    })
}

fn has_colour() -> bool {
    AutoStream::choice(&io::stdout()) != ColorChoice::Never
}
