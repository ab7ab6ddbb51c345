//! `ucc.yaml`, and golden files.
