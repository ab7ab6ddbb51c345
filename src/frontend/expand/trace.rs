//! What a running template has printed, and how much of it has passed a filter.
//!
//! The text of an expression cannot tell: in `a if a else b | tojson`, the filter sees only `b`.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// How many results of filters are remembered for one expression.
const RESULTS: usize = 32;

/// Shared between the engine's filters and its caller.
#[derive(Clone, Default)]
pub(super) struct Trace(Arc<Mutex<Record>>);

#[derive(Default)]
pub(super) struct Record {
    /// What was printed without having passed `quote` or `raw`.
    pub unquoted: BTreeSet<String>,
    /// Each printed text that holds results of filters, with a dot in place of each result.
    remainders: BTreeMap<String, String>,
    /// The results of filters since the last print, newest first.
    results: VecDeque<String>,
}

impl Trace {
    fn record(&self) -> MutexGuard<'_, Record> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes the `result` of `tojson`, `systemd` or `raw`, and gives it back.
    pub fn filtered(&self, result: String) -> String {
        let results = &mut self.record().results;
        results.truncate(RESULTS - 1);
        results.push_front(result.clone());
        result
    }

    pub fn printed(&self, text: String, is_quoted: bool) {
        let mut record = self.record();
        let remainder = without(&text, record.results.drain(..));
        if remainder != text {
            record.remainders.insert(text.clone(), remainder);
        }
        if !is_quoted {
            record.unquoted.insert(text);
        }
    }

    /// Everything since the last call.
    pub fn take(&self) -> Record {
        std::mem::take(&mut self.record())
    }
}

impl Record {
    /// What `expression` has `printed`, less the results of filters and the constants joined to them.
    pub fn unfiltered(&self, printed: &str, expression: &str) -> String {
        match self.remainders.get(printed) {
            Some(remainder) => without(remainder, string_literals(expression)),
            None => printed.to_owned(),
        }
    }
}

/// `text` with a dot in place of one occurrence of each of `pieces`.
fn without(text: &str, pieces: impl IntoIterator<Item = String>) -> String {
    let pieces = pieces.into_iter().filter(|piece| !piece.is_empty());
    pieces.fold(text.to_owned(), |text, piece| text.replacen(&piece, ".", 1))
}

/// The values of the string literals in `expression`, longest first.
fn string_literals(expression: &str) -> Vec<String> {
    let (mut chars, mut literals) = (expression.chars(), Vec::new());
    while let Some(quote) = chars.find(|c| matches!(c, '\'' | '"')) {
        let mut literal = String::new();
        while let Some(c) = chars.next().filter(|c| *c != quote) {
            literal.extend(match c {
                '\\' => chars.next().map(|escaped| match escaped {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    other => other,
                }),
                _ => Some(c),
            });
        }
        literals.push(literal);
    }
    literals.sort_by_key(|literal| std::cmp::Reverse(literal.len()));
    literals
}
