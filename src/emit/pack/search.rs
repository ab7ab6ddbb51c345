//! Looks for an encoding that fits among those that mean the same, in rising order of effort.

use std::num::NonZeroU64;

use super::forms::Wrapper;
use super::gzip::{self, Cost};
use super::order::orders;
use crate::emit::lower::Spelling;
use crate::model::machine::{File, Machine};
use crate::model::target::{Compression, Format, Target};

// Upper bounds, in percent, on what the whole search, another order of the files, and the thorough
// encoder can save. Each is skipped if more is needed.
const SEARCH_GAIN: usize = 30;
const ORDER_GAIN: usize = 12;
const THOROUGH_GAIN: usize = 6;
/// The strong encoder gets no further text once it has had this many bytes.
const STRONG_BYTES: usize = 200 << 10;
/// The thorough encoder skips a larger text. The budget would cover it only if it were so
/// repetitive that nothing is to be gained.
const THOROUGH_BYTES: usize = 256 << 10;
/// How many texts the thorough encoder gets.
const FINALISTS: usize = 2;

/// What the thorough encoder may still spend, in the unit of [`Cost`].
pub(super) struct Budget(u64);

impl Budget {
    /// Keeps a whole build below a second.
    pub const FULL: Self = Self(800_000);
    pub const NONE: Self = Self(0);
    /// For user-data that cannot fit, where the encoder only makes the size in the error exact.
    const FOR_THE_ERROR: Self = Self(150_000);

    /// Deducts as many iterations as the budget allows, and returns their number.
    fn spend(&mut self, cost: &Cost) -> Option<NonZeroU64> {
        let iterations = gzip::ITERATIONS.min(self.0.checked_sub(cost.fixed)? / cost.per_iteration);
        let iterations = NonZeroU64::new(iterations)?;
        self.0 -= cost.fixed + iterations.get() * cost.per_iteration;
        Some(iterations)
    }
}

/// The compressed user-data of one machine, as small as it has been made so far.
pub(super) struct Search<'a> {
    pub best: Vec<u8>,
    /// The quick encoder's result for the machine as it is.
    quick: Vec<u8>,
    /// The size of `best` without its wrapper.
    stream_size: usize,
    text_size: usize,
    machine: &'a Machine,
    target: &'a Target,
    wrapper: Wrapper,
}

impl<'a> Search<'a> {
    /// Tries the quick and the strong encoder, which take milliseconds.
    pub fn start(machine: &'a Machine, target: &'a Target, wrapper: Wrapper) -> Self {
        let text = wrapper.inner(machine, target, Spelling::Compressible);
        let stream = gzip::quick(text.as_bytes());
        let (stream_size, quick) = (stream.len(), wrapper.wrap(stream));
        let mut search = Self {
            best: quick.clone(),
            quick,
            stream_size,
            text_size: text.len(),
            machine,
            target,
            wrapper,
        };
        if !search.is_worth(SEARCH_GAIN) {
            return search;
        }
        // Similar files side by side are the best guess.
        let mut orders = orders(&machine.files);
        orders.rotate_left(1);
        let mut spent = 0;
        for text in search.texts(orders) {
            spent += text.len();
            search.offer(gzip::strong(text.as_bytes()));
            if spent > STRONG_BYTES || !search.is_worth(ORDER_GAIN) {
                break;
            }
        }
        search
    }

    /// Tries the thorough encoder, as far as `budget` allows.
    pub fn finish(&mut self, budget: &mut Budget) {
        let is_too_large = self.text_size > THOROUGH_BYTES || budget.0 == 0;
        if is_too_large || !self.is_worth(SEARCH_GAIN) {
            return;
        }
        if !self.is_worth(THOROUGH_GAIN) {
            budget.0 = budget.0.min(Budget::FOR_THE_ERROR.0);
        }
        let mut texts = Vec::from_iter(self.texts(orders(&self.machine.files)));
        // The quick encoder ranks them nearly as the thorough one would.
        texts.sort_by_cached_key(|text| gzip::quick(text.as_bytes()).len());
        texts.dedup();
        let (mut streams, mut is_complete) = (Vec::new(), true);
        for text in texts.iter().take(FINALISTS).map(String::as_bytes) {
            let cost = self.is_worth(SEARCH_GAIN).then(|| Cost::of(text, self.stream_size));
            let iterations = cost.and_then(|cost| budget.spend(&cost));
            is_complete &= iterations.is_some_and(|it| it.get() == gzip::ITERATIONS);
            let Some(iterations) = iterations else { break };
            let stream = gzip::thorough(text, iterations);
            self.offer(stream.clone());
            streams.push(stream);
        }
        // Prefer the result that revision 1, which had no strong encoder, gave. The few bytes that
        // the strong one may save are not worth changing the user-data.
        if let Some(stream) = streams.into_iter().min_by_key(Vec::len).filter(|_| is_complete) {
            let as_in_revision_1 =
                std::cmp::min_by_key(self.quick.clone(), self.wrapper.wrap(stream), Vec::len);
            if as_in_revision_1.len() <= self.limit() {
                self.best = as_in_revision_1;
            }
        }
    }

    fn limit(&self) -> usize {
        self.target.limit.unwrap_or(usize::MAX)
    }

    /// Whether a smaller form is wanted, and one that is smaller by `gain` percent would fit.
    fn is_worth(&self, gain: usize) -> bool {
        let (size, limit) = (self.best.len(), self.limit());
        let is_wanted = size > limit || self.target.compression != Compression::Auto;
        is_wanted && size / 100 * (100 - gain) <= limit
    }

    fn offer(&mut self, stream: Vec<u8>) {
        if stream.len() < self.stream_size {
            self.stream_size = stream.len();
            let wrapped = self.wrapper.wrap(stream);
            if wrapped.len() < self.best.len() {
                self.best = wrapped;
            }
        }
    }

    /// The text to compress for each of `orders` in each spelling, made only when it is asked for.
    fn texts(&self, orders: Vec<Vec<&'a File>>) -> impl Iterator<Item = String> + use<'a> {
        let Self { machine, target, wrapper, .. } = *self;
        let spellings: &[Spelling] = match target.format {
            Format::CloudConfig => &[Spelling::Compressible, Spelling::OneLine],
            _ => &[Spelling::Compressible],
        };
        orders.into_iter().flat_map(move |order| {
            let arranged =
                Machine { files: order.into_iter().cloned().collect(), ..machine.clone() };
            spellings.iter().map(move |spelling| wrapper.inner(&arranged, target, *spelling))
        })
    }
}
