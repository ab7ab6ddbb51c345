//! From a machine to bytes that fit the limit. Slower compression is tried only when it is needed.

mod forms;
mod gzip;
mod multipart;
mod offload;
mod order;
mod over_limit;
mod search;
mod weights;

pub(crate) use weights::{Weight, weights};

use self::forms::Wrapper;
use self::search::{Budget, Search};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity, grouped};
use crate::base::source::Span;
use crate::emit::lower::Spelling;
use crate::model::machine::Machine;
use crate::model::target::{Channel, Compression, Provider, Target};

/// The share of the limit, in percent, above which there is a warning.
const NEARLY_FULL: usize = 90;
/// The minimal runner saves far less than this many bytes, so it is not tried if the excess is
/// larger.
const MINIMAL_RUNNER_GAIN: usize = 8000;

/// User-data.
#[derive(Clone, Debug)]
pub(crate) struct Packed {
    pub bytes: Vec<u8>,
    /// The size of the plain form.
    pub plain_size: usize,
    /// The full payload, where `bytes` is only the stub that fetches it.
    pub offloaded: Option<Vec<u8>>,
    /// It has the minimal runner, since the whole one did not fit.
    pub has_minimal_runner: bool,
    wrapper: Option<Wrapper>,
}

impl Packed {
    pub fn is_compressed(&self) -> bool {
        self.wrapper.is_some()
    }

    fn plain(text: String) -> Self {
        let (plain_size, bytes) = (text.len(), text.into());
        Self { plain_size, bytes, offloaded: None, has_minimal_runner: false, wrapper: None }
    }
}

/// The user-data of `machine`, or of the stub that fetches it from `offload_url`, if it fits.
pub(crate) fn pack(
    machine: &Machine,
    target: &Target,
    offload_url: Option<&str>,
    cx: &mut Context,
) -> Option<Packed> {
    let packed = unchecked(machine, target, offload_url);
    judge(machine, target, &packed, cx).then_some(packed)
}

/// Like [`pack`], whether it fits or not.
pub(crate) fn unchecked(machine: &Machine, target: &Target, offload_url: Option<&str>) -> Packed {
    let Some(url) = offload_url else { return fit(machine, target, Budget::FULL) };
    let payload = offload::payload(machine, target).into_bytes();
    let stub = offload::stub(&payload, url, machine, target);
    Packed { offloaded: Some(payload), ..Packed::plain(stub) }
}

/// Returns whether `packed` fits. Reports if it does not, if it had to be compressed, or if it is
/// near the limit.
pub(crate) fn judge(machine: &Machine, target: &Target, packed: &Packed, cx: &mut Context) -> bool {
    let (size, limit) = (packed.bytes.len(), target.limit.unwrap_or(usize::MAX));
    if size > limit {
        cx.report(over_limit::error(machine, target, packed, limit));
        return false;
    }
    if let Some(wrapper) = packed.wrapper.filter(|_| target.compression == Compression::Auto) {
        let (plain, size) = (grouped(packed.plain_size), grouped(size));
        let (how, limit) = (wrapper.description(), over_limit::limit_in_words(target, limit));
        let message = format!("compressed {how}, from {plain} to {size} bytes, to fit {limit}");
        cx.report(Diagnostic::new(Severity::Note, Code::COMPRESSED, Span::NONE, message));
    }
    if packed.has_minimal_runner {
        let limit = over_limit::limit_in_words(target, limit);
        let message = format!("the runner has no console lines and no `resume`, to fit {limit}");
        let note = Diagnostic::new(Severity::Note, Code::MINIMAL_RUNNER, Span::NONE, message);
        cx.report(note.help("`ucc size` shows the size of each input"));
    }
    // Plain text that nears the limit will simply be compressed once it passes it.
    let can_still_compress = !packed.is_compressed()
        && target.compression == Compression::Auto
        && Wrapper::of(machine, target).is_some();
    if is_nearly_full(size, limit) {
        let (share, limit) = (size * 100 / limit, over_limit::limit_in_words(target, limit));
        let message = format!("the user-data is {} bytes, {share}% of {limit}", grouped(size));
        let help = match can_still_compress {
            true => {
                "it will be compressed once it passes the limit; `--compression gzip` does so now"
            }
            false => "`ucc size` shows the size of each input",
        };
        cx.report(Diagnostic::warning(Code::NEAR_LIMIT, Span::NONE, message).help(help));
    }
    true
}

