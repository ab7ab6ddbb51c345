//! Making user-data smaller. The tests of compression and limits are in `compiler::packing`.

mod minify;
