#![no_main]

#[allow(dead_code, unused_imports, reason = "only the reader of requests is used")]
#[path = "../../../src/layer/protocol/mod.rs"]
mod protocol;

use protocol::{Request, Wire};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut rest = bytes;
    if let Some(request) = Request::take(&mut rest) {
        let mut written = Vec::new();
        request.put(&mut written);
        assert_eq!(written.len(), bytes.len() - rest.len());
    }
});
