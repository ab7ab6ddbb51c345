//! The flags that fill [`Options`]. A command takes them with `#[command(flatten)]`.

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{ArgMatches, Command};

use crate::base::diagnostic::Code;
use crate::model::options::{Options, parse};
use crate::model::spec::Role;
use crate::model::target::{Compression, Format, Provider, Version};

/// How each option is spelt, parsed and described in `--help`.
#[derive(Debug, clap::Args)]
#[command(about = None, long_about = None)]
struct Flags {
    /// The format of the user-data
    #[arg(long, help_heading = "Target", ignore_case = true, value_parser = one_of(Format::NAMES, Format::named))]
    format: Option<Format>,
    /// The operating system, such as ubuntu-24.04, debian-13, rocky-9 or flatcar
    #[arg(long, help_heading = "Target")]
    os: Option<String>,
    /// The cloud provider, such as aws, gce, azure or openstack. It sets the size limit and which encodings are allowed
    #[arg(long, help_heading = "Target", value_parser = parse::provider)]
    provider: Option<&'static Provider>,
    /// The size limit, counted before any base64 encoding. It overrides the provider's
    #[arg(long, help_heading = "Target", value_name = "BYTES")]
    limit: Option<u32>,
    /// Whether to compress the user-data
    #[arg(long, help_heading = "Target", ignore_case = true, value_parser = one_of(Compression::NAMES, Compression::named))]
    compression: Option<Compression>,
    /// Remove comments and blank lines where that cannot change the meaning
    #[arg(long, help_heading = "Target")]
    minify: bool,
    /// Your own catalog of images and setups, searched before the built-in one
    #[arg(long, visible_alias = "machinesetup", help_heading = "Target", value_name = "FILE")]
    catalog: Option<PathBuf>,
    /// Write the full user-data to this file, and output a small stub that downloads it
    #[arg(long, help_heading = "Target", value_name = "FILE", requires = "offload_url")]
    offload: Option<PathBuf>,
    /// The URL from which the machine downloads the offloaded user-data
    #[arg(long, help_heading = "Target", value_name = "URL", value_parser = parse::url)]
    offload_url: Option<String>,

    /// Set a variable of the spec
    #[arg(long, help_heading = "Values", value_name = "NAME=VALUE", value_parser = parse::pair::<String>)]
    set: Vec<(String, String)>,
    /// Set a variable to the content of a file
    #[arg(long, help_heading = "Values", value_name = "NAME=FILE", value_parser = parse::pair::<PathBuf>)]
    set_file: Vec<(String, PathBuf)>,
    /// Set variables from a YAML or JSON file. A later file overrides an earlier one
    #[arg(long, help_heading = "Values", value_name = "FILE")]
    values: Vec<PathBuf>,
    /// Let the spec read files only inside this folder
    #[arg(long, help_heading = "Values", value_name = "DIR")]
    root: Option<PathBuf>,

    /// The Kubernetes version
    #[arg(long, help_heading = "Node", value_name = "VERSION", value_parser = parse::version)]
    kubernetes: Option<Version>,
    /// The node's role: worker, init (the first control plane) or control-plane
    #[arg(long, help_heading = "Node", value_name = "ROLE[,ROLE]", value_delimiter = ',', value_parser = parse::role)]
    role: Vec<Role>,
    /// The address of the cluster's API server
    #[arg(long, help_heading = "Node", value_name = "HOST:PORT")]
    endpoint: Option<String>,
    /// The folder with the cluster's secrets, as `ucc secrets` creates it
    #[arg(long, help_heading = "Node", value_name = "DIR")]
    secrets: Option<PathBuf>,

    /// The object to compile, if the file has several
    #[arg(long, help_heading = "Cluster API and kops files", value_name = "KIND/NAME")]
    select: Option<String>,
    /// Read one key of a Kubernetes Secret from this file
    #[arg(long, help_heading = "Cluster API and kops files", value_name = "NAME/KEY=FILE", value_parser = parse::pair::<PathBuf>)]
    secret: Vec<(String, PathBuf)>,

