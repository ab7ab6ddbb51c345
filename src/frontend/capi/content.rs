//! Files and users, and the Secrets that they take content from.

use super::{Translation, go_template};
use crate::base::context::Context;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::source::text::{as_text, normalise};
use crate::base::source::{Span, Spanned};
use crate::base::{codec, limits};
use crate::frontend::tree::{self, items, list, map, str_at};
use crate::model::target::Format;
use crate::syntax::schema::{FromYaml, Text, choice, record};
use crate::syntax::yaml::Node;

const FILE_KEYS: [&str; 8] = [
    "path",
    "permissions",
    "owner",
    "append",
    "encoding",
    "content",
    "contentFrom",
    "contentFormat",
];
const USER_KEYS: [&str; 12] = [
    "name",
    "gecos",
    "groups",
    "homeDir",
    "inactive",
    "shell",
    "passwd",
    "passwdFrom",
    "primaryGroup",
    "lockPassword",
    "sudo",
    "sshAuthorizedKeys",
];
/// A shorter line of a Secret, such as `}`, is not masked: it would match all over other text.
const SHORTEST_SECRET_LINE: usize = 8;

choice! {
    enum ContentFormat {
        Raw = "raw",
        Template = "template",
    }
}

record! {
    struct Source {
        "secret" secret: Reference,
    }

    struct Reference {
        "name" name: Text,
        "key" key: Text,
    }
}

