//! `ucc size`

use std::path::PathBuf;

use serde_json::json;

use super::console::{Console, Status, read_input, with_environment};
use super::output;
use crate::base::diagnostic::grouped;
use crate::base::source::text::printable;
use crate::compile;
use crate::emit::pack::{self, Packed, Weight};
use crate::model::options::Options;
use crate::model::target::{Compression, Target};

/// The width of a full bar, in characters.
const BAR: usize = 30;

/// Show the size of the user-data and of each input, and the provider's size limit
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  ucc size spec.yaml --provider openstack --compression gzip")]
pub(super) struct Args {
    /// The spec, or `-` for standard input
    spec: PathBuf,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

/// Prints the report even if the user-data is over the limit, which is when it is needed most.
pub(super) fn run(args: Args, console: &Console) -> Status {
    let options = with_environment(args.options);
    console.run(&options, |cx| {
        let plan = compile::plan(&read_input(&args.spec, cx)?, &options, cx)?;
        let (machine, target) = (&plan.machine, &plan.target);
        let packed = pack::unchecked(machine, target, options.offload_url.as_deref());
        pack::judge(machine, target, &packed, cx);

        // Near the limit the compressed size is what matters, so that is attributed to the inputs.
        let smallest = match packed.is_compressed() {
            true => packed.clone(),
            false => pack::unchecked(
                machine,
                &Target { compression: Compression::Gzip, ..*target },
                None,
            ),
        };
        let mut weights = pack::weights(machine, target, &smallest);
        for weight in &mut weights {
            weight.name = cx.secrets.mask(&weight.name);
        }
        let report = Report { target, packed: &packed, smallest: &smallest, weights };
        output::print(if args.json { report.json() } else { report.table() }, cx)
    })
}

struct Report<'a> {
    target: &'a Target,
    packed: &'a Packed,
    smallest: &'a Packed,
    weights: Vec<Weight>,
}

impl Report<'_> {
    fn json(&self) -> String {
        let size = self.packed.bytes.len();
        let inputs = self.weights.iter().map(|weight| {
            json!({"kind": weight.kind, "name": weight.name, "plain": weight.plain, "compressed": weight.share})
        });
        let report = json!({
            "format": self.target.format.to_string(),
            "provider": self.target.provider.name,
            "size": size,
            "limit": self.target.limit,
            "headroom": self.target.limit.map(|limit| limit as i64 - size as i64),
            "plain": self.smallest.plain_size,
            "compressed": self.smallest.bytes.len(),
            "inputs": inputs.collect::<Vec<_>>(),
        });
        format!("{report:#}\n")
    }

    fn table(&self) -> String {
        let total = self.smallest.bytes.len();
        let heading = if self.smallest.is_compressed() { "compressed" } else { "as sent" };
        let mut text = format!("{heading:>10} {:>9}  {:BAR$}  input\n", "plain", "");
        let mut row = |share: usize, plain: usize, name: &str| {
            let (bar, share, plain) = (bar(share, total), grouped(share), grouped(plain));
            text += &format!("{share:>10} {plain:>9}  {bar:BAR$}  {}\n", printable(name));
        };
        for weight in &self.weights {
            row(weight.share, weight.plain, &format!("{} {}", weight.kind, weight.name));
        }
        row(total, self.smallest.plain_size, "total");

        let size = self.packed.bytes.len();
        let form = match self.packed.offloaded {
            Some(_) => "offloaded",
            None if self.packed.is_compressed() => "compressed",
            None => "plain",
        };
        let (format, provider) = (self.target.format, &self.target.provider.name);
        text += &format!("\n{format} for {provider}, {form}: {} bytes", grouped(size));
        text + &match self.target.limit {
            None => ", and no limit is known\n".to_owned(),
            Some(limit) => {
                let side = if size <= limit { "of headroom" } else { "over the limit" };
                let (bar, gap) = (bar(size, limit), grouped(limit.abs_diff(size)));
                format!(" of {}\n[{bar:BAR$}] {gap} bytes {side}\n", grouped(limit))
            }
        }
    }
}

fn bar(part: usize, whole: usize) -> String {
    "#".repeat((part * BAR).div_ceil(whole.max(1)).min(BAR))
}
