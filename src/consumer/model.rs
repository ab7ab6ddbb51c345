//! What decoding finds in user-data.

use super::content_type::SCRIPT;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::source::{Span, Spanned};
use crate::model::machine::{File, Machine};
use crate::model::target::Format;
use crate::syntax::schema::Text;
use crate::syntax::yaml::{Entry, Node, Value};

/// User-data, taken apart.
#[derive(Clone, Debug, Default)]
pub(crate) struct Decoded {
    /// Outermost first.
    pub layers: Vec<Layer>,
    /// A lone script is [`Format::Shell`]. All else that cloud-init reads is a cloud-config.
    pub format: Format,
    /// ucc wrote it. Then `machine` is the one that was lowered, with its extra parts unmerged.
    pub is_own: bool,
    /// As cloud-init sees them, with nested archives flattened. Ignition has none.
    pub parts: Vec<Part>,
    pub run_order: Vec<Run>,
    /// Every cloud-config part, merged by cloud-init's rules. A template counts unrendered.
    pub cloud_config: Option<Node>,
    /// The config inside every wrapper.
    pub ignition: Option<Node>,
    /// The configs that it is merged from, and the wrappers, as they are written.
    pub ignition_sources: Vec<Node>,
    /// The files as `cloud_config` or `ignition` holds them, including ucc's runner.
    pub written: Vec<File>,
    /// What the node gets. A part that is not merged, such as a script, is one of its `parts`.
    pub machine: Machine,
    /// ucc's own files, or its whole script, where they are not as any known revision has them:
    /// they were edited, or come from a later release. What they stand for is in `machine`.
    pub unmatched: Machine,
    /// What `cloud_config` or `ignition` says beyond `machine`.
    pub leftovers: Leftovers,
    /// The files that cloud-init writes for those leftovers whose only error is an unknown key.
    pub leftover_files: Vec<File>,
    pub losses: Vec<Loss>,
    pub irregularities: Vec<Irregularity>,
}

/// A fault in a MIME archive that cloud-init forgives, and a stricter reader does not.
#[derive(Clone, Debug)]
pub(crate) struct Irregularity {
    pub span: Span,
    pub fault: &'static str,
    pub help: &'static str,
}

impl Decoded {
    /// Bytes of payload, as a provider counts them: inside any base64 or JSON of the transport.
    pub fn size(&self) -> usize {
        self.layers.iter().find(|layer| !layer.is_transport()).map_or(0, |layer| layer.size)
    }

    /// The parts that cloud-init runs as scripts, in any stage.
    pub fn scripts(&self) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(|part| !part.is_dropped && part.content_type.starts_with(SCRIPT))
    }

    /// `machine` and `unmatched` together, so that a review misses nothing.
    pub fn shown_machine(&self) -> Machine {
        let mut machine = self.machine.clone();
        machine.files.extend_from_slice(&self.unmatched.files);
        machine.parts.extend_from_slice(&self.unmatched.parts);
        machine
    }

    /// [`Self::shown_machine`], with `leftover_files` and the files of extra cloud-config parts.
    pub fn merged_machine(&self) -> Machine {
        let mut machine = self.shown_machine();
        machine.files.extend_from_slice(&self.leftover_files);
        let is_extra = |part: &&Part| self.machine.parts.iter().any(|it| it.content == part.text);
        let configs = self.parts.iter().filter(is_extra).filter_map(|part| part.config.as_ref());
        machine.files.extend(configs.flat_map(|config| super::cloud_config(config).machine.files));
        machine
    }
}

/// One encoding or container.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Layer {
    /// Such as `base64`, `gzip` or `multipart/mixed`.
    pub kind: String,
    /// Bytes, before this layer is undone.
    pub size: usize,
    /// How many layers lie around it.
    pub depth: usize,
}

impl Layer {
    pub const GZIP: &str = "gzip";
    pub const BASE64: &str = "base64";
    pub const JSON: &str = "JSON";
    pub const AWS_TEXT: &str = "AWS CLI text";
    pub const DATA_URL: &str = "data URL";

    /// Whether it only carries the payload to or from a provider.
    pub fn is_transport(&self) -> bool {
        [Self::BASE64, Self::JSON, Self::AWS_TEXT, Self::DATA_URL].contains(&self.kind.as_str())
    }
}

