"""`groups --by user` and `usage --every 1h` of a Helios folder in DuckDB, as CSV on standard output.

    python tables_duckdb.py groups|usage FOLDER

Each query reads only the columns that it needs; that for groups parses no dates. It also leaves out
the trimmed means, which would cost it a sort.
"""

import sys
from pathlib import Path

import duckdb

LOG = """read_csv($log, auto_detect = false, header = true, columns = {
    job_id: 'BIGINT', user: 'TEXT', vc: 'TEXT', gpu_num: 'INT', cpu_num: 'INT', node_num: 'INT', state: 'TEXT',
    submit_time: 'TIMESTAMP', start_time: 'TIMESTAMP', end_time: 'TIMESTAMP', duration: 'INT', queue: 'INT'})"""
STATES = ("COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL")
AMOUNTS = {"jobs": "1", "cpus": "cpu_num", "gpus": "gpu_num"}


def spread(column: str, name: str) -> str:
    return f"""avg({column}) AS mean_{name}, stddev({column}) AS std_{name}, min({column}) AS min_{name},
        quantile_cont({column}, [0.25, 0.5, 0.75, 0.95]) AS quantiles_{name}, max({column}) AS max_{name}"""


def groups() -> str:
    states = ", ".join(f"avg((state = '{state}')::INT) AS {state.lower()}_share" for state in STATES)
    return f"""
        SELECT *, jobs / sum(jobs) OVER () AS job_share, cpu_hours / sum(cpu_hours) OVER () AS cpu_share,
            gpu_hours / sum(gpu_hours) OVER () AS gpu_share
        FROM (
            SELECT user, count(*) AS jobs, sum(cpu_num::BIGINT * duration) / 3600 AS cpu_hours,
                sum(gpu_num::BIGINT * duration) / 3600 AS gpu_hours, avg(cpu_num) AS mean_cpus,
                avg(gpu_num) AS mean_gpus, {spread("queue", "wait")}, {spread("duration", "runtime")},
                avg(greatest(1, (queue + duration) / greatest(duration, 10))) AS mean_bounded_slowdown, {states}
            FROM {LOG} GROUP BY user)"""


def usage() -> str:
    """Sums each kind of event by hour; an hour's mean is the level at its end, less the late parts."""
    sums = ", ".join(f"sum({it}) AS {name}, sum({it} * (t % 3600)) AS late_{name}" for name, it in AMOUNTS.items())
    events = " UNION ALL ".join(
        f"""SELECT t // 3600 AS hour, {running} AS running, {queued} AS queued, {sums}
            FROM (SELECT {time} AS t, * FROM log) GROUP BY hour"""
        for time, running, queued in (("submit", 0, 1), ("submit + queue", 1, -1), ("submit + queue + duration", -1, 0))
    )
    means = ", ".join(
        f"""sum(sum({sign} * {name})) OVER (ORDER BY hour) - coalesce(sum({sign} * late_{name}), 0) / 3600
            AS {f"{sign}_{name}" if sign == "queued" or name == "jobs" else name}"""
        for sign in ("running", "queued")
        for name in AMOUNTS
    )
    return f"""
        WITH log AS MATERIALIZED (
            SELECT epoch_us(submit_time) // 1000000 AS submit, queue, duration, cpu_num, gpu_num FROM {LOG}),
        events AS MATERIALIZED ({events}),
        hours AS (SELECT unnest(range(min(hour), max(hour) + 1)) AS hour FROM events),
        means AS (
            SELECT make_timestamp(hour * 3600000000) AS time, {means}
            FROM hours LEFT JOIN events USING (hour) GROUP BY hour)
        SELECT means.*, total AS gpu_capacity, gpus / total AS gpu_utilization
        FROM means ASOF LEFT JOIN read_csv($capacity) ON time >= date ORDER BY time"""


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    query, folder = {"groups": groups, "usage": usage}[sys.argv[1]](), Path(sys.argv[2])
    files = {"log": folder / "cluster_log.csv", "capacity": folder / "cluster_gpu_number.csv"}
    used = {name: str(path) for name, path in files.items() if f"${name}" in query}
    duckdb.execute("SET enable_progress_bar = false")
    duckdb.execute(f"COPY ({query}) TO '/dev/stdout' (HEADER, USE_TMP_FILE false)", used)
