//! The forms of user-data: plain, and compressed inside a wrapper.

use serde_json::json;

use super::multipart;
use crate::base::codec;
use crate::consumer::{UNPACKING, content_type};
use crate::emit::lower::parts::{self, Piece};
use crate::emit::lower::{Spelling, ignition, script};
use crate::model::machine::Machine;
use crate::model::target::{Channel, Format, Target};

/// The uncompressed user-data.
pub(super) fn plain(machine: &Machine, target: &Target, spelling: Spelling) -> String {
    match target.format {
        Format::Ignition => ignition::config(machine, target, spelling),
        Format::Shell => {
            single_document(content_type::SCRIPT, script::script(machine, target), target)
        }
        Format::CloudConfig => {
            let mut pieces = parts::pieces(machine, target, spelling);
            match machine.parts.is_empty().then(|| pieces.pop()).flatten() {
                Some(own) => single_document(&own.content_type, own.body, target),
                None => multipart::mime(&pieces, target.provider),
            }
        }
    }
}

/// One document as the user-data: bare, unless the provider or cloud-init would mishandle that.
pub(super) fn single_document(content_type: &str, body: String, target: &Target) -> String {
    let is_taken_for_mime = !body.is_ascii() && body.to_ascii_lowercase().contains("mime-version:");
    if target.provider.channel == Channel::Multipart
        || is_taken_for_mime && target.format.needs_cloud_init()
    {
        let name = if content_type == content_type::SCRIPT {
            parts::OWN_SCRIPT_NAME
        } else {
            parts::OWN_NAME
        };
        return multipart::mime(&[Piece::new(name, content_type, body)], target.provider);
    }
    body
}

/// How gzip reaches a consumer. None needs a companion key in the provider's metadata.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wrapper {
    Bare,
    /// One base64 MIME part that holds a cloud-config archive.
    MimePart,
    /// An Ignition config that replaces itself.
    DataUrl,
    /// A script that unpacks itself.
    Script,
}

impl Wrapper {
    /// The wrapper for `target`, unless nothing compressed would be read there.
    pub fn of(machine: &Machine, target: &Target) -> Option<Self> {
        // nodeadm reads its part from the user-data itself, and opens no archive.
        let has_eks_part =
            machine.parts.iter().any(|part| *part.content_type == content_type::EKS_NODE);
        match (target.format, target.provider.channel) {
            (_, Channel::Multipart) => None,
            (Format::Ignition, _) => Some(Self::DataUrl),
            (Format::Shell, _) => Some(Self::Script),
            (Format::CloudConfig, Channel::Binary) => Some(Self::Bare),
            (Format::CloudConfig, Channel::Text) => (!has_eks_part).then_some(Self::MimePart),
        }
    }

    /// The text that is compressed.
    pub fn inner(self, machine: &Machine, target: &Target, spelling: Spelling) -> String {
        match self {
            Self::MimePart => multipart::archive(&parts::pieces(machine, target, spelling)),
            _ => plain(machine, target, spelling),
        }
    }

    pub fn wrap(self, gzip: Vec<u8>) -> Vec<u8> {
        match self {
            Self::Bare => gzip,
            Self::MimePart => multipart::gzip_as_text(&gzip).into(),
            Self::DataUrl => {
                let source = format!("data:;base64,{}", codec::base64(&gzip));
                ignition::replaced_by(json!({"compression": "gzip", "source": source})).into()
            }
            Self::Script => [UNPACKING.0, &codec::base64(&gzip), UNPACKING.1].concat().into(),
        }
    }

    /// The words that follow "compressed" in a message.
    pub fn description(self) -> &'static str {
        match self {
            Self::Bare => "with gzip",
            Self::MimePart => "with gzip, as a base64 MIME part",
            Self::DataUrl => "into an Ignition config that unpacks itself",
            Self::Script => "into a script that unpacks itself",
        }
    }
}
