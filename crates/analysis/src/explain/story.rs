//! One job's wait, with who held what it needed.

use std::fmt::Write;

use jobtrace_model::{Duration, JobIndex, Milli, Resource, Span, Time, Trace, human, job};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::{Cause, Split, Waiting, demand::Demands, holdings::Holdings, total};

/// How many stretches, users and jobs are told in words.
const TOLD: usize = 6;

/// Someone who held what a job needed while too little was free for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Holder {
    /// The user, if the log has any.
    pub user: Option<String>,
    /// The mean amount held over that time, in stored units.
    pub mean: f64,
    /// The jobs that held it, those with the most first.
    pub jobs: Vec<JobIndex>,
}

/// What one job waited for.
#[derive(Clone, Debug)]
pub struct Story {
    /// The job.
    pub job: JobIndex,
    /// Its wait; `None` if it never started.
    pub wait: Option<Split>,
    /// The causes of its time in the queue, in order.
    pub stretches: Vec<(Span, Cause)>,
    /// What `holders` held: the scarcest of the resources that it needs.
    pub resource: Resource,
    /// How much of that the nodes which it may use have.
    pub usable: i64,
    /// Those who held the most first.
    pub holders: Vec<Holder>,
    /// The jobs submitted before it that were waiting for some of the same nodes when it became eligible.
    pub ahead: usize,
    /// The jobs submitted after it that started on nodes that it may use while it waited.
    pub overtaken_by: usize,
}

impl Story {
    pub(super) fn of(
        trace: &Trace,
        demands: &Demands,
        holdings: &Holdings,
        job: JobIndex,
        wait: Option<Split>,
        waiting: &[Waiting],
        stretches: Vec<(Span, Cause)>,
    ) -> Self {
        let class = |job: JobIndex| &demands.classes[demands.of_job[job.row()] as usize];
        let (scope, needs) = (&demands.scopes[class(job).scope], class(job).total);
        let (submit, users) = (trace.jobs.values(job::SUBMIT), trace.jobs.text(job::USER));
        let order = |job: JobIndex| (submit.get(job.row()), job);
        let short: Vec<Span> = stretches.iter().filter(|it| it.1 != Cause::Policy).map(|it| it.0).collect();
        let (mut held, mut overtaken_by) = (FxHashMap::<JobIndex, [f64; 3]>::default(), 0);
        let blocked: f64 = short.iter().map(|span| span.length().to_f64()).sum();
        for run in holdings.runs.iter().filter(|run| run.job != job) {
            let shares = run.shares.iter().flatten();
            let shares = shares.filter(|it| scope[holdings.groups[it.nodes.start as usize] as usize]);
            let during = stretches.get(stretches.partition_point(|it| it.0.end <= run.span.begin));
            let overtook =
                during.is_some_and(|it| it.0.begin <= run.span.begin) && order(run.job) > order(job);
            overtaken_by += usize::from(overtook && shares.clone().next().is_some());
            let from = short.partition_point(|span| span.end <= run.span.begin);
            let overlaps = short[from..].iter().take_while(|span| span.begin < run.span.end);
            let part: f64 = overlaps.map(|span| span.within(run.span).length().to_f64() / blocked).sum();
            for share in shares.filter(|_| part > 0.0) {
                let sum = held.entry(run.job).or_default();
                (0..3).for_each(|at| sum[at] += part * share.each[at] as f64 * share.nodes.len() as f64);
            }
        }
        let groups = || trace.platform.iter().flat_map(|it| &it.groups).zip(scope).filter(|it| *it.1);
        let usable = Resource::ALL.map(|resource| {
            groups()
                .map(|(it, _)| it.per_node_at(resource, 100).saturating_mul(it.count.into()))
                .fold(0, i64::saturating_add)
        });
        let pressure = |it: &Resource| {
            let at = *it as usize;
            (held.values().map(|held| held[at]).sum::<f64>() + needs[at] as f64) / usable[at].max(1) as f64
        };
        let needed = [Resource::Memory, Resource::Cpus, Resource::Gpus]
            .into_iter()
            .filter(|it| needs[*it as usize] > 0);
        let resource =
            needed.max_by(|left, right| pressure(left).total_cmp(&pressure(right))).unwrap_or(Resource::Cpus);

        let mut jobs: Vec<_> =
            held.iter().map(|(job, held)| (held[resource as usize], *job)).filter(|it| it.0 > 0.0).collect();
        jobs.sort_by(|left, right| right.0.total_cmp(&left.0).then(left.1.cmp(&right.1)));
        let (mut holders, mut places) = (Vec::<Holder>::new(), FxHashMap::default());
        for (mean, job) in jobs {
            let user = users.get(job.row());
            let at = *places.entry(user).or_insert(holders.len());
            holders.resize_with(holders.len().max(at + 1), || Holder {
                user: user.map(str::to_owned),
                mean: 0.0,
                jobs: Vec::new(),
            });
            holders[at].mean += mean;
            holders[at].jobs.push(job);
        }
        holders.sort_by(|left, right| right.mean.total_cmp(&left.mean));

        let joined = stretches.first().map_or(Time::NEVER, |it| it.0.begin);
        let competes =
            |other: JobIndex| demands.scopes[class(other).scope].iter().zip(scope).any(|it| *it.0 && *it.1);
        let is_ahead =
            |it: &&Waiting| (it.span.begin..it.span.end).contains(&joined) && order(it.job) < order(job);
        let ahead = waiting.iter().filter(is_ahead).filter(|it| competes(it.job)).count();
        Self {
            job,
            wait,
            stretches,
            resource,
            usable: usable[resource as usize],
            holders,
            ahead,
            overtaken_by,
        }
    }

