//! The token and the keys that the node fetches from a store.

use super::config::{Config, JOIN_TOKEN};
use crate::base::source::Span;
use crate::kubernetes::secrets::{PAIRS, Pair, STORED_TOKEN, TOKEN_FILE, pki_name};
use crate::model::machine::{File, Purpose, Step};
use crate::model::spec::{Role, Spec};
use crate::syntax::shell;

/// `_fits KEY PUBLIC OPTIONS...` fails unless the two files are a pair. The options make openssl
/// print the public key in `PUBLIC`.
const FITS: &str = r#"_fits() {
_public=$(openssl pkey -pubout -passin pass: -in "$1") && [ "$_public" = "$(openssl "${@:3}" -in "$2")" ] ||
{ echo "$1 is not the key of $2"; exit 1; }
}"#;

/// The step that fetches what `kubernetes.store` has for this node. `files` are kubeadm's.
pub(super) fn step(config: &Config, files: &[File]) -> Option<Step> {
    let store = config.store.as_ref()?;
    let mut lines = Vec::new();
    if config.role != Role::Worker {
        let is_built_in = |name: &str| config.pki().iter().any(|it| it.0 == name);
        let names = PAIRS.iter().flat_map(|pair| [(pair.public, "644"), (pair.private, "600")]);
        for (name, mode) in names.filter(|(name, _)| !is_built_in(name)) {
            let install =
                format!("install -DTm{mode} /dev/stdin {}", shell::quote(&config.pki_path(name)));
            lines.push(store.join(&pki_name(name)).get(&install));
        }
        lines.extend(checks(config, &PAIRS));
    }
    let has_token = |file: &&File| file.text().is_some_and(|text| text.contains(STORED_TOKEN));
    let configs = Vec::from_iter(files.iter().filter(has_token).map(|file| file.path.as_str()));
    if !configs.is_empty() {
        let set = shell::words(["set_token", &format!("(){STORED_TOKEN}")].iter().chain(&configs));
        lines.push(store.join(TOKEN_FILE).get(&set));
    }
    (!lines.is_empty())
        .then(|| Step::generated(Purpose::ClusterSecrets, store.span(), lines.join("\n")))
}

/// The command that fetches the token again for the join configuration at `path`. After a long wait
/// or a `resume`, the first one may have expired.
pub(super) fn renew_token(config: &Config, path: &str) -> Option<String> {
    let store =
        config.store.as_ref().filter(|_| config.join.text_at(JOIN_TOKEN) == Some(STORED_TOKEN))?;
    Some(store.join(TOKEN_FILE).get(&shell::words(["set_token", "(token: .?)[a-z0-9.]{23}", path])))
}

/// The step that checks each key pair in the spec's own `files` that has a half from a store.
pub(super) fn check_step(config: &Config, spec: &Spec, span: Span) -> Option<Step> {
    let entry = |name| spec.files.iter().find(|file| *file.path.0 == config.pki_path(name));
    let is_fetched = |pair: &&Pair| {
        let (Some(public), Some(private)) = (entry(pair.public), entry(pair.private)) else {
            return false;
        };
        [public, private]
            .iter()
            .any(|it| it.content_from.as_ref().is_some_and(|from| from.store.is_some()))
    };
    let pairs = Vec::from_iter(PAIRS.iter().filter(is_fetched));
    (!pairs.is_empty())
        .then(|| Step::generated(Purpose::CheckKeys, span, checks(config, pairs).join("\n")))
}

fn checks<'a>(config: &Config, pairs: impl IntoIterator<Item = &'a Pair>) -> Vec<String> {
    let check = |pair: &Pair| {
        let options =
            if pair.public.ends_with(".crt") { "x509 -noout -pubkey" } else { "pkey -pubin" };
        format!(
            "_fits {} {options}",
            shell::words([pair.private, pair.public].map(|it| config.pki_path(it)))
        )
    };
    std::iter::once(FITS.to_owned()).chain(pairs.into_iter().map(check)).collect()
}
