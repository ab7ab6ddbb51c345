//! `each`, which repeats an entry of a list.

use minijinja::Value as Datum;
use minijinja::value::ValueKind;

use super::data::MAX_ITEMS;
use super::scope;
use super::walk::{Place, Walker};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, grouped};
use crate::syntax::schema::{FromYaml, Text};
use crate::syntax::yaml::Node;

impl Walker<'_> {
    /// Takes `each` out of `entry`, and calls `visit` for each repetition, or else once.
    pub fn repeat(
        &mut self,
        mut entry: Node,
        cx: &mut Context,
        mut visit: impl FnMut(&mut Walker, Node, &mut Context),
    ) -> Option<()> {
        let Some(each) = entry.remove("each") else {
            visit(self, entry, cx);
            return Some(());
        };
        let over = self.collection(&each, cx)?;
        let (mut scope, size) = (self.scope.clone(), size(&entry));
        for key in over.try_iter().ok()? {
            cx.charge(size, each.span)?;
            if over.kind() == ValueKind::Map {
                scope.set("item", over.get_item(&key).ok()?);
                scope.set("key", key);
            } else {
                scope.set("item", key);
            }
            let in_snippet = self.in_snippet;
            let mut walker = Walker { templates: self.templates, scope: &scope, in_snippet };
            visit(&mut walker, entry.clone(), cx);
        }
        Some(())
    }

    /// The list or the map that `each` holds, or that its expression gives.
    fn collection(&mut self, each: &Node, cx: &mut Context) -> Option<Datum> {
        let over = match each.as_str() {
            Some(_) => self.templates.evaluate(&Text::read(each, cx)?, self.scope, cx)?,
            None => scope::datum(&self.node(each.clone(), Place::Data, cx))?,
        };
        if !matches!(over.kind(), ValueKind::Seq | ValueKind::Iterable | ValueKind::Map) {
            let message = format!("`each` takes a list or a map, and this is a {}", over.kind());
            let help = "declare the variable with `type: list`, or write `[a, b]` or `range(3)`";
            return cx.fail(Diagnostic::error(Code::WRONG_TYPE, each.span, message).help(help));
        }
        if over.try_iter().ok()?.nth(MAX_ITEMS).is_some() {
            let message = format!("`each` is over the limit of {} items", grouped(MAX_ITEMS));
            let error = Diagnostic::error(Code::LIMIT_EXCEEDED, each.span, message);
            return cx.fail(error.help("loop on the node instead, in a step"));
        }
        Some(over)
    }
}

/// Roughly the bytes that a copy of `node` takes.
fn size(node: &Node) -> usize {
    size_of::<Node>() + node.as_str().map_or(0, str::len) + node.children().map(size).sum::<usize>()
}
