//! The regular expressions of ucc's own code and data.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use regex::bytes::{Regex, RegexBuilder};

/// `source`, compiled on its first use. Its classes, such as `\w`, hold only ASCII.
pub(crate) fn compiled(source: &str) -> Arc<Regex> {
    static COMPILED: Mutex<BTreeMap<String, Arc<Regex>>> = Mutex::new(BTreeMap::new());
    let mut all = COMPILED.lock().expect("the built-in patterns are valid");
    let regex = all.entry(source.to_owned()).or_insert_with(|| {
        let regex = RegexBuilder::new(source).unicode(false).build();
        Arc::new(regex.expect("the built-in patterns are valid"))
    });
    Arc::clone(regex)
}