/// One document for cloud-init. A blob without MIME is its own only part.
#[derive(Clone, Debug, Default)]
pub(crate) struct Part {
    /// As declared, or else `part-001` onwards.
    pub name: Text,
    /// In lower case.
    pub declared_type: Option<Text>,
    /// The type that cloud-init gives it. A template is `text/jinja2`.
    pub content_type: String,
    /// Its span covers a whole source, so `Span::new(text.span.file, range)` is a place in it.
    pub text: Text,
    /// The value of its `Merge-Type` header.
    pub merge_rule: Option<Text>,
    /// The value of its `Launch-Index` header.
    pub launch_index: Option<Text>,
    /// The part's own document, before any merge, if it is a cloud-config that parses.
    pub config: Option<Node>,
    /// cloud-init skips it, or gives up on it. One of the losses says why.
    pub is_dropped: bool,
}

impl Part {
    /// The place of its declared type, or else of its name.
    pub fn type_span(&self) -> Span {
        self.declared_type.as_ref().map_or(self.name.span, |declared| declared.span)
    }
}

/// Something that runs on the node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    /// Such as `boothook`, `bootcmd`, `per-boot` or `script`.
    pub stage: &'static str,
    pub name: String,
}

/// The machine that one config describes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Piece {
    pub machine: Machine,
    pub leftovers: Leftovers,
    pub losses: Vec<Loss>,
}

/// What has no place in a [`Machine`]. Each entry of a config is in exactly one of the two.
#[derive(Clone, Debug, Default)]
pub(crate) struct Leftovers {
    /// Top-level entries, which together are a config of the same kind. Of a list such as
    /// `write_files` or `storage.files`, only the items without a place are here, each one whole.
    pub entries: Vec<Entry>,
    /// Why each such item was left over, at the key or value that is the cause.
    pub reasons: Vec<Spanned<String>>,
}

impl Leftovers {
    /// The entries as one config.
    pub fn config(&self) -> Node {
        Node { value: Value::Map(self.entries.clone()), span: Span::NONE }
    }
}

/// Something that the user-data says, and that the node will not get.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Loss {
    pub kind: LossKind,
    /// What is lost.
    pub span: Span,
    /// What takes its place, if anything does.
    pub winner: Option<Span>,
    /// In lower case, as in a diagnostic.
    pub message: String,
    pub help: String,
}

impl Loss {
    pub(super) fn new(kind: LossKind, span: Span, message: impl Into<String>, help: &str) -> Self {
        Self { kind, span, winner: None, message: message.into(), help: help.to_owned() }
    }

    pub fn diagnostic(&self, severity: Severity) -> Diagnostic {
        let code = match self.kind {
            LossKind::Dropped | LossKind::Damaged => Code::DROPPED_AT_BOOT,
            LossKind::Overwritten => Code::PART_CONFLICT,
            LossKind::DuplicateKey => Code::DUPLICATE_KEY,
            LossKind::DuplicatePath => Code::DUPLICATE_PATH,
            LossKind::ModuleFails => Code::BAD_ENCODED_CONTENT,
        };
        let found =
            Diagnostic::new(severity, code, self.winner.unwrap_or(self.span), &self.message);
        match self.winner {
            Some(_) => found.related(self.span, "this is lost").help(&self.help),
            None => found.help(&self.help),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LossKind {
    /// A part, or all of the user-data, is skipped: for its type, its encoding, its syntax or its
    /// merge rule.
    Dropped,
    /// A merge keeps only one of two values, or two scripts have one name.
    Overwritten,
    /// Text arrives changed, as non-ASCII does inside MIME.
    Damaged,
    /// A key appears twice in one map.
    DuplicateKey,
    /// `write_files` replaces a file that it has written itself.
    DuplicatePath,
    /// A module gives up on an entry and what follows it, such as on bad base64 in `write_files`.
    ModuleFails,
}

impl LossKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Dropped => "dropped",
            Self::Overwritten => "overwritten",
            Self::Damaged => "damaged",
            Self::DuplicateKey => "duplicate-key",
            Self::DuplicatePath => "duplicate-path",
            Self::ModuleFails => "module-fails",
        }
    }
}
