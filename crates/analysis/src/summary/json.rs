//! A summary for programs.

use jobtrace_model::{Resource, Time};
use serde_json::{Map, Value, json};

use super::{Load, Statistics, Summary};

impl Summary {
    /// The summary as `--json` prints it.
    pub fn to_json(&self) -> Value {
        let time = |time: Time| {
            if self.clock.is_relative() { number(time.to_f64()) } else { json!(self.clock.show(time)) }
        };
        let shares = |load: Option<&Load>, pick: fn(&Load) -> &[(Resource, f64)]| -> Map<String, Value> {
            load.iter()
                .flat_map(|load| pick(load))
                .map(|(resource, share)| (resource.name().to_owned(), json!(share)))
                .collect()
        };
        let figures = |statistics: &Option<Statistics>| -> Map<String, Value> {
            statistics
                .iter()
                .flat_map(Statistics::named)
                .map(|(name, value)| (name.to_owned(), number(value)))
                .collect()
        };
        let (load, whole) = (self.load.as_ref(), self.whole_load.as_ref());
        json!({
            "policy": self.policy().0,
            "estimate": self.policy().1,
            "estimate_error": self.estimate_error().map(|error| number(error.to_f64())),
            "jobs": self.jobs,
            "started": self.started,
            "rejected": self.rejected,
            "skipped": self.skipped,
            "users": self.users,
            "makespan": self.makespan.map(|makespan| number(makespan.to_f64())),
            "cpu_hours": self.cpu_hours,
            "gpu_hours": self.gpu_hours,
            "period": load.map(|load| json!({"begin": time(load.span.begin), "end": time(load.span.end)})),
            "utilization": shares(load, |load| &load.utilization),
            "offered_load": shares(load, |load| &load.offered),
            "utilization_without_ramp": shares(load, |load| &load.without_ramp),
            "requested_utilization": shares(load, |load| &load.requested),
            "actual_utilization": shares(load, |load| &load.actual),
            "whole_span": whole.map(|load| json!({
                "begin": time(load.span.begin),
                "end": time(load.span.end),
                "utilization": shares(whole, |load| &load.utilization),
                "offered_load": shares(whole, |load| &load.offered),
            })),
            "wait": figures(&self.wait),
            "turnaround": figures(&self.turnaround),
            "runtime": figures(&self.runtime),
            "bounded_slowdown": figures(&self.bounded_slowdown),
            "fairness": {
                "usage": self.fairness.usage,
                "wait": self.fairness.wait,
                "bounded_slowdown": self.fairness.bounded_slowdown,
            },
            "preemptions": self.preemptions,
            "restarts": self.restarts,
            "lost_cpu_hours": self.lost_cpu_hours,
            "lost_gpu_hours": self.lost_gpu_hours,
            "leases": self.leases.as_ref().map(|leases| json!({
                "kinds": leases.kinds.iter().map(|(kind, count)| (kind.name().to_owned(), json!(count))).collect::<Map<_, _>>(),
                "images": leases.images.iter().map(|(name, count)| (name.clone(), json!(count))).collect::<Map<_, _>>(),
            })),
            "energy": self.energy.map(|energy| json!({
                "kwh": energy.kwh(),
                "joules": number(energy.joules),
                "mean_watts": energy.mean_watts(),
                "peak_watts": energy.peak_watts,
                "edp": energy.delay_product(),
            })),
            "sleep": self.sleep.map(|sleep| json!({
                "mean_nodes": sleep.mean_nodes,
                "wake_ups": sleep.wake_ups,
                "saved_kwh": sleep.saved_kwh,
                "added_wait": sleep.added_wait.map(|wait| number(wait.to_f64())),
            })),
            "oddities": self.oddities.as_ref().map(|oddities| {
                let each = oddities.iter().map(|it| json!({"kind": it.kind, "count": it.count, "text": it.text}));
                each.collect::<Vec<_>>()
            }),
            "notes": self.notes.iter().collect::<Vec<_>>(),
        })
    }
}

/// A whole number is written without a decimal point.
fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 9e15 { json!(value as i64) } else { json!(value) }
}
