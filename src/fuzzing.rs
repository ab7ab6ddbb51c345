//! What `cargo fuzz` and the seeded tests below call. Each takes any bytes, and must not panic.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use lsp_server::{Connection, Message, Notification, Request};
use serde_json::json;

use crate::base::context::Context;
use crate::base::source::Input;
use crate::base::source::files::{EntryKind, Files};
use crate::compile::{self, Plan};
use crate::emit::pack;
use crate::frontend::detect::Kind;
use crate::import::{Template, import};
use crate::model::options::Options;
use crate::model::target::{Compression, Provider, Target};
use crate::project::query::Query;
use crate::project::{Job, Project, golden};
use crate::render::{self, MessageFormat};
use crate::syntax::{minify, openpgp};
use crate::{check, diagnose, frontend, inspect, lsp};

const INPUT: &str = "input";

/// A disk on which every folder exists, and no file but [`INPUT`].
#[derive(Debug)]
struct OneFile(Vec<u8>);

impl Files for OneFile {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        (path == INPUT).then(|| self.0.clone()).ok_or(io::ErrorKind::NotFound.into())
    }

    fn canonical(&self, _: &Path) -> io::Result<PathBuf> {
        Ok(PathBuf::from("/"))
    }

    fn list(&self, _: &Path) -> io::Result<Vec<(String, EntryKind)>> {
        Ok(Vec::new())
    }

    fn link_target(&self, _: &Path) -> Option<PathBuf> {
        None
    }
}

/// Runs `work` on `bytes`, and then shows what it reported.
fn with_input(bytes: &[u8], work: impl FnOnce(&Input, &mut Context) -> Option<()>) {
    let mut cx = Context::default().with_files(Arc::new(OneFile(bytes.into())));
    let outcome = work(&Input { name: INPUT.into(), path: None, bytes: bytes.into() }, &mut cx);
    assert!(outcome.is_some() || cx.has_errors(), "a refusal must say why");
    for format in [MessageFormat::Human, MessageFormat::Json] {
        assert!(!render::report(&cx, format, false).contains('\x1b'));
    }
}

/// Compression would take most of the time, and reads nothing.
fn uncompressed() -> Options {
    Options { compression: Some(Compression::None), ..Options::default() }
}

/// Compiles a spec, or a Cluster API or kops file. What comes out must decode.
pub fn spec(bytes: &[u8]) {
    with_input(bytes, |input, cx| {
        let plan = compile::plan(input, &Options::default(), cx)?;
        let provider = Provider::standard();
        let plain = Target { compression: Compression::None, provider, ..plan.target };
        let bytes = pack::unchecked(&plan.machine, &plain, None).bytes;
        let built = Input { name: "output".into(), path: None, bytes };
        assert!(crate::inspect::decode(&built, cx).is_some(), "the output does not decode");
        Some(())
    });
}

/// Decodes user-data, and checks and shows the machine.
pub fn decoder(bytes: &[u8]) {
    with_input(bytes, |input, cx| {
        let machine = crate::inspect::decode(input, cx)?.machine;
        check::machine(&machine, None, cx);
        assert!(!inspect::view(&machine, &cx.secrets).contains('\x1b'));
        Some(())
    });
}

/// Checks a file of any kind, and imports it, also as a Terraform template.
pub fn any_file(bytes: &[u8]) {
    let options = uncompressed();
    with_input(bytes, |input, cx| {
        diagnose::file(input, Kind::of(bytes), None, &options, cx);
        Some(())
    });
    for template in [Template::None, Template::Terraform] {
        with_input(bytes, |input, cx| import(input, None, template, &options, cx).map(drop));
    }
}

/// Reads the bytes as `ucc.yaml`, as Terraform's query and as a golden file.
pub fn project(bytes: &[u8]) {
    static PLAN: LazyLock<Plan> = LazyLock::new(|| {
        let spec = Input { name: "spec".into(), path: None, bytes: b"packages: [jq]".into() };
        compile::plan(&spec, &uncompressed(), &mut Context::default()).expect("the spec is valid")
    });
    let path = Path::new(INPUT);
    with_input(bytes, |_, cx| Project::load(path, &uncompressed(), cx).map(drop));
    with_input(bytes, |_, cx| Query::read(bytes, uncompressed(), cx).map(drop));
    let mut job = Job::of_spec(Path::new("spec"), &uncompressed());
    job.golden = path.into();
    with_input(bytes, |_, cx| golden::compare(&job, &PLAN, "built\n", |_| String::new(), cx));
}

