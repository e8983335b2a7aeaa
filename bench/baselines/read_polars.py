"""Read a log with Polars, with its times parsed and nothing computed, and print its number of rows.

python read_polars.py helios|sacct|swf FILE
"""

import sys

import polars as pl


def scan(kind: str, path: str) -> pl.LazyFrame:
    # Streaming with a stated layout is several times as fast as `read_csv(try_parse_dates=True)`.
    if kind == "helios":
        times = pl.col("submit_time", "start_time", "end_time")
        return pl.scan_csv(path).with_columns(times.str.to_datetime("%Y-%m-%d %H:%M:%S", cache=False))
    if kind == "sacct":
        times = pl.col("Submit", "Eligible", "Start", "End")
        log = pl.scan_csv(path, separator="|", quote_char=None, schema_overrides={"JobID": pl.String})
        return log.with_columns(times.str.to_datetime("%Y-%m-%dT%H:%M:%S", strict=False, cache=False))
    return pl.scan_csv(path, separator=" ", has_header=False, comment_prefix=";", quote_char=None)


print(scan(*sys.argv[1:]).collect(engine="streaming").height)
