//! Writes a spec for a file that users already have.
