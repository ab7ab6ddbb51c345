use crate::{
    context::Context, options::Options, shape::Text, spec::Spec, target::Target, yaml::Node,
};
pub(crate) struct Layers(Node);
impl Layers {
    pub fn of(node: Node) -> Self {
        Self(node)
    }
    pub fn merge(&self, _: &mut Context) -> Node {
        self.0.clone()
    }
    pub fn expand_snippets(&mut self, _: &[Text], _: &Spec, _: &Target, _: &mut Context) -> bool {
        false
    }
}
pub(crate) fn expand(root: Node, _: &Options, _: &mut Context) -> Option<Layers> {
    Some(Layers(root))
}
