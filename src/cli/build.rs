//! `ucc build`

mod all;

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use super::console::{Console, Status, read_input, with_environment};
use super::output::{self, Draft};
use crate::base::codec;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::compile;
use crate::model::options::Options;

/// Compile a spec, or a Cluster API or kops file, to user-data
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  ucc build spec.yaml > user-data\n  \
    ucc build spec.yaml --format ignition --set endpoint=10.0.0.10:6443 -o config.ign\n  \
    ucc build --all --out-dir out")]
pub(super) struct Args {
    /// The spec, or `-` for standard input. With --all, the project file [default: ucc.yaml]
    #[arg(required_unless_present = "all")]
    spec: Option<PathBuf>,
    /// Write to this file instead of standard output. It is not changed if the build fails
    #[arg(short, long, value_name = "FILE", conflicts_with = "all")]
    output: Option<PathBuf>,
    /// Encode the result in base64
    #[arg(long)]
    base64: bool,
    /// Build every target of ucc.yaml, in parallel
    #[arg(long, requires = "out_dir")]
    all: bool,
    /// The folder to which --all writes the user-data
    #[arg(long, value_name = "DIR", requires = "all")]
    out_dir: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args, console: &Console) -> Status {
    let options = with_environment(args.options);
    if let Some(out_dir) = &args.out_dir {
        return all::run(args.spec.as_deref(), out_dir, args.base64, &options, console);
    }
    if options.offload_url.is_some() && options.offload.is_none() {
        return console.usage("--offload-url needs --offload FILE, to write the payload to");
    }
    if let Some((user_data, payload)) = args.output.as_ref().zip(options.offload.as_ref())
        && output::destination(user_data) == output::destination(payload)
    {
        return console.usage("--output and --offload name one file, which cannot hold both");
    }
    console.run(&options, |cx| {
        let input = read_input(args.spec.as_deref()?, cx)?;
        let destination = args.output.as_deref().filter(|path| *path != Path::new("-"));
        let (_, packed) = compile::build(&input, &options, cx)?;
        for path in destination.into_iter().chain(options.offload.as_deref()) {
            output::refuse_own_input(path, cx)?;
        }
        let bytes = if args.base64 { codec::base64(&packed.bytes).into() } else { packed.bytes };
        if destination.is_none() && codec::is_gzip(&bytes) && io::stdout().is_terminal() {
            let message = "the user-data is binary, and standard output is a terminal";
            let error = Diagnostic::error(Code::UNWRITABLE_FILE, Span::NONE, message);
            return cx.fail(error.help("redirect it, or pass `-o FILE` or `--base64`"));
        }
        let payload = match options.offload.as_ref().zip(packed.offloaded.as_ref()) {
            Some((path, payload)) => Some(Draft::prepare(path, payload, true, cx)?),
            None => None,
        };
        match destination {
            Some(path) => output::write(path, &bytes, true, cx)?,
            None => output::print(&bytes, cx)?,
        }
        payload.map_or(Some(()), |draft| draft.commit(cx))
    })
}
