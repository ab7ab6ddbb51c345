//! `ucc import`

use super::console::{Console, Status};

#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args, console: &Console) -> Status {
    console.usage("this command is not built yet")
}
