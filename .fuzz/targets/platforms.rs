//! Any bytes as the file of a platform: it is refused, or it can be written as TOML that reads back.
#![no_main]

use jobtrace_formats::platform::{Machine, from_toml, to_toml};
use jobtrace_model::Progress;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // An `Include` would open whatever file the fuzzer thinks of.
    if bytes.windows(7).any(|word| word.eq_ignore_ascii_case(b"include")) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("platform");
    std::fs::write(&path, bytes).unwrap();
    let Ok(machine) = Machine::read(&[path], None, &Progress::default()) else { return };
    if (1..5000).contains(&machine.platform.nodes()) {
        let again = from_toml(&to_toml(&machine.platform, &machine.clock.unwrap_or_default())).unwrap();
        assert_eq!(again.platform.nodes(), machine.platform.nodes());
    }
});