/// Opens the text in the language server, and asks about several places. Each request must get a
/// result.
pub fn editor(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let (server, client) = Connection::memory();
    let send = |message: Message| client.sender.send(message).expect("the server's end is open");
    let document = json!({"uri": "file:///no/such/folder/a.ucc.yaml", "text": text});
    send(Request::new(0.into(), "initialize".into(), json!({})).into());
    send(Notification::new("initialized".into(), json!({})).into());
    send(
        Notification::new("textDocument/didOpen".into(), json!({"textDocument": document})).into(),
    );
    let mut requests = 1;
    // The last bytes choose the places, so that the fuzzer can move them.
    for place in bytes.rchunks_exact(2).take(3) {
        let line = usize::from(place[0]) % (text.lines().count() + 1);
        let position = json!({"line": line, "character": place[1] % 64});
        let range = json!({"start": position, "end": position});
        let params = json!({"textDocument": document, "position": position, "range": range});
        for method in ["completion", "hover", "definition", "codeAction", "inlayHint"] {
            send(Request::new(requests.into(), format!("textDocument/{method}"), &params).into());
            requests += 1;
        }
    }
    drop(client.sender);
    let settings = lsp::Settings { options: uncompressed(), files_dir: None };
    lsp::serve(server, settings).expect("the server ends with its connection");
    let is_result =
        |it: &Message| serde_json::to_value(it).is_ok_and(|it| it.get("result").is_some());
    assert_eq!(client.receiver.iter().filter(is_result).count(), requests as usize);
}

/// Reads a package repository's OpenPGP keys. What comes out must read as the same keys.
pub fn repository_key(bytes: &[u8]) {
    if let Ok(armored) = openpgp::armored_keys(bytes) {
        assert_eq!(openpgp::armored_keys(armored.as_bytes()), Ok(armored));
    }
}

/// Substitutes clusterctl's variables. Every edit must lie inside both texts.
pub fn substitution(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let lookup = |name: &str| ["", "é/b.c", "a b\n${A}"].get(name.len() % 4).copied();
    if let Ok(result) = frontend::substitute::substitute(&text, &lookup) {
        for edit in result.edits {
            assert!(text.get(edit.old).is_some() && result.text.get(edit.new).is_some());
        }
    }
}

/// Minifies text as every kind of file. Only blanks and comments go, so it never grows.
pub fn minifier(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let paths =
        ["/a", "/a.yaml", "/a.toml", "/etc/systemd/system/a.service", "/etc/sysctl.d/a.conf"];
    let results = paths.iter().map(|path| minify::file(path, &text)).chain([minify::bash(&text)]);
    for smaller in results.flatten() {
        let mut original = text.chars();
        assert!(smaller.chars().filter(|c| !c.is_whitespace()).all(|c| original.any(|it| it == c)));
        assert!(smaller.len() <= text.len());
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::RngSeed;

    /// Pieces that mean something to one of the parsers.
    const PIECES: &[&str] = &[
        "",
        "\n",
        "\r",
        "\t",
        " ",
        "é",
        "\0",
        "\x1b",
        "'",
        "\"",
        "\\",
        ": ",
        "- ",
        "#",
        "[",
        "{",
        "}",
        "&a ",
        "*a",
        "|",
        "${{",
        "}}",
        "${%",
        "${A",
        "${A:=",
        "$(",
        "`",
        "<<E\n",
        "--",
        "=",
        "%",
        "/",
        "..",
        "99999999999",
    ];

    /// Small real inputs: the fixtures, and everything that fuzzing has ever found.
    fn samples() -> Vec<Vec<u8>> {
        let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures");
        let folders =
            ["", "diagnostics", "expected", "fuzz", "reading"].map(|name| root.join(name));
        let entries = folders.iter().flat_map(std::fs::read_dir).flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
        paths.retain(|path| {
            path.extension().is_none_or(|it| it != "stderr")
                && !path.ends_with("limit-exceeded.yaml")
        });
        paths.sort();
        paths.iter().flat_map(std::fs::read).collect()
    }

    fn through_every_parser(bytes: &[u8]) {
        use super::*;
        let parsers =
            [spec, decoder, any_file, project, editor, repository_key, substitution, minifier];
        for parser in parsers {
            parser(bytes);
        }
    }

    #[test]
    fn no_sample_breaks_a_parser() {
        let samples = samples();
        assert!(samples.len() > 50);
        samples.iter().for_each(|sample| through_every_parser(sample));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::with_cases(500)
        })]

        #[test]
        fn no_damaged_sample_breaks_a_parser(
            mut bytes in select(samples()),
            edits in prop::collection::vec((any::<Index>(), 0..4usize, select(PIECES)), 1..5),
        ) {
            for (place, removed, piece) in edits {
                let at = place.index(bytes.len() + 1);
                bytes.splice(at..(at + removed).min(bytes.len()), piece.bytes());
            }
            through_every_parser(&bytes);
        }
    }
}
