//! Tests of size.
