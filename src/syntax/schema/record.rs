//! Declares maps with fixed keys, and words from a fixed set.

use serde_json::{Map, Value as Json, json};

use super::{FromYaml, Text, forms, not_a_map};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::syntax::yaml::{self, Node};

/// Keys that people write by habit: whose each is, and the one that takes its place.
const FOREIGN_KEYS: [(&str, &str, &str); 6] = [
    ("runcmd", "cloud-config", "preKubeadmCommands"),
    ("bootcmd", "cloud-config", "bootCommands"),
    ("write_files", "cloud-config", "files"),
    ("fs_setup", "cloud-config", "diskSetup"),
    ("yum_repos", "cloud-config", "packageRepositories"),
    ("mode", "Ignition", "permissions"),
];

/// Declares a struct that is read from a map. A field is `"key" name: Type`, and its doc comment
/// is its description in the schema. An unknown key is an error with a suggestion.
macro_rules! record {
    ($(
        $(#[doc = $about:literal])*
        struct $name:ident {
            $($(#[doc = $doc:literal])* $key:literal $field:ident: $type:ty,)*
        }
    )*) => {$(
        $(#[doc = $about])*
        #[derive(Clone, Debug, Default)]
        #[allow(dead_code, reason = "not every record's span is used")]
        pub(crate) struct $name {
            $($(#[doc = $doc])* pub $field: $type,)*
            pub span: $crate::base::source::Span,
            /// An error inside was reported, so a field may be absent although it was given.
            pub damaged: bool,
        }

        impl $name {
            pub const KEYS: &[&str] = &[$($key),*];
        }

        impl $crate::syntax::schema::FromYaml for $name {
            fn read(node: &$crate::syntax::yaml::Node, cx: &mut $crate::base::context::Context) -> Option<Self> {
                let mut fields = $crate::syntax::schema::Fields::open(node, Self::KEYS, cx)?;
                $(let $field = fields.read::<$type>($key, cx);)*
                Some(Self { $($field: $field?,)* span: node.span, damaged: fields.damaged(cx) })
            }

            fn schema() -> serde_json::Value {
                $crate::syntax::schema::Fields::schema([$(
                    $crate::syntax::schema::Fields::property::<$type>($key, concat!($($doc),*))
                ),*])
            }
        }
    )*};
}
pub(crate) use record;

/// Declares an enum that is read from a word, in any letter case. The first variant is the default.
macro_rules! choice {
    ($(
        $(#[doc = $about:literal])*
        enum $name:ident {
            $(#[doc = $first_doc:literal])* $first:ident = $first_word:literal $(| $first_alias:literal)*,
            $($(#[doc = $doc:literal])* $variant:ident = $word:literal $(| $alias:literal)*,)*
        }
    )*) => {$(
        $(#[doc = $about])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) enum $name {
            #[default]
            $(#[doc = $first_doc])* $first,
            $($(#[doc = $doc])* $variant,)*
        }

        impl $name {
            pub const NAMES: &[&str] = &[$first_word $(, $word)*];

            pub fn named(word: &str) -> Option<Self> {
                match word.trim().to_ascii_lowercase().as_str() {
                    $first_word $(| $first_alias)* => Some(Self::$first),
                    $($word $(| $alias)* => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.pad(Self::NAMES[*self as usize])
            }
        }

        impl $crate::syntax::schema::FromYaml for $name {
            fn read(node: &$crate::syntax::yaml::Node, cx: &mut $crate::base::context::Context) -> Option<Self> {
                $crate::syntax::schema::Fields::word(node, Self::NAMES, Self::named, cx)
            }

            fn schema() -> serde_json::Value {
                let accepted = [$first_word, $($first_alias,)* $($word, $($alias,)*)*];
                $crate::syntax::schema::forms::word(Self::NAMES, &accepted)
            }
        }
    )*};
}
pub(crate) use choice;

/// The map from which a record is being read. The macros' logic is here, as ordinary functions.
pub(crate) struct Fields<'a> {
    node: &'a Node,
    errors_before: usize,
    has_unknown_key: bool,
    has_failed_field: bool,
}

impl<'a> Fields<'a> {
    pub fn open(node: &'a Node, keys: &[&str], cx: &mut Context) -> Option<Self> {
        if node.as_map().is_none() && !node.is_null() {
            // A bare value in place of a declaration is most likely meant as its default.
            let example = if keys.contains(&"default") { "default" } else { keys[0] };
            let help = format!("write keys and values, such as `{example}: ...`");
            return not_a_map(node, &help, cx);
        }
        let errors_before = cx.errors();
        for key in node.entries().iter().map(|entry| &entry.key) {
            // Past the limit on diagnostics, one error is enough: suggestions are costly to find.
            if cx.has_dropped_diagnostics() && cx.errors() > errors_before {
                break;
            }
            // A key such as `x-defaults` is a place to keep anchors, as in Compose files.
            if !keys.contains(&key.as_str()) && !key.starts_with("x-") {
                cx.report(yaml::lookalike(key, key.span).unwrap_or_else(|| unknown_key(key, keys)));
            }
        }
        let has_unknown_key = cx.errors() > errors_before;
        Some(Self { node, errors_before, has_unknown_key, has_failed_field: false })
    }

    pub fn read<T: FromYaml>(&mut self, key: &str, cx: &mut Context) -> Option<T> {
        if let Some(node) = self.node.get(key) {
            let value = T::read(node, cx);
            self.has_failed_field |= value.is_none();
            return value.or_else(T::absent);
        }
        let absent = T::absent();
        // An unknown key is most likely this one, misspelt.
        if absent.is_none() && !self.has_unknown_key {
            let message = format!("`{key}` is missing");
            let error = Diagnostic::error(Code::MISSING_KEY, self.node.span, message);
            cx.report(error.help(format!("add `{key}: ...` with a value")));
        }
        absent
    }

    pub fn damaged(&self, cx: &Context) -> bool {
        self.has_failed_field || cx.errors() > self.errors_before
    }

    /// Reads a word that `named` knows, and suggests one of `names` for any other.
    pub fn word<T>(
        node: &Node,
        names: &[&str],
        named: impl Fn(&str) -> Option<T>,
        cx: &mut Context,
    ) -> Option<T> {
        let word = String::read(node, cx)?;
        named(&word).or_else(|| {
            cx.fail(yaml::lookalike(&word, node.span).unwrap_or_else(|| {
                Diagnostic::error(Code::INVALID_VALUE, node.span, format!("unknown value `{word}`"))
                    .suggest(&word, names.iter().copied())
            }))
        })
    }

    /// A key, its schema, and whether it is required.
    pub fn property<T: FromYaml>(key: &'static str, doc: &str) -> (&'static str, Json, bool) {
        let is_required = T::absent().is_none();
        let mut schema = if is_required { T::schema() } else { forms::or_nothing(T::schema()) };
        schema["description"] = doc.trim().into();
        (key, schema, is_required)
    }

    pub fn schema<const N: usize>(properties: [(&str, Json, bool); N]) -> Json {
        let required: Vec<_> =
            properties.iter().filter(|(.., is)| *is).map(|(key, ..)| *key).collect();
        let properties: Map<_, _> =
            properties.into_iter().map(|(key, schema, _)| (key.to_owned(), schema)).collect();
        let mut schema = forms::map(json!({
            "properties": properties,
            "patternProperties": {"^x-": {}},
            "additionalProperties": false,
        }));
        if !required.is_empty() {
            schema["required"] = json!(required);
        }
        schema
    }
}

fn unknown_key(key: &Text, known: &[&str]) -> Diagnostic {
    let error = Diagnostic::error(Code::UNKNOWN_KEY, key.span, format!("unknown key `{key}`"));
    match FOREIGN_KEYS.iter().find(|(theirs, _, own)| *theirs == **key && known.contains(own)) {
        Some((_, format, own)) => {
            error.help(format!("that is {format}'s: write `{own}`")).replace(key, own)
        }
        None => error.suggest(key, known.iter().copied()),
    }
}

/// Adds the keys that any map may have when it is an entry of a list.
fn allow_entry_keys(schema: &mut Json) {
    for alternative in schema.get_mut("anyOf").and_then(Json::as_array_mut).into_iter().flatten() {
        allow_entry_keys(alternative);
    }
    if let Some(Json::Object(properties)) = schema.get_mut("properties") {
        let when = "An expression. The entry counts only if it is true.";
        properties.insert(
            "when".into(),
            json!({"type": ["string", "boolean", "number", "null"], "description": when}),
        );
        let each =
            "A list, a map, or an expression for one. The entry is repeated for each `item`.";
        properties.insert(
            "each".into(),
            json!({"type": ["string", "array", "object", "null"], "description": each}),
        );
        if properties.contains_key("path") || properties.contains_key("name") {
            let text = "Replaces an earlier entry with the same path or name.";
            let (key, schema, _) = Fields::property::<Option<bool>>("override", text);
            properties.insert(key.into(), schema);
        }
    }
}

/// A list of `item`, or one value in its place.
pub(crate) fn list_schema(mut item: Json) -> Json {
    allow_entry_keys(&mut item);
    let kinds = ["array", "string", "number", "boolean", "object", "null"];
    json!({"type": kinds, "items": forms::or_nothing(item)})
}
