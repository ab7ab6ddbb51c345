//! `ucc inspect`

mod extract;

use std::path::PathBuf;

use super::console::{Console, Status, counted, read_input, with_environment};
use super::output;
use crate::base::source::{FileId, Input, text};
use crate::frontend::detect::Kind;
use crate::inspect::{self, report};
use crate::load;
use crate::model::options::Options;
use crate::model::spec::Spec;
use crate::syntax::yaml;

/// The keys that both a spec and a cloud-config have.
const SHARED_KEYS: [&str; 6] = ["hostname", "mounts", "ntp", "packages", "timezone", "users"];

/// Decode any user-data, or compile a spec, and show what the machine will get
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  ucc inspect user-data\n  \
    aws ec2 describe-instance-attribute --instance-id i-0abc --attribute userData | ucc inspect -\n  \
    ucc inspect config.ign --extract files\n  \
    ucc inspect spec.yaml --values prod.yaml --os flatcar")]
#[command(mut_arg("offload", |arg| arg.hide(true)), mut_arg("offload_url", |arg| arg.hide(true)))]
pub(super) struct Args {
    /// The user-data in any encoding, a spec, or a Cluster API, kops or Butane file. `-` is standard input
    file: PathBuf,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Also write the machine's files into this folder, secrets included. No existing file is overwritten
    #[arg(long, value_name = "DIR")]
    extract: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(args: Args, console: &Console) -> Status {
    let options = with_environment(args.options);
    console.run(&options, |cx| {
        let input = read_input(&args.file, cx)?;
        let decoded = match Kind::of(&input.bytes) {
            Kind::Unknown if !is_spec(&input, console) => inspect::decode(&input, cx)?,
            _ => load::user_data(&input, None, &options, cx)?,
        };
        if let Some(folder) = &args.extract {
            let count = extract::extract(&decoded, folder, cx)?;
            console.say(&format!("wrote {} below {}", counted(count, "file"), folder.display()));
        }
        let write = if args.json { report::json } else { report::text };
        output::print(write(&input, &decoded, cx), cx)
    })
}

/// Whether `input` is a map of a spec's keys. For anything else, the decoder gives the better
/// error.
fn is_spec(input: &Input, console: &Console) -> bool {
    let text = text::decode(&input.bytes).unwrap_or_default();
    let documents = yaml::parse(&text, FileId::NONE).map(|it| it.documents).unwrap_or_default();
    let keys: Vec<_> = documents.iter().flat_map(|it| it.entries()).map(|it| &*it.key).collect();
    let is_shared = |key: &&String| SHARED_KEYS.contains(&key.as_str());
    if !keys.is_empty() && keys.iter().all(is_shared) {
        let name = &input.name;
        console.say(&format!(
            "{name} is read as a spec. As user-data it lacks `#cloud-config`, and would do nothing"
        ));
        return true;
    }
    keys.iter().any(|key| !is_shared(key) && Spec::KEYS.contains(&key.as_str()))
}
