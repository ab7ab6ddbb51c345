//! Works through the targets of a project, in parallel.

use std::path::Path;

use super::console::{Console, Status};
use crate::options::Options;

/// `ucc build --all`. `options` are laid over those of each target.
pub(super) fn build_all(
    _project: Option<&Path>,
    _out_dir: &Path,
    _base64: bool,
    _options: &Options,
    console: &Console,
) -> Status {
    console.usage("this command is not built yet")
}
