//! `ucc secrets`

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::console::{Console, Status};
use super::options::one_of;
use super::output::{self, create_private_folder, unwritable};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::Span;
use crate::base::source::files::folder_of;
use crate::kubernetes::secrets::{self, KeyType};
use crate::model::options::Options;

/// Generate the bootstrap token, certificate key and PKI for a new Kubernetes cluster
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  ucc secrets secrets && ucc build worker.yaml --secrets secrets"
)]
pub(super) struct Args {
    /// The folder to create. If it exists, it must be empty
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The key type for the three CAs and the service accounts [default: ecdsa for the CAs, rsa for the service accounts]
    #[arg(long, ignore_case = true, value_parser = one_of(KeyType::NAMES, KeyType::named))]
    key_type: Option<KeyType>,
    /// Replace only the token in an existing folder
    #[arg(long, conflicts_with = "key_type")]
    new_token: bool,
}

pub(super) fn run(args: Args, console: &Console) -> Status {
    console.run(&Options::default(), |cx| {
        let folder = &args.folder;
        if args.new_token {
            replace_token(folder, cx)?;
            console.say(&format!(
                "wrote a new token to {}: a running cluster learns it from `kubeadm token create`",
                folder.display()
            ));
            return Some(());
        }
        require_empty(folder, cx)?;
        #[expect(clippy::disallowed_methods, reason = "a certificate is valid from today")]
        let files = secrets::generate(args.key_type, SystemTime::now());
        let written = files.map_err(|error| io::Error::other(error.to_string()));
        if let Err(error) = written.and_then(|files| write(folder, &files)) {
            return cx.fail(unwritable(folder, &error).note(error.to_string()));
        }
        console.say(&format!("wrote {}: whoever reads it controls the cluster", folder.display()));
        Some(())
    })
}

fn replace_token(folder: &Path, cx: &mut Context) -> Option<()> {
    if !folder.join(secrets::pki_name(secrets::CA.public)).is_file() {
        let message =
            format!("`{}` is not a secrets folder: it has no `pki/ca.crt`", folder.display());
        let help = "name the cluster's folder, or leave `--new-token` out to make a new cluster's";
        return cx.fail(Diagnostic::error(Code::BAD_SECRETS, Span::NONE, message).help(help));
    }
    let path = folder.join(secrets::TOKEN_FILE);
    match secrets::new_token() {
        Ok(token) => output::write(&path, token.as_bytes(), true, cx),
        Err(error) => cx.fail(unwritable(&path, &io::Error::other(error.to_string()))),
    }
}

fn require_empty(folder: &Path, cx: &mut Context) -> Option<()> {
    let is_empty = fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none());
    if is_empty || fs::symlink_metadata(folder).is_err() {
        return Some(());
    }
    let message = format!("`{}` exists and is not an empty folder", folder.display());
    cx.fail(
        Diagnostic::error(Code::BAD_SECRETS, Span::NONE, message)
            .note("secrets are never overwritten, since a running cluster may depend on them")
            .help("keep using it, or name a new folder for a new cluster"),
    )
}

/// Writes to a temporary folder and then moves the files into place, so that a failed write leaves
/// no partial set of keys.
fn write(folder: &Path, files: &[(String, String)]) -> io::Result<()> {
    create_private_folder(folder)?;
    let draft = tempfile::Builder::new().prefix(".ucc").tempdir_in(folder)?;
    let ignore = (".gitignore".to_owned(), "*\n".to_owned());
    for (name, text) in files.iter().chain([&ignore]) {
        let path = draft.path().join(name);
        create_private_folder(folder_of(&path))?;
        let mut options = fs::OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.write(true).create_new(true).open(path)?.write_all(text.as_bytes())?;
    }
    // A second run that got this far at the same time would mix its keys with these.
    if fs::read_dir(folder)?.count() > 1 {
        return Err(io::ErrorKind::DirectoryNotEmpty.into());
    }
    for entry in fs::read_dir(&draft)?.collect::<io::Result<Vec<_>>>()? {
        fs::rename(entry.path(), folder.join(entry.file_name()))?;
    }
    Ok(())
}
