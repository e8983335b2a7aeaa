"""The five Helios tables in Polars: the speed to beat, and a second opinion on large logs.

    python helios_polars.py INDIR OUTDIR

INDIR holds cluster_log.csv and cluster_gpu_number.csv, and its name is the cluster's. The window
is the days that the second file lists. docs/tables.md defines every column.
"""

import sys
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl
from polars import col

EVENTS = ("submit", "start", "end")
MINUTE_MS = 60_000
TIME_FORMAT = "%Y-%m-%d %H:%M:%S"
GPUS = col("gpu_num")


def read_log(path: Path) -> pl.LazyFrame:
    types = {name: pl.Categorical for name in ("user", "vc", "state")}
    types |= {name: pl.Int32 for name in ("gpu_num", "cpu_num")}
    times = col([f"{event}_time" for event in EVENTS]).str.to_datetime(TIME_FORMAT, time_unit="ms", cache=False)
    log = pl.scan_csv(path, schema_overrides=types).drop("job_id", "node_num").with_columns(times)
    return log.collect(engine="streaming").lazy()


def slot_of(event: str, first: datetime, minutes: int) -> pl.Expr:
    since_first = col(f"{event}_time").to_physical() - pl.lit(first).dt.epoch("ms")
    return (since_first // (minutes * MINUTE_MS)).alias("slot")


def slots(first: datetime, days: int, minutes: int) -> pl.LazyFrame:
    grid = pl.select(slot=pl.int_range(days * 1440 // minutes)).lazy()
    return grid.with_columns(time=first + pl.duration(minutes=col("slot") * minutes))


def sequence(log: pl.LazyFrame, capacity: pl.DataFrame, first: datetime) -> pl.LazyFrame:
    """A running sum of what starts in each minute, less what ended in the minute before."""
    jobs = log.filter(GPUS > 0)
    table = slots(first, len(capacity), 1)
    for event, delay in (("start", 0), ("end", 1)):
        changes = jobs.group_by((slot_of(event, first, 1) + delay).clip(0)).agg(
            pl.len().cast(pl.Int32).alias(f"{event}_jobs"),
            GPUS.sum().alias(f"{event}_gpus"),
            (GPUS == 1).sum().cast(pl.Int32).alias(f"{event}_single"),
        )
        table = table.join(changes, on="slot", how="left", maintain_order="left")

    def running(what: str) -> pl.Expr:
        return (col(f"start_{what}").fill_null(0) - col(f"end_{what}").fill_null(0)).cum_sum()

    def utilization(name: str) -> pl.Expr:
        return (col(name) / col("total_gpu_num")).round(3, mode="half_to_even")

    total = pl.lit(capacity["total"]).gather(col("slot") // 1440)
    return table.select(
        "time",
        running_gpujob_num=running("jobs"),
        total_gpu_num=total,
        running_gpu_num=pl.min_horizontal(running("gpus"), total),
        running_gpu_multi=running("gpus") - running("single"),
        running_gpu_single=running("single"),
    ).with_columns(
        gpu_utilization=utilization("running_gpu_num"),
        gpu_utilization_multi=utilization("running_gpu_multi"),
        gpu_utilization_single=utilization("running_gpu_single"),
    )


def throughput(log: pl.LazyFrame, days: int, first: datetime) -> pl.LazyFrame:
    measures = {"job_all": pl.len(), "gpu_job": (GPUS > 0).sum(), "gpu_num": GPUS.sum()}
    table = slots(first, days, 10)
    for event in EVENTS:
        counts = log.group_by(slot_of(event, first, 10)).agg(
            value.alias(f"{event}_{name}") for name, value in measures.items()
        )
        table = table.join(counts, on="slot", how="left", maintain_order="left")
    return table.select("time", *(col(f"{e}_{name}").fill_null(0) for name in measures for e in EVENTS))


def users(log: pl.LazyFrame) -> pl.LazyFrame:
    """One pass sums the log by user, VC, state and kind of job; the rest works on those sums."""
    sums = (
        log.with_row_index()
        .group_by("user", "vc", "state", on_gpu=GPUS > 0)
        .agg(
            first_row=col("index").min(),
            jobs=pl.len(),
            run=col("duration").sum(),
            pend=col("queue").sum(),
            gpus=GPUS.sum(),
            cpus=col("cpu_num").sum(),
            gpu_time=(GPUS * col("duration")).sum(),
            cpu_time=(col("cpu_num") * col("duration")).sum(),
        )
    )
    gpu = col("on_gpu")
    kinds = {"": col("jobs") > 0, "gpu_": gpu, "cpu_": ~gpu}

    def total(name: str, among: pl.Expr) -> pl.Expr:
        return col(name).filter(among).sum()

    def per_job(amount: pl.Expr, among: pl.Expr) -> pl.Expr:
        return (amount / total("jobs", among)).fill_nan(0)

    def vcs(among: pl.Expr) -> pl.Expr:
        return col("vc").filter(among).unique(maintain_order=True)

    def as_text(names: pl.Expr) -> pl.Expr:
        return "[" + ("'" + names.cast(pl.String) + "'").str.join(", ") + "]"

    columns = {
        "cpu_only": pl.when(gpu.any()).then(pl.lit("False")).otherwise(pl.lit("True")),
        "vc_list": as_text(vcs(kinds[""])),
        "vc_list_gpu": as_text(vcs(gpu)),
        "vc_num": vcs(kinds[""]).len(),
        "vc_num_gpu": vcs(gpu).len(),
        **{f"{kind}job_num": total("jobs", among) for kind, among in kinds.items()},
        **{
            f"avg_{kind}{time}_time": per_job(total(time, among), among)
            for time in ("run", "pend")
            for kind, among in kinds.items()
        },
        "avg_gpu_num": col("gpus").sum() / col("jobs").sum(),
        "avg_cpu_num": col("cpus").sum() / col("jobs").sum(),
        "total_gpu_time": col("gpu_time").sum(),
        "total_cpu_time": col("cpu_time").sum(),
        "total_cpu_only_time": total("cpu_time", ~gpu),
        "total_gpu_pend_time": total("pend", gpu),
        **{
            f"{label}_{kind}percent": per_job(total("jobs", among & (col("state") == state)), among)
            for label, state in (("completed", "COMPLETED"), ("cencelled", "CANCELLED"), ("failed", "FAILED"))
            for kind, among in kinds.items()
        },
    }
    table = sums.sort("first_row").group_by("user", maintain_order=True).agg(**columns)
    return table.sort("job_num", descending=True, maintain_order=True)


def monthly_jobs(counts: pl.DataFrame, months: list[int], cluster: str) -> pl.DataFrame:
    sizes = {
        "Job Num": GPUS >= 0,
        "CPU Job Num": GPUS == 0,
        "GPU Job Num": GPUS > 0,
        "GJobNum 1": GPUS == 1,
        "GJobNum g1": GPUS > 1,
    }
    return counts.select(
        pl.lit(cluster).alias("id"),
        *(
            col("len").filter(size & (col("month") == month)).sum().alias(f"{month} {label}")
            for month in months
            for label, size in sizes.items()
        ),
    )


def main(indir: Path, outdir: Path) -> None:
    capacity = pl.read_csv(indir / "cluster_gpu_number.csv", columns=["date", "total"])
    first, days = datetime.fromisoformat(capacity["date"][0]), len(capacity)
    months = sorted({(first + timedelta(day)).month for day in range(days)})
    cluster = indir.resolve().name
    log = read_log(indir / "cluster_log.csv")

    by_minute, by_ten_minutes, by_user, by_month = pl.collect_all(
        [
            sequence(log, capacity, first),
            throughput(log, days, first),
            users(log),
            log.group_by(GPUS, month=col("submit_time").dt.month()).len(),
        ],
        engine="streaming",
    )
    utilization = by_minute.group_by(month=col("time").dt.month()).agg(col("gpu_utilization").mean())
    tables = {
        "sequence": by_minute,
        "throughput": by_ten_minutes,
        "users": by_user,
        "monthly-jobs": monthly_jobs(by_month, months, cluster),
        "monthly-utilization": utilization.sort("month").select(col("gpu_utilization").alias(cluster)),
    }
    outdir.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.write_csv(outdir / f"helios-{name}.csv", datetime_format=TIME_FORMAT)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
