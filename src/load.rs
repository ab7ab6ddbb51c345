//! Turns any kind of input into user-data, compiling or transpiling it if necessary.

use std::path::Path;

use crate::base::context::Context;
use crate::base::source::Input;
use crate::consumer::{self, Decoded};
use crate::emit::pack;
use crate::frontend::detect::Kind;
use crate::model::options::Options;
use crate::syntax::yaml::typed;
use crate::{compile, frontend, inspect};

/// The decoded user-data of `input`. A spec is compiled even if it does not fit its limit.
/// `files_dir` holds a Butane config's local files.
pub(crate) fn user_data(
    input: &Input,
    files_dir: Option<&Path>,
    options: &Options,
    cx: &mut Context,
) -> Option<Decoded> {
    inspect::decode(&as_user_data(input, files_dir, options, cx)?, cx)
}

/// The same, as the bytes that a node would get.
pub(crate) fn as_user_data(
    input: &Input,
    files_dir: Option<&Path>,
    options: &Options,
    cx: &mut Context,
) -> Option<Input> {
    let bytes = match Kind::of(&input.bytes) {
        Kind::UserData | Kind::UnmarkedCloudConfig => return Some(input.clone()),
        kind @ (Kind::Butane | Kind::ContainerLinux) => {
            let config = transpiled(input, kind, files_dir, cx)?.ignition?;
            typed::to_json(&config).to_string().into()
        }
        Kind::Spec | Kind::Unknown | Kind::Project | Kind::ClusterApi | Kind::Kops => {
            let plan = compile::plan(input, options, cx)?;
            pack::unchecked(&plan.machine, &plan.target, None).bytes
        }
    };
    Some(Input { bytes, name: input.name.clone(), path: input.path.clone() })
}

/// A Butane or Container Linux config as Ignition would get it, with spans in the input itself.
pub(crate) fn transpiled(
    input: &Input,
    kind: Kind,
    files_dir: Option<&Path>,
    cx: &mut Context,
) -> Option<Decoded> {
    let file = cx.add_text(&input.name, input.path.as_deref(), &input.bytes)?;
    let config = frontend::to_ignition(file, kind, files_dir, cx)?;
    consumer::decode_ignition(config, &input.name, cx)
}
