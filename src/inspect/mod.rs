//! Views of a machine that people can review.

mod compare;
mod counterparts;
pub(crate) mod difference;
mod items;
mod normalise;
mod recover;
pub(crate) mod report;
mod table;
mod text;

pub(crate) use compare::unified_diff;
pub(crate) use items::final_files;
pub(crate) use normalise::runcmd_steps;
pub(crate) use table::table;

use sha2::{Digest, Sha256};

use self::items::{Field, items};
use crate::base::context::Context;
use crate::base::diagnostic::mask::Secrets;
use crate::base::source::Input;
use crate::consumer::{self, Decoded};
use crate::model::machine::Machine;

/// Takes anyone's user-data apart, and reads ucc's own as the machine that it was made from.
pub(crate) fn decode(input: &Input, cx: &mut Context) -> Option<Decoded> {
    consumer::decode(input, recover::recover, cx)
}

/// The stable, masked, readable text of `machine`. Golden files store it, so it must not change.
pub(crate) fn view(machine: &Machine, secrets: &Secrets) -> String {
    text::show(&items(machine), secrets)
}

/// A SHA-256 in hex of what `machine` means, secrets included, whatever its encoding.
///
/// Users replace machines when it changes, so a release must not change it.
pub(crate) fn fingerprint(machine: &Machine) -> String {
    let mut hash = Sha256::new();
    let mut add = |tag: &str, bytes: &[u8]| {
        hash.update(format!("{tag} {}\n", bytes.len()));
        hash.update(bytes);
    };
    for item in items(machine) {
        add(item.kind.word(), item.name.as_bytes());
        for field in &item.fields {
            match field {
                Field::Value(label, value) | Field::Secret(label, value) => {
                    add(label, value.as_bytes());
                }
                Field::Content(bytes) => add("content", bytes),
            }
        }
    }
    hex::encode(hash.finalize())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::machine::{File, Step, User};

    fn machine(hash: &str) -> Machine {
        let user = User { name: "ops".into(), password_hash: Some(hash.into()), ..User::default() };
        Machine {
            users: vec![user],
            files: vec![File::new("/b", "a\r\n\n\\ \nend"), File::new("/a ", "").with_mode(0o600)],
            steps: vec![Step { retries: 2, ..Step::new("pull", "crictl pull x") }],
            ..Machine::default()
        }
    }

    /// Golden files and Terraform states hold these two, so a change here breaks users.
    #[test]
    fn the_view_and_the_fingerprint_are_stable() {
        let expected = [
            "user ops\n  password hash: <secret>\n",
            "file \"/a \"\n  mode: 0600\n  owner: root:root\n  content: empty\n",
            "file /b\n  mode: 0644\n  owner: root:root\n  ! \"a\\r\"\n  |\n  ! \"\\\\ \"\n  | end\n  \\ no final line break\n",
            "step pull\n  retries: 2\n  | crictl pull x\n",
        ];
        assert_eq!(view(&machine("x"), &Secrets::default()), expected.join("\n"));
        assert_eq!(
            fingerprint(&machine("x")),
            "3c77d01a712b0fe68753c4604eb56edc6138c871aecebfd28d0ce9d9f0b7c56c"
        );
    }

    #[test]
    fn a_secret_counts_in_the_fingerprint_and_the_order_of_files_does_not() {
        let mut reversed = machine("x");
        reversed.files.reverse();
        assert_eq!(fingerprint(&reversed), fingerprint(&machine("x")));
        assert_ne!(fingerprint(&machine("y")), fingerprint(&machine("x")));
    }
}
