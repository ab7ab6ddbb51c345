//! `ucc boot`

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value as Json, json};

use super::console::{Console, Status, read_input, with_environment};
use super::options::one_of;
use super::output;
use crate::base::context::Context;
use crate::base::diagnostic::Code;
use crate::boot::{self, Architecture, Outcome, Request};
use crate::model::options::Options;
use crate::model::spec;
use crate::render::{self, Message};

/// Boot a spec or any user-data in a local virtual machine, and check the result
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  ucc boot spec.yaml --image noble.qcow2\n  \
    ucc boot spec.yaml --image noble.qcow2 --network --skip kubeadm --run 'crictl info'")]
pub(super) struct Args {
    /// A spec, a Butane config or user-data, or `-` for standard input
    file: PathBuf,
    /// The cloud image to boot, as qcow2 or raw. It is never changed
    #[arg(long, value_name = "DISK")]
    image: Option<PathBuf>,
    /// After the boot, run this bash command as root and print its output. If it fails, so does ucc
    #[arg(long, value_name = "COMMAND")]
    run: Option<String>,
    /// After the boot, open a root shell, even if the boot failed
    #[arg(long)]
    shell: bool,
    /// Keep the disk and the logs in this new folder. They hold the spec's secrets
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Print the steps, their times and the differences as JSON
    #[arg(long)]
    json: bool,
    /// Let the guest reach the network, but no metadata service
    #[arg(long)]
    network: bool,
    /// Skip this step, or this member of a parallel step. May be repeated
    #[arg(long, value_name = "STEP")]
    skip: Vec<String>,
    /// With --network, let the guest join the real Kubernetes cluster that the user-data names
    #[arg(long, requires = "network")]
    join: bool,
    /// Add an empty disk of this size, such as 10G, as /dev/vdb
    #[arg(long, value_name = "SIZE", value_parser = size)]
    disk: Option<u64>,
    /// The guest's memory. A number without a unit is in MiB
    #[arg(long, value_name = "SIZE", default_value = "2G", value_parser = size)]
    memory: u64,
    /// The number of the guest's CPUs
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..=255))]
    cpus: u32,
    /// How long the boot and --run may take, such as 90s or 1h
    #[arg(long, value_name = "TIME", default_value = "30m", value_parser = time)]
    timeout: Duration,
    /// The image's CPU architecture
    #[arg(long, default_value = "host", value_parser = one_of(Architecture::NAMES, Architecture::named))]
    arch: Architecture,
    /// Use software emulation instead of the host's hypervisor. It is slower, but works where nested KVM stalls
    #[arg(long)]
    emulate: bool,
    /// The UEFI firmware to boot with, such as OVMF_CODE.fd. The default is BIOS, unless the image needs UEFI
    #[arg(long, value_name = "FILE")]
    firmware: Option<PathBuf>,
    /// The QEMU executable, if it is not qemu-system-ARCH on the PATH
    #[arg(long, value_name = "PROGRAM")]
    qemu: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

fn size(text: &str) -> Result<u64, &'static str> {
    let text = text.to_ascii_uppercase();
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let shift = match unit.trim_end_matches(['I', 'B']) {
        "M" => Some(20),
        "G" => Some(30),
        _ => unit.is_empty().then_some(20),
    };
    let bytes =
        number.parse::<u32>().ok().zip(shift).map(|(number, shift)| u64::from(number) << shift);
    bytes.filter(|bytes| *bytes > 0).ok_or("write it as in `512M` or `10G`")
}

fn time(text: &str) -> Result<Duration, &'static str> {
    let seconds = spec::Duration::parse(text).map(|it| it.0).filter(|seconds| *seconds > 0);
    seconds.map(|it| Duration::from_secs(it.into())).ok_or("write it as in `90s` or `1h30m`")
}

pub(super) fn run(args: Args, console: &Console) -> Status {
    if args.shell && args.file.as_os_str() == "-" {
        return console.usage("--shell needs standard input, so the file cannot be `-`");
    }
    let options = with_environment(args.options);
    let request = Request {
        image: args.image,
        qemu: args.qemu,
        firmware: args.firmware,
        architecture: args.arch,
        cpus: args.cpus,
        memory_bytes: args.memory,
        extra_disk_bytes: args.disk,
        timeout: args.timeout,
        is_emulated: args.emulate,
        has_network: args.network,
        may_join: args.join,
        skipped_steps: args.skip,
        command: args.run,
        opens_shell: args.shell,
        keep: args.keep,
    };
    console.run(&options, |cx| {
        let input = read_input(&args.file, cx)?;
        let outcome = boot::rehearse(&input, &options, &request, &|line| console.say(line), cx)?;
        let kinds = [Code::MACHINE_DIFFERS, Code::CHANGED_AFTERWARDS].map(Code::name);
        let mut differences = render::messages(cx);
        differences.retain(|message| kinds.contains(&message.code.as_str()));
        let has_passed = differences.is_empty() && !cx.has_errors();
        if args.json {
            output::print(format!("{:#}\n", json(&outcome, &differences, has_passed, cx)), cx)?;
        } else if let Some(answer) = &outcome.command {
            output::print(cx.secrets.mask(&answer.text()), cx)?;
        }
        has_passed.then_some(())
    })
}

fn json(outcome: &Outcome, differences: &[Message], has_passed: bool, cx: &Context) -> Json {
    let mask = |text: &str| cx.secrets.mask(text);
    let steps = outcome.steps.iter().map(
        |it| json!({"name": mask(&it.name), "background": it.is_background, "seconds": it.seconds}),
    );
    let differences = differences.iter().map(|it| {
        json!({"code": it.code, "message": it.message, "file": it.file, "line": it.line, "field": it.field})
    });
    json!({
        "passed": has_passed,
        "status": outcome.status.as_deref().map(mask),
        "boots": outcome.boots,
        "steps": Json::from_iter(steps),
        "differences": Json::from_iter(differences),
        "run": outcome.command.as_ref().map(|it| json!({"status": it.status, "output": mask(&it.text())})),
    })
}
