//! Tests of snippets.
