//! Reads the items of a config's lists. One that does not fit a machine is set aside whole.

use super::Leftovers;
use super::document::string;
use crate::base::source::Spanned;
use crate::syntax::schema::Text;
use crate::syntax::yaml::{Entry, Node, typed};

/// Why an item has no place in a machine, at the key or value that is the cause.
pub(crate) type Unsupported = Spanned<String>;

/// Hands each item of the list in `entry` to `take`, and gives an entry of those it refuses.
pub(crate) fn take_items(
    entry: &Entry,
    leftovers: &mut Leftovers,
    mut take: impl FnMut(&Node) -> Result<(), Unsupported>,
) -> Option<Entry> {
    let Some(items) = entry.value.as_list() else {
        let reason = entry.value.span.with(format!("`{}` is not a list", entry.key));
        leftovers.reasons.extend(Some(reason).filter(|_| !entry.value.is_null()));
        return Some(entry.clone()).filter(|_| !entry.value.is_null());
    };
    let is_refused =
        |item: &&Node| take(item).map_err(|reason| leftovers.reasons.push(reason)).is_err();
    let refused: Vec<Node> = items.iter().filter(is_refused).cloned().collect();
    let value = Some(Node::list(refused, entry.value.span)).filter(|it| !it.items().is_empty())?;
    Some(Entry { key: entry.key.clone(), value })
}

/// Whether `node` is null, an empty list, or a map whose values are all blank.
pub(crate) fn is_blank(node: &Node) -> bool {
    match node.as_map() {
        Some(entries) => entries.iter().all(|entry| is_blank(&entry.value)),
        None => node.items().is_empty(),
    }
}

/// Requires a map in which every key outside `known` is blank.
pub(crate) fn only(item: &Node, known: &[&str]) -> Result<(), Unsupported> {
    let entries = item.as_map().ok_or(item.span.with(format!("this is {}", item.kind())))?;
    match entries.iter().find(|it| !known.contains(&it.key.as_str()) && !is_blank(&it.value)) {
        Some(Entry { key, .. }) => Err(key.span.with(format!("ucc has nothing like `{key}`"))),
        None => Ok(()),
    }
}

/// What `read` makes of the value of `key`, if there is one.
pub(crate) fn field<T>(
    item: &Node,
    key: &str,
    expected: &str,
    read: impl FnOnce(&Node) -> Option<T>,
) -> Result<Option<Spanned<T>>, Unsupported> {
    let Some(node) = item.get(key) else { return Ok(None) };
    let value = read(node).ok_or_else(|| node.span.with(format!("`{key}` is not {expected}")))?;
    Ok(Some(node.span.with(value)))
}

/// The text of `key`, unless it is missing or empty.
pub(crate) fn text(item: &Node, key: &str) -> Result<Option<Text>, Unsupported> {
    let text = field(item, key, "text", |node| string(node).map(str::to_owned))?;
    Ok(text.filter(|text| !text.is_empty()))
}

pub(crate) fn plain_text(item: &Node, key: &str) -> Result<Option<String>, Unsupported> {
    Ok(text(item, key)?.map(|text| text.value))
}

pub(crate) fn required(item: &Node, key: &str) -> Result<Text, Unsupported> {
    text(item, key)?.ok_or_else(|| item.span.with(format!("`{key}` is missing")))
}

/// The texts of `key`, which may hold one or a list.
pub(crate) fn texts(item: &Node, key: &str) -> Result<Vec<Text>, Unsupported> {
    let each = |node: &Node| string(node).and(node.spanned());
    let list = field(item, key, "a list of text", |node| node.items().iter().map(each).collect())?;
    Ok(list.map(|list| list.value).unwrap_or_default())
}

pub(crate) fn flag(item: &Node, key: &str) -> Result<Option<bool>, Unsupported> {
    let flag = field(item, key, "true or false", |node| typed::to_json(node).as_bool())?;
    Ok(flag.map(|flag| flag.value))
}

pub(crate) fn number(item: &Node, key: &str) -> Result<Option<Spanned<u32>>, Unsupported> {
    field(item, key, "a number", |node| typed::to_json(node).as_u64()?.try_into().ok())
}