    /// The story in plain words, a paragraph at a time.
    pub fn tell(&self, trace: &Trace) -> String {
        let mut text = self.opening(trace);
        if let Some(wait) = self.wait.filter(|wait| total(*wait) > Duration::ZERO) {
            text.push('\n');
            for (cause, part) in Cause::ALL.into_iter().zip(wait).filter(|it| it.1 != Duration::ZERO) {
                let share = human::percent(part.to_f64() / total(wait).to_f64());
                _ = writeln!(text, "  {:<13} {part:>8} {share:>6}  {}", cause.name(), cause.about());
            }
        }
        if self.stretches.is_empty() {
            return text;
        }
        _ = writeln!(
            text,
            "\nWhen it joined the queue, {} waited for the same nodes. While it waited, {} started on them.",
            counted(self.ahead, "earlier job"),
            counted(self.overtaken_by, "later job")
        );
        let mut longest = self.stretches.clone();
        longest.sort_by_key(|(span, _)| std::cmp::Reverse(span.length()));
        longest.truncate(TOLD);
        longest.sort_by_key(|(span, _)| span.begin);
        match self.stretches.len() {
            ..=TOLD => text.push_str("\nIts time in the queue:\n"),
            all => _ = writeln!(text, "\nThe longest of its {all} stretches in the queue:"),
        }
        for (span, cause) in longest {
            _ = writeln!(
                text,
                "  from {}, for {}: {}",
                trace.clock().show(span.begin),
                span.length(),
                cause.name()
            );
        }
        if !self.holders.is_empty() {
            let usable = self.resource.show(self.usable);
            _ = writeln!(
                text,
                "\nWhile it did not fit, the {usable} that it may use were held, on average, by:"
            );
        }
        for Holder { user, mean, jobs } in self.holders.iter().take(TOLD) {
            let ids: Vec<String> =
                jobs.iter().take(3).map(|job| trace.describe(*job).replacen("job ", "", 1)).collect();
            let more =
                jobs.len().checked_sub(3).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
            _ = writeln!(
                text,
                "  {}: {} {} ({}), with job{} {}{}",
                user.as_deref().unwrap_or("an unknown user").escape_debug(),
                human::number(mean / self.resource.unit().scale() as f64),
                self.resource.noun(),
                human::percent(mean / self.usable as f64),
                if jobs.len() == 1 { "" } else { "s" },
                ids.join(", "),
                more.unwrap_or_default()
            );
        }
        if self.holders.len() > TOLD {
            _ = writeln!(text, "  and {}", counted(self.holders.len() - TOLD, "other user"));
        }
        text
    }

    fn opening(&self, trace: &Trace) -> String {
        let (row, jobs) = (self.job.row(), &trace.jobs);
        let word =
            |key, before: &str| jobs.text(key).get(row).map(|it| format!(" {before} {}", it.escape_debug()));
        let time = |key| jobs.values(key).get(row).map(|time| trace.clock().show(time));
        let stated = |it: &Resource| trace.platform.as_ref().is_some_and(|platform| platform.states(*it));
        let amount =
            |it: Resource| it.held(jobs).get(row).filter(|amount| *amount > 0).map(|amount| it.show(amount));
        let amounts: Vec<String> = Resource::ALL.into_iter().filter(stated).filter_map(amount).collect();
        let nodes =
            jobs.values(job::NODES).get(row).map(|nodes| format!(" on {}", counted(nodes as usize, "node")));
        let asked = if amounts.is_empty() { Resource::Cpus.show(Milli::ZERO.0) } else { amounts.join(", ") };
        let outcome = match (self.wait.map(total), time(job::START), time(job::END)) {
            (Some(Duration::ZERO), ..) => "It started at once.".to_owned(),
            (Some(wait), Some(start), _) => format!("It started at {start}, and waited {wait} in all."),
            (_, _, Some(end)) => format!("It left the queue at {end}, and never started."),
            _ => format!("It never started{}.", word(job::REASON, "because").unwrap_or_default()),
        };
        format!(
            "J{}{} asked for {asked}{}{} at {}.\n{outcome}\n",
            &trace.describe(self.job)[1..],
            word(job::USER, "of user").unwrap_or_default(),
            nodes.unwrap_or_default(),
            word(job::QUEUE, "in queue").unwrap_or_default(),
            time(job::SUBMIT).unwrap_or("an unknown time".to_owned()),
        )
    }

    /// The story as data. Times are as the job table has them, and lengths in seconds.
    pub fn to_json(&self, trace: &Trace) -> Value {
        let ids = trace.jobs.text(job::ID);
        let mut story =
            json!({"job_id": ids.get(self.job.row()), "wait": self.wait.map(|it| total(it).to_f64())});
        for cause in Cause::ALL {
            story[cause.name()] = self.wait.map(|wait| wait[cause as usize].to_f64()).into();
        }
        let stretch = |(span, cause): &(Span, Cause)| json!({"from": trace.clock().show(span.begin), "seconds": span.length().to_f64(), "cause": cause.name()});
        let holder = |it: &Holder| {
            let jobs: Vec<_> = it.jobs.iter().map(|job| ids.get(job.row())).collect();
            json!({"user": it.user, "mean": it.mean / self.resource.unit().scale() as f64, "jobs": jobs})
        };
        story["stretches"] = self.stretches.iter().map(stretch).collect();
        story["ahead"] = self.ahead.into();
        story["overtaken_by"] = self.overtaken_by.into();
        story["resource"] = self.resource.name().into();
        story["holders"] = self.holders.iter().map(holder).collect();
        story["story"] = self.tell(trace).into();
        story
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", human::count(count as i64), if count == 1 { "" } else { "s" })
}
