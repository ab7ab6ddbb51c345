//! A cluster's token and PKI, and the folder that holds them.
//!
//! The folder is stored data: users keep it for as long as their cluster lives.

mod generate;
mod pem;

use std::path::PathBuf;

pub(crate) use generate::{KeyType, generate, new_token};

use self::pem::Block;
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::{Span, Spanned, text};
use crate::model::options::Options;
use crate::model::spec::Kubernetes;
use crate::syntax::schema::Text;

pub(crate) const TOKEN_FILE: &str = "token";
/// The placeholder for the token in kubeadm's files, until the node has fetched it.
pub(crate) const STORED_TOKEN: &str = "@ucc.token@";
const PKI_FOLDER: &str = "pki";
/// The lengths of a token's public and secret part.
const TOKEN_PARTS: [usize; 2] = [6, 16];

/// A key and its public half, under the names that kubeadm gives them.
pub(crate) struct Pair {
    pub public: &'static str,
    pub private: &'static str,
    /// The common name of a CA. The service accounts' key has no certificate.
    authority: Option<&'static str>,
}

pub(crate) const CA: Pair =
    Pair { public: "ca.crt", private: "ca.key", authority: Some("kubernetes") };
pub(crate) const PROXY_CA: Pair = Pair {
    public: "front-proxy-ca.crt",
    private: "front-proxy-ca.key",
    authority: Some("front-proxy-ca"),
};
pub(crate) const ETCD_CA: Pair =
    Pair { public: "etcd/ca.crt", private: "etcd/ca.key", authority: Some("etcd-ca") };
pub(crate) const ACCOUNTS: Pair = Pair { public: "sa.pub", private: "sa.key", authority: None };
pub(crate) const PAIRS: [Pair; 4] = [CA, PROXY_CA, ETCD_CA, ACCOUNTS];

/// What one node gets from the folder.
#[derive(Clone, Debug)]
pub(crate) struct Secrets {
    /// `None` with `kubernetes.store`, where the node fetches it.
    pub token: Option<Text>,
    pub ca_hashes: Spanned<Vec<String>>,
    /// Names below kubeadm's certificate folder, with their PEM. A worker has none.
    pub pki: Vec<(&'static str, String)>,
}

pub(crate) fn is_token(text: &str) -> bool {
    text.split('.').map(str::len).eq(TOKEN_PARTS)
        && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.'))
}

/// The hashes for `kubernetes.caCert`, which may also be in base64, as a kubeconfig has it.
pub(crate) fn ca_cert_hashes(pem: &Text, cx: &mut Context) -> Option<Spanned<Vec<String>>> {
    let Some(hashes) = ca_cert_blocks(pem).and_then(|blocks| pem::hashes(&blocks)) else {
        let message = "`caCert` is not a certificate in PEM";
        let help = "give the whole text of the cluster's `ca.crt`, for example with `--set-file`";
        return cx.fail(Diagnostic::error(Code::INVALID_VALUE, pem.span, message).help(help));
    };
    Some(pem.span.with(hashes))
}

/// `kubernetes.caCert` as the text of a file.
pub(crate) fn ca_cert_text(pem: &Text) -> Option<String> {
    Some(ca_cert_blocks(pem)?.iter().map(Block::to_string).collect())
}

fn ca_cert_blocks(pem: &str) -> Option<Vec<Block>> {
    let decoded =
        crate::base::codec::unbase64(pem.as_bytes()).and_then(|it| String::from_utf8(it).ok());
    pem::blocks(decoded.as_deref().unwrap_or(pem))
}

/// Reads the folder that the option or the spec names. Without `with_pki` no key is opened, and
/// with `kubernetes.store` nothing but the CA's certificate.
pub(crate) fn read(
    kubernetes: &Kubernetes,
    options: &Options,
    with_pki: bool,
    cx: &mut Context,
) -> Option<Secrets> {
    let folder = match &options.secrets {
        Some(path) => Folder { path: path.clone(), named: None },
        None => {
            let name = kubernetes.secrets.as_ref()?;
            Folder { path: cx.locate(name)?, named: Some(name) }
        }
    };
    let is_stored = kubernetes.store.is_some();
    let token = if is_stored { None } else { Some(folder.span().with(folder.token(cx)?)) };
    let authority = folder.pem(CA.public, cx)?;
    let Some(hashes) = pem::hashes(&authority) else {
        return folder.damaged(&pki_name(CA.public), "is not a certificate", cx);
    };
    hashes.iter().for_each(|hash| cx.secrets.add_public(hash));
    let ca_hashes = folder.span().with(hashes);
    if is_stored {
        let text: String = authority.iter().map(Block::to_string).collect();
        cx.secrets.add_public(&text);
        return Some(Secrets {
            token,
            ca_hashes,
            pki: Vec::from_iter(with_pki.then_some((CA.public, text))),
        });
    }
    let pairs: Vec<_> = PAIRS.iter().filter(|_| with_pki).map(|it| folder.pair(it, cx)).collect();
    let pki = pairs.into_iter().collect::<Option<Vec<_>>>()?.concat();
    Some(Secrets { token, ca_hashes, pki })
}

pub(crate) fn pki_name(name: &str) -> String {
    format!("{PKI_FOLDER}/{name}")
}

struct Folder<'a> {
    path: PathBuf,
    /// The folder as the spec names it. `None` if an option does, whose path is not confined to the
    /// root.
    named: Option<&'a Text>,
}

