//! The state of one decoding: what has been found so far, and how much of each limit is used.

use super::{Irregularity, Layer, Loss, LossKind};
use crate::base::codec::Budget;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, grouped};
use crate::base::limits;
use crate::base::source::Span;
use crate::syntax::yaml::Node;

pub(super) struct Reader<'a> {
    pub cx: &'a mut Context,
    /// What diagnostics call the input.
    pub name: &'a str,
    pub layers: Vec<Layer>,
    pub losses: Vec<Loss>,
    pub irregularities: Vec<Irregularity>,
    pub budget: Budget,
    /// Each Ignition config as it is written, outermost first.
    pub ignition_sources: Vec<Node>,
    values: usize,
    text_bytes: usize,
}

impl<'a> Reader<'a> {
    pub fn new(name: &'a str, cx: &'a mut Context) -> Self {
        let (layers, losses, irregularities, budget, ignition_sources) = Default::default();
        Self {
            cx,
            name,
            layers,
            losses,
            irregularities,
            budget,
            ignition_sources,
            values: 0,
            text_bytes: 0,
        }
    }

    /// Records a layer inside `depth` others, and gives the depth of what it holds.
    pub fn enter(&mut self, kind: &str, size: usize, depth: usize) -> Option<usize> {
        if depth >= limits::LAYERS {
            return self.exceeded(&format!("limit of {} layers", limits::LAYERS));
        }
        if self.layers.len() >= limits::PARTS * limits::LAYERS {
            return self.too_many_parts();
        }
        self.layers.push(Layer { kind: kind.to_owned(), size, depth });
        Some(depth + 1)
    }

    /// Adds a text that was hidden behind an encoding, and gives its span.
    pub fn add_decoded(&mut self, label: &str, text: &str) -> Span {
        let file = self.cx.sources.add(format!("{} ({label})", self.name), None, text);
        self.cx.sources.whole(file)
    }

    /// Adds the text that stands at `outer`, and gives its span.
    pub fn embed(&mut self, outer: Span, text: &str) -> Span {
        let file = self.cx.sources.embed(outer, text);
        self.cx.sources.whole(file)
    }

    pub fn lose(&mut self, kind: LossKind, span: Span, message: impl Into<String>, help: &str) {
        self.losses.push(Loss::new(kind, span, message, help));
    }

    /// Counts `node` against the limits of one document, which hold for all parts together.
    pub fn charge(&mut self, node: &Node) -> Option<()> {
        const TEXT_BYTES: usize = limits::DECOMPRESSED_BYTES + limits::ALIAS_BYTES;
        let mut pending = vec![(node, 0)];
        while let Some((node, depth)) = pending.pop() {
            self.values += 1;
            self.text_bytes += node.as_str().map_or(0, str::len);
            self.text_bytes += node.entries().iter().map(|entry| entry.key.len()).sum::<usize>();
            if depth > limits::NESTING {
                return self.exceeded(&format!("nesting limit of {} levels", limits::NESTING));
            }
            pending.extend(node.children().map(|child| (child, depth + 1)));
        }
        if self.values > limits::YAML_VALUES || self.text_bytes > TEXT_BYTES {
            let (values, bytes) = (grouped(limits::YAML_VALUES), limits::mebibytes(TEXT_BYTES));
            return self.exceeded(&format!("limit of {values} values or {bytes} in all its parts"));
        }
        Some(())
    }

    /// Fails if compressed data has grown past the limit.
    pub fn within_budget(&mut self) -> Option<()> {
        if !self.budget.is_exceeded() {
            return Some(());
        }
        let limit = limits::mebibytes(limits::DECOMPRESSED_BYTES);
        self.exceeded(&format!("decompressed size limit of {limit}"))
    }

    pub fn too_many_parts<T>(&mut self) -> Option<T> {
        self.exceeded(&format!("limit of {} parts", grouped(limits::PARTS)))
    }

    fn exceeded<T>(&mut self, limit: &str) -> Option<T> {
        let message = format!("`{}` is over the {limit}", self.name);
        let error = Diagnostic::error(Code::LIMIT_EXCEEDED, Span::NONE, message);
        self.cx.fail(error.help("real user-data is far smaller: check where this file came from"))
    }

    /// Refuses user-data that cannot be taken apart any further.
    pub fn damaged<T>(&mut self, span: Span, error: &str, help: &str) -> Option<T> {
        let message = format!("`{}` is damaged: {error}", self.name);
        self.cx.fail(Diagnostic::error(Code::DAMAGED_USER_DATA, span, message).help(help))
    }
}

/// The first line of `text`, which stands at `span`.
pub(super) fn first_line(text: &str, span: Span) -> Span {
    let start = span.range().start + text.len() - text.trim_start().len();
    Span::new(span.file, start..start + text.trim_start().lines().next().map_or(0, str::len))
}
