//! `ucc catalog`

use std::path::PathBuf;

use serde_json::{Value as Json, json};

use super::console::{Console, Status};
use super::output;
use crate::base::context::Context;
use crate::base::source::{Span, text};
use crate::inspect;
use crate::kubernetes::catalog::{self, Found, Query};
use crate::kubernetes::kubeadm;
use crate::model::options::{Options, parse};
use crate::model::spec::{Kubernetes, Role};
use crate::model::target::{Provider, System, Version};

/// Look up machine images and their setup steps by operating system, role and Kubernetes version
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  ucc catalog resolve --os debian-13 --provider gce --json")]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
    /// Your own catalog of images and setups, searched before the built-in one
    #[arg(long, global = true, visible_alias = "machinesetup", value_name = "FILE")]
    catalog: Option<PathBuf>,
    /// The cloud provider whose images are shown
    #[arg(long, global = true, default_value = "aws")]
    #[arg(value_parser = parse::provider)]
    provider: &'static Provider,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Show every entry, or those that match the options
    List(Machine),
    /// Show the one entry that a build would use
    Resolve(Machine),
}

#[derive(Debug, clap::Args)]
struct Machine {
    /// The operating system: a built-in name, or one from your catalog
    #[arg(long)]
    os: Option<String>,
    /// The node's role: worker (or Node), init (or Master) or control-plane
    #[arg(long, value_name = "ROLE[,ROLE]", value_delimiter = ',')]
    #[arg(value_parser = parse::role)]
    role: Vec<Role>,
    /// The Kubernetes version
    #[arg(long, value_name = "VERSION", value_parser = parse::version)]
    kubernetes: Option<Version>,
}

pub(super) fn run(args: Args, console: &Console) -> Status {
    let options = Options { catalog: args.catalog.clone(), ..Options::default() };
    console.run(&options, |cx| {
        let own = catalog::own_catalog(None, &options, cx)?;
        let (Command::List(machine) | Command::Resolve(machine)) = &args.command;
        let query = query(machine, args.provider, cx)?;
        let shown = match args.command {
            Command::List(_) => {
                let supplied = [machine.os.is_some(), !machine.role.is_empty(), true];
                let mut all = catalog::list(own.as_ref(), args.provider);
                all.retain(|found| {
                    let differences = found.parameters.differences(&query);
                    !differences
                        .into_iter()
                        .zip(supplied)
                        .any(|(differs, is_supplied)| differs && is_supplied)
                });
                match args.json {
                    true => format!("{:#}\n", Json::from_iter(all.iter().map(|it| json(it, cx)))),
                    false => table(&all, cx),
                }
            }
            Command::Resolve(_) => {
                let found = catalog::resolve(own.as_ref(), &query, cx)?;
                let facts = stock_image(&found, args.provider);
                if args.json {
                    let mut object = json(&found, cx);
                    facts.into_iter().for_each(|(key, value)| object[key] = value.into());
                    format!("{object:#}\n")
                } else {
                    let facts = facts.iter().map(|(key, value)| format!("{key}: {value}\n"));
                    lines(&found, cx) + &facts.collect::<String>()
                }
            }
        };
        output::print(if args.json { shown } else { text::printable(&shown) }, cx)
    })
}

/// The query for `machine`, with a build's defaults for what the options leave out.
fn query(machine: &Machine, provider: &'static Provider, cx: &mut Context) -> Option<Query> {
    let roles = machine.role.iter().map(|role| Span::NONE.with(*role)).collect();
    let roles = kubeadm::roles(&Kubernetes { roles, ..Kubernetes::default() }, cx);
    let os = machine.os.as_ref().unwrap_or(&System::standard(None).name).as_str().into();
    Some(Query { os, roles, version: machine.kubernetes, provider }).filter(|_| !cx.has_errors())
}

fn source(found: &Found, cx: &Context) -> String {
    match cx.sources.position(found.parameters.span).filter(|_| !found.is_built_in) {
        Some((file, line, _)) => format!("{file}:{line}"),
        None => "built-in".into(),
    }
}

fn json(found: &Found, cx: &Context) -> Json {
    let parameters = found.parameters;
    json!({
        "os": *parameters.os,
        "roles": Json::from_iter(parameters.role_set().iter().map(Role::to_string)),
        "kubernetes": parameters.version().map(|version| version.to_string()),
        "image": found.image,
        "snippets": Json::from_iter(found.snippets.iter().map(|name| name.as_str())),
        "script": found.script.map(|script| cx.secrets.mask(script)),
        "source": source(found, cx),
    })
}

/// For a built-in image: the format that it reads, the metadata key that holds the user-data, and
/// the login user.
fn stock_image(found: &Found, provider: &'static Provider) -> Vec<(&'static str, String)> {
    let Some(os) = System::named(&found.parameters.os).filter(|_| found.is_built_in) else {
        return Vec::new();
    };
    let (format, key) = provider.agent(os);
    vec![("format", format.to_string()), ("key", key.into()), ("user", provider.login(os).into())]
}

const HEADINGS: [&str; 6] = ["os", "roles", "kubernetes", "source", "setup", "image"];

fn cells(found: &Found, cx: &Context) -> [String; 6] {
    let parameters = found.parameters;
    let roles: Vec<_> = parameters.role_set().iter().map(Role::to_string).collect();
    let snippets: Vec<_> = found.snippets.iter().map(|name| name.as_str()).collect();
    [
        parameters.os.to_string(),
        if roles.is_empty() { "any".into() } else { roles.join(",") },
        parameters.version().map_or("any".into(), |version| version.to_string()),
        source(found, cx),
        match found.script {
            Some(script) => format!("a script of {} lines", script.lines().count()),
            None => snippets.join(","),
        },
        found.image.unwrap_or("-").into(),
    ]
}

fn lines(found: &Found, cx: &Context) -> String {
    let cells = HEADINGS.iter().zip(cells(found, cx));
    cells.map(|(heading, cell)| format!("{heading}: {cell}\n")).collect()
}

fn table(all: &[Found], cx: &Context) -> String {
    let mut rows = vec![HEADINGS.map(str::to_uppercase).to_vec()];
    rows.extend(all.iter().map(|found| cells(found, cx).to_vec()));
    inspect::table("", rows)
}
