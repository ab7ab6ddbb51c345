#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ucc::fuzzing::repository_key(bytes));
