//! Embeds `snippets/` and `data/stores/`, so that adding a snippet or a secret store takes no Rust.

use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    embed("snippets", "yaml", "snippets.rs")?;
    embed("data/stores", "sh", "stores.rs")
}

/// Writes to `output` a table of the names and texts of the files in `folder` with this `extension`.
#[allow(clippy::disallowed_methods, reason = "Cargo passes `OUT_DIR` in the environment")]
fn embed(folder: &str, extension: &str, output: &str) -> io::Result<()> {
    println!("cargo::rerun-if-changed={folder}");
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        let file = entry?.file_name();
        let suffix = format!(".{extension}");
        names.extend(file.to_string_lossy().strip_suffix(&suffix).map(str::to_owned));
    }
    names.sort();

    let mut table = String::new();
    for name in names {
        let path =
            format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/{folder}/{name}.{extension}")"#);
        let _ = writeln!(table, "({name:?}, include_str!({path})),");
    }
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    fs::write(out_dir.join(output), format!("&[{table}]"))
}
