//! Butane's variants and versions, and what each of them refuses.

use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::consumer::fields::is_blank;
use crate::consumer::ignition::keys::EXPERIMENTAL;
use crate::frontend::dialect::too_new;
use crate::frontend::tree::{self, items};
use crate::syntax::schema::Text;
use crate::syntax::yaml::Node;

/// Each variant, its first version, and for each version from there on the minor version of
/// Ignition 3 that it writes. The last version is experimental.
const VARIANTS: [(&str, [u8; 2], &[u8]); 5] = [
    ("fcos", [1, 0], &[0, 1, 2, 2, 3, 4, 5, 6, EXPERIMENTAL]),
    ("flatcar", [1, 0], &[3, 4, EXPERIMENTAL]),
    ("openshift", [4, 8], &[2, 2, 2, 2, 2, 2, 4, 4, 4, 4, 4, 5, 5, 5, 5, EXPERIMENTAL]),
    ("r4e", [1, 0], &[3, 4, EXPERIMENTAL]),
    ("fiot", [1, 0], &[4, EXPERIMENTAL]),
];
/// What the variants for edge devices do not have.
const NOT_ON_EDGE: [&str; 5] =
    ["kernelArguments", "storage.disks", "storage.filesystems", "storage.luks", "storage.raid"];

pub(super) fn is_variant(name: &str) -> bool {
    VARIANTS.iter().any(|variant| variant.0 == name)
}

pub(super) struct Variant {
    name: &'static str,
    /// The name as the config spells it.
    typed: Text,
    pub version: Text,
    /// It writes spec 3.`minor`.
    pub minor: u8,
}

impl Variant {
    pub fn read(document: &Node, cx: &mut Context) -> Option<Self> {
        let typed = tree::required(document, "variant", cx)?;
        let version = tree::required(document, "version", cx)?;
        let Some((name, [major, first], minors)) =
            VARIANTS.iter().find(|(name, ..)| name.eq_ignore_ascii_case(&typed))
        else {
            let message = format!("Butane has no variant `{typed}`");
            let error = Diagnostic::error(Code::NOT_IMPORTABLE, typed.span, message);
            return cx.fail(error.suggest(&typed, VARIANTS.map(|(name, ..)| name)));
        };
        let spell = |(minor, own): (&u8, u8)| {
            format!("{major}.{own}.0{}", if *minor == EXPERIMENTAL { "-experimental" } else { "" })
        };
        let versions: Vec<String> = minors.iter().zip(*first..).map(spell).collect();
        let Some(index) = versions.iter().position(|known| *known == version.value) else {
            let message =
                format!("the variant `{typed}` has no version `{version}` that ucc knows");
            let error = Diagnostic::error(Code::NOT_IMPORTABLE, version.span, message);
            return cx.fail(error.help(format!("use one of {}", versions.join(", "))));
        };
        Some(Self { name, typed, version, minor: minors[index] })
    }

    /// Whether the variant is `fcos`, or derived from it.
    pub fn is_coreos(&self) -> bool {
        matches!(self.name, "fcos" | "openshift")
    }

    pub fn has_boot_device(&self) -> bool {
        self.is_coreos() && self.minor >= 2 && *self.version != "1.2.0"
    }

    /// Refuses a variant whose machines no spec describes.
    pub fn expect_compiled(&self, cx: &mut Context) -> Option<()> {
        if matches!(self.name, "fcos" | "flatcar") {
            return Some(());
        }
        let message = format!("ucc does not compile the Butane variant `{}`", self.typed);
        let error = Diagnostic::error(Code::NOT_IMPORTABLE, self.typed.span, message);
        cx.fail(error.help("import the Ignition config that `butane --raw` writes for it"))
    }

    /// Takes out of `config` the top-level keys that are not this variant's, or not Ignition's.
    pub fn remove_others(&self, document: &Node, config: &mut Node, cx: &mut Context) {
        let is_openshift = self.name == "openshift";
        let keys = [
            ("boot_device", "bootDevice", self.has_boot_device()),
            ("grub", "grub", self.is_coreos()),
            ("metadata", "metadata", is_openshift),
            ("openshift", "openshift", is_openshift),
        ];
        for (typed, key, _) in keys.into_iter().filter(|(.., is_own)| !is_own) {
            if let Some(entry) = config.remove(key).and(document.entry(typed)) {
                cx.report(too_new(entry));
            }
        }
        let [metadata, _] = ["metadata", "openshift"].map(|key| config.remove(key));
        if is_openshift {
            self.check_machine_config(metadata.as_ref(), cx);
        }
    }

    fn check_machine_config(&self, metadata: Option<&Node>, cx: &mut Context) {
        const ROLE: &str = "machineconfiguration.openshift.io/role";
        let name = metadata.and_then(|it| it.get("name"));
        let role = metadata.and_then(|it| it.get("labels")?.get(ROLE));
        if name.is_none() || role.is_none() {
            let span = metadata.map_or(self.typed.span, |it| it.span);
            let error = Diagnostic::error(
                Code::MISSING_KEY,
                span,
                "a MachineConfig needs a name and a role",
            );
            cx.report(error.help(format!("give `metadata` a `name`, and the label `{ROLE}`")));
        }
        let message = "this is checked as the Ignition config inside its MachineConfig";
        cx.report(
            Diagnostic::new(Severity::Note, Code::NOT_CHECKED, self.typed.span, message)
                .note("left out: the section `openshift`, and the fields that OpenShift forbids")
                .help("`butane --strict` checks those"),
        );
    }

    /// Refuses what Ignition has, and this variant's system lacks.
    pub fn refuse_unsupported(&self, config: &Node, cx: &mut Context) {
        let volumes = |key| items(config, "storage.luks").filter_map(move |it| it.entry(key));
        let entries: Vec<_> = match self.name {
            "flatcar" => {
                volumes(if self.minor == EXPERIMENTAL { "cex" } else { "clevis" }).collect()
            }
            "r4e" | "fiot" => {
                let entry = |path: &str| match path.split_once('.') {
                    Some((section, key)) => config.get(section)?.entry(key),
                    None => config.entry(path),
                };
                NOT_ON_EDGE.into_iter().filter_map(entry).collect()
            }
            _ => return,
        };
        for entry in entries.into_iter().filter(|entry| !is_blank(&entry.value)) {
            let message = format!("Butane refuses this for `{}` {}", self.name, self.version);
            let error = Diagnostic::error(Code::UNSUPPORTED_FEATURE, entry.key.span, message);
            cx.report(error.help("remove it, or use a variant and version that have it"));
        }
    }
}
