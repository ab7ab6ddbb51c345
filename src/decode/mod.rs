//! The way back: from bytes to a machine.
