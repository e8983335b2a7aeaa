//! The layout, and the tables of what it leaves free.

use jobtrace_analysis::{Layout, TableOptions};
use jobtrace_model::{Column, Intervals, Milli, NodeGroup, Notes, Resource, Time, Trace};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::{assert_close, by, numbers, random, table, total, use_over_time::cpus_at, work};

#[test]
fn used_plus_free_is_the_capacity_even_as_it_changes() {
    for mut trace in random::traces(1) {
        let in_service =
            [(0, 70), (400, 45), (700, 60), (900, 50)].map(|(at, nodes)| (Time::seconds(at), nodes));
        let nodes = NodeGroup {
            count: 70,
            cpus: Some(Milli::ONE),
            in_service: in_service.into(),
            ..NodeGroup::default()
        };
        trace.platform.as_mut().unwrap().groups = vec![nodes];
        let span = trace.whole_period().unwrap().span;
        let capacity = trace.platform.as_ref().unwrap().capacity(Resource::Cpus, span).unwrap();

        let intervals = table(&trace, "free-intervals", &by(&[]));
        let [times, free, used] = ["time", "free", "used"].map(|name| numbers(&intervals, name));
        for row in 0..intervals.len() {
            assert_eq!(used[row], cpus_at(&trace, times[row]));
            assert_eq!(used[row] + free[row], Milli(capacity.at(Time::seconds(times[row] as i64))).to_f64());
        }
        let free_area = Resource::Cpus.hours(capacity.area(span)) * 3600.0 - work(&trace);
        assert_close(total(&table(&trace, "gaps", &by(&[])), "length"), free_area);
        assert_close(total(&table(&trace, "fragmentation", &by(&[])), "free_time"), free_area);
        let slots = table(&trace, "free-slots", &by(&[]));
        let (begin, end, sets) =
            (numbers(&slots, "begin"), numbers(&slots, "end"), slots.column("resources"));
        let width = |row| Intervals::parse(&sets.unwrap().show(row, &slots.clock)).unwrap().count() as f64;
        assert_close((0..slots.len()).map(|row| width(row) * (end[row] - begin[row])).sum(), free_area);
    }
}

#[test]
fn laid_out_jobs_never_overlap_and_overflow_a_machine_that_is_too_small() {
    for trace in random::traces(1) {
        let trace = Trace { platform: Some(random::pool(8)), ..trace };
        let layout = Layout::of(&trace, None, &mut Notes::default()).unwrap();
        assert!(layout.top() > 8);
        for (at, one) in layout.blocks.iter().enumerate() {
            for other in &layout.blocks[..at] {
                let shared = one.rows.start.max(other.rows.start) < one.rows.end.min(other.rows.end);
                assert!(!shared || one.span.within(other.span).length().0 == 0, "{one:?} {other:?}");
            }
        }
    }
}

#[test]
fn fragmentation_is_that_of_each_resource_watched_second_by_second() {
    let mut random = Pcg64::seed_from_u64(5);
    for mut trace in random::traces(1).take(4) {
        // These overlap at will, as jobs that share nodes do.
        let mut range =
            || Some(random.random_range(0..130_u32)).map(|low| (low, low + random.random_range(0..70)));
        let ranges: Vec<(u32, u32)> = (0..trace.len()).filter_map(|_| range()).collect();
        trace
            .jobs
            .set("allocation", Column::text(ranges.iter().map(|(low, high)| Some(format!("{low}-{high}")))));
        let options = TableOptions { resources: Some(50..140), exponent: Some(2.5), ..by(&[]) };
        let found = table(&trace, "fragmentation", &options);
        let (gaps, scores) = (numbers(&found, "gaps"), numbers(&found, "fragmentation"));
        let seconds = |span: jobtrace_model::Span| span.begin.to_f64() as usize..span.end.to_f64() as usize;
        for (row, resource) in (50..140).enumerate() {
            let mut busy = vec![false; 3000];
            let on_it = |job: usize| (ranges[job].0..=ranges[job].1).contains(&resource);
            trace
                .runs()
                .filter(|run| on_it(run.job.row()))
                .for_each(|run| busy[seconds(run.span().unwrap())].fill(true));
            let watched = &busy[seconds(trace.whole_period().unwrap().span)];
            let lengths = watched.split(|busy| *busy).map(|gap| gap.len() as f64).filter(|it| *it > 0.0);
            let powers: f64 = lengths.clone().map(|length| length.powf(2.5)).sum();
            assert_eq!(gaps[row], lengths.clone().count() as f64);
            assert_close(
                scores[row],
                if powers > 0.0 { 1.0 - powers / lengths.sum::<f64>().powf(2.5) } else { 0.0 },
            );
        }
    }
}
