//! Expands a matrix into its combinations.

use super::file::{Cell, Matrix};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, grouped};
use crate::base::source::Span;
use crate::model::spec::Role;
use crate::model::target::{Format, System};
use crate::syntax::yaml::Node;

/// The most targets in one project, with every matrix expanded.
pub(super) const MOST_TARGETS: usize = 20_000;

impl Matrix {
    pub(super) fn size(&self) -> [usize; 5] {
        let Self { formats, systems, providers, roles, values, .. } = self;
        [formats.0.len(), systems.0.len(), providers.0.len(), roles.0.len(), values.0.len()]
    }

    /// Every combination that is not excluded. Without axes there is one, which sets nothing.
    /// `room` is the number of targets that the project may still have.
    pub(super) fn cells(&self, room: usize, target: Span, cx: &mut Context) -> Option<Vec<Cell>> {
        if self.size().iter().fold(1, |all: usize, count| all.saturating_mul(*count.max(&1))) > room
        {
            let message =
                format!("the project is over the limit of {} targets", grouped(MOST_TARGETS));
            let error = Diagnostic::error(Code::LIMIT_EXCEEDED, target, message);
            return cx.fail(error.help("shorten a matrix, or split the project"));
        }
        let sets = Vec::from_iter(self.values.0.iter().map(|(name, _)| name.clone()));
        let excluded = self.exclude.0.iter().filter_map(|pattern| pattern.values.as_ref());
        for name in excluded.filter(|name| !sets.contains(name)) {
            let message = format!("the matrix has no set of values `{name}`");
            let error = Diagnostic::error(Code::INVALID_VALUE, name.span, message);
            cx.report(error.suggest(name, sets.iter().map(|it| it.as_str())));
        }
        let mut cells = vec![Cell::default()];
        multiply(&mut cells, &self.formats.0, |cell| &mut cell.format);
        multiply(&mut cells, &self.systems.0, |cell| &mut cell.os);
        multiply(&mut cells, &self.providers.0, |cell| &mut cell.provider);
        multiply(&mut cells, &self.roles.0, |cell| &mut cell.role);
        multiply(&mut cells, &sets, |cell| &mut cell.values);
        cells.retain(|cell| !self.exclude.0.iter().any(|pattern| pattern.covers(cell)));
        if cells.is_empty() {
            let message = "`exclude` leaves no combination";
            let error = Diagnostic::error(Code::INVALID_VALUE, self.span, message);
            return cx.fail(error.help("exclude less, or remove the target"));
        }
        Some(cells)
    }

    /// The maps and files of the set of values that `cell` names.
    pub(super) fn values_of(&self, cell: &Cell) -> &[Node] {
        let set = self.values.0.iter().find(|(name, _)| Some(name) == cell.values.as_ref());
        set.map_or(&[], |(_, list)| &list.0)
    }
}

/// Repeats each of `cells` for each value of an axis, unless that has none.
fn multiply<T: Clone>(cells: &mut Vec<Cell>, axis: &[T], field: fn(&mut Cell) -> &mut Option<T>) {
    let with = |mut cell: Cell, value: &T| {
        *field(&mut cell) = Some(value.clone());
        cell
    };
    if !axis.is_empty() {
        let rows = cells.iter().flat_map(|cell| axis.iter().map(|it| with(cell.clone(), it)));
        *cells = rows.collect();
    }
}

impl Cell {
    fn names(&self) -> [Option<&str>; 5] {
        [
            self.format.map(|format| Format::NAMES[format as usize]),
            // A catalog may have names of its own.
            self.os.as_ref().map(|os| System::named(&os.0).map_or(os.0.as_str(), |it| &it.name)),
            self.provider.map(|provider| provider.name.as_str()),
            self.role.map(|role| Role::NAMES[role as usize]),
            self.values.as_ref().map(|name| name.as_str()),
        ]
    }

    pub(super) fn suffix(&self) -> String {
        self.names().into_iter().flatten().flat_map(|name| ["-", name]).collect()
    }

    fn covers(&self, other: &Self) -> bool {
        self.names()
            .into_iter()
            .zip(other.names())
            .all(|(own, other)| own.is_none() || own == other)
    }
}
