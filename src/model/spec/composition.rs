//! Variables and includes: the keys that `expand` consumes.

use serde_json::{Value as Json, json};

use crate::base::context::Context;
use crate::syntax::schema::{FromYaml, Named, Text, choice, record};
use crate::syntax::yaml::Node;

choice! {
    /// What a variable holds.
    enum VariableType {
        String = "string" | "str",
        Int = "int" | "integer",
        /// A whole or decimal number. It is written out as it was typed.
        Number = "number",
        Bool = "bool" | "boolean",
        List = "list" | "array",
        Map = "map" | "object",
    }
}

record! {
    /// The declaration of a variable.
    struct Variable {
        /// What it holds. Without it, a default that is a list, a map, a boolean or a whole number decides, and anything else is a string.
        "type" kind: Option<VariableType>,
        /// Its value when none is given. Without a default, a value is required.
        "default" default: Option<Node>,
        /// What it is for. Shown when its value is missing.
        "description" description: Option<String>,
        /// `true` masks its value wherever ucc shows anything.
        "secret" secret: Option<bool>,
        /// The only values that it may have.
        "choices" choices: Vec<String>,
    }

    /// Another spec or a snippet: exactly one of the two.
    struct IncludeKeys {
        /// A spec, relative to this one.
        "file" file: Option<Text>,
        /// The name of a built-in snippet.
        "snippet" snippet: Option<Text>,
        /// Values for the variables that it declares.
        "with" with: Named<Node>,
    }
}

/// The path of a spec, or a map of [`IncludeKeys`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Include(pub IncludeKeys);

impl FromYaml for Include {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        match node.spanned() {
            None => IncludeKeys::read(node, cx).map(Self),
            file => Some(Self(IncludeKeys { file, span: node.span, ..IncludeKeys::default() })),
        }
    }

    fn schema() -> Json {
        json!({"anyOf": [{"type": "string"}, IncludeKeys::schema()]})
    }
}
