#![no_main]

#[allow(dead_code, reason = "each target uses one of the properties")]
#[path = "../../../tests/suite/support/properties.rs"]
mod properties;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| properties::function_text_holds(bytes));
