//! Regular expressions, each compiled on its first use. Their classes, such as `\w`, hold only ASCII.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use regex::bytes::{Regex, RegexBuilder};

/// A pattern of ucc's own code or data.
pub(crate) fn built_in(source: &str) -> Arc<Regex> {
    compiled(source).expect("the built-in patterns are valid")
}

/// Whether all of `text` matches `source`.
pub(crate) fn matches_whole(source: &str, text: &str) -> Result<bool, regex::Error> {
    Ok(compiled(&format!(r"\A(?:{source})\z"))?.is_match(text.as_bytes()))
}

fn compiled(source: &str) -> Result<Arc<Regex>, regex::Error> {
    static COMPILED: Mutex<BTreeMap<String, Arc<Regex>>> = Mutex::new(BTreeMap::new());
    let mut all = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    if !all.contains_key(source) {
        let regex = RegexBuilder::new(source).unicode(false).build()?;
        all.insert(source.to_owned(), Arc::new(regex));
    }
    Ok(Arc::clone(&all[source]))
}
