//! `ucc import`

use std::path::{Path, PathBuf};

use super::console::{Console, Status, read_input, with_environment};
use super::options::one_of;
use super::output;
use crate::import::Template;
use crate::model::options::Options;

/// Convert a cloud-config, MIME, Butane, Ignition, Cluster API or kops file, or a Terraform template, to a spec
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  ucc import user-data -o spec.yaml && ucc diff user-data spec.yaml\n  \
    ucc import node.bu --files-dir files\n  \
    ucc import worker.yaml --template terraform\n  \
    ucc import cluster-template.yaml --select KubeadmConfigTemplate/demo-md-0 --values values.yaml"
)]
#[command(mut_arg("offload", |arg| arg.hide(true)), mut_arg("offload_url", |arg| arg.hide(true)))]
#[command(mut_arg("root", |arg| arg.hide(true)))]
pub(super) struct Args {
    /// The file, or `-` for standard input
    file: PathBuf,
    /// Write to this file instead of standard output. It is not changed if the import fails
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The folder with the local files that a Butane config refers to [default: the config's folder, then `files` in it]
    #[arg(short = 'd', long, value_name = "DIR")]
    files_dir: Option<PathBuf>,
    /// Whether the file is a template for Terraform's `templatefile`. `auto` assumes so for *.tftpl, and
    /// for a file with `%{ if }` or `%{ for }`
    #[arg(long, value_name = "KIND", default_value = "auto", ignore_case = true)]
    #[arg(value_parser = one_of(Template::NAMES, Template::named))]
    template: Template,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args, console: &Console) -> Status {
    let options = with_environment(args.options);
    if options.offload_url.is_some() || options.root.is_some() {
        return console.usage("a spec has no key for --offload or --root: pass it to `ucc build`");
    }
    console.run(&options, |cx| {
        let input = read_input(&args.file, cx)?;
        let destination = args.output.as_deref().filter(|path| *path != Path::new("-"));
        if let Some(path) = destination {
            cx.sources.add(&input.name, input.path.as_deref(), "");
            output::refuse_own_input(path, cx)?;
        }
        let spec =
            crate::import::import(&input, args.files_dir.as_deref(), args.template, &options, cx)?;
        match destination {
            // The spec holds whatever secrets the file did.
            Some(path) => output::write(path, spec.as_bytes(), true, cx),
            None => output::print(spec, cx),
        }
    })
}
