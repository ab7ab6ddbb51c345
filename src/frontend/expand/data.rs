//! The value of an expression, as YAML.

use minijinja::Value as Datum;
use minijinja::value::ValueKind;

use crate::base::limits;
use crate::base::source::Span;
use crate::syntax::yaml::Node;

/// The most items that one expression may put into a list or a map.
pub(super) const MAX_ITEMS: usize = 10_000;

/// An expression can make a value far larger than its input, so [`texts`] stops at this many.
const MAX_TEXTS: usize = 100 * MAX_ITEMS;

/// `value` as YAML at `span`, unless it is undefined, too deep or too large.
pub(super) fn node_of(value: &Datum, span: Span) -> Option<Node> {
    fn convert(value: &Datum, span: Span, depth: usize, left: &mut usize) -> Option<Node> {
        *left = left.checked_sub(1 + value.as_str().map_or(0, |text| text.len() / 1000))?;
        let mut inner = |value: &Datum| convert(value, span, depth + 1, left);
        Some(match value.kind() {
            ValueKind::None => Node::null(span),
            ValueKind::Bool => Node::plain(value.is_true(), span),
            ValueKind::Number => Node::plain(value, span),
            ValueKind::String => Node::text(value.as_str()?, span),
            _ if depth >= limits::NESTING || value.is_undefined() => return None,
            ValueKind::Map => {
                let entry =
                    |key: Datum| Some((key.to_string(), inner(&value.get_item(&key).ok()?)?));
                Node::map(value.try_iter().ok()?.map(entry).collect::<Option<Vec<_>>>()?, span)
            }
            _ => Node::list(
                value.try_iter().ok()?.map(|it| inner(&it)).collect::<Option<Vec<_>>>()?,
                span,
            ),
        })
    }
    convert(value, span, 0, &mut { MAX_ITEMS })
}

/// The strings and numbers in `value`, without the keys of its maps.
pub(super) fn texts(value: &Datum) -> Vec<String> {
    let (mut texts, mut pending) = (Vec::new(), vec![value.clone()]);
    while let Some(value) = pending.pop() {
        let items = || value.try_iter().into_iter().flatten().take(MAX_ITEMS);
        match value.kind() {
            ValueKind::String | ValueKind::Number => texts.push(value.to_string()),
            ValueKind::Map => pending.extend(items().filter_map(|key| value.get_item(&key).ok())),
            ValueKind::Seq | ValueKind::Iterable => pending.extend(items()),
            _ => {}
        }
        if texts.len() + pending.len() > MAX_TEXTS {
            break;
        }
    }
    texts
}