impl Translation<'_> {
    /// Counts `bytes` that the file asks to be copied, and refuses them past the limit.
    fn charge(&self, bytes: usize, span: Span, cx: &mut Context) -> Option<()> {
        let before = self.copied.replace(self.copied.get().saturating_add(bytes));
        if before <= limits::TOTAL_INPUT_BYTES && self.copied.get() > limits::TOTAL_INPUT_BYTES {
            let limit = limits::mebibytes(limits::TOTAL_INPUT_BYTES);
            let message = format!("the files' contents are over the total input limit of {limit}");
            let error = Diagnostic::error(Code::LIMIT_EXCEEDED, span, message);
            cx.report(error.help("write large content once, and copy it in a command"));
        }
        (self.copied.get() <= limits::TOTAL_INPUT_BYTES).then_some(())
    }

    /// One key of a Secret: from `--secret`, or else from the file.
    pub(super) fn secret(&self, name: &str, key: &str, cx: &mut Context) -> Option<Vec<u8>> {
        let wanted = format!("{name}/{key}");
        let bytes = match self.options.secret.iter().rfind(|(supplied, _)| *supplied == wanted) {
            Some((_, path)) => {
                let bytes = cx.read(path, Span::NONE)?;
                crate::base::source::text::decode(&bytes).map_or(bytes, String::into_bytes)
            }
            None => stored_secret(&self.cluster.secret(name)?.0, key, cx)?,
        };
        let text = as_text(&bytes).unwrap_or_default().trim();
        let is_distinctive =
            |line: &&str| line.trim().len() >= SHORTEST_SECRET_LINE || *line == text;
        text.lines().filter(is_distinctive).for_each(|line| cx.secrets.add(line));
        Some(bytes)
    }

    /// Removes the key `from`, the alternative to `inline`, and reads the Secret that it names. A
    /// Secret that is not available reads as empty, with a warning that states the `effect`.
    fn referred_secret(
        &self,
        entry: &mut Node,
        [inline, from]: [&str; 2],
        effect: &str,
        cx: &mut Context,
    ) -> Option<Spanned<Vec<u8>>> {
        let source = entry.remove(from)?;
        if let Some(other) = tree::take(entry, inline) {
            let message = format!("`{inline}` and `{from}` exclude each other");
            let error = Diagnostic::error(Code::CONFLICTING_KEYS, source.span, message);
            return cx.fail(error.related(other.span, "also given here").help("keep one"));
        }
        let Reference { name, key, .. } = Source::read(&source, cx)?.secret;
        self.charge(0, name.span, cx)?;
        let errors = cx.errors();
        let bytes = self.secret(&name, &key, cx);
        self.charge(bytes.as_ref().map_or(0, Vec::len), name.span, cx)?;
        if bytes.is_none() && cx.errors() == errors {
            let message = format!("the file has no Secret `{name}` with `{key}`, so {effect}");
            let warning = Diagnostic::warning(Code::STAND_IN, name.span, message);
            cx.report(warning.help(format!("pass `--secret {name}/{key}=FILE`")));
        }
        Some(name.span.with(bytes.unwrap_or_default()))
    }

    pub(super) fn files(&self, version: &str, cx: &mut Context) -> Vec<Node> {
        // A ClusterClass's template has such an entry only to give its patches a list to add to.
        let files =
            items(self.config, "files").filter(|it| str_at(it, "path") != Some("/dev/null"));
        files.filter_map(|file| self.file(file, version, cx)).collect()
    }

    fn file(&self, supplied: &Node, version: &str, cx: &mut Context) -> Option<Node> {
        tree::expect_keys(supplied, &FILE_KEYS, cx)?;
        let mut file = supplied.clone();
        let effect = format!("`{}` is left empty", str_at(supplied, "path").unwrap_or("the file"));
        if let Some(bytes) =
            self.referred_secret(&mut file, ["content", "contentFrom"], &effect, cx)
        {
            let is_gzip = str_at(&file, "encoding") == Some("gzip");
            let content = as_text(&bytes).map(str::to_owned).unwrap_or_else(|| {
                let encoding = if is_gzip { "gzip+base64" } else { "base64" };
                file.set("encoding", Node::text(encoding, bytes.span));
                codec::base64(&bytes)
            });
            file.set("content", Node::text(content, bytes.span));
        }
        let is_template =
            tree::read(supplied, "contentFormat", cx) == Some(ContentFormat::Template);
        if let Some(content) = file.get("content").and_then(Node::spanned) {
            let actions = if is_template { content.matches("{{").count() } else { 0 };
            self.charge(actions.saturating_mul(version.len()), content.span, cx)?;
            let mut body = if is_template { render(&content, version, cx)? } else { content.value };
            // Cluster API writes text as a block scalar, which ends in exactly one line break.
            if str_at(&file, "encoding").is_none() && !body.is_empty() {
                body = normalise(&body).trim_end_matches('\n').to_owned() + "\n";
            }
            file.set("content", Node::text(body, content.span));
        }
        let is_default = |key: &str, value: &Node| {
            let default = [("permissions", "0644"), ("owner", "root:root"), ("append", "false")];
            value.as_str().is_some_and(|text| default.contains(&(key, text)))
        };
        let has_content = str_at(&file, "content").is_some();
        let keys = FILE_KEYS[..6].iter().filter(|key| has_content || **key != "encoding");
        let entries =
            keys.map(|key| (*key, tree::take(&mut file, key).filter(|it| !is_default(key, it))));
        Some(map(supplied.span, entries))
    }

    pub(super) fn users(&self, cx: &mut Context) -> Vec<Node> {
        items(self.config, "users").filter_map(|user| self.user(user, cx)).collect()
    }

    fn user(&self, supplied: &Node, cx: &mut Context) -> Option<Node> {
        tree::expect_keys(supplied, &USER_KEYS, cx)?;
        let mut user = supplied.clone();
        let effect = "the user gets no password";
        if let Some(hash) = self.referred_secret(&mut user, ["passwd", "passwdFrom"], effect, cx) {
            user.set("passwd", Node::text(String::from_utf8_lossy(&hash).trim(), hash.span));
        }
        // Templates write an optional key as `${KEY:=""}`.
        let keys = items(supplied, "sshAuthorizedKeys").filter(|key| key.as_str() != Some(""));
        user.set("sshAuthorizedKeys", list(supplied.span, keys.cloned())?);

        let lock: Option<Spanned<bool>> = tree::read(supplied, "lockPassword", cx);
        user.remove("lockPassword");
        let is_locked = match self.written_for {
            Format::Ignition => false,
            _ => lock.is_none_or(|lock| lock.value),
        };
        if is_locked && str_at(&user, "passwd").is_some() {
            user.set("lockPassword", Node::plain(true, supplied.span));
        }
        if let Some(lock) = lock.filter(|it| !it.value && self.written_for.needs_ignition()) {
            let message = "Cluster API would replace `sshd_config` to allow this user's password";
            let warning = Diagnostic::warning(Code::NOT_CARRIED_OVER, lock.span, message);
            cx.report(
                warning.help("if the image refuses passwords over SSH, add that file yourself"),
            );
        }
        Some(map(supplied.span, USER_KEYS.map(|key| (key, tree::take(&mut user, key)))))
    }
}

fn stored_secret(secret: &Node, key: &str, cx: &mut Context) -> Option<Vec<u8>> {
    if let Some(plain) = secret.get("stringData").and_then(|data| data.get(key)) {
        return String::read(plain, cx).map(String::into_bytes);
    }
    let encoded: Text = tree::read(secret.get("data")?, key, cx)?;
    codec::unbase64(encoded.as_bytes()).or_else(|| {
        let message = format!("the Secret's `{key}` is not base64");
        let error = Diagnostic::error(Code::BAD_ENCODED_CONTENT, encoded.span, message);
        cx.fail(error.help("encode it, or move it to `stringData`"))
    })
}

/// Fills in the one variable of `contentFormat: Template`.
fn render(template: &Text, version: &str, cx: &mut Context) -> Option<String> {
    let mut is_supported = true;
    let text = go_template::render(template, |action| {
        is_supported &= action == ".controlPlane.version";
        Some(version.to_owned())
    });
    if !is_supported {
        let message = "ucc fills in only `{{ .controlPlane.version }}` in a template";
        let error = Diagnostic::error(Code::NOT_CARRIED_OVER, template.span, message);
        return cx.fail(error.help("write the result out, or compute it in a command"));
    }
    Some(text)
}