fn is_nearly_full(size: usize, limit: usize) -> bool {
    size.saturating_mul(100) > limit.saturating_mul(NEARLY_FULL)
}

/// The user-data in an ASCII-only form, if one fits. It is for Terraform, which normalises Unicode
/// strings.
pub(crate) fn as_text(machine: &Machine, target: &Target, packed: &Packed) -> Option<String> {
    let fits =
        |bytes: &[u8]| bytes.is_ascii() && target.limit.is_none_or(|limit| bytes.len() <= limit);
    let over_text = || {
        let provider = Provider::all().iter().find(|provider| provider.channel == Channel::Text)?;
        let can_compress = target.compression != Compression::None
            && target.provider.channel != Channel::Multipart;
        // The plain form was too large or not ASCII, so only the compressed one is tried.
        let target = Target { provider, ..*target };
        let wrapper =
            Wrapper::of(machine, &target).filter(|_| can_compress && packed.offloaded.is_none())?;
        Some(compressed(machine, &target, wrapper, Budget::FULL).0)
    };
    let bytes = Some(packed.bytes.clone()).filter(|bytes| fits(bytes)).or_else(over_text)?;
    String::from_utf8(bytes).ok().filter(|text| fits(text.as_bytes()))
}

/// The first form that fits, or else the smallest. The minimal runner is the last resort.
fn fit(machine: &Machine, target: &Target, budget: Budget) -> Packed {
    let limit = target.limit.unwrap_or(usize::MAX);
    let plain = |machine| Packed::plain(forms::plain(machine, target, Spelling::Readable));
    let full = plain(machine);
    let is_enough = match target.compression {
        Compression::None => true,
        Compression::Auto => full.bytes.len() <= limit,
        Compression::Gzip => false,
    };
    if let Some(wrapper) = Wrapper::of(machine, target).filter(|_| !is_enough) {
        let (bytes, minimal) = compressed(machine, target, wrapper, budget);
        let has_minimal_runner = minimal.is_some();
        let plain = minimal.as_ref().map_or(full, plain);
        return match target.compression == Compression::Auto
            && plain.bytes.len() <= limit.max(bytes.len())
        {
            true => Packed { has_minimal_runner, ..plain },
            false => Packed { bytes, wrapper: Some(wrapper), has_minimal_runner, ..plain },
        };
    }
    let minimal = with_minimal_runner(machine, full.bytes.len(), limit);
    minimal.as_ref().map_or(full, |it| Packed { has_minimal_runner: true, ..plain(it) })
}

/// `machine` with the minimal runner, if its `size` is a little over the `limit`. `None` if it has
/// no runner, or logs to the console.
fn with_minimal_runner(machine: &Machine, size: usize, limit: usize) -> Option<Machine> {
    let may_help = (1..MINIMAL_RUNNER_GAIN).contains(&size.saturating_sub(limit));
    (may_help && machine.has_runner() && !machine.reporting.log_to_console).then(|| {
        let mut minimal = machine.clone();
        minimal.reporting.is_minimal = true;
        minimal
    })
}

/// The compressed user-data, and its machine if that needed the minimal runner.
fn compressed(
    machine: &Machine,
    target: &Target,
    wrapper: Wrapper,
    mut budget: Budget,
) -> (Vec<u8>, Option<Machine>) {
    let limit = target.limit.unwrap_or(usize::MAX);
    let mut full = Search::start(machine, target, wrapper);
    let Some(minimal) = with_minimal_runner(machine, full.best.len(), limit) else {
        full.finish(&mut budget);
        return (full.best, None);
    };
    // The budget is spent first on fitting at all, and then on keeping the full runner.
    let mut smaller = Search::start(&minimal, target, wrapper);
    if smaller.best.len() > limit {
        smaller.finish(&mut budget);
    }
    if smaller.best.len() <= limit {
        full.finish(&mut budget);
    }
    let bytes = smaller.best;
    if full.best.len() <= limit { (full.best, None) } else { (bytes, Some(minimal)) }
}