impl Folder<'_> {
    fn span(&self) -> Span {
        self.named.map_or(Span::NONE, |name| name.span)
    }

    fn damaged<T>(&self, name: &str, error: &str, cx: &mut Context) -> Option<T> {
        let message = format!("`{}` {error}", self.path.join(name).display());
        let help = "restore the folder, or make one for a new cluster with `ucc secrets DIR`";
        cx.fail(Diagnostic::error(Code::BAD_SECRETS, self.span(), message).help(help))
    }

    fn text(&self, name: &str, cx: &mut Context) -> Option<String> {
        let path = self.path.join(name);
        if cx.canonical(&path).is_none() {
            return self.damaged(name, "is missing", cx);
        }
        if let Some(folder) = self.named {
            cx.locate(&folder.span.with(format!("{folder}/{name}")))?;
        }
        match text::decode(&cx.read(&path, self.span())?) {
            Ok(text) => Some(text),
            Err(_) => self.damaged(name, "is not UTF-8 text", cx),
        }
    }

    fn token(&self, cx: &mut Context) -> Option<String> {
        let token = self.text(TOKEN_FILE, cx)?.trim().to_owned();
        if !is_token(&token) {
            return self.damaged(TOKEN_FILE, "does not hold a bootstrap token", cx);
        }
        cx.secrets.add_from(&token, self.span());
        Some(token)
    }

    fn pem(&self, name: &str, cx: &mut Context) -> Option<Vec<Block>> {
        let name = pki_name(name);
        let blocks = pem::blocks(&self.text(&name, cx)?);
        blocks.or_else(|| self.damaged(&name, "is not whole, unencrypted PEM", cx))
    }

    fn pair(&self, pair: &Pair, cx: &mut Context) -> Option<[(&'static str, String); 2]> {
        let (public, private) = (self.pem(pair.public, cx), self.pem(pair.private, cx));
        let (public, private) = (public?, private?);
        if !pem::belong_together(&public, &private) {
            let error = format!("is not the key of `{}`", pki_name(pair.public));
            return self.damaged(&pki_name(pair.private), &error, cx);
        }
        Some([(pair.public, public), (pair.private, private)].map(|(name, blocks)| {
            let text: String = blocks.iter().map(Block::to_string).collect();
            match name == pair.private {
                true => cx.secrets.add_from(&text, self.span()),
                false => cx.secrets.add_public(&text),
            }
            (name, text)
        }))
    }
}
