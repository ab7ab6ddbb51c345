//! `ucc terraform`, and the module around it.

mod aws;
mod module;
mod protocol;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::common::inputs::{self, wrapped};

/// Characters that Terraform would change if they passed through one of its strings.
const NOT_NORMALISED: &str = "e\u{301} \u{212b} \u{f900}";

fn unbase64(value: &Value) -> Vec<u8> {
    STANDARD.decode(value.as_str().unwrap()).unwrap()
}

/// Lines of noise, of about `length` bytes in all.
fn noise(length: usize) -> String {
    wrapped(&inputs::noise(length / 65 * 64), 64)
}
