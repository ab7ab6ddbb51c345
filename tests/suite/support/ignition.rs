//! Real `ignition-validate`. It opens no data URL, so the decoding here is the tests' own, and
//! shares nothing with ucc's. The boot tests have Ignition itself decode.

use std::io::Read;
use std::path::PathBuf;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::tools::{Verdict, tool};
use super::written::{self, WrittenFile};

pub struct Ignition(PathBuf);

/// A config that Ignition accepts.
#[derive(Debug)]
pub struct IgnitionConfig {
    /// The innermost config.
    pub config: Value,
    /// How many `config.replace` wrappers were around it.
    pub wrappers: usize,
    /// Those with inline content. An entry's `contents` and each `append` fragment are one write each.
    pub files: Vec<WrittenFile>,
}

impl Ignition {
    pub fn find() -> Self {
        Self(tool("ignition").join("usr/bin/ignition-validate"))
    }

    /// The validator's verdict on the outermost config.
    pub fn validate(&self, config: impl AsRef<[u8]>) -> Verdict {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, config).unwrap();
        Verdict::of(Command::new(&self.0).arg(file.path()))
    }

    /// Requires silence, since a warning exits with 0, for the config and for each one wrapped in it.
    #[track_caller]
    pub fn accept(&self, config: impl AsRef<[u8]>) -> IgnitionConfig {
        let verdict = self.validate(&config).success();
        assert_eq!(verdict.stdout + &verdict.stderr, "", "ignition-validate warns");
        let config: Value = serde_json::from_slice(config.as_ref()).unwrap();
        if let Some(inner) = inline(&config["ignition"]["config"]["replace"]) {
            let inner = self.accept(inner);
            return IgnitionConfig { wrappers: inner.wrappers + 1, ..inner };
        }
        let files = list(&config["storage"]["files"]).iter().flat_map(writes).collect();
        IgnitionConfig { config, wrappers: 0, files }
    }
}

impl IgnitionConfig {
    #[track_caller]
    pub fn file(&self, path: &str) -> &WrittenFile {
        written::find(&self.files, path)
    }
}

/// The items of a JSON array. Any other value has none.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn writes(file: &Value) -> Vec<WrittenFile> {
    let owner = |key: &str| match (file[key]["name"].as_str(), file[key]["id"].as_u64()) {
        (Some(name), _) => name.to_owned(),
        (None, None | Some(0)) => "root".to_owned(),
        (None, Some(id)) => id.to_string(),
    };
    let write = |bytes, append| WrittenFile {
        path: file["path"].as_str().unwrap().to_owned(),
        bytes,
        mode: file["mode"].as_u64().unwrap_or(0o644).try_into().unwrap(),
        owner: format!("{}:{}", owner("user"), owner("group")),
        append,
        defer: false,
    };
    let fragments = list(&file["append"]).iter().filter_map(inline).map(|bytes| write(bytes, true));
    inline(&file["contents"])
        .map(|bytes| write(bytes, false))
        .into_iter()
        .chain(fragments)
        .collect()
}

/// The bytes of a resource whose source is a data URL.
pub fn inline(resource: &Value) -> Option<Vec<u8>> {
    let (kind, data) = resource["source"].as_str()?.strip_prefix("data:")?.split_once(',')?;
    let bytes: Vec<u8> = if kind.ends_with(";base64") {
        BASE64_STANDARD.decode(data).unwrap()
    } else {
        percent_encoding::percent_decode_str(data).collect()
    };
    if resource["compression"] != "gzip" {
        return Some(bytes);
    }
    let mut plain = Vec::new();
    flate2::read::GzDecoder::new(bytes.as_slice()).read_to_end(&mut plain).unwrap();
    Some(plain)
}