    /// Treat warnings as errors
    #[arg(long, help_heading = "Diagnostics")]
    deny_warnings: bool,
    /// Do not report the warning or the failed check with this code
    #[arg(long, help_heading = "Diagnostics", value_name = "CODE", value_delimiter = ',', value_parser = parse::code)]
    allow: Vec<Code>,
    /// Show secrets instead of masking them
    #[arg(long, help_heading = "Diagnostics")]
    show_secrets: bool,
}

impl From<Flags> for Options {
    fn from(flags: Flags) -> Self {
        Self {
            format: flags.format,
            os: flags.os,
            provider: flags.provider,
            limit: flags.limit,
            compression: flags.compression,
            minify: flags.minify,
            catalog: flags.catalog,
            offload: flags.offload,
            offload_url: flags.offload_url,
            set: flags.set,
            set_file: flags.set_file,
            values: flags.values,
            root: flags.root,
            kubernetes: flags.kubernetes,
            role: flags.role,
            endpoint: flags.endpoint,
            secrets: flags.secrets,
            select: flags.select,
            secret: flags.secret,
            deny_warnings: flags.deny_warnings,
            allow: flags.allow,
            show_secrets: flags.show_secrets,
            ..Self::default()
        }
    }
}

impl clap::Args for Options {
    fn augment_args(command: Command) -> Command {
        Flags::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Flags::augment_args_for_update(command)
    }
}

impl clap::FromArgMatches for Options {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Flags::from_arg_matches(matches).map(Self::from)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|options| *self = options)
    }
}

/// A parser for the few words of a `choice!`, which help and completion list.
pub(super) fn one_of<T: Clone + Default + Send + Sync + 'static>(
    names: &'static [&'static str],
    named: fn(&str) -> Option<T>,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(names.iter().map(PossibleValue::new))
        .map(move |name| named(&name).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use clap::{Args, FromArgMatches};

    use super::*;
    use crate::project::Settings;

    fn command() -> Command {
        Options::augment_args(Command::new("ucc").no_binary_name(true).args_override_self(true))
    }

    #[test]
    fn every_flag_has_a_key_in_a_project_file() {
        let command = command();
        let flags = command.get_arguments().filter_map(clap::Arg::get_long);
        // A file must not be able to put secrets into logs.
        let keys = flags
            .filter(|flag| *flag != "show-secrets")
            .map(|flag| Settings::key(flag).ok_or(flag));
        assert_eq!(keys.collect::<Result<Vec<_>, _>>().unwrap().len(), Settings::keys().count());
    }

    #[test]
    fn the_library_reads_every_flag_as_the_command_line_does() {
        let values = "|ignition|IGNITION|gzip|Gzip|aws|AWS|4096|-1|1.34.3|a=b=c|=|init,worker|init,\
            |over-limit,stand-in|https://a.example/b|true";
        let mut command = command();
        let flags = command.get_arguments().flat_map(clap::Arg::get_long_and_visible_aliases);
        let names: Vec<_> = flags.flatten().map(str::to_owned).collect();
        for name in &names {
            let mut accepted = 0;
            for value in values.split('|').map(Some).chain([None]) {
                // Twice, since some options add up and others replace.
                let given = [("offload-url", Some("http://a/")), (name, value), (name, value)];
                let arguments = given.map(|(name, value)| match value {
                    Some(value) => format!("--{name}={value}"),
                    None => format!("--{name}"),
                });
                let matches = command.try_get_matches_from_mut(arguments);
                let by_flags = matches.and_then(|it| Options::from_arg_matches(&it)).ok();
                let by_name = Options::from_names(given).ok();
                assert_eq!(format!("{by_name:?}"), format!("{by_flags:?}"), "{name} {value:?}");
                accepted += usize::from(by_name.is_some());
            }
            assert!(accepted > 0, "no value suits {name}");
        }
    }
}
