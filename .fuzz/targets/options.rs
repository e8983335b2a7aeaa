//! Any text as the value of each option or cell that has a syntax of its own.
#![no_main]

use jobtrace_analysis::{Every, Warmup};
use jobtrace_expr::{Filter, Formula, Goal};
use jobtrace_formats::{Mapping, ParseOptions, Source, parse_time, read};
use jobtrace_model::{Allocation, Bytes, Clock, Duration, Milli, Shape, hostlist, power::Watts};
use jobtrace_sim::Policy;
use jobtrace_workload::{Factor, Limits, Sample};

const JOBS: &str = "user,submit,runtime,cpus\nada,0,5,1\n,7,,2\n";

libfuzzer_sys::fuzz_target!(|text: &str| {
    macro_rules! parse {
        ($($value:ty),*) => { $(text.parse::<$value>().ok();)* };
    }
    parse!(Bytes, Duration, Every, Factor, Formula, Goal, Limits, Mapping, Milli, Policy, Sample, Warmup, Watts);
    parse_time(text, &Clock::Local).ok();
    Shape::parse_list(text).ok();
    Allocation::parse(text).ok();
    hostlist::expand(text).ok();
    if let Ok(filter) = text.parse::<Filter>() {
        let trace = read(Source::new("jobs", JOBS.as_bytes()).unwrap(), None, &ParseOptions::default()).unwrap();
        filter.apply(&trace, |time| parse_time(time, trace.clock())).ok();
    }
});
