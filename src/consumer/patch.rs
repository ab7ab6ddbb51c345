//! JSON Patch, which a `#cloud-config-jsonp` part applies to the cloud-config so far.

use serde_json::Value as Json;

use super::reader::Reader;
use crate::base::limits;
use crate::base::source::Span;
use crate::syntax::yaml::{Node, Value, typed};

const MARKER: &str = "#cloud-config-jsonp";

/// `config` after the patch in `text`, unless that is malformed or does not fit it.
pub(super) fn apply(config: &Node, text: &str, span: Span, reader: &mut Reader) -> Option<Node> {
    let text = text.trim_start();
    let operations: Vec<Json> =
        serde_json::from_str(text.strip_prefix(MARKER).unwrap_or(text)).ok()?;
    reader.charge(config)?;
    let mut config = config.clone();
    for operation in &operations {
        let path = pointer(&operation["path"])?;
        let supplied = || operation.get("value");
        let value = match operation["op"].as_str()? {
            "add" => typed::from_json(supplied()?, span),
            "replace" if path.is_empty() => typed::from_json(supplied()?, span),
            "replace" => take(&mut config, &path).and(Some(typed::from_json(supplied()?, span)))?,
            "move" => take(&mut config, &pointer(&operation["from"])?)?,
            "copy" => find(&mut config, &pointer(&operation["from"])?)?.clone(),
            "remove" => {
                take(&mut config, &path)?;
                continue;
            }
            "test" if typed::to_json(find(&mut config, &path)?) == *supplied()? => continue,
            _ => return None,
        };
        reader.charge(&value)?;
        put(&mut config, &path, value)?;
    }
    Some(config).filter(|config| config.as_map().is_some())
}

fn pointer(json: &Json) -> Option<Vec<String>> {
    let mut steps = json.as_str()?.split('/');
    steps.next().filter(|root| root.is_empty())?;
    let steps: Vec<_> = steps.map(|step| step.replace("~1", "/").replace("~0", "~")).collect();
    Some(steps).filter(|steps| steps.len() <= limits::NESTING)
}

fn find<'a>(root: &'a mut Node, path: &[String]) -> Option<&'a mut Node> {
    path.iter().try_fold(root, |node, step| match node.value {
        Value::List(ref mut items) => items.get_mut(step.parse::<usize>().ok()?),
        _ => node.get_mut(step),
    })
}

fn take(root: &mut Node, path: &[String]) -> Option<Node> {
    let (last, above) = path.split_last()?;
    match &mut find(root, above)?.value {
        Value::List(items) => Some(items.remove(last.parse().ok().filter(|at| *at < items.len())?)),
        Value::Map(entries) => {
            Some(entries.remove(entries.iter().position(|entry| *entry.key == *last)?).value)
        }
        _ => None,
    }
}

fn put(root: &mut Node, path: &[String], value: Node) -> Option<()> {
    let Some((last, above)) = path.split_last() else {
        *root = value;
        return Some(());
    };
    let parent = find(root, above)?;
    match &mut parent.value {
        Value::List(items) if last == "-" => items.push(value),
        Value::List(items) => {
            items.insert(last.parse().ok().filter(|at| *at <= items.len())?, value)
        }
        Value::Map(_) => parent.set(last, value),
        _ => return None,
    }
    Some(())
}
