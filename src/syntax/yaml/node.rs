//! The YAML tree.

use crate::base::source::{Span, Spanned};

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub value: Value,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    /// The text as typed. Whoever reads it decides whether `0644` is a number.
    Scalar(String, Style),
    List(Vec<Node>),
    /// In the order written, with merge keys applied and each key once.
    Map(Vec<Entry>),
    /// Stands for a value whose error has been reported. Later passes stay silent about it.
    Invalid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    /// Unquoted: it may stand for null, a boolean or a number.
    Plain,
    /// Quoted, a block, or tagged `!!str`: always text.
    Text,
    /// Tagged `!!binary`: the text is base64.
    Binary,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub key: Spanned<String>,
    pub value: Node,
}

impl Node {
    pub fn null(span: Span) -> Self {
        Self::plain("", span)
    }

    pub fn invalid(span: Span) -> Self {
        Self { value: Value::Invalid, span }
    }

    /// A scalar that is text, whatever it looks like.
    pub fn text(text: impl Into<String>, span: Span) -> Self {
        Self { value: Value::Scalar(text.into(), Style::Text), span }
    }

    /// A scalar as if typed without quotes: for a boolean or a number.
    pub fn plain(text: impl ToString, span: Span) -> Self {
        Self { value: Value::Scalar(text.to_string(), Style::Plain), span }
    }

    pub fn list(items: impl IntoIterator<Item = Self>, span: Span) -> Self {
        Self { value: Value::List(items.into_iter().collect()), span }
    }

    /// A map whose keys take the spans of their values.
    pub fn map<K: Into<String>>(entries: impl IntoIterator<Item = (K, Self)>, span: Span) -> Self {
        let entry = |(key, value): (K, Self)| Entry { key: value.span.with(key.into()), value };
        Self { value: Value::Map(entries.into_iter().map(entry).collect()), span }
    }

    pub fn empty_map(span: Span) -> Self {
        Self { value: Value::Map(Vec::new()), span }
    }

    /// Whether it is null, or a list or a map with nothing in it.
    pub fn is_empty(&self) -> bool {
        match &self.value {
            Value::List(items) => items.is_empty(),
            Value::Map(entries) => entries.is_empty(),
            _ => self.is_null(),
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(&self.value, Value::Scalar(text, Style::Plain)
            if matches!(text.as_str(), "" | "~" | "null" | "Null" | "NULL"))
    }

    pub fn is_invalid(&self) -> bool {
        matches!(self.value, Value::Invalid)
    }

    /// The text of a scalar that is not null.
    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar(text, _) if !self.is_null() => Some(text),
            _ => None,
        }
    }

    /// Like [`Self::as_str`], with the span.
    pub fn spanned(&self) -> Option<Spanned<String>> {
        Some(self.span.with(self.as_str()?.to_owned()))
    }

    pub fn as_list(&self) -> Option<&[Self]> {
        match &self.value {
            Value::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_map(&self) -> Option<&[Entry]> {
        match &self.value {
            Value::Map(entries) => Some(entries),
            _ => None,
        }
    }

    /// The items of a list. Null has none, and any other value is its own only item.
    pub fn items(&self) -> &[Self] {
        match &self.value {
            Value::List(items) => items,
            _ if self.is_null() => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// The entries of a map. Anything else has none.
    pub fn entries(&self) -> &[Entry] {
        self.as_map().unwrap_or_default()
    }

    /// The items of a list, or the values of a map.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.entries().iter().map(|entry| &entry.value).chain(self.as_list().unwrap_or_default())
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| entry.key.value == key)
    }

    /// The value of `key`, unless it is missing or null.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entry(key).map(|entry| &entry.value).filter(|value| !value.is_null())
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let Value::Map(entries) = &mut self.value else { return None };
        entries.iter_mut().find(|entry| entry.key.value == key).map(|entry| &mut entry.value)
    }

    /// Takes `key` out of a map, and returns its value unless that is null.
    pub fn remove(&mut self, key: &str) -> Option<Self> {
        let Value::Map(entries) = &mut self.value else { return None };
        let index = entries.iter().position(|entry| entry.key.value == key)?;
        Some(entries.remove(index).value).filter(|value| !value.is_null())
    }

    /// Sets `key`, in its old place if it has one. A node that is not a map becomes one.
    pub fn set(&mut self, key: &str, value: Self) {
        if let Some(old) = self.get_mut(key) {
            *old = value;
        } else if let Value::Map(entries) = &mut self.value {
            entries.push(Entry { key: value.span.with(key.to_owned()), value });
        } else {
            *self = Self::map([(key, value)], self.span);
        }
    }

    /// What the node is, for a message: "a list".
    pub fn kind(&self) -> &'static str {
        match self.value {
            _ if self.is_null() => "nothing",
            Value::Scalar(..) | Value::Invalid => "text",
            Value::List(_) => "a list",
            Value::Map(_) => "a map",
        }
    }

    /// The path, such as `files[1].path`, of the innermost value or key that holds `span`.
    pub fn field_at(&self, span: Span) -> String {
        let holds = |outer: Span| {
            outer.range().start <= span.range().start && span.range().end <= outer.range().end
        };
        let (mut path, mut node) = (String::new(), self);
        loop {
            let in_entry = |entry: &&Entry| holds(entry.key.span.to(entry.value.span));
            if let Some(entry) = node.entries().iter().find(in_entry) {
                path += if path.is_empty() { "" } else { "." };
                path += &entry.key;
                if holds(entry.key.span) && !holds(entry.value.span) {
                    return path;
                }
                node = &entry.value;
            } else if let Some(items) = node.as_list()
                && let Some(index) = items.iter().position(|item| holds(item.span))
            {
                path += &format!("[{index}]");
                node = &items[index];
            } else {
                return path;
            }
            if node.span.range() == span.range() {
                return path;
            }
        }
    }
}
