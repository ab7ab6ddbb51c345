//! Tests of size.

mod minify;
