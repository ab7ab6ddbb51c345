//! `ucc diff`

use std::io;
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};

use super::console::{Console, Status, read_input, with_environment};
use super::output;
use crate::compile::{self, Input};
use crate::context::Context;
use crate::decode::{self, LossKind};
use crate::diagnostic::{Code, Diagnostic};
use crate::options::Options;
use crate::pack;
use crate::review::difference::{self, Side};
use crate::target::Target;

/// Compare two specs or user-data files, in any format, by file, unit, user and step
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  ucc diff deployed-user-data spec.yaml --values prod.yaml\n  \
    git show main:spec.yaml | ucc diff - spec.yaml\n\n\
    Exit status: 0 if both give the same machine, 1 if not")]
pub(super) struct Args {
    /// A spec, a Cluster API or kops file, or user-data. `-` is standard input
    old: PathBuf,
    /// The one to compare it with
    new: PathBuf,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args, console: &Console) -> Status {
    if args.old == Path::new("-") && args.new == args.old {
        return console.usage("only one side can be standard input");
    }
    let options = with_environment(args.options);
    console.run(&options, |cx| {
        // A context for each side, so that the faults of one do not hide those of the other.
        let mut old_cx = cx.clone();
        let old = side(&args.old, &options, &mut old_cx);
        console.report(&old_cx);
        cx.secrets = old_cx.secrets;
        let (old, new) = old.zip(side(&args.new, &options, cx))?;
        let colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        let (text, is_same) = difference::report(&old, &new, &cx.secrets, colour);
        output::print(text, cx)?;
        is_same.then_some(())
    })
}

fn side(path: &Path, options: &Options, cx: &mut Context) -> Option<Side> {
    let input = read_input(path, cx)?;
    let side = match decode::is_user_data(&input.bytes) {
        true => of_user_data(&input, cx),
        false => of_spec(&input, options, cx),
    };
    side.filter(|_| !cx.has_errors())
}

fn of_user_data(input: &Input, cx: &mut Context) -> Option<Side> {
    let decoded = decode::decode(input, cx)?;
    for loss in decoded.losses.iter().filter(|loss| loss.kind == LossKind::Dropped) {
        cx.report(
            Diagnostic::warning(Code::LOST_AT_BOOT, loss.span, &loss.message).help(&loss.cure),
        );
    }
    Some(Side {
        name: input.name.clone(),
        format: decoded.format,
        size: decoded.size(),
        machine: decoded.machine,
        leftovers: decoded.leftovers.entries,
    })
}

fn of_spec(input: &Input, options: &Options, cx: &mut Context) -> Option<Side> {
    let compile::Plan { machine, target, .. } = compile::plan(input, options, cx)?;
    // What is over the limit is still worth comparing, and is then measured without it.
    let unlimited = Target { limit: None, ..target };
    let packed = pack::pack(&machine, &target, None, &mut cx.clone())
        .or_else(|| pack::pack(&machine, &unlimited, None, cx))?;
    let (name, size) = (input.name.clone(), packed.bytes.len());
    Some(Side { name, format: target.format, size, machine, leftovers: Vec::new() })
}
