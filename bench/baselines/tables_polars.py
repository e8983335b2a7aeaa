"""`groups --by user` and `usage --every 1h` of a Helios folder in Polars, as CSV on standard output.

    python tables_polars.py groups|usage FOLDER

Each query reads only the columns that it needs; that for groups parses no dates.
"""

import sys
from pathlib import Path

import polars as pl
from polars import col

HOUR = 3600
SIZES = {"cpus": col("cpu_num"), "gpus": col("gpu_num")}
STATES = ("COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL")


def scan(folder: Path) -> pl.LazyFrame:
    types = {"user": pl.Categorical, "state": pl.Categorical}
    numbers = dict.fromkeys(("gpu_num", "cpu_num", "duration", "queue"), pl.Int32)
    return pl.scan_csv(folder / "cluster_log.csv", schema_overrides={**types, **numbers})


def spread(values: pl.Expr, name: str) -> dict[str, pl.Expr]:
    cut = pl.len() // 10
    return {
        f"mean_{name}": values.mean(),
        f"std_{name}": values.std(),
        f"min_{name}": values.min(),
        **{f"p{at}_{name}": values.quantile(at / 100, "linear") for at in (25, 50, 75, 95)},
        f"max_{name}": values.max(),
        f"trimmed_mean_{name}": values.sort().slice(cut, pl.len() - 2 * cut).mean(),
    }


def groups(folder: Path) -> pl.LazyFrame:
    wait, runtime = col("queue"), col("duration")
    log = scan(folder).select("user", "state", "cpu_num", "gpu_num", wait, runtime).collect(engine="streaming")
    table = (
        log.lazy()
        .group_by("user")
        .agg(
            jobs=pl.len(),
            **{f"{name[:3]}_hours": (size.cast(pl.Int64) * runtime).sum() / HOUR for name, size in SIZES.items()},
            **{f"mean_{name}": size.mean() for name, size in SIZES.items()},
            **spread(wait, "wait"),
            **spread(runtime, "runtime"),
            mean_bounded_slowdown=((wait + runtime) / runtime.clip(10)).clip(1).mean(),
            **{f"{state.lower()}_share": (col("state") == state).mean() for state in STATES},
        )
    )
    totals = {"job": col("jobs"), "cpu": col("cpu_hours"), "gpu": col("gpu_hours")}
    totals["wait"] = col("jobs") * col("mean_wait")
    shares = {f"{name}_share": total / total.sum() for name, total in totals.items()}
    return table.with_columns(**shares, mean_turnaround=col("mean_wait") + col("mean_runtime"))


def usage(folder: Path) -> pl.LazyFrame:
    """Sums each kind of event by hour; an hour's mean is the level at its end, less the late parts."""
    submit = col("submit_time").str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="ms", cache=False)
    log = scan(folder).select("cpu_num", "gpu_num", "queue", "duration", submit=submit.to_physical() // 1000)
    log = log.collect(engine="streaming").lazy()
    start = col("submit") + col("queue")
    events = {"submit": col("submit"), "start": start, "end": start + col("duration")}
    amounts = {"jobs": pl.lit(1), **SIZES}
    sums = [
        log.with_columns(hour=time // HOUR, late=time % HOUR, jobs=amounts["jobs"], **SIZES)
        .group_by("hour")
        .agg(
            *(col(name).sum().cast(pl.Int64).alias(f"{event}_{name}") for name in amounts),
            *((col(name) * col("late")).sum().alias(f"{event}_{name}_late") for name in amounts),
        )
        for event, time in events.items()
    ]
    frames = pl.collect_all(sums, engine="streaming")
    table = pl.concat(frames, how="diagonal").select(hour=pl.int_range(col("hour").min(), col("hour").max() + 1))
    for frame in frames:
        table = table.join(frame, on="hour", how="left", maintain_order="left")

    def mean(name: str, begin: str, end: str) -> pl.Expr:
        level = (col(f"{begin}_{name}") - col(f"{end}_{name}")).cum_sum()
        return level - (col(f"{begin}_{name}_late") - col(f"{end}_{name}_late")) / HOUR

    capacity = pl.read_csv(folder / "cluster_gpu_number.csv", columns=["date", "total"], try_parse_dates=True)
    day = (col("hour") // 24 - pl.lit(capacity["date"][0]).to_physical()).clip(0, len(capacity) - 1)
    return (
        table.lazy()
        .fill_null(0)
        .select(
            time=pl.from_epoch(col("hour") * HOUR),
            **{name.replace("jobs", "running_jobs"): mean(name, "start", "end") for name in amounts},
            **{f"queued_{name}": mean(name, "submit", "start") for name in amounts},
            gpu_capacity=pl.lit(capacity["total"]).gather(day),
        )
        .with_columns(gpu_utilization=col("gpus") / col("gpu_capacity"))
    )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    {"groups": groups, "usage": usage}[sys.argv[1]](Path(sys.argv[2])).collect().write_csv(sys.stdout)
