use crate::{context::Context, machine::Machine, target::Target};
/// User-data that fits.
#[derive(Clone, Debug)]
pub(crate) struct Packed {
    pub bytes: Vec<u8>,
    /// The full payload, where `bytes` is only the stub that fetches it.
    pub offloaded: Option<Vec<u8>>,
}
pub(crate) fn pack(
    _: &Machine,
    _: &Target,
    _offload_url: Option<&str>,
    _: &mut Context,
) -> Option<Packed> {
    None
}
