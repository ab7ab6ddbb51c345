//! Tests of the compiler itself: reading, expanding, planning and the command line.

mod diagnostics;
