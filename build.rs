//! Embeds `snippets/`, so that adding a snippet takes no Rust.

use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs, io};

#[allow(clippy::disallowed_methods, reason = "Cargo speaks to a build script this way")]
fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=snippets");
    let mut names = Vec::new();
    for entry in fs::read_dir("snippets")? {
        let file = entry?.file_name();
        names.extend(file.to_string_lossy().strip_suffix(".yaml").map(str::to_owned));
    }
    names.sort();

    let mut table = String::new();
    for name in names {
        let path = format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/snippets/{name}.yaml")"#);
        let _ = writeln!(table, "({name:?}, include_str!({path})),");
    }
    let folder = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    fs::write(folder.join("snippets.rs"), format!("&[{table}]"))
}
