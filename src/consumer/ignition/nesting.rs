//! Opens the configs that an Ignition config carries inside it, under `replace` and `merge`.

use serde_json::Value as Json;

use super::{machine, merge};
use crate::base::codec;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::{Span, text};
use crate::consumer::reader::Reader;
use crate::consumer::{Layer, encoding, fields};
use crate::syntax::yaml::{self, Node, typed};

/// The config that takes effect, as far as that is known without fetching. `span` covers the
/// source of the JSON.
pub(in crate::consumer) fn open(
    span: Span,
    size: usize,
    depth: usize,
    reader: &mut Reader,
) -> Option<Node> {
    let depth = reader.enter("Ignition", size, depth)?;
    let config = parse(span, reader)?;
    resolve(config, depth, reader)
}

/// The same for a config that has been parsed.
pub(in crate::consumer) fn resolve(
    mut config: Node,
    depth: usize,
    reader: &mut Reader,
) -> Option<Node> {
    reader.charge(&config)?;
    reader.ignition_sources.push(config.clone());
    if let Some(replacement) = config.at("ignition.config.replace")
        && let Some(inner) = inline_config(replacement, depth, reader)?
    {
        return Some(inner);
    }
    let Some(children) = config.get_mut("ignition").and_then(|it| it.get_mut("config")) else {
        return Some(config);
    };
    let (mut inline, mut remote) = (Vec::new(), Vec::new());
    for child in children.get("merge").map(Node::items).unwrap_or_default() {
        match inline_config(child, depth, reader)? {
            Some(inner) => inline.push(inner),
            None => remote.push(child.clone()),
        }
    }
    if !inline.is_empty() {
        children.set("merge", Node::list(remote, children.span));
    }
    inline.into_iter().for_each(|child| merge::merge(&mut config, child));
    Some(config)
}

fn parse(span: Span, reader: &mut Reader) -> Option<Node> {
    let text = reader.cx.sources[span.file].text.clone();
    let json = match serde_json::from_str::<Json>(&text) {
        Ok(json) => json,
        Err(error) => {
            let at = text.floor_char_boundary(text::json_error_offset(&text, &error));
            let span = Span::new(span.file, at..text.ceil_char_boundary(at + 1));
            let error = format!("its Ignition config is not valid JSON: {error}");
            return reader.damaged(span, &error, "mend it here, or get the whole file again");
        }
    };
    // The YAML reader gives places, but differs from JSON on a few escapes.
    let mut parsed = yaml::parse(&text, span.file).unwrap_or_default();
    for repeat in parsed.errors.iter().filter(|error| error.code == Code::DUPLICATE_KEY) {
        let message =
            "this key appears twice: Ignition may mix the two values, and ucc reads the last";
        let warning = Diagnostic::warning(Code::DUPLICATE_KEY, repeat.span, message);
        reader.cx.report(warning.help("join the two"));
    }
    let placed = parsed.documents.pop().filter(|node| typed::to_json(node) == json);
    Some(placed.unwrap_or_else(|| typed::from_json(&json, span)))
}

/// The config inside `resource`. The inner `None` stands for one that stays unopened: the node
/// fetches it, or it has an unknown compression, which the validator reports.
fn inline_config(resource: &Node, depth: usize, reader: &mut Reader) -> Option<Option<Node>> {
    let source = resource.get("source").and_then(Node::as_str);
    let Some(url) = source.filter(|url| url.starts_with("data:")) else { return Some(None) };
    let is_compressed = match fields::text(resource, "compression") {
        Ok(None) => false,
        Ok(Some(name)) if *name == "gzip" => true,
        _ => return Some(None),
    };
    let mut depth = reader.enter(Layer::DATA_URL, url.len(), depth)?;
    let outcome = machine::resource(resource, &mut reader.budget);
    reader.within_budget()?;
    let bytes = match outcome {
        Ok(bytes) => bytes.unwrap_or_default(),
        Err(error) => {
            let message = format!("the config inside it cannot be read, since {error}");
            return reader.damaged(error.span, &message, "build the outer config again");
        }
    };
    if is_compressed {
        let size = encoding::data_url(url).map_or(0, |packed| packed.len());
        depth = reader.enter(Layer::GZIP, size, depth)?;
    } else if codec::is_gzip(&bytes) {
        let error = "the config inside it is gzipped, but `compression` does not say so";
        return reader.damaged(bytes.span, error, "set `compression` to `gzip`");
    }
    let span =
        reader.add_decoded("inner config", &text::normalise(&String::from_utf8_lossy(&bytes)));
    open(span, bytes.len(), depth, reader).map(Some)
}
