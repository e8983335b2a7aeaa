//! Any bytes as a log: it is refused, or it can be summarized and written, and its CSV reads back.
#![no_main]

use std::io::Cursor;

use jobtrace_analysis::{Summary, SummaryOptions};
use jobtrace_formats::{FORMATS, ParseOptions, Source, read};
use jobtrace_model::{Clock, Result, Trace};

fn parse(bytes: &[u8], format: Option<&str>, options: &ParseOptions) -> Result<Trace> {
    read(Source::new("log", Cursor::new(bytes.to_vec()))?, format, options)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let options = ParseOptions {
        skip_bad_rows: bytes.len() % 2 == 1,
        timezone: bytes.len().is_multiple_of(5).then(|| Clock::zone_named("Europe/Paris").unwrap()),
        ..ParseOptions::default()
    };
    let Ok(trace) = parse(bytes, None, &options) else { return };
    if trace.len() > 2000 {
        return;
    }
    Summary::of(&trace, &SummaryOptions::default()).with_oddities(&trace);
    let writers: Vec<_> = FORMATS.iter().filter(|format| format.can_write()).collect();
    let (format, mut written) = (writers[bytes.len() % writers.len()], Vec::new());
    let has_ids = trace.jobs.column("job_id").is_some();
    if format.write_trace(&trace, None, &mut written).is_ok() && format.name == "csv" && has_ids {
        let again = parse(&written, Some("csv"), &ParseOptions::default()).unwrap();
        assert_eq!(again.len(), trace.len());
    }
});
