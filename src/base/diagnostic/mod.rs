//! Errors as data. Text, JSON and CI annotations are views of it, made by `render`.

mod code;
pub(crate) mod mask;

pub(crate) use code::Code;

use crate::base::source::Span;

/// The most names that a help text lists.
pub(crate) const MOST_LISTED: usize = 50;

/// How serious a diagnostic is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// Something will fail or be dropped at boot. Nothing is written.
    Error,
    /// Something may be wrong.
    Warning,
    /// Something that ucc did, and that is worth knowing.
    Note,
}

impl Severity {
    /// The lower-case word for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

/// One finding. The field path is worked out from the span when it is shown.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[must_use]
pub(crate) struct Diagnostic {
    pub span: Span,
    pub severity: Severity,
    pub code: Code,
    /// The error, in lower case.
    pub message: String,
    pub related: Vec<(Span, String)>,
    pub notes: Vec<String>,
    /// What to do about it.
    pub help: Option<String>,
    /// A fix for editors: a word inside the span, and the word to replace it with.
    pub replacement: Option<Box<[String; 2]>>,
}

impl Diagnostic {
    pub fn new(severity: Severity, code: Code, span: Span, message: impl Into<String>) -> Self {
        let message = message.into();
        let (related, notes, help, replacement) = Default::default();
        Self { span, severity, code, message, related, notes, help, replacement }
    }

    pub fn error(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, span, message)
    }

    pub fn warning(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, span, message)
    }

    /// Points at a second place that belongs to the error.
    pub fn related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.related.push((span, label.into()));
        self
    }

    /// Adds background, which may take several lines.
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Lets an editor write `right` in place of `wrong`.
    pub fn replace(mut self, wrong: &str, right: &str) -> Self {
        self.replacement = Some(Box::new([wrong.into(), right.into()]));
        self
    }

    /// If there is a `near` name, proposes it for `name`, in place of any other help.
    pub fn did_you_mean(self, name: &str, near: Option<&str>) -> Self {
        match near {
            Some(near) => self.help(format!("did you mean `{near}`?")).replace(name, near),
            None => self,
        }
    }

    /// Sets the help text for a name that is not one of `known`: the nearest, or else the list.
    pub fn suggest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<&str> = known.into_iter().collect();
        match nearest(name, known.iter().copied()) {
            near @ Some(_) => self.did_you_mean(name, near),
            None if known.is_empty() => self.help("remove it"),
            None if known.len() > MOST_LISTED => self.help("check its spelling"),
            None => self.help(format!("use one of {}", quoted_list(known))),
        }
    }
}

/// The name in `known` of which `name` is most likely a misspelling, ignoring case, `_` and `-`.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_NAME: usize = 100;
    let fold = |text: &str| text.to_lowercase().replace(['_', '-'], "");
    let name = Some(fold(name)).filter(|name| name.len() <= LONGEST_NAME)?;
    known
        .into_iter()
        .map(|candidate| (strsim::damerau_levenshtein(&name, &fold(candidate)), candidate))
        .filter(|(distance, _)| *distance <= name.len().max(3) / 3)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// The names in backticks, separated by commas.
pub(crate) fn quoted_list(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| format!("`{}`", name.as_ref())).collect();
    names.join(", ")
}

/// A count with thousands separators, such as 16,384.
pub(crate) fn grouped(count: usize) -> String {
    match count / 1000 {
        0 => count.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), count % 1000),
    }
}
