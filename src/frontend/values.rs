//! The values that the caller gives, for a spec's variables or a clusterctl template's.

use std::path::PathBuf;

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::model::options::Options;
use crate::syntax::schema::{FromYaml, Named, Text};
use crate::syntax::yaml::{self, Node};

const ENVIRONMENT_PREFIX: &str = "UCC_VAR_";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    ValuesFile,
    /// A target's own values in `ucc.yaml`, or a Terraform query's.
    Inline,
    /// Any variable of the environment, under its own name.
    Environment,
    /// `UCC_VAR_name`
    OwnEnvironment,
    Set,
    SetFile,
}

pub(crate) struct SuppliedValue {
    pub name: Text,
    /// It is invalid for a variable of the environment that is not UTF-8.
    pub node: Node,
    pub origin: Origin,
}

/// Every value, from the lowest precedence to the highest: the last one of a name wins.
pub(crate) fn all(options: &Options, cx: &mut Context) -> Option<Vec<SuppliedValue>> {
    let errors = cx.errors();
    let read = |path: &PathBuf| {
        let file = cx.read_values(path, Span::NONE)?;
        let source = &cx.sources[file];
        if source.text.trim().is_empty() {
            let message = format!("the values file `{}` is empty", source.name);
            let warning = Diagnostic::warning(Code::EMPTY_VALUES, Span::NONE, message);
            cx.report(
                warning.help("write it again, or put `{}` in it if it is meant to set nothing"),
            );
        }
        yaml::document(cx, file)
    };
    let files: Vec<Node> = options.values.iter().filter_map(read).collect();
    let maps = files.iter().map(|map| (map, Origin::ValuesFile));
    let maps = maps.chain(options.inline_values.iter().map(|map| (map, Origin::Inline)));
    let mut all = Vec::new();
    for (map, origin) in maps.filter(|(map, _)| !map.is_null()) {
        for (name, node) in Named::<Node>::read(map, cx).unwrap_or_default().0 {
            if let Some(error) = yaml::lookalike(&name, name.span) {
                cx.report(error);
            }
            all.push(SuppliedValue { name, node, origin });
        }
    }

    let text = |name: &str, text: &str, origin| SuppliedValue {
        name: name.into(),
        node: Node::text(text, Span::NONE),
        origin,
    };
    let variable = |name: &str, value: &Option<String>, origin| match value {
        Some(value) => text(name, value, origin),
        None => SuppliedValue { name: name.into(), node: Node::invalid(Span::NONE), origin },
    };
    let environment = options.environment.iter();
    all.extend(environment.clone().map(|(name, value)| variable(name, value, Origin::Environment)));
    all.extend(environment.filter_map(|(name, value)| {
        Some(variable(name.strip_prefix(ENVIRONMENT_PREFIX)?, value, Origin::OwnEnvironment))
    }));
    all.extend(options.set.iter().map(|(name, value)| text(name, value, Origin::Set)));
    for (name, path) in &options.set_file {
        let file = cx.read_values(path, Span::NONE);
        all.extend(file.map(|file| text(name, &cx.sources[file].text, Origin::SetFile)));
    }
    (cx.errors() == errors).then_some(all)
}

/// The error for the use of `name`, whose value in the environment is not UTF-8.
pub(crate) fn not_utf8(name: &str) -> Diagnostic {
    let message = format!("the value of `{name}` in the environment is not UTF-8");
    Diagnostic::error(Code::BAD_TEXT_ENCODING, Span::NONE, message)
        .help("set it in UTF-8, or give binary content in base64")
}
