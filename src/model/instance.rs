//! Facts about the instance, which only the node can fill in.
//!
//! From `expand` on, each is a marker in the text. A marker is one plain word to the shell, and
//! its leading `@` makes the YAML emitter quote it, so that a numeric id stays text.

use crate::syntax::jinja;
use crate::syntax::schema::choice;

choice! {
    /// What `${{ instance.NAME }}` can ask for.
    enum Fact {
        Hostname = "hostname",
        Id = "id",
        PrivateIp = "privateIp" | "privateip",
        Zone = "zone",
        Region = "region",
        Type = "type",
        ProviderId = "providerId" | "providerid",
    }
}

const MARKER_START: &str = "@ucc.instance.";

/// The sed script that the node writes, to replace each marker by its value.
pub(crate) const SED_SCRIPT: &str = "/var/lib/ucc/state/instance";

impl Fact {
    pub const ALL: [Self; 7] = [
        Self::Hostname,
        Self::Id,
        Self::PrivateIp,
        Self::Zone,
        Self::Region,
        Self::Type,
        Self::ProviderId,
    ];

    pub fn marker(self) -> String {
        format!("{MARKER_START}{self}@")
    }

    /// The facts whose markers are in `text`.
    pub fn within(text: &str) -> impl Iterator<Item = Self> {
        let has_any = text.contains(MARKER_START);
        Self::ALL.into_iter().filter(move |fact| has_any && text.contains(&fact.marker()))
    }
}

/// Whether `text` may be complete only on the node, through a marker or a jinja tag. To accept a
/// value, use [`sample`]: here the tag may be unclosed, and nothing may render it.
pub(crate) fn is_filled_in_later(text: &str) -> bool {
    text.contains(MARKER_START) || text.contains("{{")
}

/// `text` as it might be on the node, with a letter for each marker and, if cloud-init renders it,
/// for each whole tag. `None` if the node fills nothing in.
pub(crate) fn sample(text: &str, is_rendered: bool) -> Option<String> {
    let (mut filled, mut copied) = (String::new(), 0);
    for tag in jinja::tags(text).take_while(|_| is_rendered) {
        filled += &text[copied..tag.start];
        filled.push('x');
        copied = tag.end;
    }
    filled += &text[copied..];
    let filled = Fact::within(text).fold(filled, |text, fact| text.replace(&fact.marker(), "x"));
    (filled != text).then_some(filled)
}

/// `text` with each marker spelt as a spec spells it.
pub(crate) fn as_expressions(text: &str) -> String {
    Fact::within(text).fold(text.to_owned(), |text, fact| {
        text.replace(&fact.marker(), &format!("${{{{ instance.{fact} }}}}"))
    })
}
