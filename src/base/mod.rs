//! What every layer shares: sources, spans, diagnostics, limits and encodings.

pub(crate) mod codec;
pub(crate) mod context;
pub(crate) mod diagnostic;
pub(crate) mod limits;
pub(crate) mod path;
pub(crate) mod pattern;
pub(crate) mod source;
pub(crate) mod url;
