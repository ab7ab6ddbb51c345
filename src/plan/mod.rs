use crate::{
    context::Context, machine::Machine, options::Options, shape::Text, spec::Spec, target::Target,
};
pub(crate) fn target(_: &Spec, _: &mut Context) -> Option<Target> {
    None
}
pub(crate) fn machine(
    _: &Spec,
    _: &Target,
    _: Option<&Text>,
    _: &Options,
    _: &mut Context,
) -> Machine {
    Machine::default()
}
