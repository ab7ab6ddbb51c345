//! The names that an expression may use.

use super::includes::{File, Relatives};
use super::schemas;
use crate::base::context::Context;
use crate::base::source::Span;
use crate::frontend::expand::{Surroundings, type_of};
use crate::frontend::schema;
use crate::model::instance::Fact;
use crate::model::spec::Spec;
use crate::plan;

pub(super) struct Name<'a> {
    pub text: String,
    /// In Markdown.
    pub about: String,
    /// Where it is declared. `None` for a name that ucc provides.
    pub declared: Option<(&'a File, Span)>,
}

/// The variables of `file`.
pub(super) fn declared_in(file: &File) -> impl Iterator<Item = Name<'_>> {
    schema::variables(&file.tree).0.into_iter().map(move |(name, variable)| {
        let secret = if variable.secret == Some(true) { "secret " } else { "" };
        let more = schemas::describe(&[&schema::of_variable(&variable)]);
        let about = format!("A {secret}variable of the type `{}`.\n\n{more}", type_of(&variable));
        Name { text: name.value, about: about.trim_end().into(), declared: Some((file, name.span)) }
    })
}

/// The variables of all `relatives`, and then what ucc provides.
pub(super) fn all<'a>(relatives: &'a Relatives) -> Vec<Name<'a>> {
    let provided = |text: String, about: &str| Name { text, about: about.into(), declared: None };
    let mut names = Vec::from_iter(relatives.files.values().flat_map(declared_in));
    names.push(provided("item".into(), "The current item, in an entry with `each`."));
    let of_instance = "Filled in on the node. It stands alone in `${{ }}`.";
    names.extend(Fact::ALL.map(|fact| provided(format!("instance.{fact}"), of_instance)));
    let spec = Spec::default();
    let surroundings = Surroundings::of(&spec, &plan::target(&spec, None, &mut Context::default()));
    let of_build = "Known when the spec is built: from its own keys, a flag or a project's target.";
    names.extend(surroundings.names().map(|name| provided(name, of_build)));
    names
}

/// Those of `names` that `word`, such as `proxy.url`, refers to.
pub(super) fn named<'a>(names: Vec<Name<'a>>, word: &str) -> impl Iterator<Item = Name<'a>> {
    let variable = word.split('.').next().unwrap_or_default();
    names.into_iter().filter(move |name| name.text == word || name.text == variable)
}
