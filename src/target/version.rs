//! Versions of Kubernetes and of cloud-init.

use std::fmt;

use serde_json::{Value as Json, json};

use crate::context::Context;
use crate::shape::{self, Shape};
use crate::yaml::Node;

/// `1.34.3`, or `1.34` for any release of that series.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version {
    pub major: u32,
    pub minor: u32,
    pub patch: Option<u32>,
}

impl Version {
    /// Reads `1.34`, `1.34.3` or `v1.34.3`. A suffix such as `-rc.1` or `+build` is passed over.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.strip_prefix(['v', 'V']).unwrap_or(text);
        let numbers = text.split(['-', '+']).next()?.split('.').map(|number| number.parse().ok());
        match numbers.collect::<Option<Vec<u32>>>()?[..] {
            [major, minor] => Some(Self { major, minor, patch: None }),
            [major, minor, patch] => Some(Self { major, minor, patch: Some(patch) }),
            _ => None,
        }
    }

    pub fn is_at_least(self, major: u32, minor: u32) -> bool {
        (self.major, self.minor) >= (major, minor)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}", self.major, self.minor)?;
        self.patch.map_or(Ok(()), |patch| write!(formatter, ".{patch}"))
    }
}

impl Shape for Version {
    fn read(node: &Node, cx: &mut Context) -> Option<Self> {
        shape::parsed(node, "a version", "write it as in `1.34.3`", cx, Self::parse)
    }

    fn schema() -> Json {
        json!({"type": ["string", "number"]})
    }
}
